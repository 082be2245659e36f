#include "xperf/event/generic.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "xperf/base/buf.h"
#include "xperf/event/evsel.h"

#define HARDWARE(config) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##config
#define SOFTWARE(config) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##config

static const struct xp_generic_event events[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles", "Core clock cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions", NULL, "Instructions retired" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references", NULL,
	  "Cache accesses, usually to the last level" },
	{ HARDWARE(CACHE_MISSES), "cache-misses", NULL, "Cache misses, usually in the last level" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions", "Branches retired" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses", NULL, "Mispredicted branches" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles", NULL, "Bus clock cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend",
	  "Cycles in which no instruction was delivered" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend",
	  "Cycles in which execution could not take an instruction" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles", NULL, "Cycles at the nominal frequency" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock", NULL, "Time, by each CPU's timer" },
	{ SOFTWARE(TASK_CLOCK), "task-clock", NULL, "Time for which the task ran" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults", "Page faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs", "Switches to another task" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations", "Moves to another CPU" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults", NULL, "Page faults served without I/O" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults", NULL, "Page faults that waited for I/O" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults", NULL,
	  "Unaligned accesses that the kernel fixed up" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults", NULL,
	  "Instructions that the kernel emulated" },
	{ SOFTWARE(DUMMY), "dummy", NULL, "Counts nothing; carries records other than samples" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output", NULL, "Data that BPF programs write" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches", NULL,
	  "Switches to a task of another cgroup" },
	{ XP_TYPE_TOOL, XP_TOOL_DURATION_TIME, "duration_time", NULL, "Wall-clock time" },
	{ XP_TYPE_TOOL, XP_TOOL_USER_TIME, "user_time", NULL, "CPU time in user mode" },
	{ XP_TYPE_TOOL, XP_TOOL_SYSTEM_TIME, "system_time", NULL, "CPU time in the kernel" },
};

/* A cache event is CACHE[-OPERATION][-RESULT]. The first spelling of each part is the usual one. */
enum {
	SPELLINGS = 5
};
typedef const char *const spellings[SPELLINGS];

static spellings caches[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-d", "l1d", "L1-data" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "branches", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};
/* The second spelling is the plural. */
static spellings operations[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};
static spellings results[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "Reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

static bool cache_has(uint64_t cache, uint64_t operation)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return operation == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || operation != PERF_COUNT_HW_CACHE_OP_WRITE;
}

/* Steps over the prefix and one of the table's words. */
static bool accept_part(const char **text, const char *prefix, spellings *table, size_t count,
			uint64_t *index)
{
	if (strncmp(*text, prefix, strlen(prefix)) != 0)
		return false;
	const char *start = *text + strlen(prefix);

	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < SPELLINGS && table[i][j]; j++) {
			const size_t length = strlen(table[i][j]);

			if (strncasecmp(start, table[i][j], length) != 0 ||
			    (start[length] && start[length] != '-'))
				continue;
			*text = start + length;
			*index = i;
			return true;
		}
	}
	return false;
}

static bool find_cache_event(const char *name, uint64_t *config)
{
	uint64_t cache, operation = PERF_COUNT_HW_CACHE_OP_READ;
	uint64_t result = PERF_COUNT_HW_CACHE_RESULT_ACCESS;

	if (!accept_part(&name, "", caches, XP_ARRAY_SIZE(caches), &cache))
		return false;
	const bool operation_first =
		accept_part(&name, "-", operations, XP_ARRAY_SIZE(operations), &operation);

	accept_part(&name, "-", results, XP_ARRAY_SIZE(results), &result);
	if (!operation_first)
		accept_part(&name, "-", operations, XP_ARRAY_SIZE(operations), &operation);
	*config = cache | operation << 8 | result << 16;
	return !*name && cache_has(cache, operation);
}

/* NULL if the config names none. */
static char *cache_event_name(uint32_t config)
{
	const uint32_t cache = config & 0xff, operation = config >> 8 & 0xff, result = config >> 16;

	if (cache >= XP_ARRAY_SIZE(caches) || operation >= XP_ARRAY_SIZE(operations) ||
	    result >= XP_ARRAY_SIZE(results) || !cache_has(cache, operation))
		return NULL;
	if (result == PERF_COUNT_HW_CACHE_RESULT_ACCESS)
		return xp_format("%s-%s", caches[cache][0], operations[operation][1]);
	return xp_format("%s-%s-%s", caches[cache][0], operations[operation][0],
			 results[result][0]);
}

bool xp_generic_find(const char *name, struct xp_generic_event *out)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(events); i++) {
		if (!strcasecmp(name, events[i].name) ||
		    (events[i].alias && !strcasecmp(name, events[i].alias))) {
			*out = events[i];
			return true;
		}
	}
	*out = (struct xp_generic_event){ .type = PERF_TYPE_HW_CACHE };
	return find_cache_event(name, &out->config);
}

static void add_cache_names(uint32_t cache, struct xp_strings *names)
{
	for (uint32_t operation = 0; operation < XP_ARRAY_SIZE(operations); operation++)
		for (uint32_t result = 0; result < XP_ARRAY_SIZE(results); result++)
			if (cache_has(cache, operation))
				xp_vec_push(names, cache_event_name(cache | operation << 8 |
								    result << 16));
}

void xp_generic_names(uint32_t type, struct xp_strings *names)
{
	if (type == PERF_TYPE_HW_CACHE)
		for (uint32_t cache = 0; cache < XP_ARRAY_SIZE(caches); cache++)
			add_cache_names(cache, names);
	for (size_t i = 0; i < XP_ARRAY_SIZE(events); i++)
		if (events[i].type == type)
			xp_vec_push(names, xp_strdup(events[i].name));
}

static char *plain_name(const struct xp_attr *attr)
{
	char *name = attr->type == PERF_TYPE_HW_CACHE ? cache_event_name(attr->config) : NULL;

	if (name)
		return name;
	for (size_t i = 0; attr->type != XP_TYPE_TOOL && i < XP_ARRAY_SIZE(events); i++)
		if (xp_attr_is(attr, events[i].type, events[i].config))
			return xp_strdup(events[i].name);
	if (attr->type == PERF_TYPE_RAW)
		return xp_format("raw 0x%" PRIx64, attr->config);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xp_format("tracepoint %" PRIu64, attr->config);
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return xp_format("mem:0x%" PRIx64 ":%s%s%s", attr->bp_addr,
				 attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				 attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				 attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	return xp_format("type %" PRIu32 " config 0x%" PRIx64, attr->type, attr->config);
}

char *xp_attr_name(const struct xp_attr *attr)
{
	XP_AUTO_FREE char *plain = plain_name(attr);
	XP_AUTO_BUF struct xp_buf letters = { 0 };

	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		xp_buf_printf(&letters, "%s%s%s", attr->exclude_kernel ? "" : "k",
			      attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	xp_buf_repeat(&letters, 'p', attr->precise_ip);
	if (attr->exclude_host && !attr->exclude_guest)
		xp_buf_puts(&letters, "G");
	return xp_format("%s%s%s", plain, letters.size ? ":" : "", xp_buf_text(&letters));
}
