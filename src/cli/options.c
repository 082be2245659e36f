#include <stdio.h>

#include "cli/options.h"

#include "cli/help.h"
#include "cli/inspect.h"
#include "xperf/base/text.h"

struct parser {
	const struct xp_option *options;
	const struct xp_invocation *invocation;
	int next; /* the first argument not yet taken */
};

/* One way to spell an option after "--". */
struct spelling {
	const struct xp_option *option;
	bool negated;
	char text[64];
};

XP_VEC_TYPE(spellings, struct spelling);

static void add_spelling(struct spellings *spellings, const struct xp_option *option, bool negated)
{
	struct spelling *spelling = xp_vec_add(spellings);
	const char *positive = negated ? xp_skip_prefix(option->name, "no-") : option->name;

	*spelling = (struct spelling){ .option = option, .negated = negated };
	snprintf(spelling->text, sizeof(spelling->text), "%s%s", positive ? "" : "no-",
		 positive ? positive : option->name);
}

/* Negations come last, so that a row of that very name wins. */
static struct spellings list_spellings(const struct xp_option *options)
{
	struct spellings spellings = { 0 };

	for (const struct xp_option *option = options; !xp_option_is_end(option); option++)
		if (option->name)
			add_spelling(&spellings, option, false);
	for (const struct xp_option *option = options; !xp_option_is_end(option); option++)
		if (option->name && option->negate)
			add_spelling(&spellings, option, true);
	return spellings;
}

static struct xp_error *point_to_help(const struct parser *parser, struct xp_error *error)
{
	return xp_error_remedy(error, "'xperf %s --help' lists the options",
			       parser->invocation->command->name);
}

static struct xp_error *unknown_name(const struct parser *parser, const struct spellings *spellings,
				     const char *name)
{
	struct xp_suggestion suggestion = xp_suggestion_for(name);
	struct xp_error *error = xp_error_new("unknown option '--%s'", name);

	XP_VEC_FOREACH(spelling, spellings)
		if (!spelling->option->hidden)
			xp_suggestion_offer(&suggestion, spelling->text);
	if (suggestion.best)
		return xp_error_remedy(error, "did you mean '--%s'?", suggestion.best);
	return point_to_help(parser, error);
}

static struct xp_error *find_name(const struct parser *parser, const char *name,
				  struct spelling *out)
{
	XP_AUTO_VEC struct spellings spellings = list_spellings(parser->options);
	const struct spelling *first = NULL, *rival = NULL;

	XP_VEC_FOREACH(spelling, &spellings) {
		const char *rest = xp_skip_prefix(spelling->text, name);

		if (rest && !*rest) {
			*out = *spelling;
			return NULL;
		}
		if (rest && !first)
			first = spelling;
		else if (rest)
			rival = spelling;
	}
	if (!first)
		return unknown_name(parser, &spellings, name);
	if (rival)
		return xp_error_remedy(xp_error_new("option '--%s' is ambiguous", name),
				       "write it out, as '--%s' or '--%s'", first->text,
				       rival->text);
	*out = *first;
	return NULL;
}

static bool takes_as_value(const struct xp_option *option, const char *argument)
{
	if (option->takes == XP_VALUE_NUMBERS)
		return *argument && !argument[strspn(argument, "0123456789,")];
	return option->takes == XP_VALUE_REQUIRED ||
	       (option->takes == XP_VALUE_OPTIONAL && argument[0] != '-');
}

/* `shown` is the option as messages name it; `value` is what was attached to it, or NULL. */
static struct xp_error *apply(struct parser *parser, const struct xp_option *option,
			      const char *shown, const char *value)
{
	const char *following = parser->invocation->argv[parser->next];

	if (!value && option->takes == XP_VALUE_REQUIRED && !following)
		return xp_error_remedy(xp_error_new("option '%s' needs a value", shown),
				       "write '%s %s'", shown,
				       option->value_name ? option->value_name : "VALUE");
	if (!value && following && takes_as_value(option, following)) {
		value = following;
		parser->next++;
	}
	return xp_error_context(option->parse(option, value), "%s", shown);
}

static struct xp_error *parse_long(struct parser *parser, const char *argument)
{
	const char *equals = strchrnul(argument, '=');
	XP_AUTO_FREE char *name = xp_strndup(argument, (size_t)(equals - argument));
	struct spelling found = { 0 };

	if (!strcmp(name, "help"))
		xp_help_and_exit(parser->invocation->command, parser->options);
	struct xp_error *error = find_name(parser, name, &found);

	if (!found.option)
		return error;
	XP_AUTO_FREE char *shown = xp_format("--%s", found.text);

	if (*equals && (found.negated || found.option->takes == XP_VALUE_NONE))
		return xp_error_remedy(xp_error_new("option '%s' takes no value", shown),
				       "leave out '%s'", equals);
	if (found.negated)
		return found.option->negate(found.option, NULL);
	return apply(parser, found.option, shown, *equals ? equals + 1 : NULL);
}

static const struct xp_option *find_letter(const struct xp_option *options, char letter)
{
	for (const struct xp_option *option = options; !xp_option_is_end(option); option++)
		if (option->letter == letter)
			return option;
	return NULL;
}

/* "-stdio" is a long option short of a dash, not -s with the value "tdio". */
static struct xp_error *check_missing_dash(const struct xp_option *options, const char *letters)
{
	if (strlen(letters) < 4)
		return NULL;
	for (const struct xp_option *option = options; !xp_option_is_end(option); option++)
		if (option->name && !strcmp(option->name, letters))
			return xp_error_remedy(xp_error_new("unknown option '-%s'", letters),
					       "did you mean '--%s'?", letters);
	return NULL;
}

static struct xp_error *parse_letters(struct parser *parser, const char *letters)
{
	XP_TRY(check_missing_dash(parser->options, letters));
	for (const char *letter = letters; *letter; letter++) {
		const struct xp_option *option = find_letter(parser->options, *letter);
		const char shown[] = { '-', *letter, '\0' };

		if (!option && *letter == 'h')
			xp_help_and_exit(parser->invocation->command, parser->options);
		if (!option)
			return point_to_help(parser, xp_error_new("unknown option '%s'", shown));
		if (option->takes != XP_VALUE_NONE)
			return apply(parser, option, shown, letter[1] ? letter + 1 : NULL);
		XP_TRY(apply(parser, option, shown, NULL));
	}
	return NULL;
}

struct xp_error *xp_options_parse(const struct xp_option *options, enum xp_operands operands,
				  struct xp_invocation *invocation)
{
	struct parser parser = { .options = options, .invocation = invocation };
	bool options_ended = false;
	int kept = 0;

	if (invocation->inspector) {
		invocation->inspector->options(invocation, options, operands);
		xp_exit_after_answer(invocation->command);
	}
	while (parser.next < invocation->argc) {
		char *argument = invocation->argv[parser.next++];

		if (options_ended || argument[0] != '-' || !argument[1]) {
			if (operands == XP_OPERANDS_NONE)
				return point_to_help(
					&parser,
					xp_error_new("unexpected argument '%s'", argument));
			invocation->argv[kept++] = argument;
			options_ended |= operands == XP_OPERANDS_COMMAND;
		} else if (argument[1] != '-') {
			XP_TRY(parse_letters(&parser, argument + 1));
		} else if (argument[2]) {
			XP_TRY(parse_long(&parser, argument + 2));
		} else {
			options_ended = true;
		}
	}
	invocation->argc = kept;
	invocation->argv[kept] = NULL;
	return NULL;
}
