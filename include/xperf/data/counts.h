/*
 * The files of `stat record`: raw counts in perf's records, a round for each interval. Messages
 * add what perf's lack: files, metrics, cgroups and groups of instances.
 */
#pragma once

#include "xperf/count/meter.h"
#include "xperf/data/stream.h"
#include "xperf/metric/metric.h"

/* What was counted, and how it is shown. */
struct xp_count_setup {
	struct xp_evlist *events;
	struct xp_metrics *metrics;
	struct xp_meter_options *options;
	uint32_t interval_ms; /* or 0 */
};

enum xp_count_span {
	XP_COUNTS_INTERVAL,
	XP_COUNTS_TOTAL, /* of a run, also after its intervals */
};

struct xp_count_writer;

/* "-" is standard output. Destroy it even after a failure. */
XP_MUST_USE struct xp_error *xp_count_writer_create(const char *path, struct xp_count_writer **out);
void xp_count_writer_destroy(struct xp_count_writer *writer);
/* For once the meter is open. It and what the setup points to must outlast the writer. */
XP_MUST_USE struct xp_error *xp_count_writer_begin(struct xp_count_writer *writer,
						   const struct xp_count_setup *setup,
						   const struct xp_meter *meter,
						   char *const *command_line);
/* Gives the file its name, and an earlier one the name PATH.old. */
XP_MUST_USE struct xp_error *xp_count_writer_commit(struct xp_count_writer *writer);
/* Takes the readings that the meter has just given. The total completes the file. */
XP_MUST_USE struct xp_error *xp_count_writer_add(struct xp_count_writer *writer,
						 enum xp_count_span span,
						 const struct xp_readings *readings);

/* A zeroed one is closed. */
struct xp_count_reader {
	struct xp_count_setup setup;
	struct xp_cpus cpus; /* empty where threads were counted */
	XP_VEC(int) tids;
	struct xp_strings thread_labels;
	bool keeps_every_count; /* also those that stand in for files and times; for the caller to
				   set */

	/* Of the latest span. */
	enum xp_count_span span;
	bool has_round; /* false for the total that follows intervals */
	uint64_t round_ns;
	struct xp_raw_counts counts; /* of counters; in perf's files also of tool events */
	struct xp_readings others;   /* the times, and the readings of files and tool events */

	struct xp_count_parser *parser;
};

/*
 * Reads up to the first counts, and fills in the setup's events, metrics and options, which are
 * empty. The options' topology is left to the caller. Close it even after a failure.
 */
XP_MUST_USE struct xp_error *xp_count_reader_open(struct xp_count_reader *reader,
						  struct xp_stream *stream,
						  const struct xp_count_setup *setup);
void xp_count_reader_close(struct xp_count_reader *reader);
/* Reads the next span, if there is one. The last is a total, even in a file that was cut short. */
XP_MUST_USE struct xp_error *xp_count_reader_next(struct xp_count_reader *reader, bool *found);
