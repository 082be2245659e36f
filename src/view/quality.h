/* How far a report can be trusted: what was lost, throttled, cut or left without a name. */
#pragma once

#include "output/json.h"
#include "xperf/hist/hist.h"

/* Such as "2.1% lost, 12.0% unnamed"; empty where nothing matters. Notices have the remedies. */
void xp_quality_text(const struct xp_hist *hist, struct xp_buf *out);
/* The member "quality". */
void xp_quality_json(const struct xp_hist *hist, struct xp_json *json);
