/* A comparison as a page, with a differential flame graph. */
#include <float.h>
#include <math.h>

#include "cmd/diff/comparison.h"
#include "export/html/page.h"

struct compared_event {
	struct xp_diff_view view;
	uint32_t layers[XP_SIDES];
	double drift;
	char *name;
	struct xp_buf total;
};

/* As a share of the larger side; uncertain where it is noise by the rule for rows. */
static struct xp_cell change_of(const void *context, const struct xp_sums *by_layer, size_t boxes)
{
	const struct compared_event *event = context;
	struct xp_diff_row row = { 0 };

	for (int side = 0; side < XP_SIDES; side++)
		row.sums[side] = by_layer[event->layers[side]];
	const double old = xp_diff_cost(event->view.diff, &row, XP_SIDE_OLD);
	const double new = xp_diff_cost(event->view.diff, &row, XP_SIDE_NEW);
	struct xp_cell cell = xp_cell_real((new - old) / fmax(fmax(old, new), DBL_MIN), 2);

	cell.uncertain = !xp_diff_is_significant(event->view.diff, &row, event->drift, boxes);
	return cell;
}

static void describe_total(const struct xp_diff *diff, struct xp_buf *out)
{
	xp_buf_puts(out, xp_diff_is_filtered(diff) ? "Total of the chosen rows: " : "Total: ");
	xp_diff_total_text(diff, out);
}

static void write_title(const struct xp_comparison *comparison, struct xp_buf *out)
{
	const struct xp_diff_options *options = comparison->options;

	xp_buf_puts(out, comparison->reports.items[0]->input.path);
	if (options->when)
		xp_buf_printf(out, ": while '%s' held, against the rest", options->when);
	for (size_t i = 1; !options->when && i < comparison->reports.count; i++)
		xp_buf_printf(out, "%s %s", i == 1 ? " \u2192" : ",",
			      comparison->reports.items[i]->input.path);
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
	describe_total(diff, &event->total);
	xp_vec_push(&page->views, { .name = event->name,
				    .table = &event->view.table,
				    .layer = event->layers[XP_SIDE_NEW],
				    .baseline = event->layers[XP_SIDE_OLD],
				    .layer_name = options->when ? "new, while it held" : "new",
				    .baseline_name = options->when ? "old, otherwise" : "old",
				    .layer_seconds = diff->sides[XP_SIDE_NEW].seconds,
				    .baseline_seconds = diff->sides[XP_SIDE_OLD].seconds,
				    .total = xp_buf_text(&event->total),
				    .verdict = xp_diff_verdict(diff, &diff->total) });
	xp_vec_push(&page->colourings, { "change", event->layers[XP_SIDE_NEW], change_of, event });
}

struct xp_error *xp_comparison_html(const struct xp_comparison *comparison,
				    struct xp_notices *notices)
{
	const struct xp_diff_options *options = comparison->options;
	XP_AUTO_BUF struct xp_buf title = { 0 };
	XP_AUTO_VEC XP_VEC(struct compared_event *) events = { 0 };
	XP_AUTO(xp_html_deinit)
	struct xp_html page = { .options = options->report, .flame.across_builds = true };

	write_title(comparison, &title);
	XP_VEC_FOREACH(pair, &comparison->pairs) {
		const char *path = pair->reports[XP_SIDE_NEW]->input.path;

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
		xp_buf_deinit(&(*event)->total);
		free((*event)->name);
		free(*event);
	}
	return error;
}
