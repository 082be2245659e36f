/* What varies with time: each node's samples in each slice, and the polled files. */
#include <inttypes.h>

#include "export/html/parts.h"
#include "xperf/base/sort.h"
#include "xperf/profile/file_times.h"

enum {
	MAX_SLICES = 1000,
	MAX_POINTS = 4000,
};

static void include(struct xp_time_span *span, uint64_t time)
{
	span->start = XP_MIN(span->start, time);
	span->end = XP_MAX(span->end, time);
}

/* Slices are whole quanta, and cover the polls too: a program may idle while a file moves. */
static struct xp_html_slicing slicing_of(const struct xp_html *page, unsigned halvings)
{
	const struct xp_profile *profile = page->timed;
	struct xp_time_span span = { UINT64_MAX, 0 };

	if (!profile)
		return (struct xp_html_slicing){ .width = 1, .count = 1 };
	XP_VEC_FOREACH(layer, &page->flame.layers) {
		XP_VEC_FOREACH(weight, &layer->weights)
			include(&span, weight->time);
		XP_VEC_FOREACH(weight, &layer->hidden)
			include(&span, weight->time);
	}
	XP_VEC_FOREACH(series, &profile->recording->file_log.series)
		XP_VEC_FOREACH(poll, &series->polls)
			if (!profile->options.times ||
			    xp_time_spans_contain(profile->options.times, poll->ended))
				include(&span, poll->ended);
	const uint64_t quantum = profile->options.time_quantum_ns;
	const uint64_t start = XP_MIN(span.start, span.end) / quantum * quantum;
	const uint64_t quanta = (span.end - start) / quantum / MAX_SLICES + 1;
	const uint64_t width = quanta * quantum > UINT64_MAX >> halvings
				       ? UINT64_MAX
				       : quanta * quantum << halvings;

	return (struct xp_html_slicing){ start, width, (span.end - start) / width + 1 };
}

static double seconds(uint64_t ns)
{
	return (double)ns / XP_NS_PER_SEC;
}

/* Small numbers of either sign become small numbers. */
static uint64_t zigzag(uint64_t number)
{
	return number >> 63 ? ~(number << 1) : number << 1;
}

/*
 * By slice and node, each with samples: how far it lies past the one before, its samples, and how
 * its period differs from that many steps. For waits, also how many of them reach into the slice.
 */
static void write_cells(struct xp_html_draft *draft, const char *key,
			const struct xp_flame_weights *weights, uint64_t step, bool waits,
			const struct xp_html_slicing *slicing)
{
	XP_AUTO_FREE struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, weights->count);
	XP_AUTO_BUF struct xp_buf cells = { 0 };
	uint64_t previous = 0;

	for (uint32_t i = 0; i < weights->count; i++) {
		const struct xp_flame_weight *weight = &weights->items[i];

		order[i] = (struct xp_sort_item){ xp_html_slice(slicing, weight->time) *
								  draft->cut.nodes.count +
							  draft->cut.node_of.items[weight->node],
						  i };
	}
	xp_sort_items(order, weights->count);
	for (size_t i = 0; i < weights->count;) {
		const uint64_t cell = order[i].key;
		struct xp_sums sums = { 0 };
		uint64_t continued = 0;

		for (; i < weights->count && order[i].key == cell; i++) {
			const struct xp_flame_weight *weight = &weights->items[order[i].index];

			xp_sums_add(&sums, &weight->sums);
			if ((weight->time - slicing->start) % slicing->width == 0)
				continued += weight->continued;
		}
		xp_html_pack(&cells, cell - previous);
		xp_html_pack(&cells, sums.samples);
		xp_html_pack(&cells, zigzag(sums.period - sums.samples * step));
		if (waits)
			xp_html_pack(&cells, continued);
		previous = cell;
	}
	xp_json_string(&draft->json, key, xp_buf_text(&cells));
}

static void write_layer(struct xp_html_draft *draft, const struct xp_flame_layer *layer,
			const struct xp_html_slicing *slicing)
{
	const bool waits = xp_event_is_interval(layer->event->event);
	const struct xp_sums *total = &layer->event->total;
	const uint64_t step = waits ? 0 : total->period / XP_MAX(total->samples, 1);

	xp_json_begin_object(&draft->json, NULL);
	xp_json_u64(&draft->json, "step", step);
	write_cells(draft, "cells", &layer->weights, step, waits, slicing);
	write_cells(draft, "hidden", &layer->hidden, step, waits, slicing);
	if (draft->page->timed)
		xp_html_lanes(draft, layer, slicing);
	xp_json_end_object(&draft->json);
}

/* As a string, since a script's numbers have 53 bits. */
static void write_exact(struct xp_json *json, const char *key, uint64_t number)
{
	XP_AUTO_FREE char *text = xp_format("%" PRIu64, number);

	xp_json_string(json, key, text);
}

void xp_html_weights(struct xp_html_draft *draft, unsigned halvings)
{
	const struct xp_html_slicing slicing = slicing_of(draft->page, halvings);

	xp_json_u64(&draft->json, "slices", slicing.count);
	if (draft->page->timed) {
		xp_json_double(&draft->json, "start", seconds(slicing.start));
		xp_json_double(&draft->json, "width", seconds(slicing.width));
		write_exact(&draft->json, "startNs", slicing.start);
		write_exact(&draft->json, "widthNs", slicing.width);
	}
	xp_json_begin_array(&draft->json, "layers");
	XP_VEC_FOREACH(layer, &draft->page->flame.layers)
		write_layer(draft, layer, &slicing);
	xp_json_end_array(&draft->json);
	if (halvings && draft->page->timed)
		xp_notice(&draft->notes, "the timeline has steps of %g s", seconds(slicing.width));
}

/* [since, until, value]: the mean of levels, or the rate of changes. Then true, after a gap. */
static void write_point(struct xp_json *json, const struct xp_series_point *points, size_t count,
			bool is_level)
{
	double sum = 0, time = 0;

	for (size_t i = 0; i < count; i++) {
		sum += xp_decimal_to_double(points[i].value);
		time += seconds(XP_MAX(points[i].time - points[i].since, 1));
	}
	xp_json_begin_array(json, NULL);
	xp_json_fixed(json, NULL, seconds(points[0].since), 6);
	xp_json_fixed(json, NULL, seconds(points[count - 1].time), 6);
	xp_json_double(json, NULL, sum / (is_level ? (double)count : time));
	if (points[0].follows_gap)
		xp_json_bool(json, NULL, true);
	xp_json_end_array(json);
}

static void write_file(struct xp_html_draft *draft, const struct xp_series *series, size_t limit)
{
	const struct xp_profile *profile = draft->page->timed;
	XP_AUTO(xp_series_cut_deinit)
	struct xp_series_cut cut = xp_series_cut(series, profile->options.times);
	const size_t count = cut.points.count, run = XP_MAX((count + limit - 1) / limit, 1);
	struct xp_json *json = &draft->json;
	size_t gaps = 0;

	XP_VEC_FOREACH(point, &cut.points)
		gaps += point->follows_gap;
	xp_json_begin_object(json, NULL);
	xp_html_text(json, "name", series->name);
	xp_html_text(json, "unit", series->unit);
	xp_json_bool(json, "level", series->kind == XP_FILE_LEVEL);
	xp_json_u64(json, "missed", cut.missed);
	xp_json_begin_array(json, "points");
	for (size_t i = 0, end = 0; i < count; i = end) {
		/* No mean reaches across a gap, unless there are too many gaps to show. */
		for (end = i + 1; end < XP_MIN(i + run, count); end++)
			if (gaps <= limit && (cut.points.items[end].follows_gap ||
					      cut.points.items[end - 1].follows_gap))
				break;
		write_point(json, &cut.points.items[i], end - i, series->kind == XP_FILE_LEVEL);
	}
	xp_json_end_array(json);
	xp_json_end_object(json);
	if (run > 1)
		xp_notice(&draft->notes, "a file's lane shows the means of %zu polls", run);
}

void xp_html_files(struct xp_html_draft *draft, unsigned halvings)
{
	xp_json_begin_array(&draft->json, "files");
	if (draft->page->timed)
		XP_VEC_FOREACH(series, &draft->page->timed->recording->file_log.series)
			write_file(draft, series, XP_MAX(MAX_POINTS >> halvings, 1));
	xp_json_end_array(&draft->json);
}
