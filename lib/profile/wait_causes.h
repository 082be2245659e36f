/* The facets of a wait's waker and blocker, and the waker's stack. */
#pragma once

#include "facets.h"
#include "xperf/profile/samples.h"

void xp_causes_init(struct xp_profile *profile);
void xp_causes_deinit(struct xp_causes *causes);

uint64_t xp_waker_of(const struct xp_facet_input *input);
uint64_t xp_blocker_value(struct xp_causes *causes, struct xp_blocker blocker);
uint64_t xp_blocker_of(const struct xp_facet_input *input);

/* Takes a sample of XP_WAKER_EVENT, with its thread. */
void xp_keep_waker_stack(struct xp_profile *profile, const struct xp_resolved_record *sample);
/* Puts a frame that names the waker on top of a sleeper's stack, and then the waker's stack. */
uint32_t xp_add_waker_stack(const struct xp_facet_input *input, uint32_t stack);
