#include <math.h>

#include "node.h"

static struct xp_value no_value(const char *reason)
{
	return (struct xp_value){ .reason = reason };
}

static struct xp_value finite_value(double number)
{
	/* Adding zero turns -0 into 0. */
	return isfinite(number) ? (struct xp_value){ .number = number + 0.0 }
				: no_value("the result is out of range");
}

static double arithmetic(enum xp_op op, double a, double b)
{
	switch (op) {
	case XP_OP_OR:
		return a != 0 || b != 0;
	case XP_OP_XOR:
		return (a != 0) != (b != 0);
	case XP_OP_AND:
		return a != 0 && b != 0;
	case XP_OP_LESS:
		return a < b;
	case XP_OP_GREATER:
		return a > b;
	case XP_OP_ADD:
		return a + b;
	case XP_OP_SUBTRACT:
		return a - b;
	case XP_OP_MULTIPLY:
		return a * b;
	case XP_OP_MODULO:
		return fmod(trunc(a), trunc(b));
	case XP_OP_MIN:
		return XP_MIN(a, b);
	case XP_OP_MAX:
		return XP_MAX(a, b);
	default:
		return b != 0 ? a / b : 0;
	}
}

/* One side of | or & can settle the result, whether or not the other has a value. */
static bool settles(enum xp_op op, struct xp_value side)
{
	return !side.reason && (side.number != 0 ? op == XP_OP_OR : op == XP_OP_AND);
}

static struct xp_value binary(enum xp_op op, struct xp_value a, struct xp_value b)
{
	if (a.reason || b.reason) {
		if (settles(op, a) || settles(op, b))
			return finite_value(op == XP_OP_OR);
		return a.reason ? a : b;
	}
	if ((op == XP_OP_DIVIDE && b.number == 0) || (op == XP_OP_MODULO && trunc(b.number) == 0))
		return no_value("division by zero");
	return finite_value(arithmetic(op, a.number, b.number));
}

struct xp_value xp_formula_step(const struct xp_formula_node *node, const struct xp_value *values)
{
	if (node->op == XP_OP_NUMBER)
		return finite_value(node->number);
	if (!xp_ops[node->op].arity)
		return no_value("the formula has no value here");

	const struct xp_value first = values[node->inputs[0]];

	if (xp_ops[node->op].arity == 2)
		return binary(node->op, first, values[node->inputs[1]]);
	if (first.reason)
		return first;
	if (node->op == XP_OP_NEGATE)
		return finite_value(-first.number);
	return values[node->inputs[first.number != 0 ? 1 : 2]];
}

struct xp_value xp_formula_evaluate(const struct xp_formula *formula,
				    const struct xp_value *operands)
{
	const size_t count = formula->nodes.count;
	XP_AUTO_FREE struct xp_value *values = XP_NEW_ARRAY(struct xp_value, count);
	struct xp_value value = no_value("there is no formula");

	for (size_t i = 0; i < count; i++) {
		const struct xp_formula_node *node = &formula->nodes.items[i];

		if (node->op != XP_OP_OPERAND)
			value = xp_formula_step(node, values);
		else if (operands[node->operand].reason)
			value = operands[node->operand];
		else
			value = finite_value(operands[node->operand].number);
		values[i] = value;
	}
	return value;
}
