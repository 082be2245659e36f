/*
 * The options of `xperf record`, in groups, for it and for the commands that record through it. A
 * command's own rows come first in its table, and so may give a letter another meaning.
 */
#pragma once

#include "cli/events.h"
#include "cli/files.h"
#include "cli/metrics.h"
#include "cli/target.h"
#include "live/long_run.h"
#include "live/session.h"
#include "xperf/capture/capture.h"
#include "xperf/record/recorder.h"

/* Set `events.notices` and zero the rest. */
struct xp_record_options {
	struct xp_event_options events;
	struct xp_file_options files;
	struct xp_metric_options metrics;
	struct xp_strings early_cgroups; /* of a -G without -e */
	size_t first_metric_event;
	struct xp_target_spec target;
	struct xp_session_options session;
	struct xp_capture_settings capture;
	struct xp_writer_options output;
	struct xp_long_run_options long_run;
	int realtime_priority;
	int verbosity;
	bool quiet;
	bool no_symbols;
	bool off_cpu;
	uint64_t off_cpu_threshold_ns;
};

void xp_record_options_deinit(struct xp_record_options *options);
#define XP_AUTO_RECORD_OPTIONS XP_AUTO(xp_record_options_deinit)
/* Fails for options that exclude each other. */
XP_MUST_USE struct xp_error *xp_record_options_check(const struct xp_record_options *options);
/* Tells the capture of -D and --control. */
void xp_record_options_follow_session(struct xp_record_options *options);
/* For --dry-run: prints the events, and the files after them. */
XP_MUST_USE struct xp_error *xp_record_dry_run(struct xp_record_options *options,
					       const struct xp_target *target);
/* For -r; 0 changes nothing. */
XP_MUST_USE struct xp_error *xp_raise_priority(int priority);

xp_option_parser xp_option_parse_frequency, xp_option_parse_ring_size, xp_option_parse_compression,
	xp_option_parse_clock, xp_option_parse_call_graph, xp_option_enable_call_graph,
	xp_option_parse_branch_filter, xp_option_parse_synthesis, xp_option_set_bits,
	xp_option_clear_bits, xp_option_parse_frequency_or_file, xp_option_parse_off_cpu_threshold;

/* clang-format off */
#define XP_OPT_BITS(letter, name, target, bits, help) \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, xp_option_set_bits, \
	       XP_TYPED(uint64_t, target), .min = (bits), .negate = xp_option_clear_bits)

#define XP_OPT_SAMPLE_RATE(options, sampling) \
	XP_OPT_CALL('F', NULL, xp_option_parse_frequency_or_file, \
		    XP_TYPED(struct xp_record_options, options), "HZ|SPEC", \
		    "--freq for a number or max, and else --delta-file"), \
	XP_OPT_CALL(0, "freq", xp_option_parse_frequency, &(sampling)->frequency, "HZ|max", \
		    "samples a second (default: 4000)"), \
	XP_OPT_U64('c', "count", &(sampling)->period, 1, INT64_MAX, "N", "sample every Nth event"), \
	XP_OPT_FLAG(0, "strict-freq", &(sampling)->strict_frequency, \
		    "refuse a frequency above the kernel's limit"), \
	XP_OPT_FLAG(0, "all-user", &(sampling)->only_user, "sample user space only"), \
	XP_OPT_FLAG(0, "all-kernel", &(sampling)->only_kernel, "sample the kernel only")

#define XP_OPT_SAMPLE_STACKS(sampling) \
	XP_OPT('g', NULL, XP_VALUE_NONE, NULL, "record call graphs, by default from frame pointers", \
	       xp_option_enable_call_graph, &(sampling)->call_graph), \
	XP_OPT_CALL(0, "call-graph", xp_option_parse_call_graph, &(sampling)->call_graph, "MODE", \
		    "record call graphs by fp[,FRAMES], unwind[,BYTES], dwarf[,BYTES] or lbr"), \
	XP_OPT_FLAG(0, "user-callchains", &(sampling)->only_user_chains, \
		    "leave the kernel out of call graphs"), \
	XP_OPT_FLAG(0, "kernel-callchains", &(sampling)->only_kernel_chains, \
		    "leave user space out of call graphs"), \
	XP_OPT_BITS('b', "branch-any", &(sampling)->branch_filter, PERF_SAMPLE_BRANCH_ANY, \
		    "record the last branches taken"), \
	XP_OPT_CALL('j', "branch-filter", xp_option_parse_branch_filter, &(sampling)->branch_filter, \
		    "KINDS", "record the last branches of these kinds, as in any_call,u")

#define XP_OPT_SAMPLE_FIELD(letter, name, sampling, bits, help) \
	XP_OPT_BITS(letter, name, &(sampling)->fields, bits, help)
#define XP_OPT_SAMPLE_CONTENTS(sampling) \
	XP_OPT_SAMPLE_FIELD('d', "data", sampling, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC, \
			    "record data addresses, sources and mappings"), \
	XP_OPT_SAMPLE_FIELD(0, "sample-mem-info", sampling, PERF_SAMPLE_DATA_SRC, \
			    "record data sources alone"), \
	XP_OPT_SAMPLE_FIELD(0, "phys-data", sampling, PERF_SAMPLE_PHYS_ADDR, \
			    "record physical data addresses"), \
	XP_OPT_SAMPLE_FIELD(0, "data-page-size", sampling, PERF_SAMPLE_DATA_PAGE_SIZE, \
			    "record the page size at the data address"), \
	XP_OPT_SAMPLE_FIELD(0, "code-page-size", sampling, PERF_SAMPLE_CODE_PAGE_SIZE, \
			    "record the page size at the code address"), \
	XP_OPT_SAMPLE_FIELD('W', "weight", sampling, PERF_SAMPLE_WEIGHT_STRUCT, \
			    "record weights, such as latencies"), \
	XP_OPT_SAMPLE_FIELD(0, "transaction", sampling, PERF_SAMPLE_TRANSACTION, \
			    "record the flags of memory transactions"), \
	XP_OPT_SAMPLE_FIELD(0, "sample-cpu", sampling, PERF_SAMPLE_CPU, "record the CPU"), \
	XP_OPT_SAMPLE_FIELD(0, "sample-identifier", sampling, PERF_SAMPLE_IDENTIFIER, \
			    "record the event's id, also if there is only one"), \
	XP_OPT_SAMPLE_FIELD('R', "raw-samples", sampling, PERF_SAMPLE_RAW, \
			    "record raw data for every event, as for tracepoints"), \
	XP_OPT_FLAG(0, "all-cgroups", &(sampling)->cgroups, "record each sample's cgroup"), \
	XP_OPT_FLAG(0, "switch-events", &(sampling)->switches, "record context switches"), \
	XP_OPT_FLAG(0, "namespaces", &(sampling)->namespaces, "record the namespaces of new tasks"), \
	XP_OPT_CALL('k', "clockid", xp_option_parse_clock, XP_TYPED(struct xp_sampling, sampling), \
		    "CLOCK", "stamp samples by this clock (default: monotonic)")

#define XP_OPT_RECORD_OUTPUT(options) \
	XP_OPT_STRING('o', "output", &(options)->output.path, "FILE", \
		      "write to FILE, or - for stdout (default: perf.data)"), \
	XP_OPT('z', "compression-level", XP_VALUE_ATTACHED, "LEVEL", \
	       "compress with zstd, from 1 (default) to 22", xp_option_parse_compression, \
	       &(options)->output.compression_level, .max = XP_MAX_COMPRESSION_LEVEL), \
	XP_OPT_CALL('m', "mmap-pages", xp_option_parse_ring_size, &(options)->capture.ring_pages, \
		    "SIZE", "each CPU's ring buffer, in pages or with B, K, M or G"), \
	XP_OPT_FLAG('B', "no-buildid", &(options)->capture.no_build_ids, "store no build-ids and no symbols"), \
	XP_OPT_FLAG(0, "no-symbols", &(options)->no_symbols, \
		    "do not store the names of the functions that samples hit"), \
	XP_OPT_CALL(0, "synth", xp_option_parse_synthesis, &(options)->capture, "KINDS", \
		    "what to store of the state at the start: all, no, task, mmap, cgroup"), \
	XP_OPT_INT('r', "realtime", &(options)->realtime_priority, 1, 99, "PRIORITY", \
		   "empty the ring buffers at this SCHED_FIFO priority"), \
	XP_OPT_FLAG('q', "quiet", &(options)->quiet, "print nothing but errors and lost samples"), \
	XP_OPT_COUNT('v', "verbose", &(options)->verbosity, "say how each event was opened")

/* perf's flags that ask for what xperf does anyway, or only tune how perf does it. */
#define XP_OPT_RECORD_ACCEPTED \
	XP_OPT_IGNORED('N', "no-buildid-cache", XP_VALUE_NONE), \
	XP_OPT_IGNORED('P', "period", XP_VALUE_NONE), \
	XP_OPT_IGNORED('T', "timestamp", XP_VALUE_NONE), \
	XP_OPT_IGNORED(0, "affinity", XP_VALUE_REQUIRED), \
	XP_OPT_IGNORED(0, "aio", XP_VALUE_ATTACHED), \
	XP_OPT_IGNORED(0, "buildid-all", XP_VALUE_NONE), \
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
	XP_OPT_REFUSED('I', "intr-regs", "--call-graph dwarf stores the user's registers"), \
	XP_OPT_REFUSED(0, "user-regs", "--call-graph dwarf stores the user's registers"), \
	XP_OPT_REFUSED('n', "no-samples", "count with 'xperf stat'"), \
	XP_OPT_REFUSED('s', "stat", "count with 'xperf stat --per-thread'"), \
	XP_OPT_REFUSED(0, "running-time", "'xperf stat' shows how long each event ran"), \
	XP_OPT_REFUSED('S', "snapshot", "record hardware traces with perf"), \
	XP_OPT_REFUSED(0, "aux-sample", "record hardware traces with perf"), \
	XP_OPT_REFUSED(0, "kcore", "record hardware traces with perf"), \
	XP_OPT_REFUSED(0, "clang-opt", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "clang-path", "xperf loads no BPF programs"), \
	XP_OPT_REFUSED(0, "group", "write the group in braces: -e '{a,b}'"), \
	XP_OPT_REFUSED(0, "per-thread", "use --no-inherit, or -t for a running thread"), \
	XP_OPT_REFUSED(0, "switch-output-event", "use --switch-output, and send SIGUSR2")

/* All but the choice of events. */
#define XP_OPT_RECORD(options) \
	XP_OPT_FLAG(0, "exclude-perf", &(options)->capture.exclude_self, \
		    "leave out the tracepoints that xperf itself hits"), \
	XP_OPT_SAMPLE_RATE(options, &(options)->capture.sampling), \
	XP_OPT_FILES_AS('f', 0, &(options)->files), \
	XP_OPT_METRICS(&(options)->metrics), \
	XP_OPT_HEADING("Target"), \
	XP_OPT_TARGET(&(options)->target), \
	XP_OPT_TARGET_USER(&(options)->target), \
	XP_OPT_FLAG('i', "no-inherit", &(options)->capture.sampling.no_inherit, \
		    "do not follow new threads and children"), \
	XP_OPT_SESSION(&(options)->session), \
	XP_OPT_TIMEOUT(&(options)->session), \
	XP_OPT_HEADING("Samples"), \
	XP_OPT_SAMPLE_STACKS(&(options)->capture.sampling), \
	XP_OPT_SAMPLE_CONTENTS(&(options)->capture.sampling), \
	XP_OPT_FLAG(0, "off-cpu", &(options)->off_cpu, \
		    "also record where threads sleep or are preempted, and how long"), \
	XP_OPT_CALL(0, "off-cpu-thresh", xp_option_parse_off_cpu_threshold, \
		    XP_TYPED(struct xp_record_options, options), "MS", \
		    "--off-cpu without the waits shorter than this"), \
	XP_OPT_HEADING("Output"), \
	XP_OPT_RECORD_OUTPUT(options), \
	XP_OPT_HEADING("Long runs"), \
	XP_OPT_LONG_RUN(&(options)->long_run), \
	XP_OPT_RECORD_ACCEPTED, \
	XP_OPT_RECORD_REFUSED
/* clang-format on */
