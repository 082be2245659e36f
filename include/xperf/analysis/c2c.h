/*
 * Cache lines that threads contend for. Hardware says which loads took a line from another core.
 * mem-time does not, so there a line is contended if one thread writes it while another uses it.
 *
 * A first pass over a recording finds the lines, so that the second keeps details for those alone.
 * Input that cannot be read twice takes only the second, and keeps details for every line.
 */
#pragma once

#include "xperf/analysis/access_counts.h"
#include "xperf/analysis/accesses.h"
#include "xperf/hist/locations.h"
#include "xperf/system/cpus.h"

#define XP_CACHE_LINE_SIZE 64

/* Whether the threads that contend for a line use the same bytes of it. A mask. */
enum xp_sharing {
	XP_SHARING_UNKNOWN, /* only one thread was sampled on it */
	XP_SHARING_TRUE,
	XP_SHARING_FALSE,
	XP_SHARING_BOTH,
};

XP_VEC_TYPE(xp_id_set, uint32_t);

/* An instruction, and the data that it accessed. */
struct xp_c2c_place {
	uint64_t ip;
	struct xp_frame frame;
	bool exact; /* it is the access itself, and no later instruction */
	struct xp_data_location data;
};

/* The accesses of one instruction to one offset of a line. */
struct xp_c2c_site {
	uint32_t offset;
	uint32_t width; /* 0 where the instruction cannot be decoded */
	struct xp_c2c_place place;
	struct xp_id_set pids, tids, cpus; /* ascending */
	struct xp_access_counts counts;
};

XP_VEC_TYPE(xp_c2c_sites, struct xp_c2c_site);

struct xp_c2c_line {
	uint64_t address;	   /* in one of the processes that map it */
	struct xp_c2c_place place; /* of its most contended site */
	enum xp_sharing sharing;
	uint64_t contention; /* see xp_c2c_contention() */
	struct xp_access_counts counts;
	size_t first_touch, touch_count; /* private */
};

struct xp_c2c_options {
	enum xp_access_class ranked_by;
	bool by_process, by_thread; /* these split sites too */
	bool with_chains;
};

struct xp_c2c {
	struct xp_c2c_options options;
	bool timed; /* it reads mem-time: counts hold nanoseconds in place of cycles */
	struct xp_profile *profile; /* of the second pass */
	struct xp_access_counts all, on_lines;
	XP_VEC(struct xp_c2c_line) lines; /* the most contended first */
	size_t lines_used_in_turn;	  /* left out: their threads came one after the other */
	struct xp_c2c_state *state;
};

/* It reads mem-time unless the recording has the hardware's samples. */
void xp_c2c_init(struct xp_c2c *c2c, const struct xp_c2c_options *options,
		 const struct xp_recording *recording);
/* Also takes a zeroed one. */
void xp_c2c_deinit(struct xp_c2c *c2c);

/* The visitors of the two passes, with the xp_c2c as their context. */
xp_access_visitor xp_c2c_find_lines, xp_c2c_collect;
/* Before the second pass, whose profile must outlive the results. */
void xp_c2c_start_collecting(struct xp_c2c *c2c, struct xp_profile *profile, bool after_first_pass);
/* Makes the lines. */
void xp_c2c_finish(struct xp_c2c *c2c, struct xp_notices *notices);

/* What ranks: the time, or else how many accesses are in the class of the options. */
static inline uint64_t xp_c2c_contention(const struct xp_c2c *c2c,
					 const struct xp_access_counts *counts)
{
	return (c2c->timed ? counts->cycles : counts->samples)[c2c->options.ranked_by];
}

/* By offset. They are large, so they are made for one line at a time. */
XP_MUST_USE struct xp_c2c_sites xp_c2c_sites(const struct xp_c2c *c2c,
					     const struct xp_c2c_line *line);
void xp_c2c_sites_deinit(struct xp_c2c_sites *sites);
/* The NUMA nodes of the site's CPUs. */
XP_MUST_USE struct xp_id_set xp_c2c_nodes(const struct xp_c2c *c2c, const struct xp_c2c_site *site);

/* The contended accesses to one offset of a line that have the same callers. */
struct xp_c2c_chain {
	uint32_t offset;
	const char *text; /* such as "update <- work <- main" */
	uint64_t contention;
};

struct xp_c2c_chains {
	XP_MAP(uint64_t, struct xp_c2c_chain) all; /* the most contended first */
	struct xp_strpool texts;
};

/* Empty without `with_chains`. */
void xp_c2c_chains_init(struct xp_c2c_chains *chains, const struct xp_c2c *c2c,
			const struct xp_c2c_line *line, struct xp_locations *locations);
void xp_c2c_chains_deinit(struct xp_c2c_chains *chains);
