/* The files of -f and -F over one run of `record`. */
#pragma once

#include "live/options.h"
#include "xperf/capture/file_polls.h"

/* Starts zeroed. */
struct xp_record_files {
	struct xp_evlist list;
	struct xp_strings cgroup_directories;
	struct xp_file_poller poller;
	uint64_t interval_ns, origin_ns;
	uint64_t next_poll_ns;
};

void xp_record_files_deinit(struct xp_record_files *files);

/* Parses the specs. For once the events have their cgroups. */
XP_MUST_USE struct xp_error *xp_record_files_plan(struct xp_record_files *files,
						  const struct xp_record_options *options,
						  const struct xp_target *target);
/* For once the workload, if there is one, has been forked. */
XP_MUST_USE struct xp_error *xp_record_files_open(struct xp_record_files *files,
						  const struct xp_record_options *options,
						  const struct xp_target *target, pid_t workload);
/* Polls them if it is time to. */
void xp_record_files_tick(struct xp_record_files *files);
/* Hands the polls made so far to the recorder. */
XP_MUST_USE struct xp_error *xp_record_files_store(struct xp_record_files *files,
						   struct xp_recorder *recorder);
