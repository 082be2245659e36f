#include "cmd/stat/stat.h"

#include "cli/target.h"

static struct xp_error *parse_options(struct xp_stat_options *options,
				      struct xp_invocation *invocation)
{
	enum xp_grouping *grouping = &options->meter.grouping;
	const struct xp_option table[] = {
		XP_OPT_HEADING("Events"),
		XP_OPT_EVENTS(&options->events),
		XP_OPT_FILES(&options->files),
		XP_OPT_COUNT('d', "detailed", &options->detail,
			     "add cache events; up to three times"),
		XP_OPT_FLAG('n', "null", &options->null_run, "count nothing, only take the time"),
		XP_OPT_FLAG('g', "group", &options->one_group, "put all counters into one group"),
		XP_OPT_FLAG(0, "all-user", &options->all_user, "count in user space only"),
		XP_OPT_FLAG(0, "all-kernel", &options->all_kernel, "count in the kernel only"),

		XP_OPT_HEADING("Metrics"),
		XP_OPT_METRICS(&options->metrics),
		XP_OPT_FLAG(0, "metric-only", &options->view.metric_only,
			    "a column for each metric, and no counts"),
		XP_OPT_FLAG(0, "topdown", &options->topdown, "show the top-down tree"),
		XP_OPT_INT(0, "td-level", &options->topdown_level, 0, INT32_MAX, "N",
			   "show it to depth N (default: 1); 0 shows it all"),
		XP_OPT_FLAG(0, "metric-no-group", &options->no_metric_groups,
			    "do not group a metric's events"),
		XP_OPT_FLAG(0, "metric-no-threshold", &options->no_thresholds,
			    "leave out thresholds, and the events that only they need"),

		XP_OPT_HEADING("Target"),
		XP_OPT_TARGET(&options->target),
		XP_OPT_STRING(0, "for-each-cgroup", &options->for_each_cgroup, "NAMES",
			      "count every event in each of these cgroups; names or regexes"),
		XP_OPT_FLAG('i', "no-inherit", &options->meter.no_inherit,
			    "leave out new child processes and threads"),

		XP_OPT_HEADING("Runs and intervals"),
		XP_OPT_INT('r', "repeat", &options->runs, 0, INT32_MAX, "N",
			   "run N times and show the mean and spread; 0 runs until interrupted"),
		XP_OPT_FLAG(0, "table", &options->table, "with -r, list the time of each run"),
		XP_OPT_STRING(0, "pre", &options->pre, "COMMAND", "run this before each run"),
		XP_OPT_STRING(0, "post", &options->post, "COMMAND", "run this after each run"),
		XP_OPT_FLAG('S', "sync", &options->sync, "call sync() before each run"),
		XP_OPT_SESSION(&options->session),
		XP_OPT_TIMEOUT(&options->session),
		XP_OPT_INT('I', "interval-print", &options->interval_ms, 0, INT32_MAX, "MS",
			   "print the counts of every MS milliseconds"),
		XP_OPT_INT(0, "interval-count", &options->interval_count, 1, INT32_MAX, "N",
			   "stop after N intervals"),
		XP_OPT_FLAG(0, "interval-clear", &options->view.clear_screen,
			    "clear the screen for each interval"),
		XP_OPT_FLAG(0, "summary", &options->summary,
			    "print the totals after the intervals"),

		XP_OPT_HEADING("Aggregation"),
		XP_OPT_SET('A', "no-aggr", grouping, XP_GROUP_CPU, "a line for each CPU"),
		XP_OPT_SET(0, "per-core", grouping, XP_GROUP_CORE, "a line for each core"),
		XP_OPT_SET(0, "per-die", grouping, XP_GROUP_DIE, "a line for each die"),
		XP_OPT_SET(0, "per-socket", grouping, XP_GROUP_SOCKET, "a line for each socket"),
		XP_OPT_SET(0, "per-node", grouping, XP_GROUP_NODE, "a line for each NUMA node"),
		XP_OPT_SET(0, "per-thread", grouping, XP_GROUP_THREAD, "a line for each thread"),
		XP_OPT_FLAG(0, "no-merge", &options->meter.no_merge, "a line for each uncore PMU"),
		XP_OPT_FLAG(0, "hybrid-merge", &options->meter.hybrid_merge,
			    "one line for all core types"),
		XP_OPT_FLAG(0, "no-scale", &options->meter.no_scale,
			    "do not extrapolate multiplexed counts"),

		XP_OPT_HEADING("Output"),
		XP_OPT_STRING('x', "field-separator", &options->view.separator, "SEP",
			      "print CSV with this separator"),
		XP_OPT_FLAG('j', "json-output", &options->view.json,
			    "print a JSON object per line"),
		XP_OPT_STRING('o', "output", &options->output, "FILE",
			      "write to FILE instead of stderr"),
		XP_OPT_FLAG(0, "append", &options->append, "with -o, add to the file"),
		XP_OPT_INT(0, "log-fd", &options->log_fd, 0, INT32_MAX, "FD",
			   "write to this descriptor instead of stderr"),
		XP_OPT_STRING(0, "openmetrics", &options->openmetrics, "FILE",
			      "also keep the latest values in FILE, for Prometheus"),
		XP_OPT_SET('B', "big-num", &options->digits, XP_DIGITS_GROUPED,
			   "put commas between thousands"),
		XP_OPT_SET(0, "no-big-num", &options->digits, XP_DIGITS_PLAIN,
			   "do not, whatever the locale"),
		XP_OPT_FLAG(0, "no-csv-summary", &options->view.no_csv_summary,
			    "leave the word 'summary' out of CSV"),
		XP_OPT_FLAG('v', "verbose", &options->meter.verbose,
			    "say how each event is opened"),
		XP_OPT_FLAG('q', "quiet", &options->quiet, "print nothing to stderr but errors"),

		XP_OPT_IGNORED(0, "percore-show-thread", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "metric-no-merge", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "bpf-counters", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "no-affinity", XP_VALUE_NONE),
		XP_OPT_REFUSED('b', "bpf-prog", "'bpftool prog profile' counts in a BPF program"),
		XP_OPT_REFUSED(0, "cputype", "name the PMU in the event, as in cpu_core/cycles/"),
		XP_OPT_REFUSED(0, "per-cache", "use --per-die or -A"),
		XP_OPT_REFUSED(0, "per-cluster", "use --per-core or -A"),
		XP_OPT_REFUSED(0, "pfm-events", "-e takes libpfm4's names"),
		XP_OPT_REFUSED('T', "transaction", "count cpu/tx-start/ and cpu/tx-abort/ with -e"),
		XP_OPT_REFUSED(0, "record-tpebs", "'xperf record -W' samples retirement latencies"),
		XP_OPT_REFUSED(0, "smi-cost", "count msr/smi/ and msr/aperf/ with -e"),
		XP_OPT_REFUSED(0, "iostat", "count the events of the uncore_iio PMUs with -e"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, invocation));
	options->topdown |= options->topdown_level >= 0;
	return NULL;
}

static struct xp_error *check_options(const struct xp_stat_options *options,
				      const struct xp_invocation *invocation)
{
	const struct xp_stat_view *view = &options->view;
	const bool has_events = options->events.list.count || options->files.specs.count;
	const struct {
		bool broken;
		const char *message;
	} rules[] = {
		{ view->json && view->separator, "-j and -x cannot be used together" },
		{ view->separator && (!*view->separator || strpbrk(view->separator, "\"\r\n")),
		  "the separator of -x cannot be empty, or hold a quote or a line end" },
		{ options->digits == XP_DIGITS_GROUPED && view->separator,
		  "-B and -x cannot be used together" },
		{ options->output && options->log_fd >= 0,
		  "-o and --log-fd cannot be used together" },
		{ options->openmetrics &&
			  (!*options->openmetrics ||
			   (options->output && !strcmp(options->output, options->openmetrics) &&
			    strcmp(options->output, "-") != 0)),
		  "--openmetrics needs a file of its own" },
		{ options->all_user && options->all_kernel,
		  "--all-user and --all-kernel cannot be used together" },
		{ options->null_run &&
			  (has_events || options->detail || xp_stat_wants_metrics(options)),
		  "-n counts nothing, so it cannot be used with -e, -f, -F, -d or metrics" },
		{ options->for_each_cgroup && xp_events_have_cgroups(&options->events),
		  "-G and --for-each-cgroup cannot be used together" },
		{ options->interval_count && !options->interval_ms, "--interval-count needs -I" },
		{ options->table && options->runs < 2, "--table needs -r with at least 2 runs" },
		{ options->runs != 1 && !invocation->argc && !options->session.timeout_ms &&
			  !options->interval_count,
		  "-r needs a command to repeat, or --timeout" },
	};

	for (size_t i = 0; i < XP_ARRAY_SIZE(rules); i++) {
		if (rules[i].broken)
			return xp_error_new("%s", rules[i].message);
	}
	return NULL;
}

static struct xp_error *refuse_subcommand(const struct xp_invocation *invocation)
{
	const char *first = invocation->argc ? invocation->argv[0] : "";

	if (strcmp(first, "record") != 0 && strcmp(first, "report") != 0)
		return NULL;
	return xp_error_remedy(xp_error_new("'stat %s' is not supported", first),
			       "keep counts with -j -o FILE; put -- before a program of that name");
}

static void options_deinit(struct xp_stat_options *options)
{
	xp_event_options_deinit(&options->events);
	xp_file_options_deinit(&options->files);
	xp_metric_options_deinit(&options->metrics);
	xp_target_spec_deinit(&options->target);
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(options_deinit)
	struct xp_stat_options options = { .topdown_level = -1, .runs = 1, .log_fd = -1 };
	XP_AUTO(xp_stat_plan_deinit) struct xp_stat_plan plan = { 0 };

	xp_event_options_init(&options.events, &invocation->notices);
	XP_TRY(refuse_subcommand(invocation));
	XP_TRY(parse_options(&options, invocation));
	XP_TRY(check_options(&options, invocation));
	XP_TRY(xp_stat_plan(&options, invocation, &plan));
	if (!options.events.dry_run)
		return xp_stat_run(&options, &plan, invocation);
	xp_print_dry_run(plan.events, &plan.target.cpus);
	return NULL;
}

const struct xp_command xp_command_stat = {
	.name = "stat",
	.summary = "Count events and watch files while a command runs",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = run,
};
