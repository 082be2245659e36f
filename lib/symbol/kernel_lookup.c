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
