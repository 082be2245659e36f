#include "xperf/record/unwinding.h"

#include <inttypes.h>

#include "rewriter.h"
#include "xperf/data/off_cpu.h"
#include "xperf/event/mem_time.h"
#include "xperf/profile/chain.h"

XP_VEC_TYPE(entries, uint64_t);

struct sleep {
	uint64_t end;
	struct entries chain;
};

struct unwinding {
	struct xp_rewriter rewriter;
	_Atomic uint64_t shortened; /* counted by the thread that drains the rings */

	/* Of the thread that unwinds. */
	struct xp_chain chain;
	struct entries entries;
	XP_MAP(uint32_t, struct sleep) sleeps; /* by thread, from its wake-up until it runs */
	uint64_t unwound;
	uint64_t without_goroutine; /* for want of frame pointers */
	struct xp_cuts cuts;
};

/* The size of the copies stays and tells how the chains were made, unless they only mended them. */
static bool takes(struct xp_recorded_event *event)
{
	struct xp_attr *attr = &event->attr;

	if (!event->to_unwind)
		return false;
	attr->sample_type &= ~(uint64_t)PERF_SAMPLE_STACK_USER;
	if (!xp_attr_asks_mem_time(attr) && !event->keeps_registers)
		xp_attr_drop_user_registers(attr);
	if (!attr->exclude_callchain_user)
		attr->sample_stack_user = 0;
	attr->exclude_callchain_user = 0;
	event->to_unwind = false;
	return true;
}

/*
 * The kernel's part, then the user's. Each address that is no return address, as after a signal
 * frame, follows a marker. A cut chain ends with the reason, which perf shows as unknown.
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
		xp_vec_push(&unwinding->entries, chain->cut);
	return (struct xp_words){ unwinding->entries.items, unwinding->entries.count };
}

/* Whole copies may fill half of the backlog. Each further sixteenth halves them. */
static size_t allowed_stack(size_t asked, size_t backlog, size_t limit)
{
	const size_t sixteenths = backlog * 16 / limit;

	return sixteenths < 8 ? asked : asked >> (sixteenths - 7) & ~(sizeof(uint64_t) - 1);
}

/* The kernel pads every copy to the size that was asked for; that is left behind here. */
static void admit(struct xp_rewriter *rewriter, const struct xp_recorded_event *event,
		  const struct xp_record *record, size_t backlog, struct xp_buf *out)
{
	struct unwinding *unwinding = (struct unwinding *)rewriter;
	const size_t allowed =
		allowed_stack(event->attr.sample_stack_user, backlog, rewriter->backlog_limit);
	struct xp_sample sample;

	if (!xp_sample_decode(&event->plan, record, &sample)) {
		rewriter->not_admitted++;
		return;
	}
	if (sample.user_stack.size > allowed)
		unwinding->shortened++;
	sample.user_stack.size = XP_MIN(sample.user_stack.size, allowed);
	xp_append_sample(out, &event->plan, &sample, record->misc);
}

/* Whether the copy has one of the sizes that allowed_stack() gives under pressure. */
static bool was_shortened(const struct unwinding *unwinding,
			  const struct xp_resolved_record *record)
{
	for (size_t sixteenths = 8; unwinding->shortened && sixteenths <= 16; sixteenths++) {
		if (record->sample.user_stack.size ==
		    allowed_stack(record->event->attr.sample_stack_user, sixteenths, 16))
			return true;
	}
	return false;
}

/* The wait in the queue comes without a copy of the stack, and takes the chain of its sleep. */
static bool take_sleep(struct unwinding *unwinding, uint32_t tid, const struct xp_wait *wait)
{
	struct sleep *sleep = xp_map_find(&unwinding->sleeps, tid);

	if (!sleep)
		return false;

	const bool follows = wait->state == XP_STATE_QUEUED && wait->begin == sleep->end;

	xp_vec_deinit(&unwinding->entries);
	unwinding->entries = sleep->chain;
	xp_map_remove(&unwinding->sleeps, sleep);
	return follows;
}

static bool has_frame_pointers(const struct xp_sample *sample)
{
	for (size_t i = 0; i < sample->callchain.count; i++)
		if (sample->callchain.items[i] == PERF_CONTEXT_USER)
			return true;
	return false;
}

static void count_cut(struct unwinding *unwinding, const struct xp_recorded_event *event)
{
	const struct xp_chain *chain = &unwinding->chain;
	const uint32_t object = xp_vec_last(&chain->links).frame.object;

	xp_cuts_add(&unwinding->cuts, chain->cut, event, object, 1);
	xp_objects_keep(&chain->machine->objects, unwinding->cuts.by_reason[chain->cut].object);
}

static void forget(struct xp_rewriter *rewriter)
{
	struct unwinding *unwinding = (struct unwinding *)rewriter;

	xp_chain_forget(&unwinding->chain);
	for (size_t reason = 0; reason < XP_CUT_COUNT; reason++)
		xp_objects_keep(&rewriter->replay.machine->objects,
				unwinding->cuts.by_reason[reason].object);
}

static void unwind(struct xp_rewriter *rewriter, const struct xp_resolved_record *original,
		   struct xp_rewritten_sample *out)
{
	struct unwinding *unwinding = (struct unwinding *)rewriter;
	const struct xp_recorded_event *event = original->event;
	const uint32_t tid = original->sample.head.tid;
	struct xp_wait wait = { 0 };

	if (xp_wait_decode(event, original->record, &original->sample, &wait) &&
	    take_sleep(unwinding, tid, &wait)) {
		out->sample.callchain =
			(struct xp_words){ unwinding->entries.items, unwinding->entries.count };
		return;
	}
	if (!unwinding->chain.machine)
		xp_chain_init(&unwinding->chain, rewriter->replay.machine, 0);
	xp_chain_resolve(&unwinding->chain, event, &original->sample, original->state,
			 original->time);
	if (unwinding->chain.cut == XP_CUT_COPY_SHORT && was_shortened(unwinding, original))
		unwinding->chain.cut = XP_CUT_SHORTENED;
	out->sample.callchain = stored_chain(unwinding, &original->sample);
	unwinding->unwound++;
	unwinding->without_goroutine += !unwinding->chain.cut &&
					!has_frame_pointers(&original->sample) &&
					xp_chain_ends_within_go(&unwinding->chain);
	/* The notice that unwinding fell behind covers those that were shortened. */
	if (unwinding->chain.cut && unwinding->chain.cut != XP_CUT_SHORTENED &&
	    event->attr.exclude_callchain_user)
		count_cut(unwinding, event);
	if (wait.state == XP_STATE_SLEEPING && wait.waker.kind && !xp_off_cpu_threshold_ns(event)) {
		*xp_map_get(&unwinding->sleeps, tid) =
			(struct sleep){ wait.end, unwinding->entries };
		unwinding->entries = (struct entries){ 0 };
	}
}

static void report(struct xp_rewriter *rewriter, uint64_t dropped)
{
	const struct unwinding *unwinding = (struct unwinding *)rewriter;

	if (unwinding->shortened || dropped)
		xp_notice(rewriter->notices,
			  "unwinding fell behind: %" PRIu64 " stacks were shortened and %" PRIu64
			  " samples dropped; sample less often",
			  (uint64_t)unwinding->shortened, dropped);
	if (unwinding->without_goroutine * 100 > unwinding->unwound)
		xp_notice(rewriter->notices,
			  "%.1f%% of the stacks begin where Go switched stacks, and lack the "
			  "goroutine's callers; record with -g",
			  100.0 * (double)unwinding->without_goroutine /
				  (double)unwinding->unwound);
	if (unwinding->unwound)
		xp_cuts_explain(&unwinding->cuts, unwinding->unwound,
				&unwinding->chain.machine->objects, rewriter->notices);
}

static void deinit(struct xp_rewriter *rewriter)
{
	struct unwinding *unwinding = (struct unwinding *)rewriter;

	XP_VEC_FOREACH(sleep, &unwinding->sleeps)
		xp_vec_deinit(&sleep->chain);
	xp_map_deinit(&unwinding->sleeps);
	xp_chain_deinit(&unwinding->chain);
	xp_vec_deinit(&unwinding->entries);
}

struct xp_error *xp_unwinding_create(struct xp_recording *recording, size_t backlog,
				     struct xp_notices *notices, struct xp_stage **out)
{
	static const struct xp_rewriter_kind kind = { takes,  admit,  unwind,
						      report, deinit, { .offline = true },
						      false,  forget };
	struct unwinding *unwinding = XP_NEW(struct unwinding);

	unwinding->cuts.by_recorder = true;
	unwinding->rewriter =
		(struct xp_rewriter){ .kind = &kind, .notices = notices, .backlog_limit = backlog };
	return xp_error_remedy(xp_rewriter_start(&unwinding->rewriter, recording, out),
			       "--call-graph dwarf needs none");
}
