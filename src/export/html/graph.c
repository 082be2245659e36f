/* The nodes of the flame graph, their names and their colours. */
#include <math.h>

#include "export/html/parts.h"

enum {
	MAX_NODES = 50000,
	MAX_NODES_OF_ALL_LAYERS = 150000,
};

/* The frames that the cut uses, numbered anew. */
static void write_frames(struct xp_html_draft *draft, const struct xp_keyset *used)
{
	struct xp_json *json = &draft->json;
	XP_AUTO(xp_strpool_deinit) struct xp_strpool labels = { 0 };
	XP_AUTO_BUF struct xp_buf details = { 0 };
	XP_AUTO_BUF struct xp_buf aliases = { 0 };

	xp_json_begin_array(json, "names");
	for (uint32_t i = 0; i < used->count; i++) {
		const struct xp_flame_frame *frame =
			&draft->page->flame.frames.items[*xp_keyset_key(used, i, 1)];

		xp_html_text(json, NULL, frame->name);
		xp_html_pack(&details, xp_strpool_intern(&labels, frame->object));
		xp_html_pack(&details, xp_strpool_intern(&labels, frame->kind));
		xp_html_pack(&details, (unsigned char)frame->level);
	}
	xp_json_end_array(json);
	XP_VEC_FOREACH(alias, &draft->page->flame.aliases) {
		const uint32_t frame = xp_keyset_find(used, (uint64_t[]){ alias->frame }, 1);

		if (frame == XP_NOT_FOUND)
			continue;
		xp_html_pack(&aliases, frame);
		xp_html_pack(&aliases, xp_strpool_intern(&labels, alias->object));
	}
	xp_json_string(json, "aliases", xp_buf_text(&aliases));
	xp_json_string(json, "details", xp_buf_text(&details));
	xp_json_begin_array(json, "labels");
	XP_VEC_FOREACH(label, &labels.texts)
		xp_html_text(json, NULL, *label);
	xp_json_end_array(json);
}

/* A number, one in brackets if it is uncertain, or null. */
static void write_values(struct xp_html_draft *draft, const char *key,
			 const struct xp_html_colouring *colouring, const struct xp_sums *sums,
			 size_t count)
{
	xp_json_begin_array(&draft->json, key);
	for (size_t i = 0; i < count; i++) {
		const struct xp_cell cell = colouring->value(
			colouring->context, sums + i * draft->page->flame.layers.count, count);
		char text[32] = "null";

		if (cell.kind == XP_CELL_REAL && isfinite(cell.real))
			snprintf(text, sizeof(text), cell.uncertain ? "[%.4g]" : "%.4g", cell.real);
		xp_json_raw(&draft->json, NULL, text);
	}
	xp_json_end_array(&draft->json);
}

static bool is_recursive(const struct xp_flame_cut *cut, uint32_t node)
{
	const struct xp_flame_node *nodes = cut->nodes.items;

	for (uint32_t above = nodes[node].caller; above != XP_NOT_FOUND;
	     above = nodes[above].caller)
		if (nodes[above].frame == nodes[node].frame)
			return true;
	return false;
}

/* Each frame with all that it calls, from the sums of the nodes. */
static struct xp_sums *inclusive_sums(const struct xp_flame_cut *cut, const struct xp_keyset *used,
				      const struct xp_sums *of_nodes, size_t layers)
{
	struct xp_sums *sums = XP_NEW_ARRAY(struct xp_sums, used->count * layers);

	for (uint32_t node = 0; node < cut->nodes.count; node++) {
		const uint32_t frame =
			xp_keyset_find(used, (uint64_t[]){ cut->nodes.items[node].frame }, 1);

		if (is_recursive(cut, node))
			continue;
		for (size_t layer = 0; layer < layers; layer++)
			xp_sums_add(&sums[frame * layers + layer],
				    &of_nodes[node * layers + layer]);
	}
	return sums;
}

/* Each has a value for every node with all that it calls, and for every frame with and without. */
static void write_colourings(struct xp_html_draft *draft, const struct xp_keyset *used)
{
	const struct xp_flame_cut *cut = &draft->cut;
	const size_t layers = draft->page->flame.layers.count;
	XP_AUTO_FREE struct xp_sums *of_nodes =
		XP_NEW_ARRAY(struct xp_sums, cut->nodes.count * layers);
	XP_AUTO_FREE struct xp_sums *of_frames = XP_NEW_ARRAY(struct xp_sums, used->count * layers);

	for (size_t layer = 0; layer < layers; layer++) {
		XP_VEC_FOREACH(weight, &draft->page->flame.layers.items[layer].weights) {
			const uint32_t node = cut->node_of.items[weight->node];
			const uint32_t frame = xp_keyset_find(
				used, (uint64_t[]){ cut->nodes.items[node].frame }, 1);

			xp_sums_add(&of_nodes[node * layers + layer], &weight->sums);
			xp_sums_add(&of_frames[frame * layers + layer], &weight->sums);
		}
		for (size_t node = cut->nodes.count; node-- > 1;)
			xp_sums_add(&of_nodes[cut->nodes.items[node].caller * layers + layer],
				    &of_nodes[node * layers + layer]);
	}
	XP_AUTO_FREE struct xp_sums *inclusive = inclusive_sums(cut, used, of_nodes, layers);

	xp_json_begin_array(&draft->json, "colourings");
	XP_VEC_FOREACH(colouring, &draft->page->colourings) {
		xp_json_begin_object(&draft->json, NULL);
		xp_html_text(&draft->json, "title", colouring->title);
		if (colouring->compares != XP_NOT_FOUND)
			xp_json_u64(&draft->json, "compares", colouring->compares);
		write_values(draft, "nodes", colouring, of_nodes, cut->nodes.count);
		write_values(draft, "frames", colouring, of_frames, used->count);
		write_values(draft, "inclusive", colouring, inclusive, used->count);
		xp_json_end_object(&draft->json);
	}
	xp_json_end_array(&draft->json);
}

static void note_merged(struct xp_html_draft *draft)
{
	const struct xp_flame_cut *cut = &draft->cut;
	uint64_t all = 0, merged = 0;

	XP_VEC_FOREACH(layer, &draft->page->flame.layers) {
		XP_VEC_FOREACH(weight, &layer->weights) {
			all += weight->sums.samples;
			if (cut->nodes.items[cut->node_of.items[weight->node]].frame ==
			    XP_FRAME_MERGED)
				merged += weight->sums.samples;
		}
	}
	if (merged)
		xp_notice(&draft->notes,
			  "boxes narrower than %.2g%% are drawn as [merged], where the stacks of "
			  "%.3g%% of the samples end; the table has their functions, and a filter "
			  "or --time shows more",
			  100 * cut->threshold, xp_cell_share(merged, all).real);
}

void xp_html_graph(struct xp_html_draft *draft, unsigned halvings)
{
	const struct xp_flame *flame = &draft->page->flame;
	const size_t limit = XP_MIN(MAX_NODES, MAX_NODES_OF_ALL_LAYERS / flame->layers.count);
	XP_AUTO(xp_keyset_deinit) struct xp_keyset used = { 0 };
	XP_AUTO_BUF struct xp_buf nodes = { 0 };

	xp_flame_cut_deinit(&draft->cut);
	xp_flame_cut_init(&draft->cut, flame, limit >> halvings);
	for (uint32_t i = 0; i < draft->cut.nodes.count; i++) {
		const struct xp_flame_node *node = &draft->cut.nodes.items[i];

		xp_html_pack(&nodes, i ? i - node->caller : 1);
		xp_html_pack(&nodes, xp_keyset_intern(&used, (uint64_t[]){ node->frame }, 1));
	}
	xp_json_string(&draft->json, "nodes", xp_buf_text(&nodes));
	write_frames(draft, &used);
	write_colourings(draft, &used);
	note_merged(draft);
}
