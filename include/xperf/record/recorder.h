/*
 * Stores a live record stream, passing it through a chain of stages on the way to the file.
 *
 *	create, begin (the start-up records), commit, any drain and switch, finish, destroy
 */
#pragma once

#include "xperf/data/stream.h"
#include "xperf/data/writer.h"
#include "xperf/system/target.h"

/*
 * A file gets its dated name only once it is whole, so whoever watches for those may take it. They
 * watch for NAME.*, so this has no dot.
 */
#define XP_CLOSING_SUFFIX "-closing"

/* A zeroed one gives a single file. */
struct xp_long_run {
	bool switches;	       /* xp_recorder_switch() may be called; it always may with a window */
	bool dated;	       /* the last file gets a dated name, as those before it do */
	uint64_t file_bytes;   /* switch when a file has this size; or 0 */
	uint64_t window_bytes; /* keep only this much, in memory, until a switch or the end; or 0 */
};

/* Whether a file may start in mid-run. */
static inline bool xp_is_in_parts(const struct xp_long_run *long_run)
{
	return long_run->switches || long_run->window_bytes;
}

struct xp_recorder_options {
	struct xp_writer_options output;
	struct xp_long_run long_run;
	bool no_build_ids;
	bool no_symbols;
	bool exclude_self;		 /* from tracepoints */
	pid_t file_reader;		 /* the process that is excluded with it, or 0 */
	const struct xp_target *off_cpu; /* whose waits are to be stored, or NULL */
	const char *off_cpu_cgroup;	 /* that they have to be in, or NULL */
	uint64_t off_cpu_threshold_ns;
	bool only_used_cgroups;		  /* are named in the file */
	char *const *command_line;	  /* to be stored; ends with NULL */
	const struct xp_strings *metrics; /* definitions to be stored, or NULL */
	const struct xp_file_log *files;  /* the series whose polls are to come, or NULL */
};

/* Of the whole run. */
struct xp_recorder_totals {
	uint64_t samples;
	uint64_t bytes;
	uint64_t unfinished_bytes; /* of those, in the open file and in one that is closing */
};

struct xp_finished_file {
	char *path;
	uint64_t samples;
	struct xp_writer_totals written;
	bool dated;
};

struct xp_recorder;

/* Creates the file under a temporary name. */
XP_MUST_USE struct xp_error *xp_recorder_create(const struct xp_recorder_options *options,
						struct xp_notices *notices,
						struct xp_recorder **out);
void xp_recorder_destroy(struct xp_recorder *recorder);

/* Stores the stream's description and what it has queued. The stream outlives the recorder. */
XP_MUST_USE struct xp_error *xp_recorder_begin(struct xp_recorder *recorder,
					       struct xp_stream *stream);
/* Gives the file its name. Until then an earlier recording stays as it is. */
XP_MUST_USE struct xp_error *xp_recorder_commit(struct xp_recorder *recorder);
/* Records that come from no ring, such as polls. The next drain makes them safe. */
XP_MUST_USE struct xp_error *xp_recorder_add_messages(struct xp_recorder *recorder,
						      const struct xp_buf *records);
/*
 * The events have just been started, or paused. After a pause the stream has queued all that they
 * wrote; after a start, nothing yet.
 */
XP_MUST_USE struct xp_error *xp_recorder_enable(struct xp_recorder *recorder, bool enabled);
/* Stores what the stream has queued, so that it survives a kill. */
XP_MUST_USE struct xp_error *xp_recorder_drain(struct xp_recorder *recorder);
/*
 * Ends the file after what has been drained, and starts another that stands alone; or writes the
 * window and empties it. Later drains complete that, without waiting.
 */
XP_MUST_USE struct xp_error *xp_recorder_switch(struct xp_recorder *recorder);
XP_MUST_USE struct xp_error *xp_recorder_finish(struct xp_recorder *recorder);

struct xp_recorder_totals xp_recorder_totals(const struct xp_recorder *recorder);
/* Takes the next file that has become whole, if there is one. The caller frees its path. */
bool xp_recorder_next_file(struct xp_recorder *recorder, struct xp_finished_file *out);
