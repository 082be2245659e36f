/* From a spec to what the kernel is told: the places of an event, and what to fetch at each. */
#pragma once

#include "xperf/probe/spec.h"
#include "xperf/symbol/points.h"

/* In the syntax of the kernel's probe events. */
struct xp_fetch {
	char *name, *source;
	char *type;	    /* or NULL */
	const char *caveat; /* how the field differs from the value, or NULL */
	/* Why it has no source at this site. Another site may have it. */
	struct xp_error *problem;
};

struct xp_probe_site {
	char *path;  /* NULL in the kernel */
	char *place; /* in the file, or the kernel */
	char *label; /* for people: "parse+12" */
	bool returns;
	XP_VEC(struct xp_fetch) fetches;
};

/* One event. All its sites have the same fields. */
struct xp_probe {
	char *group, *event;
	XP_VEC(struct xp_probe_site) sites;
};

XP_VEC_TYPE(xp_probes, struct xp_probe);
void xp_probes_deinit(struct xp_probes *probes);
#define XP_AUTO_PROBES XP_AUTO(xp_probes_deinit)

struct xp_probe_options {
	struct xp_strings paths; /* one file; any number for a marker; none for the kernel */
	const char *vmlinux;	 /* or NULL */
	bool with_inlined;
	bool types_in_names;	 /* as in perf, "path:string" makes the field path_string */
	bool for_running_kernel; /* so that another kernel's vmlinux is refused */
	size_t most_sites;	 /* 0 for any number */
	struct xp_notices *notices;
};

/* Fills an empty list: with one event, or one for each name that a glob matches. */
XP_MUST_USE struct xp_error *xp_probes_resolve(const struct xp_probe_spec *spec,
					       const struct xp_probe_options *options,
					       struct xp_probes *out);

/* Opens the first file or the kernel, whichever of its descriptions knows the function. */
XP_MUST_USE struct xp_error *xp_probe_open(const struct xp_probe_spec *spec,
					   const struct xp_probe_options *options, bool with_dwarf,
					   struct xp_probed **out);
struct xp_point_query xp_probe_query(const struct xp_probe_spec *spec, bool with_inlined);
/* "parse+12", to be freed. */
XP_ALLOCATES char *xp_point_label(const struct xp_point *point);
/* As xp_point_variables(). Where that fails, the C library's functions have their manual's. */
XP_MUST_USE struct xp_error *xp_probe_variables(struct xp_probed *probed,
						const struct xp_point *point, const char *function,
						struct xp_variables *out);
