#include "fields.h"

#include "xperf/base/text.h"

/* Where a start fits several names, the first wins. */
static const struct xp_field *const tables[] = { xp_task_fields,     xp_code_fields,
						 xp_measure_fields,  xp_memory_fields,
						 xp_interval_fields, xp_breakdown_fields,
						 xp_type_fields,     xp_wait_fields,
						 xp_elapsed_fields,  xp_origin_fields };

const struct xp_field *xp_field_at(size_t index)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(tables); i++)
		for (const struct xp_field *field = tables[i]; field->name; field++)
			if (!index--)
				return field;
	return NULL;
}

/* Compares `length` characters; more than the name has makes it a whole match. */
static const struct xp_field *find(const char *name, size_t length, bool only_breakdowns)
{
	const struct xp_field *field;

	for (size_t i = 0; (field = xp_field_at(i)); i++)
		if ((field->parts || !only_breakdowns) &&
		    (!strncasecmp(field->name, name, length) ||
		     (field->alias && !strncasecmp(field->alias, name, length))))
			break;
	return field;
}

const struct xp_field *xp_field_named(const char *name)
{
	return find(name, strlen(name) + 1, false);
}

static struct xp_error *unknown_field(const char *name)
{
	struct xp_suggestion suggestion = xp_suggestion_for(name);
	struct xp_error *error = xp_error_new("unknown field '%s'", name);
	XP_AUTO_BUF struct xp_buf known = { 0 };
	const struct xp_field *field;

	for (size_t i = 0; (field = xp_field_at(i)); i++) {
		xp_suggestion_offer(&suggestion, field->name);
		if (field->alias)
			xp_suggestion_offer(&suggestion, field->alias);
		xp_buf_printf(&known, "%s%s", known.size ? ", " : "", field->name);
	}
	if (suggestion.best)
		return xp_error_remedy(error, "did you mean '%s'?", suggestion.best);
	return xp_error_remedy(error, "the fields are %s", xp_buf_text(&known));
}

struct xp_error *xp_field_find(const char *name, enum xp_field_list list,
			       const struct xp_field **field)
{
	*field = list == XP_FIELD_LIST ? find(name, strlen(name) + 1, true) : NULL;
	if (!*field)
		*field = xp_field_named(name) ?: find(name, strlen(name), false);
	return *field ? NULL : unknown_field(name);
}

bool xp_lists_have_facet(const char *sort, const char *fields, uint64_t facet)
{
	XP_AUTO_FREE char *names = xp_format("%s,%s", sort ?: "", fields ?: "");

	for (char *rest = NULL, *name = strtok_r(names, "+, ", &rest); name;
	     name = strtok_r(NULL, "+, ", &rest)) {
		const struct xp_field *field = NULL;

		if (xp_succeeded(xp_field_find(name, XP_SORT_LIST, &field)) && field &&
		    field->facets & facet)
			return true;
	}
	return false;
}

size_t xp_field_part_count(const struct xp_field *field)
{
	size_t count = 0;

	while (field->parts && field->parts[count])
		count++;
	return count;
}

struct xp_cell xp_number_label(const struct xp_hist *hist, uint64_t key)
{
	(void)hist;
	return key == XP_NO_KEY ? (struct xp_cell){ 0 } : xp_cell_count(key);
}

struct xp_cell xp_text_label(const struct xp_hist *hist, uint64_t key)
{
	return key == XP_NO_KEY ? (struct xp_cell){ 0 }
				: xp_cell_text(xp_strpool_text(&hist->texts, (uint32_t)key));
}
