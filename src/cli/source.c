#include "cli/source.h"

#include "output/progress.h"

struct xp_error *xp_source_open(struct xp_source *source)
{
	XP_TRY(xp_symbolizer_create(&source->symbols, &source->symbolizer));
	return xp_input_open(&source->input);
}

void xp_source_close(struct xp_source *source)
{
	xp_symbolizer_destroy(XP_TAKE(source->symbolizer));
	xp_input_close(&source->input);
}

struct xp_error *xp_source_sum(struct xp_source *source, struct xp_profile *profile,
			       struct xp_notices *notices)
{
	XP_AUTO(xp_progress_end) struct xp_progress progress = { .label = "Reading samples" };
	const struct xp_stream *stream = source->input.stream;

	for (bool more = true; more;) {
		XP_TRY(xp_profile_step(profile, &more));
		xp_progress_update(&progress, stream->bytes_read, stream->bytes_total);
	}
	xp_recording_notices(profile->recording, notices);
	xp_profile_notices(profile, notices);
	return NULL;
}
