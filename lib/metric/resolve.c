#include "resolve.h"

#include <jansson.h>

#include "xperf/base/text.h"

enum {
	MAX_REFERENCE_DEPTH = 32,
	/* Binding recurses through every formula on the way, so their sizes add up on the stack. */
	MAX_PATH_NODES = 5000,
};

struct expansion {
	struct xp_definition *definition;
	struct xp_formula formula;
};

/* The binding of one metric on one core type. */
struct binding {
	struct xp_resolver *resolver;
	const char *core;
	XP_VEC(struct expansion *) done;
	XP_VEC(struct xp_definition *) path; /* of the references being followed */
	struct xp_definition *current;
};

static void binding_deinit(struct binding *binding)
{
	XP_VEC_FOREACH(expansion, &binding->done) {
		xp_formula_deinit(&(*expansion)->formula);
		free(*expansion);
	}
	xp_vec_deinit(&binding->done);
	xp_vec_deinit(&binding->path);
}

void xp_resolver_deinit(struct xp_resolver *resolver)
{
	xp_catalog_deinit(&resolver->catalog);
	xp_strings_deinit(&resolver->scope.cores);
	xp_strings_deinit(&resolver->parts);
}

static bool has_event(void *context, const char *name)
{
	const struct binding *binding = context;
	const struct xp_metric_scope *scope = &binding->resolver->scope;
	bool on_core = false;

	return xp_succeeded(scope->find_event(scope->context, binding->core, name, &on_core));
}

static bool is_name(void *context, const char *name)
{
	struct binding any_core = { .resolver = ((struct binding *)context)->resolver };

	XP_VEC_FOREACH(definition, &any_core.resolver->catalog.definitions)
		if (!strcmp((*definition)->name, name))
			return true;
	return has_event(&any_core, name);
}

static struct xp_error *literal(void *context, const char *name, double *out)
{
	const struct binding *binding = context;
	const struct xp_metric_scope *scope = &binding->resolver->scope;

	return scope->literal(scope->context, binding->core, name, out);
}

static bool matches_cpuid(void *context, const char *pattern)
{
	const struct binding *binding = context;
	const struct xp_metric_scope *scope = &binding->resolver->scope;

	return scope->matches_cpuid(scope->context, binding->core, pattern);
}

static struct xp_error *reference(void *context, const char *name, const struct xp_formula **out);

static struct xp_error *bind_part(struct binding *binding, struct xp_definition *definition,
				  enum xp_metric_part part, struct xp_formula *out)
{
	const struct xp_formula_scope scope = {
		.context = binding,
		.is_name = is_name,
		.literal = literal,
		.has_event = has_event,
		.matches_cpuid = binding->resolver->scope.matches_cpuid ? matches_cpuid : NULL,
		.reference = part == XP_PART_CONDITION ? NULL : reference,
	};
	struct xp_definition *outer = binding->current;

	XP_TRY(xp_definition_parse(definition, part, &scope));
	binding->current = definition;
	struct xp_error *error = xp_formula_bind(&definition->parsed[part], &scope, out);

	binding->current = outer;
	return error;
}

static bool exists_on(struct xp_resolver *resolver, struct xp_definition *definition,
		      const char *core)
{
	struct binding binding = { .resolver = resolver, .core = core };
	XP_AUTO_FORMULA struct xp_formula condition = { 0 };

	if (core && definition->pmu && strcmp(core, definition->pmu) != 0 &&
	    (xp_skip_prefix(definition->pmu, "cpu_") ||
	     xp_strings_contain(&resolver->scope.cores, definition->pmu)))
		return false;
	if (resolver->scope.is_compatible &&
	    !resolver->scope.is_compatible(resolver->scope.context, definition))
		return false;
	if (!definition->texts[XP_PART_CONDITION])
		return true;
	return xp_succeeded(bind_part(&binding, definition, XP_PART_CONDITION, &condition)) &&
	       !condition.operands.count && xp_formula_evaluate(&condition, NULL).number != 0;
}

/* A table's references stay within it, whatever the user has redefined. */
static struct xp_definition *look_up(struct xp_resolver *resolver, const char *name,
				     const char *core, const struct xp_definition *referrer)
{
	struct xp_definition *best = NULL;

	XP_VEC_FOREACH(item, &resolver->catalog.definitions) {
		struct xp_definition *definition = *item;

		if ((referrer ? strcmp : strcasecmp)(definition->name, name) != 0 ||
		    (best && definition->origin < best->origin) ||
		    (referrer && referrer->origin != XP_ORIGIN_USER &&
		     referrer->origin != definition->origin))
			continue;
		if (exists_on(resolver, definition, core))
			best = definition;
	}
	return best;
}

bool xp_resolver_offers(struct xp_resolver *resolver, struct xp_definition *definition,
			const char *core)
{
	if (core || !resolver->scope.cores.count)
		return look_up(resolver, definition->name, core, NULL) == definition;
	XP_VEC_FOREACH(each, &resolver->scope.cores)
		if (xp_resolver_offers(resolver, definition, *each))
			return true;
	return false;
}

static struct xp_error *declare_files(const struct xp_metric_scope *scope,
				      const struct xp_definition *definition)
{
	static const char *const keys[] = {
		[XP_FILE_LEVEL] = "LevelFiles", [XP_FILE_DELTA] = "DeltaFiles"
	};

	for (size_t kind = 0; kind < XP_ARRAY_SIZE(keys) && scope->declare_file; kind++) {
		const json_t *specs = json_object_get(definition->fields, keys[kind]);

		for (size_t i = 0; i < json_array_size(specs); i++)
			XP_TRY(scope->declare_file(
				scope->context, json_string_value(json_array_get(specs, i)), kind));
	}
	return NULL;
}

static struct xp_error *check_path(const struct binding *binding,
				   const struct xp_definition *definition)
{
	XP_AUTO_BUF struct xp_buf cycle = { 0 };
	size_t nodes = 0;

	XP_VEC_FOREACH(step, &binding->path) {
		if (cycle.size || *step == definition)
			xp_buf_printf(&cycle, "%s -> ", (*step)->name);
		nodes += XP_MIN((*step)->parsed[XP_PART_VALUE].nodes.count, 1000);
	}
	if (cycle.size)
		return xp_error_new("metrics refer to each other in a cycle: %s%s", cycle.data,
				    definition->name);
	if (binding->path.count > MAX_REFERENCE_DEPTH || nodes > MAX_PATH_NODES)
		return xp_error_new("references between metrics are nested too deeply");
	return NULL;
}

static struct xp_error *expand(struct binding *binding, struct xp_definition *definition,
			       const struct xp_formula **out)
{
	XP_TRY(check_path(binding, definition));
	XP_VEC_FOREACH(known, &binding->done) {
		*out = &(*known)->formula;
		if ((*known)->definition == definition)
			return NULL;
	}
	XP_TRY(declare_files(&binding->resolver->scope, definition));

	struct expansion *expansion = XP_NEW(struct expansion);

	xp_vec_push(&binding->done, expansion);
	xp_vec_push(&binding->path, definition);
	struct xp_error *error = bind_part(binding, definition, XP_PART_VALUE, &expansion->formula);

	binding->path.count--;
	expansion->definition = error ? NULL : definition;
	*out = &expansion->formula;
	/* A fault in the text must name the metric whose text it is. */
	if (error && error->input && binding->path.count && !definition->parsed[0].nodes.count)
		return xp_definition_blame(definition, error);
	return error;
}

static struct xp_error *reference(void *context, const char *name, const struct xp_formula **out)
{
	struct binding *binding = context;
	struct xp_definition *definition =
		look_up(binding->resolver, name, binding->core, binding->current);

	/* In 'faults=faults', and 'temp=temp/1000' for a file, the second is the event. */
	if (!definition ||
	    (definition == binding->current && binding->path.count && has_event(binding, name)))
		return NULL;
	return expand(binding, definition, out);
}

static struct xp_error *find_operands(const struct binding *binding,
				      struct xp_metric_formula *bound, bool *on_core)
{
	const struct xp_metric_scope *scope = &binding->resolver->scope;

	XP_VEC_FOREACH(operand, &bound->formula.operands)
		XP_TRY(scope->find_event(scope->context, binding->core, operand->name, on_core));
	xp_vec_resize(&bound->events, bound->formula.operands.count);
	return NULL;
}

/* A threshold that cannot be had here costs only the colour. */
static void bind_threshold(struct binding *binding, struct xp_definition *definition,
			   struct xp_metric_formula *out)
{
	bool on_core = false;

	if (!xp_succeeded(bind_part(binding, definition, XP_PART_THRESHOLD, &out->formula)) ||
	    !xp_succeeded(find_operands(binding, out, &on_core)))
		xp_formula_deinit(&out->formula);
}

void xp_metric_label(struct xp_metric *metric)
{
	metric->label = metric->pmu ? xp_format("%s [%s]", metric->name, metric->pmu)
				    : xp_strdup(metric->name);
}

static void describe(const struct xp_catalog *catalog, const struct xp_metric_choice *choice,
		     struct xp_metric *metric)
{
	const struct xp_definition *definition = choice->definition;

	metric->name = xp_strdup(definition->name);
	metric->text = xp_strdup(definition->texts[XP_PART_VALUE]);
	metric->unit = xp_strdup(definition->unit);
	metric->scale = definition->scale;
	metric->level = xp_definition_level(definition);
	metric->in_tree = choice->in_tree;
	xp_metric_label(metric);
	XP_VEC_FOREACH(other, &catalog->definitions)
		if (metric->level > 1 && !metric->parent &&
		    xp_definition_is_child(definition, *other))
			metric->parent = xp_strdup((*other)->name);
}

static struct xp_error *instantiate_on(struct xp_resolver *resolver,
				       const struct xp_metric_choice *choice, const char *core,
				       bool with_threshold, struct xp_metrics *out)
{
	XP_AUTO(binding_deinit) struct binding binding = { .resolver = resolver, .core = core };
	XP_AUTO(xp_metric_deinit) struct xp_metric metric = { 0 };
	const struct xp_formula *formula = NULL;
	bool on_core = false;

	XP_TRY(expand(&binding, choice->definition, &formula));
	XP_TRY(xp_formula_bind(formula, NULL, &metric.value.formula));
	XP_TRY(find_operands(&binding, &metric.value, &on_core));
	if (with_threshold && choice->definition->texts[XP_PART_THRESHOLD])
		bind_threshold(&binding, choice->definition, &metric.threshold);
	if (core &&
	    (on_core || (choice->definition->pmu && !strcmp(choice->definition->pmu, core))))
		metric.pmu = xp_strdup(core);
	describe(&resolver->catalog, choice, &metric);
	xp_vec_push(out, metric);
	metric = (struct xp_metric){ 0 };
	return NULL;
}

struct xp_error *xp_resolver_instantiate(struct xp_resolver *resolver,
					 const struct xp_metric_choice *choice, bool with_threshold,
					 struct xp_metrics *out)
{
	const size_t before = out->count;
	XP_AUTO_ERROR struct xp_error *first = NULL;

	if (!resolver->scope.cores.count)
		return instantiate_on(resolver, choice, NULL, with_threshold, out);
	XP_VEC_FOREACH(core, &resolver->scope.cores) {
		if (!xp_resolver_offers(resolver, choice->definition, *core))
			continue;
		XP_AUTO_ERROR struct xp_error *error =
			instantiate_on(resolver, choice, *core, with_threshold, out);

		if (!error && !xp_vec_last(out).pmu)
			break;
		if (!first)
			first = XP_TAKE(error);
	}
	return out->count > before ? NULL : XP_TAKE(first);
}

struct xp_error *xp_metric_choice_fail(const struct xp_metric_choice *choice,
				       struct xp_error *error, struct xp_notices *notices)
{
	if (!error || choice->by_name)
		return xp_definition_blame(choice->definition, error);
	xp_notice(notices, "metric %s is left out: %s", choice->definition->name, error->message);
	xp_error_destroy(error);
	return NULL;
}
