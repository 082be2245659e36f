/* The option that chooses loads or stores, for recording and for reporting. */
#pragma once

#include "cli/options.h"

/* A list of load and store, into an int of enum xp_memory_op. */
xp_option_parser xp_memory_parse_types;
