/*
 * Names for addresses. A symbolizer hands out one object per binary, which loads on first use.
 *
 * An "offset" in a binary is, by its kind:
 *	file, vdso	the file offset: address - mapping start + mapping offset
 *	kernel		the address itself, as recorded
 *	module		address - mapping start
 *	JIT		the address
 *	anonymous	whatever its supplied symbols use
 *
 * Any thread may call anything here. Symbols and strings last as long as their binary, and
 * that as long as the symbolizer, unless all its holders release it. Only so many files are open.
 */
#pragma once

#include <sys/types.h>

#include "xperf/symbol/build_id.h"

struct xp_symbolizer;
struct xp_binary;

struct xp_symbolizer_options {
	const char *symfs;    /* a directory that stands in for / */
	const char *kallsyms; /* a copy of the recorded machine's /proc/kallsyms */
	const char *vmlinux;
	bool no_demangle;
	bool offline; /* download nothing */
	/* For a program that stays open: names are copied, as their files may be overwritten. */
	bool copy_names;
	/* Only names will be asked for: download nothing, and close each file once it is read. */
	bool for_recorder;
};

/* Fails if an option names something that cannot be read. */
XP_MUST_USE struct xp_error *xp_symbolizer_create(const struct xp_symbolizer_options *options,
						  struct xp_symbolizer **out);
void xp_symbolizer_destroy(struct xp_symbolizer *symbolizer);
/* For a program that blocks signals and waits for names: downloads end once the call is not 0. */
void xp_symbolizer_heed_signals(struct xp_symbolizer *symbolizer,
				uint64_t (*signal_ns)(const void *context), const void *context);

enum xp_binary_kind {
	XP_BINARY_FILE,
	XP_BINARY_VDSO,
	XP_BINARY_KERNEL,    /* also names modules and BPF programs, until the next boot */
	XP_BINARY_MODULE,    /* the path is "[name]" or a .ko file; right after a reboot too */
	XP_BINARY_ANONYMOUS, /* one per path, pid and start; all names supplied */
	XP_BINARY_JIT,	     /* a process's generated code, named from its perf map */
};

/* What a recording knows of a binary. Whatever it does not know is zero. */
struct xp_binary_identity {
	enum xp_binary_kind kind;
	const char *path;
	struct xp_build_id build_id;
	pid_t pid;	/* a process that mapped it */
	uint64_t start; /* where it was mapped */

	/* The kernel's mapping "[kernel.kallsyms]_text" gives "_text", and its address as pgoff. */
	const char *reference;
	uint64_t reference_address;

	/* The evidence that counts where there is no build-id. With none, there are no names. */
	uint64_t device; /* in any encoding: it only tells binaries apart */
	uint64_t inode;
	uint64_t inode_generation;
	uint64_t recorded_ns; /* since 1970: the recording's end, such as its file's mtime */
	uint64_t mapped_ns;   /* since 1970: when it was first mapped */
	struct xp_build_id successor; /* of a build that took its path during the recording */
	const char *release;	      /* of the recorded kernel, as uname -r */

	uint64_t scope; /* binaries of two scopes are never one; see profile/scope.h */
};

/* A 32-bit process has a vdso of its own. */
static inline bool xp_is_compat_vdso(const struct xp_binary_identity *identity)
{
	return identity->kind == XP_BINARY_VDSO && identity->start && identity->start <= UINT32_MAX;
}

/*
 * Whether the file that now has the path, and this build-id, took the place of the recorded one
 * by that time of day. Only for a recording of this host.
 */
bool xp_was_replaced_by(const struct xp_binary_identity *identity, const struct xp_build_id *id,
			uint64_t end_ns);

/* Whether the running kernel may be the one that was recorded. */
bool xp_recorded_since_boot(const struct xp_binary_identity *recorded);

/* Does no I/O. The same binary gives the same object, whichever process mapped it. Holds it. */
struct xp_binary *xp_symbolizer_binary(struct xp_symbolizer *symbolizer,
				       const struct xp_binary_identity *identity);
/* For a long run. Releasing takes NULL too. */
void xp_binary_hold(struct xp_binary *binary);
void xp_binary_release(struct xp_binary *binary);
/* Destroys the binaries that nobody holds, except the kernel's. */
void xp_symbolizer_forget(struct xp_symbolizer *symbolizer);

/* As first given. */
const struct xp_binary_identity *xp_binary_identity(const struct xp_binary *binary);

/* Starts loading on a background thread and returns at once. Cheap to repeat. */
void xp_binary_preload(struct xp_binary *binary);
/* Likewise, and looks up the first offset that is given, which may take more files. */
void xp_binary_preload_symbol(struct xp_binary *binary, uint64_t offset);
/* Likewise, and reads the debug information around the first offset that is given. */
void xp_binary_preload_source(struct xp_binary *binary, uint64_t offset);
/* Makes those open its frame tables first, so that unwinding can go on beside them. */
void xp_binary_expect_unwinding(struct xp_binary *binary);
/*
 * Whether the background threads have its symbols by that time of xp_now_ns(); or, with `whole`,
 * all that they were asked for. True if they were not asked.
 */
bool xp_binary_await(struct xp_binary *binary, bool whole, uint64_t deadline_ns);

struct xp_symbol {
	uint64_t start; /* an offset; for a variable, a link address */
	uint64_t size;
	const char *linkage_name;
	const char *shown_name; /* private: see xp_binary_symbol_name() */
};

/* The function that covers the offset, or NULL. Waits for the binary to load. */
const struct xp_symbol *xp_binary_symbol(struct xp_binary *binary, uint64_t offset);
/* Demangled on first use, without parameters as in perf. Foreign text: escape it for output. */
const char *xp_binary_symbol_name(const struct xp_binary *binary, const struct xp_symbol *symbol);

/*
 * Adds a function known from elsewhere: stored in the recording, a KSYMBOL record, a perf map, a
 * jitdump. The name is copied. Supplied symbols come before the binary's own, need no loading,
 * and where they overlap the latest wins.
 */
void xp_binary_supply(struct xp_binary *binary, uint64_t start, uint64_t size, const char *name);
/* The same unless it has had that very symbol, for what each of many recordings stores again. */
void xp_binary_supply_once(struct xp_binary *binary, uint64_t start, uint64_t size,
			   const char *name);
/* Of the symbols so far, lets the innermost win, in whatever order they came. */
void xp_binary_order_supplied(struct xp_binary *binary);

/* Whether an option of the symbolizer says where its names come from. */
bool xp_binary_is_given(const struct xp_binary *binary);

enum xp_binary_status {
	XP_BINARY_NAMED,
	XP_BINARY_STRIPPED,   /* only what it exports has names */
	XP_BINARY_MISSING,    /* or unreadable, or not ELF */
	XP_BINARY_CHANGED,    /* what is here is another build */
	XP_BINARY_UNVERIFIED, /* nothing shows that what is here is what was recorded */
	XP_BINARY_RESTRICTED, /* the kernel hides its addresses */
};

/* Why offsets go unnamed. Both load the binary. The problem, with its remedy, is NULL if NAMED. */
enum xp_binary_status xp_binary_status(struct xp_binary *binary);
const struct xp_error *xp_binary_problem(struct xp_binary *binary);
/* NULL, unless its file was closed and could not be found again: then it has only its symbols. */
const struct xp_error *xp_binary_loss(const struct xp_binary *binary);

/*
 * Variables go by link address, since .bss has no file offset: address in the process - bias. The
 * bias follows from an executable mapping of the binary in that process. The kernel's is 0.
 */
XP_MUST_USE bool xp_binary_load_bias(struct xp_binary *binary, uint64_t mapping_start,
				     uint64_t mapping_offset, uint64_t *bias);
const struct xp_symbol *xp_binary_variable(struct xp_binary *binary, uint64_t link_address);

/*
 * The file offset of a function, for a uprobe. The name is a linkage name, with or without its
 * version, or a demangled one. Fails if there is none, with a suggestion, or if there are several.
 */
XP_MUST_USE struct xp_error *xp_function_offset(const char *path, const char *name,
						uint64_t *offset);
