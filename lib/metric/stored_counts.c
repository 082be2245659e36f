/* Metrics that are asked for only when a file of counts is read. */
#include "xperf/base/strpool.h"
#include "xperf/event/evlist.h"
#include "xperf/metric/recorded.h"

#define DURATION "duration_time"

static const char *operand_name(const struct xp_evsel *evsel)
{
	if (evsel->kind == XP_EVSEL_FILE && evsel->file->formula_name)
		return evsel->file->formula_name;
	return evsel->hybrid ? evsel->instance_name : evsel->name;
}

/* An event stands for its copies too: other instances, other cgroups, other matches of a glob. */
static void tag_copies(const struct xp_evlist *events, const struct xp_evsel *bound,
		       uint32_t *last_tag, struct xp_keyset *known, struct xp_metric_events *tags)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool seen = { 0 };

	for (size_t i = bound->index; i < events->count; i++) {
		struct xp_evsel *evsel = events->items[i];
		XP_AUTO_FREE char *place =
			xp_format("%s\n%s", evsel->instance_name, evsel->cgroup ?: "");

		/* What was counted twice is no larger for it. */
		if (evsel->kind != bound->kind ||
		    strcmp(operand_name(evsel), operand_name(bound)) != 0 ||
		    xp_strpool_find(&seen, place) != XP_NOT_FOUND)
			continue;
		xp_strpool_intern(&seen, place);
		evsel->tag = evsel->tag ?: ++*last_tag;
		if (xp_keyset_insert(known, evsel->tag))
			xp_vec_push(tags, evsel->tag);
	}
}

static void replace_indexes_by_tags(struct xp_evlist *events, uint32_t *last_tag,
				    struct xp_metric_events *operand)
{
	XP_AUTO(xp_keyset_deinit) struct xp_keyset known = { 0 };
	struct xp_metric_events tags = { 0 };

	XP_VEC_FOREACH(index, operand) {
		if (*index == events->count)
			xp_replace_string(&xp_evlist_add(events, XP_EVSEL_TOOL, DURATION)->unit,
					  xp_strdup("ns"));
		tag_copies(events, events->items[*index], last_tag, &known, &tags);
	}
	xp_vec_deinit(operand);
	*operand = tags;
}

struct xp_error *xp_metrics_for_counts(const struct xp_metric_request *request,
				       const struct xp_metric_host *host, struct xp_evlist *events,
				       struct xp_notices *notices, struct xp_metrics *out)
{
	XP_AUTO_VEC struct xp_metric_candidates candidates = { 0 };
	const size_t stored = out->count;
	uint32_t last_tag = 0;

	XP_VEC_FOREACH(evsel, events) {
		xp_vec_push(&candidates,
			    { operand_name(*evsel), (uint32_t)(*evsel)->leader->index });
		last_tag = XP_MAX(last_tag, (*evsel)->tag);
	}
	/* Of equal candidates the first is taken, so this one only stands in. */
	xp_vec_push(&candidates, { DURATION, (uint32_t)events->count });
	XP_TRY(xp_metrics_for_recording(request, host, &candidates, notices, out));
	for (size_t i = stored; i < out->count; i++)
		XP_VEC_FOREACH(operand, &out->items[i].value.events)
			replace_indexes_by_tags(events, &last_tag, operand);
	return NULL;
}
