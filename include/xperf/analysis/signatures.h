/* What a system call is called, what it takes, and what it does to its process. */
#pragma once

#include "xperf/base/buf.h"
#include "xperf/base/map.h"
#include "xperf/base/vec.h"

#define XP_CALL_ARGUMENTS 6

enum xp_argument_kind {
	XP_ARGUMENT_HEX, /* a pointer, or a word of which nothing is known */
	XP_ARGUMENT_INT,
	XP_ARGUMENT_UINT,
	XP_ARGUMENT_LONG,
	XP_ARGUMENT_ULONG,
	XP_ARGUMENT_MODE,
	XP_ARGUMENT_FLAGS,
	XP_ARGUMENT_FD,
	XP_ARGUMENT_DIRECTORY, /* a descriptor, or AT_FDCWD */
	XP_ARGUMENT_TEXT,
};

struct xp_parameter {
	char name[32];
	enum xp_argument_kind kind;
	const struct xp_constant *constants; /* of flags, or NULL */
};

enum xp_call_effect {
	XP_EFFECT_NONE,
	XP_EFFECT_OPEN,
	XP_EFFECT_CREAT,
	XP_EFFECT_OPENAT,
	XP_EFFECT_OPENAT2,
	XP_EFFECT_NEW_FD,
	XP_EFFECT_DUP,
	XP_EFFECT_DUP2,
	XP_EFFECT_DUP3,
	XP_EFFECT_FCNTL,
	XP_EFFECT_IOCTL,
	XP_EFFECT_CLOSE,
	XP_EFFECT_CLOSE_RANGE,
	XP_EFFECT_IO_URING,
	XP_EFFECT_UNSHARE,
	XP_EFFECT_CLONE, /* its first argument is the flags */
	XP_EFFECT_FORK,
	XP_EFFECT_EXEC,
	XP_EFFECT_EXIT,
	XP_EFFECT_SIGRETURN,
	XP_EFFECT_MMAP,
	XP_EFFECT_REMAP, /* of the range in its first two arguments */
};

struct xp_signature {
	int64_t number;
	char name[40];
	enum xp_call_effect effect;
	bool returns_address;
	bool selected;
	bool described; /* else it has six parameters of which nothing is known */
	uint8_t count;
	struct xp_parameter parameters[XP_CALL_ARGUMENTS];
};

/* Which calls to trace. A zeroed one takes all. */
struct xp_call_selection {
	struct xp_strings patterns; /* names, globs, and "file" for those that take a path */
	bool inverted;
};

/* Whether the pattern stands for any call at all. */
bool xp_call_pattern_matches_any(const char *pattern);
bool xp_call_is_selected(const struct xp_call_selection *selection, const char *name);

/* Whose numbers a thread uses. */
enum xp_call_abi {
	XP_ABI_NATIVE,
	XP_ABI_COMPAT,	/* a 32-bit program's */
	XP_ABI_FOREIGN, /* of a recording from another architecture */
};

struct xp_signature_key {
	int64_t number;
	uint64_t abi;
};

struct xp_signatures {
	const struct xp_call_selection *selection;
	const char *tracefs; /* describes the parameters; may be NULL */
	XP_MAP(struct xp_signature_key, struct xp_signature *) all;
};

void xp_signatures_init(struct xp_signatures *signatures, const struct xp_call_selection *selection,
			const char *tracefs);
void xp_signatures_deinit(struct xp_signatures *signatures);
/* It lasts as long as the table. */
const struct xp_signature *xp_signatures_get(struct xp_signatures *signatures, enum xp_call_abi abi,
					     int64_t number);

/* The name of the tracepoint for its entry, after "syscalls:", to be freed. */
XP_ALLOCATES char *xp_call_tracepoint(const char *name);
bool xp_call_takes_path(const char *name);
enum xp_call_effect xp_call_effect(const char *name);

/* The value as the kernel takes it: narrow ones are cut, and signed ones extended. */
uint64_t xp_argument_value(const struct xp_parameter *parameter, uint64_t raw);
/* As a number, or by the names of its constants. */
void xp_argument_format(const struct xp_parameter *parameter, uint64_t raw, struct xp_buf *out);
