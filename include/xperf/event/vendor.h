/*
 * Events by the names that CPU vendors give them. A name yields a PMU and terms, which the parser
 * encodes through that PMU's format like terms that the user typed.
 */
#pragma once

#include "xperf/event/pmu.h"

/* The strings last as long as the xp_vendor. */
struct xp_vendor_event {
	const char *name;
	const char *pmu;	 /* a pattern for xp_pmu_matches(), or NULL for every core PMU */
	const char *terms;	 /* "event=0x48,umask=0x2,period=1000003", or "config=0x248" */
	const char *description; /* this and the next two may be NULL */
	const char *topic;
	const char *unit;
	double scale; /* 0 stands for 1 */
	bool per_pkg;
	bool deprecated;
};

XP_VEC_TYPE(xp_vendor_events, struct xp_vendor_event);

/* Reads nothing yet. The PMUs must outlast it. */
struct xp_vendor *xp_vendor_create(struct xp_pmus *pmus);
void xp_vendor_destroy(struct xp_vendor *vendor);

/* Appends an entry for each kind of PMU that has the name, in any letter case; none is no error. */
XP_MUST_USE struct xp_error *xp_vendor_find(struct xp_vendor *vendor, const char *name,
					    struct xp_notices *notices,
					    struct xp_vendor_events *out);
/* Appends every event of this CPU. A faulty one is left out, with a notice. */
void xp_vendor_list(struct xp_vendor *vendor, struct xp_notices *notices,
		    struct xp_vendor_events *out);

struct json_t;

/* An object of a table that defines a metric. All of it lasts as long as the xp_vendor. */
struct xp_vendor_metric {
	const struct json_t *fields; /* jansson's; those of its ArchStdEvent are filled in */
	const char *pmu;	     /* as in an event */
	const char *path;
};

XP_VEC_TYPE(xp_vendor_metrics, struct xp_vendor_metric);

/* Appends this CPU's metrics, from the first table that has any. */
XP_MUST_USE struct xp_error *xp_vendor_metrics(struct xp_vendor *vendor, struct xp_notices *notices,
					       struct xp_vendor_metrics *out);

/* For an object from no table: fills in the fields of its ArchStdEvent, if it names one. */
XP_MUST_USE struct xp_error *xp_vendor_inherit(struct xp_vendor *vendor, struct json_t *fields);
/* False if it has a Compat that matches the identifier of no PMU here. */
bool xp_vendor_is_compatible(struct xp_vendor *vendor, const struct json_t *fields);
