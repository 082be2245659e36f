/* Turns an argument of a probe into what the kernel fetches. */
#pragma once

#include "xperf/probe/probe.h"

enum {
	XP_LONGEST_EVENT = 63,
	XP_LONGEST_FIELD = 32,
};

/* [NAME=]EXPRESSION[:TYPE] */
struct xp_argument {
	char *name, *expression, *type; /* the first and last may be NULL */
};

struct xp_argument xp_argument_split(const char *text);
void xp_argument_deinit(struct xp_argument *argument);
/* It is in the kernel's own syntax, and names no variable. */
bool xp_argument_is_raw(const struct xp_argument *argument);

struct xp_marker_argument {
	struct xp_storage storage;
	char type[8];
};

/* Where the arguments are fetched. */
struct xp_fetch_site {
	struct xp_probed *probed;
	const struct xp_point *point;
	const char *function; /* as typed, or NULL */
	bool after_return;    /* the kernel's own return probe */
	bool at_return;	      /* on a return instruction */
	bool is_marker;
	XP_VEC(struct xp_marker_argument) marker_arguments;
};

/* Reads the arguments of a marker's note. */
void xp_fetch_site_read_marker(struct xp_fetch_site *site, const char *arguments);
/* What cannot be fetched here gets a problem. */
struct xp_fetch xp_fetch_argument(const struct xp_fetch_site *site, const char *text,
				  bool type_in_name);
/* The kernel's text for a value, to be freed; NULL if it is nowhere. */
char *xp_fetch_source(const struct xp_fetch_site *site, struct xp_storage storage);
/* Fails unless $retval is the function's result there. */
XP_MUST_USE struct xp_error *xp_fetch_check_result(const struct xp_fetch_site *site);
/* Appends the arguments, with $vars and $params replaced by the names that they stand for. */
XP_MUST_USE struct xp_error *xp_fetch_expand(const struct xp_fetch_site *site,
					     const struct xp_strings *arguments,
					     struct xp_strings *out);

/* variable.c: a variable with its members, elements and pointers. */
XP_MUST_USE struct xp_error *xp_fetch_variable(const struct xp_fetch_site *site,
					       const struct xp_argument *argument,
					       struct xp_fetch *fetch);

/*
 * returns.c: appends the instructions to probe, or none if the kernel's return probe is safe. Fails
 * with ENOTSUP if neither will do.
 */
XP_MUST_USE struct xp_error *xp_find_returns(struct xp_probed *probed, const struct xp_point *entry,
					     const char *function, struct xp_notices *notices,
					     struct xp_points *instructions);

/* standard.c: appends the arguments that the C library's manual gives the function, untyped. */
void xp_standard_variables(struct xp_probed *probed, const struct xp_point *point,
			   const char *function, struct xp_variables *out);
/* The kernel's type for one of those. Any other name, and NULL, is a word. */
const char *xp_standard_type(const char *name);

static inline bool xp_is_string_type(const char *type)
{
	return type && (!strcmp(type, "string") || !strcmp(type, "ustring"));
}
