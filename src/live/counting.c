#include "live/counting.h"

#include "xperf/metric/plan.h"

struct xp_error *xp_counting_plan(struct xp_event_options *events,
				  const struct xp_file_options *files,
				  struct xp_metric_request request,
				  const struct xp_file_scope *example, size_t *own_events,
				  struct xp_metrics *metrics)
{
	XP_TRY(xp_file_options_append(files, example, &events->list));
	request.dry_run = events->dry_run;
	request.example = example;
	*own_events = events->list.count;
	return xp_metrics_plan_counting(&request, &events->list, events->notices, metrics);
}

void xp_counting_note_uncore(const struct xp_evlist *list, struct xp_notices *notices)
{
	XP_VEC_FOREACH(evsel, list) {
		if (xp_evsel_is_uncore(*evsel))
			xp_notice(notices, "%s counts the whole machine, not only the target",
				  (*evsel)->name);
	}
}

struct xp_error *xp_counting_open(struct xp_session *session, struct xp_meter *meter,
				  struct xp_target *target)
{
	XP_TRY(xp_session_prepare(session, target));
	return xp_meter_open(meter, xp_session_pid(session), !xp_session_starts_disabled(session));
}

struct xp_error *xp_counting_start(struct xp_session *session, struct xp_meter *meter)
{
	if (!xp_session_starts_disabled(session))
		XP_TRY(xp_meter_resume(meter));
	XP_TRY(xp_session_start(session));
	xp_meter_start_timer(meter, xp_session_start_ns(session));
	return NULL;
}

struct xp_error *xp_counting_wait(struct xp_session *session, struct xp_meter *meter,
				  uint64_t deadline_ns, bool *ended)
{
	for (;;) {
		const enum xp_wake wake = xp_session_wait(
			session, XP_MIN(deadline_ns, xp_meter_due_ns(meter)), NULL, 0);

		*ended = wake == XP_WAKE_END;
		if (wake == XP_WAKE_ENABLE)
			XP_TRY(xp_meter_resume(meter));
		else if (wake == XP_WAKE_DISABLE)
			XP_TRY(xp_meter_pause(meter));
		else if (*ended || xp_now_ns() >= deadline_ns)
			return NULL;
		else
			xp_meter_tick(meter);
	}
}

struct xp_error *xp_counting_finish(struct xp_session *session, struct xp_meter *meter,
				    struct xp_workload_result *result)
{
	const bool has_workload = xp_session_pid(session);

	XP_TRY(xp_meter_stop(meter));
	xp_session_finish(session, result);
	xp_meter_finish(meter, has_workload ? &result->usage : NULL);
	return NULL;
}
