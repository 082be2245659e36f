#include "preamble.h"

#include "xperf/base/io.h"
#include "xperf/data/round_queue.h"
#include "xperf/data/series.h"
#include "xperf/profile/compaction.h"
#include "xperf/profile/objects.h"

struct kept_record {
	struct xp_record *record;
	bool is_mapped; /* only while the unused ones are sought */
};

struct xp_preamble {
	const struct xp_recording *recording;
	struct xp_round_queue queue;
	/* A mapping's `object` is the serial number of its record. */
	struct xp_threads threads;
	XP_MAP(uint32_t, struct kept_record) user_mappings;
	uint32_t next_serial;
	XP_MAP(uint64_t, struct kept_record) kernel_code; /* by address */
	XP_MAP(uint64_t, struct kept_record) cgroups;	  /* by id */
	struct xp_message_joiner joiner;
	struct xp_last_polls last_polls;
	struct xp_buf omissions; /* what was left out once stays so */
};

struct xp_preamble *xp_preamble_create(const struct xp_recording *recording)
{
	struct xp_preamble *preamble = XP_NEW(struct xp_preamble);

	preamble->recording = recording;
	return preamble;
}

void xp_preamble_destroy(struct xp_preamble *preamble)
{
	if (!preamble)
		return;
	XP_VEC_FOREACH(kept, &preamble->user_mappings)
		free(kept->record);
	XP_VEC_FOREACH(kept, &preamble->kernel_code)
		free(kept->record);
	XP_VEC_FOREACH(kept, &preamble->cgroups)
		free(kept->record);
	xp_map_deinit(&preamble->user_mappings);
	xp_map_deinit(&preamble->kernel_code);
	xp_map_deinit(&preamble->cgroups);
	xp_round_queue_deinit(&preamble->queue);
	xp_threads_deinit(&preamble->threads);
	xp_buf_deinit(&preamble->joiner.parts);
	xp_vec_deinit(&preamble->last_polls);
	xp_buf_deinit(&preamble->omissions);
	free(preamble);
}

static void keep(struct kept_record *kept, const struct xp_record *record)
{
	free(kept->record);
	kept->record = memcpy(XP_NEW_ARRAY(uint8_t, record->size), record, record->size);
}

static void take_mmap(struct xp_preamble *preamble, const struct xp_record *record, uint64_t time)
{
	struct xp_mmap_record mmap;

	if (!xp_mmap_decode(record, &mmap))
		return;

	const struct xp_mapping mapping = { .start = mmap.start,
					    .end = mmap.start + mmap.size,
					    .time = time,
					    .object = ++preamble->next_serial };

	if (mmap.cpumode != PERF_RECORD_MISC_USER)
		keep(xp_map_get(&preamble->kernel_code, mmap.start), record);
	else if (xp_threads_map(&preamble->threads, &mmap, xp_user_mmap_kind(&mmap), mapping))
		keep(xp_map_get(&preamble->user_mappings, mapping.object), record);
}

static void take_task(struct xp_preamble *preamble, const struct xp_record *record, uint64_t time)
{
	xp_threads_apply(&preamble->threads, record, time);
}

static void take_cmdline(struct xp_preamble *preamble, const struct xp_record *record,
			 uint64_t time)
{
	(void)time;
	xp_threads_apply_cmdline(&preamble->threads, record);
}

static void take_ksymbol(struct xp_preamble *preamble, const struct xp_record *record,
			 uint64_t time)
{
	struct xp_ksymbol_record symbol;

	(void)time;
	if (!xp_ksymbol_decode(record, &symbol))
		return;

	struct kept_record *kept = xp_map_get(&preamble->kernel_code, symbol.address);

	if (symbol.removed) {
		free(kept->record);
		xp_map_remove(&preamble->kernel_code, kept);
	} else {
		keep(kept, record);
	}
}

static void take_cgroup(struct xp_preamble *preamble, const struct xp_record *record, uint64_t time)
{
	struct xp_cgroup_record cgroup;

	(void)time;
	if (xp_cgroup_decode(record, &cgroup))
		keep(xp_map_get(&preamble->cgroups, cgroup.id), record);
}

static void (*const takers[])(struct xp_preamble *, const struct xp_record *, uint64_t) = {
	[PERF_RECORD_MMAP] = take_mmap,	    [PERF_RECORD_MMAP2] = take_mmap,
	[PERF_RECORD_COMM] = take_task,	    [PERF_RECORD_FORK] = take_task,
	[PERF_RECORD_EXIT] = take_task,	    [PERF_RECORD_KSYMBOL] = take_ksymbol,
	[PERF_RECORD_CGROUP] = take_cgroup, [XP_RECORD_EVENT_UPDATE] = take_cmdline,
};

static void compact(struct xp_preamble *preamble, uint64_t now)
{
	struct xp_compaction compaction;
	struct xp_mapping mapping;

	xp_compaction_begin(&compaction, &preamble->threads, now, preamble->queue.safe_time);
	xp_compaction_end(&compaction);
	XP_VEC_FOREACH(space, &preamble->threads.spaces) {
		for (uint64_t at = 0; xp_space_next(*space, at, &mapping); at = mapping.end)
			xp_map_get(&preamble->user_mappings, mapping.object)->is_mapped = true;
	}
	XP_MAP_FOREACH_REVERSE(kept, &preamble->user_mappings) {
		if (kept->is_mapped) {
			kept->is_mapped = false;
		} else {
			free(kept->record);
			xp_map_remove(&preamble->user_mappings, kept);
		}
	}
}

static void end_round(struct xp_preamble *preamble)
{
	const uint64_t now = xp_clock_ns(preamble->recording->env.clock.id);
	struct xp_timed_record next;

	xp_round_queue_end_round(&preamble->queue);
	while (xp_round_queue_pop(&preamble->queue, preamble->queue.safe_time, &next))
		takers[next.record->type](preamble, next.record, next.time);
	/* Behind a window the stream lags by hours, but its exits tell what can go meanwhile. */
	if (xp_compaction_is_due(&preamble->threads, now))
		compact(preamble, now);
}

/* One sample of each batch keeps the time moving while nothing else happens. */
static void note_time(struct xp_preamble *preamble, const struct xp_record *record)
{
	if (record && record->type == PERF_RECORD_SAMPLE)
		xp_round_queue_note_time(&preamble->queue,
					 xp_record_time(preamble->recording, record));
}

void xp_preamble_add(struct xp_preamble *preamble, const struct xp_batch *batch)
{
	if (batch->rounds) {
		end_round(preamble);
		return;
	}
	note_time(preamble, xp_batch_record(batch, 0));
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = (const struct xp_record *)(batch->bytes + *offset);
		struct xp_message message;

		if (xp_record_is_of_hidden_task(record))
			continue;
		if (record->type == XP_RECORD_EVENT_UPDATE
			    ? xp_record_is_cmdline(record)
			    : record->type < XP_ARRAY_SIZE(takers) && takers[record->type]) {
			xp_round_queue_push(&preamble->queue, record,
					    xp_record_time(preamble->recording, record));
		} else if (xp_message_decode(&preamble->joiner, record, &message)) {
			xp_last_polls_absorb(&preamble->last_polls, &message);
			if (message.topic == XP_MESSAGE_OMISSION)
				xp_message_encode(&preamble->omissions, &message);
		}
	}
}

static int by_serial(const void *left, const void *right)
{
	return XP_COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* Oldest first, so that a reader sees one hide a part of another as it did. */
static void encode_mappings(struct xp_preamble *preamble, const struct xp_thread_state *main_thread,
			    struct xp_buf *out)
{
	const uint32_t ids[] = { main_thread->thread->pid, main_thread->thread->tid };
	XP_AUTO_VEC XP_VEC(uint32_t) serials = { 0 };
	struct xp_mapping mapping;

	for (uint64_t at = 0; xp_space_next(main_thread->space, at, &mapping); at = mapping.end)
		xp_vec_push(&serials, mapping.object);
	xp_vec_sort(&serials, by_serial);
	XP_VEC_FOREACH(serial, &serials) {
		if (serial > serials.items && serial[-1] == *serial)
			continue;

		const struct xp_record *record =
			xp_map_get(&preamble->user_mappings, *serial)->record;
		const size_t start = out->size;

		xp_buf_append(out, record, record->size);
		/* An inherited mapping becomes the child's own: a record starts with these ids. */
		memcpy(out->data + start + sizeof(*record), ids, sizeof(ids));
	}
}

static void encode_cmdline(const struct xp_thread_state *main_thread, struct xp_buf *out)
{
	const struct xp_cmdline *cmdline = &main_thread->space->cmdline;

	if (cmdline->status)
		xp_cmdline_encode(out,
				  &(struct xp_cmdline_record){ .pid = main_thread->thread->pid,
							       .parent_pid = cmdline->parent_pid,
							       .status = cmdline->status,
							       .comm = main_thread->thread->comm,
							       .text = cmdline->text });
}

static void encode_threads(struct xp_preamble *preamble, struct xp_buf *out)
{
	const struct xp_stamp stamp = { .plan = &preamble->recording->events.items[0]->plan };
	struct xp_threads *threads = &preamble->threads;

	xp_threads_drop_ended(threads, xp_clock_ns(preamble->recording->env.clock.id),
			      preamble->queue.safe_time);
	XP_VEC_FOREACH(history, &threads->by_id) {
		const struct xp_thread *thread = history->newest->thread;
		const struct xp_comm_record comm = { thread->pid, thread->tid, thread->comm,
						     false };

		if (xp_threads_has_name(threads, history->newest))
			xp_comm_encode(out, &comm, &stamp);
		if (thread->pid != thread->tid)
			continue;
		encode_cmdline(history->newest, out);
		encode_mappings(preamble, history->newest, out);
	}
}

void xp_preamble_encode(struct xp_preamble *preamble, struct xp_buf *out)
{
	XP_AUTO_VEC struct xp_timed_records queued = { 0 };

	XP_VEC_FOREACH(kept, &preamble->kernel_code)
		xp_buf_append(out, kept->record, kept->record->size);
	XP_VEC_FOREACH(kept, &preamble->cgroups)
		xp_buf_append(out, kept->record, kept->record->size);
	encode_threads(preamble, out);
	xp_round_queue_list(&preamble->queue, &queued);
	XP_VEC_FOREACH(timed, &queued)
		xp_buf_append(out, timed->record, timed->record->size);
	xp_buf_append(out, preamble->omissions.data, preamble->omissions.size);
	/* A file's first poll is only a baseline, so a total's change is in just one of them. */
	xp_last_polls_encode(&preamble->last_polls, out);
}
