/* Pairs each thread's entries into system calls with its exits. */
#include "effects.h"
#include "state.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/text.h"

/* The kernel ends a string that it has cut with three dots. A short one has them of its own. */
#define CUT_MARK "..."
#define SHORTEST_CUT_TEXT 32

static struct xp_call_context context_of(const struct xp_trace *trace,
					 const struct xp_traced_thread *thread, uint64_t time)
{
	return (struct xp_call_context){ .process = xp_trace_process(trace, thread),
					 .held = thread->held,
					 .time = time,
					 .may_look = trace->options->live && thread->counts };
}

static int64_t number_of(const struct xp_role *role, const struct xp_resolved_record *current)
{
	return (int64_t)xp_payload_number(role->number, current->sample.raw, 0);
}

/* Its entry is shown where it stands, or else once more. */
static void conclude(struct xp_trace *trace, struct xp_traced_thread *thread,
		     enum xp_trace_kind kind, uint64_t time)
{
	const struct xp_call_context context = context_of(trace, thread, time);
	struct xp_held_entry *held = XP_TAKE(thread->held);

	thread->signature = NULL;
	if (!held)
		return;
	held->entry.kind = kind;
	held->entry.call.end = time;
	xp_effects_end(&context);
	if (held->queued)
		return;
	if (!thread->counts) {
		xp_held_entry_destroy(held);
		return;
	}
	held->entry.time = time;
	held->entry.call.continued = true;
	xp_backlog_push(&trace->backlog, held);
}

void xp_calls_abandon(struct xp_trace *trace, struct xp_traced_thread *thread, uint64_t time)
{
	if (!thread->signature)
		return;
	if (thread->counts && thread->signature->effect != XP_EFFECT_EXIT)
		xp_call_summary_row(&trace->summary, thread->thread, thread->signature->name)
			->unfinished++;
	conclude(trace, thread, XP_TRACE_UNFINISHED, time);
}

void xp_calls_drop_early_texts(struct xp_traced_thread *thread)
{
	for (size_t i = 0; thread->early && i < XP_CALL_ARGUMENTS; i++)
		xp_name_release(thread->early[i].name);
	free(XP_TAKE(thread->early));
}

static void take_early_texts(struct xp_traced_thread *thread)
{
	const struct xp_traced_call *call = &thread->held->entry.call;

	for (size_t i = 0; thread->early && i < XP_CALL_ARGUMENTS; i++)
		if (call->signature->parameters[i].kind == XP_ARGUMENT_TEXT &&
		    thread->early[i].name && thread->early[i].address == call->arguments[i])
			xp_held_entry_set_name(thread->held, i, XP_TAKE(thread->early[i].name));
	xp_calls_drop_early_texts(thread);
}

static void hold_call(struct xp_trace *trace, struct xp_traced_thread *thread,
		      const struct xp_resolved_record *current)
{
	thread->held = xp_trace_new_entry(current, XP_TRACE_RUNNING);
	thread->held->entry.call.signature = thread->signature;
	thread->held->doubtful = trace->options->misses_threads;
	thread->counts = thread->counts && xp_trace_add_stack(trace, current, &thread->held->entry);
}

static void begin(struct xp_trace *trace, struct xp_traced_thread *thread, int64_t number)
{
	const enum xp_call_abi abi = trace->abi ?: xp_trace_process(trace, thread)->abi;

	trace->met_compat |= abi == XP_ABI_COMPAT;
	thread->signature = xp_signatures_get(&trace->signatures, abi, number);
	thread->counts = thread->signature->selected && !trace->switched_off;
	thread->has_executed = false;
}

static void enter(struct xp_trace *trace, struct xp_traced_thread *thread,
		  const struct xp_role *role, const struct xp_resolved_record *current)
{
	const uint64_t number = (uint64_t)number_of(role, current);

	xp_calls_abandon(trace, thread, current->time);
	begin(trace, thread, (int64_t)number);
	xp_pairing_begin(&trace->pairing, &thread->call, current->time);
	if (thread->signature->effect == XP_EFFECT_EXEC)
		xp_trace_process(trace, thread)->executing = thread->thread->index + 1;
	if (!trace->options->show)
		return;
	hold_call(trace, thread, current);

	const struct xp_call_context context = context_of(trace, thread, current->time);
	struct xp_traced_call *call = &thread->held->entry.call;

	call->has_start = true;
	call->start = current->time;
	for (size_t i = 0; i < XP_CALL_ARGUMENTS; i++)
		call->arguments[i] = xp_payload_number(role->value, current->sample.raw, i);
	take_early_texts(thread);
	xp_effects_begin(&context,
			 xp_keyset_find(&trace->calls_with_texts, &number, 1) != XP_NOT_FOUND);
	if (thread->counts)
		xp_backlog_push(&trace->backlog, thread->held);
}

static bool returns_from_current(const struct xp_traced_thread *thread, int64_t number)
{
	/* A return from a signal handler restores the registers, and the number is lost. */
	return thread->signature &&
	       (thread->signature->number == number || thread->has_executed || number == -1);
}

/* False for an exit that ends no call of this thread. */
static bool resume_unseen(struct xp_trace *trace, struct xp_traced_thread *thread, int64_t number,
			  int64_t result, const struct xp_resolved_record *current)
{
	/* After a gap, the exit may be that of a later call of the same kind. */
	if (returns_from_current(thread, number)) {
		number = thread->signature->number;
		conclude(trace, thread, XP_TRACE_UNFINISHED, current->time);
	}
	xp_calls_abandon(trace, thread, current->time);
	if (number == -1)
		return false;
	begin(trace, thread, number);
	const enum xp_call_effect effect = thread->signature->effect;

	/* A child comes into being by returning from its parent's call. */
	if (!result && (effect == XP_EFFECT_CLONE || effect == XP_EFFECT_FORK)) {
		thread->signature = NULL;
		return false;
	}
	if (trace->options->show) {
		hold_call(trace, thread, current);
		take_early_texts(thread);
	}
	return true;
}

static void leave(struct xp_trace *trace, struct xp_traced_thread *thread,
		  const struct xp_role *role, const struct xp_resolved_record *current)
{
	const int64_t number = number_of(role, current);
	const int64_t result = (int64_t)xp_payload_number(role->value, current->sample.raw, 0);
	const bool paired =
		returns_from_current(thread, number) &&
		xp_pairing_end(&trace->pairing, &thread->call, current->time) == XP_PAIR_WHOLE;

	if (!paired && !resume_unseen(trace, thread, number, result, current))
		return;
	const bool failed = result < 0 && result >= -XP_ERRNO_MAX &&
			    thread->signature->effect != XP_EFFECT_SIGRETURN;

	if (thread->counts) {
		struct xp_call_sums *sums = xp_call_summary_row(&trace->summary, thread->thread,
								thread->signature->name);

		sums->calls++;
		if (paired)
			xp_call_sums_add_time(sums, current->time - thread->call.begin);
		if (failed)
			xp_call_sums_add_errors(sums, (int)-result, 1);
	}
	if (thread->held) {
		thread->held->entry.call.result = result;
		thread->held->entry.call.error = failed ? (int)-result : 0;
	}
	conclude(trace, thread, XP_TRACE_RETURNED, current->time);
}

static void keep_text(struct xp_traced_thread *thread, size_t argument, uint64_t address,
		      struct xp_bytes text, bool may_be_cut)
{
	struct xp_name *name = xp_name_create();

	name->given = xp_strndup(text.size ? (const char *)text.bytes : "", text.size);
	name->given_is_cut = may_be_cut && text.size >= SHORTEST_CUT_TEXT &&
			     xp_has_suffix(name->given, CUT_MARK);
	if (name->given_is_cut)
		name->given[text.size - strlen(CUT_MARK)] = '\0';
	thread->early = thread->early ?: XP_NEW_ARRAY(struct xp_early_text, XP_CALL_ARGUMENTS);
	thread->early[argument] = (struct xp_early_text){ name, address };
}

/* The two tracepoints of an entry fire in the order in which they were first opened, by anyone. */
static void add_texts(struct xp_trace *trace, struct xp_traced_thread *thread,
		      const struct xp_role *role, const struct xp_resolved_record *current)
{
	const struct xp_bytes payload = current->sample.raw;
	const uint64_t number = (uint64_t)number_of(role, current);

	xp_keyset_insert(&trace->calls_with_texts, number);
	xp_calls_drop_early_texts(thread);
	for (size_t i = 0; i < role->text_count; i++) {
		const struct xp_text_field *field = &role->texts[i];
		const uint64_t address = xp_payload_number(field->pointer, payload, 0);

		if (address && xp_payload_bytes(field->text, payload).size)
			keep_text(thread, field->argument, address,
				  xp_payload_string(field->text, payload), true);
	}
	if (!thread->held || thread->signature->number != (int64_t)number ||
	    xp_pairing_lost_during(&trace->pairing, &thread->call))
		return;
	const struct xp_call_context context = context_of(trace, thread, current->time);

	take_early_texts(thread);
	for (size_t i = 0; i < XP_CALL_ARGUMENTS; i++)
		if (thread->held->names[i] &&
		    thread->signature->parameters[i].kind == XP_ARGUMENT_TEXT)
			xp_effects_complete_text(&context, i);
}

static void add_program(struct xp_traced_thread *thread, const struct xp_role *role,
			const struct xp_resolved_record *current)
{
	/* After a loss, the thread may seem to be in any call. */
	if (thread->held && thread->signature->effect != XP_EFFECT_EXEC)
		return;
	xp_calls_drop_early_texts(thread);
	keep_text(thread, 0, thread->held ? thread->held->entry.call.arguments[0] : 0,
		  xp_payload_string(role->value, current->sample.raw), false);
	if (thread->held)
		take_early_texts(thread);
}

void xp_calls_add(struct xp_trace *trace, struct xp_traced_thread *thread,
		  const struct xp_role *role, const struct xp_resolved_record *current)
{
	if (role->role == XP_ROLE_ENTRY)
		enter(trace, thread, role, current);
	else if (role->role == XP_ROLE_EXIT)
		leave(trace, thread, role, current);
	else if (trace->options->show && role->role == XP_ROLE_TEXTS)
		add_texts(trace, thread, role, current);
	else if (trace->options->show)
		add_program(thread, role, current);
}
