/* Two profiles compared event by event, with their rows matched by name. */
#pragma once

#include "xperf/hist/hist.h"

enum {
	XP_SIDE_OLD,
	XP_SIDE_NEW,
	XP_SIDES
};

struct xp_diff_side {
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	double seconds; /* the time that it covers, to compare costs per second; else 0 */
};

/* Where a change lies. */
enum xp_diff_scope {
	XP_SCOPE_NONE,
	XP_SCOPE_ROW, /* in this row itself; for the total, in such rows alone */
	XP_SCOPE_ALL, /* in the profile as a whole, which this row follows */
};

struct xp_diff_row {
	const char *identity;	/* what the rows were matched by */
	struct xp_cell *labels; /* one per key; as in the new profile, if that has the row */
	struct xp_sums sums[XP_SIDES];
	bool significant; /* the change is more than sampling and a run's own drift explain */
	enum xp_diff_scope scope;
};

struct xp_diff {
	struct xp_diff_side sides[XP_SIDES];
	/* Significant ones first, then by the size of the change. */
	XP_VEC(struct xp_diff_row) rows;
	/* The sum of all that the filters keep, whatever rows are shown. It has no labels. */
	struct xp_diff_row total;
	double least_growth; /* of the total, in percent, that would be more than noise */
	size_t leading_rows; /* with XP_SCOPE_ROW, that changed in the total's direction */
	struct xp_arena arena;
};

/*
 * Both queries have the same keys. `drift` is the standard deviation of a row's cost from one run
 * of a program to the next, as a fraction of it.
 */
void xp_diff_init(struct xp_diff *diff, const struct xp_diff_side sides[XP_SIDES], double drift);
void xp_diff_deinit(struct xp_diff *diff);

struct xp_diff_profile {
	const char *name; /* for notices */
	const struct xp_hist *hist;
	double seconds; /* as in struct xp_diff_side */
};

struct xp_diff_criteria {
	const char *event; /* compare only this one, unless NULL */
	double drift;
	double percent_limit; /* leave out rows below this share on both sides */
	bool baseline_only;   /* leave out rows that only the new side has */
};

XP_VEC_TYPE(xp_diffs, struct xp_diff);

/* Pairs the profiles' events, and compares each pair. Fails if there is none. */
XP_MUST_USE struct xp_error *xp_diffs_init(struct xp_diffs *diffs,
					   const struct xp_diff_profile profiles[XP_SIDES],
					   const struct xp_diff_criteria *criteria,
					   struct xp_notices *notices);
void xp_diffs_deinit(struct xp_diffs *diffs);

/* For any part of the two profiles, as one of so many that are judged together. */
bool xp_diff_is_significant(const struct xp_diff *diff, const struct xp_diff_row *row, double drift,
			    size_t judged);

/* The row's period on one side; per second, if the sides have seconds. */
double xp_diff_cost(const struct xp_diff *diff, const struct xp_diff_row *row, int side);
/* The new cost less the old. */
double xp_diff_delta(const struct xp_diff *diff, const struct xp_diff_row *row);
/* "more", "less" or "noise". */
const char *xp_diff_verdict(const struct xp_diff *diff, const struct xp_diff_row *row);
/* The row's share of one side, in percent. */
double xp_diff_share(const struct xp_diff *diff, const struct xp_diff_row *row, int side);
/* How much its cost grew, in percent of the old profile's total. */
double xp_diff_growth(const struct xp_diff *diff, const struct xp_diff_row *row);

/* The length of a function's name without what a compiler appends to copies and parts of it. */
size_t xp_stable_name_length(const char *name);
