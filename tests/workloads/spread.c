/*
 * spread ROUNDS: in each round, does the same fixed work in each of 40 functions, step_10() to
 * step_49(). Its time therefore follows the machine's speed, as a real program's does.
 */
#include <stdint.h>
#include <stdlib.h>

static volatile uint64_t state = 1;

/* clang-format off */
#define TEN(DO, tens) \
	DO(tens##0) DO(tens##1) DO(tens##2) DO(tens##3) DO(tens##4) \
	DO(tens##5) DO(tens##6) DO(tens##7) DO(tens##8) DO(tens##9)
#define FORTY(DO) TEN(DO, 1) TEN(DO, 2) TEN(DO, 3) TEN(DO, 4)

/* The number keeps the compiler from merging them. */
#define DEFINE(number) \
	static __attribute__((noinline)) void step_##number(void) \
	{ \
		uint64_t value = state; \
		for (int i = 0; i < 20000; i++) \
			value = (value ^ value >> 7) * 6364136223846793005U + (number); \
		state = value; \
	}
#define CALL(number) step_##number();

FORTY(DEFINE)

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 100; rounds > 0; rounds--) {
		FORTY(CALL)
	}
	return 0;
}
/* clang-format on */
