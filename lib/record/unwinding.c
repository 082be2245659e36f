#include "xperf/record/unwinding.h"

#include <inttypes.h>

#include "xperf/data/off_cpu.h"
#include "xperf/data/stage_thread.h"
#include "xperf/profile/chain.h"
#include "xperf/profile/samples.h"

struct unwinding {
	struct xp_stage stage;
	struct xp_recording incoming;
	XP_VEC(struct xp_sample_plan) stored_plans; /* by event */
	struct xp_notices *notices;

	/* Of the thread that drains the rings. */
	size_t backlog_limit;
	uint64_t shortened, dropped;

	/* Of the thread that unwinds. */
	struct xp_symbolizer *symbolizer;
	struct xp_replay replay;
	struct xp_chain chain;
	XP_VEC(uint64_t) entries;
	struct xp_built_batch out;
	uint64_t unwound, cut, overlong;
};

/* The size of the copies stays and tells how the chains were made, unless they only mended them. */
static void describe_unwound(struct xp_recorded_event *event)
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
static const struct xp_recorded_event *event_to_unwind(const struct unwinding *unwinding,
						       const struct xp_record *record)
{
	const struct xp_recorded_event *event =
		record->type == PERF_RECORD_SAMPLE ? xp_sample_event(&unwinding->incoming, record)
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
static struct xp_words stored_chain(struct unwinding *unwinding, const struct xp_sample *sample)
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

/* Whole copies may fill half of the backlog. Each further sixteenth halves them. */
static size_t allowed_stack(size_t asked, size_t backlog, size_t limit)
{
	const size_t sixteenths = backlog * 16 / limit;

	return sixteenths < 8 ? asked : asked >> (sixteenths - 7) & ~(sizeof(uint64_t) - 1);
}

/* The kernel pads every copy to the size that was asked for; that is left behind here. */
static void admit_sample(struct unwinding *unwinding, const struct xp_recorded_event *event,
			 const struct xp_record *record, size_t backlog, struct xp_buf *out)
{
	const size_t allowed =
		allowed_stack(event->attr.sample_stack_user, backlog, unwinding->backlog_limit);
	struct xp_sample sample;

	if (!xp_sample_decode(&event->plan, record, &sample)) {
		unwinding->dropped++;
		return;
	}
	unwinding->shortened += sample.user_stack.size > allowed;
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

static void admit_batch(struct xp_stage *stage, const struct xp_batch *batch, size_t backlog,
			struct xp_buf *out)
{
	struct unwinding *unwinding = (struct unwinding *)stage;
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
	unwinding->dropped += dropped;
	if (dropped)
		append_loss(out, event_to_unwind(unwinding, last_dropped), last_dropped, dropped);
}

static void unwind_sample(struct unwinding *unwinding, const struct xp_resolved_record *resolved)
{
	const struct xp_recorded_event *event = resolved->event;
	struct xp_sample sample = resolved->sample;

	xp_chain_resolve(&unwinding->chain, event, &sample, resolved->state, resolved->time);
	sample.callchain = stored_chain(unwinding, &sample);
	if (!append_sample(&unwinding->out.records, &unwinding->stored_plans.items[event->index],
			   &sample, resolved->record)) {
		unwinding->overlong++;
		return;
	}
	unwinding->unwound++;
	unwinding->cut += unwinding->chain.cut && event->attr.exclude_callchain_user;
}

/* What lies between the samples to unwind is copied. */
static void unwind_batch(struct unwinding *unwinding, const struct xp_batch *batch)
{
	struct xp_sample_iterator samples = xp_replay_samples(&unwinding->replay);
	struct xp_resolved_record sample = { 0 };
	struct xp_buf *out = &unwinding->out.records;
	size_t done = 0;

	while (xp_samples_decode_next(&samples, XP_DECODE_ALL, &sample)) {
		if (!sample.event->to_unwind)
			continue;
		xp_buf_append(out, batch->bytes + done,
			      samples.offset - sample.record->size - done);
		done = samples.offset;
		xp_samples_resolve(&samples, &sample);
		unwind_sample(unwinding, &sample);
	}
	xp_buf_append(out, batch->bytes + done, batch->size - done);
}

static struct xp_error *unwind_safe_batches(struct unwinding *unwinding)
{
	for (const struct xp_batch *batch; (batch = xp_replay_take(&unwinding->replay));) {
		unwind_batch(unwinding, batch);
		if (batch->rounds)
			xp_machine_drop_ended(unwinding->replay.machine);
		xp_stage_thread_release(&unwinding->stage);
		XP_TRY(xp_stage_pass_built(&unwinding->stage, &unwinding->out));
	}
	return NULL;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct unwinding *unwinding = (struct unwinding *)stage;

	xp_replay_add(&unwinding->replay, batch);
	return unwind_safe_batches(unwinding);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct unwinding *unwinding = (struct unwinding *)stage;

	xp_replay_finish(&unwinding->replay);
	XP_TRY(unwind_safe_batches(unwinding));

	const uint64_t dropped = unwinding->dropped + unwinding->overlong;

	if (unwinding->shortened || dropped)
		xp_notice(unwinding->notices,
			  "unwinding fell behind: %" PRIu64 " stacks were shortened and %" PRIu64
			  " samples dropped; sample less often",
			  unwinding->shortened, dropped);
	if (unwinding->cut * 100 > unwinding->unwound) {
		xp_notice(unwinding->notices,
			  "%.1f%% of the stacks could not be followed to their end, and are marked "
			  "as cut; deep ones need a larger copy, up to --call-graph unwind,65528",
			  100.0 * (double)unwinding->cut / (double)unwinding->unwound);
		xp_notice_sleepers(&unwinding->incoming, unwinding->notices);
	}
	return NULL;
}

static void destroy(struct xp_stage *stage)
{
	struct unwinding *unwinding = (struct unwinding *)stage;

	xp_replay_deinit(&unwinding->replay);
	xp_machine_destroy(unwinding->chain.machine);
	xp_chain_deinit(&unwinding->chain);
	xp_symbolizer_destroy(unwinding->symbolizer);
	xp_built_batch_deinit(&unwinding->out);
	xp_vec_deinit(&unwinding->stored_plans);
	xp_vec_deinit(&unwinding->entries);
	xp_recording_deinit(&unwinding->incoming);
	free(unwinding);
}

struct xp_error *xp_unwinding_create(struct xp_recording *recording, size_t backlog,
				     struct xp_notices *notices, struct xp_stage **out)
{
	const struct xp_stage_thread_options options = { .select = admit_batch };
	struct xp_symbolizer *symbolizer;

	/* Samples would pile up during a download. */
	XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ .offline = true },
				    &symbolizer));

	struct unwinding *unwinding = XP_NEW(struct unwinding);

	*unwinding = (struct unwinding){
		.stage = { .add = add, .finish = finish, .destroy = destroy },
		.notices = notices,
		.backlog_limit = backlog,
		.symbolizer = symbolizer,
	};
	xp_recording_copy_description(&unwinding->incoming, recording);
	XP_VEC_FOREACH(event, &recording->events) {
		unwinding->incoming.events.items[(*event)->index]->to_unwind = (*event)->to_unwind;
		if ((*event)->to_unwind)
			describe_unwound(*event);
		xp_vec_push(&unwinding->stored_plans, (*event)->plan);
	}
	xp_chain_init(&unwinding->chain, xp_machine_create(&unwinding->incoming, symbolizer), 0);
	xp_replay_init(&unwinding->replay, unwinding->chain.machine, NULL);
	return xp_error_remedy(xp_stage_thread_create(&unwinding->stage, &options, out),
			       "--call-graph dwarf needs none");
}
