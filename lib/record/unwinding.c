#include "xperf/record/unwinding.h"
#include "xperf/base/thread.h"

#include <inttypes.h>
#include <pthread.h>

#include "xperf/data/built_batch.h"
#include "xperf/data/off_cpu.h"
#include "xperf/profile/chain.h"
#include "xperf/profile/replay.h"

struct batch_queue {
	XP_VEC(struct xp_built_batch *) batches;
	size_t first;
};

struct xp_unwinding {
	struct xp_stream
		stream; /* what the worker reads; first, so that its callbacks find the rest */
	const struct xp_recording *recording;
	size_t backlog_limit;
	pthread_t worker;

	pthread_mutex_t lock; /* of these */
	pthread_cond_t added;
	struct batch_queue waiting, ready;
	struct batch_queue spare; /* their pages are touched already */
	size_t backlog;
	bool finished;

	/* The caller's. */
	struct xp_built_batch *handed_out;
	bool pass_had_round;
	bool holds_records; /* which wait for one more round */

	/* The worker's. */
	struct xp_symbolizer *symbolizer;
	struct xp_replay replay;
	struct xp_chain chain;
	XP_VEC(struct xp_sample_plan) stored_plans; /* by event */
	XP_VEC(uint64_t) entries;
	uint64_t overlong;

	struct xp_unwinding_totals totals; /* the first two are the worker's */
};

static struct xp_built_batch *pop(struct batch_queue *queue)
{
	if (queue->first * 2 >= queue->batches.count) {
		xp_vec_drop_front(&queue->batches, queue->first);
		queue->first = 0;
	}
	return queue->batches.count ? queue->batches.items[queue->first++] : NULL;
}

static void queue_deinit(struct batch_queue *queue)
{
	for (struct xp_built_batch *built; (built = pop(queue));)
		xp_built_batch_destroy(built);
	xp_vec_deinit(&queue->batches);
}

/* The size of the copies stays and tells how the chains were made, unless they only mended them. */
void xp_unwinding_describe(struct xp_recorded_event *event)
{
	event->attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	event->attr.sample_regs_user = 0;
	if (!event->attr.exclude_callchain_user)
		event->attr.sample_stack_user = 0;
	event->attr.exclude_callchain_user = 0;
	event->to_unwind = false;
	xp_sample_plan_init(&event->plan, &event->attr);
}

/* NULL for a record that passes as it is. */
static const struct xp_recorded_event *event_to_unwind(const struct xp_unwinding *unwinding,
						       const struct xp_record *record)
{
	const struct xp_recorded_event *event =
		record->type == PERF_RECORD_SAMPLE ? xp_sample_event(unwinding->recording, record)
						   : NULL;

	return event && event->to_unwind ? event : NULL;
}

static bool append_sample(struct xp_buf *out, const struct xp_sample_plan *plan,
			  const struct xp_sample *sample, const struct xp_record *original)
{
	const size_t start = out->size;

	if (!xp_sample_encode(out, plan, sample))
		return false;
	((struct xp_record *)(out->data + start))->misc = original->misc;
	return true;
}

/*
 * The kernel's part, then the user's. Each address that is no return address, as after a signal
 * frame, follows a marker. A cut chain ends with address 0, which perf too shows as unknown.
 */
static struct xp_words stored_chain(struct xp_unwinding *unwinding, const struct xp_sample *sample)
{
	const struct xp_chain *chain = &unwinding->chain;
	bool in_user = false;

	unwinding->entries.count = 0;
	for (size_t i = 0;
	     i < sample->callchain.count && sample->callchain.items[i] != PERF_CONTEXT_USER; i++)
		xp_vec_push(&unwinding->entries, sample->callchain.items[i]);
	XP_VEC_FOREACH(link, &chain->links) {
		if (chain->machine->objects.all.items[link->frame.object].level != '.')
			continue;
		if (!link->is_return)
			xp_vec_push(&unwinding->entries, PERF_CONTEXT_USER);
		xp_vec_push(&unwinding->entries, link->address);
		in_user = true;
	}
	if (chain->cut && !in_user)
		xp_vec_push(&unwinding->entries, PERF_CONTEXT_USER);
	if (chain->cut)
		xp_vec_push(&unwinding->entries, 0);
	return (struct xp_words){ unwinding->entries.items, unwinding->entries.count };
}

static bool unwind_sample(struct xp_unwinding *unwinding, const struct xp_recorded_event *event,
			  const struct xp_record *record, size_t offset, struct xp_buf *out)
{
	struct xp_sample sample;

	if (!xp_sample_decode(&event->plan, record, &sample))
		return false;

	const uint64_t time = xp_replay_reach(&unwinding->replay, sample.head.time, offset);
	const struct xp_thread_state *state =
		xp_machine_thread(unwinding->chain.machine, sample.head.pid, sample.head.tid, time);

	xp_chain_resolve(&unwinding->chain, event, &sample, state, time);
	sample.callchain = stored_chain(unwinding, &sample);
	if (!append_sample(out, &unwinding->stored_plans.items[event->index], &sample, record))
		return false;
	unwinding->totals.samples++;
	unwinding->totals.cut += unwinding->chain.cut && event->attr.exclude_callchain_user;
	return true;
}

static void unwind_batch(struct xp_unwinding *unwinding, const struct xp_batch *batch)
{
	struct xp_built_batch *built = XP_NEW(struct xp_built_batch);
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_recorded_event *event = event_to_unwind(unwinding, record);

		if (event)
			unwinding->overlong +=
				!unwind_sample(unwinding, event, record, at, &built->records);
		else
			xp_buf_append(&built->records, record, record->size);
	}
	xp_built_batch_seal(built);
	pthread_mutex_lock(&unwinding->lock);
	xp_vec_push(&unwinding->ready.batches, built);
	pthread_mutex_unlock(&unwinding->lock);
}

static struct xp_error *wait_for_batch(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct xp_unwinding *unwinding = (struct xp_unwinding *)stream;
	struct xp_built_batch *built;

	pthread_mutex_lock(&unwinding->lock);
	while (!(built = pop(&unwinding->waiting)) && !unwinding->finished)
		pthread_cond_wait(&unwinding->added, &unwinding->lock);
	pthread_mutex_unlock(&unwinding->lock);
	*batch = built ? &built->batch : NULL;
	return NULL;
}

static void release_batch(struct xp_stream *stream, const struct xp_batch *batch)
{
	enum {
		MOST_SPARE = 8
	};
	struct xp_unwinding *unwinding = (struct xp_unwinding *)stream;
	struct xp_built_batch *built = (struct xp_built_batch *)batch;

	pthread_mutex_lock(&unwinding->lock);
	unwinding->backlog -= batch->size;
	if (batch->sample_count &&
	    unwinding->spare.batches.count - unwinding->spare.first < MOST_SPARE)
		xp_vec_push(&unwinding->spare.batches, XP_TAKE(built));
	pthread_mutex_unlock(&unwinding->lock);
	xp_built_batch_destroy(built);
}

static void *work(void *context)
{
	struct xp_unwinding *unwinding = context;
	const struct xp_batch *batch;

	while (xp_succeeded(xp_replay_next(&unwinding->replay, &batch)) && batch) {
		unwind_batch(unwinding, batch);
		if (batch->rounds)
			xp_machine_drop_ended(unwinding->replay.machine);
	}
	return NULL;
}

struct xp_error *xp_unwinding_create(const struct xp_recording *recording, size_t backlog,
				     struct xp_unwinding **out)
{
	struct xp_symbolizer *symbolizer;

	/* Samples would pile up during a download. */
	XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ .offline = true },
				    &symbolizer));

	struct xp_unwinding *unwinding = XP_NEW(struct xp_unwinding);
	struct xp_machine *machine = xp_machine_create(recording, symbolizer);

	*unwinding = (struct xp_unwinding){
		.stream = { .recording = (struct xp_recording *)recording,
			    .next = wait_for_batch,
			    .release = release_batch },
		.recording = recording,
		.backlog_limit = backlog,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.added = PTHREAD_COND_INITIALIZER,
		.symbolizer = symbolizer,
		.replay = { .stream = &unwinding->stream, .machine = machine },
		.chain = { .machine = machine },
	};
	XP_VEC_FOREACH(event, &recording->events) {
		struct xp_recorded_event stored = **event;

		xp_unwinding_describe(&stored);
		xp_vec_push(&unwinding->stored_plans, stored.plan);
	}

	const int code = xp_start_thread(&unwinding->worker, work, unwinding);

	if (code) {
		unwinding->finished = true;
		xp_unwinding_destroy(unwinding);
		return xp_error_remedy(xp_error_os(code, "starting the thread that unwinds"),
				       "--call-graph dwarf needs none");
	}
	*out = unwinding;
	return NULL;
}

void xp_unwinding_destroy(struct xp_unwinding *unwinding)
{
	if (!unwinding)
		return;
	xp_unwinding_finish(unwinding);
	xp_replay_deinit(&unwinding->replay);
	xp_machine_destroy(unwinding->chain.machine);
	xp_chain_deinit(&unwinding->chain);
	xp_symbolizer_destroy(unwinding->symbolizer);
	queue_deinit(&unwinding->waiting);
	queue_deinit(&unwinding->ready);
	queue_deinit(&unwinding->spare);
	xp_built_batch_destroy(unwinding->handed_out);
	xp_vec_deinit(&unwinding->stored_plans);
	xp_vec_deinit(&unwinding->entries);
	free(unwinding);
}

/* Whole copies may fill half of the backlog. Each further sixteenth halves them. */
static size_t allowed_stack(size_t asked, size_t backlog, size_t limit)
{
	const size_t sixteenths = backlog * 16 / limit;

	return sixteenths < 8 ? asked : asked >> (sixteenths - 7) & ~(sizeof(uint64_t) - 1);
}

/* The kernel pads every copy to the size that was asked for; that is left behind here. */
static void admit_sample(struct xp_unwinding *unwinding, const struct xp_recorded_event *event,
			 const struct xp_record *record, size_t backlog, struct xp_buf *out)
{
	const size_t allowed =
		allowed_stack(event->attr.sample_stack_user, backlog, unwinding->backlog_limit);
	struct xp_sample sample;

	if (!xp_sample_decode(&event->plan, record, &sample)) {
		unwinding->totals.dropped++;
		return;
	}
	unwinding->totals.shortened += sample.user_stack.size > allowed;
	sample.user_stack.size = XP_MIN(sample.user_stack.size, allowed);
	append_sample(out, &event->plan, &sample, record);
}

static void append_loss(struct xp_buf *out, const struct xp_recorded_event *event,
			const struct xp_record *last, uint64_t count)
{
	struct xp_sample_head head = { 0 };

	xp_sample_decode_head(&event->plan, last, &head);
	xp_lost_encode(out, &(struct xp_lost_record){ .count = count, .id = head.id },
		       &(struct xp_stamp){ &event->plan,
					   { head.time, head.id, head.pid, head.tid, head.cpu } });
}

static void admit_batch(struct xp_unwinding *unwinding, const struct xp_batch *batch,
			size_t backlog, struct xp_buf *out)
{
	const struct xp_record *record, *last_dropped = NULL;
	uint64_t dropped = 0;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_recorded_event *event = event_to_unwind(unwinding, record);

		if (!event) {
			xp_buf_append(out, record, record->size);
		} else if (backlog + out->size < unwinding->backlog_limit) {
			admit_sample(unwinding, event, record, backlog + out->size, out);
		} else {
			last_dropped = record;
			dropped++;
		}
	}
	unwinding->totals.dropped += dropped;
	if (dropped)
		append_loss(out, event_to_unwind(unwinding, last_dropped), last_dropped, dropped);
}

void xp_unwinding_add(struct xp_unwinding *unwinding, const struct xp_batch *batch)
{
	pthread_mutex_lock(&unwinding->lock);
	const size_t backlog = unwinding->backlog;
	struct xp_built_batch *spare = batch->sample_count ? pop(&unwinding->spare) : NULL;
	pthread_mutex_unlock(&unwinding->lock);

	struct xp_built_batch *built = spare ?: XP_NEW(struct xp_built_batch);

	xp_buf_resize(&built->records, 0);
	admit_batch(unwinding, batch, backlog, &built->records);
	xp_built_batch_seal(built);
	unwinding->pass_had_round |= batch->rounds;
	unwinding->holds_records |= !batch->rounds;

	pthread_mutex_lock(&unwinding->lock);
	unwinding->backlog += built->batch.size;
	xp_vec_push(&unwinding->waiting.batches, built);
	if (batch->rounds)
		pthread_cond_signal(&unwinding->added);
	pthread_mutex_unlock(&unwinding->lock);
}

void xp_unwinding_end_pass(struct xp_unwinding *unwinding)
{
	static const struct xp_record marker = { .type = XP_RECORD_FINISHED_ROUND,
						 .size = sizeof(marker) };
	const struct xp_batch round = { .bytes = (const uint8_t *)&marker,
					.size = sizeof(marker),
					.rounds = 1 };

	/* With every ring empty, nothing older than what is held can still come. */
	if (!unwinding->pass_had_round && unwinding->holds_records) {
		xp_unwinding_add(unwinding, &round);
		unwinding->holds_records = false;
	}
	unwinding->pass_had_round = false;
}

void xp_unwinding_finish(struct xp_unwinding *unwinding)
{
	if (unwinding->finished)
		return;
	pthread_mutex_lock(&unwinding->lock);
	unwinding->finished = true;
	pthread_cond_signal(&unwinding->added);
	pthread_mutex_unlock(&unwinding->lock);
	pthread_join(unwinding->worker, NULL);
	unwinding->totals.dropped += unwinding->overlong;
}

const struct xp_batch *xp_unwinding_next(struct xp_unwinding *unwinding)
{
	xp_built_batch_destroy(unwinding->handed_out);
	pthread_mutex_lock(&unwinding->lock);
	unwinding->handed_out = pop(&unwinding->ready);
	pthread_mutex_unlock(&unwinding->lock);
	return unwinding->handed_out ? &unwinding->handed_out->batch : NULL;
}

struct xp_unwinding_totals xp_unwinding_totals(const struct xp_unwinding *unwinding)
{
	return unwinding->totals;
}

void xp_unwinding_notices(const struct xp_unwinding *unwinding, struct xp_notices *notices)
{
	const struct xp_unwinding_totals totals = xp_unwinding_totals(unwinding);

	if (totals.shortened || totals.dropped)
		xp_notice(notices,
			  "unwinding fell behind: %" PRIu64 " stacks were shortened and %" PRIu64
			  " samples dropped; sample less often",
			  totals.shortened, totals.dropped);
	if (totals.cut * 100 > totals.samples) {
		xp_notice(notices,
			  "%.1f%% of the stacks could not be followed to their end, and are marked "
			  "as "
			  "cut; deep ones need a larger copy, up to --call-graph unwind,65528",
			  100.0 * (double)totals.cut / (double)totals.samples);
		xp_notice_sleepers(unwinding->recording, notices);
	}
}
