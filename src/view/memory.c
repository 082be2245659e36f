#include "view/memory.h"

#include <inttypes.h>

#include "view/run.h"
#include "xperf/analysis/accesses.h"
#include "xperf/data/data_source.h"

#define DEFAULT_LINE_WIDTH 120
/* What only hardware that samples accesses can tell. */
#define MEASURED_FACETS                                                   \
	(XP_FACET(DATA_SOURCE) | XP_FACET(LATENCIES) | XP_FACET(WEIGHT) | \
	 XP_FACET(INSTRUCTION_LATENCY) | XP_FACET(RETIRE_LATENCY))

struct xp_error *xp_memory_parse_types(const struct xp_option *option, const char *value)
{
	XP_AUTO_STRINGS struct xp_strings words = { 0 };
	int *types = option->target;

	*types = 0;
	xp_strings_split(&words, value, ',');
	XP_VEC_FOREACH(word, &words) {
		if (!strcmp(*word, "load") || !strcmp(*word, "loads"))
			*types |= XP_MEMORY_LOADS;
		else if (!strcmp(*word, "store") || !strcmp(*word, "stores"))
			*types |= XP_MEMORY_STORES;
		else
			return xp_error_remedy(xp_error_new("'%s' is not a type of access", *word),
					       "write load, store or load,store");
	}
	return NULL;
}

static const char *keep(struct xp_report_settings *settings, char *list)
{
	xp_vec_push(&settings->memory.lists, list);
	return list;
}

static bool replaces_default(const char *list)
{
	return list && *list != '+';
}

/*
 * The list without the fields that page faults cannot fill; NULL if that leaves nothing. With
 * `extends`, what is left of a list that lost some adds to the default.
 */
static const char *without_unmeasured(struct xp_report_settings *settings, const char *list,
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
	return keep(settings, xp_format("%s%s", extends || *list == '+' ? "+" : "", kept.data));
}

static void view_faults(struct xp_report_settings *settings, const struct xp_recording *recording,
			struct xp_notices *notices)
{
	settings->title = "Page faults: which code first touched which data";
	settings->default_measures = "overhead,samples";
	settings->default_sort = "dso,sym,data";
	settings->memory.page_sizes |=
		!replaces_default(settings->sort) &&
		xp_succeeded(xp_facets_check(recording, XP_FACET(DATA_PAGE_SIZE)));
	settings->fields = without_unmeasured(settings, settings->fields, true, notices);
	settings->sort = without_unmeasured(settings, settings->sort, false, notices);
	settings->memory.page_sizes &= !replaces_default(settings->fields) || settings->sort;
	if (settings->memory.types)
		xp_notice(notices,
			  "page faults do not say if they read or wrote, so -t is ignored");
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

static void view_accesses(struct xp_report_settings *settings, struct xp_query *query)
{
	settings->by_weight = true;
	settings->default_sort = "dso,sym";
	if (settings->format == XP_REPORT_JSON)
		settings->default_measures =
			"overhead,samples,mean_latency,op,cache,memory,snoop,dtlb";
	else if (replaces_default(settings->sort))
		settings->default_measures = "overhead,samples";
	else
		settings->default_measures = "overhead,samples,mean_latency,cache";
	if (settings->memory.types)
		filter_types(settings->memory.types, query);
}

static void add_key(struct xp_report_settings *settings, const char *name)
{
	const char *start = replaces_default(settings->fields) ? "" : "+";

	settings->sort = keep(settings, xp_format("%s,%s", settings->sort ?: start, name));
}

struct xp_error *xp_memory_choose_view(struct xp_report *report, struct xp_notices *notices)
{
	struct xp_report_settings *settings = report->settings;
	const struct xp_recording *recording = settings->source.input.stream->recording;

	if (xp_recording_holds_faults(recording)) {
		view_faults(settings, recording, notices);
	} else {
		XP_TRY(xp_accesses_check(recording, XP_FACET(DATA_SOURCE),
					 "xperf mem record -- COMMAND"));
		view_accesses(settings, &report->query);
	}
	if (!settings->fields && !settings->sort && !settings->memory.physical)
		settings->line_width = DEFAULT_LINE_WIDTH;
	if (settings->memory.physical)
		add_key(settings, "phys_daddr");
	if (settings->memory.page_sizes)
		add_key(settings, "data_page_size");
	return NULL;
}

void xp_memory_notices(const struct xp_report *report, struct xp_notices *notices)
{
	const struct xp_profile *profile = report->profile;
	uint64_t all = 0, others = 0;

	if (!report->settings->by_weight || report->settings->memory.types)
		return;
	for (uint32_t event = 0; event < profile->tallies.count; event++) {
		for (uint32_t i = 0; i < profile->tallies.items[event].keys.count; i++) {
			struct xp_bucket bucket;

			xp_profile_bucket(profile, event, i, &bucket);
			all += bucket.sums.samples;
			if (!(xp_data_source_decode(bucket.extra[XP_FACET_DATA_SOURCE]).op &
			      ~PERF_MEM_OP_NA))
				others += bucket.sums.samples;
		}
	}
	if (others > all / 2)
		xp_notice(notices,
			  "%.0f%% of the samples (%" PRIu64 " of %" PRIu64
			  ") are not memory accesses, and count as Other; %s",
			  100.0 * (double)others / (double)all, others, all,
			  others < all ? "'xperf mem report -t load,store' leaves them out"
				       : "'xperf mem record' picks events that sample them");
}
