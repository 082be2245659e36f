/* Executable memory without a file: a runtime's generated code, or a copy of the program's text. */
#pragma once

#include "xperf/profile/machine.h"

/* Reads the dump that the mapping announces, and what the recording stores of it. */
void xp_machine_load_jitdump(struct xp_machine *machine, const struct xp_mapping *dump,
			     uint32_t pid);
/* Narrows the answer for an address in generated code to the load that lay there at that time. */
void xp_locate_load(const struct xp_space *loads, uint64_t address, uint64_t time,
		    struct xp_located *located);
/* Whether the mapping is a copy of the program's text, put in its place to get huge pages. */
bool xp_replaces_text(const struct xp_machine *machine, const struct xp_space *space,
		      const struct xp_mapping *mapping, uint64_t time);
