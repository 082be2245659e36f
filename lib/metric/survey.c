#include "xperf/metric/survey.h"

#include "local_scope.h"

static struct xp_error *check_counting(struct xp_local_scope *local, const struct xp_metric *metric)
{
	XP_VEC_FOREACH(operand, &metric->value.formula.operands) {
		const struct xp_metric_event *event =
			xp_local_scope_event(local, metric->pmu, operand->name);

		if (!xp_metric_event_on_core(event))
			continue;
		if (!xp_pmus_cores(&local->list->pmus)->count)
			return xp_error_new("this machine has no hardware PMU");
		if (xp_local_scope_lacks(local, event))
			return xp_error_new("this CPU does not support %s", operand->name);
	}
	return NULL;
}

static struct xp_metric_facts facts_of(const struct xp_definition *definition)
{
	return (struct xp_metric_facts){
		.name = definition->name,
		.pmu = definition->pmu,
		.groups = xp_definition_field(definition, "MetricGroup"),
		.description = xp_definition_field(definition, "BriefDescription"),
		.details = xp_definition_field(definition, "PublicDescription"),
		.formula = definition->texts[XP_PART_VALUE],
		.threshold = definition->texts[XP_PART_THRESHOLD],
		.scale = definition->scale,
		.unit = *definition->unit ? definition->unit : NULL,
		.defined_in = definition->defined_in,
	};
}

static void survey_one(struct xp_local_scope *local, const struct xp_metric_choice *choice,
		       xp_metric_visitor *visit, void *context)
{
	XP_AUTO_METRICS struct xp_metrics metrics = { 0 };
	XP_AUTO_ERROR struct xp_error *absent =
		xp_resolver_instantiate(&local->resolver, choice, false, &metrics);
	struct xp_metric_facts facts = facts_of(choice->definition);

	if (absent) {
		facts.not_countable = facts.not_samplable = absent->message;
		visit(context, &facts);
	}
	XP_VEC_FOREACH(metric, &metrics) {
		XP_AUTO_ERROR struct xp_error *counting = check_counting(local, metric);
		XP_AUTO_ERROR struct xp_error *sampling = xp_metric_check_sampling(local, metric);
		XP_AUTO_BUF struct xp_buf events = { 0 };

		XP_VEC_FOREACH(operand, &metric->value.formula.operands)
			if (operand->kind == XP_OPERAND_VALUE)
				xp_buf_printf(&events, "%s%s", events.size ? ", " : "",
					      operand->name);
		facts.pmu = metric->pmu;
		facts.events = events.data;
		facts.not_countable = counting ? counting->message : NULL;
		facts.not_samplable = sampling ? sampling->message : facts.not_countable;
		visit(context, &facts);
	}
}

struct xp_error *xp_metrics_survey(const struct xp_strings *paths, struct xp_evlist *list,
				   struct xp_notices *notices, xp_metric_visitor *visit,
				   void *context)
{
	const struct xp_metric_request request = { .paths = paths };
	XP_AUTO(xp_local_scope_deinit) struct xp_local_scope local = { 0 };

	XP_TRY(xp_local_scope_init(&local, &request, list, notices));
	XP_VEC_FOREACH(definition, &local.resolver.catalog.definitions)
		if (xp_resolver_offers(&local.resolver, *definition, NULL))
			survey_one(&local, &(struct xp_metric_choice){ .definition = *definition },
				   visit, context);
	return NULL;
}
