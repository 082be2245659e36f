/* Samples, decoded by a plan that is worked out once per event. */
#pragma once

#include "xperf/data/record.h"
#include "xperf/event/attr.h"

/* Those of a sample's fields that also end the other records. */
#define XP_TRAILER_FIELDS                                                              \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

struct xp_sample_plan {
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t branch_sample_type;
	uint64_t default_period;
	uint8_t user_register_count;
	uint8_t interrupt_register_count;
	/* Offsets from the start of a sample record; 0 where the field is absent. */
	uint8_t ip, tid, time, addr, id, stream_id, cpu, period;
	uint8_t head_size;	 /* up to the end of those fields */
	uint8_t trailer_size;	 /* of other records; 0 without sample_id_all */
	uint8_t trailer_id_back; /* from the end of such a record back to its id, or 0 */
};

void xp_sample_plan_init(struct xp_sample_plan *plan, const struct xp_attr *attr);

/* Where not recorded, pid, tid and cpu are XP_NO_ID, period is the event's, and the rest is 0. */
struct xp_sample_head {
	uint64_t ip, time, addr, id, period;
	uint32_t pid, tid, cpu;
	uint8_t cpumode;
};

/* The fast path. False if the record is too short. Fields that the caller ignores cost nothing. */
static inline bool xp_sample_decode_head(const struct xp_sample_plan *plan,
					 const struct xp_record *record, struct xp_sample_head *out)
{
	const uint8_t *bytes = (const uint8_t *)record;

	if (XP_UNLIKELY(record->size < plan->head_size))
		return false;
	out->ip = plan->ip ? xp_load_u64(bytes + plan->ip) : 0;
	out->time = plan->time ? xp_load_u64(bytes + plan->time) : 0;
	out->addr = plan->addr ? xp_load_u64(bytes + plan->addr) : 0;
	out->id = plan->id ? xp_load_u64(bytes + plan->id) : 0;
	out->period = plan->period ? xp_load_u64(bytes + plan->period) : plan->default_period;
	out->pid = plan->tid ? xp_load_u32(bytes + plan->tid) : XP_NO_ID;
	out->tid = plan->tid ? xp_load_u32(bytes + plan->tid + sizeof(uint32_t)) : XP_NO_ID;
	out->cpu = plan->cpu ? xp_load_u32(bytes + plan->cpu) : XP_NO_ID;
	out->cpumode = xp_record_cpumode(record);
	return true;
}

struct xp_words {
	const xp_word *items;
	uint64_t count;
};

struct xp_bytes {
	const uint8_t *bytes;
	uint64_t size;
};

/* The counters of a `:S` sample: `count` times a value, then its id and lost count if read. */
struct xp_read_values {
	const xp_word *first;
	uint64_t count;
	uint64_t time_enabled, time_running;
	uint8_t stride;	 /* in words */
	uint8_t id_word; /* the id's distance from its value, or 0 */
};

static inline uint64_t xp_read_value(const struct xp_read_values *values, size_t index)
{
	return values->first[index * values->stride];
}

/* 0 if ids were not read. */
static inline uint64_t xp_read_value_id(const struct xp_read_values *values, size_t index)
{
	return values->id_word ? values->first[index * values->stride + values->id_word] : 0;
}

struct xp_branch {
	uint64_t from, to;
	uint64_t flags; /* bit 0 mispredicted, bit 1 predicted, bits 4 to 19 cycles */
} __attribute__((packed, may_alias));

struct xp_sample_registers {
	uint64_t abi;		/* PERF_SAMPLE_REGS_ABI_*; with NONE there are no values */
	struct xp_words values; /* one per set bit of the attribute's mask, in rising order */
};

/* Every field, pointing into the record. What was not recorded is 0. */
struct xp_sample {
	struct xp_sample_head head;
	uint64_t stream_id;
	struct xp_read_values read;
	struct xp_words callchain; /* with the PERF_CONTEXT_* markers */
	struct xp_bytes raw;
	const struct xp_branch *branches;
	uint64_t branch_count;
	uint64_t branch_hw_index;
	struct xp_words branch_counters;
	struct xp_sample_registers user_registers, interrupt_registers;
	struct xp_bytes user_stack; /* just the part that was filled */
	uint64_t weight;
	/* Of PERF_SAMPLE_WEIGHT_STRUCT: instruction and retire latency. */
	uint16_t weight2, weight3;
	uint64_t data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
	struct xp_bytes aux;
};

/* False if a field runs past the end of the record. */
bool xp_sample_decode(const struct xp_sample_plan *plan, const struct xp_record *record,
		      struct xp_sample *out);
/*
 * For an output that last held a sample of the same sample_type, and so need not be cleared.
 * Without it, the benchmark's `lock` takes 12% longer.
 */
bool xp_sample_decode_again(const struct xp_sample_plan *plan, const struct xp_record *record,
			    struct xp_sample *out);
/* Just the values of a sample with PERF_SAMPLE_READ: quicker than decoding all of it. */
bool xp_sample_decode_read(const struct xp_sample_plan *plan, const struct xp_record *record,
			   struct xp_read_values *out);
/* Appends a record with the plan's fields. False, and nothing appended, if it would be too long. */
bool xp_sample_encode(struct xp_buf *out, const struct xp_sample_plan *plan,
		      const struct xp_sample *sample);
