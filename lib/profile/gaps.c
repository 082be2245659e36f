#include "xperf/profile/gaps.h"

#include "xperf/data/sideband.h"

/* A gap's ends are records that were kept, so they lie outside it. */
struct xp_cpu_gaps {
	uint64_t latest_sample;
	struct xp_time_spans spans;
};

static size_t first_ending_after(const struct xp_time_spans *spans, uint64_t time)
{
	return time == UINT64_MAX ? spans->count : xp_time_spans_search(spans, time + 1);
}

/* Replaces the spans that it overlaps. */
static void add_span(struct xp_time_spans *spans, struct xp_time_span span)
{
	const size_t first = first_ending_after(spans, span.start);
	size_t last = first;

	for (; last < spans->count && spans->items[last].start < span.end; last++) {
		span.start = XP_MIN(span.start, spans->items[last].start);
		span.end = XP_MAX(span.end, spans->items[last].end);
	}
	const size_t later = spans->count - last;

	xp_vec_reserve(spans, spans->count + 1);
	memmove(spans->items + first + 1, spans->items + last, later * sizeof(span));
	spans->items[first] = span;
	spans->count = first + 1 + later;
}

static void add_gap(struct xp_gaps *gaps, struct xp_time_span span)
{
	add_span(&gaps->anywhere, span);
	gaps->came_late |= span.start < gaps->relied_on_until;
}

/* A ring tells of a loss once it has room again. A recorder's own summary has no time. */
static void see_loss(struct xp_gaps *gaps, const struct xp_record *record)
{
	struct xp_trailer trailer = { .cpu = XP_NO_ID };
	struct xp_lost_record lost;

	if (!xp_lost_decode(record, &lost) ||
	    !xp_trailer_decode(gaps->recording, record, &trailer) || !trailer.time)
		return;

	struct xp_cpu_gaps *cpu = xp_map_get(&gaps->cpus, trailer.cpu);
	const struct xp_time_span span = { XP_MIN(cpu->latest_sample, trailer.time), trailer.time };

	gaps->placed_records += lost.count;
	add_span(&cpu->spans, span);
	add_gap(gaps, span);
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_gaps *gaps = (struct xp_gaps *)stage;
	const struct xp_record *record;
	struct xp_sample_head head;
	struct xp_cpu_gaps *cpu = NULL; /* a ring's samples come in long runs */
	uint32_t number = 0;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (xp_sample_head_of(gaps->recording, record, &head)) {
			if (XP_UNLIKELY(!cpu || head.cpu != number))
				cpu = xp_map_get(&gaps->cpus, number = head.cpu);
			cpu->latest_sample = head.time;
		} else if (record->type == PERF_RECORD_LOST) {
			see_loss(gaps, record);
			cpu = NULL;
		}
	}
	return xp_stage_pass(stage, batch);
}

void xp_gaps_init(struct xp_gaps *gaps, const struct xp_recording *recording)
{
	*gaps = (struct xp_gaps){ .stage.add = add, .recording = recording };
}

void xp_gaps_deinit(struct xp_gaps *gaps)
{
	XP_VEC_FOREACH(cpu, &gaps->cpus)
		xp_vec_deinit(&cpu->spans);
	xp_map_deinit(&gaps->cpus);
	xp_vec_deinit(&gaps->anywhere);
}

void xp_gaps_finish(struct xp_gaps *gaps, uint64_t lost_records)
{
	struct xp_time_span span = { UINT64_MAX, UINT64_MAX };

	if (lost_records <= gaps->placed_records)
		return;
	XP_VEC_FOREACH(cpu, &gaps->cpus)
		span.start = XP_MIN(span.start, cpu->latest_sample);
	add_gap(gaps, span);
}

static bool meets(const struct xp_time_spans *spans, struct xp_time_span span)
{
	const size_t index = first_ending_after(spans, span.start);

	return index < spans->count && spans->items[index].start < span.end;
}

bool xp_gaps_meet(const struct xp_gaps *gaps, uint32_t cpu, struct xp_time_span span)
{
	if (XP_LIKELY(!gaps->anywhere.count))
		return false;
	const struct xp_cpu_gaps *found = xp_map_find(&gaps->cpus, cpu);

	return found && meets(&found->spans, span);
}

bool xp_gaps_meet_anywhere(const struct xp_gaps *gaps, struct xp_time_span span)
{
	return meets(&gaps->anywhere, span);
}
