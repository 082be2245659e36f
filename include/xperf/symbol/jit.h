/* What runtimes write about the code that they generate: perf maps and jitdump files. */
#pragma once

#include "xperf/base/arena.h"
#include "xperf/base/buf.h"
#include "xperf/base/map.h"
#include "xperf/symbol/symbolizer.h"

struct xp_code_range {
	uint64_t time; /* when the code was put there, by CLOCK_MONOTONIC; 0 if unknown */
	uint64_t start, size;
	const char *name;
};

XP_VEC_TYPE(xp_code_ranges, struct xp_code_range);

/* A part of a dump; its size is 0 if there is none. */
struct xp_dump_extent {
	uint64_t offset, size;
};

/* What a dump holds for one of its ranges. A move has only the index. */
struct xp_dumped_code {
	uint64_t index;
	struct xp_dump_extent text, lines, frames;
};

/* A file that may still be growing. A zeroed one is closed. */
struct xp_jit_file {
	bool open;
	bool is_dump;
	bool untimed; /* a dump whose times come from the processor's counter */
	bool damaged;
	uint64_t odd_lines; /* of a map: those that are neither blank nor an entry */
	int fd;
	uint64_t position;
	/* Of a map, to tell that it was written anew: its time, and a hash of the last bytes read.
	 */
	uint64_t modified_ns, tail_hash;
	struct xp_buf pending;	      /* read, but not yet a whole line or record */
	struct xp_code_ranges ranges; /* in the order written */
	struct xp_arena names;
	XP_MAP(uint64_t, const char *) code_names; /* by the index with which a dump moves code */

	bool lists_code;		    /* set before reading a dump, to get `code` */
	XP_VEC(struct xp_dumped_code) code; /* beside the ranges */
	struct xp_dumped_code coming;	    /* lines and frames precede their code */
	uint16_t elf_machine;
	bool from_v8;
};

void xp_jit_file_close(struct xp_jit_file *file);
#define XP_AUTO_JIT_FILE XP_AUTO(xp_jit_file_close)
/* Adds the ranges written since the last call. `ended`: the last line needs no line end. */
void xp_jit_file_read(struct xp_jit_file *file, bool ended);

/* Leaves the buffer empty where the dump is cut short. */
void xp_jitdump_read_extent(const struct xp_jit_file *dump, struct xp_dump_extent extent,
			    struct xp_buf *out);

/* The process that writes a perf map. Its map stays reachable after it has gone. */
struct xp_perf_map_writer {
	pid_t own_pid; /* in its namespace */
	uid_t owner;
	int directory; /* its /tmp, or -1 if that is this process's too */
};

struct xp_perf_map_writer xp_perf_map_writer_of(pid_t pid);
void xp_perf_map_writer_close(struct xp_perf_map_writer *writer);
/* Refuses another user's map, and one last written before that time of day, unless it is 0. */
XP_MUST_USE struct xp_error *xp_perf_map_open(const struct xp_perf_map_writer *writer,
					      uint64_t not_before_ns, struct xp_jit_file *out);

/* Whether a reader would find a map for the process, and trust it. */
bool xp_perf_map_exists(const struct xp_symbolizer *symbolizer, pid_t pid, uint64_t not_before_ns);

/* A runtime announces its dump by mapping it. */
bool xp_is_jitdump(const char *path);
/* The identity is that of the mapping. */
XP_MUST_USE struct xp_error *xp_jitdump_open(const struct xp_symbolizer *symbolizer,
					     const struct xp_binary_identity *mapped,
					     struct xp_jit_file *out);

/*
 * Supplies ranges whose times are not known. Where several names claim an address, its name is
 * "[ambiguous] A | B". Reorders the ranges.
 */
void xp_binary_supply_untimed(struct xp_binary *binary, struct xp_code_ranges *ranges);

/*
 * Says that the dump's range with that index lies at this offset, which gives the binary its lines
 * and code. The dump was read with `lists_code`, and its ranges must come in the order written.
 */
void xp_binary_supply_code(struct xp_binary *binary, uint64_t offset,
			   const struct xp_binary_identity *mapped, const struct xp_jit_file *dump,
			   size_t index);

/*
 * For a view of running processes: maps stay open to be followed, and the latest entry for an
 * address names it. Call it before any binary is loaded.
 */
void xp_symbolizer_go_live(struct xp_symbolizer *symbolizer);
bool xp_symbolizer_is_live(const struct xp_symbolizer *symbolizer);
/* Follows a dump as well. The binary is the generated code of the process that mapped it. */
XP_MUST_USE struct xp_error *xp_binary_follow_dump(struct xp_binary *binary,
						   const struct xp_binary_identity *mapped);
/* Takes in what the process has written since. True if that renames code that was looked up. */
bool xp_binary_catch_up(struct xp_binary *binary);
