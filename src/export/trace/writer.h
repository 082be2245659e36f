/*
 * Writes the Trace Event format as it goes. A thread's frames are nested slices, so all that is
 * kept is each thread's open stack, and the functions' names.
 */
#pragma once

#include "output/json.h"
#include "xperf/base/map.h"
#include "xperf/base/strpool.h"
#include "xperf/profile/file_times.h"

/* No task has an id from here on, so such ids are free for tracks that are no task. */
#define XP_TRACE_FIRST_FREE_ID (1U << 22)

/* Outermost first: indexes in the trace's names. */
XP_VEC_TYPE(xp_trace_stack, uint32_t);

struct xp_trace_ids {
	uint32_t pid, tid;
};

struct xp_trace_thread {
	struct xp_trace_ids ids;
	const char *name, *process_name; /* they must last until the trace ends */
	const char *process_label;	 /* likewise; to show in place of that name, or NULL */
	struct xp_trace_stack open;
	uint64_t end;	      /* of what has been drawn */
	uint64_t last_sample; /* for the caller, like the next: when it was last seen running */
	uint64_t last_length;
};

/* It holds a pointer to itself, so it must not be moved. A zeroed one may be released. */
struct xp_trace {
	FILE *stream;
	struct xp_buf text;
	struct xp_json json;
	struct xp_strpool names;
	XP_MAP(struct xp_trace_ids, struct xp_trace_thread) threads;
	uint64_t shift; /* is added to the times of stacks */
	bool has_origin;
	uint64_t origin;	/* is taken from all times */
	uint64_t longest_delay; /* by which a stack was drawn late, so as not to overlap another */
};

void xp_trace_begin(struct xp_trace *trace, FILE *stream);
/* Closes the stacks, and names the threads and processes. */
void xp_trace_end(struct xp_trace *trace, const char *event);
void xp_trace_deinit(struct xp_trace *trace);

/* The pointer is valid until the next call. */
struct xp_trace_thread *xp_trace_thread(struct xp_trace *trace, struct xp_trace_ids ids);
/*
 * Gives the thread this stack for so long. It follows directly on the one before if it would
 * overlap that, or begin at most `slack` after it. Its length is always kept.
 */
void xp_trace_draw(struct xp_trace *trace, struct xp_trace_thread *thread,
		   const struct xp_trace_stack *stack, uint64_t start, uint64_t length,
		   uint64_t slack);
/* A counter track for each file. `times` is NULL for all. */
void xp_trace_files(struct xp_trace *trace, const struct xp_file_log *log,
		    const struct xp_time_spans *times);
