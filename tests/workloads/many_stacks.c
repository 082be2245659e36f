/*
 * many_stacks COUNT: faults a page in under each of so many distinct stacks, up to 2^20. Each has
 * 20 frames whose names are as long as those of C++.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define DEPTH 20
#define PAGES 256
#define PAGE_SIZE 65536
#define LONG_NAME(side)                                                                           \
	__asm__("a_function_with_a_name_as_long_as_that_of_a_method_of_a_template_in_a_namespace" \
		"_that_descends_to_the_" side)

static volatile char *page;
/* Keeps the two functions apart, and their calls from becoming jumps. */
static volatile long lefts, rights;

static void left(long path, int depth) LONG_NAME("left");
static void right(long path, int depth) LONG_NAME("right");
static void (*volatile const sides[])(long path, int depth) = { left, right };

/* Asking for the frame's address gives it one, so that its caller is in the stack. */
static __attribute__((noinline)) void touch(void)
{
	*page = __builtin_frame_address(0) != NULL;
}

static inline __attribute__((always_inline)) void descend(long path, int depth)
{
	if (depth)
		sides[path & 1](path >> 1, depth - 1);
	else
		touch();
}

static void left(long path, int depth)
{
	descend(path, depth);
	lefts++;
}

static void right(long path, int depth)
{
	descend(path, depth);
	rights++;
}

int main(int argc, char **argv)
{
	const size_t size = (size_t)PAGES * PAGE_SIZE;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (argc != 2 || pages == MAP_FAILED) {
		fputs("usage: many_stacks COUNT\n", stderr);
		return 2;
	}
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (long path = 0, count = strtol(argv[1], NULL, 10); path < count; path++) {
		if (path % PAGES == 0)
			madvise(pages, size, MADV_DONTNEED);
		page = pages + path % PAGES * PAGE_SIZE;
		descend(path, DEPTH);
	}
	return 0;
}
