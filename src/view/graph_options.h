/* The options about call graphs. */
#pragma once

#include "cli/options.h"
#include "xperf/hist/call_graph.h"

enum xp_graph_style {
	XP_GRAPH_TREE,
	XP_GRAPH_FRACTAL,
	XP_GRAPH_FLAT,
	XP_GRAPH_FOLDED,
	XP_GRAPH_NONE,
};

enum xp_graph_value {
	XP_GRAPH_PERCENT,
	XP_GRAPH_PERIOD,
	XP_GRAPH_COUNT,
};

/* What the user chose, where the default depends on the recording. */
enum xp_choice {
	XP_UNCHOSEN,
	XP_CHOSEN_YES,
	XP_CHOSEN_NO,
};

struct xp_call_graph_options {
	bool asked; /* -g was given */
	enum xp_graph_style style;
	enum xp_graph_value value;
	enum xp_call_unit unit;
	enum xp_choice callers_first, children;
	bool has_threshold;
	double threshold;
	uint64_t print_limit; /* 0 for none */
	int max_stack;
	bool no_inline;
	const char *parent;
	bool exclude_other;
};

xp_option_parser xp_graph_parse_spec;

/* clang-format off */
#define XP_OPT_GRAPHS(graphs) \
	XP_OPT_HEADING("Call graphs"), \
	XP_OPT('g', "call-graph", XP_VALUE_OPTIONAL, "SPEC", \
	       "graph|fractal|flat|folded|none, threshold, limit, caller|callee, " \
	       "function|srcline|address, percent|period|count", xp_graph_parse_spec, graphs), \
	XP_OPT_SET('G', "inverted", &(graphs)->callers_first, XP_CHOSEN_YES, "callers first"), \
	XP_OPT_SET(0, "children", &(graphs)->children, XP_CHOSEN_YES, \
		   "count each sample for its callers too (default with call chains)"), \
	XP_OPT_SET(0, "no-children", &(graphs)->children, XP_CHOSEN_NO, \
		   "count each sample only where it fell"), \
	XP_OPT_INT(0, "max-stack", &(graphs)->max_stack, 1, INT32_MAX, "N", \
		   "keep the N innermost frames"), \
	XP_OPT_FLAG(0, "no-inline", &(graphs)->no_inline, "leave out inlined functions"), \
	XP_OPT_STRING('p', "parent", &(graphs)->parent, "REGEX", \
		      "the callers that the key 'parent' shows; adds that key"), \
	XP_OPT_FLAG('x', "exclude-other", &(graphs)->exclude_other, "only samples with such a parent")
/* clang-format on */

/* Sets the query's call graphs and parents. Call it before the query's fields are set. */
XP_MUST_USE struct xp_error *xp_call_graph_options_apply(const struct xp_call_graph_options *graphs,
							 bool children_by_default,
							 struct xp_query *query);
struct xp_graph_options xp_graph_options_of(const struct xp_call_graph_options *graphs,
					    const struct xp_query *query);
