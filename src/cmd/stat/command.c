#include "cmd/stat/stat.h"

#include "cli/target.h"
#include "cli/verbs.h"
#include "output/dialect.h"

struct xp_error *xp_stat_parse_cache(const struct xp_option *option, const char *value)
{
	struct xp_meter_options *meter = option->target;

	if (value && (strlen(value) != 2 || !strchr("Ll", value[0]) || value[1] < '1' ||
		      value[1] > '0' + XP_CACHE_LEVELS))
		return xp_error_remedy(xp_error_new("'%s' is not a level of cache", value),
				       "give one of L1 to L%d", XP_CACHE_LEVELS);
	meter->grouping = XP_GROUP_CACHE;
	meter->cache_level = value ? value[1] - '0' : 0;
	return NULL;
}

static struct xp_error *parse_options(struct xp_stat_options *options,
				      struct xp_invocation *invocation)
{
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
		XP_OPT_STRING(0, "cputype", &options->core_type, "TYPE",
			      "count on this core type only, such as atom"),

		XP_OPT_HEADING("Metrics"),
		XP_OPT_METRICS(&options->metrics),
		XP_OPT_STAT_METRIC_ONLY(options),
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
		XP_OPT_STAT_SUMMARY(options),

		XP_OPT_STAT_AGGREGATION(options),
		XP_OPT_STAT_OUTPUT(options,
				   options->records
					   ? "the file of counts; - is stdout (default: perf.data)"
					   : "write to FILE instead of stderr"),
		XP_OPT_FLAG('v', "verbose", &options->meter.verbose,
			    "say how each event is opened"),

		XP_OPT_IGNORED(0, "metric-no-merge", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "bpf-counters", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "no-affinity", XP_VALUE_NONE),
		XP_OPT_REFUSED('b', "bpf-prog", "'bpftool prog profile' counts in a BPF program"),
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

struct rule {
	bool broken;
	const char *message;
};

static struct xp_error *check_rules(const struct rule *rules, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (rules[i].broken)
			return xp_error_new("%s", rules[i].message);
	}
	return NULL;
}

struct xp_error *xp_stat_check_output(const struct xp_stat_options *options)
{
	const struct xp_stat_view *view = &options->view;
	const struct rule rules[] = {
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
	};

	return check_rules(rules, XP_ARRAY_SIZE(rules));
}

static bool names_events(const struct xp_stat_options *options)
{
	return options->events.list.count || options->files.specs.count || options->detail;
}

static struct xp_error *check_options(const struct xp_stat_options *options,
				      const struct xp_invocation *invocation)
{
	const char *counts = options->counts_path;
	const struct rule rules[] = {
		{ counts && options->runs != 1,
		  "'stat record' keeps one run, so it cannot be used with -r" },
		{ counts && options->null_run, "-n counts nothing, so there is nothing to record" },
		{ counts && options->append, "'stat record' cannot append to a file" },
		{ counts && options->openmetrics && !strcmp(counts, options->openmetrics),
		  "--openmetrics needs a file of its own" },
		{ options->all_user && options->all_kernel,
		  "--all-user and --all-kernel cannot be used together" },
		{ options->null_run && (names_events(options) || xp_stat_wants_metrics(options)),
		  "-n counts nothing, so it cannot be used with -e, -f, -F, -d or metrics" },
		{ options->for_each_cgroup && xp_events_have_cgroups(&options->events),
		  "-G and --for-each-cgroup cannot be used together" },
		{ options->interval_count && !options->interval_ms, "--interval-count needs -I" },
		{ options->table && options->runs < 2, "--table needs -r with at least 2 runs" },
		{ options->runs != 1 && !invocation->argc && !options->session.timeout_ms &&
			  !options->interval_count,
		  "-r needs a command to repeat, or --timeout" },
	};

	XP_TRY(xp_stat_check_output(options));
	return check_rules(rules, XP_ARRAY_SIZE(rules));
}

void xp_stat_options_deinit(struct xp_stat_options *options)
{
	xp_event_options_deinit(&options->events);
	xp_file_options_deinit(&options->files);
	xp_metric_options_deinit(&options->metrics);
	xp_target_spec_deinit(&options->target);
}

static const struct xp_command record_verb = {
	.name = "stat record",
	.summary = "Count events, and keep the counts in a file for 'xperf stat report'",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
};

static const struct xp_command report_verb = {
	.name = "stat report",
	.summary = "Show the counts that 'stat record' has kept",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
};

/* Takes the first argument if that is the verb. After "--", it is a program of that name. */
static bool take_verb(const struct xp_command *verb, struct xp_invocation *invocation)
{
	char *const *typed = invocation->command_line;

	if (!invocation->argc || strcmp(invocation->argv[0], xp_verb_word(verb)) != 0)
		return false;
	for (; typed && *typed && *typed != invocation->argv[0]; typed++)
		if (!strcmp(*typed, "--"))
			return false;
	invocation->argc--;
	invocation->argv++;
	invocation->command = verb;
	return true;
}

static bool takes_verb(struct xp_stat_options *options, struct xp_invocation *invocation)
{
	options->records = take_verb(&record_verb, invocation);
	return options->records || take_verb(&report_verb, invocation);
}

static struct xp_error *report(struct xp_stat_options *options, struct xp_invocation *invocation)
{
	struct xp_error *error =
		names_events(options) ? xp_error_new("'stat report' shows the events of its file, "
						     "so it cannot be used with -e, -f, -F or -d")
				      : xp_stat_report(options, invocation);

	if (error)
		invocation->status = report_verb.failure_status;
	return error;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(xp_stat_options_deinit)
	struct xp_stat_options options = { .topdown_level = -1, .runs = 1, .log_fd = -1 };
	XP_AUTO(xp_stat_plan_deinit) struct xp_stat_plan plan = { 0 };

	xp_event_options_init(&options.events, &invocation->notices);
	options.meter.places_tool_events = xp_dialect()->places_tool_events;
	/* As in perf, options may stand before the verb too. */
	if (!takes_verb(&options, invocation)) {
		XP_TRY(parse_options(&options, invocation));
		takes_verb(&options, invocation);
	}
	if (invocation->command == &report_verb)
		return report(&options, invocation);
	if (options.records) {
		XP_TRY(parse_options(&options, invocation));
		options.counts_path = XP_TAKE(options.output) ?: "perf.data";
		options.session.stdout_to_stderr = !strcmp(options.counts_path, "-");
	}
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
	.usage = "[record | report] [OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.failure_status = XP_EXIT_OWN_FAILURE,
	.run = run,
};
