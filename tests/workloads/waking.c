/*
 * waking tick COUNT: sleeps for 2 ms so many times in tick(), and prints the microseconds that
 *	the kernel saw it wait for a CPU meanwhile.
 * waking stages COUNT: so many items pass the processes `first`, `slow` and `last`.
 * waking pipe COUNT, waking tcp COUNT: `ping` and `pong` hand a byte to and fro so many times.
 */
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static void check(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static uint64_t run_delay_ns(void)
{
	FILE *file = fopen("/proc/self/schedstat", "r");
	char line[128], *rest;

	check(file && fgets(line, sizeof(line), file), "/proc/self/schedstat");
	fclose(file);
	rest = strchr(line, ' ');
	return rest ? strtoull(rest, NULL, 10) : 0;
}

static NOINLINE void work(int steps)
{
	for (int i = 0; i < steps; i++)
		__asm__ volatile("" : "+r"(i));
}

static NOINLINE void tick(long count)
{
	const uint64_t before = run_delay_ns();

	while (count--) {
		nanosleep(&(struct timespec){ .tv_nsec = 2000000 }, NULL);
		work(200000);
	}
	printf("%" PRIu64 "\n", (run_delay_ns() - before) / 1000);
}

static NOINLINE void give(int fd)
{
	check(write(fd, "", 1) == 1, "write");
}

static NOINLINE void take(int fd)
{
	char byte;

	check(read(fd, &byte, 1) == 1, "read");
}

/* A process that takes from `in`, works, and gives to `out`. Either may be -1. */
static void start(const char *name, long count, int in, int steps, int out)
{
	const pid_t child = fork();

	check(child >= 0, "fork");
	if (child)
		return;
	prctl(PR_SET_NAME, name);
	while (count--) {
		if (in >= 0)
			take(in);
		work(steps);
		if (out >= 0)
			give(out);
	}
	exit(0);
}

static void connect_over_loopback(int ends[2])
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	struct sockaddr *any = (struct sockaddr *)&address;
	socklen_t size = sizeof(address);
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	check(listener >= 0 && !bind(listener, any, size) && !listen(listener, 1) &&
		      !getsockname(listener, any, &size),
	      "listen");
	ends[0] = socket(AF_INET, SOCK_STREAM, 0);
	check(ends[0] >= 0 && !connect(ends[0], any, size), "connect");
	ends[1] = accept(listener, NULL, NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc == 3 ? argv[1] : "";
	const long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	int a[2], b[2];

	check(!pipe(a) && !pipe(b), "pipe");
	if (!strcmp(mode, "tick")) {
		tick(count);
	} else if (!strcmp(mode, "stages")) {
		start("first", count, -1, 1000, a[1]);
		start("slow", count, a[0], 5000000, b[1]);
		start("last", count, b[0], 1000, -1);
	} else {
		if (!strcmp(mode, "tcp")) {
			connect_over_loopback(a);
			b[0] = a[1];
			b[1] = a[0];
		}
		start("ping", count, a[0], 0, b[1]);
		start("pong", count, b[0], 0, a[1]);
		give(a[1]);
	}
	while (wait(NULL) > 0)
		continue;
	return 0;
}
