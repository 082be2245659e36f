/* A library, or with -DPROGRAM a program, of which many_binaries makes numbered copies. */
#include <stdlib.h>

/* So that each call of a fresh copy has a page fault, whatever the size of pages. */
static volatile long pages[2][8192];

static __attribute__((noinline)) void work_00000000(long steps)
{
	if (steps)
		pages[1][0] = 1;
	else
		pages[1][1] = 2;
	for (volatile long step = 0; step < steps; step++)
		;
}

long enter(long steps);

long enter(long steps)
{
	work_00000000(steps);
	return steps;
}

#ifdef PROGRAM
int main(int argc, char **argv)
{
	return argc < 2 || enter(atol(argv[1])) < 0;
}
#endif
