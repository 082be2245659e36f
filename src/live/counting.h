/* What `stat` and `compare` share: planning what is counted, and the steps of a counted run. */
#pragma once

#include "cli/events.h"
#include "cli/files.h"
#include "live/session.h"
#include "xperf/count/meter.h"
#include "xperf/metric/metric.h"

/* Completes the events with the files, and then with what the metrics need. */
XP_MUST_USE struct xp_error *xp_counting_plan(struct xp_event_options *events,
					      const struct xp_file_options *files,
					      struct xp_metric_request request,
					      const struct xp_file_scope *example,
					      size_t *own_events, struct xp_metrics *metrics);
/* For a target that is less than the whole machine. */
void xp_counting_note_uncore(const struct xp_evlist *list, struct xp_notices *notices);

/* Forks the workload, and opens the meter on it. */
XP_MUST_USE struct xp_error *xp_counting_open(struct xp_session *session, struct xp_meter *meter,
					      struct xp_target *target);
XP_MUST_USE struct xp_error *xp_counting_start(struct xp_session *session, struct xp_meter *meter);
/* Polls files and obeys the control channel until the deadline, or until the run has `ended`. */
XP_MUST_USE struct xp_error *xp_counting_wait(struct xp_session *session, struct xp_meter *meter,
					      uint64_t deadline_ns, bool *ended);
/* Takes the last readings, and reaps the workload. */
XP_MUST_USE struct xp_error *xp_counting_finish(struct xp_session *session, struct xp_meter *meter,
						struct xp_workload_result *result);
