#pragma once

#include "xperf/analysis/visitor.h"
#include "xperf/base/map.h"
#include "xperf/hist/flaws.h"
#include "xperf/profile/data_locations.h"

/* Bits of a style that only the visitor sets. */
enum {
	XP_STYLE_INLINED = 1 << 3,
	/* The frame is the byte before a return address, and that address is to be shown. */
	XP_STYLE_AFTER_CALL = 1 << 4,
	XP_STYLE_UNDESCRIBED = 1 << 5, /* for the filters alone */
};

struct xp_frame_key {
	uint64_t offset, address;
	uint32_t object, style;
};

/* All that later samples need of a frame, so that none of them compares a name. */
struct xp_known_frame {
	const char *description;
	uint32_t size;
	bool named : 1;
	bool chosen : 1; /* by all filters on code but --symbols */
	bool listed : 1; /* by --symbols */
	bool starts_thread : 1, in_libc : 1, in_user_code : 1, stops_chain : 1;
	bool in_python_loop : 1, is_python_function : 1;
};

struct xp_visitor_state {
	const struct xp_visitor_options *options;
	const struct xp_recording *recording;
	struct xp_sequence sequence;
	struct xp_deltas deltas;
	struct xp_delta own_period;

	const struct xp_time_spans *times;
	struct xp_cpus cpus;
	int64_t socket;
	XP_VEC(uint64_t) addresses; /* among the symbols */
	bool filters_code;

	struct xp_describer describer;
	XP_MAP(struct xp_frame_key, struct xp_known_frame) frames;
	struct xp_arena descriptions;
	size_t described_bytes;
	size_t stored_symbols; /* as many as the recording had when the frames were named */
	struct xp_buf path, scratch;
	struct xp_chain chain;
	struct xp_described_chain described_chain;
	struct xp_data_locations data_locations;

	bool counted; /* whether the flaws include the current sample */
	struct xp_flaws flaws;
	uint64_t unexamined;	  /* chains since the last in which a hidden caller was sought */
	XP_VEC(uint64_t) unnamed; /* samples by object */
	enum xp_chain_source chain_source;
	bool saw_python_function;
};

/* filter.c */
XP_MUST_USE struct xp_error *xp_visitor_prepare_filters(struct xp_visitor_state *state);
bool xp_visitor_chooses_sample(struct xp_visitor *visitor);
bool xp_visitor_chooses_record(struct xp_visitor *visitor);
void xp_visitor_judge_frame(const struct xp_filter_options *filters,
			    const struct xp_named_frame *frame, struct xp_known_frame *known);

/* frames.c */
struct xp_frame xp_visitor_own_frame(struct xp_visitor *visitor);
struct xp_known_frame xp_visitor_find_frame(struct xp_visitor *visitor, uint32_t style,
					    struct xp_frame frame, uint64_t address);
