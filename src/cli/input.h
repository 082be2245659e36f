/* The options of every command that reads a recording, and the recording once it is open. */
#pragma once

#include "cli/input_names.h"
#include "cli/shrinking.h"
#include "xperf/data/event_name.h"
#include "xperf/data/lookahead.h"
#include "xperf/profile/profile.h"

struct xp_input_options {
	const char *path; /* NULL for standard input if data is piped in, and else perf.data */
	struct xp_input_names names; /* in its place, for a command that takes several */
	bool force;
	struct xp_symbolizer_options symbols;
};

struct xp_time_options {
	const char *ranges, *when;
};

/* clang-format off */
#define XP_OPT_FORCE(options) \
	XP_OPT_FLAG('f', "force", &(options)->force, "read a file that another user owns")
#define XP_OPT_ONE_INPUT(options, help) \
	XP_OPT_CALL('i', "input", xp_input_parse_one, XP_TYPED(const char *, &(options)->path), \
		    "FILE", help)
#define XP_OPT_INPUT(options) \
	XP_OPT_ONE_INPUT(options, "the recording to read; - is standard input (default: perf.data)"), \
	XP_OPT_FORCE(options)
#define XP_OPT_INPUTS(options) \
	XP_OPT_CALL('i', "input", xp_input_parse_names, &(options)->names, "FILE", \
		    "the recording to read (default: perf.data); - is standard input; " \
		    "several, or a quoted glob, are read as one"), \
	XP_OPT_FORCE(options)

#define XP_OPT_SYMBOLS(options) \
	XP_OPT_HEADING("Names"), \
	XP_OPT_STRING('k', "vmlinux", &(options)->symbols.vmlinux, "FILE", "the kernel's image"), \
	XP_OPT_STRING(0, "kallsyms", &(options)->symbols.kallsyms, "FILE", \
		      "a copy of the recorded machine's /proc/kallsyms"), \
	XP_OPT_STRING(0, "symfs", &(options)->symbols.symfs, "DIR", "look for binaries under DIR"), \
	XP_OPT_FLAG(0, "no-demangle", &(options)->symbols.no_demangle, "show linkage names"), \
	XP_OPT_IGNORED(0, "demangle-kernel", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "ignore-vmlinux", XP_VALUE_NONE)

#define XP_OPT_TIMES(options) \
	XP_OPT_STRING(0, "time", &(options)->ranges, "RANGES", \
		      "only these times: START,END in seconds or as 09:30,09:45; 10%-20% or 10%/2"), \
	XP_OPT_STRING(0, "when", &(options)->when, "FORMULA", \
		      "only the times at which a formula over the recorded files held")
/* clang-format on */

/*
 * An open recording, or a set of them. Any number can be open at once. It holds pointers to itself,
 * so it must not be moved or copied. A zeroed one is closed.
 */
struct xp_input {
	const char *path;	  /* NULL for a live stream */
	struct xp_input_set *set; /* of several recordings, whose stream is then empty; or NULL */
	struct xp_stream *stream;
	struct xp_recording *recording;
	struct xp_symbolizer *symbolizer;
	const struct xp_time_spans *times;   /* those to keep, or NULL for all */
	struct xp_sample_times sample_times; /* after xp_input_look_ahead() */

	/* Of a set, once it is read: the times of --when, summed over its members. */
	double held_ns;

	/* Private. */
	bool force, is_member;
	struct xp_strings paths;
	struct xp_guarded_reader file;
	bool looked_ahead;
	struct xp_time_spans chosen_times;
};

XP_MUST_USE struct xp_error *xp_input_open(struct xp_input *input,
					   const struct xp_input_options *options);
/* Without a symbolizer, for a command that names no addresses. */
XP_MUST_USE struct xp_error *xp_input_open_records(struct xp_input *input,
						   const struct xp_input_options *options);
/* The part of that which any thread may do. */
XP_MUST_USE struct xp_error *xp_input_open_file(struct xp_input *input, const char *path,
						bool force);
/* Reads a live stream in place of a file. The stream must outlive the input. */
XP_MUST_USE struct xp_error *xp_input_attach(struct xp_input *input,
					     const struct xp_input_options *options,
					     struct xp_stream *stream);
void xp_input_close(struct xp_input *input);
/* The same, as a callback. */
void xp_input_release(void *input);
#define XP_AUTO_INPUT XP_AUTO(xp_input_close)

/* Suits the allocator to the size of the files. Opening an input does this. */
void xp_prepare_to_read(const char *const *paths, size_t count);

/* The stage sees all records if nothing has been read yet. The input destroys it. */
void xp_input_add_stage(struct xp_input *input, struct xp_stage *stage);
/* Takes the whole input through the stages. The stream still yields all of it. */
XP_MUST_USE struct xp_error *xp_input_look_ahead(struct xp_input *input);

/* These two may read the whole file ahead, so call them before anything else reads the stream. */
XP_MUST_USE struct xp_error *xp_input_choose_times(struct xp_input *input,
						   const struct xp_time_options *options,
						   struct xp_notices *notices);
/* From the first sample to the last. */
XP_MUST_USE struct xp_error *xp_input_sample_times(struct xp_input *input,
						   struct xp_time_span *out);

/* Fails for a set whose times cannot be put on one clock. */
XP_MUST_USE struct xp_error *xp_input_check_clock(const struct xp_input *input);
/* The same, after skipping the members that are in the way. Says so if the clock is a new one. */
XP_MUST_USE struct xp_error *xp_input_need_clock(struct xp_input *input,
						 struct xp_notices *notices);

/* Whether a second input on its path would see the same records. */
bool xp_input_can_reopen(const struct xp_input *input);

/* Fails for a file of `perf stat record`. */
XP_MUST_USE struct xp_error *xp_check_holds_samples(const struct xp_recording *recording);
