/* Copies a recording, and adds what tools other than xperf need to name its samples. */
#pragma once

#include "xperf/analysis/used_binaries.h"
#include "xperf/data/pipeline.h"
#include "xperf/data/writer.h"

enum xp_listed_ids {
	XP_LIST_NO_IDS,
	XP_LIST_HIT_IDS,
	XP_LIST_ALL_IDS,
};

struct xp_injection {
	struct xp_pipeline *input; /* of which nothing has been read yet */
	struct xp_symbolizer *symbolizer;
	struct xp_writer *writer;
	struct xp_notices *notices;

	enum xp_listed_ids listed; /* in the header, or in a pipe's records */
	bool ids_in_mappings;
	bool jit;	  /* maps an ELF file for each function of each jitdump */
	const char *root; /* stands in for /, or NULL */
};

/* Also finishes the writer. Appends the binaries that `listed` chose. */
XP_MUST_USE struct xp_error *xp_inject(const struct xp_injection *injection,
				       struct xp_used_binaries *out);
