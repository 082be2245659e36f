#include "cli/libraries.h"

/* src/on_demand replaces these two. Without it, the libraries were loaded at the start. */
__attribute__((weak)) struct xp_error *xp_libraries_load(void)
{
	return NULL;
}

__attribute__((weak)) struct xp_error *xp_libraries_load_all(void)
{
	return NULL;
}

struct xp_error *xp_library_error(const char *reason)
{
	return xp_error_remedy(xp_error_new("cannot load a library: %s", reason),
			       "install the package that has that file, or build xperf on this "
			       "machine");
}
