#include "cli/input.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/input_set.h"
#include "output/guard.h"
#include "xperf/data/deferred.h"

#define DEFAULT_PATH "perf.data"
#define LARGE_INPUT (4 << 20)

/* A pipe that closes unused is just how the caller was started. */
static bool stdin_brings_data(void)
{
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };
	struct stat status;

	return fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
	       poll(&input, 1, -1) == 1 && input.revents & POLLIN;
}

/* The type bits of its mode; 0 for standard input. */
static mode_t file_type(const char *path)
{
	struct stat status;

	return path && strcmp(path, "-") != 0 && !stat(path, &status) ? status.st_mode & S_IFMT : 0;
}

bool xp_input_can_reopen(const struct xp_input *input)
{
	const mode_t type = file_type(input->path);

	return input->set || type == S_IFREG || type == S_IFDIR;
}

/* Errors are dropped: the main pass meets and reports the same ones. */
static void read_symbols_ahead(void *context)
{
	const struct xp_input *input = context;
	XP_AUTO_INPUT struct xp_input ahead = { 0 };
	const struct xp_batch *batch;

	input->recording->symbols.read_ahead = NULL;
	if (!xp_succeeded(xp_input_open_file(&ahead, input->path, input->force)) || !ahead.stream)
		return;
	while (xp_succeeded(ahead.stream->next(ahead.stream, &batch)) && batch)
		ahead.stream->release(ahead.stream, batch);
	xp_recording_take_symbols(input->recording, ahead.recording);
}

struct xp_error *xp_input_open_file(struct xp_input *input, const char *path, bool force)
{
	input->path = path;
	input->force = force;
	xp_guard_reader(&input->file);
	XP_TRY(xp_reader_open(path, force, &input->file.reader));
	input->stream = xp_reader_stream(input->file.reader);
	input->recording = input->stream->recording;
	xp_pipeline_add_stage(xp_reader_pipeline(input->file.reader),
			      xp_deferred_stage_create(input->recording));
	if (file_type(input->path) == S_IFREG) {
		input->recording->symbols.read_ahead = read_symbols_ahead;
		input->recording->symbols.context = input;
	}
	return NULL;
}

static _Atomic bool reads_files;

/*
 * A live command takes none. To find one, the kernel may move the workload's pages, and a
 * hypervisor may take milliseconds to back it.
 */
bool xp_wants_huge_pages(void)
{
	return reads_files;
}

void xp_prepare_to_read(const char *const *paths, size_t count)
{
	off_t size = 0;
	struct stat status;

	for (size_t i = 0; i < count && size < LARGE_INPUT; i++)
		size += stat(paths[i], &status) ? 0 : XP_MIN(status.st_size, LARGE_INPUT);
	reads_files = true;
	if (size >= LARGE_INPUT)
		xp_allocate_generously();
}

struct xp_error *xp_input_open_records(struct xp_input *input,
				       const struct xp_input_options *options)
{
	XP_TRY(xp_guard_descriptor(STDOUT_FILENO, "standard output"));

	const char *path = options->path ?: stdin_brings_data() ? "-" : DEFAULT_PATH;

	xp_prepare_to_read(&path, 1);

	struct xp_error *error = xp_input_open_file(input, path, options->force);

	if (!error || error->code != ENOENT)
		return error;
	if (xp_is_glob(path))
		return xp_error_remedy(error, "this command reads one recording, and no glob");
	return options->path ? error
			     : xp_error_remedy(error,
					       "make one with `xperf record`, or name one with -i");
}

/* Recordings and binaries are known by what they hold. */
static struct xp_error *create_symbolizer(struct xp_input *input,
					  const struct xp_input_options *options)
{
	xp_guard_input(options->symbols.vmlinux, "the kernel's image");
	xp_guard_input(options->symbols.kallsyms, "the copy of kallsyms");
	return xp_symbolizer_create(&options->symbols, &input->symbolizer);
}

struct xp_error *xp_input_open(struct xp_input *input, const struct xp_input_options *options)
{
	XP_TRY(create_symbolizer(input, options));
	return xp_input_open_records(input, options);
}

struct xp_error *xp_input_attach(struct xp_input *input, const struct xp_input_options *options,
				 struct xp_stream *stream)
{
	input->stream = stream;
	input->recording = stream->recording;
	return create_symbolizer(input, options);
}

void xp_input_add_stage(struct xp_input *input, struct xp_stage *stage)
{
	xp_pipeline_add_stage(xp_reader_pipeline(input->file.reader), stage);
}

void xp_input_close(struct xp_input *input)
{
	if (!input->is_member)
		xp_symbolizer_destroy(input->symbolizer);
	xp_input_set_destroy(input->set);
	xp_strings_deinit(&input->paths);
	xp_vec_deinit(&input->chosen_times);
	xp_unguard_reader(&input->file);
	xp_reader_close(input->file.reader);
	*input = (struct xp_input){ 0 };
}

void xp_input_release(void *input)
{
	xp_input_close(input);
}

struct xp_error *xp_check_holds_samples(const struct xp_recording *recording)
{
	if (recording->file.counts_only)
		return xp_error_remedy(
			xp_error_new("this file holds counts from 'perf stat record', not samples"),
			"read it with 'xperf stat report'");
	return NULL;
}
