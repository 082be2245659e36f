/*
 * The recorded machine, as the records other than samples describe it: its threads, mappings and
 * cgroups, each over time. Records go in by time (replay.h sees to that); samples then ask in any
 * order.
 */
#pragma once

#include "xperf/profile/compaction.h"
#include "xperf/profile/objects.h"

/*
 * An answer of xp_space_find(), kept for the addresses around it, in one cache line. Without them,
 * the benchmark's `report` takes 37% longer.
 */
struct xp_located {
	const struct xp_space *space;
	uint64_t changes;
	uint64_t start, size;
	uint64_t from, duration;
	uint64_t to_offset;
	uint32_t object;
	bool executable;
	bool doubtful; /* with doubts_owners: it may be code that the process has generated */
};

#define XP_LOCATED_BITS 11
#define XP_LOCATED_GRANULE_BITS 15

/* The granules of a mapping share one answer, so that those in use stay in the CPU's cache. */
struct xp_located_cache {
	uint16_t by_granule[1 << XP_LOCATED_BITS];
	struct xp_located answers[1 << XP_LOCATED_BITS];
};

/* What is missing from the samples. */
struct xp_losses {
	uint64_t from_rings; /* by LOST records */
	uint64_t restated;   /* the same, as a recorder sums them up at its end */
	uint64_t by_hardware;
	uint64_t throttles;
	uint64_t damaged;     /* records too short for their fields */
	uint64_t unknown_ids; /* samples of no event */
};

/* The last time that a machine forgot objects: see forgetting.h. */
struct xp_forgetting {
	uint64_t time;
	uint64_t newest_time; /* the machine's, then */
	size_t kept;
};

struct xp_machine {
	struct xp_threads threads;
	struct xp_objects objects;
	struct xp_space kernel_image;
	struct xp_space kernel; /* modules and generated code, over the image */
	struct xp_strpool cgroup_paths;
	XP_MAP(uint64_t, uint32_t) cgroups; /* the path of each id */
	uint64_t newest_time;		    /* of the records applied */
	struct xp_forgetting forgetting;
	struct xp_losses losses;
	struct xp_notices notices;
	/* What will be asked of binaries, so that each can start loading when it is first hit. */
	bool wants_names, wants_lines, wants_inlined, wants_frames;
	bool skips_jitdumps;
	bool doubts_owners; /* for the recorder, which cannot wait for maps to be written */
	XP_MAP(uint32_t, uint32_t) generated; /* by pid: the object that its map names, or 0 */
	bool skips_data;		      /* only addresses of code will be looked up */

	struct xp_recent_thread {
		struct xp_thread_state *state;
		uint64_t ids;
	} recent_threads[16]; /* by tid */
	struct xp_located_cache located;
};

XP_ALLOCATES struct xp_machine *xp_machine_create(const struct xp_recording *recording,
						  struct xp_symbolizer *symbolizer);
void xp_machine_destroy(struct xp_machine *machine);

/* Whether xp_machine_apply() has a use for records of this type. It takes command lines too. */
bool xp_machine_takes(uint32_t record_type);
void xp_machine_apply(struct xp_machine *machine, const struct xp_record *record, uint64_t time);

/* xp_compaction_begin() for the whole machine. */
void xp_machine_begin_compaction(struct xp_machine *machine, struct xp_compaction *compaction,
				 uint64_t now, uint64_t reached);

/* For a live symbolizer: takes in what processes have added to their maps and jitdumps. */
void xp_machine_follow_generated(struct xp_machine *machine);

XP_VEC_TYPE(xp_code_owners, uint32_t);
/* The objects of generated code whose maps could name a doubtful address. */
void xp_machine_possible_owners(struct xp_machine *machine, const struct xp_located *located,
				struct xp_code_owners *owners);

uint64_t xp_losses_total(const struct xp_losses *losses);
/* Of how many records those were lost; 0 where the recording does not tell. */
uint64_t xp_machine_records(const struct xp_machine *machine);
/* Says what was lost or skipped. Stray values are those of `:S` samples that fit no event. */
void xp_machine_notices(const struct xp_machine *machine, uint64_t stray_values,
			struct xp_notices *notices);
/* An index into cgroup_paths, or XP_NOT_FOUND. */
uint32_t xp_machine_cgroup(const struct xp_machine *machine, uint64_t id);

/* Few threads run at a time. Keeping the latest saves 5% of the benchmark's `report`. */
static inline struct xp_thread_state *xp_machine_thread(struct xp_machine *machine, uint32_t pid,
							uint32_t tid, uint64_t time)
{
	struct xp_recent_thread *recent =
		&machine->recent_threads[tid % XP_ARRAY_SIZE(machine->recent_threads)];
	const struct xp_thread_state *last = recent->state;

	if (XP_UNLIKELY(!last || recent->ids != xp_pack32(pid, tid) ||
			time - last->from >= last->until - last->from)) {
		recent->state = xp_threads_at(&machine->threads, pid, tid, time);
		recent->ids = xp_pack32(pid, tid);
	}
	return recent->state;
}

static inline size_t xp_located_slot(const struct xp_space *space, uint64_t word)
{
	return ((uintptr_t)space + word) * 0x9e3779b97f4a7c15U >> (64 - XP_LOCATED_BITS);
}

/* NULL if the cache has no answer that holds. */
XP_ALWAYS_INLINE const struct xp_located *xp_located_find(const struct xp_located_cache *cache,
							  const struct xp_space *space,
							  uint64_t address, uint64_t time)
{
	const struct xp_located *located = &cache->answers[cache->by_granule[xp_located_slot(
		space, address >> XP_LOCATED_GRANULE_BITS)]];

	return XP_LIKELY(located->space == space && located->changes == space->changes &&
			 address - located->start < located->size &&
			 time - located->from < located->duration)
		       ? located
		       : NULL;
}

const struct xp_located *xp_located_keep(struct xp_located_cache *cache,
					 const struct xp_located *located, uint64_t address);

/* Without the cache. False if that takes a new object, and none may be added. */
bool xp_machine_find_located(struct xp_machine *machine, const struct xp_space *space,
			     uint64_t address, uint64_t time, bool may_add,
			     struct xp_located *located);
const struct xp_located *xp_machine_fill_located(struct xp_machine *machine,
						 const struct xp_space *space, uint64_t address,
						 uint64_t time);
struct xp_frame xp_machine_foreign_frame(uint8_t cpumode, uint64_t address);

/* The name of the kernel's function there, with the address lowered to its start; or NULL. */
const char *xp_machine_kernel_function(struct xp_machine *machine, uint64_t *address,
				       uint64_t time);

/* For an address that comes without a mode: on 64-bit machines the kernel has the upper half. */
static inline uint8_t xp_address_cpumode(uint64_t address)
{
	return address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

/* The answer lasts until the next question. */
static inline const struct xp_located *xp_machine_locate(struct xp_machine *machine,
							 const struct xp_space *space,
							 uint64_t address, uint64_t time)
{
	return xp_located_find(&machine->located, space, address, time)
		       ?: xp_machine_fill_located(machine, space, address, time);
}

static inline const struct xp_space *xp_machine_space(const struct xp_machine *machine,
						      const struct xp_thread_state *state,
						      uint8_t cpumode)
{
	return cpumode == PERF_RECORD_MISC_KERNEL ? &machine->kernel : state->space;
}

/* Where the thread's address lay at that time. */
static inline struct xp_frame xp_machine_frame(struct xp_machine *machine,
					       const struct xp_thread_state *state, uint8_t cpumode,
					       uint64_t address, uint64_t time)
{
	if (XP_UNLIKELY(cpumode > PERF_RECORD_MISC_USER))
		return xp_machine_foreign_frame(cpumode, address);
	const struct xp_located *located = xp_machine_locate(
		machine, xp_machine_space(machine, state, cpumode), address, time);

	return (struct xp_frame){ .object = located->object,
				  .offset = address + located->to_offset };
}
