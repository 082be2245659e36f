/*
 * The kernel's records other than samples. A decoder takes a record of the types named, returns
 * false if it is damaged, and points into it for strings. An encoder appends one record, with the
 * trailer that the plan asks for; a string too long for a record is cut.
 */
#pragma once

#include "xperf/data/recording.h"

/* Where and when it happened. Absent fields are as in xp_sample_head. */
struct xp_trailer {
	uint64_t time, id;
	uint32_t pid, tid, cpu;
};

/* For any record but a sample. Returns its event; NULL for a tool's record or an unknown id. */
struct xp_recorded_event *xp_trailer_decode(const struct xp_recording *recording,
					    const struct xp_record *record, struct xp_trailer *out);

/* The trailer that an encoder writes. Records that a tool makes up take the first event's plan. */
struct xp_stamp {
	const struct xp_sample_plan *plan;
	struct xp_trailer trailer;
};

/* Ends a record that xp_record_begin() began. */
void xp_record_end_with_trailer(struct xp_buf *out, size_t start, const struct xp_stamp *stamp);

/* MMAP and MMAP2. */
struct xp_mmap_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	const char *path;
	uint8_t cpumode;
	bool data;   /* not executable */
	bool legacy; /* an MMAP, which has none of the fields below; prot is then inferred */
	uint32_t prot, flags;
	uint32_t major, minor;
	uint64_t inode, inode_generation;
	struct xp_build_id build_id; /* if it has a size, there is no device and inode */
};

bool xp_mmap_decode(const struct xp_record *record, struct xp_mmap_record *out);
void xp_mmap_encode(struct xp_buf *out, const struct xp_mmap_record *mmap,
		    const struct xp_stamp *stamp);

struct xp_comm_record {
	uint32_t pid, tid;
	const char *name;
	bool exec;
};

bool xp_comm_decode(const struct xp_record *record, struct xp_comm_record *out);
void xp_comm_encode(struct xp_buf *out, const struct xp_comm_record *comm,
		    const struct xp_stamp *stamp);

/* FORK and EXIT. */
struct xp_task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	uint64_t time;
	bool exit;
	bool existing; /* a tool's FORK for a task already running: it inherits no mappings */
};

bool xp_task_decode(const struct xp_record *record, struct xp_task_record *out);

/*
 * LOST tells of records dropped from a full ring. LOST_SAMPLES tells of samples that the hardware
 * dropped; or, written by a tool at the end with time 0, it repeats an event's part of the LOST
 * ones.
 */
struct xp_lost_record {
	uint64_t count;
	uint64_t id;   /* LOST only */
	bool samples;  /* LOST_SAMPLES */
	bool filtered; /* dropped on purpose, by a BPF filter */
};

bool xp_lost_decode(const struct xp_record *record, struct xp_lost_record *out);
void xp_lost_encode(struct xp_buf *out, const struct xp_lost_record *lost,
		    const struct xp_stamp *stamp);

struct xp_cgroup_record {
	uint64_t id;
	const char *path;
};

bool xp_cgroup_decode(const struct xp_record *record, struct xp_cgroup_record *out);
void xp_cgroup_encode(struct xp_buf *out, const struct xp_cgroup_record *cgroup,
		      const struct xp_stamp *stamp);

/* SWITCH and SWITCH_CPU_WIDE. The trailer names the thread. */
struct xp_switch_record {
	bool out, preempted;
	bool cpu_wide;
	uint32_t other_pid, other_tid; /* if cpu_wide: the next thread, or the previous one */
};

bool xp_switch_decode(const struct xp_record *record, struct xp_switch_record *out);

struct xp_ksymbol_record {
	uint64_t address;
	uint32_t size;
	uint16_t type; /* PERF_RECORD_KSYMBOL_TYPE_* */
	bool removed;
	const char *name;
};

bool xp_ksymbol_decode(const struct xp_record *record, struct xp_ksymbol_record *out);
void xp_ksymbol_encode(struct xp_buf *out, const struct xp_ksymbol_record *symbol,
		       const struct xp_stamp *stamp);
