/* `xperf sched latency`, in perf's layout or as JSON. */
#include <inttypes.h>

#include "cmd/sched/reading.h"
#include "cmd/sched/verbs.h"
#include "output/escape.h"
#include "output/histogram.h"
#include "output/message.h"
#include "output/pager.h"
#include "output/progress.h"
#include "xperf/analysis/sched_latency.h"
#include "xperf/profile/sequence.h"

enum {
	TASK_WIDTH = 24,
	TIMESTAMP_WIDTH = 12,
	HISTOGRAM_INDENT = 12,
};

struct latency {
	struct xp_sched_reading reading;
	bool tails, histogram;
	struct xp_machine *machine;
	struct xp_sequence sequence;
	struct xp_latency_table table;
};

static const struct xp_keywords sort_keys = { "a key to sort by",
					      { { "avg", XP_LATENCY_MEAN },
						{ "max", XP_LATENCY_MAX },
						{ "switch", XP_LATENCY_COUNT },
						{ "runtime", XP_LATENCY_RUNTIME },
						{ "pid", XP_LATENCY_TID },
						{ "p50", XP_LATENCY_P50 },
						{ "p99", XP_LATENCY_P99 } } };

static void latency_deinit(struct latency *latency)
{
	xp_latency_table_deinit(&latency->table);
	xp_sequence_deinit(&latency->sequence);
	xp_machine_destroy(latency->machine);
	xp_sched_reading_close(&latency->reading);
}

/* perf takes blanks between the keys too. */
static struct xp_error *set_order(struct latency *latency, const char *list)
{
	XP_AUTO_FREE char *words = xp_strdup(list);
	char *rest = NULL;

	for (char *word = strtok_r(words, ", ", &rest); word; word = strtok_r(NULL, ", ", &rest)) {
		int *key = xp_vec_add(&latency->table.order);

		XP_TRY(xp_option_parse_keyword(
			&(struct xp_option){ .target = key, .data = &sort_keys }, word));
		latency->tails |= *key == XP_LATENCY_P50 || *key == XP_LATENCY_P99;
	}
	return NULL;
}

static struct xp_error *parse_options(struct latency *latency, struct xp_invocation *invocation)
{
	struct xp_sched_reading *reading = &latency->reading;
	const char *sort = "avg,max,switch,runtime";
	const struct xp_option table[] = {
		XP_OPT_STRING('C', "CPU", &reading->cpu_list, "LIST", "perf's name for --cpu"),
		XP_OPT_SCHED_READING(reading),
		XP_OPT_HEADING("Output"),
		XP_OPT_FLAG('p', "pids", &latency->table.by_thread,
			    "a row for each thread, not for each name"),
		XP_OPT_STRING('s', "sort", &sort, "KEY,...",
			      "avg, max, switch, runtime (the default order), pid, p50 or p99"),
		XP_OPT_FLAG(0, "tails", &latency->tails, "add the median and the 99th percentile"),
		XP_OPT_FLAG(0, "histogram", &latency->histogram,
			    "--tails, and draw the lengths of each row's delays"),
		XP_OPT_FLAG(0, "json", &reading->as_json, "one JSON object"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	XP_TRY(xp_error_context(set_order(latency, sort), "--sort"));
	latency->tails |= latency->histogram;
	latency->table.percentiles = latency->tails || reading->as_json;
	return NULL;
}

static struct xp_error *read_recording(struct latency *latency)
{
	XP_AUTO(xp_progress_end) struct xp_progress progress = { .label = "Reading events" };
	struct xp_sched_reading *reading = &latency->reading;
	const struct xp_stream *stream = reading->input.stream;
	struct xp_resolved_record record = { 0 };
	struct xp_sched_event event;

	latency->machine = xp_machine_create(stream->recording, reading->input.symbolizer);
	xp_sequence_init(&latency->sequence, latency->machine, reading->stream);
	latency->sequence.skips_threads = true;
	XP_TRY(xp_sched_init(&reading->sched, latency->machine, &reading->gaps));
	for (bool more = true; more;) {
		XP_TRY(xp_sequence_read(&latency->sequence, &more));
		while (xp_sequence_take(&latency->sequence, &record))
			if (xp_sched_take(&reading->sched, &record, &event) &&
			    xp_sched_chooses_cpu(reading, event.cpu) &&
			    xp_sched_chooses_time(reading, event.time))
				xp_latency_table_add(&latency->table, &reading->sched, &event);
		xp_progress_update(&progress, stream->bytes_read, stream->bytes_total);
	}
	xp_latency_table_finish(&latency->table);
	return NULL;
}

static double ms(const struct xp_latency_row *row, enum xp_latency_key key)
{
	return (double)xp_latency_value(row, key) / XP_NS_PER_MS;
}

static void put_row(const struct latency *latency, const struct xp_latency_row *row,
		    struct xp_buf *out)
{
	xp_buf_puts(out, "  ");
	xp_escape_terminal(out, row->task->comm);
	if (row->threads > 1)
		xp_buf_printf(out, ":(%" PRIu64 ") ", row->threads);
	else
		xp_buf_printf(out, ":%" PRIu32 " ", row->task->tid);
	xp_buf_repeat(out, ' ', TASK_WIDTH - XP_MIN(xp_text_width(out->data), TASK_WIDTH));
	xp_buf_printf(out, "|%11.3f ms |%9" PRIu64 " | avg:%8.3f ms | max:%8.3f ms | max start: ",
		      ms(row, XP_LATENCY_RUNTIME), row->delays.count, ms(row, XP_LATENCY_MEAN),
		      ms(row, XP_LATENCY_MAX));
	xp_sched_put_timestamp(out, row->longest_end - row->delays.max, TIMESTAMP_WIDTH);
	xp_buf_puts(out, " s | max end: ");
	xp_sched_put_timestamp(out, row->longest_end, TIMESTAMP_WIDTH);
	xp_buf_puts(out, " s");
	if (latency->tails)
		xp_buf_printf(out, " | p50:%8.3f ms | p99:%8.3f ms", ms(row, XP_LATENCY_P50),
			      ms(row, XP_LATENCY_P99));
	xp_buf_puts(out, "\n");
	if (latency->histogram)
		xp_histogram_text(&row->delays, HISTOGRAM_INDENT, out);
}

static void print_rule(size_t length)
{
	putchar(' ');
	while (length--)
		putchar('-');
	putchar('\n');
}

static struct xp_latency_row total_of(const struct xp_latency_table *table)
{
	struct xp_latency_row total = { 0 };

	XP_VEC_FOREACH(row, &table->rows) {
		total.runtime += row->runtime;
		total.delays.count += row->delays.count;
	}
	return total;
}

static void print_text(const struct latency *latency)
{
	static const char titles[] = "  Task                  |   Runtime ms  |  Count   "
				     "| Avg delay ms    | Max delay ms    "
				     "| Max delay start           | Max delay end          |";
	const char *tails = latency->tails ? " ~P50 delay ms   | ~P99 delay ms   |" : "";
	const struct xp_latency_row total = total_of(&latency->table);
	const size_t width = strlen(titles) + strlen(tails) - 1;
	XP_AUTO_BUF struct xp_buf line = { 0 };

	putchar('\n');
	print_rule(width);
	printf("%s%s\n", titles, tails);
	print_rule(width);
	XP_VEC_FOREACH(row, &latency->table.rows) {
		xp_buf_resize(&line, 0);
		put_row(latency, row, &line);
		fputs(line.data, stdout);
	}
	print_rule(width);
	xp_buf_resize(&line, 0);
	xp_buf_printf(&line, "  %-22s|%11.3f ms |%9" PRIu64 " |",
		      "TOTAL:", ms(&total, XP_LATENCY_RUNTIME), total.delays.count);
	puts(line.data);
	print_rule(line.size - 1);
	putchar('\n');
}

static void write_row(const struct latency *latency, const struct xp_latency_row *row,
		      struct xp_json *json)
{
	xp_json_begin_object(json, NULL);
	if (row->threads > 1)
		xp_json_string(json, "comm", row->task->comm);
	else
		xp_sched_json_task(row->task, json);
	xp_json_u64(json, "threads", row->threads);
	xp_json_u64(json, "runtime_ns", row->runtime);
	xp_json_u64(json, "count", row->delays.count);
	xp_json_u64(json, "total_ns", row->delays.total);
	xp_json_u64(json, "mean_ns", xp_latency_value(row, XP_LATENCY_MEAN));
	xp_json_u64(json, "p50_ns", xp_latency_value(row, XP_LATENCY_P50));
	xp_json_u64(json, "p99_ns", xp_latency_value(row, XP_LATENCY_P99));
	xp_json_u64(json, "max_ns", row->delays.max);
	if (row->delays.max) {
		xp_json_u64(json, "max_start_ns", row->longest_end - row->delays.max);
		xp_json_u64(json, "max_end_ns", row->longest_end);
	}
	if (latency->histogram)
		xp_histogram_json(&row->delays, json);
	xp_json_end_object(json);
}

static void print_json(const struct latency *latency)
{
	const struct xp_latency_row total = total_of(&latency->table);
	struct xp_json json = xp_json_to_stream(stdout);

	xp_json_begin_object(&json, NULL);
	xp_sched_json_losses(&latency->reading, &json);
	xp_json_u64(&json, "runtime_ns", total.runtime);
	xp_json_u64(&json, "count", total.delays.count);
	xp_json_begin_array(&json, "rows");
	XP_VEC_FOREACH(row, &latency->table.rows)
		write_row(latency, row, &json);
	xp_json_end_array(&json);
	xp_json_end_object(&json);
}

struct xp_error *xp_sched_latency(struct xp_invocation *invocation)
{
	XP_AUTO(latency_deinit) struct latency latency = { 0 };
	const struct xp_sched_reading *reading = &latency.reading;
	struct xp_notices *notices = &invocation->notices;

	XP_TRY(parse_options(&latency, invocation));
	XP_TRY(xp_sched_reading_open(&latency.reading, notices));
	XP_TRY(read_recording(&latency));
	xp_sequence_notices(&latency.sequence, notices);
	xp_sched_notices(&reading->sched, notices);
	if (reading->sched.switches && !reading->sched.has_runtimes)
		xp_notice(notices, "the recording lacks " XP_SCHED_RUNTIME
				   ", so run times are those from switch to switch");
	if (!latency.table.rows.count && (reading->cpu_list || reading->input.times))
		xp_notice(notices, "no delay ends on those CPUs and in those times");
	if (!reading->as_json)
		xp_pager_start();
	xp_print_notices(notices);
	(reading->as_json ? print_json : print_text)(&latency);
	return NULL;
}
