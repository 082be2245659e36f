#include "cli/events.h"

#include "output/json.h"
#include "xperf/base/io.h"
#include "xperf/event/file_poller.h"

void xp_event_options_init(struct xp_event_options *options, struct xp_notices *notices)
{
	*options = (struct xp_event_options){ .notices = notices };
}

void xp_event_options_deinit(struct xp_event_options *options)
{
	xp_strings_deinit(&options->cgroups);
	xp_evlist_deinit(&options->list);
	XP_VEC_FOREACH(fd, &options->guards)
		xp_close(fd);
	xp_vec_deinit(&options->guards);
}

struct xp_error *xp_option_parse_events(const struct xp_option *option, const char *value)
{
	struct xp_event_options *options = option->target;

	options->last_start = options->list.count;
	XP_TRY(xp_evlist_parse(&options->list, value, options->notices));
	options->last_end = options->list.count;
	return NULL;
}

struct xp_error *xp_option_parse_filter(const struct xp_option *option, const char *value)
{
	const struct xp_event_options *options = option->target;
	size_t filtered = 0;

	for (size_t i = options->last_start; i < options->last_end; i++) {
		struct xp_evsel *evsel = options->list.items[i];

		if (!evsel->tracepoint && !evsel->probe_head)
			continue;
		XP_AUTO_FREE char *earlier = evsel->filter;

		evsel->filter =
			earlier ? xp_format("(%s) && (%s)", earlier, value) : xp_strdup(value);
		filtered++;
	}
	if (filtered)
		return NULL;
	return xp_error_remedy(xp_error_new("there is no tracepoint to filter"),
			       "put --filter right after the -e that names one");
}

/* The instances of one event take one name between them, and files take none. */
static bool takes_a_name(const struct xp_evsel *evsel)
{
	return evsel->kind != XP_EVSEL_FILE && evsel->first_instance == evsel;
}

static void set_cgroup(struct xp_evlist *list, const struct xp_evsel *first, const char *name)
{
	for (size_t i = first->index; i < list->count; i++) {
		struct xp_evsel *evsel = list->items[i];

		if (evsel->first_instance != first || !xp_evsel_takes_cgroup(evsel))
			continue;
		xp_replace_string(&evsel->cgroup, *name ? xp_strdup(name) : NULL);
	}
}

static void cover_all(struct xp_event_options *options, const char *name)
{
	if (*name && !xp_strings_contain(&options->cgroups, name))
		xp_vec_push(&options->cgroups, xp_strdup(name));
}

struct xp_error *xp_option_parse_one_cgroup(const struct xp_option *option, const char *value)
{
	struct xp_event_options *options = option->target;

	xp_strings_deinit(&options->cgroups);
	cover_all(options, value);
	return NULL;
}

struct xp_error *xp_option_parse_cgroups(const struct xp_option *option, const char *value)
{
	struct xp_event_options *options = option->target;
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	size_t used = 0;

	xp_strings_split(&names, value, ',');
	if (!options->last_end) {
		XP_VEC_FOREACH(name, &names)
			cover_all(options, *name);
		return NULL;
	}
	if (options->cgroups.count)
		return xp_error_new("a -G before any -e covers all events, so no other may follow");
	/* With no -e since the last -G, this one carries on where that one's names ended. */
	const bool fresh = options->last_end > options->cgroups_end;
	const bool covers_all = fresh && names.count == 1;

	if (fresh)
		options->cgroups_next = options->cgroups_end;
	options->cgroups_end = options->last_end;
	for (size_t i = options->cgroups_next; i < options->cgroups_end; i++) {
		const struct xp_evsel *evsel = options->list.items[i];

		if (!takes_a_name(evsel))
			continue;
		if (used < names.count) {
			set_cgroup(&options->list, evsel, names.items[used++]);
			options->cgroups_next = i + 1;
		} else if (covers_all) {
			set_cgroup(&options->list, evsel, names.items[0]);
		}
	}
	if (used == names.count)
		return NULL;
	return xp_error_remedy(
		xp_error_new("no event is left for the cgroup '%s'", names.items[used]),
		"put -G after -e, with one name for each event or one for them all; "
		"'xperf stat --for-each-cgroup' counts every event in every cgroup");
}

bool xp_events_have_cgroups(const struct xp_event_options *options)
{
	XP_VEC_FOREACH(evsel, &options->list)
		if ((*evsel)->cgroup)
			return true;
	return options->cgroups.count;
}

bool xp_events_share_cgroup(struct xp_event_options *options)
{
	const char *shared = NULL;

	XP_VEC_FOREACH(evsel, &options->list)
		shared = shared ?: (*evsel)->cgroup;
	if (!shared)
		return true;
	XP_VEC_FOREACH(evsel, &options->list)
		if ((*evsel)->kind == XP_EVSEL_COUNTER &&
		    strcmp((*evsel)->cgroup ?: "", shared) != 0)
			return false;
	cover_all(options, shared);
	XP_VEC_FOREACH(evsel, &options->list)
		free(XP_TAKE((*evsel)->cgroup));
	return true;
}

void xp_events_apply_cgroups(struct xp_event_options *options)
{
	if (options->cgroups.count)
		xp_evlist_for_each_cgroup(&options->list, &options->cgroups);
}

static char *cpus_of(const struct xp_evsel *evsel, const struct xp_cpus *target)
{
	const struct xp_cpus *own = xp_evsel_cpus(evsel);

	if (evsel->kind != XP_EVSEL_COUNTER)
		return xp_strdup("");
	XP_AUTO_VEC struct xp_cpus cpus = own && target ? xp_cpus_intersect(own, target)
					  : own		? xp_cpus_copy(own)
					  : target	? xp_cpus_copy(target)
							: xp_cpus_online();

	return xp_cpus_format(&cpus);
}

static void print_encoding(struct xp_json *json, const struct xp_evsel *evsel)
{
	const struct xp_attr *attr = &evsel->attr;

	if (evsel->kind == XP_EVSEL_COUNTER)
		xp_json_u64(json, "type", attr->type);
	else
		xp_json_raw(json, "type", "null");
	xp_json_hex(json, "config", attr->config);
	xp_json_hex(json, "config1", evsel->probe ? 0 : attr->config1);
	xp_json_hex(json, "config2", attr->config2);
	xp_json_hex(json, "config3", attr->config3);
	if (attr->config4)
		xp_json_hex(json, "config4", attr->config4);
	xp_json_u64(json, "precise_ip", attr->precise_ip);
}

void xp_print_dry_run(const struct xp_evlist *list, const struct xp_cpus *cpus)
{
	struct xp_json json = xp_json_to_stream(stdout);
	/* It is made only for the units that stand in files. */
	struct xp_file_refusals refusals = xp_files_survey(list, &(struct xp_strings){ 0 });

	xp_file_refusals_deinit(&refusals);

	XP_VEC_FOREACH(item, list) {
		const struct xp_evsel *evsel = *item;
		XP_AUTO_FREE char *cpu_list = cpus_of(evsel, cpus);

		xp_json_begin_object(&json, NULL);
		xp_json_string(&json, "event", evsel->instance_name);
		xp_json_string(&json, "pmu", xp_evsel_pmu_name(evsel));
		print_encoding(&json, evsel);
		xp_json_u64(&json, "group", evsel->leader->index);
		xp_json_string(&json, "cpus", cpu_list);
		xp_json_optional(&json, "cgroup", evsel->cgroup);
		xp_json_optional(&json, "filter", evsel->filter);
		xp_json_optional(&json, "probe", evsel->probe);
		xp_json_optional(&json, "unit", *evsel->unit ? evsel->unit : NULL);
		if (evsel->scale != 1)
			xp_json_double(&json, "scale", evsel->scale);
		xp_json_end_object(&json);
	}
}
