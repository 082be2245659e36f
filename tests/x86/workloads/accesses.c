/*
 * accesses MS: spends that much CPU time in each of six functions. Each accesses one variable, and
 * tells the made-up CPU where that is served.
 */
#include "workload.h"
#include "x86/cpu/requests.h"

#ifdef __x86_64__ /* the linters also read this on other machines */
/* The accesses are fewer than the instructions only because each costs the host time. */
#define ACCESSOR(function, variable, instruction)                                  \
	static _Alignas(64) uint64_t variable;                                     \
	static __attribute__((noinline)) void function(int64_t ns)                 \
	{                                                                          \
		for (const int64_t end = cpu_time_ns() + ns; cpu_time_ns() < end;) \
			for (int i = 0; i < 500; i++)                              \
				__asm__ volatile(".rept 10; " instruction          \
						 "; .rept 9; nop; .endr; .endr"    \
						 : "+m"(variable)                  \
						 :                                 \
						 : "rax");                         \
	}

ACCESSOR(load_l1, in_l1, "mov %0, %%rax")
ACCESSOR(load_l2, in_l2, "mov %0, %%rax")
ACCESSOR(load_l3, in_l3, "mov %0, %%rax")
ACCESSOR(load_ram, in_ram, "mov %0, %%rax")
ACCESSOR(load_contended, contended, "mov %0, %%rax")
ACCESSOR(store, stored, "mov %%rax, %0")

/*
 * x86.mk keeps the compiler from using these registers. The kind is cleared first, or a sample
 * between the moves would give the new variable the former one's source.
 */
static void announce(enum access_kind kind, const uint64_t *variable)
{
	__asm__ volatile("mov $0, %%r15; mov %0, %%r14; mov %1, %%r15"
			 :
			 : "r"(variable), "r"(ACCESS_TAG + kind));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: accesses MS");
	const int64_t ns = number(argv[1]) * NS_PER_MS;

	announce(LOAD_FROM_L1, &in_l1);
	load_l1(ns);
	announce(LOAD_FROM_L2, &in_l2);
	load_l2(ns);
	announce(LOAD_FROM_L3, &in_l3);
	load_l3(ns);
	announce(LOAD_FROM_RAM, &in_ram);
	load_ram(ns);
	announce(LOAD_FROM_OTHER_CORE, &contended);
	load_contended(ns);
	announce(STORE_TO_L1, &stored);
	store(ns);
	/* The caller of main() expects its registers back. */
	_Exit(0);
}
#endif
