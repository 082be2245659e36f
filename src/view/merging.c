#include "view/merging.h"

#include "cli/member_notices.h"
#include "view/elapsed.h"
#include "xperf/profile/merge.h"
#include "xperf/profile/time_ranges.h"

/* One member, as a report that gets as far as its sums. */
struct part {
	struct xp_report report;
	struct xp_notices notices;
};

/* What the parts so far had of an event. */
struct event_use {
	size_t parts;
	uint64_t rate; /* a frequency or a period; 0 until a part has samples */
	bool is_frequency, rates_differ;
};

struct merging {
	struct xp_report *whole;
	struct xp_input_set *set;
	struct xp_merger *merger;
	size_t wanted;		  /* members, among which the workers are shared */
	uint64_t recorded_facets; /* by any member */
	struct xp_member_notices notices;
	struct xp_event_indices events; /* of the latest part */
	XP_VEC(struct event_use) uses;
	struct xp_keyset counters; /* (host, id) of those whose samples hold running totals */
	struct xp_time_spans held; /* the times of --when in any part */
	struct xp_coverage coverage;
	bool records_unknown, incomplete;
};

static bool wants_member(void *context, const struct xp_member *member)
{
	return xp_member_meets_times(&((const struct merging *)context)->whole->input, member);
}

/* What depends on the single recording; the rest is as for the whole. */
static struct xp_error *prepare_part(const struct merging *merging, struct part *part,
				     const struct xp_member *member)
{
	const struct xp_report *whole = merging->whole;
	const struct xp_report_options *options = whole->options;
	const struct xp_recording *recording = part->report.input.recording;
	struct xp_report *report = &part->report;
	struct xp_profile_options *summing = &report->profile_options;

	*summing = whole->profile_options;
	summing->facets &= ~XP_FACETS_ORIGIN;
	summing->time_shift_ns = member->shift_ns;
	summing->workers /= merging->wanted;
	if (options->wall) {
		XP_TRY(xp_wall_init(&report->wall, recording, &part->notices));
		summing->wall = &report->wall;
	}
	XP_TRY(xp_elapsed_watch_input(report));
	XP_TRY(xp_member_choose_times(&report->input, &whole->input, member, &options->times,
				      &part->notices));
	summing->times = report->input.times;
	xp_notice_error(&part->notices,
			xp_facets_check(recording, summing->facets & merging->recorded_facets));
	return xp_elapsed_prepare(report, &part->notices);
}

static struct xp_error *sum_part(void *context, void *state, const struct xp_member *member)
{
	const struct xp_report *whole = ((const struct merging *)context)->whole;
	struct part *part = state;
	struct xp_report *report = &part->report;

	xp_report_init(report, whole->options, whole->format);
	XP_TRY(xp_input_open_member(&report->input, &whole->input, member));
	XP_TRY(prepare_part(context, part, member));
	report->profile = xp_profile_create(report->input.stream, report->input.symbolizer,
					    &report->profile_options);
	for (bool more = true; more;)
		XP_TRY(xp_profile_step(report->profile, &more));
	/* Or one that was cut short would be read again, in search of more. */
	report->input.recording->symbols.final = true;
	return NULL;
}

static void release_part(void *state)
{
	struct part *part = state;

	xp_report_deinit(&part->report);
	xp_notices_deinit(&part->notices);
}

static void add_held_times(struct merging *merging, const struct xp_input *input,
			   const struct xp_member *member)
{
	XP_VEC_FOREACH(span, input->times) {
		xp_vec_push(&merging->held,
			    { span->start + member->shift_ns, span->end + member->shift_ns });
		merging->whole->input.held_ns += (double)(span->end - span->start);
	}
}

static void add_coverage(struct merging *merging, const struct xp_machine *machine)
{
	const struct xp_recording *recording = machine->objects.recording;
	const uint64_t records = xp_machine_records(machine);

	merging->coverage.records += records;
	merging->records_unknown |= !records && recording->record_counts[PERF_RECORD_SAMPLE];
	merging->coverage.rings_filled |= recording->coverage.records
						  ? recording->coverage.rings_filled
						  : xp_losses_total(&machine->losses) != 0;
	xp_notices_add_all(&merging->coverage.omissions, &recording->coverage.omissions);
	merging->incomplete |= recording->incomplete != NULL;
}

/* perf does not start them afresh in each file of a series. */
static bool counters_go_on(struct merging *merging, const struct xp_recorded_event *event,
			   const struct xp_member *member)
{
	const uint32_t known = merging->counters.count;

	return event->attr.sample_type & PERF_SAMPLE_READ && event->ids.count &&
	       xp_keyset_intern(&merging->counters,
				(uint64_t[]){ member->host, event->ids.items[0] }, 2) < known;
}

static void add_event(struct merging *merging, struct part *part, const struct xp_member *member,
		      const struct xp_recorded_event *event)
{
	const uint32_t index = merging->events.items[event->index];
	const char *name = merging->set->recording.events.items[index]->name;
	const struct xp_profile *profile = part->report.profile;
	struct event_use *use = &merging->uses.items[index];

	use->parts++;
	if (counters_go_on(merging, event, member))
		xp_notice(&part->notices,
			  "perf's counters go on from an earlier file, so the first sample of each "
			  "also carries the counts of that file");
	if (event->index >= profile->tallies.count ||
	    !profile->tallies.items[event->index].keys.count)
		return;
	if (strcmp(name, event->name) != 0)
		xp_notice(&part->notices, "'%s' is counted as '%s'", event->name, name);
	use->rates_differ |= use->rate && (use->rate != event->attr.sample_period ||
					   use->is_frequency != event->attr.freq);
	use->rate = event->attr.sample_period;
	use->is_frequency = event->attr.freq;
}

static void add_part(void *context, void *state, struct xp_member *member)
{
	struct merging *merging = context;
	struct part *part = state;
	const struct xp_input *input = &part->report.input;
	const struct xp_machine *machine = part->report.profile->machine;

	xp_recording_merge_description(&merging->set->recording, input->recording,
				       &merging->events);
	xp_vec_resize(&merging->uses, merging->set->recording.events.count);
	XP_VEC_FOREACH(event, &input->recording->events)
		add_event(merging, part, member, *event);
	xp_merger_add(merging->merger, part->report.profile, &merging->events);
	xp_input_set_add_polls(merging->set, input, member);
	if (merging->whole->options->times.when)
		add_held_times(merging, input, member);
	add_coverage(merging, machine);
	xp_recording_take_counts(&merging->set->recording, input->recording);
	xp_recording_notices(input->recording, &part->notices);
	xp_notices_add_all(&part->notices, &machine->notices);
	xp_member_notices_add(&merging->notices, member, &part->notices);
}

static void notice_unlike_events(const struct merging *merging, struct xp_notices *notices)
{
	const struct xp_profile *profile = merging->whole->profile;

	for (size_t i = 0; i < merging->uses.count; i++) {
		const struct event_use *use = &merging->uses.items[i];
		const char *name = profile->recording->events.items[i]->name;

		if (use->parts < merging->notices.members && profile->tallies.items[i].keys.count)
			xp_notice(notices, "only %zu of the %zu recordings had the event '%s'",
				  use->parts, merging->notices.members, name);
		if (use->rates_differ)
			xp_notice(
				notices,
				"the recordings sampled '%s' at different rates, so their periods "
				"compare and their numbers of samples do not",
				name);
	}
}

/* The counts are said of the whole, and all else of the members that it is true of. */
static void conclude(struct merging *merging, struct xp_notices *notices)
{
	struct xp_recording *recording = &merging->set->recording;
	struct xp_input *input = &merging->whole->input;

	xp_input_set_notices(merging->set, notices);
	xp_member_notices_tell(&merging->notices, notices);
	notice_unlike_events(merging, notices);
	xp_recording_notices(recording, notices);
	recording->coverage = merging->coverage;
	if (merging->records_unknown)
		recording->coverage.records = 0;
	if (merging->incomplete || merging->set->skipped)
		xp_recording_mark_incomplete(recording, "some recordings are skipped or cut short");
	xp_profile_notices(merging->whole->profile, notices);
	if (merging->whole->options->times.when) {
		xp_time_spans_merge(&merging->held);
		xp_time_spans_intersect(&input->chosen_times, &merging->held);
	}
}

static uint64_t recorded_facets(const struct xp_recording *recording)
{
	uint64_t facets = 0;

	for (int facet = 0; facet < XP_FACET_COUNT; facet++)
		if (xp_succeeded(xp_facets_check(recording, UINT64_C(1) << facet)))
			facets |= UINT64_C(1) << facet;
	return facets;
}

static size_t count_wanted(const struct xp_input *input)
{
	size_t count = 0;

	XP_VEC_FOREACH(member, &input->set->members)
		count += !member->problem && xp_member_meets_times(input, member);
	return count;
}

struct xp_error *xp_report_merge(struct xp_report *report, struct xp_notices *notices)
{
	struct merging merging = { .whole = report,
				   .set = report->input.set,
				   .merger = xp_merger_create(report->profile),
				   .wanted = count_wanted(&report->input),
				   .recorded_facets = recorded_facets(report->input.recording) };
	struct xp_error *error = xp_input_set_read(
		merging.set, &(struct xp_member_steps){ .context = &merging,
							.state_size = sizeof(struct part),
							.wants = wants_member,
							.read = sum_part,
							.add = add_part,
							.release = release_part });

	if (!error)
		conclude(&merging, notices);
	xp_merger_finish(merging.merger, notices);
	xp_member_notices_deinit(&merging.notices);
	xp_vec_deinit(&merging.events);
	xp_vec_deinit(&merging.uses);
	xp_keyset_deinit(&merging.counters);
	xp_vec_deinit(&merging.held);
	return error;
}
