#include "parser.h"
#include "xperf/event/file.h"
#include "xperf/event/vendor.h"
#include "xperf/probe/tracefs.h"

void xp_evlist_deinit(struct xp_evlist *list)
{
	xp_evlist_truncate(list, 0);
	xp_temporary_probes_destroy(XP_TAKE(list->probes));
	xp_vendor_destroy(list->vendor);
	xp_pmus_deinit(&list->pmus);
	xp_vec_deinit(list);
}

void xp_evlist_append(struct xp_evlist *list, struct xp_evsel *evsel)
{
	evsel->index = list->count;
	xp_vec_push(list, evsel);
}

struct xp_evsel *xp_evlist_add(struct xp_evlist *list, enum xp_evsel_kind kind, const char *name)
{
	struct xp_evsel *evsel = xp_evsel_create(kind, name);

	xp_evlist_append(list, evsel);
	return evsel;
}

void xp_evlist_add_file(struct xp_evlist *list, struct xp_file_event *file)
{
	struct xp_evsel *evsel = xp_evlist_add(list, XP_EVSEL_FILE, file->name);

	xp_replace_string(&evsel->unit, xp_strdup(file->unit));
	evsel->file = file;
}

void xp_evlist_truncate(struct xp_evlist *list, size_t count)
{
	while (list->count > count)
		xp_evsel_destroy(list->items[--list->count]);
}

size_t xp_evlist_group_size(const struct xp_evlist *list, const struct xp_evsel *leader)
{
	size_t end = leader->index + 1;

	while (end < list->count && list->items[end]->leader == leader)
		end++;
	return end - leader->index;
}

void xp_evlist_split_group(struct xp_evlist *list, const struct xp_evsel *leader)
{
	const size_t end = leader->index + xp_evlist_group_size(list, leader);
	const bool led_by_slots = xp_evsel_needs_slots_group(list, leader);

	for (size_t i = leader->index; i < end; i++) {
		struct xp_evsel *member = list->items[i];

		/* The kernel opens top-down events only under slots, which then leads. */
		if (!led_by_slots || !xp_evsel_needs_slots_group(list, member))
			member->leader = member;
	}
}

static void append_copies(struct xp_evlist *list, const struct xp_evsels *originals,
			  const char *cgroup)
{
	const size_t start = list->count;

	XP_VEC_FOREACH(original, originals) {
		struct xp_evsel *copy = xp_evsel_copy(*original);

		xp_replace_string(&copy->cgroup, xp_strdup(cgroup));
		xp_evlist_append(list, copy);
		copy->leader = list->items[start + copy->leader->index];
		copy->first_instance = list->items[start + copy->first_instance->index];
	}
}

void xp_evlist_for_each_cgroup(struct xp_evlist *list, const struct xp_strings *cgroups)
{
	XP_AUTO(xp_evsels_deinit) struct xp_evsels counters = { 0 };
	XP_AUTO_VEC struct xp_evsels others = { 0 };

	XP_VEC_FOREACH(evsel, list) {
		struct xp_evsels *kind = xp_evsel_takes_cgroup(*evsel) ? &counters : &others;

		(*evsel)->index = kind->count;
		xp_vec_push(kind, *evsel);
	}
	list->count = 0;
	XP_VEC_FOREACH(cgroup, cgroups)
		append_copies(list, &counters, *cgroup);
	XP_VEC_FOREACH(other, &others)
		xp_evlist_append(list, *other);
}

struct xp_vendor *xp_evlist_vendor(struct xp_evlist *list)
{
	if (!list->vendor)
		list->vendor = xp_vendor_create(&list->pmus);
	return list->vendor;
}
