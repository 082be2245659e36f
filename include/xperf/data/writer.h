/*
 * Writes perf.data that perf 6.1 and later read. The calls come in this order:
 *
 *	create, begin, add (the start-up records), end_startup, commit,
 *	any number of add, end_round and flush, finish, destroy
 *
 * Whatever was flushed survives a kill. After a failed write every call fails in the same way, and
 * the file stays readable as far as it is whole. The caller ignores SIGPIPE and SIGXFSZ.
 */
#pragma once

#include "xperf/data/stream.h"

#define XP_MAX_COMPRESSION_LEVEL 22

struct xp_writer_options {
	const char *path;      /* "-" is standard output */
	bool pipe;	       /* use the pipe format even for a regular file */
	bool directory;	       /* the path becomes a directory, with the file as `data` */
	int compression_level; /* zstd's; 0 for none */
};

struct xp_writer_totals {
	uint64_t file_bytes;
	uint64_t before_compression, after_compression; /* of the records that were compressed */
	unsigned int restarts;
};

struct xp_writer;

/* Creates the file under a temporary name; an earlier one stays as it is until the commit. */
XP_MUST_USE struct xp_error *xp_writer_create(const struct xp_writer_options *options,
					      struct xp_writer **out);
/* Removes a file that was never committed. */
void xp_writer_destroy(struct xp_writer *writer);

/*
 * The recording has its events, ids, groups, environment and tracing data by now, and outlives the
 * writer. Binaries and sample times may be added to it until the finish.
 */
XP_MUST_USE struct xp_error *xp_writer_begin(struct xp_writer *writer,
					     const struct xp_recording *recording);
/* Whole records. They are buffered. */
XP_MUST_USE struct xp_error *xp_writer_add(struct xp_writer *writer, const void *records,
					   size_t size);
/*
 * In place of add, for a batch that was read from the recording. It leaves out what the writer
 * says itself about that, and a pipe first gets the binaries that have been added.
 */
XP_MUST_USE struct xp_error *xp_writer_copy(struct xp_writer *writer, const struct xp_batch *batch);
/* Writes FINISHED_INIT and flushes. Compression starts here. */
XP_MUST_USE struct xp_error *xp_writer_end_startup(struct xp_writer *writer);
/* Gives the file its name, and an earlier one the name PATH.old. For once the workload runs. */
XP_MUST_USE struct xp_error *xp_writer_commit(struct xp_writer *writer);
/* After each pass over all rings. A pipe gets a marker for one idle pass, and a file for none. */
XP_MUST_USE struct xp_error *xp_writer_end_round(struct xp_writer *writer);
/* Hands everything added to the kernel. Cheap when there is nothing new. */
XP_MUST_USE struct xp_error *xp_writer_flush(struct xp_writer *writer);
/* Adds to the build-ids that the recording lists in the header of this one file. */
void xp_writer_list_binary(struct xp_writer *writer, const struct xp_recorded_binary *binary);
/* Writes the end mark and the features, and commits if that was not done. */
XP_MUST_USE struct xp_error *xp_writer_finish(struct xp_writer *writer);

/*
 * If a write to a regular file has failed for lack of room: empties the file, for a new begin, and
 * returns how many bytes of records did fit, before compression. Otherwise 0.
 */
uint64_t xp_writer_restart(struct xp_writer *writer);

/*
 * Renames a regular file to its path with a suffix, at any time; that also commits it. A name that
 * is taken fails with EEXIST, unless it is to be replaced. A link there is never followed.
 */
XP_MUST_USE struct xp_error *xp_writer_move(struct xp_writer *writer, const char *suffix,
					    bool replace);
/* Where it was last moved to, or NULL. */
const char *xp_writer_path(const struct xp_writer *writer);

bool xp_writer_is_pipe(const struct xp_writer *writer);
struct xp_writer_totals xp_writer_totals(const struct xp_writer *writer);
