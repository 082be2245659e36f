#include "support/unit.h"

#include "cli/options.h"

struct parsed {
	bool all, no_inherit;
	int count, colour;
	const char *output, *level, *graph;
	char operands[64];
};

static struct xp_error *parse(const char *line, enum xp_operands operands, struct parsed *parsed)
{
	static const struct xp_command command = { .name = "demo" };
	static const struct xp_keywords colours = {
		"a colour", { { "red", 4 }, { "green", 2 }, { "blue", 1 } }
	};
	static char words[128];
	const struct xp_option options[] = {
		XP_OPT_HEADING("All"),
		XP_OPT_FLAG('a', "all-cpus", &parsed->all, ""),
		XP_OPT_FLAG('i', "no-inherit", &parsed->no_inherit, ""),
		XP_OPT_INT('c', "count", &parsed->count, 1, 9, "N", ""),
		XP_OPT_STRING('o', "output", &parsed->output, "FILE", ""),
		XP_OPT('z', "compress", XP_VALUE_ATTACHED, "N", "", xp_option_parse_string,
		       &parsed->level),
		XP_OPT('g', "graph", XP_VALUE_OPTIONAL, "N", "", xp_option_parse_string,
		       &parsed->graph),
		XP_OPT_KEYWORD('k', NULL, colours, &parsed->colour, "COLOUR", ""),
		XP_OPT_REFUSED(0, "itrace", "use perf"),
		XP_OPT_END,
	};
	char *argv[16] = { 0 };
	struct xp_invocation invocation = { .command = &command, .argv = argv };

	*parsed = (struct parsed){ 0 };
	memcpy(words, line, strlen(line) + 1);
	for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
		argv[invocation.argc++] = word;
	XP_TRY(xp_options_parse(options, operands, &invocation));
	for (char **operand = argv, *end = parsed->operands; *operand; operand++)
		end = stpcpy(stpcpy(end, *operand), " ");
	return NULL;
}

TEST(values_are_spelled_as_in_perf)
{
	static const char *const lines[] = { "-aoout", "-ao out", "--all --output=out",
					     "--out out -a" };
	struct parsed parsed;

	for (size_t i = 0; i < XP_ARRAY_SIZE(lines); i++) {
		assert_ok(parse(lines[i], XP_OPERANDS_NONE, &parsed));
		assert_true(parsed.all);
		assert_string_equal(parsed.output, "out");
	}
	assert_ok(parse("-ai --no-all-cpus --inherit", XP_OPERANDS_NONE, &parsed));
	assert_false(parsed.all || parsed.no_inherit);
}

TEST(a_keyword_is_one_of_its_list)
{
	struct parsed parsed;

	assert_ok(parse("-k red -k green", XP_OPERANDS_NONE, &parsed));
	assert_int_equal(parsed.colour, 2);
	assert_fails(parse("-k gre", XP_OPERANDS_NONE, &parsed), "'gre' is not a colour");
	assert_fails(parse("-k gre", XP_OPERANDS_NONE, &parsed), "write red, green or blue");
}

TEST(optional_values_take_only_what_is_theirs)
{
	struct parsed parsed;

	assert_ok(parse("-g flat -z ls", XP_OPERANDS_COMMAND, &parsed));
	assert_string_equal(parsed.graph, "flat");
	assert_null(parsed.level);
	assert_ok(parse("-g -z3", XP_OPERANDS_COMMAND, &parsed));
	assert_null(parsed.graph);
	assert_string_equal(parsed.level, "3");
}

TEST(a_workload_keeps_its_own_options)
{
	struct parsed parsed;

	assert_ok(parse("-c 2 ls -a -- x", XP_OPERANDS_COMMAND, &parsed));
	assert_string_equal(parsed.operands, "ls -a -- x ");
	assert_ok(parse("old -a - -- -i", XP_OPERANDS_ANYWHERE, &parsed));
	assert_string_equal(parsed.operands, "old - -i ");
	assert_true(parsed.all);
}

TEST(mistakes_are_explained)
{
	static const char *const cases[][2] = {
		{ "--ouptut=x", "did you mean '--output'" },
		{ "-output", "did you mean '--output'" },
		{ "--co", "'--count' or '--compress'" },
		{ "-c 10", "from 1 to 9" },
		{ "-o", "needs a value" },
		{ "--all-cpus=1", "takes no value" },
		{ "-y", "unknown option '-y'" },
		{ "--itrace=i", "use perf" },
		{ "stray", "unexpected argument" },
	};
	struct parsed parsed;

	for (size_t i = 0; i < XP_ARRAY_SIZE(cases); i++)
		assert_fails(parse(cases[i][0], XP_OPERANDS_NONE, &parsed), cases[i][1]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(values_are_spelled_as_in_perf),
		cmocka_unit_test(a_keyword_is_one_of_its_list),
		cmocka_unit_test(optional_values_take_only_what_is_theirs),
		cmocka_unit_test(a_workload_keeps_its_own_options),
		cmocka_unit_test(mistakes_are_explained),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
