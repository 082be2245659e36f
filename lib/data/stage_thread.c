#include "xperf/data/stage_thread.h"

#include <sys/queue.h>

#include "xperf/base/thread.h"

/*
 * Buffers that are kept for reuse, so that the caller's thread does not fault in fresh pages. They
 * save about 8% of the CPU time of the benchmark's `recorder-50khz`.
 */
#define MOST_SPARE 8

struct queued_batch {
	struct xp_built_batch built;
	uint32_t rounds;
	bool had_samples;
	STAILQ_ENTRY(queued_batch) link;
};

STAILQ_HEAD(batch_list, queued_batch);

struct stage_thread {
	struct xp_stage stage;
	struct xp_stage_thread_options options;
	struct xp_stage *inner;
	struct xp_stage sink; /* follows the inner stage */
	pthread_t thread;
	bool running;
	struct batch_list gathered; /* in this pass */
	_Atomic size_t backlog;

	struct batch_list lent; /* to the inner stage; only its thread uses this */

	pthread_mutex_t lock; /* of the rest */
	pthread_cond_t wake;
	struct batch_list waiting, ready, spare;
	size_t spare_count;
	struct xp_error *error;
	bool ended;
};

static struct queued_batch *take_first(struct batch_list *list)
{
	struct queued_batch *first = STAILQ_FIRST(list);

	if (first)
		STAILQ_REMOVE_HEAD(list, link);
	return first;
}

static void destroy_batch(struct queued_batch *queued)
{
	if (queued)
		xp_built_batch_deinit(&queued->built);
	free(queued);
}

static void list_deinit(struct batch_list *list)
{
	for (struct queued_batch *queued; (queued = take_first(list));)
		destroy_batch(queued);
}

static const struct xp_batch *seal(struct queued_batch *queued)
{
	xp_built_batch_seal(&queued->built);
	queued->built.batch.rounds = queued->rounds;
	return &queued->built.batch;
}

static struct xp_error *add_output(struct xp_stage *sink, const struct xp_batch *batch)
{
	struct stage_thread *self = XP_CONTAINER_OF(sink, struct stage_thread, sink);
	struct queued_batch *queued = XP_NEW(struct queued_batch);

	xp_built_batch_copy(&queued->built, batch);
	pthread_mutex_lock(&self->lock);
	STAILQ_INSERT_TAIL(&self->ready, queued, link);
	pthread_mutex_unlock(&self->lock);
	return NULL;
}

void xp_stage_thread_release(struct xp_stage *inner)
{
	struct stage_thread *self = XP_CONTAINER_OF(inner->next, struct stage_thread, sink);
	struct queued_batch *queued = take_first(&self->lent);

	self->backlog -= queued->built.records.size;
	pthread_mutex_lock(&self->lock);
	if (queued->had_samples && self->spare_count < MOST_SPARE) {
		STAILQ_INSERT_TAIL(&self->spare, queued, link);
		self->spare_count++;
		queued = NULL;
	}
	pthread_mutex_unlock(&self->lock);
	destroy_batch(queued);
}

static struct xp_error *feed_inner(struct stage_thread *self, struct batch_list *batches)
{
	for (struct queued_batch *queued; (queued = take_first(batches));) {
		STAILQ_INSERT_TAIL(&self->lent, queued, link);
		XP_TRY(xp_stage_add(self->inner, seal(queued)));
	}
	return xp_stages_end_pass(self->inner);
}

static void *run(void *context)
{
	struct stage_thread *self = context;
	struct batch_list taken = STAILQ_HEAD_INITIALIZER(taken);

	for (bool ended = false; !ended;) {
		pthread_mutex_lock(&self->lock);
		while (STAILQ_EMPTY(&self->waiting) && !self->ended)
			pthread_cond_wait(&self->wake, &self->lock);
		STAILQ_CONCAT(&taken, &self->waiting);
		ended = self->ended;
		pthread_mutex_unlock(&self->lock);

		struct xp_error *error = feed_inner(self, &taken);

		if (error) {
			pthread_mutex_lock(&self->lock);
			self->error = error;
			pthread_mutex_unlock(&self->lock);
			break;
		}
	}
	list_deinit(&taken);
	return NULL;
}

static void gather(struct stage_thread *self, const struct xp_batch *batch)
{
	struct queued_batch *queued = NULL;

	if (batch->sample_count) {
		pthread_mutex_lock(&self->lock);
		queued = take_first(&self->spare);
		self->spare_count -= queued != NULL;
		pthread_mutex_unlock(&self->lock);
	}
	queued = queued ?: XP_NEW(struct queued_batch);
	queued->rounds = batch->rounds;
	queued->had_samples = batch->sample_count;
	xp_buf_resize(&queued->built.records, 0);
	if (self->options.select)
		self->options.select(self->inner, batch, self->backlog, &queued->built.records);
	else
		xp_buf_append(&queued->built.records, batch->bytes, batch->size);
	self->backlog += queued->built.records.size;
	STAILQ_INSERT_TAIL(&self->gathered, queued, link);
}

static void hand_over(struct stage_thread *self, bool ended)
{
	pthread_mutex_lock(&self->lock);
	STAILQ_CONCAT(&self->waiting, &self->gathered);
	self->ended = ended;
	pthread_mutex_unlock(&self->lock);
	pthread_cond_signal(&self->wake);
	if (ended && self->running) {
		pthread_join(self->thread, NULL);
		self->running = false;
	}
}

static struct xp_error *pass_ready(struct stage_thread *self)
{
	struct batch_list ready = STAILQ_HEAD_INITIALIZER(ready);

	pthread_mutex_lock(&self->lock);
	struct xp_error *error = XP_TAKE(self->error);

	STAILQ_CONCAT(&ready, &self->ready);
	pthread_mutex_unlock(&self->lock);
	for (struct queued_batch *queued; (queued = take_first(&ready)); destroy_batch(queued))
		error = error ?: xp_stage_pass(&self->stage, &queued->built.batch);
	return error;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct stage_thread *self = (struct stage_thread *)stage;

	gather(self, batch);
	if (!self->options.passes_input)
		return NULL;
	XP_TRY(pass_ready(self));
	return xp_stage_pass(stage, batch);
}

static struct xp_error *end_pass(struct xp_stage *stage)
{
	struct stage_thread *self = (struct stage_thread *)stage;

	/* Or the last records before a pause would wait for markers that do not come. */
	if (!stage->pass_had_round)
		gather(self, &(struct xp_batch){ .rounds = 1 });
	hand_over(self, false);
	return pass_ready(self);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct stage_thread *self = (struct stage_thread *)stage;

	hand_over(self, true);
	XP_TRY(pass_ready(self));
	XP_TRY(xp_stages_finish(self->inner));
	return pass_ready(self);
}

static void destroy(struct xp_stage *stage)
{
	struct stage_thread *self = (struct stage_thread *)stage;

	list_deinit(&self->gathered);
	pthread_mutex_lock(&self->lock);
	list_deinit(&self->waiting);
	pthread_mutex_unlock(&self->lock);
	hand_over(self, true);
	xp_stages_destroy(self->inner);
	list_deinit(&self->lent);
	list_deinit(&self->ready);
	list_deinit(&self->spare);
	xp_error_destroy(self->error);
	pthread_cond_destroy(&self->wake);
	pthread_mutex_destroy(&self->lock);
	free(self);
}

struct xp_error *xp_stage_thread_create(struct xp_stage *inner,
					const struct xp_stage_thread_options *options,
					struct xp_stage **out)
{
	struct stage_thread *self = XP_NEW(struct stage_thread);

	*self = (struct stage_thread){
		.stage = { .add = add, .end_pass = end_pass, .finish = finish, .destroy = destroy },
		.options = *options,
		.inner = inner,
		.sink = { .add = add_output },
		.gathered = STAILQ_HEAD_INITIALIZER(self->gathered),
		.lent = STAILQ_HEAD_INITIALIZER(self->lent),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.wake = PTHREAD_COND_INITIALIZER,
		.waiting = STAILQ_HEAD_INITIALIZER(self->waiting),
		.ready = STAILQ_HEAD_INITIALIZER(self->ready),
		.spare = STAILQ_HEAD_INITIALIZER(self->spare),
	};
	inner->next = &self->sink;

	const int failure = xp_start_thread(&self->thread, run, self);

	self->running = !failure;
	if (failure) {
		destroy(&self->stage);
		return xp_error_os(failure, "cannot start a thread");
	}
	*out = &self->stage;
	return NULL;
}
