/* Shows the frames of a started top until it ends. */
#pragma once

#include "cmd/top/live.h"

XP_MUST_USE struct xp_error *xp_top_show(struct xp_top *top);
