/*
 * floor FILE: the least that any report must do. It reads a plain perf.data once, sums samples by
 * address, or by call chain if they have one, and prints how many there are of each. It shares no
 * code with xperf.
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

enum {
	ATTRIBUTES_OFFSET_WORD = 3,
	DATA_OFFSET_WORD = 5,
	DATA_SIZE_WORD = 6,
	SLOT_BITS = 20,
	SLOTS = 1 << SLOT_BITS,
	BEFORE_CHAIN = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
		       PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
		       PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
};

static const uint64_t MIXER = 0x9e3779b97f4a7c15U;

static struct {
	union {
		uint64_t address;
		/* Where it first occurs in the file. */
		const uint64_t *chain;
	};
	uint64_t samples;
} slots[SLOTS];

/* Returns whether the address is new. */
static int add_address(uint64_t address)
{
	size_t at = address * MIXER >> (64 - SLOT_BITS);

	while (slots[at].samples && slots[at].address != address)
		at = (at + 1) % SLOTS;
	slots[at].address = address;
	return !slots[at].samples++;
}

/* Likewise. A chain begins with its length. */
static int add_chain(const uint64_t *chain)
{
	uint64_t hash = 0;

	for (uint64_t i = 1; i <= *chain; i++)
		hash = (hash << 5 | hash >> 59) + chain[i] * MIXER;
	size_t at = hash * MIXER >> (64 - SLOT_BITS);

	while (slots[at].samples && (*slots[at].chain != *chain ||
				     memcmp(slots[at].chain + 1, chain + 1, *chain * 8) != 0))
		at = (at + 1) % SLOTS;
	if (!slots[at].samples)
		slots[at].chain = chain;
	return !slots[at].samples++;
}

int main(int argc, char **argv)
{
	const int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct stat status;
	uint64_t samples = 0, distinct = 0;

	if (fd < 0 || fstat(fd, &status))
		err(1, "usage: floor FILE");
	const uint64_t *words = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (words == MAP_FAILED)
		err(1, "%s", argv[1]);
	const struct perf_event_attr *event =
		(const void *)((const char *)words + words[ATTRIBUTES_OFFSET_WORD]);
	const int has_chains = !!(event->sample_type & PERF_SAMPLE_CALLCHAIN);
	const int chain_at = __builtin_popcountll(event->sample_type & BEFORE_CHAIN);
	const char *at = (const char *)words + words[DATA_OFFSET_WORD];

	for (const char *end = at + words[DATA_SIZE_WORD]; at < end;) {
		const struct perf_event_header *record = (const void *)at;

		if (record->type == PERF_RECORD_SAMPLE) {
			const uint64_t *fields = (const void *)(record + 1);

			samples++;
			distinct +=
				has_chains ? add_chain(fields + chain_at) : add_address(*fields);
		}
		if (distinct == SLOTS || !record->size)
			errx(1, "%s is no recording of the benchmark", argv[1]);
		at += record->size;
	}
	printf("%" PRIu64 " %" PRIu64 "\n", samples, distinct);
	return 0;
}
