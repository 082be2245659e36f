#include "watches.h"

#include "aggregate.h"

static struct xp_error *watch_event(const struct xp_evsel *evsel,
				    const struct xp_watch_scope *scope, struct xp_watches *watches)
{
	const size_t cgroups = evsel->file->per_cgroup ? scope->cgroups->texts.count : 0;
	const size_t count = XP_MAX(cgroups, 1);
	XP_AUTO_FREE struct xp_file_scope *scopes = XP_NEW_ARRAY(struct xp_file_scope, count);
	XP_AUTO_STRINGS struct xp_strings directories = { 0 };

	for (size_t i = 0; i < count; i++) {
		scopes[i] = scope->processes;
		if (!cgroups)
			break;
		xp_vec_push(&directories, xp_cgroups_directory(scope->hierarchy,
							       xp_strpool_text(scope->cgroups, i)));
		scopes[i].cgroup = xp_vec_last(&directories);
	}
	XP_TRY(xp_file_event_check(evsel->file, scopes, count));
	for (size_t i = 0; i < count; i++) {
		const struct xp_reading blank = {
			.evsel = evsel,
			.name = evsel->name,
			.cgroup = cgroups ? xp_strpool_text(scope->cgroups, i) : NULL,
			.scope = xp_scope_of(cgroups ? i : XP_NOT_FOUND, XP_NO_PLACE),
			.sources = 1,
		};

		xp_vec_push(
			watches,
			{ xp_file_watch_create(evsel->file, &scopes[i], scope->notices), blank });
	}
	return NULL;
}

struct xp_error *xp_watches_open(const struct xp_evlist *evlist, const struct xp_watch_scope *scope,
				 struct xp_watches *watches)
{
	XP_VEC_FOREACH(evsel, evlist) {
		if ((*evsel)->kind == XP_EVSEL_FILE)
			XP_TRY(watch_event(*evsel, scope, watches));
	}
	return NULL;
}

void xp_watches_close(struct xp_watches *watches)
{
	xp_watches_each(watches, xp_file_watch_destroy);
	xp_vec_deinit(watches);
}

void xp_watches_each(struct xp_watches *watches, void (*action)(struct xp_file_watch *))
{
	XP_VEC_FOREACH(watch, watches)
		action(watch->file);
}

void xp_watches_read(struct xp_watches *watches, bool interval, struct xp_strpool *texts,
		     struct xp_readings *out)
{
	XP_VEC_FOREACH(watch, watches) {
		const struct xp_file_reading file = interval ? xp_file_watch_interval(watch->file)
							     : xp_file_watch_total(watch->file);
		struct xp_reading reading = watch->blank;

		if (file.counted) {
			reading.value = file.value;
			reading.count = xp_decimal_to_double(file.value);
			reading.enabled_ns = reading.running_ns = out->elapsed_ns;
		} else {
			reading.status = XP_NOT_COUNTED;
			reading.reason = file.reason ? xp_strpool_copy(texts, file.reason) : NULL;
		}
		reading.has_range = file.polls > 0;
		reading.min = file.min;
		reading.mean = file.mean;
		reading.max = file.max;
		xp_vec_push(out, reading);
	}
}
