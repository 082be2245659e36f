/* The call graph under one row, built on demand and only as far as it will be shown. */
#pragma once

#include "xperf/hist/hist.h"

struct xp_graph_options {
	bool callers_first; /* from the outermost frame inwards */
	bool relative;	    /* the threshold is a share of the entry above, not of the event */
	double threshold;   /* in percent */
};

struct xp_graph_entry {
	uint32_t location;
	uint32_t first_below, below_count; /* adjacent entries, heaviest first */
	struct xp_sums total;
	struct xp_sums ending; /* the chains that go no further */
};

/* The first entry stands for the row itself, and has no location. */
XP_VEC_TYPE(xp_graph, struct xp_graph_entry);

/* The entry below, if all of this one's chains go on to it; else NULL. */
static inline const struct xp_graph_entry *xp_graph_only_below(const struct xp_graph *graph,
							       const struct xp_graph_entry *entry)
{
	const struct xp_graph_entry *below = graph->items + entry->first_below;

	return entry->below_count == 1 && below->total.samples == entry->total.samples ? below
										       : NULL;
}

/* False where the row is too light for any of its graph to pass the threshold. */
bool xp_row_has_call_graph(const struct xp_hist_event *event, uint32_t row,
			   const struct xp_graph_options *options);

/*
 * The row's own samples give their whole chains. With children, those of what it calls give the
 * part below it if callers come first, and else the part above it. Release it with xp_vec_deinit().
 */
struct xp_graph xp_call_graph_of(const struct xp_hist_event *event, uint32_t row,
				 const struct xp_graph_options *options);
