#include "xperf/base/alloc.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)
#define LARGEST_HUGE_BLOCK (16 * HUGE_PAGE)
#define HUGE_HEAP (32 * HUGE_PAGE)

__attribute__((weak)) _Noreturn void xp_out_of_memory(void)
{
	abort();
}

__attribute__((weak)) bool xp_wants_huge_pages(void)
{
	return false;
}

static void *checked(void *memory)
{
	if (!memory)
		xp_out_of_memory();
	return memory;
}

/*
 * Tables of a few MiB are read at random, and would take a fault for each page. Huge pages save
 * the benchmark's `broken-chains` 3% of its CPU time. A still larger block stays with realloc(),
 * which moves it without a copy.
 */
static bool suits_huge_pages(size_t count, size_t size)
{
	size_t bytes;

	return !__builtin_mul_overflow(count, size, &bytes) && bytes >= HUGE_PAGE * 3 / 4 &&
	       bytes <= LARGEST_HUGE_BLOCK && xp_wants_huge_pages();
}

void *xp_try_alloc(size_t size)
{
	if (!suits_huge_pages(1, size))
		return malloc(size);

	const size_t advised = xp_align_up(size - HUGE_PAGE / 2, HUGE_PAGE);
	void *memory = memalign(HUGE_PAGE, XP_MAX(size, advised));

	if (memory)
		madvise(memory, advised, MADV_HUGEPAGE);
	return memory;
}

void *xp_alloc(size_t count, size_t size)
{
	if (suits_huge_pages(count, size))
		return memset(checked(xp_try_alloc(count * size)), 0, count * size);
	return checked(calloc(XP_MAX(count, 1), XP_MAX(size, 1)));
}

size_t xp_memory_limit(void)
{
	struct rlimit space, data;

	if (getrlimit(RLIMIT_AS, &space) || getrlimit(RLIMIT_DATA, &data))
		return SIZE_MAX;

	const rlim_t limit = XP_MIN(space.rlim_cur, data.rlim_cur);

	return (size_t)XP_MIN(limit, (rlim_t)SIZE_MAX);
}

void *xp_realloc(void *memory, size_t count, size_t size)
{
	if (!suits_huge_pages(count, size))
		return checked(reallocarray(memory, XP_MAX(count, 1), XP_MAX(size, 1)));

	if (!memory)
		return checked(xp_try_alloc(count * size));

	const size_t had = malloc_usable_size(memory);

	if (count * size <= had)
		return memory;

	/*
	 * What grows gets all the room at once, since pages cost nothing until they are used.
	 * Without that, the benchmark's `report` takes 5% longer.
	 */
	const size_t room = xp_memory_limit() < SIZE_MAX ? count * size : LARGEST_HUGE_BLOCK;
	void *moved = checked(xp_try_alloc(room));

	memcpy(moved, memory, had);
	free(memory);
	return moved;
}

void *xp_memdup(const void *bytes, size_t size)
{
	void *copy = xp_realloc(NULL, size, 1);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *xp_strdup(const char *text)
{
	return checked(strdup(text));
}

char *xp_strdup_or_null(const char *text)
{
	return text ? xp_strdup(text) : NULL;
}

char *xp_strndup(const char *text, size_t length)
{
	return checked(strndup(text, length));
}

char *xp_vformat(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		xp_out_of_memory();
	return text;
}

char *xp_format(const char *format, ...)
{
	return XP_FORMAT_ARGUMENTS(format);
}

/* glibc would move them into its heaps once one was freed, and khugepaged fill what is trimmed. */
void xp_allocate_sparingly(void)
{
	mallopt(M_MMAP_THRESHOLD, HUGE_PAGE / 2);
}

/*
 * Heaps keep what is freed, and the first thread's starts with huge pages, so that tables too small
 * for their own take fewer faults and TLB misses. Without it, the benchmark's `report` takes 9%
 * longer, and `report-many` 19%.
 */
void xp_allocate_generously(void)
{
	if (xp_memory_limit() < SIZE_MAX)
		return;
	mallopt(M_MMAP_THRESHOLD, LARGEST_HUGE_BLOCK / 2);
	mallopt(M_TOP_PAD, HUGE_HEAP);
	mallopt(M_TRIM_THRESHOLD, 2 * HUGE_HEAP);

	char *const start = sbrk(0);
	/* The heap grows by the pad to hold this. */
	void *volatile block = malloc(HUGE_PAGE);

	free(block);
	madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
}

void xp_release_free_memory(void)
{
	malloc_trim(0);
}

void xp_replace_string(char **field, char *text)
{
	free(*field);
	*field = text;
}

void xp_free_pointer(void *pointer_to_pointer)
{
	void *pointer;

	memcpy(&pointer, pointer_to_pointer, sizeof(pointer));
	free(pointer);
}
