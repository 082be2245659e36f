/* Folded stacks, as flame-graph tools take them. The query's only key is the command, or its line.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "export/formats.h"
#include "output/escape.h"

/* The share of a graph that may have the wrong width without a word. */
#define TOLERATED_SKEW 0.05

struct line {
	const char *stack;
	struct xp_sums sums;
};

struct folding {
	const struct xp_hist *hist;
	const struct xp_hist_event *event;
	struct xp_arena arena;
	const char **names; /* by location, escaped on first use */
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

static const char *stack_text(struct folding *folding, const struct xp_call_end *end)
{
	const struct xp_call_node *nodes = folding->event->calls.nodes.items;
	const struct xp_cell_ref comm = { .hist = folding->hist,
					  .event = folding->event,
					  .row = end->row,
					  .column = folding->hist->query->columns.items };
	XP_AUTO_VEC XP_VEC(const char *) frames = { 0 };

	for (uint32_t node = end->node; node != XP_NOT_FOUND; node = nodes[node].caller)
		xp_vec_push(&frames, location_text(folding, nodes[node].location));
	xp_buf_resize(&folding->text, 0);
	xp_buf_puts(&folding->text, frame_text(folding, xp_ref_cell(&comm).text));
	while (frames.count) {
		xp_buf_puts(&folding->text, ";");
		xp_buf_puts(&folding->text, frames.items[--frames.count]);
	}
	return xp_arena_strdup(&folding->arena, folding->text.data);
}

static int compare_lines(const void *left, const void *right)
{
	return strcmp(((const struct line *)left)->stack, ((const struct line *)right)->stack);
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
	struct folding folding = { .hist = hist, .event = event, .names = names };
	XP_AUTO_VEC XP_VEC(struct line) lines = { 0 };
	/* Intervals differ in length, so their number says nothing. */
	const bool in_time = xp_event_is_interval(event->event);

	XP_VEC_FOREACH(end, &event->calls.ends)
		xp_vec_push(&lines, (struct line){ stack_text(&folding, end), end->sums });
	xp_vec_sort(&lines, compare_lines);
	XP_VEC_FOREACH(line, &lines) {
		if (line != &xp_vec_last(&lines) && !compare_lines(line, line + 1))
			xp_sums_add(&line[1].sums, &line->sums);
		else
			printf("%s %" PRIu64 "\n", line->stack,
			       in_time	   ? (line->sums.period + XP_NS_PER_US / 2) / XP_NS_PER_US
			       : by_period ? line->sums.period
					   : line->sums.samples);
	}
	if (!in_time && !by_period && skew_of(event) > TOLERATED_SKEW)
		xp_notice(notices, "the numbers count samples, but their periods differ widely; "
				   "add -g period for the report's shares");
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
