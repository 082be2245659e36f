/* The terms that every event takes. */
#include <fnmatch.h>

#include "parser.h"
#include "xperf/base/text.h"

/* In the order in which messages list them. */
enum common_term {
	NAME,
	PERIOD,
	FREQUENCY,
	CALL_GRAPH,
	STACK_SIZE,
	MAX_STACK,
	TIME,
	INHERIT,
	NO_INHERIT,
	PERCORE,
	CONFIG, /* and one more for each further word */
	COMMON_TERMS = CONFIG + XP_ATTR_CONFIG_WORDS
};

static const char *const common_names[COMMON_TERMS] = { "name",	      "period",	    "freq",
							"call-graph", "stack-size", "max-stack",
							"time",	      "inherit",    "no-inherit",
							"percore",    "config",	    "config1",
							"config2",    "config3",    "config4" };

uint64_t *xp_attr_word(struct xp_attr *attr, uint32_t word)
{
	uint64_t *const words[XP_ATTR_CONFIG_WORDS] = { &attr->config, &attr->config1,
							&attr->config2, &attr->config3,
							&attr->config4 };

	return words[word];
}

/* COMMON_TERMS if there is none. */
static enum common_term find_common(const char *name)
{
	enum common_term term = 0;

	while (term < COMMON_TERMS && strcmp(name, common_names[term]) != 0)
		term++;
	return term;
}

static struct xp_error *set_call_graph(const char *mode, struct xp_sampling_terms *sampling)
{
	if (fnmatch("@(fp|unwind|dwarf|lbr|no)", mode, FNM_EXTMATCH))
		return xp_error_new("call-graph takes fp, unwind, dwarf, lbr or no");
	xp_replace_string(&sampling->call_graph, xp_strdup(mode));
	return NULL;
}

static struct xp_error *set_common(enum common_term term, const char *text, uint64_t number,
				   struct xp_evsel *evsel)
{
	struct xp_sampling_terms *sampling = &evsel->sampling;

	switch (term) {
	case NAME:
		xp_replace_string(&evsel->name, xp_strdup(text));
		return NULL;
	case CALL_GRAPH:
		return set_call_graph(text, sampling);
	case PERIOD:
	case FREQUENCY:
		sampling->period = term == PERIOD ? number : 0;
		sampling->frequency = term == FREQUENCY ? number : 0;
		return NULL;
	case STACK_SIZE:
	case MAX_STACK:
		if (number > UINT16_MAX)
			return xp_error_new("%s takes 0 to %d", common_names[term], UINT16_MAX);
		*(term == STACK_SIZE ? &sampling->stack_size : &sampling->max_stack) = number;
		return NULL;
	case TIME:
		sampling->no_time = !number;
		return NULL;
	case PERCORE:
		evsel->percore = number;
		return NULL;
	case INHERIT:
	case NO_INHERIT:
		sampling->inherit = term == INHERIT ? number : !number;
		sampling->no_inherit = !sampling->inherit;
		return NULL;
	default:
		if (evsel->probe_head && term == CONFIG + 1)
			return xp_error_new("a probe keeps its target in config1");
		*xp_attr_word(&evsel->attr, term - CONFIG) |= number;
		return NULL;
	}
}

bool xp_term_is_common(const struct xp_term *term)
{
	return find_common(term->name) != COMMON_TERMS;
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
	const enum common_term common = find_common(term->name);
	const bool is_flag =
		common == TIME || common == INHERIT || common == NO_INHERIT || common == PERCORE;
	uint64_t number = 0;

	if (common == COMMON_TERMS)
		return xp_term_unknown(text, term, &(struct xp_strings){ 0 });
	if (!term->value && !is_flag)
		return xp_error_at(xp_error_new("%s needs a value", term->name), text,
				   term->name_offset);
	if (common != NAME && common != CALL_GRAPH)
		XP_TRY(xp_term_number(text, term, &number));
	return xp_error_at(set_common(common, term->value, number, evsel), text,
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
	for (size_t i = 0; i < COMMON_TERMS; i++)
		offer(common_names[i], &nearest, &known);
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'? The terms are %s", nearest.best,
				       known.data);
	return xp_error_remedy(error, "the terms are %s", known.data);
}
