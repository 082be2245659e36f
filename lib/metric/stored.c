/* A definition in a recording is a JSON object, whose formula is in the form that is bound. */
#include <jansson.h>

#include "resolve.h"
#include "xperf/base/text.h"
#include "xperf/metric/recorded.h"

/* JSON cannot hold what is not UTF-8. */
static json_t *text_to_json(const char *text)
{
	XP_AUTO_FREE char *copy = xp_strdup(text);
	uint32_t code_point;

	for (char *at = copy; *at;) {
		const size_t length = xp_utf8_decode(at, &code_point);

		if (!length)
			*at = '?';
		at += length;
	}
	return json_string(copy);
}

char *xp_metric_save(const struct xp_metric *metric)
{
	XP_AUTO_BUF struct xp_buf steps = { 0 };

	xp_formula_save(&metric->value.formula, &steps);
	json_auto_t *object = json_pack("{so ss* so so sf so}", "name", text_to_json(metric->name),
					"pmu", metric->pmu, "text", text_to_json(metric->text),
					"unit", text_to_json(metric->unit), "scale", metric->scale,
					"steps", text_to_json(xp_buf_text(&steps)));
	char *text = json_dumps(object, JSON_COMPACT);

	if (!text)
		xp_out_of_memory();
	return text;
}

struct xp_error *xp_metric_load(const char *text, size_t size, struct xp_metric *out)
{
	const char *name, *pmu = NULL, *formula, *unit, *steps;
	json_error_t fault;
	json_auto_t *object = json_loadb(text, strnlen(text, size), 0, &fault);

	if (!object ||
	    json_unpack_ex(object, &fault, 0, "{ss s?s ss ss sF ss}", "name", &name, "pmu", &pmu,
			   "text", &formula, "unit", &unit, "scale", &out->scale, "steps", &steps))
		return xp_error_new("a stored metric is damaged: %s", fault.text);
	out->name = xp_strdup(name);
	out->pmu = xp_strdup_or_null(pmu);
	out->text = xp_strdup(formula);
	out->unit = xp_strdup(unit);
	xp_metric_label(out);
	return xp_error_context(xp_formula_load(steps, &out->value.formula),
				"the stored metric %s is damaged", name);
}
