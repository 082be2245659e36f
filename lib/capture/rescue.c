#include "rescue.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "xperf/base/io.h"
#include "xperf/base/thread.h"

/* The rings have no wake-up to spare: a second poll() would take it from the first. */
#define TICK_NS (5 * XP_NS_PER_MS)
/* The copies take at most the larger of the first two, and never more than the share. */
#define USUAL_LIMIT ((size_t)128 << 20)
#define RINGS_IN_LIMIT 32
#define SHARE_OF_MEMORY 16

struct xp_rescue {
	struct xp_rings *rings;
	struct xp_batch_queue *queue;
	size_t limit;
	pthread_t thread;
	int timer;
	bool watching;
	_Atomic bool stopping;
};

static size_t limit_for(const struct xp_rings *rings)
{
	const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
	const size_t ring_bytes = rings->cpus.count * rings->cpus.items[0].ring.size;

	return XP_MIN(XP_MAX(USUAL_LIMIT, RINGS_IN_LIMIT * ring_bytes), memory / SHARE_OF_MEMORY);
}

static void *watch(void *context)
{
	struct xp_rescue *rescue = context;

	while (!rescue->stopping) {
		uint64_t ticks;

		if (read(rescue->timer, &ticks, sizeof(ticks)) < 0)
			continue;
		XP_VEC_FOREACH(cpu, &rescue->rings->cpus)
			xp_batch_queue_rescue(rescue->queue, &cpu->ring, rescue->limit);
	}
	return NULL;
}

struct xp_rescue *xp_rescue_create(struct xp_rings *rings, struct xp_batch_queue *queue)
{
	XP_AUTO_FREE struct xp_rescue *rescue = XP_NEW(struct xp_rescue);

	rescue->rings = rings;
	rescue->queue = queue;
	rescue->limit = limit_for(rings);
	rescue->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	if (rescue->timer >= 0 && !xp_start_thread(&rescue->thread, watch, rescue))
		return XP_TAKE(rescue);
	xp_close(&rescue->timer);
	return NULL;
}

/* 0 stops it. */
static void set_timer(const struct xp_rescue *rescue, long first_ns)
{
	const struct itimerspec times = { .it_value.tv_nsec = first_ns,
					  .it_interval.tv_nsec = TICK_NS };

	timerfd_settime(rescue->timer, 0, &times, NULL);
}

void xp_rescue_destroy(struct xp_rescue *rescue)
{
	if (!rescue)
		return;
	rescue->stopping = true;
	set_timer(rescue, 1);
	pthread_join(rescue->thread, NULL);
	xp_close(&rescue->timer);
	free(rescue);
}

void xp_rescue_set_watching(struct xp_rescue *rescue, bool watching)
{
	if (!rescue || rescue->watching == watching)
		return;
	rescue->watching = watching;
	set_timer(rescue, watching ? TICK_NS : 0);
}
