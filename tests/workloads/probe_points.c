/*
 * Functions whose arguments, results and durations are known.
 *
 *	probe_points values		calls each function with fixed values
 *	probe_points family N		N calls in each of many threads and children, on one CPU
 *	probe_points timed N [FIFO]	once the FIFO is opened, threads make N calls and print the
 *					nanoseconds that each took, from inside and from outside
 *	probe_points nested DEPTH	recursion that spins a millisecond on each level; likewise
 *	probe_points escape		leaves an inner call by longjmp()
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PROBED __attribute__((noinline, used))
#define THREADS 4

struct customer {
	char code[8];
	const char *name;
};

struct order {
	long id;
	struct {
		short width, height;
	} box;
	union {
		int weight;
		float volume;
	};
	unsigned int urgent : 1, grade : 5;
	int parts[4];
	struct customer *customer;
};

volatile long total;
int ledger[3] = { 70, 80, 90 };
static long calls;
static jmp_buf way_out;

/* Not static, so that the compiler keeps their arguments. */
int ship(struct order *order, int discount, const char *note);
struct customer *customer_of(struct order *order);
long many(long a, long b, long c, long d, long e, long f, long g, long h, long i);
void tick(void);
long spin(long ns);
long descend(int depth, int escape_at);
void *time_calls(void *unused);

static inline __attribute__((always_inline)) void tally(long amount)
{
	total += amount;
}

PROBED int ship(struct order *order, int discount, const char *note)
{
	int price = order->weight * 10;

	total += price;
	price += discount;
	total += price + *note; /* priced */
	return price;
}

PROBED struct customer *customer_of(struct order *order)
{
	tally(order->id);
	return order->customer;
}

PROBED long many(long a, long b, long c, long d, long e, long f, long g, long h, long i)
{
	tally(a + b + c + d + e + f + g + h + i);
	return total;
}

PROBED void tick(void)
{
	total++;
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

PROBED long spin(long ns)
{
	const long start = now();
	long end;

	while ((end = now()) - start < ns)
		;
	return end - start;
}

PROBED long descend(int depth, int escape_at)
{
	const long start = now();

	spin(1000000);
	if (depth == escape_at)
		longjmp(way_out, 1);
	if (depth > 1 && (depth != escape_at + 2 || !setjmp(way_out))) {
		const long before = now(), inside = descend(depth - 1, escape_at);

		printf("%d %ld %ld\n", depth - 1, inside, now() - before);
	}
	return now() - start;
}

/* One call in 25 is slow. */
PROBED void *time_calls(void *unused)
{
	for (long i = 1; i <= calls; i++) {
		const long before = now(), inside = spin(i % 25 ? 400000 : 4000000);

		printf("%ld %ld\n", inside, now() - before);
	}
	return unused;
}

static void *tick_often(void *unused)
{
	for (long i = 0; i < calls; i++) {
		tick();
		sched_yield();
	}
	return unused;
}

static void in_threads(void *(*work)(void *))
{
	pthread_t threads[THREADS];

	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

/* 10 rounds of 4 threads, a child and the parent. On one CPU the kernel swaps their events. */
static void raise_family(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (int round = 0; round < 10; round++) {
		in_threads(tick_often);
		if (!fork())
			_exit(!!tick_often(NULL));
		wait(NULL);
		tick_often(NULL);
	}
}

static void call_with_values(void)
{
	static char name[] = "Ada", note[] = "fragile";
	struct customer customer = { "C-17", name };
	struct order order = { 42, { 3, -4 }, { 7 }, 1, 19, { 5, 6, 7, 8 }, &customer };
	/* The compiler must not know the arguments. */
	volatile long one = 1;

	total = name[0] + note[0] + ledger[one];
	for (long i = one; i <= 3; i++)
		ship(&order, (int)-i, note);
	total += customer_of(&order)->code[0];
	many(one, one + 1, one + 2, one + 3, one + 4, one + 5, one + 6, one + 7, one + 8);
	void *volatile memory = malloc(123456 + one);

	free(memory);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	calls = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	if (argc > 3)
		close(open(argv[3], O_RDONLY));
	if (!strcmp(mode, "values")) {
		call_with_values();
	} else if (!strcmp(mode, "family")) {
		raise_family();
	} else if (!strcmp(mode, "timed")) {
		in_threads(time_calls);
	} else if (!strcmp(mode, "nested") || !strcmp(mode, "escape")) {
		const int depth = calls ? (int)calls : 5;
		const long before = now(), inside = descend(depth, *mode == 'e' ? 2 : -9);

		printf("%d %ld %ld\n", depth, inside, now() - before);
	} else {
		return 2;
	}
	return 0;
}
