/*
 * recording_totals [--hold] FILE: prints "INDEX SAMPLES PERIOD NAME" per event, straight from the
 * reader, with every record fully decoded. Notices go to stderr.
 *
 * With --hold it takes all batches before it looks at any, stops itself with SIGSTOP if
 * STOP_WHEN_HELD is set, and ends with a line "peak_kb N".
 */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>

#include "cli/input.h"
#include "cli/shrinking.h"
#include "output/message.h"
#include "support/totals.h"

static struct xp_error *add_held(struct test_totals *totals, struct xp_stream *stream)
{
	XP_AUTO_VEC XP_VEC(const struct xp_batch *) held = { 0 };

	for (const struct xp_batch *batch;;) {
		XP_TRY(stream->next(stream, &batch));
		if (!batch)
			break;
		xp_vec_push(&held, batch);
	}
	if (getenv("STOP_WHEN_HELD"))
		raise(SIGSTOP);
	XP_VEC_FOREACH(batch, &held) {
		test_totals_add_batch(totals, stream->recording, *batch);
		stream->release(stream, *batch);
	}
	return NULL;
}

static struct xp_error *run(const char *path, bool hold, struct test_totals *totals)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };
	struct xp_notices notices = { 0 };

	xp_survive_shrinking_files();
	XP_TRY(xp_input_open_records(&input,
				     &(struct xp_input_options){ .path = path, .force = true }));
	XP_TRY((hold ? add_held : test_totals_add_stream)(totals, input.stream));
	xp_vec_resize(&totals->events, input.stream->recording->events.count);
	for (size_t i = 0; i < totals->events.count; i++)
		printf("%zu\t%" PRIu64 "\t%" PRIu64 "\t%s\n", i, totals->events.items[i].samples,
		       totals->events.items[i].period,
		       input.stream->recording->events.items[i]->name);
	xp_recording_notices(input.stream->recording, &notices);
	if (totals->undecoded)
		xp_notice(&notices, "%" PRIu64 " records could not be decoded", totals->undecoded);
	xp_print_notices(&notices);
	xp_notices_deinit(&notices);
	return NULL;
}

int main(int argc, char **argv)
{
	const bool hold = argc > 2 && strcmp(argv[1], "--hold") == 0;
	struct test_totals totals = { 0 };
	XP_AUTO_ERROR struct xp_error *error = run(argv[argc - 1], hold, &totals);
	struct rusage usage;

	test_totals_deinit(&totals);
	if (error)
		xp_print_error(error);
	else if (hold && getrusage(RUSAGE_SELF, &usage) == 0)
		printf("peak_kb %ld\n", usage.ru_maxrss);
	return error != NULL;
}
