/* `report -D`. */
#pragma once

#include "cli/input.h"

/* Prints every record of an input that has not been read from, and then how many there are. */
XP_MUST_USE struct xp_error *xp_report_dump(struct xp_input *input, struct xp_notices *notices);
