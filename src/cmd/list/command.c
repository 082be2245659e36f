#include "cmd/list/list.h"

#include "cli/metrics.h"
#include "output/pager.h"

/* What the operands ask for: kinds by name, and the rest as patterns. */
struct request {
	XP_VEC(const struct xp_list_kind *) kinds;
	struct xp_strings patterns;
};

static void request_deinit(struct request *request)
{
	xp_vec_deinit(&request->kinds);
	xp_strings_deinit(&request->patterns);
}

static void add_operand(struct request *request, const char *operand)
{
	for (const struct xp_list_kind *kind = xp_list_kinds; kind->name; kind++) {
		if (!strcmp(operand, kind->name) ||
		    (kind->alias && !strcmp(operand, kind->alias))) {
			xp_vec_push(&request->kinds, kind);
			return;
		}
	}
	xp_vec_push(&request->patterns, xp_strdup(operand));
}

static struct xp_error *list_kind(struct xp_list_context *listing, const struct xp_list_kind *kind)
{
	listing->kind = kind;
	listing->titled = false;
	return xp_error_context(kind->list(listing), "cannot list '%s'", kind->name);
}

static struct xp_error *list_kinds(struct xp_list_context *listing, const struct request *request)
{
	if (request->kinds.count) {
		XP_VEC_FOREACH(kind, &request->kinds)
			XP_TRY(list_kind(listing, *kind));
		return NULL;
	}
	for (const struct xp_list_kind *kind = xp_list_kinds; kind->name; kind++)
		if (!kind->on_request)
			xp_notice_error(listing->notices, list_kind(listing, kind));
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(request_deinit) struct request request = { 0 };
	XP_AUTO_EVLIST struct xp_evlist events = { 0 };
	XP_AUTO(xp_metric_options_deinit) struct xp_metric_options metrics = { 0 };
	struct xp_list_context listing = { .events = &events,
					   .metric_files = &metrics.paths,
					   .notices = &invocation->notices };
	struct xp_json json = xp_json_to_stream(stdout);
	bool as_json = false;
	const struct xp_option options[] = {
		XP_OPT_FLAG('j', "json", &as_json, "print a JSON array"),
		XP_OPT_FLAG('v', "details", &listing.verbose, "also show encodings and the like"),
		XP_OPT_FLAG(0, "raw-dump", &listing.names_only, "print just the names"),
		XP_OPT_METRICS_FILE(&metrics),
		XP_OPT_IGNORED('d', "desc", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "long-desc", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "deprecated", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "debug", XP_VALUE_NONE),
		XP_OPT_REFUSED(0, "cputype",
			       "give the PMU as a pattern, as in 'xperf list cpu_atom'"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_ANYWHERE, invocation));
	for (int i = 0; i < invocation->argc; i++)
		add_operand(&request, invocation->argv[i]);
	listing.patterns = request.patterns.count ? &request.patterns : NULL;
	if (as_json) {
		listing.json = &json;
		xp_json_begin_array(&json, NULL);
	} else if (!listing.names_only) {
		xp_pager_start();
	}

	struct xp_error *error = list_kinds(&listing, &request);

	if (as_json)
		xp_json_end_array(&json);
	if (!error && !listing.shown && request.patterns.count && !listing.names_only)
		xp_notice(
			listing.notices,
			"nothing on this machine matches '%s'; 'xperf tables install' adds the CPU "
			"vendor's events and metrics",
			request.patterns.items[0]);
	return error;
}

const struct xp_command xp_command_list = {
	.name = "list",
	.summary = "Show the events, metrics, files and cgroups of this machine",
	.usage = "[OPTIONS] [KIND...] [PATTERN...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
