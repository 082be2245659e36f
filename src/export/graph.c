#include "export/graph.h"

#include <inttypes.h>

#include "output/escape.h"

#define MARGIN "            "
#define TRUNK "|          "
#define NO_TRUNK "           "

struct drawing {
	const struct xp_call_graph_options *options;
	const struct xp_cell_ref *row;
	struct xp_graph graph;
	struct xp_buf margin;
	struct xp_buf *out;
};

struct xp_graph xp_graph_of_row(const struct xp_call_graph_options *options,
				const struct xp_cell_ref *row)
{
	const struct xp_graph_options chosen = xp_graph_options_of(options, row->hist->query);

	return xp_call_graph_of(row->event, row->row, &chosen);
}

void xp_graph_name_text(const struct xp_hist *hist, const struct xp_graph_entry *entry,
			struct xp_buf *out)
{
	const struct xp_location *location = &hist->locations.all.items[entry->location];

	xp_escape_terminal(out, location->name);
	if (location->inlined)
		xp_buf_puts(out, " (inlined)");
}

static void append_value(const struct xp_call_graph_options *options, struct xp_sums sums,
			 uint64_t whole, struct xp_buf *out)
{
	if (options->value == XP_GRAPH_PERCENT)
		xp_buf_printf(out, "%.2f%%", xp_cell_share(sums.period, whole).real);
	else
		xp_buf_printf(out, "%" PRIu64,
			      options->value == XP_GRAPH_COUNT ? sums.samples : sums.period);
}

void xp_graph_value_text(const struct xp_call_graph_options *options,
			 const struct xp_hist_event *event, const struct xp_graph_entry *entry,
			 const struct xp_graph_entry *above, struct xp_buf *out)
{
	append_value(options, entry->total,
		     options->style == XP_GRAPH_FRACTAL ? above->total.period : event->total.period,
		     out);
}

static void draw_branches(struct drawing *drawing, const struct xp_graph_entry *above);

/* The caller has begun the line. Frames that do not branch stand one under another. */
static void draw_run(struct drawing *drawing, const struct xp_graph_entry *entry,
		     const char *indent)
{
	const size_t margin_size = drawing->margin.size;

	xp_buf_puts(&drawing->margin, indent);
	for (;; entry = xp_graph_only_below(&drawing->graph, entry)) {
		xp_graph_name_text(drawing->row->hist, entry, drawing->out);
		xp_buf_puts(drawing->out, "\n");
		if (!xp_graph_only_below(&drawing->graph, entry))
			break;
		xp_buf_puts(drawing->out, drawing->margin.data);
	}
	draw_branches(drawing, entry);
	xp_buf_resize(&drawing->margin, margin_size);
}

static void draw_branches(struct drawing *drawing, const struct xp_graph_entry *above)
{
	const uint64_t limit = drawing->options->print_limit;
	const uint32_t count =
		limit ? (uint32_t)XP_MIN(limit, above->below_count) : above->below_count;

	for (uint32_t i = 0; i < count; i++) {
		const struct xp_graph_entry *entry = &drawing->graph.items[above->first_below + i];
		const bool is_last = i + 1 == count;

		xp_buf_printf(drawing->out, "%s|\n%s%c--", drawing->margin.data,
			      drawing->margin.data, is_last ? ' ' : '|');
		xp_graph_value_text(drawing->options, drawing->row->event, entry, above,
				    drawing->out);
		xp_buf_puts(drawing->out, "--");
		draw_run(drawing, entry, is_last ? NO_TRUNK : TRUNK);
	}
}

static void draw_tree(struct drawing *drawing)
{
	const struct xp_graph_entry *only =
		xp_graph_only_below(&drawing->graph, drawing->graph.items);

	xp_buf_puts(&drawing->margin, MARGIN);
	if (only) {
		xp_buf_puts(drawing->out, MARGIN "|\n" MARGIN "---");
		draw_run(drawing, only, "   ");
	} else {
		draw_branches(drawing, drawing->graph.items);
	}
	xp_buf_deinit(&drawing->margin);
	xp_buf_puts(drawing->out, "\n");
}

static int compare_chains(const void *left, const void *right)
{
	const struct xp_graph_entry *const *a = left, *const *b = right;

	return (*a)->ending.period != (*b)->ending.period
		       ? XP_COMPARE((*b)->ending.period, (*a)->ending.period)
		       : XP_COMPARE(*a, *b);
}

static void draw_chain(const struct drawing *drawing, const uint32_t *above, uint32_t last)
{
	const bool folded = drawing->options->style == XP_GRAPH_FOLDED;
	XP_AUTO_VEC XP_VEC(uint32_t) path = { 0 };

	for (uint32_t index = last; index; index = above[index])
		xp_vec_push(&path, index);
	xp_buf_puts(drawing->out, folded ? "" : MARGIN);
	append_value(drawing->options, drawing->graph.items[last].ending,
		     drawing->row->event->total.period, drawing->out);
	for (size_t i = path.count; i-- > 0;) {
		xp_buf_puts(drawing->out, !folded		? "\n    " MARGIN
					  : i + 1 == path.count ? " "
								: ";");
		xp_graph_name_text(drawing->row->hist, &drawing->graph.items[path.items[i]],
				   drawing->out);
	}
	xp_buf_puts(drawing->out, folded ? "\n" : "\n\n");
}

static void draw_chains(const struct drawing *drawing)
{
	const double threshold =
		xp_graph_options_of(drawing->options, drawing->row->hist->query).threshold;
	XP_AUTO_FREE uint32_t *above = XP_NEW_ARRAY(uint32_t, drawing->graph.count);
	XP_AUTO_VEC XP_VEC(const struct xp_graph_entry *) chains = { 0 };

	XP_VEC_FOREACH(entry, &drawing->graph) {
		for (uint32_t i = 0; i < entry->below_count; i++)
			above[entry->first_below + i] = (uint32_t)(entry - drawing->graph.items);
		if (entry != drawing->graph.items && entry->ending.samples &&
		    xp_cell_share(entry->ending.period, drawing->row->event->total.period).real >=
			    threshold)
			xp_vec_push(&chains, entry);
	}
	xp_vec_sort(&chains, compare_chains);
	if (drawing->options->print_limit)
		chains.count = XP_MIN(chains.count, drawing->options->print_limit);
	XP_VEC_FOREACH(chain, &chains)
		draw_chain(drawing, above, (uint32_t)(*chain - drawing->graph.items));
}

void xp_graph_text(const struct xp_call_graph_options *options, const struct xp_cell_ref *row,
		   struct xp_buf *out)
{
	XP_AUTO_VEC struct xp_graph graph = xp_graph_of_row(options, row);
	struct drawing drawing = { .options = options, .row = row, .graph = graph, .out = out };

	if (graph.count < 2)
		return;
	if (options->style == XP_GRAPH_FLAT || options->style == XP_GRAPH_FOLDED)
		draw_chains(&drawing);
	else
		draw_tree(&drawing);
}

static void write_entries(const struct xp_cell_ref *row, const struct xp_graph *graph,
			  const struct xp_graph_entry *above, struct xp_json *json)
{
	xp_json_begin_array(json, "callgraph");
	for (uint32_t i = 0; i < above->below_count; i++) {
		const struct xp_graph_entry *entry = &graph->items[above->first_below + i];
		const struct xp_location *location =
			&row->hist->locations.all.items[entry->location];

		xp_json_begin_object(json, NULL);
		xp_json_string(json, "sym", location->name);
		xp_json_bool(json, "inlined", location->inlined);
		xp_json_u64(json, "samples", entry->total.samples);
		xp_json_u64(json, "period", entry->total.period);
		write_entries(row, graph, entry, json);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

void xp_graph_json(const struct xp_call_graph_options *options, const struct xp_cell_ref *row,
		   struct xp_json *json)
{
	XP_AUTO_VEC struct xp_graph graph = xp_graph_of_row(options, row);

	write_entries(row, &graph, graph.items, json);
}
