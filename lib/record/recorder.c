#include "xperf/record/recorder.h"

#include "store.h"
#include "xperf/data/round_queue.h"
#include "xperf/record/mem_time.h"
#include "xperf/record/unwinding.h"

/* In the order in which records pass them. Those with threads, which can fail, come after these. */
static xp_stage_maker *const stage_makers[] = {
	xp_group_stage_create,
	xp_own_hits_stage_create,
	xp_build_id_stage_create,
	xp_off_cpu_stage_create,
};

struct xp_recorder {
	struct xp_stage *stages; /* the last is the store's */
	struct xp_store *store;
	struct xp_recorder_options options;
	struct xp_notices *notices;
	struct xp_stream *stream;
	struct xp_recording stored;
	/* Of a single file, so that decoding and naming read a binary once. A long run renews its
	 * own. */
	struct xp_symbolizer *symbolizer;
	/* To bring cuts and polls through the stages while the rings are empty. */
	unsigned int rounds_owed;
};

struct xp_error *xp_recorder_create(const struct xp_recorder_options *options,
				    struct xp_notices *notices, struct xp_recorder **out)
{
	XP_AUTO_FREE struct xp_recorder *recorder = XP_NEW(struct xp_recorder);

	recorder->options = *options;
	recorder->notices = notices;
	XP_TRY(xp_store_create(&recorder->options, &recorder->store));
	recorder->stages = xp_store_stage(recorder->store);
	*out = XP_TAKE(recorder);
	return NULL;
}

void xp_recorder_destroy(struct xp_recorder *recorder)
{
	if (!recorder)
		return;
	xp_stages_destroy(recorder->stages);
	xp_store_destroy(recorder->store);
	xp_symbolizer_destroy(recorder->symbolizer);
	xp_recording_deinit(&recorder->stored);
	free(recorder);
}

static void copy_definitions(struct xp_recording *to, const struct xp_recorder_options *from)
{
	if (from->metrics)
		XP_VEC_FOREACH(metric, from->metrics)
			xp_vec_push(&to->metrics, xp_strdup(*metric));
	if (from->files)
		XP_VEC_FOREACH(series, &from->files->series)
			xp_file_log_declare(&to->file_log, series->kind, series->name,
					    series->formula_name, series->unit);
}

/* The members of a :S group have their sampler's stacks by now. */
static bool is_to_unwind(const struct xp_recording *captured, const struct xp_recorded_event *event)
{
	XP_VEC_FOREACH(sampler, &captured->events) {
		const bool shares = (*sampler)->attr.sample_type & PERF_SAMPLE_READ &&
				    (*sampler)->leader == event->leader;

		if ((*sampler)->to_unwind && (shares || (*sampler)->index == event->index))
			return true;
	}
	return false;
}

static struct xp_error *add_unwinding(struct xp_recorder *recorder)
{
	struct xp_stage *stage = NULL;
	bool needed = false;

	XP_VEC_FOREACH(event, &recorder->stored.events) {
		(*event)->to_unwind = is_to_unwind(recorder->stream->recording, *event);
		needed |= (*event)->to_unwind;
	}
	if (needed)
		XP_TRY(xp_unwinding_create(&recorder->stored, XP_UNWINDING_BACKLOG,
					   recorder->notices, &stage));
	xp_stages_insert(&recorder->stages, stage);
	return NULL;
}

static struct xp_error *add_mem_time(struct xp_recorder *recorder)
{
	struct xp_stage *stage = NULL;

	XP_TRY(xp_mem_time_stage_create(&recorder->stored, recorder->symbolizer, recorder->notices,
					&stage));
	xp_stages_insert(&recorder->stages, stage);
	return NULL;
}

static struct xp_error *make_stages(struct xp_recorder *recorder)
{
	const struct xp_stage_context context = { .options = &recorder->options,
						  .captured = recorder->stream->recording,
						  .stored = &recorder->stored,
						  .notices = recorder->notices,
						  .symbolizer = recorder->symbolizer };

	for (size_t i = 0; i < XP_ARRAY_SIZE(stage_makers); i++)
		xp_stages_insert(&recorder->stages, stage_makers[i](&context));
	XP_TRY(add_unwinding(recorder));
	XP_TRY(add_mem_time(recorder));
	xp_stages_insert(&recorder->stages, xp_used_cgroups_stage_create(&context));
	return xp_store_begin(recorder->store, &context);
}

static struct xp_error *pass_queued(struct xp_recorder *recorder)
{
	struct xp_stream *stream = recorder->stream;

	for (;;) {
		const struct xp_batch *batch;

		XP_TRY(stream->next(stream, &batch));
		if (!batch)
			return NULL;

		struct xp_error *error = xp_stage_add(recorder->stages, batch);

		stream->release(stream, batch);
		XP_TRY(error);
	}
}

struct xp_error *xp_recorder_begin(struct xp_recorder *recorder, struct xp_stream *stream)
{
	struct xp_recording *stored = &recorder->stored;

	recorder->stream = stream;
	xp_recording_copy_description(stored, stream->recording);
	copy_definitions(stored, &recorder->options);
	xp_env_describe_host(&stored->env, recorder->options.command_line);
	xp_env_set_clock(&stored->env, stored->events.items[0]->attr.clockid);
	if (!xp_is_in_parts(&recorder->options.long_run))
		XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ .for_recorder = true },
					    &recorder->symbolizer));
	XP_TRY(make_stages(recorder));
	XP_TRY(pass_queued(recorder));
	return xp_store_end_startup(recorder->store);
}

struct xp_error *xp_recorder_commit(struct xp_recorder *recorder)
{
	return xp_store_commit(recorder->store);
}

static struct xp_error *add_records(struct xp_stage *stage, const struct xp_buf *records)
{
	struct xp_built_batch built = { .records = *records };
	struct xp_error *error = xp_stage_add(stage, xp_built_batch_seal(&built));

	xp_vec_deinit(&built.batch.others);
	return error;
}

static struct xp_error *add_marker(struct xp_recorder *recorder, uint32_t type)
{
	XP_AUTO_BUF struct xp_buf marker = { 0 };

	xp_record_end(&marker, xp_record_begin(&marker, type, 0));
	return add_records(recorder->stages, &marker);
}

struct xp_error *xp_recorder_switch(struct xp_recorder *recorder)
{
	recorder->rounds_owed = XP_ROUNDS_HELD;
	return add_marker(recorder, XP_RECORD_CUT);
}

struct xp_error *xp_recorder_add_messages(struct xp_recorder *recorder,
					  const struct xp_buf *records)
{
	if (!xp_is_in_parts(&recorder->options.long_run))
		return add_records(xp_store_stage(recorder->store), records);
	/* To land in the same file as the samples of their time, they take the same way. */
	recorder->rounds_owed = XP_ROUNDS_HELD;
	return add_records(recorder->stages, records);
}

struct xp_error *xp_recorder_enable(struct xp_recorder *recorder, bool enabled)
{
	XP_TRY(pass_queued(recorder));
	return xp_stages_enable(recorder->stages, enabled);
}

struct xp_error *xp_recorder_drain(struct xp_recorder *recorder)
{
	XP_TRY(pass_queued(recorder));
	if (recorder->rounds_owed && !recorder->stages->pass_had_round)
		XP_TRY(add_marker(recorder, XP_RECORD_FINISHED_ROUND));
	recorder->rounds_owed -= recorder->rounds_owed > 0;
	return xp_stages_end_pass(recorder->stages);
}

struct xp_error *xp_recorder_finish(struct xp_recorder *recorder)
{
	XP_TRY(pass_queued(recorder));
	return xp_stages_finish(recorder->stages);
}

struct xp_recorder_totals xp_recorder_totals(const struct xp_recorder *recorder)
{
	return xp_store_totals(recorder->store);
}

bool xp_recorder_next_file(struct xp_recorder *recorder, struct xp_finished_file *out)
{
	return xp_store_next_file(recorder->store, out);
}
