#include "cmd/diff/comparison.h"

#include "output/cell.h"

void xp_comparison_deinit(struct xp_comparison *comparison)
{
	XP_VEC_FOREACH(pair, &comparison->pairs)
		xp_diffs_deinit(&pair->diffs);
	XP_VEC_FOREACH(report, &comparison->reports) {
		xp_report_deinit(*report);
		free(*report);
	}
	xp_vec_deinit(&comparison->pairs);
	xp_vec_deinit(&comparison->reports);
	free(comparison->negation);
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

/* The length of the times that --when chose; 0 without it. */
static double seconds_of(const struct xp_report *report)
{
	double ns = report->input.held_ns;

	if (report->input.times && !report->input.set)
		XP_VEC_FOREACH(span, report->input.times)
			ns += (double)(span->end - span->start);
	return ns / XP_NS_PER_SEC;
}

static struct xp_error *add_pair(struct xp_comparison *comparison, const struct xp_report *new,
				 struct xp_notices *notices)
{
	const struct xp_diff_options *options = comparison->options;
	const struct xp_diff_criteria criteria = { .event = options->report->event,
						   .drift = options->drift_percent / 100,
						   .percent_limit = options->report->percent_limit,
						   .baseline_only = options->baseline_only };
	const struct xp_report *old = comparison->reports.items[0];
	const struct xp_diff_profile profiles[XP_SIDES] = {
		{ old->input.path, old->hist, seconds_of(old) },
		{ new->input.path, new->hist, seconds_of(new) },
	};

	xp_vec_push(&comparison->pairs, { .reports = { old, new } });
	return xp_diffs_init(&xp_vec_last(&comparison->pairs).diffs, profiles, &criteria, notices);
}

/* Where there are several new recordings, an error says which one it is about. */
static struct xp_error *about(const struct xp_comparison *comparison, const struct xp_report *new,
			      struct xp_error *error)
{
	if (comparison->options->sides.count == XP_SIDES)
		return error;
	return xp_error_context(error, "%s", new->input.path);
}

static struct xp_error *compute_times(struct xp_comparison *comparison, int side,
				      const char *formula, struct xp_notices *notices)
{
	struct xp_report_options *options = &comparison->side_options[side];
	struct xp_report *report = comparison->reports.items[side];

	*options = *comparison->options->report;
	options->times.when = formula;
	xp_report_init(report, options, options->format);
	XP_TRY(xp_report_open_all(report, &comparison->options->sides.items[side], notices));
	if (!xp_input_can_reopen(&report->input))
		return xp_error_remedy(
			xp_error_new(
				"--when reads the recording twice, which a pipe does not allow"),
			"save it to a file first");
	XP_TRY(compute_side(report, notices));
	if (seconds_of(report) > 0)
		return NULL;
	/* They would call the negation "the formula". */
	if (side == XP_SIDE_OLD)
		xp_notices_deinit(notices);
	return xp_error_remedy(
		xp_error_new(
			"the formula of --when was never %s at two polls in a row, so there is "
			"nothing to compare",
			side == XP_SIDE_NEW ? "true" : "false"),
		"'xperf report' shows the range of each file; for brief changes, record with a "
		"shorter --file-interval");
}

/* The new side comes first, so that an error quotes the formula as it was typed. */
static struct xp_error *compare_times(struct xp_comparison *comparison, struct xp_notices *notices)
{
	const char *formula = comparison->options->when;

	for (int side = 0; side < XP_SIDES; side++)
		xp_vec_push(&comparison->reports, XP_NEW(struct xp_report));
	comparison->negation = xp_format("0 if (%s) else 1", formula);
	XP_TRY(compute_times(comparison, XP_SIDE_NEW, formula, notices));
	XP_TRY(compute_times(comparison, XP_SIDE_OLD, comparison->negation, notices));
	return add_pair(comparison, comparison->reports.items[XP_SIDE_NEW], notices);
}

struct xp_error *xp_comparison_init(struct xp_comparison *comparison,
				    const struct xp_diff_options *options,
				    struct xp_notices *notices)
{
	*comparison = (struct xp_comparison){ .options = options };
	if (options->when)
		return compare_times(comparison, notices);
	XP_VEC_FOREACH(side, &options->sides) {
		struct xp_report *report = XP_NEW(struct xp_report);

		xp_vec_push(&comparison->reports, report);
		xp_report_init(report, options->report, options->report->format);
		XP_TRY(xp_report_open_all(report, side, notices));
		XP_TRY(compute_side(report, notices));
		if (side != options->sides.items)
			XP_TRY(about(comparison, report, add_pair(comparison, report, notices)));
	}
	return NULL;
}

static struct xp_error *too_costly(const struct xp_diff *diff, const struct xp_diff_row *row,
				   double limit)
{
	XP_AUTO_BUF struct xp_buf name = { 0 };

	if (!row->labels)
		xp_buf_puts(&name, "the whole ");
	for (size_t i = 0; row->labels && i < diff->sides[XP_SIDE_NEW].hist->query->keys.count;
	     i++) {
		xp_cell_raw_text(&row->labels[i], &name);
		xp_buf_puts(&name, " ");
	}
	return xp_error_new("%sgrew by %.2f%% of the old total of '%s'; --fail-above allows %g%%",
			    xp_buf_text(&name), xp_diff_growth(diff, row),
			    diff->sides[XP_SIDE_NEW].event->event->name, limit);
}

static bool exceeds(const struct xp_diff *diff, const struct xp_diff_row *row, double limit)
{
	return limit >= 0 && row->significant && xp_diff_growth(diff, row) > limit;
}

/* A gate that passes must not be taken for proof that the growth was below its limit. */
static void note_doubt(const struct xp_diff *diff, double limit, struct xp_notices *notices)
{
	const double growth = xp_diff_growth(diff, &diff->total);

	if (limit >= 0 && growth > limit && diff->total.sums[XP_SIDE_OLD].period)
		xp_notice(notices,
			  "'%s' grew by %.2f%% of its old total, which --fail-above lets pass, as "
			  "sampling and a drift between runs may explain it",
			  diff->sides[XP_SIDE_NEW].event->event->name, growth);
}

/* Where all of it grew, no one row is to blame. */
static struct xp_error *judge(const struct xp_diffs *diffs, double limit)
{
	XP_VEC_FOREACH(diff, diffs) {
		const bool total_exceeds = exceeds(diff, &diff->total, limit);

		if (!total_exceeds || diff->total.scope != XP_SCOPE_ALL)
			XP_VEC_FOREACH(row, &diff->rows)
				if (exceeds(diff, row, limit))
					return too_costly(diff, row, limit);
		if (total_exceeds)
			return too_costly(diff, &diff->total, limit);
	}
	return NULL;
}

struct xp_error *xp_comparison_verdict(const struct xp_comparison *comparison,
				       struct xp_notices *notices)
{
	XP_VEC_FOREACH(pair, &comparison->pairs)
		XP_TRY(about(comparison, pair->reports[XP_SIDE_NEW],
			     judge(&pair->diffs, comparison->options->fail_above)));
	XP_VEC_FOREACH(pair, &comparison->pairs)
		XP_VEC_FOREACH(diff, &pair->diffs)
			note_doubt(diff, comparison->options->fail_above, notices);
	return NULL;
}
