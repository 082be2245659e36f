#include "xperf/profile/profile.h"

#include "slices.h"
#include "wait_causes.h"
#include "xperf/profile/aging.h"

/* The fields that xp_sample_decode_head() yields. */
#define HEAD_FIELDS (PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)

struct xp_profile *xp_profile_create(struct xp_stream *stream, struct xp_symbolizer *symbolizer,
				     const struct xp_profile_options *options)
{
	struct xp_profile *profile = XP_NEW(struct xp_profile);
	struct xp_machine *machine = xp_machine_create(stream->recording, symbolizer);

	machine->wants_names = options->facets & (XP_FACET(OFFSET) | XP_FACET(STACK));
	machine->wants_lines = options->facets & XP_FACET(STACK);
	/* Lines and data types need the same units as inline frames do. */
	machine->wants_inlined = (machine->wants_lines && options->inline_frames) ||
				 options->source_lines || options->facets & XP_FACET(ACCESS);
	XP_VEC_FOREACH(event, &stream->recording->events)
		machine->wants_frames |= machine->wants_lines &&
					 xp_event_chain_source(*event) == XP_CHAINS_STACK_COPIES;
	*profile = (struct xp_profile){
		.recording = stream->recording,
		.options = *options,
		.machine = machine,
		.decodes_all = options->by_weight || options->wall ||
			       options->facets & XP_FACET(LATENCIES),
	};
	xp_data_locations_init(&profile->data_locations, machine);
	xp_chain_init(&profile->chain, machine, options->max_stack);
	xp_causes_init(profile);
	xp_replay_init(&profile->replay, machine, stream);
	for (enum xp_facet facet = XP_FACET_FIRST_EXTRA; facet < XP_FACET_COUNT; facet++) {
		if (!(options->facets >> facet & 1))
			continue;
		xp_vec_push(&profile->extras, (struct xp_extra){ facet, xp_extra_facet(facet) });
		profile->decodes_all |= !(xp_extra_facet(facet)->sample_type & HEAD_FIELDS);
	}
	xp_vec_resize(&profile->tallies, stream->recording->events.count);
	profile->slices = xp_slices_create(profile);
	return profile;
}

void xp_profile_destroy(struct xp_profile *profile)
{
	if (!profile)
		return;
	xp_slices_destroy(profile->slices);
	xp_map_deinit(&profile->known_stacks);
	XP_VEC_FOREACH(tally, &profile->tallies)
		xp_tally_deinit(tally);
	xp_vec_deinit(&profile->tallies);
	xp_stacks_deinit(&profile->stacks);
	xp_keyset_deinit(&profile->frames);
	xp_data_locations_deinit(&profile->data_locations);
	xp_causes_deinit(&profile->causes);
	xp_strpool_deinit(&profile->origins);
	xp_vec_deinit(&profile->extras);
	xp_vec_deinit(&profile->path_counted_ns);
	xp_keyset_deinit(&profile->task_keys);
	xp_replay_deinit(&profile->replay);
	xp_deltas_deinit(&profile->deltas);
	xp_chain_deinit(&profile->chain);
	xp_machine_destroy(profile->machine);
	free(profile);
}

const struct xp_recorded_event *xp_profile_event(const struct xp_profile *profile, uint32_t index)
{
	const struct xp_wall *wall = profile->options.wall;

	return wall && wall->event.index == index ? &wall->event
						  : profile->recording->events.items[index];
}

void xp_profile_notices(const struct xp_profile *profile, struct xp_notices *notices)
{
	xp_machine_notices(profile->machine, profile->deltas.unknown_ids, notices);
}
