/*
 * A view that is made anew for each frame does not wait long for a binary. One that is still being
 * read in the background counts as absent until the next frame, and the view says so. Without a
 * call of xp_objects_wait_until(), every binary is waited for.
 */
#pragma once

#include "xperf/profile/objects.h"

enum xp_need {
	XP_NEED_NAMES,
	XP_NEED_CODE,	/* instructions, or call-frame rules */
	XP_NEED_SOURCE, /* lines, inlined functions, or types */
};

/* A time of xp_now_ns(). A binary that has been late once is not waited for again. */
static inline void xp_objects_wait_until(struct xp_objects *objects, uint64_t deadline_ns)
{
	objects->deadline_ns = deadline_ns;
}

/* Looks again for what was lacking. Call it between frames, so that each is consistent. */
void xp_objects_retry(struct xp_objects *objects);
/* Whether something was lacking since then, and still would be. */
bool xp_objects_are_loading(const struct xp_objects *objects);

bool xp_objects_await(struct xp_objects *objects, struct xp_frame frame, enum xp_need need);

/* Whether the frame's binary can be asked without a long wait. */
static inline bool xp_objects_have(struct xp_objects *objects, struct xp_frame frame,
				   enum xp_need need)
{
	return !objects->deadline_ns || xp_objects_await(objects, frame, need);
}

/* As xp_objects_binary(), but NULL too if it cannot. */
static inline struct xp_binary *xp_objects_at_hand(struct xp_objects *objects,
						   struct xp_frame frame, enum xp_need need)
{
	return xp_objects_have(objects, frame, need) ? xp_objects_binary(objects, frame.object)
						     : NULL;
}
