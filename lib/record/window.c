#include "window.h"

#include "xperf/data/built_batch.h"
#include "xperf/data/interval.h"
#include "xperf/data/round_queue.h"

/* The offsets and the records follow each batch, in one allocation. */
static size_t footprint(const struct xp_batch *batch)
{
	return sizeof(struct xp_kept_batch) + batch->others.count * sizeof(*batch->others.items) +
	       batch->size;
}

static void drop_first(struct xp_window *window)
{
	struct xp_kept_batch *kept = window->first;

	window->first = kept->next;
	window->bytes -= footprint(&kept->batch);
	window->rounds -= kept->batch.rounds;
	free(kept);
}

void xp_window_deinit(struct xp_window *window)
{
	while (window->first)
		drop_first(window);
}

void xp_window_add(struct xp_window *window, const struct xp_batch *batch)
{
	struct xp_kept_batch *kept =
		(struct xp_kept_batch *)XP_NEW_ARRAY(uint8_t, footprint(batch));
	uint32_t *others = (uint32_t *)(kept + 1);

	kept->batch = *batch;
	kept->batch.others.items = others;
	XP_VEC_FOREACH(offset, &batch->others)
		*others++ = *offset;
	kept->batch.bytes = (const uint8_t *)others;
	if (batch->size)
		memcpy(others, batch->bytes, batch->size);
	*(window->first ? &window->last->next : &window->first) = kept;
	window->last = kept;
	window->bytes += footprint(batch);
	window->rounds += batch->rounds;
}

/* Returns how many samples it had. */
static uint64_t drop_round(struct xp_window *window, struct xp_preamble *preamble)
{
	uint64_t samples = 0;

	for (const uint64_t rounds = window->rounds; window->first && window->rounds == rounds;) {
		samples += window->first->batch.sample_count;
		xp_preamble_add(preamble, &window->first->batch);
		drop_first(window);
	}
	window->trimmed = true;
	return samples;
}

uint64_t xp_window_trim(struct xp_window *window, uint64_t bytes, struct xp_preamble *preamble)
{
	uint64_t samples = 0;

	while (window->bytes > bytes && window->rounds > 1)
		samples += drop_round(window, preamble);
	return samples;
}

static uint64_t size_up_to(const struct xp_window *window, uint64_t rounds)
{
	uint64_t size = 0;

	for (const struct xp_kept_batch *kept = window->first; kept && rounds; kept = kept->next) {
		size += kept->batch.size;
		rounds -= kept->batch.rounds;
	}
	return size;
}

uint64_t xp_window_size(const struct xp_window *window)
{
	return size_up_to(window, UINT64_MAX);
}

static int by_time(const void *left, const void *right)
{
	const struct xp_timed_record *a = left, *b = right;

	return XP_COMPARE(a->time, b->time);
}

/* The time up to which the first round's samples take that many bytes, or all of them. */
static uint64_t time_of_bytes(const struct xp_window *window, uint64_t bytes,
			      const struct xp_recording *recording)
{
	XP_AUTO_VEC struct xp_timed_records samples = { 0 };
	const struct xp_record *record;
	uint64_t size = 0, time = 0;

	for (const struct xp_kept_batch *kept = window->first; kept && !kept->batch.rounds;
	     kept = kept->next)
		for (size_t at = 0; (record = xp_batch_record(&kept->batch, at));
		     at += record->size)
			if (record->type == PERF_RECORD_SAMPLE)
				xp_vec_push(&samples,
					    { record, xp_record_time(recording, record) });
	xp_vec_sort(&samples, by_time);
	for (size_t i = 0; i < samples.count && size < bytes; i++) {
		size += samples.items[i].record->size;
		time = samples.items[i].time;
	}
	return time;
}

/* The window is rebuilt batch by batch, so that it never takes twice its memory. */
static uint64_t keep_samples_after(struct xp_window *window, uint64_t time,
				   const struct xp_recording *recording)
{
	XP_AUTO(xp_built_batch_deinit) struct xp_built_batch built = { 0 };
	struct xp_window rest = { .trimmed = true };
	const struct xp_record *record;
	uint64_t samples = 0;

	for (; window->first; drop_first(window)) {
		xp_buf_resize(&built.records, 0);
		for (size_t at = 0; (record = xp_batch_record(&window->first->batch, at));
		     at += record->size)
			if (record->type != PERF_RECORD_SAMPLE ||
			    xp_record_time(recording, record) > time)
				xp_buf_append(&built.records, record, record->size);
		xp_window_add(&rest, xp_built_batch_seal(&built));
		samples += built.batch.sample_count;
	}
	*window = rest;
	return samples;
}

static bool first_round_has_samples(const struct xp_window *window)
{
	for (const struct xp_kept_batch *kept = window->first; kept && !kept->batch.rounds;
	     kept = kept->next)
		if (kept->batch.sample_count)
			return true;
	return false;
}

bool xp_window_shed(struct xp_window *window, uint64_t bytes, const struct xp_recording *recording,
		    struct xp_preamble *preamble)
{
	while (window->first) {
		const uint64_t size = size_up_to(window, 1);

		/* A round without samples goes whatever its size, or it would shield later ones. */
		if (size > bytes && first_round_has_samples(window))
			break;
		bytes -= XP_MIN(size, bytes);
		drop_round(window, preamble);
	}
	return keep_samples_after(window, time_of_bytes(window, bytes, recording), recording);
}

/* Waits are stored a round late, so they tell only where there are no other samples. */
static uint64_t start_of(const struct xp_window *window, const struct xp_recording *recording)
{
	uint64_t first_wait = UINT64_MAX, first_other = UINT64_MAX;
	const struct xp_record *record;
	struct xp_sample_head head;

	for (const struct xp_kept_batch *kept = window->first; kept; kept = kept->next) {
		for (size_t at = 0; (record = xp_batch_record(&kept->batch, at));
		     at += record->size) {
			const struct xp_recorded_event *event =
				xp_sample_head_of(recording, record, &head);

			if (event && xp_event_is_interval(event))
				first_wait = XP_MIN(first_wait, head.time);
			else if (event)
				first_other = XP_MIN(first_other, head.time);
		}
	}
	return first_other != UINT64_MAX ? first_other : first_wait;
}

void xp_window_cut_waits(struct xp_window *window, const struct xp_recording *recording)
{
	const struct xp_record *record;
	struct xp_sample_head head;

	if (!window->trimmed)
		return;

	const uint64_t start = start_of(window, recording);

	for (const struct xp_kept_batch *kept = window->first; kept; kept = kept->next) {
		for (size_t at = 0; (record = xp_batch_record(&kept->batch, at));
		     at += record->size) {
			const struct xp_recorded_event *event =
				xp_sample_head_of(recording, record, &head);

			if (!event || !xp_event_is_interval(event))
				continue;
			head.period = XP_MIN(head.period, head.time - XP_MIN(head.time, start));
			memcpy((uint8_t *)record + event->plan.period, &head.period,
			       sizeof(head.period));
		}
	}
}
