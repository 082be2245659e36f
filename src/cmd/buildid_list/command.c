#include <stdio.h>

#include "cli/input.h"
#include "output/escape.h"
#include "xperf/analysis/used_binaries.h"
#include "xperf/symbol/source.h"

struct listing {
	bool with_hits, kernel, files;
	struct xp_strpool *lines; /* those printed */
};

static void print_once(struct listing *listing, const struct xp_build_id *id, const char *kind,
		       const char *path)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };
	const size_t printed = listing->lines->texts.count;

	xp_buf_printf(&line, "%-40s %s", xp_build_id_format(id).text, kind);
	xp_escape_terminal(&line, path);
	if (xp_strpool_intern(listing->lines, line.data) == printed)
		puts(line.data);
}

static void print_files(struct listing *listing, struct xp_binary *binary,
			struct xp_notices *notices)
{
	const struct xp_binary_identity *identity = xp_binary_identity(binary);
	XP_AUTO_VEC struct xp_found_files files = { 0 };

	xp_binary_files(binary, &files);
	XP_VEC_FOREACH(file, &files)
		print_once(listing, &file->build_id, file->is_debug_file ? "debug " : "elf ",
			   file->path);
	if (files.count || identity->kind != XP_BINARY_FILE)
		return;
	if (xp_binary_problem(binary) && identity->build_id.size)
		xp_notice(notices, "left out: %s", xp_binary_problem(binary)->message);
	else
		xp_notice(notices, "left out: %s has no build-id", identity->path);
}

static struct xp_error *list_recording(struct listing *listing,
				       const struct xp_input_options *options,
				       struct xp_notices *notices)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };
	XP_AUTO_VEC struct xp_used_binaries binaries = { 0 };

	XP_TRY(xp_input_open(&input, options));
	XP_TRY(xp_find_used_binaries(input.stream, input.symbolizer, listing->with_hits,
				     &binaries));
	XP_VEC_FOREACH(binary, &binaries) {
		const struct xp_binary_identity *identity = xp_binary_identity(*binary);

		if (listing->files)
			print_files(listing, *binary, notices);
		else if (identity->build_id.size)
			print_once(listing, &identity->build_id, "", identity->path);
	}
	xp_recording_notices(input.recording, notices);
	return NULL;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	struct xp_input_options input = { 0 };
	XP_AUTO(xp_strpool_deinit) struct xp_strpool lines = { 0 };
	struct listing listing = { .lines = &lines };
	const struct xp_option options[] = {
		XP_OPT_INPUT(&input),
		XP_OPT_FLAG('H', "with-hits", &listing.with_hits,
			    "list only what samples and their stacks hit"),
		XP_OPT_FLAG('k', "kernel", &listing.kernel, "show the running kernel's build-id"),
		XP_OPT_FLAG(0, "files", &listing.files,
			    "list the binaries and debug files found here for them"),
		XP_OPT_STRING(0, "symfs", &input.symbols.symfs, "DIR",
			      "look for binaries under DIR"),
		XP_OPT_IGNORED('v', "verbose", XP_VALUE_NONE),
		XP_OPT_REFUSED('m', "kernel-maps", "/proc/modules has the addresses of modules"),
		XP_OPT_END,
	};

	XP_TRY(xp_options_parse(options, XP_OPERANDS_NONE, invocation));

	const struct xp_build_id single =
		listing.kernel ? xp_build_id_of_kernel() : xp_build_id_of_file(input.path ?: "");

	if (single.size) {
		puts(xp_build_id_format(&single).text);
		return NULL;
	}
	if (listing.kernel)
		return xp_error_new(
			"/sys/kernel/notes does not give the running kernel's build-id");
	return list_recording(&listing, &input, &invocation->notices);
}

const struct xp_command xp_command_buildid_list = {
	.name = "buildid-list",
	.summary = "List the build-ids in a recording",
	.usage = "[OPTIONS]",
	.failure_status = XP_EXIT_FAILURE,
	.run = run,
};
