/* One event's distinct stacks, named and merged from their outermost frames inwards. */
#pragma once

#include "xperf/profile/facet.h"

/* Links between nodes, ends and rows are indexes, or XP_NOT_FOUND. */
struct xp_call_node {
	uint32_t caller; /* a smaller index */
	uint32_t location;
	uint32_t row; /* that this frame counts for, if the query asks for children */
	uint32_t first_callee, next_sibling;
	uint32_t next_of_row; /* among those with no caller of the same row */
	struct xp_sums total;
};

/* The samples of one row whose stack ends at one node. */
struct xp_call_end {
	uint32_t node, row;
	uint32_t next_of_row;
	struct xp_sums sums;
};

struct xp_row_calls {
	uint32_t first_node, first_end;
};

struct xp_call_tree {
	XP_VEC(struct xp_call_node) nodes;
	XP_VEC(struct xp_call_end) ends;
	XP_VEC(struct xp_row_calls) of_row; /* may be shorter than the rows */
	XP_VEC(uint32_t) node_of_bucket; /* where its stack ends, or XP_NOT_FOUND; may be empty */
};
