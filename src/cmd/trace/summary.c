/* The summary of -s and -S. */
#include <inttypes.h>

#include "cmd/trace/printer.h"
#include "output/cell.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "view/files.h"

#define LEAST_NAME_WIDTH 15
#define PERCENTILE_WIDTH 10

/* Rows of one thread, or of all together. */
struct section {
	const struct xp_call_sums *items;
	size_t count;
};

static struct section section_at(const struct xp_call_summary *summary, size_t first)
{
	struct section section = { summary->rows.items + first, 0 };

	while (first + section.count < summary->rows.count &&
	       section.items[section.count].thread == section.items->thread)
		section.count++;
	return section;
}

static uint64_t count_of(struct section section)
{
	uint64_t count = 0;

	XP_VEC_FOREACH(row, &section)
		count += row->calls;
	return count;
}

static double ms(uint64_t ns)
{
	return (double)ns / XP_NS_PER_MS;
}

/* The percentiles follow perf's columns, whose places scripts know. */
static void put_times(const struct xp_call_sums *row, struct xp_buf *out)
{
	const struct xp_distribution *times = &row->times;

	xp_buf_printf(out, " %10.3f %9.3f %9.3f %9.3f %8.2f%%", ms(times->total), ms(times->min),
		      ms(times->total) / (double)times->count, ms(times->max),
		      xp_mean_error_percent(&row->mean_time));
	xp_put_time(out, xp_distribution_percentile(times, 500), PERCENTILE_WIDTH);
	xp_put_time(out, xp_distribution_percentile(times, 990), PERCENTILE_WIDTH);
}

static void put_row(struct xp_trace_printer *printer, const struct xp_call_sums *row, int width)
{
	XP_AUTO_FREE char *name = xp_escaped(row->name);
	struct xp_buf *out = &printer->line;

	xp_buf_printf(out, "   %-*s %8" PRIu64, width, name, row->calls);
	if (row->is_span)
		xp_buf_printf(out, " %7s", "-");
	else if (!row->is_event)
		xp_buf_printf(out, " %7" PRIu64, row->errors);
	if (row->times.count)
		put_times(row, out);
	else if (!row->is_event)
		xp_buf_printf(out, " %10s %9s %9s %9s %9s %9s %9s", "-", "-", "-", "-", "-", "-",
			      "-");
	if (!row->is_event && row->times.count < row->calls)
		xp_buf_printf(out, "  (%" PRIu64 " not timed)", row->calls - row->times.count);
	if (row->unfinished)
		xp_buf_printf(out, "  (%" PRIu64 " more unfinished)", row->unfinished);
	xp_buf_puts(out, "\n");
	for (size_t i = 0; printer->options->errno_summary && i < row->errnos.count; i++)
		xp_buf_printf(out, "%*s%s: %" PRIu64 "\n", width + 14, "",
			      xp_trace_errno_name(printer, row->errnos.items[i].code),
			      row->errnos.items[i].count);
	if (printer->options->histogram)
		xp_histogram_text(&row->times, LEAST_NAME_WIDTH, out);
}

static void print_section(struct xp_trace_printer *printer, struct section section, uint64_t all)
{
	const struct xp_thread *thread = section.items->thread;
	struct xp_buf *out = &printer->line;
	int width = LEAST_NAME_WIDTH;

	XP_VEC_FOREACH(row, &section)
		width = XP_MAX(width, (int)strlen(row->name));
	xp_buf_resize(out, 0);
	xp_buf_puts(out, " ");
	xp_escape_terminal(out, thread ? thread->comm : "total");
	if (thread)
		xp_buf_printf(out, " (%d)", (int32_t)thread->tid);
	xp_buf_printf(out, ", %" PRIu64 " events, %.1f%%\n\n", count_of(section),
		      100.0 * (double)count_of(section) / (double)XP_MAX(all, 1));
	xp_buf_printf(out,
		      "   %-*s    calls  errors      total       min       avg       max    stddev"
		      "      ~p50      ~p99\n",
		      width, printer->options->trace.spans.count ? "name" : "syscall");
	xp_buf_printf(
		out,
		"   %-*s                      (msec)    (msec)    (msec)    (msec)       (%%)\n   ",
		width, "");
	xp_buf_repeat(out, '-', (size_t)width);
	xp_buf_puts(out, " -------- ------- ---------- --------- --------- --------- ---------"
			 " --------- ---------\n");
	XP_VEC_FOREACH(row, &section)
		put_row(printer, row, width);
	fprintf(printer->stream, "%s\n", out->data);
}

static void print_text(struct xp_trace_printer *printer, const struct xp_call_summary *threads,
		       struct section total, uint64_t lost)
{
	const enum xp_summary_mode mode = printer->options->summary_mode;
	size_t sections = 0;

	fputs("\n Summary of events:\n\n", printer->stream);
	for (size_t at = 0; mode != XP_SUMMARY_TOTAL && at < threads->rows.count; sections++) {
		const struct section section = section_at(threads, at);

		print_section(printer, section, count_of(total));
		at += section.count;
	}
	if (!total.count)
		fputs(" There were none.\n\n", printer->stream);
	else if (mode != XP_SUMMARY_THREADS && sections != 1)
		print_section(printer, total, count_of(total));
	if (lost)
		fprintf(printer->stream, " %" PRIu64 " events were lost, and are not counted.\n\n",
			lost);
	xp_files_text(printer->files, NULL, printer->stream);
}

static void write_call(struct xp_trace_printer *printer, const struct xp_call_sums *row)
{
	struct xp_json *json = &printer->json;

	xp_json_u64(json, "calls", row->calls);
	if (!row->is_span)
		xp_json_u64(json, "errors", row->errors);
	xp_json_u64(json, "unfinished", row->unfinished);
	xp_json_u64(json, "timed", row->times.count);
	xp_json_u64(json, "total_ns", row->times.total);
	if (row->times.count) {
		xp_json_u64(json, "min_ns", row->times.min);
		xp_json_u64(json, "mean_ns", row->times.total / row->times.count);
		xp_json_u64(json, "p50_ns", xp_distribution_percentile(&row->times, 500));
		xp_json_u64(json, "p99_ns", xp_distribution_percentile(&row->times, 990));
		xp_json_u64(json, "max_ns", row->times.max);
		xp_json_fixed(json, "stddev_percent", xp_mean_error_percent(&row->mean_time), 2);
	}
	if (printer->options->histogram)
		xp_histogram_json(&row->times, json);
	if (row->is_span)
		return;
	xp_json_begin_object(json, "errnos");
	XP_VEC_FOREACH(errors, &row->errnos)
		xp_json_u64(json, xp_trace_errno_name(printer, errors->code), errors->count);
	xp_json_end_object(json);
}

static const char *array_of(const struct xp_call_sums *row)
{
	return row->is_event ? "events" : row->is_span ? "spans" : "syscalls";
}

static void write_array(struct xp_trace_printer *printer, struct section section, const char *name)
{
	struct xp_json *json = &printer->json;

	xp_json_begin_array(json, name);
	XP_VEC_FOREACH(row, &section) {
		if (strcmp(array_of(row), name) != 0)
			continue;
		xp_json_begin_object(json, NULL);
		xp_json_string(json, "name", row->name);
		if (row->is_event)
			xp_json_u64(json, "count", row->calls);
		else
			write_call(printer, row);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

static void write_rows(struct xp_trace_printer *printer, struct section section)
{
	write_array(printer, section, "syscalls");
	write_array(printer, section, "events");
	if (printer->options->trace.spans.count)
		write_array(printer, section, "spans");
}

static void write_threads(struct xp_trace_printer *printer, const struct xp_call_summary *threads)
{
	struct xp_json *json = &printer->json;

	xp_json_begin_array(json, "threads");
	for (size_t at = 0;
	     printer->options->summary_mode != XP_SUMMARY_TOTAL && at < threads->rows.count;) {
		const struct section section = section_at(threads, at);
		const struct xp_thread *thread = section.items->thread;

		xp_json_begin_object(json, NULL);
		xp_json_string(json, "comm", thread->comm);
		xp_json_i64(json, "pid", (int32_t)thread->pid);
		xp_json_i64(json, "tid", (int32_t)thread->tid);
		write_rows(printer, section);
		xp_json_end_object(json);
		at += section.count;
	}
	xp_json_end_array(json);
}

void xp_trace_print_summary(struct xp_trace_printer *printer, uint64_t lost, bool complete)
{
	struct xp_call_summary *threads = xp_trace_summary(printer->trace);
	XP_AUTO(xp_call_summary_deinit) struct xp_call_summary sums = { 0 };
	struct xp_json *json = &printer->json;

	xp_call_summary_total(threads, &sums);
	xp_call_summary_sort(&sums);
	xp_call_summary_sort(threads);
	const struct section total = { sums.rows.items, sums.rows.count };

	if (!printer->options->json) {
		print_text(printer, threads, total, lost);
		return;
	}
	xp_json_begin_object(json, NULL);
	xp_json_string(json, "type", "summary");
	xp_json_bool(json, "complete", complete);
	xp_json_u64(json, "lost", lost);
	write_rows(printer, total);
	write_threads(printer, threads);
	xp_files_json(printer->files, NULL, json);
	xp_json_end_object(json);
}
