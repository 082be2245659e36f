/* What is sampled when the user does not say. */
#include "events.h"

struct xp_error *xp_sampling_add_default(struct xp_evlist *list, struct xp_notices *notices,
					 bool *for_lack_of_pmu)
{
	*for_lack_of_pmu = false;
	XP_VEC_FOREACH(evsel, list) {
		if ((*evsel)->kind == XP_EVSEL_COUNTER)
			return NULL;
	}
	*for_lack_of_pmu = !xp_has_core_pmu();
	return xp_evlist_parse(list, *for_lack_of_pmu ? "cpu-clock" : "cycles:P", notices);
}
