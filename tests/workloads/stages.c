/*
 * stages ITEMS TURNS: a pipeline of the processes `source`, `slow` and `sink`. For each item the
 * middle one loops so often in digest(), and each of the others a fifth as often.
 */
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The name keeps the compiler from making them one function. */
#define STEP(name)                                                      \
	static __attribute__((noinline)) void name(long turns)          \
	{                                                               \
		for (long turn = 0; turn < turns; turn++)               \
			__asm__ volatile("" : "+r"(turn) : "r"(#name)); \
	}
STEP(produce)
STEP(digest)
STEP(consume)

static void start_stage(const char *name, void (*step)(long), long items, long turns, int from,
			int to)
{
	char item = 0;

	if (fork())
		return;
	prctl(PR_SET_NAME, name);
	while (items--) {
		if (from >= 0 && read(from, &item, 1) != 1)
			exit(EXIT_FAILURE);
		step(turns);
		if (to >= 0 && write(to, &item, 1) != 1)
			exit(EXIT_FAILURE);
	}
	exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
	int first[2], second[2], status;

	if (argc < 3 || pipe(first) || pipe(second))
		return EXIT_FAILURE;

	const long items = strtol(argv[1], NULL, 10), turns = strtol(argv[2], NULL, 10);

	start_stage("source", produce, items, turns / 5, -1, first[1]);
	start_stage("slow", digest, items, turns, first[0], second[1]);
	start_stage("sink", consume, items, turns / 5, second[0], -1);
	while (wait(&status) > 0)
		if (status)
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
