/*
 * sharing LAYOUT ACCESS MILLISECONDS: two threads use one struct for so much CPU time each.
 *
 * LAYOUT is `neighbours` (a member each, on one line), `same` (one member) or `padded` (a line
 * each). ACCESS is `atomic`, `plain` or `read`. The main thread writes to the line beforehand.
 */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	ROUNDS = 4,
	STEPS = 100000,
};

struct tally {
	volatile long hits, misses;
	_Alignas(64) volatile long far;
};

static struct tally *tally;
static pthread_barrier_t barrier;
static long round_ms;

/* One instruction on x86. A store of its own waits for nothing, and may get no sample at all. */
#define INCREMENT(member)                          \
	({                                         \
		++*(long *)&(member);              \
		__asm__ volatile("" ::: "memory"); \
	})
#define LOOP(name, statement)                                         \
	static __attribute__((noinline)) void name(struct tally *own) \
	{                                                             \
		for (int step = 0; step < STEPS; step++)              \
			(statement);                                  \
	}
#define LOOPS(member)                                                                \
	LOOP(atomic_##member, __atomic_fetch_add(&own->member, 1, __ATOMIC_RELAXED)) \
	LOOP(plain_##member, INCREMENT(own->member))                                 \
	LOOP(read_##member, (void)own->member)
LOOPS(hits)
LOOPS(misses)
LOOPS(far)

typedef void loop(struct tally *own);

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void repeat(loop *work)
{
	for (const long end = cpu_ms() + round_ms; cpu_ms() < end;)
		work(tally);
}

/* The rounds make the threads overlap, even where they get to run only in turns. */
static void *run(void *work)
{
	for (int round = 0; round < ROUNDS; round++) {
		pthread_barrier_wait(&barrier);
		repeat(*(loop **)work);
	}
	return NULL;
}

static int choose(const char *word, const char *const *words)
{
	for (int i = 0; i < 3; i++)
		if (!strcmp(word, words[i]))
			return i;
	exit(2);
}

int main(int argc, char **argv)
{
	static loop *loops[3][3] = { { atomic_hits, atomic_misses, atomic_far },
				     { plain_hits, plain_misses, plain_far },
				     { read_hits, read_misses, read_far } };
	pthread_t threads[2];

	if (argc != 4)
		return 2;
	const int member = choose(argv[1], (const char *[]){ "same", "neighbours", "padded" });
	const int access = choose(argv[2], (const char *[]){ "atomic", "plain", "read" });

	round_ms = strtol(argv[3], NULL, 10) / ROUNDS;
	tally = aligned_alloc(_Alignof(struct tally), sizeof(*tally));
	memset(tally, 0, sizeof(*tally));
	repeat(atomic_misses);
	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&threads[0], NULL, run, &loops[access][0]);
	pthread_create(&threads[1], NULL, run, &loops[access][member]);
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	free(tally);
	return 0;
}
