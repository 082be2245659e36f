#include "xperf/system/ids.h"

#include "xperf/base/text.h"

struct xp_error *xp_ids_parse(const struct xp_strings *texts, struct xp_ids *ids)
{
	XP_VEC_FOREACH(text, texts) {
		uint64_t id;

		if (!xp_parse_u64(*text, &id) || id > INT32_MAX)
			return xp_error_new("'%s' is not the id of a process or thread", *text);
		xp_vec_push(ids, (uint32_t)id);
	}
	return NULL;
}

bool xp_ids_contain(const struct xp_ids *ids, uint32_t wanted)
{
	XP_VEC_FOREACH(id, ids)
		if (*id == wanted)
			return true;
	return false;
}
