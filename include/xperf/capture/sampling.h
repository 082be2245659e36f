/* How events are sampled, and what a sample holds. A zeroed one gives the defaults. */
#pragma once

#include "xperf/event/evlist.h"

#define XP_DEFAULT_FREQUENCY 4000
#define XP_FREQUENCY_MAX UINT64_MAX /* as often as the kernel allows */

enum xp_call_graph_mode {
	XP_CALL_GRAPH_NONE,
	XP_CALL_GRAPH_FP,
	XP_CALL_GRAPH_DWARF,
	XP_CALL_GRAPH_UNWIND,
	XP_CALL_GRAPH_LBR,
};

struct xp_call_graph {
	enum xp_call_graph_mode mode;
	uint32_t stack_size; /* bytes copied for DWARF and UNWIND; 0 for the default */
	uint16_t max_stack;  /* frames that the kernel walks; 0 for its limit */
};

/* fp[,FRAMES], dwarf[,BYTES], unwind[,BYTES], lbr or no. */
XP_MUST_USE struct xp_error *xp_call_graph_parse(const char *text, struct xp_call_graph *out);
/* The list of perf's -j, such as "any_call,u", as a branch_sample_type. */
XP_MUST_USE struct xp_error *xp_branch_filter_parse(const char *text, uint64_t *out);
/* Names of this CPU's registers, such as "ax,sp", as a mask. NULL gives all the general ones. */
XP_MUST_USE struct xp_error *xp_registers_parse(const char *text, uint64_t *out);

enum xp_off_cpu_mode {
	XP_OFF_CPU_NONE,
	XP_OFF_CPU_BASIC,   /* only the target's own switches */
	XP_OFF_CPU_WAKEUPS, /* and the scheduler's tracepoints, on every CPU */
	XP_OFF_CPU_WAKERS,  /* with the stack of each wake-up */
};

struct xp_sampling {
	/* At most one of the two. Without either, each event has the rate that suits it. */
	uint64_t frequency;
	uint64_t period;
	bool strict_frequency; /* refuse one above the kernel's limit instead of lowering it */

	uint64_t fields; /* PERF_SAMPLE_* beyond those that every sample has */
	struct xp_call_graph call_graph;
	bool only_kernel_chains, only_user_chains;
	uint64_t branch_filter;

	uint64_t user_registers, interrupt_registers; /* masks */

	bool only_kernel, only_user;
	bool no_inherit;
	bool per_thread;    /* a ring for each thread instead of each CPU; nothing is inherited */
	bool thread_counts; /* each thread that ends leaves its counts in a READ record */
	int clock;	    /* a clockid_t; see xp_clock_parse() */
	bool clock_chosen;

	bool switches; /* further records */
	bool namespaces;
	bool cgroups;
	enum xp_off_cpu_mode off_cpu;
};

/* The clocks of perf's -k, by name or number. */
XP_MUST_USE struct xp_error *xp_clock_parse(const char *text, int *clock);
/* CLOCK_MONOTONIC unless another was chosen. */
int xp_sampling_clock(const struct xp_sampling *sampling);

/* Whether a :S group can follow new threads and children, as it can from Linux 6.12 on. */
bool xp_kernel_inherits_group_reads(void);

/* Gives a list without counters the default event: cycles, or the clock where there is no PMU. */
XP_MUST_USE struct xp_error *
xp_sampling_add_default(struct xp_evlist *list, struct xp_notices *notices, bool *for_lack_of_pmu);
