
#include "parser.h"
#include "xperf/base/text.h"

enum value_kind {
	FLAG,
	NUMBER,
	TEXT
};

struct common_term {
	const char *name;
	enum value_kind takes;
	uint32_t word;
	struct xp_error *(*apply)(const struct common_term *term, const char *text, uint64_t number,
				  struct xp_evsel *evsel);
};

#define SETTER(name)                                                                         \
	static struct xp_error *name(__attribute__((unused)) const struct common_term *term, \
				     __attribute__((unused)) const char *text,               \
				     __attribute__((unused)) uint64_t number,                \
				     struct xp_evsel *evsel)

uint64_t *xp_attr_word(struct xp_attr *attr, uint32_t word)
{
	uint64_t *const words[XP_ATTR_CONFIG_WORDS] = { &attr->config, &attr->config1,
							&attr->config2, &attr->config3,
							&attr->config4 };

	return words[word];
}

SETTER(set_config)
{
	if (evsel->probe && term->word == 1)
		return xp_error_new("a probe keeps its target in config1");
	*xp_attr_word(&evsel->attr, term->word) |= number;
	return NULL;
}

SETTER(set_name)
{
	xp_replace_string(&evsel->name, xp_strdup(text));
	return NULL;
}

SETTER(set_period)
{
	evsel->sampling.period = number;
	evsel->sampling.frequency = 0;
	return NULL;
}

SETTER(set_frequency)
{
	evsel->sampling.frequency = number;
	evsel->sampling.period = 0;
	return NULL;
}

SETTER(set_call_graph)
{
	static const char *const modes[] = { "fp", "unwind", "dwarf", "lbr", "no" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(modes); i++) {
		if (!strcmp(text, modes[i])) {
			xp_replace_string(&evsel->sampling.call_graph, xp_strdup(text));
			return NULL;
		}
	}
	return xp_error_new("call-graph takes fp, unwind, dwarf, lbr or no");
}

SETTER(set_stack_size)
{
	evsel->sampling.stack_size = number;
	return number > UINT16_MAX ? xp_error_new("stack-size takes 0 to %d", UINT16_MAX) : NULL;
}

SETTER(set_max_stack)
{
	evsel->sampling.max_stack = number;
	return number > UINT16_MAX ? xp_error_new("max-stack takes 0 to %d", UINT16_MAX) : NULL;
}

SETTER(set_time)
{
	evsel->sampling.no_time = !number;
	return NULL;
}

SETTER(set_inherit)
{
	evsel->sampling.inherit = number;
	evsel->sampling.no_inherit = !number;
	return NULL;
}

SETTER(set_no_inherit)
{
	return set_inherit(term, text, !number, evsel);
}

static const struct common_term common_terms[] = {
	{ "name", TEXT, 0, set_name },
	{ "period", NUMBER, 0, set_period },
	{ "freq", NUMBER, 0, set_frequency },
	{ "call-graph", TEXT, 0, set_call_graph },
	{ "stack-size", NUMBER, 0, set_stack_size },
	{ "max-stack", NUMBER, 0, set_max_stack },
	{ "time", FLAG, 0, set_time },
	{ "inherit", FLAG, 0, set_inherit },
	{ "no-inherit", FLAG, 0, set_no_inherit },
	{ "config", NUMBER, 0, set_config },
	{ "config1", NUMBER, 1, set_config },
	{ "config2", NUMBER, 2, set_config },
	{ "config3", NUMBER, 3, set_config },
	{ "config4", NUMBER, 4, set_config },
};

static const struct common_term *find_common(const char *name)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(common_terms); i++)
		if (!strcmp(name, common_terms[i].name))
			return &common_terms[i];
	return NULL;
}

bool xp_term_is_common(const struct xp_term *term)
{
	return find_common(term->name);
}

struct xp_error *xp_term_number(const char *text, const struct xp_term *term, uint64_t *out)
{
	*out = 1;
	if (!term->value || xp_parse_u64(term->value, out))
		return NULL;
	return xp_error_at(
		xp_error_new("%s takes a decimal or 0x number of at most 64 bits, not '%s'",
			     term->name, term->value),
		text, term->value_offset);
}

struct xp_error *xp_term_apply_common(const char *text, const struct xp_term *term,
				      struct xp_evsel *evsel)
{
	const struct common_term *common = find_common(term->name);
	uint64_t number = 0;

	if (!common)
		return xp_term_unknown(text, term, &(struct xp_strings){ 0 });
	if (!term->value && common->takes != FLAG)
		return xp_error_at(xp_error_new("%s needs a value", term->name), text,
				   term->name_offset);
	if (common->takes != TEXT)
		XP_TRY(xp_term_number(text, term, &number));
	return xp_error_at(common->apply(common, term->value, number, evsel), text,
			   term->value_offset);
}

static void offer(const char *name, struct xp_suggestion *nearest, struct xp_buf *known)
{
	xp_suggestion_offer(nearest, name);
	xp_buf_printf(known, "%s%s", known->size ? ", " : "", name);
}

struct xp_error *xp_term_unknown(const char *text, const struct xp_term *term,
				 const struct xp_strings *own)
{
	struct xp_error *error =
		xp_error_at(xp_error_new("unknown term '%s'", term->name), text, term->name_offset);
	struct xp_suggestion nearest = xp_suggestion_for(term->name);
	XP_AUTO_BUF struct xp_buf known = { 0 };

	XP_VEC_FOREACH(name, own)
		offer(*name, &nearest, &known);
	for (size_t i = 0; i < XP_ARRAY_SIZE(common_terms); i++)
		offer(common_terms[i].name, &nearest, &known);
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'? The terms are %s", nearest.best,
				       known.data);
	return xp_error_remedy(error, "the terms are %s", known.data);
}
