/* From the options of `annotate` to its output. */
#pragma once

#include "output/json.h"
#include "view/options.h"

struct xp_annotate_request {
	struct xp_report_options *report;
	const char *symbol; /* NULL for every function with samples */
	bool skip_missing;
};

XP_MUST_USE struct xp_error *xp_annotate_run(const struct xp_annotate_request *request,
					     struct xp_notices *notices);

/* One object. */
void xp_annotation_json(const struct xp_annotation *annotation,
			const struct xp_annotate_options *options, struct xp_json *json);
