/*
 * Option tables: one row drives both parsing and --help. Rows point into a struct local to the
 * command; a group that several commands share is a macro that expands to rows.
 *
 * The syntax is perf's: -ab bundles flags; a value is -xVALUE, -x VALUE, --name=VALUE or
 * --name VALUE; --no-NAME undoes a flag (and --NAME undoes one called no-NAME); a long name may be
 * cut to any unique prefix.
 */
#pragma once

#include "cli/command.h"

enum xp_option_value {
	XP_VALUE_NONE,
	XP_VALUE_REQUIRED,
	XP_VALUE_ATTACHED, /* optional, and only as -xVALUE or --name=VALUE */
	XP_VALUE_OPTIONAL, /* also takes the next argument, unless that starts with a dash */
	XP_VALUE_NUMBERS,  /* optional; takes the next argument if it is digits and commas */
};

struct xp_option;

/* The value is NULL where none was given. */
typedef struct xp_error *xp_option_parser(const struct xp_option *option, const char *value);

struct xp_option {
	char letter;	  /* or 0 */
	const char *name; /* or NULL */
	enum xp_option_value takes;
	const char *value_name;
	const char *help;
	xp_option_parser *parse;
	xp_option_parser *negate; /* for --no-NAME, or NULL */
	void *target;
	const void *data; /* a constant for `parse` */
	int64_t min, max; /* the range of a number; `min` is the value of XP_OPT_SET */
	bool hidden;	  /* left out of --help */
	bool heading;
};

static inline bool xp_option_is_end(const struct xp_option *option)
{
	return !option->parse && !option->heading;
}

/* The values that an option takes. Parsing, its error and completion all come from this. */
struct xp_keywords {
	const char *what; /* completes "'x' is not ..." */
	struct xp_keyword {
		const char *word; /* NULL after the last */
		int value;
	} words[8];
};

xp_option_parser xp_option_set_true, xp_option_set_false, xp_option_increment, xp_option_set_int,
	xp_option_parse_int, xp_option_parse_u64, xp_option_parse_double, xp_option_parse_string,
	xp_option_parse_list, xp_option_parse_keyword, xp_option_ignore, xp_option_refuse;

/* Fails to compile unless the pointer has the type. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define XP_TYPED(type, pointer) _Generic(pointer, type * : (pointer))

/* clang-format off */
#define XP_OPT(letter_, name_, takes_, value_name_, help_, parse_, target_, ...) \
	{ .letter = (letter_), .name = (name_), .takes = (takes_), .value_name = (value_name_), \
	  .help = (help_), .parse = (parse_), .target = (target_), __VA_ARGS__ }
#define XP_OPT_HEADING(title) { .help = (title), .heading = true }
#define XP_OPT_END { 0 }

#define XP_OPT_FLAG(letter, name, target, help) \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, xp_option_set_true, \
	       XP_TYPED(bool, target), .negate = xp_option_set_false)
/* Counts how often it is given. */
#define XP_OPT_COUNT(letter, name, target, help) \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, xp_option_increment, XP_TYPED(int, target))
/* Stores a constant in an int or an enum. */
#define XP_OPT_SET(letter, name, target, constant, help) \
	XP_OPT(letter, name, XP_VALUE_NONE, NULL, help, xp_option_set_int, target, .min = (constant))
#define XP_OPT_INT(letter, name, target, low, high, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_int, \
	       XP_TYPED(int, target), .min = (low), .max = (high))
#define XP_OPT_U64(letter, name, target, low, high, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_u64, \
	       XP_TYPED(uint64_t, target), .min = (low), .max = (high))
#define XP_OPT_DOUBLE(letter, name, target, low, high, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_double, \
	       XP_TYPED(double, target), .min = (low), .max = (high))
#define XP_OPT_STRING(letter, name, target, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_string, \
	       XP_TYPED(const char *, target))
/* Values split at commas, gathered over repeats. */
#define XP_OPT_LIST(letter, name, target, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_list, \
	       XP_TYPED(struct xp_strings, target))
/* Stores the value of one of a struct xp_keywords in an int or an enum. */
#define XP_OPT_KEYWORD(letter, name, keywords, target, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, xp_option_parse_keyword, target, \
	       .data = XP_TYPED(const struct xp_keywords, &(keywords)))
#define XP_OPT_CALL(letter, name, parse, target, value_name, help) \
	XP_OPT(letter, name, XP_VALUE_REQUIRED, value_name, help, parse, target)
/* A flag of perf's that asks for what xperf does anyway. */
#define XP_OPT_IGNORED(letter, name, takes) \
	XP_OPT(letter, name, takes, NULL, "", xp_option_ignore, NULL, \
	       .negate = xp_option_ignore, .hidden = true)
/* A flag of perf's that xperf lacks; `instead` is the remedy. */
#define XP_OPT_REFUSED(letter, name, instead) \
	XP_OPT(letter, name, XP_VALUE_ATTACHED, NULL, instead, xp_option_refuse, NULL, .hidden = true)
/* clang-format on */

enum xp_operands {
	XP_OPERANDS_NONE,
	XP_OPERANDS_ANYWHERE, /* may stand between options */
	XP_OPERANDS_COMMAND,  /* the first one ends the options */
};

/*
 * Leaves just the operands in the invocation's argc and argv, followed by NULL.
 * -h and --help print the table and exit.
 */
XP_MUST_USE struct xp_error *xp_options_parse(const struct xp_option *options,
					      enum xp_operands operands,
					      struct xp_invocation *invocation);
