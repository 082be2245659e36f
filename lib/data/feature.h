/* Features: the numbered sections that describe a recording. */
#pragma once

#include "format.h"

enum xp_feature {
	XP_FEATURE_TRACING_DATA = 1,
	XP_FEATURE_BUILD_ID,
	XP_FEATURE_HOSTNAME,
	XP_FEATURE_OSRELEASE,
	XP_FEATURE_VERSION,
	XP_FEATURE_ARCH,
	XP_FEATURE_NRCPUS,
	XP_FEATURE_CPUDESC,
	XP_FEATURE_CPUID,
	XP_FEATURE_TOTAL_MEM,
	XP_FEATURE_CMDLINE,
	XP_FEATURE_EVENT_DESC,
	XP_FEATURE_CPU_TOPOLOGY,
	XP_FEATURE_NUMA_TOPOLOGY,
	XP_FEATURE_BRANCH_STACK,
	XP_FEATURE_PMU_MAPPINGS,
	XP_FEATURE_GROUP_DESC,
	XP_FEATURE_AUXTRACE,
	XP_FEATURE_STAT,
	XP_FEATURE_CACHE,
	XP_FEATURE_SAMPLE_TIME,
	XP_FEATURE_MEM_TOPOLOGY,
	XP_FEATURE_CLOCKID,
	XP_FEATURE_DIR_FORMAT,
	XP_FEATURE_BPF_PROG_INFO,
	XP_FEATURE_BPF_BTF,
	XP_FEATURE_COMPRESSED,
	XP_FEATURE_CPU_PMU_CAPS,
	XP_FEATURE_CLOCK_DATA,
	XP_FEATURE_HYBRID_TOPOLOGY,
	XP_FEATURE_PMU_CAPS,
	XP_FEATURE_PORTABLE_END, /* perf 6.1 knows those before this */
	XP_FEATURE_KNOWN_END = 35,
};

/* Of the features that start with a version. */
#define XP_FEATURE_LAYOUT_VERSION 1
#define XP_ANONYMOUS_GROUP "{anon_group}"
#define XP_MISC_BUILD_ID_SIZE (1 << 15)

/* What a BUILD_ID record holds before its path. */
struct xp_build_id_entry {
	uint32_t pid;
	uint8_t bytes[XP_BUILD_ID_MAX];
	uint8_t size; /* with XP_MISC_BUILD_ID_SIZE */
	uint8_t reserved[3];
};

/* Adds to the recording, or to its counts of what was skipped. A second copy is ignored. */
void xp_feature_read(struct xp_recording *recording, uint64_t number, struct xp_cursor payload);
/* One record of the BUILD_ID feature, or of a pipe. */
bool xp_build_id_read(struct xp_recording *recording, uint16_t misc, struct xp_cursor body);
/* Names the tracepoint events that have no name of their own. */
void xp_name_tracepoints(struct xp_recording *recording);

/* Appends the payload. False, and nothing appended, where the recording has nothing to say. */
bool xp_feature_write(const struct xp_recording *recording, enum xp_feature feature,
		      struct xp_buf *out);
void xp_build_id_write(const struct xp_recorded_binary *binary, struct xp_buf *out);

enum xp_member_type {
	XP_MEMBER_END,
	XP_MEMBER_U32,
	XP_MEMBER_U64,
	XP_MEMBER_TEXT,
};

struct xp_member {
	enum xp_member_type type;
	size_t offset;
};

/* Members of the recording; or a count and then, for each item of a list, members of that. */
struct xp_feature_layout {
	struct xp_member members[8];
	size_t list, item_size; /* the offset of its XP_VEC in the recording, or 0 */
	bool versioned;
};

/* What any XP_VEC looks like. */
struct __attribute__((may_alias)) xp_feature_list {
	char *items;
	size_t count, capacity;
};

/* NULL for a feature that needs code of its own. */
const struct xp_feature_layout *xp_feature_layout(enum xp_feature feature);
