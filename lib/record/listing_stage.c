/*
 * Lists the build-ids of a file's mappings in its header, where perf and the programs that drive it
 * look for them. A reader gives that id to every mapping of the path which has none of its own, so
 * a path is listed only if all its mappings agree.
 */
#include "stage.h"
#include "xperf/base/strpool.h"
#include "xperf/data/sideband.h"

struct listing_stage {
	struct xp_stage stage;
	struct xp_writer *writer;
	struct xp_strpool paths;
	XP_VEC(struct xp_build_id) ids; /* of each path; empty where they differ */
};

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct listing_stage *listing = (struct listing_stage *)stage;

	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);
		struct xp_mmap_record mapping;

		if (record->type != PERF_RECORD_MMAP2 || !xp_mmap_decode(record, &mapping) ||
		    mapping.cpumode != PERF_RECORD_MISC_USER || mapping.data)
			continue;

		const uint32_t index = xp_strpool_intern(&listing->paths, mapping.path);

		if (index == listing->ids.count)
			xp_vec_push(&listing->ids, mapping.build_id);
		else if (!xp_build_id_equal(&listing->ids.items[index], &mapping.build_id))
			listing->ids.items[index].size = 0;
	}
	return xp_stage_pass(stage, batch);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	const struct listing_stage *listing = (struct listing_stage *)stage;

	for (uint32_t i = 0; i < listing->ids.count; i++) {
		const struct xp_recorded_binary binary = { xp_strpool_text(&listing->paths, i),
							   PERF_RECORD_MISC_USER,
							   listing->ids.items[i] };

		if (binary.build_id.size)
			xp_writer_list_binary(listing->writer, &binary);
	}
	return NULL;
}

static void destroy(struct xp_stage *stage)
{
	struct listing_stage *listing = (struct listing_stage *)stage;

	xp_strpool_deinit(&listing->paths);
	xp_vec_deinit(&listing->ids);
	free(listing);
}

struct xp_stage *xp_listing_stage_create(struct xp_writer *writer)
{
	if (xp_writer_is_pipe(writer))
		return NULL;

	struct listing_stage *listing = XP_NEW(struct listing_stage);

	listing->stage = (struct xp_stage){ .add = add, .finish = finish, .destroy = destroy };
	listing->writer = writer;
	return &listing->stage;
}
