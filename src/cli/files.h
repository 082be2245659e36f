/* The options that make files into events: -f, -F and --file-interval. */
#pragma once

#include "cli/options.h"
#include "xperf/event/file.h"

struct xp_evlist;

struct xp_file_spec {
	const char *text; /* from the command line */
	enum xp_file_kind kind;
};

/* A zeroed one is empty. */
struct xp_file_options {
	XP_VEC(struct xp_file_spec) specs;
	int interval_ms; /* 0 for the default */
};

void xp_file_options_deinit(struct xp_file_options *options);

/* For a command in which perf owns the letter: pass on each value that is not valid for perf. */
void xp_file_options_add(struct xp_file_options *options, enum xp_file_kind kind, const char *spec);

/* How often to poll. */
uint64_t xp_file_options_interval_ns(const struct xp_file_options *options);

/* Appends an evsel for each file. For the example, which may be NULL, see file.h. */
XP_MUST_USE struct xp_error *xp_file_options_append(const struct xp_file_options *options,
						    const struct xp_file_scope *example,
						    struct xp_evlist *evlist);

xp_option_parser xp_option_parse_level_file, xp_option_parse_delta_file;

/* clang-format off */
/* A letter is 0 where the command has a row of its own for it. */
#define XP_OPT_FILES_AS(level_letter, delta_letter, options) \
	XP_OPT_CALL(level_letter, "file", xp_option_parse_level_file, \
		    XP_TYPED(struct xp_file_options, options), "SPEC", \
		    "watch the level in a file: PATH[,key=K][,field=N][,name=...]"), \
	XP_OPT_CALL(delta_letter, "delta-file", xp_option_parse_delta_file, options, "SPEC", \
		    "count the change of the running total in a file"), \
	XP_OPT_INT(0, "file-interval", &(options)->interval_ms, 1, INT32_MAX, "MS", \
		   "poll the files this often (default: 100)")
#define XP_OPT_FILES(options) XP_OPT_FILES_AS('f', 'F', options)
/* clang-format on */
