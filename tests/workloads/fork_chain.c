/*
 * fork_chain GENERATIONS [map | exec]: each process faults a few pages in, forks and ends. With
 * `map` it first maps a page of code in place of its parent's; with `exec` it ends by running true.
 * The first one waits for them all.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static __attribute__((noinline)) void live_a_little(void)
{
	static volatile char page[1 << 16];

	for (int i = 0; i < 20000; i++)
		page[0]++;
}

static void map_code(void)
{
	static void *page;

	page = mmap(page, 1, PROT_READ | PROT_EXEC,
		    MAP_PRIVATE | MAP_ANONYMOUS | (page ? MAP_FIXED : 0), -1, 0);
	if (page == MAP_FAILED)
		exit(1);
}

static int descend(long generations, const char *mode)
{
	while (--generations > 0) {
		live_a_little();
		if (!strcmp(mode, "map"))
			map_code();

		const pid_t child = fork();

		if (child > 0 && !strcmp(mode, "exec"))
			execlp("true", "true", NULL);
		if (child)
			return child < 0;
	}
	live_a_little();
	return 0;
}

int main(int argc, char **argv)
{
	int failed = 0;

	if (argc < 2 || prctl(PR_SET_CHILD_SUBREAPER, 1)) {
		fputs("usage: fork_chain GENERATIONS [map | exec]\n", stderr);
		return 2;
	}

	const pid_t child = fork();

	if (!child)
		return descend(strtol(argv[1], NULL, 10), argc > 2 ? argv[2] : "");
	for (int status; wait(&status) > 0;)
		failed |= status;
	return child < 0 || failed;
}
