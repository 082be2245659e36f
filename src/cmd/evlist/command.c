#include <inttypes.h>

#include "cli/input.h"
#include "output/attr.h"
#include "output/escape.h"
#include "output/header.h"

struct view {
	bool verbose, frequency, groups;
};

static void print_event(const struct xp_recording *recording, const struct xp_recorded_event *event,
			const struct view *view)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };

	if (view->groups)
		xp_format_group(&line, recording, event);
	else
		xp_buf_puts(&line, event->name);
	if (view->verbose) {
		xp_buf_puts(&line, ": ");
		xp_format_attr(&line, &event->attr, ": ");
	} else if (view->frequency) {
		xp_buf_printf(&line, ": sample_%s=%" PRIu64, event->attr.freq ? "freq" : "period",
			      event->attr.sample_period);
	}
	xp_print_escaped(stdout, "%s", line.data);
}

/* A pipe may add or rename an event at any point, and its writer must not get SIGPIPE. */
static struct xp_error *drain(struct xp_stream *stream)
{
	for (const struct xp_batch *batch;; stream->release(stream, batch)) {
		XP_TRY(stream->next(stream, &batch));
		if (!batch)
			return NULL;
	}
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };
	struct xp_input_options input_options = { 0 };
	struct view view = { 0 };
	const struct xp_option options[] = {
		XP_OPT_INPUT(&input_options),
		XP_OPT_FLAG('v', "verbose", &view.verbose, "show each event's attribute"),
		XP_OPT_FLAG('F', "freq", &view.frequency, "show the sampling frequency or period"),
		XP_OPT_FLAG('g', "group", &view.groups, "show each group on one line"),
		XP_OPT_REFUSED(0, "trace-fields",
			       "a tracepoint's fields are in events/SYSTEM/NAME/format in tracefs"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_NONE, invocation));
	XP_TRY(xp_input_open_records(&input, &input_options));

	const struct xp_recording *recording = input.recording;

	if (recording->file.pipe)
		XP_TRY(drain(input.stream));
	XP_VEC_FOREACH(event, &recording->events)
		if (!view.groups || (*event)->leader == (*event)->index)
			print_event(recording, *event, &view);
	xp_recording_notices(recording, &invocation->notices);
	return NULL;
}

const struct xp_command xp_command_evlist = {
	.name = "evlist",
	.summary = "List the events in a recording",
	.usage = "[OPTIONS]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
