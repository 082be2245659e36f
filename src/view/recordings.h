/* What a report says of the recordings behind it. */
#pragma once

#include "cli/input.h"
#include "output/json.h"

/* Of a set, that of each member. */
void xp_input_print_header(FILE *stream, const struct xp_input *input, bool detailed);
/* These two write nothing for a single recording. */
void xp_recordings_text(const struct xp_input *input, FILE *stream);
void xp_recordings_json(const struct xp_input *input, struct xp_json *json);
