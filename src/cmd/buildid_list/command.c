#include <stdio.h>

#include "cli/input.h"
#include "output/escape.h"
#include "xperf/profile/chain.h"
#include "xperf/profile/samples.h"
#include "xperf/symbol/source.h"

struct listing {
	bool with_hits, kernel, files;
	struct xp_keyset hit; /* objects */
	struct xp_strpool lines;
};

static void listing_deinit(struct listing *listing)
{
	xp_keyset_deinit(&listing->hit);
	xp_strpool_deinit(&listing->lines);
}

static void print_once(struct listing *listing, const struct xp_build_id *id, const char *kind,
		       const char *path)
{
	XP_AUTO_BUF struct xp_buf line = { 0 };
	const size_t printed = listing->lines.texts.count;

	xp_buf_printf(&line, "%-40s %s", xp_build_id_format(id).text, kind);
	xp_escape_terminal(&line, path);
	if (xp_strpool_intern(&listing->lines, line.data) == printed)
		puts(line.data);
}

static void note_hits(struct listing *listing, struct xp_replay *replay, struct xp_chain *chain)
{
	struct xp_sample_iterator samples = xp_replay_samples(replay);
	struct xp_resolved_record hit = { 0 };

	while (xp_samples_next(&samples, XP_DECODE_ALL, &hit)) {
		xp_chain_resolve(chain, hit.event, &hit.sample, hit.state, hit.time);
		XP_VEC_FOREACH(link, &chain->links)
			xp_keyset_intern(&listing->hit, &(uint64_t){ link->frame.object }, 1);
	}
}

static struct xp_error *replay_all(struct listing *listing, struct xp_stream *stream,
				   struct xp_machine *machine)
{
	XP_AUTO(xp_replay_deinit) struct xp_replay replay = { 0 };
	XP_AUTO(xp_chain_deinit) struct xp_chain chain = { .machine = machine };

	xp_replay_init(&replay, machine, stream);
	for (const struct xp_batch *batch;;) {
		XP_TRY(xp_replay_next(&replay, &batch));
		if (!batch)
			return NULL;
		if (listing->with_hits)
			note_hits(listing, &replay, &chain);
	}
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

static void print_objects(struct listing *listing, struct xp_objects *objects,
			  struct xp_notices *notices)
{
	for (uint32_t index = XP_OBJECT_FIRST_MAPPED; index < objects->all.count; index++) {
		struct xp_binary *binary = xp_objects_binary(objects, index);
		const struct xp_binary_identity *identity =
			binary ? xp_binary_identity(binary) : NULL;

		if (!binary ||
		    (listing->with_hits &&
		     xp_keyset_find(&listing->hit, &(uint64_t){ index }, 1) == XP_NOT_FOUND))
			continue;
		if (listing->files)
			print_files(listing, binary, notices);
		else if (identity->build_id.size)
			print_once(listing, &identity->build_id, "", identity->path);
	}
}

static struct xp_error *list_recording(struct listing *listing,
				       const struct xp_input_options *options,
				       struct xp_notices *notices)
{
	XP_AUTO_INPUT struct xp_input input = { 0 };

	XP_TRY(xp_input_open(&input, options));

	const struct xp_recording *recording = input.recording;
	struct xp_machine *machine = xp_machine_create(recording, input.symbolizer);

	machine->skips_jitdumps = true;

	struct xp_error *error = replay_all(listing, input.stream, machine);

	if (!error) {
		print_objects(listing, &machine->objects, notices);
		xp_recording_notices(recording, notices);
	}
	xp_machine_destroy(machine);
	return error;
}

static struct xp_error *run(struct xp_invocation *invocation)
{
	struct xp_input_options input = { 0 };
	XP_AUTO(listing_deinit) struct listing listing = { 0 };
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
