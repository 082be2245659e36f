#include "view/memory.h"

#include <inttypes.h>

#include "view/report.h"
#include "xperf/analysis/access_counts.h"
#include "xperf/analysis/accesses.h"

#define DEFAULT_LINE_WIDTH 120
/* What only hardware that samples accesses can tell. */
#define MEASURED_FACETS                                                   \
	(XP_FACET(DATA_SOURCE) | XP_FACET(LATENCIES) | XP_FACET(WEIGHT) | \
	 XP_FACET(INSTRUCTION_LATENCY) | XP_FACET(RETIRE_LATENCY))

static const char *keep(struct xp_report_layout *layout, char *list)
{
	xp_vec_push(&layout->lists, list);
	return list;
}

/*
 * The list without the fields that page faults cannot fill; NULL if that leaves nothing. With
 * `extends`, what is left of a list that lost some adds to the default.
 */
static const char *without_unmeasured(struct xp_report_layout *layout, const char *list,
				      bool extends, struct xp_notices *notices)
{
	if (!list)
		return NULL;

	XP_AUTO_FREE char *names = xp_strdup(list + (*list == '+'));
	XP_AUTO_BUF struct xp_buf kept = { 0 }, dropped = { 0 };
	char *rest = NULL;

	for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		const struct xp_field *field = NULL;
		const bool known = xp_succeeded(xp_field_find(name, XP_SORT_LIST, &field));
		struct xp_buf *out = known && field->facets & MEASURED_FACETS ? &dropped : &kept;

		xp_buf_printf(out, "%s%s", out->size ? "," : "", name);
	}
	if (!dropped.size)
		return list;
	xp_notice(notices,
		  "this recording holds page faults, which have no cache level or latency; left "
		  "out: %s",
		  dropped.data);
	if (!kept.size)
		return NULL;
	return keep(layout, xp_format("%s%s", extends || *list == '+' ? "+" : "", kept.data));
}

/* Returns whether to show the sizes of pages. */
static bool lay_out_faults(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_memory_options *memory = &report->options->memory;
	struct xp_report_layout *layout = &report->layout;
	const bool page_sizes =
		memory->page_sizes ||
		(!xp_list_replaces_default(layout->sort) &&
		 xp_succeeded(xp_facets_check(report->input.recording, XP_FACET(DATA_PAGE_SIZE))));

	layout->title = "Page faults: which code first touched which data";
	layout->default_measures = "overhead,samples";
	layout->default_sort = "dso,sym,data";
	layout->fields = without_unmeasured(layout, layout->fields, true, notices);
	layout->sort = without_unmeasured(layout, layout->sort, false, notices);
	if (memory->types)
		xp_notice(notices,
			  "page faults do not say if they read or wrote, so -t is ignored");
	return page_sizes && (!xp_list_replaces_default(layout->fields) || layout->sort);
}

static void filter_types(int types, struct xp_query *query)
{
	struct xp_filter *filter = xp_query_add_filter(query, "op");

	filter->narrows_total = true;
	xp_vec_push(&filter->values, xp_strdup("Ld+St"));
	if (types & XP_MEMORY_LOADS)
		xp_vec_push(&filter->values, xp_strdup("Load"));
	if (types & XP_MEMORY_STORES)
		xp_vec_push(&filter->values, xp_strdup("Store"));
}

static void lay_out_accesses(struct xp_report *report)
{
	struct xp_report_layout *layout = &report->layout;

	layout->by_weight = true;
	layout->default_sort = "dso,sym";
	if (report->format->shape == XP_SHAPE_DATA)
		layout->default_measures =
			"overhead,samples,mean_latency,op,cache,memory,snoop,dtlb";
	else if (xp_list_replaces_default(layout->sort))
		layout->default_measures = "overhead,samples";
	else
		layout->default_measures = "overhead,samples,mean_latency,cache";
	if (report->options->memory.types)
		filter_types(report->options->memory.types, &report->query);
}

static void add_key(struct xp_report_layout *layout, const char *name)
{
	const char *start = xp_list_replaces_default(layout->fields) ? "" : "+";

	layout->sort = keep(layout, xp_format("%s,%s", layout->sort ?: start, name));
}

struct xp_error *xp_memory_choose_layout(struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_memory_options *memory = &report->options->memory;
	struct xp_report_layout *layout = &report->layout;
	bool page_sizes = memory->page_sizes;

	if (xp_recording_holds_faults(report->input.recording)) {
		page_sizes = lay_out_faults(report, notices);
	} else {
		XP_TRY(xp_accesses_check(report->input.recording, XP_FACET(DATA_SOURCE),
					 "xperf mem record -- COMMAND"));
		lay_out_accesses(report);
	}
	if (!layout->fields && !layout->sort && !memory->physical)
		layout->line_width = DEFAULT_LINE_WIDTH;
	if (memory->physical)
		add_key(layout, "phys_daddr");
	if (page_sizes)
		add_key(layout, "data_page_size");
	return NULL;
}

void xp_memory_notices(const struct xp_report *report, struct xp_notices *notices)
{
	if (!report->layout.by_weight || report->options->memory.types)
		return;

	uint64_t all;
	const uint64_t others = xp_count_non_accesses(report->profile, &all);

	if (others > all / 2)
		xp_notice(notices,
			  "%.0f%% of the samples (%" PRIu64 " of %" PRIu64
			  ") are not memory accesses, and count as Other; %s",
			  100.0 * (double)others / (double)all, others, all,
			  others < all ? "'xperf mem report -t load,store' leaves them out"
				       : "'xperf mem record' picks events that sample them");
}
