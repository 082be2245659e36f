/*
 * The kernel's perf_event_attr, in its newest layout whatever the age of the installed headers.
 * Fields have the kernel's names; the constants come from <linux/perf_event.h>.
 */
#pragma once

#include <linux/perf_event.h>

#include "xperf/base/alloc.h"

/* Ends with sig_data: the largest that perf 6.1 reads. */
#define XP_ATTR_SIZE_PORTABLE 128
#define XP_ATTR_CONFIG_WORDS 5
/* PERF_FORMAT_LOST, which older headers lack. */
#define XP_FORMAT_LOST (UINT64_C(1) << 4)

struct xp_attr {
	uint32_t type;
	uint32_t size;
	uint64_t config;
	union {
		uint64_t sample_period;
		uint64_t sample_freq;
	};
	uint64_t sample_type;
	uint64_t read_format;
	uint64_t disabled : 1, inherit : 1, pinned : 1, exclusive : 1, exclude_user : 1,
		exclude_kernel : 1, exclude_hv : 1, exclude_idle : 1, mmap : 1, comm : 1, freq : 1,
		inherit_stat : 1, enable_on_exec : 1, task : 1, watermark : 1, precise_ip : 2,
		mmap_data : 1, sample_id_all : 1, exclude_host : 1, exclude_guest : 1,
		exclude_callchain_kernel : 1, exclude_callchain_user : 1, mmap2 : 1, comm_exec : 1,
		use_clockid : 1, context_switch : 1, write_backward : 1, namespaces : 1,
		ksymbol : 1, bpf_event : 1, aux_output : 1, cgroup : 1, text_poke : 1, build_id : 1,
		inherit_thread : 1, remove_on_exec : 1, sigtrap : 1, defer_callchain : 1,
		defer_output : 1, reserved_flags : 24;
	union {
		uint32_t wakeup_events;
		uint32_t wakeup_watermark;
	};
	uint32_t bp_type;
	union {
		uint64_t config1;
		uint64_t bp_addr;
		uint64_t kprobe_func;
		uint64_t uprobe_path;
	};
	union {
		uint64_t config2;
		uint64_t bp_len;
		uint64_t probe_offset;
	};
	uint64_t branch_sample_type;
	uint64_t sample_regs_user;
	uint32_t sample_stack_user;
	int32_t clockid;
	uint64_t sample_regs_intr;
	uint32_t aux_watermark;
	uint16_t sample_max_stack;
	uint16_t reserved;
	uint32_t aux_sample_size;
	uint32_t aux_action;
	uint64_t sig_data;
	uint64_t config3;
	uint64_t config4;
};

_Static_assert(offsetof(struct xp_attr, config3) == XP_ATTR_SIZE_PORTABLE, "the kernel's layout");

/* The smallest size that holds what is set, and at least XP_ATTR_SIZE_PORTABLE. */
static inline uint32_t xp_attr_size(const struct xp_attr *attr)
{
	if (attr->config4)
		return sizeof(*attr);
	return attr->config3 ? offsetof(struct xp_attr, config4) : XP_ATTR_SIZE_PORTABLE;
}

/* Whether it is this generic event, on whichever core PMU. */
static inline bool xp_attr_is(const struct xp_attr *attr, uint32_t type, uint32_t config)
{
	return attr->type == type && (uint32_t)attr->config == config;
}

static inline bool xp_attr_is_clock(const struct xp_attr *attr)
{
	return xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK) ||
	       xp_attr_is(attr, PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
}

/* In a stored sig_data: the event's plain samples were made from readings of its whole group. */
#define XP_ATTR_READ_WITH_GROUP 0x53

static inline bool xp_attr_reads_group(const struct xp_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ ? attr->read_format & PERF_FORMAT_GROUP
						    : attr->sig_data == XP_ATTR_READ_WITH_GROUP;
}

/* What perf calls an attribute that came without a name, such as "cycles:u". To be freed. */
XP_ALLOCATES char *xp_attr_name(const struct xp_attr *attr);
