/* What an option's value may be. A row is chosen by the names in the option's table. */

#include "cmd/list/list.h"
#include "cmd/script/fields.h"
#include "complete/complete.h"
#include "live/record.h"
#include "xperf/base/text.h"
#include "xperf/hist/field.h"
#include "xperf/system/target.h"

struct values {
	/* Each of these that is set must match. */
	const char *command, *option, *value_name;
	/* Offers the names that start as typed; `words` is its argument. */
	void (*offer)(const char *typed, const char *words);
	const char *words;
	const char *separators; /* the characters after which a new name starts */
	const char *kind;	/* of the answer, if not "words" */
};

static void offer_all(const char *typed, const struct xp_strings *names)
{
	XP_VEC_FOREACH(name, names)
		xp_completion_offer(typed, *name, NULL);
}

static void offer_words(const char *typed, const char *words)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };

	xp_strings_split(&names, words, ' ');
	offer_all(typed, &names);
}

/* The names that `xperf list KIND...` shows. */
static struct xp_strings listed(const char *kinds)
{
	XP_AUTO_STRINGS struct xp_strings wanted = { 0 };
	XP_AUTO_EVLIST struct xp_evlist events = { 0 };
	XP_AUTO(xp_notices_deinit) struct xp_notices unheard = { 0 };
	struct xp_strings names = { 0 }, no_files = { 0 };
	struct xp_list_context listing = {
		.events = &events, .notices = &unheard, .metric_files = &no_files, .names = &names
	};

	xp_strings_split(&wanted, kinds, ' ');
	for (listing.kind = xp_list_kinds; listing.kind->name; listing.kind++)
		if (xp_strings_contain(&wanted, listing.kind->name))
			xp_error_destroy(listing.kind->list(&listing));
	return names;
}

static void offer_listed(const char *typed, const char *kinds)
{
	XP_AUTO_STRINGS struct xp_strings names = listed(kinds);

	offer_all(typed, &names);
}

/* There are thousands of tracepoints, so their subsystem comes first. */
static void offer_events(const char *typed, const char *kinds)
{
	XP_AUTO_STRINGS struct xp_strings names = listed(kinds);
	const char *previous = "";

	XP_VEC_FOREACH(name, &names) {
		char *colon = strchr(*name, ':');

		if (colon && !strchr(typed, ':'))
			colon[1] = '\0';
		/* A PMU is listed as "NAME//"; its terms go between the slashes. */
		if (xp_has_suffix(*name, "//"))
			(*name)[strlen(*name) - 1] = '\0';
		if (strcmp(*name, previous) != 0)
			xp_completion_offer(typed, *name, NULL);
		previous = *name;
	}
}

static void offer_fields(const char *typed, const char *which)
{
	const struct xp_field *field;

	for (size_t i = 0; (field = xp_field_at(i)); i++)
		if (field->key || !strcmp(which, "all"))
			xp_completion_offer(typed, field->name, field->title);
}

static void offer_script_fields(const char *typed, const char *unused)
{
	XP_AUTO_STRINGS struct xp_strings names = xp_script_field_names();

	(void)unused;
	offer_all(typed, &names);
}

static void offer_tasks(const char *typed, const char *which)
{
	XP_AUTO_VEC struct xp_tasks tasks = { 0 };

	xp_error_destroy(xp_tasks_all(&tasks));
	XP_VEC_FOREACH(task, &tasks) {
		XP_AUTO_FREE char *id = xp_format("%d", task->tid);

		if (!xp_skip_prefix(id, typed) ||
		    (task->tid != task->pid && strcmp(which, "threads") != 0))
			continue;
		XP_AUTO_FREE char *name = xp_task_name(*task);

		xp_completion_offer(typed, id, name);
	}
}

#define WORDS(words_) .offer = offer_words, .words = (words_)
#define LISTED(kinds) .offer = offer_listed, .words = (kinds)
#define LOCK_FIELDS "contended wait_total wait_max wait_min avg_wait"

static const struct values known_values[] = {
	{ .value_name = "FILE", .kind = "files" },
	{ .value_name = "PROGRAM", .kind = "files" },
	{ .value_name = "DIR", .kind = "directories" },
	{ .value_name = "EVENTS",
	  .offer = offer_events,
	  .words = "hardware cache software tool pmu vendor tracepoint",
	  .separators = ",{" },
	{ .value_name = "METRICS", LISTED("metrics metricgroups"), .separators = "," },
	{ .option = "file", LISTED("files"), .kind = "files" },
	{ .option = "delta-file", LISTED("files"), .kind = "files" },
	{ .value_name = "HZ|SPEC", LISTED("files"), .kind = "files" },
	{ .value_name = "N|SPEC", LISTED("files"), .kind = "files" },
	{ .option = "cgroup", LISTED("cgroups"), .separators = "," },
	{ .option = "cgroup-filter", LISTED("cgroups"), .separators = "," },
	{ .option = "for-each-cgroup", LISTED("cgroups"), .separators = "," },
	{ .value_name = "PID,...", .offer = offer_tasks, .words = "processes", .separators = "," },
	{ .value_name = "TID,...", .offer = offer_tasks, .words = "threads", .separators = "," },
	{ "script", "fields", .offer = offer_script_fields, .separators = ",+:" },
	{ .option = "sort", "KEYS", offer_fields, "keys", .separators = ",+{" },
	{ .option = "fields", "FIELDS", offer_fields, "all", .separators = ",+" },
	{ .option = "call-graph", "MODE", WORDS("fp unwind dwarf lbr") },
	{ .option = "call-graph", "[MODE][,SPEC]", WORDS("fp unwind dwarf lbr") },
	{ .option = "call-graph",
	  WORDS("graph fractal flat folded none caller callee"),
	  .separators = "," },
	{ .option = "branch-filter",
	  WORDS("any any_call any_ret ind_call ind_jmp call cond u k hv"),
	  .separators = "," },
	{ .option = "clockid", WORDS("monotonic monotonic_raw realtime boottime") },
	{ .option = "synth", WORDS("all no task mmap cgroup"), .separators = "," },
	{ .option = "disassembler-style", WORDS("att intel") },
	{ .option = "type", WORDS("load store"), .separators = "," },
	{ "c2c report", "coalesce", WORDS("pid tid"), .separators = "," },
	{ "sched latency", "sort", WORDS("avg max switch runtime pid p50 p99"), .separators = "," },
	{ "lock contention", "key", WORDS(LOCK_FIELDS) },
	{ "lock contention", "field", WORDS(LOCK_FIELDS), .separators = "," },
};

static bool allows(const char *wanted, const char *name)
{
	return !wanted || (name && !strcmp(wanted, name));
}

static void answer(const struct values *values, const char *word, const char *value)
{
	const char *typed = value;

	for (; values->separators && *value; value++)
		if (strchr(values->separators, *value))
			typed = value + 1;
	xp_completion_begin(values->kind ?: "words", word, typed);
	if (values->offer)
		values->offer(typed, values->words);
}

void xp_complete_value(const struct xp_command *command, const struct xp_option *option,
		       const char *word, const char *value)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(known_values); i++) {
		const struct values *values = &known_values[i];

		if (allows(values->command, command->name) &&
		    allows(values->option, option->name) &&
		    allows(values->value_name, option->value_name)) {
			answer(values, word, value);
			return;
		}
	}
	xp_completion_begin("words", word, value);
	if (option->parse != xp_option_parse_keyword && option->parse != xp_option_parse_off_cpu)
		return;
	const struct xp_keywords *keywords = option->data;

	for (const struct xp_keyword *keyword = keywords->words; keyword->word; keyword++)
		xp_completion_offer(value, keyword->word, NULL);
}

void xp_complete_operand(const struct xp_command *command, const char *word)
{
	const bool lists = command == &xp_command_list;

	xp_completion_begin(lists ? "words" : "files", word, word);
	for (const struct xp_list_kind *kind = xp_list_kinds; lists && kind->name; kind++)
		xp_completion_offer(word, kind->name, kind->title);
}
