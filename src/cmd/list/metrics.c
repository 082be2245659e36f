/* The metrics and groups that -M takes. */

#include "cmd/list/list.h"
#include "xperf/metric/survey.h"

static char *answer(const char *why_not)
{
	return why_not ? xp_format("no: %s", why_not) : xp_strdup("yes");
}

static void list_metric(void *listing, const struct xp_metric_facts *facts)
{
	XP_AUTO_FREE char *label =
		facts->pmu ? xp_format("%s [%s]", facts->name, facts->pmu) : NULL;
	XP_AUTO_FREE char *countable = answer(facts->not_countable);
	XP_AUTO_FREE char *samplable = answer(facts->not_samplable);
	const struct xp_list_entry entry = {
		.name = facts->name,
		.label = label,
		.pmu = facts->pmu,
		.topic = facts->groups,
		.description = facts->description,
		.unit = facts->unit,
		.scale = facts->scale,
		.details = { { "details", facts->details, true },
			     { "groups", facts->groups, false },
			     { "formula", facts->formula, false },
			     { "threshold", facts->threshold, true },
			     { "events", facts->events, true },
			     { "source", facts->defined_in, true },
			     { "countable", countable, false },
			     { "samplable", samplable, !!facts->not_countable } },
	};

	xp_list_emit(listing, &entry);
}

struct xp_error *xp_list_metrics(struct xp_list_context *listing)
{
	return xp_metrics_survey(listing->metric_files, listing->events, listing->notices,
				 list_metric, listing);
}

static void add_groups(void *context, const struct xp_metric_facts *facts)
{
	struct xp_strings *groups = context;
	XP_AUTO_STRINGS struct xp_strings own = { 0 };

	xp_strings_split(&own, facts->groups ? facts->groups : "", ';');
	XP_VEC_FOREACH(group, &own)
		if (**group && !xp_strings_contain(groups, *group))
			xp_vec_push(groups, xp_strdup(*group));
}

struct xp_error *xp_list_metric_groups(struct xp_list_context *listing)
{
	XP_AUTO_STRINGS struct xp_strings groups = { 0 };

	XP_TRY(xp_metrics_survey(listing->metric_files, listing->events, listing->notices,
				 add_groups, &groups));
	xp_strings_sort(&groups);
	XP_VEC_FOREACH(group, &groups)
		xp_list_emit(listing, &(struct xp_list_entry){ .name = *group });
	return NULL;
}
