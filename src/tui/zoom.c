/* A zoom is one more filter of the query. */
#include <inttypes.h>

#include "tui/browser_state.h"

static struct xp_filter *find_zoom(const struct xp_browser *browser, const char *key_name)
{
	const struct xp_query *query = &browser->report->query;

	for (size_t i = browser->own_filters; i < query->filters.count; i++)
		if (query->filters.items[i].field == xp_field_named(key_name))
			return &query->filters.items[i];
	return NULL;
}

bool xp_is_zoomed(const struct xp_browser *browser, const char *key_name)
{
	return find_zoom(browser, key_name) != NULL;
}

static void remove_filter(struct xp_query *query, struct xp_filter *filter)
{
	xp_strings_deinit(&filter->values);
	memmove(filter, filter + 1,
		(size_t)(&xp_vec_last(&query->filters) - filter) * sizeof(*filter));
	query->filters.count--;
}

void xp_zoom_set(struct xp_browser *browser, const char *key_name, const char *value,
		 enum xp_match match)
{
	struct xp_query *query = &browser->report->query;
	struct xp_filter *filter = find_zoom(browser, key_name);

	if (filter)
		remove_filter(query, filter);
	if (value && *value) {
		filter = xp_query_add_filter(query, key_name);
		filter->match = match;
		xp_vec_push(&filter->values, xp_strdup(value));
	}
	xp_browser_remake_rows(browser);
}

bool xp_zoom_out(struct xp_browser *browser)
{
	struct xp_query *query = &browser->report->query;

	if (query->filters.count == browser->own_filters)
		return false;
	remove_filter(query, &xp_vec_last(&query->filters));
	xp_browser_remake_rows(browser);
	return true;
}

/* To be freed; NULL if there is no row, or it has no such value. */
char *xp_zoom_value(const struct xp_browser *browser, const char *key_name)
{
	const struct xp_field *field = xp_field_named(key_name);
	struct xp_hist *hist = browser->report->hist;
	struct xp_bucket bucket;
	struct xp_cell_ref ref;

	if (field->facets & ~hist->profile->options.facets ||
	    !xp_browser_selection(browser, &ref) || !xp_ref_example(&ref, &bucket))
		return NULL;
	const struct xp_cell label = field->label(hist, field->key(hist, &bucket));

	if (label.kind == XP_CELL_NONE)
		return NULL;
	return label.kind == XP_CELL_TEXT ? xp_strdup(label.text)
					  : xp_format("%" PRId64, label.integer);
}

void xp_zoom_toggle(struct xp_browser *browser, const char *key_name)
{
	const bool zoomed = xp_is_zoomed(browser, key_name);
	XP_AUTO_FREE char *value = zoomed ? NULL : xp_zoom_value(browser, key_name);

	if (zoomed || value)
		xp_zoom_set(browser, key_name, value, XP_MATCH_WHOLE);
	else
		xp_browser_say(browser, "No %s was sampled for this row%s", key_name,
			       strcmp(key_name, "cgroup") == 0 ? "; --all-cgroups does that" : "");
}
