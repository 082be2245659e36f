#include "xperf/analysis/flame.h"

#include "xperf/analysis/diff.h"

/* Adding one layer. */
struct walk {
	struct xp_flame *flame;
	const struct xp_hist *hist;
	const struct xp_call_node *calls;
	uint32_t *frame_of_location; /* 0 until known */
	uint32_t *node_of_comm;	     /* likewise */
	struct xp_keyset visited;    /* a call node under one of the flame's */
	XP_VEC(uint32_t) node_of_visited;
	XP_VEC(uint32_t) unvisited;
};

void xp_flame_deinit(struct xp_flame *flame)
{
	XP_VEC_FOREACH(layer, &flame->layers) {
		xp_vec_deinit(&layer->weights);
		xp_vec_deinit(&layer->hidden);
	}
	xp_vec_deinit(&flame->aliases);
	xp_keyset_deinit(&flame->alias_keys);
	xp_vec_deinit(&flame->layers);
	xp_vec_deinit(&flame->frames);
	xp_vec_deinit(&flame->nodes);
	xp_strpool_deinit(&flame->texts);
	xp_keyset_deinit(&flame->frame_keys);
	xp_keyset_deinit(&flame->node_keys);
}

static uint32_t intern_frame(struct xp_flame *flame, struct xp_flame_frame frame)
{
	frame.name = xp_strpool_copy(&flame->texts, frame.name);
	frame.object = xp_strpool_copy(&flame->texts, frame.object);
	frame.kind = xp_strpool_copy(&flame->texts, frame.kind);
	/* Only the first frames have no object, and no function is to be taken for one of them. */
	const bool by_name = flame->across_builds && *frame.object;
	const uint64_t key[] = { (uintptr_t)frame.name, by_name ? 0 : (uintptr_t)frame.object,
				 by_name ? 0 : (uintptr_t)frame.kind };
	const uint32_t index = xp_keyset_intern(&flame->frame_keys, key, XP_ARRAY_SIZE(key));

	if (index == flame->frames.count)
		xp_vec_push(&flame->frames, frame);
	else if (frame.object != flame->frames.items[index].object &&
		 xp_keyset_intern(&flame->alias_keys,
				  (uint64_t[]){ index, (uintptr_t)frame.object },
				  2) == flame->aliases.count)
		xp_vec_push(&flame->aliases, { index, frame.object });
	return index;
}

static uint32_t intern_node(struct xp_flame *flame, uint32_t caller, uint32_t frame)
{
	const uint32_t index =
		xp_keyset_intern(&flame->node_keys, (uint64_t[]){ xp_pack32(caller, frame) }, 1);

	if (index == flame->nodes.count)
		xp_vec_push(&flame->nodes, { caller, frame });
	return index;
}

/* What has no name goes by its object's. */
static uint32_t frame_of(struct walk *walk, uint32_t index)
{
	if (walk->frame_of_location[index])
		return walk->frame_of_location[index];
	const struct xp_location *location = &walk->hist->locations.all.items[index];
	const struct xp_object *object =
		&walk->hist->machine->objects.all.items[location->frame.object];
	XP_AUTO_FREE char *name =
		location->named || xp_object_is_mark(location->frame.object)
			? xp_strdup(location->name)
			: xp_format(*object->name == '[' ? "%s" : "[%s]", object->name);
	const char *kind = xp_object_is_wait(location->frame.object) ? "waiting"
			   : !location->named			     ? "unknown"
			   : object->level == 'k'		     ? "kernel"
			   : location->inlined			     ? "inlined"
								     : "user";

	if (walk->flame->across_builds && location->named)
		name[xp_stable_name_length(name)] = '\0';
	return walk->frame_of_location[index] =
		       intern_frame(walk->flame, (struct xp_flame_frame){ name, object->name, kind,
									  object->level });
}

static uint32_t node_of(struct walk *walk, uint32_t base, uint32_t call)
{
	uint32_t node = base;

	for (; call != XP_NOT_FOUND; call = walk->calls[call].caller) {
		const uint32_t known =
			xp_keyset_find(&walk->visited, (uint64_t[]){ xp_pack32(base, call) }, 1);

		if (known < walk->node_of_visited.count) {
			node = walk->node_of_visited.items[known];
			break;
		}
		xp_vec_push(&walk->unvisited, call);
	}
	while (walk->unvisited.count) {
		call = walk->unvisited.items[--walk->unvisited.count];
		node = intern_node(walk->flame, node, frame_of(walk, walk->calls[call].location));
		xp_keyset_add(&walk->visited, (uint64_t[]){ xp_pack32(base, call) }, 1);
		xp_vec_push(&walk->node_of_visited, node);
	}
	return node;
}

static uint32_t command_node(struct walk *walk, uint32_t comm)
{
	const char *name = xp_strpool_text(&walk->hist->machine->threads.comms, comm);

	return intern_node(
		walk->flame, 0,
		intern_frame(walk->flame, (struct xp_flame_frame){ name, "", "command", 0 }));
}

static struct xp_flame_weight weight_of(const struct xp_flame_layer *layer, uint32_t index)
{
	const struct xp_profile *profile = layer->hist->profile;
	const struct xp_tally *tally = &profile->tallies.items[layer->event->event->index];
	struct xp_bucket bucket;

	xp_profile_bucket(profile, layer->event->event->index, index, &bucket);
	return (struct xp_flame_weight){
		.comm = bucket.comm,
		.thread = bucket.thread,
		.state = (uint32_t)bucket.extra[XP_FACET_STATE],
		.time = bucket.extra[XP_FACET_TIME],
		.continued = index < tally->continued.count ? tally->continued.items[index] : 0,
		.sums = bucket.sums,
	};
}

static void add_weight(struct walk *walk, struct xp_flame_layer *layer, uint32_t bucket)
{
	struct xp_flame_weight weight = weight_of(layer, bucket);
	uint32_t *base = &walk->node_of_comm[weight.comm];

	if (!walk->flame->across_builds && !*base)
		*base = command_node(walk, weight.comm);
	weight.node = node_of(walk, *base, layer->event->calls.node_of_bucket.items[bucket]);
	xp_vec_push(&layer->weights, weight);
}

/* A filter may hide a sample's own function and keep one of its callers, whose child it then is. */
static void add_hidden_buckets(struct walk *walk, struct xp_flame_layer *layer)
{
	const struct xp_call_tree *calls = &layer->event->calls;
	XP_AUTO_FREE bool *under_row = XP_NEW_ARRAY(bool, calls->nodes.count);

	for (size_t i = 0; i < calls->nodes.count; i++) {
		const struct xp_call_node *call = &calls->nodes.items[i];

		under_row[i] = call->row != XP_NOT_FOUND ||
			       (call->caller != XP_NOT_FOUND && under_row[call->caller]);
	}
	XP_VEC_FOREACH(bucket, &layer->event->hidden_buckets) {
		const uint32_t call = calls->node_of_bucket.count
					      ? calls->node_of_bucket.items[*bucket]
					      : XP_NOT_FOUND;

		if (call != XP_NOT_FOUND && under_row[call])
			add_weight(walk, layer, *bucket);
		else
			xp_vec_push(&layer->hidden, weight_of(layer, *bucket));
	}
}

static void add_weights(struct xp_flame *flame, struct xp_flame_layer *layer)
{
	const struct xp_hist_event *event = layer->event;
	XP_AUTO_FREE uint32_t *frames = XP_NEW_ARRAY(uint32_t, layer->hist->locations.all.count);
	XP_AUTO_FREE uint32_t *bases =
		XP_NEW_ARRAY(uint32_t, layer->hist->machine->threads.comms.texts.count + 1);
	struct walk walk = { .flame = flame,
			     .hist = layer->hist,
			     .calls = event->calls.nodes.items,
			     .frame_of_location = frames,
			     .node_of_comm = bases };

	for (uint32_t index = 0; index < event->calls.node_of_bucket.count; index++)
		if (event->row_of_bucket.items[index] != XP_NOT_FOUND)
			add_weight(&walk, layer, index);
	add_hidden_buckets(&walk, layer);
	xp_keyset_deinit(&walk.visited);
	xp_vec_deinit(&walk.node_of_visited);
	xp_vec_deinit(&walk.unvisited);
}

uint32_t xp_flame_add_layer(struct xp_flame *flame, const struct xp_hist *hist,
			    const struct xp_hist_event *event)
{
	intern_frame(flame, (struct xp_flame_frame){ "all", "", "all", 0 });
	intern_frame(flame, (struct xp_flame_frame){ "[merged]", "", "merged", 0 });
	intern_node(flame, XP_NOT_FOUND, XP_FRAME_ALL);
	xp_vec_push(&flame->layers, { .hist = hist, .event = event });
	add_weights(flame, &xp_vec_last(&flame->layers));
	return (uint32_t)flame->layers.count - 1;
}

/* Each node's largest share of any layer. */
static float *widths_of(const struct xp_flame *flame)
{
	float *widths = XP_NEW_ARRAY(float, flame->nodes.count);

	XP_VEC_FOREACH(layer, &flame->layers) {
		XP_AUTO_FREE double *totals = XP_NEW_ARRAY(double, flame->nodes.count);

		XP_VEC_FOREACH(weight, &layer->weights)
			totals[weight->node] += (double)XP_MAX(weight->sums.period, 1);
		for (size_t i = flame->nodes.count; i-- > 1;)
			totals[flame->nodes.items[i].caller] += totals[i];
		for (size_t i = 0; i < flame->nodes.count && totals[0] > 0; i++)
			widths[i] = XP_MAX(widths[i], (float)(totals[i] / totals[0]));
	}
	return widths;
}

static double threshold_for(const float *widths, size_t count, size_t limit)
{
	const double least_step = 1e-7, growth = 1.25;
	double threshold = 0;

	for (size_t kept = count; kept > limit;) {
		threshold = XP_MAX(threshold * growth, least_step);
		kept = 0;
		for (size_t i = 0; i < count; i++)
			kept += widths[i] > threshold;
	}
	return threshold;
}

void xp_flame_cut_init(struct xp_flame_cut *cut, const struct xp_flame *flame, size_t limit)
{
	XP_AUTO_FREE float *widths = widths_of(flame);
	XP_AUTO_FREE uint32_t *merged_under = XP_NEW_ARRAY(uint32_t, flame->nodes.count);

	*cut = (struct xp_flame_cut){ .threshold =
					      threshold_for(widths, flame->nodes.count, limit) };
	xp_vec_resize(&cut->node_of, flame->nodes.count);
	xp_vec_push(&cut->nodes, { XP_NOT_FOUND, XP_FRAME_ALL });
	for (size_t i = 1; i < flame->nodes.count; i++) {
		const struct xp_flame_node *node = &flame->nodes.items[i];
		const uint32_t caller = cut->node_of.items[node->caller];

		if (widths[i] > cut->threshold) {
			cut->node_of.items[i] = (uint32_t)cut->nodes.count;
			xp_vec_push(&cut->nodes, { caller, node->frame });
			continue;
		}
		if (!merged_under[caller]) {
			merged_under[caller] = (uint32_t)cut->nodes.count;
			merged_under[cut->nodes.count] = (uint32_t)cut->nodes.count;
			xp_vec_push(&cut->nodes, { caller, XP_FRAME_MERGED });
		}
		cut->node_of.items[i] = merged_under[caller];
	}
}

void xp_flame_cut_deinit(struct xp_flame_cut *cut)
{
	xp_vec_deinit(&cut->nodes);
	xp_vec_deinit(&cut->node_of);
}
