#include "xperf/data/thread_counts.h"

#include "xperf/data/sideband.h"

bool xp_read_record_decode(const struct xp_recording *recording, const struct xp_record *record,
			   struct xp_read_record *out)
{
	struct xp_cursor body = xp_record_body(record);
	struct xp_trailer trailer;

	out->pid = xp_cursor_u32(&body);
	out->tid = xp_cursor_u32(&body);
	out->event = xp_trailer_decode(recording, record, &trailer);
	if (!out->event)
		return false;

	/* The values lie as in a sample whose head is just the two ids. */
	const struct xp_sample_plan plan = { .read_format = out->event->plan.read_format,
					     .head_size = sizeof(*record) + 2 * sizeof(uint32_t) };

	return xp_sample_decode_read(&plan, record, &out->values);
}

static void add_values(struct xp_thread_counts *counts, const struct xp_read_record *read)
{
	const uint32_t thread = xp_keyset_intern(&counts->threads,
						 &(uint64_t){ xp_pack32(read->pid, read->tid) }, 1);

	/* Each member of a group has a record of its own, though that may list them all. */
	for (size_t i = 0; i < read->values.count; i++)
		if (read->values.count == 1 ||
		    xp_recording_event(counts->recording, xp_read_value_id(&read->values, i)) ==
			    read->event)
			*xp_map_get(&counts->sums, xp_pack32(thread, read->event->index)) +=
				xp_read_value(&read->values, i);
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_thread_counts *counts = (struct xp_thread_counts *)stage;

	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);
		struct xp_read_record read;

		if (record && record->type == PERF_RECORD_READ &&
		    xp_read_record_decode(counts->recording, record, &read))
			add_values(counts, &read);
	}
	return xp_stage_pass(stage, batch);
}

void xp_thread_counts_init(struct xp_thread_counts *counts, const struct xp_recording *recording)
{
	*counts = (struct xp_thread_counts){ .stage.add = add, .recording = recording };
}

void xp_thread_counts_deinit(struct xp_thread_counts *counts)
{
	xp_keyset_deinit(&counts->threads);
	xp_map_deinit(&counts->sums);
}
