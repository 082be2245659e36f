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

/*
 * Alone, a reading is the value, the times, the id and lost. A group's is its size and the times,
 * then the other three for each member. All but the value are there only if asked for.
 */
struct xp_descriptor_reading xp_descriptor_read(const struct xp_live_event *event,
						const struct xp_descriptor *descriptor)
{
	const uint64_t format = event->attr.read_format;
	const bool has_lost = format & XP_FORMAT_LOST, grouped = format & PERF_FORMAT_GROUP;
	const bool has_times = format & PERF_FORMAT_TOTAL_TIME_RUNNING;
	const size_t head = has_times ? 3 : 1, capacity = head + 3 * (size_t)event->group_size;
	XP_AUTO_FREE uint64_t *words = XP_NEW_ARRAY(uint64_t, capacity);
	struct xp_descriptor_reading reading = { 0 };

	if (read(descriptor->fd, words, capacity * sizeof(*words)) <= 0)
		return reading;
	if (has_times) {
		reading.enabled_ns = words[1];
		reading.running_ns = words[2];
	}
	if (!grouped) {
		reading.count = words[0];
		reading.lost = has_lost ? words[head + 1] : 0;
	}
	for (size_t at = head; grouped && at + 2 + has_lost <= capacity; at += 2 + has_lost) {
		if (words[at + 1] == descriptor->id) {
			reading.count = words[at];
			reading.lost = has_lost ? words[at + 2] : 0;
		}
	}
	return reading;
}

uint64_t xp_live_event_read(const struct xp_live_event *event, struct xp_recorded_event *recorded)
{
	uint64_t lost = 0;

	XP_VEC_FOREACH(descriptor, &event->descriptors) {
		if (descriptor->is_twin)
			continue;

		const struct xp_descriptor_reading reading = xp_descriptor_read(event, descriptor);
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
