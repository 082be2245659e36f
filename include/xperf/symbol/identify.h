/* Build-ids for the binaries of a recording that stored none. */
#pragma once

#include "xperf/symbol/symbolizer.h"

/* The recorded one, or else that of what is here, if that is known to be what was recorded. */
struct xp_build_id xp_binary_build_id(struct xp_binary *binary);
/* The whole text, in hexadecimal. */
XP_MUST_USE bool xp_build_id_parse(const char *text, struct xp_build_id *out);
