/* A comparison as a page, with a differential flame graph. */
#include <math.h>

#include "cmd/diff/comparison.h"
#include "export/html/page.h"

struct compared_event {
	struct xp_diff_view view;
	uint32_t layers[XP_SIDES];
	double drift;
	char *name;
};

/* As a share of the larger side; uncertain where it is noise by the rule for rows. */
static struct xp_cell change_of(const void *context, const struct xp_sums *by_layer, size_t boxes)
{
	const struct compared_event *event = context;
	struct xp_diff_row row = { 0 };

	for (int side = 0; side < XP_SIDES; side++)
		row.sums[side] = by_layer[event->layers[side]];
	const double old = (double)row.sums[XP_SIDE_OLD].period;
	const double new = (double)row.sums[XP_SIDE_NEW].period;
	struct xp_cell cell = xp_cell_real((new - old) / fmax(fmax(old, new), 1), 2);

	cell.uncertain = !xp_diff_is_significant(event->view.diff, &row, event->drift, boxes);
	return cell;
}

static void add_view(struct xp_html *page, struct compared_event *event, const struct xp_diff *diff,
		     const struct xp_diff_options *options)
{
	event->drift = options->drift_percent / 100;
	xp_diff_view_init(&event->view, diff, options->report->show_samples,
			  options->report->show_period);
	for (int side = XP_SIDES; side-- > 0;)
		event->layers[side] = xp_flame_add_layer(&page->flame, diff->sides[side].hist,
							 diff->sides[side].event);
	xp_vec_push(&page->views, { event->name, &event->view.table, event->layers[XP_SIDE_NEW],
				    event->layers[XP_SIDE_OLD] });
	xp_vec_push(&page->colourings, { "change", event->layers[XP_SIDE_NEW], change_of, event });
}

struct xp_error *xp_comparison_html(const struct xp_comparison *comparison,
				    struct xp_notices *notices)
{
	const struct xp_diff_options *options = comparison->options;
	XP_AUTO_BUF struct xp_buf title = { 0 };
	XP_AUTO_VEC XP_VEC(struct compared_event *) events = { 0 };
	XP_AUTO(xp_html_deinit) struct xp_html page = { .flame.across_builds = true };

	xp_buf_printf(&title, "%s \u2192", options->paths.items[0]);
	XP_VEC_FOREACH(pair, &comparison->pairs) {
		const char *path = pair->reports[XP_SIDE_NEW]->input.path;

		xp_buf_printf(&title, "%s %s", pair == comparison->pairs.items ? "" : ",", path);
		XP_VEC_FOREACH(diff, &pair->diffs) {
			const char *name = diff->sides[XP_SIDE_NEW].event->event->name;
			struct compared_event *event = XP_NEW(struct compared_event);

			event->name = comparison->pairs.count > 1
					      ? xp_format("%s in %s", name, path)
					      : xp_strdup(name);
			xp_vec_push(&events, event);
			add_view(&page, event, diff, options);
		}
	}
	page.title = xp_buf_text(&title);

	struct xp_error *error = xp_html_write(&page, options->report->output_path, notices);

	XP_VEC_FOREACH(event, &events) {
		xp_diff_view_deinit(&(*event)->view);
		free((*event)->name);
		free(*event);
	}
	return error;
}
