#include "xperf/data/pipeline.h"

#include <sys/queue.h>

/* What has left the last stage. */
struct output {
	struct xp_built_batch built;	 /* first, so that a released batch can be cast back */
	const struct xp_batch *original; /* of the input, where `built` only mirrors it */
	uint64_t bytes_read;		 /* of the input by then */
	TAILQ_ENTRY(output) link;
};

struct xp_pipeline {
	struct xp_stream stream; /* first, so that its callbacks can cast it back */
	struct xp_stream *input;
	struct xp_stage *stages; /* the last is the sink */
	struct xp_stage sink;
	const struct xp_batch *passing; /* the input's batch, until an output takes it over */
	TAILQ_HEAD(, output) outputs;	/* that are not released, oldest first */
	struct output *unread;		/* the first of those that is yet to be yielded, or NULL */
	bool ended;
};

static struct xp_error *add_output(struct xp_stage *sink, const struct xp_batch *batch)
{
	struct xp_pipeline *pipeline = XP_CONTAINER_OF(sink, struct xp_pipeline, sink);
	struct output *output = XP_NEW(struct output);

	if (batch == pipeline->passing) {
		output->original = XP_TAKE(pipeline->passing);
		output->built.batch = *batch;
	} else {
		xp_built_batch_copy(&output->built, batch);
	}
	output->bytes_read = pipeline->input->bytes_read;
	TAILQ_INSERT_TAIL(&pipeline->outputs, output, link);
	pipeline->unread = pipeline->unread ?: output;
	return NULL;
}

/* *more turns false at the end of the input, or when live rings are empty. */
static struct xp_error *read_one(struct xp_pipeline *pipeline, bool *more)
{
	struct xp_stream *input = pipeline->input;

	*more = false;
	if (pipeline->ended)
		return NULL;
	XP_TRY(input->next(input, &pipeline->passing));
	pipeline->stream.bytes_total = input->bytes_total;
	if (!pipeline->passing) {
		pipeline->ended = !input->live;
		return pipeline->ended ? xp_stages_finish(pipeline->stages) : NULL;
	}

	struct xp_error *error = xp_stage_add(pipeline->stages, pipeline->passing);

	if (pipeline->passing)
		input->release(input, XP_TAKE(pipeline->passing));
	*more = true;
	return error;
}

static struct xp_error *next_batch(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct xp_pipeline *pipeline = (struct xp_pipeline *)stream;

	*batch = NULL;
	for (bool more = true; more && !pipeline->unread;)
		XP_TRY(read_one(pipeline, &more));
	if (pipeline->unread) {
		*batch = &pipeline->unread->built.batch;
		stream->bytes_read = pipeline->unread->bytes_read;
		pipeline->unread = TAILQ_NEXT(pipeline->unread, link);
	}
	return NULL;
}

static void destroy_output(struct output *output)
{
	if (!output->original)
		xp_built_batch_deinit(&output->built);
	free(output);
}

static void release_batch(struct xp_stream *stream, const struct xp_batch *batch)
{
	struct xp_pipeline *pipeline = (struct xp_pipeline *)stream;
	struct output *output = (struct output *)batch;

	if (output->original)
		pipeline->input->release(pipeline->input, output->original);
	TAILQ_REMOVE(&pipeline->outputs, output, link);
	destroy_output(output);
}

struct xp_pipeline *xp_pipeline_create(struct xp_stream *input)
{
	struct xp_pipeline *pipeline = XP_NEW(struct xp_pipeline);

	*pipeline = (struct xp_pipeline){
		.stream = *input,
		.input = input,
		.stages = &pipeline->sink,
		.sink = { .add = add_output },
		.outputs = TAILQ_HEAD_INITIALIZER(pipeline->outputs),
	};
	pipeline->stream.next = next_batch;
	pipeline->stream.release = release_batch;
	return pipeline;
}

void xp_pipeline_destroy(struct xp_pipeline *pipeline)
{
	if (!pipeline)
		return;
	xp_stages_destroy(pipeline->stages);
	for (struct output *output = TAILQ_FIRST(&pipeline->outputs), *next; output;
	     output = next) {
		next = TAILQ_NEXT(output, link);
		destroy_output(output);
	}
	free(pipeline);
}

void xp_pipeline_add_stage(struct xp_pipeline *pipeline, struct xp_stage *stage)
{
	xp_stages_insert(&pipeline->stages, stage);
}

struct xp_stream *xp_pipeline_stream(struct xp_pipeline *pipeline)
{
	return &pipeline->stream;
}

struct xp_error *xp_pipeline_read_ahead(struct xp_pipeline *pipeline)
{
	for (bool more = true; more;)
		XP_TRY(read_one(pipeline, &more));
	/* A pipe has a known length by now. */
	pipeline->stream.bytes_total = pipeline->stream.bytes_total ?: pipeline->input->bytes_read;
	return NULL;
}
