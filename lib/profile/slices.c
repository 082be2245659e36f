#include "slices.h"

#include "observer.h"
#include "xperf/base/parallel.h"
#include "xperf/data/interval.h"
#include "xperf/profile/samples.h"

enum {
	/*
	 * In batches. Long stretches save 3% of the benchmark's `report`. The first ones are
	 * shorter, since few buckets are known by then.
	 */
	LONGEST_STRETCH = 16,
	/* So many stretches go without workers after one of which they left too much. */
	PAUSE = 4,
};

/* The others ask the machine for more than frames, or number what they find. */
#define FACETS_OF_WORKERS                                                     \
	(~(XP_FACETS_BRANCH | XP_FACET(DATA_OBJECT) | XP_FACET(DATA_SYMBOL) | \
	   XP_FACET(DATA_LINE) | XP_FACET(DATA_OWNER) | XP_FACET(WAKER) | XP_FACET(BLOCKER)))

struct worker {
	size_t slice;	   /* that it has taken */
	uint64_t position; /* of that in the stream */
	/* By event and by bucket, without keys. The first worker uses the profile's instead. */
	XP_VEC(struct xp_tally) sums;
	/* Of the last sample: they come in runs of one thread. */
	const struct xp_thread_state *state;
	uint64_t ids;
	uint32_t task;
	struct xp_observer observer;
};

struct xp_slices {
	struct xp_profile *profile;
	pthread_mutex_t lock;
	struct worker *workers[XP_MOST_WORKERS];

	/* The present stretch: a slice is one of its batches. */
	const struct xp_held_batch *held;
	size_t count, taken, yielded;
	bool is_shared;
	struct xp_offsets left[LONGEST_STRETCH];
	size_t pause;
};

static struct worker *worker_at(struct xp_slices *slices, size_t index)
{
	if (!slices->workers[index]) {
		slices->workers[index] = XP_NEW(struct worker);
		slices->workers[index]->observer.machine = slices->profile->machine;
		slices->workers[index]->observer.lock = &slices->lock;
	}
	return slices->workers[index];
}

struct xp_slices *xp_slices_create(struct xp_profile *profile)
{
	const struct xp_profile_options *options = &profile->options;

	if (options->live || options->wall || options->facets & ~FACETS_OF_WORKERS)
		return NULL;

	struct xp_slices *slices = XP_NEW(struct xp_slices);

	*slices = (struct xp_slices){ .profile = profile, .lock = PTHREAD_MUTEX_INITIALIZER };
	return slices;
}

struct xp_observer *xp_slices_observer(struct xp_slices *slices)
{
	return &worker_at(slices, 0)->observer;
}

static void destroy_worker(struct worker *worker)
{
	if (!worker)
		return;
	XP_VEC_FOREACH(tally, &worker->sums)
		xp_tally_deinit(tally);
	xp_vec_deinit(&worker->sums);
	free(worker);
}

void xp_slices_destroy(struct xp_slices *slices)
{
	if (!slices)
		return;
	for (size_t i = 0; i < XP_MOST_WORKERS; i++)
		destroy_worker(slices->workers[i]);
	for (size_t i = 0; i < LONGEST_STRETCH; i++)
		xp_vec_deinit(&slices->left[i]);
	free(slices);
}

/* False for a thread that no record has announced. */
XP_ALWAYS_INLINE bool find_thread(const struct xp_profile *profile, struct worker *worker,
				  const struct xp_sample_head *head, uint64_t time)
{
	const struct xp_thread_state *state = worker->state;
	uint64_t key[XP_TASK_KEY_WORDS];

	if (XP_LIKELY(state && worker->ids == xp_pack32(head->pid, head->tid) &&
		      time - state->from < state->until - state->from))
		return true;
	state = worker->state =
		xp_threads_find(&profile->machine->threads, head->pid, head->tid, time);
	if (!state)
		return false;
	worker->ids = xp_pack32(head->pid, head->tid);
	xp_task_key(profile, state->comm, state->thread->process->index, state->thread->index, key);
	worker->task = xp_keyset_find(&profile->task_keys, key, XP_TASK_KEY_WORDS);
	return true;
}

/* A part of the key that is not known is XP_NOT_FOUND, which no bucket has. */
XP_ALWAYS_INLINE bool count_sample(struct xp_profile *profile, struct worker *worker,
				   struct xp_adder *adder, const struct xp_record *record,
				   uint32_t offset, struct xp_resolved_record *decoded, bool plain)
{
	const struct xp_profile_options *options = &profile->options;
	const struct xp_recorded_event *event = xp_sample_event(profile->recording, record);
	struct xp_sample *sample = &decoded->sample;
	const struct xp_sample_head *head = &sample->head;
	uint64_t key[XP_WIDEST_KEY];
	struct xp_frame frame = { 0 };

	if (!event ||
	    (!plain && (event->plan.sample_type & PERF_SAMPLE_READ || xp_event_is_interval(event) ||
			event == profile->causes.waker_event)))
		return false;
	decoded->record = record;
	decoded->event = event;
	if (!plain && profile->decodes_all
		    ? !xp_decode_whole_sample(decoded)
		    : !xp_sample_decode_head(&event->plan, record, &sample->head))
		return false;
	if (!plain && options->times && !xp_time_spans_contain(options->times, head->time))
		return true;

	const uint64_t time = profile->replay.untimed ? worker->position + offset : head->time;

	if (XP_UNLIKELY(time >= profile->replay.next_time ||
			!find_thread(profile, worker, head, time)))
		return false;
	if (options->facets & XP_FACETS_FRAME)
		frame = xp_observer_frame(&worker->observer, worker->state, head->cpumode, head->ip,
					  time);
	xp_base_key(profile, frame, worker->task, key);
	adder->addends[adder->count].offset = offset;
	if (plain) {
		xp_adder_add(adder, event->index, key, XP_BASE_WORDS, head->period);
		return true;
	}
	xp_fill_extras(&(struct xp_facet_input){ .profile = profile,
						 .event = event,
						 .record = record,
						 .sample = sample,
						 .state = worker->state,
						 .time = time,
						 .worker = &worker->observer },
		       key);
	xp_adder_add_sample(adder, event->index, key, sample, head->period, head->period);
	return true;
}

XP_ALWAYS_INLINE void count_batch(struct xp_profile *profile, struct worker *worker,
				  struct xp_adder *adder, const struct xp_batch *batch, bool plain)
{
	const struct xp_record *record;
	struct xp_resolved_record sample = { 0 };

	for (uint32_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (XP_UNLIKELY(record->type != PERF_RECORD_SAMPLE) ||
		    XP_LIKELY(count_sample(profile, worker, adder, record, at, &sample, plain)))
			continue;
		xp_adder_flush(adder);
		xp_vec_push(adder->share.left, at);
	}
	xp_adder_flush(adder);
}

static bool take_slice(void *context, size_t index)
{
	struct xp_slices *slices = context;

	worker_at(slices, index)->slice = slices->taken;
	return slices->taken++ < slices->count;
}

static void sum_slice(void *context, size_t index)
{
	struct xp_slices *slices = context;
	struct xp_profile *profile = slices->profile;
	struct worker *worker = slices->workers[index];
	const struct xp_held_batch *held = &slices->held[worker->slice];
	/* A copy, as the lists of two workers share a cache line. */
	struct xp_offsets left = slices->left[worker->slice];
	struct xp_adder adder;

	xp_adder_init(&adder, profile);
	adder.share = (struct xp_adder_share){ profile->tallies.items, &left };
	if (index) {
		xp_vec_resize(&worker->sums, profile->tallies.count);
		for (size_t i = 0; i < profile->tallies.count; i++)
			xp_tally_resize(&worker->sums.items[i],
					profile->tallies.items[i].keys.count,
					profile->options.facets);
		adder.share.sums = worker->sums.items;
	}
	left.count = 0;
	worker->position = held->position;
	worker->state = NULL;
	if (xp_profile_is_plain(profile))
		count_batch(profile, worker, &adder, held->batch, true);
	else
		count_batch(profile, worker, &adder, held->batch, false);
	slices->left[worker->slice] = left;
}

static void share_stretch(struct xp_slices *slices, size_t workers)
{
	size_t samples = 0, left = 0;

	slices->taken = 0;
	xp_jobs_run(&(struct xp_jobs){ slices, workers, take_slice, sum_slice, NULL });
	for (size_t i = 0; i < slices->count; i++) {
		samples += slices->held[i].batch->sample_count;
		left += slices->left[i].count;
	}
	/* Trying in vain costs more with facets. Saves 6% of the benchmark's `broken-chains`. */
	if (left > (xp_profile_is_plain(slices->profile) ? samples / 4 * 3 : samples / 3))
		slices->pause = PAUSE;
}

/* Stretches are the same with one worker, so that the machine knows the same at each sample. */
static struct xp_error *begin_stretch(struct xp_slices *slices)
{
	struct xp_profile *profile = slices->profile;
	const size_t before = slices->count;

	slices->yielded = 0;
	slices->count = XP_MIN(XP_MAX(2 * before, 1), (size_t)LONGEST_STRETCH);
	XP_TRY(xp_replay_look_ahead(&profile->replay, &slices->held, &slices->count));
	xp_vec_resize(&profile->tallies, profile->recording->events.count);

	const size_t workers = XP_MIN(profile->options.workers, slices->count);

	slices->is_shared = workers > 1 && !slices->pause;
	slices->pause -= slices->pause > 0;
	if (slices->is_shared)
		share_stretch(slices, workers);
	return NULL;
}

static void collect_sums(struct xp_slices *slices)
{
	for (size_t i = 1; i < XP_MOST_WORKERS; i++) {
		struct worker *worker = XP_TAKE(slices->workers[i]);

		for (size_t event = 0; worker && event < worker->sums.count; event++) {
			const struct xp_tally *own = &worker->sums.items[event];

			for (uint32_t bucket = 0; bucket < own->sums.count; bucket++)
				xp_tally_merge(&slices->profile->tallies.items[event], bucket, own,
					       bucket);
		}
		destroy_worker(worker);
	}
}

struct xp_error *xp_slices_next(struct xp_slices *slices, const struct xp_batch **batch,
				const struct xp_offsets **left)
{
	if (slices->yielded == slices->count)
		XP_TRY(begin_stretch(slices));
	*batch = xp_replay_take(&slices->profile->replay);
	*left = *batch && slices->is_shared ? &slices->left[slices->yielded] : NULL;
	if (*batch)
		slices->yielded++;
	else
		collect_sums(slices);
	return NULL;
}
