#include "xperf/capture/capture.h"

#include "cmdlines.h"
#include "detach.h"
#include "existing.h"
#include "rescue.h"
#include "tracing_data.h"
#include "xperf/base/io.h"
#include "xperf/system/privileges.h"

struct xp_capture {
	struct xp_stream stream; /* first, so that its callbacks find the rest */
	struct xp_capture_request request;
	struct xp_live_events events; /* beside the recording's */
	struct xp_live_event timer;
	struct xp_recording recording;
	struct xp_rings rings;
	struct xp_batch_queue queue;
	struct xp_rescue *rescue; /* or NULL */
	struct xp_detach_finder finder;
	struct xp_cmdline_watch *cmdlines; /* or NULL */
	/* How much of the recording's coverage the stream has been given. */
	uint64_t records_told;
	size_t omissions_told;
	bool wants_all_cpus;
	struct xp_cpus online; /* at the last check */
	uint64_t online_checked_ns;
};

static void show_mappings(const struct xp_capture_options *options, const struct xp_batch *batch)
{
	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);
		struct xp_mmap_record mmap;

		if (record->type == PERF_RECORD_MMAP2 && xp_mmap_decode(record, &mmap) &&
		    mmap.cpumode == PERF_RECORD_MISC_USER && !mmap.data)
			options->sees_mapping(options->context, &mmap);
	}
}

static struct xp_error *next_batch(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct xp_capture *capture = (struct xp_capture *)stream;

	*batch = xp_batch_queue_next(&capture->queue);
	if (*batch && capture->request.options.sees_mapping)
		show_mappings(&capture->request.options, *batch);
	if (*batch)
		stream->bytes_read += (*batch)->size;
	return NULL;
}

static void release_batch(struct xp_stream *stream, const struct xp_batch *batch)
{
	xp_batch_queue_release(&((struct xp_capture *)stream)->queue, batch);
}

static const char *plain_name(const struct xp_evsel *evsel)
{
	return evsel->hybrid || xp_evsel_is_uncore(evsel) ? evsel->instance_name : evsel->name;
}

/* A recording does not store an event's cgroup, so events of one name add theirs to it. */
static char *recorded_name(const struct xp_capture *capture, const struct xp_evsel *evsel)
{
	XP_VEC_FOREACH(other, &capture->events) {
		if (evsel->cgroup && other->evsel != evsel &&
		    strcmp(plain_name(other->evsel), plain_name(evsel)) == 0)
			return xp_format("%s@%s", plain_name(evsel), evsel->cgroup);
	}
	return xp_strdup(plain_name(evsel));
}

static void describe_events(struct xp_capture *capture)
{
	struct xp_recording *recording = &capture->recording;

	XP_VEC_FOREACH(event, &capture->events) {
		const struct xp_evsel *evsel = event->evsel;
		struct xp_attr attr = event->attr;

		attr.size = xp_attr_size(&attr);
		if (evsel->probe)
			attr.config1 = 0; /* an address in this process */

		XP_AUTO_FREE char *name = recorded_name(capture, evsel);
		struct xp_recorded_event *recorded = xp_recording_add_event(recording, &attr, name);
		const uint32_t size = event->group_size;

		recorded->to_unwind = event->to_unwind;
		recorded->keeps_registers = event->keeps_registers;
		XP_VEC_FOREACH(descriptor, &event->descriptors)
			xp_recording_add_id(recording, recorded, descriptor->id);
		if (size > 1 && evsel->index == evsel->leader->index + size - 1)
			xp_recording_set_group(recording, recorded->index + 1 - size, size, NULL);
	}
}

static struct xp_error *open_capture(struct xp_capture *capture)
{
	const struct xp_capture_request *request = &capture->request;

	capture->online = xp_cpus_online();
	capture->online_checked_ns = xp_now_ns();
	capture->wants_all_cpus = capture->online.count == request->target->cpus.count;
	XP_TRY(xp_live_events_open(request, &capture->events, &capture->timer));
	XP_TRY(xp_rings_init(&capture->rings, &capture->events, request->options.ring_pages,
			     request->notices));
	describe_events(capture);
	return xp_tracing_data_build(request->list, request->notices,
				     &capture->recording.tracing_data);
}

struct xp_error *xp_capture_create(const struct xp_capture_options *options, struct xp_evlist *list,
				   const struct xp_target *target, struct xp_notices *notices,
				   struct xp_capture **out)
{
	struct xp_capture *capture = XP_NEW(struct xp_capture);

	capture->request = (struct xp_capture_request){ *options, list, target, notices };
	capture->stream = (struct xp_stream){ .recording = &capture->recording,
					      .live = true,
					      .next = next_batch,
					      .release = release_batch };

	struct xp_error *error = open_capture(capture);

	if (error)
		xp_capture_destroy(capture);
	else
		*out = capture;
	return error;
}

void xp_capture_destroy(struct xp_capture *capture)
{
	if (!capture)
		return;
	xp_rescue_destroy(capture->rescue);
	xp_cmdline_watch_destroy(capture->cmdlines);
	xp_batch_queue_deinit(&capture->queue);
	xp_detach_finder_deinit(&capture->finder);
	xp_vec_deinit(&capture->online);
	xp_rings_deinit(&capture->rings);
	xp_live_events_deinit(&capture->events);
	xp_live_event_deinit(&capture->timer);
	xp_recording_deinit(&capture->recording);
	free(capture);
}

struct xp_stream *xp_capture_stream(struct xp_capture *capture)
{
	return &capture->stream;
}

static struct xp_existing existing_for(struct xp_capture *capture)
{
	const struct xp_capture_request *request = &capture->request;
	struct xp_existing existing = {
		.recording = &capture->recording,
		/* Time 0 puts these records before the kernel's, which are newer. */
		.stamp = { .plan = &capture->recording.events.items[0]->plan },
		.notices = request->notices,
		.build_ids = !request->options.no_build_ids,
		/* A workload's are replaced when it is executed. */
		.code_mappings = !request->options.skip_mappings &&
				 request->target->kind != XP_TARGET_WORKLOAD,
	};

	XP_VEC_FOREACH(event, &capture->events)
		existing.data_mappings |= event->attr.mmap_data;
	return existing;
}

static bool samples_kernel(const struct xp_capture *capture)
{
	XP_VEC_FOREACH(event, &capture->events) {
		if (!event->attr.exclude_kernel)
			return true;
	}
	return false;
}

static void notice_hidden_tasks(struct xp_notices *notices)
{
	if (xp_in_pid_namespace())
		xp_notice(
			notices,
			"tasks outside this PID namespace have the id 0, so their samples count as "
			"swapper's; to tell them apart, record on the host (docker: --pid=host)");
}

/* A run that loses nothing and fills one file needs its records counted only at the end. */
static void tell_coverage(struct xp_capture *capture, bool at_end)
{
	const struct xp_capture_totals *totals = &capture->queue.totals;
	struct xp_coverage *coverage = &capture->recording.coverage;
	struct xp_buf records = { 0 };

	coverage->records = totals->records;
	coverage->rings_filled = totals->ring_filled;
	if (totals->records > capture->records_told && (at_end || totals->lost || totals->dropped ||
							capture->request.options.no_loss_totals)) {
		xp_coverage_encode_records(&records, totals->records - capture->records_told,
					   totals->ring_filled);
		capture->records_told = totals->records;
	}
	while (capture->omissions_told < coverage->omissions.texts.count) {
		const char *text = coverage->omissions.texts.items[capture->omissions_told++];

		xp_notice(capture->request.notices, "%s", text);
		xp_coverage_encode_omission(&records, text);
	}
	xp_batch_queue_add_records(&capture->queue, &records);
}

/* Returns whether there were any. */
static bool queue_cmdlines(struct xp_capture *capture)
{
	struct xp_buf records = xp_cmdline_watch_take(capture->cmdlines);
	const bool any = records.size;

	xp_batch_queue_add_records(&capture->queue, &records);
	return any;
}

static void renew_rescue(struct xp_capture *capture)
{
	xp_rescue_destroy(capture->rescue);
	capture->rescue = xp_rescue_create(&capture->rings, &capture->queue);
	xp_rescue_set_watching(capture->rescue,
			       capture->request.options.delays == XP_DELAYS_ANY_TIME);
}

struct xp_error *xp_capture_track(struct xp_capture *capture)
{
	const struct xp_capture_options *options = &capture->request.options;
	struct xp_existing existing = existing_for(capture);
	struct xp_error *error = NULL;

	/* An event that tracks may also sample, so the reader can be held up from here on. */
	if (options->delays == XP_DELAYS_ANY_TIME)
		renew_rescue(capture);
	/* Track before reading /proc: what starts in between is then recorded twice, not missed. */
	XP_VEC_FOREACH(event, &capture->events) {
		if ((event->tracks_only || event->attr.mmap) && !event->attr.enable_on_exec)
			XP_TRY(xp_live_event_enable(event, true));
	}
	if (capture->request.target->kind == XP_TARGET_CPUS)
		notice_hidden_tasks(existing.notices);
	if (samples_kernel(capture))
		xp_existing_kernel(&existing);
	if (options->sampling.cgroups && !options->skip_cgroups)
		xp_existing_cgroups(&existing);
	if (!options->skip_tasks)
		error = xp_existing_tasks(&existing, capture->request.target);
	xp_batch_queue_add_records(&capture->queue, &existing.records);
	capture->cmdlines = xp_cmdline_watch_create(&capture->request);
	queue_cmdlines(capture);
	if (capture->request.target->omission)
		xp_notice(&capture->recording.coverage.omissions, "%s",
			  capture->request.target->omission);
	tell_coverage(capture, false);
	return error;
}

/* Members follow their leader. */
static bool leads_samplers(const struct xp_live_event *event)
{
	return !event->tracks_only && xp_evsel_is_leader(event->evsel);
}

/* These start first, so that no wait begins whose end they would miss. */
static struct xp_error *start_serving_waits(const struct xp_capture *capture)
{
	XP_VEC_FOREACH(event, &capture->events) {
		if (event->serves_waits && !event->attr.enable_on_exec)
			XP_TRY(xp_live_event_enable(event, true));
	}
	return NULL;
}

struct xp_error *xp_capture_start(struct xp_capture *capture)
{
	/* A new thread has the priority that the caller has now. */
	if (capture->request.options.delays != XP_DELAYS_NEVER)
		renew_rescue(capture);
	if (capture->request.options.starts_disabled)
		return NULL;
	XP_TRY(start_serving_waits(capture));
	XP_VEC_FOREACH(event, &capture->events) {
		if (leads_samplers(event) && !event->attr.enable_on_exec)
			XP_TRY(xp_live_event_enable(event, true));
	}
	return capture->timer.attr.enable_on_exec ? NULL
						  : xp_live_event_enable(&capture->timer, true);
}

/* The timer starts last and stops first, so that it never shows a sampler to have missed time. */
struct xp_error *xp_capture_enable(struct xp_capture *capture, bool enabled)
{
	XP_TRY(enabled ? start_serving_waits(capture)
		       : xp_live_event_enable(&capture->timer, false));
	XP_VEC_FOREACH(event, &capture->events) {
		if (leads_samplers(event))
			XP_TRY(xp_live_event_enable(event, enabled));
	}
	return enabled ? xp_live_event_enable(&capture->timer, true) : NULL;
}

struct pollfd *xp_capture_wakeups(struct xp_capture *capture, size_t *count)
{
	xp_rescue_set_watching(capture->rescue, false);
	*count = capture->rings.wakeups.count;
	return capture->rings.wakeups.items;
}

static struct xp_error *reopen_group(struct xp_capture *capture, size_t first)
{
	struct xp_live_event *leader = &capture->events.items[first];
	const size_t cpus = capture->recording.events.items[first]->ids.count;

	/* Its samples hold running totals, which would start over. */
	if (leader->evsel->modifiers.sample_read)
		return xp_error_remedy(
			xp_error_new("the :S group of %s stays with the former cgroup, "
				     "and so takes no more samples",
				     leader->evsel->name),
			"sample the cgroup above it");
	XP_TRY(xp_live_group_reopen(&capture->request, leader, cpus));
	for (size_t i = 0; i < leader->group_size * cpus; i++) {
		const struct xp_descriptor *former = &leader[i / cpus].descriptors.items[i % cpus];

		XP_TRY(xp_rings_add_writer(&capture->rings, former + cpus));
		*xp_map_get(&capture->queue.former_ids, former[cpus].id) = former->id;
	}
	return NULL;
}

/* An event that is bound to a cgroup has a tracker beside it, so its records have ids. */
struct xp_error *xp_capture_reopen(struct xp_capture *capture, const char *cgroup, bool enabled)
{
	XP_VEC_FOREACH(event, &capture->events) {
		if (!leads_samplers(event) || strcmp(event->evsel->cgroup ?: "", cgroup) != 0)
			continue;
		XP_TRY(reopen_group(capture, (size_t)(event - capture->events.items)));
		XP_TRY(xp_live_event_enable(event, enabled));
	}
	return NULL;
}

/* Events exist only on the CPUs that were online at the start. */
static void notice_new_cpus(struct xp_capture *capture)
{
	const struct xp_target *target = capture->request.target;
	XP_AUTO_VEC struct xp_cpus former = capture->online;

	capture->online = xp_cpus_online();
	capture->online_checked_ns = xp_now_ns();
	XP_VEC_FOREACH(cpu, &capture->online) {
		/* The events of a task survive on a CPU that returns; those of the CPU do not. */
		const bool is_missed = xp_cpus_contain(&target->cpus, *cpu)
					       ? target->kind == XP_TARGET_CPUS
					       : capture->wants_all_cpus;

		if (is_missed && !xp_cpus_contain(&former, *cpu))
			xp_notice(capture->request.notices,
				  "CPU %d came online during the run, and is not sampled; start "
				  "again to include it",
				  *cpu);
	}
}

/* In the batches from this one on. The events of whole CPUs are never detached. */
static void find_detached(struct xp_capture *capture, size_t first)
{
	const struct xp_batch_queue *queue = &capture->queue;

	if (capture->request.target->kind == XP_TARGET_CPUS)
		return;
	for (size_t i = first; i < queue->busy.count; i++)
		xp_detach_finder_add(&capture->finder, &capture->recording,
				     xp_batch_queue_at(queue, i));
	xp_detach_finder_end_round(&capture->finder, queue->totals.ring_filled,
				   &capture->recording.coverage.omissions);
}

static bool may_be_delayed(const struct xp_capture *capture, size_t first)
{
	if (capture->request.options.delays != XP_DELAYS_AT_MAPPINGS)
		return capture->request.options.delays == XP_DELAYS_ANY_TIME;
	for (size_t i = first; i < capture->queue.busy.count; i++) {
		const struct xp_batch *batch = xp_batch_queue_at(&capture->queue, i);

		XP_VEC_FOREACH(offset, &batch->others)
			if (xp_batch_record(batch, *offset)->type == PERF_RECORD_MMAP2)
				return true;
	}
	return false;
}

void xp_capture_collect(struct xp_capture *capture)
{
	const size_t first = capture->queue.busy.count;
	struct xp_buf marker = { 0 };
	/* Before the rings, so that no record of this round is newer than their reading. */
	bool any = queue_cmdlines(capture);

	if (xp_now_ns() - capture->online_checked_ns >= XP_NS_PER_SEC)
		notice_new_cpus(capture);
	xp_rings_replace_hung_up(&capture->rings);
	XP_VEC_FOREACH(cpu, &capture->rings.cpus)
		any |= cpu->of_twins ? xp_batch_queue_add_counts(&capture->queue, &cpu->ring)
				     : xp_batch_queue_add_ring(&capture->queue, &cpu->ring);
	if (capture->rescue && may_be_delayed(capture, first)) {
		xp_batch_queue_copy_out(&capture->queue);
		xp_rescue_set_watching(capture->rescue, true);
	}
	for (size_t i = first; i < capture->queue.busy.count; i++)
		xp_cmdline_watch_hint(capture->cmdlines, xp_batch_queue_at(&capture->queue, i));
	find_detached(capture, first);
	tell_coverage(capture, false);
	if (any || capture->request.options.marks_empty_rounds)
		xp_record_end(&marker, xp_record_begin(&marker, XP_RECORD_FINISHED_ROUND, 0));
	xp_batch_queue_add_records(&capture->queue, &marker);
}

/*
 * Appends each event's losses, as perf stores them. The kernel reports a loss only with the next
 * record that fits, so a ring that was full at the end still lacks its LOST record.
 */
static void read_events(struct xp_capture *capture, struct xp_buf *records)
{
	struct xp_capture_totals *totals = &capture->queue.totals;
	struct xp_stamp stamp = { 0 };
	uint64_t lost = 0;

	for (size_t i = 0; i < capture->events.count; i++) {
		const struct xp_live_event *event = &capture->events.items[i];
		struct xp_recorded_event *recorded = capture->recording.events.items[i];
		const struct xp_lost_record record = { .count = xp_live_event_read(event, recorded),
						       .samples = true };

		if (!record.count)
			continue;
		stamp.plan = &recorded->plan;
		stamp.trailer.id = event->descriptors.items[0].id;
		if (!capture->request.options.no_loss_totals)
			xp_lost_encode(records, &record, &stamp);
		lost += record.count;
	}
	if (lost > totals->lost) {
		const struct xp_lost_record owed = { .count = lost - totals->lost,
						     .id = stamp.trailer.id };

		xp_lost_encode(records, &owed, &stamp);
		totals->records += owed.count;
		totals->lost = lost;
	}
}

static bool missed_new_cgroups(const struct xp_capture *capture)
{
	XP_VEC_FOREACH(event, &capture->events) {
		if (event->attr.cgroup)
			return !event->whole_cpus ||
			       (event->serves_waits && capture->request.options.may_pause);
	}
	return false;
}

void xp_capture_stop(struct xp_capture *capture)
{
	struct xp_existing last = existing_for(capture);

	xp_notice_error(last.notices, xp_live_event_enable(&capture->timer, false));

	XP_VEC_FOREACH(event, &capture->events) {
		if (xp_evsel_is_leader(event->evsel))
			xp_notice_error(last.notices, xp_live_event_enable(event, false));
	}
	xp_rescue_destroy(XP_TAKE(capture->rescue));
	xp_cmdline_watch_stop(capture->cmdlines, last.notices);
	xp_capture_collect(capture);
	notice_new_cpus(capture);
	read_events(capture, &last.records);
	xp_live_events_notice_shares(&capture->events, &capture->timer,
				     &capture->recording.coverage.omissions);
	xp_twins_notice_losses(&capture->events, capture->queue.lost_counts,
			       &capture->recording.coverage.omissions);
	if (missed_new_cgroups(capture) && !capture->request.options.skip_cgroups)
		xp_existing_cgroups(&last);
	xp_batch_queue_add_records(&capture->queue, &last.records);
	find_detached(capture, capture->queue.busy.count);
	tell_coverage(capture, true);
}

struct xp_capture_totals xp_capture_totals(const struct xp_capture *capture)
{
	struct xp_capture_totals totals = capture->queue.totals;

	totals.ring_bytes = capture->rings.cpus.items[0].ring.size;
	return totals;
}
