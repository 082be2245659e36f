/*
 * Encodes every core event of the vendor tables as -e would, and prints a line for each core PMU:
 * NAME PMU CONFIG CONFIG1, then libpfm4's terms for the name, or a dash.
 */
#include <inttypes.h>
#include <stdio.h>

#include "event/vendor/libpfm.h"
#include "output/message.h"
#include "xperf/base/text.h"
#include "xperf/event/evlist.h"

static struct xp_error *print_event(struct xp_evlist *list, const struct xp_libpfm *libpfm,
				    const struct xp_vendor_event *event)
{
	XP_AUTO_FREE char *text =
		event->pmu ? xp_format("%s/%s/", event->pmu, event->name) : xp_strdup(event->name);
	XP_AUTO_VEC struct xp_vendor_events others = { 0 };

	xp_evlist_truncate(list, 0);
	XP_TRY(xp_evlist_parse(list, text, NULL));
	if (libpfm)
		xp_libpfm_find(libpfm, event->name, &others);
	const struct xp_evsel *evsel = xp_vec_last(list);

	printf("%s %s 0x%" PRIx64 " 0x%" PRIx64 " %s\n", event->name, xp_evsel_pmu_name(evsel),
	       evsel->attr.config, evsel->attr.config1, others.count ? others.items[0].terms : "-");
	return NULL;
}

int main(void)
{
	XP_AUTO_EVLIST struct xp_evlist list = { 0 };
	XP_AUTO_VEC struct xp_vendor_events events = { 0 };
	XP_AUTO(xp_arena_deinit) struct xp_arena strings = { 0 };
	XP_AUTO(xp_notices_deinit) struct xp_notices notices = { 0 };
	struct xp_libpfm *libpfm = xp_libpfm_create(&list.pmus, &strings);

	xp_vendor_list(xp_evlist_vendor(&list), &notices, &events);
	XP_VEC_FOREACH(event, &events)
		if (!event->pmu || xp_skip_prefix(event->pmu, "cpu_"))
			xp_notice_error(&notices, print_event(&list, libpfm, event));
	xp_libpfm_destroy(libpfm);
	xp_print_notices(&notices);
	return 0;
}
