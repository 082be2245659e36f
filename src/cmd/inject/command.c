#include <fcntl.h>
#include <unistd.h>

#include "cli/cache.h"
#include "cli/input.h"
#include "output/guard.h"
#include "xperf/analysis/inject.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/identify.h"

#define NEEDS_DECODER "hardware traces need perf's decoder"
#define NO_GUESTS "record inside the guest"

struct options {
	struct xp_input_options input;
	struct xp_writer_options output;
	int listed; /* enum xp_listed_ids */
	bool ids_in_mappings, jit;
	struct xp_strings known_ids;
};

static void options_deinit(struct options *options)
{
	xp_strings_deinit(&options->known_ids);
}

/* "ID PATH". It takes the place of what the recording lists for the path. */
static struct xp_error *add_known_id(struct xp_recording *recording, const char *text)
{
	const size_t length = strcspn(text, " ");
	XP_AUTO_FREE char *hex = xp_strndup(text, length);
	const char *path = text + length + strspn(text + length, " ");
	struct xp_build_id id;
	bool listed = false;

	if (!xp_build_id_parse(hex, &id) || !*path)
		return xp_error_remedy(
			xp_error_new("'%s' is not a build-id and a path", text),
			"write each as 'xperf buildid-list' does, with commas between them");
	XP_VEC_FOREACH(binary, &recording->binaries) {
		if (!strcmp(binary->path, path)) {
			binary->build_id = id;
			listed = true;
		}
	}
	if (!listed)
		xp_recording_add_binary(recording, path,
					xp_skip_prefix(path, "[kernel.") ? PERF_RECORD_MISC_KERNEL
									 : PERF_RECORD_MISC_USER,
					&id);
	return NULL;
}

static struct xp_error *check_output(const char *path, const struct xp_input *input)
{
	XP_AUTO_FREE char *real = realpath(path, NULL);
	XP_AUTO_FREE char *old = real ? xp_format("%s.old", real) : NULL;
	struct stat replaced, read;

	if (old && !stat(old, &replaced) &&
	    !(strcmp(input->path, "-") ? stat(input->path, &read) : fstat(STDIN_FILENO, &read)) &&
	    replaced.st_dev == read.st_dev && replaced.st_ino == read.st_ino)
		return xp_error_remedy(
			xp_error_new("keeping the former %s would overwrite the input", path),
			"name another file for the output");
	return xp_guard_output(path, XP_OVERWRITE_KEEPS_OLD | XP_OVERWRITE_RECORDING);
}

/* Without a build-id, a binary is taken for the recorded one only if it is older than the file. */
static void keep_time(const char *path, const struct xp_recording *recording)
{
	const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
					  { .tv_sec = recording->file.modified } };

	if (recording->file.modified)
		utimensat(AT_FDCWD, path, times, 0);
}

static void writer_release(struct xp_writer **writer)
{
	xp_writer_destroy(*writer);
}

static struct xp_error *inject(const struct options *options, struct xp_invocation *invocation)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };
	XP_AUTO(writer_release) struct xp_writer *writer = NULL;
	XP_AUTO_VEC struct xp_used_binaries binaries = { 0 };

	XP_TRY(xp_input_open(&input, &options->input));
	XP_TRY(xp_check_holds_samples(input.recording));
	XP_VEC_FOREACH(text, &options->known_ids)
		XP_TRY(add_known_id(input.recording, *text));
	if (strcmp(options->output.path, "-") != 0)
		XP_TRY(check_output(options->output.path, &input));
	XP_TRY(xp_writer_create(&options->output, &writer));

	const struct xp_injection injection = { .input = xp_reader_pipeline(input.file.reader),
						.symbolizer = input.symbolizer,
						.writer = writer,
						.notices = &invocation->notices,
						.listed = options->listed,
						.ids_in_mappings = options->ids_in_mappings,
						.jit = options->jit,
						.root = options->input.symbols.symfs };

	XP_TRY(xp_inject(&injection, &binaries));
	if (!xp_writer_is_pipe(writer))
		keep_time(options->output.path, input.recording);
	if (input.recording->incomplete)
		xp_recording_notices(input.recording, &invocation->notices);
	return invocation->buildid_dir ? xp_cache_binaries(invocation->buildid_dir, &binaries)
				       : NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	XP_AUTO(options_deinit)
	struct options options = { .output.path = "-", .input.symbols.offline = true };
	const struct xp_option table[] = {
		XP_OPT_INPUT(&options.input),
		XP_OPT_STRING('o', "output", &options.output.path, "FILE",
			      "write to FILE (default: standard output)"),
		XP_OPT_SET('b', "build-ids", &options.listed, XP_LIST_HIT_IDS,
			   "list the build-ids of what samples hit"),
		XP_OPT_SET(0, "buildid-all", &options.listed, XP_LIST_ALL_IDS,
			   "list those of all that is mapped"),
		XP_OPT_FLAG('B', "mmap2-buildids", &options.ids_in_mappings,
			    "put build-ids in the mapping records"),
		XP_OPT_FLAG(0, "mmap2-buildid-all", &options.ids_in_mappings, "the same"),
		XP_OPT_LIST(0, "known-build-ids", &options.known_ids, "LIST",
			    "give these paths these ids, each as 'ID PATH'"),
		XP_OPT_FLAG('j', "jit", &options.jit,
			    "write and map an ELF file for each function of a jitdump"),
		XP_OPT_STRING('k', "vmlinux", &options.input.symbols.vmlinux, "FILE",
			      "take the kernel's id from this image"),
		XP_OPT_STRING(0, "symfs", &options.input.symbols.symfs, "DIR",
			      "look for binaries and jitdumps under DIR"),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "ignore-vmlinux", XP_VALUE_NONE),
		XP_OPT_IGNORED(0, "kallsyms", XP_VALUE_REQUIRED),
		XP_OPT_REFUSED('s', "sched-stat",
			       "'xperf record --off-cpu' records where threads sleep"),
		XP_OPT_REFUSED(0, "itrace", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "strip", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "vm-time-correlation", NEEDS_DECODER),
		XP_OPT_REFUSED(0, "guest-data", NO_GUESTS),
		XP_OPT_REFUSED(0, "guestmount", NO_GUESTS),
		XP_OPT_END,
	};
	struct stat status;

	XP_TRY(xp_options_parse(table, XP_OPERANDS_NONE, invocation));
	/* A filter also reads a file that the shell has opened. */
	if (!options.input.path && !fstat(STDIN_FILENO, &status) && S_ISREG(status.st_mode) &&
	    status.st_size)
		options.input.path = "-";
	return inject(&options, invocation);
}

const struct xp_command xp_command_inject = {
	.name = "inject",
	.summary = "Copy a recording, with build-ids or generated code added",
	.usage = "[OPTION...]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
