#include "view/reading.h"

#include "output/progress.h"

struct xp_error *xp_read_accesses(struct xp_profile *profile, bool shows_progress,
				  xp_access_visitor *visit, void *context,
				  struct xp_notices *notices)
{
	XP_AUTO(xp_progress_end) struct xp_progress progress = { .label = "Reading samples" };
	const struct xp_stream *stream = profile->replay.stream;

	for (bool more = true; more;) {
		XP_TRY(visit ? xp_accesses_step(profile, visit, context, &more)
			     : xp_profile_step(profile, &more));
		if (shows_progress)
			xp_progress_update(&progress, stream->bytes_read, stream->bytes_total);
	}
	xp_recording_notices(profile->recording, notices);
	xp_profile_notices(profile, notices);
	return NULL;
}

struct xp_error *xp_read_sums(struct xp_profile *profile, struct xp_notices *notices)
{
	return xp_read_accesses(profile, true, NULL, NULL, notices);
}
