#include "complete/complete.h"

#include <stdio.h>

#include "cli/inspect.h"
#include "cli/verbs.h"
#include "cli/wrappers.h"
#include "output/escape.h"
#include "xperf/base/text.h"

struct completion {
	struct xp_inspector inspector;
	char *word; /* the one being typed */
};

/* The latest value that the command line gives to an option. */
struct sighting {
	const struct xp_option *option;
	const char *value;
};

void xp_completion_begin(const char *kind, const char *word, const char *rest)
{
	printf("%s\t%.*s\n", kind, (int)(rest - word), word);
}

void xp_completion_offer(const char *typed, const char *name, const char *description)
{
	if (!xp_skip_prefix(name, typed))
		return;
	XP_AUTO_FREE char *shown_name = xp_escaped(name);
	XP_AUTO_FREE char *shown_description = xp_escaped(description);

	/* A name with control characters can be neither shown nor typed. */
	if (!strcmp(shown_name, name))
		printf("%s\t%s\n", name, shown_description);
}

static void offer_options(const struct xp_option *options, const char *word)
{
	xp_completion_begin("words", word, word);
	for (const struct xp_option *option = options; !xp_option_is_end(option); option++) {
		const char letter[] = { '-', option->letter, '\0' };

		if (option->hidden || option->heading)
			continue;
		XP_AUTO_FREE char *name = option->name ? xp_format("--%s", option->name) : NULL;

		if (name)
			xp_completion_offer(word, name, option->help);
		if (option->letter && (!name || !strcmp(word, letter)))
			xp_completion_offer(word, letter, option->help);
		if (name && option->negate && xp_skip_prefix(word, "--no-") &&
		    !xp_skip_prefix(name, "--no-")) {
			XP_AUTO_FREE char *negation = xp_format("--no-%s", option->name);

			xp_completion_offer(word, negation, NULL);
		}
	}
	xp_completion_offer(word, "--help", "list the options");
}

static struct xp_error *note_value(const struct xp_option *option, const char *value)
{
	*(struct sighting *)option->target = (struct sighting){ option, value };
	return NULL;
}

XP_VEC_TYPE(table, struct xp_option);

/* The same syntax, but no option does anything. -h gets a row, so that it prints no help. */
static struct table disarm(const struct xp_option *options, struct sighting *sighting)
{
	struct table table = { 0 };

	for (; !xp_option_is_end(options); options++)
		xp_vec_push(&table, *options);
	xp_vec_push(&table, ((struct xp_option){ .letter = 'h' }));
	XP_VEC_FOREACH(option, &table) {
		option->parse = note_value;
		option->negate = option->negate ? note_value : NULL;
		option->target = sighting;
	}
	xp_vec_push(&table, (struct xp_option)XP_OPT_END);
	return table;
}

/* The real parser reads the line, so that bundles and abbreviations mean what they will mean. */
static void complete_options(const struct xp_invocation *invocation,
			     const struct xp_option *options, enum xp_operands operands)
{
	char *word = ((const struct completion *)invocation->inspector)->word;
	struct sighting last = { 0 };
	XP_AUTO_VEC struct table table = disarm(options, &last);
	XP_AUTO_VEC XP_VEC(char *) line = { 0 };

	for (int i = 0; i <= invocation->argc; i++) {
		char *argument = i < invocation->argc ? invocation->argv[i] : word;
		const char *rest = xp_skip_prefix(argument, "--help");

		xp_vec_push(&line, rest && (!*rest || *rest == '=') ? "-h" : argument);
	}
	struct xp_invocation trial = { .command = invocation->command, .argc = (int)line.count };

	xp_vec_push(&line, NULL);
	trial.argv = line.items;
	XP_AUTO_ERROR struct xp_error *error = xp_options_parse(table.items, operands, &trial);
	const uintptr_t offset = (uintptr_t)last.value - (uintptr_t)word;

	if (last.value && offset <= strlen(word))
		xp_complete_value(invocation->command, options + (last.option - table.items), word,
				  last.value);
	else if (!error && operands == XP_OPERANDS_COMMAND && trial.argc > (*word == '-'))
		printf("command\t%d\n", trial.argc - 1);
	else if (*word == '-' || operands == XP_OPERANDS_NONE)
		offer_options(options, word);
	else
		xp_complete_operand(invocation->command, word);
}

static void complete_verbs(const struct xp_invocation *invocation, const struct xp_command *verbs)
{
	const char *word = ((const struct completion *)invocation->inspector)->word;

	xp_completion_begin("words", word, word);
	for (; verbs->name; verbs++)
		xp_completion_offer(word, xp_verb_word(verbs), verbs->summary);
}

static void complete_commands(const struct xp_command *const *commands, const char *word)
{
	XP_AUTO_STRINGS struct xp_strings wrappers = xp_wrappers_list();

	xp_completion_begin("words", word, word);
	if (*word == '-') {
		xp_completion_offer(word, "--all-notices", "do not merge like notices");
		xp_completion_offer(word, "--buildid-dir", "use and fill this cache of binaries");
		xp_completion_offer(word, "--help", "list the commands");
		xp_completion_offer(word, "--no-pager", "use no pager");
		xp_completion_offer(word, "--version", "show the version");
		return;
	}
	for (; *commands; commands++)
		xp_completion_offer(word, (*commands)->name, (*commands)->summary);
	XP_VEC_FOREACH(name, &wrappers) {
		XP_AUTO_FREE char *summary = xp_wrapper_comment(*name, 0);

		xp_completion_offer(word, *name, summary);
	}
	xp_completion_offer(word, "help", "List the commands, or a command's options");
}

static struct xp_error *complete_built_in(const struct xp_command *const *commands, int count,
					  char **words)
{
	const struct completion completion = { { complete_options, complete_verbs },
					       words[count - 1] };

	return xp_inspect(commands, count - 1, words, &completion.inspector);
}

/* A wrapper is not run: its second comment is "completion: WORD..." or "completion: as COMMAND". */
static struct xp_error *complete_wrapper(const struct xp_command *const *commands, int count,
					 char **words)
{
	XP_AUTO_FREE char *comment = xp_wrapper_comment(words[0], 1);
	XP_AUTO_STRINGS struct xp_strings declared = { 0 };
	const char *list = comment ? xp_skip_prefix(comment, "completion: ") : NULL;
	const char *other = list ? xp_skip_prefix(list, "as ") : NULL;
	const char *word = words[count - 1];

	if (list)
		xp_strings_split(&declared, other ?: list, ' ');
	if (other) {
		for (int i = 1; i < count; i++)
			xp_vec_push(&declared, xp_strdup(words[i]));
		return complete_built_in(commands, (int)declared.count, declared.items);
	}

	const bool wants_verb = count == 2 && declared.count && declared.items[0][0] != '-';

	xp_completion_begin(wants_verb ? "words" : "files", word, word);
	XP_VEC_FOREACH(name, &declared)
		if (**name == '-' ? *word == '-' : wants_verb)
			xp_completion_offer(word, *name, NULL);
	return NULL;
}

struct xp_error *xp_complete(const struct xp_command *const *commands, int count, char **words)
{
	if (count < 1)
		return xp_error_new("--complete needs the word that is being typed");
	if (count > 1 && (words[0][0] == '-' || !strcmp(words[0], "help")))
		return xp_complete(commands, count - 1, words + 1);
	if (count == 1) {
		complete_commands(commands, words[0]);
		return NULL;
	}
	return (xp_command_find(commands, words[0]) ? complete_built_in
						    : complete_wrapper)(commands, count, words);
}
