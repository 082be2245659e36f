/* The kinds of events that -e takes. */

#include "cmd/list/list.h"
#include "xperf/count/open.h"
#include "xperf/event/generic.h"
#include "xperf/event/mem_time.h"
#include "xperf/event/tracepoints.h"
#include "xperf/event/vendor.h"
#include "xperf/probe/files.h"
#include "xperf/system/sysfs.h"

/* Only the kernel knows which generic events a CPU has. A refusal says nothing about that. */
static bool has_hardware_event(struct xp_evlist *events, const char *name)
{
	/* The running kernel cannot answer for another machine's sysfs. */
	bool found = strcmp(xp_sysfs_root(), "/sys") != 0;

	if (!xp_succeeded(xp_evlist_parse(events, name, NULL)))
		return false;
	XP_VEC_FOREACH(evsel, events)
		found = found || xp_event_is_supported(&(*evsel)->attr, name);
	xp_evlist_truncate(events, 0);
	return found;
}

struct xp_error *xp_list_generic(struct xp_list_context *listing)
{
	const uint32_t type = listing->kind->type;
	const bool hardware = type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	struct xp_generic_event event;

	if (hardware && !xp_pmus_cores(&listing->events->pmus)->count) {
		if (!listing->patterns.count && !listing->names_only)
			xp_notice(listing->notices,
				  "this machine has no hardware PMU, so no hardware events are "
				  "listed; see 'xperf doctor'");
		return NULL;
	}
	xp_generic_names(type, &names);
	XP_VEC_FOREACH(name, &names)
		if (xp_generic_find(*name, &event) &&
		    (!hardware || has_hardware_event(listing->events, *name)))
			xp_list_emit(listing,
				     &(struct xp_list_entry){ .name = *name,
							      .alias = event.alias,
							      .description = event.description });
	if (type == PERF_TYPE_SOFTWARE && xp_succeeded(xp_mem_time_check()))
		xp_list_emit(
			listing,
			&(struct xp_list_entry){
				.name = XP_MEM_TIME_EVENT,
				.description = "Time, with the memory access that it waited for" });
	return NULL;
}

static struct xp_error *list_pmu_event(struct xp_list_context *listing, const struct xp_pmu *pmu,
				       const char *name)
{
	XP_AUTO(xp_pmu_event_deinit) struct xp_pmu_event event = { 0 };
	XP_AUTO_FREE char *typed = xp_format("%s/%s/", pmu->name, name);

	XP_TRY(xp_pmu_read_event(pmu, name, &event));

	XP_AUTO_FREE char *scale = event.scale == 1 ? NULL : xp_format("%.10g", event.scale);
	const struct xp_list_entry entry = {
		.name = typed,
		.pmu = pmu->name,
		.unit = event.unit,
		.scale = event.scale,
		.terms = &event.attributes,
		.details = { { "encoding", event.encoding, !strchr(event.encoding, '?') },
			     { "scale", scale, true } },
	};

	xp_list_emit(listing, &entry);
	return NULL;
}

static void list_pmu_terms(struct xp_list_context *listing, struct xp_pmu *pmu)
{
	XP_AUTO_FREE char *typed = xp_format("%s//", pmu->name);
	XP_AUTO_FREE char *label = xp_format("%s/TERM=VALUE,.../", pmu->name);
	XP_AUTO_FREE char *cpus = pmu->has_cpus ? xp_cpus_format(&pmu->cpus) : NULL;

	xp_list_emit(listing, &(struct xp_list_entry){ .name = typed,
						       .label = label,
						       .pmu = pmu->name,
						       .terms = xp_pmu_terms(pmu),
						       .details = { { "cpus", cpus, true } } });
}

struct xp_error *xp_list_pmus(struct xp_list_context *listing)
{
	XP_VEC_FOREACH(pmu, xp_pmus_all(&listing->events->pmus)) {
		if (xp_pmu_terms(*pmu)->count)
			list_pmu_terms(listing, *pmu);
		XP_VEC_FOREACH(name, xp_pmu_event_names(*pmu))
			xp_notice_error(listing->notices, list_pmu_event(listing, *pmu, *name));
	}
	return NULL;
}

static bool has_pmu_for(struct xp_pmus *pmus, const struct xp_vendor_event *event)
{
	XP_VEC_FOREACH(pmu, xp_pmus_all(pmus))
		if (event->pmu ? xp_pmu_matches(*pmu, event->pmu) : (*pmu)->core)
			return true;
	return false;
}

struct xp_error *xp_list_vendor(struct xp_list_context *listing)
{
	XP_AUTO_VEC struct xp_vendor_events events = { 0 };

	xp_vendor_list(xp_evlist_vendor(listing->events), listing->notices, &events);
	XP_VEC_FOREACH(event, &events) {
		XP_AUTO_FREE char *label =
			event->pmu ? xp_format("%s [%s]", event->name, event->pmu) : NULL;
		const struct xp_list_entry entry = {
			.name = event->name,
			.label = label,
			.pmu = event->pmu,
			.topic = event->topic,
			.description = event->description,
			.unit = event->unit,
			.scale = event->scale,
			.details = { { "encoding", event->terms, true },
				     { "status", event->deprecated ? "deprecated" : NULL, false } },
		};

		if (has_pmu_for(&listing->events->pmus, event))
			xp_list_emit(listing, &entry);
	}
	return NULL;
}

struct xp_error *xp_list_forms(struct xp_list_context *listing)
{
	static const struct xp_list_entry forms[] = {
		{ .name = "rNNNN", .description = "A core event by its hexadecimal code" },
		{ .name = "mem:ADDRESS[/LENGTH][:rwx]",
		  .pmu = "breakpoint",
		  .description = "Accesses to an address" },
		{ .name = "uprobe:PATH:SYMBOL",
		  .pmu = "uprobe",
		  .description = "Calls of a program's function; uretprobe: for its returns" },
		{ .name = "kprobe:SYMBOL",
		  .pmu = "kprobe",
		  .description = "Calls of a kernel function; kretprobe: for its returns" },
	};
	struct xp_pmus *pmus = &listing->events->pmus;

	for (size_t i = 0; !listing->names_only && i < XP_ARRAY_SIZE(forms); i++)
		if (forms[i].pmu ? !!xp_pmus_find(pmus, forms[i].pmu)
				 : !!xp_pmus_cores(pmus)->count)
			xp_list_emit(listing, &forms[i]);
	return NULL;
}

struct xp_error *xp_list_tracepoints(struct xp_list_context *listing)
{
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints tracepoints = { 0 };
	XP_AUTO_FREE char *tracefs = NULL;

	XP_TRY(xp_tracefs_find(listing->notices, &tracefs));
	XP_TRY(xp_tracepoints_match(tracefs, "*", "*", &tracepoints));
	XP_VEC_FOREACH(tracepoint, &tracepoints)
		xp_list_emit(listing, &(struct xp_list_entry){ .name = tracepoint->name });
	return NULL;
}

struct xp_error *xp_list_markers(struct xp_list_context *listing)
{
	XP_AUTO_STRINGS struct xp_strings paths = { 0 }, names = { 0 };

	xp_probe_cached_files(&paths);
	XP_VEC_FOREACH(path, &paths)
		xp_probe_marker_names(*path, &names);
	xp_strings_sort(&names);
	XP_VEC_FOREACH(name, &names)
		xp_list_emit(listing, &(struct xp_list_entry){ .name = *name });
	return NULL;
}
