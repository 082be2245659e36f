#include "xperf/data/deferred.h"

#include "xperf/base/map.h"
#include "xperf/data/sideband.h"

/* A thread that changed CPU can have its user part in the file before the sample. */
#define ROUNDS_KEPT 2

/* One stay of a thread in the kernel. */
struct stay {
	struct xp_buf waiting; /* samples */
	struct xp_buf addresses;
	uint64_t ended_in; /* the round of its user part, from 1 */
};

struct stay_key {
	uint64_t tid, cookie;
};

struct deferred_stage {
	struct xp_stage stage;
	const struct xp_recording *recording;
	XP_MAP(struct stay_key, struct stay) stays;
	uint64_t round;
	struct xp_built_batch out;
};

static void stay_deinit(struct stay *stay)
{
	xp_buf_deinit(&stay->waiting);
	xp_buf_deinit(&stay->addresses);
}

static void drop_old_stays(struct deferred_stage *deferred)
{
	XP_MAP_FOREACH_REVERSE(stay, &deferred->stays) {
		if (stay->ended_in && deferred->round - stay->ended_in > ROUNDS_KEPT) {
			stay_deinit(stay);
			xp_map_remove(&deferred->stays, stay);
		}
	}
}

/* True for a sample whose chain ends with a cookie. */
static bool decode_deferred(const struct xp_recording *recording, const struct xp_record *record,
			    struct xp_sample *out)
{
	const struct xp_recorded_event *event = xp_sample_event(recording, record);

	return event && event->attr.defer_callchain &&
	       xp_sample_decode(&event->plan, record, out) && out->callchain.count >= 2 &&
	       out->callchain.items[out->callchain.count - 2] == XP_CONTEXT_USER_DEFERRED;
}

/* A sample that would grow too long stays as it is. */
static void append_joined(struct xp_buf *out, const struct xp_record *record, struct xp_words chain,
			  const struct xp_buf *addresses)
{
	const uint8_t *body = (const uint8_t *)(record + 1);
	const uint8_t *count = (const uint8_t *)(chain.items - 1);
	const uint8_t *rest = (const uint8_t *)(chain.items + chain.count);
	const size_t start = xp_record_begin(out, record->type, record->misc);

	xp_buf_append(out, body, (size_t)(count - body));
	xp_buf_u64(out, chain.count - 1 + addresses->size / sizeof(uint64_t));
	xp_buf_append(out, chain.items, (chain.count - 2) * sizeof(uint64_t));
	xp_buf_u64(out, PERF_CONTEXT_USER);
	xp_buf_append(out, xp_buf_text(addresses), addresses->size);
	xp_buf_append(out, rest, (size_t)((const uint8_t *)record + record->size - rest));
	if (!xp_record_end(out, start))
		xp_buf_append(out, record, record->size);
}

static void take_sample(struct deferred_stage *deferred, const struct xp_record *record,
			struct xp_buf *out)
{
	struct xp_sample sample;

	if (!decode_deferred(deferred->recording, record, &sample)) {
		xp_buf_append(out, record, record->size);
		return;
	}

	const uint64_t cookie = sample.callchain.items[sample.callchain.count - 1];
	struct stay *stay =
		xp_map_get(&deferred->stays, (struct stay_key){ sample.head.tid, cookie });

	if (stay->ended_in)
		append_joined(out, record, sample.callchain, &stay->addresses);
	else
		xp_buf_append(&stay->waiting, record, record->size);
}

static void take_user_part(struct deferred_stage *deferred, const struct xp_record *record,
			   struct xp_buf *out)
{
	struct xp_cursor body = xp_record_body(record);
	const uint64_t cookie = xp_cursor_u64(&body), count = xp_cursor_u64(&body);
	const void *addresses = xp_cursor_array(&body, count, sizeof(uint64_t));
	struct xp_trailer trailer;

	if (body.overrun || !xp_trailer_decode(deferred->recording, record, &trailer))
		return;

	struct stay *stay = xp_map_get(&deferred->stays, (struct stay_key){ trailer.tid, cookie });
	XP_AUTO_BUF struct xp_buf waiting = stay->waiting;
	const struct xp_batch samples = { .bytes = (const uint8_t *)waiting.data,
					  .size = waiting.size };

	stay->waiting = (struct xp_buf){ 0 };
	stay->ended_in = deferred->round;
	xp_buf_resize(&stay->addresses, 0);
	xp_buf_append(&stay->addresses, addresses, count * sizeof(uint64_t));
	for (size_t at = 0; (record = xp_batch_record(&samples, at)); at += record->size)
		take_sample(deferred, record, out);
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct deferred_stage *deferred = (struct deferred_stage *)stage;
	struct xp_buf *out = &deferred->out.records;
	const struct xp_record *record;

	for (size_t at = 0; (record = xp_batch_record(batch, at)); at += record->size) {
		if (record->type == PERF_RECORD_SAMPLE)
			take_sample(deferred, record, out);
		else if (record->type == XP_RECORD_CALLCHAIN_DEFERRED)
			take_user_part(deferred, record, out);
		else
			xp_buf_append(out, record, record->size);
	}
	deferred->round += batch->rounds;
	if (batch->rounds)
		drop_old_stays(deferred);
	return xp_stage_pass_built(stage, &deferred->out);
}

/* Samples whose user part never came go on as they are. */
static struct xp_error *finish(struct xp_stage *stage)
{
	struct deferred_stage *deferred = (struct deferred_stage *)stage;

	XP_VEC_FOREACH(stay, &deferred->stays)
		xp_buf_append(&deferred->out.records, stay->waiting.data, stay->waiting.size);
	return xp_stage_pass_built(stage, &deferred->out);
}

static void destroy(struct xp_stage *stage)
{
	struct deferred_stage *deferred = (struct deferred_stage *)stage;

	XP_VEC_FOREACH(stay, &deferred->stays)
		stay_deinit(stay);
	xp_map_deinit(&deferred->stays);
	xp_built_batch_deinit(&deferred->out);
	free(deferred);
}

struct xp_stage *xp_deferred_stage_create(const struct xp_recording *recording)
{
	bool defers = false;

	XP_VEC_FOREACH(event, &recording->events)
		defers |= (*event)->attr.defer_callchain;
	if (!defers)
		return NULL;

	struct deferred_stage *deferred = XP_NEW(struct deferred_stage);

	*deferred = (struct deferred_stage){
		.stage = { .add = add, .finish = finish, .destroy = destroy },
		.recording = recording,
		.round = 1,
	};
	return &deferred->stage;
}
