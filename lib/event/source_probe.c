/* uprobe:PATH:SYMBOL[+OFFSET], kprobe:SYMBOL[+OFFSET], the same for returns, and SDT markers. */
#include <ctype.h>

#include "parser.h"
#include "probe_head.h"
#include "xperf/base/text.h"
#include "xperf/event/tracepoints.h"
#include "xperf/probe/files.h"
#include "xperf/symbol/symbolizer.h"
#include "xperf/system/sysfs.h"

#define BLANKS " \t\r\n"
#define ENDS_SYMBOL ",{}/:" BLANKS

static const struct probe_kind {
	const char *prefix;
	bool user, on_return;
} kinds[] = {
	{ "uprobe:", true, false },
	{ "uretprobe:", true, true },
	{ "kprobe:", false, false },
	{ "kretprobe:", false, true },
};

static const struct probe_kind *kind_of(const char *text)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(kinds); i++)
		if (xp_skip_prefix(text, kinds[i].prefix))
			return &kinds[i];
	return NULL;
}

/* As in Go's net/http.Get. No term has a dot in its name. */
static bool is_package_path(const char *slash)
{
	return *slash == '/' && slash[1] != '/' && slash[strcspn(slash, ".=,{}:" BLANKS)] == '.';
}

/* Within the brackets of a C++ name, and at "::", nothing ends it. */
static size_t symbol_length(const char *text)
{
	size_t length = 0, depth = 0;

	for (; text[length]; length++) {
		if (text[length] == ':' && text[length + 1] == ':')
			length++;
		else if (strchr("(<", text[length]))
			depth++;
		else if (depth && strchr(")>", text[length]))
			depth--;
		else if (!depth && strchr(ENDS_SYMBOL, text[length]) &&
			 !is_package_path(text + length))
			break;
	}
	return length;
}

/* They run up to the next event or the terms. A bit field's type has a slash before a digit. */
static size_t arguments_length(const char *text)
{
	size_t length = 0, end = 0;

	if (!*text || !strchr(BLANKS, *text))
		return 0;
	for (; text[length] && !strchr(",{}", text[length]); length++) {
		if (text[length] == '/' && !isdigit((unsigned char)text[length + 1]))
			break;
		if (!strchr(BLANKS, text[length]))
			end = length + 1;
	}
	return end;
}

/* sdt_PROVIDER:NAME[@PATH] */
static size_t marker_length(const char *text)
{
	size_t length = strcspn(text, ENDS_SYMBOL);

	if (!xp_skip_prefix(text, XP_MARKER_PREFIX) || text[length] != ':')
		return 0;
	length += 1 + strcspn(text + length + 1, "@" ENDS_SYMBOL);
	return length + (text[length] == '@' ? strcspn(text + length, ",{}:" BLANKS) : 0);
}

size_t xp_probe_head(const char *text)
{
	const struct probe_kind *kind = kind_of(text);
	size_t length = kind ? strlen(kind->prefix) : marker_length(text);

	if (kind && kind->user) {
		length += strcspn(text + length, ":");
		length += text[length] == ':';
	}
	if (kind)
		length += symbol_length(text + length);
	return length ? length + arguments_length(text + length) : 0;
}

/* SYMBOL[+OFFSET] or ADDRESS */
static void split_offset(const char *text, struct xp_probe_spec *spec)
{
	const char *plus = strrchr(text, '+');

	spec->has_address = xp_parse_u64(text, &spec->address);
	if (spec->has_address)
		return;
	spec->function = plus && xp_parse_u64(plus + 1, &spec->offset)
				 ? xp_strndup(text, (size_t)(plus - text))
				 : xp_strdup(text);
}

struct xp_error *xp_probe_head_parse(const char *text, struct xp_probe_head *head)
{
	const struct probe_kind *kind = kind_of(text);

	if (!kind) {
		XP_TRY(xp_probe_spec_parse(text, &head->spec));
		head->file = XP_TAKE(head->spec.file);
		return head->spec.provider ? NULL : xp_error_new("a marker is sdt_PROVIDER:NAME");
	}
	head->spec.returns = kind->on_return;
	head->symbol_at = head->file_at = strlen(kind->prefix);
	if (kind->user) {
		head->file = xp_strndup(text + head->file_at, strcspn(text + head->file_at, ":"));
		head->symbol_at += strlen(head->file);
		head->symbol_at += text[head->symbol_at] == ':';
	}
	const char *rest = text + head->symbol_at;
	XP_AUTO_FREE char *symbol = xp_strndup(rest, symbol_length(rest));

	if (!*symbol || (head->file && !*head->file))
		return xp_error_new(kind->user ? "a uprobe is uprobe:PATH:SYMBOL"
					       : "a kprobe is kprobe:SYMBOL");
	split_offset(symbol, &head->spec);
	xp_probe_spec_add_arguments(&head->spec, rest + strlen(symbol));
	return NULL;
}

void xp_probe_head_deinit(struct xp_probe_head *head)
{
	xp_probe_spec_deinit(&head->spec);
	free(head->file);
}

struct xp_error *xp_probe_aim(const struct xp_probe_spec *spec, char *path, struct xp_evsel *evsel)
{
	uint64_t start = spec->address;

	evsel->probe = path;
	evsel->attr.config1 = (uintptr_t)path;
	if (spec->function)
		XP_TRY(xp_function_offset(path, spec->function, &start));
	evsel->attr.probe_offset = start + spec->offset;
	return NULL;
}

/* A short name waits until the target is known. */
static struct xp_error *aim_at_user(const struct xp_parser *parser,
				    const struct xp_probe_head *head, struct xp_evsel *evsel)
{
	const char *text = parser->spec->head;
	char *path;

	if (!xp_probe_is_path(head->file))
		return NULL;
	XP_TRY(xp_parser_in_head(
		parser, text + head->file_at,
		xp_probe_find_file(head->file, &(struct xp_probe_scope){ 0 }, NULL, &path)));
	return xp_parser_in_head(parser, text + head->symbol_at,
				 xp_probe_aim(&head->spec, path, evsel));
}

static struct xp_error *set_return_bit(struct xp_pmu *pmu, struct xp_attr *attr)
{
	const struct xp_pmu_term *term = xp_pmu_terms_find(xp_pmu_terms(pmu), "retprobe");

	if (!term)
		return xp_error_new("this kernel's %s PMU cannot probe returns", pmu->name);
	*xp_attr_word(attr, term->word) |= term->mask;
	return NULL;
}

/* A marker that `xperf probe` has defined is a tracepoint like any other. */
static bool is_defined(const char *text)
{
	XP_AUTO(xp_tracepoints_deinit) struct xp_tracepoints found = { 0 };
	XP_AUTO_FREE char *system = xp_strndup(text, strcspn(text, ":")), *tracefs = NULL;

	return xp_succeeded(xp_tracefs_find_mounted(&tracefs)) &&
	       xp_succeeded(
		       xp_tracepoints_match(tracefs, system, text + strlen(system) + 1, &found)) &&
	       found.count;
}

struct xp_error *xp_event_source_probe(struct xp_parser *parser)
{
	XP_AUTO(xp_probe_head_deinit) struct xp_probe_head head = { 0 };
	const char *text = parser->spec->head;
	const struct probe_kind *kind = kind_of(text);

	if (!kind && (!marker_length(text) || is_defined(text)))
		return NULL;
	const char *name = !kind || kind->user ? "uprobe" : "kprobe";
	struct xp_pmu *pmu = xp_pmus_find(&parser->list->pmus, name);

	if (!pmu)
		return xp_absent(xp_error_remedy(xp_error_new("this kernel has no %s PMU", name),
						 "it must be built with CONFIG_%cPROBE_EVENTS",
						 toupper(*name)));
	struct xp_error *error = xp_probe_head_parse(text, &head);

	XP_TRY(xp_parser_in_head(parser, text + head.file_at, error));
	struct xp_evsel *evsel = xp_parser_add(parser, kind ? pmu : NULL,
					       kind ? pmu->type : PERF_TYPE_TRACEPOINT, 0);

	evsel->probe_head = xp_strdup(text);
	evsel->sampling.default_period = 1;
	if (!kind)
		return NULL;
	if (kind->user) {
		XP_TRY(aim_at_user(parser, &head, evsel));
	} else {
		evsel->probe = XP_TAKE(head.spec.function);
		evsel->attr.config1 = (uintptr_t)evsel->probe;
		evsel->attr.probe_offset = head.spec.address + head.spec.offset;
	}
	return kind->on_return ? set_return_bit(pmu, &evsel->attr) : NULL;
}
