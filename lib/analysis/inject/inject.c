#include "stages.h"

struct copier {
	const struct xp_injection *injection;
	struct xp_pipeline *pipeline;
	struct xp_recording *recording;
	size_t described_events;
	struct xp_used_binaries *chosen;

	struct xp_replay replay;
	struct xp_chain chain;
	struct xp_keyset hit;
	size_t considered;	 /* how many of those, or of all objects */
	struct xp_strpool paths; /* of the recording's binaries */
	size_t paths_read;
	/* The objects of each path, from the latest back. */
	XP_MAP(const char *, uint32_t) latest;
	XP_VEC(uint32_t) earlier;
};

static void copier_deinit(struct copier *copier)
{
	xp_strpool_deinit(&copier->paths);
	xp_map_deinit(&copier->latest);
	xp_vec_deinit(&copier->earlier);
	xp_keyset_deinit(&copier->hit);
	xp_chain_deinit(&copier->chain);
	xp_replay_deinit(&copier->replay);
	xp_machine_destroy(copier->replay.machine);
	xp_pipeline_destroy(copier->pipeline);
}

/* A reader gives a listed id to every mapping of the path that has none of its own. */
static bool is_only_build(struct copier *copier, const struct xp_object *own,
			  const struct xp_build_id *id)
{
	struct xp_objects *objects = &copier->replay.machine->objects;

	for (uint32_t i = (uint32_t)copier->earlier.count; i < objects->all.count; i++) {
		uint32_t *latest = xp_map_get(&copier->latest, objects->all.items[i].identity.path);

		xp_vec_push(&copier->earlier, *latest);
		*latest = i;
	}
	for (uint32_t i = *xp_map_get(&copier->latest, own->identity.path);
	     i >= XP_OBJECT_FIRST_MAPPED; i = copier->earlier.items[i]) {
		if (objects->all.items[i].name_index != own->name_index)
			continue;

		const struct xp_build_id theirs = xp_object_build_id(objects, i, NULL);

		if (!xp_build_id_equal(id, &theirs))
			return false;
	}
	return true;
}

static bool is_listed(struct copier *copier, const char *path)
{
	const struct xp_recording *recording = copier->recording;

	for (; copier->paths_read < recording->binaries.count; copier->paths_read++)
		xp_strpool_intern(&copier->paths,
				  recording->binaries.items[copier->paths_read].path);
	return xp_strpool_find(&copier->paths, path) != XP_NOT_FOUND;
}

static void list_object(struct copier *copier, uint32_t index)
{
	struct xp_objects *objects = &copier->replay.machine->objects;
	const struct xp_build_id id =
		xp_object_build_id(objects, index, copier->injection->notices);
	const struct xp_object *object = &objects->all.items[index];

	if (!id.size)
		return;
	xp_vec_push(copier->chosen, object->binary);
	if (!is_listed(copier, object->identity.path) && is_only_build(copier, object, &id))
		xp_recording_add_binary(copier->recording, object->identity.path,
					object->level == 'k' ? PERF_RECORD_MISC_KERNEL
							     : PERF_RECORD_MISC_USER,
					&id);
}

static void list_new_objects(struct copier *copier)
{
	const bool all = copier->injection->listed == XP_LIST_ALL_IDS;
	const size_t count = all ? copier->replay.machine->objects.all.count : copier->hit.count;

	for (; copier->considered < count; copier->considered++) {
		const uint64_t index =
			all ? copier->considered
			    : *xp_keyset_key(&copier->hit, (uint32_t)copier->considered, 1);

		if (index >= XP_OBJECT_FIRST_MAPPED)
			list_object(copier, (uint32_t)index);
	}
}

static struct xp_error *check_whole_copy(const struct copier *copier)
{
	if (copier->recording->record_counts[XP_RECORD_AUXTRACE])
		return xp_error_remedy(
			xp_error_new("the recording holds a hardware trace, which the "
				     "copy would lack"),
			"use 'perf inject' for it");
	if (copier->recording->events.count > copier->described_events)
		return xp_error_remedy(xp_error_new("the recording adds an event after its start"),
				       "use 'perf inject' for it");
	return NULL;
}

/* A pipe's reader gets each id before the first sample that needs it. */
static struct xp_error *copy_batches(struct copier *copier)
{
	struct xp_writer *writer = copier->injection->writer;
	struct xp_stream *stream = copier->replay.stream;
	const bool lists = copier->injection->listed != XP_LIST_NO_IDS;

	for (const struct xp_batch *batch;;) {
		XP_TRY(lists ? xp_replay_next(&copier->replay, &batch)
			     : stream->next(stream, &batch));
		if (lists && batch)
			xp_note_hits(&copier->replay, &copier->chain, &copier->hit);
		if (lists)
			list_new_objects(copier);
		XP_TRY(check_whole_copy(copier));
		if (!batch)
			return NULL;
		XP_TRY(xp_writer_copy(writer, batch));
		XP_TRY(xp_writer_flush(writer));
		if (!lists)
			stream->release(stream, batch);
	}
}

/* The copy gets an end mark, and must not pass for whole by that. */
static struct xp_error *keep_incompleteness(const struct copier *copier)
{
	XP_AUTO_BUF struct xp_buf records = { 0 };

	if (!copier->recording->incomplete)
		return NULL;

	XP_AUTO_FREE char *text = xp_format("this is a copy of an incomplete recording: %s",
					    copier->recording->incomplete);

	xp_coverage_encode_omission(&records, text);
	return xp_writer_add(copier->injection->writer, records.data, records.size);
}

struct xp_error *xp_inject(const struct xp_injection *injection, struct xp_used_binaries *out)
{
	struct xp_stream *input = xp_pipeline_stream(injection->input);
	XP_AUTO(copier_deinit)
	struct copier copier = { .injection = injection,
				 .pipeline = xp_pipeline_create(input),
				 .recording = input->recording,
				 .described_events = input->recording->events.count,
				 .chosen = out };
	struct xp_machine *machine = xp_machine_create(input->recording, injection->symbolizer);
	struct xp_stage *jit = NULL;

	machine->skips_jitdumps = true;
	xp_replay_init(&copier.replay, machine, xp_pipeline_stream(copier.pipeline));
	xp_chain_init(&copier.chain, machine, 0);
	XP_TRY(check_whole_copy(&copier));
	if (injection->jit)
		XP_TRY(xp_jit_stage_create(injection, &jit));
	xp_pipeline_add_stage(copier.pipeline, jit);
	if (injection->ids_in_mappings)
		xp_pipeline_add_stage(copier.pipeline, xp_mapping_id_stage_create(injection));
	XP_TRY(xp_writer_begin(injection->writer, input->recording));
	XP_TRY(copy_batches(&copier));
	XP_TRY(keep_incompleteness(&copier));
	return xp_writer_finish(injection->writer);
}
