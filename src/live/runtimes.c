#include "live/runtimes.h"

#include "xperf/base/text.h"
#include "xperf/symbol/go.h"
#include "xperf/symbol/jit.h"
#include "xperf/system/program.h"
#include "xperf/system/python.h"

static void see_mapping(void *context, const struct xp_mmap_record *mmap)
{
	struct xp_runtimes *runtimes = context;

	if (runtimes->jvms && xp_is_jvm_library(mmap->path))
		xp_jvm_watch_add(runtimes->jvms, (pid_t)mmap->pid);
	if (!runtimes->wants_python)
		return;

	const unsigned int version = xp_python_version(mmap->path);

	runtimes->saw_python |= strstr(xp_path_basename(mmap->path), "python") != NULL;
	if (version && version < XP_PYTHON_WITH_MAPS)
		xp_notice(runtimes->notices,
			  "--python has no effect on Python %u.%u; use Python 3.12 or later",
			  version / 100, version % 100);
}

/* On whole CPUs no JVM is asked, so a map that is there at the start comes from an earlier time. */
static void see_bystander(void *context, const struct xp_mmap_record *mmap)
{
	const struct xp_runtimes *runtimes = context;

	if (!runtimes->jvms || runtimes->has_begun || !xp_is_jvm_library(mmap->path))
		return;
	XP_AUTO(xp_perf_map_writer_close)
	struct xp_perf_map_writer writer = xp_perf_map_writer_of((pid_t)mmap->pid);
	XP_AUTO_JIT_FILE struct xp_jit_file map = { 0 };

	if (xp_succeeded(xp_perf_map_open(&writer, 0, &map)))
		xp_notice(runtimes->notices,
			  "JVM %u has a perf map from before this run, so code that has been "
			  "replaced since has a wrong name; record it with -p",
			  mmap->pid);
}

static struct xp_error *plan_python(struct xp_live_options *options, bool has_command)
{
	/* Not its jitdump: that is buffered, and lost in a process that forks or is killed. */
	static const char *const variables[] = { "PYTHONPERFSUPPORT", NULL };
	struct xp_call_graph *graph = &options->capture.sampling.call_graph;

	if (!has_command)
		return xp_error_remedy(
			xp_error_new("--python works only on a command that xperf starts"),
			"start the program with 'python3 -X perf', or have it call "
			"sys.activate_stack_trampoline(\"perf\")");
	/* Python's functions are only ever callers of the interpreter's. */
	if (graph->mode == XP_CALL_GRAPH_NONE)
		XP_TRY(xp_call_graph_parse("unwind", graph));
	options->session.switches_on = variables;
	return NULL;
}

static bool has_go(const struct xp_target *target, const struct xp_invocation *invocation)
{
	XP_AUTO_FREE char *command = invocation->argc ? xp_program_find(invocation->argv[0]) : NULL;
	pid_t asked = 0;

	XP_VEC_FOREACH(task, &target->tasks) {
		XP_AUTO_FREE char *program = xp_format("/proc/%d/exe", task->pid);

		if (task->pid != asked && xp_file_may_be_go(program))
			return true;
		asked = task->pid;
	}
	return command && xp_file_may_be_go(command);
}

struct xp_error *xp_runtimes_plan(struct xp_runtimes *runtimes, struct xp_live_options *options,
				  const struct xp_target *target, struct xp_invocation *invocation)
{
	const bool is_chosen = target->kind != XP_TARGET_CPUS && target->kind != XP_TARGET_USER;

	if (options->python)
		XP_TRY(plan_python(options,
				   invocation->argc &&
					   (target->kind == XP_TARGET_WORKLOAD || !is_chosen)));
	runtimes->notices = &invocation->notices;
	runtimes->wants_python = options->python && is_chosen;
	options->capture.sees_mapping = is_chosen ? see_mapping : see_bystander;
	options->capture.context = runtimes;
	options->capture.has_go =
		options->capture.sampling.call_graph.mode == XP_CALL_GRAPH_UNWIND &&
		has_go(target, invocation);
	return NULL;
}

void xp_runtimes_watch_jvms(struct xp_runtimes *runtimes, const struct xp_live_options *options)
{
	runtimes->jvms = xp_jvm_watch_create((struct xp_jvm_watch_options){
		.attaches = !options->no_jvm_attach,
		.needs_frame_pointers =
			options->capture.sampling.call_graph.mode == XP_CALL_GRAPH_FP,
	});
}

void xp_runtimes_deinit(struct xp_runtimes *runtimes)
{
	xp_jvm_watch_destroy(runtimes->jvms);
}

void xp_runtimes_check(struct xp_runtimes *runtimes)
{
	runtimes->has_begun = true;
	if (runtimes->jvms)
		xp_jvm_watch_check(runtimes->jvms, runtimes->notices);
}

void xp_runtimes_stop(struct xp_runtimes *runtimes)
{
	if (runtimes->jvms)
		xp_jvm_watch_finish(runtimes->jvms, runtimes->notices);
}

void xp_runtimes_conclude(const struct xp_runtimes *runtimes)
{
	if (runtimes->wants_python && !runtimes->saw_python)
		xp_notice(runtimes->notices, "--python had no effect: no Python was seen to run");
}
