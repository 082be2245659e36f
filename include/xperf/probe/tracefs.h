/* The probe events that the kernel has been told of, which last until they are removed. */
#pragma once

#include "xperf/probe/probe.h"

/* The line that defines one site, to be freed. */
XP_ALLOCATES char *xp_probe_definition(const struct xp_probe *probe,
				       const struct xp_probe_site *site);
/* As xp_tracefs_find(), with the remedy for one who wants to write there. */
XP_MUST_USE struct xp_error *xp_probe_find_tracefs(struct xp_notices *notices, char **tracefs);
/* Whether this process may define such probes. The error has the remedy. */
XP_MUST_USE struct xp_error *xp_probe_check_access(const char *tracefs, bool in_kernel);
/* Defines all its sites, or none. No event may have its name. */
XP_MUST_USE struct xp_error *xp_probe_add(const char *tracefs, const struct xp_probe *probe);
/* Fails with EBUSY while the event is open. */
XP_MUST_USE struct xp_error *xp_probe_remove(const char *tracefs, const struct xp_probe *probe);
/* Fills an empty list. The sites have no labels. */
XP_MUST_USE struct xp_error *xp_probes_list(const char *tracefs, struct xp_probes *out);

/*
 * Probes for one run, in a group with a random name. Their owner holds a lock on a byte of a file
 * in tracefs, at the offset that the name gives. The kernel drops it when the owner dies, so any
 * process in any PID namespace can tell which groups were left behind.
 */
struct xp_temporary_probes;

bool xp_probe_group_is_temporary(const char *group);
/* Removes the temporary groups whose owners are gone, with a notice. */
void xp_probes_sweep(const char *tracefs, struct xp_notices *notices);

/* It sweeps first. */
XP_MUST_USE struct xp_error *xp_temporary_probes_create(const char *tracefs,
							struct xp_notices *notices,
							struct xp_temporary_probes **out);
/* Gives the probe a name in the group, and defines it. */
XP_MUST_USE struct xp_error *xp_temporary_probes_add(struct xp_temporary_probes *owner,
						     struct xp_probe *probe);
/* Removes them, so their events must have been closed. NULL is ignored. */
void xp_temporary_probes_destroy(struct xp_temporary_probes *owner);
