/*
 * Visits a recording's samples one by one in time order, filtered, with their names. It is for
 * output that lists samples instead of summing them: `script`, or an export with a timeline.
 *
 *	for (bool more = true; more;) {
 *		XP_TRY(xp_visitor_read(visitor, &more));
 *		while (xp_visitor_next(visitor))
 *			... visitor->current, xp_visitor_chain(visitor, XP_STYLE_SYMBOLS) ...
 *	}
 *	xp_visitor_notices(visitor, notices);
 *
 * Each distinct frame is named once. The caller's describer turns the names into bytes, such as
 * text or an index into a table of its own, and gets those back wherever the frame recurs.
 */
#pragma once

#include "xperf/analysis/filter_options.h"
#include "xperf/data/deltas.h"
#include "xperf/profile/sequence.h"
#include "xperf/profile/time_spans.h"

enum xp_inline_frames {
	XP_INLINE_WHERE_UNWOUND, /* in chains that were unwound from the stack */
	XP_INLINE_ALWAYS,
	XP_INLINE_NEVER,
};

struct xp_visitor_options {
	struct xp_filter_options filters; /* a symbol may be an address, as 0xHEX */
	uint64_t address_range;		  /* the bytes that such an address stands for, or 0 */
	int max_stack;			  /* 0 for no limit */
	enum xp_inline_frames inline_frames;
	struct xp_strings stop_symbols; /* a chain ends at any of them */
	bool wall; /* filters on code judge a wait by the frame that profile/wall.h charges */
};

/* What a description needs. Descriptions in different styles are kept apart. */
enum xp_style {
	XP_STYLE_SYMBOLS = 1 << 0,
	XP_STYLE_LINES = 1 << 1,
	XP_STYLE_ADDRESS = 1 << 2,
	XP_STYLE_FIRST_FREE = 1 << 8, /* this bit and those above it are the caller's */
};

/* A function at a frame: the one that has the symbol, or one inlined there. */
struct xp_named_function {
	const char *name, *file; /* NULL if unknown */
	uint32_t line;
	bool inlined;
};

XP_VEC_TYPE(xp_named_functions, struct xp_named_function);

/* For a caller in a chain, the offsets and the address are those that perf prints. */
struct xp_named_frame {
	uint32_t style;
	uint32_t object; /* see profile/objects.h */
	const char *object_name, *path;
	uint64_t offset;
	uint64_t address; /* the offset in a file; in the kernel and generated code, the address */
	bool has_symbol;
	uint64_t symbol_offset;
	struct xp_named_functions functions; /* innermost first; at least one */
};

struct xp_describer {
	void (*describe)(void *context, const struct xp_named_frame *frame, struct xp_buf *out);
	void *context;
};

/* What the describer appended. It lasts until the visitor moves on. */
struct xp_description {
	const char *bytes;
	size_t size;
};

struct xp_described_chain {
	XP_VEC(struct xp_description) frames; /* innermost first */
	bool cut; /* outer frames are missing; the last frame is then in XP_OBJECT_CUT */
};

struct xp_visitor {
	struct xp_machine *machine;	   /* NULL in a follower */
	struct xp_resolved_record current; /* a sample, or another record */
	/* What that sample counts for: its own event, or each counter of a `:S` group that moved.
	 */
	const struct xp_delta *periods;
	size_t period_count;
	const char *comm;      /* only in a follower: see xp_visitor_comm() */
	uint64_t samples_read; /* with those that the filters left out */
	struct xp_visitor_state *state;
};

/*
 * Fails on a filter that the recording cannot answer. `times` is NULL for all. What the pointers
 * point to must outlive the visitor. A zeroed visitor may be released too.
 */
XP_MUST_USE struct xp_error *xp_visitor_init(struct xp_visitor *visitor, struct xp_stream *stream,
					     struct xp_symbolizer *symbolizer,
					     const struct xp_time_spans *times,
					     const struct xp_visitor_options *options,
					     struct xp_describer describer);
void xp_visitor_deinit(struct xp_visitor *visitor);

/* Optional: lets each binary load in the background what this event's frames will need. */
void xp_visitor_will_need(struct xp_visitor *visitor, const struct xp_recorded_event *event,
			  uint32_t style, bool chains);

XP_MUST_USE struct xp_error *xp_visitor_read(struct xp_visitor *visitor, bool *more);
/* False when more must be read. Names and mappings explain later samples, so few are left out. */
bool xp_visitor_next(struct xp_visitor *visitor);
/* At the end: says what was lost, and why names and stacks are missing. */
void xp_visitor_notices(const struct xp_visitor *visitor, struct xp_notices *notices);

/* The rest is about the current sample. */

/* Where it was taken. */
struct xp_description xp_visitor_code(struct xp_visitor *visitor, uint32_t style);
/*
 * Likewise, but one description serves a whole function, and another all code of an object that has
 * no symbol. A large program then takes far less memory. Use the style for nothing else.
 */
struct xp_description xp_visitor_function(struct xp_visitor *visitor, uint32_t style,
					  uint64_t *symbol_offset);
/* Another address in its thread, such as the end of a branch. */
struct xp_description xp_visitor_code_at(struct xp_visitor *visitor, uint32_t style,
					 uint64_t address);
const struct xp_described_chain *xp_visitor_chain(struct xp_visitor *visitor, uint32_t style);
/* The address in the process of a frame of that chain, other than the mark of a cut. */
uint64_t xp_visitor_link_address(const struct xp_visitor *visitor, size_t index);

static inline const char *xp_visitor_comm(const struct xp_visitor *visitor)
{
	if (!visitor->machine)
		return visitor->comm;
	return xp_strpool_text(&visitor->machine->threads.comms, visitor->current.state->comm);
}

/* NULL if no record named it. */
const char *xp_visitor_cgroup(const struct xp_visitor *visitor);

struct xp_data_name {
	const char *symbol; /* a variable, a function or NULL */
	uint64_t offset;
	const char *path; /* lasts until the next call of the visitor */
};

/* What its data address belongs to. */
struct xp_data_name xp_visitor_data_name(struct xp_visitor *visitor);

/*
 * A follower is a visitor of the samples that another has handed over. It can walk them on another
 * thread while that one goes on, and answers xp_visitor_code(), xp_visitor_function(),
 * xp_visitor_chain() and xp_visitor_comm(). xp_visitor_deinit() releases it.
 */
void xp_follower_init(struct xp_visitor *follower, const struct xp_visitor *leader,
		      struct xp_describer describer);

enum xp_wanted_code {
	XP_WANTS_NO_CODE,
	XP_WANTS_FRAME,
	XP_WANTS_CHAIN, /* and the frame */
};

/* The current sample. False if the leader has to describe it itself. */
bool xp_visitor_hand_over(struct xp_visitor *leader, struct xp_visitor *follower,
			  enum xp_wanted_code wanted, uint32_t style);
bool xp_follower_is_full(const struct xp_visitor *follower);
/* Once for each sample that it was given, and for all of them before it is given more. */
void xp_follower_next(struct xp_visitor *follower);
/* At the end: what it has counted for the notices. */
void xp_follower_hand_back(const struct xp_visitor *follower, struct xp_visitor *leader);
