#include "sample_layout.h"

#define HEAD_FIELDS (XP_TRAILER_FIELDS | PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_PERIOD)

static uint8_t size_of_words(uint64_t fields)
{
	return (uint8_t)(__builtin_popcountll(fields) * XP_WORD_SIZE);
}

/* Adds a field to the head if the event has it. Returns its offset, or 0. */
static uint8_t add_head_field(struct xp_sample_plan *plan, uint64_t field)
{
	if (!(plan->sample_type & field))
		return 0;
	plan->head_size += XP_WORD_SIZE;
	return plan->head_size - XP_WORD_SIZE;
}

void xp_sample_plan_init(struct xp_sample_plan *plan, const struct xp_attr *attr)
{
	const uint64_t type = attr->sample_type;

	*plan = (struct xp_sample_plan){
		.sample_type = type,
		.read_format = attr->read_format,
		.branch_sample_type = attr->branch_sample_type,
		.default_period = attr->sample_period,
		.user_register_count = (uint8_t)__builtin_popcountll(attr->sample_regs_user),
		.interrupt_register_count = (uint8_t)__builtin_popcountll(attr->sample_regs_intr),
		.head_size = sizeof(struct xp_record),
	};
	const uint8_t identifier = add_head_field(plan, PERF_SAMPLE_IDENTIFIER);

	plan->ip = add_head_field(plan, PERF_SAMPLE_IP);
	plan->tid = add_head_field(plan, PERF_SAMPLE_TID);
	plan->time = add_head_field(plan, PERF_SAMPLE_TIME);
	plan->addr = add_head_field(plan, PERF_SAMPLE_ADDR);
	plan->id = add_head_field(plan, PERF_SAMPLE_ID);
	plan->stream_id = add_head_field(plan, PERF_SAMPLE_STREAM_ID);
	plan->cpu = add_head_field(plan, PERF_SAMPLE_CPU);
	plan->period = add_head_field(plan, PERF_SAMPLE_PERIOD);
	if (identifier)
		plan->id = identifier;
	if (!attr->sample_id_all)
		return;
	plan->trailer_size = size_of_words(type & XP_TRAILER_FIELDS);
	if (identifier)
		plan->trailer_id_back = XP_WORD_SIZE;
	else if (plan->id)
		plan->trailer_id_back = size_of_words(
			type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
}

static uint64_t word_if(struct xp_cursor *cursor, uint64_t present)
{
	return present ? xp_cursor_u64(cursor) : 0;
}

static struct xp_words take_words(struct xp_cursor *cursor, uint64_t count)
{
	return (struct xp_words){ xp_cursor_array(cursor, count, XP_WORD_SIZE), count };
}

static struct xp_bytes take_bytes(struct xp_cursor *cursor, uint64_t size)
{
	return (struct xp_bytes){ xp_cursor_bytes(cursor, size), size };
}

static void take_read_values(struct xp_cursor *cursor, uint64_t format, struct xp_read_values *out)
{
	const bool group = format & PERF_FORMAT_GROUP;
	const uint8_t *start = cursor->at;
	const uint64_t leading = xp_cursor_u64(cursor);

	out->time_enabled = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_ENABLED);
	out->time_running = word_if(cursor, format & PERF_FORMAT_TOTAL_TIME_RUNNING);
	out->stride = xp_read_stride(format);
	out->count = group ? leading : 1;
	if (group) {
		out->id_word = !!(format & PERF_FORMAT_ID);
		out->first = xp_cursor_array(cursor, out->count, out->stride * XP_WORD_SIZE);
		return;
	}
	/* A lone counter has the times between its value and its id. */
	out->first = (const xp_word *)start;
	out->id_word = format & PERF_FORMAT_ID ? (cursor->at - start) / XP_WORD_SIZE : 0;
	take_words(cursor, out->stride - 1);
}

static void take_branches(struct xp_cursor *cursor, uint64_t type, struct xp_sample *out)
{
	out->branch_count = xp_cursor_u64(cursor);
	out->branch_hw_index = word_if(cursor, type & PERF_SAMPLE_BRANCH_HW_INDEX);
	out->branches = xp_cursor_array(cursor, out->branch_count, sizeof(*out->branches));
	out->branch_counters =
		take_words(cursor, type & XP_BRANCH_COUNTERS ? out->branch_count : 0);
}

static void take_registers(struct xp_cursor *cursor, uint8_t count, struct xp_sample_registers *out)
{
	out->abi = xp_cursor_u64(cursor);
	out->values = out->abi ? take_words(cursor, count) : (struct xp_words){ 0 };
}

static void take_stack(struct xp_cursor *cursor, struct xp_bytes *out)
{
	*out = take_bytes(cursor, xp_cursor_u64(cursor));

	const uint64_t filled = word_if(cursor, out->size);

	out->size = XP_MIN(out->size, filled);
}

static void take_weight(struct xp_cursor *cursor, uint64_t type, struct xp_sample *out)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT) {
		out->weight = xp_cursor_u32(cursor);
		out->weight2 = xp_cursor_u16(cursor);
		out->weight3 = xp_cursor_u16(cursor);
	} else {
		out->weight = word_if(cursor, type & PERF_SAMPLE_WEIGHT);
	}
}

bool xp_sample_decode_read(const struct xp_sample_plan *plan, const struct xp_record *record,
			   struct xp_read_values *out)
{
	struct xp_cursor cursor = xp_cursor_over(record, record->size);

	xp_cursor_bytes(&cursor, plan->head_size);
	take_read_values(&cursor, plan->read_format, out);
	return !cursor.overrun;
}

bool xp_sample_decode_again(const struct xp_sample_plan *plan, const struct xp_record *record,
			    struct xp_sample *out)
{
	const uint64_t type = plan->sample_type;
	struct xp_cursor cursor = xp_cursor_over(record, record->size);

	if (!xp_sample_decode_head(plan, record, &out->head))
		return false;
	xp_cursor_bytes(&cursor, plan->head_size);
	if (plan->stream_id)
		out->stream_id = xp_load_u64((const uint8_t *)record + plan->stream_id);
	/* Saves 2% of the benchmark's `script`. */
	if (!(type & ~HEAD_FIELDS))
		return true;
	if (type & PERF_SAMPLE_READ)
		take_read_values(&cursor, plan->read_format, &out->read);
	if (type & PERF_SAMPLE_CALLCHAIN)
		out->callchain = take_words(&cursor, xp_cursor_u64(&cursor));
	if (type & PERF_SAMPLE_RAW)
		out->raw = take_bytes(&cursor, xp_cursor_u32(&cursor));
	if (type & PERF_SAMPLE_BRANCH_STACK)
		take_branches(&cursor, plan->branch_sample_type, out);
	if (type & PERF_SAMPLE_REGS_USER)
		take_registers(&cursor, plan->user_register_count, &out->user_registers);
	if (type & PERF_SAMPLE_STACK_USER)
		take_stack(&cursor, &out->user_stack);
	take_weight(&cursor, type, out);
	out->data_src = word_if(&cursor, type & PERF_SAMPLE_DATA_SRC);
	out->transaction = word_if(&cursor, type & PERF_SAMPLE_TRANSACTION);
	if (type & PERF_SAMPLE_REGS_INTR)
		take_registers(&cursor, plan->interrupt_register_count, &out->interrupt_registers);
	out->phys_addr = word_if(&cursor, type & PERF_SAMPLE_PHYS_ADDR);
	out->cgroup = word_if(&cursor, type & PERF_SAMPLE_CGROUP);
	out->data_page_size = word_if(&cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	out->code_page_size = word_if(&cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	if (type & PERF_SAMPLE_AUX)
		out->aux = take_bytes(&cursor, xp_cursor_u64(&cursor));
	return !cursor.overrun;
}

bool xp_sample_decode(const struct xp_sample_plan *plan, const struct xp_record *record,
		      struct xp_sample *out)
{
	*out = (struct xp_sample){ 0 };
	return xp_sample_decode_again(plan, record, out);
}
