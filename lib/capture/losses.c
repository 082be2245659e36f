#include <inttypes.h>

#include "xperf/capture/capture.h"

/* Rings that held only a part of what came need to grow by its inverse, with room to spare. */
static char *suggest_size(const struct xp_capture_totals *totals)
{
	const uint64_t kept = totals->records - XP_MIN(totals->lost, totals->records);
	const double needed = 2.0 * (double)totals->ring_bytes * (double)totals->records /
			      (double)XP_MAX(kept, 1);
	uint64_t bytes = totals->ring_bytes;

	while ((double)bytes < needed && bytes < XP_RING_BYTES_MAX)
		bytes *= 2;
	if (bytes == totals->ring_bytes)
		return xp_strdup("");
	return xp_format("raise -m to %" PRIu64 "%s, or ", bytes >> (bytes >> 20 ? 20 : 10),
			 bytes >> 20 ? "M" : "K");
}

void xp_capture_notice_losses(const struct xp_capture *capture, const char *what, const char *fewer,
			      struct xp_notices *notices)
{
	const struct xp_capture_totals totals = xp_capture_totals(capture);
	const double percent = 100.0 / (double)XP_MAX(totals.records, 1);
	XP_AUTO_FREE char *larger = suggest_size(&totals);

	if (totals.lost && totals.ring_filled)
		xp_notice(notices,
			  "lost %" PRIu64 " %s (%.1f%%) to full ring buffers of %" PRIu64
			  " KiB; %s%s",
			  totals.lost, what, percent * (double)totals.lost,
			  totals.ring_bytes / 1024, larger, fewer);
	else if (totals.lost)
		xp_notice(notices,
			  "lost %" PRIu64 " %s (%.1f%%) although the ring buffers had room: the "
			  "kernel did not keep up; %s",
			  totals.lost, what, percent * (double)totals.lost, fewer);
	if (totals.dropped)
		xp_notice(notices, "the hardware lost %" PRIu64 " samples (%.1f%%)", totals.dropped,
			  percent * (double)totals.dropped);
	if (totals.throttles)
		xp_notice(notices,
			  "the kernel throttled sampling %" PRIu64 " times, so some samples were "
			  "never taken; %s",
			  totals.throttles, fewer);
}
