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

/* Where a sample was taken lately. Zeroed, it matches nothing. */
struct xp_recent_place {
	uint64_t offset;
	uint32_t object;
	uint32_t function; /* 1 + its index among the known frames */
};

/* Spares most samples the search for a symbol, which may take a lock. */
struct xp_recent_places {
	struct xp_recent_place *items; /* by hash */
	size_t count;		       /* 0 or a power of two */
	size_t misses;
};

struct xp_handed_sample {
	uint64_t period;
	struct xp_thread_state *state; /* only to tell it from others */
	const char *comm;
	struct xp_frame frame;
	uint32_t event;
	uint32_t record; /* the offset of its copy */
	uint32_t first_link, link_count;
	enum xp_cut cut;
};

struct xp_handed_object {
	struct xp_object object; /* zeroed if it is not copied yet */
	uint32_t style;		 /* that it was made ready for */
};

/* What a follower has in place of a machine. */
struct xp_handed {
	XP_VEC(struct xp_handed_sample) samples;
	XP_VEC(struct xp_chain_link) links;
	struct xp_buf records;
	XP_VEC(struct xp_handed_object) objects;
	const struct xp_handed_sample *current;
	size_t next;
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
	struct xp_recent_places recent;
	struct xp_arena descriptions;
	size_t described_bytes;
	size_t name_changes; /* how many there had been when the frames were named */
	struct xp_buf path, scratch;
	struct xp_named_functions functions; /* scratch too */
	struct xp_chain chain;
	struct xp_described_chain described_chain;
	struct xp_data_locations data_locations;
	struct xp_handed handed;

	bool counted; /* whether the flaws include the current sample */
	struct xp_flaws flaws;
	uint64_t chains;	  /* that may hide a caller */
	uint64_t unexamined;	  /* chains since the last in which a hidden caller was sought */
	XP_VEC(uint64_t) unnamed; /* samples by object */
	enum xp_chain_source chain_source;
	bool saw_python_function;
};

/* Beyond these all frames are forgotten, so that memory has a bound whatever the input. */
enum {
	XP_MOST_DESCRIBED_BYTES = 32 << 20,
	XP_MOST_FRAMES = 1 << 20,
	XP_FOLLOWER_SHARE = 2, /* each of several followers has this part */
};

void xp_visitor_forget_frames(struct xp_visitor_state *state);

static inline struct xp_recent_place *xp_recent_place_of(const struct xp_recent_places *recent,
							 struct xp_frame frame)
{
	return &recent->items[xp_hash_mix(frame.object, frame.offset) & (recent->count - 1)];
}

static inline void xp_visitor_bound_frames(struct xp_visitor_state *state, size_t share)
{
	if (XP_UNLIKELY(state->described_bytes > XP_MOST_DESCRIBED_BYTES / share ||
			state->frames.count > XP_MOST_FRAMES / share))
		xp_visitor_forget_frames(state);
}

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
/* Counts what the chain that was resolved last lacks at either end. */
void xp_visitor_count_chain_end(struct xp_visitor *visitor, uint32_t style);
