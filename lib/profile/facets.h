/* The facets that take a word of their own in a bucket's key. */
#pragma once

#include "translate.h"

/* A sample, with what has been worked out about it. */
struct xp_facet_input {
	struct xp_profile *profile;
	const struct xp_recorded_event *event;
	const struct xp_record *record;
	const struct xp_sample *sample;
	const struct xp_thread_state *state;
	uint64_t time; /* to ask the machine with */
	enum xp_run_state run_state;
	const struct xp_branch *branch; /* the entry being counted, for the branch facets */
	struct xp_observer *worker;	/* if one asks, who must change nothing; see slices.h */
};

struct xp_extra_facet {
	uint64_t (*value)(const struct xp_facet_input *input);
	uint64_t sample_type; /* an event has it if it has any of these */
	const char *what;
	const char *record_option;
	xp_translator *translate; /* NULL where a value means the same in every profile */
};

const struct xp_extra_facet *xp_extra_facet(enum xp_facet facet);

/* How far a time lies into its step of that length. */
static inline uint64_t xp_into_step(const struct xp_profile *profile, uint64_t time, uint64_t step)
{
	return (time + profile->options.time_shift_ns) % XP_MAX(step, 1);
}

/* Into the profile's chain, as XP_FACET_STACK does. */
void xp_resolve_stack(const struct xp_facet_input *input);

/*
 * A bucket's key is the frame's offset, its object with the index of a task key, and then the
 * extras. A task key is the comm, and then the process with the thread.
 */
enum {
	XP_BASE_WORDS = 2,
	XP_TASK_KEY_WORDS = 2
};

/* Threads that the query cannot tell apart share one. */
static inline void xp_task_key(const struct xp_profile *profile, uint32_t comm, uint32_t process,
			       uint32_t thread, uint64_t key[XP_TASK_KEY_WORDS])
{
	const uint64_t facets = profile->options.facets;

	key[0] = facets & XP_FACET(COMM) ? comm : 0;
	key[1] = xp_pack32(facets & XP_FACET(PROCESS) ? process : 0,
			   facets & XP_FACET(THREAD) ? thread : 0);
}

static inline void xp_base_key(const struct xp_profile *profile, struct xp_frame frame,
			       uint32_t task, uint64_t *key)
{
	key[0] = profile->options.facets & XP_FACET(OFFSET) ? frame.offset : 0;
	key[1] = xp_pack32(frame.object, task);
}

static inline void xp_fill_extras(const struct xp_facet_input *input, uint64_t *key)
{
	for (size_t i = 0; i < input->profile->extras.count; i++)
		key[XP_BASE_WORDS + i] = input->profile->extras.items[i].how->value(input);
}

/* Whether each sample needs nothing but its base key and its period. */
bool xp_profile_is_plain(const struct xp_profile *profile);
