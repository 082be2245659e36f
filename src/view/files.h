/* The files that a recording polled, within the report's times; NULL stands for all. */
#pragma once

#include "output/json.h"
#include "xperf/profile/file_times.h"

/* A comment line for each. */
void xp_files_text(const struct xp_file_log *log, const struct xp_time_spans *times, FILE *stream);
/* The array "files". */
void xp_files_json(const struct xp_file_log *log, const struct xp_time_spans *times,
		   struct xp_json *json);
