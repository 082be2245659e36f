/* An object a line, with the keys of perf 6.1. */
#include <math.h>

#include "cmd/stat/render.h"
#include "output/json.h"

#define DECIMALS 6

static void begin_line(struct xp_json *json, const struct xp_stat_block *block, const char *domain,
		       uint32_t cpus)
{
	const enum xp_grouping by = block->view->grouping;
	const struct xp_stat_grouping *grouping = &xp_stat_groupings[by];

	xp_json_begin_object(json, NULL);
	if (block->span == XP_SPAN_INTERVAL)
		xp_json_raw(json, "interval", xp_stat_seconds_text(block->readings->end_ns).text);
	if (!domain)
		return;

	const char *key = xp_stat_domain_key(by, &domain);

	xp_json_string(json, key, domain);
	if (grouping->counts_cpus)
		xp_json_u64(json, "aggregate-number", cpus);
}

/* perf's six decimals, and more only where a file has them. */
static void put_value(struct xp_json *json, const struct xp_reading *reading)
{
	const struct xp_decimal_text exact = xp_decimal_format(reading->value);
	const char *point = strchr(exact.text, '.');
	const size_t decimals = point ? strlen(point + 1) : 0;
	XP_AUTO_BUF struct xp_buf text = { 0 };

	if (reading->status != XP_COUNTED) {
		xp_buf_puts(&text, xp_stat_value_text(reading).text);
	} else if (decimals > DECIMALS && reading->evsel->kind != XP_EVSEL_FILE) {
		xp_buf_printf(&text, "%.*f", DECIMALS, xp_decimal_to_double(reading->value));
	} else {
		xp_buf_printf(&text, "%s%s", exact.text, point ? "" : ".");
		xp_buf_repeat(&text, '0', DECIMALS - XP_MIN(decimals, DECIMALS));
	}
	xp_json_string(json, "counter-value", xp_buf_text(&text));
}

static void put_row(const struct xp_stat_block *block, const struct xp_reading *reading,
		    const struct xp_derived *derived)
{
	struct xp_json json = { .stream = block->view->stream, .spaced = true };

	begin_line(&json, block, reading->domain, reading->cpus);
	put_value(&json, reading);
	xp_json_string(&json, "unit", reading->evsel->unit);
	xp_json_string(&json, "event", reading->name);
	xp_json_optional(&json, "cgroup", reading->cgroup);
	if (block->readings->runs)
		xp_json_fixed(&json, "variance", reading->spread, 2);
	xp_json_u64(&json, "event-runtime", reading->running_ns);
	xp_json_fixed(&json, "pcnt-running", xp_reading_share(reading), 2);
	xp_json_fixed(&json, "metric-value", derived->value, DECIMALS);
	xp_json_string(&json, "metric-unit", derived->unit);
	if (reading->has_range) {
		xp_json_raw(&json, "min", xp_decimal_format(reading->min).text);
		xp_json_raw(&json, "mean", xp_decimal_format(reading->mean).text);
		xp_json_raw(&json, "max", xp_decimal_format(reading->max).text);
	}
	if (reading->own_span)
		xp_json_bool(&json, "own-span", true);
	if (reading->missed)
		xp_json_u64(&json, "missed", reading->missed);
	xp_json_optional(&json, "reason", reading->reason);
	xp_json_end_object(&json);
}

static void put_figure(const struct xp_stat_block *block, const struct xp_figure *figure)
{
	const struct xp_metric_result *result = &figure->result;
	struct xp_json json = { .stream = block->view->stream, .spaced = true };

	begin_line(&json, block, figure->domain, figure->cpus);
	xp_json_optional(&json, "cgroup", figure->cgroup);
	xp_json_string(&json, "metric-name", figure->name);
	xp_json_double(&json, "metric-value", result->reason ? NAN : result->number);
	xp_json_string(&json, "metric-unit", figure->unit);
	xp_json_optional(&json, "pmu", figure->pmu);
	if (figure->level)
		xp_json_i64(&json, "level", figure->level);
	if (result->verdict != XP_METRIC_UNJUDGED)
		xp_json_string(&json, "metric-threshold",
			       result->verdict == XP_METRIC_BAD ? "bad" : "good");
	if (result->reason)
		xp_json_string(&json, "reason", result->reason);
	else if (result->share < 100)
		xp_json_fixed(&json, "pcnt-running", result->share, 2);
	if (result->mixed_slices)
		xp_json_bool(&json, "mixed-slices", true);
	if (result->scaled)
		xp_json_bool(&json, "scaled", true);
	xp_json_end_object(&json);
}

void xp_stat_render_json(const struct xp_stat_block *block)
{
	for (size_t i = 0; i < xp_stat_shown_readings(block); i++)
		put_row(block, &block->readings->items[i], &block->derived[i]);
	XP_VEC_FOREACH(figure, block->figures)
		put_figure(block, figure);
}
