/* perf misreads the totals of inherited groups, but agrees on plain samples of their changes. */
#include <inttypes.h>

#include "stage.h"
#include "xperf/base/io.h"
#include "xperf/data/deltas.h"
#include "xperf/data/sideband.h"

/* Takes what threads counted after their last samples. Linux has no ids this high. */
#define UNSAMPLED_THREAD INT32_MAX
#define UNSAMPLED_NAME "[unsampled]"

struct group_stage {
	struct xp_stage stage;
	struct xp_stage_context context;
	struct xp_deltas deltas;
	XP_VEC(struct xp_sample_plan) plans; /* as samples leave here; later stages change theirs */
	struct xp_built_batch out;
	uint64_t damaged;
	/* The periods passed on, by event and CPU; that is 0 where samples name none. */
	XP_MAP(uint64_t, uint64_t) stored;
};

static uint64_t *stored_sum(struct group_stage *groups, uint32_t event, uint32_t cpu)
{
	return xp_map_get(&groups->stored, xp_pack32(event, cpu));
}

/* A sample is a head that ends with the period if it has one, the totals, and the rest. */
static void append_members(struct group_stage *groups, const struct xp_sample_plan *plan,
			   const struct xp_record *record, const struct xp_read_values *values)
{
	const uint8_t *bytes = (const uint8_t *)record;
	const uint8_t *rest = (const uint8_t *)(values->first + values->count * values->stride);
	const size_t head_size = plan->period ?: plan->head_size;
	const uint32_t cpu = plan->cpu ? xp_load_u32(bytes + plan->cpu) : 0;
	struct xp_buf *out = &groups->out.records;

	XP_VEC_FOREACH(delta, &groups->deltas.moved) {
		const size_t start = xp_record_begin(out, PERF_RECORD_SAMPLE, record->misc);

		xp_buf_append(out, record + 1, head_size - sizeof(*record));
		if (plan->id)
			memcpy(out->data + start + plan->id, &delta->id, sizeof(delta->id));
		xp_buf_u64(out, delta->period);
		xp_buf_append(out, rest, (size_t)(bytes + record->size - rest));
		xp_record_end(out, start);
		*stored_sum(groups, delta->event->index, cpu) += delta->period;
	}
}

static void append_sample(struct group_stage *groups, const struct xp_record *record)
{
	const struct xp_recording *captured = groups->context.captured;
	const struct xp_recorded_event *event = xp_sample_event(captured, record);
	struct xp_read_values values;

	if (!event || !(event->plan.sample_type & PERF_SAMPLE_READ)) {
		xp_buf_append(&groups->out.records, record, record->size);
	} else if (xp_sample_decode_read(&event->plan, record, &values) &&
		   xp_deltas_take(&groups->deltas, captured, event, record)) {
		append_members(groups, &event->plan, record, &values);
	} else {
		groups->damaged++;
	}
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct group_stage *groups = (struct group_stage *)stage;
	const struct xp_record *record;

	if (!batch->sample_count)
		return xp_stage_pass(stage, batch);
	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE)
			append_sample(groups, record);
		else
			xp_buf_append(&groups->out.records, record, record->size);
	}
	return xp_stage_pass_built(stage, &groups->out);
}

static void append_unsampled(struct group_stage *groups, const struct xp_recorded_event *event,
			     uint32_t cpu, uint64_t count)
{
	const struct xp_sample_plan *plan = &groups->plans.items[event->index];
	const struct xp_sample sample = { .head = { .time = xp_clock_ns(event->attr.clockid),
						    .id = event->ids.items[0],
						    .period = count,
						    .pid = UNSAMPLED_THREAD,
						    .tid = UNSAMPLED_THREAD,
						    .cpu = cpu,
						    .cpumode = PERF_RECORD_MISC_USER } };

	if (!groups->out.records.size) {
		const struct xp_comm_record comm = { .pid = UNSAMPLED_THREAD,
						     .tid = UNSAMPLED_THREAD,
						     .name = UNSAMPLED_NAME };
		const struct xp_stamp stamp = { plan,
						{ .time = sample.head.time,
						  .id = sample.head.id,
						  .pid = comm.pid,
						  .tid = comm.tid,
						  .cpu = cpu } };

		xp_comm_encode(&groups->out.records, &comm, &stamp);
	}
	xp_sample_encode(&groups->out.records, plan, &sample);
}

/* No code can be named for the rest of each count, but with it every reader's totals are right. */
static struct xp_error *add_remainders(struct group_stage *groups)
{
	XP_VEC_FOREACH(counted, &groups->context.captured->events) {
		const struct xp_recorded_event *event =
			groups->context.stored->events.items[(*counted)->index];

		/* Readers take a tracepoint's raw data for granted. */
		if (event->attr.type == PERF_TYPE_TRACEPOINT &&
		    event->plan.sample_type & PERF_SAMPLE_RAW)
			continue;
		for (uint32_t cpu = 0; cpu < (*counted)->final_counts.count; cpu++) {
			const uint64_t final = (*counted)->final_counts.items[cpu];
			const uint64_t stored = *stored_sum(groups, event->index, cpu);

			if (final > stored)
				append_unsampled(groups, event, cpu, final - stored);
		}
	}
	return xp_stage_pass_built(&groups->stage, &groups->out);
}

static struct xp_error *end_pass(struct xp_stage *stage)
{
	xp_deltas_drop_ended(&((struct group_stage *)stage)->deltas);
	return NULL;
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct group_stage *groups = (struct group_stage *)stage;
	const uint64_t dropped = groups->damaged + groups->deltas.unknown_ids;

	if (dropped)
		xp_notice(groups->context.notices,
			  "%" PRIu64 " readings of groups made no sense and were dropped", dropped);
	return add_remainders(groups);
}

static void destroy(struct xp_stage *stage)
{
	struct group_stage *groups = (struct group_stage *)stage;

	xp_deltas_deinit(&groups->deltas);
	xp_map_deinit(&groups->stored);
	xp_vec_deinit(&groups->plans);
	xp_built_batch_deinit(&groups->out);
	free(groups);
}

/* The member's samples have the sampler's fields, with a period in place of the totals. */
static void describe_member(struct xp_recorded_event *member, const struct xp_recorded_event *taker)
{
	const struct xp_attr *sampler = &taker->attr;
	struct xp_attr *attr = &member->attr;

	attr->sample_type =
		(sampler->sample_type & ~(uint64_t)PERF_SAMPLE_READ) | PERF_SAMPLE_PERIOD;
	attr->read_format = sampler->read_format & ~(uint64_t)PERF_FORMAT_GROUP;
	attr->sample_period = sampler->sample_period;
	attr->freq = sampler->freq;
	attr->sig_data = XP_ATTR_READ_WITH_GROUP;
	attr->branch_sample_type = sampler->branch_sample_type;
	attr->sample_regs_user = sampler->sample_regs_user;
	attr->sample_regs_intr = sampler->sample_regs_intr;
	attr->sample_stack_user = sampler->sample_stack_user;
	attr->sample_max_stack = sampler->sample_max_stack;
	attr->exclude_callchain_kernel = sampler->exclude_callchain_kernel;
	attr->exclude_callchain_user = sampler->exclude_callchain_user;
	member->keeps_registers = taker->keeps_registers;
	xp_sample_plan_init(&member->plan, attr);
}

struct xp_stage *xp_group_stage_create(const struct xp_stage_context *context)
{
	bool needed = false;

	XP_VEC_FOREACH(sampler, &context->captured->events) {
		if (!((*sampler)->attr.sample_type & PERF_SAMPLE_READ))
			continue;
		needed = true;
		XP_VEC_FOREACH(event, &context->stored->events) {
			if ((*event)->leader == (*sampler)->leader)
				describe_member(*event, *sampler);
		}
	}
	if (!needed)
		return NULL;

	struct group_stage *groups = XP_NEW(struct group_stage);

	groups->stage = (struct xp_stage){
		.add = add, .end_pass = end_pass, .finish = finish, .destroy = destroy
	};
	groups->context = *context;
	XP_VEC_FOREACH(event, &context->stored->events)
		xp_vec_push(&groups->plans, (*event)->plan);
	return &groups->stage;
}
