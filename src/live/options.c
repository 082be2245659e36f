#include "live/options.h"

#include <ctype.h>
#include <unistd.h>

#include "xperf/base/text.h"
#include "xperf/base/units.h"

void xp_live_options_init(struct xp_live_options *options, struct xp_notices *notices)
{
	*options = (struct xp_live_options){ 0 };
	xp_event_options_init(&options->events, notices);
}

void xp_live_options_deinit(struct xp_live_options *options)
{
	xp_event_options_deinit(&options->events);
	xp_file_options_deinit(&options->files);
	xp_metric_options_deinit(&options->metrics);
	xp_target_spec_deinit(&options->target);
}

struct xp_error *xp_option_set_bits(const struct xp_option *option, const char *value)
{
	(void)value;
	*(uint64_t *)option->target |= (uint64_t)option->min;
	return NULL;
}

struct xp_error *xp_option_clear_bits(const struct xp_option *option, const char *value)
{
	(void)value;
	*(uint64_t *)option->target &= ~(uint64_t)option->min;
	return NULL;
}

struct xp_error *xp_option_parse_frequency(const struct xp_option *option, const char *value)
{
	uint64_t *frequency = option->target;

	if (strcmp(value, "max") == 0)
		*frequency = XP_FREQUENCY_MAX;
	else if (!xp_parse_u64(value, frequency) || !*frequency || *frequency > INT32_MAX)
		return xp_error_remedy(xp_error_new("'%s' is not a frequency", value),
				       "give a whole number of samples a second, or 'max'");
	return NULL;
}

/* What looks like a number is a frequency, if a bad one: a file called 99 is ./99. */
struct xp_error *xp_option_parse_frequency_or_file(const struct xp_option *option,
						   const char *value)
{
	struct xp_live_options *options = option->target;
	const bool is_number = !*value || strspn(value, "+-.0123456789") == strlen(value);
	const bool is_mistyped =
		isdigit((uint8_t)*value) && !strpbrk(value, "/,*?[") && access(value, F_OK);

	if (is_number || is_mistyped || strcmp(value, "max") == 0)
		return xp_option_parse_frequency(
			&(struct xp_option){ .target = &options->capture.sampling.frequency },
			value);
	xp_file_options_add(&options->files, XP_FILE_DELTA, value);
	return NULL;
}

struct xp_error *xp_option_parse_ring_size(const struct xp_option *option, const char *value)
{
	const uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
	uint32_t *pages = option->target;
	uint64_t bytes;

	if (!xp_parse_size(value, page_size, &bytes) || !bytes || bytes > XP_RING_BYTES_MAX)
		return xp_error_remedy(xp_error_new("'%s' is not a size of at most 1G", value),
				       "give a number of pages, or a size such as 512K or 8M");
	for (*pages = 1; *pages * page_size < bytes;)
		*pages *= 2;
	return NULL;
}

struct xp_error *xp_option_parse_clock(const struct xp_option *option, const char *value)
{
	struct xp_sampling *sampling = option->target;

	sampling->clock_chosen = true;
	return xp_clock_parse(value, &sampling->clock);
}

struct xp_error *xp_option_parse_call_graph(const struct xp_option *option, const char *value)
{
	return xp_call_graph_parse(value, option->target);
}

struct xp_error *xp_option_enable_call_graph(const struct xp_option *option, const char *value)
{
	struct xp_call_graph *graph = option->target;

	(void)value;
	if (graph->mode == XP_CALL_GRAPH_NONE)
		graph->mode = XP_CALL_GRAPH_FP;
	return NULL;
}

struct xp_error *xp_option_parse_branch_filter(const struct xp_option *option, const char *value)
{
	return xp_branch_filter_parse(value, option->target);
}

struct xp_error *xp_live_options_check(const struct xp_live_options *options)
{
	const struct xp_sampling *sampling = &options->capture.sampling;

	if (sampling->frequency && sampling->period)
		return xp_error_remedy(xp_error_new("-F and -c both set how often to sample"),
				       "give one of them, or a term for each event, as in "
				       "-e cycles/freq=99/,faults/period=10/");
	if (sampling->only_user && sampling->only_kernel)
		return xp_error_new("--all-user and --all-kernel exclude each other");
	if (sampling->only_user_chains && sampling->only_kernel_chains)
		return xp_error_new("--user-callchains and --kernel-callchains exclude each other");
	if (options->events.cgroups.count > 1)
		return xp_error_remedy(xp_error_new("no event is left for the cgroup '%s'",
						    xp_vec_last(&options->events.cgroups)),
				       "put -G after -e, with one name for each event; a -G that "
				       "covers all events takes one");
	return NULL;
}
