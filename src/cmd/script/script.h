/* The state of a run of `script`, and its parts. */
#pragma once

#include "cmd/script/put.h"
#include "cmd/script/sites.h"
#include "output/json.h"
#include "xperf/data/payload.h"
#include "xperf/hist/hist.h"
#include "xperf/profile/data_places.h"
#include "xperf/profile/sequence.h"

/* How the lines of one event look. */
struct xp_script_layout {
	const struct xp_recorded_event *event;
	uint32_t fields;
	bool chosen; /* by --event */
	bool with_chain;
	struct xp_buf label;
	struct xp_payload_format *format; /* NULL if there is none */
	bool format_sought;
};

struct xp_script {
	const struct xp_script_settings *settings;
	const struct xp_recording *recording;
	const struct xp_input *input;
	const struct xp_arch *arch;
	struct xp_notices *notices;
	struct xp_sequence sequence;
	struct xp_machine *machine;
	struct xp_moment moment;
	XP_VEC(struct xp_script_layout) layouts; /* by event */
	struct xp_buf out, scratch;
	struct xp_json json; /* writes to `out` */

	struct xp_sites sites;
	struct xp_chain chain;
	struct xp_data_places data_places;
	struct xp_payloads *payloads; /* made when first needed */
	uint64_t base_time;	      /* for --reltime and --deltatime */
	size_t next_poll;

	/* The text of recent threads, of the latest line's second of the day, and of data sources.
	 */
	struct xp_task_text {
		const struct xp_thread_state *state;
		uint64_t ids, style;
		struct xp_buf text;
	} tasks[256];
	struct {
		time_t second;
		char text[32];
	} date;
	struct xp_keyset sources;
	struct xp_strings source_texts;
	size_t source_width;

	struct xp_flaws flaws;
	XP_VEC(uint64_t) unnamed; /* samples by object */
	enum xp_chain_source chain_source;
	uint64_t damaged_payloads;
};

/* lead.c: what starts the line of the present moment, in text or JSON. */
void xp_script_put_lead(struct xp_script *script, const struct xp_script_layout *layout,
			const char *type);
void xp_script_put_time(struct xp_script *script, uint32_t fields, uint64_t time);

/* code.c: the sample's own place, its call chain and its branches, in text or JSON. */
struct xp_frame xp_script_own_frame(struct xp_script *script);
/* Starts loading its text, which is seldom in the CPU's cache, while the line's start is written.
 */
void xp_script_expect_code(struct xp_script *script, const struct xp_script_layout *layout);
void xp_script_put_code(struct xp_script *script, const struct xp_script_layout *layout);
void xp_script_put_branches(struct xp_script *script, uint32_t fields);

/* payloads.c: what a tracepoint or a BPF program put in the sample, in text or JSON. */
void xp_script_put_trace(struct xp_script *script, struct xp_script_layout *layout);
void xp_script_put_bpf_output(struct xp_script *script);

/* text.c and json.c: a whole sample. */
void xp_script_sample_text(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period);
void xp_script_sample_json(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period);

/* records.c: another record, if its kind was asked for. */
bool xp_script_shows_record(const struct xp_script_settings *settings, uint32_t type);
void xp_script_put_record(struct xp_script *script, const struct xp_script_layout *layout);

/* polls.c: the readings of files up to that time. */
void xp_script_put_polls(struct xp_script *script, uint64_t until);
