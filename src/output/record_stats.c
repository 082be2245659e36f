#include <inttypes.h>

#include "output/escape.h"
#include "output/header.h"
#include "xperf/data/sample_counts.h"
#include "xperf/data/sideband.h"

/* With a share where a total is given. */
static void print_count(FILE *out, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	fprintf(out, "%16s events: %10" PRIu64, name, count);
	if (total)
		fprintf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	fputc('\n', out);
}

static void print_event(FILE *out, const char *name, const struct xp_sample_count *stats)
{
	if (!stats->samples && !stats->lost_samples)
		return;
	xp_print_escaped(out, "%s stats:", name);
	print_count(out, "SAMPLE", stats->samples, 0);
	print_count(out, "LOST_SAMPLES", stats->lost_samples, 0);
}

struct xp_error *xp_print_record_stats(FILE *out, struct xp_stream *stream)
{
	const struct xp_recording *recording = stream->recording;
	XP_AUTO_VEC struct xp_sample_counts counts = { 0 };

	XP_TRY(xp_count_samples(stream, &counts));

	uint64_t total = recording->unknown_records;

	for (uint32_t type = 0; type < XP_RECORD_TYPES; type++)
		total += recording->record_counts[type];
	fputs("\nAggregated stats:\n", out);
	print_count(out, "TOTAL", total, 0);
	for (uint32_t type = 0; type < XP_RECORD_TYPES; type++)
		print_count(out, xp_record_type_name(type), recording->record_counts[type], total);
	print_count(out, "UNKNOWN", recording->unknown_records, total);
	for (size_t i = 0; i < counts.count; i++)
		print_event(out, recording->events.items[i]->name, &counts.items[i]);
	return NULL;
}
