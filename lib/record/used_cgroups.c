/*
 * A blocker may be in any cgroup, so the capture names them all. Their paths tell what else the
 * machine runs, so each is held back until a sample refers to it.
 */
#include "stage.h"
#include "xperf/base/map.h"
#include "xperf/data/off_cpu.h"
#include "xperf/data/sideband.h"

struct cgroup {
	char *path; /* while it is held back */
	bool used;
};

struct used_cgroups_stage {
	struct xp_stage stage;
	const struct xp_recording *recording;
	XP_MAP(uint64_t, struct cgroup) cgroups;
	struct xp_built_batch out;
};

static void release(struct used_cgroups_stage *stage, uint64_t id, struct cgroup *cgroup)
{
	/* Without a time, it cannot be late for the file's order. */
	const struct xp_stamp stamp = { .plan = &stage->recording->events.items[0]->plan };

	if (!cgroup->used || !cgroup->path)
		return;
	xp_cgroup_encode(&stage->out.records, &(struct xp_cgroup_record){ id, cgroup->path },
			 &stamp);
	free(XP_TAKE(cgroup->path));
}

static void use(struct used_cgroups_stage *stage, uint64_t id)
{
	struct cgroup *cgroup = xp_map_get(&stage->cgroups, id);

	cgroup->used = true;
	release(stage, id, cgroup);
}

static void take_sample(struct used_cgroups_stage *stage, const struct xp_record *record)
{
	const struct xp_recorded_event *event = xp_sample_event(stage->recording, record);
	struct xp_sample sample;
	struct xp_wait wait;

	if (!event || !xp_sample_decode(&event->plan, record, &sample))
		return;
	use(stage, sample.cgroup);
	if (xp_wait_decode(event, record, &sample, &wait) && wait.blocker.cgroup)
		use(stage, wait.blocker.cgroup);
}

/* A sample from another ring may have come first. */
static void take_cgroup(struct used_cgroups_stage *stage, const struct xp_cgroup_record *record)
{
	struct cgroup *cgroup = xp_map_get(&stage->cgroups, record->id);

	free(cgroup->path);
	cgroup->path = xp_strdup(record->path);
	release(stage, record->id, cgroup);
}

static struct xp_error *add(struct xp_stage *base, const struct xp_batch *batch)
{
	struct used_cgroups_stage *stage = (struct used_cgroups_stage *)base;
	const struct xp_record *record;
	struct xp_cgroup_record cgroup;

	if (batch->rounds)
		return xp_stage_pass(base, batch);
	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(stage, record);
		if (record->type == PERF_RECORD_CGROUP && xp_cgroup_decode(record, &cgroup))
			take_cgroup(stage, &cgroup);
		else
			xp_buf_append(&stage->out.records, record, record->size);
	}
	return xp_stage_pass_built(base, &stage->out);
}

static void destroy(struct xp_stage *base)
{
	struct used_cgroups_stage *stage = (struct used_cgroups_stage *)base;

	XP_VEC_FOREACH(cgroup, &stage->cgroups)
		free(cgroup->path);
	xp_map_deinit(&stage->cgroups);
	xp_built_batch_deinit(&stage->out);
	free(stage);
}

struct xp_stage *xp_used_cgroups_stage_create(const struct xp_stage_context *context)
{
	if (!context->options->only_used_cgroups)
		return NULL;

	struct used_cgroups_stage *stage = XP_NEW(struct used_cgroups_stage);

	*stage = (struct used_cgroups_stage){ .stage = { .add = add, .destroy = destroy },
					      .recording = context->stored };
	return &stage->stage;
}
