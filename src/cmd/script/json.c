/* A sample as one line of JSON. */
#include "cmd/script/script.h"
#include "xperf/data/data_source.h"

static void put_data_address(struct xp_script *script, uint32_t fields)
{
	struct xp_json *json = &script->json;

	xp_json_hex(json, "addr", script->visitor.current.sample.head.addr);
	if (!(fields & (XP_SHOW_SYM | XP_SHOW_DSO)))
		return;
	const struct xp_data_name name = xp_visitor_data_name(&script->visitor);

	if (fields & XP_SHOW_SYM)
		xp_json_string(json, "addr_sym", name.symbol);
	if (fields & XP_SHOW_SYMOFF && name.symbol)
		xp_json_u64(json, "addr_symoff", name.offset);
	if (fields & XP_SHOW_DSO)
		xp_json_string(json, "addr_dso", name.path);
}

static void put_data_source(struct xp_script *script)
{
	static const char *const keys[] = {
		[XP_SOURCE_OP] = "op",	       [XP_SOURCE_LEVEL] = "level",
		[XP_SOURCE_SNOOP] = "snoop",   [XP_SOURCE_TLB] = "tlb",
		[XP_SOURCE_LOCKED] = "locked", [XP_SOURCE_BLOCKED] = "blocked",
	};
	const uint64_t bits = script->visitor.current.sample.data_src;
	struct xp_json *json = &script->json;

	xp_json_begin_object(json, "data_src");
	xp_json_hex(json, "raw", bits);
	for (size_t aspect = 0; aspect < XP_ARRAY_SIZE(keys); aspect++) {
		xp_buf_resize(&script->scratch, 0);
		xp_data_source_label(bits, aspect, &script->scratch);
		xp_json_string(json, keys[aspect], xp_buf_text(&script->scratch));
	}
	xp_json_end_object(json);
}

static void put_registers(struct xp_script *script, const char *key,
			  const struct xp_sample_registers *registers, uint64_t mask)
{
	struct xp_json *json = &script->json;

	xp_json_begin_object(json, key);
	for (size_t i = 0; mask && i < registers->values.count; i++, mask &= mask - 1)
		xp_json_hex(
			json,
			xp_arch_register_name(script->arch, (unsigned)__builtin_ctzll(mask)).text,
			registers->values.items[i]);
	xp_json_end_object(json);
}

static void put_access(struct xp_script *script, uint32_t fields)
{
	const struct xp_sample *sample = &script->visitor.current.sample;
	struct xp_json *json = &script->json;

	if (fields & XP_SHOW_ADDR)
		put_data_address(script, fields);
	if (fields & XP_SHOW_DATA_SRC)
		put_data_source(script);
	if (fields & XP_SHOW_WEIGHT)
		xp_json_u64(json, "weight", sample->weight);
	if (fields & XP_SHOW_INS_LAT)
		xp_json_u64(json, "ins_lat", sample->weight2);
	if (fields & XP_SHOW_RETIRE_LAT)
		xp_json_u64(json, "retire_lat", sample->weight3);
	if (fields & XP_SHOW_PHYS_ADDR)
		xp_json_hex(json, "phys_addr", sample->phys_addr);
	if (fields & XP_SHOW_DATA_PAGE_SIZE)
		xp_json_u64(json, "data_page_size", sample->data_page_size);
	if (fields & XP_SHOW_CODE_PAGE_SIZE)
		xp_json_u64(json, "code_page_size", sample->code_page_size);
}

void xp_script_sample_json(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period)
{
	const struct xp_sample *sample = &script->visitor.current.sample;
	const struct xp_recorded_event *taker = script->visitor.current.event;
	const uint32_t fields = layout->fields;
	struct xp_json *json = &script->json;

	xp_script_put_lead(script, layout, "sample");
	if (fields & XP_SHOW_PERIOD)
		xp_json_u64(json, "period", period);
	if (fields & XP_SHOW_EVENT)
		xp_json_string(json, "event", layout->event->name);
	if (fields & XP_SHOW_TRACE && layout->event == taker)
		xp_script_put_trace(script, layout);
	put_access(script, fields);
	if (fields & XP_SHOW_CGROUP)
		xp_json_string(json, "cgroup", xp_visitor_cgroup(&script->visitor));
	xp_script_put_code(script, layout);
	if (fields & XP_SHOW_IREGS)
		put_registers(script, "iregs", &sample->interrupt_registers,
			      taker->attr.sample_regs_intr);
	if (fields & XP_SHOW_UREGS)
		put_registers(script, "uregs", &sample->user_registers,
			      taker->attr.sample_regs_user);
	if (fields & XP_SHOW_BRANCHES)
		xp_script_put_branches(script, fields);
	if (fields & XP_SHOW_BPF_OUTPUT)
		xp_script_put_bpf_output(script);
	xp_json_end_object(json);
}
