#include "rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "xperf/data/interval.h"

#define KIB ((size_t)1024)
/* What the kernel by default lets any user lock for each CPU. */
#define USUAL_BYTES (512 * KIB)
/* For stack copies and tracepoints, which come at many megabytes a second. */
#define LARGE_BYTES (4096 * KIB)
#define STACKS_IN_RING 512
#define LARGE_TOTAL_BYTES (256 * KIB * KIB)
/* Switches come far faster than samples, and just when the recorder has to queue for a CPU too. */
#define SWITCHES_BYTES (16 * KIB * KIB)
#define SWITCHES_IN_RING 4096
#define SWITCHES_SHARE_OF_MEMORY 32
/* For one CPU. Further twins share them. */
#define MOST_TWIN_RINGS 16

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static size_t halve_to_fit(size_t bytes, size_t least, size_t ring_count, size_t total)
{
	while (bytes > least && bytes * ring_count > total)
		bytes /= 2;
	return bytes;
}

static size_t suitable_bytes(const struct xp_live_events *events, size_t ring_count)
{
	const size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * page_size();
	size_t bytes = USUAL_BYTES, total = LARGE_TOTAL_BYTES;

	XP_VEC_FOREACH(event, events) {
		const bool are_switches = !strcmp(event->evsel->name, XP_OFF_CPU_EVENT);
		const size_t stacks = are_switches ? SWITCHES_IN_RING : STACKS_IN_RING;

		if (event->attr.sample_type & (PERF_SAMPLE_STACK_USER | PERF_SAMPLE_RAW))
			bytes = XP_MAX(bytes, LARGE_BYTES);
		if (are_switches) {
			bytes = XP_MAX(bytes, SWITCHES_BYTES);
			total = memory / SWITCHES_SHARE_OF_MEMORY;
		}
		while (bytes < stacks * event->attr.sample_stack_user)
			bytes *= 2;
	}
	return halve_to_fit(bytes, USUAL_BYTES, ring_count, total);
}

/* A ring that cannot hold two samples would lose nearly all. */
static uint32_t fewest_pages(const struct xp_live_events *events)
{
	uint32_t pages = 1;

	XP_VEC_FOREACH(event, events) {
		while (pages * page_size() <= 2 * (size_t)event->attr.sample_stack_user)
			pages *= 2;
	}
	return pages;
}

static void unmap_all(struct xp_rings *rings)
{
	XP_VEC_FOREACH(cpu, &rings->cpus) {
		if (cpu->ring.control)
			munmap(XP_TAKE(cpu->ring.control), page_size() + cpu->ring.size);
	}
}

/* Returns 0, or an errno value. */
static int map_all(struct xp_rings *rings, size_t sampler_bytes, size_t twin_bytes)
{
	XP_MAP_FOREACH_REVERSE(cpu, &rings->cpus) {
		const size_t bytes = cpu->of_twins ? twin_bytes : sampler_bytes;
		uint8_t *start = mmap(NULL, page_size() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
				      cpu->writers.items[0], 0);

		/* A thread with a ring of its own, or of its twin's, has ended meanwhile. */
		if (start == MAP_FAILED && errno == ENODEV && rings->cpus.count > 1 &&
		    (xp_map_key(&rings->cpus, cpu) < 0 || cpu->of_twins)) {
			xp_vec_deinit(&cpu->writers);
			xp_map_remove(&rings->cpus, cpu);
			continue;
		}
		if (start == MAP_FAILED)
			return errno;
		cpu->ring = (struct xp_ring){ .control = (void *)start,
					      .data = start + page_size(),
					      .size = bytes };
	}
	return 0;
}

/* Where memory is short, the rings of twins give way first. */
static int map_with_twins(struct xp_rings *rings, size_t sampler_bytes, size_t twin_bytes)
{
	int code;

	while ((code = map_all(rings, sampler_bytes, twin_bytes))) {
		unmap_all(rings);
		if ((code != EPERM && code != ENOMEM) || twin_bytes <= page_size())
			break;
		twin_bytes /= 2;
	}
	return code;
}

static struct xp_error *redirect(int fd, const struct xp_cpu_ring *cpu)
{
	/* Newer kernels give ENODEV or ESRCH for a thread that has ended meanwhile. */
	if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, cpu->writers.items[0]) && errno != ENODEV &&
	    errno != ESRCH)
		return xp_error_os(errno, "sharing a ring buffer between events");
	return NULL;
}

struct xp_error *xp_rings_add_writer(const struct xp_rings *rings,
				     const struct xp_descriptor *descriptor)
{
	const struct xp_cpu_ring *cpu = xp_map_find(&rings->cpus, descriptor->cpu);

	return cpu ? redirect(descriptor->fd, cpu)
		   : xp_error_new("CPU %d has no ring buffer", descriptor->cpu);
}

static void assign_samplers(struct xp_rings *rings, const struct xp_live_events *events)
{
	XP_VEC_FOREACH(event, events) {
		XP_VEC_FOREACH(descriptor, &event->descriptors) {
			const int key = descriptor->cpu < 0 ? -descriptor->tid : descriptor->cpu;

			if (!descriptor->is_twin)
				xp_vec_push(&xp_map_get(&rings->cpus, key)->writers,
					    descriptor->fd);
		}
	}
}

/* The threads that inherit one descriptor write in turn, so each had best have a ring to itself. */
static void assign_twins(struct xp_rings *rings, const struct xp_live_events *events,
			 struct xp_notices *notices)
{
	XP_AUTO_VEC XP_VEC(uint32_t) on_cpu = { 0 };

	XP_VEC_FOREACH(event, events) {
		XP_VEC_FOREACH(descriptor, &event->descriptors) {
			const size_t cpu = (size_t)descriptor->cpu;

			if (!descriptor->is_twin)
				continue;
			xp_vec_resize(&on_cpu, XP_MAX(on_cpu.count, cpu + 1));

			const uint32_t number = 1 + on_cpu.items[cpu]++ % MOST_TWIN_RINGS;
			struct xp_cpu_ring *ring = xp_map_get(&rings->cpus, xp_pack32(number, cpu));

			if (ring->of_twins)
				xp_notice(notices, "with so many threads and events, those of -s "
						   "share ring buffers: the kernel may lose counts "
						   "when two threads end at the same moment");
			ring->of_twins = true;
			xp_vec_push(&ring->writers, descriptor->fd);
		}
	}
}

struct xp_error *xp_rings_init(struct xp_rings *rings, const struct xp_live_events *events,
			       uint32_t pages, struct xp_notices *notices)
{
	const uint32_t fewest = fewest_pages(events);
	const size_t expected = pages ? pages * page_size() : USUAL_BYTES;
	int code;

	assign_samplers(rings, events);

	const size_t count = rings->cpus.count;

	assign_twins(rings, events, notices);

	const size_t twins = rings->cpus.count - count;
	const size_t twin_bytes =
		twins ? halve_to_fit(expected, page_size(), twins, LARGE_TOTAL_BYTES) : 0;

	if (!pages)
		pages = (uint32_t)(suitable_bytes(events, count) / page_size());
	if (pages < fewest)
		return xp_error_remedy(
			xp_error_new("the ring buffers are too small for the stacks"),
			"use -m %u or more", fewest);
	while ((code = map_with_twins(rings, pages * page_size(), twin_bytes))) {
		if ((code != EPERM && code != ENOMEM) || pages == fewest)
			return xp_ring_refusal(code, pages * page_size(), count);
		pages /= 2;
	}
	if (pages * page_size() < expected)
		xp_notice(notices,
			  "ring buffers have %zu KiB instead of %zu KiB, as no more memory may be "
			  "locked (see 'ulimit -l' and the sysctl kernel.perf_event_mlock_kb)",
			  pages * page_size() / KIB, expected / KIB);
	XP_VEC_FOREACH(cpu, &rings->cpus) {
		for (size_t i = 1; i < cpu->writers.count; i++)
			XP_TRY(redirect(cpu->writers.items[i], cpu));
		xp_vec_push(&rings->wakeups,
			    (struct pollfd){ .fd = cpu->writers.items[0], .events = POLLIN });
	}
	return NULL;
}

void xp_rings_deinit(struct xp_rings *rings)
{
	unmap_all(rings);
	XP_VEC_FOREACH(cpu, &rings->cpus) {
		xp_vec_deinit(&cpu->writers);
		xp_ring_drop_rescued(&cpu->ring);
	}
	xp_map_deinit(&rings->cpus);
	xp_vec_deinit(&rings->wakeups);
}

void xp_rings_replace_hung_up(struct xp_rings *rings)
{
	for (size_t i = 0; i < rings->cpus.count; i++) {
		struct xp_cpu_ring *cpu = &rings->cpus.items[i];
		struct pollfd *wakeup = &rings->wakeups.items[i];

		if (wakeup->revents & (POLLHUP | POLLERR)) {
			cpu->polled++;
			wakeup->fd = cpu->polled < cpu->writers.count
					     ? cpu->writers.items[cpu->polled]
					     : -1;
		}
		wakeup->revents = 0;
	}
}
