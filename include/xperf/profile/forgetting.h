/* Keeps the machine of a live stream from growing with every process that comes and goes. */
#pragma once

#include "xperf/profile/replay.h"

/* Starts zeroed. */
struct xp_forgetting {
	uint64_t reached;    /* the time of the newest record replayed */
	uint64_t not_before; /* on the same clock */
	size_t weight;	     /* of the threads that were kept */
};

/* For after each batch. It may end the life of all threads, states and spaces of the machine. */
void xp_forget_ended(struct xp_forgetting *forgetting, struct xp_replay *replay);
