#include "view/elapsed.h"

#include <inttypes.h>

#include "xperf/base/text.h"
#include "xperf/system/cpus.h"

#define PATH_CAVEAT "shortening a row helps only until another path takes over"

/* Smaller shares of a path are not worth a notice. */
#define NOTABLE_SHARE 0.01
#define NOTABLE_UNSAMPLED_SHARE 0.1

struct xp_error *xp_report_parse_critical_path(const struct xp_option *option, const char *value)
{
	struct xp_report_options *options = option->target;
	uint64_t tid = 0;

	if (value && (!xp_parse_u64(value, &tid) || !tid || tid > INT32_MAX))
		return xp_error_remedy(xp_error_new("'%s' is not the id of a thread", value),
				       "'xperf report --tasks' lists them");
	options->critical_path = options->wall = true;
	options->path_end_tid = (uint32_t)tid;
	return NULL;
}

/* As in perf. Switch records alone do not add the column, which would change existing CSV. */
static bool was_recorded_for_latency(const struct xp_recording *recording)
{
	XP_VEC_FOREACH(word, &recording->env.command_line) {
		if (!strcmp(*word, "--"))
			break;
		if (!strcmp(*word, "--latency"))
			return xp_recording_has_absences(recording);
	}
	return false;
}

struct xp_error *xp_elapsed_choose_layout(struct xp_report *report)
{
	const struct xp_report_options *options = report->options;
	const char *rival = options->critical_path	   ? "--critical-path"
			    : options->wall		   ? "--wall"
			    : options->tails		   ? "--tails"
			    : options->branches		   ? "-b"
			    : options->memory.enabled	   ? "a memory profile"
			    : options->metrics.specs.count ? "-M"
							   : NULL;

	if (options->latency && rival)
		return xp_error_remedy(xp_error_new("--latency does not go with %s", rival),
				       "make two reports");
	if (options->critical_path && report->input.set)
		return xp_error_remedy(
			xp_error_new("--critical-path follows one run, and not several recordings"),
			"name one of them");
	if (options->critical_path)
		report->layout.title = "Critical path: " PATH_CAVEAT;
	if (options->latency)
		report->layout.default_measures = "latency,overhead";
	else if (!rival && options->may_add_latency && report->input.path &&
		 was_recorded_for_latency(report->input.recording))
		report->layout.default_measures = "overhead,latency";
	return NULL;
}

static struct xp_error *add_parallelism_filter(struct xp_report *report)
{
	const char *list = report->options->parallelism;
	XP_AUTO_VEC struct xp_cpus levels = { 0 };

	if (!xp_succeeded(xp_cpus_parse(list, &levels)) || !levels.count || !levels.items[0])
		return xp_error_remedy(
			xp_error_new("--parallelism: '%s' is not a list of numbers of threads",
				     list),
			"give one such as 1 or 1,4-8");

	struct xp_filter *filter = xp_query_add_filter(&report->query, "parallelism");

	XP_VEC_FOREACH(level, &levels)
		xp_vec_push(&filter->values, xp_format("%d", *level));
	return NULL;
}

/* Call trees are summed in one weight only. */
static struct xp_error *check_children(const struct xp_report *report)
{
	const bool latency = report->options->latency;
	const char *wrong = latency ? "overhead_children" : "latency_children";

	XP_VEC_FOREACH(column, &report->query.columns)
		if (column->field == xp_field_named(wrong))
			return xp_error_remedy(xp_error_new("%s is shown only %s --latency", wrong,
							    latency ? "without" : "with"),
					       "%s that option", latency ? "leave out" : "add");
	return NULL;
}

static struct xp_error *check_parallelism(const struct xp_report *report)
{
	if (!report->input.path)
		return xp_error_remedy(xp_error_new("latency and parallelism need a recording"),
				       "use 'xperf record --latency' and 'xperf report'");
	if (!xp_recording_has_absences(report->input.recording))
		return xp_error_remedy(xp_error_new("latency and parallelism need context "
						    "switches, which this recording lacks"),
				       "record with 'xperf record --latency'");
	return NULL;
}

static bool needs_timeline(const struct xp_report *report)
{
	return report->options->critical_path ||
	       report->profile_options.facets & XP_FACET(PARALLELISM);
}

struct xp_error *xp_elapsed_watch_input(struct xp_report *report)
{
	const struct xp_report_options *options = report->options;

	XP_TRY(check_children(report));
	if (options->parallelism)
		XP_TRY(add_parallelism_filter(report));
	if (options->parallelism || options->latency)
		report->profile_options.facets |= XP_FACET(PARALLELISM);
	if (report->profile_options.facets & XP_FACET(PARALLELISM))
		XP_TRY(check_parallelism(report));
	if (options->critical_path && !xp_off_cpu_has_wakeups(&report->wall.event))
		return xp_error_remedy(
			xp_error_new(
				"--critical-path follows wake-ups, which this recording lacks"),
			"record with 'xperf record --off-cpu' as root, with tracefs mounted; or "
			"use 'xperf record --latency' and 'xperf report --latency', which need "
			"neither");
	if (needs_timeline(report) && !report->input.set)
		xp_input_add_stage(
			&report->input,
			xp_timeline_stage_create(&report->timeline, report->input.recording));
	return NULL;
}

static struct xp_error *find_path(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_timeline *timeline = &report->timeline;
	const uint32_t tid = report->options->path_end_tid;
	const uint32_t last =
		tid ? xp_timeline_find(timeline, tid, UINT64_MAX) : xp_critical_path_end(timeline);

	if (last == XP_NOT_FOUND && tid)
		return xp_error_remedy(xp_error_new("the recording has no thread %" PRIu32, tid),
				       "'xperf report --tasks' lists them");
	if (last != XP_NOT_FOUND)
		xp_critical_path_init(&report->path, timeline, last, tid != 0, report->input.times);
	if (!tid && last != XP_NOT_FOUND &&
	    (timeline->workload == XP_NOT_FOUND ||
	     !timeline->threads.items[timeline->workload].exited))
		xp_notice(
			notices,
			"the recording does not span a command from its start to its exit, so the "
			"path ends in thread %" PRIu32
			", which ran last; --critical-path=TID chooses another",
			report->path.last_tid);
	report->profile_options.path = &report->path;
	return NULL;
}

struct xp_error *xp_elapsed_prepare(struct xp_report *report, struct xp_notices *notices)
{
	if (!needs_timeline(report))
		return NULL;
	if (report->profile_options.facets & XP_FACET(PARALLELISM)) {
		report->profile_options.parallelism = &report->parallelism;
		report->profile_options.by_latency = report->options->latency;
	}
	/* Each member has a timeline of its own. */
	if (report->input.set)
		return NULL;
	XP_TRY(xp_input_look_ahead(&report->input));
	xp_timeline_notice_cpus(report->input.recording, notices);
	if (report->profile_options.facets & XP_FACET(PARALLELISM)) {
		if (!report->timeline.has_absences && !report->options->wall &&
		    report->input.recording->record_counts[PERF_RECORD_SAMPLE])
			xp_notice(notices, "the recording has no context switch, so each thread "
					   "counts as running all its life");
		xp_parallelism_init(&report->parallelism, &report->timeline);
	}
	if (report->options->critical_path)
		XP_TRY(find_path(report, notices));
	xp_timeline_deinit(&report->timeline);
	return NULL;
}

static void notice_share(const struct xp_critical_path *path, uint64_t ns, double least,
			 const char *what, struct xp_notices *notices)
{
	const double share = (double)ns / (double)XP_MAX(path->end - path->begin, 1);

	if (share >= least)
		xp_notice(notices, "%.3f s of the path (%.0f%%) %s", (double)ns / XP_NS_PER_SEC,
			  100 * share, what);
}

static void explain_path(const struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_critical_path *path = &report->path;

	if (report->format->shape == XP_SHAPE_STACKS)
		xp_notice(notices, "this is the critical path: " PATH_CAVEAT);
	notice_share(path, path->outside_waker_ns, NOTABLE_SHARE,
		     "are sleeps that a thread outside the recording ended, and count as sleeping; "
		     "-s waker names it, and 'xperf record -a --off-cpu' lets the path follow it",
		     notices);
	notice_share(path, path->unknown_waker_ns, NOTABLE_SHARE,
		     "are sleeps whose wake-up was not recorded, and count as sleeping", notices);
	notice_share(
		path, report->profile->path_unsampled_ns, NOTABLE_UNSAMPLED_SHARE,
		"are [unsampled]: a thread did not wait, but has no samples, as in its exit, in "
		"a pause of the recording, or in a run too short for -F",
		notices);
	if (xp_off_cpu_threshold_ns(&report->wall.event))
		xp_notice(notices, "the path cannot follow the wakers of waits below "
				   "--off-cpu-thresh, and counts those waits as [unsampled]");
	if (xp_losses_total(&report->profile->machine->losses))
		xp_notice(notices,
			  "where records were lost, the path may stay in a thread that was "
			  "waiting for another");
}

static void explain_cmdlines(const struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_profile *profile = report->profile;
	const struct xp_threads *threads = &profile->machine->threads;
	bool seen[XP_CMDLINE_STATUS_COUNT] = { 0 };

	for (uint32_t event = 0; event < profile->tallies.count; event++) {
		for (uint32_t i = 0; i < profile->tallies.items[event].keys.count; i++) {
			struct xp_bucket bucket;

			xp_profile_bucket(profile, event, i, &bucket);
			seen[xp_space_cmdline(threads->spaces.items[bucket.extra[XP_FACET_CMDLINE]])
				     ->status] = true;
		}
	}
	if (seen[XP_CMDLINE_WITHHELD])
		xp_notice(notices, "the command lines of other users' processes were not stored; "
				   "record with --cmdlines");
	else if (seen[XP_CMDLINE_UNREAD] && !seen[XP_CMDLINE_READ] && !seen[XP_CMDLINE_KERNEL])
		xp_notice(notices, "the recording has no command lines for these processes; "
				   "'xperf record' stores them, unless they end at once");
}

void xp_elapsed_notices(const struct xp_report *report, struct xp_notices *notices)
{
	if (report->options->critical_path)
		explain_path(report, notices);
	if (report->profile_options.facets & XP_FACET(CMDLINE))
		explain_cmdlines(report, notices);
	if (report->profile_options.parallelism &&
	    xp_losses_total(&report->profile->machine->losses))
		xp_notice(notices, "where switches were lost, the parallelism is wrong until the "
				   "thread's next one");
}
