/* How long each task waited for a CPU. A zeroed table is empty. */
#pragma once

#include "xperf/analysis/sched.h"
#include "xperf/base/statistics.h"

struct xp_latency_row {
	const struct xp_sched_task *task; /* where rows were merged, one of theirs */
	uint64_t threads;
	uint64_t runtime;
	struct xp_distribution delays;
	uint64_t longest_end;
};

enum xp_latency_key {
	XP_LATENCY_MEAN,
	XP_LATENCY_MAX,
	XP_LATENCY_COUNT,
	XP_LATENCY_RUNTIME,
	XP_LATENCY_TID,
	XP_LATENCY_P50,
	XP_LATENCY_P99,
};

struct xp_latency_table {
	bool percentiles;  /* keep what they need */
	bool by_thread;	   /* and not by name */
	XP_VEC(int) order; /* of enum xp_latency_key; the greatest comes first */
	XP_VEC(struct xp_latency_row) rows;
};

void xp_latency_table_deinit(struct xp_latency_table *table);
void xp_latency_table_add(struct xp_latency_table *table, const struct xp_sched *sched,
			  const struct xp_sched_event *event);
/* Merges and orders the rows, and drops those without a delay. Nothing may be added afterwards. */
void xp_latency_table_finish(struct xp_latency_table *table);

uint64_t xp_latency_value(const struct xp_latency_row *row, enum xp_latency_key key);
