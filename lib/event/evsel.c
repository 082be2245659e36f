#include "parser.h"
#include "xperf/event/file.h"

struct xp_evsel *xp_evsel_create(enum xp_evsel_kind kind, const char *name)
{
	struct xp_evsel *evsel = XP_NEW(struct xp_evsel);

	evsel->kind = kind;
	evsel->name = xp_strdup(name);
	evsel->instance_name = xp_strdup(name);
	evsel->unit = xp_strdup("");
	evsel->scale = 1;
	evsel->leader = evsel->first_instance = evsel;
	evsel->attr.size = XP_ATTR_SIZE_PORTABLE;
	return evsel;
}

#define OWNED_STRINGS(evsel)                                                               \
	{                                                                                  \
		&(evsel)->name, &(evsel)->instance_name, &(evsel)->unit, &(evsel)->cgroup, \
			&(evsel)->filter, &(evsel)->tracepoint, &(evsel)->probe,           \
			&(evsel)->probe_head, &(evsel)->sampling.call_graph                \
	}

struct xp_evsel *xp_evsel_copy(const struct xp_evsel *evsel)
{
	struct xp_evsel *copy = xp_memdup(evsel, sizeof(*evsel));
	char **strings[] = OWNED_STRINGS(copy);

	for (size_t i = 0; i < XP_ARRAY_SIZE(strings); i++)
		*strings[i] = xp_strdup_or_null(*strings[i]);
	if (copy->probe)
		copy->attr.config1 = (uintptr_t)copy->probe;
	return copy;
}

void xp_evsel_destroy(struct xp_evsel *evsel)
{
	char **strings[] = OWNED_STRINGS(evsel);

	for (size_t i = 0; i < XP_ARRAY_SIZE(strings); i++)
		free(*strings[i]);
	xp_file_event_destroy(evsel->file);
	free(evsel);
}

void xp_evsels_deinit(struct xp_evsels *evsels)
{
	XP_VEC_FOREACH(evsel, evsels)
		xp_evsel_destroy(*evsel);
	xp_vec_deinit(evsels);
}

const struct xp_cpus *xp_evsel_cpus(const struct xp_evsel *evsel)
{
	const struct xp_pmu *pmu = evsel->group_pmu ? evsel->group_pmu : evsel->pmu;

	return pmu && pmu->has_cpus ? &pmu->cpus : NULL;
}

const char *xp_evsel_pmu_name(const struct xp_evsel *evsel)
{
	if (evsel->kind != XP_EVSEL_COUNTER)
		return evsel->kind == XP_EVSEL_TOOL ? "tool" : "file";
	if (evsel->pmu)
		return evsel->pmu->name;
	if (evsel->attr.type == PERF_TYPE_SOFTWARE)
		return "software";
	if (evsel->attr.type == PERF_TYPE_TRACEPOINT)
		return "tracepoint";
	return evsel->attr.type == PERF_TYPE_BREAKPOINT ? "breakpoint" : "cpu";
}

static void mark_name(char **name, const char *letters)
{
	const size_t length = strlen(*name);
	const char *last = *name + length;
	struct xp_modifier_letters unused;

	while (last > *name && !strchr(":/", last[-1]))
		last--;
	const bool ends_in_letters =
		last > *name && xp_succeeded(xp_letters_parse(last, 0, strlen(last), &unused));

	xp_replace_string(name, xp_format("%s%s%s", *name, ends_in_letters ? "" : ":", letters));
}

void xp_evsel_mark(struct xp_evsel *evsel, const char *letters)
{
	mark_name(&evsel->name, letters);
	mark_name(&evsel->instance_name, letters);
}
