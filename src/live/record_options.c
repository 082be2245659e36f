#include "live/record.h"
#include "xperf/base/units.h"

void xp_record_options_init(struct xp_record_options *options, struct xp_notices *notices)
{
	*options = (struct xp_record_options){ .output.path = "perf.data" };
	xp_live_options_init(&options->live, notices);
	options->live.capture.cmdlines = XP_CMDLINES_OWN;
}

void xp_record_options_deinit(struct xp_record_options *options)
{
	xp_live_options_deinit(&options->live);
}

struct xp_error *xp_option_parse_compression(const struct xp_option *option, const char *value)
{
	/* perf's help shows the form -z=N. */
	return xp_option_parse_int(option, value ? value + (*value == '=') : "1");
}

struct xp_error *xp_option_parse_registers(const struct xp_option *option, const char *value)
{
	return xp_registers_parse(value, option->target);
}

struct xp_error *xp_option_parse_synthesis(const struct xp_option *option, const char *value)
{
	struct xp_capture_options *capture = option->target;
	XP_AUTO_STRINGS struct xp_strings kinds = { 0 };

	capture->skip_tasks = capture->skip_mappings = capture->skip_cgroups = true;
	xp_strings_split(&kinds, value, ',');
	XP_VEC_FOREACH(kind, &kinds) {
		const bool all = strcmp(*kind, "all") == 0;
		const bool mappings = all || strcmp(*kind, "mmap") == 0;
		const bool tasks = mappings || strcmp(*kind, "task") == 0;
		const bool cgroups = all || strcmp(*kind, "cgroup") == 0;

		if (!tasks && !cgroups && strcmp(*kind, "no") != 0)
			return xp_error_remedy(xp_error_new("unknown kind '%s'", *kind),
					       "choose from all, no, task, mmap, cgroup");
		capture->skip_mappings &= !mappings;
		capture->skip_tasks &= !tasks;
		capture->skip_cgroups &= !cgroups;
	}
	return NULL;
}

const struct xp_keywords xp_off_cpu_modes = {
	"a mode of --off-cpu",
	{ { "basic", XP_OFF_CPU_BASIC },
	  { "wakeups", XP_OFF_CPU_WAKEUPS },
	  { "wakers", XP_OFF_CPU_WAKERS } },
};

struct xp_error *xp_option_parse_off_cpu(const struct xp_option *option, const char *value)
{
	return xp_option_parse_keyword(option, value ?: "wakeups");
}

struct xp_error *xp_option_parse_off_cpu_threshold(const struct xp_option *option,
						   const char *value)
{
	struct xp_record_options *options = option->target;
	uint64_t ns;

	if (!xp_parse_time(value, XP_NS_PER_MS, &ns) || ns > UINT32_MAX * XP_NS_PER_MS)
		return xp_error_remedy(xp_error_new("'%s' is not a number of milliseconds", value),
				       "give one such as 10, or 0.05 for 50 microseconds");
	if (!options->live.capture.sampling.off_cpu)
		options->live.capture.sampling.off_cpu = XP_OFF_CPU_WAKEUPS;
	options->off_cpu_threshold_ns = ns;
	return NULL;
}
