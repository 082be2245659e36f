/* What `xperf doctor` looks at. A check tries the real thing where it can, and changes nothing. */
#pragma once

#include "xperf/system/privileges.h"

enum xp_verdict {
	XP_VERDICT_YES,
	XP_VERDICT_LIMITED,
	XP_VERDICT_NO,
};

/* Owns its strings. */
struct xp_finding {
	const char *topic;
	enum xp_verdict verdict;
	char *detail;
	char *remedy; /* or NULL */
};

XP_VEC_TYPE(xp_findings, struct xp_finding);

/* The first finding tells whether anything can be measured at all. */
void xp_findings_init(struct xp_findings *findings, const struct xp_privileges *privileges);
void xp_findings_deinit(struct xp_findings *findings);
