/*
 * Count first, name later: samples are summed into buckets keyed on integers, and only on the
 * facets that the query asked for. Memory follows the number of buckets, never the number of
 * samples.
 */
#pragma once

#include "xperf/base/statistics.h"
#include "xperf/data/deltas.h"
#include "xperf/profile/critical_path.h"
#include "xperf/profile/data_locations.h"
#include "xperf/profile/facet.h"
#include "xperf/profile/parallelism.h"
#include "xperf/profile/replay.h"
#include "xperf/profile/stacks.h"
#include "xperf/profile/time_spans.h"
#include "xperf/profile/wall.h"

struct xp_profile_options {
	uint64_t facets;
	bool by_weight; /* a sample's period is its weight, or 1 if it has none */
	const struct xp_time_spans *times; /* only samples in these; NULL for all */
	const struct xp_wall *wall; /* sum time on and off the CPU as its event, and nothing else */
	const struct xp_critical_path *path;	  /* with `wall`: only what lies on it; or NULL */
	const struct xp_parallelism *parallelism; /* for XP_FACET_PARALLELISM */
	bool by_latency;	  /* with that facet: a bucket's period is divided by it */
	uint64_t time_quantum_ns; /* for XP_FACET_TIME */
	uint64_t time_shift_ns;	  /* its steps are whole on a clock that is so far ahead */
	bool counts_waits_once;	  /* with that facet: in their first step, and not in each */
	bool inline_frames;	  /* they will be looked up, so prepare for that meanwhile */
	bool source_lines;	  /* likewise */
	size_t max_stack;	  /* 0 for no limit */
	size_t workers;		  /* the most threads that sum; 0 or 1 for the calling one alone */
	bool live;		  /* the stream never ends, it only runs dry; see aging.h */
};

/* The samples of one event that agree in every facet asked for. The other facets are 0. */
struct xp_bucket {
	uint32_t index;		  /* in its tally */
	uint32_t comm;		  /* in the machine's threads.comms */
	uint32_t process, thread; /* in its threads.all */
	struct xp_frame frame;
	/* 0; whoever walks a stack sets n for the nth function inlined there. */
	uint32_t inline_depth;
	struct xp_frame sampled;	/* stays, where such a walk puts callers in `frame` */
	uint64_t extra[XP_FACET_COUNT]; /* by facet */
	struct xp_sums sums;
	/* With XP_FACET_PARALLELISM: the period divided by that; or, by_latency, not divided. */
	uint64_t other_period;
	struct xp_latencies latencies;
	const struct xp_distribution *distribution; /* NULL unless asked for */
};

/* The buckets of one event. */
struct xp_tally {
	struct xp_keyset keys;
	XP_VEC(struct xp_sums) sums;
	XP_VEC(struct xp_latencies) latencies;	      /* if asked for */
	XP_VEC(struct xp_distribution) distributions; /* likewise */
	/* With counts_waits_once: how many began in an earlier step. It may be shorter. */
	XP_VEC(uint64_t) continued;
	XP_VEC(struct xp_aged_sums) aged;
};

struct xp_extra {
	enum xp_facet facet;
	const struct xp_extra_facet *how;
};

/* Whom threads waited for. */
struct xp_causes {
	struct xp_strpool wakers;
	XP_MAP(struct xp_blocker, struct xp_blocker) blockers;
	/* If their stacks were recorded and are asked for: the latest, for the sleep that follows.
	 */
	const struct xp_recorded_event *waker_event;
	struct xp_chain waker_chain;
	uint64_t waker_time;
};

struct xp_profile {
	const struct xp_recording *recording;
	struct xp_profile_options options;
	struct xp_machine *machine;
	XP_VEC(struct xp_tally) tallies; /* one per event */
	/* What the values of some facets stand for. */
	struct xp_stacks stacks;
	struct xp_keyset frames;
	struct xp_data_locations data_locations;
	struct xp_causes causes;
	struct xp_strpool origins; /* the files and hosts of other recordings that were merged in */

	XP_VEC(struct xp_extra) extras; /* in the order of their words */
	bool decodes_all;		/* something asked for lies past a sample's head */
	struct xp_keyset task_keys;	/* each distinct comm, process and thread */
	struct xp_replay replay;
	struct xp_slices *slices; /* NULL if the calling thread has to sum all */
	XP_MAP(struct xp_chain_digest, uint32_t) known_stacks; /* with slices */
	struct xp_deltas deltas;
	struct xp_chain chain;
	XP_VEC(uint64_t) path_counted_ns; /* of the running time of each of the path's threads */
	uint64_t path_unsampled_ns;

	size_t allowed_weight; /* of the threads; a little beyond it, ageing moves them */
	uint32_t dithers;
};

/* The stream, the symbolizer and what the options point to outlive the profile. */
XP_ALLOCATES struct xp_profile *xp_profile_create(struct xp_stream *stream,
						  struct xp_symbolizer *symbolizer,
						  const struct xp_profile_options *options);
void xp_profile_destroy(struct xp_profile *profile);

/* Sums one more batch; *more turns false at the end. Live buckets may be read between calls. */
XP_MUST_USE struct xp_error *xp_profile_step(struct xp_profile *profile, bool *more);

/*
 * Instead of steps, for whoever reads the stream and pairs intervals itself: counts one that has
 * these facets. Its frame is taken as it is; other facets that the profile lacks are ignored.
 */
void xp_profile_add_interval(struct xp_profile *profile, uint32_t event,
			     const struct xp_bucket *facets, uint64_t length);

/* What the tally with this index counts. */
const struct xp_recorded_event *xp_profile_event(const struct xp_profile *profile, uint32_t index);
void xp_profile_bucket(const struct xp_profile *profile, uint32_t event, uint32_t index,
		       struct xp_bucket *out);
/* In the order of their frames, in which symbols are found fastest. */
void xp_profile_visit_buckets(const struct xp_profile *profile, uint32_t event,
			      void (*visit)(void *context, const struct xp_bucket *bucket),
			      void *context);
/* What a value of a branch facet stands for. */
struct xp_frame xp_profile_frame(const struct xp_profile *profile, uint64_t index);
/* Where the samples of a bucket with that facet were recorded; NULL if that is not known. */
const char *xp_profile_file(const struct xp_profile *profile, const struct xp_bucket *bucket);
const char *xp_profile_host(const struct xp_profile *profile, const struct xp_bucket *bucket);

/* Says what was lost, throttled or unusable. */
void xp_profile_notices(const struct xp_profile *profile, struct xp_notices *notices);
