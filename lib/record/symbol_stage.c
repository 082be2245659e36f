/*
 * The thread that drains the rings only copies out addresses and the records about mappings.
 * Another one replays those, loads binaries, and leaves records of symbols for the next round.
 */
#include <inttypes.h>

#include "namer.h"
#include "stage.h"
#include "xperf/base/thread.h"

/* With more than this waiting, further samples go without stored symbols. */
#define LARGEST_BACKLOG_WORDS (16 << 20)

struct digests {
	struct xp_digest *first, *last;
};

struct symbol_stage {
	struct xp_stage stage;
	struct xp_stage_context context;
	struct digests gathered; /* in this pass */
	bool saw_round;
	_Atomic size_t backlog_words;
	uint64_t skipped_samples;
	pthread_t thread;
	bool running;

	pthread_mutex_t lock;
	pthread_cond_t wake;
	struct digests queued;
	struct xp_buf finished_records;
	bool ended, abandoned;

	/* The other thread's. */
	struct xp_namer *namer;
	struct xp_stream stream;
	struct digests taken;
};

static void move_digests(struct digests *to, struct digests *from)
{
	if (!from->first)
		return;
	*(to->first ? &to->last->next : &to->first) = from->first;
	to->last = from->last;
	*from = (struct digests){ 0 };
}

static void destroy_digest(struct xp_digest *digest)
{
	xp_vec_deinit(&digest->batch.others);
	xp_buf_deinit(&digest->records);
	xp_vec_deinit(&digest->words);
	free(digest);
}

static struct symbol_stage *stage_of(struct xp_stream *stream)
{
	return (struct symbol_stage *)((char *)stream - offsetof(struct symbol_stage, stream));
}

static void publish(struct symbol_stage *symbols, bool ended)
{
	XP_AUTO_BUF struct xp_buf records = { 0 };

	xp_namer_encode(symbols->namer, ended, &records);
	pthread_mutex_lock(&symbols->lock);
	xp_buf_append(&symbols->finished_records, xp_buf_text(&records), records.size);
	pthread_mutex_unlock(&symbols->lock);
}

static void wait_for_digests(struct symbol_stage *symbols)
{
	publish(symbols, false);
	pthread_mutex_lock(&symbols->lock);
	while (!symbols->queued.first && !symbols->ended)
		pthread_cond_wait(&symbols->wake, &symbols->lock);
	if (!symbols->abandoned)
		move_digests(&symbols->taken, &symbols->queued);
	pthread_mutex_unlock(&symbols->lock);
	for (const struct xp_digest *digest = symbols->taken.first; digest; digest = digest->next)
		xp_namer_preview(symbols->namer, digest);
}

static struct xp_error *next_digest(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct symbol_stage *symbols = stage_of(stream);

	if (!symbols->taken.first)
		wait_for_digests(symbols);
	*batch = (const struct xp_batch *)symbols->taken.first;
	if (*batch)
		symbols->taken.first = symbols->taken.first->next;
	return NULL;
}

static void release_digest(struct xp_stream *stream, const struct xp_batch *batch)
{
	struct xp_digest *digest = (struct xp_digest *)batch;

	stage_of(stream)->backlog_words -= digest->words.count;
	destroy_digest(digest);
}

static void *name_symbols(void *context)
{
	struct symbol_stage *symbols = context;
	struct xp_replay replay = { .stream = &symbols->stream,
				    .machine = xp_namer_machine(symbols->namer) };
	const struct xp_batch *batch;

	while (xp_succeeded(xp_replay_next(&replay, &batch)) && batch) {
		xp_namer_count(symbols->namer, &replay, (const struct xp_digest *)batch);
		if (batch->rounds)
			xp_machine_drop_ended(replay.machine);
	}
	xp_replay_deinit(&replay);
	publish(symbols, true);
	return NULL;
}

/* An address after a marker is taken as it is; the others are return addresses. */
static void digest_sample(struct xp_digest *digest, const struct xp_sample_plan *plan,
			  const struct xp_record *record)
{
	struct xp_sample sample;

	sample.callchain.count = sample.branch_count = 0;
	if (plan->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)
		    ? !xp_sample_decode(plan, record, &sample)
		    : !xp_sample_decode_head(plan, record, &sample.head))
		return;
	const struct xp_digested_sample head = {
		.time = sample.head.time,
		.pid = sample.head.pid,
		.tid = sample.head.tid,
		.count = 1 + sample.callchain.count + 4 * sample.branch_count,
	};
	const size_t count = digest->words.count + XP_DIGESTED_SAMPLE_WORDS + head.count;

	xp_vec_reserve(&digest->words, count);

	uint64_t *word = mempcpy(digest->words.items + digest->words.count, &head, sizeof(head));

	digest->words.count = count;
	*word++ = sample.head.ip;
	if (sample.callchain.count)
		word = mempcpy(word, sample.callchain.items,
			       sample.callchain.count * sizeof(*word));
	for (size_t i = 0; i < sample.branch_count; i++) {
		const uint64_t ends[] = { PERF_CONTEXT_USER, sample.branches[i].from,
					  PERF_CONTEXT_USER, sample.branches[i].to };

		word = mempcpy(word, ends, sizeof(ends));
	}
}

static void gather(struct symbol_stage *symbols, const struct xp_batch *batch)
{
	const bool behind = symbols->backlog_words > LARGEST_BACKLOG_WORDS;
	struct xp_digest *digest = XP_NEW(struct xp_digest);
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE) {
			const struct xp_recorded_event *event =
				xp_sample_event(symbols->context.stored, record);

			symbols->skipped_samples += behind;
			if (event && !behind)
				digest_sample(digest, &event->plan, record);
		} else if (xp_machine_takes(record->type)) {
			xp_vec_push(&digest->batch.others, (uint32_t)digest->records.size);
			xp_buf_append(&digest->records, record, record->size);
		}
	}
	digest->batch.bytes = (const uint8_t *)digest->records.data;
	digest->batch.size = digest->records.size;
	digest->batch.rounds = batch->rounds;
	symbols->backlog_words += digest->words.count;
	move_digests(&symbols->gathered, &(struct digests){ digest, digest });
}

static void hand_over(struct symbol_stage *symbols, bool ended)
{
	pthread_mutex_lock(&symbols->lock);
	move_digests(&symbols->queued, &symbols->gathered);
	symbols->ended = ended;
	pthread_cond_signal(&symbols->wake);
	pthread_mutex_unlock(&symbols->lock);
	if (ended && symbols->running) {
		pthread_join(symbols->thread, NULL);
		symbols->running = false;
	}
}

static struct xp_error *pass_finished_records(struct symbol_stage *symbols)
{
	pthread_mutex_lock(&symbols->lock);
	XP_AUTO_BUF struct xp_buf records = symbols->finished_records;

	symbols->finished_records = (struct xp_buf){ 0 };
	pthread_mutex_unlock(&symbols->lock);

	const struct xp_batch batch = { .bytes = (uint8_t *)records.data, .size = records.size };

	return records.size ? xp_stage_pass(&symbols->stage, &batch) : NULL;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	XP_TRY(pass_finished_records(symbols));
	gather(symbols, batch);
	symbols->saw_round |= batch->rounds > 0;
	return xp_stage_pass(stage, batch);
}

/* A pass that found nothing counts as a round, or the last samples before a pause would wait. */
static struct xp_error *end_pass(struct xp_stage *stage)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	if (!symbols->saw_round)
		gather(symbols, &(struct xp_batch){ .rounds = 1 });
	symbols->saw_round = false;
	hand_over(symbols, false);
	return pass_finished_records(symbols);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	hand_over(symbols, true);
	if (symbols->skipped_samples)
		xp_notice(symbols->context.notices,
			  "%" PRIu64 " samples came too fast for their symbols to be stored; keep "
			  "their binaries, as 'xperf archive' does",
			  symbols->skipped_samples);
	return pass_finished_records(symbols);
}

static void destroy(struct xp_stage *stage)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	pthread_mutex_lock(&symbols->lock);
	symbols->abandoned = true;
	pthread_mutex_unlock(&symbols->lock);
	hand_over(symbols, true);
	for (struct xp_digest *digest; (digest = symbols->queued.first); destroy_digest(digest))
		symbols->queued.first = digest->next;
	xp_namer_destroy(symbols->namer);
	xp_buf_deinit(&symbols->finished_records);
	pthread_cond_destroy(&symbols->wake);
	pthread_mutex_destroy(&symbols->lock);
	free(symbols);
}

static struct xp_error *start(struct symbol_stage *symbols)
{
	XP_TRY(xp_namer_create(symbols->context.stored, symbols->context.symbolizer,
			       &symbols->namer));

	const int failure = xp_start_thread(&symbols->thread, name_symbols, symbols);

	symbols->running = !failure;
	return failure ? xp_error_os(failure, "cannot start a thread") : NULL;
}

struct xp_stage *xp_symbol_stage_create(const struct xp_stage_context *context)
{
	if (context->settings->no_build_ids || context->settings->no_symbols)
		return NULL;

	struct symbol_stage *symbols = XP_NEW(struct symbol_stage);

	symbols->stage = (struct xp_stage){
		.add = add, .end_pass = end_pass, .finish = finish, .destroy = destroy
	};
	symbols->context = *context;
	symbols->stream = (struct xp_stream){ .recording = context->stored,
					      .next = next_digest,
					      .release = release_digest };
	pthread_mutex_init(&symbols->lock, NULL);
	pthread_cond_init(&symbols->wake, NULL);
	xp_stored_announce(&symbols->finished_records);

	struct xp_error *error = start(symbols);

	if (!error)
		return &symbols->stage;
	xp_notice_error(context->notices, xp_error_context(error, "no symbols will be stored"));
	destroy(&symbols->stage);
	return NULL;
}
