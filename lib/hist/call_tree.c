/* Builds an event's call tree from its distinct stacks. Each frame is named once per context. */
#include "fold.h"

/* One of the functions at a frame, with the row that it counts for. */
struct function {
	uint32_t location, row;
};

struct function_run {
	uint32_t first, count;
};

/* A context is the values of the query's keys that do not depend on the frame. */
struct frame_in_context {
	uint64_t offset;
	uint32_t object, context;
};

struct xp_tree_builder {
	struct xp_fold *fold;
	struct xp_call_tree *tree;
	struct xp_keyset contexts;
	XP_MAP(struct frame_in_context, struct function_run) frames;
	XP_VEC(struct function) functions;
	XP_MAP(uint64_t, uint32_t) node_of_stack; /* by context and stack */
	struct xp_keyset nodes, ends;		  /* the keys of the tree's nodes and ends */
	XP_VEC(uint32_t) unvisited;
};

struct xp_tree_builder *xp_tree_builder_create(struct xp_fold *fold)
{
	struct xp_tree_builder *builder = XP_NEW(struct xp_tree_builder);

	builder->fold = fold;
	builder->tree = &fold->event->calls;
	return builder;
}

static uint32_t context_of(struct xp_tree_builder *builder, const struct xp_bucket *bucket)
{
	struct xp_hist *hist = builder->fold->hist;
	uint64_t *key = builder->fold->key;

	if (!hist->query->children)
		return 0;
	key[0] = 0;
	for (size_t i = 0; i < hist->query->keys.count; i++) {
		const struct xp_field *field = hist->query->keys.items[i];

		key[1 + i] = xp_field_follows_frame(field) ? 0 : field->key(hist, bucket);
	}
	return xp_keyset_intern(&builder->contexts, key, xp_key_width(hist->query));
}

static struct function function_at(struct xp_fold *fold, const struct xp_bucket *at_frame)
{
	static uint32_t (*const finders[])(struct xp_locations *, struct xp_frame, uint32_t) = {
		[XP_CALLS_BY_FUNCTION] = xp_locations_find,
		[XP_CALLS_BY_LINE] = xp_locations_find_line,
		[XP_CALLS_BY_ADDRESS] = xp_locations_find_address,
	};
	const struct xp_query *query = fold->hist->query;
	const bool has_row = query->children &&
			     xp_fold_filter(fold, at_frame, XP_FILTER_FRAME) == XP_VERDICT_SHOWN;

	return (struct function){
		.location = finders[query->call_unit](&fold->hist->locations, at_frame->frame,
						      at_frame->inline_depth),
		.row = has_row ? xp_row_of_bucket(fold, at_frame) : XP_NOT_FOUND,
	};
}

/* The frame's function, then those inlined there. */
static struct function_run functions_at(struct xp_tree_builder *builder,
					const struct xp_bucket *bucket, uint32_t context,
					struct xp_frame frame)
{
	struct xp_hist *hist = builder->fold->hist;
	struct function_run *run = xp_map_get(
		&builder->frames, (struct frame_in_context){ frame.offset, frame.object, context });

	if (run->count)
		return *run;
	struct xp_bucket at_frame = *bucket;

	*run = (struct function_run){ .first = (uint32_t)builder->functions.count, .count = 1 };
	if (!hist->query->no_inline)
		run->count += xp_locations_inline_count(&hist->locations, frame);
	at_frame.frame = frame;
	for (at_frame.inline_depth = 0; at_frame.inline_depth < run->count; at_frame.inline_depth++)
		xp_vec_push(&builder->functions, function_at(builder->fold, &at_frame));
	return *run;
}

static uint32_t callee_node(struct xp_tree_builder *builder, uint32_t caller,
			    struct function callee)
{
	const uint64_t key[] = { caller, xp_pack32(callee.location, callee.row) };
	const uint32_t index = xp_keyset_intern(&builder->nodes, key, XP_ARRAY_SIZE(key));

	if (index == builder->tree->nodes.count)
		xp_vec_push(&builder->tree->nodes, { .caller = caller,
						     .location = callee.location,
						     .row = callee.row,
						     .first_callee = XP_NOT_FOUND,
						     .next_sibling = XP_NOT_FOUND,
						     .next_of_row = XP_NOT_FOUND });
	return index;
}

/* Climbs to a stack that has its node already, then descends. */
static uint32_t node_of(struct xp_tree_builder *builder, const struct xp_bucket *bucket)
{
	const struct xp_stacks *stacks = &builder->fold->hist->profile->stacks;
	const uint32_t context = context_of(builder, bucket);
	uint32_t node = XP_NOT_FOUND;

	for (uint32_t stack = (uint32_t)bucket->extra[XP_FACET_STACK]; stack != XP_NO_STACK;
	     stack = xp_stacks_get(stacks, stack).caller) {
		const uint32_t *known =
			xp_map_find(&builder->node_of_stack, xp_pack32(context, stack));

		if (known) {
			node = *known;
			break;
		}
		xp_vec_push(&builder->unvisited, stack);
	}
	while (builder->unvisited.count) {
		const uint32_t stack = builder->unvisited.items[--builder->unvisited.count];
		const struct function_run run =
			functions_at(builder, bucket, context, xp_stacks_get(stacks, stack).frame);

		for (uint32_t i = 0; i < run.count; i++)
			node = callee_node(builder, node, builder->functions.items[run.first + i]);
		*xp_map_get(&builder->node_of_stack, xp_pack32(context, stack)) = node;
	}
	return node;
}

void xp_tree_builder_add(struct xp_tree_builder *builder, const struct xp_bucket *bucket,
			 uint32_t row)
{
	struct xp_call_tree *tree = builder->tree;
	const uint32_t node = node_of(builder, bucket);
	const uint32_t index =
		xp_keyset_intern(&builder->ends, (uint64_t[]){ xp_pack32(node, row) }, 1);

	while (tree->node_of_bucket.count < builder->fold->event->row_of_bucket.count)
		xp_vec_push(&tree->node_of_bucket, XP_NOT_FOUND);
	tree->node_of_bucket.items[bucket->index] = node;
	if (index == tree->ends.count)
		xp_vec_push(&tree->ends, (struct xp_call_end){ .node = node, .row = row });
	xp_sums_add(&tree->ends.items[index].sums, &bucket->sums);
	xp_sums_add(&tree->nodes.items[node].total, &bucket->sums);
}

/* Callees come after their callers, so one pass backwards sums them. Returns the first root. */
static uint32_t link_nodes(struct xp_call_tree *tree)
{
	uint32_t first_root = XP_NOT_FOUND;

	for (uint32_t index = (uint32_t)tree->nodes.count; index-- > 0;) {
		struct xp_call_node *node = &tree->nodes.items[index];
		uint32_t *first = &first_root;

		if (node->caller != XP_NOT_FOUND) {
			xp_sums_add(&tree->nodes.items[node->caller].total, &node->total);
			first = &tree->nodes.items[node->caller].first_callee;
		}
		node->next_sibling = *first;
		*first = index;
	}
	return first_root;
}

/* Depth first. Only a row's outermost frame in a stack counts, so recursion counts once. */
static void sum_inclusive(struct xp_hist_event *event, uint32_t index)
{
	struct xp_call_tree *tree = &event->calls;
	XP_AUTO_FREE uint32_t *open_frames = XP_NEW_ARRAY(uint32_t, event->rows.count);

	while (index != XP_NOT_FOUND) {
		struct xp_call_node *node = &tree->nodes.items[index];

		if (node->row != XP_NOT_FOUND && !open_frames[node->row]++) {
			xp_sums_add(&event->rows.items[node->row].inclusive, &node->total);
			node->next_of_row = tree->of_row.items[node->row].first_node;
			tree->of_row.items[node->row].first_node = index;
		}
		for (index = node->first_callee; index == XP_NOT_FOUND;
		     node = &tree->nodes.items[node->caller]) {
			if (node->row != XP_NOT_FOUND)
				open_frames[node->row]--;
			index = node->next_sibling;
			if (node->caller == XP_NOT_FOUND)
				break;
		}
	}
}

void xp_tree_builder_finish(struct xp_tree_builder *builder)
{
	struct xp_hist_event *event = builder->fold->event;
	struct xp_call_tree *tree = builder->tree;

	while (tree->of_row.count < event->rows.count)
		xp_vec_push(&tree->of_row, (struct xp_row_calls){ XP_NOT_FOUND, XP_NOT_FOUND });
	XP_VEC_FOREACH(end, &tree->ends) {
		if (end->row == XP_NOT_FOUND)
			continue;
		end->next_of_row = tree->of_row.items[end->row].first_end;
		tree->of_row.items[end->row].first_end = (uint32_t)(end - tree->ends.items);
	}
	sum_inclusive(event, link_nodes(tree));
	xp_keyset_deinit(&builder->contexts);
	xp_map_deinit(&builder->frames);
	xp_vec_deinit(&builder->functions);
	xp_map_deinit(&builder->node_of_stack);
	xp_keyset_deinit(&builder->nodes);
	xp_keyset_deinit(&builder->ends);
	xp_vec_deinit(&builder->unvisited);
	free(builder);
}
