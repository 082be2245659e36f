#include "xperf/symbol/kernel_lookup.h"

#include "kallsyms.h"

struct lookup {
	const struct xp_strpool *names;
	struct xp_kernel_function *functions;
};

static bool visit(void *context, const struct xp_kallsyms_line *line)
{
	const struct lookup *lookup = context;
	const uint32_t index = strchr("tTwW", line->type)
				       ? xp_strpool_find(lookup->names, line->name)
				       : XP_NOT_FOUND;

	if (index == XP_NOT_FOUND)
		return true;
	if (lookup->functions[index].start)
		lookup->functions[index].ambiguous = true;
	else
		lookup->functions[index].start = line->address;
	return true;
}

struct xp_kernel_function *xp_kernel_lookup(const struct xp_strpool *names)
{
	struct lookup lookup = { names,
				 XP_NEW_ARRAY(struct xp_kernel_function, names->texts.count) };

	if (names->texts.count)
		xp_error_destroy(xp_kallsyms_scan(visit, &lookup));
	return lookup.functions;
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
