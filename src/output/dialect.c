#include "output/dialect.h"

#include "xperf/base/text.h"

static const struct xp_dialect dialects[] = {
	{
		.program = "xperf",
		.version = XP_VERSION,
		.notices_among_counts = true,
	},
	{
		.program = "perf",
		/* Clients choose their parser of `script` by it, and later versions print more. */
		.version = "6.1.0-xperf-" XP_VERSION,
		.trace_output = "/dev/stderr",
		.bare_summary = true,
		.locks_on_stderr = true,
		.perf_features = true,
		.perf_list_keys = true,
		.perf_annotation = true,
		.places_tool_events = true,
		.unquoted_padding = true,
	},
};

static const struct xp_dialect *chosen = dialects;

void xp_dialect_choose(const char *program_path)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(dialects); i++)
		if (!strcmp(xp_path_basename(program_path), dialects[i].program))
			chosen = &dialects[i];
}

const struct xp_dialect *xp_dialect(void)
{
	return chosen;
}
