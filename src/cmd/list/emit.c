#include <fnmatch.h>

#include "cmd/list/list.h"
#include "output/escape.h"

enum {
	NAME_COLUMNS = 34,
	LINE_COLUMNS = 100,
	DETAIL_INDENT = 6,
};

static bool text_matches(const char *text, const char *pattern)
{
	if (!text)
		return false;
	return strpbrk(pattern, "*?[") ? !fnmatch(pattern, text, FNM_CASEFOLD)
				       : !!strcasestr(text, pattern);
}

static bool is_wanted(const struct xp_list_context *listing, const struct xp_list_entry *entry)
{
	XP_VEC_FOREACH(pattern, &listing->patterns)
		if (text_matches(entry->name, *pattern) || text_matches(entry->alias, *pattern) ||
		    text_matches(entry->topic, *pattern) ||
		    (entry->pmu && !fnmatch(*pattern, entry->pmu, 0)))
			return true;
	return !listing->patterns.count;
}

static bool is_named(const struct xp_list_context *listing, const struct xp_list_entry *entry)
{
	XP_VEC_FOREACH(pattern, &listing->patterns)
		if (!strcasecmp(*pattern, entry->name))
			return true;
	return false;
}

static void put_terms(struct xp_json *json, const struct xp_pmu_terms *terms)
{
	xp_json_begin_array(json, "terms");
	XP_VEC_FOREACH(term, terms) {
		xp_json_begin_object(json, NULL);
		xp_json_string(json, "name", term->name);
		xp_json_u64(json, "min", term->min);
		xp_json_u64(json, "max", term->max);
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
}

static void emit_json(const struct xp_list_context *listing, const struct xp_list_entry *entry)
{
	struct xp_json *json = listing->json;

	xp_json_begin_object(json, NULL);
	xp_json_string(json, "kind", listing->kind->name);
	xp_json_string(json, "name", entry->name);
	xp_json_optional(json, "alias", entry->alias);
	xp_json_optional(json, "pmu", entry->pmu);
	xp_json_optional(json, "topic", entry->topic);
	xp_json_optional(json, "description", entry->description);
	xp_json_optional(json, "unit", entry->unit);
	if (entry->id)
		xp_json_u64(json, "id", entry->id);
	if (entry->terms && entry->terms->count)
		put_terms(json, entry->terms);
	for (size_t i = 0; i < XP_ARRAY_SIZE(entry->details); i++)
		xp_json_optional(json, entry->details[i].key, entry->details[i].value);
	xp_json_end_object(json);
}

/* Continues a line that has reached `column`, and breaks it at blanks. */
static void print_wrapped(FILE *stream, const char *text, size_t column, size_t indent)
{
	XP_AUTO_FREE char *escaped = xp_escaped(text);

	for (const char *rest = escaped; *rest; column = 0) {
		size_t length = xp_text_fit(rest, LINE_COLUMNS - indent);

		if (rest[length]) {
			const char *blank = memrchr(rest, ' ', length + 1);

			length = blank ? (size_t)(blank - rest) : strcspn(rest, " ");
		}
		fprintf(stream, "%*s%.*s\n", (int)(indent - column), "", (int)length, rest);
		rest += length + strspn(rest + length, " ");
	}
}

static void print_heading(FILE *stream, const struct xp_list_entry *entry)
{
	XP_AUTO_BUF struct xp_buf name = { 0 };
	XP_AUTO_BUF struct xp_buf summary = { 0 };

	xp_buf_puts(&name, "  ");
	xp_escape_terminal(&name, entry->label ? entry->label : entry->name);
	if (entry->alias) {
		xp_buf_puts(&name, " or ");
		xp_escape_terminal(&name, entry->alias);
	}
	if (entry->description)
		xp_buf_puts(&summary, entry->description);
	if (entry->unit)
		xp_buf_printf(&summary, "%s[%s]", summary.size ? " " : "", entry->unit);
	if (entry->id)
		xp_buf_printf(&summary, "%sid %ju", summary.size ? " " : "", (uintmax_t)entry->id);

	const size_t width = xp_text_width(name.data);
	const bool same_line = summary.size && width + 2 <= NAME_COLUMNS;

	fprintf(stream, "%s%s", name.data, same_line ? "" : "\n");
	print_wrapped(stream, xp_buf_text(&summary), same_line ? width : 0, NAME_COLUMNS);
}

static void print_detail(FILE *stream, const char *key, const char *value)
{
	XP_AUTO_FREE char *line = xp_format("%s: %s", key, value);

	print_wrapped(stream, line, 0, DETAIL_INDENT);
}

static void emit_text(struct xp_list_context *listing, const struct xp_list_entry *entry)
{
	const bool verbose = listing->verbose || is_named(listing, entry);

	if (!listing->titled)
		fprintf(listing->stream, "%s%s:\n", listing->shown ? "\n" : "",
			listing->kind->title);
	listing->titled = true;
	print_heading(listing->stream, entry);
	if (entry->terms) {
		XP_VEC_FOREACH(term, entry->terms) {
			XP_AUTO_FREE char *range = xp_pmu_term_range(term);

			print_detail(listing->stream, term->name, range);
		}
	}
	for (size_t i = 0; i < XP_ARRAY_SIZE(entry->details); i++)
		if (entry->details[i].value && (verbose || !entry->details[i].verbose))
			print_detail(listing->stream, entry->details[i].key,
				     entry->details[i].value);
}

static void keep_names(struct xp_strings *names, const struct xp_list_entry *entry)
{
	xp_vec_push(names, xp_strdup(entry->name));
	if (entry->alias)
		xp_vec_push(names, xp_strdup(entry->alias));
}

void xp_list_emit(struct xp_list_context *listing, const struct xp_list_entry *entry)
{
	if (!is_wanted(listing, entry))
		return;
	if (listing->perf_json) {
		listing->shown += xp_list_emit_perf_json(listing, entry);
		return;
	}
	if (listing->names)
		keep_names(listing->names, entry);
	else if (listing->json)
		emit_json(listing, entry);
	else if (listing->names_only)
		xp_print_escaped(listing->stream, "%s", entry->name);
	else
		emit_text(listing, entry);
	listing->shown++;
}
