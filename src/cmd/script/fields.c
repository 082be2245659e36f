#include "cmd/script/fields.h"

#include <ctype.h>

#include "xperf/base/text.h"
#include "xperf/profile/chain.h"

enum {
	TASK_FIELDS = XP_SHOW_COMM | XP_SHOW_TID | XP_SHOW_CPU | XP_SHOW_TIME | XP_SHOW_EVENT,
	CODE_FIELDS = XP_SHOW_IP | XP_SHOW_SYM | XP_SHOW_SYMOFF | XP_SHOW_DSO,
};

#define MEMORY_FIELDS                                                                             \
	(XP_SHOW_ADDR | XP_SHOW_DATA_SRC | XP_SHOW_WEIGHT | XP_SHOW_INS_LAT | XP_SHOW_PHYS_ADDR | \
	 XP_SHOW_DATA_PAGE_SIZE | XP_SHOW_CODE_PAGE_SIZE)

static const struct field {
	const char *name;
	uint32_t bit;	/* 0 for one of perf's that is refused */
	uint64_t needs; /* any of these in the sample */
	const char *remedy;
} fields[] = {
	{ "comm", XP_SHOW_COMM, 0, NULL },
	{ "pid", XP_SHOW_PID, PERF_SAMPLE_TID, "record again" },
	{ "tid", XP_SHOW_TID, PERF_SAMPLE_TID, "record again" },
	{ "cpu", XP_SHOW_CPU, PERF_SAMPLE_CPU, "record with --sample-cpu" },
	{ "misc", XP_SHOW_MISC, 0, NULL },
	{ "tod", XP_SHOW_TOD, PERF_SAMPLE_TIME, "record with -T" },
	{ "time", XP_SHOW_TIME, PERF_SAMPLE_TIME, "record with -T" },
	{ "period", XP_SHOW_PERIOD, 0, NULL },
	{ "event", XP_SHOW_EVENT, 0, NULL },
	{ "flags", XP_SHOW_FLAGS, 0, NULL },
	{ "trace", XP_SHOW_TRACE, 0, NULL },
	{ "addr", XP_SHOW_ADDR, PERF_SAMPLE_ADDR, "record with -d" },
	{ "data_src", XP_SHOW_DATA_SRC, PERF_SAMPLE_DATA_SRC, "record with -d" },
	{ "weight", XP_SHOW_WEIGHT, PERF_SAMPLE_WEIGHT_TYPE, "record with -W" },
	{ "ins_lat", XP_SHOW_INS_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "record with -W" },
	{ "retire_lat", XP_SHOW_RETIRE_LAT, PERF_SAMPLE_WEIGHT_STRUCT, "record with -W" },
	{ "cgroup", XP_SHOW_CGROUP, PERF_SAMPLE_CGROUP, "record with --all-cgroups" },
	{ "ip", XP_SHOW_IP, PERF_SAMPLE_IP, "record again" },
	{ "sym", XP_SHOW_SYM, 0, NULL },
	{ "symoff", XP_SHOW_SYMOFF, 0, NULL },
	{ "dso", XP_SHOW_DSO, 0, NULL },
	{ "dsoff", XP_SHOW_DSOFF, 0, NULL },
	{ "srcline", XP_SHOW_SRCLINE, 0, NULL },
	{ "iregs", XP_SHOW_IREGS, PERF_SAMPLE_REGS_INTR, "record with --intr-regs" },
	{ "uregs", XP_SHOW_UREGS, PERF_SAMPLE_REGS_USER, "record with --user-regs" },
	{ "brstack", XP_SHOW_BRSTACK, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
	{ "brstacksym", XP_SHOW_BRSTACKSYM, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
	{ "brstackoff", XP_SHOW_BRSTACKOFF, PERF_SAMPLE_BRANCH_STACK, "record with -b" },
	{ "bpf-output", XP_SHOW_BPF_OUTPUT, 0, NULL },
	{ "phys_addr", XP_SHOW_PHYS_ADDR, PERF_SAMPLE_PHYS_ADDR, "record with --phys-data" },
	{ "data_page_size", XP_SHOW_DATA_PAGE_SIZE, PERF_SAMPLE_DATA_PAGE_SIZE,
	  "record with --data-page-size" },
	{ "code_page_size", XP_SHOW_CODE_PAGE_SIZE, PERF_SAMPLE_CODE_PAGE_SIZE,
	  "record with --code-page-size" },
	{ "metric", 0, 0, "'xperf report -M' computes metrics" },
	{ "srccode", 0, 0, "'srcline' names the line, and 'xperf annotate' shows it" },
	{ "insn", 0, 0, "'xperf annotate' shows the instructions" },
	{ "insnlen", 0, 0, "'xperf annotate' shows the instructions" },
	{ "brstackinsn", 0, 0, "'brstacksym' shows the branches" },
	{ "brstackinsnlen", 0, 0, "'brstacksym' shows the branches" },
	{ "callindent", 0, 0, "hardware traces need perf's decoder" },
	{ "synth", 0, 0, "hardware traces need perf's decoder" },
	{ "ipc", 0, 0, "hardware traces need perf's decoder" },
};

static struct xp_error *find_field(const char *name, const struct field **out)
{
	struct xp_suggestion suggestion = xp_suggestion_for(name);

	for (*out = fields; *out < fields + XP_ARRAY_SIZE(fields); ++*out) {
		if (!strcmp((*out)->name, name))
			return NULL;
		xp_suggestion_offer(&suggestion, (*out)->name);
	}
	struct xp_error *error = xp_error_new("there is no field '%s'", name);

	return suggestion.best ? xp_error_remedy(error, "did you mean '%s'?", suggestion.best)
			       : xp_error_remedy(error, "'man xperf-script' lists them");
}

static struct xp_error *parse_list(const char *list, struct xp_field_choice *choice)
{
	XP_AUTO_STRINGS struct xp_strings words = { 0 };
	struct xp_field_choice whole = { .replaces_default = true };
	bool has_signs = false;

	if (*list)
		xp_strings_split(&words, list, ',');
	XP_VEC_FOREACH(untrimmed, &words) {
		const char *word = xp_trim(*untrimmed);
		const bool is_signed = *word == '+' || *word == '-';
		const struct field *field;

		if (!*word)
			continue;
		XP_TRY(find_field(word + is_signed, &field));
		if (!field->bit && *word != '-')
			return xp_error_remedy(
				xp_error_new("xperf lacks the field '%s'", field->name), "%s",
				field->remedy);
		has_signs |= is_signed;
		if (!is_signed) {
			whole.added |= field->bit;
		} else if (*word == '+') {
			choice->added |= field->bit;
			choice->removed &= ~field->bit;
		} else {
			choice->removed |= field->bit;
			choice->added &= ~field->bit;
		}
	}
	if (has_signs && whole.added)
		return xp_error_remedy(xp_error_new("'%s' mixes plain fields with + and -", list),
				       "give each a sign to change the default, or none");
	if (!has_signs)
		*choice = whole;
	return NULL;
}

struct xp_error *xp_script_parse_fields(const struct xp_option *option, const char *value)
{
	static const char *const prefixes[XP_SCRIPT_TYPES] = {
		[PERF_TYPE_HARDWARE] = "hw:",	   [PERF_TYPE_SOFTWARE] = "sw:",
		[PERF_TYPE_TRACEPOINT] = "trace:", [PERF_TYPE_RAW] = "raw:",
		[PERF_TYPE_BREAKPOINT] = "break:",
	};
	struct xp_field_choices *choices = option->target;

	for (size_t type = 0; type < XP_SCRIPT_TYPES; type++)
		if (prefixes[type] && xp_skip_prefix(value, prefixes[type]))
			return parse_list(strchr(value, ':') + 1, &choices->by_type[type]);
	if (strchr(value, ':'))
		return xp_error_remedy(xp_error_new("'%.*s' is not a type of event",
						    (int)strcspn(value, ":"), value),
				       "the types are hw, sw, trace, raw and break");
	if (!value[strspn(value, ", ")])
		return xp_error_remedy(xp_error_new("the list of fields is empty"),
				       "name some, as in -F comm,time,ip,sym");
	for (size_t type = 0; type < XP_SCRIPT_TYPES; type++)
		XP_TRY(parse_list(value, &choices->by_type[type]));
	return NULL;
}

static const struct xp_field_choice *choice_for(const struct xp_field_choices *choices,
						const struct xp_recorded_event *event)
{
	return &choices->by_type[XP_MIN(event->attr.type, (uint32_t)PERF_TYPE_MAX)];
}

static uint32_t default_fields(const struct xp_recorded_event *event, bool json)
{
	const uint32_t sampled = TASK_FIELDS | CODE_FIELDS | XP_SHOW_PERIOD | XP_SHOW_BPF_OUTPUT;

	if (json)
		return sampled | MEMORY_FIELDS | XP_SHOW_PID | XP_SHOW_TRACE | XP_SHOW_RETIRE_LAT |
		       XP_SHOW_CGROUP | XP_SHOW_BRSTACK;
	if (event->attr.type == PERF_TYPE_TRACEPOINT)
		return TASK_FIELDS | XP_SHOW_TRACE | (xp_event_has_chains(event) ? CODE_FIELDS : 0);
	return event->attr.type == PERF_TYPE_RAW ? sampled | MEMORY_FIELDS : sampled;
}

static bool has_field(const struct xp_recorded_event *event, const struct field *field)
{
	return !field->needs || event->attr.sample_type & field->needs;
}

uint32_t xp_script_fields_of(const struct xp_field_choices *choices,
			     const struct xp_recorded_event *event, bool json)
{
	const struct xp_field_choice *choice = choice_for(choices, event);
	uint32_t shown = choice->replaces_default ? 0 : default_fields(event, json);

	shown = (shown | choice->added) & ~choice->removed;
	for (size_t i = 0; i < XP_ARRAY_SIZE(fields); i++)
		if (!has_field(event, &fields[i]))
			shown &= ~fields[i].bit;
	if (event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !(event->attr.sample_type & PERF_SAMPLE_RAW))
		shown &= ~(uint32_t)XP_SHOW_TRACE;
	if (!xp_attr_is(&event->attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT))
		shown &= ~(uint32_t)XP_SHOW_BPF_OUTPUT;
	return shown;
}

static struct xp_error *check_field(const struct xp_field_choices *choices,
				    const struct xp_recording *recording, const struct field *field)
{
	const struct xp_recorded_event *lacking = NULL;

	XP_VEC_FOREACH(event, &recording->events) {
		if (!(choice_for(choices, *event)->added & field->bit))
			continue;
		if (field->bit == XP_SHOW_TOD && !recording->env.clock.wall_ns)
			return xp_error_remedy(
				xp_error_new("the recording does not say what time of day it was"),
				"record with -k monotonic");
		if (has_field(*event, field))
			return NULL;
		lacking = lacking ?: *event;
	}
	if (!lacking)
		return NULL;

	XP_AUTO_FREE char *attribute = xp_strdup(field->name);

	for (char *letter = attribute; *letter; letter++)
		*letter = (char)toupper(*letter);
	/* BOLT matches these words, and then goes on without addresses. */
	return xp_error_remedy(xp_error_new("Samples for '%s' event do not have %s attribute set. "
					    "Cannot print '%s' field.",
					    lacking->name, attribute, field->name),
			       "%s", field->remedy);
}

struct xp_error *xp_script_check_fields(const struct xp_field_choices *choices,
					const struct xp_recording *recording)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(fields); i++)
		XP_TRY(check_field(choices, recording, &fields[i]));
	return NULL;
}

struct xp_strings xp_script_field_names(void)
{
	struct xp_strings names = { 0 };

	for (size_t i = 0; i < XP_ARRAY_SIZE(fields); i++)
		if (fields[i].bit)
			xp_vec_push(&names, xp_strdup(fields[i].name));
	return names;
}
