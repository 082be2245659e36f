#include "xperf/symbol/kernel_lookup.h"

#include "kallsyms.h"
#include "xperf/base/text.h"

static bool visit(void *context, const struct xp_kallsyms_line *line)
{
	struct xp_kernel_functions *functions = context;

	if (!strchr("tTwW", line->type) || xp_skip_prefix(line->name, "__pfx_"))
		return true;

	const uint32_t index = xp_strpool_intern(&functions->names, line->name);

	if (index < functions->all.count)
		functions->all.items[index].ambiguous = true;
	else
		xp_vec_push(&functions->all, { .start = line->address });
	return true;
}

void xp_kernel_functions_read(struct xp_kernel_functions *functions)
{
	if (!functions->all.count)
		xp_error_destroy(xp_kallsyms_scan(visit, functions));
}

void xp_kernel_functions_deinit(struct xp_kernel_functions *functions)
{
	xp_strpool_deinit(&functions->names);
	xp_vec_deinit(&functions->all);
}

struct xp_kernel_function xp_kernel_function_named(const struct xp_kernel_functions *functions,
						   const char *name)
{
	const uint32_t index = xp_strpool_find(&functions->names, name);

	return index == XP_NOT_FOUND ? (struct xp_kernel_function){ 0 }
				     : functions->all.items[index];
}

struct extent_search {
	const char *const *names;
	size_t count, ended;
	struct xp_kernel_extent *extents;
};

/* A function ends where the next symbol starts. */
static bool visit_extent(void *context, const struct xp_kallsyms_line *line)
{
	struct extent_search *search = context;

	for (size_t i = 0; i < search->count; i++) {
		struct xp_kernel_extent *extent = &search->extents[i];

		if (!extent->start && !strcmp(line->name, search->names[i])) {
			extent->start = line->address;
		} else if (extent->start && !extent->size && line->address > extent->start) {
			extent->size = line->address - extent->start;
			search->ended++;
		}
	}
	return search->ended < search->count;
}

void xp_kernel_extents(const char *const *names, size_t count, struct xp_kernel_extent *out)
{
	memset(out, 0, count * sizeof(*out));
	xp_error_destroy(
		xp_kallsyms_scan(visit_extent, &(struct extent_search){ names, count, 0, out }));
}
