/* --profile: further turns are recorded, and each function is judged as a measure is. */
#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "cmd/compare/compare.h"
#include "export/formats.h"
#include "live/record.h"
#include "view/report.h"
#include "xperf/analysis/diff.h"
#include "xperf/base/text.h"

enum {
	MOST_TURNS = 40,
};

/* Of both commands' cost. Each function that is judged widens the intervals of all. */
static const double least_share = 0.002;

static const struct xp_report_options by_function = {
	.format = &xp_text_format,
	.default_sort = "dso,sym",
	.graphs = { .style = XP_GRAPH_NONE, .children = XP_CHOSEN_NO },
};

struct profiler {
	struct xp_contest *contest;
	struct xp_invocation workload;
	char *directory;
	struct xp_strings paths;   /* of each command's latest recording */
	struct xp_report *reports; /* of those */
};

static void end_turn(struct profiler *profiler)
{
	for (size_t i = 0; i < profiler->paths.count; i++) {
		xp_report_deinit(&profiler->reports[i]);
		profiler->reports[i] = (struct xp_report){ 0 };
		unlink(profiler->paths.items[i]);
	}
}

static void profiler_deinit(struct profiler *profiler)
{
	struct xp_invocation *invocation = profiler->contest->invocation;

	end_turn(profiler);
	rmdir(profiler->directory);
	free(profiler->directory);
	free(profiler->reports);
	xp_strings_deinit(&profiler->paths);
	xp_notices_deinit(&profiler->workload.notices);
	invocation->got_sigint |= profiler->workload.got_sigint;
	if (profiler->contest->interrupted)
		invocation->status = xp_contest_interrupted_status(&profiler->workload);
}

void xp_function_cost_deinit(struct xp_function_cost *function)
{
	free(function->object);
	free(function->symbol);
	for (int side = 0; side < XP_SIDES; side++)
		xp_vec_deinit(&function->values[side]);
}

static struct xp_error *record(struct profiler *profiler, size_t index)
{
	struct xp_contest *contest = profiler->contest;
	const struct xp_strings *words = &contest->commands.items[index].words;
	struct xp_invocation *workload = &profiler->workload;
	XP_AUTO_RECORD_OPTIONS struct xp_record_options options = { 0 };

	xp_record_options_init(&options, &workload->notices);
	options.output.path = profiler->paths.items[index];
	options.live.session = contest->options->session;
	options.quiet = true;
	workload->argc = (int)words->count;
	workload->argv = words->items;
	workload->status = 0;
	XP_TRY(xp_record_run(&options, workload));
	contest->interrupted |=
		workload->got_sigint || workload->status == XP_EXIT_SIGNAL_BASE + SIGTERM;
	return NULL;
}

static struct xp_error *read_recording(struct profiler *profiler, size_t index)
{
	struct xp_report *report = &profiler->reports[index];
	/* Later turns would say the same with other numbers. */
	struct xp_notices *notices = profiler->contest->profiled_turns
					     ? &profiler->workload.notices
					     : &profiler->contest->invocation->notices;

	xp_report_init(report, &by_function, by_function.format);
	XP_TRY(xp_report_open(report, profiler->paths.items[index]));
	XP_TRY(xp_report_prepare(report, notices));
	return xp_report_compute(report, notices);
}

/* Recording has a session of its own. Around it, others hold back the signals that end xperf. */
static struct xp_error *run_once(struct profiler *profiler, size_t index)
{
	struct xp_contest *contest = profiler->contest;
	const struct xp_compare_options *options = contest->options;
	XP_AUTO_SESSION struct xp_session *session = NULL;

	XP_TRY(xp_session_create(&options->session, &profiler->workload, &session));
	XP_TRY(xp_contest_hook(contest, session, "--pre", options->pre));
	if (contest->interrupted)
		return NULL;
	xp_session_release(&session);
	XP_TRY(record(profiler, index));
	XP_TRY(xp_session_create(&options->session, &profiler->workload, &session));
	if (!contest->interrupted)
		XP_TRY(read_recording(profiler, index));
	XP_TRY(xp_contest_hook(contest, session, "--post", options->post));
	return xp_contest_check_run(contest, &contest->commands.items[index],
				    profiler->workload.status);
}

static void add_rows(struct xp_contender *command, const struct xp_diff *diff, size_t turn)
{
	XP_VEC_FOREACH(row, &diff->rows) {
		const uint32_t index = xp_strpool_intern(&command->identities, row->identity);

		if (index == command->functions.count)
			xp_vec_push(&command->functions,
				    { .symbol = xp_strdup(row->labels[1].text) });

		struct xp_function_cost *function = &command->functions.items[index];

		/* Where the binaries differ, it is named after the later command's. */
		if (!function->object || row->sums[XP_SIDE_NEW].samples)
			xp_replace_string(&function->object, xp_strdup(row->labels[0].text));
		for (int side = 0; side < XP_SIDES; side++) {
			xp_vec_resize(&function->values[side], turn + 1);
			function->values[side].items[turn] += (double)row->sums[side].period;
		}
	}
}

static void add_turn(struct profiler *profiler)
{
	struct xp_contest *contest = profiler->contest;

	for (size_t i = 1; i < contest->commands.count; i++) {
		const struct xp_diff_profile profiles[XP_SIDES] = {
			{ .name = contest->commands.items[0].label,
			  .hist = profiler->reports[0].hist },
			{ .name = contest->commands.items[i].label,
			  .hist = profiler->reports[i].hist },
		};
		XP_AUTO(xp_diffs_deinit) struct xp_diffs diffs = { 0 };

		/* It fails only if neither run has a sample, and then every function cost 0. */
		if (!xp_succeeded(
			    xp_diffs_init(&diffs, profiles, &(struct xp_diff_criteria){ 0 }, NULL)))
			continue;
		/* A hybrid CPU has an event for each core type. */
		XP_VEC_FOREACH(diff, &diffs)
			add_rows(&contest->commands.items[i], diff, contest->profiled_turns);

		const struct xp_recorded_event *event =
			diffs.items[0].sides[XP_SIDE_NEW].event->event;

		xp_replace_string(&contest->profiled_event, xp_strdup(event->name));
		contest->profiled_time = xp_attr_is_clock(&event->attr);
	}
	contest->profiled_turns++;
}

static double total_of(const struct xp_function_cost *function)
{
	double total = 0;

	for (int side = 0; side < XP_SIDES; side++)
		XP_VEC_FOREACH(value, &function->values[side])
			total += *value;
	return total;
}

static int compare_functions(const void *left, const void *right)
{
	const struct xp_function_cost *a = left, *b = right;

	return XP_COMPARE(abs(xp_shift_sign(b->difference)), abs(xp_shift_sign(a->difference))) ?: XP_COMPARE(fabs(b->difference.estimate), fabs(a->difference.estimate)) ?: strcmp(a->symbol, b->symbol);
}

static void drop_small_functions(struct xp_contender *command)
{
	XP_AUTO_FREE struct xp_function_cost *all = command->functions.items;
	const size_t count = command->functions.count;
	double total = 0;

	memset(&command->functions, 0, sizeof(command->functions));
	for (size_t i = 0; i < count; i++)
		total += total_of(&all[i]);
	for (size_t i = 0; i < count; i++) {
		if (total_of(&all[i]) < least_share * total)
			xp_function_cost_deinit(&all[i]);
		else
			xp_vec_push(&command->functions, all[i]);
	}
}

static void judge_functions(const struct xp_contest *contest, struct xp_contender *command)
{
	const size_t turns = contest->profiled_turns;

	drop_small_functions(command);
	XP_VEC_FOREACH(function, &command->functions) {
		for (int side = 0; side < XP_SIDES; side++) {
			xp_vec_resize(&function->values[side], turns);
			function->medians[side] =
				xp_summarize(function->values[side].items, turns).median;
		}
		function->difference = xp_paired_difference(
			function->values[XP_SIDE_OLD].items, function->values[XP_SIDE_NEW].items,
			turns,
			XP_COMPARISON_RISK /
				(double)(command->functions.count * (contest->commands.count - 1)));
	}
	xp_vec_sort(&command->functions, compare_functions);
}

static struct xp_error *run_turns(struct profiler *profiler)
{
	struct xp_contest *contest = profiler->contest;
	const struct xp_compare_options *options = contest->options;
	/* Enough for a verdict on as many functions as can have the least share. */
	const double least = (double)xp_paired_least_turns(XP_COMPARISON_RISK * least_share /
							   (double)(contest->commands.count - 1));
	const double most = options->runs ? fmin(options->runs, MOST_TURNS) : MOST_TURNS;
	const double time_ns = (double)(options->time_ns ?: XP_COMPARE_DEFAULT_TIME_NS);
	const uint64_t start_ns = xp_now_ns();

	for (double done = 0; done < 1;) {
		XP_AUTO_FREE size_t *order = xp_contest_shuffle(contest);

		xp_contest_show_progress(contest, "Recording", contest->profiled_turns, done);
		for (size_t i = 0; i < contest->commands.count && !contest->interrupted; i++)
			XP_TRY(run_once(profiler, order[i]));
		if (contest->interrupted)
			break;
		add_turn(profiler);
		end_turn(profiler);

		const double turns = (double)contest->profiled_turns;

		done = fmin(turns / least,
			    fmax(turns / most, (double)(xp_now_ns() - start_ns) / time_ns));
	}
	return NULL;
}

struct xp_error *xp_contest_profile(struct xp_contest *contest)
{
	const char *temporary = xp_getenv("TMPDIR", "/tmp");
	XP_AUTO(profiler_deinit)
	struct profiler profiler = {
		.contest = contest,
		.workload = { .command = contest->invocation->command,
			      .command_line = contest->invocation->command_line },
		.directory = xp_format("%s/xperf-compare-XXXXXX", temporary),
		.reports = XP_NEW_ARRAY(struct xp_report, contest->commands.count),
	};

	if (!mkdtemp(profiler.directory))
		return xp_error_remedy(
			xp_error_os(errno, "cannot make a directory in %s", temporary),
			"set TMPDIR to a directory that you may write in");
	for (size_t i = 0; i < contest->commands.count; i++)
		xp_vec_push(&profiler.paths, xp_format("%s/%zu.data", profiler.directory, i));

	struct xp_error *error = run_turns(&profiler);

	XP_VEC_FOREACH(command, &contest->commands)
		judge_functions(contest, command);
	if (!error && !contest->interrupted && !contest->profiled_event)
		xp_notice(&contest->invocation->notices,
			  "the commands ran too briefly for --profile to get a sample");
	return error;
}
