/* The fields that show a row's sums. */
#include "xperf/hist/measures.h"

#include "fields.h"

static struct xp_cell overhead(const struct xp_cell_ref *ref)
{
	if (ref->hist->profile->options.by_latency)
		return xp_cell_share(xp_ref_row(ref)->other_period, ref->event->other_period);
	return xp_cell_share(xp_ref_sums(ref).period, ref->event->total.period);
}

static struct xp_cell kernel_overhead(const struct xp_cell_ref *ref)
{
	return xp_cell_share(xp_ref_row(ref)->kernel_period, ref->event->total.period);
}

static struct xp_cell user_overhead(const struct xp_cell_ref *ref)
{
	return xp_cell_share(xp_ref_row(ref)->user_period, ref->event->total.period);
}

static struct xp_cell inclusive_overhead(const struct xp_cell_ref *ref)
{
	return xp_cell_share(xp_ref_row(ref)->inclusive.period, ref->event->total.period);
}

struct xp_cell xp_measure_samples(const struct xp_cell_ref *ref)
{
	return xp_cell_count(xp_ref_sums(ref).samples);
}

struct xp_cell xp_measure_period(const struct xp_cell_ref *ref)
{
	return xp_cell_count(xp_ref_sums(ref).period);
}

const struct xp_field xp_measure_fields[] = {
	XP_MEASURE("overhead", "Overhead", overhead, 8),
	XP_MEASURE("overhead_sys", "sys", kernel_overhead, 8, .facets = XP_FACET(OBJECT)),
	XP_MEASURE("overhead_us", "usr", user_overhead, 8, .facets = XP_FACET(OBJECT)),
	XP_MEASURE("overhead_children", "Children", inclusive_overhead, 8,
		   .facets = XP_FACET(STACK)),
	XP_MEASURE("samples", "Samples", xp_measure_samples, 12, .alias = "sample"),
	XP_MEASURE("period", "Period", xp_measure_period, 12),
	{ 0 },
};
