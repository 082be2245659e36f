#include "cmd/lock/contention.h"

#include "cli/target.h"
#include "output/dialect.h"
#include "output/message.h"
#include "output/pager.h"
#include "output/progress.h"
#include "xperf/base/text.h"

#define DEFAULT_FIELDS "contended,wait_total,wait_max,avg_wait"
#define TAIL_FIELDS "contended,wait_total,avg_wait,wait_p50,wait_p99,wait_max"
#define DEFAULT_KEY "wait_total"

static void contention_deinit(struct xp_contention *contention)
{
	xp_output_file_close(&contention->output);
	xp_lock_report_deinit(&contention->report);
	xp_lock_waits_deinit(&contention->waits);
	xp_input_close(&contention->input);
	xp_loop_deinit(&contention->loop);
	xp_vec_deinit(&contention->cpus);
	xp_lock_report_options_deinit(&contention->report_options);
	xp_live_options_deinit(&contention->live_options);
}

static struct xp_error *parse_grouping(const struct xp_option *option, const char *value)
{
	enum xp_lock_grouping *grouping = option->target;

	(void)value;
	if (*grouping != XP_LOCKS_BY_CALLER && *grouping != option->min)
		return xp_error_remedy(xp_error_new("-t, -l and --lock-cgroup exclude each other"),
				       "group by one, and filter by another with --tid, -L or -G");
	*grouping = (enum xp_lock_grouping)option->min;
	return NULL;
}

static struct xp_error *parse_types(const struct xp_option *option, const char *value)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	xp_strings_split(&names, value, ',');
	XP_VEC_FOREACH(name, &names)
		XP_TRY(xp_lock_types_add(*name, option->target));
	return NULL;
}

static struct xp_error *parse_key(const struct xp_option *option, const char *value)
{
	return xp_lock_measure_find(value, option->target);
}

static struct xp_error *set_fields(struct xp_contention *contention, const char *list)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	xp_strings_split(&names, list, ',');
	XP_VEC_FOREACH(name, &names)
		XP_TRY(xp_lock_measure_find(*name,
					    xp_vec_add(&contention->report_options.measures)));
	return NULL;
}

#define GROUPING(letter, name, constant, help)                                             \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, parse_grouping, &report->grouping, \
	       .min = (constant))

static struct xp_error *parse_options(struct xp_contention *contention)
{
	struct xp_lock_report_options *report = &contention->report_options;
	struct xp_target_spec *target = &contention->live_options.target;
	struct xp_symbolizer_options *symbols = &contention->input_options.symbols;
	const char *fields = NULL;
	bool tails = false;
	const struct xp_option table[] = {
		XP_OPT_INPUT(&contention->input_options),
		XP_OPT_HEADING("Measuring live"),
		XP_OPT_FLAG('a', "all-cpus", &target->all_cpus, "everything on all CPUs"),
		XP_OPT_FLAG('b', "use-bpf", &contention->live,
			    "measure live, as perf then does; xperf needs no BPF for it"),
		XP_OPT_LIST('p', "pid", &target->pids, "PID,...", "these processes; also with -i"),
		XP_OPT_DESCENDANTS(target),
		XP_OPT_LIST(0, "tid", &target->tids, "TID,...", "these threads; also with -i"),
		XP_OPT_STRING('C', "cpu", &target->cpus, "LIST",
			      "waits that begin on these CPUs; also with -i"),
		XP_OPT_INT(0, "delay", &contention->live_options.session.delay_ms, 0, INT32_MAX,
			   "MS", "start measuring after MS milliseconds"),
		XP_OPT_TIMEOUT(&contention->live_options.session),
		XP_OPT_RING_SIZE(&contention->live_options),
		XP_OPT_HEADING("Rows (default: by caller and type)"),
		GROUPING('t', "threads", XP_LOCKS_BY_THREAD, "by thread"),
		GROUPING('l', "lock-addr", XP_LOCKS_BY_LOCK, "by lock"),
		GROUPING(0, "lock-cgroup", XP_LOCKS_BY_CGROUP, "by cgroup"),
		XP_OPT_FLAG('v', "verbose", &report->whole_stacks,
			    "tell callers apart by their stacks, and show those"),
		XP_OPT_INT(0, "max-stack", &contention->max_stack, 1, UINT16_MAX, "N",
			   "use so many frames (default: 8 live, else all)"),
		XP_OPT_INT(0, "stack-skip", &report->stack_skip, 0, UINT16_MAX, "N",
			   "look for the caller only past so many frames"),
		XP_OPT_HEADING("Filters"),
		XP_OPT_CALL('Y', "type-filter", parse_types, &report->types, "TYPES",
			    "only these types, such as spinlock,mutex,rwsem:W"),
		XP_OPT_LIST('L', "lock-filter", &report->locks, "LOCKS",
			    "only locks with these addresses or names"),
		XP_OPT_LIST('S', "callstack-filter", &report->functions, "NAMES",
			    "only stacks with a function whose name contains one of these"),
		XP_OPT_LIST('G', "cgroup-filter", &report->cgroups, "CGROUPS",
			    "only these cgroups and their descendants"),
		XP_OPT_TIMES(&contention->times),
		XP_OPT_HEADING("Output"),
		XP_OPT_STRING('F', "field", &fields, "FIELDS",
			      "columns: contended, wait_total, wait_max, wait_min, avg_wait, "
			      "wait_p50, wait_p90, wait_p99"),
		XP_OPT_FLAG(0, "tails", &tails, "show the median and the 99th percentile too"),
		XP_OPT_FLAG(0, "histogram", &contention->histogram,
			    "--tails, and draw the lengths of each row's waits"),
		XP_OPT_CALL('k', "key", parse_key, &report->sort, "FIELD",
			    "sort by this field (default: " DEFAULT_KEY ")"),
		XP_OPT_INT('E', "entries", &contention->entries, 1, INT32_MAX, "N",
			   "show the first N rows"),
		XP_OPT_STRING('x', "field-separator", &contention->separator, "SEP",
			      "separated values, with times in nanoseconds"),
		XP_OPT_FLAG(0, "json", &contention->as_json, "one JSON object"),
		XP_OPT_STRING(0, "output", &contention->output_path, "FILE", "write to FILE"),
		XP_OPT_FLAG('q', "quiet", &contention->quiet, "leave out the header"),
		XP_OPT_HEADING("Names"),
		XP_OPT_STRING(0, "vmlinux", &symbols->vmlinux, "FILE", "the kernel's image"),
		XP_OPT_STRING(0, "kallsyms", &symbols->kallsyms, "FILE",
			      "a copy of the recorded machine's /proc/kallsyms"),
		XP_OPT_IGNORED('M', "map-nr-entries", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED('o', "lock-owner", "the tracepoints do not tell who holds a lock"),
		XP_OPT_REFUSED('J', "inject-delay", "xperf loads no BPF programs"),
		XP_OPT_REFUSED('D', "dump-raw-trace", "'xperf script' shows each begin and end"),
		XP_OPT_END,
	};

	XP_TRY(xp_lock_measure_find(DEFAULT_KEY, &report->sort));
	XP_TRY(xp_options_parse(table, XP_OPERANDS_COMMAND, contention->invocation));
	tails |= contention->histogram;
	return set_fields(contention, fields ?: tails ? TAIL_FIELDS : DEFAULT_FIELDS);
}

static struct xp_error *settle_mode(struct xp_contention *contention)
{
	const struct xp_target_spec *target = &contention->live_options.target;
	const struct xp_session_options *session = &contention->live_options.session;
	const bool names_file = contention->input_options.path;

	contention->live |=
		contention->invocation->argc || target->all_cpus ||
		(!names_file && (target->pids.count || target->tids.count || target->cpus));
	if (contention->live && names_file)
		return xp_error_remedy(
			xp_error_new("-i reads a recording, but a command, -a and -b measure live"),
			"give one or the other");
	if (contention->live && (contention->times.ranges || contention->times.when))
		return xp_error_remedy(xp_error_new("--time and --when choose from a recording"),
				       "use --delay and --timeout, or 'xperf lock record' first");
	if (!contention->live && (session->delay_ms || session->timeout_ms ||
				  contention->live_options.capture.ring_pages))
		return xp_error_remedy(xp_error_new("--delay, --timeout and -m are for a live run"),
				       "add a command, -a or -p");
	if (!contention->live && target->descendants)
		return xp_error_remedy(xp_error_new("--descendants is for a live run with -p"),
				       "give it to 'xperf lock record', or name each process");
	if (contention->separator && contention->as_json)
		return xp_error_new("-x and --json exclude each other");
	if (contention->separator && contention->histogram)
		return xp_error_remedy(xp_error_new("--histogram does not fit separated values"),
				       "--json gives the bins");
	if (contention->separator && !*contention->separator)
		return xp_error_new("-x needs a separator that is not empty");
	return NULL;
}

static struct xp_error *plan_waits(struct xp_contention *contention)
{
	const struct xp_target_spec *target = &contention->live_options.target;

	if (!contention->live) {
		XP_TRY(xp_ids_parse(&target->pids, &contention->report_options.pids));
		XP_TRY(xp_ids_parse(&target->tids, &contention->report_options.tids));
	}
	if (target->cpus)
		XP_TRY(xp_cpus_parse(target->cpus, &contention->cpus));
	xp_lock_report_init(&contention->report, &contention->report_options,
			    &contention->invocation->notices);
	contention->waits_options = (struct xp_lock_options){
		.facets = xp_query_facets(&contention->report.query) |
			  (contention->histogram ? XP_FACET(PERCENTILES) : 0),
		.max_stack = (size_t)contention->max_stack,
		.cpus = target->cpus ? &contention->cpus : NULL,
	};
	return NULL;
}

static struct xp_error *read_recording(struct xp_contention *contention)
{
	XP_AUTO(xp_progress_end) struct xp_progress progress = { .label = "Reading waits" };
	struct xp_input *input = &contention->input;

	XP_TRY(xp_input_open(input, &contention->input_options));
	XP_TRY(xp_input_choose_times(input, &contention->times, &contention->invocation->notices));
	contention->waits_options.times = input->times;

	struct xp_stream *stream = input->stream;

	XP_TRY(xp_lock_waits_init(&contention->waits, &contention->waits_options, stream,
				  input->symbolizer));
	for (bool more = true; more;) {
		XP_TRY(xp_lock_waits_step(&contention->waits, &more));
		xp_progress_update(&progress, stream->bytes_read, stream->bytes_total);
	}
	return NULL;
}

static struct xp_error *show(struct xp_contention *contention)
{
	struct xp_notices *notices = &contention->invocation->notices;
	FILE *usual = xp_dialect()->locks_on_stderr && !contention->as_json ? stderr : stdout;
	FILE *stream = contention->output.stream ?: usual;

	xp_lock_waits_finish(&contention->waits, notices);
	xp_lock_report_fold(&contention->report, &contention->waits);
	if (stream == stdout && !contention->live && !contention->as_json)
		xp_pager_start();
	xp_print_notices(notices);
	(contention->as_json ? xp_lock_print_json : xp_lock_print_table)(contention, stream);
	return contention->output.stream ? xp_output_file_commit(&contention->output) : NULL;
}

static struct xp_error *run(struct xp_contention *contention)
{
	xp_live_options_init(&contention->live_options, &contention->invocation->notices);
	XP_TRY(parse_options(contention));
	XP_TRY(settle_mode(contention));
	XP_TRY(plan_waits(contention));
	if (contention->output_path)
		XP_TRY(xp_output_file_open(&contention->output, contention->output_path));
	XP_TRY((contention->live ? xp_lock_measure_live : read_recording)(contention));
	return show(contention);
}

struct xp_error *xp_lock_contention(struct xp_invocation *invocation)
{
	XP_AUTO(contention_deinit) struct xp_contention contention = { .invocation = invocation };
	struct xp_error *error = run(&contention);

	if (error && contention.live && !invocation->status)
		invocation->status = XP_EXIT_OWN_FAILURE;
	return error;
}
