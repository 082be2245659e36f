/*
 * From const options and an input to rows. The steps are init, open (or xp_input_attach() on
 * `input`), prepare and compute. Several reports can share one set of options.
 */
#pragma once

#include "view/options.h"
#include "xperf/hist/metric_columns.h"

struct xp_report;

/* What a format shows, which decides what is summed. */
enum xp_report_shape {
	XP_SHAPE_TABLES,      /* for people: call graphs by default, and groups side by side */
	XP_SHAPE_DATA,	      /* for programs: every breakdown, and call graphs on request */
	XP_SHAPE_STACKS,      /* stacks by command, and by host or file if asked */
	XP_SHAPE_FLAME_GRAPH, /* a flat table, and the stacks of all its rows */
};

typedef struct xp_error *xp_report_step(struct xp_report *report, struct xp_notices *notices);

/* export/formats.h lists them. */
struct xp_report_format {
	enum xp_report_shape shape;
	bool writes_file; /* to the options' output_path */
	bool interactive; /* stays open, so binaries may be replaced meanwhile */
	bool draws_histograms;
	bool reads_samples;	 /* `write` reads the input itself, and no rows are made */
	xp_report_step *prepare; /* adds to the profile's options; may be NULL */
	xp_report_step *write;
};

/* What the options ask for, fitted to what the recording holds and to the terminal. */
struct xp_report_layout {
	const char *title; /* where the samples are not what the command suggests */
	const char *sort, *fields, *default_sort, *default_measures;
	bool by_weight;	    /* a sample counts as its latency */
	bool has_mem_time;  /* in memory mode. Each event's heading then takes the title's place */
	size_t line_width;  /* where the output is no terminal; 0 for no limit */
	uint64_t most_rows; /* in a table of text; 0 for no limit */
	struct xp_strings lists; /* owns those of the texts that were composed */
};

/* It holds pointers to itself, so it must not be moved. */
struct xp_report {
	const struct xp_report_options *options;
	const struct xp_report_format *format;
	struct xp_input input;
	struct xp_report_layout layout;
	struct xp_metric_columns metrics;
	struct xp_query query;
	struct xp_wall wall;	     /* if the options ask for it */
	struct xp_timeline timeline; /* while the next two are made, if they are needed */
	struct xp_parallelism parallelism;
	struct xp_critical_path path;
	struct xp_profile_options profile_options;
	struct xp_profile *profile;
	struct xp_hist *hist;
	const char *live_lines; /* of top: comment lines to stand above the rows */
};

void xp_report_init(struct xp_report *report, const struct xp_report_options *options,
		    const struct xp_report_format *format);
/* Also takes a zeroed report. */
void xp_report_deinit(struct xp_report *report);
#define XP_AUTO_REPORT XP_AUTO(xp_report_deinit)

/* The path is as in struct xp_input_options. */
XP_MUST_USE struct xp_error *xp_report_open(struct xp_report *report, const char *path);
/* Any number of recordings as one: see cli/input_set.h. */
XP_MUST_USE struct xp_error *xp_report_open_all(struct xp_report *report,
						const struct xp_input_names *names,
						struct xp_notices *notices);
/* Makes the query and the profile's options, and checks them against the recording. */
XP_MUST_USE xp_report_step xp_report_prepare;
/* Reads the recording to its end, and makes the rows. */
XP_MUST_USE xp_report_step xp_report_compute;

bool xp_report_shows(const struct xp_report *report, const struct xp_hist_event *event);
/* For a format that holds one event: the first with samples, or NULL. */
const struct xp_hist_event *xp_report_single_event(const struct xp_report *report,
						   struct xp_notices *notices);

/* Of -s or -F, where a leading + adds to the default. */
static inline bool xp_list_replaces_default(const char *list)
{
	return list && *list != '+';
}
