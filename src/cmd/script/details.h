/* Fields of a sample that text and JSON look up in the same way. */
#pragma once

#include "cmd/script/script.h"
#include "xperf/arch/arch.h"

/* NULL if no record named it. */
const char *xp_script_cgroup(const struct xp_script *script);

struct xp_data_name {
	const char *symbol; /* a variable, a function or NULL */
	uint64_t offset;
	const char *path; /* lasts until the script's scratch buffer is used */
};

struct xp_data_name xp_script_data_name(struct xp_script *script);
