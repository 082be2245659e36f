/* Small language helpers that every module uses. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define XP_ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define XP_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define XP_MUST_USE __attribute__((warn_unused_result))
#define XP_ALWAYS_INLINE static inline __attribute__((always_inline))
#define XP_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define XP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* The struct that has this member. */
#define XP_CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Runs release(&variable) when the variable leaves scope. Initialise it where it is declared. */
#define XP_AUTO(release) __attribute__((cleanup(release)))

/* These evaluate their arguments more than once. */
#define XP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define XP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define XP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define XP_NS_PER_US UINT64_C(1000)
#define XP_NS_PER_MS UINT64_C(1000000)
#define XP_NS_PER_SEC UINT64_C(1000000000)

/* The alignment is a power of two. */
static inline uint64_t xp_align_up(uint64_t value, uint64_t alignment)
{
	return (value + alignment - 1) & ~(alignment - 1);
}
