#include "output/json.h"

#include <math.h>

#include "cmd/compare/compare.h"

static void write_values(struct xp_json *json, const char *key, const struct xp_run_values *values)
{
	xp_json_begin_array(json, key);
	XP_VEC_FOREACH(value, values)
		xp_json_double(json, NULL, *value);
	xp_json_end_array(json);
}

static void write_shift(struct xp_json *json, const char *key, struct xp_shift shift)
{
	xp_json_double(json, key, shift.estimate);
	xp_json_double(json, "low", shift.low);
	xp_json_double(json, "high", shift.high);
	xp_json_string(json, "verdict", xp_shift_verdict(shift));
}

static void write_measure(struct xp_json *json, const struct xp_measure *measure, size_t commands)
{
	xp_json_begin_object(json, NULL);
	xp_json_string(json, "name", measure->name);
	xp_json_string(json, "unit", measure->unit);
	xp_json_begin_array(json, "results");
	for (size_t i = 0; i < commands; i++) {
		const struct xp_result *result = &measure->results[i];

		xp_json_begin_object(json, NULL);
		write_values(json, "values", &result->values);
		xp_json_double(json, "median", result->summary.median);
		xp_json_double(json, "spread", result->summary.deviation);
		xp_json_double(json, "min", result->summary.min);
		xp_json_double(json, "max", result->summary.max);
		write_shift(json, "change",
			    i ? result->change : (struct xp_shift){ NAN, NAN, NAN });
		xp_json_end_object(json);
	}
	xp_json_end_array(json);
	xp_json_end_object(json);
}

static void write_profile(struct xp_json *json, const struct xp_contest *contest)
{
	xp_json_begin_object(json, "profile");
	xp_json_string(json, "event", contest->profiled_event);
	xp_json_u64(json, "runs", contest->profiled_turns);
	xp_json_begin_array(json, "functions");
	XP_VEC_FOREACH(command, &contest->commands) {
		XP_VEC_FOREACH(function, &command->functions) {
			xp_json_begin_object(json, NULL);
			xp_json_u64(json, "command", (uint64_t)(command - contest->commands.items));
			xp_json_string(json, "dso", function->object);
			xp_json_string(json, "sym", function->symbol);
			write_values(json, "old_values", &function->values[0]);
			write_values(json, "new_values", &function->values[1]);
			xp_json_double(json, "old_median", function->medians[0]);
			xp_json_double(json, "new_median", function->medians[1]);
			write_shift(json, "difference", function->difference);
			xp_json_end_object(json);
		}
	}
	xp_json_end_array(json);
	xp_json_end_object(json);
}

void xp_contest_json(const struct xp_contest *contest)
{
	struct xp_json json = xp_json_to_stream(stdout);

	xp_json_begin_object(&json, NULL);
	xp_json_begin_array(&json, "commands");
	XP_VEC_FOREACH(command, &contest->commands)
		xp_json_string(&json, NULL, command->text);
	xp_json_end_array(&json);
	xp_json_begin_array(&json, "names");
	XP_VEC_FOREACH(command, &contest->commands)
		xp_json_string(&json, NULL, command->label);
	xp_json_end_array(&json);
	xp_json_u64(&json, "runs", contest->trial.turns);
	xp_json_string(&json, "ended_by", contest->ending);
	xp_json_begin_array(&json, "measures");
	XP_VEC_FOREACH(measure, &contest->measures)
		write_measure(&json, measure, contest->commands.count);
	xp_json_end_array(&json);
	if (contest->profiled_turns)
		write_profile(&json, contest);
	xp_json_end_object(&json);
}
