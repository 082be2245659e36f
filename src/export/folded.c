/*
 * Folded stacks, as flame-graph tools take them. A line starts with the query's keys, as frames.
 * The text can be many times the size of the call tree, so lines are sorted before they are made.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "export/formats.h"
#include "output/escape.h"

/* The share of a graph that may have the wrong width without a word. */
#define TOLERATED_SKEW 0.05

struct line {
	const char *keys;
	uint32_t node, rank;
	struct xp_sums sums;
};

/* A frame as part of a text, which either ends with its name or goes on with a semicolon. */
struct step {
	const char *name;
	uint32_t node, depth;
	bool goes_on;
};

XP_VEC_TYPE(steps, struct step);

struct folding {
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	struct xp_arena arena;
	const char **names; /* by location, escaped on first use */
	const char **keys;  /* likewise by row */
	XP_VEC(const char *) frames;
	struct xp_buf text;
};

/* A semicolon would end the frame. */
static const char *frame_text(struct folding *folding, const char *name)
{
	XP_AUTO_FREE char *escaped = xp_escaped(name);
	char *copy = xp_arena_strdup(&folding->arena, escaped);

	for (char *semicolon = copy; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ':';
	return copy;
}

/* Unnamed addresses would each be a frame of their own, so their object stands for them. */
static const char *location_text(struct folding *folding, uint32_t index)
{
	const struct xp_location *location = &folding->hist->locations.all.items[index];
	const char *object = folding->hist->machine->objects.all.items[location->frame.object].name;

	if (!folding->names[index]) {
		XP_AUTO_FREE char *bracketed = xp_format(*object == '[' ? "%s" : "[%s]", object);

		folding->names[index] = frame_text(
			folding, location->named || xp_object_is_mark(location->frame.object)
					 ? location->name
					 : bracketed);
	}
	return folding->names[index];
}

static const char *keys_text(struct folding *folding, uint32_t row)
{
	if (folding->keys[row])
		return folding->keys[row];

	struct xp_cell_ref ref = { .hist = folding->hist, .event = folding->event, .row = row };
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_VEC_FOREACH(column, &folding->hist->query->columns) {
		ref.column = column;
		xp_buf_puts(&text, column->key_index ? ";" : "");
		xp_buf_puts(&text, frame_text(folding, xp_ref_cell(&ref).text ?: "[unknown]"));
	}
	return folding->keys[row] = xp_arena_strdup(&folding->arena, xp_buf_text(&text));
}

/* As strcmp() would order two texts that are equal up to these names. */
static int compare_names(const char *a, bool a_goes_on, const char *b, bool b_goes_on)
{
	if (a == b)
		return a_goes_on - b_goes_on;
	while (*a && *a == *b)
		a++, b++;
	return ((uint8_t)*a ?: a_goes_on * ';') - ((uint8_t)*b ?: b_goes_on * ';');
}

static int compare_steps_backwards(const void *left, const void *right)
{
	const struct step *a = left, *b = right;

	return compare_names(b->name, b->goes_on, a->name, a->goes_on);
}

static void add_steps(struct folding *folding, struct steps *steps, uint32_t index, uint32_t depth)
{
	const struct xp_call_node *node = &folding->event->calls.nodes.items[index];
	const char *name = location_text(folding, node->location);

	xp_vec_push(steps, { name, index, depth, false });
	if (node->first_callee != XP_NOT_FOUND)
		xp_vec_push(steps, { name, index, depth, true });
}

/* Moves the steps onto the stack, so that the first in order is on top. */
static void push_sorted(struct steps *stack, struct steps *steps)
{
	xp_vec_sort(steps, compare_steps_backwards);
	XP_VEC_FOREACH(step, steps)
		xp_vec_push(stack, *step);
	steps->count = 0;
}

/* For each node, the place of its stack's text among all. Nodes with one text share a place. */
static uint32_t *rank_nodes(struct folding *folding)
{
	const struct xp_call_tree *tree = &folding->event->calls;
	const struct xp_call_node *nodes = tree->nodes.items;
	uint32_t *ranks = XP_NEW_ARRAY(uint32_t, tree->nodes.count), rank = 0;
	XP_AUTO_VEC struct steps stack = { 0 }, next = { 0 };

	for (uint32_t node = 0; node < tree->nodes.count; node++)
		if (nodes[node].caller == XP_NOT_FOUND)
			add_steps(folding, &next, node, 0);
	push_sorted(&stack, &next);
	while (stack.count) {
		const struct step step = stack.items[--stack.count];

		if (!step.goes_on)
			ranks[step.node] = rank;
		else
			for (uint32_t callee = nodes[step.node].first_callee;
			     callee != XP_NOT_FOUND; callee = nodes[callee].next_sibling)
				add_steps(folding, &next, callee, step.depth + 1);
		if (stack.count && xp_vec_last(&stack).depth == step.depth &&
		    !compare_steps_backwards(&step, &xp_vec_last(&stack)))
			continue;
		rank += !step.goes_on;
		push_sorted(&stack, &next);
	}
	return ranks;
}

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return compare_names(a->keys, true, b->keys, true) ?: XP_COMPARE(a->rank, b->rank);
}

static void print_line(struct folding *folding, const struct line *line, uint64_t value)
{
	const struct xp_call_node *nodes = folding->event->calls.nodes.items;

	for (uint32_t node = line->node; node != XP_NOT_FOUND; node = nodes[node].caller)
		xp_vec_push(&folding->frames, location_text(folding, nodes[node].location));
	xp_buf_resize(&folding->text, 0);
	xp_buf_puts(&folding->text, line->keys);
	while (folding->frames.count) {
		xp_buf_puts(&folding->text, ";");
		xp_buf_puts(&folding->text, folding->frames.items[--folding->frames.count]);
	}
	printf("%s %" PRIu64 "\n", folding->text.data, value);
}

/* The share of the samples that would have to move for the stacks to weigh as their periods do. */
static double skew_of(const struct xp_hist_event *event)
{
	struct xp_sums total = { 0 };
	double skew = 0;

	XP_VEC_FOREACH(end, &event->calls.ends)
		xp_sums_add(&total, &end->sums);
	if (!total.period || !total.samples)
		return 0;
	XP_VEC_FOREACH(end, &event->calls.ends)
		skew += fabs((double)end->sums.samples / (double)total.samples -
			     (double)end->sums.period / (double)total.period);
	return skew / 2;
}

static void print_stacks(const struct xp_report *report, const struct xp_hist_event *event,
			 struct xp_notices *notices)
{
	const struct xp_hist *hist = report->hist;
	const bool by_period =
		report->options->graphs.value == XP_GRAPH_PERIOD || report->options->latency;
	XP_AUTO_FREE const char **names = XP_NEW_ARRAY(const char *, hist->locations.all.count);
	XP_AUTO_FREE const char **keys = XP_NEW_ARRAY(const char *, event->rows.count);
	struct folding folding = { .hist = hist, .event = event, .names = names, .keys = keys };
	XP_AUTO_FREE uint32_t *ranks = rank_nodes(&folding);
	XP_AUTO_VEC XP_VEC(struct line) lines = { 0 };
	/* Intervals differ in length, so their number says nothing. */
	const bool in_time = xp_event_is_interval(event->event);

	XP_VEC_FOREACH(end, &event->calls.ends)
		xp_vec_push(&lines, { keys_text(&folding, end->row), end->node, ranks[end->node],
				      end->sums });
	xp_vec_sort(&lines, compare_lines);
	XP_VEC_FOREACH(line, &lines) {
		if (line != &xp_vec_last(&lines) && !compare_lines(line, line + 1))
			xp_sums_add(&line[1].sums, &line->sums);
		else
			print_line(&folding, line,
				   in_time ? (line->sums.period + XP_NS_PER_US / 2) / XP_NS_PER_US
				   : by_period ? line->sums.period
					       : line->sums.samples);
	}
	if (!in_time && !by_period && skew_of(event) > TOLERATED_SKEW)
		xp_notice(notices, "the numbers count samples, but their periods differ widely; "
				   "add -g period for the report's shares");
	xp_vec_deinit(&folding.frames);
	xp_buf_deinit(&folding.text);
	xp_arena_deinit(&folding.arena);
}

static struct xp_error *write_folded(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_hist_event *event = xp_report_single_event(report, notices);

	if (event)
		print_stacks(report, event, notices);
	return NULL;
}

const struct xp_report_format xp_folded_format = { .shape = XP_SHAPE_STACKS,
						   .write = write_folded };
