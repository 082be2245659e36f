#include "tui/annotate.h"

#include "output/escape.h"
#include "tui/browser_state.h"
#include "view/listing.h"
#include "xperf/base/sort.h"
#include "xperf/profile/at_hand.h"

struct viewer {
	struct xp_report_options options; /* a shallow copy, which keys change */
	struct xp_source_files files;
	struct xp_annotation annotation;
	char *title;
	struct xp_listing listing;
	XP_VEC(struct xp_sort_item) hot_spots; /* in the listing, hottest first */
	size_t hot_spot;
	struct xp_page page; /* the listing, styled */
	bool source_alone;

	/* Only where it was opened from a row. */
	struct xp_browser *browser;
	struct xp_sampled_functions functions; /* of the browser's present rows */
	char *object; /* the name of the function's, which a live profile may forget */
};

bool xp_annotate_open_screen(struct xp_notices *notices)
{
	struct xp_error *error = xp_screen_open();
	const bool opened = !error;

	xp_notice_error(notices, xp_error_context(error, "showing text instead"));
	return opened;
}

static void viewer_deinit(struct viewer *viewer)
{
	xp_vec_deinit(&viewer->hot_spots);
	xp_page_deinit(&viewer->page);
	xp_listing_deinit(&viewer->listing);
	xp_annotation_deinit(&viewer->annotation);
	xp_sampled_functions_deinit(&viewer->functions);
	xp_source_files_deinit(&viewer->files);
	free(viewer->title);
	free(viewer->object);
}

/* The rank wraps around. */
static void go_to_hot_spot(struct viewer *viewer, size_t rank)
{
	if (!viewer->hot_spots.count)
		return;
	viewer->hot_spot = rank % viewer->hot_spots.count;
	xp_page_go_to(&viewer->page, viewer->hot_spots.items[viewer->hot_spot].index);
}

static enum xp_style style_of(const struct viewer *viewer, const struct xp_listing_line *line)
{
	if (line->kind == XP_LISTING_COMMENT || line->kind == XP_LISTING_SOURCE)
		return XP_STYLE_HEADER;
	return xp_style_of_share(xp_annotate_percent(&viewer->options.annotation,
						     viewer->annotation.function, &line->sums));
}

static void lay_out(struct viewer *viewer)
{
	xp_listing_deinit(&viewer->listing);
	xp_listing_add(&viewer->listing, &viewer->annotation, &viewer->options,
		       viewer->source_alone);
	xp_page_deinit(&viewer->page);
	viewer->hot_spots.count = 0;
	for (uint32_t i = 0; i < viewer->listing.count; i++) {
		const struct xp_listing_line *line = &viewer->listing.items[i];

		xp_page_add(&viewer->page, style_of(viewer, line), "%s", line->text);
		if (line->kind == XP_LISTING_CODE && (line->sums.samples || line->sums.period))
			xp_vec_push(&viewer->hot_spots, { ~line->sums.period, i });
	}
	xp_sort_items(viewer->hot_spots.items, viewer->hot_spots.count);
}

static void start_over(struct viewer *viewer)
{
	lay_out(viewer);
	viewer->page.scroll = (struct xp_scroll){ 0 };
	go_to_hot_spot(viewer, 0);
}

static void annotate(struct viewer *viewer, const struct xp_sampled_function *function)
{
	xp_annotation_deinit(&viewer->annotation);
	xp_annotations_init(&viewer->annotation, function, 1,
			    &viewer->options.annotation.disassembler, &viewer->files);
	xp_replace_string(&viewer->title, xp_function_title(function));
}

/* NULL if it has no samples in the browser's rows. */
static const struct xp_sampled_function *find_function(struct viewer *viewer,
						       const struct xp_symbol *symbol)
{
	const struct xp_browser *browser = viewer->browser;

	xp_sampled_functions_deinit(&viewer->functions);
	xp_sampled_functions_add(&viewer->functions, browser->report->hist, browser->view.event);
	XP_VEC_FOREACH(function, &viewer->functions)
		if (function->symbol == symbol)
			return function;
	return NULL;
}

/* The hottest lines above the code come and go, so an index keeps its distance from the end. */
static size_t shift_index(size_t index, size_t count_before, size_t count)
{
	return count - XP_MIN(count, count_before - index);
}

static void refresh(struct viewer *viewer, const struct xp_browser_feed *live)
{
	const struct xp_sampled_function before = *viewer->annotation.function;
	const size_t count = viewer->listing.count;
	struct xp_scroll *scroll = &viewer->page.scroll;
	const bool in_code = viewer->listing.items[scroll->selected].kind >= XP_LISTING_SOURCE;

	xp_browser_renew(viewer->browser, live->refresh, live->context);
	const struct xp_sampled_function *function = find_function(viewer, before.symbol);

	if (!function) {
		xp_vec_push(&viewer->functions, { .event = viewer->browser->view.event,
						  .name = before.name,
						  .object = viewer->object,
						  .binary = before.binary,
						  .symbol = before.symbol });
		function = &xp_vec_last(&viewer->functions);
	}
	annotate(viewer, function);
	lay_out(viewer);
	if (viewer->hot_spot >= viewer->hot_spots.count)
		viewer->hot_spot = 0;
	if (in_code)
		scroll->selected = shift_index(scroll->selected, count, viewer->listing.count);
	if (in_code && scroll->top)
		scroll->top = shift_index(scroll->top, count, viewer->listing.count);
}

static int next_key(struct viewer *viewer)
{
	const size_t notes = viewer->annotation.notes.texts.count;
	XP_AUTO_BUF struct xp_buf status = { 0 };

	xp_buf_printf(&status, "? keys  Tab hot spot %zu/%zu",
		      XP_MIN(viewer->hot_spot + 1, viewer->hot_spots.count),
		      viewer->hot_spots.count);
	if (notes)
		xp_buf_printf(&status, "  n %zu notice%s: %s", notes, notes == 1 ? "" : "s",
			      viewer->annotation.notes.texts.items[0]);
	return xp_page_key(&viewer->page, viewer->title, status.data);
}

static void follow_jump(struct viewer *viewer)
{
	const uint32_t target = viewer->listing.items[viewer->page.scroll.selected].jumps_to;

	for (size_t i = 0; target && i < viewer->listing.count; i++)
		if (viewer->listing.items[i].instruction == target)
			xp_page_go_to(&viewer->page, i);
}

static void toggle_types(struct viewer *viewer)
{
	const struct xp_scroll scroll = viewer->page.scroll;

	viewer->options.annotation.data_types = !viewer->options.annotation.data_types;
	lay_out(viewer);
	viewer->page.scroll = scroll;
}

static void act(struct viewer *viewer, int key)
{
	if (key == XP_KEY_TAB) {
		go_to_hot_spot(viewer, viewer->hot_spot + 1);
	} else if (key == XP_KEY_BACK_TAB) {
		go_to_hot_spot(viewer, viewer->hot_spot + viewer->hot_spots.count - 1);
	} else if (key == 'H') {
		go_to_hot_spot(viewer, 0);
	} else if (key == XP_KEY_ENTER) {
		follow_jump(viewer);
	} else if (key == 'T') {
		toggle_types(viewer);
	} else if (key == 's') {
		viewer->source_alone = !viewer->source_alone;
		start_over(viewer);
	} else if (key == 'n') {
		xp_show_notices(&viewer->annotation.notes);
	} else if (key == '?' || key == 'h' || key == XP_KEY_HELP) {
		xp_show_text(
			"Keys",
			"arrows PgUp PgDn  scroll, also sideways; Home shows the hottest lines\n"
			"Tab Shift-Tab     the next hot spot, or the one before\n"
			"H                 the hottest\n"
			"Enter             follow the jump\n"
			"T                 the data type that each instruction accesses\n"
			"s                 the source alone, or with its instructions\n"
			"n                 notices: what is missing or doubtful\n"
			"q Esc             go back");
	}
}

static void view(struct viewer *viewer, const struct xp_sampled_function *function)
{
	const struct xp_browser_feed *live = viewer->browser ? viewer->browser->live : NULL;

	xp_source_files_init(&viewer->files, viewer->options.annotation.prefix,
			     viewer->options.annotation.prefix_strip);
	annotate(viewer, function);
	start_over(viewer);
	for (int key; !xp_key_goes_back(key = next_key(viewer));) {
		act(viewer, key);
		if (live && live->is_due(live->context))
			refresh(viewer, live);
	}
}

static void view_alone(const struct xp_sampled_function *function,
		       const struct xp_report_options *options)
{
	XP_AUTO(viewer_deinit) struct viewer viewer = { .options = *options };

	view(&viewer, function);
}

void xp_browse_functions(const struct xp_sampled_functions *functions,
			 const struct xp_report_options *options)
{
	XP_AUTO_PAGE struct xp_page menu = { 0 };

	if (functions->count == 1) {
		view_alone(functions->items, options);
		return;
	}
	XP_VEC_FOREACH(function, functions) {
		XP_AUTO_FREE char *title = xp_function_title(function);
		/* A line end in a name must not make two entries of it. */
		XP_AUTO_FREE char *line = xp_escaped(title);

		xp_page_add(&menu, xp_style_of_share(xp_function_share(function)), "%s", line);
	}
	while (xp_page_show(&menu, "Functions", true) != SIZE_MAX)
		view_alone(&functions->items[menu.scroll.selected], options);
}

/* Rows of branches count no samples at an address. */
static const struct xp_symbol *selected_symbol(const struct xp_browser *browser,
					       struct xp_frame *frame)
{
	const struct xp_hist *hist = browser->report->hist;
	const uint64_t facets = hist->profile->options.facets;
	struct xp_bucket bucket;
	struct xp_cell_ref ref;

	if (facets & XP_FACETS_BRANCH || !(facets & XP_FACET(OFFSET)) ||
	    !xp_browser_selection(browser, &ref) || !xp_ref_example(&ref, &bucket))
		return NULL;
	*frame = bucket.frame;
	return xp_objects_symbol(&hist->machine->objects, bucket.frame);
}

const char *xp_browser_function_name(const struct xp_browser *browser)
{
	struct xp_objects *objects = &browser->report->hist->machine->objects;
	struct xp_frame frame;
	const struct xp_symbol *symbol = selected_symbol(browser, &frame);

	return symbol ? xp_binary_symbol_name(xp_objects_binary(objects, frame.object), symbol)
		      : NULL;
}

void xp_browser_annotate(struct xp_browser *browser)
{
	XP_AUTO(viewer_deinit)
	struct viewer viewer = { .options = *browser->report->options, .browser = browser };
	struct xp_objects *objects = &browser->report->hist->machine->objects;
	struct xp_frame frame;
	const struct xp_symbol *symbol = selected_symbol(browser, &frame);

	if (!symbol) {
		xp_browser_say(browser, "This row has no function to annotate");
		return;
	}
	struct xp_binary *binary = xp_objects_at_hand(objects, frame, XP_NEED_SOURCE);

	if (!binary) {
		xp_browser_say(browser, "Its debug information is still being read");
		return;
	}
	/* A live profile has grown since its rows were made. */
	if (browser->live)
		xp_browser_remake_rows(browser);
	const struct xp_sampled_function *function = find_function(&viewer, symbol);

	if (!function) {
		xp_browser_say(browser, "%s has no samples of its own",
			       xp_binary_symbol_name(binary, symbol));
		return;
	}
	viewer.object = xp_strdup(function->object);
	xp_binary_hold(binary);
	view(&viewer, function);
	xp_binary_release(binary);
}
