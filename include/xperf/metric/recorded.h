/* Metrics over the events of a recording, which may come from perf or from another machine. */
#pragma once

#include "xperf/metric/metric.h"

struct xp_evlist;

/* A recorded event, which may stand for an operand. */
struct xp_metric_candidate {
	const char *name; /* "cycles:ppp", "cpu_core/cycles/u", "cpu-clock [cpu_atom]" */
	uint32_t leader;  /* the index of its group's leader, or its own */
};

XP_VEC_TYPE(xp_metric_candidates, struct xp_metric_candidate);

/* The machine that made the recording. NULL or 0 for what it does not tell. */
struct xp_metric_host {
	const char *cpu_id; /* as the header has it */
	size_t cpus, cpus_online, cores, dies, packages;
	uint64_t slots;
};

/* A self-contained definition as text, for a recording to store. To be freed. */
XP_ALLOCATES char *xp_metric_save(const struct xp_metric *metric);
/* `out` starts zeroed, and is released even after a failure. Bind it next. */
XP_MUST_USE struct xp_error *xp_metric_load(const char *text, size_t size, struct xp_metric *out);

/*
 * Fills value.events with indexes into `events`, from one group if there is one that has them all.
 * An operand has several only if the metric has no core type and its events have.
 */
XP_MUST_USE struct xp_error *xp_metric_bind(struct xp_metric *metric,
					    const struct xp_metric_candidates *events,
					    struct xp_notices *notices);

/*
 * Appends what the request names, bound, once for each core type that has the events. A formula
 * that needs more of the machine than `host` tells is refused. `out` may hold the recording's own
 * metrics: a request that names one of those adds nothing.
 */
XP_MUST_USE struct xp_error *xp_metrics_for_recording(const struct xp_metric_request *request,
						      const struct xp_metric_host *host,
						      const struct xp_metric_candidates *events,
						      struct xp_notices *notices,
						      struct xp_metrics *out);
/*
 * The same for the events of a file of counts, which get tags as in plan.h. Files and times are
 * operands too, and duration_time is appended if a metric needs it.
 */
XP_MUST_USE struct xp_error *
xp_metrics_for_counts(const struct xp_metric_request *request, const struct xp_metric_host *host,
		      struct xp_evlist *events, struct xp_notices *notices, struct xp_metrics *out);
