#include "export/trace/writer.h"

#include <inttypes.h>

/* Viewers hold microseconds in doubles, which tell nanoseconds apart up to about twice this. */
#define LATEST_EXACT_NS UINT64_C(2000000000000000)

static const struct xp_trace_ids files_ids = { XP_TRACE_FIRST_FREE_ID, XP_TRACE_FIRST_FREE_ID };

static void flush(struct xp_trace *trace)
{
	xp_buf_puts(&trace->text, "\n");
	fwrite(trace->text.data, 1, trace->text.size, trace->stream);
	xp_buf_resize(&trace->text, 0);
}

void xp_trace_begin(struct xp_trace *trace, FILE *stream)
{
	*trace = (struct xp_trace){ .stream = stream };
	trace->json = xp_json_to_buffer(&trace->text);
	xp_json_begin_object(&trace->json, NULL);
	xp_json_begin_array(&trace->json, "traceEvents");
}

void xp_trace_deinit(struct xp_trace *trace)
{
	XP_VEC_FOREACH(thread, &trace->threads)
		xp_vec_deinit(&thread->open);
	xp_map_deinit(&trace->threads);
	xp_strpool_deinit(&trace->names);
	xp_buf_deinit(&trace->text);
}

static void begin_event(struct xp_trace *trace, const char *phase, const char *name,
			struct xp_trace_ids ids)
{
	flush(trace);
	xp_json_begin_object(&trace->json, NULL);
	xp_json_string(&trace->json, "ph", phase);
	xp_json_string(&trace->json, "name", name);
	xp_json_u64(&trace->json, "pid", ids.pid);
	xp_json_u64(&trace->json, "tid", ids.tid);
}

static void put_time(struct xp_trace *trace, uint64_t time)
{
	if (!trace->has_origin && time > LATEST_EXACT_NS)
		trace->origin = time - LATEST_EXACT_NS / 2;
	trace->has_origin = true;
	time -= XP_MIN(time, trace->origin);
	xp_buf_printf(xp_json_key(&trace->json, "ts"), "%" PRIu64 ".%03u",
		      (uint64_t)(time / XP_NS_PER_US), (unsigned)(time % XP_NS_PER_US));
}

static void put_edge(struct xp_trace *trace, const char *phase, struct xp_trace_ids ids,
		     uint32_t name, uint64_t time)
{
	begin_event(trace, phase, xp_strpool_text(&trace->names, name), ids);
	put_time(trace, time);
	xp_json_end_object(&trace->json);
}

static void put_name(struct xp_trace *trace, const char *kind, struct xp_trace_ids ids,
		     const char *name)
{
	begin_event(trace, "M", kind, ids);
	xp_json_begin_object(&trace->json, "args");
	xp_json_string(&trace->json, "name", name);
	xp_json_end_object(&trace->json);
	xp_json_end_object(&trace->json);
}

struct xp_trace_thread *xp_trace_thread(struct xp_trace *trace, struct xp_trace_ids ids)
{
	return xp_map_get_or_add(&trace->threads, ids, (struct xp_trace_thread){ .ids = ids });
}

/*
 * Slices end a nanosecond early. speedscope takes an end and a begin of one name at one time for an
 * empty slice, and would lose the frame.
 */
static void close_frames(struct xp_trace *trace, struct xp_trace_thread *thread, size_t kept)
{
	while (thread->open.count > kept)
		put_edge(trace, "E", thread->ids, thread->open.items[--thread->open.count],
			 thread->end - 1);
}

void xp_trace_draw(struct xp_trace *trace, struct xp_trace_thread *thread,
		   const struct xp_trace_stack *stack, uint64_t start, uint64_t length,
		   uint64_t slack)
{
	start += trace->shift;

	const bool follows = thread->open.count && start - XP_MIN(start, thread->end) <= slack;
	const uint64_t drawn_start = follows ? thread->end : start;
	size_t shared = 0;

	if (length < 2 || length > UINT64_MAX - drawn_start)
		return;
	while (follows && shared < XP_MIN(stack->count, thread->open.count) &&
	       stack->items[shared] == thread->open.items[shared])
		shared++;
	close_frames(trace, thread, shared);
	for (size_t i = shared; i < stack->count; i++) {
		xp_vec_push(&thread->open, stack->items[i]);
		put_edge(trace, "B", thread->ids, stack->items[i], drawn_start);
	}
	thread->end = drawn_start + length;
	if (drawn_start > start)
		trace->longest_delay = XP_MAX(trace->longest_delay, drawn_start - start);
}

static void put_counter(struct xp_trace *trace, const char *name, uint64_t time, double value)
{
	begin_event(trace, "C", name, files_ids);
	put_time(trace, time);
	xp_json_begin_object(&trace->json, "args");
	xp_json_double(&trace->json, "value", value);
	xp_json_end_object(&trace->json);
	xp_json_end_object(&trace->json);
}

/* A counter holds each value until the next, so a rate goes at the start of its interval. */
static void put_values(struct xp_trace *trace, const struct xp_series *series,
		       const struct xp_time_spans *times)
{
	XP_AUTO(xp_series_cut_deinit) struct xp_series_cut cut = xp_series_cut(series, times);
	const bool is_level = series->kind == XP_FILE_LEVEL;
	XP_AUTO_FREE char *name =
		is_level && !*series->unit
			? xp_strdup(series->name)
			: xp_format("%s (%s%s)", series->name, series->unit, is_level ? "" : "/s");

	XP_VEC_FOREACH(point, &cut.points) {
		double value = xp_decimal_to_double(point->value);

		if (!is_level)
			value *= XP_NS_PER_SEC / (double)XP_MAX(point->time - point->since, 1);
		put_counter(trace, name, point->since, value);
		if (!is_level && point == &xp_vec_last(&cut.points))
			put_counter(trace, name, point->time, value);
	}
}

/* The format has no value for "unknown", and a 0 would be a false reading. */
static void put_gaps(struct xp_trace *trace, const struct xp_series *series,
		     const struct xp_time_spans *times)
{
	XP_AUTO_FREE char *name = xp_format("%s: no reading", series->name);
	bool in_gap = false;

	XP_VEC_FOREACH(poll, &series->polls) {
		if (times && !xp_time_spans_contain(times, poll->ended))
			continue;
		if (!in_gap && poll != series->polls.items && (poll->skipped || poll->resumes)) {
			put_counter(trace, name, poll[-1].ended, 1);
			in_gap = true;
		}
		const bool failed = !poll->known && !poll->resumes;

		if (in_gap != failed)
			put_counter(trace, name, poll->ended, failed);
		in_gap = failed;
	}
}

void xp_trace_files(struct xp_trace *trace, const struct xp_file_log *log,
		    const struct xp_time_spans *times)
{
	if (log->series.count)
		put_name(trace, "process_name", files_ids, "Watched files");
	XP_VEC_FOREACH(series, &log->series) {
		put_values(trace, series, times);
		put_gaps(trace, series, times);
	}
}

void xp_trace_end(struct xp_trace *trace, const char *event)
{
	XP_MAP(uint32_t, bool) named = { 0 };

	XP_VEC_FOREACH(thread, &trace->threads) {
		bool *is_named = xp_map_get(&named, thread->ids.pid);

		close_frames(trace, thread, 0);
		put_name(trace, "thread_name", thread->ids, thread->name);
		if (!*is_named)
			put_name(trace, "process_name", thread->ids,
				 thread->process_label ?: thread->process_name);
		*is_named = true;
	}
	xp_map_deinit(&named);
	xp_json_end_array(&trace->json);
	xp_json_begin_object(&trace->json, "otherData");
	xp_json_string(&trace->json, "event", event);
	xp_json_u64(&trace->json, "origin_ns", trace->origin);
	xp_json_end_object(&trace->json);
	xp_json_end_object(&trace->json);
	flush(trace);
}
