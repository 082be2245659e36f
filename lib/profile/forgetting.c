#include "xperf/profile/forgetting.h"

#include "survivors.h"
#include "xperf/base/io.h"

/* Threads are moved when their table has grown by half, and by this. */
#define LEAST_GROWTH 4096
#define INTERVAL_NS (250 * XP_NS_PER_MS)

void xp_forget_ended(struct xp_forgetting *forgetting, struct xp_replay *replay)
{
	const struct xp_held_batch *held = &replay->held.items[replay->first_held];
	struct xp_machine *machine = replay->machine;

	forgetting->reached = XP_MAX(forgetting->reached, held->newest_time);
	/* Within a round, the next ring's samples still ask about the past. */
	if (!held->batch->rounds || forgetting->reached < forgetting->not_before)
		return;
	/* The replay may lag: it first has to pass the moment at which threads are found gone. */
	forgetting->not_before =
		xp_clock_ns(replay->stream->recording->events.items[0]->attr.clockid) + INTERVAL_NS;
	if (xp_threads_weight(&machine->threads) < forgetting->weight * 3 / 2 + LEAST_GROWTH)
		return;

	XP_AUTO(xp_survivors_deinit) struct xp_survivors survivors = { .machine = machine };

	xp_survivors_move(&survivors);
	forgetting->weight = xp_threads_weight(&machine->threads);
}
