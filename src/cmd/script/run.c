#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cmd/script/choice.h"
#include "cmd/script/dumps.h"
#include "output/header.h"
#include "output/pager.h"
#include "xperf/arch/arch.h"
#include "xperf/base/io.h"
#include "xperf/data/deltas.h"
#include "xperf/hist/flaws.h"

enum {
	FLUSH_SIZE = 64 << 10
};

struct run {
	struct xp_input input;
	struct xp_script script;
	struct xp_script_choice choice;
	struct xp_deltas deltas;
	struct xp_dumps dumps;
	uint64_t samples_read, samples_listed, rounds_listed;
	size_t symbol_messages;
};

static void run_deinit(struct run *run)
{
	struct xp_script *script = &run->script;

	XP_VEC_FOREACH(layout, &script->layouts)
		xp_buf_deinit(&layout->label);
	xp_vec_deinit(&script->layouts);
	xp_buf_deinit(&script->out);
	xp_buf_deinit(&script->scratch);
	for (size_t i = 0; i < XP_ARRAY_SIZE(script->tasks); i++)
		xp_buf_deinit(&script->tasks[i].text);
	xp_keyset_deinit(&script->sources);
	xp_strings_deinit(&script->source_texts);
	xp_vec_deinit(&script->unnamed);
	xp_payloads_destroy(script->payloads);
	xp_data_places_deinit(&script->data_places);
	xp_chain_deinit(&script->chain);
	xp_sites_deinit(&script->sites);
	xp_order_deinit(&script->sequence.order);
	xp_machine_destroy(script->machine);
	xp_script_choice_deinit(&run->choice);
	xp_deltas_deinit(&run->deltas);
	xp_dumps_deinit(&run->dumps);
	xp_input_close(&run->input);
}

static void expect_questions(struct xp_script *script, const struct xp_script_layout *layout)
{
	const enum xp_chain_source source = xp_event_chain_source(layout->event);
	const enum xp_choice choice = script->settings->inline_frames;
	const bool unwound = source == XP_CHAINS_STACK_COPIES || source == XP_CHAINS_UNWOUND;
	struct xp_machine *machine = script->machine;

	machine->wants_names |= (layout->fields & (XP_SHOW_SYM | XP_SHOW_BRSTACKSYM)) != 0;
	machine->wants_lines |= layout->with_chain && source == XP_CHAINS_STACK_COPIES;
	machine->wants_inlined |=
		layout->fields & XP_SHOW_SRCLINE ||
		(layout->with_chain && (choice == XP_UNCHOSEN ? unwound : choice == XP_CHOSEN_YES));
}

/* A pipe may bring events, better names for them and the architecture after its start. */
static void plan_layouts(struct xp_script *script)
{
	const struct xp_script_settings *settings = script->settings;
	size_t name_width = 0;

	XP_VEC_FOREACH(event, &script->recording->events)
		name_width = XP_MAX(name_width, strlen((*event)->name));
	script->arch = xp_arch_of_uname(script->recording->env.arch ?: "");
	xp_vec_resize(&script->layouts, script->recording->events.count);
	XP_VEC_FOREACH(event, &script->recording->events) {
		struct xp_script_layout *layout = &script->layouts.items[(*event)->index];

		layout->event = *event;
		layout->fields = xp_script_fields_of(&settings->fields, *event, settings->json);
		layout->chosen = layout->fields &&
				 (!settings->event || xp_event_is_called(*event, settings->event));
		layout->with_chain = layout->fields & XP_SHOW_IP && xp_event_has_chains(*event) &&
				     !settings->hide_chains;
		xp_buf_resize(&layout->label, 0);
		xp_put_name(&layout->label, (*event)->name, name_width);
		xp_put(&layout->label, ": ");
		expect_questions(script, layout);
	}
}

static bool is_in_time(const struct xp_script *script)
{
	const struct xp_time_spans *times = script->input->times;

	return !times || xp_time_spans_contain(times, script->moment.sample.head.time);
}

static struct xp_error *list_as(struct run *run, const struct xp_recorded_event *event,
				uint64_t period)
{
	struct xp_script *script = &run->script;
	struct xp_script_layout *layout = &script->layouts.items[event->index];
	const size_t start = script->out.size;

	if (!layout->chosen)
		return NULL;
	run->samples_listed++;
	xp_script_expect_code(script, layout);
	(script->settings->json ? xp_script_sample_json : xp_script_sample_text)(script, layout,
										 period);
	if (!script->settings->per_event)
		return NULL;
	XP_TRY(xp_dumps_write(&run->dumps, run->input.path, event, script->out.data + start,
			      script->out.size - start));
	xp_buf_resize(&script->out, start);
	return NULL;
}

static struct xp_error *list_sample(struct run *run)
{
	struct xp_script *script = &run->script;
	const struct xp_moment *moment = &script->moment;
	const bool has_values = moment->event->plan.sample_type & PERF_SAMPLE_READ;

	run->samples_read++;
	if (has_values &&
	    !xp_deltas_take(&run->deltas, script->recording, moment->event, moment->record)) {
		script->machine->losses.damaged++;
		return NULL;
	}
	if (!is_in_time(script) || !xp_script_chooses_cpu(&run->choice, script) ||
	    !xp_script_chooses_task(script) || !xp_script_chooses_code(&run->choice, script) ||
	    !xp_script_is_switched_on(&run->choice, script->settings, moment->event))
		return NULL;
	if (!has_values)
		return list_as(run, moment->event, moment->sample.head.period);
	XP_VEC_FOREACH(delta, &run->deltas.moved)
		XP_TRY(list_as(run, delta->event, delta->period));
	return NULL;
}

/* Names and mappings explain later samples, so most filters leave them in. */
static void list_record(struct run *run)
{
	struct xp_script *script = &run->script;
	const struct xp_moment *moment = &script->moment;
	const uint32_t type = moment->record->type;
	const bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;

	if (!xp_script_shows_record(script->settings, type) || !script->layouts.count)
		return;
	if (moment->sample.head.time && !xp_script_chooses_cpu(&run->choice, script))
		return;
	if (is_switch && !(is_in_time(script) && xp_script_chooses_task(script)))
		return;
	xp_script_put_record(script,
			     &script->layouts.items[moment->event ? moment->event->index : 0]);
}

/* A round has no time, so it follows the records that reading it has let out. */
static void list_rounds(struct run *run)
{
	struct xp_script *script = &run->script;
	const uint64_t read = script->recording->record_counts[XP_RECORD_FINISHED_ROUND];

	for (; script->settings->show_rounds && run->rounds_listed < read; run->rounds_listed++) {
		if (!script->settings->json) {
			xp_put(&script->out, "PERF_RECORD_FINISHED_ROUND\n");
			continue;
		}
		xp_json_begin_object(&script->json, NULL);
		xp_json_string(&script->json, "type", "round");
		xp_json_end_object(&script->json);
	}
}

static struct xp_error *flush(struct xp_buf *out)
{
	XP_TRY(xp_write_all(STDOUT_FILENO, "standard output", xp_buf_text(out), out->size));
	xp_buf_resize(out, 0);
	return NULL;
}

static struct xp_error *list_ripe(struct run *run)
{
	struct xp_script *script = &run->script;

	plan_layouts(script);
	if (run->symbol_messages != script->recording->symbols.all.count)
		xp_sites_forget(&script->sites);
	run->symbol_messages = script->recording->symbols.all.count;
	while (xp_sequence_take(&script->sequence, &script->moment)) {
		if (script->settings->show_files)
			xp_script_put_polls(script, script->moment.sample.head.time);
		if (script->moment.record->type == PERF_RECORD_SAMPLE)
			XP_TRY(list_sample(run));
		else
			list_record(run);
		if (script->out.size >= FLUSH_SIZE)
			XP_TRY(flush(&script->out));
	}
	list_rounds(run);
	return flush(&script->out);
}

static void explain(const struct run *run, struct xp_notices *notices)
{
	const struct xp_script *script = &run->script;

	script->machine->losses.unknown_ids += run->deltas.unknown_ids;
	xp_sequence_notices(&script->sequence, notices);
	xp_explain_unnamed(&script->flaws, &script->machine->objects, script->unnamed.items,
			   script->unnamed.count, notices);
	xp_explain_stacks(&script->flaws, script->chain_source, false, notices);
	if (script->damaged_payloads)
		xp_notice(notices, "%" PRIu64 " payloads do not fit the format of their tracepoint",
			  script->damaged_payloads);
	if (script->settings->show_files && !script->recording->file_log.series.count)
		xp_notice(notices, "the recording polled no file; record with -f or -F");
	if (script->recording->record_counts[XP_RECORD_AUXTRACE])
		xp_notice(notices,
			  "the recording's hardware trace is left out; it needs perf's decoder");
	if (!run->samples_read)
		xp_notice(notices, "the recording has no samples");
	else if (!run->samples_listed)
		xp_notice(notices,
			  "no sample passes the filters given, or has the fields asked for");
}

static struct xp_error *list_all(struct run *run)
{
	struct xp_script *script = &run->script;

	for (bool more = true; more;) {
		XP_TRY(xp_order_read(&script->sequence.order, &more));
		XP_TRY(list_ripe(run));
	}
	if (script->settings->show_files)
		xp_script_put_polls(script, UINT64_MAX);
	XP_TRY(flush(&script->out));
	explain(run, script->notices);
	return xp_dumps_finish(&run->dumps, script->notices);
}

static struct xp_error *prepare(struct run *run, struct xp_script_settings *settings,
				struct xp_notices *notices)
{
	struct xp_input *input = &run->input;
	const struct xp_recording *recording = input->stream->recording;

	XP_TRY(xp_check_holds_samples(recording));
	XP_TRY(xp_script_check_fields(&settings->fields, recording));
	XP_TRY(xp_script_choice_init(&run->choice, settings, recording));
	XP_TRY(xp_input_choose_times(input, &settings->times, notices));
	struct xp_machine *machine = xp_machine_create(recording, input->symbolizer);

	run->script = (struct xp_script){
		.settings = settings,
		.input = input,
		.recording = recording,
		.notices = notices,
		.json = xp_json_to_buffer(&run->script.out),
		.sequence = { .order.stream = input->stream, .machine = machine },
		.machine = machine,
		.sites = { .settings = settings, .objects = &machine->objects },
		.chain = { .machine = machine, .max_depth = (size_t)settings->max_stack },
		.data_places = { .machine = machine },
	};
	return NULL;
}

struct xp_error *xp_script_run(struct xp_script_settings *settings, struct xp_notices *notices)
{
	XP_AUTO(run_deinit) struct run run = { 0 };
	const bool describes = settings->header || settings->header_only;

	if (describes && settings->json)
		return xp_error_remedy(xp_error_new("the header is text only"),
				       "leave out --json or the header");
	/* A pipe or a pager may keep it running while binaries are replaced. */
	settings->input.symbols.copy_names = true;
	XP_TRY(xp_input_open(&run.input, &settings->input));
	if (!settings->header_only)
		XP_TRY(prepare(&run, settings, notices));
	xp_pager_start();
	if (describes)
		xp_print_header(stdout, run.input.recording, settings->detailed_header);
	if (settings->header_only)
		return NULL;
	fflush(stdout);
	XP_AUTO_ERROR struct xp_error *error = list_all(&run);

	/* Whoever reads has seen enough. This is reached where SIGPIPE is ignored. */
	if (!error || error->code != EPIPE)
		return XP_TAKE(error);
	clearerr(stdout);
	return NULL;
}
