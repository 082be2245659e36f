#include "xperf/metric/recorded.h"

#include "event_name.h"
#include "resolve.h"
#include "xperf/arch/cpuid.h"
#include "xperf/base/text.h"
#include "xperf/event/evlist.h"

enum {
	ALL_LEVELS = XP_LEVEL_USER | XP_LEVEL_KERNEL,
};

struct recording {
	const struct xp_metric_candidates *events;
	XP_VEC(struct xp_event_name) names;
	const struct xp_metric_host *host; /* only for resolving */
};

static struct recording recording_of(const struct xp_metric_candidates *events)
{
	struct recording recording = { .events = events };

	XP_VEC_FOREACH(event, events)
		xp_vec_push(&recording.names, xp_event_name_split(event->name));
	return recording;
}

static void recording_deinit(struct recording *recording)
{
	XP_VEC_FOREACH(name, &recording->names)
		xp_event_name_deinit(name);
	xp_vec_deinit(&recording->names);
}

static unsigned int levels_of(const struct xp_event_name *name)
{
	return name->levels ? name->levels : ALL_LEVELS;
}

static bool agree(const char *core, const char *other)
{
	return !core || !other || !strcmp(core, other);
}

/* 0 if the event cannot stand for the operand; more for a closer fit. */
static int fit(const struct xp_event_name *operand, const char *core,
	       const struct xp_event_name *event)
{
	const bool same_levels = levels_of(operand) == levels_of(event);

	if (!agree(core, event->core) || !agree(operand->core, event->core) ||
	    (operand->levels && !same_levels) || !xp_event_names_equal(operand, event))
		return 0;
	return 1 + same_levels + 2 * (core && event->core);
}

/* With NULL for the leader, in any group. The count of events if there is none. */
static uint32_t best_fit(const struct recording *recording, const char *core, const char *text,
			 const uint32_t *leader)
{
	XP_AUTO(xp_event_name_deinit) struct xp_event_name operand = xp_event_name_split(text);
	uint32_t best = (uint32_t)recording->names.count;
	int highest = 0;

	for (uint32_t i = 0; i < recording->names.count; i++) {
		const int score = leader && recording->events->items[i].leader != *leader
					  ? 0
					  : fit(&operand, core, &recording->names.items[i]);

		if (score > highest) {
			highest = score;
			best = i;
		}
	}
	return best;
}

static struct xp_error *find_event(void *context, const char *core, const char *name, bool *on_core)
{
	const struct recording *recording = context;
	const uint32_t found = best_fit(recording, core, name, NULL);
	XP_AUTO_BUF struct xp_buf names = { 0 };

	if (found < recording->names.count) {
		*on_core |= !!recording->names.items[found].core;
		return NULL;
	}
	XP_VEC_FOREACH(event, recording->events)
		xp_buf_printf(&names, "%s%s", names.size ? ", " : "", event->name);
	return xp_error_remedy(xp_error_new("the recording has no event %s", name),
			       "it has %s; files and times are operands only in stat",
			       xp_buf_text(&names));
}

static struct xp_error *literal(void *context, const char *core, const char *name, double *out)
{
	const struct xp_metric_host *host = ((const struct recording *)context)->host;
	const bool knows_smt = host->cores && host->cpus_online;
	const struct {
		const char *name;
		bool known;
		uint64_t value;
	} table[] = {
		{ "smt_on", knows_smt, host->cpus_online > host->cores },
		/* A row never holds all that the threads of a core did. */
		{ "core_wide", knows_smt, host->cpus_online <= host->cores },
		{ "num_cpus", host->cpus > 0, host->cpus },
		{ "num_cpus_online", host->cpus_online > 0, host->cpus_online },
		{ "num_cores", host->cores > 0, host->cores },
		{ "num_dies", host->dies > 0, host->dies },
		{ "num_packages", host->packages > 0, host->packages },
		{ "slots", host->slots > 0, host->slots },
	};

	(void)core;
	for (size_t i = 0; i < XP_ARRAY_SIZE(table); i++) {
		*out = (double)table[i].value;
		if (table[i].known && !strcasecmp(name, table[i].name))
			return NULL;
	}
	return xp_error_remedy(xp_error_new("the recording does not hold #%s", name),
			       "put its value into the formula, or use 'xperf record -M'");
}

static bool matches_cpuid(void *context, const char *core, const char *pattern)
{
	const struct recording *recording = context;
	XP_AUTO_FREE char *id = xp_cpuid_from_recorded(recording->host->cpu_id);

	(void)core;
	return xp_cpuid_matches(pattern, id);
}

static bool group_has_all(const struct recording *recording, const struct xp_metric *metric,
			  const char *core, uint32_t leader)
{
	XP_VEC_FOREACH(operand, &metric->value.formula.operands)
		if (best_fit(recording, core, operand->name, &leader) == recording->names.count)
			return false;
	return true;
}

static struct xp_error *bind_on(struct recording *recording, struct xp_metric *metric,
				const char *core, struct xp_notices *notices)
{
	const struct xp_formula *formula = &metric->value.formula;
	const struct xp_event_name *plain = NULL;
	uint32_t leader = 0;
	bool on_core = false;

	while (leader < recording->names.count && !group_has_all(recording, metric, core, leader))
		leader++;
	for (size_t i = 0; i < formula->operands.count; i++) {
		const char *text = formula->operands.items[i].name;
		XP_AUTO(xp_event_name_deinit)
		struct xp_event_name operand = xp_event_name_split(text);
		struct xp_metric_events *events = &metric->value.events.items[i];
		const uint32_t found = best_fit(recording, core, text,
						leader < recording->names.count ? &leader : NULL);

		if (found >= recording->names.count)
			return find_event(recording, core, text, &on_core);
		const struct xp_event_name *name = &recording->names.items[found];

		if (!events->count || (name->core && xp_vec_last(events) != found))
			xp_vec_push(events, found);
		if (operand.levels)
			continue;
		if (plain && levels_of(plain) != levels_of(name))
			xp_notice(notices,
				  "%s mixes events of different privilege levels: %s and %s",
				  metric->name,
				  recording->events->items[plain - recording->names.items].name,
				  recording->events->items[found].name);
		plain = name;
	}
	return NULL;
}

static void find_cores(const struct recording *recording, struct xp_strings *cores)
{
	XP_VEC_FOREACH(name, &recording->names)
		if (name->core && !xp_strings_contain(cores, name->core))
			xp_vec_push(cores, xp_strdup(name->core));
}

struct xp_error *xp_metric_bind(struct xp_metric *metric, const struct xp_metric_candidates *events,
				struct xp_notices *notices)
{
	XP_AUTO(recording_deinit) struct recording recording = recording_of(events);
	XP_AUTO_STRINGS struct xp_strings cores = { 0 };

	xp_vec_resize(&metric->value.events, metric->value.formula.operands.count);
	XP_VEC_FOREACH(bound, &metric->value.events)
		bound->count = 0;
	if (!metric->pmu)
		find_cores(&recording, &cores);
	for (size_t i = 0; i < XP_MAX(cores.count, 1); i++)
		XP_TRY(xp_error_context(bind_on(&recording, metric,
						cores.count ? cores.items[i] : metric->pmu,
						notices),
					"metric %s", metric->label));
	return NULL;
}

static bool has_metric(const struct xp_metrics *metrics, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(metrics->items[i].name, name))
			return true;
	return false;
}

struct xp_error *xp_metrics_for_recording(const struct xp_metric_request *request,
					  const struct xp_metric_host *host,
					  const struct xp_metric_candidates *events,
					  struct xp_notices *notices, struct xp_metrics *out)
{
	if (xp_request_is_empty(request))
		return NULL;

	XP_AUTO(recording_deinit) struct recording recording = recording_of(events);
	XP_AUTO_EVLIST struct xp_evlist tables = { 0 };
	XP_AUTO(xp_resolver_deinit)
	struct xp_resolver resolver = { .scope = { .context = &recording,
						   .find_event = find_event,
						   .literal = literal,
						   .matches_cpuid =
							   host->cpu_id ? matches_cpuid : NULL } };
	XP_AUTO_VEC struct xp_metric_choices choices = { 0 };
	const size_t stored = out->count;

	recording.host = host;
	find_cores(&recording, &resolver.scope.cores);
	XP_TRY(xp_resolver_load(&resolver, request, xp_evlist_vendor(&tables),
				XP_ORIGIN_SPARE_VENDOR, notices));
	XP_VEC_FOREACH(part, &resolver.parts)
		if (!has_metric(out, stored, *part))
			XP_TRY(xp_resolver_choose(&resolver, *part, &choices));
	XP_VEC_FOREACH(choice, &choices) {
		const struct xp_definition *definition = choice->definition;

		if (!has_metric(out, stored, definition->name))
			XP_TRY(xp_metric_choice_fail(
				choice, xp_resolver_instantiate(&resolver, choice, false, out),
				notices));
		else if (definition->origin == XP_ORIGIN_USER)
			xp_notice(notices, "the recording's own definition of %s is used",
				  definition->name);
	}
	for (size_t i = stored; i < out->count; i++)
		XP_TRY(xp_metric_bind(&out->items[i], events, notices));
	return NULL;
}
