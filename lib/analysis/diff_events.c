/* Which event of one profile is compared with which of the other. */
#include "xperf/analysis/diff.h"
#include "xperf/data/event_name.h"

struct pairing {
	const struct xp_diff_profile *profiles;
	const struct xp_diff_criteria *criteria;
	struct xp_notices *notices;
	struct xp_diffs *diffs;
};

typedef bool event_match(const struct xp_recorded_event *old, const struct xp_recorded_event *new);

static bool has_same_name(const struct xp_recorded_event *old, const struct xp_recorded_event *new)
{
	return !strcmp(old->name, new->name);
}

/* However they are spelled or scoped. Other types' numbers mean nothing on another machine. */
static bool counts_the_same(const struct xp_recorded_event *old,
			    const struct xp_recorded_event *new)
{
	if (xp_attr_is_clock(&old->attr))
		return xp_attr_is_clock(&new->attr);
	return old->attr.type < PERF_TYPE_TRACEPOINT && old->attr.type == new->attr.type &&
	       old->attr.config == new->attr.config;
}

static bool is_chosen(const struct pairing *pairing, const struct xp_hist_event *event)
{
	return !pairing->criteria->event ||
	       xp_event_is_called(event->event, pairing->criteria->event);
}

static bool is_paired(const struct pairing *pairing, int side, const struct xp_hist_event *event)
{
	XP_VEC_FOREACH(diff, pairing->diffs)
		if (diff->sides[side].event == event)
			return true;
	return false;
}

static void drop_rows(struct xp_diff *diff, const struct xp_diff_criteria *criteria)
{
	size_t kept = 0;

	XP_VEC_FOREACH(row, &diff->rows)
		if ((row->sums[XP_SIDE_OLD].samples || !criteria->baseline_only) &&
		    XP_MAX(xp_diff_share(diff, row, XP_SIDE_OLD),
			   xp_diff_share(diff, row, XP_SIDE_NEW)) >= criteria->percent_limit)
			diff->rows.items[kept++] = *row;
	diff->rows.count = kept;
}

static bool tells_states_apart(const struct xp_query *query)
{
	XP_VEC_FOREACH(key, &query->keys) {
		if ((*key)->facets & XP_FACET(STATE))
			return true;
	}
	return false;
}

static void add_pair(const struct pairing *pairing, const struct xp_hist_event *old,
		     const struct xp_hist_event *new)
{
	const struct xp_diff_profile *profiles = pairing->profiles;
	const struct xp_attr *before = &old->event->attr, *after = &new->event->attr;
	const struct xp_diff_side sides[] = {
		{ profiles[XP_SIDE_OLD].hist, old, profiles[XP_SIDE_OLD].seconds },
		{ profiles[XP_SIDE_NEW].hist, new, profiles[XP_SIDE_NEW].seconds },
	};
	struct xp_diff *diff = xp_vec_add(pairing->diffs);

	if (before->exclude_kernel != after->exclude_kernel ||
	    before->exclude_user != after->exclude_user)
		xp_notice(pairing->notices,
			  "'%s' and '%s' differ in whether they cover the kernel and user space; "
			  "record both alike",
			  old->event->name, new->event->name);
	if (xp_event_is_off_cpu(new->event) && !sides->hist->profile->options.wall &&
	    !pairing->criteria->event)
		xp_notice(pairing->notices,
			  "all waits begin in the scheduler; --wall names the code that waits");
	if (sides->hist->profile->options.wall && tells_states_apart(sides->hist->query) &&
	    xp_off_cpu_has_wakeups(old->event) != xp_off_cpu_has_wakeups(new->event))
		xp_notice(pairing->notices,
			  "only one recording tells queued from sleeping, so those states do not "
			  "compare; -s dso,sym sums them");
	xp_diff_init(diff, sides, pairing->criteria->drift);
	drop_rows(diff, pairing->criteria);
}

static void pair_by(const struct pairing *pairing, event_match *matches)
{
	XP_VEC_FOREACH(new, &pairing->profiles[XP_SIDE_NEW].hist->events)
		XP_VEC_FOREACH(old, &pairing->profiles[XP_SIDE_OLD].hist->events)
			if ((old->total.samples || new->total.samples) && is_chosen(pairing, new) &&
			    !is_paired(pairing, XP_SIDE_OLD, old) &&
			    !is_paired(pairing, XP_SIDE_NEW, new) &&
			    matches(old->event, new->event))
				add_pair(pairing, old, new);
}

static void note_unpaired(const struct pairing *pairing, int side)
{
	const struct xp_diff_profile *profile = &pairing->profiles[side];

	XP_VEC_FOREACH(event, &profile->hist->events)
		if (event->total.samples && is_chosen(pairing, event) &&
		    !is_paired(pairing, side, event))
			xp_notice(pairing->notices, "only %s has the event '%s', so it is left out",
				  profile->name, event->event->name);
}

struct xp_error *xp_diffs_init(struct xp_diffs *diffs,
			       const struct xp_diff_profile profiles[XP_SIDES],
			       const struct xp_diff_criteria *criteria, struct xp_notices *notices)
{
	const struct pairing pairing = { profiles, criteria, notices, diffs };

	*diffs = (struct xp_diffs){ 0 };
	pair_by(&pairing, has_same_name);
	pair_by(&pairing, counts_the_same);
	note_unpaired(&pairing, XP_SIDE_OLD);
	note_unpaired(&pairing, XP_SIDE_NEW);
	if (diffs->count)
		return NULL;
	return xp_error_remedy(xp_error_new("the recordings have no sampled event in common"),
			       "record both with the same -e");
}

void xp_diffs_deinit(struct xp_diffs *diffs)
{
	XP_VEC_FOREACH(diff, diffs)
		xp_diff_deinit(diff);
	xp_vec_deinit(diffs);
}
