/* Errors and notices, on stderr. */
#pragma once

#include "xperf/base/error.h"

void xp_print_error(const struct xp_error *error);
/* Those that have not been shown yet. */
void xp_print_notices(struct xp_notices *notices);
/* From now on they only count as shown: a program reads stderr, and would trip over them. */
void xp_silence_notices(void);
/* For -q: if `quiet`, they only count as shown. */
void xp_print_notices_unless(bool quiet, struct xp_notices *notices);
