/*
 * Pairs the entries and exits of system calls, sums them, and hands them on in time order with the
 * paths of their arguments.
 *
 * What /proc says about a call comes after the fact. So a call is held back until the stream has
 * reached the time of that reading, and shown with it only if nothing in between could have
 * changed the answer.
 */
#pragma once

#include "xperf/analysis/call_summary.h"
#include "xperf/analysis/signatures.h"
#include "xperf/data/payload.h"
#include "xperf/profile/sequence.h"
#include "xperf/profile/stacks.h"

#define XP_CALL_ENTRY_EVENT "raw_syscalls:sys_enter"
#define XP_CALL_EXIT_EVENT "raw_syscalls:sys_exit"
#define XP_CALL_PROGRAM_EVENT "sched:sched_process_exec"

struct xp_trace_text {
	const char *text; /* NULL where it is not known */
	bool cut;
	bool doubtful; /* it may have changed in a way that the trace does not see */
};

enum xp_trace_kind {
	XP_TRACE_RETURNED,
	XP_TRACE_RUNNING, /* it takes long, and will come again */
	XP_TRACE_UNFINISHED,
	XP_TRACE_EVENT,
	XP_TRACE_LOSS,
	XP_TRACE_SPAN, /* it has ended */
};

struct xp_traced_call {
	const struct xp_signature *signature;
	bool has_start; /* and so arguments and a duration */
	bool continued; /* the entry has the time of its end */
	uint64_t start, end;
	uint64_t arguments[XP_CALL_ARGUMENTS];
	int64_t result;
	int error;
	struct xp_trace_text texts[XP_CALL_ARGUMENTS], result_text;
};

struct xp_traced_event {
	const struct xp_recorded_event *event;
	struct xp_payload_format *format; /* NULL unless it is a tracepoint */
	struct xp_bytes payload;
	struct xp_frame code, data;
	uint64_t ip, address; /* the latter where it was sampled */
};

struct xp_traced_span {
	const char *name;
	uint64_t start;
	/* Of its two events. A format is NULL unless that is a tracepoint. */
	struct xp_payload_format *formats[2];
	struct xp_bytes payloads[2];
};

struct xp_trace_entry {
	enum xp_trace_kind kind;
	uint64_t time;
	uint32_t pid, tid, cpu;
	const char *comm;
	uint32_t stack; /* in xp_trace_stacks(), from its innermost frame; or XP_NO_STACK */
	union {
		struct xp_traced_call call;
		struct xp_traced_event event;
		struct xp_traced_span span;
		uint64_t lost;
	};
};

/* The time from one event to another in the same thread. Spans nest. */
struct xp_span {
	char *name;
	char *begin, *end; /* the names of the events */
	bool is_function;
};

XP_VEC_TYPE(xp_span_list, struct xp_span);

/* An event's name may go on with modifiers, terms or a cgroup. `wanted` may be NULL. */
bool xp_trace_name_fits(const char *name, const char *wanted);

struct xp_trace_options {
	/* NULL to sum only. The entry lasts as long as the call. */
	void (*show)(void *context, const struct xp_trace_entry *entry);
	void *context;
	struct xp_call_selection selection;
	const char *tracefs;	/* or NULL */
	size_t first_own_event; /* those before it are shown as events, whatever they are */
	bool live;		/* /proc has the traced processes, by these ids and this clock */
	bool misses_threads;	/* of the traced processes, at least at times */
	const char *switch_on, *switch_off; /* names of events, or NULL */
	bool shows_switches;
	struct xp_span_list spans;
	uint64_t least_span_ns;	     /* shorter ones are only summed */
	size_t min_stack, max_stack; /* 0 for no limit */
	bool kernel_stacks;	     /* for calls too */
};

struct xp_trace;

/* All three must outlast it. */
XP_MUST_USE struct xp_error *xp_trace_create(const struct xp_trace_options *options,
					     const struct xp_recording *recording,
					     struct xp_machine *machine, struct xp_trace **out);
void xp_trace_destroy(struct xp_trace *trace);
/* For the formats of its entries: see data/traceevent.h. Live, the child is left out. */
void xp_trace_enable_traceevent(struct xp_trace *trace, bool live, struct xp_notices *notices);

/* Reads the descriptors of a process that is held before its exec, and may yet redirect stdout. */
void xp_trace_adopt(struct xp_trace *trace, uint32_t pid, bool stdout_to_stderr);
/* Leaves out a process from now on, and any thread with that id. */
void xp_trace_ignore(struct xp_trace *trace, uint32_t id);

void xp_trace_add(struct xp_trace *trace, const struct xp_resolved_record *current);
/* Says that every record up to this time has been added. */
void xp_trace_advance(struct xp_trace *trace, uint64_t time);
/* Says that calls have gone unseen since the last record, as in a pause. */
void xp_trace_interrupt(struct xp_trace *trace);
/* Shows what is held back. Calls that have not returned are unfinished. */
void xp_trace_finish(struct xp_trace *trace);

/* Every entry before this time has been shown. */
uint64_t xp_trace_shown_until(const struct xp_trace *trace);
struct xp_call_summary *xp_trace_summary(struct xp_trace *trace);
const struct xp_stacks *xp_trace_stacks(const struct xp_trace *trace);
void xp_trace_notices(const struct xp_trace *trace, struct xp_notices *notices);
