#include "rewriter.h"

#include "xperf/data/stage_thread.h"
#include "xperf/profile/forgetting.h"

/* NULL for a record that passes as it is. */
static const struct xp_recorded_event *event_to_rewrite(const struct xp_rewriter *rewriter,
							const struct xp_record *record)
{
	const struct xp_recorded_event *event =
		record->type == PERF_RECORD_SAMPLE ? xp_sample_event(&rewriter->incoming, record)
						   : NULL;

	return event && rewriter->events.items[event->index].taken ? event : NULL;
}

bool xp_append_sample(struct xp_buf *out, const struct xp_sample_plan *plan,
		      const struct xp_sample *sample, uint16_t misc)
{
	const size_t start = out->size;

	if (!xp_sample_encode(out, plan, sample))
		return false;
	((struct xp_record *)(out->data + start))->misc = misc;
	return true;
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

static void admit_batch(struct xp_stage *stage, const struct xp_batch *batch, size_t backlog,
			struct xp_buf *out)
{
	struct xp_rewriter *rewriter = (struct xp_rewriter *)stage;
	const struct xp_record *record, *last_dropped = NULL;
	uint64_t dropped = 0;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_recorded_event *event = event_to_rewrite(rewriter, record);

		if (event && backlog + out->size >= rewriter->backlog_limit) {
			last_dropped = record;
			dropped++;
		} else if (event && rewriter->kind->admit) {
			rewriter->kind->admit(rewriter, event, record, backlog + out->size, out);
		} else {
			xp_buf_append(out, record, record->size);
		}
	}
	rewriter->not_admitted += dropped;
	if (dropped)
		append_loss(out, event_to_rewrite(rewriter, last_dropped), last_dropped, dropped);
}

static void rewrite_sample(struct xp_rewriter *rewriter, const struct xp_resolved_record *original)
{
	const struct xp_sample_plan *plan = &rewriter->events.items[original->event->index].plan;
	struct xp_rewritten_sample out = { original->sample, original->record->misc };

	rewriter->kind->rewrite(rewriter, original, &out);
	rewriter->overlong +=
		!xp_append_sample(&rewriter->out.records, plan, &out.sample, out.misc);
}

/* What lies between the samples to rewrite is copied. */
static void rewrite_batch(struct xp_rewriter *rewriter, const struct xp_batch *batch)
{
	struct xp_sample_iterator samples = xp_replay_samples(&rewriter->replay);
	struct xp_resolved_record sample = { 0 };
	struct xp_buf *out = &rewriter->out.records;
	size_t done = 0;

	while (xp_samples_decode_next(&samples, XP_DECODE_ALL, &sample)) {
		if (!rewriter->events.items[sample.event->index].taken)
			continue;
		xp_buf_append(out, batch->bytes + done,
			      samples.offset - sample.record->size - done);
		done = samples.offset;
		xp_samples_resolve(&samples, &sample);
		rewrite_sample(rewriter, &sample);
	}
	xp_buf_append(out, batch->bytes + done, batch->size - done);
}

static struct xp_error *rewrite_safe_batches(struct xp_rewriter *rewriter)
{
	for (const struct xp_batch *batch; (batch = xp_replay_take(&rewriter->replay));) {
		rewrite_batch(rewriter, batch);
		if (batch->rounds && xp_machine_drop_ended(rewriter->replay.machine))
			rewriter->kind->forget(rewriter);
		xp_stage_thread_release(&rewriter->stage);
		XP_TRY(xp_stage_pass_built(&rewriter->stage, &rewriter->out));
	}
	return NULL;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_rewriter *rewriter = (struct xp_rewriter *)stage;

	xp_replay_add(&rewriter->replay, batch);
	return rewrite_safe_batches(rewriter);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct xp_rewriter *rewriter = (struct xp_rewriter *)stage;

	xp_replay_finish(&rewriter->replay);
	XP_TRY(rewrite_safe_batches(rewriter));
	rewriter->kind->report(rewriter, rewriter->not_admitted + rewriter->overlong);
	return NULL;
}

static void destroy(struct xp_stage *stage)
{
	struct xp_rewriter *rewriter = (struct xp_rewriter *)stage;
	struct xp_machine *machine = rewriter->replay.machine;

	rewriter->kind->deinit(rewriter);
	xp_replay_deinit(&rewriter->replay);
	xp_machine_destroy(machine);
	xp_symbolizer_destroy(rewriter->symbolizer);
	xp_built_batch_deinit(&rewriter->out);
	xp_vec_deinit(&rewriter->events);
	xp_recording_deinit(&rewriter->incoming);
	free(rewriter);
}

struct xp_error *xp_rewriter_start(struct xp_rewriter *rewriter, struct xp_recording *recording,
				   struct xp_stage **out)
{
	const struct xp_stage_thread_options options = { .select = admit_batch };
	struct xp_error *error = rewriter->shared ? NULL
						  : xp_symbolizer_create(&rewriter->kind->symbols,
									 &rewriter->symbolizer);

	if (error) {
		free(rewriter);
		return error;
	}
	rewriter->stage = (struct xp_stage){ .add = add, .finish = finish, .destroy = destroy };
	xp_recording_copy_description(&rewriter->incoming, recording);
	XP_VEC_FOREACH(event, &recording->events) {
		const bool taken = rewriter->kind->takes(*event);

		if (taken)
			xp_sample_plan_init(&(*event)->plan, &(*event)->attr);
		xp_vec_push(&rewriter->events, { taken, (*event)->plan });
	}
	xp_replay_init(
		&rewriter->replay,
		xp_machine_create(&rewriter->incoming, rewriter->shared ?: rewriter->symbolizer),
		NULL);
	rewriter->replay.machine->skips_data = rewriter->kind->only_code;
	return xp_stage_thread_create(&rewriter->stage, &options, out);
}
