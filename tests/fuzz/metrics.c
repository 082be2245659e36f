/* Formulas, metric files, stored metrics, and vendor tables with their mapfile. */
#include <math.h>

#include "fuzz.h"
#include "xperf/event/vendor.h"
#include "xperf/metric/plan.h"
#include "xperf/metric/recorded.h"

static struct xp_value evaluate(const struct xp_formula *formula)
{
	XP_AUTO_VEC XP_VEC(struct xp_value) values = { 0 };

	XP_VEC_FOREACH(operand, &formula->operands)
		xp_vec_push(&values, { (double)strlen(operand->name) - 2,
				       *operand->name == 'x' ? "it was not counted" : NULL });

	const struct xp_value value = xp_formula_evaluate(formula, values.items);

	REQUIRE(value.reason || isfinite(value.number));
	return value;
}

static void require_equal(struct xp_value a, struct xp_value b)
{
	REQUIRE(!a.reason == !b.reason && (a.reason || a.number == b.number));
}

/* Neither binding nor storing changes a formula's value. */
static void read_formula(const char *text)
{
	XP_AUTO_FORMULA struct xp_formula parsed = { 0 }, bound = { 0 }, loaded = { 0 };
	XP_AUTO_BUF struct xp_buf saved = { 0 };

	if (!accepted(xp_formula_parse(text, NULL, &parsed)) ||
	    !accepted(xp_formula_bind(&parsed, NULL, &bound)))
		return;
	require_equal(evaluate(&parsed), evaluate(&bound));
	xp_formula_save(&bound, &saved);
	REQUIRE(accepted(xp_formula_load(saved.data, &loaded)));
	require_equal(evaluate(&bound), evaluate(&loaded));
}

static void read_stored_metric(const char *text)
{
	XP_AUTO(xp_metric_deinit) struct xp_metric metric = { 0 };

	if (accepted(xp_metric_load(text, strlen(text), &metric)))
		evaluate(&metric.value.formula);
}

static void check_metrics(const struct xp_metrics *metrics)
{
	XP_VEC_FOREACH(metric, metrics) {
		XP_AUTO(xp_metric_deinit) struct xp_metric loaded = { 0 };
		XP_AUTO_FREE char *saved = xp_metric_save(metric);

		evaluate(&metric->value.formula);
		evaluate(&metric->threshold.formula);
		REQUIRE(accepted(xp_metric_load(saved, strlen(saved), &loaded)));
	}
}

static void plan(const char *spec, const char *path, bool sampling)
{
	const struct xp_strings specs = { (char **)&spec, 1, 1 },
				paths = { (char **)&path, !!path, 1 };
	const struct xp_metric_request request = { &specs, &paths, .by_cpu = true };
	AUTO_NOTICES struct xp_notices notices = { 0 };
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };
	XP_AUTO_EVLIST struct xp_evlist list = { 0 };

	if (accepted((sampling ? xp_metrics_plan_sampling
			       : xp_metrics_plan_counting)(&request, &list, &notices, &metrics)))
		check_metrics(&metrics);
}

static void list_vendor_events(void)
{
	AUTO_NOTICES struct xp_notices notices = { 0 };
	XP_AUTO_VEC struct xp_vendor_events events = { 0 };
	XP_AUTO_EVLIST struct xp_evlist list = { 0 };

	xp_vendor_list(xp_evlist_vendor(&list), &notices, &events);
	XP_VEC_FOREACH(event, &events) {
		touch(event->description);
		touch(event->unit);
		accepted(xp_evlist_parse(&list, event->name, NULL));
	}
}

/* A metric may declare files to read: only those among the fixtures. */
static bool may_name_other_files(struct xp_cursor in)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	for (size_t i = 0; i < in.left; i++)
		if (in.at[i]) /* UTF-16 */
			xp_buf_append(&text, &in.at[i], 1);

	const char *all = xp_buf_text(&text);

	return strstr(all, "\\u00") ||
	       (strcasestr(all, "Files") && (strchr(all, '/') || strstr(all, "{cgroup}")));
}

enum kind {
	FORMULA,
	STORED_METRIC,
	OPTION,
	METRIC_FILE,
	VENDOR_EVENTS,
	VENDOR_METRICS,
	MAPFILE,
	KINDS,
};

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	static const char *const tables[KINDS] = { [VENDOR_EVENTS] = "tables-with-input",
						   [VENDOR_METRICS] = "tables-with-input",
						   [MAPFILE] = "tables-by-input" };
	struct xp_cursor in = xp_cursor_over(bytes, size);
	const uint8_t choice = xp_cursor_u8(&in);
	const enum kind kind = (choice & 0x0f) % KINDS;
	const bool sampling = choice & 0x10;
	XP_AUTO_FREE char *text = xp_strndup((const char *)in.at, in.left);

	if (may_name_other_files(in))
		return 0;
	setenv("SYSFS_PATH", choice & 0x20 ? "sysfs-alderlake" : "sysfs-skylake", 1);
	setenv("XPERF_EVENTS_PATH", tables[kind] ?: "tables", 1);
	write_input(in.at, in.left);
	if (kind == FORMULA)
		read_formula(text);
	else if (kind == STORED_METRIC)
		read_stored_metric(text);
	else if (kind == OPTION)
		plan(text, NULL, sampling);
	else if (kind == METRIC_FILE || kind == VENDOR_METRICS)
		plan("mine", kind == METRIC_FILE ? INPUT_PATH : NULL, sampling);
	else
		list_vendor_events();
	return 0;
}
