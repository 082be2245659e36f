/* What the browser's keys do. A zoom is one more filter of the query, on a sort key. */
#include <inttypes.h>

#include "output/notices.h"
#include "tui/annotate.h"
#include "tui/browser_state.h"
#include "view/recordings.h"
#include "xperf/base/text.h"

struct action {
	int keys[3];
	const char *key_names;
	const char *help;
	void (*run)(struct xp_browser *browser);
};

static const struct {
	int key;
	const char *field, *noun;
} zooms[] = {
	{ 't', "tid", "thread" },
	{ 'c', "comm", "command" },
	{ 'd', "dso", "object" },
	{ 'g', "cgroup", "cgroup" },
};

static struct xp_filter *find_zoom(const struct xp_browser *browser, const char *key_name)
{
	const struct xp_query *query = &browser->report->query;

	for (size_t i = browser->own_filters; i < query->filters.count; i++)
		if (query->filters.items[i].field == xp_field_named(key_name))
			return &query->filters.items[i];
	return NULL;
}

static void remove_filter(struct xp_query *query, struct xp_filter *filter)
{
	xp_strings_deinit(&filter->values);
	memmove(filter, filter + 1,
		(size_t)(&xp_vec_last(&query->filters) - filter) * sizeof(*filter));
	query->filters.count--;
}

/* With NULL or "" for the value, just removes the zoom on that key. */
static void set_zoom(struct xp_browser *browser, const char *key_name, const char *value,
		     enum xp_match match)
{
	struct xp_query *query = &browser->report->query;
	struct xp_filter *filter = find_zoom(browser, key_name);

	if (filter)
		remove_filter(query, filter);
	if (value && *value) {
		filter = xp_query_add_filter(query, key_name);
		filter->match = match;
		xp_vec_push(&filter->values, xp_strdup(value));
	}
	xp_browser_remake_rows(browser);
}

/* To be freed; NULL if there is no row, or it has no such value. */
static char *zoom_value(const struct xp_browser *browser, const char *key_name)
{
	const struct xp_field *field = xp_field_named(key_name);
	struct xp_hist *hist = browser->report->hist;
	struct xp_bucket bucket;
	struct xp_cell_ref ref;

	if (field->facets & ~hist->profile->options.facets ||
	    !xp_browser_selection(browser, &ref) || !xp_ref_example(&ref, &bucket))
		return NULL;
	const struct xp_cell label = field->label(hist, field->key(hist, &bucket));

	if (label.kind == XP_CELL_NONE)
		return NULL;
	return label.kind == XP_CELL_TEXT ? xp_strdup(label.text)
					  : xp_format("%" PRId64, label.integer);
}

static void quit(struct xp_browser *browser)
{
	struct xp_query *query = &browser->report->query;

	browser->done =
		browser->key != XP_KEY_ESCAPE || query->filters.count == browser->own_filters;
	if (browser->done)
		return;
	remove_filter(query, &xp_vec_last(&query->filters));
	xp_browser_remake_rows(browser);
}

static void switch_event(struct xp_browser *browser)
{
	const size_t next = xp_browser_next_event(browser, browser->key == XP_KEY_BACK_TAB);

	if (next == browser->event) {
		xp_browser_say(browser, "No other event has samples");
		return;
	}
	browser->event = next;
	browser->sort_column = SIZE_MAX;
	browser->scroll = (struct xp_scroll){ 0 };
	xp_browser_reorder(browser);
}

static void toggle_fold(struct xp_browser *browser)
{
	xp_outline_toggle(&browser->outline, browser->scroll.selected, browser->key == 'e');
	xp_browser_remake_lines(browser);
}

static void fold_all(struct xp_browser *browser)
{
	xp_outline_set_all(&browser->outline, browser->key == 'E');
	xp_browser_remake_lines(browser);
}

static void zoom(struct xp_browser *browser)
{
	size_t index = 0;

	while (zooms[index].key != browser->key)
		index++;
	const char *name = zooms[index].field;
	const bool zoomed = find_zoom(browser, name);
	XP_AUTO_FREE char *value = zoomed ? NULL : zoom_value(browser, name);

	if (zoomed || value)
		set_zoom(browser, name, value, XP_MATCH_WHOLE);
	else
		xp_browser_say(browser, "No %s was sampled for this row%s", name,
			       strcmp(name, "cgroup") == 0 ? "; --all-cgroups does that" : "");
}

static void zoom_to_kernel(struct xp_browser *browser)
{
	set_zoom(browser, "dso", find_zoom(browser, "dso") ? NULL : "[kernel.kallsyms]",
		 XP_MATCH_WHOLE);
}

static void search(struct xp_browser *browser)
{
	XP_AUTO_FREE char *text = xp_prompt("Symbols that contain: ");

	if (text)
		set_zoom(browser, "sym", text, XP_MATCH_PART);
}

static void show_menu(struct xp_browser *browser)
{
	const char *function = xp_browser_function_name(browser);
	XP_AUTO_PAGE struct xp_page menu = { 0 };
	int keys[XP_ARRAY_SIZE(zooms) + 1];
	size_t count = 0;

	for (size_t i = 0; i < XP_ARRAY_SIZE(zooms); i++) {
		XP_AUTO_FREE char *value = zoom_value(browser, zooms[i].field);

		if (!value)
			continue;
		xp_page_add(&menu, XP_STYLE_PLAIN, "Zoom %s %s %s",
			    find_zoom(browser, zooms[i].field) ? "out of" : "into", zooms[i].noun,
			    value);
		keys[count++] = zooms[i].key;
	}
	if (function) {
		xp_page_add(&menu, XP_STYLE_PLAIN, "Annotate %.*s", (int)strcspn(function, "\n"),
			    function);
		keys[count++] = 'a';
	}
	const size_t choice = xp_page_show(&menu, "This row", true);

	if (choice < count)
		xp_browser_act(browser, keys[choice]);
}

static void enter(struct xp_browser *browser)
{
	const size_t line = browser->scroll.selected;

	if (line < browser->outline.lines.count && browser->outline.lines.items[line].name)
		toggle_fold(browser);
	else
		show_menu(browser);
}

static size_t choose_column(const struct xp_browser *browser)
{
	XP_AUTO_PAGE struct xp_page menu = { 0 };

	XP_VEC_FOREACH(column, &browser->view.table.columns) {
		XP_AUTO_FREE char *title =
			xp_format("%s %s", column->span ? column->span : "", column->title);

		xp_page_add(&menu, XP_STYLE_PLAIN, "%s", xp_trim(title));
	}
	return xp_page_show(&menu, "Sort by", true);
}

static void sort(struct xp_browser *browser)
{
	const size_t count = browser->view.columns.count;
	const size_t present = browser->sort_column == SIZE_MAX ? 0 : browser->sort_column;

	if (!count)
		return;
	const size_t chosen = browser->key == 's'
				      ? choose_column(browser)
				      : (present + (browser->key == '>' ? 1 : count - 1)) % count;

	if (chosen == SIZE_MAX)
		return;
	browser->sort_column = chosen;
	browser->scroll.selected = 0;
	xp_browser_reorder(browser);
}

static void toggle_base(struct xp_browser *browser)
{
	bool *relative = &browser->report->query.relative;

	*relative = !*relative;
	xp_browser_remake_rows(browser);
	xp_browser_say(browser, "Shares are of %s", *relative ? "the rows shown" : "all samples");
}

static void set_limit(struct xp_browser *browser)
{
	XP_AUTO_FREE char *text = xp_prompt("Leave out rows below (percent): ");
	double limit;

	if (!text)
		return;
	if (!xp_parse_double(text, &limit) || limit < 0 || limit > 100) {
		xp_browser_say(browser, "'%s' is not a number from 0 to 100", text);
		return;
	}
	browser->report->query.percent_limit = limit;
	xp_browser_reorder(browser);
}

void xp_show_notices(const struct xp_notices *notices)
{
	XP_AUTO_PAGE struct xp_page page = { 0 };
	XP_AUTO_STRINGS struct xp_strings lines = { 0 };

	xp_notices_merge(notices, 0, &lines);
	XP_VEC_FOREACH(text, &lines) {
		xp_page_add_wrapped(&page, *text);
		xp_page_add(&page, XP_STYLE_PLAIN, "\n");
	}
	xp_page_show(&page, page.lines.count ? "Notices" : "There are no notices", false);
}

static void show_notices(struct xp_browser *browser)
{
	xp_show_notices(browser->notices);
}

static void show_header(struct xp_browser *browser)
{
	XP_AUTO_FREE char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	if (!stream)
		xp_out_of_memory();
	xp_input_print_header(stream, &browser->report->input, true);
	fclose(stream);
	xp_show_text("The recording", text);
}

static void show_banner(struct xp_browser *browser)
{
	xp_show_text("Files and metrics", browser->banner);
}

static void show_help(struct xp_browser *browser);

/* The first row is help only: scrolling is common to every screen. */
static const struct action actions[] = {
	{ { 0 }, "arrows PgUp PgDn", "scroll, also sideways; Home and End too", NULL },
	{ { XP_KEY_ENTER }, "Enter", "unfold or fold the line, or open its menu", enter },
	{ { '+', 'e' }, "+ e", "unfold or fold one level, or all under the line", toggle_fold },
	{ { 'E', 'C' }, "E C", "unfold everything, or fold everything", fold_all },
	{ { 'a' },
	  "a",
	  "annotate the row's function: its lines and instructions",
	  xp_browser_annotate },
	{ { 'T' }, "T", "the data types that the row accesses, by member", xp_browser_show_types },
	{ { 'm' }, "m", "the row's menu", show_menu },
	{ { 't', 'c' }, "t c", "zoom into the row's thread or command, or out again", zoom },
	{ { 'd', 'g' }, "d g", "likewise its object or cgroup", zoom },
	{ { 'k' }, "k", "likewise the kernel", zoom_to_kernel },
	{ { '/' }, "/", "search: only symbols that contain a text", search },
	{ { '<', '>', 's' },
	  "< > s",
	  "sort by the column to the left or right, or from a list",
	  sort },
	{ { XP_KEY_TAB, XP_KEY_BACK_TAB },
	  "Tab Shift-Tab",
	  "the next event, or the one before",
	  switch_event },
	{ { 'F' }, "F", "shares of all samples, or of the rows shown", toggle_base },
	{ { 'L' }, "L", "leave out rows below a share", set_limit },
	{ { 'n' }, "n", "notices: what was lost, cut or left without a name", show_notices },
	{ { 'b' }, "b", "all lines about files and metrics", show_banner },
	{ { 'i' }, "i", "the recording's machine, command and events", show_header },
	{ { '?', 'h', XP_KEY_HELP }, "? h F1", "this list", show_help },
	{ { XP_KEY_ESCAPE }, "Esc", "zoom out, or quit", quit },
	{ { 'q', XP_KEY_INTERRUPT }, "q", "quit", quit },
};

static const struct xp_feed_key *live_keys(const struct xp_browser *browser)
{
	static const struct xp_feed_key none;

	return browser->live ? browser->live->keys : &none;
}

static void show_help(struct xp_browser *browser)
{
	XP_AUTO_PAGE struct xp_page page = { 0 };

	for (const struct xp_feed_key *live = live_keys(browser); live->keys; live++)
		xp_page_add(&page, XP_STYLE_PLAIN, "%-18s%s", live->key_names, live->help);
	for (size_t i = 0; i < XP_ARRAY_SIZE(actions); i++)
		xp_page_add(&page, XP_STYLE_PLAIN, "%-18s%s", actions[i].key_names,
			    actions[i].help);
	xp_page_show(&page, "Keys", false);
}

void xp_browser_act(struct xp_browser *browser, int key)
{
	browser->key = key;
	for (const struct xp_feed_key *live = live_keys(browser); live->keys; live++)
		if (key > 0 && key <= UINT8_MAX && strchr(live->keys, key))
			xp_browser_renew(browser, live->run, browser->live->context);
	for (size_t i = 0; key && i < XP_ARRAY_SIZE(actions); i++)
		for (size_t j = 0; j < XP_ARRAY_SIZE(actions[i].keys); j++)
			if (actions[i].keys[j] == key)
				actions[i].run(browser);
}
