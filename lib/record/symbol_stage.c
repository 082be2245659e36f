/*
 * The thread that drains the rings only copies out addresses and the records about mappings.
 * Another one replays those, loads binaries, and leaves records of symbols for the next round.
 */
#include <inttypes.h>

#include "namer.h"
#include "stage.h"
#include "xperf/data/stage_thread.h"

/* With more than this waiting, further samples go without stored symbols. */
#define LARGEST_BACKLOG ((size_t)128 << 20)

struct symbol_stage {
	struct xp_stage stage;
	const struct xp_recording *recording;
	struct xp_notices *notices;
	uint64_t skipped_samples; /* counted on the draining thread */

	struct xp_namer *namer;
	struct xp_replay replay;
	struct xp_built_batch out;
};

/* An address after a marker is taken as it is; the others are return addresses. */
static void append_addresses(struct xp_buf *out, const struct xp_sample_plan *plan,
			     const struct xp_record *record)
{
	const size_t room =
		(XP_RECORD_MAX_SIZE - sizeof(struct xp_sampled_addresses)) / sizeof(uint64_t) - 1;
	struct xp_sample sample;

	sample.callchain.count = sample.branch_count = 0;
	if (plan->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK)
		    ? !xp_sample_decode(plan, record, &sample)
		    : !xp_sample_decode_head(plan, record, &sample.head))
		return;

	const size_t calls = XP_MIN(sample.callchain.count, room);
	const size_t branches = XP_MIN(sample.branch_count, (room - calls) / 4);
	const size_t size =
		sizeof(struct xp_sampled_addresses) + (1 + calls + 4 * branches) * sizeof(uint64_t);
	struct xp_sampled_addresses *addresses = xp_buf_reserve(out, size);
	xp_word *word = (xp_word *)(addresses + 1);

	*addresses = (struct xp_sampled_addresses){
		.header = { .type = PERF_RECORD_SAMPLE, .size = (uint16_t)size },
		.time = sample.head.time,
		.pid = sample.head.pid,
		.tid = sample.head.tid,
	};
	*word++ = sample.head.ip;
	if (calls)
		word = mempcpy(word, sample.callchain.items, calls * sizeof(*word));
	for (size_t i = 0; i < branches; i++) {
		const uint64_t ends[] = { PERF_CONTEXT_USER, sample.branches[i].from,
					  PERF_CONTEXT_USER, sample.branches[i].to };

		word = mempcpy(word, ends, sizeof(ends));
	}
	xp_buf_resize(out, out->size + size);
}

static void select_records(struct xp_stage *stage, const struct xp_batch *batch, size_t backlog,
			   struct xp_buf *out)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;
	const bool behind = backlog > LARGEST_BACKLOG;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE) {
			const struct xp_recorded_event *event =
				xp_sample_event(symbols->recording, record);

			symbols->skipped_samples += behind;
			if (event && !behind)
				append_addresses(out, &event->plan, record);
		} else if (xp_machine_takes(record->type)) {
			xp_buf_append(out, record, record->size);
		}
	}
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	xp_namer_preview(symbols->namer, batch);
	xp_replay_add(&symbols->replay, batch);
	return NULL;
}

static struct xp_error *name_safe_batches(struct symbol_stage *symbols)
{
	for (const struct xp_batch *batch; (batch = xp_replay_take(&symbols->replay));) {
		xp_namer_count(symbols->namer, &symbols->replay, batch);
		if (batch->rounds)
			xp_namer_drop_ended(symbols->namer);
		xp_stage_thread_release(&symbols->stage);
	}
	xp_namer_encode(symbols->namer, symbols->replay.ended, &symbols->out.records);
	return xp_stage_pass_built(&symbols->stage, &symbols->out);
}

static struct xp_error *end_pass(struct xp_stage *stage)
{
	return name_safe_batches((struct symbol_stage *)stage);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	if (symbols->skipped_samples)
		xp_notice(symbols->notices,
			  "%" PRIu64 " samples came too fast for their symbols to be stored; keep "
			  "their binaries, as 'xperf archive' does",
			  symbols->skipped_samples);
	xp_replay_finish(&symbols->replay);
	return name_safe_batches(symbols);
}

static void destroy(struct xp_stage *stage)
{
	struct symbol_stage *symbols = (struct symbol_stage *)stage;

	xp_replay_deinit(&symbols->replay);
	xp_namer_destroy(symbols->namer);
	xp_built_batch_deinit(&symbols->out);
	free(symbols);
}

static struct xp_error *start(const struct xp_stage_context *context, struct xp_stage **out)
{
	const struct xp_stage_thread_options options = { select_records, .passes_input = true };
	struct xp_namer *namer = xp_namer_create(context->stored, context->symbolizer,
						 !xp_is_in_parts(&context->options->long_run));

	struct symbol_stage *symbols = XP_NEW(struct symbol_stage);

	*symbols = (struct symbol_stage){
		.stage = { .add = add, .end_pass = end_pass, .finish = finish, .destroy = destroy },
		.recording = context->stored,
		.notices = context->notices,
		.namer = namer,
	};
	xp_replay_init(&symbols->replay, xp_namer_machine(namer), NULL);
	XP_TRY(xp_stage_thread_create(&symbols->stage, &options, out));
	/* The thread is idle until the first pass ends. */
	xp_stored_announce(&symbols->out.records);
	return xp_stage_pass_built(&symbols->stage, &symbols->out);
}

struct xp_stage *xp_symbol_stage_create(const struct xp_stage_context *context)
{
	struct xp_stage *stage = NULL;

	if (!context->options->no_build_ids && !context->options->no_symbols)
		xp_notice_error(context->notices, xp_error_context(start(context, &stage),
								   "no symbols will be stored"));
	return stage;
}
