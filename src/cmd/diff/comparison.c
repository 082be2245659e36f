#include "cmd/diff/comparison.h"

#include "output/cell.h"

void xp_comparison_deinit(struct xp_comparison *comparison)
{
	XP_VEC_FOREACH(diff, &comparison->diffs)
		xp_diff_deinit(diff);
	xp_vec_deinit(&comparison->diffs);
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

static bool counts_the_same(const struct xp_attr *a, const struct xp_attr *b)
{
	return xp_attr_is_clock(a) ? xp_attr_is_clock(b)
				   : a->type < PERF_TYPE_TRACEPOINT && a->type == b->type &&
					     a->config == b->config;
}

static bool is_taken(const struct xp_comparison *comparison, int side,
		     const struct xp_hist_event *event)
{
	XP_VEC_FOREACH(diff, &comparison->diffs)
		if (diff->sides[side].event == event)
			return true;
	return false;
}

/* Events of one name pair up first; then those that differ only in how they are spelled or scoped.
 */
static void pair_events(struct xp_comparison *comparison, bool by_name, struct xp_notices *notices)
{
	const struct xp_report *reports = comparison->reports;

	XP_VEC_FOREACH(new, &reports[XP_SIDE_NEW].hist->events) {
		XP_VEC_FOREACH(old, &reports[XP_SIDE_OLD].hist->events) {
			const struct xp_attr *before = &old->event->attr,
					     *after = &new->event->attr;
			const struct xp_diff_side sides[] = { { reports[XP_SIDE_OLD].hist, old },
							      { reports[XP_SIDE_NEW].hist, new } };

			if (!(old->total.samples || new->total.samples) ||
			    !xp_report_shows(&reports[XP_SIDE_NEW], new) ||
			    is_taken(comparison, XP_SIDE_OLD, old) ||
			    is_taken(comparison, XP_SIDE_NEW, new) ||
			    (by_name ? strcmp(old->event->name, new->event->name) != 0
				     : !counts_the_same(before, after)))
				continue;
			if (before->exclude_kernel != after->exclude_kernel ||
			    before->exclude_user != after->exclude_user)
				xp_notice(notices,
					  "'%s' and '%s' differ in whether they cover the kernel "
					  "and user "
					  "space; record both alike",
					  old->event->name, new->event->name);
			xp_diff_init(xp_vec_add(&comparison->diffs), sides,
				     comparison->options->drift_percent / 100);
		}
	}
}

static void note_unpaired(const struct xp_comparison *comparison, struct xp_notices *notices)
{
	for (int side = 0; side < XP_SIDES; side++) {
		const struct xp_report *report = &comparison->reports[side];

		XP_VEC_FOREACH(event, &report->hist->events)
			if (event->total.samples && xp_report_shows(report, event) &&
			    !is_taken(comparison, side, event))
				xp_notice(notices, "only %s has the event '%s', so it is left out",
					  report->input.path, event->event->name);
	}
}

static void drop_rows(const struct xp_diff_options *options, struct xp_diff *diff)
{
	size_t kept = 0;

	XP_VEC_FOREACH(row, &diff->rows)
		if ((row->sums[XP_SIDE_OLD].samples || !options->baseline_only) &&
		    XP_MAX(xp_diff_share(diff, row, XP_SIDE_OLD),
			   xp_diff_share(diff, row, XP_SIDE_NEW)) >= options->report.percent_limit)
			diff->rows.items[kept++] = *row;
	diff->rows.count = kept;
}

struct xp_error *xp_comparison_init(struct xp_comparison *comparison,
				    const struct xp_diff_options *options,
				    struct xp_notices *notices)
{
	*comparison = (struct xp_comparison){ .options = options };
	for (int side = 0; side < XP_SIDES; side++) {
		struct xp_report *report = &comparison->reports[side];

		xp_report_init(report, &options->report, options->report.format);
		XP_TRY(xp_report_open(report, options->paths[side]));
		XP_TRY(compute_side(report, notices));
	}
	pair_events(comparison, true, notices);
	pair_events(comparison, false, notices);
	note_unpaired(comparison, notices);
	XP_VEC_FOREACH(diff, &comparison->diffs)
		drop_rows(options, diff);
	if (comparison->diffs.count)
		return NULL;
	return xp_error_remedy(xp_error_new("the recordings have no sampled event in common"),
			       "record both with the same -e");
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
