/* SYSTEM:EVENT, where both parts may be globs. */
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "parser.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/event/tracepoints.h"
#include "xperf/system/sysfs.h"

static bool is_glob(const char *text)
{
	return strpbrk(text, "*?[");
}

/* The entries that match. A plain name is taken on trust, which saves reading the directory. */
static struct xp_error *expand(const char *directory, const char *pattern, struct xp_strings *names)
{
	XP_AUTO_STRINGS struct xp_strings all = { 0 };

	if (!is_glob(pattern)) {
		xp_vec_push(names, xp_strdup(pattern));
		return NULL;
	}
	XP_AUTO_ERROR struct xp_error *error = xp_list_directory(directory, &all);

	if (error && error->code != ENOENT && error->code != ENOTDIR)
		return XP_TAKE(error);
	XP_VEC_FOREACH(name, &all)
		if (!fnmatch(pattern, *name, 0))
			xp_vec_push(names, XP_TAKE(*name));
	return NULL;
}

static struct xp_error *match_in_system(const char *events, const char *system, const char *pattern,
					struct xp_tracepoints *out)
{
	XP_AUTO_FREE char *directory = xp_format("%s/%s", events, system);
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	XP_TRY(expand(directory, pattern, &names));
	XP_VEC_FOREACH(name, &names) {
		XP_AUTO_FREE char *path = xp_format("%s/%s/id", directory, *name);
		int64_t id;

		if (xp_read_attribute_i64(&id, "%s", path))
			xp_vec_push(out, { xp_format("%s:%s", system, *name), (uint64_t)id });
		else if (access(path, R_OK) && errno == EACCES)
			return xp_error_remedy(xp_error_os(EACCES, "reading %s", path),
					       "tracepoints need root, or a tracefs mounted with "
					       "gid= set to a group of yours");
	}
	return NULL;
}

struct xp_error *xp_tracepoints_match(const char *tracefs, const char *system, const char *event,
				      struct xp_tracepoints *out)
{
	XP_AUTO_FREE char *events = xp_format("%s/events", tracefs);
	XP_AUTO_STRINGS struct xp_strings systems = { 0 };

	XP_TRY(expand(events, system, &systems));
	XP_VEC_FOREACH(name, &systems)
		XP_TRY(match_in_system(events, *name, event, out));
	return NULL;
}

void xp_tracepoints_deinit(struct xp_tracepoints *tracepoints)
{
	XP_VEC_FOREACH(tracepoint, tracepoints)
		free(tracepoint->name);
	xp_vec_deinit(tracepoints);
}

static struct xp_error *no_match(const struct xp_parser *parser, const char *tracefs)
{
	const char *typed = parser->spec->head;
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints all = { 0 };
	struct xp_suggestion nearest = xp_suggestion_for(typed);
	struct xp_error *error = xp_absent(
		xp_parser_in_head(parser, typed,
				  xp_error_new(is_glob(typed) ? "no tracepoint matches '%s'"
							      : "unknown tracepoint '%s'",
					       typed)));

	if (parser->notices && xp_succeeded(xp_tracepoints_match(tracefs, "*", "*", &all)))
		XP_VEC_FOREACH(tracepoint, &all)
			xp_suggestion_offer(&nearest, tracepoint->name);
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "'xperf list tracepoint' shows this kernel's");
}

struct xp_error *xp_event_source_tracepoint(struct xp_parser *parser)
{
	const struct xp_event_spec *spec = parser->spec;
	const char *colon = strchr(spec->head, ':');

	if (!colon)
		return NULL;
	XP_AUTO_FREE char *system = xp_strndup(spec->head, (size_t)(colon - spec->head));
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints matches = { 0 };
	XP_AUTO_FREE char *tracefs = NULL;

	XP_TRY(xp_error_context(xp_tracefs_find(parser->notices, &tracefs), "tracepoint %s",
				spec->head));
	XP_TRY(xp_tracepoints_match(tracefs, system, colon + 1, &matches));
	XP_VEC_FOREACH(match, &matches) {
		struct xp_evsel *evsel =
			xp_parser_add(parser, NULL, PERF_TYPE_TRACEPOINT, match->id);

		xp_replace_string(&evsel->name,
				  xp_format("%s%s", match->name, spec->text + strlen(spec->head)));
		evsel->tracepoint = XP_TAKE(match->name);
		evsel->sampling.default_period = 1;
	}
	return matches.count ? NULL : no_match(parser, tracefs);
}
