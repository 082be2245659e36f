/*
 * Names from the user or the system are only ever values of labels, so that none has to be mangled.
 * Totals are sums of intervals: a multiplexed counter's own total is extrapolated anew each time
 * and may fall, which Prometheus would take for a restart.
 */
#include "cmd/stat/openmetrics.h"

#include <errno.h>
#include <math.h>

#include "output/escape.h"
#include "xperf/event/file.h"

enum family {
	EVENT_TOTAL,
	EVENT_SHARE,
	FILE_TOTAL,
	FILE_SECONDS,
	FILE_LEVEL,
	METRIC_VALUE,
};

static const struct {
	const char *name, *label, *help;
	bool is_total;
} families[] = {
	[EVENT_TOTAL] = { "xperf_event_total", "event", "An event's count since counting began.",
			  true },
	[EVENT_SHARE] = { "xperf_event_running_ratio", "event",
			  "The part of the last interval that was counted, not extrapolated.",
			  false },
	[FILE_TOTAL] = { "xperf_file_total", "file", "A file's change since counting began.",
			 true },
	[FILE_SECONDS] = { "xperf_file_seconds_total", "file",
			   "The time in which that change came about.", true },
	[FILE_LEVEL] = { "xperf_file_level", "file", "A file's value as last read.", false },
	[METRIC_VALUE] = { "xperf_metric", "metric", "A metric over the last interval.", false },
};

struct xp_openmetrics_series {
	enum family family;
	uint64_t generation;	   /* of the latest write that had this series */
	bool has_value, had_value; /* in this write, and in the one before */
	struct xp_decimal exact;
	double number; /* in place of that, for what is computed */
};

/* Any of these but the name may be NULL. */
struct labels {
	const char *name, *unit, *pmu, *domain, *cgroup;
};

static void put_label(struct xp_buf *key, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	xp_buf_printf(key, "%s%s=", key->data[key->size - 1] == '{' ? "" : ",", name);
	xp_escape_label(key, value);
}

/* A collector refuses a file that has a series twice, so repeats are numbered. */
static struct xp_openmetrics_series *claim_series(struct xp_openmetrics *exporter,
						  enum xp_grouping grouping, enum family family,
						  struct labels labels)
{
	XP_AUTO_BUF struct xp_buf key = { 0 };

	xp_buf_printf(&key, "%s{", families[family].name);
	put_label(&key, families[family].label, labels.name);
	put_label(&key, "unit", labels.unit);
	put_label(&key, "pmu", labels.pmu);
	if (labels.domain) {
		const char *name = xp_stat_domain_key(grouping, &labels.domain);

		put_label(&key, name, labels.domain);
	}
	put_label(&key, "cgroup", labels.cgroup);
	const size_t common = key.size;

	for (size_t copy = 2;; copy++) {
		const uint32_t index = xp_strpool_intern(&exporter->keys, key.data);

		if (index == exporter->series.count)
			xp_vec_push(&exporter->series, { .family = family });
		struct xp_openmetrics_series *series = &exporter->series.items[index];

		if (series->generation != exporter->generation) {
			series->generation = exporter->generation;
			return series;
		}
		XP_AUTO_FREE char *number = xp_format("%zu", copy);

		xp_buf_resize(&key, common);
		put_label(&key, "copy", number);
	}
}

static enum family family_of(const struct xp_evsel *evsel)
{
	if (evsel->kind != XP_EVSEL_FILE)
		return EVENT_TOTAL;
	return evsel->file->kind == XP_FILE_LEVEL ? FILE_LEVEL : FILE_TOTAL;
}

/* A slow file's total moves in steps. Divided by this, its rate is right over any window. */
static void add_file_time(struct xp_openmetrics *exporter, enum xp_grouping grouping,
			  const struct xp_reading *reading, struct labels labels)
{
	struct xp_openmetrics_series *series =
		claim_series(exporter, grouping, FILE_SECONDS, labels);

	series->has_value = reading->status == XP_COUNTED || (series->has_value && reading->late);
	series->exact =
		xp_decimal_add(series->exact, (struct xp_decimal){ reading->running_ns, -9 });
}

static void add_reading(struct xp_openmetrics *exporter, enum xp_grouping grouping,
			const struct xp_reading *reading, struct xp_notices *notices)
{
	const enum family family = family_of(reading->evsel);
	struct labels labels = { reading->name, reading->evsel->unit, NULL, reading->domain,
				 reading->cgroup };
	struct xp_openmetrics_series *series = claim_series(exporter, grouping, family, labels);

	if (reading->status == XP_COUNTED) {
		series->has_value = true;
		series->exact = family == FILE_LEVEL
					? reading->value
					: xp_decimal_add(series->exact, reading->value);
		if (family == FILE_TOTAL && reading->value.digits < 0)
			xp_notice(notices,
				  "%s fell, which Prometheus takes for a restart; watch a level "
				  "with -f",
				  reading->name);
	} else if (reading->late) {
		series->has_value = series->had_value;
	} else if (reading->reason) {
		series->has_value = false;
		xp_notice(notices, "%s was not counted: %s", reading->name, reading->reason);
	}
	labels.unit = NULL;
	if (family == FILE_TOTAL)
		add_file_time(exporter, grouping, reading, labels);
	if (reading->evsel->kind != XP_EVSEL_COUNTER || reading->status == XP_NOT_SUPPORTED)
		return;
	series = claim_series(exporter, grouping, EVENT_SHARE, labels);
	series->has_value = true;
	series->number = xp_reading_share(reading) / 100;
}

static void add_metrics(struct xp_openmetrics *exporter, const struct xp_stat_view *view,
			const struct xp_readings *readings, struct xp_notices *notices)
{
	XP_AUTO(xp_figures_deinit) struct xp_figures figures = { 0 };

	xp_figures_of_metrics(view->metrics, readings, &figures);
	xp_figures_note(&figures, notices);
	XP_VEC_FOREACH(figure, &figures) {
		struct xp_openmetrics_series *series =
			claim_series(exporter, view->grouping, METRIC_VALUE,
				     (struct labels){ figure->name, figure->unit, figure->pmu,
						      figure->domain, figure->cgroup });

		series->has_value = !figure->result.reason && isfinite(figure->result.number);
		series->number = figure->result.number;
	}
}

static void print_family(const struct xp_openmetrics *exporter, enum family family, FILE *stream)
{
	const char *name = families[family].name;
	bool is_first = true;

	for (uint32_t i = 0; i < exporter->series.count; i++) {
		const struct xp_openmetrics_series *series = &exporter->series.items[i];

		if (series->family != family || !series->has_value)
			continue;
		if (is_first)
			fprintf(stream, "# HELP %s %s\n# TYPE %s %s\n", name, families[family].help,
				name, families[family].is_total ? "counter" : "gauge");
		is_first = false;
		fprintf(stream, "%s} ", xp_strpool_text(&exporter->keys, i));
		if (family == EVENT_SHARE || family == METRIC_VALUE)
			fprintf(stream, "%.15g\n", series->number);
		else
			fprintf(stream, "%s\n", xp_decimal_format(series->exact).text);
	}
}

static struct xp_error *print(const struct xp_openmetrics *exporter,
			      const struct xp_output_file *file)
{
	for (size_t family = 0; family < XP_ARRAY_SIZE(families); family++)
		print_family(exporter, family, file->stream);
	fputs("# EOF\n", file->stream);
	if (fflush(file->stream) || ferror(file->stream))
		return xp_error_os(errno, "cannot write %s", file->name);
	return NULL;
}

struct xp_error *xp_openmetrics_write(struct xp_openmetrics *exporter,
				      const struct xp_stat_view *view,
				      const struct xp_readings *readings,
				      struct xp_notices *notices)
{
	XP_AUTO_OUTPUT_FILE struct xp_output_file replacement = { 0 };

	exporter->generation++;
	/* A total stands while its thread or cgroup is idle; any other value would be stale. */
	XP_VEC_FOREACH(series, &exporter->series) {
		series->had_value = series->has_value;
		series->has_value &= families[series->family].is_total;
	}
	XP_VEC_FOREACH(reading, readings)
		add_reading(exporter, view->grouping, reading, notices);
	add_metrics(exporter, view, readings, notices);
	if (exporter->file.stream)
		return print(exporter, &exporter->file);
	XP_TRY(xp_output_file_open(&replacement, exporter->name));
	XP_TRY(print(exporter, &replacement));
	return xp_output_file_commit(&replacement);
}

struct xp_error *xp_openmetrics_open(struct xp_openmetrics *exporter, const char *name)
{
	exporter->name = name;
	XP_TRY(xp_output_file_open(&exporter->file, name));
	if (exporter->file.temporary)
		xp_output_file_close(&exporter->file);
	return NULL;
}

void xp_openmetrics_close(struct xp_openmetrics *exporter)
{
	xp_output_file_close(&exporter->file);
	xp_strpool_deinit(&exporter->keys);
	xp_vec_deinit(&exporter->series);
}
