#include "window.h"

#include "xperf/data/interval.h"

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

uint64_t xp_window_trim(struct xp_window *window, uint64_t bytes, struct xp_preamble *preamble)
{
	uint64_t samples = 0;

	while (window->bytes > bytes && window->rounds > 1) {
		for (const uint64_t rounds = window->rounds;
		     window->first && window->rounds == rounds;) {
			samples += window->first->batch.sample_count;
			xp_preamble_add(preamble, &window->first->batch);
			drop_first(window);
		}
		window->trimmed = true;
	}
	return samples;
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
