/* The browser's state, its drawing and its loop. */
#include "tui/browser.h"

#include <inttypes.h>

#include "export/formats.h"
#include "output/escape.h"
#include "output/notices.h"
#include "tui/browser_state.h"
#include "view/quality.h"

void xp_browser_say(struct xp_browser *browser, const char *format, ...)
{
	xp_replace_string(&browser->status, XP_FORMAT_ARGUMENTS(format));
}

bool xp_browser_selection(const struct xp_browser *browser, struct xp_cell_ref *ref)
{
	if (browser->scroll.selected >= browser->outline.lines.count)
		return false;
	*ref = xp_row_table_ref(&browser->view,
				browser->outline.lines.items[browser->scroll.selected].row);
	return true;
}

static bool has_table(const struct xp_report *report, size_t index)
{
	const struct xp_hist_event *event = &report->hist->events.items[index];

	return xp_report_shows(report, event) &&
	       (report->profile->tallies.items[index].keys.count || event->shown.count) &&
	       (!report->query.grouped || event->event->leader == index);
}

size_t xp_browser_next_event(const struct xp_browser *browser, bool backwards)
{
	const size_t count = browser->report->hist->events.count;

	for (size_t step = 1; step < count; step++) {
		const size_t index = (browser->event + (backwards ? count - step : step)) % count;

		if (has_table(browser->report, index))
			return index;
	}
	return browser->event;
}

/* The line `below` lines under the named row, or that row's last line; SIZE_MAX if it is gone. */
static size_t find_line(const struct xp_browser *browser, const char *name, size_t below)
{
	const struct xp_outline_line *lines = browser->outline.lines.items;
	const size_t count = browser->outline.lines.count;
	XP_AUTO_BUF struct xp_buf candidate = { 0 };

	for (size_t index = 0; index < count; index++) {
		xp_buf_resize(&candidate, 0);
		xp_row_table_row_name(&browser->view, lines[index].row, &candidate);
		if (strcmp(xp_buf_text(&candidate), name) != 0)
			continue;
		while (below-- && index + 1 < count && lines[index + 1].frame)
			index++;
		return index;
	}
	return SIZE_MAX;
}

void xp_browser_remake_lines(struct xp_browser *browser)
{
	const struct xp_outline *outline = &browser->outline;
	size_t *selected = &browser->scroll.selected;
	const bool had_line = *selected < outline->lines.count;
	const size_t row = had_line ? outline->lines.items[*selected].row : 0;

	xp_outline_build(&browser->outline, &browser->view);
	if (!had_line ||
	    (*selected < outline->lines.count && outline->lines.items[*selected].row == row))
		return;
	/* Its row has moved or is folded away: the nearest row at or before it takes over. */
	*selected = 0;
	XP_VEC_FOREACH(line, &outline->lines)
		if (line->row <= row && !line->frame)
			*selected = (size_t)(line - outline->lines.items);
}

/* Sorting by a hierarchy's single column of keys sorts by every key. */
static void order_by(struct xp_query *query, const struct xp_row_table_column *shown)
{
	query->order.count = 0;
	if (shown->column.field) {
		xp_vec_push(&query->order,
			    (struct xp_rank){ shown->column, shown->part, shown->event });
		return;
	}
	XP_VEC_FOREACH(column, &query->columns)
		if (column->field->key)
			xp_vec_push(&query->order, (struct xp_rank){ *column, 0, XP_NOT_FOUND });
}

static void make_banner(struct xp_browser *browser)
{
	size_t size;

	free(XP_TAKE(browser->banner));
	FILE *stream = open_memstream(&browser->banner, &size);

	if (!stream)
		xp_out_of_memory();
	xp_report_banner(browser->report, browser->view.event, stream);
	fclose(stream);
}

void xp_browser_reorder(struct xp_browser *browser)
{
	struct xp_query *query = &browser->report->query;
	struct xp_hist *hist = browser->report->hist;

	xp_row_table_deinit(&browser->view);
	xp_row_table_init(&browser->view, hist, &hist->events.items[browser->event]);
	xp_row_table_add_aligned_columns(&browser->view, NULL);
	if (browser->sort_column < browser->view.columns.count)
		order_by(query, &browser->view.columns.items[browser->sort_column]);
	else if (query->order.count && query->order.items[0].event != XP_NOT_FOUND)
		query->order.count = 0;
	xp_hist_rank(hist);
	browser->view.table.row_count = browser->view.event->shown.count;
	xp_table_fit(&browser->view.table);
	xp_table_narrow(&browser->view.table);
	xp_outline_build(&browser->outline, &browser->view);
	make_banner(browser);
}

void xp_browser_renew(struct xp_browser *browser, void (*replace)(void *context), void *context)
{
	const struct xp_outline_line *lines = browser->outline.lines.items;
	const size_t selected = browser->scroll.selected;
	XP_AUTO_BUF struct xp_buf name = { 0 };
	size_t below = 0;

	if (browser->touched && selected < browser->outline.lines.count) {
		xp_row_table_row_name(&browser->view, lines[selected].row, &name);
		while (lines[selected - below].frame)
			below++;
	}
	replace(context);
	xp_browser_reorder(browser);
	const size_t found = name.size ? find_line(browser, name.data, below) : SIZE_MAX;

	browser->scroll.selected = found == SIZE_MAX ? 0 : found;
}

static void remake_hist(void *context)
{
	struct xp_report *report = context;

	xp_hist_destroy(report->hist);
	report->hist = xp_hist_create(report->profile, &report->query);
}

void xp_browser_remake_rows(struct xp_browser *browser)
{
	xp_browser_renew(browser, remake_hist, browser->report);
}

static void draw_title(const struct xp_browser *browser)
{
	const struct xp_query *query = &browser->report->query;
	const struct xp_hist_event *event = browser->view.event;
	XP_AUTO_BUF struct xp_buf title = { 0 };

	xp_buf_printf(&title, "%s: %" PRIu64 " of event '%s'",
		      browser->report->profile_options.facets & XP_FACETS_BRANCH ? "Branches"
										 : "Samples",
		      event->total.samples, event->event->name);
	for (size_t i = browser->own_filters; i < query->filters.count; i++)
		xp_buf_printf(&title, ", %s: %s", query->filters.items[i].field->name,
			      query->filters.items[i].values.items[0]);
	if (browser->sort_column < browser->view.columns.count)
		xp_buf_printf(&title, ", sorted by %s",
			      browser->view.table.columns.items[browser->sort_column].title);
	xp_buf_printf(&title, ", %s: %" PRIu64,
		      browser->report->layout.by_weight ? "total weight" : "event count",
		      event->total.period);
	xp_draw_bar(0, title.data);
}

static void draw_status(const struct xp_browser *browser, size_t line)
{
	XP_AUTO_BUF struct xp_buf quality = { 0 }, text = { 0 };
	XP_AUTO_STRINGS struct xp_strings merged = { 0 };

	xp_notices_merge(browser->notices, 0, &merged);
	const size_t notices = merged.count;

	xp_quality_text(browser->report->hist, &quality);
	xp_buf_puts(&text, "? keys");
	if (xp_browser_next_event(browser, false) != browser->event)
		xp_buf_puts(&text, "  Tab next event");
	if (notices)
		xp_buf_printf(&text, "  n %zu notice%s", notices, notices == 1 ? "" : "s");
	if (quality.size)
		xp_buf_printf(&text, "  Quality: %s", quality.data);
	xp_draw_bar(line, browser->status ? browser->status : text.data);
}

/* Draws from `line` on, and returns the next. */
static size_t draw_header(const struct xp_browser *browser, size_t line)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	xp_table_header_text(&browser->view.table, &text);
	for (char *rest = NULL, *next = strtok_r(text.data, "\n", &rest); next;
	     next = strtok_r(NULL, "\n", &rest))
		if (strcmp(next, "#") != 0)
			xp_screen_line(line++, XP_STYLE_HEADER, next, browser->scroll.left);
	return line;
}

/* Uses at most a third of the screen. Returns the next free line, and widens `width` to fit. */
static size_t draw_banner(const struct xp_browser *browser, size_t *width)
{
	const size_t most = xp_screen_size().lines / 3;
	XP_AUTO_FREE char *text = xp_strdup(browser->banner);
	size_t count = 0;

	for (char *rest = NULL, *next = strtok_r(text, "\n", &rest); next;
	     next = strtok_r(NULL, "\n", &rest)) {
		if (++count > most)
			continue;
		xp_screen_line(count, XP_STYLE_PLAIN, next, browser->scroll.left);
		*width = XP_MAX(*width, xp_text_width(next));
	}
	if (most && count > most) {
		XP_AUTO_FREE char *more =
			xp_format("# ... and %zu more lines: b shows all", count - most + 1);

		xp_screen_line(most, XP_STYLE_PLAIN, more, 0);
	}
	return 1 + XP_MIN(count, most);
}

static enum xp_style style_of(const struct xp_browser *browser, size_t index)
{
	const struct xp_outline_line *line = &browser->outline.lines.items[index];
	const struct xp_cell_ref ref = xp_row_table_ref(&browser->view, line->row);
	const struct xp_row *row = xp_ref_row(&ref);

	if (index == browser->scroll.selected)
		return XP_STYLE_SELECTED;
	if (line->frame)
		return XP_STYLE_PLAIN;
	return xp_style_of_share(xp_cell_share(XP_MAX(row->sums.period, row->inclusive.period),
					       ref.event->total.period)
					 .real);
}

/* One long name far down must not push the columns after it off the screen. */
static void widen_for_lines(struct xp_browser *browser, size_t count)
{
	const size_t end = XP_MIN(browser->scroll.top + count, browser->outline.lines.count);

	for (size_t index = browser->scroll.top; index < end; index++)
		xp_table_widen(&browser->view.table, browser->outline.lines.items[index].row);
}

/* Returns the room that the lines have, and the width of the widest in view. */
static struct xp_screen_size draw(struct xp_browser *browser)
{
	const size_t last = xp_screen_size().lines - 1;
	XP_AUTO_BUF struct xp_buf text = { 0 };

	draw_title(browser);
	struct xp_screen_size room = { 0 };
	const size_t header = draw_banner(browser, &room.columns);
	const size_t first = draw_header(browser, header);

	room.lines = last > first ? last - first : 0;
	xp_scroll_settle(&browser->scroll, browser->outline.lines.count, room.lines);
	widen_for_lines(browser, room.lines);
	draw_header(browser, header);
	for (size_t line = 0; line < room.lines; line++) {
		const size_t index = browser->scroll.top + line;
		const bool exists = index < browser->outline.lines.count;

		xp_buf_resize(&text, 0);
		if (exists)
			xp_outline_text(&browser->outline, &browser->view, index, &text);
		xp_screen_line(first + line, exists ? style_of(browser, index) : XP_STYLE_PLAIN,
			       xp_buf_text(&text), browser->scroll.left);
		room.columns = XP_MAX(room.columns, xp_text_width(xp_buf_text(&text)));
	}
	draw_status(browser, last);
	return room;
}

/* A metric's column is in the table of its first event, so that one comes first. */
static void choose_event(struct xp_browser *browser)
{
	const struct xp_report *report = browser->report;

	browser->event = (size_t)(xp_report_event_at(report, 0) - report->hist->events.items);
	XP_VEC_FOREACH(column, &report->query.columns) {
		if (!column->field->event_count || report->query.grouped)
			continue;
		browser->event = column->field->events[0];
		break;
	}
	if (!browser->live && !has_table(report, browser->event))
		browser->event = xp_browser_next_event(browser, false);
}

/* XP_KEY_NONE when a refresh is due. */
static int next_key(const struct xp_browser_feed *live)
{
	int key = xp_screen_key();

	while (key == XP_KEY_NONE && live && !live->is_due(live->context))
		key = xp_screen_key();
	return key;
}

static void take_key(struct xp_browser *browser, int key, struct xp_screen_size room)
{
	free(XP_TAKE(browser->status));
	browser->touched |= key != XP_KEY_REDRAW;
	if (!xp_scroll_key(&browser->scroll, key, browser->outline.lines.count, room.lines,
			   room.columns))
		xp_browser_act(browser, key);
}

static void run(struct xp_report *report, struct xp_notices *notices,
		const struct xp_browser_feed *live)
{
	struct xp_browser browser = { .report = report,
				      .notices = notices,
				      .live = live,
				      .outline.graphs = &report->options->graphs,
				      .own_filters = report->query.filters.count,
				      .sort_column = SIZE_MAX };

	if (!report->hist->events.count)
		return;
	if (live)
		xp_screen_set_waiter(live->wait, live->context);
	choose_event(&browser);
	xp_browser_reorder(&browser);
	while (!browser.done) {
		const struct xp_screen_size room = draw(&browser);
		const int key = next_key(live);

		if (key != XP_KEY_NONE)
			take_key(&browser, key, room);
		if (live && !browser.done && live->is_due(live->context))
			xp_browser_renew(&browser, live->refresh, live->context);
	}
	xp_screen_set_waiter(NULL, NULL);
	free(browser.status);
	free(browser.banner);
	xp_outline_deinit(&browser.outline);
	xp_row_table_deinit(&browser.view);
}

struct xp_error *xp_browse(struct xp_report *report, struct xp_notices *notices,
			   const struct xp_browser_feed *live)
{
	XP_TRY(xp_error_context(xp_screen_open(), "showing text instead of the browser"));
	run(report, notices, live);
	xp_screen_close();
	return NULL;
}

/* Sums what zooming and annotating need too, so that it need not read the recording again. */
static struct xp_error *prepare_zooms(struct xp_report *report, struct xp_notices *notices)
{
	(void)notices;
	report->profile_options.facets |= XP_FACET(COMM) | XP_FACET(THREAD) | XP_FACETS_FRAME |
					  xp_field_named("typeoff")->facets;
	if (xp_succeeded(xp_facets_check(report->input.recording, XP_FACET(CGROUP))))
		report->profile_options.facets |= XP_FACET(CGROUP);
	return NULL;
}

static struct xp_error *browse_or_print(struct xp_report *report, struct xp_notices *notices)
{
	if (report->hist->flaws.samples) {
		struct xp_error *error = xp_browse(report, notices, NULL);

		if (!error)
			return NULL;
		xp_notice_error(notices, error);
	}
	return xp_text_format.write(report, notices);
}

const struct xp_report_format xp_browser_format = {
	.shape = XP_SHAPE_TABLES,
	.interactive = true,
	.prepare = prepare_zooms,
	.write = browse_or_print,
};
