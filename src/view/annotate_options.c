#include "view/annotate_options.h"

bool xp_annotate_take_style(struct xp_annotate_options *options, const char *word)
{
	if (strcmp(word, "intel") != 0 && strcmp(word, "att") != 0)
		return false;
	options->disassembler.style = word;
	return true;
}

struct xp_error *xp_annotate_parse_style(const struct xp_option *option, const char *value)
{
	if (xp_annotate_take_style(option->target, value))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a disassembler style", value),
			       "write intel or att");
}

struct xp_error *xp_annotate_parse_percent_type(const struct xp_option *option, const char *value)
{
	static const char *const types[] = { "local-period", "local-hits", "global-period",
					     "global-hits" };
	struct xp_annotate_options *options = option->target;

	for (size_t i = 0; i < XP_ARRAY_SIZE(types); i++) {
		if (!strcmp(value, types[i])) {
			options->by_samples = i % 2;
			options->global = i / 2;
			return NULL;
		}
	}
	return xp_error_remedy(xp_error_new("'%s' is not a type of percentage", value),
			       "write local-period, local-hits, global-period or global-hits");
}

double xp_annotate_percent(const struct xp_annotate_options *options,
			   const struct xp_sampled_function *function, const struct xp_sums *sums)
{
	const struct xp_sums *whole = options->global ? &function->event->total : &function->sums;

	return options->by_samples ? xp_cell_share(sums->samples, whole->samples).real
				   : xp_cell_share(sums->period, whole->period).real;
}
