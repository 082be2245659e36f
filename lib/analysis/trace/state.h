/* What the parts of a trace share: calls.c pairs calls, and trace.c does the rest. */
#pragma once

#include "backlog.h"
#include "roles.h"
#include "spans.h"
#include "xperf/data/pairing.h"

struct xp_traced_thread {
	const struct xp_thread *thread; /* NULL unless it is alive */
	/* The call that it is in, if it has a signature. */
	const struct xp_signature *signature;
	struct xp_open_interval call;
	bool counts;
	bool has_executed;	    /* its return may then bear another ABI's number */
	struct xp_held_entry *held; /* NULL in a summary */
	/* Strings that have come before the entry or exit of their call. */
	struct xp_early_text {
		struct xp_name *name;
		uint64_t address;
	} * early;
};

struct xp_trace {
	const struct xp_trace_options *options;
	struct xp_machine *machine;
	struct xp_payloads *payloads;
	XP_VEC(struct xp_role) roles;
	struct xp_signatures signatures;
	struct xp_keyset calls_with_texts; /* by number: the kernel copies their strings */
	enum xp_call_abi abi;
	/* By the index of a thread, and of a main thread. */
	XP_VEC(struct xp_traced_thread) threads;
	XP_VEC(struct xp_traced_process) processes;
	struct xp_keyset ignored;
	struct xp_backlog backlog;
	struct xp_call_summary summary;
	struct xp_spans spans;
	struct xp_chain chain;
	struct xp_stacks stacks;
	bool switched_off;
	struct xp_pairing pairing;
	uint64_t hidden_samples;
	bool met_compat;
};

static inline struct xp_traced_process *xp_trace_process(const struct xp_trace *trace,
							 const struct xp_traced_thread *thread)
{
	return &trace->processes.items[thread->thread->process->index];
}

struct xp_held_entry *xp_trace_new_entry(const struct xp_resolved_record *current,
					 enum xp_trace_kind kind);
/* False if the stack is shorter than the options want. */
bool xp_trace_add_stack(struct xp_trace *trace, const struct xp_resolved_record *current,
			struct xp_trace_entry *entry);

/* Takes a sample of any role but XP_ROLE_SHOWN. */
void xp_calls_add(struct xp_trace *trace, struct xp_traced_thread *thread,
		  const struct xp_role *role, const struct xp_resolved_record *current);
/* The thread's call, if it is in one, will not be seen to return. */
void xp_calls_abandon(struct xp_trace *trace, struct xp_traced_thread *thread, uint64_t time);
void xp_calls_drop_early_texts(struct xp_traced_thread *thread);
