/*
 * An address space over time: what was mapped at an address at a given time. A later mapping
 * hides the part of an earlier one that it covers, and a forked space sees its parent's mappings
 * as they were at the fork, without copying them.
 */
#pragma once

#include "xperf/base/arena.h"
#include "xperf/data/cmdline.h"

struct xp_mapping {
	uint64_t start, end;
	uint64_t to_offset;	 /* address + to_offset, modulo 2^64, is the offset in the object */
	uint64_t shared_file;	 /* the same wherever one file is mapped shared; 0 if private */
	uint64_t to_file_offset; /* as to_offset, for that file */
	uint64_t time;
	uint32_t object;
	bool executable, writable;
	bool is_program; /* its file is the one that the process executed */
};

/* A process has one space from each fork or exec to the next, and so one command line. */
struct xp_cmdline {
	enum xp_cmdline_status status;
	uint32_t parent_pid;
	const char *text; /* the last that was read, or NULL */
	const char *comm; /* of the main thread, or NULL */
	uint64_t since;	  /* the fork or exec */
	bool ends_in_exec;
};

struct xp_space {
	struct xp_segment *segments; /* a tree of disjoint address ranges */
	struct xp_past_trees *past;  /* NULL until a mapping has hidden another */
	const struct xp_space *parent;
	uint64_t fork_time;
	/* Deep in a chain of forks, the tree starts as the parent's. It began with this ancestor.
	 */
	const struct xp_space *tree_maker;
	uint32_t version, first_version; /* of the tree: sharing it begins a new one */
	uint32_t links;			 /* how many other trees a lookup may have to ask */
	uint64_t newest_time;		 /* of its own mappings */
	uint64_t program; /* the hash of the path of the first file mapped as code, or 0 */
	uint64_t changes; /* a cached answer holds while this stays the same */
	size_t inherited; /* at most so many mappings come from the parent */
	uint32_t index;	  /* in xp_threads.spaces */
	uint32_t pid;	  /* of its process, or 0 */
	struct xp_cmdline cmdline;
};

/* An answer, with the addresses and times [from, until) for which it is the same. */
struct xp_extent {
	const struct xp_mapping *mapping; /* or NULL */
	uint64_t start, end;
	uint64_t from, until;
};

/* A zeroed space is empty. All that it holds is in the arena. */
void xp_space_map(struct xp_space *space, struct xp_arena *arena, const struct xp_mapping *mapping);
/* Lets an empty space inherit. A lookup does not get slower with the number of generations. */
void xp_space_fork(struct xp_space *child, struct xp_space *parent, uint64_t time);
/* Writes nothing, so that several threads can ask at once. */
struct xp_extent xp_space_find(const struct xp_space *space, uint64_t address, uint64_t time);
/* The first mapping at or above the address, cut to the part that is visible at present. */
bool xp_space_next(const struct xp_space *space, uint64_t address, struct xp_mapping *out);
/* Fills an empty space with what another shows at present, as if it had always been there. */
void xp_space_flatten(struct xp_space *to, struct xp_arena *arena, const struct xp_space *from);
