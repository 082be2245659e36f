/* A comparison as a page, with a differential flame graph. */
#include <math.h>

#include "cmd/diff/comparison.h"
#include "export/html/page.h"

struct compared_event {
	struct xp_diff_view view;
	uint32_t layers[XP_SIDES];
	double drift;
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

struct xp_error *xp_comparison_html(const struct xp_comparison *comparison,
				    struct xp_notices *notices)
{
	const struct xp_diff_options *options = comparison->options;
	const size_t count = comparison->diffs.count;
	XP_AUTO_FREE char *title =
		xp_format("%s \u2192 %s", options->paths[XP_SIDE_OLD], options->paths[XP_SIDE_NEW]);
	XP_AUTO_FREE struct compared_event *events = XP_NEW_ARRAY(struct compared_event, count);
	XP_AUTO(xp_html_deinit) struct xp_html page = { .title = title };

	page.flame.across_builds = true;
	for (size_t i = 0; i < count; i++) {
		const struct xp_diff *diff = &comparison->diffs.items[i];
		struct compared_event *event = &events[i];

		event->drift = options->drift_percent / 100;
		xp_diff_view_init(&event->view, diff, options->report->show_samples,
				  options->report->show_period);
		for (int side = XP_SIDES; side-- > 0;)
			event->layers[side] = xp_flame_add_layer(
				&page.flame, diff->sides[side].hist, diff->sides[side].event);
		xp_vec_push(&page.views,
			    { diff->sides[XP_SIDE_NEW].event->event->name, &event->view.table,
			      event->layers[XP_SIDE_NEW], event->layers[XP_SIDE_OLD] });
		xp_vec_push(&page.colourings,
			    { "change", event->layers[XP_SIDE_NEW], change_of, event });
	}
	struct xp_error *error = xp_html_write(&page, options->report->output_path, notices);

	for (size_t i = 0; i < count; i++)
		xp_diff_view_deinit(&events[i].view);
	return error;
}
