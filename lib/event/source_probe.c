/*
 * uprobe:PATH:SYMBOL[+OFFSET] and kprobe:SYMBOL[+OFFSET], and the same for returns. Their PMUs
 * set a probe when the event is opened and remove it with the last descriptor.
 */
#include <errno.h>

#include "parser.h"
#include "xperf/base/text.h"
#include "xperf/symbol/symbolizer.h"

#define ENDS_SYMBOL ",{}/: \t\r\n"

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
		else if (!depth && strchr(ENDS_SYMBOL, text[length]))
			break;
	}
	return length;
}

size_t xp_probe_head(const char *text)
{
	const struct probe_kind *kind = kind_of(text);

	if (!kind)
		return 0;
	size_t length = strlen(kind->prefix);

	if (kind->user) {
		length += strcspn(text + length, ":");
		length += text[length] == ':';
	}
	return length + symbol_length(text + length);
}

/* SYMBOL[+OFFSET] or OFFSET. Returns the symbol, to be freed, or NULL. */
static char *split_offset(const char *text, uint64_t *offset)
{
	const char *plus = strrchr(text, '+');

	if (xp_parse_u64(text, offset))
		return NULL;
	if (plus && xp_parse_u64(plus + 1, offset))
		return xp_strndup(text, (size_t)(plus - text));
	return xp_strdup(text);
}

static struct xp_error *aim_at_user(const struct xp_parser *parser, const char *target,
				    struct xp_evsel *evsel)
{
	const char *colon = strchr(target, ':');

	if (!colon || colon == target || !colon[1])
		return xp_parser_in_head(parser, target,
					 xp_error_new("a uprobe is uprobe:PATH:SYMBOL"));
	XP_AUTO_FREE char *path = xp_strndup(target, (size_t)(colon - target));
	XP_AUTO_FREE char *symbol = split_offset(colon + 1, &evsel->attr.probe_offset);
	uint64_t start = 0;

	evsel->probe = realpath(path, NULL);
	if (!evsel->probe)
		return xp_parser_in_head(parser, target, xp_error_os(errno, "probing %s", path));
	if (symbol)
		XP_TRY(xp_parser_in_head(parser, colon + 1,
					 xp_function_offset(evsel->probe, symbol, &start)));
	evsel->attr.probe_offset += start;
	return NULL;
}

static struct xp_error *aim_at_kernel(const struct xp_parser *parser, const char *target,
				      struct xp_evsel *evsel)
{
	if (!*target)
		return xp_parser_in_head(parser, target, xp_error_new("a kprobe is kprobe:SYMBOL"));
	evsel->probe = split_offset(target, &evsel->attr.probe_offset);
	return NULL;
}

static struct xp_error *set_return_bit(struct xp_pmu *pmu, struct xp_attr *attr)
{
	const struct xp_pmu_term *term = xp_pmu_terms_find(xp_pmu_terms(pmu), "retprobe");

	if (!term)
		return xp_error_new("this kernel's %s PMU cannot probe returns", pmu->name);
	*xp_attr_word(attr, term->word) |= term->mask;
	return NULL;
}

struct xp_error *xp_event_source_probe(struct xp_parser *parser)
{
	const char *head = parser->spec->head;
	const struct probe_kind *kind = kind_of(head);

	if (!kind)
		return NULL;
	const char *name = kind->user ? "uprobe" : "kprobe";
	struct xp_pmu *pmu = xp_pmus_find(&parser->list->pmus, name);

	if (!pmu)
		return xp_absent(xp_error_remedy(xp_error_new("this kernel has no %s PMU", name),
						 "it must be built with CONFIG_%s_EVENTS",
						 kind->user ? "UPROBE" : "KPROBE"));
	struct xp_evsel *evsel = xp_parser_add(parser, pmu, pmu->type, 0);

	XP_TRY((kind->user ? aim_at_user : aim_at_kernel)(parser, head + strlen(kind->prefix),
							  evsel));
	evsel->attr.config1 = (uintptr_t)evsel->probe;
	evsel->sampling.default_period = 1;
	return kind->on_return ? set_return_bit(pmu, &evsel->attr) : NULL;
}
