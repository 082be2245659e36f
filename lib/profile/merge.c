#include "xperf/profile/merge.h"

#include "adder.h"
#include "tally.h"

enum {
	RUN = 32,
};

struct xp_merger *xp_merger_create(struct xp_profile *whole)
{
	struct xp_merger *merger = XP_NEW(struct xp_merger);

	merger->whole = whole;
	whole->machine->objects.merged = true;
	return merger;
}

static void translate_key(struct xp_merger *merger, const uint64_t *from, uint64_t *to)
{
	const uint64_t own_facets = merger->part->options.facets;

	to[0] = from[0];
	to[1] = xp_pack32((uint32_t)xp_translate_object(merger, from[1] >> 32),
			  xp_translate_task_key(merger, (uint32_t)from[1]));
	from += XP_BASE_WORDS;
	to += XP_BASE_WORDS;
	XP_VEC_FOREACH(extra, &merger->whole->extras) {
		const uint64_t value = own_facets >> extra->facet & 1 ? *from++ : 0;

		*to++ = extra->how->translate ? extra->how->translate(merger, value) : value;
	}
}

/* The loads of a run overlap. With only its slots prefetched, `report-many` takes 3% longer. */
static void add_run(struct xp_merger *merger, struct xp_tally *to, const struct xp_tally *from,
		    uint32_t first, uint64_t *keys)
{
	const size_t width = XP_BASE_WORDS + merger->whole->extras.count;
	const uint32_t count = XP_MIN(from->keys.count - first, (uint32_t)RUN);
	const size_t own_width = XP_BASE_WORDS + merger->part->extras.count;
	uint32_t hashes[RUN];

	for (uint32_t i = 0; i < count; i++) {
		translate_key(merger, xp_keyset_key(&from->keys, first + i, own_width),
			      &keys[i * width]);
		hashes[i] = xp_hash_words(&keys[i * width], width);
		xp_keyset_prefetch(&to->keys, hashes[i]);
	}
	for (uint32_t i = 0; i < count; i++)
		xp_tally_guess(to, to, hashes[i], width);
	for (uint32_t i = 0; i < count; i++) {
		const uint64_t *key = &keys[i * width];
		uint32_t bucket = xp_keyset_find_hashed(&to->keys, key, width, hashes[i]);

		if (bucket == XP_NOT_FOUND)
			bucket = xp_tally_bucket(to, key, width, merger->whole->options.facets);
		xp_tally_merge(to, bucket, from, first + i);
	}
}

static void add_tally(struct xp_merger *merger, struct xp_tally *to, const struct xp_tally *from)
{
	uint64_t keys[RUN * XP_WIDEST_KEY] = { 0 };

	for (uint32_t first = 0; first < from->keys.count; first += RUN)
		add_run(merger, to, from, first, keys);
}

static void add_losses(struct xp_losses *to, const struct xp_losses *from)
{
	to->from_rings += from->from_rings;
	/* Of the two counts the larger holds, and that is so in each recording by itself. */
	to->restated += XP_MAX(from->restated, from->from_rings);
	to->by_hardware += from->by_hardware;
	to->throttles += from->throttles;
	to->damaged += from->damaged;
	to->unknown_ids += from->unknown_ids;
}

void xp_merger_add(struct xp_merger *merger, struct xp_profile *part,
		   const struct xp_event_indices *events)
{
	struct xp_profile *whole = merger->whole;

	xp_translation_begin(merger, part);
	xp_vec_resize(&whole->tallies, whole->recording->events.count);
	for (size_t i = 0; i < part->tallies.count; i++)
		add_tally(merger, &whole->tallies.items[events->items[i]], &part->tallies.items[i]);
	add_losses(&whole->machine->losses, &part->machine->losses);
	whole->deltas.unknown_ids += part->deltas.unknown_ids;
}

static void notice_builds(const struct xp_objects *objects, struct xp_notices *notices)
{
	XP_MAP(const char *, const struct xp_build_id *) by_path = { 0 };

	XP_VEC_FOREACH(object, &objects->all) {
		const struct xp_build_id *id = &object->identity.build_id;

		if (id->size &&
		    !xp_build_id_equal(id, *xp_map_get_or_add(&by_path, object->identity.path, id)))
			xp_notice(notices,
				  "%s was sampled in several builds, whose functions are merged by "
				  "name",
				  object->identity.path);
	}
	xp_map_deinit(&by_path);
}

void xp_merger_finish(struct xp_merger *merger, struct xp_notices *notices)
{
	const struct xp_objects *objects = &merger->whole->machine->objects;

	XP_VEC_FOREACH(object, &objects->all)
		if (object->binary && !object->is_generated)
			xp_binary_order_supplied(object->binary);
	notice_builds(objects, notices);
	xp_translation_deinit(merger);
	free(merger);
}
