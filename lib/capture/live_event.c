/* What is done with an event once it is open. */
#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events.h"

struct xp_error *xp_live_event_enable(const struct xp_live_event *event, bool enabled)
{
	XP_VEC_FOREACH(descriptor, &event->descriptors) {
		if (ioctl(descriptor->fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			  0))
			return xp_error_os(errno, "%s %s", enabled ? "enabling" : "disabling",
					   event->evsel->name);
	}
	return NULL;
}

struct reading {
	uint64_t count; /* with all that inherited it */
	uint64_t lost;
};

/* Alone or in a group, a reading ends with each event's value, id and, if asked for, lost. */
static struct reading read_descriptor(const struct xp_live_event *event,
				      const struct xp_descriptor *descriptor)
{
	const bool has_lost = event->attr.read_format & XP_FORMAT_LOST;
	const ssize_t stride = 2 + has_lost;
	const size_t capacity = 1 + 3 * (size_t)event->group_size;
	XP_AUTO_FREE uint64_t *words = XP_NEW_ARRAY(uint64_t, capacity);
	const ssize_t size = read(descriptor->fd, words, capacity * sizeof(*words));

	for (ssize_t at = size / (ssize_t)sizeof(*words) - stride; at >= 0; at -= stride) {
		if (words[at + 1] == descriptor->id)
			return (struct reading){ words[at], has_lost ? words[at + 2] : 0 };
	}
	return (struct reading){ 0 };
}

uint64_t xp_live_event_read(const struct xp_live_event *event, struct xp_recorded_event *recorded)
{
	uint64_t lost = 0;

	XP_VEC_FOREACH(descriptor, &event->descriptors) {
		const struct reading reading = read_descriptor(event, descriptor);
		const size_t slot = recorded->plan.cpu ? (size_t)descriptor->cpu : 0;

		lost += reading.lost;
		if (!event->evsel->leader->modifiers.sample_read)
			continue;
		if (slot >= recorded->final_counts.count)
			xp_vec_resize(&recorded->final_counts, slot + 1);
		recorded->final_counts.items[slot] += reading.count;
	}
	return lost;
}
