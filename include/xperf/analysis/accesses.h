/* A recording's memory accesses one by one, for what sums over rows cannot tell. */
#pragma once

#include "xperf/profile/profile.h"
#include "xperf/profile/samples.h"

typedef void xp_access_visitor(void *context, const struct xp_resolved_record *access);

/* Whether its only samples are page faults, with their addresses. */
bool xp_recording_holds_faults(const struct xp_recording *recording);
/* As xp_facets_check(), with the command that records them as the remedy. */
XP_MUST_USE struct xp_error *xp_accesses_check(const struct xp_recording *recording,
					       uint64_t facets, const char *command);

/*
 * In place of xp_profile_step(): visits one more batch in file order, and sums nothing. Samples
 * of events without data addresses or sources are passed over.
 */
XP_MUST_USE struct xp_error *xp_accesses_step(struct xp_profile *profile, xp_access_visitor *visit,
					      void *context, bool *more);
struct xp_frame xp_access_frame(const struct xp_profile *profile,
				const struct xp_resolved_record *access);
