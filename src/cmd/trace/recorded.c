/* Feeds a trace from a recording. */
#include "cmd/trace/feed.h"
#include "cmd/trace/run.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/text.h"

static struct xp_error *check_recording(const struct xp_input *input)
{
	XP_VEC_FOREACH(event, &input->stream->recording->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			return NULL;
	return xp_error_remedy(xp_error_new("%s has no system calls or tracepoints", input->path),
			       "record them with 'xperf trace record'");
}

static struct xp_error *check_names(const struct xp_input *input,
				    const struct xp_call_selection *selection)
{
	const char *arch = input->stream->recording->env.arch;

	XP_VEC_FOREACH(pattern, &selection->patterns)
		if (arch && !xp_syscall_names_suit(arch) && !xp_skip_prefix(*pattern, "syscall_"))
			return xp_error_remedy(
				xp_error_new(
					"-e %s: %s was recorded on another architecture, whose "
					"calls have no names here",
					*pattern, input->path),
				"choose them as syscall_NUMBER, or use an xperf built for %s",
				arch);
	return NULL;
}

struct xp_error *xp_trace_recording(const struct xp_trace_command_options *options,
				    struct xp_invocation *invocation)
{
	XP_AUTO(xp_trace_feed_deinit) struct xp_trace_feed feed = { 0 };
	struct xp_input *input = &feed.input;

	xp_trace_feed_init(&feed, options, &invocation->notices);
	XP_TRY(xp_input_open(input, &options->input));
	XP_TRY(check_recording(input));
	XP_TRY(check_names(input, &options->trace.selection));
	XP_TRY(xp_trace_feed_open(&feed, &input->stream->recording->file_log));
	for (bool more = true, goes_on = true; more && goes_on;) {
		XP_TRY(xp_sequence_read(&feed.sequence, &more));
		xp_trace_feed_take_ready(&feed);
		XP_TRY(xp_trace_feed_flush(&feed, xp_trace_shown_until(feed.trace), &goes_on));
	}
	xp_sequence_notices(&feed.sequence, &invocation->notices);
	return xp_trace_feed_conclude(&feed, xp_losses_total(&feed.sequence.machine->losses));
}
