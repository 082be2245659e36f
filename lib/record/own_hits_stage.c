/* The kernel's filter can name only a thread, and the recorder starts more as it goes. */
#include <unistd.h>

#include "stage.h"
#include "xperf/capture/off_cpu.h"

struct own_hits_stage {
	struct xp_stage stage;
	const struct xp_recording *recording;
	struct xp_built_batch kept;
	uint32_t pid, file_reader;
};

static bool is_own_hit(const struct own_hits_stage *hits, const struct xp_record *record)
{
	struct xp_sample_head head;
	const struct xp_recorded_event *event = xp_sample_head_of(hits->recording, record, &head);

	return event && event->attr.type == PERF_TYPE_TRACEPOINT &&
	       (head.pid == hits->pid || head.pid == hits->file_reader) &&
	       !xp_event_serves_waits(event->name);
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct own_hits_stage *hits = (struct own_hits_stage *)stage;
	const struct xp_record *record;

	if (!batch->sample_count)
		return xp_stage_pass(stage, batch);
	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size)
		if (!is_own_hit(hits, record))
			xp_buf_append(&hits->kept.records, record, record->size);
	return xp_stage_pass_built(stage, &hits->kept);
}

static void destroy(struct xp_stage *stage)
{
	xp_built_batch_deinit(&((struct own_hits_stage *)stage)->kept);
	free(stage);
}

struct xp_stage *xp_own_hits_stage_create(const struct xp_stage_context *context)
{
	if (!context->options->exclude_self)
		return NULL;

	struct own_hits_stage *hits = XP_NEW(struct own_hits_stage);

	*hits = (struct own_hits_stage){ .stage = { .add = add, .destroy = destroy },
					 .recording = context->captured,
					 .pid = (uint32_t)getpid(),
					 .file_reader = (uint32_t)(context->options->file_reader
									   ?: getpid()) };
	return &hits->stage;
}
