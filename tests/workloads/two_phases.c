/*
 * two_phases FAULTS MILLISECONDS [FILE]: takes so many page faults in fault(), and then spends so
 * much CPU time in compute(). Without a file, three processes with two threads each do so. With
 * one, a single thread does, and the file holds 90 during compute() and 40 before and after. If it
 * is a regular file, each phase lasts until the file has been read twice, however late that is.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHILDREN 2
#define PARTS 3

static long faults, milliseconds;

static __attribute__((noinline)) void fault(void)
{
	const size_t size = (size_t)sysconf(_SC_PAGESIZE);
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	for (long i = 0; i < faults && page != MAP_FAILED; i++) {
		*(volatile char *)page = 1;
		madvise(page, size, MADV_DONTNEED);
		/* So that samples fall in this function, and not only in the kernel. */
		for (volatile int turn = 0; turn < 2000; turn++)
			continue;
	}
}

static long used_milliseconds(void)
{
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return used.tv_sec * 1000 + used.tv_nsec / 1000000;
}

static __attribute__((noinline)) void compute(void)
{
	for (const long end = used_milliseconds() + milliseconds; used_milliseconds() < end;)
		for (volatile int turn = 0; turn < 200000; turn++)
			continue;
}

static void *both(void *unused)
{
	fault();
	compute();
	return unused;
}

static void await_read(int watcher, const char *path)
{
	struct inotify_event event = { 0 };

	if (inotify_add_watch(watcher, path, IN_ACCESS | IN_ONESHOT) < 0)
		exit(EXIT_FAILURE);
	while (!(event.mask & IN_ACCESS))
		if (read(watcher, &event, sizeof(event)) < 0)
			exit(EXIT_FAILURE);
}

/* Work comes before, between and after the reads, so the phase has samples in each stretch. */
static void run_phase(void (*work)(void), int watcher, const char *path)
{
	work();
	for (int part = 1; watcher >= 0 && part < PARTS; part++) {
		await_read(watcher, path);
		work();
	}
}

static int signal_phases(const char *path)
{
	const int fd = open(path, O_WRONLY);
	struct stat file;
	int watcher = -1;

	if (fd < 0 || fstat(fd, &file))
		return EXIT_FAILURE;
	if (S_ISREG(file.st_mode)) {
		watcher = inotify_init();
		if (watcher < 0)
			return EXIT_FAILURE;
		faults /= PARTS;
		milliseconds /= PARTS;
	}
	run_phase(fault, watcher, path);
	if (pwrite(fd, "90\n", 3, 0) != 3)
		return EXIT_FAILURE;
	run_phase(compute, watcher, path);
	if (pwrite(fd, "40\n", 3, 0) != 3)
		return EXIT_FAILURE;
	run_phase(fault, watcher, path);
	return close(fd);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc < 3)
		return EXIT_FAILURE;
	faults = strtol(argv[1], NULL, 10);
	milliseconds = strtol(argv[2], NULL, 10);
	if (argc > 3)
		return signal_phases(argv[3]);
	for (int i = 0; i < CHILDREN && fork() > 0; i++)
		continue;
	if (pthread_create(&thread, NULL, both, NULL))
		return EXIT_FAILURE;
	both(NULL);
	pthread_join(thread, NULL);
	while (wait(NULL) > 0)
		continue;
	return 0;
}
