/* stack_ends SHAPE: spends 60 ms in spin(), on a stack that is hard to follow in that way. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

#define KEPT __attribute__((noinline))

static volatile long sink;

/* A leaf that needs no stack. */
KEPT static void spin(void)
{
	for (long i = 0; i < 1000000; i++)
		sink += i;
}

KEPT static void work(void)
{
	while (clock() < CLOCKS_PER_SEC * 60 / 1000)
		spin();
	sink++;
}

static void handle(int number)
{
	work();
	sink += number;
}

KEPT static void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		work();
	sink++;
}

/* With `has_hole`, a page in the middle of its frame is not in memory. */
KEPT static void with_frame(size_t size, int has_hole)
{
	char *bytes = __builtin_alloca(size);

	memset(bytes, 1, size);
	if (has_hole)
		madvise(bytes + 8192 - (size_t)bytes % 4096, 4096, MADV_DONTNEED);
	__asm__ volatile("" : : "r"(bytes) : "memory");
	work();
	sink++;
}

/* Its caller's frame pointer is replaced by one that leads to no code. */
KEPT static void mislead(void)
{
	static void *const nowhere[2] = { NULL, (void *)0x1234 };
	const void *volatile *record = __builtin_frame_address(0);
	const void *saved = *record;

	*record = nowhere;
	work();
	*record = saved;
}

int main(int argc, char **argv)
{
	static char other_stack[1 << 17];
	static ucontext_t back, fiber;
	const stack_t other = { .ss_sp = other_stack, .ss_size = sizeof(other_stack) };
	const char *shape = argc > 1 ? argv[1] : "";
	const int size = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;

	if (!strcmp(shape, "coroutine")) {
		getcontext(&fiber);
		fiber.uc_stack = other;
		fiber.uc_link = &back;
		makecontext(&fiber, work, 0);
		swapcontext(&back, &fiber);
	} else if (!strcmp(shape, "sigaltstack")) {
		sigaltstack(&other, NULL);
		sigaction(SIGUSR1,
			  &(struct sigaction){ .sa_handler = handle, .sa_flags = SA_ONSTACK },
			  NULL);
		raise(SIGUSR1);
	} else if (!strcmp(shape, "bytes") || !strcmp(shape, "hole")) {
		with_frame((size_t)size, !strcmp(shape, "hole"));
	} else if (!strcmp(shape, "mislead")) {
		mislead();
	} else {
		recurse(size);
	}
	return 0;
}
