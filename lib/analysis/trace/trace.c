/* Follows threads and processes through the stream, and passes their samples on. */
#include <sched.h>
#include <unistd.h>

#include "state.h"
#include "xperf/arch/syscalls.h"
#include "xperf/data/traceevent.h"

static const char *name_kernel_address(void *machine, uint64_t *address)
{
	return xp_machine_kernel_function(machine, address, UINT64_MAX - 1);
}

/* Printing its events would give it more to do, without end. */
static void ignore_child(void *trace, pid_t child)
{
	xp_trace_ignore(trace, (uint32_t)child);
}

void xp_trace_enable_traceevent(struct xp_trace *trace, bool live, struct xp_notices *notices)
{
	xp_traceevent_enable(trace->payloads, (struct xp_traceevent_options){
						      notices, live ? ignore_child : NULL, trace });
}

struct xp_error *xp_trace_create(const struct xp_trace_options *options,
				 const struct xp_recording *recording, struct xp_machine *machine,
				 struct xp_trace **out)
{
	struct xp_trace *trace = XP_NEW(struct xp_trace);
	const char *arch = recording->env.arch;

	*trace = (struct xp_trace){
		.options = options,
		.machine = machine,
		.payloads = xp_payloads_create(recording, name_kernel_address, machine),
		.abi = arch && !xp_syscall_names_suit(arch) ? XP_ABI_FOREIGN : XP_ABI_NATIVE,
		.switched_off = options->switch_on != NULL,
	};
	xp_signatures_init(&trace->signatures, &options->selection,
			   options->show ? options->tracefs : NULL);
	xp_backlog_init(&trace->backlog, options);
	xp_chain_init(&trace->chain, machine, 0);
	xp_vec_resize(&trace->roles, recording->events.count);
	struct xp_error *error =
		xp_roles_assign(options, recording, trace->payloads, trace->roles.items)
			?: xp_spans_init(trace, recording);

	if (error)
		xp_trace_destroy(trace);
	else
		*out = trace;
	return error;
}

void xp_trace_destroy(struct xp_trace *trace)
{
	if (!trace)
		return;
	XP_VEC_FOREACH(thread, &trace->threads) {
		if (thread->held && !thread->held->queued)
			xp_held_entry_destroy(thread->held);
		xp_calls_drop_early_texts(thread);
	}
	XP_VEC_FOREACH(process, &trace->processes)
		xp_process_forget(process, 0);
	xp_backlog_deinit(&trace->backlog);
	xp_spans_deinit(&trace->spans);
	xp_vec_deinit(&trace->threads);
	xp_vec_deinit(&trace->processes);
	xp_vec_deinit(&trace->roles);
	xp_keyset_deinit(&trace->ignored);
	xp_keyset_deinit(&trace->calls_with_texts);
	xp_call_summary_deinit(&trace->summary);
	xp_signatures_deinit(&trace->signatures);
	xp_chain_deinit(&trace->chain);
	xp_stacks_deinit(&trace->stacks);
	xp_payloads_destroy(trace->payloads);
	free(trace);
}

/* The answer lasts until a thread is asked for that the machine did not have by then. */
static struct xp_traced_thread *follow(struct xp_trace *trace, const struct xp_thread *thread)
{
	if (XP_UNLIKELY(thread->index >= trace->threads.count)) {
		xp_vec_resize(&trace->threads, trace->machine->threads.all.count);
		xp_vec_resize(&trace->processes, trace->machine->threads.all.count);
	}
	struct xp_traced_thread *traced = &trace->threads.items[thread->index];

	if (XP_UNLIKELY(!traced->thread)) {
		traced->thread = thread;
		xp_trace_process(trace, traced)->threads++;
	}
	return traced;
}

static const struct xp_thread *thread_at(const struct xp_trace *trace, uint32_t pid, uint32_t tid,
					 uint64_t time)
{
	return xp_machine_thread(trace->machine, pid, tid, time)->thread;
}

void xp_trace_adopt(struct xp_trace *trace, uint32_t pid, bool stdout_to_stderr)
{
	struct xp_traced_process *process =
		xp_trace_process(trace, follow(trace, thread_at(trace, pid, pid, 0)));

	xp_process_read_descriptors(process, pid);
	const struct xp_slot *errors = xp_process_slot(process, STDERR_FILENO);

	if (stdout_to_stderr && errors)
		xp_process_open(process, STDOUT_FILENO, xp_name_share(errors->name), 0)
			->survives_exec = true;
}

void xp_trace_ignore(struct xp_trace *trace, uint32_t id)
{
	xp_keyset_insert(&trace->ignored, id);
}

static bool is_ignored(const struct xp_trace *trace, uint64_t id)
{
	return xp_keyset_find(&trace->ignored, &id, 1) != XP_NOT_FOUND;
}

struct xp_held_entry *xp_trace_new_entry(const struct xp_resolved_record *current,
					 enum xp_trace_kind kind)
{
	struct xp_held_entry *held = XP_NEW(struct xp_held_entry);

	held->entry.kind = kind;
	held->entry.time = current->time;
	held->entry.pid = current->sample.head.pid;
	held->entry.tid = current->sample.head.tid;
	held->entry.cpu = current->sample.head.cpu;
	held->entry.comm = current->state->thread->comm;
	held->entry.stack = XP_NO_STACK;
	return held;
}

bool xp_trace_add_stack(struct xp_trace *trace, const struct xp_resolved_record *current,
			struct xp_trace_entry *entry)
{
	const struct xp_trace_options *options = trace->options;
	struct xp_chain *chain = &trace->chain;
	size_t hidden = 0;

	if (!xp_event_has_chains(current->event))
		return true;
	xp_chain_resolve(chain, current->event, &current->sample, current->state, current->time);
	while (entry->kind != XP_TRACE_EVENT && entry->kind != XP_TRACE_SPAN &&
	       !options->kernel_stacks && hidden + 1 < chain->links.count &&
	       xp_address_cpumode(chain->links.items[hidden].address) == PERF_RECORD_MISC_KERNEL)
		hidden++;
	xp_vec_drop_front(&chain->links, hidden);
	if (chain->links.count < options->min_stack)
		return false;
	if (options->max_stack && chain->links.count > options->max_stack) {
		chain->links.count = options->max_stack;
		chain->cut = XP_CUT_NONE;
	}
	entry->stack = xp_stacks_intern(&trace->stacks, chain);
	return true;
}

/* Whether the event itself is to be shown. */
static bool obey_switches(struct xp_trace *trace, const struct xp_role *role)
{
	if (trace->switched_off ? !role->switches_on : !role->switches_off)
		return !trace->switched_off;
	trace->switched_off = !trace->switched_off;
	return trace->options->shows_switches;
}

static void add_event(struct xp_trace *trace, const struct xp_role *role,
		      const struct xp_resolved_record *current)
{
	const struct xp_sample *sample = &current->sample;

	if (!obey_switches(trace, role) || role->in_span)
		return;
	struct xp_call_sums *sums =
		xp_call_summary_row(&trace->summary, current->state->thread, current->event->name);

	sums->is_event = true;
	sums->calls++;
	if (!trace->options->show)
		return;
	struct xp_held_entry *held = xp_trace_new_entry(current, XP_TRACE_EVENT);

	held->entry.event = (struct xp_traced_event){
		.event = current->event,
		.format = role->format,
		.payload = { sample->raw.size ? xp_memdup(sample->raw.bytes, sample->raw.size)
					      : NULL,
			     sample->raw.size },
		.ip = sample->head.ip,
		.address = sample->head.addr,
		.code = xp_machine_frame(trace->machine, current->state, sample->head.cpumode,
					 sample->head.ip, current->time),
		.data = xp_machine_frame(trace->machine, current->state,
					 xp_address_cpumode(sample->head.addr), sample->head.addr,
					 current->time),
	};
	if (xp_trace_add_stack(trace, current, &held->entry))
		xp_backlog_push(&trace->backlog, held);
	else
		xp_held_entry_destroy(held);
}

static void add_sample(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	const struct xp_sample_head *head = &current->sample.head;

	if (current->event->index >= trace->roles.count || is_ignored(trace, head->pid))
		return;
	if (is_ignored(trace, head->tid)) {
		xp_trace_process(trace, follow(trace, current->state->thread))->changes_unseen =
			true;
		return;
	}
	const struct xp_role *role = &trace->roles.items[current->event->index];

	if (role->in_span)
		xp_spans_add(trace, current);
	if (role->role == XP_ROLE_SHOWN)
		add_event(trace, role, current);
	else if (!head->tid)
		trace->hidden_samples++;
	else
		xp_calls_add(trace, follow(trace, current->state->thread), role, current);
}

static void end_thread(struct xp_trace *trace, struct xp_traced_thread *thread, uint64_t time)
{
	struct xp_traced_process *process = xp_trace_process(trace, thread);

	xp_calls_abandon(trace, thread, time);
	xp_calls_drop_early_texts(thread);
	thread->thread = NULL;
	if (!--process->threads)
		xp_process_forget(process, time);
}

static void fork_process(struct xp_trace *trace, const struct xp_task_record *task, uint64_t time)
{
	const struct xp_thread *forking =
		thread_at(trace, task->parent_pid, task->parent_tid, time);
	const struct xp_thread *forked = thread_at(trace, task->pid, task->tid, time);
	const struct xp_traced_thread *parent = follow(trace, forking);
	const bool shares = parent->held && parent->signature->effect == XP_EFFECT_CLONE &&
			    parent->held->entry.call.arguments[0] & CLONE_FILES;
	struct xp_traced_process *child = xp_trace_process(trace, follow(trace, forked));
	struct xp_traced_process *process = xp_trace_process(trace, follow(trace, forking));

	if (child == process)
		return;
	process->changes_unseen |= shares;
	xp_process_fork(process, child);
}

static void add_task(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	struct xp_task_record task;

	if (!xp_task_decode(current->record, &task) || task.existing || !current->time)
		return;
	if (!task.exit) {
		fork_process(trace, &task, current->time);
		return;
	}

	struct xp_traced_thread *thread =
		follow(trace, thread_at(trace, task.pid, task.tid, current->time));

	/* An exec that gains privileges writes an EXIT too, and whole CPUs still see it return. */
	if (!thread->has_executed || !thread->signature ||
	    thread->signature->effect != XP_EFFECT_EXEC)
		end_thread(trace, thread, current->time);
}

/* Whichever thread calls it, an exec returns in the main thread. */
static void take_over_exec(struct xp_trace *trace, struct xp_traced_thread *leader, uint64_t time)
{
	struct xp_traced_process *process = xp_trace_process(trace, leader);
	struct xp_traced_thread *caller =
		process->executing ? &trace->threads.items[process->executing - 1] : leader;
	const struct xp_thread *identity = leader->thread;

	process->executing = 0;
	if (caller == leader || !caller->signature || caller->signature->effect != XP_EFFECT_EXEC)
		return;
	xp_calls_abandon(trace, leader, time);
	xp_calls_drop_early_texts(leader);
	*leader = *caller;
	leader->thread = identity;
	*caller = (struct xp_traced_thread){ 0 };
	process->threads--;
}

static void add_comm(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	struct xp_comm_record comm;

	if (!xp_comm_decode(current->record, &comm) || !comm.exec)
		return;
	struct xp_traced_thread *thread =
		follow(trace, thread_at(trace, comm.pid, comm.tid, current->time));
	struct xp_traced_process *process = xp_trace_process(trace, thread);

	take_over_exec(trace, thread, current->time);
	thread->has_executed = true;
	/* The memory was replaced at some time before this record. */
	for (size_t i = 0; thread->held && i < XP_CALL_ARGUMENTS; i++)
		if (thread->signature->parameters[i].kind == XP_ARGUMENT_TEXT)
			xp_name_void(thread->held->names[i], thread->call.begin);
	process->abi = XP_ABI_NATIVE;
	xp_process_exec(process, current->time);
}

/* No record names a process's ABI, but only a 32-bit one has the vDSO in its first 4 GiB. */
static void add_mapping(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	struct xp_mmap_record mmap;

	if (!xp_mmap_decode(current->record, &mmap) || mmap.start > UINT32_MAX ||
	    (strcmp(mmap.path, "[vdso]") != 0 && strcmp(mmap.path, "[sigpage]") != 0))
		return;
	const struct xp_traced_thread *thread =
		follow(trace, thread_at(trace, mmap.pid, mmap.tid, current->time));

	xp_trace_process(trace, thread)->abi = XP_ABI_COMPAT;
}

void xp_trace_interrupt(struct xp_trace *trace)
{
	trace->pairing.losses++;
	if (!trace->options->show)
		return;
	XP_VEC_FOREACH(process, &trace->processes)
		xp_process_forget(process, trace->backlog.now);
	XP_VEC_FOREACH(thread, &trace->threads) {
		xp_calls_drop_early_texts(thread);
		if (thread->held)
			thread->held->doubtful = true;
	}
}

/* The kernel tells of a loss only once the ring has room again. */
static void add_loss(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	struct xp_lost_record lost;

	if (!xp_lost_decode(current->record, &lost))
		return;
	xp_trace_interrupt(trace);
	if (!trace->options->show)
		return;
	struct xp_held_entry *held = xp_trace_new_entry(current, XP_TRACE_LOSS);

	held->entry.time = trace->backlog.now;
	held->entry.lost = lost.count;
	xp_backlog_doubt(&trace->backlog);
	xp_backlog_push(&trace->backlog, held);
}

void xp_trace_add(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	const uint32_t type = current->record->type;

	if (type != PERF_RECORD_LOST)
		xp_backlog_advance(&trace->backlog, current->time);
	if (XP_LIKELY(type == PERF_RECORD_SAMPLE))
		add_sample(trace, current);
	else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
		add_task(trace, current);
	else if (type == PERF_RECORD_COMM)
		add_comm(trace, current);
	else if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
		add_mapping(trace, current);
	else if (type == PERF_RECORD_LOST)
		add_loss(trace, current);
}

void xp_trace_advance(struct xp_trace *trace, uint64_t time)
{
	xp_backlog_advance(&trace->backlog, time);
}

void xp_trace_finish(struct xp_trace *trace)
{
	XP_VEC_FOREACH(thread, &trace->threads)
		xp_calls_abandon(trace, thread, trace->backlog.now);
	xp_spans_finish(trace);
	xp_backlog_flush(&trace->backlog);
}

uint64_t xp_trace_shown_until(const struct xp_trace *trace)
{
	return xp_backlog_shown_until(&trace->backlog);
}

struct xp_call_summary *xp_trace_summary(struct xp_trace *trace)
{
	return &trace->summary;
}

const struct xp_stacks *xp_trace_stacks(const struct xp_trace *trace)
{
	return &trace->stacks;
}

void xp_trace_notices(const struct xp_trace *trace, struct xp_notices *notices)
{
	if (trace->abi == XP_ABI_FOREIGN)
		xp_notice(notices, "calls are shown by number, as they were recorded on another "
				   "architecture; an xperf built for that one names them");
	if (trace->met_compat)
		xp_notice(notices, "the calls of 32-bit programs are shown by their own numbers, "
				   "as compat_syscall_N");
	if (trace->hidden_samples)
		xp_notice(notices, "calls from outside this PID namespace are left out");
	if (trace->backlog.showed_doubtful)
		xp_notice(notices,
			  "a path marked ? may be stale, as not all that could change it was seen");
}
