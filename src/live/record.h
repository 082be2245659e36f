/* Recording to a file: the options and the run of `record`, and of the commands with that verb. */
#pragma once

#include "live/long_run.h"
#include "live/options.h"

struct xp_record_options {
	struct xp_live_options live;
	struct xp_writer_options output;
	struct xp_long_run_options long_run;
	bool quiet;
	bool no_symbols;
	bool no_cache, caches_all; /* for --buildid-dir */
	uint64_t off_cpu_threshold_ns;
};

void xp_record_options_init(struct xp_record_options *options, struct xp_notices *notices);
void xp_record_options_deinit(struct xp_record_options *options);
#define XP_AUTO_RECORD_OPTIONS XP_AUTO(xp_record_options_deinit)

/* Completes the options and records. The operands are the workload, whose status it sets. */
XP_MUST_USE struct xp_error *xp_record_run(struct xp_record_options *options,
					   struct xp_invocation *invocation);

xp_option_parser xp_option_parse_registers, xp_option_parse_compression, xp_option_parse_synthesis,
	xp_option_parse_off_cpu, xp_option_parse_off_cpu_threshold;
extern const struct xp_keywords xp_off_cpu_modes;

/* clang-format off */
#define XP_OPT_RECORD_OUTPUT(options) \
	XP_OPT_STRING('o', "output", &(options)->output.path, "FILE", \
		      "write to FILE, or - for stdout (default: perf.data)"), \
	XP_OPT('z', "compression-level", XP_VALUE_ATTACHED, "LEVEL", \
	       "compress with zstd, from 1 (default) to 22", xp_option_parse_compression, \
	       &(options)->output.compression_level, .max = XP_MAX_COMPRESSION_LEVEL), \
	XP_OPT_RING_SIZE(&(options)->live), \
	XP_OPT_FLAG('B', "no-buildid", &(options)->live.capture.no_build_ids, "store no build-ids and no symbols"), \
	XP_OPT_FLAG('N', "no-buildid-cache", &(options)->no_cache, \
		    "do not fill the cache of --buildid-dir"), \
	XP_OPT_FLAG(0, "buildid-all", &(options)->caches_all, \
		    "fill it with all that is mapped, not just what samples hit"), \
	XP_OPT_FLAG(0, "no-symbols", &(options)->no_symbols, \
		    "do not store the names of the functions that samples hit"), \
	XP_OPT_FLAG(0, "kcore", &(options)->output.directory, \
		    "write a directory, as perf does, but without the kernel's code"), \
	XP_OPT_CALL(0, "synth", xp_option_parse_synthesis, &(options)->live.capture, "KINDS", \
		    "what to store of the state at the start: all, no, task, mmap, cgroup"), \
	XP_OPT_INT('r', "realtime", &(options)->live.realtime_priority, 1, 99, "PRIORITY", \
		   "empty the ring buffers at this SCHED_FIFO priority"), \
	XP_OPT_FLAG('q', "quiet", &(options)->quiet, "print nothing but errors and lost samples"), \
	XP_OPT_COUNT('v', "verbose", &(options)->live.verbosity, "say how each event was opened")

/* perf's flags that ask for what xperf does anyway, or only tune how perf does it. */
#define XP_OPT_RECORD_ACCEPTED \
	XP_OPT_IGNORED('P', "period", XP_VALUE_NONE), \
	XP_OPT_IGNORED('T', "timestamp", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "affinity", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "aio", XP_VALUE_ATTACHED), \
	XP_OPT_IGNORED(0, "buildid-mmap", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "debuginfod", XP_VALUE_ATTACHED), \
	XP_OPT_IGNORED(0, "force", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "mmap-flush", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "no-bpf-event", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "no-buffering", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "num-thread-synthesize", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "proc-map-timeout", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "tail-synthesize", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "threads", XP_VALUE_ATTACHED), \
	XP_OPT_IGNORED(0, "timestamp-boundary", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "vmlinux", XP_VALUE_REQUIRED)

#define XP_OPT_RECORD_REFUSED \
	XP_OPT_REFUSED('n', "no-samples", "count with 'xperf stat'"), \
	XP_OPT_REFUSED(0, "running-time", "'xperf stat' shows how long each event ran"), \
	XP_OPT_REFUSED('S', "snapshot", "record hardware traces with perf"), \
	XP_OPT_REFUSED(0, "aux-sample", "record hardware traces with perf"), \
	XP_OPT_REFUSED(0, "setup-filter", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "clang-opt", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "clang-path", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "group", "write the group in braces: -e '{a,b}'"), \
	XP_OPT_REFUSED(0, "switch-output-event", "use --switch-output, and send SIGUSR2")

/* All but the choice of events. */
#define XP_OPT_RECORD(options) \
	XP_OPT_FLAG(0, "exclude-perf", &(options)->live.capture.exclude_self, \
		    "leave out the tracepoints that xperf itself hits"), \
	XP_OPT_SAMPLE_RATE(&(options)->live, &(options)->live.capture.sampling), \
	XP_OPT_FILES_AS('f', 0, &(options)->live.files), \
	XP_OPT_METRICS(&(options)->live.metrics), \
	XP_OPT_HEADING("Target"), \
	XP_OPT_TARGET(&(options)->live.target), \
	XP_OPT_TARGET_USER(&(options)->live.target), \
	XP_OPT_FLAG('i', "no-inherit", &(options)->live.capture.sampling.no_inherit, \
		    "do not follow new threads and children"), \
	XP_OPT_FLAG(0, "per-thread", &(options)->live.capture.sampling.per_thread, \
		    "likewise, with a ring buffer for each thread instead of each CPU"), \
	XP_OPT_SESSION(&(options)->live.session), \
	XP_OPT_TIMEOUT(&(options)->live.session), \
	XP_OPT_HEADING("Samples"), \
	XP_OPT_SAMPLE_STACKS(&(options)->live.capture.sampling), \
	XP_OPT_FLAG(0, "python", &(options)->live.python, \
		    "have the command's Python 3.12 or later name its functions in call graphs"), \
	XP_OPT_JVM_ATTACH(&(options)->live), \
	XP_OPT_SAMPLE_CONTENTS(&(options)->live.capture.sampling), \
	XP_OPT(0, "user-regs", XP_VALUE_ATTACHED, "LIST", "record the registers of user space; ? lists them", \
	       xp_option_parse_registers, &(options)->live.capture.sampling.user_registers), \
	XP_OPT('I', "intr-regs", XP_VALUE_ATTACHED, "LIST", "record the registers at the interrupt", \
	       xp_option_parse_registers, &(options)->live.capture.sampling.interrupt_registers), \
	XP_OPT_FLAG('s', "stat", &(options)->live.capture.sampling.thread_counts, \
		    "record the counts of each new thread when it ends"), \
	XP_OPT(0, "off-cpu", XP_VALUE_ATTACHED, "MODE", \
	       "also record where threads wait, and for whom: basic, wakeups (default) or wakers", \
	       xp_option_parse_off_cpu, &(options)->live.capture.sampling.off_cpu, \
	       .data = &xp_off_cpu_modes, .negate = xp_option_set_int), \
	XP_OPT_CALL(0, "off-cpu-thresh", xp_option_parse_off_cpu_threshold, \
		    XP_TYPED(struct xp_record_options, options), "MS", \
		    "--off-cpu without the waits shorter than this"), \
	XP_OPT_FLAG(0, "latency", &(options)->live.capture.sampling.switches, \
		    "record the context switches that report --latency needs"), \
	XP_OPT_SET(0, "cmdlines", &(options)->live.capture.cmdlines, XP_CMDLINES_ALL, \
		   "store the command lines of other users' processes too"), \
	XP_OPT_SET(0, "no-cmdlines", &(options)->live.capture.cmdlines, XP_CMDLINES_NONE, \
		   "store no process's command line"), \
	XP_OPT_HEADING("Output"), \
	XP_OPT_RECORD_OUTPUT(options), \
	XP_OPT_HEADING("Long runs"), \
	XP_OPT_LONG_RUN(&(options)->long_run), \
	XP_OPT_RECORD_ACCEPTED, \
	XP_OPT_RECORD_REFUSED
/* clang-format on */
