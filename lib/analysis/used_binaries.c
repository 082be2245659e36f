#include "xperf/analysis/used_binaries.h"

#include "xperf/profile/samples.h"

void xp_note_hits(struct xp_replay *replay, struct xp_chain *chain, struct xp_keyset *hit)
{
	struct xp_sample_iterator samples = xp_replay_samples(replay);
	struct xp_resolved_record sample = { 0 };

	while (xp_samples_next(&samples, XP_DECODE_ALL, &sample)) {
		xp_chain_resolve(chain, sample.event, &sample.sample, sample.state, sample.time);
		XP_VEC_FOREACH(link, &chain->links)
			xp_keyset_insert(hit, link->frame.object);
	}
}

/* `hit` gets the indexes of objects. Without it, samples are skipped. */
static struct xp_error *replay_all(struct xp_machine *machine, struct xp_stream *stream,
				   struct xp_keyset *hit)
{
	XP_AUTO(xp_replay_deinit) struct xp_replay replay = { 0 };
	XP_AUTO(xp_chain_deinit) struct xp_chain chain = { 0 };

	xp_chain_init(&chain, machine, 0);
	xp_replay_init(&replay, machine, stream);
	for (const struct xp_batch *batch;;) {
		XP_TRY(xp_replay_next(&replay, &batch));
		if (!batch)
			return NULL;
		if (hit)
			xp_note_hits(&replay, &chain, hit);
	}
}

struct xp_error *xp_find_used_binaries(struct xp_stream *stream, struct xp_symbolizer *symbolizer,
				       bool only_hit, struct xp_used_binaries *out)
{
	struct xp_machine *machine = xp_machine_create(stream->recording, symbolizer);
	XP_AUTO(xp_keyset_deinit) struct xp_keyset hit = { 0 };

	machine->skips_jitdumps = true;

	struct xp_error *error = replay_all(machine, stream, only_hit ? &hit : NULL);

	for (uint32_t i = XP_OBJECT_FIRST_MAPPED; !error && i < machine->objects.all.count; i++) {
		struct xp_binary *binary = xp_objects_binary(&machine->objects, i);

		if (binary &&
		    (!only_hit || xp_keyset_find(&hit, &(uint64_t){ i }, 1) != XP_NOT_FOUND))
			xp_vec_push(out, binary);
	}
	xp_machine_destroy(machine);
	return error;
}
