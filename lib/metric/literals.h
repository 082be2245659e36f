/* The #literals of this machine, and of one that made a recording. */
#pragma once

#include "xperf/event/pmu.h"
#include "xperf/metric/recorded.h"

struct xp_literals {
	const struct xp_metric_request *request;
	struct xp_pmus *pmus;
	struct xp_topology topology; /* read on demand */
};

void xp_literals_init(struct xp_literals *literals, const struct xp_metric_request *request,
		      struct xp_pmus *pmus);
void xp_literals_deinit(struct xp_literals *literals);
/* `core` names the core type that asks, or is NULL. */
XP_MUST_USE struct xp_error *xp_literal(struct xp_literals *literals, const char *core,
					const char *name, double *out);
XP_MUST_USE struct xp_error *xp_recorded_literal(const struct xp_metric_host *host,
						 const char *name, double *out);
