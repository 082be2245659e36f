/* What can tell one sample from another, and what is summed over those that agree. */
#pragma once

#include "xperf/data/recording.h"

enum xp_facet {
	/* These share the first two words of every key. */
	XP_FACET_COMM,
	XP_FACET_PROCESS,
	XP_FACET_THREAD,
	XP_FACET_OBJECT,
	XP_FACET_OFFSET,
	/* These split nothing: they ask for more to be kept of each bucket. */
	XP_FACET_LATENCIES,
	XP_FACET_EXTREMES,    /* the distribution of its periods, without bins */
	XP_FACET_PERCENTILES, /* the same with bins */
	/*
	 * These take a word each, and a row in facets.c. What was not recorded is 0, unless noted.
	 */
	XP_FACET_FIRST_EXTRA,
	XP_FACET_CPU = XP_FACET_FIRST_EXTRA, /* XP_NO_ID if not recorded */
	XP_FACET_CGROUP,		     /* the id */
	XP_FACET_TIME,			     /* the start of the sample's time quantum */
	XP_FACET_STACK,			     /* in the profile's stacks */
	XP_FACET_BRANCH_FROM,		     /* in the profile's frames */
	XP_FACET_BRANCH_TO,
	XP_FACET_BRANCH_PREDICTION, /* bit 0 mispredicted, bit 1 predicted */
	XP_FACET_BRANCH_CYCLES,
	XP_FACET_DATA_SOURCE,
	XP_FACET_WEIGHT,
	XP_FACET_INSTRUCTION_LATENCY,
	XP_FACET_RETIRE_LATENCY,
	XP_FACET_HAS_ADDRESS, /* 1 if it has a data address */
	XP_FACET_DATA_OBJECT, /* in the machine's objects */
	XP_FACET_DATA_SYMBOL, /* in the profile's data_locations */
	XP_FACET_DATA_LINE,   /* likewise */
	XP_FACET_DATA_OWNER,  /* likewise: the variable, or else just the object */
	XP_FACET_PHYSICAL_ADDRESS,
	XP_FACET_DATA_PAGE_SIZE,
	XP_FACET_CODE_PAGE_SIZE,
	XP_FACET_STATE,	      /* enum xp_run_state */
	XP_FACET_WAKER,	      /* in the wakers of the profile's causes, plus 1 */
	XP_FACET_BLOCKER,     /* in their blockers, plus 1 */
	XP_FACET_ACCESS,      /* see access.h */
	XP_FACET_CMDLINE,     /* in the machine's threads.spaces */
	XP_FACET_PARALLELISM, /* how many threads ran; 0 for a wait or the idle task */
	XP_FACET_FILE,	      /* see xp_profile_file() */
	XP_FACET_HOST,	      /* see xp_profile_host() */
	/* No sample has these: they come through xp_profile_add_interval(). */
	XP_FACET_SUBJECT, /* what was waited for, such as a lock's address */
	XP_FACET_KIND,	  /* in what way, such as that lock's flags */
	XP_FACET_COUNT,
};

/* Sets of facets are masks of these. */
#define XP_FACET(name) (UINT64_C(1) << XP_FACET_##name)
#define XP_FACETS_FRAME (XP_FACET(OBJECT) | XP_FACET(OFFSET))
#define XP_FACETS_ORIGIN (XP_FACET(FILE) | XP_FACET(HOST))
#define XP_FACETS_DISTRIBUTION (XP_FACET(EXTREMES) | XP_FACET(PERCENTILES))
/* With one of these, a profile counts each entry of a sample's branch stack, with period 1. */
#define XP_FACETS_BRANCH                                                             \
	(XP_FACET(BRANCH_FROM) | XP_FACET(BRANCH_TO) | XP_FACET(BRANCH_PREDICTION) | \
	 XP_FACET(BRANCH_CYCLES))

/* The first of the facets that no event recorded, as an error that says how to record it. */
XP_MUST_USE struct xp_error *xp_facets_check(const struct xp_recording *recording, uint64_t facets);

struct xp_sums {
	uint64_t samples;
	uint64_t period;
};

static inline void xp_sums_add(struct xp_sums *sums, const struct xp_sums *more)
{
	sums->samples += more->samples;
	sums->period += more->period;
}

/* Sums of the three parts of the samples' weights. */
struct xp_latencies {
	uint64_t load, instruction, retire;
	uint64_t measured; /* how many samples had a load latency */
};

static inline void xp_latencies_add(struct xp_latencies *sums, const struct xp_latencies *more)
{
	sums->load += more->load;
	sums->instruction += more->instruction;
	sums->retire += more->retire;
	sums->measured += more->measured;
}
