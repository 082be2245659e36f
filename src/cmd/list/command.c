#include "cmd/list/list.h"

#include "cli/metrics.h"
#include "output/dialect.h"
#include "output/file.h"
#include "output/pager.h"
#include "xperf/event/generic.h"

const struct xp_list_kind xp_list_kinds[] = {
	{ "hardware", "hw", "Hardware events", xp_list_generic, .type = PERF_TYPE_HARDWARE,
	  .perf_type = "Hardware event" },
	{ "cache", "hwcache", "Cache events", xp_list_generic, .type = PERF_TYPE_HW_CACHE,
	  .perf_type = "Hardware cache event" },
	{ "software", "sw", "Software events", xp_list_generic, .type = PERF_TYPE_SOFTWARE,
	  .perf_type = "Software event" },
	{ "tool", NULL, "Times that xperf measures itself", xp_list_generic, .type = XP_TYPE_TOOL,
	  .perf_type = "Tool event" },
	{ "pmu", NULL, "PMUs and their events", .list = xp_list_pmus,
	  .perf_type = "Kernel PMU event" },
	{ "vendor", NULL, "Vendor events", .list = xp_list_vendor,
	  .perf_type = "Kernel PMU event" },
	{ "forms", NULL, "Other forms", .list = xp_list_forms },
	{ "tracepoint", "tracepoints", "Tracepoints", .list = xp_list_tracepoints,
	  .perf_type = "Tracepoint event" },
	{ "sdt", NULL, "SDT markers of the files in the build-id cache", .list = xp_list_markers,
	  .perf_type = "SDT event" },
	{ "files", "file", "Files to watch", .list = xp_list_files },
	{ "metrics", "metric", "Metrics", .list = xp_list_metrics },
	{ "metricgroups", "metricgroup", "Groups of metrics", .list = xp_list_metric_groups,
	  .on_request = true },
	{ "cgroups", "cgroup", "Cgroups", .list = xp_list_cgroups, .on_request = true },
	{ 0 },
};

XP_VEC_TYPE(kinds, const struct xp_list_kind *);

/* An operand that names no kind is a pattern. */
static void add_operand(const char *operand, struct kinds *kinds, struct xp_strings *patterns)
{
	for (const struct xp_list_kind *kind = xp_list_kinds; kind->name; kind++) {
		if (!strcmp(operand, kind->name) ||
		    (kind->alias && !strcmp(operand, kind->alias))) {
			xp_vec_push(kinds, kind);
			return;
		}
	}
	xp_vec_push(patterns, xp_strdup(operand));
}

static struct xp_error *list_kind(struct xp_list_context *listing, const struct xp_list_kind *kind)
{
	listing->kind = kind;
	listing->titled = false;
	return xp_error_context(kind->list(listing), "cannot list '%s'", kind->name);
}

static struct xp_error *list_kinds(struct xp_list_context *listing, const struct kinds *named)
{
	XP_VEC_FOREACH(kind, named)
		XP_TRY(list_kind(listing, *kind));
	for (const struct xp_list_kind *kind = xp_list_kinds; kind->name; kind++)
		if (!named->count && !kind->on_request)
			xp_notice_error(listing->notices, list_kind(listing, kind));
	return NULL;
}

static struct xp_error *list_as_json(struct xp_list_context *listing, const struct kinds *named)
{
	struct xp_json json = xp_json_to_stream(listing->stream);

	listing->perf_json = xp_dialect()->perf_list_keys;
	listing->json = &json;
	if (listing->perf_json)
		fputc('[', listing->stream);
	else
		xp_json_begin_array(&json, NULL);

	struct xp_error *error = list_kinds(listing, named);

	if (listing->perf_json)
		fputs("\n]\n", listing->stream);
	else
		xp_json_end_array(&json);
	listing->json = NULL;
	return error;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO_VEC struct kinds kinds = { 0 };
	XP_AUTO_STRINGS struct xp_strings patterns = { 0 };
	XP_AUTO_EVLIST struct xp_evlist events = { 0 };
	XP_AUTO(xp_metric_options_deinit) struct xp_metric_options metrics = { 0 };
	struct xp_list_context listing = { .events = &events,
					   .metric_files = &metrics.paths,
					   .notices = &invocation->notices };
	XP_AUTO_OUTPUT_FILE struct xp_output_file file = { 0 };
	const char *output = NULL;
	bool as_json = false;
	const struct xp_option options[] = {
		XP_OPT_FLAG('j', "json", &as_json, "print a JSON array"),
		XP_OPT_FLAG('v', "details", &listing.verbose, "also show encodings and the like"),
		XP_OPT_FLAG(0, "raw-dump", &listing.names_only, "print just the names"),
		XP_OPT_STRING('o', "output", &output, "FILE", "write to FILE instead of stdout"),
		XP_OPT_METRICS_FILE(&metrics),
		XP_OPT_IGNORED('d', "desc", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "long-desc", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "deprecated", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "debug", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "unit",
			       "give the PMU's name as a pattern, as in 'xperf list cpu_core'"),
		XP_OPT_REFUSED(0, "cputype",
			       "give the PMU as a pattern, as in 'xperf list cpu_atom'"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_ANYWHERE, invocation));
	for (int i = 0; i < invocation->argc; i++)
		add_operand(invocation->argv[i], &kinds, &patterns);
	listing.patterns = patterns;
	if (output)
		XP_TRY(xp_output_file_open(&file, output));
	else if (!as_json && !listing.names_only)
		xp_pager_start();
	listing.stream = file.stream ?: stdout;
	XP_TRY((as_json ? list_as_json : list_kinds)(&listing, &kinds));
	if (!listing.shown && patterns.count && !listing.names_only)
		xp_notice(
			listing.notices,
			"nothing on this machine matches '%s'; 'xperf tables install' adds the CPU "
			"vendor's events and metrics",
			patterns.items[0]);
	return output ? xp_output_file_commit(&file) : NULL;
}

const struct xp_command xp_command_list = {
	.name = "list",
	.summary = "Show the events, metrics, files and cgroups of this machine",
	.usage = "[OPTIONS] [KIND...] [PATTERN...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
