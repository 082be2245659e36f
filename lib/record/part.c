#include "part.h"

static struct xp_error *write_batch(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_part *part = (struct xp_part *)stage;

	part->samples += batch->sample_count;
	return batch->rounds ? xp_writer_end_round(part->writer)
			     : xp_writer_add(part->writer, batch->bytes, batch->size);
}

struct xp_error *xp_part_create(const struct xp_writer_options *options, struct xp_part **out)
{
	struct xp_writer *writer;

	XP_TRY(xp_writer_create(options, &writer));
	*out = XP_NEW(struct xp_part);
	**out = (struct xp_part){ .sink = { .add = write_batch }, .writer = writer };
	(*out)->stages = &(*out)->sink;
	return NULL;
}

void xp_part_destroy(struct xp_part *part)
{
	if (!part)
		return;
	xp_stages_destroy(part->stages);
	xp_writer_destroy(part->writer);
	xp_notices_deinit(&part->notices);
	free(part);
}

struct xp_error *xp_part_begin(struct xp_part *part, const struct xp_stage_context *context)
{
	struct xp_stage_context own = *context;

	own.notices = &part->notices;
	xp_stages_insert(&part->stages, xp_listing_stage_create(part->writer));
	xp_stages_insert(&part->stages, xp_symbol_stage_create(&own));
	return xp_writer_begin(part->writer, context->stored);
}

struct xp_error *xp_part_add(struct xp_part *part, const struct xp_batch *batch)
{
	return xp_stage_add(part->stages, batch);
}

struct xp_error *xp_part_flush(struct xp_part *part)
{
	XP_TRY(xp_stages_end_pass(part->stages));
	return xp_writer_flush(part->writer);
}

uint64_t xp_part_restart(struct xp_part *part)
{
	xp_stages_destroy(part->stages);
	part->stages = &part->sink;
	part->samples = 0;
	return xp_writer_restart(part->writer);
}

struct xp_error *xp_part_finish(struct xp_part *part)
{
	XP_TRY(xp_stages_finish(part->stages));
	return xp_writer_finish(part->writer);
}
