#include "output/raw_sample.h"

#include <inttypes.h>

#include "xperf/arch/arch.h"
#include "xperf/data/data_source.h"

static void put_branches(struct xp_buf *out, const struct xp_sample *sample, bool is_call_stack)
{
	xp_buf_printf(out, "... branch %s: nr:%" PRIu64 "\n", is_call_stack ? "callstack" : "stack",
		      sample->branch_count);
	for (uint64_t i = 0; i < sample->branch_count; i++) {
		const struct xp_branch branch = sample->branches[i];

		xp_buf_printf(out,
			      "..... %2" PRIu64 ": %016" PRIx64 " -> %016" PRIx64 " %u cycles ", i,
			      branch.from, branch.to, (uint16_t)(branch.flags >> 4));
		/* Mispredicted, predicted, aborted, and in a transaction. */
		xp_buf_printf(out, "%c%c%c%c %x\n", branch.flags & 1 ? 'M' : ' ',
			      branch.flags & 2 ? 'P' : ' ', branch.flags & 8 ? 'A' : ' ',
			      branch.flags & 4 ? 'T' : ' ', (unsigned int)(branch.flags >> 33));
	}
	if (sample->branch_counters.count)
		xp_buf_puts(out, "... branch stack counters:\n");
	for (uint64_t i = 0; i < sample->branch_counters.count; i++)
		xp_buf_printf(out, "..... %2" PRIu64 ": %016" PRIx64 "\n", i,
			      (uint64_t)sample->branch_counters.items[i]);
}

static void put_registers(struct xp_buf *out, const struct xp_arch *arch, const char *kind,
			  const struct xp_sample_registers *registers, uint64_t mask)
{
	if (!registers->values.count)
		return;
	xp_buf_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s\n", kind, mask,
		      registers->abi == PERF_SAMPLE_REGS_ABI_32 ? "32-bit" : "64-bit");
	for (size_t i = 0; mask && i < registers->values.count; i++, mask &= mask - 1)
		xp_buf_printf(out, ".... %-5s 0x%016" PRIx64 "\n",
			      xp_arch_register_name(arch, (unsigned int)__builtin_ctzll(mask)).text,
			      (uint64_t)registers->values.items[i]);
}

static void put_page_size(struct xp_buf *out, const char *kind, uint64_t size)
{
	xp_buf_printf(out, " .. %s page size: %s\n", kind, xp_page_size_label(size).text);
}

static void put_access(struct xp_buf *out, uint64_t type, const struct xp_sample *sample)
{
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		xp_buf_printf(out, "... weight: %" PRIu64 ",0x%x,0x%x\n", sample->weight,
			      sample->weight2, sample->weight3);
	else if (type & PERF_SAMPLE_WEIGHT)
		xp_buf_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		xp_buf_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_src);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		xp_buf_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->phys_addr);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		put_page_size(out, "data", sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		put_page_size(out, "code", sample->code_page_size);
	if (type & PERF_SAMPLE_TRANSACTION)
		xp_buf_printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
}

static void put_readings(struct xp_buf *out, uint64_t format, const struct xp_read_values *values)
{
	xp_buf_puts(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		xp_buf_printf(out, "...... time enabled %016" PRIx64 "\n", values->time_enabled);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		xp_buf_printf(out, "...... time running %016" PRIx64 "\n", values->time_running);
	if (format & PERF_FORMAT_GROUP)
		xp_buf_printf(out, ".... group nr %" PRIu64 "\n", values->count);
	for (size_t i = 0; i < values->count; i++) {
		xp_buf_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64,
			      xp_read_value_id(values, i), xp_read_value(values, i));
		if (format & XP_FORMAT_LOST && values->id_word)
			xp_buf_printf(
				out, ", lost %" PRIu64,
				(uint64_t)values->first[i * values->stride + values->id_word + 1]);
		xp_buf_puts(out, "\n");
	}
}

void xp_put_raw_sample(struct xp_buf *out, const struct xp_recording *recording,
		       const struct xp_recorded_event *event, const struct xp_record *record,
		       const struct xp_sample *sample)
{
	const struct xp_arch *arch = xp_arch_of_uname(recording->env.arch ?: "");
	const struct xp_sample_head *head = &sample->head;
	const struct xp_attr *attr = &event->attr;
	const uint64_t type = attr->sample_type;

	xp_buf_printf(out,
		      "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		      " addr: %#" PRIx64 "\n",
		      record->misc, (int)head->pid, (int)head->tid, head->ip, head->period,
		      head->addr);
	if (type & PERF_SAMPLE_CALLCHAIN)
		xp_buf_printf(out, "... FP chain: nr:%" PRIu64 "\n", sample->callchain.count);
	for (uint64_t i = 0; i < sample->callchain.count; i++)
		xp_buf_printf(out, "..... %2" PRIu64 ": %016" PRIx64 "\n", i,
			      (uint64_t)sample->callchain.items[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		put_branches(out, sample, attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK);
	put_registers(out, arch, "user", &sample->user_registers, attr->sample_regs_user);
	put_registers(out, arch, "intr", &sample->interrupt_registers, attr->sample_regs_intr);
	/* The offset is that of the word before the copy, which holds its size. */
	if (type & PERF_SAMPLE_STACK_USER && sample->user_stack.bytes)
		xp_buf_printf(out, "... ustack: size %" PRIu64 ", offset 0x%zx\n",
			      sample->user_stack.size,
			      (size_t)(sample->user_stack.bytes - (const uint8_t *)record) -
				      sizeof(uint64_t));
	put_access(out, type, sample);
	if (type & PERF_SAMPLE_READ)
		put_readings(out, attr->read_format, &sample->read);
}
