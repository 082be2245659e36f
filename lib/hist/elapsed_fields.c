/* The fields that tell what the elapsed time was made of. */
#include "fields.h"

static uint64_t cmdline_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const struct xp_space *space =
		hist->machine->threads.spaces.items[bucket->extra[XP_FACET_CMDLINE]];
	XP_AUTO_FREE char *label = xp_cmdline_label(space);

	return xp_strpool_intern(&hist->texts, label);
}

static struct xp_cell cmdline_label(const struct xp_hist *hist, uint64_t key)
{
	return xp_cell_command(xp_strpool_text(&hist->texts, (uint32_t)key));
}

XP_KEY_FUNCTION(parallelism_key, bucket->extra[XP_FACET_PARALLELISM] ?: XP_NO_KEY)

static struct xp_cell latency(const struct xp_cell_ref *ref)
{
	return ref->hist->profile->options.by_latency
		       ? xp_cell_share(xp_ref_sums(ref).period, ref->event->total.period)
		       : xp_cell_share(xp_ref_row(ref)->other_period, ref->event->other_period);
}

static struct xp_cell inclusive_latency(const struct xp_cell_ref *ref)
{
	return xp_cell_share(xp_ref_row(ref)->inclusive.period, ref->event->total.period);
}

const struct xp_field xp_elapsed_fields[] = {
	XP_KEY("cmdline", "Command line", XP_FACET(CMDLINE), cmdline_key, cmdline_label),
	XP_KEY("parallelism", "Parallelism", XP_FACET(PARALLELISM), parallelism_key,
	       xp_number_label, .right_aligned = true),
	XP_MEASURE("latency", "Latency", latency, 8, .facets = XP_FACET(PARALLELISM)),
	XP_MEASURE("latency_children", "Children", inclusive_latency, 8,
		   .facets = XP_FACET(PARALLELISM) | XP_FACET(STACK)),
	{ 0 },
};
