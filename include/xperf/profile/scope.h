/*
 * Recordings that share a symbolizer share its binaries, each as the first to ask described it. A
 * scope keeps those apart that only look alike, or that one recording may trust and another not,
 * so that it does not matter which asks first.
 */
#pragma once

#include "xperf/profile/objects.h"

/* 0 for a recording that is read by itself, and for a binary that is the same everywhere. */
uint64_t xp_object_scope(const struct xp_recording *recording, const struct xp_object *object);
