#include "view/quality.h"

#include <inttypes.h>

struct figure {
	const char *key;
	const char *what;
	uint64_t count;
	uint64_t whole;	     /* 0 where it is no share */
	double matters_from; /* in percent */
	bool known;	     /* the query looked at it */
};

struct figures {
	struct figure items[11];
};

static struct figures figures_of(const struct xp_hist *hist)
{
	const struct xp_losses *losses = &hist->machine->losses;
	const struct xp_flaws *flaws = &hist->flaws;
	const uint64_t records = xp_machine_records(hist->machine);
	const bool named = hist->profile->options.facets & XP_FACET(OFFSET);
	const bool typed = hist->types;
	const bool stacked = hist->query->children || hist->query->call_graphs;

	return (struct figures){ {
		{ "samples", NULL, flaws->samples, 0, 0, true },
		{ "records", NULL, records, 0, 0, records },
		{ "lost", "lost", xp_losses_total(losses), records, 0, true },
		{ "throttled", "throttlings", losses->throttles, 0, 0, true },
		{ "damaged", "damaged records", losses->damaged + losses->unknown_ids, 0, 0, true },
		{ "unnamed", "unnamed", flaws->unnamed, flaws->samples, 1, named },
		{ "cut_stacks", "of stacks cut", flaws->cut, flaws->samples, 1, stacked },
		{ "broken_stacks", "of stacks not whole", flaws->broken, flaws->samples, 5,
		  stacked },
		{ "accesses", NULL, flaws->accesses, 0, 0, typed },
		{ "typed", "of accesses typed", flaws->typed, flaws->accesses, 0, typed },
		{ "stack_operations", "stack operations", flaws->stack_operations, flaws->accesses,
		  0, typed },
	} };
}

void xp_quality_text(const struct xp_hist *hist, struct xp_buf *out)
{
	const struct figures figures = figures_of(hist);
	const char *separator = "";

	if (hist->profile->recording->incomplete) {
		xp_buf_puts(out, hist->machine->objects.merged ? "recordings skipped or cut short"
							       : "recording cut short");
		separator = ", ";
	}
	if (hist->profile->recording->coverage.omissions.texts.count) {
		xp_buf_printf(out, "%spart of the target not measured", separator);
		separator = ", ";
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(figures.items); i++) {
		const struct figure *figure = &figures.items[i];
		const double share = xp_cell_share(figure->count, figure->whole).real;

		if (!figure->what || !figure->count || share < figure->matters_from)
			continue;
		if (figure->whole)
			xp_buf_printf(out, "%s%.2f%% %s", separator, share, figure->what);
		else
			xp_buf_printf(out, "%s%" PRIu64 " %s", separator, figure->count,
				      figure->what);
		separator = ", ";
	}
}

void xp_quality_json(const struct xp_hist *hist, struct xp_json *json)
{
	const struct figures figures = figures_of(hist);

	xp_json_begin_object(json, "quality");
	for (size_t i = 0; i < XP_ARRAY_SIZE(figures.items); i++) {
		if (figures.items[i].known)
			xp_json_u64(json, figures.items[i].key, figures.items[i].count);
		else
			xp_json_string(json, figures.items[i].key, NULL);
	}
	xp_json_end_object(json);
}
