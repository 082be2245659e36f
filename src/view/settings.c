#include "view/settings.h"

#include "xperf/base/text.h"

void xp_report_settings_deinit(struct xp_report_settings *settings)
{
	xp_source_close(&settings->source);
	xp_filter_options_deinit(&settings->filters);
	xp_strings_deinit(&settings->memory.lists);
	xp_time_options_deinit(&settings->times);
	xp_metric_options_deinit(&settings->metrics);
	xp_vec_deinit(&settings->widths);
}

struct xp_error *xp_report_parse_style_or_metrics(const struct xp_option *option, const char *value)
{
	struct xp_report_settings *settings = option->target;

	if (xp_annotate_take_style(&settings->annotation, value))
		return NULL;
	return xp_option_parse_whole(&(struct xp_option){ .target = &settings->metrics.specs },
				     value);
}

struct xp_error *xp_report_parse_widths(const struct xp_option *option, const char *value)
{
	struct xp_report_settings *settings = option->target;
	XP_AUTO_STRINGS struct xp_strings words = { 0 };

	xp_strings_split(&words, value, ',');
	settings->widths.count = 0;
	XP_VEC_FOREACH(word, &words) {
		uint64_t width;

		if (!xp_parse_u64(*word, &width) || width > UINT16_MAX)
			return xp_error_remedy(xp_error_new("'%s' is not a width", *word),
					       "give one number per column, 0 for any width");
		xp_vec_push(&settings->widths, width);
	}
	return NULL;
}

struct xp_error *xp_report_parse_separator(const struct xp_option *option, const char *value)
{
	if (!*value || strpbrk(value, "\"\r\n"))
		return xp_error_remedy(xp_error_new("'%s' cannot separate fields", value),
				       "give one without quotes or line ends, such as a comma");
	return xp_option_parse_string(option, strcmp(value, "\\t") ? value : "\t");
}

struct xp_error *xp_report_parse_breakdown(const struct xp_option *option, const char *value)
{
	bool *of_total = option->target;

	*of_total = !strcmp(value, "total");
	if (*of_total || !strcmp(value, "row"))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a base for a breakdown", value),
			       "write row or total");
}

struct xp_error *xp_report_parse_quantum(const struct xp_option *option, const char *value)
{
	static const struct {
		const char *name;
		uint64_t ns;
	} units[] = {
		{ "ns", 1 }, { "us", XP_NS_PER_US }, { "ms", XP_NS_PER_MS }, { "s", XP_NS_PER_SEC }
	};
	char *unit;
	const double number = strtod(value, &unit);

	for (size_t i = 0; i < XP_ARRAY_SIZE(units); i++) {
		const double ns = number * (double)units[i].ns;

		if (!strcmp(unit, units[i].name) && ns >= 1 && ns < (double)INT64_MAX) {
			*(uint64_t *)option->target = (uint64_t)(ns + 0.5);
			return NULL;
		}
	}
	return xp_error_remedy(xp_error_new("'%s' is not a length of time", value),
			       "give a number with ns, us, ms or s");
}

/* The row's `min` is the format. */
struct xp_error *xp_report_parse_file(const struct xp_option *option, const char *value)
{
	struct xp_report_settings *settings = option->target;

	if (settings->output_path)
		return xp_error_new("only one file is written at a time, and %s is named already",
				    settings->output_path);
	settings->format = (enum xp_report_format)option->min;
	settings->output_path = value;
	return NULL;
}

/* Such an output has no columns: it lists each command's stacks. */
static bool lists_stacks(const struct xp_report_settings *settings)
{
	return settings->format == XP_REPORT_FOLDED || settings->format == XP_REPORT_PPROF;
}

static bool has_chains(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(event, &recording->events)
		if (xp_event_has_chains(*event))
			return true;
	return false;
}

/* As in perf, -p adds its key. */
static char *sort_list(const struct xp_report_settings *settings)
{
	if (!settings->graphs.parent)
		return settings->sort ? xp_strdup(settings->sort) : NULL;
	return xp_format("%s,parent", settings->sort	 ? settings->sort
				      : settings->fields ? ""
							 : "+");
}

static struct xp_error *set_fields(const struct xp_report_settings *settings,
				   struct xp_query *query)
{
	XP_AUTO_FREE char *sort = sort_list(settings);
	/* A breakdown is of a row's own time, which most callers lack. */
	const bool splits_by_state =
		settings->wall && !query->children && !(sort && strcasestr(sort, "state"));
	XP_AUTO_FREE char *measures =
		xp_format("%s%s%s%s%s%s", query->children ? "overhead_children," : "",
			  settings->default_measures ? settings->default_measures : "overhead",
			  settings->show_cpu_modes ? ",overhead_sys,overhead_us" : "",
			  settings->show_samples ? ",samples" : "",
			  settings->show_period ? ",period" : "", splits_by_state ? ",state" : "");
	struct xp_field_lists lists = { .sort = sort,
					.fields = settings->fields,
					.default_sort = settings->default_sort,
					.default_measures = measures };

	if (lists_stacks(settings))
		lists = (struct xp_field_lists){ .fields = "comm" };
	else if (settings->branches)
		lists.default_sort = "comm,dso_from,symbol_from,symbol_to,cycles";
	else if (!lists.default_sort)
		lists.default_sort = "comm,dso,sym";
	return xp_query_set_fields(query, &lists);
}

/* Sets the fields once aside, since the defaults about stacks depend on which there are. */
static struct xp_error *counts_branches(const struct xp_report_settings *settings,
					const struct xp_query *query, bool *branches)
{
	XP_AUTO(xp_query_deinit) struct xp_query trial = { 0 };

	XP_VEC_FOREACH(field, &query->own_fields)
		xp_vec_push(&trial.own_fields, *field);
	XP_TRY(set_fields(settings, &trial));
	*branches = settings->branches || xp_query_facets(&trial) & XP_FACETS_BRANCH;
	return NULL;
}

struct xp_error *xp_report_query(const struct xp_report_settings *settings,
				 const struct xp_recording *recording, struct xp_query *query)
{
	const struct xp_graph_settings *graphs = &settings->graphs;
	const bool folded = lists_stacks(settings);
	const bool page = settings->format == XP_REPORT_HTML;
	const bool for_people =
		page || settings->format == XP_REPORT_TEXT || settings->format == XP_REPORT_BROWSER;
	const bool aligned = for_people && !settings->separator;
	bool branches = false;

	XP_TRY(counts_branches(settings, query, &branches));
	const bool stacks = has_chains(recording) && !branches;
	const bool names_all_columns = settings->fields && *settings->fields != '+';

	XP_TRY(xp_graph_settings_apply(graphs,
				       stacks && !settings->hierarchy && !settings->by_weight &&
					       !names_all_columns,
				       query));
	query->children &= stacks && !folded;
	query->call_graphs =
		folded || (page && !branches) ||
		(stacks && graphs->style != XP_GRAPH_NONE && (aligned || graphs->asked));
	query->hierarchy = settings->hierarchy && !folded && !page;
	query->grouped = settings->grouped && for_people;
	query->parts_of_total = settings->parts_of_total;
	query->full_paths = settings->full_paths;
	query->percent_limit = settings->percent_limit;
	query->least_samples = settings->least_samples;
	XP_TRY(set_fields(settings, query));
	return xp_filter_options_apply(&settings->filters, query);
}

struct xp_profile_options xp_report_profile_options(const struct xp_report_settings *settings,
						    const struct xp_query *query)
{
	return (struct xp_profile_options){
		.facets = xp_query_facets(query) |
			  (settings->by_weight ? XP_FACET(DATA_SOURCE) : 0) |
			  (settings->wall ? XP_FACET(STATE) : 0) |
			  (settings->branches ? XP_FACET(BRANCH_PREDICTION) : 0),
		.by_weight = settings->by_weight,
		.times = settings->times.spans,
		.time_quantum_ns =
			settings->time_quantum_ns ? settings->time_quantum_ns : 100 * XP_NS_PER_MS,
		.inline_frames = !query->no_inline,
		.max_stack = (size_t)settings->graphs.max_stack,
	};
}
