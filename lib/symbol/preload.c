#include "preload.h"

#include <stdatomic.h>

#include "binary.h"
#include "xperf/base/io.h"
#include "xperf/base/thread.h"
#include "xperf/symbol/source.h"

void xp_preloader_init(struct xp_preloader *preloader)
{
	pthread_mutex_init(&preloader->lock, NULL);
	pthread_cond_init(&preloader->wake, NULL);
	pthread_cond_init(&preloader->progress, NULL);
}

void xp_preloader_deinit(struct xp_preloader *preloader)
{
	pthread_mutex_lock(&preloader->lock);
	preloader->stopping = true;
	pthread_cond_broadcast(&preloader->wake);
	pthread_mutex_unlock(&preloader->lock);
	for (size_t i = 0; i < preloader->thread_count; i++)
		pthread_join(preloader->threads[i], NULL);
	xp_vec_deinit(&preloader->queue);
	pthread_cond_destroy(&preloader->wake);
	pthread_cond_destroy(&preloader->progress);
	pthread_mutex_destroy(&preloader->lock);
}

static void *work(void *context)
{
	struct xp_preloader *preloader = context;

	pthread_mutex_lock(&preloader->lock);
	while (!preloader->stopping) {
		if (preloader->next == preloader->queue.count) {
			pthread_cond_wait(&preloader->wake, &preloader->lock);
			continue;
		}
		struct xp_binary *binary = preloader->queue.items[preloader->next++];

		preloader->idle--;
		pthread_mutex_unlock(&preloader->lock);
		xp_binary_load(binary);
		pthread_mutex_lock(&preloader->lock);
		pthread_cond_broadcast(&preloader->progress);
		pthread_mutex_unlock(&preloader->lock);
		if (binary->frames_wanted)
			xp_binary_open_frames(binary);
		if (binary->source_wanted)
			xp_binary_functions(binary, binary->source_wanted - 1);
		if (binary->symbol_wanted)
			xp_binary_symbol(binary, binary->symbol_wanted - 1);
		pthread_mutex_lock(&preloader->lock);
		binary->preloads--;
		/* Last, since another thread may then destroy it. */
		xp_binary_release(binary);
		pthread_cond_broadcast(&preloader->progress);
		preloader->idle++;
	}
	pthread_mutex_unlock(&preloader->lock);
	return NULL;
}

static void enqueue(struct xp_binary *binary)
{
	struct xp_preloader *preloader = &binary->symbolizer->preloader;

	xp_binary_hold(binary);
	pthread_mutex_lock(&preloader->lock);
	if (preloader->next == preloader->queue.count)
		preloader->next = preloader->queue.count = 0;
	xp_vec_push(&preloader->queue, binary);
	binary->preloads++;
	/* If no thread can start, the first lookup loads the binary. */
	if (preloader->queue.count - preloader->next > preloader->idle &&
	    preloader->thread_count < XP_PRELOAD_THREADS &&
	    !xp_start_thread(&preloader->threads[preloader->thread_count], work, preloader)) {
		preloader->thread_count++;
		preloader->idle++;
	}
	pthread_cond_signal(&preloader->wake);
	pthread_mutex_unlock(&preloader->lock);
}

void xp_binary_preload(struct xp_binary *binary)
{
	if (!binary->queued && !binary->loaded && !atomic_exchange(&binary->queued, true))
		enqueue(binary);
}

void xp_binary_preload_symbol(struct xp_binary *binary, uint64_t offset)
{
	if (!binary->symbol_wanted && !atomic_exchange(&binary->symbol_wanted, offset + 1))
		enqueue(binary);
}

void xp_binary_expect_unwinding(struct xp_binary *binary)
{
	binary->frames_wanted = true;
}

void xp_binary_preload_source(struct xp_binary *binary, uint64_t offset)
{
	if (binary->source_wanted || atomic_exchange(&binary->source_wanted, offset + 1))
		return;
	binary->queued = true;
	enqueue(binary);
}

static bool is_preloaded(const struct xp_binary *binary, bool whole)
{
	return !binary->preloads || (!whole && binary->loaded);
}

bool xp_binary_await(struct xp_binary *binary, bool whole, uint64_t deadline_ns)
{
	struct xp_preloader *preloader = &binary->symbolizer->preloader;
	const struct timespec deadline = { (time_t)(deadline_ns / XP_NS_PER_SEC),
					   (long)(deadline_ns % XP_NS_PER_SEC) };

	if (is_preloaded(binary, whole))
		return true;
	pthread_mutex_lock(&preloader->lock);
	const bool has_threads = preloader->thread_count;

	for (int late = !deadline_ns; has_threads && !late && !is_preloaded(binary, whole);)
		late = pthread_cond_clockwait(&preloader->progress, &preloader->lock,
					      CLOCK_MONOTONIC, &deadline);
	pthread_mutex_unlock(&preloader->lock);
	return !has_threads || is_preloaded(binary, whole);
}
