/* A probe's head in the syntax of -e, as source_probe.c and define_probes.c share it. */
#pragma once

#include "xperf/event/evsel.h"
#include "xperf/probe/spec.h"

struct xp_probe_head {
	struct xp_probe_spec spec;
	char *file; /* as typed; NULL for the kernel, and for a marker that names none */
	size_t file_at, symbol_at; /* in the text */
};

XP_MUST_USE struct xp_error *xp_probe_head_parse(const char *text, struct xp_probe_head *head);
void xp_probe_head_deinit(struct xp_probe_head *head);

/* Points the uprobe PMU's event at its function in the file. It takes over the path. */
XP_MUST_USE struct xp_error *xp_probe_aim(const struct xp_probe_spec *spec, char *path,
					  struct xp_evsel *evsel);
