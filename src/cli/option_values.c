/* The parsers behind the XP_OPT_* rows. */
#include <inttypes.h>

#include "cli/options.h"
#include "xperf/base/text.h"

struct xp_error *xp_option_set_true(const struct xp_option *option, const char *value)
{
	(void)value;
	*(bool *)option->target = true;
	return NULL;
}

struct xp_error *xp_option_set_false(const struct xp_option *option, const char *value)
{
	(void)value;
	*(bool *)option->target = false;
	return NULL;
}

struct xp_error *xp_option_increment(const struct xp_option *option, const char *value)
{
	(void)value;
	++*(int *)option->target;
	return NULL;
}

struct xp_error *xp_option_set_int(const struct xp_option *option, const char *value)
{
	(void)value;
	*(int *)option->target = (int)option->min;
	return NULL;
}

static struct xp_error *bad_number(const struct xp_option *option, const char *value,
				   const char *kind)
{
	return xp_error_remedy(xp_error_new("'%s' is not a valid value", value),
			       "give a %s from %" PRId64 " to %" PRId64, kind, option->min,
			       option->max);
}

static bool parse_in_range(const struct xp_option *option, const char *value, int64_t *number)
{
	return xp_parse_i64(value, number) && *number >= option->min && *number <= option->max;
}

struct xp_error *xp_option_parse_int(const struct xp_option *option, const char *value)
{
	int64_t number;

	if (!parse_in_range(option, value, &number))
		return bad_number(option, value, "whole number");
	*(int *)option->target = (int)number;
	return NULL;
}

struct xp_error *xp_option_parse_u64(const struct xp_option *option, const char *value)
{
	int64_t number;

	if (!parse_in_range(option, value, &number))
		return bad_number(option, value, "whole number");
	*(uint64_t *)option->target = (uint64_t)number;
	return NULL;
}

struct xp_error *xp_option_parse_double(const struct xp_option *option, const char *value)
{
	double number;

	if (!xp_parse_double(value, &number) || number < (double)option->min ||
	    number > (double)option->max)
		return bad_number(option, value, "number");
	*(double *)option->target = number;
	return NULL;
}

struct xp_error *xp_option_parse_string(const struct xp_option *option, const char *value)
{
	*(const char **)option->target = value;
	return NULL;
}

struct xp_error *xp_option_parse_list(const struct xp_option *option, const char *value)
{
	xp_strings_split(option->target, value, ',');
	return NULL;
}

struct xp_error *xp_option_parse_keyword(const struct xp_option *option, const char *value)
{
	const struct xp_keywords *keywords = option->data;
	XP_AUTO_BUF struct xp_buf known = { 0 };

	for (const struct xp_keyword *keyword = keywords->words; keyword->word; keyword++) {
		if (!strcmp(value, keyword->word)) {
			*(int *)option->target = keyword->value;
			return NULL;
		}
		if (known.size)
			xp_buf_puts(&known, keyword[1].word ? ", " : " or ");
		xp_buf_puts(&known, keyword->word);
	}
	return xp_error_remedy(xp_error_new("'%s' is not %s", value, keywords->what), "write %s",
			       xp_buf_text(&known));
}

struct xp_error *xp_option_ignore(const struct xp_option *option, const char *value)
{
	(void)option, (void)value;
	return NULL;
}

struct xp_error *xp_option_refuse(const struct xp_option *option, const char *value)
{
	(void)value;
	return xp_error_remedy(xp_error_new("xperf does not have this option of perf's"), "%s",
			       option->help);
}
