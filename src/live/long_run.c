#include "live/long_run.h"

#include "xperf/base/text.h"
#include "xperf/base/units.h"

#define DEFAULT_WINDOW_BYTES (UINT64_C(16) << 20)

/* More would overflow when added to a time or a size. */
static bool is_usable(uint64_t amount)
{
	return amount && amount <= UINT64_C(1) << 62;
}

static struct xp_error *parse_trigger(struct xp_long_run_options *options, const char *value)
{
	if (strcmp(value, "signal") == 0)
		return NULL;
	/* As in perf, M is a size and m a time. */
	if (xp_parse_time(value, 0, &options->switch_ns)
		    ? is_usable(options->switch_ns)
		    : xp_parse_size(value, 0, &options->switch_bytes) &&
			      is_usable(options->switch_bytes))
		return NULL;
	return xp_error_remedy(
		xp_error_new("'%s' is neither a size nor a time", value),
		"give 'signal', or a number with B, K, M or G, or with ms, s, m, h or d");
}

struct xp_error *xp_option_parse_switch(const struct xp_option *option, const char *value)
{
	struct xp_long_run_options *options = option->target;
	XP_AUTO_STRINGS struct xp_strings triggers = { 0 };

	options->switches = true;
	xp_strings_split(&triggers, value ?: "signal", ',');
	XP_VEC_FOREACH(trigger, &triggers)
		XP_TRY(parse_trigger(options, *trigger));
	return NULL;
}

struct xp_error *xp_option_parse_max_size(const struct xp_option *option, const char *value)
{
	uint64_t *bytes = option->target;

	if (xp_parse_size(value, 0, bytes) && is_usable(*bytes))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a size", value),
			       "give a number with B, K, M or G");
}

static struct xp_error *fit_budget(uint64_t budget, struct xp_long_run *plan)
{
	const uint64_t most = XP_MAX(budget / XP_BUDGET_FILE_PARTS, 1);

	if (plan->window_bytes > most)
		return xp_error_remedy(
			xp_error_new("--switch-max-size must be at least %d times what --overwrite "
				     "keeps",
				     XP_BUDGET_FILE_PARTS),
			"raise it, or keep less with --max-size");
	if (!plan->window_bytes)
		plan->file_bytes = XP_MIN(plan->file_bytes ?: most, most);
	return NULL;
}

struct xp_error *xp_long_run_plan(const struct xp_long_run_options *options, uint64_t ring_bytes,
				  struct xp_long_run *out)
{
	if (options->most_files && !options->switches && !options->overwrite)
		return xp_error_remedy(xp_error_new("--switch-max-files limits a series of files"),
				       "add --switch-output");
	if ((options->on_switch || options->budget_bytes) && !options->switches)
		return xp_error_remedy(
			xp_error_new("%s is for a series of files",
				     options->on_switch ? "--on-switch" : "--switch-max-size"),
			"add --switch-output");
	if (options->on_switch && !options->on_switch[strspn(options->on_switch, " \t\n")])
		return xp_error_new("the command of --on-switch is empty");
	if (options->overwrite && options->switch_bytes)
		return xp_error_remedy(
			xp_error_new("with --overwrite no file grows, so none reaches a size"),
			"switch on a signal or after a time; --max-size sets how much is kept");
	*out = (struct xp_long_run){ .switches = options->switches,
				     .dated = options->switches || options->dated,
				     .file_bytes = options->switch_bytes };
	if (options->overwrite)
		out->window_bytes = options->max_bytes ?: ring_bytes ?: DEFAULT_WINDOW_BYTES;
	return options->budget_bytes ? fit_budget(options->budget_bytes, out) : NULL;
}
