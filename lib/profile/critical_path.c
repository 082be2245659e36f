#include "xperf/profile/critical_path.h"

#include "xperf/base/sort.h"
#include "xperf/profile/time_ranges.h"

/* How many of the latest exits are searched for a thread's child. */
#define MOST_EXITS_SEARCHED 256

struct walk {
	struct xp_critical_path *path;
	const struct xp_timeline *timeline;
	const bool *is_member; /* by lifeline */
	/* The last thread of each process that had several, by its end, up to the present time. */
	XP_VEC(struct xp_sort_item) exits;
	uint32_t thread;
	uint64_t time;	    /* all after it is done */
	uint64_t killed_at; /* the present thread counts only after this; or 0 */
	uint64_t jumped_at; /* the time of the last move to a waker */
	/*
	 * A thread outside the workload, such as a kernel worker or a server, was of no concern
	 * before the workload began to wait for it. The walk then returns to the thread that did.
	 */
	uint32_t client; /* or XP_NOT_FOUND */
	uint64_t client_waits_from;
	/*
	 * The same goes for a thread of the workload that only held a lock of the kernel's: else
	 * the briefest contention would turn the path to an unrelated job.
	 */
	bool client_is_locked_out;
};

void xp_critical_path_deinit(struct xp_critical_path *path)
{
	XP_VEC_FOREACH(thread, &path->threads) {
		xp_vec_deinit(&thread->running);
		xp_vec_deinit(&thread->waiting);
	}
	xp_map_deinit(&path->threads);
}

/* The workload with its descendants, or else all but the kernel's threads. To be freed. */
static bool *find_members(const struct xp_timeline *timeline)
{
	bool *is_member = XP_NEW_ARRAY(bool, timeline->threads.count);

	for (size_t i = 0; i < timeline->threads.count; i++) {
		const struct xp_lifeline *thread = &timeline->threads.items[i];

		if (thread->forked && thread->parent != XP_NOT_FOUND)
			is_member[i] = is_member[thread->parent];
		else if (timeline->workload != XP_NOT_FOUND)
			is_member[i] = thread->process == timeline->workload;
		else
			is_member[i] = !thread->in_kernel;
	}
	return is_member;
}

static uint64_t last_ran(const struct xp_lifeline *thread)
{
	uint64_t time = thread->end;

	for (size_t i = thread->absences.count; i-- && thread->absences.items[i].end >= time;)
		time = thread->absences.items[i].begin;
	return thread->ran ? time : 0;
}

uint32_t xp_critical_path_end(const struct xp_timeline *timeline)
{
	XP_AUTO_FREE bool *is_member = find_members(timeline);
	const bool has_exited = timeline->workload != XP_NOT_FOUND &&
				timeline->threads.items[timeline->workload].exited;
	uint32_t last = XP_NOT_FOUND;
	uint64_t latest = 0;

	for (uint32_t i = 0; i < timeline->threads.count; i++) {
		const struct xp_lifeline *thread = &timeline->threads.items[i];
		const uint64_t time = last_ran(thread);

		if ((has_exited ? thread->process == timeline->workload : is_member[i]) &&
		    (last == XP_NOT_FOUND || time > latest)) {
			last = i;
			latest = time;
		}
	}
	return last;
}

/* The last that begins before the time, or NULL. */
static const struct xp_absence *absence_before(const struct xp_lifeline *thread, uint64_t time)
{
	size_t low = 0, high = thread->absences.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (thread->absences.items[middle].begin < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &thread->absences.items[low - 1] : NULL;
}

/* Gives the present thread the time back to `from`, and returns how much that was. */
static uint64_t keep(struct walk *walk, uint64_t from, bool is_running)
{
	const struct xp_lifeline *lifeline = &walk->timeline->threads.items[walk->thread];
	const uint64_t until = walk->time;

	from = XP_MAX(from, walk->client == XP_NOT_FOUND ? 0 : walk->client_waits_from);
	from = XP_MAX(from, XP_MAX(walk->path->begin, walk->killed_at));
	if (from >= until)
		return 0;

	struct xp_path_thread *thread =
		xp_map_get_or_add(&walk->path->threads, lifeline->tid,
				  { .pid = lifeline->pid, .tid = lifeline->tid });

	xp_vec_push(is_running ? &thread->running : &thread->waiting, { from, until - 1 });
	walk->time = from;
	return until - from;
}

/*
 * The exit of a process kills its other threads. One that was busy then, as a collector or a
 * spinning worker is, often ends last, although nothing waited for its work. It shows by neither
 * sleeping nor returning to user space after the main thread's end.
 */
static bool was_killed(const struct xp_lifeline *thread, const struct xp_lifeline *main_thread)
{
	const uint64_t time = main_thread->end;

	return thread->exited && main_thread->exited && thread->begin < time &&
	       thread->end > time && thread->alive_until <= time;
}

static void enter(struct walk *walk, uint32_t index)
{
	const struct xp_lifeline *thread = &walk->timeline->threads.items[index];
	const struct xp_lifeline *main_thread = &walk->timeline->threads.items[thread->process];

	walk->thread = index;
	walk->killed_at = main_thread->end < walk->time && was_killed(thread, main_thread)
				  ? main_thread->end
				  : 0;
}

static void move_to(struct walk *walk, uint32_t next, uint64_t waits_from)
{
	if (walk->client_is_locked_out && walk->client != next) {
		enter(walk, next);
		return;
	}
	walk->client_is_locked_out = false;
	if (walk->is_member[next]) {
		walk->client = XP_NOT_FOUND;
	} else if (walk->is_member[walk->thread]) {
		walk->client = walk->thread;
		walk->client_waits_from = waits_from;
	}
	enter(walk, next);
}

static void list_exits(struct walk *walk)
{
	const struct xp_lifeline *threads = walk->timeline->threads.items;
	const uint32_t count = (uint32_t)walk->timeline->threads.count;
	/* By process; 0 where there is only a main thread, which comes before the others. */
	XP_AUTO_FREE uint32_t *last = XP_NEW_ARRAY(uint32_t, count);

	for (uint32_t i = 0; i < count; i++) {
		uint32_t *known = &last[threads[i].process];

		if (threads[i].process != i && (!*known || threads[i].end > threads[*known].end))
			*known = i;
	}
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t index = threads[last[i]].end > threads[i].end ? last[i] : i;

		if (last[i] && threads[i].process == i && threads[i].exited &&
		    threads[index].exited && threads[i].parent != XP_NOT_FOUND)
			xp_vec_push(&walk->exits, { threads[index].end, index });
	}
	xp_sort_items(walk->exits.items, walk->exits.count);
}

/* If a process's last thread is not its main one, that has no id left when it wakes the parent. */
static uint32_t child_that_ended(struct walk *walk, const struct xp_absence *sleep)
{
	const struct xp_lifeline *threads = walk->timeline->threads.items;

	while (walk->exits.count && xp_vec_last(&walk->exits).key > sleep->end)
		walk->exits.count--;
	for (size_t i = 0; i < XP_MIN(walk->exits.count, MOST_EXITS_SEARCHED); i++) {
		const struct xp_sort_item *exit = &xp_vec_last(&walk->exits) - i;
		const uint32_t parent = threads[threads[exit->index].process].parent;

		if (exit->key < sleep->begin)
			break;
		if (threads[parent].process == threads[walk->thread].process)
			return exit->index;
	}
	return XP_NOT_FOUND;
}

/* A thread wakes its parent only after the record of its exit, so it may have ended just before. */
static uint32_t waker_of(struct walk *walk, const struct xp_absence *sleep)
{
	const uint32_t waker =
		sleep->waker_tid ? xp_timeline_find(walk->timeline, sleep->waker_tid, sleep->end)
				 : child_that_ended(walk, sleep);

	if (waker == XP_NOT_FOUND || waker == walk->thread ||
	    !walk->timeline->threads.items[waker].ran)
		return XP_NOT_FOUND;
	return waker;
}

static void pass_absence(struct walk *walk, const struct xp_absence *absence)
{
	/* Where records were lost, a waker may itself seem to be asleep. */
	const bool has_waker = absence->waker_kind != XP_WAKER_UNKNOWN &&
			       absence->end == walk->time && walk->jumped_at != walk->time;

	if (absence->state != XP_STATE_SLEEPING ||
	    (has_waker && absence->waker_kind != XP_WAKER_THREAD)) {
		keep(walk, absence->begin, false);
		return;
	}

	const uint32_t waker = has_waker ? waker_of(walk, absence) : XP_NOT_FOUND;

	if (waker != XP_NOT_FOUND) {
		walk->jumped_at = walk->time;
		if (absence->uninterruptible && walk->client == XP_NOT_FOUND) {
			walk->client = walk->thread;
			walk->client_waits_from = absence->begin;
		}
		walk->client_is_locked_out |= absence->uninterruptible;
		move_to(walk, waker, absence->begin);
	} else if (has_waker) {
		walk->path->outside_waker_ns += keep(walk, absence->begin, false);
	} else {
		walk->path->unknown_waker_ns += keep(walk, absence->begin, false);
	}
}

/* False where the path begins. */
static bool step_back(struct walk *walk)
{
	const struct xp_lifeline *thread = &walk->timeline->threads.items[walk->thread];
	const struct xp_absence *absence = absence_before(thread, walk->time);
	const bool has_parent = thread->forked && thread->parent != XP_NOT_FOUND;
	const bool is_dead_end = walk->time <= thread->begin && !has_parent;

	if (walk->time <= walk->path->begin)
		return false;
	if (walk->client != XP_NOT_FOUND && (is_dead_end || walk->time <= walk->client_waits_from))
		move_to(walk, walk->client, 0);
	else if (walk->time == walk->killed_at)
		move_to(walk, thread->process, 0);
	else if (absence && absence->end >= walk->time)
		pass_absence(walk, absence);
	else if (walk->time > thread->begin)
		keep(walk, absence ? absence->end : thread->begin, true);
	else if (has_parent)
		move_to(walk, thread->parent, 0);
	else
		return false;
	return true;
}

/* They were found from the last to the first. Returns their length. */
static uint64_t finish_spans(struct xp_time_spans *spans, const struct xp_time_spans *times)
{
	uint64_t ns = 0;

	for (size_t low = 0, high = spans->count; low + 1 < high; low++, high--) {
		const struct xp_time_span span = spans->items[low];

		spans->items[low] = spans->items[high - 1];
		spans->items[high - 1] = span;
	}
	if (times)
		xp_time_spans_intersect(spans, times);
	XP_VEC_FOREACH(span, spans)
		ns += span->end - span->start + 1;
	return ns;
}

void xp_critical_path_init(struct xp_critical_path *path, const struct xp_timeline *timeline,
			   uint32_t last, bool is_chosen, const struct xp_time_spans *times)
{
	XP_AUTO_FREE bool *is_member = find_members(timeline);
	const struct xp_lifeline *threads = timeline->threads.items;
	struct walk walk = { .path = path,
			     .timeline = timeline,
			     .is_member = is_member,
			     .thread = last,
			     .time = threads[last].end,
			     .client = XP_NOT_FOUND };

	*path = (struct xp_critical_path){
		.begin = timeline->workload != XP_NOT_FOUND && is_member[last]
				 ? threads[timeline->workload].begin
				 : timeline->begin,
		.end = walk.time,
		.last_tid = threads[last].tid,
	};
	if (!is_chosen)
		enter(&walk, last);
	list_exits(&walk);
	while (step_back(&walk))
		continue;
	xp_vec_deinit(&walk.exits);
	path->begin = walk.time;
	XP_VEC_FOREACH(thread, &path->threads) {
		thread->running_ns = finish_spans(&thread->running, times);
		finish_spans(&thread->waiting, times);
	}
}
