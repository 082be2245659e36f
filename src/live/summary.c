#include "live/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "output/escape.h"

#define BYTES_PER_MB (1024.0 * 1024.0)

void xp_print_opened_events(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events) {
		const struct xp_attr *attr = &(*event)->attr;

		xp_print_escaped(stderr,
				 "%s: type %" PRIu32 ", config 0x%" PRIx64 ", %s %" PRIu64
				 ", precise_ip %d, sample_type 0x%" PRIx64 ", %zu descriptors",
				 (*event)->name, attr->type, attr->config,
				 attr->freq ? "frequency" : "period", attr->sample_period,
				 (int)attr->precise_ip, attr->sample_type, (*event)->ids.count);
	}
}

void xp_notice_losses(struct xp_notices *notices, const struct xp_capture_totals *captured,
		      uint64_t samples)
{
	const double share =
		100.0 * (double)captured->lost / (double)XP_MAX(captured->lost + samples, 1);

	if (captured->lost && captured->ring_filled)
		xp_notice(notices,
			  "lost %" PRIu64 " samples (%.1f%%) to full ring buffers of %" PRIu64
			  " KiB; raise -m, or sample less often",
			  captured->lost, share, captured->ring_bytes / 1024);
	else if (captured->lost)
		xp_notice(notices,
			  "lost %" PRIu64
			  " samples (%.1f%%) although the ring buffers had room: the "
			  "kernel did not keep up; sample less often",
			  captured->lost, share);
	if (captured->dropped)
		xp_notice(notices, "the hardware lost %" PRIu64 " samples", captured->dropped);
	if (captured->throttles)
		xp_notice(notices,
			  "the kernel throttled sampling %" PRIu64 " times, so some samples were "
			  "never taken; sample less often",
			  captured->throttles);
}

void xp_print_record_summary(const struct xp_finished_file *file)
{
	const struct xp_writer_totals *written = &file->written;
	XP_AUTO_BUF struct xp_buf line = { 0 };

	xp_buf_printf(&line, "[ xperf record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)",
		      (double)written->file_bytes / BYTES_PER_MB, file->path, file->samples);
	if (written->after_compression)
		xp_buf_printf(&line, ", compressed (original %.3f MB, ratio is %.3f)",
			      (double)written->before_compression / BYTES_PER_MB,
			      (double)written->before_compression /
				      (double)written->after_compression);
	xp_print_escaped(stderr, "%s ]", line.data);
}
