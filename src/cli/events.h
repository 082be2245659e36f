/* The options that choose events, shared by every command that opens some. */
#pragma once

#include "cli/options.h"
#include "xperf/event/evlist.h"

/* Each -e is parsed as it comes, since --filter and -G apply to the events before them. */
struct xp_event_options {
	struct xp_evlist list;
	/* Of a -G that covers all events; see xp_events_apply_cgroups(). */
	struct xp_strings cgroups;
	bool dry_run;
	XP_VEC(int) guards; /* descriptors that live/probes.h keeps open */

	struct xp_notices *notices;
	size_t last_start, last_end; /* the events of the latest -e, for --filter */
	size_t cgroups_end;	     /* the events before this index have had their -G */
	size_t cgroups_next;	     /* the first of them that got no name of its own */
};

void xp_event_options_init(struct xp_event_options *options, struct xp_notices *notices);
void xp_event_options_deinit(struct xp_event_options *options);

/* Whether -G has named a cgroup, for some events or for all. */
bool xp_events_have_cgroups(const struct xp_event_options *options);
/*
 * If the counters so far are all in one cgroup, makes that cover those to come too, such as a
 * metric's. False if they are in different ones, or only some are in one.
 */
bool xp_events_share_cgroup(struct xp_event_options *options);
/*
 * Once the default events and all others have been added: puts the counters into the cgroup that
 * covers all, or a copy of them into each.
 */
void xp_events_apply_cgroups(struct xp_event_options *options);

xp_option_parser xp_option_parse_events, xp_option_parse_filter, xp_option_parse_cgroups;
/* A single name that covers all events, wherever it stands. */
xp_option_parser xp_option_parse_one_cgroup;

/* clang-format off */
#define XP_OPT_DRY_RUN(options) \
	XP_OPT_FLAG(0, "dry-run", &(options)->dry_run, "print the events' encodings and open none")
#define XP_OPT_EVENTS(options) \
	XP_OPT_CALL('e', "event", xp_option_parse_events, XP_TYPED(struct xp_event_options, options), \
		    "EVENTS", "events, separated by commas; see 'xperf list'"), \
	XP_OPT_CALL(0, "filter", xp_option_parse_filter, options, "FILTER", \
		    "filter for the tracepoints of the preceding -e"), \
	XP_OPT_CALL('G', "cgroup", xp_option_parse_cgroups, options, "NAMES", \
		    "measure the preceding events, or else all, in these cgroups only"), \
	XP_OPT_DRY_RUN(options)
/* clang-format on */

/* For --dry-run: a JSON object per event on stdout. `cpus` is the target's, or NULL for all. */
void xp_print_dry_run(const struct xp_evlist *list, const struct xp_cpus *cpus);
