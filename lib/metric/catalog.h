/* The definitions of metrics, as tables, files and -M give them. */
#pragma once

#include "xperf/base/arena.h"
#include "xperf/event/vendor.h"
#include "xperf/formula/formula.h"

/* A later one wins where two define the same name. */
enum xp_metric_origin {
	XP_ORIGIN_SPARE_VENDOR, /* this machine's tables, used on a recording */
	XP_ORIGIN_BUILTIN,
	XP_ORIGIN_VENDOR,
	XP_ORIGIN_USER,
};

enum xp_metric_part {
	XP_PART_VALUE,
	XP_PART_THRESHOLD,
	XP_PART_CONDITION,
	XP_PART_COUNT,
};

struct xp_definition {
	enum xp_metric_origin origin;
	const char *defined_in; /* a path, "built-in" or "-M": for messages */
	const char *name;
	const char *pmu;		  /* a pattern, or NULL */
	const struct json_t *fields;	  /* NULL for a one-off */
	const char *texts[XP_PART_COUNT]; /* NULL where absent */
	struct xp_formula parsed[XP_PART_COUNT];
	struct xp_strings groups;
	double scale;
	const char *unit;
};

/* A zeroed one is empty. */
struct xp_catalog {
	XP_VEC(struct xp_definition *) definitions;
	XP_VEC(struct json_t *) documents;
	struct xp_arena arena;
};

void xp_catalog_deinit(struct xp_catalog *catalog);
XP_MUST_USE struct xp_error *xp_catalog_add_builtin(struct xp_catalog *catalog);
/* A table that is faulty costs only its own metrics, with a notice. */
void xp_catalog_add_vendor(struct xp_catalog *catalog, struct xp_vendor *vendor,
			   enum xp_metric_origin origin, struct xp_notices *notices);
XP_MUST_USE struct xp_error *xp_catalog_add_file(struct xp_catalog *catalog,
						 struct xp_vendor *vendor, const char *path);
/* NAME=FORMULA. */
XP_MUST_USE struct xp_error *xp_catalog_add_one_off(struct xp_catalog *catalog, const char *text);

/* A field that holds text, or NULL. */
const char *xp_definition_field(const struct xp_definition *definition, const char *key);
/* Parses on first use. The scope tells hyphenated names, in one-offs only. */
XP_MUST_USE struct xp_error *xp_definition_parse(struct xp_definition *definition,
						 enum xp_metric_part part,
						 const struct xp_formula_scope *scope);
/* Puts where it is defined, and its name, before the message. */
XP_MUST_USE struct xp_error *xp_definition_blame(const struct xp_definition *definition,
						 struct xp_error *error);
bool xp_definition_in_group(const struct xp_definition *definition, const char *group);
/* In the top-down tree, from 1; else 0. */
int xp_definition_level(const struct xp_definition *definition);
bool xp_definition_is_child(const struct xp_definition *child, const struct xp_definition *parent);
