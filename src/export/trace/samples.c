/* report --trace-json: gives each sample and each wait a stack, a start and a length. */
#include <inttypes.h>

#include "cli/member_notices.h"
#include "export/formats.h"
#include "export/trace/writer.h"
#include "output/file.h"
#include "output/guard.h"
#include "xperf/analysis/visitor.h"

/* For a sample of an event that has neither a length nor a frequency. */
#define LONGEST_GUESS_NS XP_NS_PER_MS
/* A delay that a reader might notice. */
#define TOLERATED_DELAY_NS (20 * XP_NS_PER_MS)

/* What lasts over all the recordings of an input. */
struct drawing {
	struct xp_report *report;
	struct xp_output_file file;
	struct xp_trace trace;
	char *event;		   /* NULL until the trace has begun */
	struct xp_keyset host_ids; /* with several hosts, whose numbers collide: each one's ids */
	struct xp_member_notices notices;
};

/* One recording. */
struct tracing {
	struct drawing *drawing;
	const struct xp_member *member;			 /* or NULL, outside a set */
	const struct xp_time_spans *times;		 /* or NULL for all */
	const struct xp_recorded_event *running, *waits; /* one of them may be NULL */
	struct xp_visitor_options options;
	struct xp_visitor visitor;
	struct xp_trace *trace;
	struct xp_trace_stack stack;
	uint64_t undated_waits;
};

static void drawing_deinit(struct drawing *drawing)
{
	xp_output_file_close(&drawing->file);
	xp_trace_deinit(&drawing->trace);
	free(drawing->event);
	xp_keyset_deinit(&drawing->host_ids);
	xp_member_notices_deinit(&drawing->notices);
}

static void tracing_deinit(struct tracing *tracing)
{
	xp_visitor_deinit(&tracing->visitor);
	xp_vec_deinit(&tracing->stack);
}

static uint32_t bracketed(struct xp_trace *trace, const char *name)
{
	XP_AUTO_FREE char *text = xp_format(*name == '[' ? "%s" : "[%s]", name);

	return xp_strpool_intern(&trace->names, text);
}

/* The indexes of the frame's names, outermost first. Its object stands for unnamed code. */
static void describe(void *context, const struct xp_named_frame *frame, struct xp_buf *out)
{
	struct xp_trace *trace = context;

	for (size_t i = frame->functions.count; i-- > 0;) {
		const char *name = frame->functions.items[i].name;
		const uint32_t index = name ? xp_strpool_intern(&trace->names, name)
					    : bracketed(trace, frame->object_name);

		xp_buf_append(out, &index, sizeof(index));
	}
}

static void take_stack(struct tracing *tracing, enum xp_run_state state)
{
	const struct xp_described_chain *chain =
		xp_visitor_chain(&tracing->visitor, XP_STYLE_SYMBOLS);
	const bool is_unknown = state != XP_STATE_RUNNING &&
				chain->frames.count == 1U + chain->cut &&
				!xp_visitor_link_address(&tracing->visitor, 0);

	tracing->stack.count = 0;
	for (size_t i = is_unknown ? 0 : chain->frames.count; i-- > 0;) {
		const struct xp_description *names = &chain->frames.items[i];

		for (size_t at = 0; at < names->size; at += sizeof(uint32_t))
			xp_vec_push(&tracing->stack, xp_load_u32(names->bytes + at));
	}
	if (state != XP_STATE_RUNNING)
		xp_vec_push(&tracing->stack, bracketed(tracing->trace, xp_run_state_name(state)));
}

static bool has_several_hosts(const struct tracing *tracing)
{
	return tracing->member && tracing->drawing->report->input.set->several_hosts;
}

static uint32_t id_on_host(const struct tracing *tracing, uint32_t id)
{
	return 1 + xp_keyset_intern(&tracing->drawing->host_ids,
				    (uint64_t[]){ xp_pack32(tracing->member->host, id) }, 1);
}

/* The names are copied, as the trace outlasts each of several recordings. */
static void name_thread(const struct tracing *tracing, struct xp_trace_thread *thread,
			const struct xp_thread *process)
{
	struct xp_strpool *names = &tracing->trace->names;
	const char *name = xp_visitor_comm(&tracing->visitor);
	const char *process_name = process->comm ?: name;

	if (!thread->name || strcmp(thread->name, name) != 0)
		thread->name = xp_strpool_copy(names, name);
	if (thread->process_name && !strcmp(thread->process_name, process_name))
		return;
	thread->process_name = xp_strpool_copy(names, process_name);
	if (!has_several_hosts(tracing))
		return;

	XP_AUTO_FREE char *own = xp_format("%s %" PRIu32, process_name, process->pid);
	XP_AUTO_FREE char *label =
		xp_member_label(tracing->drawing->report->input.set, tracing->member, own);

	thread->process_label = xp_strpool_copy(names, label);
}

/* The idle task, and whatever has no id, runs on all CPUs at once: it gets a track for each. */
static struct xp_trace_thread *current_thread(struct tracing *tracing)
{
	const struct xp_resolved_record *current = &tracing->visitor.current;
	const struct xp_sample_head *head = &current->sample.head;
	const struct xp_thread *process = current->state->thread->process;
	struct xp_trace_ids ids = { head->pid == XP_NO_ID ? 0 : head->pid, head->tid };

	if (!head->tid || head->tid == XP_NO_ID)
		ids.tid = XP_TRACE_FIRST_FREE_ID + 1 + (uint16_t)head->cpu;
	if (has_several_hosts(tracing)) {
		ids.pid = id_on_host(tracing, ids.pid);
		ids.tid = id_on_host(tracing, ids.tid);
	}
	struct xp_trace_thread *thread = xp_trace_thread(tracing->trace, ids);

	name_thread(tracing, thread, process);
	return thread;
}

static uint64_t running_length(const struct tracing *tracing, const struct xp_trace_thread *thread,
			       uint64_t period)
{
	const struct xp_attr *attr = &tracing->running->attr;
	const uint64_t time = tracing->visitor.current.sample.head.time;
	const uint64_t pace = attr->freq && attr->sample_freq ? XP_NS_PER_SEC / attr->sample_freq
							      : LONGEST_GUESS_NS;

	if (xp_attr_is_clock(attr))
		return period;
	return tracing->waits ? pace : XP_MIN(pace, time - XP_MIN(time, thread->last_sample));
}

/* A sample stands for the time that led up to it. */
static void draw_running(struct tracing *tracing, uint64_t period)
{
	const struct xp_sample_head *head = &tracing->visitor.current.sample.head;

	if (tracing->times && !xp_time_spans_contain(tracing->times, head->time))
		return;
	/* The idle task runs while the others wait, which is drawn. */
	if (tracing->waits && !head->tid)
		return;
	struct xp_trace_thread *thread = current_thread(tracing);
	const uint64_t length = running_length(tracing, thread, period);

	take_stack(tracing, XP_STATE_RUNNING);
	xp_trace_draw(tracing->trace, thread, &tracing->stack,
		      head->time - XP_MIN(head->time, length), length, length / 2);
	thread->last_sample = head->time;
	thread->last_length = length;
}

/* Running time of less than a period may have had no sample, and need not break the stack. */
static void draw_wait(struct tracing *tracing)
{
	const struct xp_resolved_record *current = &tracing->visitor.current;
	const struct xp_sample_head *head = &current->sample.head;
	const uint64_t begin = head->time - head->period;
	struct xp_time_span always = { 0, UINT64_MAX };
	const struct xp_time_spans all = { .items = &always, .count = 1 };
	const struct xp_time_spans *times = tracing->times ?: &all;
	struct xp_trace_thread *thread = NULL;

	if (!xp_interval_is_dated(head)) {
		tracing->undated_waits += head->period != 0;
		return;
	}
	for (size_t i = xp_time_spans_search(times, begin);
	     i < times->count && times->items[i].start < head->time; i++) {
		const uint64_t start = XP_MAX(begin, times->items[i].start);
		const uint64_t end = XP_MIN(head->time - 1, times->items[i].end) + 1;

		if (!thread) {
			thread = current_thread(tracing);
			take_stack(tracing, xp_interval_run_state(current->event, current->record));
		}
		xp_trace_draw(tracing->trace, thread, &tracing->stack, start, end - start,
			      thread->last_length);
	}
}

static void draw_sample(struct tracing *tracing)
{
	const struct xp_visitor *visitor = &tracing->visitor;

	for (size_t i = 0; i < visitor->period_count; i++) {
		if (visitor->periods[i].event == tracing->waits)
			draw_wait(tracing);
		else if (visitor->periods[i].event == tracing->running)
			draw_running(tracing, visitor->periods[i].period);
	}
}

static bool is_auxiliary(const struct xp_recorded_event *event)
{
	return xp_attr_is(&event->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY) ||
	       !strcmp(event->name, XP_WAKER_EVENT);
}

/* Without --event: time on and off the CPU, as far as it was recorded; or else the first event. */
static void choose_events(struct tracing *tracing, const struct xp_recording *recording,
			  const char *name)
{
	tracing->running = name ? NULL : xp_running_event(recording);
	XP_VEC_FOREACH(event, &recording->events) {
		if (name ? !xp_event_is_called(*event, name) : is_auxiliary(*event))
			continue;
		if (xp_event_is_off_cpu(*event))
			tracing->waits = tracing->waits ?: *event;
		else if (!tracing->running)
			tracing->running = *event;
	}
	if (tracing->waits && tracing->running != xp_running_event(recording))
		tracing->running = NULL;
}

static struct xp_error *check_events(const struct tracing *tracing,
				     const struct xp_recording *recording,
				     struct xp_notices *notices)
{
	const struct xp_report *report = tracing->drawing->report;
	const struct xp_recorded_event *shown = tracing->running ?: tracing->waits;

	if (!shown || !shown->plan.time)
		return xp_error_remedy(xp_error_new("--trace-json needs samples with times"),
				       "record with -T");
	XP_VEC_FOREACH(event, &recording->events)
		if (!report->options->event && *event != tracing->running &&
		    *event != tracing->waits && !is_auxiliary(*event))
			xp_notice(notices,
				  "this shows only the event '%s'; --event chooses another",
				  tracing->options.wall ? XP_WALL_EVENT : shown->name);
	if (tracing->options.wall)
		return report->options->wall
			       ? NULL
			       : xp_wall_init(&(struct xp_wall){ 0 }, recording, notices);
	if (!xp_event_is_time(shown))
		xp_notice(notices,
			  "'%s' is no clock, so widths in the trace are estimates of time, and not "
			  "the report's shares; record with -e cpu-clock for those",
			  shown->name);
	return NULL;
}

static struct xp_error *draw_all(struct tracing *tracing, struct xp_notices *notices)
{
	struct xp_visitor *visitor = &tracing->visitor;

	for (bool more = true; more && !ferror(tracing->trace->stream);) {
		XP_TRY(xp_visitor_read(visitor, &more));
		while (xp_visitor_next(visitor))
			if (visitor->current.record->type == PERF_RECORD_SAMPLE)
				draw_sample(tracing);
	}
	xp_visitor_notices(visitor, notices);
	if (tracing->undated_waits)
		xp_notice(notices, "perf stored its waits without times, so the trace lacks them; "
				   "record with 'xperf record --off-cpu'");
	return NULL;
}

/* The first recording decides which event the trace shows. */
static struct xp_error *begin_event(struct drawing *drawing, const char *event)
{
	if (drawing->event && strcmp(drawing->event, event) != 0)
		return xp_error_new("it has the event '%s', and the trace shows '%s'", event,
				    drawing->event);
	if (drawing->event)
		return NULL;
	XP_TRY(xp_output_file_open(&drawing->file, drawing->report->options->output_path));
	xp_trace_begin(&drawing->trace, drawing->file.stream);
	drawing->event = xp_strdup(event);
	return NULL;
}

/* A member may spell it otherwise than the set does. */
static const char *event_name(const struct tracing *tracing, const struct xp_recording *recording,
			      const struct xp_recorded_event *event)
{
	struct xp_recording *whole = tracing->drawing->report->input.recording;
	XP_AUTO_VEC struct xp_event_indices events = { 0 };

	if (tracing->options.wall)
		return XP_WALL_EVENT;
	if (!tracing->member)
		return event->name;
	xp_recording_merge_description(whole, recording, &events);
	return whole->events.items[events.items[event->index]]->name;
}

static struct xp_error *draw_recording(struct drawing *drawing, const struct xp_input *input,
				       const struct xp_member *member, struct xp_notices *notices)
{
	const struct xp_report_options *options = drawing->report->options;
	const struct xp_strings *hosts = &options->filters.hosts;
	XP_AUTO(tracing_deinit)
	struct tracing tracing = { drawing, member, input->times, .trace = &drawing->trace };

	if (hosts->count && !xp_strings_contain(hosts, input->recording->env.hostname ?: ""))
		return NULL;
	XP_TRY(xp_check_event_name(options->event, input->recording));
	choose_events(&tracing, input->recording, options->event);
	tracing.options = (struct xp_visitor_options){
		.filters = options->filters,
		.max_stack = options->graphs.max_stack,
		.inline_frames =
			options->graphs.no_inline ? XP_INLINE_NEVER : XP_INLINE_WHERE_UNWOUND,
		.wall = tracing.running && tracing.waits,
	};
	XP_TRY(check_events(&tracing, input->recording, notices));
	/* The visitor would keep or drop a whole wait by its end, so times are chosen here. */
	XP_TRY(xp_visitor_init(&tracing.visitor, input->stream, input->symbolizer, NULL,
			       &tracing.options, (struct xp_describer){ describe, tracing.trace }));
	const struct xp_recorded_event *shown = tracing.running ?: tracing.waits;

	xp_visitor_will_need(&tracing.visitor, shown, XP_STYLE_SYMBOLS, true);
	XP_TRY(begin_event(drawing, event_name(&tracing, input->recording, shown)));
	drawing->trace.shift = member ? member->shift_ns : 0;
	return draw_all(&tracing, notices);
}

static bool wants_member(void *drawing, const struct xp_member *member)
{
	return xp_member_meets_times(&((const struct drawing *)drawing)->report->input, member);
}

static struct xp_error *draw_member(void *context, void *input, const struct xp_member *member)
{
	struct drawing *drawing = context;
	const struct xp_report *report = drawing->report;
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };

	XP_TRY(xp_input_open_member(input, &report->input, member));
	XP_TRY(xp_member_choose_times(input, &report->input, member, &report->options->times,
				      &notices));
	XP_TRY(draw_recording(drawing, input, member, &notices));
	xp_input_set_add_polls(report->input.set, input, member);
	xp_member_notices_add(&drawing->notices, member, &notices);
	return NULL;
}

/* In turn, as a thread's slices go on from one file of a series to the next. */
static struct xp_error *draw_set(struct drawing *drawing, struct xp_notices *notices)
{
	struct xp_input *input = &drawing->report->input;

	XP_TRY(xp_input_need_clock(input, notices));
	XP_TRY(xp_guard_output(drawing->report->options->output_path, XP_OVERWRITE_PLAIN));
	XP_TRY(xp_input_set_read(input->set,
				 &(struct xp_member_steps){ .context = drawing,
							    .state_size = sizeof(*input),
							    .in_turn = true,
							    .wants = wants_member,
							    .read = draw_member,
							    .release = xp_input_release }));
	xp_input_set_notices(input->set, notices);
	xp_member_notices_tell(&drawing->notices, notices);
	return NULL;
}

static struct xp_error *write_trace(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_input *input = &report->input;
	const struct xp_file_log *log = &input->recording->file_log;
	XP_AUTO(drawing_deinit) struct drawing drawing = { .report = report };
	struct xp_trace *trace = &drawing.trace;

	XP_TRY(input->set ? draw_set(&drawing, notices)
			  : draw_recording(&drawing, input, NULL, notices));
	if (trace->longest_delay > TOLERATED_DELAY_NS)
		xp_notice(
			notices,
			"some stacks are drawn up to %.0f ms late, as a thread's samples and waits "
			"overlap; their lengths are right",
			(double)trace->longest_delay / XP_NS_PER_MS);
	if (!drawing.event || (!trace->threads.count && !log->polls.count))
		return xp_error_new("there are no samples to write to %s",
				    report->options->output_path);
	if (!trace->threads.count)
		xp_notice(notices, "there are no samples to draw, so the trace has only the files");
	xp_trace_files(trace, log, input->times);
	xp_trace_end(trace, drawing.event);
	return xp_output_file_commit(&drawing.file);
}

/* These weigh or choose samples by what only a profile's sums know. */
static struct xp_error *check_options(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const char *rival = options->critical_path	    ? "--critical-path"
			    : options->latency		    ? "--latency"
			    : options->parallelism	    ? "--parallelism"
			    : options->branches		    ? "-b"
			    : options->memory.enabled	    ? "a memory profile"
			    : options->graphs.exclude_other ? "-x"
							    : NULL;

	(void)notices;
	if (!rival)
		return NULL;
	return xp_error_remedy(
		xp_error_new("--trace-json draws samples by time, and does not go with %s", rival),
		"leave that out, or use --html");
}

const struct xp_report_format xp_trace_format = {
	.shape = XP_SHAPE_STACKS,
	.writes_file = true,
	.reads_samples = true,
	.prepare = check_options,
	.write = write_trace,
};
