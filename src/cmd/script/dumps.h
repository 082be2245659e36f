/* --per-event-dump: a file for the samples of each event. A zeroed set is empty. */
#pragma once

#include "output/file.h"
#include "xperf/data/recording.h"

struct xp_dump {
	struct xp_output_file file;
	char *path; /* NULL until the event has a sample */
	uint64_t samples;
};

XP_VEC_TYPE(xp_dumps, struct xp_dump);

/* Removes the files that were not finished. */
void xp_dumps_deinit(struct xp_dumps *dumps);
/* The file is named after the input and the event. */
XP_MUST_USE struct xp_error *xp_dumps_write(struct xp_dumps *dumps, const char *input,
					    const struct xp_recorded_event *event, const char *text,
					    size_t size);
XP_MUST_USE struct xp_error *xp_dumps_finish(struct xp_dumps *dumps, struct xp_notices *notices);
