/* What the writer and the reader of counts agree on. */
#pragma once

#include "../format.h"
#include "xperf/base/strpool.h"
#include "xperf/data/counts.h"

#define XP_COUNTS_VERSION 1

/* Kinds of CPU_MAP. */
enum {
	XP_CPU_MAP_LIST,
	XP_CPU_MAP_MASK,
	XP_CPU_MAP_RANGE,
};

#define XP_CPU_MAP_ANY UINT16_MAX

/* Terms of STAT_CONFIG. */
enum {
	XP_TERM_GROUPING,
	XP_TERM_INTERVAL,
	XP_TERM_SCALE,
	XP_TERM_CACHE_LEVEL,
};

/* The groupings that have had their numbers since perf 5.3. Those of the others have changed. */
#define XP_STABLE_GROUPINGS XP_GROUP_CPU, XP_GROUP_NONE, XP_GROUP_SOCKET, XP_GROUP_DIE

struct xp_thread_entry {
	uint64_t tid;
	char name[16];
};

struct xp_stat_body {
	uint64_t id;
	int32_t cpu;
	uint32_t thread; /* its index in the THREAD_MAP */
	struct xp_count count;
};

struct xp_round_body {
	uint64_t is_final;
	uint64_t time_ns; /* from the start */
};

/* Goes one way or the other, so that each message is laid out once. */
struct xp_codec {
	struct xp_buf *out; /* NULL while reading */
	struct xp_cursor in;
	struct xp_strpool *texts; /* keeps the strings of readings that are read */
};

/*
 * XP_MESSAGE_COUNT_SETUP. For reading, the events exist with their attributes. `counts` has those
 * counters that are not supported. These set `in.overrun` at any damage.
 */
void xp_code_setup(struct xp_codec *codec, const struct xp_count_setup *setup, struct xp_env *env,
		   struct xp_raw_counts *counts);
/* XP_MESSAGE_READINGS. None of the readings is a counter's. */
void xp_code_readings(struct xp_codec *codec, const struct xp_count_setup *setup,
		      enum xp_count_span *span, struct xp_readings *readings);
