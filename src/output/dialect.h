/*
 * Under the name `perf`, xperf speaks perf's dialect wherever its own output differs in a way that
 * programs notice. Documentation/xperf-as-perf.md has the same table as dialect.c.
 */
#pragma once

#include <stdbool.h>

struct xp_dialect {
	const char *program; /* in the version and in record's summary */
	const char *version;
	const char *trace_output;  /* without -o; NULL for standard output */
	bool bare_summary;	   /* record's does not name the default event */
	bool locks_on_stderr;	   /* the table of lock contention, without --output */
	bool perf_features;	   /* version --build-options names perf's features */
	bool perf_list_keys;	   /* list --json */
	bool perf_annotation;	   /* annotate --stdio */
	bool places_tool_events;   /* stat shows them under the first CPU, core and so on */
	bool unquoted_padding;	   /* of the time and of "summary", in stat's CSV */
	bool notices_among_counts; /* also where stat's CSV or JSON shares their stream */
};

/* By the name that the program was started under. */
void xp_dialect_choose(const char *program_path);
const struct xp_dialect *xp_dialect(void);
