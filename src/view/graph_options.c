#include "view/graph_options.h"

#include "xperf/base/text.h"

static const double default_threshold = 0.5;

/* Any start of a word will do, and the first that fits wins. */
static struct xp_error *take_word(struct xp_call_graph_options *graphs, const char *typed)
{
	const struct {
		const char *word;
		void *target; /* an enum */
		int choice;
	} words[] = {
		{ "graph", &graphs->style, XP_GRAPH_TREE },
		{ "flat", &graphs->style, XP_GRAPH_FLAT },
		{ "fractal", &graphs->style, XP_GRAPH_FRACTAL },
		{ "folded", &graphs->style, XP_GRAPH_FOLDED },
		{ "none", &graphs->style, XP_GRAPH_NONE },
		{ "caller", &graphs->callers_first, XP_CHOSEN_YES },
		{ "callee", &graphs->callers_first, XP_CHOSEN_NO },
		{ "function", &graphs->unit, XP_CALLS_BY_FUNCTION },
		{ "address", &graphs->unit, XP_CALLS_BY_ADDRESS },
		{ "srcline", &graphs->unit, XP_CALLS_BY_LINE },
		{ "percent", &graphs->value, XP_GRAPH_PERCENT },
		{ "period", &graphs->value, XP_GRAPH_PERIOD },
		{ "count", &graphs->value, XP_GRAPH_COUNT },
	};
	struct xp_suggestion suggestion = xp_suggestion_for(typed);

	for (size_t i = 0; i < XP_ARRAY_SIZE(words); i++) {
		xp_suggestion_offer(&suggestion, words[i].word);
		if (!xp_skip_prefix(words[i].word, typed))
			continue;
		*(int *)words[i].target = words[i].choice;
		return NULL;
	}
	struct xp_error *error = xp_error_new("'%s' does not describe a call graph", typed);

	return suggestion.best ? xp_error_remedy(error, "did you mean '%s'?", suggestion.best)
			       : xp_error_remedy(error, "write a list such as graph,0.5,caller");
}

/* The first number is the threshold, and the second the limit. */
static struct xp_error *take_number(struct xp_call_graph_options *graphs, const char *text,
				    double number, bool is_first)
{
	if (is_first && number >= 0 && number <= 100) {
		graphs->threshold = number;
		graphs->has_threshold = true;
		return NULL;
	}
	if (!is_first && xp_parse_u64(text, &graphs->print_limit))
		return NULL;
	return xp_error_remedy(xp_error_new("'%s' is out of range", text),
			       "give a threshold from 0 to 100, then a whole number of chains");
}

struct xp_error *xp_graph_parse_spec(const struct xp_option *option, const char *value)
{
	struct xp_call_graph_options *graphs = option->target;
	XP_AUTO_STRINGS struct xp_strings parts = { 0 };
	size_t numbers = 0;

	graphs->asked = true;
	xp_strings_split(&parts, value ? value : "", ',');
	XP_VEC_FOREACH(part, &parts) {
		double number;

		if (xp_parse_double(*part, &number))
			XP_TRY(take_number(graphs, *part, number, !numbers++));
		else if (**part)
			XP_TRY(take_word(graphs, *part));
	}
	return NULL;
}

struct xp_error *xp_call_graph_options_apply(const struct xp_call_graph_options *graphs,
					     bool children_by_default, struct xp_query *query)
{
	query->children =
		graphs->children ? graphs->children == XP_CHOSEN_YES : children_by_default;
	query->no_inline = graphs->no_inline;
	query->call_unit = graphs->unit;
	if (graphs->exclude_other) {
		struct xp_filter *filter = xp_query_add_filter(query, "parent");

		filter->match = XP_MATCH_NONE;
		xp_vec_push(&filter->values, xp_strdup(XP_NO_PARENT));
	}
	return graphs->parent
		       ? xp_error_context(xp_query_set_parents(query, graphs->parent), "--parent")
		       : NULL;
}

struct xp_graph_options xp_graph_options_of(const struct xp_call_graph_options *graphs,
					    const struct xp_query *query)
{
	return (struct xp_graph_options){
		.callers_first = graphs->callers_first ? graphs->callers_first == XP_CHOSEN_YES
						       : query->children,
		.relative = graphs->style == XP_GRAPH_FRACTAL,
		.threshold = graphs->has_threshold
				     ? graphs->threshold
				     : XP_MAX(default_threshold, query->percent_limit),
	};
}
