#include "xperf/data/built_batch.h"

void xp_batch_index(struct xp_batch *batch)
{
	const struct xp_record *record;
	size_t samples = 0;

	batch->others.count = 0;
	batch->rounds = 0;
	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (XP_LIKELY(record->type == PERF_RECORD_SAMPLE)) {
			samples++;
			continue;
		}
		xp_vec_push(&batch->others, (uint32_t)at);
		batch->rounds += record->type == XP_RECORD_FINISHED_ROUND;
	}
	batch->sample_count = samples;
}

void xp_built_batch_deinit(struct xp_built_batch *built)
{
	xp_vec_deinit(&built->batch.others);
	xp_buf_deinit(&built->records);
}

const struct xp_batch *xp_built_batch_seal(struct xp_built_batch *built)
{
	built->batch.bytes = (const uint8_t *)xp_buf_text(&built->records);
	built->batch.size = built->records.size;
	xp_batch_index(&built->batch);
	return &built->batch;
}

void xp_built_batch_copy(struct xp_built_batch *built, const struct xp_batch *batch)
{
	xp_buf_append(&built->records, batch->bytes, batch->size);
	xp_built_batch_seal(built);
	built->batch.rounds = batch->rounds;
}

void xp_built_batch_destroy(struct xp_built_batch *built)
{
	if (built)
		xp_built_batch_deinit(built);
	free(built);
}
