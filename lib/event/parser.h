/*
 * Parsing -e takes three steps. syntax.c cuts the text into specs. The first source that knows a
 * spec turns it into evsels. groups.c arranges those into groups that the kernel accepts.
 */
#pragma once

#include "xperf/event/probes.h"

#define XP_EVENT_ADVICE \
	"'xperf list' shows the events, and 'xperf tables install' adds the CPU vendor's"

XP_VEC_TYPE(xp_evsels, struct xp_evsel *);

struct xp_term {
	char *name;
	char *value; /* NULL for a bare name */
	size_t name_offset, value_offset;
};

XP_VEC_TYPE(xp_terms, struct xp_term);

/* A bit for each modifier letter, but for p, which is counted. */
struct xp_modifier_letters {
	uint32_t given;
	uint32_t precise;
};

/* One event as typed: HEAD[/TERMS/][:LETTERS]. */
struct xp_event_spec {
	size_t offset;
	char *text;
	char *head;
	bool has_terms;
	struct xp_terms terms;
	struct xp_modifier_letters letters;
	const char *letters_text; /* within `text` */
};

/* One event, or those between a pair of braces. */
struct xp_group_spec {
	XP_VEC(struct xp_event_spec) specs;
	bool braced;
	struct xp_modifier_letters letters;
};

XP_VEC_TYPE(xp_group_specs, struct xp_group_spec);

struct xp_parser {
	const char *text;
	struct xp_evlist *list;
	struct xp_notices *notices;
	const struct xp_event_spec *spec; /* the one being resolved */
	struct xp_evsels found;		  /* for that spec */
};

/* Puts the caret under a character of the spec's head. */
XP_MUST_USE struct xp_error *xp_parser_in_head(const struct xp_parser *parser, const char *at,
					       struct xp_error *error);
/* Marks the error as "this machine has no such event". */
XP_MUST_USE struct xp_error *xp_absent(struct xp_error *error);
/* Adds a counter named after the spec to those found. The PMU may be NULL. */
struct xp_evsel *xp_parser_add(struct xp_parser *parser, const struct xp_pmu *pmu, uint32_t type,
			       uint64_t config);

/* syntax.c */
XP_MUST_USE struct xp_error *xp_group_specs_parse(const char *text, struct xp_group_specs *items);
void xp_group_specs_deinit(struct xp_group_specs *items);
/* Terms that sysfs or a vendor table gave. */
XP_MUST_USE struct xp_error *xp_terms_parse(const char *text, struct xp_terms *terms);
void xp_terms_deinit(struct xp_terms *terms);

/* modifiers.c */
XP_MUST_USE struct xp_error *xp_letters_parse(const char *text, size_t offset, size_t length,
					      struct xp_modifier_letters *out);
void xp_letters_apply(struct xp_modifier_letters own, struct xp_modifier_letters group,
		      struct xp_evsel *evsel);

/* terms.c: the terms that every event takes. */
bool xp_term_is_common(const struct xp_term *term);
XP_MUST_USE struct xp_error *xp_term_apply_common(const char *text, const struct xp_term *term,
						  struct xp_evsel *evsel);
XP_MUST_USE struct xp_error *xp_term_number(const char *text, const struct xp_term *term,
					    uint64_t *out);
/* `own` names the other terms that would have been right. */
XP_MUST_USE struct xp_error *xp_term_unknown(const char *text, const struct xp_term *term,
					     const struct xp_strings *own);
uint64_t *xp_attr_word(struct xp_attr *attr, uint32_t word);

/* A source adds nothing, and does not fail, for a spec that is not its own. */
typedef struct xp_error *xp_event_source(struct xp_parser *parser);
xp_event_source xp_event_source_breakpoint, xp_event_source_probe, xp_event_source_tracepoint,
	xp_event_source_generic, xp_event_source_mem_time, xp_event_source_raw, xp_event_source_pmu,
	xp_event_source_pmu_event, xp_event_source_vendor;

/* The length of a head with a syntax of its own at the start of the text, or 0. */
size_t xp_breakpoint_head(const char *text);
/* "r1a8" or "r0x1a8". */
bool xp_raw_config(const char *name, uint64_t *config);
/* Makes a generic hardware or cache event count on this one of several core PMUs. */
void xp_bind_generic(struct xp_parser *parser, const struct xp_pmu *core, struct xp_attr *attr);

/* evsel.c */
struct xp_evsel *xp_evsel_create(enum xp_evsel_kind kind, const char *name);
/* Of a counter. The copy keeps the original's leader and first instance. */
struct xp_evsel *xp_evsel_copy(const struct xp_evsel *evsel);
void xp_evsel_destroy(struct xp_evsel *evsel);
void xp_evsels_deinit(struct xp_evsels *evsels);

/* evlist.c */
void xp_evlist_append(struct xp_evlist *list, struct xp_evsel *evsel);

/* groups.c */
bool xp_evsel_needs_slots_group(struct xp_evlist *list, const struct xp_evsel *evsel);
/* Moves the members to the list, as one group for each PMU among them. */
void xp_evlist_append_group(struct xp_evlist *list, struct xp_evsels *members, bool braced,
			    struct xp_notices *notices);
