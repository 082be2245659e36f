/*
 * titles MILLISECONDS TITLE...: forks a child for each title. As a server's workers do, it writes
 * that over its arguments a little later, and then uses so much CPU time.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/spin.h"

static void work(long turns)
{
	for (volatile long turn = 0; turn < turns; turn++)
		continue;
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return EXIT_FAILURE;

	const uint64_t milliseconds = strtoull(argv[1], NULL, 10);
	const size_t room = (size_t)(strchr(argv[argc - 1], '\0') - argv[0]);
	char title[64];

	for (int i = 2; i < argc; i++) {
		if (fork())
			continue;
		snprintf(title, sizeof(title), "%s", argv[i]);
		usleep(5000);
		memset(argv[0], 0, room);
		memcpy(argv[0], title, strlen(title));
		repeat_for(milliseconds, work, 100000);
		return EXIT_SUCCESS;
	}
	while (wait(NULL) > 0)
		continue;
	return EXIT_SUCCESS;
}
