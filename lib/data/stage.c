#include "xperf/data/stage.h"

struct xp_error *xp_stage_pass_built(struct xp_stage *stage, struct xp_built_batch *built)
{
	struct xp_error *error =
		built->records.size ? xp_stage_pass(stage, xp_built_batch_seal(built)) : NULL;

	xp_buf_resize(&built->records, 0);
	return error;
}

void xp_stages_insert(struct xp_stage **list, struct xp_stage *stage)
{
	if (!stage)
		return;
	while ((*list)->next)
		list = &(*list)->next;
	stage->next = *list;
	*list = stage;
}

struct xp_error *xp_stages_end_pass(struct xp_stage *list)
{
	for (struct xp_stage *stage = list; stage; stage = stage->next) {
		if (stage->end_pass)
			XP_TRY(stage->end_pass(stage));
		stage->pass_had_round = false;
	}
	return NULL;
}

struct xp_error *xp_stages_enable(struct xp_stage *list, bool enabled)
{
	for (struct xp_stage *stage = list; stage; stage = stage->next) {
		if (stage->enable)
			XP_TRY(stage->enable(stage, enabled));
	}
	return NULL;
}

struct xp_error *xp_stages_finish(struct xp_stage *list)
{
	for (struct xp_stage *stage = list; stage; stage = stage->next) {
		if (stage->finish)
			XP_TRY(stage->finish(stage));
	}
	return NULL;
}

void xp_stages_destroy(struct xp_stage *list)
{
	for (struct xp_stage *stage = list, *next; stage; stage = next) {
		next = stage->next;
		if (stage->destroy)
			stage->destroy(stage);
	}
}
