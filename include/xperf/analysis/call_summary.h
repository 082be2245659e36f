/* How often each thread made each system call, and how long it took. A zeroed summary is empty. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/base/statistics.h"
#include "xperf/profile/threads.h"

struct xp_errno_count {
	int code;
	uint64_t count;
};

/* Of a call or span; or of an event, which has only `calls`. */
struct xp_call_sums {
	const struct xp_thread *thread; /* NULL for all threads */
	const char *name;
	bool is_event, is_span;
	uint64_t calls; /* that returned */
	uint64_t errors;
	uint64_t unfinished;
	/* In nanoseconds, of the calls whose entry was seen too. */
	struct xp_distribution times;
	struct xp_mean mean_time;
	XP_VEC(struct xp_errno_count) errnos;
};

struct xp_call_key {
	const struct xp_thread *thread;
	const char *name;
};

struct xp_call_summary {
	XP_MAP(struct xp_call_key, struct xp_call_sums) rows;
};

void xp_call_summary_deinit(struct xp_call_summary *summary);

/* The two pointers are the key, so they must stay valid. Adding a row moves the others. */
struct xp_call_sums *xp_call_summary_row(struct xp_call_summary *summary,
					 const struct xp_thread *thread, const char *name);
void xp_call_sums_add_time(struct xp_call_sums *sums, uint64_t ns);
void xp_call_sums_add_errors(struct xp_call_sums *sums, int code, uint64_t count);

/* Fills an empty summary with a row for each name over all threads. */
void xp_call_summary_total(const struct xp_call_summary *summary, struct xp_call_summary *total);
/* By thread, then calls before events, then by falling time. No row may be added afterwards. */
void xp_call_summary_sort(struct xp_call_summary *summary);
