#include "live/long_run.h"

#include "xperf/base/text.h"

#define DEFAULT_WINDOW_BYTES (UINT64_C(16) << 20)

struct unit {
	const char *name;
	uint64_t factor;
};

/* As in perf, M is a size and m a time. */
static const struct unit sizes[] = {
	{ "B", 1 },
	{ "K", 1 << 10 },
	{ "k", 1 << 10 },
	{ "M", 1 << 20 },
	{ "G", 1 << 30 },
	{ "g", 1 << 30 },
	{ 0 },
};
static const struct unit times[] = {
	{ "ms", XP_NS_PER_MS },	       { "s", XP_NS_PER_SEC },	       { "m", 60 * XP_NS_PER_SEC },
	{ "h", 3600 * XP_NS_PER_SEC }, { "d", 86400 * XP_NS_PER_SEC }, { 0 },
};

static bool parse_amount(const char *text, const struct unit *units, uint64_t *out)
{
	const size_t digits = strspn(text, "0123456789.");
	XP_AUTO_FREE char *number = xp_strndup(text, digits);
	double count;

	while (units->name && strcmp(units->name, text + digits) != 0)
		units++;
	if (!units->name || !xp_parse_double(number, &count))
		return false;
	count *= (double)units->factor;
	if (count < 1 || count > 0x1p62)
		return false;
	*out = (uint64_t)count;
	return true;
}

struct xp_error *xp_option_parse_switch(const struct xp_option *option, const char *value)
{
	struct xp_long_run_options *options = option->target;

	options->switches = true;
	if (!value || strcmp(value, "signal") == 0 ||
	    parse_amount(value, sizes, &options->switch_bytes) ||
	    parse_amount(value, times, &options->switch_ns))
		return NULL;
	return xp_error_remedy(
		xp_error_new("'%s' is neither a size nor a time", value),
		"give 'signal', or a number with B, K, M or G, or with ms, s, m, h or d");
}

struct xp_error *xp_option_parse_max_size(const struct xp_option *option, const char *value)
{
	if (parse_amount(value, sizes, option->target))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a size", value),
			       "give a number with B, K, M or G");
}

struct xp_error *xp_long_run_plan(const struct xp_long_run_options *options, uint64_t ring_bytes,
				  struct xp_long_run *out)
{
	if (options->most_files && !options->switches && !options->overwrite)
		return xp_error_remedy(xp_error_new("--switch-max-files limits a series of files"),
				       "add --switch-output");
	if (options->overwrite && options->switch_bytes)
		return xp_error_remedy(
			xp_error_new("with --overwrite no file grows, so none reaches a size"),
			"switch on a signal or after a time; --max-size sets how much is kept");
	*out = (struct xp_long_run){ .switches = options->switches,
				     .dated = options->switches || options->dated,
				     .file_bytes = options->switch_bytes,
				     .most_files = options->most_files };
	if (options->overwrite)
		out->window_bytes = options->max_bytes ?: ring_bytes ?: DEFAULT_WINDOW_BYTES;
	return NULL;
}
