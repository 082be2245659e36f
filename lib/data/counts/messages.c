/* xperf's own messages in a file of counts: numbers of 64 bits, and texts. */
#include "layout.h"
#include "xperf/metric/recorded.h"

static uint64_t code_number(struct xp_codec *codec, uint64_t value, uint64_t most)
{
	if (codec->out) {
		xp_buf_u64(codec->out, value);
		return value;
	}
	value = xp_cursor_u64(&codec->in);
	codec->in.overrun |= value > most;
	return codec->in.overrun ? 0 : value;
}

#define CODE_UP_TO(codec, place, most) \
	((place) = (__typeof__(place))code_number(codec, (uint64_t)(place), most))
#define CODE(codec, place) CODE_UP_TO(codec, place, UINT64_MAX)

/* Each item takes 8 bytes at least, so a damaged count cannot ask for much memory. */
static size_t code_count(struct xp_codec *codec, size_t count)
{
	return code_number(codec, count, codec->in.left / sizeof(uint64_t));
}

#define CODE_LENGTH(codec, list)                                        \
	do {                                                            \
		const size_t length = code_count(codec, (list)->count); \
		xp_vec_resize(list, length);                            \
	} while (0)

/* It may be NULL. One that was read lasts as long as the message. */
static const char *code_text(struct xp_codec *codec, const char *text)
{
	const bool present = code_number(codec, text != NULL, 1);

	if (!codec->out)
		return present ? xp_cursor_string(&codec->in) : NULL;
	if (text)
		xp_buf_append(codec->out, text, strlen(text) + 1);
	return text;
}

static void code_optional(struct xp_codec *codec, char **place)
{
	const char *text = code_text(codec, *place);

	if (!codec->out)
		xp_replace_string(place, xp_strdup_or_null(text));
}

static void code_string(struct xp_codec *codec, char **place)
{
	code_optional(codec, place);
	if (!*place)
		*place = xp_strdup("");
}

static void code_kept(struct xp_codec *codec, const char **place)
{
	const char *text = code_text(codec, *place);

	*place = text && !codec->out ? xp_strpool_copy(codec->texts, text) : text;
}

static void code_decimal(struct xp_codec *codec, struct xp_decimal *number)
{
	const struct xp_decimal_text own = xp_decimal_format(*number);
	const char *text = code_text(codec, own.text);

	if (!codec->out && !xp_decimal_parse(text ?: "", number))
		codec->in.overrun = true;
}

static struct xp_evsel *code_event_index(struct xp_codec *codec, const struct xp_evlist *events,
					 const struct xp_evsel *evsel)
{
	return events->items[code_number(codec, evsel ? evsel->index : 0, events->count - 1)];
}

static void code_event(struct xp_codec *codec, const struct xp_evlist *events,
		       struct xp_evsel *evsel)
{
	static const struct xp_pmu any_uncore = { .uncore = true };
	bool uncore = xp_evsel_is_uncore(evsel), has_file = evsel->file;
	uint64_t scale;

	CODE_UP_TO(codec, evsel->kind, XP_EVSEL_FILE);
	CODE_UP_TO(codec, evsel->tool, XP_TOOL_SYSTEM_TIME);
	code_string(codec, &evsel->name);
	code_string(codec, &evsel->instance_name);
	code_string(codec, &evsel->unit);
	code_optional(codec, &evsel->cgroup);
	memcpy(&scale, &evsel->scale, sizeof(scale));
	CODE(codec, scale);
	memcpy(&evsel->scale, &scale, sizeof(scale));
	CODE(codec, evsel->tag);
	evsel->leader = code_event_index(codec, events, evsel->leader);
	evsel->first_instance = code_event_index(codec, events, evsel->first_instance);
	CODE(codec, evsel->hybrid);
	CODE(codec, evsel->snapshot);
	CODE(codec, evsel->percore);
	if (CODE(codec, uncore) && !codec->out)
		evsel->pmu = &any_uncore;
	if (!CODE(codec, has_file) && evsel->kind != XP_EVSEL_FILE)
		return;
	if (!evsel->file)
		evsel->file = XP_NEW(struct xp_file_event);
	CODE_UP_TO(codec, evsel->file->kind, XP_FILE_DELTA);
	CODE(codec, evsel->file->per_cgroup);
	code_optional(codec, &evsel->file->formula_name);
}

/* A formula that is read again may have its operands in another order, so they go by name. */
static void code_bindings(struct xp_codec *codec, struct xp_metric_formula *bound)
{
	const struct xp_formula *formula = &bound->formula;
	const size_t count = code_count(codec, formula->operands.count);

	xp_vec_resize(&bound->events, formula->operands.count);
	for (size_t i = 0; i < count && !codec->in.overrun; i++) {
		const char *name =
			code_text(codec, codec->out ? formula->operands.items[i].name : NULL);
		XP_AUTO_VEC struct xp_metric_events read = { 0 };
		struct xp_metric_events *tags = codec->out ? &bound->events.items[i] : &read;

		CODE_LENGTH(codec, tags);
		XP_VEC_FOREACH(tag, tags)
			CODE(codec, *tag);
		for (size_t j = 0; name && j < formula->operands.count; j++) {
			struct xp_metric_events *own = &bound->events.items[j];

			if (own->count || strcmp(formula->operands.items[j].name, name) != 0)
				continue;
			XP_VEC_FOREACH(tag, &read)
				xp_vec_push(own, *tag);
		}
	}
}

static void code_metric(struct xp_codec *codec, struct xp_metric *metric)
{
	XP_AUTO_FREE char *definition = codec->out ? xp_metric_save(metric) : NULL;
	XP_AUTO_BUF struct xp_buf steps = { 0 };

	xp_formula_save(&metric->threshold.formula, &steps);
	code_string(codec, &definition);

	const char *threshold = code_text(codec, steps.data);

	if (!codec->out &&
	    (!xp_succeeded(xp_metric_load(definition, strlen(definition), metric)) ||
	     (threshold && !xp_succeeded(xp_formula_load(threshold, &metric->threshold.formula)))))
		codec->in.overrun = true;
	CODE_UP_TO(codec, metric->level, UINT8_MAX);
	CODE(codec, metric->in_tree);
	code_bindings(codec, &metric->value);
	code_bindings(codec, &metric->threshold);
}

static void code_options(struct xp_codec *codec, struct xp_meter_options *options)
{
	CODE_UP_TO(codec, options->grouping, XP_GROUPINGS - 1);
	CODE_UP_TO(codec, options->cache_level, UINT8_MAX);
	CODE(codec, options->no_merge);
	CODE(codec, options->hybrid_merge);
	CODE(codec, options->percore_threads);
	CODE(codec, options->hides_idle_threads);
	CODE_LENGTH(codec, &options->cgroups);
	XP_VEC_FOREACH(name, &options->cgroups)
		code_string(codec, name);
}

static void code_unsupported(struct xp_codec *codec, const struct xp_evlist *events,
			     struct xp_raw_counts *counts)
{
	const size_t count = code_count(codec, counts->count);

	for (size_t i = 0; i < count && !codec->in.overrun; i++) {
		struct xp_count_place place =
			codec->out ? counts->items[i].place : (struct xp_count_place){ 0 };

		CODE_UP_TO(codec, place.event, events->count - 1);
		CODE(codec, place.cpu);
		CODE(codec, place.thread);
		xp_raw_count_at(counts, place)->unsupported = true;
	}
}

void xp_code_setup(struct xp_codec *codec, const struct xp_count_setup *setup, struct xp_env *env,
		   struct xp_raw_counts *counts)
{
	code_options(codec, setup->options);

	/* perf's section on the topology has no clusters. */
	const size_t cpus = code_count(codec, env->cpu_ids.count);

	for (size_t i = 0; i < cpus; i++) {
		struct xp_cpu_ids spare = { 0 };
		struct xp_cpu_ids *ids = i < env->cpu_ids.count ? &env->cpu_ids.items[i] : &spare;

		CODE(codec, ids->cluster);
	}
	codec->in.overrun |= code_count(codec, setup->events->count) != setup->events->count;
	XP_VEC_FOREACH(evsel, setup->events)
		code_event(codec, setup->events, *evsel);
	code_unsupported(codec, setup->events, counts);

	const size_t metrics = code_count(codec, setup->metrics->count);

	for (size_t i = 0; i < metrics && !codec->in.overrun; i++)
		code_metric(codec,
			    codec->out ? &setup->metrics->items[i] : xp_vec_add(setup->metrics));
}

static void code_reading(struct xp_codec *codec, const struct xp_count_setup *setup,
			 struct xp_reading *reading)
{
	struct xp_evsel *evsel = code_event_index(codec, setup->events, reading->evsel);

	reading->evsel = evsel;
	reading->name = evsel->name;
	reading->instances = 1;
	codec->in.overrun |= evsel->kind == XP_EVSEL_COUNTER;
	/* A file may name its unit only in a later reading. */
	code_string(codec, &evsel->unit);
	code_kept(codec, &reading->cgroup);
	CODE(codec, reading->scope);
	CODE_UP_TO(codec, reading->status, XP_NOT_SUPPORTED);
	code_kept(codec, &reading->reason);
	CODE(codec, reading->late);
	CODE(codec, reading->missed);
	code_decimal(codec, &reading->value);
	reading->count = xp_decimal_to_double(reading->value);
	CODE(codec, reading->enabled_ns);
	CODE(codec, reading->running_ns);
	CODE(codec, reading->own_span);
	if (!CODE(codec, reading->has_range))
		return;
	code_decimal(codec, &reading->min);
	code_decimal(codec, &reading->mean);
	code_decimal(codec, &reading->max);
}

void xp_code_readings(struct xp_codec *codec, const struct xp_count_setup *setup,
		      enum xp_count_span *span, struct xp_readings *readings)
{
	CODE_UP_TO(codec, *span, XP_COUNTS_TOTAL);
	CODE(codec, readings->end_ns);
	CODE(codec, readings->elapsed_ns);
	CODE(codec, readings->has_cpu_times);
	CODE(codec, readings->user_ns);
	CODE(codec, readings->system_ns);

	const size_t count = code_count(codec, readings->count);

	for (size_t i = 0; i < count && !codec->in.overrun; i++)
		code_reading(codec, setup, codec->out ? &readings->items[i] : xp_vec_add(readings));
}
