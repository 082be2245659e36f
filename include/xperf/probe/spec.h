/* A probe as it is typed. Documentation/xperf-probe.md has the syntax. */
#pragma once

#include "xperf/base/error.h"

#define XP_MARKER_PREFIX "sdt_"

struct xp_probe_spec {
	char *group, *event; /* or NULL */
	char *provider;	     /* of an SDT marker, whose name is then in `function` */
	char *function;	     /* may be a glob; NULL for a line of a file, or an address */
	char *file;	     /* the source; for a marker, the binary. Or NULL */
	uint64_t line, offset;
	bool has_address;
	uint64_t address; /* an offset in the file, or the kernel's; it overrides the function */
	bool returns;
	bool paired; /* it also fetches the fields of probe/frame.h */
	struct xp_strings arguments;
};

/* These fill a zeroed spec. [[GROUP:]EVENT=]POINT [ARGUMENT...] */
XP_MUST_USE struct xp_error *xp_probe_spec_parse(const char *text, struct xp_probe_spec *spec);
/* Takes the words of the text as the arguments. */
void xp_probe_spec_add_arguments(struct xp_probe_spec *spec, const char *text);
void xp_probe_spec_deinit(struct xp_probe_spec *spec);
#define XP_AUTO_PROBE_SPEC XP_AUTO(xp_probe_spec_deinit)

/* Whether an argument takes debug information to find. */
bool xp_probe_spec_names_variables(const struct xp_probe_spec *spec);
/* The text as the kernel allows a name, to be freed. */
XP_ALLOCATES char *xp_probe_name(const char *text, size_t longest);
