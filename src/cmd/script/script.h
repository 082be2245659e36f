/* The options of `script`, the state of its run, and its parts. */
#pragma once

#include "cli/input.h"
#include "cmd/script/fields.h"
#include "output/escape.h"
#include "output/file.h"
#include "output/json.h"
#include "output/raw_dump.h"
#include "output/records.h"
#include "view/filters.h"
#include "xperf/analysis/visitor.h"
#include "xperf/arch/arch.h"
#include "xperf/base/digits.h"
#include "xperf/base/map.h"
#include "xperf/data/payload.h"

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
	bool dump;
	bool header, header_only, detailed_header;
};

XP_MUST_USE struct xp_error *xp_script_run(const struct xp_script_options *options,
					   struct xp_notices *notices);

/* How the lines of one event look. */
struct xp_script_layout {
	const struct xp_recorded_event *event;
	uint32_t fields;
	uint32_t own_style, link_style;
	bool chosen; /* by --event */
	bool with_chain;
	struct xp_buf label;
	struct xp_payload_format *format; /* NULL if there is none */
	bool format_sought;

	/* For --per-event-dump. */
	struct xp_output_file dump;
	char *dump_path; /* NULL until the event has a sample */
	uint64_t samples_dumped;
};

struct xp_script {
	const struct xp_script_options *options;
	const struct xp_recording *recording;
	struct xp_input input;
	const struct xp_arch *arch;
	struct xp_notices *notices;
	struct xp_visitor visitor;
	struct xp_printer *printer;		 /* that samples are handed over to at present */
	XP_VEC(struct xp_script_layout) layouts; /* by event */
	struct xp_buf out, scratch;
	struct xp_json json;	 /* writes to `out` */
	struct xp_raw_dump dump; /* likewise */

	struct xp_payloads *payloads; /* made when first needed */
	uint64_t base_time;	      /* for --reltime and --deltatime */
	size_t next_poll;
	uint64_t samples_listed, rounds_listed;
	bool switched_off;

	/*
	 * Text that many lines repeat. Without these, the benchmark's `script` takes 14% longer,
	 * `-F tod,ip` 2.5 times as long, and `-F data_src` 4.6 times.
	 */
	struct xp_task_text {
		const struct xp_thread_state *state;
		uint64_t ids, style;
		struct xp_buf text;
	} tasks[256];
	struct {
		uint64_t value;
		struct xp_buf text;
	} period;
	struct {
		time_t second;
		char text[32];
	} date;
	XP_MAP(uint64_t, char *) data_sources;
	size_t data_source_width;

	uint64_t damaged_payloads;
};

/* run.c */
void xp_script_deinit(struct xp_script *script);
void xp_script_plan_layouts(struct xp_script *script);
/* The visitor's current record. */
XP_MUST_USE struct xp_error *xp_script_list_current(struct xp_script *script);
/* What is due when the visitor has no more records, for now or at all. */
void xp_script_list_pause(struct xp_script *script, bool ended);
void xp_script_put_sample(struct xp_script *script, struct xp_script_layout *layout,
			  uint64_t period);

/* printers.c: reads the recording to its end, and writes what the steps above make of it. */
XP_MUST_USE struct xp_error *xp_script_list_records(struct xp_script *script);
/* Leaves the current sample to another thread, if it can be printed there. */
bool xp_script_hand_over(struct xp_script *script, struct xp_script_layout *layout);

/* lead.c: what starts the line of the current record, in text or JSON. */
void xp_script_put_lead(struct xp_script *script, const struct xp_script_layout *layout,
			const char *type);
void xp_script_put_time(struct xp_script *script, uint32_t fields, uint64_t time);
/* Escaped, and filled up to the width on the left. */
void xp_put_name(struct xp_buf *out, const char *name, size_t width);

/* frames.c: the visitor's describer, whose context is the script. */
enum xp_frame_form {
	XP_FORM_OWN,				   /* what follows a sample's address */
	XP_FORM_LINK = XP_STYLE_FIRST_FREE,	   /* the lines of a call chain's frame */
	XP_FORM_BRANCH = XP_STYLE_FIRST_FREE << 1, /* one end of a branch */
	/* Like the first, but a uint32_t precedes the text: where the offset goes in it, or 0. */
	XP_FORM_FUNCTION = XP_STYLE_FIRST_FREE << 2,
};

uint32_t xp_script_style(uint32_t fields, enum xp_frame_form form);
void xp_script_describe(void *context, const struct xp_named_frame *frame, struct xp_buf *out);

/* code.c: the sample's own frame, its call chain and its branches, in text or JSON. */
enum xp_wanted_code xp_script_wanted_code(const struct xp_script *script,
					  const struct xp_script_layout *layout);
void xp_script_put_code(struct xp_script *script, const struct xp_script_layout *layout);
void xp_script_put_branches(struct xp_script *script, uint32_t fields);

/* payloads.c: what a tracepoint or a BPF program put in the sample, in text or JSON. */
void xp_script_put_trace(struct xp_script *script, struct xp_script_layout *layout);
/* Whether it takes nothing but the sample to print that. */
bool xp_script_trace_stands_alone(struct xp_script *script, struct xp_script_layout *layout);
void xp_script_put_bpf_output(struct xp_script *script);

/* text.c and json.c: a whole sample. */
void xp_script_sample_text(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period);
void xp_script_sample_json(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period);

/* record_lines.c: another record, if its kind was asked for. */
bool xp_script_shows_record(const struct xp_script_options *options, uint32_t type);
void xp_script_put_record(struct xp_script *script, const struct xp_script_layout *layout);

/* polls.c: the readings of files up to that time. */
void xp_script_put_polls(struct xp_script *script, uint64_t until);

/* In place of all the above, for a file of `stat record`. */
XP_MUST_USE struct xp_error *xp_script_list_counts(struct xp_script *script);
