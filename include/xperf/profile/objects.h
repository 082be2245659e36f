/* What addresses belong to: each binary once, however many processes map it. */
#pragma once

#include "xperf/base/map.h"
#include "xperf/base/strpool.h"
#include "xperf/data/sideband.h"
#include "xperf/profile/space.h"
#include "xperf/profile/stored.h"
#include "xperf/symbol/member.h"

/* The first objects stand for addresses that nothing maps; their offsets are the addresses. */
enum {
	XP_OBJECT_UNKNOWN_USER,
	XP_OBJECT_UNKNOWN_KERNEL,
	XP_OBJECT_HYPERVISOR,
	XP_OBJECT_GUEST_KERNEL,
	XP_OBJECT_GUEST_USER,
	XP_OBJECT_CUT,	     /* stands for the missing frames of a call chain */
	XP_OBJECT_UNSAMPLED, /* running time on a critical path that no sample stands for */
	XP_OBJECT_SLEEPING,  /* these end the stacks of waits, in the order of the run states */
	XP_OBJECT_PREEMPTED,
	XP_OBJECT_QUEUED,
	XP_OBJECT_WAKER, /* starts a waker's stack; the offset is that of its text in the names */
	XP_OBJECT_FIRST_MAPPED,
};

static inline bool xp_object_is_wait(uint32_t object)
{
	return object >= XP_OBJECT_SLEEPING && object <= XP_OBJECT_WAKER;
}

/* Such a frame is no code, and goes by its object's name. */
static inline bool xp_object_is_mark(uint32_t object)
{
	return object == XP_OBJECT_CUT || object == XP_OBJECT_UNSAMPLED ||
	       xp_object_is_wait(object);
}

struct xp_object {
	const char *name;    /* as reports show it */
	uint32_t name_index; /* in xp_objects.names */
	char level;	     /* perf's letter: . user, k kernel, g and u in a guest, H hypervisor */
	bool has_symbols;    /* there is a binary to ask */
	uint32_t former;     /* the object that had its path before, or 0 */
	bool replaced;	     /* another file was mapped from its path later */
	bool id_is_listed;   /* its build-id is not its mapping's, but that listed for its path */
	bool is_generated;   /* by a runtime, which may compile one function many times */
	bool kept;	     /* from the next sweep */
	bool forgotten;	     /* its number is free */
	uint64_t last_mapped;
	bool lacks_names, lacks_details, was_late; /* see at_hand.h */
	struct xp_binary_identity identity;
	struct xp_binary *binary; /* see xp_objects_binary() */
	size_t messages_supplied; /* how many of the stored ones its binary has had */
	struct xp_space *loads;	  /* of generated code: what a jitdump says lay where, or NULL */
};

/* A location in the code that is the same in every process. */
struct xp_frame {
	uint32_t object;
	uint64_t offset;
};

struct xp_file_place {
	const char *path; /* in xp_objects.names */
	uint64_t device;
};

struct xp_file_offset {
	const char *path; /* likewise */
	uint64_t inode, offset;
};

struct xp_objects {
	const struct xp_recording *recording;
	struct xp_symbolizer *symbolizer;
	XP_VEC(struct xp_object) all;
	XP_VEC(uint32_t) free;	/* the numbers of forgotten ones */
	uint64_t added;		/* how many there have been */
	struct xp_strpool keys; /* one per mapped object */
	XP_VEC(uint32_t) by_key;
	struct xp_strpool names;
	/* The recording's list of build-ids, by path. */
	struct xp_strpool listed_paths;
	XP_VEC(struct xp_build_id) listed_ids;
	size_t listed_count;
	size_t withdrawn_ids; /* of objects whose path turned out to have a later file */
	XP_MAP(struct xp_file_place, uint32_t) latest; /* the object that last appeared there */
	XP_MAP(struct xp_file_offset, struct xp_archive_member) members;
	struct xp_member_search member_search;
	XP_MAP(struct xp_file_offset, uint64_t) written_ns; /* of listed files; the offset is 0 */
	XP_MAP(pid_t, bool) jvms; /* the processes that have mapped the library of one */
	struct xp_stored stored;
	uint64_t deadline_ns; /* or 0; see at_hand.h */
	bool merged; /* from several recordings, so that objects of one name count as one */
};

void xp_objects_init(struct xp_objects *objects, const struct xp_recording *recording,
		     struct xp_symbolizer *symbolizer);
void xp_objects_deinit(struct xp_objects *objects);

/* For a long run: see forgetting.h. */
static inline void xp_objects_keep(struct xp_objects *objects, uint32_t object)
{
	objects->all.items[object].kept = true;
}

static inline bool xp_object_is_forgotten(const struct xp_objects *objects, uint64_t object)
{
	return objects->all.items[object].forgotten;
}

/* Forgets the objects that were not kept since the last time, and releases their binaries. */
void xp_objects_sweep(struct xp_objects *objects);

enum xp_binary_kind xp_user_mmap_kind(const struct xp_mmap_record *mmap);
/* Each finds or adds the object, and gives the mapping of it without its time. */
struct xp_mapping xp_objects_map(struct xp_objects *objects, const struct xp_mmap_record *mmap,
				 uint64_t time);
struct xp_mapping xp_objects_map_ksymbol(struct xp_objects *objects,
					 const struct xp_ksymbol_record *symbol);

/* That of the recorded machine. */
const struct xp_arch *xp_objects_arch(const struct xp_objects *objects);

/* Allocated. */
char *xp_generated_name(uint32_t pid);
/* The object of a process's generated code, by address. */
uint32_t xp_objects_generated(struct xp_objects *objects, uint32_t pid);
/* Likewise; a new one takes the time of day when its code was first mapped. */
uint32_t xp_objects_generated_since(struct xp_objects *objects, uint32_t pid, uint64_t mapped_ns);
/* A new object beside that one, for the loads of a jitdump. */
uint32_t xp_objects_add_loads(struct xp_objects *objects, uint32_t generated);

/* NULL if the object has none. Made on first use, as a pipe may bring a build-id late. */
struct xp_binary *xp_objects_binary(struct xp_objects *objects, uint32_t object);
/* The same, once it has the symbols that the recording stores for it. */
struct xp_binary *xp_objects_supplied_binary(struct xp_objects *objects, uint32_t index);
/* NULL where nothing covers the frame. */
const struct xp_symbol *xp_objects_symbol(struct xp_objects *objects, struct xp_frame frame);
