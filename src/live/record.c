#include "live/record.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cache.h"
#include "cli/libraries.h"
#include "live/dated_files.h"
#include "live/loop.h"
#include "output/dialect.h"
#include "output/escape.h"
#include "output/guard.h"
#include "output/message.h"
#include "xperf/data/series.h"

#define BYTES_PER_MB (1024.0 * 1024.0)

struct run {
	const struct xp_record_options *options;
	struct xp_notices *notices;
	struct xp_long_run long_run;
	struct xp_consumer consumer;
	struct xp_loop loop;
	struct xp_recorder *recorder;
	struct xp_dated_files dated;
	bool all_cgroups;	    /* were asked for; --off-cpu samples cgroups anyway */
	struct xp_strings to_cache; /* the finished files */
};

static void run_deinit(struct run *run)
{
	xp_strings_deinit(&run->to_cache);
	xp_recorder_destroy(run->recorder);
	xp_dated_files_deinit(&run->dated);
	xp_loop_deinit(&run->loop);
}

/* Like a loss, a part of the target that is not measured is told even with -q. */
static void show_notices(const struct run *run)
{
	if (run->options->quiet)
		xp_print_notices(&run->loop.stream->recording->coverage.omissions);
	xp_print_notices_unless(run->options->quiet, run->notices);
}

static void print_summary(const struct run *run, const struct xp_finished_file *file)
{
	const struct xp_writer_totals *written = &file->written;
	XP_AUTO_BUF struct xp_buf line = { 0 };

	xp_buf_printf(&line, "[ %s record: Captured and wrote %.3f MB %s (%" PRIu64 " samples)",
		      xp_dialect()->program, (double)written->file_bytes / BYTES_PER_MB, file->path,
		      file->samples);
	if (run->loop.clock_by_default && !xp_dialect()->bare_summary)
		xp_buf_puts(&line, ", of cpu-clock as there is no PMU");
	if (written->after_compression)
		xp_buf_printf(&line, ", compressed (original %.3f MB, ratio is %.3f)",
			      (double)written->before_compression / BYTES_PER_MB,
			      (double)written->before_compression /
				      (double)written->after_compression);
	xp_print_escaped(stderr, "%s ]", line.data);
}

static bool fills_cache(const struct run *run)
{
	return run->loop.invocation->buildid_dir && !run->options->no_cache &&
	       !run->options->live.capture.no_build_ids;
}

/* Only after the run, as it reads each file again. A pipe or a removed file is passed over. */
static void fill_cache(const struct run *run)
{
	XP_VEC_FOREACH(path, &run->to_cache) {
		struct stat status;

		if (strcmp(*path, "-") != 0 && !stat(*path, &status) &&
		    (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
			xp_notice_error(run->notices,
					xp_error_context(xp_cache_recording(
								 run->loop.invocation->buildid_dir,
								 *path, run->options->caches_all),
							 "the cache was not filled"));
	}
}

static void show_finished_files(struct run *run)
{
	for (struct xp_finished_file file; xp_recorder_next_file(run->recorder, &file);) {
		show_notices(run);
		if (file.written.restarts)
			xp_notice(run->notices,
				  "%s holds only the newest %" PRIu64
				  " samples, as there was no room for more; make room, or use -z",
				  file.path, file.samples);
		xp_print_notices(run->notices);
		if (!run->options->quiet)
			print_summary(run, &file);
		if (file.dated)
			xp_dated_files_add(&run->dated, file.path);
		if (fills_cache(run))
			xp_vec_push(&run->to_cache, XP_TAKE(file.path));
		free(file.path);
	}
}

static struct xp_error *store_polls(struct run *run)
{
	XP_AUTO_BUF struct xp_buf records = { 0 };

	xp_file_log_encode_polls(&run->loop.poller.log, &records);
	xp_file_log_clear(&run->loop.poller.log);
	return records.size ? xp_recorder_add_messages(run->recorder, &records) : NULL;
}

static void schedule_switch(struct run *run)
{
	run->loop.deadline_ns = xp_next_tick(xp_session_start_ns(run->loop.session),
					     run->options->long_run.switch_ns);
}

static void check_max_size(struct run *run)
{
	const uint64_t limit = run->options->long_run.max_bytes;

	if (!limit || run->long_run.window_bytes || xp_recorder_totals(run->recorder).bytes < limit)
		return;
	show_notices(run);
	xp_notice(run->notices, "stopped early: the recording has reached --max-size");
	xp_print_notices(run->notices);
	run->loop.must_end = true;
}

static struct xp_error *begin(void *context)
{
	struct run *run = context;

	XP_TRY(xp_recorder_begin(run->recorder, run->loop.stream));
	show_notices(run);
	return NULL;
}

static struct xp_error *drain(void *context)
{
	struct run *run = context;
	struct xp_loop *loop = &run->loop;
	const bool switches =
		xp_session_take_sigusr2(loop->session) || xp_now_ns() >= loop->deadline_ns;

	/* The file ends with a poll, and with every sample before it. */
	if (switches) {
		xp_loop_poll_files(loop);
		xp_capture_collect(loop->capture);
	}
	XP_TRY(store_polls(run));
	XP_TRY(xp_recorder_drain(run->recorder));
	if (switches) {
		XP_TRY(xp_recorder_switch(run->recorder));
		schedule_switch(run);
	}
	show_notices(run);
	show_finished_files(run);
	xp_dated_files_check(&run->dated, xp_recorder_totals(run->recorder).unfinished_bytes);
	check_max_size(run);
	return NULL;
}

static struct xp_error *enable(void *context, bool enabled)
{
	const struct run *run = context;

	return xp_recorder_enable(run->recorder, enabled);
}

static struct xp_error *finish(void *context)
{
	struct run *run = context;

	XP_TRY(store_polls(run));
	return xp_recorder_finish(run->recorder);
}

static const struct xp_consumer consumer = {
	/* The most that a kill can lose, and how soon a mapped file's build-id is read. */
	.drain_interval_ns = 100 * XP_NS_PER_MS,
	.only_stores = true,
	.begin = begin,
	.drain = drain,
	.enable = enable,
	.finish = finish,
};

/*
 * Switches wait in memory for some rounds. Short ones take the peak, for two threads that only
 * switch, with --call-graph unwind, from 130 MB to 46.
 */
static void prepare_consumer(struct run *run)
{
	run->consumer = consumer;
	if (run->options->live.capture.sampling.off_cpu)
		run->consumer.drain_interval_ns = 20 * XP_NS_PER_MS;
}

/*
 * Among many runnable threads, the recorder's fair share is too small for their switches. This is
 * for after the workload's fork, and before the stages' threads. Most users may not, and go
 * without.
 */
static void raise_weight(const struct run *run)
{
	static const int niceness = -10;

	if (run->options->live.capture.sampling.off_cpu && getpriority(PRIO_PROCESS, 0) == 0)
		setpriority(PRIO_PROCESS, 0, niceness);
}

static bool is_fifo(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISFIFO(status.st_mode);
}

static struct xp_error *plan(struct run *run, struct xp_record_options *options,
			     struct xp_invocation *invocation)
{
	struct xp_live_options *live = &options->live;
	const uint64_t ring_bytes = live->capture.ring_pages * (uint64_t)sysconf(_SC_PAGESIZE);

	run->all_cgroups = live->capture.sampling.cgroups;
	XP_TRY(xp_loop_plan(&run->loop, live, invocation));
	xp_runtimes_watch_jvms(&run->loop.runtimes, live);
	XP_TRY(xp_long_run_plan(&options->long_run, ring_bytes * run->loop.target.cpus.count,
				&run->long_run));
	if (options->output.directory && (run->long_run.dated || xp_is_in_parts(&run->long_run)))
		return xp_error_remedy(xp_error_new("--kcore makes one directory, and no series"),
				       "leave it out: every file has the kernel's names");
	if (options->long_run.budget_bytes && fills_cache(run))
		return xp_error_remedy(
			xp_error_new("--switch-max-size cannot limit the cache of --buildid-dir"),
			"add -N: every file has its own names");
	if (options->output.directory)
		xp_notice(run->notices, "--kcore stores no copy of the kernel's code, so annotate "
					"the kernel on this machine, or with its vmlinux");
	live->session.stdout_to_stderr = strcmp(options->output.path, "-") == 0;
	if (xp_is_in_parts(&run->long_run))
		xp_allocate_sparingly();
	live->session.takes_sigusr2 = xp_is_in_parts(&run->long_run);
	live->capture.no_loss_totals = xp_is_in_parts(&run->long_run);
	live->capture.marks_empty_rounds =
		live->session.stdout_to_stderr || is_fifo(options->output.path);
	return NULL;
}

static struct xp_error *create_recorder(struct run *run)
{
	const struct xp_record_options *options = run->options;
	const struct xp_recorder_options recorder = {
		.output = options->output,
		.long_run = run->long_run,
		.no_build_ids = options->live.capture.no_build_ids,
		.no_symbols = options->no_symbols,
		.exclude_self = options->live.capture.exclude_self,
		.file_reader = xp_file_poller_pid(&run->loop.poller),
		.off_cpu = options->live.capture.sampling.off_cpu ? &run->loop.target : NULL,
		.off_cpu_cgroup = run->loop.cgroups.count ? run->loop.cgroups.items[0] : NULL,
		.off_cpu_threshold_ns = options->off_cpu_threshold_ns,
		.only_used_cgroups = options->live.capture.sampling.cgroups && !run->all_cgroups,
		.command_line = run->loop.invocation->command_line,
		.metrics = &run->loop.metrics,
		.files = &run->loop.poller.log,
	};

	if (strcmp(options->output.path, "-") != 0)
		XP_TRY(xp_guard_output(options->output.path,
				       XP_OVERWRITE_KEEPS_OLD | XP_OVERWRITE_RECORDING));
	return xp_recorder_create(&recorder, run->notices, &run->recorder);
}

/* Every switch is recorded, whatever the frequency. */
static const char *lighter_way(const struct xp_sampling *sampling)
{
	if (!sampling->off_cpu)
		return "sample less often";
	return sampling->call_graph.mode == XP_CALL_GRAPH_FP
		       ? "record fewer threads"
		       : "copy less of each stack, as with --call-graph unwind,8192";
}

static void conclude(struct run *run)
{
	const struct xp_live_options *live = &run->options->live;
	const bool has_switches = live->capture.sampling.off_cpu || live->capture.sampling.switches;

	show_notices(run);
	xp_capture_notice_losses(run->loop.capture,
				 has_switches ? "samples and switches" : "samples",
				 lighter_way(&live->capture.sampling), run->notices);
	xp_print_notices(run->notices);
	show_finished_files(run);
	fill_cache(run);
	xp_dated_files_finish(&run->dated, run->loop.session);
}

struct xp_error *xp_record_run(struct xp_record_options *options, struct xp_invocation *invocation)
{
	XP_AUTO(run_deinit)
	struct run run = { .options = options, .notices = &invocation->notices };

	XP_TRY(plan(&run, options, invocation));
	if (options->live.events.dry_run)
		return xp_loop_print_plan(&run.loop);
	XP_TRY(xp_libraries_load());
	prepare_consumer(&run);
	XP_TRY(xp_loop_open(&run.loop, &run.consumer, &run));
	XP_TRY(xp_dated_files_open(&run.dated, &options->long_run, run.loop.session));
	raise_weight(&run);
	XP_TRY(create_recorder(&run));
	XP_TRY(xp_loop_start(&run.loop));
	/* Only a workload that could be started replaces an earlier recording. */
	XP_TRY(xp_recorder_commit(run.recorder));
	XP_TRY(xp_dated_files_adopt(&run.dated, options->output.path));
	XP_TRY(enable(&run, !xp_session_starts_disabled(run.loop.session)));
	schedule_switch(&run);
	check_max_size(&run);
	XP_TRY(xp_loop_run(&run.loop));
	conclude(&run);
	return NULL;
}
