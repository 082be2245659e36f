#include "batch_pool.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data_file.h"

/* How many held batches stay in memory. Dropping mapped pages is cheap; writing a buffer is not. */
enum {
	RESIDENT_MAPPED_LIMIT = 40,
	RESIDENT_BUFFER_LIMIT = 128,
};

void xp_batch_pool_init(struct xp_batch_pool *pool)
{
	*pool = (struct xp_batch_pool){ .scratch_fd = -1 };
}

static void free_buffer(struct xp_pooled_batch *pooled)
{
	if (pooled->buffer)
		munmap(XP_TAKE(pooled->buffer), XP_BATCH_CAPACITY);
}

void xp_batch_pool_deinit(struct xp_batch_pool *pool)
{
	xp_prefault_destroy(pool->prefault);
	XP_VEC_FOREACH(pooled, &pool->all) {
		free_buffer(*pooled);
		xp_vec_deinit(&(*pooled)->batch.others);
		free(*pooled);
	}
	xp_vec_deinit(&pool->all);
	xp_vec_deinit(&pool->idle);
	xp_close(&pool->scratch_fd);
}

/* Where no scratch file can be written, the batch just stays in memory. */
static void spill(struct xp_batch_pool *pool, struct xp_pooled_batch *pooled)
{
	const size_t size = pooled->batch.size;
	const off_t offset = (off_t)pool->scratch_size;

	if (pool->scratch_fd < 0)
		pool->scratch_fd = xp_open_scratch_file();
	if (pool->scratch_fd < 0 ||
	    pwrite(pool->scratch_fd, pooled->buffer, size, offset) != (ssize_t)size)
		return;
	if (mmap(pooled->buffer, XP_BATCH_CAPACITY, PROT_READ, MAP_SHARED | MAP_FIXED,
		 pool->scratch_fd, offset) == MAP_FAILED)
		xp_out_of_memory();
	pooled->spilled = true;
	pooled->spill_offset = pool->scratch_size;
	pool->scratch_size += XP_BATCH_CAPACITY;
}

/* For a batch that is still held when the next is asked for: it will not be needed for a while. */
static void limit_memory(struct xp_batch_pool *pool, struct xp_pooled_batch *kept)
{
	const size_t held = pool->all.count - pool->idle.count;

	if (kept->map && held > RESIDENT_MAPPED_LIMIT)
		xp_drop_pages(kept->map, kept->batch.bytes, kept->batch.size);
	else if (!kept->map && held > RESIDENT_BUFFER_LIMIT)
		spill(pool, kept);
}

struct xp_pooled_batch *xp_batch_pool_take(struct xp_batch_pool *pool)
{
	if (pool->newest)
		limit_memory(pool, pool->newest);
	if (pool->idle.count) {
		pool->newest = pool->idle.items[--pool->idle.count];
	} else {
		pool->newest = XP_NEW(struct xp_pooled_batch);
		xp_vec_push(&pool->all, pool->newest);
	}
	return pool->newest;
}

void xp_batch_pool_give_back(struct xp_batch_pool *pool, struct xp_pooled_batch *pooled)
{
	if (pooled->map)
		xp_prefault_release(pool->prefault, pooled->map, pooled->batch.bytes,
				    pooled->batch.size);
	if (pooled->spilled) {
		free_buffer(pooled);
		fallocate(pool->scratch_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)pooled->spill_offset, XP_BATCH_CAPACITY);
	}
	pooled->batch.others.count = 0;
	*pooled = (struct xp_pooled_batch){ .batch.others = pooled->batch.others,
					    .buffer = pooled->buffer };
	if (pool->newest == pooled)
		pool->newest = NULL;
	xp_vec_push(&pool->idle, pooled);
}

uint8_t *xp_batch_end(struct xp_pooled_batch *pooled)
{
	if (!pooled->buffer) {
		pooled->buffer = mmap(NULL, XP_BATCH_CAPACITY, PROT_READ | PROT_WRITE,
				      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		if (pooled->buffer == MAP_FAILED)
			xp_out_of_memory();
	}
	pooled->batch.bytes = pooled->buffer;
	return pooled->buffer + pooled->batch.size;
}
