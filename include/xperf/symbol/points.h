/*
 * Where a probe can go in a program, a library or the running kernel, and what it can read there.
 * For one thread only. Names and types last as long as the xp_probed.
 */
#pragma once

#include "xperf/arch/probing.h"
#include "xperf/symbol/data_type.h"

struct xp_probed;

XP_MUST_USE struct xp_error *xp_probed_open(const char *path, struct xp_probed **out);
/* With DWARF, its vmlinux is the given one, or else is looked for and may be absent. */
XP_MUST_USE struct xp_error *xp_probed_open_kernel(bool with_dwarf, const char *vmlinux,
						   struct xp_probed **out);
void xp_probed_release(struct xp_probed **probed);
#define XP_AUTO_PROBED XP_AUTO(xp_probed_release)

struct xp_probed_facts {
	const char *path; /* NULL for the kernel */
	const struct xp_arch *arch;
	bool has_file; /* for the kernel, its vmlinux */
	bool is_go;
	bool leaves_frames;   /* it throws exceptions, or switches between stacks */
	bool is_other_kernel; /* the given vmlinux is not the running one's */
};

const struct xp_probed_facts *xp_probed_facts(const struct xp_probed *probed);
/* Appends the names of its functions, sorted and each once. */
void xp_probed_functions(struct xp_probed *probed, bool demangled, struct xp_strings *names);

struct xp_point {
	uint64_t address;   /* a link address */
	uint64_t offset;    /* in the file; for the kernel, from xp_probed_reference() */
	const char *symbol; /* of the function around it, or NULL */
	uint64_t symbol_offset;
	bool at_entry; /* of a whole function, so arguments are where its caller put them */
	bool past_prologue;
	bool is_tail_call; /* a jump that stands for a return */
	bool by_symbol;	   /* the kernel can find it by that name alone */
	uint64_t scope;	   /* private: 1 + the index of the function in its unit, or 0 */
};

XP_VEC_TYPE(xp_points, struct xp_point);

/* The symbol from which the offsets of the kernel's points count. */
const char *xp_probed_reference(const struct xp_probed *probed);

/* A function, a line of one, or a line of a file. */
struct xp_point_query {
	const char *function; /* or NULL */
	const char *file;     /* the end of a source file's path, or NULL */
	uint64_t line;	      /* from the function's first, or else in the file; 0 for none */
	uint64_t offset;      /* from the function; with neither name, as in xp_point */
	bool with_inlined;
};

/* Appends a point for each copy of the code. Fails if there is none. */
XP_MUST_USE struct xp_error *
xp_probed_find(struct xp_probed *probed, const struct xp_point_query *query, struct xp_points *out);
/* Fails if it is known to lie inside an instruction, which a probe would destroy. */
XP_MUST_USE struct xp_error *xp_point_check(struct xp_probed *probed, const struct xp_point *point,
					    struct xp_notices *notices);
/* Moves an entry to where its arguments can be read, if they must first be stored. */
void xp_point_skip_prologue(struct xp_probed *probed, struct xp_point *point);
/* Moves a Go function's entry past its check of the stack, which runs twice if that must grow. */
void xp_point_skip_stack_check(struct xp_probed *probed, struct xp_point *point);
/* Fails if it is known that no call leads there, so that no return address is at hand. */
XP_MUST_USE struct xp_error *xp_point_check_called(struct xp_probed *probed,
						   const struct xp_point *point);
/* Whether a later instruction of its function jumps back to it. */
bool xp_point_heads_loop(struct xp_probed *probed, const struct xp_point *point);
/*
 * Appends the return instructions and the tail calls of the function that starts there. Fails if
 * there is none, and with ENOSYS without a decoder. `jumps_away` is set if it may also leave by a
 * jump that does not always leave.
 */
XP_MUST_USE struct xp_error *xp_point_returns(struct xp_probed *probed,
					      const struct xp_point *entry, struct xp_points *out,
					      bool *jumps_away);
/* The caller's stack pointer there, as a register plus an offset; nowhere if it is not known. */
struct xp_storage xp_point_frame(struct xp_probed *probed, const struct xp_point *point);

/* The lines of one function, or of one file, at which a probe can go. */
struct xp_source_extent {
	const char *file, *directory; /* the latter may be NULL */
	uint64_t first, last;
	XP_VEC(uint64_t) lines; /* unordered; the caller frees them */
};

XP_MUST_USE struct xp_error *xp_probed_lines(struct xp_probed *probed,
					     const struct xp_point_query *query,
					     struct xp_source_extent *out);

/* A compiler may keep the members of a small structure in different places. */
struct xp_variable_piece {
	uint64_t start;
	struct xp_storage storage;
};

struct xp_variable {
	const char *name;
	const struct xp_data_type *type;
	bool is_parameter, is_global;
	uint8_t piece_count; /* 0 if it is nowhere at this point */
	struct xp_variable_piece pieces[4];
};

XP_VEC_TYPE(xp_variables, struct xp_variable);

/*
 * Appends those in scope, innermost last, from DWARF or the kernel's BTF. Fails, with the remedy,
 * if neither describes the point.
 */
XP_MUST_USE struct xp_error *xp_point_variables(struct xp_probed *probed,
						const struct xp_point *point,
						struct xp_variables *out);
/* NULL if the function's type is not known. */
const struct xp_data_type *xp_point_result_type(struct xp_probed *probed,
						const struct xp_point *point);
const struct xp_data_type *xp_probed_pointee(struct xp_probed *probed,
					     const struct xp_data_type *pointer);
bool xp_type_is_signed(const struct xp_data_type *type);
bool xp_type_is_float(const struct xp_data_type *type);
/* The link address of a global variable, or 0. */
uint64_t xp_probed_variable_address(struct xp_probed *probed, const char *name);
/* The same for the kernel's reference symbol. */
uint64_t xp_probed_reference_address(const struct xp_probed *probed);

/* One use of a statically defined marker, from its SDT note. */
struct xp_marker {
	const char *provider, *name;
	const char *arguments; /* such as "-4@%edi 8@16(%rsp)" */
	uint64_t address, offset;
	uint64_t semaphore; /* a file offset, or 0 */
};

struct xp_markers {
	XP_VEC(struct xp_marker) all;
	struct xp_buf notes;
};

/* Into an empty list. It reads no symbols. What is no ELF file has none. */
void xp_markers_read(const char *path, struct xp_markers *out);
void xp_markers_deinit(struct xp_markers *markers);

/* What a program or library asks the loader for. */
struct xp_needs {
	struct xp_strings libraries;
	struct xp_strings directories; /* of its run path, with $ORIGIN replaced */
};

/* Appends to both lists. False unless it is an ELF file for this machine's architecture. */
bool xp_needs_read(const char *path, struct xp_needs *out);
void xp_needs_deinit(struct xp_needs *needs);
