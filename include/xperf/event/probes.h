/*
 * The probes and markers among a list's events. Parsing leaves the machine as it is, and describes
 * a plain probe for the uprobe or kprobe PMU. Those events can fetch nothing and follow no child,
 * so each is then replaced by a tracepoint that lasts as long as the list.
 */
#pragma once

#include "xperf/event/evlist.h"
#include "xperf/system/target.h"

/* The length of a probe or marker with its arguments at the start of the text, or 0. */
size_t xp_probe_head(const char *text);

/*
 * Call it before the events are opened, and close them before the list is released. `program` is
 * the workload's, or NULL. A dry run only finds their files.
 */
XP_MUST_USE struct xp_error *xp_evlist_define_probes(struct xp_evlist *list,
						     const struct xp_target *target,
						     const char *program, bool dry_run,
						     struct xp_notices *notices);
/* Whether any of its tracepoints is a uprobe, whoever defined it. */
bool xp_evlist_has_uprobes(const struct xp_evlist *list);
