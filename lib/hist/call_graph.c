#include "xperf/hist/call_graph.h"

enum direction {
	UPWARDS,   /* from callee to caller */
	DOWNWARDS, /* into all callees */
	ALONG_PATH,
};

/* A bundle of chains at one frame. */
struct cursor {
	uint32_t location;
	uint32_t at; /* a node, or an index into the paths */
	enum direction direction;
	struct xp_sums sums;
};

XP_VEC_TYPE(cursors, struct cursor);

struct builder {
	const struct xp_call_tree *tree;
	const struct xp_graph_options *options;
	uint64_t event_period;
	XP_VEC(uint32_t) paths; /* runs of nodes, outermost first, each ending in XP_NOT_FOUND */
	/* What the row's own samples add to each node: they are shown along their paths instead. */
	XP_MAP(uint32_t, struct xp_sums) own_sums;
	struct xp_graph graph;
	XP_VEC(struct cursors) waiting; /* for each entry, until it is expanded */
};

static void subtract(struct xp_sums *sums, const struct xp_sums *less)
{
	sums->samples -= less->samples;
	sums->period -= less->period;
}

static struct xp_sums others_through(const struct builder *builder, uint32_t node)
{
	const struct xp_sums *own = xp_map_find(&builder->own_sums, node);
	struct xp_sums sums = builder->tree->nodes.items[node].total;

	if (own)
		subtract(&sums, own);
	return sums;
}

static void add_cursor(const struct builder *builder, struct cursors *cursors, uint32_t at,
		       enum direction direction, struct xp_sums sums)
{
	const uint32_t node = direction == ALONG_PATH && at < builder->paths.count
				      ? builder->paths.items[at]
				      : at;

	if (node != XP_NOT_FOUND && sums.samples)
		xp_vec_push(cursors, (struct cursor){ builder->tree->nodes.items[node].location, at,
						      direction, sums });
}

static void advance(const struct builder *builder, const struct cursor *cursor,
		    struct cursors *next)
{
	const struct xp_call_node *nodes = builder->tree->nodes.items;

	if (cursor->direction == UPWARDS)
		add_cursor(builder, next, nodes[cursor->at].caller, UPWARDS, cursor->sums);
	else if (cursor->direction == ALONG_PATH)
		add_cursor(builder, next, cursor->at + 1, ALONG_PATH, cursor->sums);
	else
		for (uint32_t callee = nodes[cursor->at].first_callee; callee != XP_NOT_FOUND;
		     callee = nodes[callee].next_sibling)
			add_cursor(builder, next, callee, DOWNWARDS,
				   others_through(builder, callee));
}

/* Returns where the path starts. */
static uint32_t add_path(struct builder *builder, const struct xp_call_end *end, bool note_own)
{
	const struct xp_call_node *nodes = builder->tree->nodes.items;
	const size_t start = builder->paths.count;
	size_t depth = 0;

	for (uint32_t node = end->node; node != XP_NOT_FOUND; node = nodes[node].caller)
		depth++;
	xp_vec_resize(&builder->paths, start + depth + 1);
	builder->paths.items[start + depth] = XP_NOT_FOUND;
	for (uint32_t node = end->node; depth; node = nodes[node].caller) {
		builder->paths.items[start + --depth] = node;
		if (note_own)
			xp_sums_add(xp_map_get(&builder->own_sums, node), &end->sums);
	}
	return (uint32_t)start;
}

static struct cursors first_cursors(struct builder *builder, const struct xp_row_calls *calls)
{
	const struct xp_call_tree *tree = builder->tree;
	const bool callers_first = builder->options->callers_first;
	const bool has_callees = calls->first_node != XP_NOT_FOUND;
	struct cursors cursors = { 0 };

	for (uint32_t index = calls->first_end; index != XP_NOT_FOUND;) {
		const struct xp_call_end *end = &tree->ends.items[index];
		const uint32_t path =
			callers_first || has_callees ? add_path(builder, end, has_callees) : 0;

		add_cursor(builder, &cursors, callers_first ? path : end->node,
			   callers_first ? ALONG_PATH : UPWARDS, end->sums);
		index = end->next_of_row;
	}
	for (uint32_t node = calls->first_node; node != XP_NOT_FOUND;
	     node = tree->nodes.items[node].next_of_row)
		add_cursor(builder, &cursors, node, callers_first ? DOWNWARDS : UPWARDS,
			   others_through(builder, node));
	return cursors;
}

static int compare_locations(const void *left, const void *right)
{
	return XP_COMPARE(((const struct cursor *)left)->location,
			  ((const struct cursor *)right)->location);
}

/* The cursors at one location. */
struct branch {
	const struct cursor *first, *end;
	struct xp_sums sums;
};

static int compare_branches(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;

	return a->sums.period != b->sums.period ? XP_COMPARE(b->sums.period, a->sums.period)
						: XP_COMPARE(a->first, b->first);
}

static void add_entry(struct builder *builder, const struct branch *branch)
{
	struct cursors next = { 0 };

	for (const struct cursor *cursor = branch->first; cursor < branch->end; cursor++)
		advance(builder, cursor, &next);
	xp_vec_push(&builder->graph, (struct xp_graph_entry){ .location = branch->first->location,
							      .total = branch->sums });
	xp_vec_push(&builder->waiting, next);
}

static void expand(struct builder *builder, size_t index)
{
	XP_AUTO_VEC struct cursors cursors = builder->waiting.items[index];
	XP_AUTO_VEC XP_VEC(struct branch) branches = { 0 };
	struct xp_graph_entry entry = builder->graph.items[index];
	const uint64_t whole =
		builder->options->relative ? entry.total.period : builder->event_period;

	entry.ending = entry.total;
	xp_vec_sort(&cursors, compare_locations);
	XP_VEC_FOREACH(cursor, &cursors) {
		if (!branches.count || xp_vec_last(&branches).first->location != cursor->location)
			xp_vec_push(&branches, (struct branch){ .first = cursor });
		xp_vec_last(&branches).end = cursor + 1;
		xp_sums_add(&xp_vec_last(&branches).sums, &cursor->sums);
		subtract(&entry.ending, &cursor->sums);
	}
	xp_vec_sort(&branches, compare_branches);
	entry.first_below = (uint32_t)builder->graph.count;
	XP_VEC_FOREACH(branch, &branches)
		if (100.0 * (double)branch->sums.period >=
		    builder->options->threshold * (double)whole)
			add_entry(builder, branch);
	entry.below_count = (uint32_t)builder->graph.count - entry.first_below;
	builder->graph.items[index] = entry;
}

static struct xp_sums graph_total(const struct xp_row *row)
{
	return row->inclusive.samples ? row->inclusive : row->sums;
}

bool xp_row_has_call_graph(const struct xp_hist_event *event, uint32_t row,
			   const struct xp_graph_options *options)
{
	const uint64_t period = graph_total(&event->rows.items[row]).period;

	return row < event->calls.of_row.count &&
	       (options->relative ||
		100.0 * (double)period >= options->threshold * (double)event->total.period);
}

struct xp_graph xp_call_graph_of(const struct xp_hist_event *event, uint32_t row,
				 const struct xp_graph_options *options)
{
	const struct xp_sums total = graph_total(&event->rows.items[row]);
	struct builder builder = { .tree = &event->calls,
				   .options = options,
				   .event_period = event->total.period };

	xp_vec_push(&builder.graph,
		    (struct xp_graph_entry){ .location = XP_NOT_FOUND, .total = total });
	if (!xp_row_has_call_graph(event, row, options))
		return builder.graph;
	xp_vec_push(&builder.waiting, first_cursors(&builder, &event->calls.of_row.items[row]));
	for (size_t index = 0; index < builder.graph.count; index++)
		expand(&builder, index);
	xp_vec_deinit(&builder.waiting);
	xp_vec_deinit(&builder.paths);
	xp_map_deinit(&builder.own_sums);
	return builder.graph;
}
