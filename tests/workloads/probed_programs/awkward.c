/* What a probe can break or misread. It prints "survived", its argc and whether dlsym() worked. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <setjmp.h>
#include <stdio.h>
#include <ucontext.h>

#define PROBED __attribute__((noinline))

enum direction {
	DOWN = -2,
	UP
};

struct pair {
	long first, second;
};

struct dial {
	int turn : 5;
	float level;
};

/* A compiler may drop the arguments of a static function. */
long yield(int task);
void touch(const void *address);
long framed(long a, long b, long c, long d, long e, long f, long g, enum direction h);
long by_value(long count, struct pair pair);
double scale(int count, double factor, const struct dial *dial);
void count_down(volatile int *left);

static ucontext_t scheduler, tasks[2];
static char stacks[2][65536];
static volatile long sink;

PROBED long yield(int task)
{
	swapcontext(&tasks[task], &scheduler);
	return ++sink;
}

static void run(int task)
{
	for (;;)
		yield(task);
}

PROBED void touch(const void *address)
{
	sink += (long)address;
}

PROBED long framed(long a, long b, long c, long d, long e, long f, long g, enum direction h)
{
	char room[100] = "";

	touch(room);
	return a + b + c + d + e + f + g + h + sink;
}

PROBED long by_value(long count, struct pair pair)
{
	touch(&pair);
	return count + pair.first;
}

PROBED double scale(int count, double factor, const struct dial *dial)
{
	return count * factor * dial->level;
}

PROBED void count_down(volatile int *left)
{
	do
		--*left;
	while (*left);
}

int main(int argc, char **argv)
{
	static jmp_buf back;
	int left = 5;

	(void)argv;
	for (int i = 0; i < 2; i++) {
		getcontext(&tasks[i]);
		tasks[i].uc_stack = (stack_t){ .ss_sp = stacks[i], .ss_size = sizeof(stacks[i]) };
		makecontext(&tasks[i], (void (*)(void))run, 1, i);
	}
	for (int i = 0; i < 10; i++)
		swapcontext(&scheduler, &tasks[i % 2]);
	if (!setjmp(back))
		longjmp(back, 1);
	sink = framed(argc, 2, 3, 4, 5, 6, 7, DOWN);
	sink = by_value(argc, (struct pair){ 11, 22 });
	sink = (long)scale(argc, 2.5, &(struct dial){ -3, 1.5f });
	count_down(&left);
	printf("survived %d %d\n", argc, dlsym(RTLD_NEXT, "puts") != NULL);
}
