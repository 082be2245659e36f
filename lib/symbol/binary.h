/* The symbolizer and its binaries, as the files of this module share them. */
#pragma once

#include <elfutils/libdw.h>
#include <pthread.h>

#include "address_ranges.h"
#include "debuginfod.h"
#include "elf_symbols.h"
#include "go_table.h"
#include "kallsyms.h"
#include "open_files.h"
#include "preload.h"
#include "xperf/base/map.h"

/* What tells binaries apart. Without a build-id, `build` has the device, inode and generation. */
struct xp_binary_key {
	uint64_t path_hash;
	uint32_t kind, has_build_id;
	uint64_t scope, instance, start;
	uint64_t build[3];
};

struct xp_symbolizer {
	struct xp_symbolizer_options options; /* its paths are NULL where not given */
	char *perf_cache;		      /* ~/.debug */

	bool live; /* see xp_symbolizer_go_live() */

	struct xp_preloader preloader;
	struct xp_debuginfod debuginfod;
	struct xp_open_files open_files;

	pthread_mutex_t lock;
	struct xp_strpool strings;
	XP_MAP(struct xp_binary_key, struct xp_binary *) binaries;

	/* The given file or else the running kernel's, read once for the kernel and all modules. */
	pthread_mutex_t kallsyms_lock;
	bool kallsyms_read;
	/* If set, only modules and BPF code are kept: that saves 3 MiB and 2% of a report's CPU. */
	_Atomic bool kernel_named_by_copy;
	struct xp_error *kallsyms_error;
	struct xp_kallsyms kallsyms;
};

/* What has been read from a binary's files, by offset. It outlasts their closing. */
struct xp_answers {
	XP_MAP(uint64_t, struct xp_source_frames) sources[2]; /* without lines, and with them */
	struct xp_strpool texts;

	/* Guards these two, and lookups in the binary's eh_frame. Take the binary's lock first. */
	pthread_mutex_t frames_lock;
	XP_MAP(uint64_t, const struct xp_frame_rule *) frame_rules;
	struct xp_arena frames_arena;
};

struct xp_binary {
	struct xp_symbolizer *symbolizer;
	struct xp_binary_identity identity;
	_Atomic pid_t latest_pid;
	_Atomic uint32_t holders;
	_Atomic bool queued, frames_wanted;
	_Atomic uint32_t preloads;	/* that are queued or under way */
	_Atomic uint64_t source_wanted; /* 1 + an offset whose DWARF is preloaded, or 0 */
	_Atomic uint64_t symbol_wanted; /* likewise for its symbol */

	/* Has a lock of its own, so that supplying never waits for a load. */
	struct {
		pthread_mutex_t lock;
		_Atomic bool any;
		struct xp_arena arena; /* also has the demangled names */
		XP_VEC(struct xp_symbol *) symbols;
		struct xp_address_ranges ranges;
		/* With a live symbolizer: the names given out since it last caught up, by offset.
		 */
		XP_MAP(uint64_t, const char *) given;
		struct xp_keyset distinct; /* of xp_binary_supply_once() */
	} supplied;

	/*
	 * Guards loading and every use of libelf and libdw, but for the eh_frame of a binary that
	 * stays open. A table, once loaded, needs no lock.
	 */
	pthread_mutex_t lock;
	_Atomic bool loaded, variables_loaded;
	enum xp_binary_status status;
	struct xp_error *problem;
	struct xp_error *_Atomic source_problem; /* read without waiting for a load */

	/* See open_files.h. */
	bool stays_open, closable, had_dwarf;
	uint16_t turns_left;
	struct xp_error *_Atomic lost;

	struct xp_image *image; /* NULL if not found, and for names from kallsyms */
	struct xp_image *debug; /* a separate file with its symbols or DWARF, or NULL */
	uint64_t member_start;	/* in its archive, or 0 */
	struct xp_go_table *go; /* NULL unless it has Go code */
	bool is_go;		/* also by a version whose table is not read */
	uint64_t shift;		/* the kernel's offsets less its link addresses */

	struct xp_symbol_table functions;
	struct xp_symbol_table stubs;
	struct xp_symbol_table variables;
	struct xp_arena arena; /* names and source frames */
	/* The kernel's names where they are not in the tables above; these are not moved. */
	const struct xp_kallsyms *kallsyms;
	bool same_boot; /* so that modules and BPF programs lie where they did */
	struct xp_kallsyms *cached_kallsyms;

	/* Of generated code, or NULL. */
	struct xp_jit_follower *follower;
	struct xp_dumped *_Atomic dumped;

	/* Opened on first use. */
	struct xp_dwarf *dwarf;
	struct xp_decoded *decoded;
	struct xp_typing *typing;
	struct xp_answers *answers;
	bool lacks_dwarf;
	_Atomic bool frames_opened;
	Dwarf_CFI *eh_frame;

	char path[]; /* of the identity */
};

struct xp_binary *xp_binary_create(struct xp_symbolizer *symbolizer,
				   const struct xp_binary_identity *identity);
void xp_binary_destroy(struct xp_binary *binary);
void xp_binary_load(struct xp_binary *binary);
/* Under the lock. Made on first use, as most binaries are asked only for symbols. */
struct xp_answers *xp_binary_answers(struct xp_binary *binary);

/* Takes over the error. The first reason stands, except that any is better than "missing". */
void xp_binary_refuse(struct xp_binary *binary, enum xp_binary_status status,
		      struct xp_error *problem);
/* Forgets the reason, since a later attempt succeeded. */
void xp_binary_accept(struct xp_binary *binary);

/* Each kind's loader runs once, under the binary's lock. */
void xp_load_file(struct xp_binary *binary);
/* Finds the file of a closed binary again, under the lock. If it is false, the binary is lost. */
bool xp_reopen_file(struct xp_binary *binary);
/* Notes that a file of it is gone: `what` is "" for its own, or else ends in "of ". */
void xp_binary_lose(struct xp_binary *binary, const char *what);
void xp_load_vdso(struct xp_binary *binary);
void xp_load_kernel(struct xp_binary *binary);
/* In the code that was loaded into the kernel, for a binary with same_boot. */
const struct xp_symbol *xp_kernel_loaded_symbol(const struct xp_binary *kernel, uint64_t address);
void xp_load_module(struct xp_binary *binary);
void xp_load_perf_map(struct xp_binary *binary);

/* Takes over an image known to be the right one, and reads its functions. */
void xp_binary_adopt(struct xp_binary *binary, struct xp_image *image);
/* Appends the symbols of the image and of its debug file, by link address. */
void xp_binary_collect(const struct xp_binary *binary, enum xp_symbol_class wanted,
		       struct xp_candidates *candidates);

/* Makes the table independent of the binary's files, where those may close or change. */
void xp_binary_keep_names(struct xp_binary *binary, struct xp_symbol_table *table);

/* Gets .eh_frame ready, so that unwinding need not wait for the lock. Takes that itself. */
void xp_binary_open_frames(struct xp_binary *binary);

/* Under the lock. */
void xp_binary_load_variables(struct xp_binary *binary);

/* Whether the recording was made under the release that is running. */
bool xp_recorded_on_this_release(const struct xp_binary_identity *identity);

/* The name itself, or a lasting demangled one. */
const char *xp_binary_show(struct xp_binary *binary, const char *name);
