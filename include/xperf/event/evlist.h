/* The events of one run, in the order of the command line. A zeroed list is empty. */
#pragma once

#include "xperf/event/evsel.h"

struct xp_evlist {
	struct xp_evsel **items; /* the evsels never move; XP_VEC_FOREACH works on the list */
	size_t count;
	size_t capacity;
	struct xp_pmus pmus;		    /* read on demand */
	struct xp_vendor *vendor;	    /* see xp_evlist_vendor() */
	struct xp_temporary_probes *probes; /* see probes.h */
};

void xp_evlist_deinit(struct xp_evlist *list);
#define XP_AUTO_EVLIST XP_AUTO(xp_evlist_deinit)

/*
 * Appends what the text names, in the syntax of -e (Documentation/events.md). One name may give
 * several evsels. On failure the list is unchanged, and the code is ENOENT if the syntax is right
 * but this machine has no such event. With NULL for `notices`, no time goes into suggesting a name.
 */
XP_MUST_USE struct xp_error *xp_evlist_parse(struct xp_evlist *list, const char *text,
					     struct xp_notices *notices);
/* Appends an ungrouped evsel with no unit and a scale of 1, for the caller to fill in. */
struct xp_evsel *xp_evlist_add(struct xp_evlist *list, enum xp_evsel_kind kind, const char *name);
/* Appends an evsel for the file, and takes the file over. */
void xp_evlist_add_file(struct xp_evlist *list, struct xp_file_event *file);
/* Removes the events from this index on. */
void xp_evlist_truncate(struct xp_evlist *list, size_t count);

/* How many events the leader's group has, itself included: list->items[leader->index + i]. */
size_t xp_evlist_group_size(const struct xp_evlist *list, const struct xp_evsel *leader);
/* Makes every member of the leader's group an event of its own. */
void xp_evlist_split_group(struct xp_evlist *list, const struct xp_evsel *leader);

/* Replaces the events that take a cgroup by a copy of them all, groups too, for each in turn. */
void xp_evlist_for_each_cgroup(struct xp_evlist *list, const struct xp_strings *cgroups);

/* The vendor tables, which are read when first asked for a name. */
struct xp_vendor *xp_evlist_vendor(struct xp_evlist *list);
