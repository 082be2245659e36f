/* From a request to definitions, and from a definition to a metric for each core type. */
#pragma once

#include "catalog.h"
#include "xperf/metric/metric.h"

/* What formulas are resolved against: this machine, or a recording. `core` may be NULL. */
struct xp_metric_scope {
	void *context;
	struct xp_strings cores; /* the core types of a hybrid CPU; otherwise empty */
	/* Fails if the name is no event there. Sets *on_core if a core PMU counts it. */
	struct xp_error *(*find_event)(void *context, const char *core, const char *name,
				       bool *on_core);
	struct xp_error *(*literal)(void *context, const char *core, const char *name, double *out);
	/* These three may be NULL, as a recording does not tell everything. */
	bool (*is_compatible)(void *context, const struct xp_definition *definition);
	bool (*matches_cpuid)(void *context, const char *core, const char *pattern);
	struct xp_error *(*declare_file)(void *context, const char *spec, enum xp_file_kind kind);
};

struct xp_metric_choice {
	struct xp_definition *definition;
	bool by_name, in_tree;
	bool ungrouped; /* it came with a group that its MetricgroupNoGroup names */
};

XP_VEC_TYPE(xp_metric_choices, struct xp_metric_choice);

struct xp_resolver {
	struct xp_catalog catalog;
	struct xp_metric_scope scope;
	struct xp_strings parts; /* of each -M, cut at the commas outside formulas */
};

void xp_resolver_deinit(struct xp_resolver *resolver);

bool xp_request_is_empty(const struct xp_metric_request *request);

/* Fills the catalog with the built-in metrics, the request's own, and the vendor's. */
XP_MUST_USE struct xp_error *xp_resolver_load(struct xp_resolver *resolver,
					      const struct xp_metric_request *request,
					      struct xp_vendor *vendor,
					      enum xp_metric_origin vendor_origin,
					      struct xp_notices *notices);
/* Appends those that the name or group stands for, unless they are there already. */
XP_MUST_USE struct xp_error *xp_resolver_choose(struct xp_resolver *resolver, const char *part,
						struct xp_metric_choices *choices);
/* The top-down tree to this depth, unless it is 0, and then every part. */
XP_MUST_USE struct xp_error *xp_resolver_choose_all(struct xp_resolver *resolver, int depth,
						    struct xp_metric_choices *choices);

/* Whether it exists on the core type, which may be NULL, and no other takes its name there. */
bool xp_resolver_offers(struct xp_resolver *resolver, struct xp_definition *definition,
			const char *core);
/* Appends a metric for each core type that has its events, or one for all; fails if none has. */
XP_MUST_USE struct xp_error *xp_resolver_instantiate(struct xp_resolver *resolver,
						     const struct xp_metric_choice *choice,
						     bool with_threshold, struct xp_metrics *out);
/* The error if the user named the metric; otherwise it becomes a notice. */
XP_MUST_USE struct xp_error *xp_metric_choice_fail(const struct xp_metric_choice *choice,
						   struct xp_error *error,
						   struct xp_notices *notices);
/* Makes the label, once the name and the core type are set. */
void xp_metric_label(struct xp_metric *metric);
