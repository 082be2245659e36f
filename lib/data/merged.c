#include "xperf/data/merged.h"

static bool is_taken(const struct xp_event_indices *events, uint32_t index)
{
	XP_VEC_FOREACH(taken, events)
		if (*taken == index)
			return true;
	return false;
}

/* One recording may have several events of one name. */
static struct xp_recorded_event *find_or_add(struct xp_recording *whole,
					     const struct xp_recorded_event *event,
					     const struct xp_event_indices *taken)
{
	XP_VEC_FOREACH(known, &whole->events)
		if (!strcmp((*known)->name, event->name) && !is_taken(taken, (*known)->index))
			return *known;
	return xp_recording_add_event(whole, &event->attr, event->name);
}

/* A group stays one where its events lie side by side, and none is in another. */
static void merge_group(struct xp_recording *whole, const struct xp_recorded_event *leader,
			const struct xp_event_indices *events)
{
	const uint32_t *members = &events->items[leader->index];

	for (uint32_t i = 1; i < leader->group_size; i++)
		if (members[i] != members[0] + i)
			return;
	xp_recording_set_group(whole, members[0], leader->group_size, leader->group_name);
}

void xp_recording_merge_description(struct xp_recording *whole, const struct xp_recording *part,
				    struct xp_event_indices *events)
{
	events->count = 0;
	XP_VEC_FOREACH(event, &part->events) {
		struct xp_recorded_event *merged = find_or_add(whole, *event, events);

		merged->attr.sample_type |= (*event)->attr.sample_type;
		merged->attr.context_switch |= (*event)->attr.context_switch;
		xp_sample_plan_init(&merged->plan, &merged->attr);
		xp_vec_push(events, merged->index);
	}
	XP_VEC_FOREACH(event, &part->events)
		if ((*event)->group_size > 1)
			merge_group(whole, *event, events);
	XP_VEC_FOREACH(metric, &part->metrics)
		if (!xp_strings_contain(&whole->metrics, *metric))
			xp_vec_push(&whole->metrics, xp_strdup(*metric));
}

static void move_count(uint64_t *to, uint64_t *from)
{
	*to += *from;
	*from = 0;
}

void xp_recording_take_counts(struct xp_recording *whole, struct xp_recording *part)
{
	for (size_t type = 0; type < XP_RECORD_TYPES; type++)
		move_count(&whole->record_counts[type], &part->record_counts[type]);
	move_count(&whole->unknown_records, &part->unknown_records);
	move_count(&whole->unknown_features, &part->unknown_features);
	move_count(&whole->damaged_features, &part->damaged_features);
	move_count(&whole->damaged_polls, &part->damaged_polls);
}
