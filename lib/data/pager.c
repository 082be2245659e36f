#include "pager.h"

#include <sys/mman.h>

#include "xperf/base/parallel.h"
#include "xperf/base/thread.h"

/* Since Linux 5.14. Where it fails, the reader takes the page faults itself. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#define SMALLEST_FILE (16 * XP_FAULT_AROUND)
/* A thread that gets no CPU must not keep more than this in memory. */
#define LARGEST_BACKLOG (8 * XP_FAULT_AROUND)

/* Offsets in the file. */
struct range {
	size_t from, to;
};

struct xp_pager {
	const struct xp_data_file *file;
	pthread_t thread;
	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t wanted;
	struct range behind, ahead;
	bool stopping;
};

static bool is_due(const struct range *range)
{
	return range->from / XP_FAULT_AROUND < range->to / XP_FAULT_AROUND;
}

/* Takes its first step off the range. Steps are short, as the disk may have to be read. */
static size_t take_step(struct range *range, size_t *size)
{
	const size_t start = range->from / XP_FAULT_AROUND * XP_FAULT_AROUND;

	*size = is_due(range) ? XP_FAULT_AROUND : 0;
	range->from = XP_MAX(range->from, start + *size);
	return start;
}

static void *tend(void *context)
{
	struct xp_pager *pager = context;
	const uint8_t *map = pager->file->map;

	pthread_mutex_lock(&pager->lock);
	while (!pager->stopping) {
		size_t dropped, mapped;
		const size_t behind = take_step(&pager->behind, &dropped);
		const size_t ahead = take_step(&pager->ahead, &mapped);

		if (!dropped && !mapped) {
			pthread_cond_wait(&pager->wanted, &pager->lock);
			continue;
		}
		pthread_mutex_unlock(&pager->lock);
		xp_drop_pages(map, map + behind, dropped);
		madvise((void *)(map + ahead), mapped, MADV_POPULATE_READ);
		pthread_mutex_lock(&pager->lock);
	}
	pthread_mutex_unlock(&pager->lock);
	return NULL;
}

struct xp_pager *xp_pager_create(const struct xp_data_file *file)
{
	if (file->size < SMALLEST_FILE || xp_worker_count() < 2)
		return NULL;

	XP_AUTO_FREE struct xp_pager *pager = XP_NEW(struct xp_pager);

	*pager = (struct xp_pager){ .file = file,
				    .lock = PTHREAD_MUTEX_INITIALIZER,
				    .wanted = PTHREAD_COND_INITIALIZER };
	return xp_start_thread(&pager->thread, tend, pager) ? NULL : XP_TAKE(pager);
}

void xp_pager_destroy(struct xp_pager *pager)
{
	if (!pager)
		return;
	pthread_mutex_lock(&pager->lock);
	pager->stopping = true;
	pthread_mutex_unlock(&pager->lock);
	pthread_cond_signal(&pager->wanted);
	pthread_join(pager->thread, NULL);
	free(pager);
}

void xp_pager_release(struct xp_pager *pager, const uint8_t *map, const uint8_t *bytes, size_t size)
{
	if (!pager || map != pager->file->map) {
		xp_drop_pages(map, bytes, size);
		return;
	}

	const size_t start = (size_t)(bytes - map), at = pager->file->at;
	struct range own = { 0 };

	pthread_mutex_lock(&pager->lock);
	/* The thread follows one run of bytes. What it has left of another is the caller's. */
	if (start != pager->behind.to || start - pager->behind.from > LARGEST_BACKLOG) {
		own = pager->behind;
		pager->behind.from = start;
	}
	pager->behind.to = start + size;
	pager->ahead.from = XP_MAX(pager->ahead.from, at);
	pager->ahead.to = XP_MIN(XP_MAX(pager->ahead.to, at) + size, pager->file->end);

	const bool wakes = is_due(&pager->behind);

	pthread_mutex_unlock(&pager->lock);
	if (wakes)
		pthread_cond_signal(&pager->wanted);
	xp_drop_pages(map, map + own.from, own.to - own.from);
}
