#include "fold.h"

#include "xperf/base/text.h"
#include "xperf/symbol/go.h"

static bool label_matches(const struct xp_cell *label, const char *value, enum xp_match match)
{
	int64_t number;

	if (label->kind == XP_CELL_TEXT)
		return match == XP_MATCH_PART ? strstr(label->text, value) != NULL
					      : xp_is_spelling_of(value, label->text);
	return label->kind != XP_CELL_NONE && xp_parse_i64(value, &number) &&
	       number == label->integer;
}

static bool key_passes(const struct xp_hist *hist, const struct xp_filter *filter, uint64_t key)
{
	const struct xp_cell label = filter->field->label(hist, key);

	XP_VEC_FOREACH(value, &filter->values)
		if (label_matches(&label, *value, filter->match))
			return filter->match != XP_MATCH_NONE;
	return filter->match == XP_MATCH_NONE;
}

enum xp_filter_verdict xp_fold_filter(struct xp_fold *fold, const struct xp_bucket *bucket,
				      enum xp_filter_scope scope)
{
	const struct xp_query *query = fold->hist->query;
	enum xp_filter_verdict verdict = XP_VERDICT_SHOWN;

	if (query->keeps && scope == XP_FILTER_SAMPLE && !query->keeps(fold->hist, bucket))
		return XP_VERDICT_DROPPED;
	if (query->hide_unnamed && scope == XP_FILTER_FRAME &&
	    !xp_locations_at(&fold->hist->locations, bucket->frame)->named)
		return XP_VERDICT_DROPPED;
	XP_VEC_FOREACH(filter, &query->filters) {
		if (xp_field_follows_frame(filter->field) != (scope == XP_FILTER_FRAME) ||
		    xp_fold_exempts(fold, filter->field))
			continue;
		const struct xp_filtered_key key = { filter,
						     filter->field->key(fold->hist, bucket) };

		if (*xp_map_get_or_add(&fold->passed, key, key_passes(fold->hist, filter, key.key)))
			continue;
		if (filter->narrows_total || query->relative)
			return XP_VERDICT_DROPPED;
		verdict = XP_VERDICT_HIDDEN;
	}
	return verdict;
}
