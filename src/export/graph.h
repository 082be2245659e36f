/* The call graph under a row, as text in each of perf's styles and as JSON. */
#pragma once

#include "output/json.h"
#include "view/graph_options.h"

/* To be freed as a vector. */
struct xp_graph xp_graph_of_row(const struct xp_call_graph_options *options,
				const struct xp_cell_ref *row);
void xp_graph_text(const struct xp_call_graph_options *options, const struct xp_cell_ref *row,
		   struct xp_buf *out);
void xp_graph_name_text(const struct xp_hist *hist, const struct xp_graph_entry *entry,
			struct xp_buf *out);
/* The number that goes with a branch. */
void xp_graph_value_text(const struct xp_call_graph_options *options,
			 const struct xp_hist_event *event, const struct xp_graph_entry *entry,
			 const struct xp_graph_entry *above, struct xp_buf *out);
/* The member "callgraph" of the row's object. */
void xp_graph_json(const struct xp_call_graph_options *options, const struct xp_cell_ref *row,
		   struct xp_json *json);
