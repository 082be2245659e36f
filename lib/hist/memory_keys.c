/* The fields about memory accesses: data sources, latencies and the data that is touched. */
#include <inttypes.h>

#include "fields.h"
#include "xperf/data/data_source.h"

/* A recording has few distinct data sources and many buckets, so each label is written once. */
static uint64_t data_source_key(struct xp_hist *hist, const struct xp_bucket *bucket,
				enum xp_data_source_aspect aspect)
{
	const struct xp_data_source_key key = { bucket->extra[XP_FACET_DATA_SOURCE], aspect };
	const uint32_t *known = xp_map_find(&hist->data_source_labels, key);
	XP_AUTO_BUF struct xp_buf label = { 0 };

	if (known)
		return *known;
	xp_data_source_label(key.data_source, aspect, &label);
	return *xp_map_get(&hist->data_source_labels, key) =
		       xp_strpool_intern(&hist->texts, label.data);
}

static uint64_t intern_text(struct xp_hist *hist, char *owned)
{
	XP_AUTO_FREE char *text = owned;

	return xp_strpool_intern(&hist->texts, text);
}

static uint64_t address_key(struct xp_hist *hist, uint64_t address)
{
	return address ? intern_text(hist, xp_format("0x%016" PRIx64, address)) : XP_NO_KEY;
}

static uint64_t page_size_key(struct xp_hist *hist, uint64_t size)
{
	return size ? xp_strpool_intern(&hist->texts, xp_page_size_label(size).text) : XP_NO_KEY;
}

/* Variables of one name are told apart by the key's high half, their index in the profile. */
static uint64_t variable_key(struct xp_hist *hist, uint64_t index, bool with_offset)
{
	const struct xp_data_locations *locations = &hist->profile->data_locations;
	const struct xp_data_location location = xp_data_locations_get(locations, (uint32_t)index);
	const char *name = xp_data_location_name(locations, &location);

	if (!name)
		return address_key(hist, location.offset);
	return (index + 1) << 32 |
	       intern_text(hist, with_offset ? xp_format("%s+0x%" PRIx64, name, location.offset)
					     : xp_strdup(name));
}

static uint64_t data_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint64_t index = bucket->extra[XP_FACET_DATA_OWNER];
	const struct xp_data_location location =
		xp_data_locations_get(&hist->profile->data_locations, (uint32_t)index);

	return location.symbol
		       ? variable_key(hist, index, false)
		       : xp_strpool_intern(&hist->texts,
					   hist->machine->objects.all.items[location.object].name);
}

XP_KEY_FUNCTION(level_key, data_source_key(hist, bucket, XP_SOURCE_LEVEL))
XP_KEY_FUNCTION(snoop_key, data_source_key(hist, bucket, XP_SOURCE_SNOOP))
XP_KEY_FUNCTION(tlb_key, data_source_key(hist, bucket, XP_SOURCE_TLB))
XP_KEY_FUNCTION(locked_key, data_source_key(hist, bucket, XP_SOURCE_LOCKED))
XP_KEY_FUNCTION(blocked_key, data_source_key(hist, bucket, XP_SOURCE_BLOCKED))
XP_KEY_FUNCTION(op_key, xp_strpool_intern(&hist->texts, xp_op_name(bucket)))
XP_KEY_FUNCTION(load_key, bucket->extra[XP_FACET_WEIGHT])
XP_KEY_FUNCTION(instruction_key, bucket->extra[XP_FACET_INSTRUCTION_LATENCY])
XP_KEY_FUNCTION(retire_key, bucket->extra[XP_FACET_RETIRE_LATENCY])
XP_KEY_FUNCTION(data_symbol_key, variable_key(hist, bucket->extra[XP_FACET_DATA_SYMBOL], false))
XP_KEY_FUNCTION(data_line_key, variable_key(hist, bucket->extra[XP_FACET_DATA_LINE], true))
XP_KEY_FUNCTION(data_object_key, xp_object_key(hist, bucket->extra[XP_FACET_DATA_OBJECT]))
XP_KEY_FUNCTION(physical_key, address_key(hist, bucket->extra[XP_FACET_PHYSICAL_ADDRESS]))
XP_KEY_FUNCTION(data_page_key, page_size_key(hist, bucket->extra[XP_FACET_DATA_PAGE_SIZE]))
XP_KEY_FUNCTION(code_page_key, page_size_key(hist, bucket->extra[XP_FACET_CODE_PAGE_SIZE]))

static struct xp_cell mean(uint64_t sum, uint64_t count)
{
	return sum ? xp_cell_real((double)sum / (double)count, 1) : (struct xp_cell){ 0 };
}

static struct xp_latencies latencies_of(const struct xp_cell_ref *ref)
{
	return ref->row < ref->event->latencies.count ? ref->event->latencies.items[ref->row]
						      : (struct xp_latencies){ 0 };
}

#define LATENCY_MEASURES(part, count)                                     \
	static struct xp_cell total_##part(const struct xp_cell_ref *ref) \
	{                                                                 \
		return xp_cell_count(latencies_of(ref).part);             \
	}                                                                 \
	static struct xp_cell mean_##part(const struct xp_cell_ref *ref)  \
	{                                                                 \
		return mean(latencies_of(ref).part, count);               \
	}
LATENCY_MEASURES(load, latencies_of(ref).measured)
LATENCY_MEASURES(instruction, xp_ref_row(ref)->sums.samples)
LATENCY_MEASURES(retire, xp_ref_row(ref)->sums.samples)

#define SOURCE_KEY(name, title, key) XP_KEY(name, title, XP_FACET(DATA_SOURCE), key, xp_text_label)
/* A row for each latency, which shows that latency or, with a total, its samples' sum. */
#define LOCAL_KEY(name, title, facet, key, ...)                                           \
	XP_KEY(name, title, XP_FACET(facet), key, xp_number_label, .right_aligned = true, \
	       __VA_ARGS__)
#define TOTAL_KEY(name, title, facet, key, total, ...)                                   \
	XP_KEY(name, title, XP_FACET(facet) | XP_FACET(LATENCIES), key, xp_number_label, \
	       .measure = (total), .right_aligned = true, __VA_ARGS__)
#define MEAN(name, title, mean, ...) \
	XP_MEASURE(name, title, mean, 7, .facets = XP_FACET(LATENCIES), __VA_ARGS__)

const struct xp_field xp_memory_fields[] = {
	SOURCE_KEY("mem", "Memory access", level_key),
	SOURCE_KEY("snoop", "Snoop", snoop_key),
	SOURCE_KEY("tlb", "TLB access", tlb_key),
	SOURCE_KEY("locked", "Locked", locked_key),
	SOURCE_KEY("blocked", "Blocked", blocked_key),
	SOURCE_KEY("op", "Mem Op", op_key),
	LOCAL_KEY("local_weight", "Local Weight", WEIGHT, load_key),
	TOTAL_KEY("weight", "Weight", WEIGHT, load_key, total_load),
	LOCAL_KEY("local_ins_lat", "Local INSTR Latency", INSTRUCTION_LATENCY, instruction_key),
	TOTAL_KEY("ins_lat", "INSTR Latency", INSTRUCTION_LATENCY, instruction_key,
		  total_instruction),
	LOCAL_KEY("local_retire_lat", "Local Retire Latency", RETIRE_LATENCY, retire_key,
		  .alias = "local_p_stage_cyc"),
	TOTAL_KEY("retire_lat", "Retire Latency", RETIRE_LATENCY, retire_key, total_retire,
		  .alias = "p_stage_cyc"),
	MEAN("mean_latency", "Latency", mean_load, .alias = "weight1"),
	MEAN("mean_ins_lat", "INSTR Latency", mean_instruction, .alias = "weight2"),
	MEAN("mean_retire_lat", "Retire Latency", mean_retire, .alias = "weight3"),
	XP_KEY("data", "Data", XP_FACET(DATA_OWNER), data_key, xp_text_label),
	XP_KEY("symbol_daddr", "Data Symbol", XP_FACET(DATA_SYMBOL), data_symbol_key,
	       xp_text_label),
	XP_KEY("dso_daddr", "Data Object", XP_FACET(DATA_OBJECT), data_object_key, xp_object_label),
	XP_KEY("dcacheline", "Data Cacheline", XP_FACET(DATA_LINE), data_line_key, xp_text_label),
	XP_KEY("phys_daddr", "Data Physical Address", XP_FACET(PHYSICAL_ADDRESS), physical_key,
	       xp_text_label),
	XP_KEY("data_page_size", "Data Page Size", XP_FACET(DATA_PAGE_SIZE), data_page_key,
	       xp_text_label),
	XP_KEY("code_page_size", "Code Page Size", XP_FACET(CODE_PAGE_SIZE), code_page_key,
	       xp_text_label),
	{ 0 },
};
