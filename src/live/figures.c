#include "live/figures.h"

#include <math.h>
#include <stdio.h>

/* Beyond these, a number gets an exponent. */
#define SMALLEST_PLAIN 1e-9
#define LARGEST_PLAIN 1e21

void xp_figures_deinit(struct xp_figures *figures)
{
	XP_VEC_FOREACH(figure, figures)
		free(figure->result.reason);
	xp_vec_deinit(figures);
}

static void add(struct xp_figures *figures, struct xp_figure figure)
{
	const struct xp_reading *anchor = figure.result.anchor;

	figure.scope = UINT64_MAX;
	if (anchor && (anchor->domain || anchor->cgroup)) {
		figure.domain = anchor->domain;
		figure.cgroup = anchor->cgroup;
		figure.cpus = anchor->cpus;
		figure.scope = anchor->scope;
	}
	xp_vec_push(figures, figure);
}

static int compare_figures(const void *left, const void *right)
{
	const struct xp_figure *a = left, *b = right;

	return XP_COMPARE(a->scope, b->scope) ?: XP_COMPARE(a->metric, b->metric);
}

void xp_figures_of_metrics(const struct xp_metrics *metrics, const struct xp_readings *readings,
			   struct xp_figures *out)
{
	for (size_t i = 0; i < metrics->count; i++) {
		const struct xp_metric *metric = &metrics->items[i];
		XP_AUTO(xp_metric_results_deinit) struct xp_metric_results results = { 0 };

		xp_metric_read(metric, readings, &results);
		XP_VEC_FOREACH(result, &results) {
			add(out, (struct xp_figure){
					 .name = metric->name,
					 .label = metric->label,
					 .pmu = metric->pmu,
					 .unit = metric->unit,
					 .metric = i,
					 .level = metric->in_tree ? metric->level : 0,
					 .result = *result,
				 });
			result->reason = NULL;
		}
	}
	xp_vec_sort(out, compare_figures);
}

void xp_figures_of_derived(const struct xp_derived *derived, const struct xp_readings *readings,
			   struct xp_figures *out)
{
	for (size_t i = 0; i < readings->count; i++) {
		const struct xp_reading *reading = &readings->items[i];

		if (!derived[i].present)
			continue;
		add(out, (struct xp_figure){
				 .name = reading->name,
				 .label = reading->name,
				 .unit = derived[i].unit,
				 .percent = derived[i].percent,
				 .result = { .anchor = reading,
					     .number = derived[i].value,
					     .share = xp_reading_share(reading) },
			 });
	}
}

struct xp_decimal_text xp_figure_text(const struct xp_figure *figure, int decimals)
{
	/* The sum turns -0 into 0. */
	const double number = figure->result.number + 0.0, size = fabs(number);
	struct xp_decimal_text value = { "-" };

	if (figure->result.reason)
		return value;
	if (size > 0 && (size < SMALLEST_PLAIN || size >= LARGEST_PLAIN))
		snprintf(value.text, sizeof(value.text), "%.*e", decimals, number);
	else
		snprintf(value.text, sizeof(value.text), "%.*f",
			 size > 0 && size < 1 ? decimals - (int)floor(log10(size)) : decimals,
			 number);
	return value;
}

void xp_figures_note(const struct xp_figures *figures, struct xp_notices *notices)
{
	XP_VEC_FOREACH(figure, figures) {
		const struct xp_metric_result *result = &figure->result;

		if (result->reason)
			xp_notice(notices, "%s has no value: %s", figure->label, result->reason);
		else if (result->mixed_slices)
			xp_notice(notices, "%s rests on events counted in different time slices",
				  figure->label);
		else if (result->scaled)
			xp_notice(notices,
				  "%s rests on a file whose change covers another time, and "
				  "is scaled to the elapsed time",
				  figure->label);
		else if (result->share < 100)
			xp_notice(notices, "%s rests on events counted for only a part of the time",
				  figure->label);
	}
}
