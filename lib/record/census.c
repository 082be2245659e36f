#include "census.h"

#include "xperf/base/io.h"
#include "xperf/data/sideband.h"
#include "xperf/system/target.h"

/* Samples of a thread's last steps follow the record of its exit. */
#define LINGER_NS XP_NS_PER_SEC
/* Ended threads are removed when threads and regions have grown by half, and by this. */
#define LEAST_GROWTH 4096

/* Shared by the processes that inherit it. */
struct kept_record {
	uint64_t users;
	struct xp_record record;
};

struct region {
	uint64_t start, end;
	bool is_file_code;
	struct kept_record *kept;
};

/* Oldest first, so that a reader sees one hide a part of another as it did. */
XP_VEC_TYPE(regions, struct region);

struct thread {
	uint32_t pid, tid;
	char *name;	/* or NULL */
	uint64_t ended; /* or 0 */
};

struct tasks {
	struct xp_keyset thread_ids;
	XP_VEC(struct thread) threads;
	struct xp_keyset pids;
	XP_VEC(struct regions) spaces;
};

struct waiting_record {
	uint64_t time, order;
	struct kept_record *kept;
};

struct xp_census {
	const struct xp_recording *recording;
	struct tasks tasks;
	size_t weight_kept, weight_added; /* by the last sweep, and since */
	struct regions kernel;
	struct xp_keyset cgroup_ids;
	struct xp_buf cgroups;
	struct xp_message_joiner joiner;
	struct xp_buf last_poll;

	/* Rings are not in step: a record waits until nothing older can come. */
	XP_VEC(struct waiting_record) waiting;
	uint64_t records_seen;
	uint64_t newest, newest_at_marker, settled;
};

static void release(struct kept_record *kept)
{
	if (!--kept->users)
		free(kept);
}

static void regions_deinit(struct regions *regions)
{
	XP_VEC_FOREACH(region, regions)
		release(region->kept);
	xp_vec_deinit(regions);
}

static void tasks_deinit(struct tasks *tasks)
{
	XP_VEC_FOREACH(thread, &tasks->threads)
		free(thread->name);
	XP_VEC_FOREACH(space, &tasks->spaces)
		regions_deinit(space);
	xp_vec_deinit(&tasks->threads);
	xp_vec_deinit(&tasks->spaces);
	xp_keyset_deinit(&tasks->thread_ids);
	xp_keyset_deinit(&tasks->pids);
}

struct xp_census *xp_census_create(const struct xp_recording *recording)
{
	struct xp_census *census = XP_NEW(struct xp_census);

	census->recording = recording;
	return census;
}

void xp_census_destroy(struct xp_census *census)
{
	if (!census)
		return;
	XP_VEC_FOREACH(waiting, &census->waiting)
		release(waiting->kept);
	xp_vec_deinit(&census->waiting);
	tasks_deinit(&census->tasks);
	regions_deinit(&census->kernel);
	xp_keyset_deinit(&census->cgroup_ids);
	xp_buf_deinit(&census->cgroups);
	xp_buf_deinit(&census->joiner.parts);
	xp_buf_deinit(&census->last_poll);
	free(census);
}

/* Each of these two adds what is missing. The answer lasts until its next call. */
static struct thread *thread_of(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	const uint32_t index =
		xp_keyset_intern(&tasks->thread_ids, &(uint64_t){ xp_pack32(pid, tid) }, 1);

	if (index == tasks->threads.count)
		xp_vec_push(&tasks->threads, { .pid = pid, .tid = tid });
	return &tasks->threads.items[index];
}

static struct regions *space_of(struct tasks *tasks, uint32_t pid)
{
	const uint32_t index = xp_keyset_intern(&tasks->pids, &(uint64_t){ pid }, 1);

	xp_vec_resize(&tasks->spaces, tasks->pids.count);
	return &tasks->spaces.items[index];
}

/* Code stays under memory without a file: that may be a copy of it, on huge pages. */
static void remove_covered(struct regions *regions, uint64_t start, uint64_t end, bool spares_code)
{
	size_t count = 0;

	XP_VEC_FOREACH(region, regions) {
		if (region->start >= start && region->end <= end &&
		    !(spares_code && region->is_file_code))
			release(region->kept);
		else
			regions->items[count++] = *region;
	}
	regions->count = count;
}

static void add_region(struct regions *regions, struct region region)
{
	region.kept->users++;
	xp_vec_push(regions, region);
}

static void take_mapping(struct xp_census *census, struct kept_record *kept)
{
	struct xp_mmap_record mmap;

	if (!xp_mmap_decode(&kept->record, &mmap))
		return;

	const bool in_user = mmap.cpumode == PERF_RECORD_MISC_USER;
	const bool is_file =
		(mmap.inode || mmap.build_id.size) && !strstr(mmap.path, "/anon_hugepage");
	struct regions *regions = in_user ? space_of(&census->tasks, mmap.pid) : &census->kernel;

	if (in_user)
		thread_of(&census->tasks, mmap.pid, mmap.pid);
	remove_covered(regions, mmap.start, mmap.start + mmap.size, in_user && !is_file);
	add_region(regions, (struct region){ mmap.start, mmap.start + mmap.size,
					     is_file && !mmap.data, kept });
}

static void take_ksymbol(struct xp_census *census, struct kept_record *kept)
{
	struct xp_ksymbol_record symbol;

	if (!xp_ksymbol_decode(&kept->record, &symbol))
		return;

	const uint64_t end = symbol.address + symbol.size;

	remove_covered(&census->kernel, symbol.address, end, false);
	if (!symbol.removed)
		add_region(&census->kernel, (struct region){ symbol.address, end, false, kept });
}

static void name_thread(struct tasks *tasks, uint32_t pid, uint32_t tid, const char *name)
{
	char *copy = name ? xp_strdup(name) : NULL;
	struct thread *thread = thread_of(tasks, pid, tid);

	free(thread->name);
	thread->name = copy;
	thread->ended = 0;
}

static void take_comm(struct xp_census *census, struct kept_record *kept)
{
	struct xp_comm_record comm;

	if (!xp_comm_decode(&kept->record, &comm))
		return;
	name_thread(&census->tasks, comm.pid, comm.tid, comm.name);
	if (comm.exec)
		regions_deinit(space_of(&census->tasks, comm.pid));
}

static void take_task(struct xp_census *census, struct kept_record *kept)
{
	struct tasks *tasks = &census->tasks;
	struct xp_task_record task;

	if (!xp_task_decode(&kept->record, &task))
		return;
	if (task.exit) {
		thread_of(tasks, task.pid, task.tid)->ended = task.time;
		return;
	}
	name_thread(tasks, task.pid, task.tid,
		    thread_of(tasks, task.parent_pid, task.parent_tid)->name);
	if (task.pid != task.tid || task.pid == task.parent_pid)
		return;

	const struct regions inherited = *space_of(tasks, task.parent_pid);
	struct regions *space = space_of(tasks, task.pid);

	census->weight_added += inherited.count;
	regions_deinit(space);
	XP_VEC_FOREACH(region, &inherited)
		add_region(space, *region);
}

static void take_cgroup(struct xp_census *census, struct kept_record *kept)
{
	const uint32_t known = census->cgroup_ids.count;
	struct xp_cgroup_record cgroup;

	if (xp_cgroup_decode(&kept->record, &cgroup) &&
	    xp_keyset_intern(&census->cgroup_ids, &cgroup.id, 1) == known)
		xp_buf_append(&census->cgroups, &kept->record, kept->record.size);
}

static void (*const takers[])(struct xp_census *, struct kept_record *) = {
	[PERF_RECORD_MMAP] = take_mapping,  [PERF_RECORD_MMAP2] = take_mapping,
	[PERF_RECORD_COMM] = take_comm,	    [PERF_RECORD_FORK] = take_task,
	[PERF_RECORD_EXIT] = take_task,	    [PERF_RECORD_KSYMBOL] = take_ksymbol,
	[PERF_RECORD_CGROUP] = take_cgroup,
};

/* The kernel is asked too: an exit can be lost, or be that of a child that is not followed. */
static bool is_needed(const struct xp_census *census, struct thread *thread, uint64_t now)
{
	if (!thread->ended &&
	    xp_task_is_gone((struct xp_task){ (pid_t)thread->pid, (pid_t)thread->tid }))
		thread->ended = now;
	/* Tasks outside the PID namespace share the id 0: none may speak for it. */
	return thread->pid && (!thread->ended || thread->ended + LINGER_NS > census->settled);
}

static void move_thread(struct tasks *to, struct tasks *from, uint32_t pid, uint32_t tid)
{
	if (xp_keyset_find(&to->thread_ids, &(uint64_t){ xp_pack32(pid, tid) }, 1) != XP_NOT_FOUND)
		return;

	struct thread *thread = thread_of(from, pid, tid);

	*thread_of(to, pid, tid) = *thread;
	thread->name = NULL;
	if (pid == tid) {
		*space_of(to, pid) = *space_of(from, pid);
		*space_of(from, pid) = (struct regions){ 0 };
	}
}

/* A main thread stays as long as any other, and comes before them. */
static void sweep(struct xp_census *census)
{
	XP_AUTO(tasks_deinit) struct tasks former = census->tasks;
	const uint64_t now = xp_clock_ns(census->recording->env.clock.id);

	census->tasks = (struct tasks){ 0 };
	for (size_t i = 0, count = former.threads.count; i < count; i++) {
		const uint32_t pid = former.threads.items[i].pid, tid = former.threads.items[i].tid;

		if (!is_needed(census, &former.threads.items[i], now))
			continue;
		move_thread(&census->tasks, &former, pid, pid);
		move_thread(&census->tasks, &former, pid, tid);
	}
	census->weight_added = 0;
	census->weight_kept = census->tasks.threads.count;
	XP_VEC_FOREACH(space, &census->tasks.spaces)
		census->weight_kept += space->count;
}

static int by_time(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;

	return a->time != b->time ? XP_COMPARE(a->time, b->time) : XP_COMPARE(a->order, b->order);
}

static void end_round(struct xp_census *census)
{
	size_t taken = 0;

	census->settled = census->newest_at_marker;
	census->newest_at_marker = census->newest;
	xp_vec_sort(&census->waiting, by_time);
	XP_VEC_FOREACH(waiting, &census->waiting) {
		if (waiting->time > census->settled)
			break;
		takers[waiting->kept->record.type](census, waiting->kept);
		release(waiting->kept);
		taken++;
	}
	xp_vec_drop_front(&census->waiting, taken);
	census->weight_added += taken;
	if (census->weight_added > census->weight_kept / 2 + LEAST_GROWTH)
		sweep(census);
}

static void keep(struct xp_census *census, const struct xp_record *record)
{
	struct kept_record *kept =
		(struct kept_record *)XP_NEW_ARRAY(uint8_t, sizeof(*kept) + record->size);
	struct xp_trailer trailer;

	kept->users = 1;
	memcpy((uint8_t *)kept + offsetof(struct kept_record, record), record, record->size);
	xp_trailer_decode(census->recording, record, &trailer);
	census->newest = XP_MAX(census->newest, trailer.time);
	xp_vec_push(&census->waiting, { trailer.time, census->records_seen++, kept });
}

/* One sample of each batch keeps the time moving while nothing else happens. */
static void note_time(struct xp_census *census, const struct xp_record *record)
{
	const struct xp_recorded_event *event = record && record->type == PERF_RECORD_SAMPLE
							? xp_sample_event(census->recording, record)
							: NULL;
	struct xp_sample_head head;

	if (event && xp_sample_decode_head(&event->plan, record, &head))
		census->newest = XP_MAX(census->newest, head.time);
}

void xp_census_add(struct xp_census *census, const struct xp_batch *batch)
{
	if (batch->rounds) {
		end_round(census);
		return;
	}
	note_time(census, xp_batch_record(batch, 0));
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = (const struct xp_record *)(batch->bytes + *offset);
		struct xp_message message;

		if (record->type < XP_ARRAY_SIZE(takers) && takers[record->type]) {
			keep(census, record);
		} else if (xp_message_decode(&census->joiner, record, &message) &&
			   message.topic == XP_MESSAGE_POLL) {
			xp_buf_resize(&census->last_poll, 0);
			xp_message_encode(&census->last_poll, &message);
		}
	}
}

/* An inherited mapping becomes the child's own: its record starts with a pid and a tid. */
static void encode_space(const struct regions *space, uint32_t pid, struct xp_buf *out)
{
	const uint32_t ids[] = { pid, pid };

	XP_VEC_FOREACH(region, space) {
		const size_t start = out->size;

		xp_buf_append(out, &region->kept->record, region->kept->record.size);
		memcpy(out->data + start + sizeof(struct xp_record), ids, sizeof(ids));
	}
}

void xp_census_encode(struct xp_census *census, struct xp_buf *out)
{
	const struct xp_stamp stamp = { .plan = &census->recording->events.items[0]->plan };

	sweep(census);
	XP_VEC_FOREACH(region, &census->kernel)
		xp_buf_append(out, &region->kept->record, region->kept->record.size);
	xp_buf_append(out, census->cgroups.data, census->cgroups.size);
	XP_VEC_FOREACH(thread, &census->tasks.threads) {
		const struct xp_comm_record comm = { thread->pid, thread->tid, thread->name,
						     false };

		if (thread->name)
			xp_comm_encode(out, &comm, &stamp);
		if (thread->pid == thread->tid)
			encode_space(space_of(&census->tasks, thread->pid), thread->pid, out);
	}
	XP_VEC_FOREACH(waiting, &census->waiting)
		xp_buf_append(out, &waiting->kept->record, waiting->kept->record.size);
	/* A file's first poll is only a baseline, so a total's change is in just one of them. */
	xp_buf_append(out, census->last_poll.data, census->last_poll.size);
}
