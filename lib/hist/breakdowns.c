/* The fields that split a row's period into parts. The last part of each takes what is left. */
#include "fields.h"
#include "xperf/data/data_source.h"

#define OTHER_PART(parts) (XP_ARRAY_SIZE(parts) - 2)

static const char *const op_parts[] = { "Load", "Store", "Ld+St", "Pfetch", "Exec", "Other", NULL };
static const char *const cache_parts[] = {
	"L1", "L2", "L3", "L4", "L1-buf", "L2-buf", "Other", NULL
};
static const char *const memory_parts[] = { "RAM", "MSC",  "Uncach", "CXL",
					    "IO",  "PMEM", "Other",  NULL };
static const char *const snoop_parts[] = { "Hit", "HitM", "Miss", "Other", NULL };
static const char *const dtlb_parts[] = { "L1-Hit", "L2-Hit", "L?-Hit", "Miss", "Other", NULL };

/* In the order of enum xp_run_state. */
static const char *const state_parts[] = { "Run", "Sleep", "Preempt", "Queue", NULL };

static struct xp_data_source source_of(const struct xp_bucket *bucket)
{
	return xp_data_source_decode(bucket->extra[XP_FACET_DATA_SOURCE]);
}

/* The count where it is not among them. */
static size_t index_of(uint8_t value, const uint8_t *values, size_t count)
{
	const uint8_t *found = memchr(values, value, count);

	return found ? (size_t)(found - values) : count;
}

static size_t op_part(const struct xp_bucket *bucket)
{
	static const uint8_t ops[] = { PERF_MEM_OP_LOAD, PERF_MEM_OP_STORE,
				       PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE, PERF_MEM_OP_PFETCH,
				       PERF_MEM_OP_EXEC };
	const uint8_t op = source_of(bucket).op;
	const uint8_t telling = op & PERF_MEM_OP_PFETCH ?: op & PERF_MEM_OP_EXEC ?: op;

	return index_of(telling, ops, OTHER_PART(op_parts));
}

static uint8_t serving_level(const struct xp_bucket *bucket)
{
	const struct xp_data_source source = source_of(bucket);

	return xp_data_source_missed(&source) ? XP_LEVEL_UNKNOWN : xp_data_source_level(&source);
}

static size_t cache_part(const struct xp_bucket *bucket)
{
	static const uint8_t levels[] = { XP_LEVEL_L1, XP_LEVEL_L2,	   XP_LEVEL_L3,
					  XP_LEVEL_L4, XP_LEVEL_L1_BUFFER, XP_LEVEL_L2_BUFFER };

	return index_of(serving_level(bucket), levels, OTHER_PART(cache_parts));
}

static size_t memory_part(const struct xp_bucket *bucket)
{
	static const uint8_t levels[] = { XP_LEVEL_RAM,	     XP_LEVEL_MEMORY_SIDE_CACHE,
					  XP_LEVEL_UNCACHED, XP_LEVEL_CXL,
					  XP_LEVEL_IO,	     XP_LEVEL_PMEM };

	return index_of(serving_level(bucket), levels, OTHER_PART(memory_parts));
}

static size_t snoop_part(const struct xp_bucket *bucket)
{
	static const uint8_t results[] = { PERF_MEM_SNOOP_HIT, PERF_MEM_SNOOP_HITM,
					   PERF_MEM_SNOOP_MISS };

	return index_of(source_of(bucket).snoop, results, OTHER_PART(snoop_parts));
}

static size_t dtlb_part(const struct xp_bucket *bucket)
{
	static const uint8_t results[] = { PERF_MEM_TLB_HIT | PERF_MEM_TLB_L1,
					   PERF_MEM_TLB_HIT | PERF_MEM_TLB_L2,
					   PERF_MEM_TLB_HIT | PERF_MEM_TLB_L1 | PERF_MEM_TLB_L2,
					   PERF_MEM_TLB_MISS };
	const uint8_t tlb = source_of(bucket).tlb;

	return index_of(tlb & PERF_MEM_TLB_MISS ?: tlb, results, OTHER_PART(dtlb_parts));
}

static size_t state_part(const struct xp_bucket *bucket)
{
	return bucket->extra[XP_FACET_STATE];
}

const char *xp_op_name(const struct xp_bucket *bucket)
{
	return op_parts[op_part(bucket)];
}

/* clang-format off */
#define BREAKDOWN(name_, title_, ...) \
	{ .name = #name_, .title = (title_), .facets = XP_FACET(DATA_SOURCE), \
	  .parts = name_##_parts, .part_of = name_##_part, __VA_ARGS__ }
/* clang-format on */

const struct xp_field xp_breakdown_fields[] = {
	BREAKDOWN(op, "Mem Op"),
	BREAKDOWN(cache, "Cache"),
	BREAKDOWN(memory, "Memory", .alias = "mem"),
	BREAKDOWN(snoop, "Snoop"),
	BREAKDOWN(dtlb, "D-TLB"),
	{ .name = "state",
	  .title = "State",
	  .facets = XP_FACET(STATE),
	  .parts = state_parts,
	  .part_of = state_part },
	{ 0 },
};
