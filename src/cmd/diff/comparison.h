/* Recordings, each summed as for a report, and how each of the later ones differs from the first.
 */
#pragma once

#include "output/table.h"
#include "view/report.h"
#include "xperf/analysis/diff.h"

struct xp_diff_options {
	const struct xp_report_options *report; /* of all recordings */
	XP_VEC(struct xp_input_names) sides;	/* the old one, and at least one more */
	const char *when; /* a formula, or NULL. With it both sides are the same */
	double drift_percent;
	double fail_above; /* negative for never */
	bool baseline_only;
};

/* The old recording and one new one: the differences of the events that both have. */
struct xp_compared_pair {
	const struct xp_report *reports[XP_SIDES];
	struct xp_diffs diffs;
};

struct xp_comparison {
	const struct xp_diff_options *options;
	XP_VEC(struct xp_report *) reports; /* one for each side */
	XP_VEC(struct xp_compared_pair) pairs;
	/* With --when: the options of each side, and the formula of the old one. */
	struct xp_report_options side_options[XP_SIDES];
	char *negation;
};

XP_MUST_USE struct xp_error *xp_comparison_init(struct xp_comparison *comparison,
						const struct xp_diff_options *options,
						struct xp_notices *notices);
void xp_comparison_deinit(struct xp_comparison *comparison);
/* An error that names the total or the row, if one grew by more than --fail-above allows. */
XP_MUST_USE struct xp_error *xp_comparison_verdict(const struct xp_comparison *comparison,
						   struct xp_notices *notices);

/* One event's rows as a table. The table points back to it, so it must not be moved. */
struct xp_diff_view {
	struct xp_table table;
	const struct xp_diff *diff;
	XP_VEC(size_t) figures; /* of each column */
	bool for_programs; /* a row that follows the whole has its own verdict, and not "as all" */
};

void xp_diff_view_init(struct xp_diff_view *view, const struct xp_diff *diff, bool samples,
		       bool periods);
void xp_diff_view_deinit(struct xp_diff_view *view);

/* Appends the total's change, its verdict and where it lies: "+98.20%, more: all of it grew". */
void xp_diff_total_text(const struct xp_diff *diff, struct xp_buf *out);
/* Whether filters keep that total below the event's. */
bool xp_diff_is_filtered(const struct xp_diff *diff);

XP_MUST_USE struct xp_error *xp_comparison_html(const struct xp_comparison *comparison,
						struct xp_notices *notices);
/* To standard output. */
void xp_comparison_text(const struct xp_comparison *comparison);
void xp_comparison_json(const struct xp_comparison *comparison);
