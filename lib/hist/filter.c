#include "fold.h"

#include "xperf/base/text.h"

static bool label_matches(const struct xp_cell *label, const char *value, enum xp_match match)
{
	int64_t number;

	if (label->kind == XP_CELL_TEXT)
		return match == XP_MATCH_PART ? strstr(label->text, value) != NULL
					      : !strcmp(label->text, value);
	return label->kind != XP_CELL_NONE && xp_parse_i64(value, &number) &&
	       number == label->integer;
}

static bool passes(struct xp_fold *fold, const struct xp_filter *filter,
		   const struct xp_bucket *bucket)
{
	const uint64_t key = filter->field->key(fold->hist, bucket);
	const size_t known = fold->passed.count;
	bool *passed = xp_map_get(&fold->passed, (struct xp_filtered_key){ filter, key });

	if (fold->passed.count > known) {
		const struct xp_cell label = filter->field->label(fold->hist, key);
		bool matched = false;

		XP_VEC_FOREACH(value, &filter->values)
			matched |= label_matches(&label, *value, filter->match);
		*passed = matched != (filter->match == XP_MATCH_NONE);
	}
	return *passed;
}

enum xp_filter_verdict xp_fold_filter(struct xp_fold *fold, const struct xp_bucket *bucket,
				      enum xp_filter_scope scope)
{
	const struct xp_query *query = fold->hist->query;
	enum xp_filter_verdict verdict = XP_VERDICT_SHOWN;

	if (query->keeps && scope == XP_FILTER_SAMPLE && !query->keeps(fold->hist, bucket))
		return XP_VERDICT_DROPPED;
	if (query->hide_unnamed && scope == XP_FILTER_FRAME) {
		const uint32_t place = xp_places_find(&fold->hist->places, bucket->frame, 0);

		if (!fold->hist->places.all.items[place].named)
			return XP_VERDICT_DROPPED;
	}
	XP_VEC_FOREACH(filter, &query->filters) {
		if (xp_field_follows_frame(filter->field) != (scope == XP_FILTER_FRAME) ||
		    passes(fold, filter, bucket))
			continue;
		if (filter->narrows_total || query->relative)
			return XP_VERDICT_DROPPED;
		verdict = XP_VERDICT_HIDDEN;
	}
	return verdict;
}
