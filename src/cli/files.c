#include "cli/files.h"

#include "xperf/event/evlist.h"

enum {
	DEFAULT_INTERVAL_MS = 100
};

void xp_file_options_deinit(struct xp_file_options *options)
{
	xp_vec_deinit(&options->specs);
}

void xp_file_options_add(struct xp_file_options *options, enum xp_file_kind kind, const char *spec)
{
	xp_vec_push(&options->specs, (struct xp_file_spec){ .text = spec, .kind = kind });
}

struct xp_error *xp_option_parse_level_file(const struct xp_option *option, const char *value)
{
	xp_file_options_add(option->target, XP_FILE_LEVEL, value);
	return NULL;
}

struct xp_error *xp_option_parse_delta_file(const struct xp_option *option, const char *value)
{
	xp_file_options_add(option->target, XP_FILE_DELTA, value);
	return NULL;
}

uint64_t xp_file_options_interval_ns(const struct xp_file_options *options)
{
	return (uint64_t)(options->interval_ms ? options->interval_ms : DEFAULT_INTERVAL_MS) *
	       XP_NS_PER_MS;
}

struct xp_error *xp_file_options_append(const struct xp_file_options *options,
					const struct xp_file_scope *example,
					struct xp_evlist *evlist)
{
	XP_AUTO(xp_file_events_deinit) struct xp_file_events events = { 0 };

	XP_VEC_FOREACH(spec, &options->specs)
		XP_TRY(xp_file_events_parse(spec->text, spec->kind, example, &events));
	XP_VEC_FOREACH(event, &events)
		xp_evlist_add_file(evlist, XP_TAKE(*event));
	return NULL;
}
