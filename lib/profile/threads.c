#include "xperf/profile/threads.h"

#include <inttypes.h>
#include <stdio.h>

/* For a command line. Beyond them it counts as not read, or a chain of forks would take n^2. */
#define MOST_ANCESTORS_ASKED 256

void xp_threads_deinit(struct xp_threads *threads)
{
	xp_vec_deinit(&threads->spaces);
	xp_vec_deinit(&threads->all);
	xp_map_deinit(&threads->by_id);
	xp_strpool_deinit(&threads->comms);
	xp_arena_deinit(&threads->arena);
}

struct xp_space *xp_threads_new_space(struct xp_threads *threads, struct xp_space *parent,
				      uint64_t fork_time)
{
	struct xp_space *space = xp_arena_alloc(&threads->arena, sizeof(*space));

	*space = (struct xp_space){ .index = (uint32_t)threads->spaces.count,
				    .cmdline.since = fork_time };
	if (parent)
		xp_space_fork(space, parent, fork_time);
	threads->size += space->inherited;
	xp_vec_push(&threads->spaces, space);
	return space;
}

void xp_threads_map_into(struct xp_threads *threads, struct xp_space *space,
			 const struct xp_mapping *mapping)
{
	xp_space_map(space, &threads->arena, mapping);
	threads->size++;
}

static struct xp_task task_of(uint32_t pid, uint32_t tid)
{
	return (struct xp_task){ (pid_t)pid, (pid_t)tid };
}

/* With NULL for the process, the thread is a main one. */
static struct xp_thread *new_thread(struct xp_threads *threads, uint32_t pid, uint32_t tid,
				    const struct xp_thread *process)
{
	struct xp_thread *thread = xp_arena_alloc(&threads->arena, sizeof(*thread));

	*thread = (struct xp_thread){ .index = (uint32_t)threads->all.count,
				      .pid = pid,
				      .tid = tid,
				      .process = process ? process : thread };
	xp_vec_push(&threads->all, thread);
	return thread;
}

struct xp_thread_state *xp_threads_begin_state(struct xp_threads *threads, struct xp_thread *thread,
					       uint32_t comm, struct xp_space *space, uint64_t time)
{
	struct xp_thread_state *state = xp_arena_alloc(&threads->arena, sizeof(*state));
	const struct xp_task task = task_of(thread->pid, thread->tid);
	struct xp_thread_history *history = xp_map_get(&threads->by_id, task);

	*state = (struct xp_thread_state){ .until = UINT64_MAX,
					   .space = space,
					   .comm = comm,
					   .thread = thread,
					   .older = history->newest };
	if (state->older)
		state->from = state->older->until = XP_MAX(time, state->older->from);
	*history = (struct xp_thread_history){ xp_task_alive(task), state };
	threads->size++;
	thread->comm = xp_strpool_text(&threads->comms, comm);
	space->pid = thread->pid;
	if (thread->pid == thread->tid)
		space->cmdline.comm = thread->comm;
	return state;
}

static uint32_t unknown_comm(struct xp_threads *threads, uint32_t tid)
{
	char name[16];

	snprintf(name, sizeof(name), ":%" PRId32, (int32_t)tid);
	return xp_strpool_intern(&threads->comms, tid ? name : "swapper");
}

bool xp_threads_has_name(struct xp_threads *threads, const struct xp_thread_state *state)
{
	return state->comm != unknown_comm(threads, state->thread->tid);
}

struct xp_thread_state *xp_threads_find(const struct xp_threads *threads, uint32_t pid,
					uint32_t tid, uint64_t time)
{
	const struct xp_thread_history *history = xp_map_find(&threads->by_id, task_of(pid, tid));

	if (!history)
		return NULL;
	struct xp_thread_state *state = history->newest;

	while (state->from > time)
		state = state->older;
	return state;
}

static struct xp_thread_state *main_thread_at(struct xp_threads *threads, uint32_t pid,
					      uint64_t time)
{
	struct xp_thread_state *state = xp_threads_find(threads, pid, pid, time);

	return state ? state
		     : xp_threads_begin_state(threads, new_thread(threads, pid, pid, NULL),
					      unknown_comm(threads, pid),
					      xp_threads_new_space(threads, NULL, 0), time);
}

static struct xp_thread_state *join_process(struct xp_threads *threads, uint32_t pid, uint32_t tid,
					    uint32_t comm, uint64_t time)
{
	const struct xp_thread_state *leader = main_thread_at(threads, pid, time);

	return xp_threads_begin_state(threads, new_thread(threads, pid, tid, leader->thread), comm,
				      leader->space, time);
}

struct xp_thread_state *xp_threads_at(struct xp_threads *threads, uint32_t pid, uint32_t tid,
				      uint64_t time)
{
	if (pid == tid)
		return main_thread_at(threads, pid, time);
	struct xp_thread_state *state = xp_threads_find(threads, pid, tid, time);

	return state ? state : join_process(threads, pid, tid, unknown_comm(threads, tid), time);
}

static void apply_fork(struct xp_threads *threads, const struct xp_task_record *fork, uint64_t time)
{
	/* Older tools announce a running task as its own child, after its name and mappings. */
	if ((fork->existing || fork->tid == fork->parent_tid) &&
	    xp_threads_find(threads, fork->pid, fork->tid, time))
		return;
	const struct xp_thread_state *parent =
		xp_threads_at(threads, fork->parent_pid, fork->parent_tid, time);
	const uint32_t comm = xp_threads_has_name(threads, parent)
				      ? parent->comm
				      : unknown_comm(threads, fork->tid);
	/* What a tool made up has no time, and its parent's mappings are not the child's. */
	const bool inherits = !fork->existing && time;

	if (fork->pid != fork->tid)
		join_process(threads, fork->pid, fork->tid, comm, time);
	else
		xp_threads_begin_state(
			threads, new_thread(threads, fork->pid, fork->tid, NULL), comm,
			xp_threads_new_space(threads, inherits ? parent->space : NULL, time), time);
}

static void apply_exit(struct xp_threads *threads, const struct xp_task_record *exit)
{
	struct xp_thread_history *history =
		xp_map_find(&threads->by_id, task_of(exit->pid, exit->tid));

	if (history)
		xp_task_exited(&history->life, exit->time);
}

static void apply_comm(struct xp_threads *threads, const struct xp_comm_record *comm, uint64_t time)
{
	const struct xp_thread_state *state =
		xp_threads_at(threads, comm->pid, comm->tid, UINT64_MAX);
	struct xp_space *space = state->space;

	if (comm->exec) {
		threads->size -= space->inherited;
		space->inherited = 0;
		space->cmdline.ends_in_exec = true;
		space = xp_threads_new_space(threads, NULL, 0);
		space->cmdline.since = time;
	}
	xp_threads_begin_state(threads, state->thread,
			       xp_strpool_intern(&threads->comms, comm->name), space, time);
}

bool xp_record_is_of_hidden_task(const struct xp_record *record)
{
	const bool maps = (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2) &&
			  xp_record_cpumode(record) == PERF_RECORD_MISC_USER;

	/* Each of these starts with a pid. */
	return (maps || record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK) &&
	       record->size >= sizeof(*record) + sizeof(uint32_t) &&
	       !xp_load_u32((const uint8_t *)(record + 1));
}

bool xp_threads_apply(struct xp_threads *threads, const struct xp_record *record, uint64_t time)
{
	struct xp_comm_record comm;
	struct xp_task_record task;

	if (record->type == PERF_RECORD_COMM ? !xp_comm_decode(record, &comm)
					     : !xp_task_decode(record, &task))
		return false;
	if (record->type == PERF_RECORD_COMM)
		apply_comm(threads, &comm, time);
	else if (task.exit)
		apply_exit(threads, &task);
	else
		apply_fork(threads, &task, time);
	return true;
}

void xp_threads_apply_cmdline(struct xp_threads *threads, const struct xp_record *record)
{
	struct xp_cmdline_record read;

	if (!xp_cmdline_decode(record, &read))
		return;

	const struct xp_thread_state *state =
		xp_threads_find(threads, read.pid, read.pid, read.time);

	/* The name also shows an exec whose record was lost. The kernel's workers have longer ones.
	 */
	if (!state || read.began < state->space->cmdline.since ||
	    (read.status != XP_CMDLINE_KERNEL &&
	     strcmp(read.comm, xp_strpool_text(&threads->comms, state->comm)) != 0))
		return;
	state->space->cmdline.status = read.status;
	state->space->cmdline.parent_pid = read.parent_pid;
	state->space->cmdline.text = xp_strpool_copy(&threads->comms, read.text);
	threads->size += 1 + strlen(read.text) / sizeof(*state);
}

const struct xp_cmdline *xp_space_cmdline(const struct xp_space *space)
{
	/* A child that stays without an exec may have taken another title. */
	for (int asked = 0; !space->cmdline.status && space->cmdline.ends_in_exec &&
			    space->parent && asked < MOST_ANCESTORS_ASKED;
	     asked++)
		space = space->parent;
	return &space->cmdline;
}

char *xp_cmdline_label(const struct xp_space *space)
{
	const struct xp_cmdline *cmdline = xp_space_cmdline(space);
	const char *comm = space->cmdline.comm ?: "";

	if (cmdline->status == XP_CMDLINE_READ)
		return xp_strdup(cmdline->text);
	if (cmdline->status == XP_CMDLINE_KERNEL || !strcmp(comm, "swapper"))
		return xp_format("[%s]", comm);
	return xp_format("%s [%s]", comm,
			 cmdline->status == XP_CMDLINE_WITHHELD ? "another user's" : "not read");
}

/*
 * A program may put a copy of its text in place of the file's, to get huge pages. Only the program
 * is taken to do so: a library may have been unmapped, which leaves no record.
 */
static bool lies_in_program(const struct xp_space *space, const struct xp_mapping *mapping)
{
	const struct xp_mapping *text = xp_space_find(space, mapping->start, mapping->time).mapping;

	return text && text->is_program && mapping->end <= text->end;
}

bool xp_threads_map(struct xp_threads *threads, const struct xp_mmap_record *mmap,
		    enum xp_binary_kind kind, struct xp_mapping mapping)
{
	struct xp_space *space = xp_threads_at(threads, mmap->pid, mmap->tid, mapping.time)->space;

	if (kind == XP_BINARY_JIT && lies_in_program(space, &mapping))
		return false;
	if (kind == XP_BINARY_FILE && !mmap->data) {
		const uint64_t file = xp_hash_text(mmap->path);

		space->program = space->program ?: file;
		mapping.is_program = file == space->program;
	}
	xp_threads_map_into(threads, space, &mapping);
	return true;
}

void xp_threads_drop_ended(struct xp_threads *threads, uint64_t now, uint64_t reached)
{
	const struct xp_sweep last_compaction = threads->by_id.sweep;

	/* A main thread may exit first, but it stands for the process until the others are over. */
	XP_VEC_FOREACH(history, &threads->by_id) {
		const struct xp_task process = { history->life.task.pid, history->life.task.pid };
		struct xp_thread_history *main_thread = xp_map_find(&threads->by_id, process);

		if (!main_thread || !main_thread->life.end)
			continue;
		if (history->life.end)
			main_thread->life.end = XP_MAX(main_thread->life.end, history->life.end);
		else
			main_thread->life = xp_task_alive(process);
	}
	xp_live_tasks_sweep(&threads->by_id, now, reached, NULL, NULL);
	threads->by_id.sweep = last_compaction;
}
