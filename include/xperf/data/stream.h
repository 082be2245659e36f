/*
 * A record stream, the same whether it comes from a file, a pipe or live rings. It yields batches:
 * runs of whole records, back to back, in the order written and already decompressed.
 */
#pragma once

#include "xperf/data/recording.h"

struct xp_batch {
	const uint8_t *bytes;
	size_t size;
	size_t sample_count;
	XP_VEC(uint32_t) others; /* the offset of each record that is no sample, rising */
	uint32_t rounds; /* how many of those are round markers that hold: see round_queue.h */
};

struct xp_stream {
	/* Up to date with every batch yielded so far. */
	struct xp_recording *recording;
	/* Bytes of input, for showing progress. The total is 0 where it is not known. */
	uint64_t bytes_read, bytes_total;
	/* From rings: NULL from next() means empty, not ended, and held batches fill them. */
	bool live;
	/* Yields NULL at the end. A stream that is cut short ends, and its recording says why. */
	struct xp_error *(*next)(struct xp_stream *stream, const struct xp_batch **batch);
	/* Batches may be released in any order. A reader keeps many held ones out of memory. */
	void (*release)(struct xp_stream *stream, const struct xp_batch *batch);
};

/*
 * The record at the offset, or NULL at the end of the batch:
 *
 *	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size)
 *
 * Sizes were checked when the batch was made, but another process can change a mapped file.
 */
static inline const struct xp_record *xp_batch_record(const struct xp_batch *batch, size_t offset)
{
	if (XP_UNLIKELY(offset + sizeof(struct xp_record) > batch->size))
		return NULL;

	const struct xp_record *record = (const struct xp_record *)(batch->bytes + offset);

	return XP_LIKELY(record->size >= sizeof(*record) && record->size <= batch->size - offset)
		       ? record
		       : NULL;
}

/* A round marker of a directory, whose files are read in turn. It promises nothing in a copy. */
static inline bool xp_is_void_marker(const struct xp_batch *batch, const struct xp_record *record)
{
	return record->type == XP_RECORD_FINISHED_ROUND && !batch->rounds;
}
