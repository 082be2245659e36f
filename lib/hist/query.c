#include "xperf/hist/query.h"

void xp_query_deinit(struct xp_query *query)
{
	XP_VEC_FOREACH(filter, &query->filters)
		xp_strings_deinit(&filter->values);
	xp_vec_deinit(&query->filters);
	xp_vec_deinit(&query->exemptions);
	xp_vec_deinit(&query->own_fields);
	xp_vec_deinit(&query->keys);
	xp_vec_deinit(&query->columns);
	xp_vec_deinit(&query->order);
}

static struct xp_column add_column(struct xp_query *query, const struct xp_field *field,
				   const char *typed, bool inclusive)
{
	const bool by_alias = field->alias && !strcasecmp(typed, field->alias);
	const struct xp_column added = { .field = field,
					 .name = by_alias ? field->alias : field->name,
					 .key_index = query->keys.count,
					 .first_part = query->part_count,
					 .inclusive = inclusive };

	XP_VEC_FOREACH(column, &query->columns)
		if (column->field == field && column->inclusive == inclusive)
			return *column;
	xp_vec_push(&query->columns, added);
	if (field->key)
		xp_vec_push(&query->keys, field);
	query->part_count += xp_field_part_count(field);
	query->children |= field == xp_field_named("overhead_children") ||
			   field == xp_field_named("latency_children");
	return added;
}

struct xp_column xp_query_add_column(struct xp_query *query, const struct xp_field *field)
{
	return add_column(query, field, field->name, false);
}

void xp_query_add_rank(struct xp_query *query, struct xp_column column)
{
	xp_vec_push(&query->order, { .column = column, .event = XP_NOT_FOUND });
}

/* With children, a measure over several events gets an inclusive column before its own. */
static void add_field(struct xp_query *query, const struct xp_field *field, const char *typed,
		      bool ranks)
{
	const bool is_doubled = query->children && field->event_count;
	const struct xp_column column = add_column(query, field, typed, is_doubled);

	if (is_doubled)
		add_column(query, field, typed, false);
	if (ranks && !field->key && field->measure)
		xp_query_add_rank(query, column);
}

/* Several may have the name, one for each core type. */
static bool add_own_fields(struct xp_query *query, const char *name, bool ranks)
{
	bool found = false;

	XP_VEC_FOREACH(field, &query->own_fields) {
		if (name && strcasecmp((*field)->name, name) != 0)
			continue;
		add_field(query, *field, (*field)->name, ranks);
		found = true;
	}
	return found;
}

/* perf takes blanks between the names too. */
static struct xp_error *add_columns(struct xp_query *query, const char *list,
				    enum xp_field_list kind)
{
	XP_AUTO_FREE char *names = xp_strdup(list);
	char *rest = NULL;

	for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
		const struct xp_field *field = NULL;

		if (!xp_field_named(name) && add_own_fields(query, name, kind == XP_SORT_LIST))
			continue;
		XP_TRY(xp_field_find(name, kind, &field));
		add_field(query, field, name, kind == XP_SORT_LIST);
	}
	return NULL;
}

static bool extends_default(const char *list)
{
	return !list || *list == '+';
}

static const char *own_names(const char *list)
{
	return list ? list + (*list == '+') : "";
}

struct xp_error *xp_query_set_fields(struct xp_query *query, const struct xp_field_lists *lists)
{
	const bool default_fields = extends_default(lists->fields);

	if (default_fields) {
		XP_TRY(add_columns(query, lists->default_measures, XP_FIELD_LIST));
		add_own_fields(query, NULL, false);
	}
	XP_TRY(xp_error_context(add_columns(query, own_names(lists->fields), XP_FIELD_LIST),
				"--fields"));
	/* As in perf, -F alone names every column. */
	if (lists->sort ? extends_default(lists->sort) : default_fields)
		XP_TRY(add_columns(query, lists->default_sort, XP_SORT_LIST));
	XP_TRY(xp_error_context(add_columns(query, own_names(lists->sort), XP_SORT_LIST),
				"--sort"));
	if (query->children && query->hierarchy)
		return xp_error_remedy(
			xp_error_new("the levels of a hierarchy cannot count callers too"),
			"leave out --children or --hierarchy");
	if (!query->columns.count)
		return xp_error_remedy(xp_error_new("--fields names no field"),
				       "write a list such as overhead,sym");
	return NULL;
}

struct xp_filter *xp_query_add_filter(struct xp_query *query, const char *key_name)
{
	xp_vec_push(&query->filters, (struct xp_filter){ .field = xp_field_named(key_name) });
	return &xp_vec_last(&query->filters);
}

bool xp_query_exempts(const struct xp_query *query, const struct xp_field *field, uint32_t event)
{
	XP_VEC_FOREACH(exemption, &query->exemptions)
		if (exemption->field == field && exemption->event == event)
			return true;
	return false;
}

uint64_t xp_query_facets(const struct xp_query *query)
{
	uint64_t facets = query->more_facets | (query->hide_unnamed ? XP_FACETS_FRAME : 0);

	if (query->call_graphs || query->children)
		facets |= XP_FACET(STACK);

	XP_VEC_FOREACH(column, &query->columns)
		facets |= column->field->facets;
	XP_VEC_FOREACH(rank, &query->order)
		facets |= rank->column.field->facets;
	XP_VEC_FOREACH(filter, &query->filters)
		facets |= filter->field->facets;
	return facets;
}
