#include "cmd/trace/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "xperf/base/text.h"
#include "xperf/system/sysfs.h"

/* Being mounted is not enough: by default only root may look inside. */
static bool find_signatures(struct xp_trace_feed *feed)
{
	if (!xp_succeeded(xp_tracefs_find_mounted(&feed->tracefs)))
		return false;
	XP_AUTO_FREE char *directory = xp_format("%s/events/syscalls", feed->tracefs);

	return !faccessat(AT_FDCWD, directory, X_OK, AT_EACCESS);
}

void xp_trace_feed_init(struct xp_trace_feed *feed, const struct xp_trace_command_options *options,
			struct xp_notices *notices)
{
	*feed = (struct xp_trace_feed){ .options = options,
					.notices = notices,
					.trace_options = options->trace };
}

struct xp_error *xp_trace_feed_open(struct xp_trace_feed *feed, const struct xp_file_log *files)
{
	const struct xp_trace_command_options *options = feed->options;
	struct xp_stream *stream = feed->input.stream;

	if (!find_signatures(feed) && !stream->live && !options->only_summary)
		xp_notice(feed->notices, "arguments are shown raw, as tracefs, which "
					 "describes them, cannot be read");
	feed->trace_options.tracefs = feed->tracefs;
	feed->trace_options.show = options->only_summary ? NULL : xp_trace_printer_show;
	feed->trace_options.context = &feed->printer;
	xp_sequence_init(&feed->sequence,
			 xp_machine_create(stream->recording, feed->input.symbolizer), stream);
	XP_TRY(xp_trace_create(&feed->trace_options, stream->recording, feed->sequence.machine,
			       &feed->trace));
	xp_trace_enable_traceevent(feed->trace, stream->live, feed->notices);
	XP_VEC_FOREACH(id, &options->ignored_ids) {
		uint64_t number;

		if (xp_parse_u64(*id, &number))
			xp_trace_ignore(feed->trace, (uint32_t)number);
	}
	return xp_trace_printer_open(&feed->printer, options, feed->sequence.machine, files,
				     feed->trace);
}

void xp_trace_feed_deinit(struct xp_trace_feed *feed)
{
	xp_trace_printer_deinit(&feed->printer);
	xp_trace_destroy(feed->trace);
	xp_sequence_deinit(&feed->sequence);
	xp_machine_destroy(feed->sequence.machine);
	xp_input_close(&feed->input);
	free(feed->tracefs);
}

void xp_trace_feed_take_ready(struct xp_trace_feed *feed)
{
	struct xp_resolved_record current = { 0 };

	while (!xp_trace_printer_is_full(&feed->printer) &&
	       xp_sequence_take(&feed->sequence, &current))
		xp_trace_add(feed->trace, &current);
}

/* A reader that has had enough, such as head, is no failure. */
struct xp_error *xp_trace_feed_flush(struct xp_trace_feed *feed, uint64_t time, bool *goes_on)
{
	XP_AUTO_ERROR struct xp_error *error = xp_trace_printer_flush(&feed->printer, time);

	*goes_on = !error && !xp_trace_printer_is_full(&feed->printer);
	return error && error->code != EPIPE ? XP_TAKE(error) : NULL;
}

struct xp_error *xp_trace_feed_conclude(struct xp_trace_feed *feed, uint64_t lost)
{
	bool goes_on;

	xp_trace_finish(feed->trace);
	XP_TRY(xp_trace_feed_flush(feed, UINT64_MAX, &goes_on));
	if (feed->options->with_summary)
		xp_trace_print_summary(&feed->printer, lost,
				       !feed->sequence.stream->recording->incomplete);
	xp_trace_notices(feed->trace, feed->notices);
	return xp_trace_feed_flush(feed, UINT64_MAX, &goes_on);
}
