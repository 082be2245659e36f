/* An annotation as one JSON object. */
#pragma once

#include "output/json.h"
#include "view/annotate_options.h"

void xp_annotation_json(const struct xp_annotation *annotation,
			const struct xp_annotate_options *options, struct xp_json *json);
