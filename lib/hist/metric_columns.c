#include "xperf/hist/metric_columns.h"

#include <math.h>

#include "xperf/base/statistics.h"
#include "xperf/base/text.h"
#include "xperf/metric/recorded.h"

#define MAX_DECIMALS 12

/* The given sums if there are any, else the cell's; a cell without a column is the whole run. */
static struct xp_sums sums_in(const struct xp_cell_ref *ref, const struct xp_sums *given,
			      uint32_t event)
{
	if (given)
		return given[event];
	if (!ref->column)
		return ref->hist->events.items[event].total;

	const struct xp_cell_ref other = xp_ref_in_event(ref, event);

	return xp_ref_sums(&other);
}

static uint32_t leader_of(const struct xp_hist *hist, uint32_t event)
{
	return hist->events.items[event].event->leader;
}

/* Without :S, a group's members are only scheduled together, and each takes its own samples. */
static bool is_read_together(const struct xp_hist *hist, uint32_t leader)
{
	for (uint32_t i = leader; i < hist->events.count && leader_of(hist, i) == leader; i++)
		if (xp_attr_reads_group(&hist->events.items[i].event->attr))
			return true;
	return false;
}

/* A member has a sample only where it moved, but was read whenever its group was. */
static uint64_t readings_of(const struct xp_cell_ref *ref, const struct xp_sums *given,
			    uint32_t event)
{
	const uint32_t leader = leader_of(ref->hist, event);
	uint64_t most = 0;

	if (!is_read_together(ref->hist, leader))
		return sums_in(ref, given, event).samples;

	for (uint32_t i = leader; i < ref->hist->events.count && leader_of(ref->hist, i) == leader;
	     i++)
		most = XP_MAX(most, sums_in(ref, given, i).samples);
	return most;
}

static struct xp_metric_estimate estimate_of(const struct xp_metric_column *column,
					     const struct xp_cell_ref *ref,
					     const struct xp_sums *given)
{
	const struct xp_metric_formula *value = &column->metric->value;
	XP_AUTO_FREE struct xp_value *operands = XP_NEW_ARRAY(struct xp_value, value->events.count);
	bool uncertain = false;

	for (size_t i = 0; i < value->events.count; i++) {
		uint64_t readings = 0;

		if (value->formula.operands.items[i].kind != XP_OPERAND_VALUE) {
			operands[i].number = 1;
			continue;
		}
		XP_VEC_FOREACH(event, &value->events.items[i]) {
			operands[i].number += (double)sums_in(ref, given, *event).period;
			readings += readings_of(ref, given, *event);
		}
		uncertain |= readings < XP_FEW_SAMPLES;
	}

	const struct xp_value result = xp_metric_evaluate(column->metric, operands);

	return (struct xp_metric_estimate){ result, uncertain && !result.reason };
}

struct xp_metric_estimate xp_metric_of_row(const struct xp_metric_column *column,
					   const struct xp_cell_ref *ref)
{
	return estimate_of(column, ref, NULL);
}

struct xp_metric_estimate xp_metric_of_sums(const struct xp_metric_column *column,
					    const struct xp_hist *hist,
					    const struct xp_sums *by_event)
{
	return estimate_of(column, &(struct xp_cell_ref){ .hist = hist }, by_event);
}

struct xp_metric_estimate xp_metric_of_run(const struct xp_metric_column *column,
					   const struct xp_hist *hist)
{
	return xp_metric_of_sums(column, hist, NULL);
}

struct xp_cell xp_metric_cell(struct xp_metric_estimate estimate)
{
	struct xp_cell cell = xp_cell_real(estimate.value.number, 2);

	if (estimate.value.reason)
		return (struct xp_cell){ .kind = XP_CELL_NONE };
	for (double size = fabs(cell.real); size > 0 && size < 0.1 && cell.decimals < MAX_DECIMALS;
	     cell.decimals++)
		size *= 10;
	cell.uncertain = estimate.uncertain;
	return cell;
}

static struct xp_cell measure(const struct xp_cell_ref *ref)
{
	return xp_metric_cell(xp_metric_of_row(ref->column->field->data, ref));
}

static bool reads_event(const struct xp_metric *metric, uint32_t index)
{
	XP_VEC_FOREACH(operand, &metric->value.events)
		XP_VEC_FOREACH(event, operand)
			if (*event == index)
				return true;
	return false;
}

static void init_column(struct xp_metric_column *column, const struct xp_metric *metric,
			const struct xp_recording *recording)
{
	column->metric = metric;
	column->title = *metric->unit ? xp_format("%s (%s)", metric->label, metric->unit)
				      : xp_strdup(metric->label);
	XP_VEC_FOREACH(event, &recording->events)
		if (reads_event(metric, (*event)->index))
			xp_vec_push(&column->events, (*event)->index);
	if (!column->events.count)
		xp_vec_push(&column->events, 0);
	column->field = (struct xp_field){ .name = metric->name,
					   .title = column->title,
					   .right_aligned = true,
					   .measure = measure,
					   .events = column->events.items,
					   .event_count = column->events.count,
					   .json_object = "metrics",
					   .data = column };
}

static struct xp_error *load_stored(const char *text, const struct xp_metric_candidates *events,
				    struct xp_notices *notices, struct xp_metrics *list)
{
	XP_AUTO(xp_metric_deinit) struct xp_metric metric = { 0 };

	XP_TRY(xp_metric_load(text, strlen(text), &metric));
	XP_TRY(xp_metric_bind(&metric, events, notices));
	xp_vec_push(list, metric);
	metric = (struct xp_metric){ 0 };
	return NULL;
}

struct xp_error *xp_metric_columns_init(struct xp_metric_columns *columns,
					const struct xp_metric_request *request,
					const struct xp_recording *recording,
					struct xp_notices *notices, struct xp_query *query)
{
	const struct xp_metric_host host = xp_env_metric_host(&recording->env);
	XP_AUTO_VEC struct xp_metric_candidates events = { 0 };

	*columns = (struct xp_metric_columns){ 0 };
	XP_VEC_FOREACH(event, &recording->events)
		xp_vec_push(&events, { .name = (*event)->name, .leader = (*event)->leader });
	XP_VEC_FOREACH(text, &recording->metrics)
		xp_notice_error(notices, xp_error_context(load_stored(*text, &events, notices,
								      &columns->metrics),
							  "a recorded metric is left out"));
	if (request->specs->count)
		XP_TRY(xp_metrics_for_recording(request, &host, &events, notices,
						&columns->metrics));
	xp_vec_resize(&columns->all, columns->metrics.count);
	for (size_t i = 0; i < columns->metrics.count; i++) {
		init_column(&columns->all.items[i], &columns->metrics.items[i], recording);
		xp_vec_push(&query->own_fields, &columns->all.items[i].field);
	}
	return NULL;
}

void xp_metric_columns_deinit(struct xp_metric_columns *columns)
{
	XP_VEC_FOREACH(column, &columns->all) {
		xp_vec_deinit(&column->events);
		free(column->title);
	}
	xp_vec_deinit(&columns->all);
	xp_metrics_deinit(&columns->metrics);
}

bool xp_metric_is_sampled_apart(const struct xp_metric_column *column, const struct xp_hist *hist)
{
	const uint32_t leader = leader_of(hist, column->events.items[0]);

	XP_VEC_FOREACH(event, &column->events)
		if (leader_of(hist, *event) != leader)
			return true;
	return column->events.count > 1 && !is_read_together(hist, leader);
}
