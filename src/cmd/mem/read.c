#include "cmd/mem/read.h"

#include "output/progress.h"

struct xp_error *xp_read_accesses(struct xp_profile *profile, const char *label,
				  xp_access_visitor *visit, void *context,
				  struct xp_notices *notices)
{
	XP_AUTO(xp_progress_end) struct xp_progress progress = { .label = label };
	const struct xp_stream *stream = profile->replay.stream;

	for (bool more = true; more;) {
		XP_TRY(xp_accesses_step(profile, visit, context, &more));
		if (label)
			xp_progress_update(&progress, stream->bytes_read, stream->bytes_total);
	}
	xp_recording_notices(profile->recording, notices);
	xp_profile_notices(profile, notices);
	return NULL;
}
