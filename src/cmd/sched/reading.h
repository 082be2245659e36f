/* What `latency` and `timehist` share: their input, and the choice of CPUs and times. */
#pragma once

#include "cli/input.h"
#include "output/json.h"
#include "xperf/analysis/sched.h"
#include "xperf/data/pipeline.h"

/* A zeroed one is closed. */
struct xp_sched_reading {
	struct xp_input_options input_options;
	struct xp_time_options times;
	const char *cpu_list;
	bool as_json;

	struct xp_input input;
	struct xp_gaps gaps;
	struct xp_pipeline *pipeline;
	struct xp_stream *stream; /* the input's, through the gaps */
	struct xp_cpus cpus;
	struct xp_sched sched;
};

/* clang-format off */
#define XP_OPT_SCHED_READING(reading) \
	XP_OPT_INPUT(&(reading)->input_options), \
	XP_OPT_STRING('C', "cpu", &(reading)->cpu_list, "LIST", "only what happened on these CPUs"), \
	XP_OPT_TIMES(&(reading)->times), \
	XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE), \
	XP_OPT_REFUSED('D', "dump-raw-trace", "'xperf script' lists the events")
/* clang-format on */

/* Opens the input. The caller then starts `sched` on a machine of its own. */
XP_MUST_USE struct xp_error *xp_sched_reading_open(struct xp_sched_reading *reading,
						   struct xp_notices *notices);
void xp_sched_reading_close(struct xp_sched_reading *reading);

static inline bool xp_sched_chooses_cpu(const struct xp_sched_reading *reading, uint32_t cpu)
{
	return !reading->cpu_list || xp_cpus_contain(&reading->cpus, (int)cpu);
}

static inline bool xp_sched_chooses_time(const struct xp_sched_reading *reading, uint64_t time)
{
	return !reading->input.times || xp_time_spans_contain(reading->input.times, time);
}

/* The members "complete", "lost" and "untimed". */
void xp_sched_json_losses(const struct xp_sched_reading *reading, struct xp_json *json);
/* The members "comm", "pid" and "tid". */
void xp_sched_json_task(const struct xp_sched_task *task, struct xp_json *json);
/* Seconds with six decimals, filled up on the left. */
void xp_sched_put_timestamp(struct xp_buf *out, uint64_t ns, size_t width);
