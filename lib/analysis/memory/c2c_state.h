/* What c2c.c collects, c2c_sharing.c judges, and c2c_lines.c folds into lines. */
#pragma once

#include "xperf/analysis/c2c.h"
#include "xperf/base/map.h"

/* Whose memory it is, and the line's number there. */
struct xp_c2c_line_key {
	uint64_t owner, number;
};

/* A thread on a CPU. */
struct xp_c2c_user {
	const struct xp_thread *thread;
	uint64_t cpu;
};

struct xp_c2c_touch_key {
	uint32_t line, code, classes;
	uint32_t group_and_offset; /* the group is the process or thread, if that splits sites */
};

/*
 * The samples of a site that are in the same classes. Threads and CPUs stay out of the key: with
 * hundreds of them, nearly every sample would be a touch of its own.
 */
struct xp_c2c_touch {
	uint32_t line, classes;
	const struct xp_c2c_code *code;
	/* These four are of the thread with the lowest ids. */
	uint64_t address, ip;
	const struct xp_thread *thread;
	uint32_t data; /* in the profile's data_locations */
	uint64_t samples, cycles;
	struct xp_id_set users; /* in the state's */
};

struct xp_c2c_code {
	struct xp_frame frame;
	uint32_t index;
	bool exact;	/* the samples name the access itself, and no later instruction */
	uint32_t width; /* set once all is collected; 0 if it is not known */
};

struct xp_c2c_code_key {
	uint64_t object, offset;
};

struct xp_c2c_span {
	uint64_t from, until; /* both are 0 if it is empty */
};

/* When one thread was sampled on one line. Only for mem-time. */
struct xp_c2c_stay {
	struct xp_c2c_span accesses, writes;
};

struct xp_c2c_stay_key {
	uint32_t line, rival;
};

/* What the first pass over mem-time knows of a line. */
struct xp_c2c_sighting {
	uint32_t rival : 30, shared : 1, written : 1;
};

/* The contention of one line, by offset and stack. */
XP_MAP_TYPE(xp_c2c_calls, uint64_t, uint64_t);

struct xp_c2c_state {
	bool lines_known;
	uint64_t slots_in_page; /* a bit for each position in a page that a known line has */
	struct xp_keyset lines;
	XP_MAP(struct xp_c2c_line_key, struct xp_c2c_sighting) sightings;
	XP_MAP(struct xp_c2c_user, struct xp_c2c_user) users;
	XP_MAP(struct xp_c2c_code_key, struct xp_c2c_code *) codes;
	XP_MAP(struct xp_c2c_touch_key, struct xp_c2c_touch) touches;
	XP_MAP(struct xp_c2c_stay_key, struct xp_c2c_stay) stays;
	XP_MAP(uint32_t, struct xp_c2c_calls) calls; /* by line */
	XP_VEC(struct xp_cpus) node_cpus;	     /* of each of the recording's nodes */
};

/* Who contends: a thread, but the idle task of every CPU has the same id. Never 0. */
static inline uint32_t xp_c2c_rival(const struct xp_c2c_user *user)
{
	return user->thread->tid ? 2 * user->thread->index + 1
				 : 2 * (uint32_t)(user->cpu % XP_CPU_LIMIT) + 2;
}

static inline uint32_t xp_c2c_offset(const struct xp_c2c_touch *touch)
{
	return touch->address % XP_CACHE_LINE_SIZE;
}

/* Ignores XP_NO_ID. */
void xp_id_set_add(struct xp_id_set *set, uint32_t id);

void xp_c2c_count_call(struct xp_c2c *c2c, const struct xp_resolved_record *access, uint32_t line,
		       uint64_t contention);

/* Of the touches of one line. False if it is not contended. */
bool xp_c2c_judge(struct xp_c2c *c2c, const struct xp_c2c_touch *first,
		  const struct xp_c2c_touch *end, enum xp_sharing *sharing);
