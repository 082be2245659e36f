#include "view/metrics.h"

#include <math.h>

#include "output/cell.h"
#include "output/escape.h"
#include "xperf/base/text.h"
#include "xperf/metric/recorded.h"

/* A count of n samples is uncertain by about 1/sqrt(n): here, by more than a fifth. */
#define FEW_SAMPLES 20
#define MAX_DECIMALS 12

struct xp_metric_column {
	struct xp_field field;
	const struct xp_metric *metric;
	struct xp_metric_events events; /* distinct, in the recording's order */
	char *title;
};

struct estimate {
	struct xp_value value;
	bool uncertain;
};

void xp_report_metrics_deinit(struct xp_report_metrics *metrics)
{
	XP_VEC_FOREACH(column, &metrics->columns) {
		xp_vec_deinit(&column->events);
		free(column->title);
	}
	xp_vec_deinit(&metrics->columns);
	xp_metrics_deinit(&metrics->list);
}

/* Those given, or else the cell's. One without a column stands for the whole run. */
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

static struct estimate estimate_of(const struct xp_metric_column *column,
				   const struct xp_cell_ref *ref, const struct xp_sums *given)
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
		uncertain |= readings < FEW_SAMPLES;
	}

	const struct xp_value result = xp_metric_evaluate(column->metric, operands);

	return (struct estimate){ result, uncertain && !result.reason };
}

static struct estimate estimate_at(const struct xp_metric_column *column,
				   const struct xp_cell_ref *ref)
{
	return estimate_of(column, ref, NULL);
}

/* Two decimals, or as many as two significant digits take. */
static struct xp_cell cell_of(struct estimate estimate)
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
	return cell_of(estimate_at(ref->column->field->data, ref));
}

struct xp_cell xp_report_metric_of(const struct xp_field *field, const struct xp_hist *hist,
				   const struct xp_sums *by_event)
{
	return cell_of(estimate_of(field->data, &(struct xp_cell_ref){ .hist = hist }, by_event));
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

static struct xp_error *load_stored(const char *text, const struct xp_metric_sources *events,
				    struct xp_notices *notices, struct xp_metrics *list)
{
	XP_AUTO(xp_metric_deinit) struct xp_metric metric = { 0 };

	XP_TRY(xp_metric_load(text, strlen(text), &metric));
	XP_TRY(xp_metric_bind(&metric, events, notices));
	xp_vec_push(list, metric);
	metric = (struct xp_metric){ 0 };
	return NULL;
}

static struct xp_metric_host host_of(const struct xp_env *env)
{
	struct xp_metric_host host = {
		.cpu_id = env->cpu_id,
		.cpus = env->cpus_available,
		.cpus_online = env->cpus_online,
		.cores = env->cores.count,
		.dies = env->dies.count ?: env->sockets.count,
		.packages = env->sockets.count,
	};

	XP_VEC_FOREACH(capability, &env->capabilities) {
		uint64_t slots = 0;

		if (strcmp(capability->name, "slots") != 0 ||
		    !xp_parse_u64(capability->value, &slots))
			continue;
		/* No one number holds for core types that differ. */
		if (host.slots && host.slots != slots) {
			host.slots = 0;
			break;
		}
		host.slots = slots;
	}
	return host;
}

struct xp_error *xp_report_metrics_add(struct xp_report_metrics *metrics,
				       const struct xp_metric_options *options,
				       const struct xp_recording *recording,
				       struct xp_notices *notices, struct xp_query *query)
{
	const struct xp_metric_request request = xp_metric_options_request(options);
	const struct xp_metric_host host = host_of(&recording->env);
	XP_AUTO_VEC struct xp_metric_sources events = { 0 };

	XP_VEC_FOREACH(event, &recording->events)
		xp_vec_push(&events, { .name = (*event)->name, .leader = (*event)->leader });
	XP_VEC_FOREACH(text, &recording->metrics)
		xp_notice_error(notices, xp_error_context(load_stored(*text, &events, notices,
								      &metrics->list),
							  "a recorded metric is left out"));
	if (options->specs.count)
		XP_TRY(xp_metrics_for_recording(&request, &host, &events, notices, &metrics->list));
	xp_vec_resize(&metrics->columns, metrics->list.count);
	for (size_t i = 0; i < metrics->list.count; i++) {
		init_column(&metrics->columns.items[i], &metrics->list.items[i], recording);
		xp_vec_push(&query->own_fields, &metrics->columns.items[i].field);
	}
	return NULL;
}

static bool is_sampled_apart(const struct xp_metric_column *column, const struct xp_hist *hist)
{
	const uint32_t leader = leader_of(hist, column->events.items[0]);

	XP_VEC_FOREACH(event, &column->events)
		if (leader_of(hist, *event) != leader)
			return true;
	return column->events.count > 1 && !is_read_together(hist, leader);
}

/* What the marks in its column mean. */
static void explain_rows(const struct xp_metric_column *column, const struct xp_hist *hist,
			 struct xp_notices *notes)
{
	const struct xp_column own = { .field = &column->field };
	struct xp_cell_ref ref = { .hist = hist,
				   .event = &hist->events.items[column->events.items[0]],
				   .column = &own };

	XP_VEC_FOREACH(row, &ref.event->shown) {
		ref.row = *row;
		const struct estimate estimate = estimate_at(column, &ref);

		if (estimate.uncertain)
			xp_notice(notes, "~ rests on fewer than %d samples", FEW_SAMPLES);
		if (estimate.value.reason)
			xp_notice(notes, "- has no value: %s", estimate.value.reason);
	}
}

static void print_whole_run(const struct xp_metric_column *column, const struct xp_hist *hist,
			    FILE *stream)
{
	const struct estimate estimate = estimate_at(column, &(struct xp_cell_ref){ .hist = hist });
	const struct xp_cell cell = cell_of(estimate);
	XP_AUTO_BUF struct xp_buf text = { 0 };
	XP_AUTO_BUF struct xp_buf line = { 0 };

	xp_buf_printf(&text, "%s: ", column->metric->label);
	xp_cell_raw_text(&cell, &text);
	if (estimate.value.reason)
		xp_buf_printf(&text, " (%s)", estimate.value.reason);
	else if (*column->metric->unit)
		xp_buf_printf(&text, " %s", column->metric->unit);
	if (is_sampled_apart(column, hist))
		xp_buf_puts(&text, "  (its events were sampled separately)");
	xp_escape_terminal(&line, text.data);
	fprintf(stream, "# Metric %s\n", line.data);
}

void xp_report_metrics_text(const struct xp_report_metrics *metrics, const struct xp_hist *hist,
			    const struct xp_hist_event *event, FILE *stream)
{
	XP_AUTO(xp_notices_deinit) struct xp_notices notes = { 0 };

	XP_VEC_FOREACH(column, &metrics->columns) {
		const uint32_t first = column->events.items[0];

		if ((hist->query->grouped ? leader_of(hist, first) : first) != event->event->index)
			continue;
		print_whole_run(column, hist, stream);
		explain_rows(column, hist, &notes);
	}
	XP_VEC_FOREACH(note, &notes.texts)
		fprintf(stream, "#   %s\n", *note);
}

void xp_report_metrics_json(const struct xp_report_metrics *metrics, const struct xp_hist *hist,
			    struct xp_json *json)
{
	if (!metrics->columns.count)
		return;
	xp_json_begin_array(json, "metrics");
	XP_VEC_FOREACH(column, &metrics->columns) {
		const struct xp_metric *metric = column->metric;
		const struct estimate whole =
			estimate_at(column, &(struct xp_cell_ref){ .hist = hist });

		xp_json_begin_object(json, NULL);
		xp_json_string(json, "name", metric->name);
		xp_json_string(json, "event",
			       hist->events.items[column->events.items[0]].event->name);
		xp_json_string(json, "formula", metric->text);
		xp_json_string(json, "unit", metric->unit);
		xp_json_double(json, "value", whole.value.reason ? NAN : whole.value.number);
		if (whole.value.reason)
			xp_json_string(json, "reason", whole.value.reason);
		xp_json_bool(json, "uncertain", whole.uncertain);
		xp_json_bool(json, "grouped", !is_sampled_apart(column, hist));
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}
