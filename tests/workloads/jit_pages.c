/*
 * jit_pages BACKING: generates `generated` in pages of that kind, names it in a perf map, and
 *spends 150 ms in it. It prints its pid. Two more modes use anonymous pages: fork	a child also
 *runs it, and then `of_child`, which only the child's map names idle	runs it until its input
 *ends, prints its address too, and writes no map
 */
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/count_down.h"
#include "../support/spin.h"

#define AREA 65536
#define RWX (PROT_READ | PROT_WRITE | PROT_EXEC)
#define UNAVAILABLE 77

static char in_bss[2 * AREA], in_data[2 * AREA] = { 1 };
static const char *mode;

static bool is(const char *name)
{
	return strcmp(mode, name) == 0;
}

static char *make_executable(char *memory)
{
	char *page = memory + -(uintptr_t)memory % AREA;

	return mprotect(page, AREA, RWX) ? MAP_FAILED : page;
}

/* The code is written through a second mapping. */
static char *map_file(int fd, int sharing)
{
	if (ftruncate(fd, 2 * AREA))
		return MAP_FAILED;

	char *writable = mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_SHARED, fd, AREA);

	if (writable == MAP_FAILED)
		return MAP_FAILED;
	memcpy(writable, loop, sizeof(loop));
	return mmap(NULL, AREA, PROT_READ | PROT_EXEC, sharing, fd, AREA);
}

static char *map_writable(void)
{
	if (is("bss") || is("data"))
		return make_executable(is("bss") ? in_bss : in_data);
	if (is("heap"))
		return make_executable(sbrk(2 * AREA));
	if (is("zero"))
		return mmap(NULL, AREA, RWX, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0);
	if (is("sysv")) {
		const int id = shmget(IPC_PRIVATE, AREA, 0700);
		char *memory = shmat(id, NULL, SHM_EXEC);

		shmctl(id, IPC_RMID, NULL);
		return memory;
	}
	return mmap(NULL, AREA, RWX,
		    MAP_ANONYMOUS | (is("shared") ? MAP_SHARED : MAP_PRIVATE) |
			    (is("huge") ? MAP_HUGETLB : 0),
		    -1, 0);
}

static char *generate(void)
{
	if (is("memfd") || is("private-memfd"))
		return map_file(memfd_create("vmem", 0), is("memfd") ? MAP_SHARED : MAP_PRIVATE);
	if (is("file") || is("deleted")) {
		const int fd = open("code.bin", O_RDWR | O_CREAT, 0600);

		if (is("deleted"))
			unlink("code.bin");
		return map_file(fd, MAP_PRIVATE);
	}

	char *code = map_writable();

	return code == MAP_FAILED ? code : memcpy(code, loop, sizeof(loop));
}

static void run(char *code, uint64_t milliseconds)
{
	__builtin___clear_cache(code, code + sizeof(loop));
	repeat_for(milliseconds, (void (*)(long))code, 500000);
}

static void describe(const char *code, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());

	FILE *map = fopen(path, "w");

	if (!map)
		exit(1);
	fprintf(map, "%p %zx %s\n", (const void *)code, sizeof(loop), name);
	fclose(map);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
}

int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	mode = argv[1];

	char *code = generate();

	if (code == MAP_FAILED)
		return UNAVAILABLE;
	if (is("idle")) {
		dprintf(STDOUT_FILENO, "%d %p\n", getpid(), (void *)code);
		while (!poll(&(struct pollfd){ .events = POLLIN }, 1, 0)) {
			run(code, 5);
			usleep(10000);
		}
		return 0;
	}
	describe(code, "generated");
	if (is("fork") && fork())
		return wait(NULL) < 0;
	run(code, 150);
	if (is("fork")) {
		describe(memcpy(code + 64, loop, sizeof(loop)), "of_child");
		run(code + 64, 150);
	}
	return 0;
}
