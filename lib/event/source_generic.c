#include "parser.h"
#include "xperf/base/text.h"
#include "xperf/event/generic.h"

void xp_bind_generic(struct xp_parser *parser, const struct xp_pmu *core, struct xp_attr *attr)
{
	if (xp_pmus_cores(&parser->list->pmus)->count > 1)
		attr->config |= (uint64_t)core->type << 32;
}

static void add_for_each_core(struct xp_parser *parser, uint32_t type, uint64_t config)
{
	const struct xp_pmu_list *cores = xp_pmus_cores(&parser->list->pmus);

	if (!cores->count)
		xp_parser_add(parser, NULL, type, config);
	XP_VEC_FOREACH(core, cores) {
		struct xp_attr *attr = &xp_parser_add(parser, *core, type, config)->attr;

		if (type != PERF_TYPE_RAW)
			xp_bind_generic(parser, *core, attr);
		else if (cores->count > 1)
			attr->type = (*core)->type;
	}
}

static void add_tool_event(struct xp_parser *parser, enum xp_tool_event tool)
{
	struct xp_evsel *evsel = xp_evsel_create(XP_EVSEL_TOOL, parser->spec->text);

	evsel->tool = tool;
	xp_replace_string(&evsel->unit, xp_strdup("ns"));
	xp_vec_push(&parser->found, evsel);
}

struct xp_error *xp_event_source_generic(struct xp_parser *parser)
{
	struct xp_generic_event event;

	if (!xp_generic_find(parser->spec->head, &event))
		return NULL;
	/* A PMU may be called like a cache, as "node" is. */
	if (event.type == PERF_TYPE_HW_CACHE && parser->spec->has_terms &&
	    xp_pmus_find(&parser->list->pmus, parser->spec->head))
		return NULL;
	if (event.type == XP_TYPE_TOOL)
		add_tool_event(parser, event.config);
	else if (event.type == PERF_TYPE_SOFTWARE)
		xp_parser_add(parser, NULL, event.type, event.config);
	else
		add_for_each_core(parser, event.type, event.config);
	return NULL;
}

bool xp_raw_config(const char *name, uint64_t *config)
{
	if (name[0] != 'r')
		return false;
	XP_AUTO_FREE char *number =
		xp_format("%s%s", xp_skip_prefix(name, "r0x") ? "" : "0x", name + 1);

	return xp_parse_u64(number, config);
}

struct xp_error *xp_event_source_raw(struct xp_parser *parser)
{
	uint64_t config;

	if (xp_raw_config(parser->spec->head, &config))
		add_for_each_core(parser, PERF_TYPE_RAW, config);
	return NULL;
}
