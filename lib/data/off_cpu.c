#include "xperf/data/off_cpu.h"

_Static_assert(sizeof(struct xp_wait_causes) == 48, "the layout is that of files");

bool xp_wait_decode(const struct xp_recorded_event *event, const struct xp_record *record,
		    const struct xp_sample *sample, struct xp_wait *out)
{
	const enum xp_run_state state = xp_interval_run_state(event, record);
	struct xp_wait_causes causes = { 0 };

	if (state == XP_STATE_RUNNING)
		return false;
	if (xp_off_cpu_has_wakeups(event) && sample->aux.size)
		memcpy(&causes, sample->aux.bytes, XP_MIN(sample->aux.size, sizeof(causes)));
	if (causes.waker.kind > XP_WAKER_TIMER)
		causes.waker = (struct xp_waker){ 0 };
	if (causes.blocker.kind > XP_BLOCKER_THROTTLED)
		causes.blocker = (struct xp_blocker){ 0 };
	*out = (struct xp_wait){ .state = state,
				 .uninterruptible = record->misc & XP_MISC_UNINTERRUPTIBLE,
				 .begin = sample->head.time - sample->head.period,
				 .end = sample->head.time,
				 .waker = causes.waker,
				 .blocker = causes.blocker };
	return true;
}
