/* From a formula over the polled files to the times at which it held. */
#include "xperf/formula/formula.h"
#include "xperf/profile/file_times.h"

/* The time between a poll and the one before it, as seen from either end. */
struct interval {
	size_t last;	 /* the poll that ends it */
	size_t level_at; /* the poll whose levels count */
};

static bool is_called(const struct xp_series *series, const char *name)
{
	return !strcmp(series->formula_name, name) || !strcmp(series->name, name);
}

static bool names_a_file(void *context, const char *name)
{
	const struct xp_file_log *log = context;

	XP_VEC_FOREACH(series, &log->series)
		if (is_called(series, name))
			return true;
	return false;
}

static struct xp_error *check_operands(const struct xp_file_log *log,
				       const struct xp_formula *formula)
{
	XP_AUTO_BUF struct xp_buf known = { 0 };

	XP_VEC_FOREACH(series, &log->series)
		xp_buf_printf(&known, "%s%s", known.size ? ", " : "", series->name);
	XP_VEC_FOREACH(operand, &formula->operands) {
		if (operand->kind != XP_OPERAND_VALUE || !names_a_file((void *)log, operand->name))
			return xp_error_remedy(
				xp_error_new("the recording has no file '%s'", operand->name),
				"it has %s; name=NAME in record's -f or -F gives a short name",
				xp_buf_text(&known));
	}
	return NULL;
}

/* A change that follows a missed poll is not this interval's alone. */
static struct xp_value value_in(const struct xp_file_log *log, const struct xp_series *series,
				struct interval interval)
{
	const bool is_level = series->kind == XP_FILE_LEVEL;
	const struct xp_polled_value *value =
		&series->values.items[is_level ? interval.level_at : interval.last];
	const struct xp_poll *end = &log->polls.items[interval.last], *start = end - 1;
	const double number = xp_decimal_to_double(value->number);

	if (!value->known || (!is_level && !value[-1].known))
		return (struct xp_value){ .reason = "a file gave no number" };
	if (is_level)
		return (struct xp_value){ .number = number };
	return (struct xp_value){ .number = number * XP_NS_PER_SEC /
					    (double)XP_MAX(end->ended - start->ended, 1) };
}

static struct xp_value evaluate(const struct xp_file_log *log, const struct xp_formula *formula,
				struct interval interval)
{
	XP_AUTO_FREE struct xp_value *operands =
		XP_NEW_ARRAY(struct xp_value, formula->operands.count);

	for (size_t i = 0; i < formula->operands.count; i++) {
		XP_VEC_FOREACH(series, &log->series) {
			if (!is_called(series, formula->operands.items[i].name))
				continue;
			const struct xp_value value = value_in(log, series, interval);

			operands[i].number += value.number;
			operands[i].reason = operands[i].reason ?: value.reason;
		}
	}
	return xp_formula_evaluate(formula, operands);
}

static void find_times(const struct xp_file_log *log, const struct xp_formula *formula,
		       struct xp_notices *notices, struct xp_time_spans *out)
{
	const struct xp_poll *polls = log->polls.items;
	bool held_before = false, held_briefly = false;

	for (size_t i = 1; i < log->polls.count; i++) {
		if (polls[i].resumes) {
			held_before = false;
			continue;
		}
		const struct xp_value start = evaluate(log, formula, (struct interval){ i, i - 1 });
		const struct xp_value end = evaluate(log, formula, (struct interval){ i, i });
		const bool at_start = !start.reason && start.number != 0;
		const bool at_end = !end.reason && end.number != 0;

		if (end.reason)
			xp_notice(notices, "--when leaves out the times at which %s: %s",
				  "its formula has no value", end.reason);
		if (at_start && at_end && held_before)
			xp_vec_last(out).end = polls[i].began;
		else if (at_start && at_end)
			xp_vec_push(out, { polls[i - 1].ended, polls[i].began });
		held_before = at_start && at_end;
		held_briefly |= at_start || at_end;
	}
	if (!out->count)
		xp_notice(notices, "%s",
			  held_briefly ? "the formula of --when never held at two polls in a row; "
					 "record with a shorter --file-interval"
				       : "the formula of --when never held");
}

struct xp_error *xp_file_log_when(const struct xp_file_log *log, const char *text,
				  struct xp_notices *notices, struct xp_time_spans *out)
{
	const struct xp_formula_scope scope = { .context = (void *)log, .is_name = names_a_file };
	XP_AUTO_FORMULA struct xp_formula parsed = { 0 };
	XP_AUTO_FORMULA struct xp_formula formula = { 0 };

	if (!log->series.count)
		return xp_error_remedy(xp_error_new("the recording polled no files"),
				       "record with -f PATH,name=NAME, or -F for a running total");
	XP_TRY(xp_formula_parse(text, &scope, &parsed));
	XP_TRY(xp_formula_bind(&parsed, &scope, &formula));
	XP_TRY(check_operands(log, &formula));
	find_times(log, &formula, notices, out);
	return NULL;
}
