#include "xperf/data/event_name.h"

#include "xperf/base/text.h"

bool xp_event_is_called(const struct xp_recorded_event *event, const char *name)
{
	const char *rest = xp_skip_prefix(event->name, name);

	return rest && (!*rest || *rest == ':');
}

struct xp_error *xp_check_event_name(const char *name, const struct xp_recording *recording)
{
	XP_AUTO_BUF struct xp_buf known = { 0 };

	if (!name)
		return NULL;
	XP_VEC_FOREACH(event, &recording->events) {
		if (xp_event_is_called(*event, name))
			return NULL;
		xp_buf_printf(&known, "%s%s", known.size ? ", " : "", (*event)->name);
	}
	return xp_error_remedy(xp_error_new("the recording has no event '%s'", name), "it has %s",
			       xp_buf_text(&known));
}

const struct xp_recorded_event *xp_find_tracepoint(const struct xp_recording *recording,
						   const char *name)
{
	XP_VEC_FOREACH(event, &recording->events) {
		const char *rest = xp_skip_prefix((*event)->name, name);

		if (rest && (!*rest || *rest == ':' || *rest == '/'))
			return *event;
	}
	return NULL;
}

struct xp_error *xp_check_pairable(const struct xp_recorded_event *event, const char *name)
{
	const uint64_t needed = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW;

	if (!event)
		return xp_error_new("the recording lacks the event %s", name);
	if ((event->attr.sample_type & needed) != needed)
		return xp_error_new("the samples of %s lack threads, times or raw data", name);
	if (event->attr.freq || event->attr.sample_period > 1)
		return xp_error_new("only some hits of %s were recorded, and those do not pair",
				    name);
	return NULL;
}
