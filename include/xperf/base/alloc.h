/*
 * Heap memory. These never return NULL: they call xp_out_of_memory() instead. So a size that comes
 * from a file must be checked against the file, or a stated limit, before it is allocated.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "xperf/base/compiler.h"

#define XP_ALLOCATES __attribute__((returns_nonnull, warn_unused_result))

/* The program defines how to end; without a definition the library aborts. */
_Noreturn void xp_out_of_memory(void);

/* Zeroed. */
XP_ALLOCATES void *xp_alloc(size_t count, size_t size);
#define XP_NEW(type) ((type *)xp_alloc(1, sizeof(type)))
#define XP_NEW_ARRAY(type, count) ((type *)xp_alloc(count, sizeof(type)))

/* Added bytes are not zeroed. */
XP_ALLOCATES void *xp_realloc(void *memory, size_t count, size_t size);
/* NULL if that much cannot be had, for a size that a file claims. Not zeroed. */
void *xp_try_alloc(size_t size);
XP_ALLOCATES void *xp_memdup(const void *bytes, size_t size);
XP_ALLOCATES char *xp_strdup(const char *text);
XP_MUST_USE char *xp_strdup_or_null(const char *text);
XP_ALLOCATES char *xp_strndup(const char *text, size_t length);
XP_ALLOCATES XP_PRINTF(1) char *xp_format(const char *format, ...);
XP_ALLOCATES char *xp_vformat(const char *format, va_list arguments);

/* Of `ulimit -v` or `-d`, which count memory that is only reserved. SIZE_MAX without one. */
size_t xp_memory_limit(void);

/* Whether large blocks get huge pages. The library's own says no; a program may define another. */
bool xp_wants_huge_pages(void);
/* For the whole process: large blocks go back to the kernel as soon as they are freed. */
void xp_allocate_sparingly(void);
/* For the whole process, before a large job: faster, as freed memory stays with the process. */
void xp_allocate_generously(void);
/* Gives free pages back to the kernel. In a long run, each thread's heap would keep its peak. */
void xp_release_free_memory(void);

/* Frees the old string and takes the new one. */
void xp_replace_string(char **field, char *text);

/* Inside a printf-like function: its format and arguments as a string to be freed. */
#define XP_FORMAT_ARGUMENTS(format)                                 \
	({                                                          \
		va_list xp_arguments_;                              \
		va_start(xp_arguments_, format);                    \
		char *xp_text_ = xp_vformat(format, xp_arguments_); \
		va_end(xp_arguments_);                              \
		xp_text_;                                           \
	})

void xp_free_pointer(void *pointer_to_pointer);
#define XP_AUTO_FREE XP_AUTO(xp_free_pointer)

/* Hands a guarded pointer over: yields its value and leaves NULL behind. */
#define XP_TAKE(pointer)                           \
	({                                         \
		__auto_type xp_taken_ = (pointer); \
		(pointer) = NULL;                  \
		xp_taken_;                         \
	})
