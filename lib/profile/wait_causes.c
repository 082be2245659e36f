#include "wait_causes.h"

#include <stdio.h>

#define LONGEST_TEXT sizeof("[woken by 123456789012345]")

void xp_causes_init(struct xp_profile *profile)
{
	xp_chain_init(&profile->causes.waker_chain, profile->machine, profile->options.max_stack);
	XP_VEC_FOREACH(event, &profile->recording->events)
		if (profile->options.facets & XP_FACET(STACK) &&
		    !strcmp((*event)->name, XP_WAKER_EVENT))
			profile->causes.waker_event = *event;
}

void xp_causes_deinit(struct xp_causes *causes)
{
	xp_strpool_deinit(&causes->wakers);
	xp_map_deinit(&causes->blockers);
	xp_chain_deinit(&causes->waker_chain);
}

static struct xp_wait wait_of(const struct xp_facet_input *input)
{
	struct xp_wait wait;

	return xp_wait_decode(input->event, input->record, input->sample, &wait)
		       ? wait
		       : (struct xp_wait){ 0 };
}

/* A command is put in brackets only after a prefix. */
static void name_waker(const struct xp_waker *waker, const char *prefix, char text[LONGEST_TEXT])
{
	static const char *const kinds[] = { [XP_WAKER_THREAD] = "unknown thread",
					     [XP_WAKER_INTERRUPT] = "interrupt",
					     [XP_WAKER_TIMER] = "timer" };
	const bool is_command = waker->kind == XP_WAKER_THREAD && *waker->comm;

	snprintf(text, LONGEST_TEXT, is_command && !*prefix ? "%s%.*s" : "[%s%.*s]", prefix,
		 XP_COMM_LENGTH, is_command ? waker->comm : kinds[waker->kind]);
}

uint64_t xp_waker_of(const struct xp_facet_input *input)
{
	const struct xp_waker waker = wait_of(input).waker;
	char text[LONGEST_TEXT];

	if (!waker.kind)
		return 0;
	name_waker(&waker, "", text);
	return xp_strpool_intern(&input->profile->causes.wakers, text) + 1;
}

uint64_t xp_blocker_value(struct xp_causes *causes, struct xp_blocker blocker)
{
	const struct xp_blocker *kept = xp_map_get_or_add(&causes->blockers, blocker, blocker);

	return (uint64_t)(kept - causes->blockers.items) + 1;
}

uint64_t xp_blocker_of(const struct xp_facet_input *input)
{
	const struct xp_blocker blocker = wait_of(input).blocker;

	return blocker.kind ? xp_blocker_value(&input->profile->causes, blocker) : 0;
}

void xp_keep_waker_stack(struct xp_profile *profile, const struct xp_resolved_record *sample)
{
	xp_chain_resolve(&profile->causes.waker_chain, sample->event, &sample->sample,
			 sample->state, sample->time);
	profile->causes.waker_time = sample->sample.head.time;
}

uint32_t xp_add_waker_stack(const struct xp_facet_input *input, uint32_t stack)
{
	struct xp_profile *profile = input->profile;
	const struct xp_wait wait = wait_of(input);
	char text[LONGEST_TEXT];

	if (wait.state != XP_STATE_SLEEPING || !wait.waker.kind)
		return stack;
	name_waker(&wait.waker, "woken by ", text);
	stack = xp_stacks_push(
		&profile->stacks, stack,
		(struct xp_frame){ XP_OBJECT_WAKER,
				   xp_strpool_intern(&profile->machine->objects.names, text) });
	if (wait.waker.kind != XP_WAKER_THREAD || wait.end != profile->causes.waker_time)
		return stack;

	const struct xp_chain *chain = &profile->causes.waker_chain;

	if (chain->cut)
		stack = xp_stacks_push(&profile->stacks, stack,
				       (struct xp_frame){ XP_OBJECT_CUT, chain->cut });
	for (size_t i = chain->links.count; i-- > 0;)
		stack = xp_stacks_push(&profile->stacks, stack, chain->links.items[i].frame);
	return stack;
}
