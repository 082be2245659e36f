#include "xperf/data/lookahead.h"

#include "xperf/data/interval.h"

static struct xp_error *next_batch(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct xp_lookahead *ahead = (struct xp_lookahead *)stream;

	*batch = ahead->yielded < ahead->batches.count ? ahead->batches.items[ahead->yielded++]
						       : NULL;
	if (*batch)
		stream->bytes_read += (*batch)->size;
	return NULL;
}

static void release_batch(struct xp_stream *stream, const struct xp_batch *batch)
{
	struct xp_stream *source = ((struct xp_lookahead *)stream)->source;

	source->release(source, batch);
}

static void note_times(struct xp_lookahead *ahead, const struct xp_batch *batch)
{
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		const struct xp_recorded_event *event =
			record->type == PERF_RECORD_SAMPLE
				? xp_sample_event(ahead->source->recording, record)
				: NULL;
		struct xp_sample_head head;

		if (!event || !xp_sample_decode_head(&event->plan, record, &head) || !head.time)
			continue;

		const bool is_interval = xp_event_is_interval(event);
		const uint64_t start = head.time - (is_interval ? head.period : 0);

		if (is_interval && !xp_interval_is_dated(&head))
			continue;
		if (!ahead->first_sample_time || start < ahead->first_sample_time)
			ahead->first_sample_time = start;
		ahead->last_sample_time = XP_MAX(ahead->last_sample_time, head.time);
	}
}

struct xp_error *xp_lookahead_init(struct xp_lookahead *ahead, struct xp_stream *source)
{
	ahead->source = source;
	ahead->stream = (struct xp_stream){ .recording = source->recording,
					    .next = next_batch,
					    .release = release_batch };
	for (;;) {
		const struct xp_batch *batch = NULL;

		XP_TRY(source->next(source, &batch));
		if (!batch)
			return NULL;
		note_times(ahead, batch);
		ahead->stream.bytes_total += batch->size;
		xp_vec_push(&ahead->batches, batch);
	}
}

void xp_lookahead_deinit(struct xp_lookahead *ahead)
{
	xp_vec_deinit(&ahead->batches);
}
