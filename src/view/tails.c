#include "view/tails.h"

#include "xperf/base/text.h"

struct xp_error *xp_tails_complete_options(struct xp_report_options *options)
{
	options->tails |= options->histogram;
	if (!options->tails)
		return NULL;
	if (options->histogram && options->separator)
		return xp_error_remedy(xp_error_new("--histogram does not fit separated values"),
				       "--json gives the bins");
	options->wall |= !options->event;
	/* A row's intervals are its own, and a graph would stand between it and the next. */
	if (options->graphs.children != XP_CHOSEN_YES)
		options->graphs.children = XP_CHOSEN_NO;
	if (!options->graphs.asked)
		options->graphs.style = XP_GRAPH_NONE;
	return NULL;
}

static struct xp_error *check_intervals(const struct xp_report *report)
{
	const char *name = report->options->event;

	XP_TRY(xp_check_event_name(name, report->input.recording));
	XP_VEC_FOREACH(event, &report->input.recording->events)
		if (xp_event_is_interval(*event) && (!name || xp_event_is_called(*event, name)))
			return NULL;
	return xp_error_remedy(
		xp_error_new("%s needs intervals, and %s has none",
			     report->options->histogram ? "--histogram" : "--tails",
			     name ?: "this recording"),
		"record waits with 'xperf record --off-cpu'; 'xperf lock contention', 'xperf sched "
		"latency' and 'xperf trace -s' have the tails of their own");
}

static bool names_state(const char *list)
{
	return list && strcasestr(list, "state");
}

struct xp_error *xp_tails_prepare(struct xp_report *report)
{
	const struct xp_report_options *options = report->options;
	struct xp_report_layout *layout = &report->layout;

	XP_TRY(check_intervals(report));
	if (options->histogram && !report->format->draws_histograms)
		return xp_error_remedy(xp_error_new("--histogram is for text and JSON"),
				       "give --stdio or --json, or --tails for the columns alone");
	layout->default_measures = "overhead," XP_TAIL_MEASURES;
	layout->default_sort = "state,comm,sym";
	/* A sleep and the queueing after it are two intervals, whose lengths say different things.
	 */
	if (xp_list_replaces_default(layout->sort) && !names_state(layout->sort)) {
		xp_vec_push(&layout->lists, xp_format("%s,state", layout->sort));
		layout->sort = xp_vec_last(&layout->lists);
	}
	if (options->histogram)
		report->query.more_facets |= XP_FACET(PERCENTILES);

	/* The clock's samples are no intervals. */
	if (options->wall) {
		struct xp_filter *filter = xp_query_add_filter(&report->query, "state");

		filter->match = XP_MATCH_NONE;
		xp_vec_push(&filter->values, xp_strdup(xp_run_state_name(XP_STATE_RUNNING)));
	}
	return NULL;
}
