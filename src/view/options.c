#include "view/options.h"

#include "xperf/base/text.h"
#include "xperf/base/units.h"

const struct xp_keywords xp_breakdown_bases = { "a base for a breakdown",
						{ { "row", false }, { "total", true } } };

void xp_report_options_deinit(struct xp_report_options *options)
{
	xp_vec_deinit(&options->input.names);
	xp_filter_options_deinit(&options->filters);
	xp_metric_options_deinit(&options->metrics);
	xp_vec_deinit(&options->widths);
}

struct xp_error *xp_report_parse_style_or_metrics(const struct xp_option *option, const char *value)
{
	struct xp_report_options *options = option->target;

	if (xp_annotate_take_style(&options->annotation, value))
		return NULL;
	return xp_option_parse_whole(&(struct xp_option){ .target = &options->metrics.specs },
				     value);
}

struct xp_error *xp_report_parse_widths(const struct xp_option *option, const char *value)
{
	struct xp_report_options *options = option->target;
	XP_AUTO_STRINGS struct xp_strings words = { 0 };

	xp_strings_split(&words, value, ',');
	options->widths.count = 0;
	XP_VEC_FOREACH(word, &words) {
		uint64_t width;

		if (!xp_parse_u64(*word, &width) || width > UINT16_MAX)
			return xp_error_remedy(xp_error_new("'%s' is not a width", *word),
					       "give one number per column, 0 for any width");
		xp_vec_push(&options->widths, width);
	}
	return NULL;
}

struct xp_error *xp_report_parse_separator(const struct xp_option *option, const char *value)
{
	if (!*value || strpbrk(value, "\"\r\n"))
		return xp_error_remedy(xp_error_new("'%s' cannot separate fields", value),
				       "give one without quotes or line ends, such as a comma");
	return xp_option_parse_string(option, strcmp(value, "\\t") ? value : "\t");
}

struct xp_error *xp_report_parse_quantum(const struct xp_option *option, const char *value)
{
	uint64_t *ns = option->target;

	if (xp_parse_time(value, 0, ns) && *ns && *ns < INT64_MAX)
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a length of time", value),
			       "give a number with ns, us, ms or s");
}

struct xp_error *xp_report_parse_format(const struct xp_option *option, const char *path)
{
	struct xp_report_options *options = option->target;

	if (path && options->output_path)
		return xp_error_new("only one file is written at a time, and %s is named already",
				    options->output_path);
	options->format = option->data;
	options->output_path = path ?: options->output_path;
	return NULL;
}
