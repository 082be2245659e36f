#include "view/filters.h"

#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/system/cpus.h"

enum {
	LARGEST_NAME_LIST = 64 << 20
};

const struct xp_keywords xp_percentage_bases = { "a base for shares",
						 { { "relative", true }, { "absolute", false } } };

void xp_filter_options_deinit(struct xp_filter_options *filters)
{
	xp_strings_deinit(&filters->comms);
	xp_strings_deinit(&filters->dsos);
	xp_strings_deinit(&filters->symbols);
	xp_strings_deinit(&filters->pids);
	xp_strings_deinit(&filters->tids);
	xp_strings_deinit(&filters->hosts);
}

static struct xp_error *read_names(const char *path, struct xp_strings *names)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_TRY(xp_read_text_file(path, LARGEST_NAME_LIST, &text));
	xp_strings_split(names, text.data ? xp_trim(text.data) : "", '\n');
	return NULL;
}

/* The length of the first name. A comma inside brackets belongs to a C++, Rust or Go name. */
static size_t name_length(const char *list)
{
	size_t length = 0, depth = 0;

	for (; list[length] && (depth || list[length] != ','); length++) {
		if (strchr("<([", list[length]) && strpbrk(list + length, ">)]"))
			depth++;
		else if (depth && strchr(">)]", list[length]))
			depth--;
	}
	return length;
}

struct xp_error *xp_filter_parse_names(const struct xp_option *option, const char *value)
{
	struct xp_strings *names = option->target;

	do {
		const size_t length = name_length(value);
		XP_AUTO_FREE char *name = xp_strndup(value, length);
		const char *path = xp_skip_prefix(name, "file://");

		if (path)
			XP_TRY(read_names(path, names));
		else
			xp_vec_push(names, xp_strdup(xp_trim(name)));
		value += length;
	} while (*value++);
	return NULL;
}

static struct xp_error *check_number(const char *text)
{
	int64_t number;

	if (xp_parse_i64(text, &number))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is not a number", text),
			       "give ids as numbers; --comms chooses by name");
}

struct xp_error *xp_filter_parse_ids(const struct xp_option *option, const char *value)
{
	struct xp_strings *ids = option->target;

	xp_strings_split(ids, value, ',');
	XP_VEC_FOREACH(id, ids)
		XP_TRY(check_number(*id));
	return NULL;
}

static void add_list(struct xp_query *query, const char *key, const struct xp_strings *values)
{
	if (!values->count)
		return;
	struct xp_filter *filter = xp_query_add_filter(query, key);

	XP_VEC_FOREACH(value, values) {
		/* Rows name an object without its directory. */
		const char *label = strcmp(key, "dso") ? *value : xp_path_basename(*value);

		xp_vec_push(&filter->values, xp_strdup(label));
	}
}

static void add_one(struct xp_query *query, const char *key, const char *value, enum xp_match match)
{
	if (!value)
		return;
	struct xp_filter *filter = xp_query_add_filter(query, key);

	filter->match = match;
	xp_vec_push(&filter->values, xp_strdup(value));
}

static struct xp_error *add_cpus(struct xp_query *query, const char *list)
{
	XP_AUTO_VEC struct xp_cpus cpus = { 0 };

	XP_TRY(xp_error_context(xp_cpus_parse(list, &cpus), "--cpu"));
	struct xp_filter *filter = xp_query_add_filter(query, "cpu");

	filter->narrows_total = true;
	XP_VEC_FOREACH(cpu, &cpus)
		xp_vec_push(&filter->values, xp_format("%d", *cpu));
	return NULL;
}

struct xp_error *xp_filter_options_apply(const struct xp_filter_options *filters,
					 struct xp_query *query)
{
	query->relative = filters->relative;
	query->hide_unnamed = filters->hide_unnamed;
	add_list(query, "comm", &filters->comms);
	add_list(query, "dso", &filters->dsos);
	add_list(query, "sym", &filters->symbols);
	add_list(query, "pid", &filters->pids);
	add_list(query, "tid", &filters->tids);
	add_list(query, "host", &filters->hosts);
	add_one(query, "sym", filters->symbol_part, XP_MATCH_PART);
	if (filters->socket)
		XP_TRY(xp_error_context(check_number(filters->socket), "--socket-filter"));
	add_one(query, "socket", filters->socket, XP_MATCH_WHOLE);
	return filters->cpus ? add_cpus(query, filters->cpus) : NULL;
}

void xp_describe_option(const char *name, const char *value, struct xp_buf *out)
{
	if (value)
		xp_buf_printf(out, strpbrk(value, " <>()[]*&|;$!") ? " --%s '%s'" : " --%s %s",
			      name, value);
}

static void describe_list(const char *name, const struct xp_strings *values, struct xp_buf *out)
{
	const size_t most = 10;
	XP_AUTO_BUF struct xp_buf list = { 0 };

	for (size_t i = 0; i < XP_MIN(values->count, most); i++)
		xp_buf_printf(&list, "%s%s", i ? "," : "", values->items[i]);
	xp_describe_option(name, values->count ? xp_buf_text(&list) : NULL, out);
	if (values->count > most)
		xp_buf_printf(out, " (and %zu more)", values->count - most);
}

void xp_filter_options_describe(const struct xp_filter_options *filters, struct xp_buf *out)
{
	describe_list("comms", &filters->comms, out);
	describe_list("dsos", &filters->dsos, out);
	describe_list("symbols", &filters->symbols, out);
	describe_list("pid", &filters->pids, out);
	describe_list("tid", &filters->tids, out);
	describe_list("hosts", &filters->hosts, out);
	xp_describe_option("symbol-filter", filters->symbol_part, out);
	xp_describe_option("cpu", filters->cpus, out);
	xp_describe_option("socket-filter", filters->socket, out);
	xp_buf_puts(out, filters->hide_unnamed ? " --hide-unresolved" : "");
	xp_describe_option("percentage", filters->relative ? "relative" : NULL, out);
}
