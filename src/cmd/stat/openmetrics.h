/* Keeps a file of the latest readings in Prometheus's text format, for its textfile collector. */
#pragma once

#include "cmd/stat/render.h"
#include "output/file.h"
#include "xperf/base/strpool.h"

struct xp_openmetrics_series;

/* A zeroed one is empty. */
struct xp_openmetrics {
	const char *name;
	struct xp_output_file file; /* stays open only if it cannot be replaced, as a pipe */
	struct xp_strpool keys;	    /* of each series: its name and labels */
	XP_VEC(struct xp_openmetrics_series) series;
	uint64_t generation;
};

/* Fails if the file could not be written. An old one stays as it is. */
XP_MUST_USE struct xp_error *xp_openmetrics_open(struct xp_openmetrics *exporter, const char *name);
void xp_openmetrics_close(struct xp_openmetrics *exporter);
/* The readings cover the time since the previous write. */
XP_MUST_USE struct xp_error *xp_openmetrics_write(struct xp_openmetrics *exporter,
						  const struct xp_stat_view *view,
						  const struct xp_readings *readings,
						  struct xp_notices *notices);
