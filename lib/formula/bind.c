/* Copies a formula from its result down, so that a branch that is ruled out is never visited. */
#include "node.h"
#include "xperf/base/keyset.h"

struct output {
	struct xp_formula *formula;
	struct xp_keyset nodes; /* equal parts are kept once */
};

struct binder {
	const struct xp_formula *input;
	const struct xp_formula_scope *scope;
	struct output *output;
	uint32_t *copies; /* of each input node: its index in the output + 1, or 0 */
};

static const struct xp_formula_scope no_scope;

static struct xp_error *copy_part(const struct xp_formula *input, size_t root,
				  const struct xp_formula_scope *scope, struct output *output,
				  uint32_t *out);
static struct xp_error *copy_node(struct binder *binder, uint32_t index, uint32_t *out);

static struct xp_error *emit(struct output *output, struct xp_formula_node node, uint32_t *out)
{
	uint64_t key[3] = { xp_pack32(node.op, node.operand),
			    xp_pack32(node.inputs[0], node.inputs[1]), node.inputs[2] };

	if (node.op == XP_OP_NUMBER)
		memcpy(&key[2], &node.number, sizeof(key[2]));
	*out = xp_keyset_intern(&output->nodes, key, XP_ARRAY_SIZE(key));
	return *out < output->formula->nodes.count ? NULL
						   : xp_formula_add(output->formula, node, out);
}

static struct xp_error *emit_number(struct output *output, double number, uint32_t *out)
{
	return emit(output, (struct xp_formula_node){ .op = XP_OP_NUMBER, .number = number }, out);
}

static struct xp_error *copy_operand(struct binder *binder, const struct xp_operand *operand,
				     uint32_t *out)
{
	const struct xp_formula_scope *scope = binder->scope;
	const struct xp_formula *meaning = NULL;
	struct xp_formula_node node = { .op = XP_OP_OPERAND };

	if (scope->reference && operand->kind == XP_OPERAND_VALUE)
		XP_TRY(scope->reference(scope->context, operand->name, &meaning));
	if (meaning)
		return copy_part(meaning, meaning->nodes.count - 1, &no_scope, binder->output, out);
	node.operand = xp_formula_intern(binder->output->formula, operand->kind, operand->name);
	return emit(binder->output, node, out);
}

static struct xp_error *copy_named(struct binder *binder, const struct xp_formula_node *node,
				   uint32_t *out)
{
	const struct xp_formula_scope *scope = binder->scope;
	const struct xp_operand *operand = &binder->input->operands.items[node->operand];
	double number = 0;

	if (node->op == XP_OP_OPERAND)
		return copy_operand(binder, operand, out);
	if (node->op == XP_OP_LITERAL && scope->literal)
		XP_TRY(scope->literal(scope->context, operand->name, &number));
	else if (node->op == XP_OP_HAS_EVENT && scope->has_event)
		number = scope->has_event(scope->context, operand->name);
	else if (node->op == XP_OP_CPUID && scope->matches_cpuid)
		number = scope->matches_cpuid(scope->context, operand->name);
	else if (node->op == XP_OP_LITERAL)
		return xp_error_new("the value of #%s is not known here", operand->name);
	else
		return xp_error_new("%s() cannot be used here", xp_ops[node->op].symbol);
	return emit_number(binder->output, number, out);
}

static struct xp_error *copy_operation(struct binder *binder, const struct xp_formula_node *node,
				       uint32_t *out)
{
	const struct xp_formula_node probe = { .op = node->op, .inputs = { 0, 1, 2 } };
	struct xp_value known[3] = { { .reason = "" }, { .reason = "" }, { .reason = "" } };
	struct xp_formula_node copy = { .op = node->op };

	for (uint32_t i = 0; i < xp_ops[node->op].arity; i++) {
		XP_TRY(copy_node(binder, node->inputs[i], &copy.inputs[i]));
		const struct xp_formula_node *input =
			&binder->output->formula->nodes.items[copy.inputs[i]];

		if (input->op != XP_OP_NUMBER)
			continue;
		if (node->op == XP_OP_SELECT && i == 0)
			return copy_node(binder, node->inputs[input->number != 0 ? 1 : 2], out);
		known[i] = (struct xp_value){ .number = input->number };

		const struct xp_value folded = xp_formula_step(&probe, known);

		if (!folded.reason)
			return emit_number(binder->output, folded.number, out);
	}
	return emit(binder->output, copy, out);
}

static struct xp_error *copy_node(struct binder *binder, uint32_t index, uint32_t *out)
{
	const struct xp_formula_node *node = &binder->input->nodes.items[index];

	if (binder->copies[index])
		*out = binder->copies[index] - 1;
	else if (xp_ops[node->op].arity)
		XP_TRY(copy_operation(binder, node, out));
	else if (node->op >= XP_OP_OPERAND)
		XP_TRY(copy_named(binder, node, out));
	else
		XP_TRY(emit(binder->output, *node, out));
	binder->copies[index] = *out + 1;
	return NULL;
}

/* The part that leads to one node. */
static struct xp_error *copy_part(const struct xp_formula *input, size_t root,
				  const struct xp_formula_scope *scope, struct output *output,
				  uint32_t *out)
{
	XP_AUTO_FREE uint32_t *copies = XP_NEW_ARRAY(uint32_t, input->nodes.count);

	if (root >= input->nodes.count)
		return xp_error_new("the formula is empty");
	return copy_node(&(struct binder){ input, scope, output, copies }, (uint32_t)root, out);
}

struct xp_error *xp_formula_bind(const struct xp_formula *formula,
				 const struct xp_formula_scope *scope, struct xp_formula *out)
{
	XP_AUTO_FORMULA struct xp_formula folded = { 0 };
	struct output first = { .formula = &folded }, second = { .formula = out };
	uint32_t root = 0;
	struct xp_error *error =
		copy_part(formula, formula->nodes.count - 1, scope ?: &no_scope, &first, &root);

	/* Folding leaves unused nodes and operands behind, which a second copy does not reach. */
	if (!error)
		error = copy_part(&folded, root, &no_scope, &second, &root);
	xp_keyset_deinit(&first.nodes);
	xp_keyset_deinit(&second.nodes);
	return error;
}
