/* `c2c report`: its settings, its result, and the outputs. */
#pragma once

#include "cli/input.h"
#include "output/table.h"
#include "xperf/analysis/c2c.h"
#include "xperf/hist/places.h"

/* Starts zeroed, but for the c2c's settings. */
struct xp_c2c_report {
	struct xp_input_options input_options;
	int as_json;
	bool only_summary, show_all, no_source;

	struct xp_input input;
	struct xp_c2c c2c;
	size_t shown_count; /* of its lines */
	struct xp_places places;
	struct xp_strpool texts;
	XP_VEC(struct xp_cpus) node_cpus; /* beside the machine's nodes */
};

void xp_c2c_report_deinit(struct xp_c2c_report *report);
XP_MUST_USE struct xp_error *xp_c2c_report_run(struct xp_c2c_report *report,
					       struct xp_notices *notices);

/* A table of the lines, or of one line's sites. It stays where it is. */
struct xp_c2c_table {
	struct xp_table table;
	struct xp_c2c_report *report;
	const struct xp_c2c_line *line; /* whose sites, or NULL */
	XP_VEC(const struct xp_c2c_column *) columns;
};

void xp_c2c_table_init(struct xp_c2c_table *table, struct xp_c2c_report *report,
		       const struct xp_c2c_line *line);
void xp_c2c_table_deinit(struct xp_c2c_table *table);

/* The variable, or else what maps it. */
const char *xp_c2c_data_name(const struct xp_c2c_report *report, const struct xp_data_place *data);
XP_MUST_USE struct xp_id_set xp_c2c_nodes(const struct xp_c2c_report *report,
					  const struct xp_c2c_site *site);

void xp_c2c_text(struct xp_c2c_report *report);
void xp_c2c_json(struct xp_c2c_report *report);
