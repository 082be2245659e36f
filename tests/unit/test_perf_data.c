#include "support/unit.h"

#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "data/format.h"
#include "support/totals.h"
#include "xperf/base/io.h"
#include "xperf/data/reader.h"
#include "xperf/data/sideband.h"
#include "xperf/data/writer.h"

enum {
	FORMS = 4, /* file or pipe, plain or compressed */
	SAMPLE_SIZE = 40,
};

static void describe(struct xp_recording *recording)
{
	const struct xp_attr attr = { .sample_id_all = 1,
				      .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP |
						     PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD };
	struct xp_env *env = &recording->env;

	xp_recording_add_id(recording, xp_recording_add_event(recording, &attr, "first"), 1);
	xp_recording_add_id(recording, xp_recording_add_event(recording, &attr, "second"), 2);
	xp_recording_set_group(recording, 0, 2, "pair");
	xp_recording_add_binary(recording, "/early", PERF_RECORD_MISC_USER,
				&(struct xp_build_id){ 8, { 1 } });
	xp_buf_puts(&recording->tracing_data, "sixteen bytes ok");
	xp_env_describe_host(env, (char *[]){ "xperf", "record", NULL });
	xp_env_set_clock(env, CLOCK_MONOTONIC);
	xp_vec_push(&env->capabilities, { "other", "branches", "32" });
	xp_vec_push(&env->hybrid_pmus, { "other", "4-7" });
}

static struct xp_error *write_all(struct xp_writer *writer, struct xp_recording *recording,
				  size_t samples)
{
	const struct xp_sample_plan *plan = &recording->events.items[0]->plan;
	XP_AUTO_BUF struct xp_buf records = { 0 };
	uint64_t seed = 5;

	XP_TRY(xp_writer_begin(writer, recording));
	xp_comm_encode(&records, &(struct xp_comm_record){ .name = "comm" },
		       &(struct xp_stamp){ .plan = plan });
	XP_TRY(xp_writer_add(writer, records.data, records.size));
	XP_TRY(xp_writer_end_startup(writer));
	XP_TRY(xp_writer_commit(writer));
	for (size_t i = 0; i < samples; i++) {
		const struct xp_sample sample = {
			.head = { .ip = test_random(&seed), .id = 1 + i % 2, .period = 3 }
		};

		xp_buf_resize(&records, 0);
		xp_sample_encode(&records, plan, &sample);
		XP_TRY(xp_writer_add(writer, records.data, records.size));
		if (i % (samples / 4) == 0)
			XP_TRY(xp_writer_end_round(writer));
	}
	xp_recording_add_binary(recording, "/late", PERF_RECORD_MISC_USER,
				&(struct xp_build_id){ 20, { 2 } });
	return xp_writer_finish(writer);
}

static struct xp_error *write_recording(const char *path, int form, size_t samples)
{
	const struct xp_writer_options options = { .path = path,
						   .pipe = form & 1,
						   .compression_level = form >> 1 };
	XP_AUTO(xp_recording_deinit) struct xp_recording recording = { 0 };
	struct xp_writer *writer;

	describe(&recording);
	XP_TRY(xp_writer_create(&options, &writer));

	struct xp_error *error = write_all(writer, &recording, samples);

	xp_writer_destroy(writer);
	return error;
}

struct outcome {
	bool opened, complete;
	uint64_t samples;
};

static struct outcome read_recording(const char *path)
{
	XP_AUTO(test_totals_deinit) struct test_totals totals = { 0 };
	struct xp_reader *reader;
	struct outcome outcome = { .opened = xp_succeeded(xp_reader_open(path, true, &reader)) };

	if (!outcome.opened)
		return outcome;
	assert_ok(test_totals_add_stream(&totals, xp_reader_stream(reader)));
	outcome.complete = !xp_reader_stream(reader)->recording->incomplete;
	XP_VEC_FOREACH(event, &totals.events)
		outcome.samples += event->samples;
	xp_reader_close(reader);
	return outcome;
}

static struct outcome read_bytes(const void *bytes, size_t size)
{
	const char *path = test_write_bytes("changed.data", bytes, size);
	const struct outcome outcome = read_recording(path);

	unlink(path);
	return outcome;
}

static void assert_description(const struct xp_recording *read)
{
	XP_AUTO(xp_recording_deinit) struct xp_recording written = { 0 };
	const struct xp_env *env = &read->env;

	describe(&written);
	assert_int_equal(read->events.count, 2);
	assert_string_equal(read->events.items[1]->name, "second");
	assert_int_equal(read->events.items[1]->leader, 0);
	assert_string_equal(read->events.items[0]->group_name, "pair");
	assert_string_equal(read->tracing_data.data, "sixteen bytes ok");
	assert_int_equal(read->binaries.items[0].build_id.size, 8);
	assert_string_equal(env->hostname, written.env.hostname);
	assert_string_equal(env->command_line.items[1], "record");
	assert_int_equal(env->cpu_ids.count, written.env.cpus_available);
	assert_int_equal(env->caches.count, written.env.caches.count);
	assert_int_equal(env->pmus.count, written.env.pmus.count);
	assert_string_equal(xp_vec_last(&env->capabilities).pmu, "other");
	assert_string_equal(xp_vec_last(&env->hybrid_pmus).cpus, "4-7");
	assert_int_equal(env->clock.id, CLOCK_MONOTONIC);
	assert_int_equal(read->unknown_features + read->damaged_features, 0);
}

TEST(every_form_reads_back)
{
	const char *path = test_path("whole.data");

	for (int form = 0; form < FORMS; form++) {
		XP_AUTO(test_totals_deinit) struct test_totals totals = { 0 };
		struct xp_reader *reader;

		assert_ok(write_recording(path, form, 60000));
		assert_ok(xp_reader_open(path, false, &reader));

		const struct xp_recording *recording = xp_reader_stream(reader)->recording;

		assert_description(recording);
		assert_ok(test_totals_add_stream(&totals, xp_reader_stream(reader)));
		assert_null(recording->incomplete);
		assert_int_equal(totals.undecoded, 0);
		assert_int_equal(totals.events.items[1].period, 90000);
		assert_int_equal(recording->record_counts[PERF_RECORD_SAMPLE], 60000);
		assert_int_equal(recording->record_counts[XP_RECORD_FINISHED_ROUND], 4);
		assert_int_equal(recording->binaries.count, 2);
		xp_reader_close(reader);
	}
}

TEST(a_longer_cut_never_reads_less)
{
	const char *path = test_path("cut.data");
	uint64_t seed = 3;

	for (int form = 0; form < FORMS; form++) {
		XP_AUTO_BUF struct xp_buf file = { 0 };
		uint64_t samples = 0;

		assert_ok(write_recording(path, form, 400));
		assert_ok(xp_read_file(path, SIZE_MAX - 1, &file));
		for (size_t size = 0; size < file.size;
		     size += 1 + test_random(&seed) % (file.size / 100)) {
			const struct outcome outcome = read_bytes(file.data, size);

			assert_in_range(outcome.samples, samples, 400);
			samples = outcome.samples;
			/* A pipe can end cleanly between its attributes and its first mark. */
			assert_true(!outcome.complete || (form & 1 && size < 400));
		}
		assert_int_equal(read_bytes(file.data, file.size - 1).samples, 400);
	}
}

static void corrupt(const char *path, int times, uint64_t *seed)
{
	static const uint64_t values[] = { 0,	   1,	      8,	  66,	     81,
					   0xffff, INT32_MAX, UINT32_MAX, UINT64_MAX };
	XP_AUTO_BUF struct xp_buf file = { 0 };

	assert_ok(xp_read_file(path, SIZE_MAX - 1, &file));
	while (times--) {
		XP_AUTO_FREE char *copy = xp_memdup(file.data, file.size);

		for (int i = 0; i < 4; i++) {
			const size_t reach = i ? file.size - sizeof(uint64_t) : 512;
			const uint64_t value = values[test_random(seed) % XP_ARRAY_SIZE(values)];

			memcpy(copy + test_random(seed) % reach / 2 * 2, &value,
			       (size_t)1 << test_random(seed) % 4);
		}
		assert_in_range(read_bytes(copy, file.size).samples, 0, file.size);
	}
}

TEST(corrupt_files_do_no_harm)
{
	const char *path = test_path("corrupt.data");
	uint64_t seed = 7;

	for (int form = 0; form < FORMS; form++) {
		assert_ok(write_recording(path, form, 40));
		corrupt(path, 400, &seed);
	}
}

TEST(corrupt_real_recordings_do_no_harm)
{
	char pattern[PATH_MAX];
	glob_t found;
	uint64_t seed = 9;

	snprintf(pattern, sizeof(pattern), "%s/recordings*/{*/,}*.data",
		 getenv("XPERF_CORPUS") ?: "../shared/corpus");
	if (glob(pattern, GLOB_BRACE, NULL, &found)) {
		print_message("no corpus: set XPERF_CORPUS\n");
		skip();
	}
	for (size_t i = 0; i < found.gl_pathc; i++)
		corrupt(found.gl_pathv[i], 8, &seed);
	globfree(&found);
}

TEST(a_failed_write_leaves_every_whole_record)
{
	const char *path = test_path("full.data");
	const rlim_t room = 600001;
	XP_AUTO_BUF struct xp_buf file = { 0 };
	struct xp_reader *reader;
	struct rlimit usual;

	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ room, usual.rlim_max });

	struct xp_error *error = write_recording(path, 0, 400000);

	setrlimit(RLIMIT_FSIZE, &usual);
	assert_fails(error, "make room");
	assert_ok(xp_read_file(path, room, &file));

	const struct xp_section data = ((const struct xp_file_header *)file.data)->data;
	const struct outcome cut = read_recording(path);
	const struct outcome flushed = read_bytes(file.data, data.offset + data.size);

	assert_false(cut.complete);
	assert_true(flushed.samples > 0 && cut.samples > flushed.samples);
	assert_int_equal(cut.samples - flushed.samples,
			 (room - data.offset - data.size) / SAMPLE_SIZE);
	assert_ok(xp_reader_open(path, false, &reader));
	assert_description(xp_reader_stream(reader)->recording);
	xp_reader_close(reader);
}

TEST(a_failed_start_leaves_the_previous_file)
{
	const struct xp_writer_options options = { .path = test_write_file("start/perf.data",
									   "old") };
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	XP_AUTO_BUF struct xp_buf text = { 0 };
	struct xp_writer *writer;

	assert_ok(xp_writer_create(&options, &writer));
	xp_writer_destroy(writer);
	assert_ok(xp_list_directory(test_path("start"), &names));
	assert_int_equal(names.count, 1);
	assert_ok(xp_read_file(options.path, 100, &text));
	assert_string_equal(text.data, "old");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_reads_back),
		cmocka_unit_test(a_longer_cut_never_reads_less),
		cmocka_unit_test(corrupt_files_do_no_harm),
		cmocka_unit_test(corrupt_real_recordings_do_no_harm),
		cmocka_unit_test(a_failed_write_leaves_every_whole_record),
		cmocka_unit_test(a_failed_start_leaves_the_previous_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
