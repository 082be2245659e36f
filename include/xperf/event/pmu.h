/*
 * The PMUs that sysfs describes. Each is read when first asked for, and its terms and events later
 * still, so that generic software events cost no file access.
 */
#pragma once

#include "xperf/base/error.h"
#include "xperf/system/cpus.h"

/* A field of the attribute that the user can set by name. */
struct xp_pmu_term {
	char *name;
	uint32_t word; /* 0 for config, 1 for config1... */
	uint64_t mask; /* from format/: takes the value's bits, lowest first */
	uint64_t min, max;
	bool ranged; /* from an event's attr/ instead: the value is shifted, and may span words */
	uint32_t shift;
};

XP_VEC_TYPE(xp_pmu_terms, struct xp_pmu_term);
void xp_pmu_terms_deinit(struct xp_pmu_terms *terms);

/* An entry of events/. */
struct xp_pmu_event {
	char *name;
	char *encoding; /* terms, such as "event=0x3c,umask=?" */
	char *unit;	/* or NULL */
	double scale;
	bool per_pkg, snapshot;
	struct xp_pmu_terms attributes; /* of an event that is a directory */
};

struct xp_pmu {
	char *name;
	char *alias; /* a second name, or NULL */
	char *path;
	uint32_t type;
	bool core, uncore;
	bool has_cpus;
	struct xp_cpus cpus;

	/* Use the functions below. */
	bool terms_read, names_read;
	struct xp_pmu_terms terms;
	struct xp_strings event_names;
};

XP_VEC_TYPE(xp_pmu_list, struct xp_pmu *);

/* A zeroed one has read nothing yet. */
struct xp_pmus {
	struct xp_pmu_list known, cores;
	bool all_read, cores_read;
};

void xp_pmus_deinit(struct xp_pmus *pmus);
/* By its exact name; NULL if there is none. */
struct xp_pmu *xp_pmus_find(struct xp_pmus *pmus, const char *name);
const struct xp_pmu_list *xp_pmus_all(struct xp_pmus *pmus);
/* None on most virtual machines, and several on a hybrid CPU, in the order of their CPUs. */
const struct xp_pmu_list *xp_pmus_cores(struct xp_pmus *pmus);
bool xp_has_core_pmu(void);

/* "imc", "uncore_imc" and "imc_*" all match uncore_imc_0; "hisi_sccl,l3c" hisi_sccl1_l3c2. */
bool xp_pmu_matches(const struct xp_pmu *pmu, const char *pattern);
/* The text of caps/NAME, to be freed, or NULL. */
XP_MUST_USE char *xp_pmu_capability(const struct xp_pmu *pmu, const char *name);

const struct xp_pmu_terms *xp_pmu_terms(struct xp_pmu *pmu);
/* NULL if there is none. */
const struct xp_pmu_term *xp_pmu_terms_find(const struct xp_pmu_terms *terms, const char *name);
/* Such as "0 to 255 (0xff)". To be freed. */
XP_ALLOCATES char *xp_pmu_term_range(const struct xp_pmu_term *term);
const struct xp_strings *xp_pmu_event_names(struct xp_pmu *pmu);
/* The name as sysfs spells it, whatever the letter case given; NULL if there is no such event. */
const char *xp_pmu_find_event(struct xp_pmu *pmu, const char *name);

/* By a name that one of the two functions above gave. Release the event even after a failure. */
XP_MUST_USE struct xp_error *xp_pmu_read_event(const struct xp_pmu *pmu, const char *name,
					       struct xp_pmu_event *out);
void xp_pmu_event_deinit(struct xp_pmu_event *event);
