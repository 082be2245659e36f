/* Hands samples over with all that their names need, so that a follower asks no machine. */
#include "state.h"

enum {
	/* Enough to be worth a thread's turn, and little enough to stay in its cache. */
	FULL_BYTES = 256 << 10,
	AHEAD = 8,
};

void xp_follower_init(struct xp_visitor *follower, const struct xp_visitor *leader,
		      struct xp_describer describer)
{
	*follower = (struct xp_visitor){ .state = XP_NEW(struct xp_visitor_state) };
	follower->state->options = leader->state->options;
	follower->state->recording = leader->state->recording;
	follower->state->describer = describer;
	follower->state->chain.max_depth = leader->state->chain.max_depth;
}

/* Generated code is left out: its names still change as records are applied. */
static bool copy_object(struct xp_visitor *leader, struct xp_handed *handed, struct xp_frame frame,
			uint32_t style)
{
	struct xp_objects *objects = &leader->machine->objects;

	if (frame.object >= handed->objects.count)
		xp_vec_resize(&handed->objects, objects->all.count);

	struct xp_handed_object *copy = &handed->objects.items[frame.object];

	if (XP_LIKELY(copy->object.name && !(style & ~copy->style & XP_STYLE_SYMBOLS)))
		return true;
	if (objects->all.items[frame.object].identity.kind == XP_BINARY_JIT)
		return false;
	/* It gets the names that the recording stores. Only a follower waits for its file's. */
	if (style & XP_STYLE_SYMBOLS)
		xp_objects_supplied_binary(objects, frame.object);
	else
		xp_objects_binary(objects, frame.object);
	*copy = (struct xp_handed_object){ objects->all.items[frame.object], style };
	return true;
}

static bool copy_links(struct xp_visitor *leader, struct xp_handed *handed, uint32_t style)
{
	const struct xp_resolved_record *current = &leader->current;
	struct xp_chain *chain = &leader->state->chain;

	xp_chain_resolve(chain, current->event, &current->sample, current->state, current->time);
	XP_VEC_FOREACH(link, &chain->links)
		if (!copy_object(leader, handed, link->frame, style))
			return false;
	if (chain->cut) {
		copy_object(leader, handed, (struct xp_frame){ .object = XP_OBJECT_CUT }, style);
		copy_object(leader, handed, (struct xp_frame){ 0 }, style);
	}
	XP_VEC_FOREACH(link, &chain->links)
		xp_vec_push(&handed->links, *link);
	xp_visitor_count_chain_end(leader, style);
	return true;
}

static void begin_handing(const struct xp_visitor *leader, struct xp_visitor_state *state)
{
	struct xp_handed *handed = &state->handed;

	handed->next = handed->samples.count = handed->links.count = handed->records.size = 0;
	if (state->name_changes == leader->state->name_changes)
		return;
	state->name_changes = leader->state->name_changes;
	handed->objects.count = 0;
	xp_visitor_forget_frames(state);
}

bool xp_visitor_hand_over(struct xp_visitor *leader, struct xp_visitor *follower,
			  enum xp_wanted_code wanted, uint32_t style)
{
	const struct xp_resolved_record *current = &leader->current;
	struct xp_handed *handed = &follower->state->handed;

	if (leader->period_count != 1 || leader->periods->event != current->event ||
	    leader->state->options->stop_symbols.count)
		return false;
	if (handed->next == handed->samples.count)
		begin_handing(leader, follower->state);
	if (follower->state->name_changes != leader->state->name_changes)
		return false;

	const struct xp_frame frame =
		wanted ? xp_visitor_own_frame(leader) : (struct xp_frame){ 0 };
	const size_t first_link = handed->links.count, size = current->record->size;

	if (!copy_object(leader, handed, frame, style) ||
	    (wanted == XP_WANTS_CHAIN && !copy_links(leader, handed, style)))
		return false;
	xp_vec_reserve(&handed->samples, handed->samples.count + 1);
	handed->samples.items[handed->samples.count++] = (struct xp_handed_sample){
		.event = current->event->index,
		.period = leader->periods->period,
		.state = current->state,
		.comm = xp_visitor_comm(leader),
		.frame = frame,
		.record = (uint32_t)handed->records.size,
		.first_link = (uint32_t)first_link,
		.link_count = (uint32_t)(handed->links.count - first_link),
		.cut = leader->state->chain.cut,
	};

	struct xp_record *copy = memcpy(xp_buf_extend(&handed->records, xp_align_up(size, 8)),
					current->record, size);

	/* A mapped file can change between the two readings of the size. */
	copy->size = (uint16_t)size;
	return true;
}

bool xp_follower_is_full(const struct xp_visitor *follower)
{
	const struct xp_handed *handed = &follower->state->handed;

	return handed->next < handed->samples.count &&
	       handed->records.size + handed->samples.count * sizeof(*handed->samples.items) +
			       handed->links.count * sizeof(*handed->links.items) >=
		       FULL_BYTES;
}

void xp_follower_next(struct xp_visitor *follower)
{
	struct xp_visitor_state *state = follower->state;
	struct xp_handed *handed = &state->handed;
	struct xp_resolved_record *current = &follower->current;

	xp_visitor_bound_frames(state, XP_FOLLOWER_SHARE);
	/* Saves 8% of the benchmark's `script`. */
	if (state->recent.count && handed->next + AHEAD < handed->samples.count)
		__builtin_prefetch(xp_recent_place_of(
			&state->recent, handed->samples.items[handed->next + AHEAD].frame));

	const struct xp_handed_sample *sample = handed->current =
		&handed->samples.items[handed->next++];
	struct xp_recorded_event *event = state->recording->events.items[sample->event];

	current->record = (const struct xp_record *)(handed->records.data + sample->record);
	current->event = event;
	current->state = sample->state;
	/* The leader could decode it. Should the file have changed since, the fields are empty. */
	if (!xp_decode_whole_sample(current))
		current->sample = (struct xp_sample){ 0 };
	follower->comm = sample->comm;
	state->own_period.event = event;
	state->own_period.period = sample->period;
	follower->periods = &state->own_period;
	follower->period_count = 1;
	state->counted = false;
}

void xp_follower_hand_back(const struct xp_visitor *follower, struct xp_visitor *leader)
{
	const struct xp_visitor_state *from = follower->state;
	struct xp_visitor_state *to = leader->state;

	to->flaws.samples += from->flaws.samples;
	to->flaws.unnamed += from->flaws.unnamed;
	to->flaws.broken += from->flaws.broken;
	to->flaws.interpreted += from->flaws.interpreted;
	to->flaws.interpreter = XP_MAX(to->flaws.interpreter, from->flaws.interpreter);
	to->chain_source = XP_MAX(to->chain_source, from->chain_source);
	to->saw_python_function |= from->saw_python_function;
	xp_vec_resize(&to->unnamed, XP_MAX(to->unnamed.count, from->unnamed.count));
	for (size_t i = 0; i < from->unnamed.count; i++)
		to->unnamed.items[i] += from->unnamed.items[i];
}
