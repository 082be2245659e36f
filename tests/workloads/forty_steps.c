/* forty_steps THOUSANDS: step_10 to step_49 each loop so often. -DSLOW=N triples step_N. */
#include <stdint.h>
#include <stdlib.h>

#ifndef SLOW
#define SLOW 0
#endif

static volatile uint64_t sink;

#define STEP(number)                                                                    \
	static __attribute__((noinline)) void step_##number(long count)                 \
	{                                                                               \
		uint64_t value = sink;                                                  \
		for (long i = 0; i < count; i++)                                        \
			value = (value ^ value >> 7) * 6364136223846793005U + (number); \
		sink = value;                                                           \
	}
#define CALL(number) step_##number(count *(SLOW == (number) ? 3 : 1));

/* clang-format off */
#define TEN(use, n) use(n##0) use(n##1) use(n##2) use(n##3) use(n##4) \
		    use(n##5) use(n##6) use(n##7) use(n##8) use(n##9)
#define FORTY(use) TEN(use, 1) TEN(use, 2) TEN(use, 3) TEN(use, 4)
/* clang-format on */

FORTY(STEP)

int main(int argc, char **argv)
{
	const long count = argc > 1 ? 1000 * strtol(argv[1], NULL, 10) : 0;

	FORTY(CALL)
	return 0;
}
