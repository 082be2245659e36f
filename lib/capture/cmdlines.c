#include "cmdlines.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cmdline_reading.h"
#include "rings.h"
#include "xperf/base/io.h"
#include "xperf/base/strpool.h"
#include "xperf/base/thread.h"
#include "xperf/data/sideband.h"
#include "xperf/system/procfs.h"

/* The kernel tells of an exec before it has set up the arguments. */
#define RETRY_NS (100 * XP_NS_PER_US)
/* Most children of a fork call exec sooner, and have had their parent's command line. */
#define AFTER_FORK_NS XP_NS_PER_MS
/* Each later reading is at this many times the age of the one before. */
#define BACKOFF 4
#define SECOND_READING_NS (4 * XP_NS_PER_MS)
#define OLDEST_NS (20 * XP_NS_PER_SEC)
/* After a wake-up for nothing but threads, of which a program may start very many. */
#define REST_NS XP_NS_PER_MS
/* The least that the kernel grants. */
#define SLICE_NS (100 * XP_NS_PER_US)

enum {
	/* A reading needs the lock on the process's mappings, which a hung one never gives up. */
	PATIENCE_SECONDS = 2,
	RING_PAGES = 8,
	MOST_THREADS = 64,	/* of a running target: each takes a descriptor on each CPU */
	SPARE_DESCRIPTORS = 64, /* are left for the recorder's files */
};

struct process {
	pid_t pid;
	uint64_t since, due;  /* by xp_now_ns() */
	uint64_t start_ticks; /* tells it from a later one with its pid; 0 until it is read */
	uint64_t stored;      /* a hash of the last record's contents */
};

struct xp_cmdline_watch {
	struct xp_cmdline_reader reader;
	struct xp_live_events events; /* one, or none if it goes by hints */
	struct xp_rings rings;
	pthread_t thread;
	bool runs, is_stuck;
	int wake_fd;
	sem_t has_read_existing;
	_Atomic pid_t reads; /* the latest process */

	/* The thread's own. */
	struct xp_tasks existing;
	struct xp_batch_queue queue;
	XP_MAP(pid_t, struct process) processes; /* that are to be read again */

	pthread_mutex_t lock; /* over the rest */
	struct xp_buf records, hints;
	bool stops;
};

/* False if there is no use in reading it again. */
static bool read_process(struct xp_cmdline_watch *watch, struct process *process)
{
	XP_AUTO(xp_cmdline_reading_deinit) struct xp_cmdline_reading reading = { 0 };
	const struct xp_cmdline_record *record = &reading.record;

	watch->reads = process->pid;
	if (!xp_cmdline_read(&watch->reader, process->pid, &reading) ||
	    (process->start_ticks && process->start_ticks != reading.start_ticks))
		return false;

	const uint64_t now = xp_now_ns(), age = now - process->since;

	process->start_ticks = reading.start_ticks;
	if (record->status == XP_CMDLINE_UNREAD) {
		process->due = now + XP_MAX(age / 2, RETRY_NS);
		return age < OLDEST_NS;
	}

	const uint64_t hash = xp_hash_text(record->text) * 31 + xp_hash_text(record->comm);

	if (hash != process->stored) {
		pthread_mutex_lock(&watch->lock);
		xp_cmdline_encode(&watch->records, record);
		pthread_mutex_unlock(&watch->lock);
	}
	/* So early a reading may precede the capture's record of the exec, and then be dropped. */
	process->stored = age < RETRY_NS ? 0 : hash;
	process->due = process->since + XP_MAX(age * BACKOFF, SECOND_READING_NS);
	return record->status == XP_CMDLINE_READ && age < OLDEST_NS;
}

static void expect(struct xp_cmdline_watch *watch, uint32_t pid, uint64_t delay_ns)
{
	const uint64_t now = xp_now_ns();
	struct process *process = xp_map_get(&watch->processes, (pid_t)pid);
	/* Each CPU has a ring, so a fork may be seen after the exec that followed it. */
	const uint64_t due = process->pid ? XP_MIN(process->due, now + delay_ns) : now + delay_ns;

	*process = (struct process){ .pid = (pid_t)pid, .since = now, .due = due };
}

/* Returns whether it is about a process. */
static bool take_record(struct xp_cmdline_watch *watch, const struct xp_record *record)
{
	struct xp_comm_record comm;
	struct xp_task_record task;

	if (record->type == PERF_RECORD_COMM && xp_comm_decode(record, &comm) && comm.pid &&
	    comm.pid == comm.tid) {
		expect(watch, comm.pid, 0);
		return true;
	}
	if ((record->type != PERF_RECORD_FORK && record->type != PERF_RECORD_EXIT) ||
	    !xp_task_decode(record, &task) || !task.pid || task.pid != task.tid)
		return false;

	struct process *known = xp_map_find(&watch->processes, (pid_t)task.pid);

	if (!task.exit)
		expect(watch, task.pid, AFTER_FORK_NS);
	else if (known)
		xp_map_remove(&watch->processes, known);
	return true;
}

/* Returns whether there were records, and none about a process. */
static bool take_records(struct xp_cmdline_watch *watch, struct xp_buf *hints)
{
	bool any = false, useful = false;

	xp_batch_queue_add_records(&watch->queue, hints);
	xp_rings_replace_hung_up(&watch->rings);
	XP_VEC_FOREACH(cpu, &watch->rings.cpus)
		any |= xp_batch_queue_add_ring(&watch->queue, &cpu->ring);
	for (const struct xp_batch *batch; (batch = xp_batch_queue_next(&watch->queue));) {
		XP_VEC_FOREACH(offset, &batch->others)
			useful |= take_record(watch, xp_batch_record(batch, *offset));
		xp_batch_queue_release(&watch->queue, batch);
	}
	return any && !useful;
}

/* Returns when the next is due. */
static uint64_t read_due(struct xp_cmdline_watch *watch)
{
	const uint64_t now = xp_now_ns();
	uint64_t next = now + OLDEST_NS;

	XP_MAP_FOREACH_REVERSE(process, &watch->processes) {
		if (process->due <= now && !read_process(watch, process))
			xp_map_remove(&watch->processes, process);
		else
			next = XP_MIN(next, process->due);
	}
	return next;
}

static void wait_until(struct xp_cmdline_watch *watch, uint64_t time, bool rests)
{
	const uint64_t now = xp_now_ns();
	const uint64_t ns = XP_MIN(time - XP_MIN(time, now), rests ? REST_NS : UINT64_MAX);
	const struct timespec timeout = { (time_t)(ns / XP_NS_PER_SEC),
					  (long)(ns % XP_NS_PER_SEC) };
	struct pollfd *own = &xp_vec_last(&watch->rings.wakeups);
	eventfd_t count;

	ppoll(rests ? own : watch->rings.wakeups.items, rests ? 1 : watch->rings.wakeups.count,
	      &timeout, NULL);
	if (own->revents)
		eventfd_read(watch->wake_fd, &count);
}

/*
 * From Linux 6.12 on, a thread with a short slice gets a busy CPU sooner, though no more of it. So
 * fewer processes end unread, and fewer wait for the lock that a reading holds.
 */
static void shorten_slice(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attr = { 0 };

	if (syscall(SYS_sched_getattr, 0, &attr, sizeof(attr), 0) || attr.policy != SCHED_OTHER)
		return;
	attr.runtime = SLICE_NS;
	syscall(SYS_sched_setattr, 0, &attr, 0);
}

static void read_existing(struct xp_cmdline_watch *watch)
{
	XP_VEC_FOREACH(task, &watch->existing)
		if (task == watch->existing.items || task[-1].pid != task->pid)
			read_process(watch, &(struct process){ .pid = task->pid });
	sem_post(&watch->has_read_existing);
}

static void *run(void *context)
{
	struct xp_cmdline_watch *watch = context;

	read_existing(watch);
	shorten_slice();
	for (;;) {
		pthread_mutex_lock(&watch->lock);

		const bool stops = watch->stops;
		struct xp_buf hints = watch->hints;

		watch->hints = (struct xp_buf){ 0 };
		pthread_mutex_unlock(&watch->lock);

		const bool rests = take_records(watch, &hints);
		const uint64_t next = read_due(watch);

		if (stops)
			return NULL;
		wait_until(watch, next, rests);
	}
}

static bool open_on(struct xp_live_event *event, pid_t tid, const struct xp_cpus *cpus)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;
	XP_VEC_FOREACH(cpu, cpus) {
		const int fd = (int)syscall(SYS_perf_event_open, &event->attr, tid, *cpu, -1,
					    PERF_FLAG_FD_CLOEXEC);

		if (fd < 0)
			return false;
		xp_vec_push(&event->descriptors, { .fd = fd, .cpu = *cpu });
		if ((rlim_t)fd + SPARE_DESCRIPTORS > limit.rlim_cur)
			return false;
	}
	return true;
}

static bool open_rings(struct xp_cmdline_watch *watch, const struct xp_capture_request *request,
		       const struct xp_tasks *tasks)
{
	const struct xp_target *target = request->target;
	struct xp_live_event *event = xp_vec_add(&watch->events);
	XP_AUTO(xp_notices_deinit) struct xp_notices unsaid = { 0 };

	event->attr = (struct xp_attr){ .type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.inherit = target->kind != XP_TARGET_CPUS &&
						   !request->options.sampling.no_inherit,
					.exclude_kernel = 1,
					.exclude_hv = 1,
					.comm = 1,
					.task = 1,
					.watermark = 1,
					.wakeup_watermark = 1 };
	event->attr.size = xp_attr_size(&event->attr);
	if (target->kind == XP_TARGET_CPUS) {
		if (!open_on(event, -1, &target->cpus))
			return false;
	} else {
		XP_VEC_FOREACH(task, tasks)
			if (tasks->count > MOST_THREADS ||
			    !open_on(event, task->tid, &target->cpus))
				return false;
	}
	return event->descriptors.count &&
	       xp_succeeded(xp_rings_init(&watch->rings, &watch->events, RING_PAGES, &unsaid));
}

static void close_rings(struct xp_cmdline_watch *watch)
{
	xp_rings_deinit(&watch->rings);
	xp_live_events_deinit(&watch->events);
}

static struct timespec end_of_patience(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_sec += PATIENCE_SECONDS;
	return time;
}

static void wait_for_existing(struct xp_cmdline_watch *watch)
{
	const struct timespec limit = end_of_patience();

	while (sem_timedwait(&watch->has_read_existing, &limit) && errno == EINTR)
		continue;
}

struct xp_cmdline_watch *xp_cmdline_watch_create(const struct xp_capture_request *request)
{
	if (request->options.cmdlines == XP_CMDLINES_NONE)
		return NULL;
	/* Its directories would be those of other processes. */
	if (!xp_proc_is_ours()) {
		xp_notice(request->notices, "no command lines are stored; " XP_PROC_REMEDY);
		return NULL;
	}

	struct xp_cmdline_watch *watch = XP_NEW(struct xp_cmdline_watch);
	XP_AUTO_VEC struct xp_tasks tasks = xp_current_tasks(request->target);

	watch->reader = (struct xp_cmdline_reader){
		.clock = xp_sampling_clock(&request->options.sampling),
		.reads_all_users = request->options.cmdlines == XP_CMDLINES_ALL,
	};
	pthread_mutex_init(&watch->lock, NULL);
	sem_init(&watch->has_read_existing, 0, 0);
	watch->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (!open_rings(watch, request, &tasks))
		close_rings(watch);
	xp_vec_push(&watch->rings.wakeups, { .fd = watch->wake_fd, .events = POLLIN });
	if (request->target->kind == XP_TARGET_CPUS)
		xp_notice_error(request->notices, xp_tasks_all(&tasks));
	/* A workload is still a copy of the recorder. */
	if (request->target->kind != XP_TARGET_WORKLOAD && !request->options.skip_tasks)
		XP_VEC_FOREACH(task, &tasks)
			xp_vec_push(&watch->existing, *task);
	watch->runs = watch->wake_fd >= 0 && !xp_start_thread(&watch->thread, run, watch);
	if (!watch->runs)
		xp_notice(request->notices,
			  "no thread could be started to read command lines, so none are stored");
	else if (watch->existing.count)
		wait_for_existing(watch);
	return watch;
}

static void stop_thread(struct xp_cmdline_watch *watch)
{
	const struct timespec limit = end_of_patience();

	if (!watch->runs)
		return;
	pthread_mutex_lock(&watch->lock);
	watch->stops = true;
	pthread_mutex_unlock(&watch->lock);
	eventfd_write(watch->wake_fd, 1);
	watch->runs = false;
	watch->is_stuck = pthread_timedjoin_np(watch->thread, NULL, &limit);
	if (watch->is_stuck)
		pthread_detach(watch->thread);
}

void xp_cmdline_watch_stop(struct xp_cmdline_watch *watch, struct xp_notices *notices)
{
	if (!watch)
		return;
	stop_thread(watch);
	if (watch->is_stuck)
		xp_notice(notices,
			  "reading the command line of process %d hangs, so none has been stored "
			  "since; --no-cmdlines spares the wait for it",
			  watch->reads);
}

void xp_cmdline_watch_destroy(struct xp_cmdline_watch *watch)
{
	if (!watch)
		return;
	stop_thread(watch);
	/* The thread may go on at any time, so it keeps all this. */
	if (watch->is_stuck)
		return;
	xp_vec_deinit(&watch->existing);
	sem_destroy(&watch->has_read_existing);
	xp_batch_queue_deinit(&watch->queue);
	close_rings(watch);
	xp_close(&watch->wake_fd);
	xp_map_deinit(&watch->processes);
	xp_buf_deinit(&watch->records);
	xp_buf_deinit(&watch->hints);
	pthread_mutex_destroy(&watch->lock);
	free(watch);
}

void xp_cmdline_watch_hint(struct xp_cmdline_watch *watch, const struct xp_batch *batch)
{
	if (!watch || !watch->runs || watch->events.count)
		return;
	pthread_mutex_lock(&watch->lock);
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
		    record->type == PERF_RECORD_EXIT)
			xp_buf_append(&watch->hints, record, record->size);
	}
	if (watch->hints.size)
		eventfd_write(watch->wake_fd, 1);
	pthread_mutex_unlock(&watch->lock);
}

struct xp_buf xp_cmdline_watch_take(struct xp_cmdline_watch *watch)
{
	if (!watch)
		return (struct xp_buf){ 0 };
	pthread_mutex_lock(&watch->lock);

	const struct xp_buf records = watch->records;

	watch->records = (struct xp_buf){ 0 };
	pthread_mutex_unlock(&watch->lock);
	return records;
}
