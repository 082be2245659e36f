#include "cmd/diff/comparison.h"

#include "output/cell.h"

void xp_comparison_deinit(struct xp_comparison *comparison)
{
	xp_diffs_deinit(&comparison->diffs);
	for (int side = 0; side < XP_SIDES; side++)
		xp_report_deinit(&comparison->reports[side]);
}

/* Its notices say which file they are about. */
static struct xp_error *compute_side(struct xp_report *report, struct xp_notices *notices)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices own = { 0 };

	XP_TRY(xp_error_context(xp_report_prepare(report, &own), "%s", report->input.path));
	report->query.percent_limit = 0;
	XP_TRY(xp_report_compute(report, &own));
	XP_VEC_FOREACH(text, &own.texts)
		xp_notice(notices, "%s: %s", report->input.path, *text);
	return NULL;
}

struct xp_error *xp_comparison_init(struct xp_comparison *comparison,
				    const struct xp_diff_options *options,
				    struct xp_notices *notices)
{
	const struct xp_diff_criteria criteria = { .event = options->report->event,
						   .drift = options->drift_percent / 100,
						   .percent_limit = options->report->percent_limit,
						   .baseline_only = options->baseline_only };
	struct xp_diff_profile profiles[XP_SIDES];

	*comparison = (struct xp_comparison){ .options = options };
	for (int side = 0; side < XP_SIDES; side++) {
		struct xp_report *report = &comparison->reports[side];

		xp_report_init(report, options->report, options->report->format);
		XP_TRY(xp_report_open(report, options->paths[side]));
		XP_TRY(compute_side(report, notices));
		profiles[side] = (struct xp_diff_profile){ report->input.path, report->hist };
	}
	return xp_diffs_init(&comparison->diffs, profiles, &criteria, notices);
}

static struct xp_error *too_costly(const struct xp_diff *diff, const struct xp_diff_row *row,
				   double limit)
{
	XP_AUTO_BUF struct xp_buf name = { 0 };

	for (size_t i = 0; i < diff->sides[XP_SIDE_NEW].hist->query->keys.count; i++) {
		xp_cell_raw_text(&row->labels[i], &name);
		xp_buf_puts(&name, " ");
	}
	return xp_error_new("%sgrew by %.2f%% of the old total of '%s'; --fail-above allows %g%%",
			    xp_buf_text(&name), xp_diff_growth(diff, row),
			    diff->sides[XP_SIDE_NEW].event->event->name, limit);
}

struct xp_error *xp_comparison_verdict(const struct xp_comparison *comparison)
{
	const double limit = comparison->options->fail_above;

	XP_VEC_FOREACH(diff, &comparison->diffs)
		XP_VEC_FOREACH(row, &diff->rows)
			if (limit >= 0 && row->significant && xp_diff_growth(diff, row) > limit)
				return too_costly(diff, row, limit);
	return NULL;
}
