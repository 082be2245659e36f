#include <ctype.h>
#include <math.h>

#include "node.h"
#include "xperf/base/text.h"

enum {
	MAX_NESTING = 200,
	/* No event has as many, and each one costs a look-up. */
	MAX_HYPHENS = 8,
};

struct parser {
	const char *text, *at;
	const struct xp_formula_scope *scope;
	struct xp_formula *formula;
	int nesting;
};

static struct xp_error *parse_conditional(struct parser *parser, uint32_t *out);

static struct xp_error *here(const struct parser *parser, struct xp_error *error)
{
	const size_t offset = (size_t)(parser->at - parser->text);

	return xp_error_at(xp_error_context(error, "column %zu", offset + 1), parser->text, offset);
}

static struct xp_error *add(struct parser *parser, struct xp_formula_node node, uint32_t *out)
{
	return here(parser, xp_formula_add(parser->formula, node, out));
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || (c && strchr("_.:@?\\", c));
}

static char peek(struct parser *parser)
{
	while (isspace((unsigned char)*parser->at))
		parser->at++;
	return *parser->at;
}

static bool take(struct parser *parser, char c)
{
	const bool found = peek(parser) == c;

	parser->at += found;
	return found;
}

static bool take_word(struct parser *parser, const char *word)
{
	peek(parser);
	const char *rest = xp_skip_prefix(parser->at, word);

	if (!rest || is_name_character(*rest))
		return false;
	parser->at = rest;
	return true;
}

static struct xp_error *expected(struct parser *parser, const char *what)
{
	const char next = peek(parser);
	struct xp_error *error = here(parser, xp_error_new("expected %s", what));

	if (next == '=' || next == '!')
		return xp_error_remedy(error, "formulas compare with < and > only, and spell the "
					      "event PMU/TERMS/ as PMU@TERMS@");
	if (take_word(parser, "if"))
		return xp_error_remedy(error, "put parentheses around 'A if CONDITION else B'");
	return error;
}

/* Between two @, as in cpu@event=0x3c,cmask=1@, nothing needs a backslash. */
static const char *end_of_name(const char *at)
{
	while (is_name_character(*at)) {
		const size_t terms = *at == '@' ? strcspn(at + 1, "@() \t\n") : 0;

		if (*at == '@' && at[terms + 1] == '@')
			at += terms + 2;
		else
			at += *at == '\\' && at[1] ? 2 : 1;
	}
	return at;
}

static char *unescape(const char *at, const char *end)
{
	struct xp_buf name = { 0 };

	for (; at < end; at++) {
		if (*at == '\\' && at + 1 < end)
			xp_buf_append(&name, ++at, 1);
		else
			xp_buf_append(&name, *at == '@' ? "/" : at, 1);
	}
	return xp_buf_take(&name);
}

/* Takes the longest run of hyphenated words that the scope knows, else the first word. */
static char *take_name(struct parser *parser)
{
	const struct xp_formula_scope *scope = parser->scope;
	const char *start = parser->at, *end = end_of_name(start);

	parser->at = end;
	for (int i = 0; i < MAX_HYPHENS && scope && scope->is_name; i++) {
		if (*end != '-' || !is_name_character(end[1]))
			break;
		end = end_of_name(end + 1);
		XP_AUTO_FREE char *longer = unescape(start, end);

		if (scope->is_name(scope->context, longer))
			parser->at = end;
	}
	return unescape(start, parser->at);
}

static struct xp_error *parse_name(struct parser *parser, enum xp_op op, enum xp_operand_kind kind,
				   uint32_t *out)
{
	if (!is_name_character(peek(parser)))
		return expected(parser, "a name");
	XP_AUTO_FREE char *name = take_name(parser);

	/* perf makes a copy of the metric for each chip, on POWER; elsewhere there is only 0. */
	for (char *at = name; op != XP_OP_CPUID && (at = strchr(at, '?'));)
		*at = '0';
	const uint32_t operand = xp_formula_intern(parser->formula, kind, name);

	if (strchr(name, '\n'))
		return here(parser, xp_error_new("a name cannot hold a line break"));
	return add(parser, (struct xp_formula_node){ .op = op, .operand = operand }, out);
}

static struct xp_error *expect(struct parser *parser, char c)
{
	return take(parser, c) ? NULL : expected(parser, (char[]){ '\'', c, '\'', 0 });
}

static struct xp_error *parse_arguments(struct parser *parser, enum xp_op op,
					enum xp_operand_kind kind, uint32_t *out)
{
	struct xp_formula_node node = { .op = op };

	if (!xp_ops[op].arity) {
		XP_TRY(parse_name(parser, op, kind, out));
		return expect(parser, ')');
	}
	XP_TRY(parse_conditional(parser, &node.inputs[0]));
	XP_TRY(expect(parser, ','));
	XP_TRY(parse_conditional(parser, &node.inputs[1]));
	XP_TRY(expect(parser, ')'));
	return add(parser, node, out);
}

static bool take_call(struct parser *parser, const char *function)
{
	const char *start = parser->at;

	if (take_word(parser, function) && take(parser, '('))
		return true;
	parser->at = start;
	return false;
}

static struct xp_error *parse_call_or_name(struct parser *parser, uint32_t *out)
{
	const char *start = parser->at;

	for (enum xp_op op = 0; op < XP_OP_COUNT; op++)
		if (xp_ops[op].function && take_call(parser, xp_ops[op].symbol))
			return parse_arguments(parser, op, XP_OPERAND_VALUE, out);
	for (enum xp_operand_kind kind = XP_OPERAND_SOURCE_COUNT; kind <= XP_OPERAND_AGGR_NR;
	     kind++)
		if (take_call(parser, xp_operand_kinds[kind]))
			return parse_arguments(parser, XP_OP_OPERAND, kind, out);
	if (take_word(parser, "if") || take_word(parser, "else")) {
		parser->at = start;
		return expected(parser, "a value");
	}
	XP_TRY(parse_name(parser, XP_OP_OPERAND, XP_OPERAND_VALUE, out));
	if (peek(parser) != '(')
		return NULL;
	parser->at = start;
	return xp_error_remedy(here(parser, xp_error_new("unknown function")),
			       "there are min, max, d_ratio, source_count, aggr_nr, has_event and "
			       "strcmp_cpuid_str");
}

static struct xp_error *parse_number_or_name(struct parser *parser, uint32_t *out)
{
	const char *start = parser->at;
	char *end;
	const struct xp_formula_node node = { .op = XP_OP_NUMBER, .number = strtod(start, &end) };

	/* A name may begin with digits, and strtod() also takes "0x1", "inf" and "nan". */
	if (!isdigit((unsigned char)start[*start == '.']) || !strncasecmp(start, "0x", 2) ||
	    is_name_character(*end))
		return parse_call_or_name(parser, out);
	if (!isfinite(node.number))
		return here(parser, xp_error_new("the number is out of range"));
	parser->at = end;
	return add(parser, node, out);
}

static struct xp_error *parse_primary(struct parser *parser, uint32_t *out)
{
	if (take(parser, '(')) {
		XP_TRY(parse_conditional(parser, out));
		return expect(parser, ')');
	}
	if (take(parser, '#'))
		return parse_name(parser, XP_OP_LITERAL, XP_OPERAND_VALUE, out);
	if (take_word(parser, "NaN"))
		return add(parser, (struct xp_formula_node){ .op = XP_OP_NAN }, out);
	if (is_name_character(*parser->at))
		return parse_number_or_name(parser, out);
	return expected(parser, "a value");
}

static struct xp_error *parse_unary(struct parser *parser, uint32_t *out)
{
	bool negative = false;

	while (take(parser, '-'))
		negative = !negative;
	XP_TRY(parse_primary(parser, out));
	if (!negative)
		return NULL;
	return add(parser, (struct xp_formula_node){ .op = XP_OP_NEGATE, .inputs = { *out } }, out);
}

static struct xp_error *parse_binary(struct parser *parser, int loosest, uint32_t *out)
{
	XP_TRY(parse_unary(parser, out));
	for (;;) {
		struct xp_formula_node node = { .inputs = { *out } };

		while (node.op < XP_OP_COUNT && (xp_ops[node.op].precedence < loosest ||
						 !take(parser, *xp_ops[node.op].symbol)))
			node.op++;
		if (node.op == XP_OP_COUNT)
			return NULL;
		XP_TRY(parse_binary(parser, xp_ops[node.op].precedence + 1, &node.inputs[1]));
		XP_TRY(add(parser, node, out));
	}
}

static struct xp_error *parse_conditional(struct parser *parser, uint32_t *out)
{
	if (++parser->nesting > MAX_NESTING)
		return here(parser, xp_error_new("nested more than %d deep", MAX_NESTING));
	XP_TRY(parse_binary(parser, 1, out));
	if (take_word(parser, "if")) {
		struct xp_formula_node node = { .op = XP_OP_SELECT, .inputs = { 0, *out } };

		XP_TRY(parse_binary(parser, 1, &node.inputs[0]));
		if (!take_word(parser, "else"))
			return expected(parser, "'else'");
		XP_TRY(parse_conditional(parser, &node.inputs[2]));
		XP_TRY(add(parser, node, out));
	}
	parser->nesting--;
	return NULL;
}

struct xp_error *xp_formula_parse(const char *text, const struct xp_formula_scope *scope,
				  struct xp_formula *out)
{
	struct parser parser = { .text = text, .at = text, .scope = scope, .formula = out };
	uint32_t root = 0;

	XP_TRY(parse_conditional(&parser, &root));
	return peek(&parser) ? expected(&parser, "an operator") : NULL;
}
