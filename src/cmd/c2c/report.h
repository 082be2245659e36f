/* `c2c report`: its options, its result, and the outputs. */
#pragma once

#include "cli/input.h"
#include "output/table.h"
#include "view/graph_options.h"
#include "xperf/analysis/c2c.h"

struct xp_c2c_report_options {
	struct xp_input_options input;
	struct xp_c2c_options analysis;
	struct xp_call_graph_options graphs;
	int as_json;
	bool only_summary, show_all, no_source;
};

XP_MUST_USE struct xp_error *xp_c2c_report_run(const struct xp_c2c_report_options *options,
					       struct xp_notices *notices);

struct xp_c2c_report {
	const struct xp_c2c_report_options *options;
	struct xp_input input;
	struct xp_profile *profile;
	struct xp_c2c c2c;
	size_t shown_count; /* of its lines */
	struct xp_locations locations;
};

/* A table of the lines, or of one line's sites. It points to itself, so it must not be moved. */
struct xp_c2c_table {
	struct xp_table table;
	struct xp_c2c_report *report;
	const struct xp_c2c_line *line; /* whose sites, or NULL */
	struct xp_c2c_sites sites;
	struct xp_strpool texts;
	XP_VEC(const struct xp_c2c_column *) columns;
};

void xp_c2c_table_init(struct xp_c2c_table *table, struct xp_c2c_report *report,
		       const struct xp_c2c_line *line);
void xp_c2c_table_deinit(struct xp_c2c_table *table);

/* The variable, or else what maps it. */
const char *xp_c2c_data_name(const struct xp_c2c_report *report,
			     const struct xp_data_location *data);

void xp_c2c_text(struct xp_c2c_report *report);
void xp_c2c_json(struct xp_c2c_report *report);
