/* What the options of `script` ask for. */
#pragma once

#include "cli/input.h"
#include "cmd/script/fields.h"
#include "view/filters.h"
#include "xperf/analysis/visitor.h"

/* The kinds of record that can be listed between the samples. */
enum xp_record_kind {
	XP_RECORDS_TASK,
	XP_RECORDS_MMAP,
	XP_RECORDS_SWITCH,
	XP_RECORDS_LOST,
	XP_RECORDS_NAMESPACE,
	XP_RECORDS_CGROUP,
	XP_RECORDS_BPF,
	XP_RECORDS_TEXT_POKE,
	XP_RECORDS_OTHER, /* only with all the rest */
	XP_RECORD_KINDS,
};

enum xp_time_base {
	XP_TIME_RECORDED,
	XP_TIME_SINCE_FIRST,
	XP_TIME_SINCE_PREVIOUS,
};

struct xp_script_options {
	struct xp_input_options input;
	struct xp_visitor_options samples;
	struct xp_time_options times;
	const char *event;
	const char *switch_on, *switch_off;
	bool show_on_off;

	struct xp_field_choices fields;
	bool json, nanoseconds, latency_format, full_paths, per_event;
	enum xp_time_base time_base;
	bool hide_chains;

	bool show_records[XP_RECORD_KINDS], show_all_records, show_rounds, show_files;
	bool header, header_only, detailed_header;
};

XP_MUST_USE struct xp_error *xp_script_run(const struct xp_script_options *options,
					   struct xp_notices *notices);
