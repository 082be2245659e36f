#include "xperf/analysis/annotation.h"

#include "xperf/base/text.h"
#include "xperf/event/mem_time.h"
#include "xperf/profile/access.h"
#include "xperf/symbol/go.h"

static enum xp_stall_position stall_of(const struct xp_recorded_event *event,
				       const struct xp_bucket *bucket)
{
	const enum xp_access_position position = xp_access_position(bucket->extra[XP_FACET_ACCESS]);

	if (xp_attr_is_mem_time(&event->attr))
		return position == XP_POSITION_AT ? XP_STALL_HERE : XP_STALL_BEFORE;
	return position == XP_POSITION_AFTER ? XP_STALL_BEFORE : XP_STALL_NONE;
}

static int hottest_first(const void *left, const void *right)
{
	const struct xp_sampled_function *a = left, *b = right;

	return XP_COMPARE(b->sums.period, a->sums.period)
		       ?: strcmp(a->name, b->name) ?: XP_COMPARE(a->symbol->start, b->symbol->start);
}

void xp_sampled_functions_add(struct xp_sampled_functions *functions, const struct xp_hist *hist,
			      const struct xp_hist_event *event)
{
	struct xp_objects *objects = &hist->machine->objects;
	XP_AUTO(xp_keyset_deinit) struct xp_keyset symbols = { 0 };
	const size_t first = functions->count;

	for (uint32_t i = 0; i < event->row_of_bucket.count; i++) {
		struct xp_bucket bucket;

		if (event->row_of_bucket.items[i] == XP_NOT_FOUND)
			continue;
		xp_profile_bucket(hist->profile, event->event->index, i, &bucket);
		const struct xp_symbol *symbol = xp_objects_symbol(objects, bucket.frame);

		if (!symbol || !(bucket.sums.samples || bucket.sums.period))
			continue;
		struct xp_binary *binary = xp_objects_binary(objects, bucket.frame.object);
		const size_t index =
			first + xp_keyset_intern(&symbols, (uint64_t[]){ (uintptr_t)symbol }, 1);

		if (index == functions->count)
			xp_vec_push(functions,
				    { .event = event,
				      .name = xp_binary_symbol_name(binary, symbol),
				      .object = objects->all.items[bucket.frame.object].name,
				      .binary = binary,
				      .symbol = symbol });
		struct xp_sampled_function *function = &functions->items[index];

		xp_sums_add(&function->sums, &bucket.sums);
		xp_vec_push(&function->offsets,
			    { bucket.frame.offset, stall_of(event->event, &bucket), bucket.sums });
	}
	if (functions->count > first)
		qsort(functions->items + first, functions->count - first, sizeof(*functions->items),
		      hottest_first);
}

void xp_sampled_functions_deinit(struct xp_sampled_functions *functions)
{
	XP_VEC_FOREACH(function, functions)
		xp_vec_deinit(&function->offsets);
	xp_vec_deinit(functions);
}

typedef bool function_test(const struct xp_sampled_function *function, const char *name);

static bool is_called(const struct xp_sampled_function *function, const char *name)
{
	return xp_is_spelling_of(name, function->name) ||
	       !strcmp(function->symbol->linkage_name, name);
}

/* Such as name.isra.0 and name.cold. */
static bool is_called_or_cloned_from(const struct xp_sampled_function *function, const char *name)
{
	const char *rest = xp_skip_prefix(function->name, name);

	return is_called(function, name) || (rest && *rest == '.');
}

static bool has_inlined(const struct xp_sampled_function *function, const char *name)
{
	XP_VEC_FOREACH(sampled, &function->offsets) {
		const struct xp_source_frames source =
			xp_binary_source(function->binary, sampled->offset);

		for (size_t i = 0; i + 1 < source.count; i++)
			if (source.frames[i].function && !strcmp(source.frames[i].function, name))
				return true;
	}
	return false;
}

static bool choose_by(function_test *test, const char *name, const struct xp_sampled_functions *all,
		      struct xp_sampled_functions *chosen)
{
	XP_VEC_FOREACH(function, all)
		if (test(function, name))
			xp_vec_push(chosen, *function);
	return chosen->count;
}

struct xp_error *xp_sampled_functions_named(const struct xp_sampled_functions *all,
					    const char *name, struct xp_notices *notices,
					    struct xp_sampled_functions *chosen)
{
	struct xp_suggestion suggestion = xp_suggestion_for(name);

	if (choose_by(is_called_or_cloned_from, name, all, chosen))
		return NULL;
	if (choose_by(has_inlined, name, all, chosen)) {
		xp_notice(notices, "%s was inlined: showing the functions that hold its samples",
			  name);
		return NULL;
	}
	XP_VEC_FOREACH(function, all)
		xp_suggestion_offer(&suggestion, function->name);
	struct xp_error *error = xp_error_new("no function '%s' has samples", name);

	return suggestion.best ? xp_error_remedy(error, "did you mean '%s'?", suggestion.best)
			       : xp_error_remedy(error, "'xperf report' lists those that have");
}
