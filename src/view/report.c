#include "view/report.h"

#include "cli/input_set.h"
#include "view/elapsed.h"
#include "view/merging.h"
#include "view/reading.h"
#include "view/tails.h"
#include "view/wall.h"
#include "xperf/base/parallel.h"

#define DEFAULT_QUANTUM_NS (100 * XP_NS_PER_MS)

void xp_report_init(struct xp_report *report, const struct xp_report_options *options,
		    const struct xp_report_format *format)
{
	*report = (struct xp_report){
		.options = options,
		.format = format,
		.layout = { .sort = options->sort,
			    .fields = options->fields,
			    .default_sort = options->default_sort ?: "comm,dso,sym",
			    .default_measures = "overhead",
			    .most_rows = options->most_rows },
	};
}

void xp_report_deinit(struct xp_report *report)
{
	xp_hist_destroy(report->hist);
	xp_profile_destroy(report->profile);
	xp_query_deinit(&report->query);
	xp_metric_columns_deinit(&report->metrics);
	xp_strings_deinit(&report->layout.lists);
	xp_input_close(&report->input);
	xp_timeline_deinit(&report->timeline);
	xp_vec_deinit(&report->parallelism);
	xp_critical_path_deinit(&report->path);
}

static struct xp_input_options input_options(const struct xp_report *report, const char *path)
{
	struct xp_input_options input = report->options->input;

	input.path = path;
	input.symbols.copy_names = report->format->interactive;
	return input;
}

struct xp_error *xp_report_open(struct xp_report *report, const char *path)
{
	const struct xp_input_options input = input_options(report, path);

	return xp_input_open(&report->input, &input);
}

struct xp_error *xp_report_open_all(struct xp_report *report, const struct xp_input_names *names,
				    struct xp_notices *notices)
{
	const struct xp_input_options input = input_options(report, NULL);

	return xp_input_open_all(&report->input, &input, names, notices);
}

/* A filter on what was not recorded would keep nothing; a column of it shows dashes. */
static struct xp_error *check_recorded(struct xp_report *report,
				       const struct xp_recording *recording,
				       struct xp_notices *notices)
{
	const struct xp_call_graph_options *graphs = &report->options->graphs;

	XP_TRY(xp_check_holds_samples(recording));
	if (report->profile_options.facets & XP_FACET(TIME))
		XP_TRY(xp_input_need_clock(&report->input, notices));
	XP_TRY(xp_facets_check(recording, report->profile_options.facets & XP_FACETS_BRANCH));
	XP_VEC_FOREACH(filter, &report->query.filters)
		XP_TRY(xp_facets_check(recording, filter->field->facets));
	xp_notice_error(notices, xp_facets_check(recording, report->profile_options.facets));
	if (graphs->children == XP_CHOSEN_YES || (graphs->asked && graphs->style != XP_GRAPH_NONE))
		xp_notice_error(notices, xp_facets_check(recording, XP_FACET(STACK)));
	return NULL;
}

bool xp_report_shows(const struct xp_report *report, const struct xp_hist_event *event)
{
	if (report->options->wall)
		return event->event == &report->wall.event;
	if (report->options->latency &&
	    (xp_event_is_interval(event->event) || !strcmp(event->event->name, XP_WAKER_EVENT)))
		return false;
	return !report->options->event || xp_event_is_called(event->event, report->options->event);
}

const struct xp_hist_event *xp_report_single_event(const struct xp_report *report,
						   struct xp_notices *notices)
{
	const struct xp_hist_event *first = NULL;

	XP_VEC_FOREACH(event, &report->hist->events) {
		if (!event->total.samples || !xp_report_shows(report, event))
			continue;
		if (first)
			xp_notice(notices,
				  "this shows only the event '%s'; --event chooses another",
				  first->event->name);
		else
			first = event;
	}
	return first;
}

static void explain_no_rows(const struct xp_report *report, struct xp_notices *notices)
{
	XP_VEC_FOREACH(event, &report->hist->events)
		if (event->shown.count)
			return;
	XP_VEC_FOREACH(tally, &report->profile->tallies) {
		if (tally->keys.count) {
			xp_notice(notices, "no sample passes the filters and limits given");
			return;
		}
	}
	if (report->profile_options.times)
		xp_notice(notices, "no sample lies in the times that --time or --when chooses");
	else if (report->input.recording->coverage.omissions.texts.count)
		xp_notice(notices, "the part of the target that was measured has no samples");
	else
		xp_notice(notices,
			  "the recording has no samples; record for longer, or with a higher -F");
}

/* Where weights or branches are summed, a row's period is no count of its event. */
static struct xp_error *add_metrics(struct xp_report *report, const struct xp_recording *recording,
				    struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_metric_request request = xp_metric_options_request(&options->metrics);

	if (options->wall || options->latency)
		return NULL;
	if (!report->layout.by_weight && !options->branches)
		return xp_metric_columns_init(&report->metrics, &request, recording, notices,
					      &report->query);
	if (!options->metrics.specs.count)
		return NULL;
	return xp_error_remedy(
		xp_error_new("metrics need counts of events, not weights or branches"),
		"use 'xperf report' without -b or --mem-mode");
}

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
		return xp_strdup_or_null(layout->sort);
	return xp_format("%s,parent", layout->sort ?: layout->fields ? "" : "+");
}

/* A format that lists stacks takes only the keys that say whose they are. */
static struct xp_error *set_stack_keys(const struct xp_report_layout *layout,
				       struct xp_query *query)
{
	const char *sort = layout->sort, *fields = layout->fields;
	XP_AUTO_FREE char *keys = xp_format(
		"%s%s%s", xp_lists_have_facet(sort, fields, XP_FACET(HOST)) ? "host," : "",
		xp_lists_have_facet(sort, fields, XP_FACET(FILE)) ? "file," : "",
		xp_lists_have_facet(sort, NULL, XP_FACET(CMDLINE)) ? "cmdline" : "comm");

	return xp_query_set_fields(query, &(struct xp_field_lists){ .fields = keys });
}

static struct xp_error *set_fields(const struct xp_report *report, struct xp_query *query)
{
	const struct xp_report_options *options = report->options;
	const struct xp_report_layout *layout = &report->layout;
	XP_AUTO_FREE char *sort = sort_list(report);
	/* A breakdown is of a row's own time, which most callers lack. */
	const bool splits_by_state = options->wall && !options->tails && !query->children &&
				     !(sort && strcasestr(sort, "state"));
	const char *children = options->latency ? "latency_children," : "overhead_children,";
	XP_AUTO_FREE char *measures =
		xp_format("%s%s%s%s%s%s", query->children ? children : "", layout->default_measures,
			  options->show_cpu_modes ? ",overhead_sys,overhead_us" : "",
			  options->show_samples ? ",samples" : "",
			  options->show_period ? ",period" : "", splits_by_state ? ",state" : "");
	struct xp_field_lists lists = { .sort = sort,
					.fields = layout->fields,
					.default_sort = layout->default_sort,
					.default_measures = measures };

	if (report->format->shape == XP_SHAPE_STACKS)
		return set_stack_keys(layout, query);
	if (options->branches)
		lists.default_sort = "comm,dso_from,symbol_from,symbol_to,cycles";
	return xp_query_set_fields(query, &lists);
}

static struct xp_query scratch_query(const struct xp_report *report)
{
	struct xp_query query = { 0 };

	XP_VEC_FOREACH(field, &report->query.own_fields)
		xp_vec_push(&query.own_fields, *field);
	return query;
}

/* Tries the fields: the defaults about stacks depend on which there are. */
static struct xp_error *counts_branches(const struct xp_report *report, bool *branches)
{
	XP_AUTO(xp_query_deinit) struct xp_query trial = scratch_query(report);

	XP_TRY(set_fields(report, &trial));
	*branches = report->options->branches || xp_query_facets(&trial) & XP_FACETS_BRANCH;
	return NULL;
}

/* A list of stacks ignores most keys, but a misspelt `host` would merge the hosts unseen. */
static void notice_unknown_keys(const struct xp_report *report, struct xp_notices *notices)
{
	XP_AUTO(xp_query_deinit) struct xp_query trial = scratch_query(report);
	const struct xp_field_lists lists = { .sort = report->options->sort,
					      .fields = report->options->fields,
					      .default_sort = "comm",
					      .default_measures = "overhead" };

	xp_notice_error(notices, xp_query_set_fields(&trial, &lists));
}

/* With a filter, most binaries may never be asked. */
static bool needs_all_sources(const struct xp_query *query)
{
	XP_VEC_FOREACH(key, &query->keys)
		if ((*key)->needs_source)
			return !query->filters.count;
	return false;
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
		.time_quantum_ns = options->time_quantum_ns ?: DEFAULT_QUANTUM_NS,
		.inline_frames = !report->query.no_inline,
		.source_lines = needs_all_sources(&report->query),
		.workers = xp_worker_count(),
		.max_stack = (size_t)options->graphs.max_stack,
	};
}

/* The query may hold the fields of metrics already. */
static struct xp_error *make_query(struct xp_report *report)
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

struct xp_error *xp_report_prepare(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_report_options *options = report->options;
	const struct xp_recording *recording = report->input.recording;

	XP_TRY(xp_elapsed_choose_layout(report));
	if (options->tails)
		XP_TRY(xp_tails_prepare(report));
	if (options->wall)
		XP_TRY(xp_report_wall_prepare(report, notices));
	if (options->memory.enabled)
		XP_TRY(xp_memory_choose_layout(report, notices));
	XP_TRY(add_metrics(report, recording, notices));
	XP_TRY(make_query(report));
	if (report->format->shape == XP_SHAPE_STACKS)
		notice_unknown_keys(report, notices);
	XP_TRY(xp_elapsed_watch_input(report));
	XP_TRY(xp_input_choose_times(&report->input, &options->times, notices));
	report->profile_options.times = report->input.times;
	XP_TRY(xp_elapsed_prepare(report, notices));
	XP_TRY(xp_check_event_name(options->event, recording));
	return check_recorded(report, recording, notices);
}

struct xp_error *xp_report_compute(struct xp_report *report, struct xp_notices *notices)
{
	report->profile = xp_profile_create(report->input.stream, report->input.symbolizer,
					    &report->profile_options);
	XP_TRY(report->input.set ? xp_report_merge(report, notices)
				 : xp_read_sums(report->profile, notices));
	report->hist = xp_hist_create(report->profile, &report->query);
	xp_hist_notices(report->hist, notices);
	xp_memory_notices(report, notices);
	xp_elapsed_notices(report, notices);
	explain_no_rows(report, notices);
	return NULL;
}
