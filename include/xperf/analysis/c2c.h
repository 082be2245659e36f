/*
 * Cache lines that cores take from one another. A first pass over a recording finds them, so that
 * the second keeps details for those lines alone. Input that cannot be read twice takes only the
 * second, and keeps details for every line.
 */
#pragma once

#include "xperf/analysis/access_counts.h"
#include "xperf/analysis/accesses.h"
#include "xperf/base/map.h"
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

/* The accesses of one instruction to one offset of a line. */
struct xp_c2c_site {
	uint32_t offset;
	uint64_t ip;
	struct xp_frame frame;
	struct xp_data_location data;
	struct xp_id_set pids, tids, cpus; /* ascending */
	struct xp_access_counts counts;
};

struct xp_c2c_line {
	uint64_t address;	      /* in one of the processes that map it */
	struct xp_data_location data; /* of its most contended site */
	enum xp_sharing sharing;
	uint64_t contention; /* how many accesses are in the class that ranks */
	struct xp_access_counts counts;
	XP_VEC(struct xp_c2c_site) sites; /* by offset */
};

struct xp_c2c_options {
	enum xp_access_class ranked_by;
	bool by_process, by_thread; /* these split sites too */
};

/* Loads and stores that agree in all of this are summed. */
struct xp_c2c_touch_key {
	uint64_t line_and_classes, address, thread_and_cpu, object, offset;
};

struct xp_c2c {
	struct xp_c2c_options options;
	struct xp_profile *profile; /* of the second pass */
	struct xp_access_counts all, on_lines;
	XP_VEC(struct xp_c2c_line) lines; /* the most contended first */

	/* Private. */
	bool lines_known;
	uint64_t slots_in_page; /* a bit for each position in a page that a known line has */
	struct xp_keyset line_keys;
	XP_MAP(struct xp_c2c_touch_key, struct xp_c2c_touch) touches;
	XP_VEC(struct xp_cpus) node_cpus; /* of each of the recording's nodes */
};

void xp_c2c_init(struct xp_c2c *c2c, const struct xp_c2c_options *options);
void xp_c2c_deinit(struct xp_c2c *c2c);

/* The visitors of the two passes, with the xp_c2c as their context. */
xp_access_visitor xp_c2c_find_lines, xp_c2c_collect;
/* Before the second pass, whose profile must outlive the results. */
void xp_c2c_start_collecting(struct xp_c2c *c2c, struct xp_profile *profile, bool after_first_pass);
/* Makes the lines. */
void xp_c2c_finish(struct xp_c2c *c2c, struct xp_notices *notices);

/* The NUMA nodes of the site's CPUs. */
XP_MUST_USE struct xp_id_set xp_c2c_nodes(const struct xp_c2c *c2c, const struct xp_c2c_site *site);
