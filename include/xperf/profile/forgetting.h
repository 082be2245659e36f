/*
 * Keeps the machine of a live stream small. Now and then its threads are compacted, and it forgets
 * the objects that nothing maps or has mapped of late, and their binaries.
 *
 * Whoever keeps the number of an object calls xp_objects_keep() before each time. Whoever caches by
 * object, binary or symbol drops afterwards what xp_object_is_forgotten(). The objects' strings
 * move.
 */
#pragma once

#include "xperf/profile/machine.h"

/*
 * Does all of that if it is due, and says whether it was. Call it after a round marker: within a
 * round, the next ring's samples still ask about the past.
 */
bool xp_machine_drop_ended(struct xp_machine *machine);

/* Its steps, for a caller that keeps indices of threads. See system/live_tasks.h for the times. */
bool xp_forgetting_is_due(struct xp_machine *machine, uint64_t now, uint64_t reached);
/* Right after a compaction. */
void xp_machine_forget(struct xp_machine *machine, uint64_t now);
