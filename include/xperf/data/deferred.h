/*
 * From Linux 6.19 a sample in the kernel can end its chain with a cookie; the user part follows in
 * a record of its own when the thread leaves the kernel. This stage puts the two together.
 */
#pragma once

#include "xperf/data/stage.h"

/* The marker before the cookie. It stays in a sample whose user part never came. */
#define XP_CONTEXT_USER_DEFERRED ((uint64_t)-640)

/* NULL where no event defers. A sample that has to wait is passed on where its user part was. */
struct xp_stage *xp_deferred_stage_create(const struct xp_recording *recording);
