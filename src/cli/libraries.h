/* A library is loaded at its first call, and a missing one then ends xperf: see src/on_demand. */
#pragma once

#include "xperf/base/error.h"

/* Loads now all that a recorder may call, so that none is missed in mid-run. */
XP_MUST_USE struct xp_error *xp_libraries_load(void);
/* Those, and the rest too. */
XP_MUST_USE struct xp_error *xp_libraries_load_all(void);

/* The reason is the loader's. */
struct xp_error *xp_library_error(const char *reason);
