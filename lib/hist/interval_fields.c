/* The fields for intervals: a thread's state during them, and how their lengths are spread. */
#include "fields.h"
#include "xperf/hist/measures.h"

XP_KEY_FUNCTION(state_key, bucket->extra[XP_FACET_STATE])

static struct xp_cell state_label(const struct xp_hist *hist, uint64_t key)
{
	(void)hist;
	return xp_cell_text(xp_run_state_name((enum xp_run_state)key));
}

const struct xp_distribution *xp_ref_distribution(const struct xp_cell_ref *ref)
{
	const struct xp_hist_event *event = ref->event;

	return ref->row < event->distributions.count && event->distributions.items[ref->row].count
		       ? &event->distributions.items[ref->row]
		       : NULL;
}

static struct xp_cell period_cell(const struct xp_cell_ref *ref, uint64_t period)
{
	struct xp_cell cell = xp_cell_count(period);

	cell.is_time =
		xp_event_is_time(ref->event->event) && !ref->hist->profile->options.by_weight;
	return cell;
}

#define STATISTIC(name, value)                                                \
	struct xp_cell name(const struct xp_cell_ref *ref)                    \
	{                                                                     \
		const struct xp_distribution *all = xp_ref_distribution(ref); \
                                                                              \
		return all ? period_cell(ref, value) : (struct xp_cell){ 0 }; \
	}
STATISTIC(xp_measure_min, all->min)
STATISTIC(xp_measure_max, all->max)
STATISTIC(xp_measure_mean, all->total / all->count)
STATISTIC(xp_measure_percentile,
	  xp_distribution_percentile(all, *(const unsigned *)ref->column->field->data))

const struct xp_field xp_interval_fields[] = {
	XP_KEY("state", "State", XP_FACET(STATE), state_key, state_label),
	XP_MEASURE("count", "Count", xp_measure_samples, 8),
	XP_MEASURE("period_min", "Min", xp_measure_min, 10, .facets = XP_FACET(EXTREMES)),
	XP_MEASURE("period_max", "Max", xp_measure_max, 10, .facets = XP_FACET(EXTREMES),
		   .alias = "max"),
	XP_MEASURE("period_mean", "Mean", xp_measure_mean, 10, .facets = XP_FACET(EXTREMES),
		   .alias = "mean"),
	XP_MEASURE("period_p50", "~P50", xp_measure_percentile, 10, XP_PERCENTILE(500),
		   .alias = "p50"),
	XP_MEASURE("period_p90", "~P90", xp_measure_percentile, 10, XP_PERCENTILE(900),
		   .alias = "p90"),
	XP_MEASURE("period_p99", "~P99", xp_measure_percentile, 10, XP_PERCENTILE(990),
		   .alias = "p99"),
	XP_MEASURE("period_p999", "~P99.9", xp_measure_percentile, 10, XP_PERCENTILE(999),
		   .alias = "p999"),
	{ 0 },
};
