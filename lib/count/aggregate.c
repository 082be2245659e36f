#include "aggregate.h"

#include <stdio.h>

#include "xperf/base/map.h"
#include "xperf/event/file.h"

struct sum {
	struct xp_reading reading;
	unsigned __int128 count;
	uint64_t measured_ns;	 /* enabled time of the counters that ran at all */
	bool supported, refused; /* by some of its counters */
};

/* Counters and timers are not read at one moment, so a gap of a two-hundredth means nothing. */
#define TIMER_TOLERANCE 200

struct timer_key {
	uint32_t task, pmu_type, inherits, unused;
};

struct sums {
	const struct xp_aggregation *aggregation;
	bool interval;
	XP_MAP(struct xp_reading_key, struct sum) rows;
	struct xp_keyset seen_cpus, seen_events;	 /* pairs of a row and what it has summed */
	XP_MAP(struct timer_key, uint64_t) core_type_ns; /* a thread's time on each */
};

static struct xp_count span_of(const struct sums *sums, const struct xp_counter *counter)
{
	struct xp_count count = sums->interval
					? xp_count_since(counter->now, counter->interval_start)
					: counter->now;

	if (counter->evsel->snapshot)
		count.value = counter->now.value;
	return count;
}

static struct timer_key timer_key_of(const struct xp_counter *counter)
{
	return (struct timer_key){ .task = counter->task,
				   .pmu_type = counter->evsel->group_pmu->type,
				   .inherits = counter->inherits };
}

static unsigned __int128 proportion(unsigned __int128 value, uint64_t over, uint64_t under)
{
	return value / under * over + (value % under * over + under / 2) / under;
}

/* Time that a thread spent on another core type is not time that this counter missed. */
static struct xp_count own_span_of(struct sums *sums, const struct xp_counter *counter)
{
	const uint64_t *there_ns = xp_counter_moves_between_core_types(counter) && counter->fd >= 0
					   ? xp_map_find(&sums->core_type_ns, timer_key_of(counter))
					   : NULL;
	struct xp_count count = span_of(sums, counter);

	if (there_ns)
		count.enabled_ns = *there_ns > count.running_ns + count.running_ns / TIMER_TOLERANCE
					   ? *there_ns
					   : count.running_ns;
	return count;
}

/* A metric of one core type has events of its own. Under a bare name they would pass for sums. */
static bool is_of_one_core_type(const struct xp_evlist *events, const struct xp_evsel *evsel)
{
	if (!evsel->tag)
		return false;
	XP_VEC_FOREACH(other, events)
		if (*other != evsel && (*other)->first_instance == evsel->first_instance)
			return false;
	return true;
}

static bool merges(const struct xp_aggregation *from, const struct xp_evsel *evsel)
{
	if (!evsel->hybrid)
		return !from->options->no_merge;
	return from->options->hybrid_merge && !is_of_one_core_type(from->evlist, evsel);
}

static struct sum *row_of(struct sums *sums, const struct xp_evsel *evsel, uint32_t domain)
{
	const struct xp_aggregation *from = sums->aggregation;
	const bool merged = merges(from, evsel);
	const struct xp_evsel *shown = merged ? evsel->first_instance : evsel;
	const uint32_t cgroup =
		evsel->cgroup ? xp_strpool_find(from->cgroups, evsel->cgroup) : XP_NOT_FOUND;
	const struct xp_reading_key key = { shown->index, xp_scope_of(cgroup, domain) };
	struct sum *sum = xp_map_get(&sums->rows, key);

	if (!sum->reading.evsel)
		sum->reading = (struct xp_reading){
			.evsel = shown,
			.name = merged ? shown->name : shown->instance_name,
			.cgroup = evsel->cgroup,
			.domain = domain == XP_NO_DOMAIN
					  ? NULL
					  : xp_strpool_text(&from->domains->labels, domain),
			.scope = key.scope,
			.status = XP_NOT_COUNTED,
		};
	return sum;
}

static bool extrapolates(const struct sums *sums, const struct xp_evsel *evsel)
{
	return !sums->aggregation->options->no_scale && !evsel->snapshot;
}

static void add_counter(struct sums *sums, const struct xp_counter *counter)
{
	const struct xp_count count = own_span_of(sums, counter);
	struct sum *sum =
		row_of(sums, counter->evsel, xp_domains_find(sums->aggregation->domains, counter));
	const uint32_t row = (uint32_t)(sum - sums->rows.items);
	struct xp_reading *reading = &sum->reading;

	reading->cpus += counter->cpu >= 0 &&
			 xp_keyset_insert(&sums->seen_cpus, xp_pack32(row, counter->cpu));
	/* A core type that lacks the event adds nothing to a merged count. */
	reading->instances +=
		!(counter->unsupported && counter->evsel->hybrid) &&
		xp_keyset_insert(&sums->seen_events, xp_pack32(row, counter->evsel->index));
	sum->refused |= counter->unsupported;
	reading->enabled_ns += count.enabled_ns;
	reading->running_ns += count.running_ns;
	sum->supported |= !counter->unsupported;
	if (!count.running_ns && !count.value)
		return;
	reading->status = XP_COUNTED;
	sum->measured_ns += count.enabled_ns;
	if (count.running_ns && count.running_ns < count.enabled_ns &&
	    extrapolates(sums, counter->evsel))
		sum->count += proportion(count.value, count.enabled_ns, count.running_ns);
	else
		sum->count += count.value;
}

static struct xp_decimal in_unit(unsigned __int128 count, double scale)
{
	const struct xp_decimal value = { .digits = (xp_decimal_digits)count };
	struct xp_decimal factor = { 0 };
	char text[32];

	if (scale == 1)
		return value;
	snprintf(text, sizeof(text), "%.15g", scale);
	xp_decimal_parse(text, &factor);
	return xp_decimal_multiply(value, factor);
}

static struct xp_reading finish(const struct sums *sums, const struct sum *sum)
{
	struct xp_reading reading = sum->reading;
	unsigned __int128 count = sum->count;

	/* Counters that were never scheduled are assumed to count at the rate of the others. */
	if (sum->measured_ns && extrapolates(sums, reading.evsel))
		count = proportion(count, reading.enabled_ns, sum->measured_ns);
	if (sum->refused && !sum->supported)
		reading.status = XP_NOT_SUPPORTED;
	reading.count = (double)count;
	reading.value = in_unit(count, reading.evsel->scale);
	return reading;
}

/* An event whose PMU has none of the chosen CPUs still gets its line. */
static void add_events_without_counters(struct sums *sums)
{
	const struct xp_aggregation *from = sums->aggregation;
	XP_AUTO_FREE bool *shown = XP_NEW_ARRAY(bool, from->evlist->count);

	XP_VEC_FOREACH(sum, &sums->rows)
		shown[sum->reading.evsel->index] = true;
	XP_VEC_FOREACH(item, from->evlist) {
		const struct xp_evsel *evsel = *item;

		if (evsel->kind == XP_EVSEL_COUNTER &&
		    !shown[(merges(from, evsel) ? evsel->first_instance : evsel)->index])
			row_of(sums, evsel, XP_NO_DOMAIN);
	}
}

static void add_timers(struct sums *sums)
{
	XP_VEC_FOREACH(counter, sums->aggregation->counters) {
		if (counter->timer_of)
			*xp_map_get(&sums->core_type_ns, timer_key_of(counter)) +=
				span_of(sums, counter).running_ns;
	}
}

/* With percore_threads, the sum of a core goes to each of its CPUs that was counted. */
static void add_row(const struct sums *sums, const struct sum *sum, struct xp_readings *out)
{
	const struct xp_domains *domains = sums->aggregation->domains;
	const uint32_t row = (uint32_t)(sum - sums->rows.items);
	struct xp_reading reading = finish(sums, sum);

	if (!sums->aggregation->options->percore_threads || !reading.evsel->percore ||
	    domains->grouping != XP_GROUP_CPU || !reading.domain) {
		xp_vec_push(out, reading);
		return;
	}
	XP_VEC_FOREACH(place, &domains->of_cpu) {
		const uint64_t key = xp_pack32(row, place->cpu);

		if (xp_keyset_find(&sums->seen_cpus, &key, 1) == XP_NOT_FOUND)
			continue;
		reading.domain = xp_strpool_text(&domains->labels, place->domain);
		reading.scope = xp_scope_of(reading.scope >> 32, place->domain);
		xp_vec_push(out, reading);
	}
}

void xp_aggregate_raw(const struct xp_aggregation *aggregation, struct xp_raw_counts *out)
{
	struct sums sums = { .aggregation = aggregation };

	add_timers(&sums);
	XP_VEC_FOREACH(counter, aggregation->counters) {
		if (counter->timer_of)
			continue;

		const struct xp_count_place place = { (uint32_t)counter->evsel->index, counter->cpu,
						      counter->task };
		struct xp_raw_count *raw = xp_raw_count_at(out, place);

		xp_count_add(&raw->now, own_span_of(&sums, counter));
		raw->unsupported = counter->unsupported;
	}
	xp_map_deinit(&sums.core_type_ns);
}

void xp_aggregate(const struct xp_aggregation *aggregation, bool interval, struct xp_readings *out)
{
	struct sums sums = { .aggregation = aggregation, .interval = interval };

	add_timers(&sums);
	XP_VEC_FOREACH(counter, aggregation->counters) {
		if (!counter->timer_of)
			add_counter(&sums, counter);
	}
	add_events_without_counters(&sums);
	XP_VEC_FOREACH(sum, &sums.rows)
		add_row(&sums, sum, out);
	xp_map_deinit(&sums.rows);
	xp_map_deinit(&sums.core_type_ns);
	xp_keyset_deinit(&sums.seen_cpus);
	xp_keyset_deinit(&sums.seen_events);
}

struct order {
	enum xp_grouping grouping;
	bool by_cgroup;
};

static int compare_readings(const void *left, const void *right, void *context)
{
	const struct xp_reading *a = left, *b = right;
	const struct order *order = context;
	const int domain = XP_COMPARE((uint32_t)a->scope, (uint32_t)b->scope);
	const int cgroup = XP_COMPARE(a->scope >> 32, b->scope >> 32);

	if (order->by_cgroup && cgroup)
		return cgroup;
	if (order->grouping != XP_GROUP_CPU && order->grouping != XP_GROUP_THREAD && domain)
		return domain;
	if (a->evsel != b->evsel)
		return XP_COMPARE(a->evsel->index, b->evsel->index);
	if (order->grouping == XP_GROUP_THREAD && a->count != b->count)
		return XP_COMPARE(b->count, a->count);
	return domain ?: cgroup;
}

void xp_readings_sort(struct xp_readings *readings, enum xp_grouping grouping, bool by_cgroup)
{
	struct order order = { grouping, by_cgroup };

	if (readings->count)
		qsort_r(readings->items, readings->count, sizeof(*readings->items),
			compare_readings, &order);
}

/* Most threads of a machine do nothing, and perf leaves them out too. */
static void drop_idle_threads(struct xp_readings *readings)
{
	size_t kept = 0;

	XP_VEC_FOREACH(reading, readings) {
		if (!reading->domain || reading->count != 0)
			readings->items[kept++] = *reading;
	}
	readings->count = kept;
}

static void explain_starved_counters(const struct xp_readings *readings, struct xp_notices *notices)
{
	XP_VEC_FOREACH(reading, readings) {
		if (reading->status == XP_NOT_COUNTED && reading->enabled_ns)
			xp_notice(notices,
				  "%s never got its turn on the PMU: measure for longer, count "
				  "fewer events or smaller groups, or free a counter with 'sysctl "
				  "kernel.nmi_watchdog=0'",
				  reading->name);
	}
}

static void place_tool_events(const struct xp_aggregation *aggregation,
			      struct xp_readings *readings)
{
	const struct xp_domains *domains = aggregation->domains;

	XP_VEC_FOREACH(reading, readings) {
		const struct xp_counter first = { .evsel = reading->evsel,
						  .cpu = aggregation->first_cpu };
		const uint32_t domain = xp_domains_find(domains, &first);

		if (reading->evsel->kind != XP_EVSEL_TOOL || reading->domain ||
		    domain >= domains->labels.texts.count)
			continue;
		reading->domain = xp_strpool_text(&domains->labels, domain);
		reading->cpus = 1;
	}
}

void xp_readings_conclude(const struct xp_aggregation *aggregation, struct xp_notices *notices,
			  struct xp_readings *readings)
{
	const struct xp_meter_options *options = aggregation->options;
	bool has_cgroup_files = false;

	XP_VEC_FOREACH(evsel, aggregation->evlist)
		has_cgroup_files |= (*evsel)->file && (*evsel)->file->per_cgroup;
	if (notices)
		explain_starved_counters(readings, notices);
	if (options->hides_idle_threads)
		drop_idle_threads(readings);
	xp_readings_sort(readings, options->grouping, has_cgroup_files);
	if (options->places_tool_events)
		place_tool_events(aggregation, readings);
}
