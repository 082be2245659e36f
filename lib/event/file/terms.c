/* The terms of a file spec: PATH[,TERM...]. */
#include "parts.h"
#include "xperf/base/text.h"

static struct xp_error *set_key(struct xp_file_event *event, const char *value)
{
	const size_t length = strlen(value) - xp_has_suffix(value, ":");

	if (!length)
		return xp_error_new("key= needs a word");
	event->key = xp_strndup(value, length);
	return NULL;
}

static struct xp_error *set_field(struct xp_file_event *event, const char *value)
{
	uint64_t number;

	if (*value && *value != '-' && value[strspn(value, "0123456789")]) {
		event->field_name = xp_strdup(value);
		return NULL;
	}
	if (!xp_parse_u64(value, &number) || !number || number > UINT32_MAX)
		return xp_error_new("field= needs a number from 1, or the W of W=NUMBER");
	event->field = (uint32_t)number;
	return NULL;
}

static struct xp_error *set_name(struct xp_file_event *event, const char *value)
{
	if (!*value)
		return xp_error_new("name= needs a name");
	event->name = xp_strdup(value);
	return NULL;
}

static struct xp_error *set_unit(struct xp_file_event *event, const char *value)
{
	event->unit = xp_strdup(value);
	return NULL;
}

static bool parse_whole(const char *text, struct xp_decimal *value)
{
	const char *rest = xp_decimal_parse(text, value);

	return rest && !*rest;
}

static struct xp_error *set_scale(struct xp_file_event *event, const char *value)
{
	if (!parse_whole(value, &event->scale) || !event->scale.digits)
		return xp_error_new("scale= needs a number other than 0, such as 0.001 or 1e-6");
	return NULL;
}

static struct xp_error *set_wrap(struct xp_file_event *event, const char *value)
{
	if (event->kind != XP_FILE_DELTA)
		return xp_error_remedy(xp_error_new("wrap= is for a running total, not a level"),
				       "use -F in place of -f");
	if (!parse_whole(value, &event->wrap) || event->wrap.digits <= 0)
		return xp_error_new("wrap= needs a number above 0");
	return NULL;
}

static const struct term {
	const char *name;
	struct xp_error *(*set)(struct xp_file_event *event, const char *value);
} terms[] = {
	{ "key", set_key },   { "field", set_field }, { "name", set_name },
	{ "unit", set_unit }, { "scale", set_scale }, { "wrap", set_wrap },
};

/* Returns the comma that starts the next term, or the end of the text and a NULL term. */
static const char *next_term(const char *text, const struct term **term)
{
	for (; *(text = strchrnul(text, ',')); text++) {
		for (*term = terms; *term < terms + XP_ARRAY_SIZE(terms); (*term)++) {
			const char *rest = xp_skip_prefix(text + 1, (*term)->name);

			if (rest && *rest == '=')
				return text;
		}
	}
	*term = NULL;
	return text;
}

struct xp_error *xp_file_terms_parse(const char *spec, struct xp_file_event *event)
{
	bool seen[XP_ARRAY_SIZE(terms)] = { false };
	const struct term *next;
	const char *end = next_term(spec, &next);

	if (end == spec)
		return xp_error_remedy(xp_error_new("'%s' names no file", spec),
				       "write PATH[,TERM...], such as /proc/meminfo,key=MemFree");
	event->path = xp_strndup(spec, (size_t)(end - spec));
	for (const struct term *term; (term = next);) {
		const char *start = strchr(end, '=') + 1;

		if (seen[term - terms])
			return xp_error_at(xp_error_new("%s= is given twice", term->name), spec,
					   (size_t)(end + 1 - spec));
		seen[term - terms] = true;
		end = next_term(start, &next);
		XP_AUTO_FREE char *value = xp_strndup(start, (size_t)(end - start));

		XP_TRY(xp_error_at(xp_file_terms_hint(term->set(event, value), value), spec,
				   (size_t)(start - spec)));
	}
	return NULL;
}

struct xp_error *xp_file_terms_hint(struct xp_error *error, const char *text)
{
	const char *comma = text ? strrchr(text, ',') : NULL;

	if (!error || !comma || !strchr(comma, '='))
		return error;
	XP_AUTO_FREE char *typed = xp_strndup(comma + 1, strcspn(comma + 1, "="));
	struct xp_suggestion suggestion = xp_suggestion_for(typed);

	for (size_t i = 0; i < XP_ARRAY_SIZE(terms); i++)
		xp_suggestion_offer(&suggestion, terms[i].name);
	if (suggestion.best)
		return xp_error_remedy(error, "'%s' is not a term; did you mean %s=?", typed,
				       suggestion.best);
	return xp_error_remedy(
		error, "'%s' is not a term; the terms are key, field, name, unit, scale and wrap",
		typed);
}
