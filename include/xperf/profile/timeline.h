/*
 * When each thread of a recording began, waited and ended, from the records of forks, exits and
 * switches, or from the waits of --off-cpu. It is for questions that need the whole run at once, so
 * its memory grows with the number of waits.
 */
#pragma once

#include "xperf/base/map.h"
#include "xperf/data/off_cpu.h"
#include "xperf/data/stage.h"

/* From the begin up to, and without, the end. */
struct xp_absence {
	uint64_t begin, end;
	uint32_t waker_tid; /* of a sleep that a thread ended */
	uint8_t state;	    /* enum xp_run_state */
	uint8_t waker_kind; /* enum xp_waker_kind */
	bool uninterruptible;
};

/* One generation of a tid. */
struct xp_lifeline {
	uint32_t pid, tid;
	uint32_t parent;      /* the lifeline that made it, or XP_NOT_FOUND */
	uint32_t process;     /* that of its main thread */
	uint32_t older;	      /* the one that had its tid before, or XP_NOT_FOUND */
	uint64_t begin, end;  /* those of the timeline, unless it was forked or has exited */
	uint64_t alive_until; /* when it last woke or was seen in user space; or 0 */
	bool forked, exited;
	bool ran; /* something shows that it was ever on a CPU */
	bool in_kernel;
	XP_VEC(struct xp_absence) absences; /* rising and disjoint; between them it ran */
};

/* A zeroed one is empty. */
struct xp_timeline {
	XP_VEC(struct xp_lifeline) threads; /* those that were forked come after their parents */
	XP_MAP(uint32_t, uint32_t) newest;  /* by tid */
	uint64_t begin, end;
	uint32_t workload; /* the lifeline of the recorded command, or XP_NOT_FOUND */
	bool has_absences; /* else nothing is known of when the threads ran */
};

void xp_timeline_deinit(struct xp_timeline *timeline);

/* A stage that changes nothing, and fills the timeline when the stream ends. */
XP_ALLOCATES struct xp_stage *xp_timeline_stage_create(struct xp_timeline *timeline,
						       const struct xp_recording *recording);

/* Whether a timeline of it would have absences. */
bool xp_recording_has_absences(const struct xp_recording *recording);
/* Says so if waits may be missing, as the recording is of only some CPUs. */
void xp_timeline_notice_cpus(const struct xp_recording *recording, struct xp_notices *notices);

/* The lifeline that had the tid last, as of that time; or XP_NOT_FOUND. */
uint32_t xp_timeline_find(const struct xp_timeline *timeline, uint32_t tid, uint64_t time);
/* Its time on a CPU, if the timeline has absences. */
uint64_t xp_lifeline_running_ns(const struct xp_lifeline *thread);
