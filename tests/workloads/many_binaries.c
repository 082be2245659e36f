/*
 * Uses many distinct binaries: copies of numbered/template.c, with their number in place of each
 * "_00000000". So DIRECTORY/N spends its time in a function work_N, with eight digits.
 *
 *	many_binaries make TEMPLATE DIRECTORY COUNT
 *	many_binaries load DIRECTORY COUNT STEPS
 *	many_binaries run TEMPLATE DIRECTORY COUNT STEPS PAUSE_MS
 *
 * `load` loads, calls and unloads each library. `run` makes, runs and deletes programs.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK "_00000000"
#define MARK_SIZE (sizeof(MARK) - 1)
/* The recorder reads a build-id a moment after the mapping, so a program outlasts its run. */
#define PROGRAMS_KEPT 50

static char template[1 << 20], copy[sizeof(template)];
static size_t size;

static void read_template(const char *path)
{
	FILE *file = fopen(path, "rb");

	if (!file)
		err(1, "%s", path);
	size = fread(template, 1, sizeof(template), file);
	fclose(file);
}

static char *path_of(const char *directory, int number)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%08d", directory, number);
	return path;
}

static void make_copy(const char *directory, int number)
{
	const int fd = open(path_of(directory, number), O_WRONLY | O_CREAT | O_EXCL, 0755);
	char mark[16];

	snprintf(mark, sizeof(mark), "_%08d", number);
	memcpy(copy, template, size);
	for (char *at = copy; (at = memmem(at, copy + size - at, MARK, MARK_SIZE)); at += MARK_SIZE)
		memcpy(at, mark, MARK_SIZE);
	if (fd < 0 || write(fd, copy, size) != (ssize_t)size || close(fd))
		err(1, "%s", path_of(directory, number));
}

static void load(const char *path, long steps)
{
	void *library = dlopen(path, RTLD_NOW);
	long (*enter)(long) = library ? dlsym(library, "enter") : NULL;

	if (!enter)
		errx(1, "%s", dlerror());
	enter(steps);
	dlclose(library);
}

static void run(char *path, char *steps)
{
	pid_t child;
	int status;

	if (posix_spawn(&child, path, NULL, NULL, (char *[]){ path, steps, NULL }, environ) ||
	    waitpid(child, &status, 0) < 0 || status)
		errx(1, "%s failed", path);
}

static void run_programs(const char *directory, int count, char *steps, int pause_ms)
{
	for (int number = 1; number <= count + PROGRAMS_KEPT; number++) {
		if (number <= count) {
			make_copy(directory, number);
			usleep(1000 * pause_ms);
			run(path_of(directory, number), steps);
		}
		if (number > PROGRAMS_KEPT)
			unlink(path_of(directory, number - PROGRAMS_KEPT));
	}
}

static int number_in(const char *text)
{
	return (int)strtol(text, NULL, 10);
}

int main(int argc, char **argv)
{
	if (argc == 5 && !strcmp(argv[1], "make")) {
		read_template(argv[2]);
		for (int number = 1; number <= number_in(argv[4]); number++)
			make_copy(argv[3], number);
	} else if (argc == 5 && !strcmp(argv[1], "load")) {
		for (int number = 1; number <= number_in(argv[3]); number++)
			load(path_of(argv[2], number), number_in(argv[4]));
	} else if (argc == 7 && !strcmp(argv[1], "run")) {
		read_template(argv[2]);
		run_programs(argv[3], number_in(argv[4]), argv[5], number_in(argv[6]));
	} else {
		errx(2, "see the source for its arguments");
	}
	return 0;
}
