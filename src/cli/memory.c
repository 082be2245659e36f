#include "cli/memory.h"

#include "xperf/event/memory.h"

struct xp_error *xp_memory_parse_types(const struct xp_option *option, const char *value)
{
	XP_AUTO_STRINGS struct xp_strings words = { 0 };
	int *types = option->target;

	*types = 0;
	xp_strings_split(&words, value, ',');
	XP_VEC_FOREACH(word, &words) {
		if (!strcmp(*word, "load") || !strcmp(*word, "loads"))
			*types |= XP_MEMORY_LOADS;
		else if (!strcmp(*word, "store") || !strcmp(*word, "stores"))
			*types |= XP_MEMORY_STORES;
		else
			return xp_error_remedy(xp_error_new("'%s' is not a type of access", *word),
					       "write load, store or load,store");
	}
	return NULL;
}
