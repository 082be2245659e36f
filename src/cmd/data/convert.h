/* `data convert`. */
#pragma once

#include <stdio.h>

#include "cli/input.h"

/* Writes the samples in the layout of perf's --to-json, and says how many there were. */
XP_MUST_USE struct xp_error *xp_convert_to_json(struct xp_input *input, FILE *out,
						uint64_t *samples, struct xp_notices *notices);
