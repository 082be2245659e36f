/*
 * jit map|dump|counter [wait]: a runtime that describes its code in a perf map, in a jitdump, or in
 * one that goes by the processor's counter. It prints its pid, and spends 50 ms in `first`, 100 ms
 * in `second` at the same address, and 50 ms in `apart`, which it moves halfway. Like real runtimes
 * it changes the protection of its code, and flushes its file only at the end. With `wait` it then
 * stays until its input ends.
 */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/count_down.h"
#include "../support/spin.h"

#define AREA 4096

static FILE *file;
static bool is_map;
static char *area;

static void put_record(uint32_t type, const uint64_t *words, size_t count, const char *name)
{
	const size_t tail = name ? strlen(name) + 1 + sizeof(loop) : 0;
	const uint32_t head[] = { type, (uint32_t)(24 + 8 * count + tail) };
	const uint32_t ids[] = { (uint32_t)getpid(), (uint32_t)getpid() };
	const uint64_t time = clock_ns(CLOCK_MONOTONIC);

	fwrite(head, sizeof(head), 1, file);
	fwrite(&time, sizeof(time), 1, file);
	fwrite(ids, sizeof(ids), 1, file);
	fwrite(words, sizeof(*words), count, file);
	if (name) {
		fwrite(name, strlen(name) + 1, 1, file);
		fwrite(loop, sizeof(loop), 1, file);
	}
}

/* Its first two bytes are of line 300, and the rest of line 7. */
static void put_lines(const char *name, uint64_t start)
{
	char source[32];
	const size_t size = (size_t)snprintf(source, sizeof(source), "/%s.js", name) + 1;
	const uint32_t head[] = { 2, (uint32_t)(32 + 2 * (16 + size)) };
	const uint64_t words[] = { clock_ns(CLOCK_MONOTONIC), start, 2 };
	const uint64_t entries[][2] = { { start, 300 }, { start + 2, 7 } };

	fwrite(head, sizeof(head), 1, file);
	fwrite(words, sizeof(words), 1, file);
	for (int i = 0; i < 2; i++) {
		fwrite(entries[i], sizeof(entries[i]), 1, file);
		fwrite(source, size, 1, file);
	}
}

static void run(const char *name, uint64_t index, char *code, const char *moved_from,
		uint64_t milliseconds)
{
	const uint64_t start = (uintptr_t)code;

	mprotect(area, AREA, PROT_READ | PROT_WRITE);
	memcpy(code, loop, sizeof(loop));
	__builtin___clear_cache(code, code + sizeof(loop));
	if (!is_map && !moved_from)
		put_lines(name, start);
	if (is_map)
		fprintf(file, "%p %zx %s\n", (void *)code, sizeof(loop), name);
	else if (moved_from)
		put_record(1,
			   (uint64_t[]){ start, (uintptr_t)moved_from, start, sizeof(loop), index },
			   5, NULL);
	else
		put_record(0, (uint64_t[]){ start, start, sizeof(loop), index }, 4, name);
	mprotect(area, AREA, PROT_READ | PROT_EXEC);
	repeat_for(milliseconds, (void (*)(long))code, 500000);
}

static bool begin_dump(bool by_counter)
{
	const uint32_t head[] = { 0x4a695444, 1, 40, MACHINE, 0, (uint32_t)getpid() };
	const uint64_t rest[] = { clock_ns(CLOCK_MONOTONIC), by_counter };

	fwrite(head, sizeof(head), 1, file);
	fwrite(rest, sizeof(rest), 1, file);
	return mmap(NULL, AREA, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) != MAP_FAILED;
}

int main(int argc, char **argv)
{
	char path[64];

	if (argc < 2)
		return 2;
	is_map = strcmp(argv[1], "map") == 0;
	snprintf(path, sizeof(path), is_map ? "/tmp/perf-%d.map" : "jit-%d.dump", getpid());
	file = fopen(path, "w+");
	if (!file)
		return 1;
	area = mmap(NULL, AREA, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (area == MAP_FAILED || (!is_map && !begin_dump(strcmp(argv[1], "counter") == 0))) {
		fclose(file);
		return 1;
	}
	printf("%d\n", getpid());
	run("first", 1, area, NULL, 50);
	run("second", 2, area, NULL, 100);
	run("apart", 3, area + 64, NULL, 25);
	run("apart", 3, area + 128, area + 64, 25);
	fclose(file);
	return argc > 2 && getchar() != EOF;
}
