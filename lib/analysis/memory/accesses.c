#include "xperf/analysis/accesses.h"

static bool is_software(const struct xp_recorded_event *event, uint32_t config)
{
	return xp_attr_is(&event->attr, PERF_TYPE_SOFTWARE, config);
}

bool xp_recording_holds_faults(const struct xp_recording *recording)
{
	bool found = false;

	XP_VEC_FOREACH(event, &recording->events) {
		if (is_software(*event, PERF_COUNT_SW_DUMMY))
			continue;
		found = (*event)->attr.sample_type & PERF_SAMPLE_ADDR &&
			(is_software(*event, PERF_COUNT_SW_PAGE_FAULTS) ||
			 is_software(*event, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
			 is_software(*event, PERF_COUNT_SW_PAGE_FAULTS_MAJ));
		if (!found)
			break;
	}
	return found;
}

struct xp_error *xp_accesses_check(const struct xp_recording *recording, uint64_t facets,
				   const char *command)
{
	return xp_error_remedy(xp_facets_check(recording, facets), "record with '%s'", command);
}

static void visit_batch(struct xp_profile *profile, const struct xp_batch *batch,
			xp_access_visitor *visit, void *context)
{
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		const struct xp_recorded_event *event = xp_sample_event(profile->recording, record);
		struct xp_memory_access access;

		if (!event) {
			profile->machine->losses.unknown_ids++;
		} else if (!xp_sample_decode(&event->plan, record, &access.sample)) {
			profile->machine->losses.damaged++;
		} else if (event->attr.sample_type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC)) {
			const struct xp_sample_head *head = &access.sample.head;

			access.time = xp_replay_reach(&profile->replay, head->time, at);
			access.state = xp_machine_thread(profile->machine, head->pid, head->tid,
							 access.time);
			visit(context, &access);
		}
	}
}

struct xp_error *xp_accesses_step(struct xp_profile *profile, xp_access_visitor *visit,
				  void *context, bool *more)
{
	const struct xp_batch *batch = NULL;

	XP_TRY(xp_replay_next(&profile->replay, &batch));
	if (batch)
		visit_batch(profile, batch, visit, context);
	*more = batch != NULL;
	return NULL;
}

struct xp_frame xp_access_frame(const struct xp_profile *profile,
				const struct xp_memory_access *access)
{
	return xp_machine_frame(profile->machine, access->state, access->sample.head.cpumode,
				access->sample.head.ip, access->time);
}
