/* The fields that show a row's sums. */
#include "fields.h"

static struct xp_cell overhead(const struct xp_cell_ref *ref)
{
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

static struct xp_cell samples(const struct xp_cell_ref *ref)
{
	return xp_cell_count(xp_ref_sums(ref).samples);
}

static struct xp_cell period(const struct xp_cell_ref *ref)
{
	return xp_cell_count(xp_ref_sums(ref).period);
}

const struct xp_field xp_measure_fields[] = {
	MEASURE("overhead", "Overhead", overhead, 8),
	MEASURE("overhead_sys", "sys", kernel_overhead, 8, .facets = XP_FACET(OBJECT)),
	MEASURE("overhead_us", "usr", user_overhead, 8, .facets = XP_FACET(OBJECT)),
	MEASURE("overhead_children", "Children", inclusive_overhead, 8, .facets = XP_FACET(STACK)),
	MEASURE("samples", "Samples", samples, 12, .alias = "sample"),
	MEASURE("period", "Period", period, 12),
	{ 0 },
};
