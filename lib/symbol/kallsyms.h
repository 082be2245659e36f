/* /proc/kallsyms, or a copy. It has no sizes: a symbol extends to the next. */
#pragma once

#include "table.h"
#include "xperf/base/buf.h"
#include "xperf/base/strpool.h"

#define XP_PROC_KALLSYMS "/proc/kallsyms"

struct xp_kallsyms_line {
	uint64_t address;
	char type;
	const char *name;
	size_t name_length;
	const char *owner; /* a module, "bpf" and so on; NULL in the kernel proper */
};

/* Visits the running kernel's lines until that returns false. A line lasts for the call. */
XP_MUST_USE struct xp_error *
xp_kallsyms_scan(bool (*visit)(void *context, const struct xp_kallsyms_line *), void *context);

struct xp_kallsyms {
	struct xp_symbol_table functions; /* of the kernel proper */
	struct xp_symbol_table variables;
	struct xp_symbol_table loaded; /* functions of modules, BPF programs and trampolines */
	XP_VEC(const char *) owners;   /* of each of those */
	uint64_t text, stext;	       /* the reference symbols, or 0 */
	struct xp_buf copy;	       /* a file's text, into which its names point */
	struct xp_arena names;	       /* those that the kernel printed */
	struct xp_strpool owner_names;
};

/*
 * Into an empty struct. `only_loaded` leaves out the kernel proper, but for the reference symbols.
 * Gives up early once *cancelled is set. Hidden addresses fail with EPERM.
 */
XP_MUST_USE struct xp_error *xp_kallsyms_read(const char *path, bool only_loaded,
					      const _Atomic bool *cancelled,
					      struct xp_kallsyms *out);
void xp_kallsyms_deinit(struct xp_kallsyms *kallsyms);

XP_MUST_USE struct xp_error *xp_kallsyms_hidden(const char *path);
