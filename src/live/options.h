/*
 * The options of the commands that sample, in groups. A command's own rows come first in its table,
 * and so may give a letter another meaning.
 */
#pragma once

#include "cli/events.h"
#include "cli/files.h"
#include "cli/metrics.h"
#include "cli/target.h"
#include "live/session.h"
#include "xperf/capture/capture.h"

struct xp_live_options {
	struct xp_event_options events;
	struct xp_file_options files;
	struct xp_metric_options metrics;
	struct xp_target_spec target;
	struct xp_session_options session;
	struct xp_capture_options capture;
	int realtime_priority; /* or 0 */
	int verbosity;
	bool no_jvm_attach, python;
};

/* Sets the defaults. Parsing events adds to the notices. */
void xp_live_options_init(struct xp_live_options *options, struct xp_notices *notices);
void xp_live_options_deinit(struct xp_live_options *options);
/* Fails for options that exclude each other. */
XP_MUST_USE struct xp_error *xp_live_options_check(const struct xp_live_options *options);

xp_option_parser xp_option_parse_frequency, xp_option_parse_ring_size, xp_option_parse_clock,
	xp_option_parse_call_graph, xp_option_enable_call_graph, xp_option_parse_branch_filter,
	xp_option_set_bits, xp_option_clear_bits, xp_option_parse_frequency_or_file;

/* clang-format off */
#define XP_OPT_BITS(letter, name, target, bits, help) \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, xp_option_set_bits, \
	       XP_TYPED(uint64_t, target), .min = (bits), .negate = xp_option_clear_bits)

#define XP_OPT_SAMPLE_RATE(options, sampling) \
	XP_OPT_CALL('F', NULL, xp_option_parse_frequency_or_file, \
		    XP_TYPED(struct xp_live_options, options), "HZ|SPEC", \
		    "--freq for a number or max, and else --delta-file"), \
	XP_OPT_CALL(0, "freq", xp_option_parse_frequency, &(sampling)->frequency, "HZ|max", \
		    "samples a second (default: 4000)"), \
	XP_OPT_U64('c', "count", &(sampling)->period, 1, INT64_MAX, "N", "sample every Nth event"), \
	XP_OPT_FLAG(0, "strict-freq", &(sampling)->strict_frequency, \
		    "refuse a frequency above the kernel's limit"), \
	XP_OPT_FLAG(0, "all-user", &(sampling)->only_user, "sample user space only"), \
	XP_OPT_FLAG(0, "all-kernel", &(sampling)->only_kernel, "sample the kernel only")

#define XP_OPT_RING_SIZE(options) \
	XP_OPT_CALL('m', "mmap-pages", xp_option_parse_ring_size, &(options)->capture.ring_pages, \
		    "SIZE", "each CPU's ring buffer, in pages or with B, K, M or G")

#define XP_OPT_JVM_ATTACH(options) \
	XP_OPT_FLAG(0, "no-jvm-attach", &(options)->no_jvm_attach, \
		    "do not ask the JVMs of -p or of the command for their perf maps")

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
/* clang-format on */
