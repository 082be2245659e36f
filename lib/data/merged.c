#include "xperf/data/merged.h"

static bool is_taken(const struct xp_event_indices *events, uint32_t index)
{
	XP_VEC_FOREACH(taken, events)
		if (*taken == index)
			return true;
	return false;
}

typedef bool event_match(const struct xp_recorded_event *a, const struct xp_recorded_event *b);

static bool has_same_name(const struct xp_recorded_event *a, const struct xp_recorded_event *b)
{
	return !strcmp(a->name, b->name);
}

/* By default perf writes cycles:ppp, cycles:P or cycles, by its version and the machine. */
static bool differs_in_precision(const struct xp_recorded_event *a,
				 const struct xp_recorded_event *b)
{
	const size_t length = strcspn(a->name, ":");

	return (xp_attr_is_clock(&a->attr) ||
		xp_attr_is(&a->attr, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES)) &&
	       a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
	       a->attr.exclude_user == b->attr.exclude_user &&
	       a->attr.exclude_kernel == b->attr.exclude_kernel &&
	       a->attr.exclude_host == b->attr.exclude_host && length == strcspn(b->name, ":") &&
	       !strncmp(a->name, b->name, length);
}

/* One recording may have several events of one name. */
static void match_events(const struct xp_recording *whole, const struct xp_recording *part,
			 event_match *matches, struct xp_event_indices *events)
{
	XP_VEC_FOREACH(event, &part->events) {
		uint32_t *index = &events->items[(*event)->index];

		XP_VEC_FOREACH(known, &whole->events)
			if (*index == XP_NOT_FOUND && matches(*known, *event) &&
			    !is_taken(events, (*known)->index))
				*index = (*known)->index;
	}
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
	while (events->count < part->events.count)
		xp_vec_push(events, XP_NOT_FOUND);
	match_events(whole, part, has_same_name, events);
	match_events(whole, part, differs_in_precision, events);
	XP_VEC_FOREACH(event, &part->events) {
		uint32_t *index = &events->items[(*event)->index];
		struct xp_recorded_event *merged =
			*index == XP_NOT_FOUND
				? xp_recording_add_event(whole, &(*event)->attr, (*event)->name)
				: whole->events.items[*index];

		merged->attr.sample_type |= (*event)->attr.sample_type;
		merged->attr.context_switch |= (*event)->attr.context_switch;
		xp_sample_plan_init(&merged->plan, &merged->attr);
		*index = merged->index;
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
