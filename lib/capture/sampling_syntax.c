/* The values of --call-graph, -j, -k and the lists of registers. */
#include "xperf/capture/sampling.h"

#include <strings.h>
#include <time.h>

#include "xperf/arch/arch.h"
#include "xperf/base/text.h"

/* A record's size has 16 bits, and the kernel wants whole words. */
#define STACK_SIZE_MAX 65528

struct named_value {
	const char *name;
	uint64_t value;
};

static const struct named_value call_graph_modes[] = {
	{ "fp", XP_CALL_GRAPH_FP },	    { "dwarf", XP_CALL_GRAPH_DWARF },
	{ "unwind", XP_CALL_GRAPH_UNWIND }, { "lbr", XP_CALL_GRAPH_LBR },
	{ "no", XP_CALL_GRAPH_NONE },	    { NULL, 0 },
};

/* The last ones are newer than some installed headers. */
static const struct named_value branch_filters[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", 1 << 17 },
	{ "priv", 1 << 18 },
	{ NULL, 0 },
};

static const struct named_value clocks[] = {
	{ "monotonic", CLOCK_MONOTONIC },
	{ "mono", CLOCK_MONOTONIC },
	{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
	{ "raw", CLOCK_MONOTONIC_RAW },
	{ "realtime", CLOCK_REALTIME },
	{ "real", CLOCK_REALTIME },
	{ "boottime", CLOCK_BOOTTIME },
	{ "boot", CLOCK_BOOTTIME },
	{ "tai", CLOCK_TAI },
	{ NULL, 0 },
};

static struct xp_error *look_up(const struct named_value *table, const char *kind, const char *name,
				uint64_t *value)
{
	XP_AUTO_BUF struct xp_buf known = { 0 };

	for (const struct named_value *row = table; row->name; row++) {
		if (strcasecmp(row->name, name) == 0) {
			*value = row->value;
			return NULL;
		}
		xp_buf_printf(&known, "%s%s", known.size ? ", " : "", row->name);
	}
	return xp_error_remedy(xp_error_new("unknown %s '%s'", kind, name), "choose from %s",
			       xp_buf_text(&known));
}

struct xp_error *xp_call_graph_parse(const char *text, struct xp_call_graph *out)
{
	XP_AUTO_FREE char *name = xp_strndup(text, strcspn(text, ","));
	const char *comma = strchr(text, ',');
	uint64_t mode = 0;
	uint64_t size = 0;

	XP_TRY(look_up(call_graph_modes, "call-graph mode", name, &mode));
	*out = (struct xp_call_graph){ .mode = (enum xp_call_graph_mode)mode };
	if (!comma)
		return NULL;
	if (mode == XP_CALL_GRAPH_LBR || mode == XP_CALL_GRAPH_NONE)
		return xp_error_new("call-graph mode '%s' takes no size", name);
	if (!xp_parse_u64(comma + 1, &size) || !size || size > STACK_SIZE_MAX)
		return xp_error_new("the size in '%s' must be a number from 1 to %d", text,
				    STACK_SIZE_MAX);
	if (mode != XP_CALL_GRAPH_FP)
		out->stack_size = (uint32_t)size;
	else
		out->max_stack = (uint16_t)size;
	return NULL;
}

struct xp_error *xp_branch_filter_parse(const char *text, uint64_t *out)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	xp_strings_split(&names, text, ',');
	*out = 0;
	XP_VEC_FOREACH(name, &names) {
		uint64_t bit = 0;

		XP_TRY(look_up(branch_filters, "branch filter", *name, &bit));
		*out |= bit;
	}
	if (!(*out & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*out |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}

/* A wide register has several bits. Also lists the names of all. */
static uint64_t register_bits(const struct xp_arch *arch, const char *name, struct xp_buf *list)
{
	const uint64_t known = arch->registers->general_mask | arch->registers->vector_mask;
	struct xp_register_name former = { "" };
	uint64_t bits = 0;

	for (uint64_t rest = known; rest; rest &= rest - 1) {
		const struct xp_register_name own =
			xp_arch_register_name(arch, (unsigned int)__builtin_ctzll(rest));

		if (!strcasecmp(own.text, name))
			bits |= rest & -rest;
		if (strcmp(own.text, former.text) != 0)
			xp_buf_printf(list, " %s", own.text);
		former = own;
	}
	return bits;
}

struct xp_error *xp_registers_parse(const char *text, uint64_t *out)
{
	const struct xp_arch *arch = xp_arch_host();
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	if (!arch->registers)
		return xp_error_new("xperf does not know this CPU's registers");
	*out = text ? 0 : arch->registers->general_mask;
	if (text)
		xp_strings_split(&names, text, ',');
	XP_VEC_FOREACH(name, &names) {
		XP_AUTO_BUF struct xp_buf list = { 0 };
		const uint64_t bits = register_bits(arch, *name, &list);

		*out |= bits;
		if (bits)
			continue;
		if (!strcmp(*name, "?"))
			return xp_error_new("available registers:%s", list.data);
		return xp_error_remedy(xp_error_new("unknown register '%s'", *name),
				       "choose from%s", list.data);
	}
	return NULL;
}

struct xp_error *xp_clock_parse(const char *text, int *clock)
{
	const size_t prefix = strlen("CLOCK_");
	uint64_t value = 0;

	if (xp_parse_u64(text, &value)) {
		for (const struct named_value *row = clocks; row->name; row++) {
			if (row->value == value)
				text = row->name;
		}
	} else if (strncasecmp(text, "CLOCK_", prefix) == 0) {
		text += prefix;
	}
	XP_TRY(look_up(clocks, "clock", text, &value));
	*clock = (int)value;
	return NULL;
}

int xp_sampling_clock(const struct xp_sampling *sampling)
{
	return sampling->clock_chosen ? sampling->clock : CLOCK_MONOTONIC;
}
