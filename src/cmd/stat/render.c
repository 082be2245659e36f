#include "cmd/stat/render.h"

#include <inttypes.h>
#include <math.h>

#include "xperf/base/text.h"

const struct xp_stat_grouping xp_stat_groupings[] = {
	[XP_GROUP_NONE] = { NULL, false },	 [XP_GROUP_CPU] = { "cpu", false },
	[XP_GROUP_CORE] = { "core", true },	 [XP_GROUP_DIE] = { "die", true },
	[XP_GROUP_SOCKET] = { "socket", true },	 [XP_GROUP_NODE] = { "node", true },
	[XP_GROUP_THREAD] = { "thread", false }, [XP_GROUP_CLUSTER] = { "cluster", true },
	[XP_GROUP_CACHE] = { "cache", true },
};

const char *xp_stat_domain_key(enum xp_grouping grouping, const char **domain)
{
	const char *number = grouping == XP_GROUP_CPU ? xp_skip_prefix(*domain, "CPU") : *domain;

	*domain = number ?: *domain;
	/* Among CPUs, an event with the term `percore` has cores. */
	return xp_stat_groupings[number ? grouping : XP_GROUP_CORE].name;
}

struct xp_decimal_text xp_stat_value_text(const struct xp_reading *reading)
{
	if (reading->status == XP_NOT_SUPPORTED)
		return (struct xp_decimal_text){ "<not supported>" };
	if (reading->status == XP_NOT_COUNTED)
		return (struct xp_decimal_text){ "<not counted>" };

	const struct xp_evsel *evsel = reading->evsel;
	const int decimals = evsel->scale == floor(evsel->scale) ? 0 : 2;
	struct xp_decimal_text value = xp_decimal_format(reading->value);

	/* Files keep every digit, and so do whole counts, which a double would round. */
	if (evsel->kind != XP_EVSEL_FILE && (decimals || strchr(value.text, '.')))
		snprintf(value.text, sizeof(value.text), "%.*f", decimals,
			 xp_decimal_to_double(reading->value));
	return value;
}

struct xp_decimal_text xp_stat_seconds_text(uint64_t ns)
{
	struct xp_decimal_text seconds;

	snprintf(seconds.text, sizeof(seconds.text), "%" PRIu64 ".%09" PRIu64, ns / XP_NS_PER_SEC,
		 ns % XP_NS_PER_SEC);
	return seconds;
}

char *xp_stat_number_text(const struct xp_stat_view *view, struct xp_decimal_text number)
{
	const size_t sign = number.text[0] == '-';
	const size_t digits = strspn(number.text + sign, "0123456789");
	struct xp_buf grouped = { 0 };

	xp_buf_append(&grouped, number.text, sign);
	for (size_t i = 0; i < digits; i++) {
		if (i && (digits - i) % 3 == 0 && view->group_digits)
			xp_buf_puts(&grouped, ",");
		xp_buf_append(&grouped, number.text + sign + i, 1);
	}
	xp_buf_puts(&grouped, number.text + sign + digits);
	return xp_buf_take(&grouped);
}

char *xp_stat_metric_title(const char *unit, const char *label)
{
	return xp_format("%s%s%s", unit, *unit ? "  " : "", label);
}

const char *xp_stat_colour_on(const struct xp_stat_view *view, enum xp_metric_verdict verdict)
{
	static const char *const colours[] = {
		[XP_METRIC_UNJUDGED] = "",
		[XP_METRIC_GOOD] = "\033[32m",
		[XP_METRIC_BAD] = "\033[31m",
	};

	return view->colour ? colours[verdict] : "";
}

const char *xp_stat_colour_off(const struct xp_stat_view *view, enum xp_metric_verdict verdict)
{
	return *xp_stat_colour_on(view, verdict) ? "\033[m" : "";
}

void xp_stat_render(struct xp_stat_view *view, enum xp_stat_span span,
		    const struct xp_readings *readings, struct xp_notices *notices)
{
	XP_AUTO_FREE struct xp_derived *derived = xp_derive(readings);
	XP_AUTO(xp_figures_deinit) struct xp_figures figures = { 0 };
	const struct xp_stat_block block = { view, span, readings, derived, &figures };
	const bool shows_derived = view->metric_only && !view->metrics->count;

	if (shows_derived)
		xp_figures_of_derived(derived, readings, &figures);
	else
		xp_figures_of_metrics(view->metrics, readings, &figures);
	if (shows_derived && !figures.count && span != XP_SPAN_INTERVAL)
		xp_notice(notices,
			  "these events give no figure for --metric-only: name some with -M");
	/* CSV has no column for reasons. */
	XP_VEC_FOREACH(reading, readings)
		if (view->separator && reading->reason)
			xp_notice(notices, "%s was not counted: %s", reading->name,
				  reading->reason);
	if (view->separator || (view->columns && !view->json))
		xp_figures_note(&figures, notices);

	if (view->json)
		xp_stat_render_json(&block);
	else if (view->separator && view->columns)
		xp_stat_render_columns(&block, !view->blocks_shown);
	else if (view->separator)
		xp_stat_render_csv(&block);
	else
		xp_stat_render_text(&block);
	view->blocks_shown++;
}
