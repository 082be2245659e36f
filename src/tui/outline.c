#include "tui/outline.h"

#include "export/graph.h"
#include "output/cell.h"
#include "xperf/base/text.h"

enum state {
	AS_ABOVE, /* inherited: unfolded only under a line that is UNFOLDED_DEEPLY */
	FOLDED,
	UNFOLDED,
	UNFOLDED_DEEPLY,
};

enum {
	GRAPH_INDENT = 3
};

static void clear_lines(struct xp_outline *outline)
{
	XP_VEC_FOREACH(line, &outline->lines) {
		free(line->frame);
		free(line->name);
	}
	outline->lines.count = 0;
}

void xp_outline_set_all(struct xp_outline *outline, bool unfolded)
{
	xp_strpool_deinit(&outline->names);
	xp_vec_deinit(&outline->states);
	outline->all_unfolded = unfolded;
}

void xp_outline_deinit(struct xp_outline *outline)
{
	clear_lines(outline);
	xp_vec_deinit(&outline->lines);
	xp_outline_set_all(outline, false);
}

void xp_row_table_row_name(const struct xp_row_table *view, size_t row, struct xp_buf *out)
{
	const struct xp_cell_ref ref = xp_row_table_ref(view, row);

	for (size_t i = 0; i < xp_ref_row(&ref)->depth; i++) {
		const struct xp_cell label =
			view->hist->query->keys.items[i]->label(view->hist, xp_ref_key(&ref, i));

		xp_cell_raw_text(&label, out);
		xp_buf_puts(out, "\n");
	}
}

/* Adds a line that can be unfolded, and returns its state, which is never AS_ABOVE. */
static enum state add_foldable(struct xp_outline *outline, struct xp_outline_line line,
			       const struct xp_buf *name, enum state above)
{
	const uint32_t index = xp_strpool_find(&outline->names, xp_buf_text(name));
	enum state state = index == XP_NOT_FOUND ? AS_ABOVE : outline->states.items[index];

	if (state == AS_ABOVE)
		state = above == UNFOLDED_DEEPLY ? UNFOLDED_DEEPLY : FOLDED;
	line.name = xp_strdup(xp_buf_text(name));
	line.unfolded = state != FOLDED;
	xp_vec_push(&outline->lines, line);
	return state;
}

struct graph_walk {
	struct xp_outline *outline;
	const struct xp_row_table *view;
	size_t row;
	struct xp_graph graph;
	struct xp_buf *name;
};

static char *frame_text(const struct graph_walk *walk, const struct xp_graph_entry *entry,
			const struct xp_graph_entry *above, size_t depth)
{
	struct xp_buf text = { 0 };

	xp_buf_repeat(&text, ' ', depth * GRAPH_INDENT + 2);
	if (above) {
		xp_graph_value_text(walk->outline->graphs, walk->view->event, entry, above, &text);
		xp_buf_puts(&text, " ");
	}
	xp_graph_name_text(walk->view->hist, entry, &text);
	return xp_buf_take(&text);
}

static void add_branches(struct graph_walk *walk, const struct xp_graph_entry *above, size_t depth,
			 enum state state_above);

/* A branch unfolds to the frames that all its chains share, and to the branches after those. */
static void add_branch(struct graph_walk *walk, const struct xp_graph_entry *entry,
		       const struct xp_graph_entry *above, size_t depth, enum state state_above)
{
	struct xp_outline_line line = { .row = walk->row,
					.frame = frame_text(walk, entry, above, depth),
					.depth = depth };

	if (!entry->below_count) {
		xp_vec_push(&walk->outline->lines, line);
		return;
	}
	xp_buf_printf(walk->name, "%s\n",
		      walk->view->hist->locations.all.items[entry->location].name);
	const enum state state = add_foldable(walk->outline, line, walk->name, state_above);

	if (state == FOLDED)
		return;
	while (xp_graph_only_below(&walk->graph, entry)) {
		entry = xp_graph_only_below(&walk->graph, entry);
		line.frame = frame_text(walk, entry, NULL, depth + 1);
		xp_vec_push(&walk->outline->lines, line);
	}
	add_branches(walk, entry, depth + 1, state);
}

static void add_branches(struct graph_walk *walk, const struct xp_graph_entry *above, size_t depth,
			 enum state state_above)
{
	const size_t name_size = walk->name->size;

	for (uint32_t i = 0; i < above->below_count; i++) {
		add_branch(walk, &walk->graph.items[above->first_below + i], above, depth,
			   state_above);
		xp_buf_resize(walk->name, name_size);
	}
}

static bool has_graph(const struct xp_outline *outline, const struct xp_cell_ref *ref)
{
	const struct xp_graph_options options =
		xp_graph_options_of(outline->graphs, ref->hist->query);

	return ref->hist->query->call_graphs && xp_event_has_chains(ref->event->event) &&
	       xp_row_has_call_graph(ref->event, ref->row, &options);
}

void xp_outline_build(struct xp_outline *outline, const struct xp_row_table *view)
{
	const size_t levels = view->hist->query->keys.count;
	/* The state of the latest row at each depth. */
	XP_AUTO_FREE enum state *states = XP_NEW_ARRAY(enum state, levels + 1);
	XP_AUTO_BUF struct xp_buf name = { 0 };
	const enum state outermost = outline->all_unfolded ? UNFOLDED_DEEPLY : UNFOLDED;

	clear_lines(outline);
	for (size_t row = 0; row < view->table.row_count; row++) {
		const struct xp_cell_ref ref = xp_row_table_ref(view, row);
		const struct xp_outline_line line = { .row = row };
		const uint32_t depth = xp_ref_row(&ref)->depth;
		const enum state above =
			xp_ref_row(&ref)->parent == XP_NOT_FOUND ? outermost : states[depth - 1];

		states[depth] = FOLDED;
		if (above == FOLDED)
			continue;
		if (depth == levels && !has_graph(outline, &ref)) {
			xp_vec_push(&outline->lines, line);
			continue;
		}
		xp_buf_resize(&name, 0);
		xp_row_table_row_name(view, row, &name);
		states[depth] = add_foldable(outline, line, &name, above);
		if (depth != levels || states[depth] == FOLDED)
			continue;
		XP_AUTO_VEC struct xp_graph graph = xp_graph_of_row(outline->graphs, &ref);

		add_branches(&(struct graph_walk){ outline, view, row, graph, &name }, graph.items,
			     1, states[depth]);
	}
}

void xp_outline_text(const struct xp_outline *outline, const struct xp_row_table *view, size_t line,
		     struct xp_buf *out)
{
	const struct xp_outline_line *shown = &outline->lines.items[line];
	const size_t start = out->size;

	if (shown->frame) {
		xp_buf_puts(out, shown->frame);
	} else {
		xp_table_row_text(&view->table, shown->row, out);
		xp_buf_resize(out, out->size - 1);
	}
	if (shown->name && start + shown->depth * GRAPH_INDENT < out->size)
		out->data[start + shown->depth * GRAPH_INDENT] = shown->unfolded ? '-' : '+';
}

void xp_outline_toggle(struct xp_outline *outline, size_t line, bool deep)
{
	if (line >= outline->lines.count || !outline->lines.items[line].name)
		return;
	const struct xp_outline_line *toggled = &outline->lines.items[line];
	const uint32_t index = xp_strpool_intern(&outline->names, toggled->name);

	xp_vec_resize(&outline->states, outline->names.texts.count);
	for (size_t i = 0; deep && i < outline->states.count; i++)
		if (xp_skip_prefix(xp_strpool_text(&outline->names, (uint32_t)i), toggled->name))
			outline->states.items[i] = AS_ABOVE;
	outline->states.items[index] = toggled->unfolded ? FOLDED
				       : deep		 ? UNFOLDED_DEEPLY
							 : UNFOLDED;
}
