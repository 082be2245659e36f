#include "cmd/trace/spans.h"

#include "xperf/base/text.h"
#include "xperf/event/probes.h"
#include "xperf/probe/spec.h"

size_t xp_trace_item_length(const char *text)
{
	size_t length = xp_probe_head(text);
	bool in_terms = false, in_group = false;

	for (; text[length] && (text[length] != ',' || in_terms || in_group); length++) {
		in_terms ^= text[length] == '/';
		in_group = text[length] == '{' || (in_group && text[length] != '}');
	}
	return length;
}

/* Takes over the strings. */
static void add_span(struct xp_span_list *spans, struct xp_span span)
{
	XP_VEC_FOREACH(other, spans) {
		if (!strcmp(other->begin, span.begin) && !strcmp(other->end, span.end)) {
			free(span.name);
			free(span.begin);
			free(span.end);
			return;
		}
	}
	xp_vec_push(spans, span);
}

/* [PATH:]SYMBOL [ARGUMENT...]. What names $retval is fetched at the return. */
struct xp_error *xp_option_parse_function(const struct xp_option *option, const char *value)
{
	XP_AUTO_PROBE_SPEC struct xp_probe_spec words = { 0 };
	XP_AUTO_BUF struct xp_buf entry = { 0 }, leave = { 0 };

	xp_probe_spec_add_arguments(&words, value);
	if (!words.arguments.count)
		return xp_error_new("a function is PATH:SYMBOL, or a SYMBOL of the kernel");
	const char *name = *words.arguments.items, *colon = strchr(name, ':');
	const char kind = colon ? 'u' : 'k';

	if (colon && colon[1] == ':')
		return xp_error_new("'%s' needs its program or library, as in PATH:%s", name, name);
	xp_buf_printf(&entry, "%cprobe:%s", kind, name);
	xp_buf_printf(&leave, "%cretprobe:%s", kind, name);
	for (size_t i = 1; i < words.arguments.count; i++)
		xp_buf_printf(strstr(words.arguments.items[i], "$retval") ? &leave : &entry, " %s",
			      words.arguments.items[i]);
	if (xp_probe_head(entry.data) != entry.size)
		return xp_error_remedy(xp_error_new("'%s' is not one function", value),
				       "give --function for each, as PATH:SYMBOL");
	const char *slash = colon ? memrchr(name, '/', (size_t)(colon - name)) : NULL;

	add_span(option->target,
		 (struct xp_span){ xp_strdup(slash ? slash + 1 : name), xp_buf_take(&entry),
				   xp_buf_take(&leave), true });
	return NULL;
}

struct xp_error *xp_option_parse_span(const struct xp_option *option, const char *value)
{
	const size_t length = xp_trace_item_length(value);
	const char *end = value + length + (value[length] == ',');

	end += strspn(end, " ");
	if (!length || !*end || end[xp_trace_item_length(end)] || strchr(value, '{'))
		return xp_error_new("a span is two events, BEGIN,END");
	add_span(option->target, (struct xp_span){ xp_strdup(value), xp_strndup(value, length),
						   xp_strdup(end), false });
	return NULL;
}

void xp_span_list_deinit(struct xp_span_list *spans)
{
	XP_VEC_FOREACH(span, spans) {
		free(span->name);
		free(span->begin);
		free(span->end);
	}
	xp_vec_deinit(spans);
}

static struct xp_error *add_event(struct xp_event_options *events, const struct xp_span *span,
				  const char *name, bool takes_stacks)
{
	struct xp_evlist *list = &events->list;
	size_t at = 0;

	while (at < list->count && !xp_trace_name_fits(list->items[at]->name, name))
		at++;
	if (at == list->count) {
		XP_TRY(xp_evlist_parse(list, name, events->notices));
		if (list->count != at + 1)
			return xp_error_new("'%s' is not a single event", name);
	}
	struct xp_evsel *evsel = list->items[at];

	evsel->probe_is_paired |= span->is_function;
	if (!takes_stacks && !evsel->sampling.call_graph)
		evsel->sampling.call_graph = xp_strdup("no");
	return NULL;
}

struct xp_error *xp_trace_add_span_events(const struct xp_span_list *spans,
					  struct xp_event_options *events)
{
	XP_VEC_FOREACH(span, spans) {
		bool also_ends = false;

		XP_VEC_FOREACH(other, spans)
			also_ends |= !strcmp(span->begin, other->end);
		/* Copying a stack at the begin would count towards the span. */
		XP_TRY(add_event(events, span, span->begin, also_ends));
		XP_TRY(add_event(events, span, span->end, true));
	}
	return NULL;
}
