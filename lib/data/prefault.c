#include "prefault.h"

#include <sys/mman.h>

#include "xperf/base/parallel.h"
#include "xperf/base/thread.h"

/* Since Linux 5.14. Where it fails, the reader takes the page faults itself. */
#ifndef MADV_POPULATE_READ
#define MADV_POPULATE_READ 22
#endif

#define SMALLEST_FILE (16 * XP_FAULT_AROUND)
/* At most so much is in memory behind the reader, should the thread lag, and so much ahead. */
#define LARGEST_BACKLOG (4 * XP_FAULT_AROUND)

/* Offsets in the file. */
struct range {
	size_t from, to;
};

struct xp_prefault {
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
	struct xp_prefault *prefault = context;
	const uint8_t *map = prefault->file->map;

	pthread_mutex_lock(&prefault->lock);
	while (!prefault->stopping) {
		size_t dropped, mapped;
		const size_t behind = take_step(&prefault->behind, &dropped);
		const size_t ahead = take_step(&prefault->ahead, &mapped);

		if (!dropped && !mapped) {
			pthread_cond_wait(&prefault->wanted, &prefault->lock);
			continue;
		}
		pthread_mutex_unlock(&prefault->lock);
		xp_drop_pages(map, map + behind, dropped);
		madvise((void *)(map + ahead), mapped, MADV_POPULATE_READ);
		pthread_mutex_lock(&prefault->lock);
	}
	pthread_mutex_unlock(&prefault->lock);
	return NULL;
}

struct xp_prefault *xp_prefault_create(const struct xp_data_file *file)
{
	if (file->size < SMALLEST_FILE || xp_worker_count() < 2)
		return NULL;

	XP_AUTO_FREE struct xp_prefault *prefault = XP_NEW(struct xp_prefault);

	*prefault = (struct xp_prefault){ .file = file,
					  .lock = PTHREAD_MUTEX_INITIALIZER,
					  .wanted = PTHREAD_COND_INITIALIZER };
	return xp_start_thread(&prefault->thread, tend, prefault) ? NULL : XP_TAKE(prefault);
}

void xp_prefault_destroy(struct xp_prefault *prefault)
{
	if (!prefault)
		return;
	pthread_mutex_lock(&prefault->lock);
	prefault->stopping = true;
	pthread_mutex_unlock(&prefault->lock);
	pthread_cond_signal(&prefault->wanted);
	pthread_join(prefault->thread, NULL);
	free(prefault);
}

void xp_prefault_release(struct xp_prefault *prefault, const uint8_t *map, const uint8_t *bytes,
			 size_t size)
{
	if (!prefault || map != prefault->file->map) {
		xp_drop_pages(map, bytes, size);
		return;
	}

	const size_t start = (size_t)(bytes - map), at = prefault->file->at;
	const size_t limit = XP_MIN(at + LARGEST_BACKLOG, prefault->file->end);
	struct range own = { 0 };

	pthread_mutex_lock(&prefault->lock);
	/* The thread follows one run of bytes. What it has left of another is the caller's. */
	if (start != prefault->behind.to || start - prefault->behind.from > LARGEST_BACKLOG) {
		own = prefault->behind;
		prefault->behind.from = start;
	}
	prefault->behind.to = start + size;
	prefault->ahead.from = XP_MAX(prefault->ahead.from, at);
	prefault->ahead.to = XP_MIN(XP_MAX(prefault->ahead.to, at) + size, limit);

	const bool wakes = is_due(&prefault->behind);

	pthread_mutex_unlock(&prefault->lock);
	if (wakes)
		pthread_cond_signal(&prefault->wanted);
	xp_drop_pages(map, map + own.from, own.to - own.from);
}
