/* One record of perf.data or of a ring: its header, and the types that readers meet. */
#pragma once

#include <linux/perf_event.h>

#include "xperf/base/buf.h"
#include "xperf/base/cursor.h"

/* Records in files lie at any alignment. */
typedef uint64_t xp_word __attribute__((aligned(1), may_alias));

struct xp_record {
	uint32_t type;
	uint16_t misc;
	uint16_t size; /* with this header */
} __attribute__((packed, may_alias));

#define XP_RECORD_MAX_SIZE 65528
/* A pid, tid or CPU that was not recorded; the kernel's own mappings have this pid too. */
#define XP_NO_ID UINT32_MAX

/* The idle task and those outside the PID namespace have 0, and the dead -1. */
static inline bool xp_is_thread_id(uint32_t tid)
{
	return tid && tid != XP_NO_ID;
}

/* The types that PERF_RECORD_* lacks. Those from 64 on are written by tools, not the kernel. */
enum {
	XP_RECORD_CALLCHAIN_DEFERRED = 22,
	XP_RECORD_FIRST_USER = 64,
	XP_RECORD_ATTR = 64,
	XP_RECORD_EVENT_TYPE = 65,
	XP_RECORD_TRACING_DATA = 66,
	XP_RECORD_BUILD_ID = 67,
	XP_RECORD_FINISHED_ROUND = 68,
	XP_RECORD_ID_INDEX = 69,
	XP_RECORD_AUXTRACE = 71,
	XP_RECORD_THREAD_MAP = 73,
	XP_RECORD_CPU_MAP = 74,
	XP_RECORD_STAT_CONFIG = 75,
	XP_RECORD_STAT = 76,
	XP_RECORD_STAT_ROUND = 77,
	XP_RECORD_EVENT_UPDATE = 78,
	XP_RECORD_FEATURE = 80,
	XP_RECORD_COMPRESSED = 81,
	XP_RECORD_FINISHED_INIT = 82,
	XP_RECORD_COMPRESSED2 = 83,
	XP_RECORD_TYPES = 87,
};

/* perf's name, such as "MMAP2"; NULL for a type that is not known. */
const char *xp_record_type_name(uint32_t type);

/* PERF_RECORD_MISC_KERNEL, PERF_RECORD_MISC_USER and so on. */
static inline uint8_t xp_record_cpumode(const struct xp_record *record)
{
	return record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* What follows the header. */
static inline struct xp_cursor xp_record_body(const struct xp_record *record)
{
	const size_t size = record->size;

	return xp_cursor_over(record + 1, size > sizeof(*record) ? size - sizeof(*record) : 0);
}

/* Appends a header and returns where it starts, for xp_record_end() once the body is appended. */
size_t xp_record_begin(struct xp_buf *out, uint32_t type, uint16_t misc);
/* Pads to 8 bytes and sets the size. A record too long for its header is removed: false. */
bool xp_record_end(struct xp_buf *out, size_t start);
