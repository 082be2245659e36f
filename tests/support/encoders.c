#include "support/encoders.h"

#include "data/sample_layout.h"

void xp_task_encode(struct xp_buf *out, const struct xp_task_record *task,
		    const struct xp_stamp *stamp)
{
	const size_t start = xp_record_begin(out, task->exit ? PERF_RECORD_EXIT : PERF_RECORD_FORK,
					     task->existing ? PERF_RECORD_MISC_FORK_EXEC : 0);

	xp_buf_u32(out, task->pid);
	xp_buf_u32(out, task->parent_pid);
	xp_buf_u32(out, task->tid);
	xp_buf_u32(out, task->parent_tid);
	xp_buf_u64(out, task->time);
	xp_record_end_with_trailer(out, start, stamp);
}

void xp_throttle_encode(struct xp_buf *out, const struct xp_throttle_record *throttle,
			const struct xp_stamp *stamp)
{
	const size_t start = xp_record_begin(
		out, throttle->lifted ? PERF_RECORD_UNTHROTTLE : PERF_RECORD_THROTTLE, 0);

	xp_buf_u64(out, throttle->time);
	xp_buf_u64(out, throttle->id);
	xp_buf_u64(out, throttle->stream_id);
	xp_record_end_with_trailer(out, start, stamp);
}

void xp_switch_encode(struct xp_buf *out, const struct xp_switch_record *change,
		      const struct xp_stamp *stamp)
{
	const size_t start = xp_record_begin(
		out, change->cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
		(change->out ? PERF_RECORD_MISC_SWITCH_OUT : 0) |
			(change->preempted ? PERF_RECORD_MISC_SWITCH_OUT_PREEMPT : 0));

	xp_put_pair_if(out, change->cpu_wide, change->other_pid, change->other_tid);
	xp_record_end_with_trailer(out, start, stamp);
}
