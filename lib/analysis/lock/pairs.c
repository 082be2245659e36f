#include "pairs.h"

enum {
	/* Enough for a lock, its inner spinlock, and a wait in each kind of interrupt. */
	DEEPEST_NESTING = 8,
	FEWEST_UNCONFIRMED = 1 << 15,
};

struct xp_open_wait {
	struct xp_open_interval interval;
	struct xp_lock_event begin;
	bool slept; /* of a mutex */
};

struct xp_ended_wait {
	struct xp_time_span span;
	uint64_t lock, cgroup;
	uint32_t stack, thread, flags;
};

void xp_lock_pairs_init(struct xp_lock_pairs *pairs, struct xp_lock_waits *waits,
			struct xp_gaps *gaps)
{
	*pairs = (struct xp_lock_pairs){ .waits = waits, .gaps = gaps };
}

void xp_lock_pairs_deinit(struct xp_lock_pairs *pairs)
{
	XP_VEC_FOREACH(open, &pairs->waiters)
		xp_vec_deinit(open);
	xp_map_deinit(&pairs->waiters);
	xp_vec_deinit(&pairs->unconfirmed);
}

static bool stays_on_cpu(uint32_t flags)
{
	return (flags & (XP_LOCK_SPIN | XP_LOCK_MUTEX)) == XP_LOCK_SPIN;
}

static void abandon_from(struct xp_lock_pairs *pairs, struct xp_open_waits *open, size_t depth)
{
	while (open->count > depth)
		xp_pairing_abandon(&pairs->waits->pairing, &open->items[--open->count].interval);
}

/* The innermost wait for that lock. Any inside it must have ended unseen. */
static struct xp_open_wait *return_to(struct xp_lock_pairs *pairs, struct xp_open_waits *open,
				      const struct xp_lock_event *event)
{
	for (size_t depth = open->count; depth; depth--) {
		struct xp_open_wait *wait = &open->items[depth - 1];

		if (wait->begin.lock == event->lock && wait->begin.context == event->context) {
			abandon_from(pairs, open, depth);
			return wait;
		}
	}
	return NULL;
}

/* A mutex begins again whenever it turns from spinning to sleeping or back. */
static bool continues(uint32_t earlier, uint32_t later)
{
	return earlier & XP_LOCK_MUTEX && (earlier ^ later) == XP_LOCK_SPIN;
}

/* A semaphore and an rt-mutex start with a spinlock of their own, which so has their address. */
static bool nests(uint32_t outer, uint32_t inner)
{
	return inner == XP_LOCK_SPIN && !stays_on_cpu(outer);
}

void xp_lock_pairs_begin(struct xp_lock_pairs *pairs, uint64_t waiter,
			 const struct xp_lock_event *begin)
{
	struct xp_pairing *pairing = &pairs->waits->pairing;
	struct xp_open_waits *open = xp_map_get(&pairs->waiters, waiter);
	struct xp_open_wait *same = return_to(pairs, open, begin);

	if (same && continues(same->begin.flags, begin->flags)) {
		same->begin.flags = begin->flags;
		same->slept = true;
		return;
	}
	if (same && !nests(same->begin.flags, begin->flags)) {
		abandon_from(pairs, open, open->count - 1);
	} else if (open->count == DEEPEST_NESTING) {
		xp_pairing_abandon(pairing, &open->items[0].interval);
		xp_vec_drop_front(open, 1);
	}
	xp_vec_push(open, { .begin = *begin });
	xp_pairing_begin(pairing, &xp_vec_last(open).interval, begin->time);
}

static void add_wait(struct xp_lock_pairs *pairs, const struct xp_ended_wait *wait, bool met_gap)
{
	struct xp_bucket *facets = &pairs->facets;

	if (met_gap) {
		pairs->waits->across_loss++;
		return;
	}
	facets->thread = wait->thread;
	facets->extra[XP_FACET_CGROUP] = wait->cgroup;
	facets->extra[XP_FACET_STACK] = wait->stack;
	facets->extra[XP_FACET_SUBJECT] = wait->lock;
	facets->extra[XP_FACET_KIND] = wait->flags;
	xp_profile_add_interval(pairs->waits->profile, pairs->waits->event, facets,
				wait->span.end - wait->span.start);
}

static void confirm_oldest(struct xp_lock_pairs *pairs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct xp_ended_wait *wait = &pairs->unconfirmed.items[i];

		add_wait(pairs, wait, xp_gaps_meet_anywhere(pairs->gaps, wait->span));
	}
	xp_vec_drop_front(&pairs->unconfirmed, count);
}

void xp_lock_pairs_end(struct xp_lock_pairs *pairs, uint64_t waiter,
		       const struct xp_lock_event *end)
{
	struct xp_pairing *pairing = &pairs->waits->pairing;
	struct xp_open_waits *open = xp_map_get(&pairs->waiters, waiter);
	struct xp_open_wait *wait = return_to(pairs, open, end);

	if (!wait) {
		pairing->no_begin++;
		return;
	}
	open->count--;

	const struct xp_lock_event *begin = &wait->begin;
	const bool spins = stays_on_cpu(begin->flags);
	const struct xp_ended_wait ended = { .span = { begin->time, end->time },
					     .lock = end->lock,
					     .cgroup = end->cgroup,
					     .stack = begin->stack,
					     .thread = begin->thread,
					     .flags = wait->slept ? XP_LOCK_MUTEX : begin->flags };

	if (spins && end->cpu != begin->cpu)
		xp_pairing_abandon(pairing, &wait->interval);
	if (xp_pairing_end(pairing, &wait->interval, end->time) == XP_PAIR_NONE || !begin->wanted)
		return;
	if (spins)
		add_wait(pairs, &ended, xp_gaps_meet(pairs->gaps, end->cpu, ended.span));
	else
		xp_vec_push(&pairs->unconfirmed, ended);
	if (pairs->unconfirmed.count == 2 * (size_t)FEWEST_UNCONFIRMED) {
		confirm_oldest(pairs, FEWEST_UNCONFIRMED);
		pairs->gaps->relied_on_until = pairs->unconfirmed.items[0].span.end;
	}
}

void xp_lock_pairs_finish(struct xp_lock_pairs *pairs)
{
	confirm_oldest(pairs, pairs->unconfirmed.count);
	XP_VEC_FOREACH(open, &pairs->waiters)
		abandon_from(pairs, open, 0);
}
