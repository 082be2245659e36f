/* A sample in perf's layout. */
#include "cmd/script/script.h"
#include "xperf/data/data_source.h"

enum {
	NUMBER_WIDTH = 16,
	PERIOD_WIDTH = 10,
	REGISTER_NAME_WIDTH = 5,
	FLAGS_WIDTH = 24,
	DATA_SOURCES_KEPT = 4096,
};

static bool is_page_fault(const struct xp_attr *attr)
{
	return xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS) ||
	       xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN) ||
	       xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

static void put_data_address(struct xp_script *script, const struct xp_script_layout *layout)
{
	const uint32_t fields = layout->fields;
	struct xp_buf *out = &script->out;

	xp_put_hex(out, script->visitor.current.sample.head.addr, NUMBER_WIDTH, ' ');
	if (!is_page_fault(&layout->event->attr) || !(fields & (XP_SHOW_SYM | XP_SHOW_DSO)))
		return;
	const struct xp_data_name name = xp_visitor_data_name(&script->visitor);

	if (fields & XP_SHOW_SYM) {
		xp_buf_puts(out, " ");
		xp_escape_terminal(out, name.symbol ?: "[unknown]");
	}
	if (fields & XP_SHOW_SYM && fields & XP_SHOW_SYMOFF && name.symbol) {
		xp_buf_puts(out, "+0x");
		xp_put_hex(out, name.offset, 0, ' ');
	}
	if (fields & XP_SHOW_DSO) {
		xp_buf_puts(out, " (");
		xp_escape_terminal(out, name.path);
		xp_buf_puts(out, ")");
	}
}

static void describe_data_source(uint64_t bits, struct xp_buf *out)
{
	static const char *const titles[] = {
		[XP_SOURCE_OP] = " |OP ",     [XP_SOURCE_LEVEL] = "|LVL ",
		[XP_SOURCE_SNOOP] = "|SNP ",  [XP_SOURCE_TLB] = "|TLB ",
		[XP_SOURCE_LOCKED] = "|LCK ", [XP_SOURCE_BLOCKED] = "|BLK  ",
	};

	xp_put_hex(out, bits, NUMBER_WIDTH, ' ');
	for (size_t aspect = 0; aspect < XP_ARRAY_SIZE(titles); aspect++) {
		xp_buf_puts(out, titles[aspect]);
		xp_data_source_label(bits, aspect, out);
	}
}

/* Each is as wide as the widest so far. */
static void put_data_source(struct xp_script *script)
{
	const uint64_t bits = script->visitor.current.sample.data_src;
	char *const *kept = xp_map_find(&script->data_sources, bits);
	struct xp_buf *out = &script->out;
	const size_t start = out->size;

	if (kept) {
		xp_buf_puts(out, *kept);
	} else {
		describe_data_source(bits, out);
		if (script->data_sources.count < DATA_SOURCES_KEPT)
			*xp_map_get(&script->data_sources, bits) = xp_strdup(out->data + start);
	}
	script->data_source_width = XP_MAX(script->data_source_width, out->size - start);
	xp_buf_repeat(out, ' ', script->data_source_width - (out->size - start));
}

static void put_registers(struct xp_script *script, const struct xp_sample_registers *registers,
			  uint64_t mask)
{
	struct xp_buf *out = &script->out;

	if (!registers->abi)
		return;
	xp_buf_puts(out, " ABI:");
	xp_put_unsigned(out, registers->abi, 0, ' ');
	xp_buf_puts(out, " ");
	for (size_t i = 0; mask && i < registers->values.count; i++, mask &= mask - 1) {
		xp_put_name(
			out,
			xp_arch_register_name(script->arch, (unsigned)__builtin_ctzll(mask)).text,
			REGISTER_NAME_WIDTH);
		xp_buf_puts(out, ":0x");
		xp_put_hex(out, registers->values.items[i], 0, ' ');
		xp_buf_puts(out, " ");
	}
}

static void put_access(struct xp_script *script, const struct xp_script_layout *layout)
{
	const struct xp_sample *sample = &script->visitor.current.sample;
	const uint32_t fields = layout->fields;
	struct xp_buf *out = &script->out;

	if (fields & XP_SHOW_ADDR)
		put_data_address(script, layout);
	if (fields & XP_SHOW_DATA_SRC)
		put_data_source(script);
	if (fields & XP_SHOW_WEIGHT)
		xp_put_unsigned(out, sample->weight, NUMBER_WIDTH, ' ');
	if (fields & XP_SHOW_INS_LAT)
		xp_put_unsigned(out, sample->weight2, NUMBER_WIDTH, ' ');
	if (fields & XP_SHOW_RETIRE_LAT)
		xp_put_unsigned(out, sample->weight3, NUMBER_WIDTH, ' ');
}

static void put_pages(const struct xp_sample *sample, uint32_t fields, struct xp_buf *out)
{
	if (fields & XP_SHOW_PHYS_ADDR)
		xp_put_hex(out, sample->phys_addr, NUMBER_WIDTH, ' ');
	if (fields & XP_SHOW_DATA_PAGE_SIZE)
		xp_buf_printf(out, " %s", xp_page_size_label(sample->data_page_size).text);
	if (fields & XP_SHOW_CODE_PAGE_SIZE)
		xp_buf_printf(out, " %s", xp_page_size_label(sample->code_page_size).text);
}

/* A clock's samples all have one. Keeping its text saves 1% of the benchmark's `script`. */
static void put_period(struct xp_script *script, uint64_t period)
{
	struct xp_buf *text = &script->period.text;

	if (!text->size || script->period.value != period) {
		script->period.value = period;
		xp_buf_resize(text, 0);
		xp_put_unsigned(text, period, PERIOD_WIDTH, ' ');
		xp_buf_puts(text, " ");
	}
	xp_buf_append(&script->out, text->data, text->size);
}

void xp_script_sample_text(struct xp_script *script, struct xp_script_layout *layout,
			   uint64_t period)
{
	const struct xp_sample *sample = &script->visitor.current.sample;
	const struct xp_recorded_event *taker = script->visitor.current.event;
	const uint32_t fields = layout->fields;
	struct xp_buf *out = &script->out;

	xp_script_put_lead(script, layout, NULL);
	if (fields & XP_SHOW_PERIOD)
		put_period(script, period);
	if (fields & XP_SHOW_EVENT)
		xp_buf_append(out, layout->label.data, layout->label.size);
	/* Only samples that perf makes from a hardware trace have flags. */
	if (fields & XP_SHOW_FLAGS)
		xp_buf_repeat(out, ' ', FLAGS_WIDTH);
	if (fields & XP_SHOW_TRACE && layout->event == taker)
		xp_script_put_trace(script, layout);
	put_access(script, layout);
	if (fields & XP_SHOW_CGROUP) {
		xp_buf_puts(out, " ");
		xp_escape_terminal(out, xp_visitor_cgroup(&script->visitor) ?: "unknown");
	}
	xp_script_put_code(script, layout);
	if (fields & XP_SHOW_IREGS)
		put_registers(script, &sample->interrupt_registers, taker->attr.sample_regs_intr);
	if (fields & XP_SHOW_UREGS)
		put_registers(script, &sample->user_registers, taker->attr.sample_regs_user);
	if (fields & XP_SHOW_BRANCHES)
		xp_script_put_branches(script, fields);
	if (fields & XP_SHOW_BPF_OUTPUT) {
		xp_buf_puts(out, fields & XP_SHOW_IP ? "\n" : "");
		xp_script_put_bpf_output(script);
	}
	put_pages(sample, fields, out);
	xp_buf_puts(out, "\n");
}
