#include "cmd/sched/reading.h"

#include "xperf/base/digits.h"

struct xp_error *xp_sched_reading_open(struct xp_sched_reading *reading, struct xp_notices *notices)
{
	if (reading->cpu_list)
		XP_TRY(xp_error_context(xp_cpus_parse(reading->cpu_list, &reading->cpus), "--cpu"));
	XP_TRY(xp_input_open(&reading->input, &reading->input_options));
	XP_TRY(xp_input_choose_times(&reading->input, &reading->times, notices));
	xp_gaps_init(&reading->gaps, reading->input.recording);
	reading->pipeline = xp_pipeline_create(reading->input.stream);
	xp_pipeline_add_stage(reading->pipeline, &reading->gaps.stage);
	reading->stream = xp_pipeline_stream(reading->pipeline);
	return NULL;
}

void xp_sched_reading_close(struct xp_sched_reading *reading)
{
	xp_sched_deinit(&reading->sched);
	xp_vec_deinit(&reading->cpus);
	xp_pipeline_destroy(reading->pipeline);
	xp_gaps_deinit(&reading->gaps);
	xp_input_close(&reading->input);
}

void xp_sched_json_losses(const struct xp_sched_reading *reading, struct xp_json *json)
{
	const struct xp_sched *sched = &reading->sched;

	xp_json_bool(json, "complete", !reading->input.recording->incomplete);
	xp_json_u64(json, "lost", xp_losses_total(&sched->machine->losses));
	xp_json_begin_object(json, "untimed");
	xp_json_u64(json, "no_wakeup", sched->delays.no_begin);
	xp_json_u64(json, "no_arrival", sched->unknown_arrivals);
	xp_json_u64(json, "across_loss", sched->delays_across_loss);
	xp_json_end_object(json);
}

void xp_sched_json_task(const struct xp_sched_task *task, struct xp_json *json)
{
	xp_json_string(json, "comm", *task->comm ? task->comm : NULL);
	if (task->pid == XP_NO_ID)
		xp_json_string(json, "pid", NULL);
	else
		xp_json_u64(json, "pid", task->pid);
	xp_json_u64(json, "tid", task->tid);
}

void xp_sched_put_timestamp(struct xp_buf *out, uint64_t ns, size_t width)
{
	xp_put_unsigned(out, ns / XP_NS_PER_SEC, width - strlen(".000000"), ' ');
	xp_buf_puts(out, ".");
	xp_put_unsigned(out, ns % XP_NS_PER_SEC / XP_NS_PER_US, 6, '0');
}
