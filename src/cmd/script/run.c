#include <errno.h>
#include <inttypes.h>

#include "cmd/script/script.h"
#include "output/header.h"
#include "output/pager.h"
#include "view/dump.h"

enum {
	LONGEST_DUMP_NAME = 128,
};

void xp_script_deinit(struct xp_script *script)
{
	XP_VEC_FOREACH(layout, &script->layouts) {
		xp_buf_deinit(&layout->label);
		xp_output_file_close(&layout->dump);
		free(layout->dump_path);
	}
	xp_vec_deinit(&script->layouts);
	xp_buf_deinit(&script->out);
	xp_buf_deinit(&script->scratch);
	xp_buf_deinit(&script->period.text);
	for (size_t i = 0; i < XP_ARRAY_SIZE(script->tasks); i++)
		xp_buf_deinit(&script->tasks[i].text);
	XP_VEC_FOREACH(text, &script->data_sources)
		free(*text);
	xp_map_deinit(&script->data_sources);
	xp_payloads_destroy(script->payloads);
	xp_visitor_deinit(&script->visitor);
	xp_input_close(&script->input);
	xp_raw_dump_deinit(&script->dump);
}

/* A pipe may bring events, better names for them and the architecture after its start. */
void xp_script_plan_layouts(struct xp_script *script)
{
	const struct xp_script_options *options = script->options;
	size_t name_width = 0;

	XP_VEC_FOREACH(event, &script->recording->events)
		name_width = XP_MAX(name_width, strlen((*event)->name));
	script->arch = xp_arch_of_uname(script->recording->env.arch ?: "");
	xp_vec_resize(&script->layouts, script->recording->events.count);
	XP_VEC_FOREACH(event, &script->recording->events) {
		struct xp_script_layout *layout = &script->layouts.items[(*event)->index];

		layout->event = *event;
		layout->fields = xp_script_fields_of(&options->fields, *event, options->json);
		layout->chosen = layout->fields &&
				 (!options->event || xp_event_is_called(*event, options->event));
		layout->with_chain = layout->fields & XP_SHOW_IP && xp_event_has_chains(*event) &&
				     !options->hide_chains;
		xp_buf_resize(&layout->label, 0);
		xp_put_name(&layout->label, (*event)->name, name_width);
		xp_buf_puts(&layout->label, ": ");
		layout->own_style = xp_script_style(
			layout->fields,
			options->json || layout->fields & (XP_SHOW_DSOFF | XP_SHOW_SRCLINE)
				? XP_FORM_OWN
				: XP_FORM_FUNCTION);
		layout->link_style = xp_script_style(layout->fields, XP_FORM_LINK);
		if (script->visitor.machine)
			xp_visitor_will_need(&script->visitor, *event,
					     xp_script_style(layout->fields, XP_FORM_BRANCH),
					     layout->with_chain);
	}
}

/* The name comes from the recording: it must lead to no other directory or event's file. */
static char *dump_path(const struct xp_script *script, const struct xp_recorded_event *event)
{
	const char *input = strcmp(script->input.path, "-") != 0 ? script->input.path : "perf.data";
	XP_AUTO_FREE char *name = xp_strndup(event->name, LONGEST_DUMP_NAME);

	for (char *at = name; *at; at++)
		if (*at == '/' || (uint8_t)*at < ' ')
			*at = '_';
	XP_AUTO_FREE char *path = xp_format("%s.%s.dump", input, name);

	XP_VEC_FOREACH(other, &script->layouts)
		if (other->dump_path && !strcmp(other->dump_path, path))
			return xp_format("%s.%" PRIu32, path, event->index);
	return XP_TAKE(path);
}

void xp_script_put_sample(struct xp_script *script, struct xp_script_layout *layout,
			  uint64_t period)
{
	(script->options->json ? xp_script_sample_json : xp_script_sample_text)(script, layout,
										period);
}

static struct xp_error *list_as(struct xp_script *script, const struct xp_recorded_event *event,
				uint64_t period)
{
	struct xp_script_layout *layout = &script->layouts.items[event->index];
	const size_t start = script->out.size;

	if (!layout->chosen)
		return NULL;
	script->samples_listed++;
	if (xp_script_hand_over(script, layout))
		return NULL;
	xp_script_put_sample(script, layout, period);
	if (!script->options->per_event)
		return NULL;
	if (!layout->dump_path) {
		layout->dump_path = dump_path(script, event);
		XP_TRY(xp_output_file_open(&layout->dump, layout->dump_path));
	}
	layout->samples_dumped++;
	fwrite(script->out.data + start, 1, script->out.size - start, layout->dump.stream);
	xp_buf_resize(&script->out, start);
	return NULL;
}

/* Follows --switch-on and --switch-off: call once for each sample. */
static bool is_switched_on(struct xp_script *script, const struct xp_recorded_event *event)
{
	const struct xp_script_options *options = script->options;
	const char *trigger = script->switched_off ? options->switch_on : options->switch_off;

	if (!trigger || !xp_event_is_called(event, trigger))
		return !script->switched_off;
	script->switched_off = !script->switched_off;
	return options->show_on_off;
}

static struct xp_error *list_sample(struct xp_script *script)
{
	const struct xp_visitor *visitor = &script->visitor;

	if (!is_switched_on(script, visitor->current.event))
		return NULL;
	for (size_t i = 0; i < visitor->period_count; i++)
		XP_TRY(list_as(script, visitor->periods[i].event, visitor->periods[i].period));
	return NULL;
}

static void list_record(struct xp_script *script)
{
	const struct xp_resolved_record *current = &script->visitor.current;

	if (xp_script_shows_record(script->options, current->record->type) && script->layouts.count)
		xp_script_put_record(
			script, &script->layouts.items[current->event ? current->event->index : 0]);
}

/* A round has no time, so it is listed after the records that it released from the queue. */
static void list_rounds(struct xp_script *script)
{
	const uint64_t read = script->recording->record_counts[XP_RECORD_FINISHED_ROUND];

	for (; script->options->show_rounds && script->rounds_listed < read;
	     script->rounds_listed++) {
		if (!script->options->json) {
			xp_buf_puts(&script->out, "PERF_RECORD_FINISHED_ROUND\n");
			continue;
		}
		xp_json_begin_object(&script->json, NULL);
		xp_json_string(&script->json, "type", "round");
		xp_json_end_object(&script->json);
	}
}

struct xp_error *xp_script_list_current(struct xp_script *script)
{
	if (script->options->show_files)
		xp_script_put_polls(script, script->visitor.current.sample.head.time);
	if (script->options->dump)
		xp_raw_dump_record(&script->dump, script->visitor.machine,
				   &script->visitor.current);
	if (script->visitor.current.record->type == PERF_RECORD_SAMPLE)
		return list_sample(script);
	list_record(script);
	return NULL;
}

void xp_script_list_pause(struct xp_script *script, bool ended)
{
	/* The last record may be one that the filters left out. */
	if (script->options->show_files)
		xp_script_put_polls(script, script->visitor.current.sample.head.time);
	list_rounds(script);
	if (script->options->show_files && ended)
		xp_script_put_polls(script, UINT64_MAX);
}

static void explain(const struct xp_script *script, struct xp_notices *notices)
{
	xp_visitor_notices(&script->visitor, notices);
	if (script->damaged_payloads)
		xp_notice(notices, "%" PRIu64 " payloads do not fit the format of their tracepoint",
			  script->damaged_payloads);
	if (script->options->show_files && !script->recording->file_log.series.count)
		xp_notice(notices, "the recording polled no file; record with -f or -F");
	if (script->recording->record_counts[XP_RECORD_AUXTRACE])
		xp_notice(notices,
			  "the recording's hardware trace is left out; it needs perf's decoder");
	if (!script->visitor.samples_read)
		xp_notice(notices, "the recording has no samples");
	else if (!script->samples_listed)
		xp_notice(notices,
			  "no sample passes the filters given, or has the fields asked for");
}

static struct xp_error *list_all(struct xp_script *script)
{
	XP_TRY(xp_script_list_records(script));
	explain(script, script->notices);
	XP_VEC_FOREACH(layout, &script->layouts) {
		if (!layout->dump_path)
			continue;
		XP_TRY(xp_output_file_commit(&layout->dump));
		xp_notice(script->notices, "wrote %s (%" PRIu64 " samples)", layout->dump_path,
			  layout->samples_dumped);
	}
	return NULL;
}

static struct xp_error *prepare(struct xp_script *script)
{
	const struct xp_script_options *options = script->options;
	struct xp_input *input = &script->input;
	const struct xp_recording *recording = input->stream->recording;

	XP_TRY(xp_script_check_fields(&options->fields, recording));
	XP_TRY(xp_check_event_name(options->event, recording));
	XP_TRY(xp_check_event_name(options->switch_on, recording));
	XP_TRY(xp_check_event_name(options->switch_off, recording));
	if (options->dump)
		xp_raw_dump_init(&script->dump, xp_reader_pipeline(input->file.reader), input->path,
				 &script->out);
	XP_TRY(xp_input_choose_times(input, &options->times, script->notices));
	script->switched_off = options->switch_on;
	script->recording = recording;
	script->json = xp_json_to_buffer(&script->out);
	return xp_visitor_init(&script->visitor, input->stream, input->symbolizer, input->times,
			       &options->samples,
			       (struct xp_describer){ xp_script_describe, script });
}

struct xp_error *xp_script_run(const struct xp_script_options *options, struct xp_notices *notices)
{
	XP_AUTO(xp_script_deinit)
	struct xp_script script = { .options = options, .notices = notices };
	const bool describes = options->header || options->header_only;

	if (describes && options->json)
		return xp_error_remedy(xp_error_new("the header is text only"),
				       "leave out --json or the header");
	if (options->dump && options->json)
		return xp_error_remedy(xp_error_new("the dump of -D is text only"),
				       "with --json, --show-all-events lists the records");
	XP_TRY(xp_input_open(&script.input, &options->input));

	const bool has_counts = script.input.recording->file.counts_only;

	if (!options->header_only && !has_counts)
		XP_TRY(prepare(&script));
	xp_pager_start();
	if (describes)
		xp_print_header(stdout, script.input.recording, options->detailed_header);
	if (options->header_only)
		return NULL;
	if (has_counts)
		return options->dump ? xp_report_dump(&script.input, notices)
				     : xp_script_list_counts(&script);
	fflush(stdout);
	XP_AUTO_ERROR struct xp_error *error = list_all(&script);

	/* Whoever reads has seen enough. This is reached where SIGPIPE is ignored. */
	if (!error || error->code != EPIPE)
		return XP_TAKE(error);
	clearerr(stdout);
	return NULL;
}
