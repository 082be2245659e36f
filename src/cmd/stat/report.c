/* `xperf stat report`: the counts of a file go through the sums and renderers of a live run. */
#include "cli/input.h"
#include "cmd/stat/stat.h"
#include "xperf/count/recount.h"
#include "xperf/data/counts.h"
#include "xperf/metric/recorded.h"

struct report {
	struct xp_stat_options options;
	struct xp_input_options source;
	struct xp_input input;
	struct xp_stat_plan plan;
	struct xp_count_reader reader;
	struct xp_recount *recount;
	struct xp_stat_output output;
	const struct xp_evsel *duration; /* added for the metrics of -M, or NULL */
};

static void report_deinit(struct report *report)
{
	xp_stat_output_close(&report->output);
	xp_recount_destroy(report->recount);
	xp_count_reader_close(&report->reader);
	xp_stat_plan_deinit(&report->plan);
	xp_input_close(&report->input);
	xp_stat_options_deinit(&report->options);
}

static struct xp_error *parse_options(struct report *report, struct xp_invocation *invocation)
{
	struct xp_stat_options *options = &report->options;
	const struct xp_option table[] = {
		XP_OPT_INPUT(&report->source),
		XP_OPT_METRICS(&options->metrics),
		XP_OPT_STAT_METRIC_ONLY(options),
		XP_OPT_STAT_SUMMARY(options),
		XP_OPT_STAT_AGGREGATION(options),
		XP_OPT_STAT_OUTPUT(options, "write to FILE instead of stderr"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	return xp_stat_check_output(options);
}

/* What the command line asks for wins over what the file was made with. */
static struct xp_error *choose_sums(struct report *report)
{
	const struct xp_meter_options *asked = &report->options.meter;
	struct xp_meter_options *chosen = &report->plan.meter;
	const bool by_cpu = report->reader.cpus.count;

	if (asked->grouping != XP_GROUP_NONE) {
		chosen->grouping = asked->grouping;
		chosen->cache_level = asked->cache_level;
	}
	chosen->no_scale |= asked->no_scale;
	chosen->no_merge |= asked->no_merge;
	chosen->hybrid_merge |= asked->hybrid_merge;
	chosen->percore_threads |= asked->percore_threads;
	chosen->places_tool_events = asked->places_tool_events;
	if (chosen->grouping == XP_GROUP_NONE || xp_grouping_is_of_cpus(chosen->grouping) == by_cpu)
		return NULL;
	return xp_error_remedy(xp_error_new("the file has counts of %s, so none per %s",
					    by_cpu ? "CPUs" : "threads",
					    xp_stat_groupings[chosen->grouping].name),
			       "record with %s", by_cpu ? "-p or --per-thread" : "-a or -C");
}

static struct xp_error *find_topology(struct report *report, struct xp_notices *notices)
{
	const struct xp_env *env = &report->input.recording->env;
	struct xp_meter_options *meter = &report->plan.meter;

	if (!xp_grouping_is_of_cpus(meter->grouping))
		return NULL;
	if (env->cpu_ids.count)
		return xp_stat_topology(env, notices, meter);
	if (meter->grouping != XP_GROUP_CPU) {
		xp_notice(notices, "the file does not describe its CPUs, so they are taken to be "
				   "like this machine's");
		return xp_stat_topology(NULL, notices, meter);
	}
	XP_VEC_FOREACH(cpu, &report->reader.cpus)
		xp_vec_push(&meter->topology.cpus, { .cpu = *cpu });
	return NULL;
}

static struct xp_error *add_metrics(struct report *report, struct xp_notices *notices)
{
	const struct xp_metric_request request =
		xp_metric_options_request(&report->options.metrics);
	const struct xp_metric_host host = xp_env_metric_host(&report->input.recording->env);
	struct xp_evlist *events = report->plan.events;
	const size_t stored = events->count;

	XP_TRY(xp_metrics_for_counts(&request, &host, events, notices, &report->plan.metrics));
	if (events->count > stored)
		report->duration = xp_vec_last(events);
	XP_VEC_FOREACH(metric, &report->plan.metrics)
		report->options.topdown |= metric->in_tree;
	return NULL;
}

static struct xp_error *show_span(struct report *report, struct xp_notices *notices)
{
	struct xp_count_reader *reader = &report->reader;
	struct xp_readings *readings = &reader->others;
	const bool interval = reader->span == XP_COUNTS_INTERVAL;

	if (!reader->has_round && !report->options.summary)
		return NULL;
	if (report->duration)
		xp_vec_push(readings, xp_time_reading(report->duration, readings->elapsed_ns,
						      readings->elapsed_ns));
	xp_recount_add(report->recount, &reader->counts, interval, notices, readings);
	return xp_stat_output_write(&report->output,
				    interval		? XP_SPAN_INTERVAL
				    : reader->has_round ? XP_SPAN_RUN
							: XP_SPAN_SUMMARY,
				    readings);
}

static char *describe(const struct xp_recording *recording)
{
	const struct xp_texts *words = &recording->env.command_line;

	if (recording->file.pipe || !words->count)
		return xp_strdup(recording->file.pipe ? "'pipe'" : "'unknown'");
	return xp_stat_quoted_list("", words->items, words->count, " ");
}

struct xp_error *xp_stat_report(struct xp_stat_options *earlier, struct xp_invocation *invocation)
{
	XP_AUTO(report_deinit) struct report report = { .options = *earlier };
	struct xp_notices *notices = &invocation->notices;
	struct xp_stat_plan *plan = &report.plan;
	struct xp_count_reader *reader = &report.reader;

	*earlier = (struct xp_stat_options){ 0 };
	plan->events = &report.options.events.list;
	plan->has_own_events = true;
	XP_TRY(parse_options(&report, invocation));
	XP_TRY(xp_input_open_records(&report.input, &report.source));
	XP_TRY(xp_count_reader_open(
		reader, report.input.stream,
		&(struct xp_count_setup){ plan->events, &plan->metrics, &plan->meter, 0 }));
	XP_TRY(choose_sums(&report));
	XP_TRY(find_topology(&report, notices));
	XP_TRY(add_metrics(&report, notices));
	report.recount = xp_recount_create(plan->events, &plan->meter, &reader->thread_labels,
					   reader->cpus.count ? reader->cpus.items[0] : -1);
	XP_TRY(xp_stat_output_open(&report.output, &report.options, plan,
				   describe(report.input.recording), notices));
	XP_TRY(xp_stat_output_begin(&report.output));
	for (bool found = true; found;) {
		XP_TRY(xp_count_reader_next(reader, &found));
		if (found)
			XP_TRY(show_span(&report, notices));
	}
	xp_recording_damage_notices(report.input.recording, notices);
	return NULL;
}
