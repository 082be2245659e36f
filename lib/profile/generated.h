/* The code that a runtime has generated, as its jitdump describes it. */
#pragma once

#include "xperf/profile/machine.h"

/* Reads the dump that the mapping announces, and what the recording stores of it. */
void xp_machine_load_jitdump(struct xp_machine *machine, const struct xp_mapping *dump,
			     uint32_t pid);
/* Narrows the answer for an address in generated code to the load that lay there at that time. */
void xp_locate_load(const struct xp_space *loads, uint64_t address, uint64_t time,
		    struct xp_located *located);
/*
 * Gives the address to the process whose map or dump names it, unless it is a file's own code.
 * False if the process has no object for that yet, and none may be added.
 */
bool xp_locate_owner(struct xp_machine *machine, const struct xp_mapping *mapping, uint64_t address,
		     uint64_t time, bool may_add, struct xp_located *located);
