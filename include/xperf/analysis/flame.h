/* A flame graph: the call trees of several events or recordings, merged by the frames' names. */
#pragma once

#include "xperf/hist/hist.h"

struct xp_flame_frame {
	const char *name, *object;
	const char *kind; /* all, command, user, kernel, inlined, waiting, unknown or merged */
	char level;	  /* as in "[k] name"; 0 for what is no code */
};

/* The first frames. The first node is the root. */
enum {
	XP_FRAME_ALL,
	XP_FRAME_MERGED,
};

struct xp_flame_node {
	uint32_t caller; /* a smaller index, or XP_NOT_FOUND */
	uint32_t frame;
};

/* The samples of one bucket. */
struct xp_flame_weight {
	uint32_t node;
	uint32_t comm, thread; /* as in struct xp_bucket */
	uint32_t state;	       /* enum xp_run_state */
	uint64_t time;
	uint64_t continued; /* see struct xp_tally */
	struct xp_sums sums;
};

XP_VEC_TYPE(xp_flame_weights, struct xp_flame_weight);

/* An object, other than its first, that has a function of that frame's name. */
struct xp_flame_alias {
	uint32_t frame;
	const char *object;
};

struct xp_flame_layer {
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	struct xp_flame_weights weights;
	struct xp_flame_weights
		hidden; /* by a filter, yet part of what shares are of; at no node */
};

/* A zeroed one is empty. */
struct xp_flame {
	bool across_builds; /* match by a function's stable name alone, in any command or object */
	XP_VEC(struct xp_flame_layer) layers;
	XP_VEC(struct xp_flame_frame) frames;
	XP_VEC(struct xp_flame_node) nodes;
	XP_VEC(struct xp_flame_alias) aliases; /* only across builds */
	struct xp_strpool texts;
	struct xp_keyset frame_keys, node_keys, alias_keys;
};

void xp_flame_deinit(struct xp_flame *flame);
/*
 * Adds the samples that count for a row, as its own or as its children, if the query keeps call
 * graphs. Returns the layer's index.
 */
uint32_t xp_flame_add_layer(struct xp_flame *flame, const struct xp_hist *hist,
			    const struct xp_hist_event *event);

/* The widest nodes. Under each, one with XP_FRAME_MERGED stands for the callees left out. */
struct xp_flame_cut {
	XP_VEC(struct xp_flame_node) nodes;
	XP_VEC(uint32_t) node_of; /* for each of the flame's */
	double threshold;	  /* none left out has more than this share of a layer */
};

/* Keeps at most so many of the flame's own nodes, and always the root. */
void xp_flame_cut_init(struct xp_flame_cut *cut, const struct xp_flame *flame, size_t limit);
void xp_flame_cut_deinit(struct xp_flame_cut *cut);
