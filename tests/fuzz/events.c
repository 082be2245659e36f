/* The syntax of -e, and of the small options that go with it. */
#include "fuzz.h"
#include "xperf/capture/sampling.h"
#include "xperf/probe/spec.h"
#include "xperf/profile/time_ranges.h"

static const char *const machines[] = { "sysfs-alderlake", "sysfs-sapphirerapids", "sysfs-zen4",
					"sysfs-biglittle", "sysfs-ranged" };

static void check_groups(const struct xp_evlist *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct xp_evsel *evsel = list->items[i], *leader = evsel->leader;

		REQUIRE(evsel->index == i && leader->leader == leader);
		REQUIRE(i - leader->index < xp_evlist_group_size(list, leader));
		REQUIRE(evsel->first_instance->index <= i);
		touch(evsel->name);
		touch(evsel->instance_name);
	}
}

static void parse_events(size_t machine, const char *text, bool suggest)
{
	/* Kept, so that sysfs is read once. */
	static struct xp_evlist lists[XP_ARRAY_SIZE(machines)];
	struct xp_evlist *list = &lists[machine];
	AUTO_NOTICES struct xp_notices notices = { 0 };

	setenv("SYSFS_PATH", machines[machine], 1);
	if (accepted(xp_evlist_parse(list, text, suggest ? &notices : NULL)))
		check_groups(list);
	else
		REQUIRE(!list->count);
	xp_evlist_truncate(list, 0);
}

static void parse_options(const char *text)
{
	XP_AUTO_VEC struct xp_time_spans spans = { 0 };
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };
	XP_AUTO_PROBE_SPEC struct xp_probe_spec probe = { 0 };
	struct xp_call_graph graph;
	uint64_t filter;
	int clock;

	accepted(xp_probe_spec_parse(text, &probe));
	accepted(xp_call_graph_parse(text, &graph));
	accepted(xp_branch_filter_parse(text, &filter));
	accepted(xp_clock_parse(text, &clock));
	accepted(xp_cpus_parse(text, &cpus));
	if (!accepted(xp_time_ranges_parse(text, (struct xp_time_span){ 5, UINT64_MAX }, &spans)))
		return;
	XP_VEC_FOREACH(span, &spans)
		REQUIRE(span->start <= span->end &&
			(span == spans.items || span[-1].end < span->start));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct xp_cursor in = xp_cursor_over(bytes, size);
	const uint8_t choice = xp_cursor_u8(&in);
	const size_t machine = choice % (XP_ARRAY_SIZE(machines) + 1);
	XP_AUTO_FREE char *text = xp_strndup((const char *)in.at, in.left);

	setenv("XPERF_EVENTS_PATH", "tables", 1);
	if (machine < XP_ARRAY_SIZE(machines))
		parse_events(machine, text, choice >= 0xf0); /* seldom, as it is slow */
	else
		parse_options(text);
	return 0;
}
