#include "xperf/event/probes.h"

#include "probe_head.h"
#include "xperf/base/io.h"
#include "xperf/event/tracepoints.h"
#include "xperf/probe/files.h"
#include "xperf/probe/tracefs.h"
#include "xperf/system/sysfs.h"

struct definer {
	struct xp_evlist *list;
	struct xp_probe_scope scope;
	struct xp_notices *notices;
	char *tracefs;
	bool dry_run;
};

static void definer_deinit(struct definer *definer)
{
	xp_vec_deinit(&definer->scope.tasks);
	free(definer->tracefs);
}

static void options_deinit(struct xp_probe_options *options)
{
	xp_strings_deinit(&options->paths);
}

static struct xp_error *find_files(struct definer *definer, struct xp_evsel *evsel,
				   struct xp_probe_head *head, struct xp_strings *paths)
{
	struct xp_probe_spec *spec = &head->spec;
	char *path = NULL;

	if (spec->provider && !head->file)
		return xp_probe_find_marker(spec->provider, spec->function, &definer->scope,
					    definer->notices, paths);
	if (!head->file)
		return NULL;
	if (!evsel->probe)
		XP_TRY(xp_probe_find_file(head->file, &definer->scope, definer->notices, &path));
	if (spec->provider) {
		xp_vec_push(paths, path);
		return NULL;
	}
	if (path)
		XP_TRY(xp_probe_aim(spec, path, evsel));
	xp_vec_push(paths, xp_strdup(evsel->probe));
	spec->has_address = true;
	spec->address = evsel->attr.probe_offset;
	return NULL;
}

static struct xp_error *prepare_tracefs(struct definer *definer, bool in_kernel)
{
	if (!definer->tracefs)
		XP_TRY(xp_probe_find_tracefs(definer->notices, &definer->tracefs));
	XP_TRY(xp_probe_check_access(definer->tracefs, in_kernel));
	return definer->list->probes
		       ? NULL
		       : xp_temporary_probes_create(definer->tracefs, definer->notices,
						    &definer->list->probes);
}

static struct xp_error *become_tracepoint(const struct definer *definer, struct xp_probe *probe,
					  struct xp_evsel *evsel)
{
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints found = { 0 };

	XP_TRY(xp_temporary_probes_add(definer->list->probes, probe));
	XP_TRY(xp_tracepoints_match(definer->tracefs, probe->group, probe->event, &found));
	if (!found.count)
		return xp_error_new("the kernel has made no tracepoint of it");
	evsel->attr.type = PERF_TYPE_TRACEPOINT;
	evsel->attr.config = found.items->id;
	evsel->attr.config1 = evsel->attr.config2 = 0;
	evsel->pmu = NULL;
	evsel->tracepoint = XP_TAKE(found.items->name);
	free(XP_TAKE(evsel->probe));
	return NULL;
}

static struct xp_error *define(struct definer *definer, struct xp_evsel *evsel)
{
	XP_AUTO(xp_probe_head_deinit) struct xp_probe_head head = { 0 };
	XP_AUTO(options_deinit) struct xp_probe_options options = { .notices = definer->notices };
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	struct xp_probe_spec *spec = &head.spec;

	XP_TRY(xp_probe_head_parse(evsel->probe_head, &head));
	XP_TRY(find_files(definer, evsel, &head, &options.paths));
	if (definer->dry_run) {
		if (spec->provider)
			evsel->probe = xp_strdup(*options.paths.items);
		return NULL;
	}
	spec->paired = evsel->probe_is_paired;
	XP_TRY(xp_probes_resolve(spec, &options, &probes));
	if (probes.count > 1)
		return xp_error_remedy(xp_error_new("it stands for %zu events", probes.count),
				       "name each, or define them with 'xperf probe'");
	XP_AUTO_ERROR struct xp_error *error = prepare_tracefs(definer, !options.paths.count);

	if (!error)
		return become_tracepoint(definer, probes.items, evsel);
	/* The PMU needs no tracefs. Opening its event then says what it cannot do. */
	const bool pmu_serves = evsel->pmu && !spec->arguments.count && !spec->paired &&
				!evsel->filter &&
				!(spec->returns && !probes.items->sites.items->returns);

	return pmu_serves ? NULL : XP_TAKE(error);
}

struct xp_error *xp_evlist_define_probes(struct xp_evlist *list, const struct xp_target *target,
					 const char *program, bool dry_run,
					 struct xp_notices *notices)
{
	XP_AUTO(definer_deinit)
	struct definer definer = { list, .notices = notices, .dry_run = dry_run };

	if (target->kind == XP_TARGET_WORKLOAD)
		definer.scope.program = program;
	XP_VEC_FOREACH(each, list) {
		struct xp_evsel *evsel = *each;

		if (!evsel->probe_head || evsel->tracepoint)
			continue;
		if (!definer.scope.tasks.count && target->kind != XP_TARGET_WORKLOAD)
			definer.scope.tasks = xp_current_tasks(target);
		XP_TRY(xp_error_context(define(&definer, evsel), "%s", evsel->probe_head));
	}
	return NULL;
}

bool xp_evlist_has_uprobes(const struct xp_evlist *list)
{
	XP_AUTO_PROBES struct xp_probes probes = { 0 };
	XP_AUTO_FREE char *tracefs = NULL;

	XP_VEC_FOREACH(evsel, list) {
		if (!(*evsel)->tracepoint)
			continue;
		if (!tracefs && !xp_succeeded(xp_tracefs_find_mounted(&tracefs)
						      ?: xp_probes_list(tracefs, &probes)))
			return false;
		XP_VEC_FOREACH(probe, &probes) {
			XP_AUTO_FREE char *name = xp_format("%s:%s", probe->group, probe->event);

			if (probe->sites.items->path && !strcmp(name, (*evsel)->tracepoint))
				return true;
		}
	}
	return false;
}
