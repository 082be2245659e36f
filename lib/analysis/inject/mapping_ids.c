#include "stages.h"
#include "xperf/symbol/identify.h"

struct mapping_id_stage {
	struct xp_stage stage;
	struct xp_objects objects;
	struct xp_notices *notices;
	struct xp_built_batch out;
};

struct xp_build_id xp_object_build_id(struct xp_objects *objects, uint32_t object,
				      struct xp_notices *notices)
{
	struct xp_binary *binary = xp_objects_binary(objects, object);
	const struct xp_build_id id =
		binary ? xp_binary_build_id(binary) : (struct xp_build_id){ 0 };

	if (binary && !id.size && xp_binary_identity(binary)->kind == XP_BINARY_FILE &&
	    xp_binary_status(binary) == XP_BINARY_CHANGED)
		xp_notice(notices, "no build-id was added: %s", xp_binary_problem(binary)->message);
	return id;
}

static bool append_with_id(struct mapping_id_stage *ids, const struct xp_record *record)
{
	const struct xp_recording *recording = ids->objects.recording;
	struct xp_mmap_record mapping;
	struct xp_stamp stamp;

	if ((record->type != PERF_RECORD_MMAP && record->type != PERF_RECORD_MMAP2) ||
	    !xp_mmap_decode(record, &mapping) || mapping.build_id.size ||
	    mapping.cpumode > PERF_RECORD_MISC_USER)
		return false;

	const struct xp_recorded_event *event =
		xp_trailer_decode(recording, record, &stamp.trailer);
	const struct xp_mapping mapped =
		xp_objects_map(&ids->objects, &mapping, stamp.trailer.time);
	const struct xp_binary_identity *identity = &ids->objects.all.items[mapped.object].identity;

	/* The id may be that of a member of an archive, which the record must then name. */
	if (identity->kind == XP_BINARY_FILE) {
		mapping.path = identity->path;
		mapping.offset = mapping.start + mapped.to_offset;
	}
	mapping.build_id = xp_object_build_id(&ids->objects, mapped.object, ids->notices);
	if (!event || !mapping.build_id.size)
		return false;
	stamp.plan = &event->plan;
	mapping.legacy = false;
	xp_mmap_encode(&ids->out.records, &mapping, &stamp);
	return true;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct mapping_id_stage *ids = (struct mapping_id_stage *)stage;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size)
		if (!xp_is_void_marker(batch, record) && !append_with_id(ids, record))
			xp_buf_append(&ids->out.records, record, record->size);
	return xp_stage_pass_built(stage, &ids->out);
}

static void destroy(struct xp_stage *stage)
{
	struct mapping_id_stage *ids = (struct mapping_id_stage *)stage;

	xp_objects_deinit(&ids->objects);
	xp_built_batch_deinit(&ids->out);
	free(ids);
}

struct xp_stage *xp_mapping_id_stage_create(const struct xp_injection *injection)
{
	struct mapping_id_stage *ids = XP_NEW(struct mapping_id_stage);

	ids->stage = (struct xp_stage){ .add = add, .destroy = destroy };
	ids->notices = injection->notices;
	xp_objects_init(&ids->objects, xp_pipeline_stream(injection->input)->recording,
			injection->symbolizer);
	return &ids->stage;
}
