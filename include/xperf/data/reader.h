/* Reads perf.data as a record stream: a file, a pipe, or a directory of `perf record --threads`. */
#pragma once

#include "xperf/data/pipeline.h"

struct xp_reader;

/*
 * The path "-" is standard input. Unless forced, a file is refused that belongs to neither this
 * user nor root. On success the events and the environment are known, also for a pipe.
 */
XP_MUST_USE struct xp_error *xp_reader_open(const char *path, bool force, struct xp_reader **out);
/* Also releases the batches that are still held. */
void xp_reader_close(struct xp_reader *reader);

/* Takes the stages that the records are to pass. It has none at first. */
struct xp_pipeline *xp_reader_pipeline(struct xp_reader *reader);
/* What leaves those. */
struct xp_stream *xp_reader_stream(struct xp_reader *reader);

/*
 * Touching a mapped file that has shrunk raises SIGBUS. Call this from the handler: if the address
 * is the reader's, it puts zeros there and returns true, and the recording ends as incomplete.
 */
bool xp_reader_absorb_fault(struct xp_reader *reader, void *address);
