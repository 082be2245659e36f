/* Which definitions a request stands for. */
#include "resolve.h"
#include "xperf/base/text.h"

bool xp_request_is_empty(const struct xp_metric_request *request)
{
	return !(request->specs && request->specs->count) && !request->topdown_level &&
	       !(request->paths && request->paths->count);
}

static size_t length_of_part(const char *text)
{
	bool in_terms = false;
	int depth = 0;
	size_t i = 0;

	for (; text[i] && (text[i] != ',' || in_terms || depth > 0); i++) {
		depth += (text[i] == '(') - (text[i] == ')');
		in_terms ^= text[i] == '@';
		i += text[i] == '\\' && text[i + 1];
	}
	return i;
}

static void split_specs(const struct xp_metric_request *request, struct xp_strings *parts)
{
	for (size_t i = 0; request->specs && i < request->specs->count; i++) {
		const char *rest = request->specs->items[i];

		do {
			const size_t length = length_of_part(rest);
			XP_AUTO_FREE char *part = xp_strndup(rest, length);

			xp_vec_push(parts, xp_strdup(xp_trim(part)));
			rest += length;
		} while (*rest++);
	}
}

struct xp_error *xp_resolver_load(struct xp_resolver *resolver,
				  const struct xp_metric_request *request, struct xp_vendor *vendor,
				  enum xp_metric_origin vendor_origin, struct xp_notices *notices)
{
	XP_TRY(xp_catalog_add_builtin(&resolver->catalog));
	for (size_t i = 0; request->paths && i < request->paths->count; i++)
		XP_TRY(xp_catalog_add_file(&resolver->catalog, vendor, request->paths->items[i]));
	split_specs(request, &resolver->parts);
	XP_VEC_FOREACH(part, &resolver->parts)
		if (strchr(*part, '='))
			XP_TRY(xp_catalog_add_one_off(&resolver->catalog, *part));
	xp_catalog_add_vendor(&resolver->catalog, vendor, vendor_origin, notices);
	return NULL;
}

static void choose(struct xp_metric_choices *choices, struct xp_metric_choice choice)
{
	XP_VEC_FOREACH(earlier, choices) {
		if (earlier->definition == choice.definition) {
			earlier->by_name |= choice.by_name;
			return;
		}
	}
	xp_vec_push(choices, choice);
}

/* The built-in top-down metrics stand in only where no table has any. */
static bool is_superseded(struct xp_resolver *resolver, const struct xp_definition *definition)
{
	if (definition->origin != XP_ORIGIN_BUILTIN || !xp_definition_level(definition))
		return false;
	XP_VEC_FOREACH(other, &resolver->catalog.definitions)
		if ((*other)->origin > XP_ORIGIN_BUILTIN && xp_definition_level(*other) == 1 &&
		    xp_resolver_offers(resolver, *other, NULL))
			return true;
	return false;
}

static bool is_member(struct xp_resolver *resolver, const struct xp_definition *definition,
		      const char *group)
{
	/* Vendors name this group in three ways. */
	return (xp_definition_in_group(definition, group) ||
		(!strcasecmp(group, "TopdownL1") && xp_definition_level(definition) == 1)) &&
	       !is_superseded(resolver, definition);
}

static bool is_ungrouped_in(const struct xp_definition *definition, const char *group)
{
	XP_AUTO_STRINGS struct xp_strings groups = { 0 };

	xp_strings_split(&groups, xp_definition_field(definition, "MetricgroupNoGroup") ?: "", ';');
	XP_VEC_FOREACH(each, &groups)
		if (!strcasecmp(*each, group))
			return true;
	return false;
}

static struct xp_error *unknown(const struct xp_catalog *catalog, const char *name)
{
	struct xp_suggestion nearest = xp_suggestion_for(name);

	XP_VEC_FOREACH(definition, &catalog->definitions) {
		if (!strcasecmp((*definition)->name, name) ||
		    xp_definition_in_group(*definition, name))
			return xp_error_remedy(xp_error_new("%s is not defined for this CPU", name),
					       "see 'xperf list metrics'");
		xp_suggestion_offer(&nearest, (*definition)->name);
		XP_VEC_FOREACH(group, &(*definition)->groups)
			xp_suggestion_offer(&nearest, *group);
	}
	struct xp_error *error = xp_error_new("unknown metric or group '%s'", name);

	if (strpbrk(name, "/*+()"))
		return xp_error_remedy(error, "write a formula as NAME=FORMULA");
	if (nearest.best)
		return xp_error_remedy(error, "did you mean '%s'?", nearest.best);
	return xp_error_remedy(error, "see 'xperf list metrics'; 'xperf tables install' adds the "
				      "CPU vendor's");
}

struct xp_error *xp_resolver_choose(struct xp_resolver *resolver, const char *part,
				    struct xp_metric_choices *choices)
{
	XP_AUTO_FREE char *copy = xp_strndup(part, strcspn(part, "="));
	const char *name = xp_trim(copy);
	const bool one_off = strchr(part, '=');
	bool found = false;

	if (!*name)
		return xp_error_new("a metric's name is empty");
	XP_VEC_FOREACH(item, &resolver->catalog.definitions) {
		const bool by_name = !strcasecmp((*item)->name, name);

		if ((by_name || (!one_off && is_member(resolver, *item, name))) &&
		    xp_resolver_offers(resolver, *item, NULL)) {
			choose(choices, (struct xp_metric_choice){
						.definition = *item,
						.by_name = by_name,
						.ungrouped = is_ungrouped_in(*item, name) });
			found = true;
		}
	}
	return found ? NULL : unknown(&resolver->catalog, name);
}

static bool same_pmu(const struct xp_definition *a, const struct xp_definition *b)
{
	return !a->pmu || !b->pmu || !strcmp(a->pmu, b->pmu);
}

static void choose_branch(struct xp_resolver *resolver, struct xp_definition *parent, int depth,
			  struct xp_metric_choices *choices)
{
	if (!xp_resolver_offers(resolver, parent, NULL))
		return;
	choose(choices, (struct xp_metric_choice){ .definition = parent, .in_tree = true });
	XP_VEC_FOREACH(child, &resolver->catalog.definitions)
		if (depth > 1 && xp_definition_is_child(*child, parent) && same_pmu(*child, parent))
			choose_branch(resolver, *child, depth - 1, choices);
}

struct xp_error *xp_resolver_choose_all(struct xp_resolver *resolver, int depth,
					struct xp_metric_choices *choices)
{
	XP_VEC_FOREACH(root, &resolver->catalog.definitions)
		if (depth && xp_definition_level(*root) == 1 && !is_superseded(resolver, *root))
			choose_branch(resolver, *root, depth, choices);
	if (depth && !choices->count)
		return xp_error_remedy(xp_error_new("this CPU has no top-down metrics"),
				       "they need a hardware PMU (see 'xperf doctor'), and on some "
				       "models 'xperf tables install'");
	XP_VEC_FOREACH(part, &resolver->parts)
		XP_TRY(xp_resolver_choose(resolver, *part, choices));
	return NULL;
}
