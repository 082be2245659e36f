#include "xperf/probe/spec.h"

#include <ctype.h>

#include "fetch.h"
#include "xperf/base/text.h"

#define BLANKS " \t\r\n"

/* Its offset, or the length. Brackets and "::" belong to a name. */
static size_t find_outside_name(const char *text, const char *wanted)
{
	size_t at = 0, depth = 0;

	for (; text[at]; at++) {
		if (text[at] == ':' && text[at + 1] == ':')
			at++;
		else if (strchr("(<", text[at]))
			depth++;
		else if (depth && strchr(")>", text[at]))
			depth--;
		else if (!depth && strchr(wanted, text[at]))
			break;
	}
	return at;
}

char *xp_probe_name(const char *text, size_t longest)
{
	struct xp_buf name = { 0 };

	if (isdigit((unsigned char)*text))
		xp_buf_puts(&name, "_");
	for (const char *at = text; *at && name.size < longest; at++) {
		if (isalnum((unsigned char)*at) || *at == '_')
			xp_buf_append(&name, at, 1);
		else if (name.size && name.data[name.size - 1] != '_' && at[1])
			xp_buf_puts(&name, "_");
	}
	if (!name.size)
		xp_buf_puts(&name, "_");
	return xp_buf_take(&name);
}

static struct xp_error *check_name(const char *name)
{
	XP_AUTO_FREE char *allowed = name ? xp_probe_name(name, XP_LONGEST_EVENT) : NULL;

	if (!name || !strcmp(allowed, name))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' cannot name a group or an event", name),
			       "take up to %d letters, digits and underscores, as in '%s'",
			       XP_LONGEST_EVENT, allowed);
}

static struct xp_error *parse_names(const char *text, size_t length, struct xp_probe_spec *spec)
{
	const char *colon = memchr(text, ':', length), *event = colon ? colon + 1 : text;

	spec->group = colon ? xp_strndup(text, (size_t)(colon - text)) : NULL;
	spec->event = xp_strndup(event, length - (size_t)(event - text));
	XP_TRY(check_name(spec->group));
	return check_name(spec->event);
}

/* [%][sdt_]PROVIDER:NAME[@PATH] */
static struct xp_error *parse_marker(const char *text, struct xp_probe_spec *spec)
{
	text += *text == '%';
	text = xp_skip_prefix(text, XP_MARKER_PREFIX) ?: text;
	const size_t length = strcspn(text, "@");
	const char *colon = memchr(text, ':', length), *name = colon ? colon + 1 : text;

	spec->provider = colon ? xp_strndup(text, (size_t)(colon - text)) : xp_strdup("*");
	spec->function = xp_strndup(name, length - (size_t)(name - text));
	spec->file = text[length] ? xp_strdup(text + length + 1) : NULL;
	return *spec->function ? NULL : xp_error_new("a marker is sdt_PROVIDER:NAME");
}

static bool is_marker(const char *text)
{
	const char *colon = strchr(text, ':');

	return *text == '%' || (xp_skip_prefix(text, XP_MARKER_PREFIX) && colon &&
				colon[1] != ':' && !isdigit((unsigned char)colon[1]));
}

static struct xp_error *parse_part(char mark, const char *value, struct xp_probe_spec *spec)
{
	if (mark == ';')
		return xp_error_remedy(xp_error_new("xperf does not find a line by its text"),
				       "-L numbers the lines; give one as FUNCTION:LINE");
	if (mark == '@' && *value)
		xp_replace_string(&spec->file, xp_strdup(value));
	else if (mark == '%' && !strcmp(value, "return"))
		spec->returns = true;
	else if (mark == '@' || mark == '%')
		return xp_error_new("expected %s", mark == '@' ? "a source file" : "%return");
	else if (!xp_parse_u64(value + (*value == '+'), mark == ':' ? &spec->line : &spec->offset))
		return xp_error_new("expected %s", mark == ':' ? "a line number" : "an offset");
	return NULL;
}

/* Go's functions have dots too. */
static bool is_source_file(const char *name)
{
	static const char *const endings[] = { ".c", ".h",   ".cc", ".cpp", ".cxx", ".hh", ".hpp",
					       ".C", ".inc", ".rs", ".go",  ".S",   ".zig" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(endings); i++)
		if (xp_has_suffix(name, endings[i]))
			return true;
	return false;
}

static struct xp_error *parse_point(const char *whole, size_t start, const char *text,
				    struct xp_probe_spec *spec)
{
	static const char marks[] = ":;+@%";
	size_t at = find_outside_name(text, marks);

	spec->function = xp_strndup(text, at);
	if (!at)
		return xp_error_at(xp_error_new("expected a function or a source file"), whole,
				   start);
	while (text[at]) {
		const char mark = text[at++];
		const size_t sign = mark == ':' && text[at] == '+';
		const size_t length = sign + strcspn(text + at + sign, mark == '@' ? ":;%" : marks);
		XP_AUTO_FREE char *value = xp_strndup(text + at, length);

		XP_TRY(xp_error_at(parse_part(mark, value, spec), whole, start + at));
		at += length;
	}
	spec->has_address = xp_parse_u64(spec->function, &spec->address);
	if (spec->has_address) {
		spec->address += spec->offset;
		spec->offset = 0;
		free(XP_TAKE(spec->function));
	} else if (!spec->file && is_source_file(spec->function) && !spec->returns) {
		spec->file = XP_TAKE(spec->function);
	}
	if (!!spec->line + !!spec->offset + spec->returns > 1 || (spec->offset && spec->file) ||
	    (spec->has_address && (spec->line || spec->file)))
		return xp_error_new("'%s': give only one of a line, an offset and %%return", text);
	return NULL;
}

void xp_probe_spec_add_arguments(struct xp_probe_spec *spec, const char *text)
{
	for (size_t length; *(text += strspn(text, BLANKS)); text += length) {
		length = strcspn(text, BLANKS);
		xp_vec_push(&spec->arguments, xp_strndup(text, length));
	}
}

struct xp_error *xp_probe_spec_parse(const char *text, struct xp_probe_spec *spec)
{
	size_t start = strspn(text, BLANKS);
	const size_t end = start + find_outside_name(text + start, BLANKS);
	const size_t named = start + strcspn(text + start, "=;+@%");

	if (named < end && text[named] == '=') {
		XP_TRY(parse_names(text + start, named - start, spec));
		start = named + 1;
	}
	XP_AUTO_FREE char *point = xp_strndup(text + start, end - start);

	xp_probe_spec_add_arguments(spec, text + end);
	return is_marker(point) ? parse_marker(point, spec) : parse_point(text, start, point, spec);
}

void xp_probe_spec_deinit(struct xp_probe_spec *spec)
{
	free(spec->group);
	free(spec->event);
	free(spec->provider);
	free(spec->function);
	free(spec->file);
	xp_strings_deinit(&spec->arguments);
}

bool xp_probe_spec_names_variables(const struct xp_probe_spec *spec)
{
	XP_VEC_FOREACH(text, &spec->arguments) {
		XP_AUTO(xp_argument_deinit) struct xp_argument argument = xp_argument_split(*text);

		if (!xp_argument_is_raw(&argument))
			return true;
	}
	return false;
}
