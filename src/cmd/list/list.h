/*
 * `xperf list` shows kinds of things. A kind is a row in command.c and a function that hands
 * each of its entries to xp_list_emit(), which filters them and draws them as text or JSON.
 */
#pragma once

#include "output/json.h"
#include "xperf/event/evlist.h"

/* A further fact about an entry: a "key: value" line in text, a key in JSON. */
struct xp_list_detail {
	const char *key;
	const char *value; /* NULL leaves it out */
	bool verbose;	   /* in text, shown only with -v or when the entry is asked for by name */
};

/* All but the name may be zero. Nothing is kept after xp_list_emit() returns. */
struct xp_list_entry {
	const char *name;  /* what the user would type */
	const char *alias; /* another name for it */
	const char *label; /* drawn in text instead of the name, such as a branch of a tree */
	const char *pmu;
	const char *topic; /* patterns match it too: a vendor's topic, a metric's groups */
	const char *description;
	const char *unit;
	double scale; /* into the unit */
	uint64_t id;  /* a cgroup's */
	const struct xp_pmu_terms *terms;
	struct xp_list_detail details[8];
};

struct xp_list_context {
	struct xp_evlist *events; /* for its PMUs and vendor tables, and to try names on */
	struct xp_notices *notices;
	const struct xp_strings *metric_files;

	/* The rest belongs to xp_list_emit(). */
	const struct xp_list_kind *kind;
	struct xp_strings patterns; /* without any, every entry is shown */
	FILE *stream;
	struct xp_json *json; /* NULL for text */
	bool perf_json;
	struct xp_strings *names; /* if set, gets the names and aliases in place of printing */
	bool verbose, names_only;
	bool titled;
	size_t shown;
};

typedef struct xp_error *xp_lister(struct xp_list_context *listing);

struct xp_list_kind {
	const char *name;  /* `xperf list NAME`, and "kind" in JSON */
	const char *alias; /* or NULL */
	const char *title;
	xp_lister *list;
	bool on_request;       /* shown only when named */
	const char *perf_type; /* perf's "EventType"; NULL for what is no event there */
	uint32_t type;	       /* of the events, for xp_list_generic() */
};

/* Ends with a row without a name. */
extern const struct xp_list_kind xp_list_kinds[];

void xp_list_emit(struct xp_list_context *listing, const struct xp_list_entry *entry);
/* An element of the array, with perf's keys and each on a line. False if perf lists no such thing.
 */
bool xp_list_emit_perf_json(const struct xp_list_context *listing,
			    const struct xp_list_entry *entry);

xp_lister xp_list_generic, xp_list_pmus, xp_list_vendor, xp_list_tracepoints, xp_list_markers,
	xp_list_forms, xp_list_files, xp_list_cgroups, xp_list_metrics, xp_list_metric_groups;
