/*
 * The batches of a reader. A recording without round markers makes its consumer hold them all, so
 * beyond a limit the pool moves held ones out of memory, in a way that keeps their addresses.
 */
#pragma once

#include "prefault.h"
#include "xperf/data/stream.h"

/* Small enough to be still in the cache for the consumer's pass. */
#define XP_BATCH_TARGET ((size_t)384 << 10)
/* A batch below the target has room for any record. */
#define XP_BATCH_CAPACITY (XP_BATCH_TARGET + ((size_t)128 << 10))

struct xp_pooled_batch {
	struct xp_batch batch;
	const uint8_t *map; /* the mapped file that the bytes lie in, or NULL */
	uint8_t *buffer;    /* else they lie here */
	bool spilled;	    /* the buffer now maps the pool's scratch file */
	uint64_t spill_offset;
};

struct xp_batch_pool {
	XP_VEC(struct xp_pooled_batch *) all, idle;
	struct xp_pooled_batch *newest; /* NULL once given back */
	struct xp_prefault *prefault;	/* optional; the pool destroys it */
	int scratch_fd;
	uint64_t scratch_size;
};

void xp_batch_pool_init(struct xp_batch_pool *pool);
void xp_batch_pool_deinit(struct xp_batch_pool *pool);

/* An empty batch. */
struct xp_pooled_batch *xp_batch_pool_take(struct xp_batch_pool *pool);
void xp_batch_pool_give_back(struct xp_batch_pool *pool, struct xp_pooled_batch *pooled);

/* Where records can be appended to a batch that is not served from a mapped file. */
uint8_t *xp_batch_end(struct xp_pooled_batch *pooled);
