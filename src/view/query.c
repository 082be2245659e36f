#include "view/query.h"

#include "xperf/base/text.h"

#define DEFAULT_QUANTUM_NS (100 * XP_NS_PER_MS)

static bool has_chains(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_has_chains(*event))
			return true;
	return false;
}

/* As in perf, -p adds its key. */
static char *sort_list(const struct xp_report *report)
{
	const struct xp_report_layout *layout = &report->layout;

	if (!report->options->graphs.parent)
		return layout->sort ? xp_strdup(layout->sort) : NULL;
	return xp_format("%s,parent", layout->sort ?: layout->fields ? "" : "+");
}

static struct xp_error *set_fields(const struct xp_report *report, struct xp_query *query)
{
	const struct xp_report_options *options = report->options;
	const struct xp_report_layout *layout = &report->layout;
	XP_AUTO_FREE char *sort = sort_list(report);
	/* A breakdown is of a row's own time, which most callers lack. */
	const bool splits_by_state =
		options->wall && !query->children && !(sort && strcasestr(sort, "state"));
	XP_AUTO_FREE char *measures =
		xp_format("%s%s%s%s%s%s", query->children ? "overhead_children," : "",
			  layout->default_measures,
			  options->show_cpu_modes ? ",overhead_sys,overhead_us" : "",
			  options->show_samples ? ",samples" : "",
			  options->show_period ? ",period" : "", splits_by_state ? ",state" : "");
	struct xp_field_lists lists = { .sort = sort,
					.fields = layout->fields,
					.default_sort = layout->default_sort,
					.default_measures = measures };

	if (report->format->shape == XP_SHAPE_STACKS)
		lists = (struct xp_field_lists){ .fields = "comm" };
	else if (options->branches)
		lists.default_sort = "comm,dso_from,symbol_from,symbol_to,cycles";
	return xp_query_set_fields(query, &lists);
}

/* Tries the fields on a scratch query: the defaults about stacks depend on which there are. */
static struct xp_error *counts_branches(const struct xp_report *report, bool *branches)
{
	XP_AUTO(xp_query_deinit) struct xp_query trial = { 0 };

	XP_VEC_FOREACH(field, &report->query.own_fields)
		xp_vec_push(&trial.own_fields, *field);
	XP_TRY(set_fields(report, &trial));
	*branches = report->options->branches || xp_query_facets(&trial) & XP_FACETS_BRANCH;
	return NULL;
}

static struct xp_profile_options profile_options_of(const struct xp_report *report)
{
	const struct xp_report_options *options = report->options;

	return (struct xp_profile_options){
		.facets = xp_query_facets(&report->query) |
			  (report->layout.by_weight ? XP_FACET(DATA_SOURCE) : 0) |
			  (options->wall ? XP_FACET(STATE) : 0) |
			  (options->branches ? XP_FACET(BRANCH_PREDICTION) : 0),
		.by_weight = report->layout.by_weight,
		.wall = options->wall ? &report->wall : NULL,
		.times = report->input.times,
		.time_quantum_ns = options->time_quantum_ns ?: DEFAULT_QUANTUM_NS,
		.inline_frames = !report->query.no_inline,
		.max_stack = (size_t)options->graphs.max_stack,
	};
}

struct xp_error *xp_report_make_query(struct xp_report *report)
{
	const struct xp_report_options *options = report->options;
	const struct xp_call_graph_options *graphs = &options->graphs;
	struct xp_query *query = &report->query;
	const bool only_stacks = report->format->shape == XP_SHAPE_STACKS;
	const bool flame_graph = report->format->shape == XP_SHAPE_FLAME_GRAPH;
	const bool for_people = flame_graph || report->format->shape == XP_SHAPE_TABLES;
	const bool aligned = for_people && !options->separator;
	const bool names_all_columns = xp_list_replaces_default(report->layout.fields);
	bool branches = false;

	XP_TRY(counts_branches(report, &branches));
	const bool stacks = has_chains(report->input.recording) && !branches;

	XP_TRY(xp_call_graph_options_apply(graphs,
					   stacks && !options->hierarchy &&
						   !report->layout.by_weight && !names_all_columns,
					   query));
	query->children &= stacks && !only_stacks;
	query->call_graphs =
		only_stacks || (flame_graph && !branches) ||
		(stacks && graphs->style != XP_GRAPH_NONE && (aligned || graphs->asked));
	query->hierarchy = options->hierarchy && !only_stacks && !flame_graph;
	query->grouped = options->grouped && for_people;
	query->parts_of_total = options->parts_of_total;
	query->full_paths = options->full_paths;
	query->percent_limit = options->percent_limit;
	query->least_samples = options->least_samples;
	XP_TRY(set_fields(report, query));
	XP_TRY(xp_filter_options_apply(&options->filters, query));
	report->profile_options = profile_options_of(report);
	return NULL;
}
