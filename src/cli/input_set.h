/*
 * Several recordings as one input. Only their descriptions are read on opening; after that, each
 * is open just while a worker reads it.
 */
#pragma once

#include "cli/input.h"
#include "xperf/data/merged.h"

struct xp_member {
	char *path;
	struct xp_error *problem;  /* why it is skipped, or NULL */
	uint32_t host;		   /* in the set's hosts */
	struct xp_time_span span;  /* of its samples, on its own clock; 0 where not stored */
	bool ends_with_samples;	   /* it has no waits or polls, which reach beyond them */
	struct xp_env_clock clock; /* its wall_ns is 0 unless it says what time of day it was */
	int64_t wall_offset_ns;	   /* from its clock to the time of day */
	uint64_t shift_ns;	   /* from its clock to that of the set */
};

struct xp_input_set {
	XP_VEC(struct xp_member) members; /* by the time of their first samples */
	char *name;
	struct xp_recording recording;
	struct xp_stream stream; /* has that recording, and no records */
	struct xp_strpool hosts;
	struct xp_strpool polled; /* a key for each series of the recording's log */
	bool several_hosts;
	const char *unclocked; /* the path of a member that has no time of day, or NULL */
	bool clocks_differ;    /* then the set's is the time of day, unless one is unclocked */
	size_t skipped;
};

/* Each name is a file, or else a glob. If they come to one file, this is xp_input_open(). */
XP_MUST_USE struct xp_error *xp_input_open_all(struct xp_input *input,
					       const struct xp_input_options *options,
					       const struct xp_input_names *names,
					       struct xp_notices *notices);
void xp_input_set_destroy(struct xp_input_set *set);

/* With the symbolizer of the whole. Any thread may call it. */
XP_MUST_USE struct xp_error *xp_input_open_member(struct xp_input *input,
						  const struct xp_input *whole,
						  const struct xp_member *member);

/* Each worker has a state, which is zeroed for each member. */
struct xp_member_steps {
	void *context;
	size_t state_size;
	bool in_turn; /* one worker does all */
	/* Whether the member is of any use. Optional. */
	bool (*wants)(void *context, const struct xp_member *member);
	/* Many at a time. After an error, the member is skipped from then on. */
	struct xp_error *(*read)(void *context, void *state, const struct xp_member *member);
	/* One at a time, in the members' order, unless reading failed. Optional. */
	void (*add)(void *context, void *state, struct xp_member *member);
	void (*release)(void *state);
};

/* Fails only if no member is left. */
XP_MUST_USE struct xp_error *xp_input_set_read(struct xp_input_set *set,
					       const struct xp_member_steps *steps);
XP_MUST_USE struct xp_error *xp_no_time_of_day(const char *path);
/* Skips those that lack a time of day, unless all do. Before any times of the set are used. */
void xp_input_set_skip_unclocked(struct xp_input_set *set);
/* Says which members were skipped. */
void xp_input_set_notices(const struct xp_input_set *set, struct xp_notices *notices);

/* Of the members in use. One that has lost its host's name adds none. */
size_t xp_input_set_hosts(const struct xp_input_set *set);
/* The text, after the member's host if the set has several. */
XP_ALLOCATES char *xp_member_label(const struct xp_input_set *set, const struct xp_member *member,
				   const char *text);
/* Of a member that has been read, in its chosen times. Each host has series of its own. */
void xp_input_set_add_polls(struct xp_input_set *set, const struct xp_input *input,
			    const struct xp_member *member);

/* From the first sample to the last on the set's clock, as far as the members' spans are known. */
struct xp_time_span xp_input_set_span(const struct xp_input_set *set);
/* False where the member is known to have nothing in the chosen times of the whole. */
bool xp_member_meets_times(const struct xp_input *whole, const struct xp_member *member);
/* In place of xp_input_choose_times(), which has been called for the whole. */
XP_MUST_USE struct xp_error *xp_member_choose_times(struct xp_input *input,
						    const struct xp_input *whole,
						    const struct xp_member *member,
						    const struct xp_time_options *options,
						    struct xp_notices *notices);

static inline size_t xp_input_set_usable(const struct xp_input_set *set)
{
	return set->members.count - set->skipped;
}
