/* Why a stack lacks its outer frames, and what to tell the user of it. */
#pragma once

#include "xperf/profile/objects.h"

/* Recordings hold these numbers: add new ones before XP_CUT_LOADING, and to file-format.md. */
enum xp_cut {
	XP_CUT_NONE,
	XP_CUT_UNEXPLAINED,
	XP_CUT_COPY_FULL,     /* a larger copy of the stack would have reached further */
	XP_CUT_TOO_LARGE,     /* none that the kernel makes would have */
	XP_CUT_COPY_SHORT,    /* the kernel copied less than it was asked to */
	XP_CUT_SHORTENED,     /* the recorder did so, to catch up */
	XP_CUT_NO_TABLES,     /* nor a frame pointer */
	XP_CUT_NO_BINARY,     /* so its tables could not be read */
	XP_CUT_BAD_RULE,      /* a table could not be followed */
	XP_CUT_OTHER_STACK,   /* of a coroutine or a signal handler */
	XP_CUT_TOO_DEEP,      /* for the unwinder */
	XP_CUT_NO_UNWINDER,   /* for that kind of process */
	XP_CUT_ASLEEP,	      /* it comes from /proc, which shows two registers */
	XP_CUT_RETURNED,      /* the function of a precise sample has */
	XP_CUT_FRAME_POINTER, /* it led to no code */
	XP_CUT_KERNEL_LIMIT,  /* on the frames of a chain */
	XP_CUT_LBR,	      /* the hardware's record of calls was full */
	XP_CUT_DEFERRED,      /* the user's part never came */
	XP_CUT_MAX_STACK,     /* the reader's own limit */
	XP_CUT_LOADING,	      /* never stored: a live view did not wait for a binary */
	XP_CUT_COUNT,
};

struct xp_cut_count {
	uint64_t samples;
	/* Where the stacks end, if most of them end in one place, and the event of those. */
	uint32_t object;
	const struct xp_recorded_event *event;
	uint64_t lead; /* of that object over all others, in a running vote */
};

/* A zeroed one is empty. */
struct xp_cuts {
	struct xp_cut_count by_reason[XP_CUT_COUNT];
	bool by_recorder; /* which drops the copies of the stacks */
};

/* The object is that of the outermost frame that was found. */
void xp_cuts_add(struct xp_cuts *cuts, enum xp_cut reason, const struct xp_recorded_event *event,
		 uint32_t object, uint64_t samples);
/* Gives each reason that matters among so many stacks, with its remedy if it has one. */
void xp_cuts_explain(const struct xp_cuts *cuts, uint64_t stacks, const struct xp_objects *objects,
		     struct xp_notices *notices);

/* Why no stack can be unwound through the object, or NULL. */
const struct xp_error *xp_unwinding_problem(const struct xp_object *object);
