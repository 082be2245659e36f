/* What to tell the user of samples that lack a name or a whole stack. */
#pragma once

#include "xperf/hist/hist.h"

/* Finding a call-frame rule takes microseconds, so hidden callers are sought in about so many. */
#define XP_LEAVES_EXAMINED 1024

/* Whether a stack that holds this function is as good as whole. */
bool xp_function_starts_thread(const char *name);
/* `unnamed` counts samples for each of the first `count` objects. */
void xp_explain_unnamed(const struct xp_flaws *flaws, const struct xp_objects *objects,
			const uint64_t *unnamed, size_t count, struct xp_notices *notices);
/* For a profile in which no Python function is seen. */
void xp_explain_interpreter(const struct xp_flaws *flaws, const struct xp_objects *objects,
			    struct xp_notices *notices);
void xp_explain_stacks(const struct xp_flaws *flaws, enum xp_chain_source source,
		       const struct xp_objects *objects, struct xp_notices *notices);
