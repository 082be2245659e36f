#include "xperf/data/reader.h"

#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "feature.h"
#include "file_header.h"
#include "scanner.h"
#include "xperf/base/text.h"

struct xp_reader {
	/* What enters the stages. It is first, so that its callbacks can cast it back. */
	struct xp_stream stream;
	struct xp_pipeline *pipeline;
	struct xp_recording recording;
	struct xp_data_files files; /* the first has the header */
	struct xp_scanner scanner;
	struct xp_batch_pool pool;
	const struct xp_batch *first_batch; /* read on opening; NULL once it is yielded */
	bool ended;			    /* the stream has yielded NULL */
};

/* Batches lie in the mapping, so they can change until the last one is released. */
static void check_unchanged(struct xp_reader *reader)
{
	XP_VEC_FOREACH(file, &reader->files) {
		if (!reader->recording.incomplete && xp_data_file_was_changed(file))
			xp_recording_mark_incomplete(&reader->recording,
						     "the file changed while it was being read");
	}
}

static struct xp_error *read_batch(struct xp_reader *reader, const struct xp_batch **out)
{
	struct xp_pooled_batch *pooled = xp_batch_pool_take(&reader->pool);
	struct xp_error *error = xp_scanner_fill(&reader->scanner, pooled);

	reader->stream.bytes_read = reader->scanner.bytes_read;
	*out = !error && pooled->batch.size ? &pooled->batch : NULL;
	if (!*out)
		xp_batch_pool_give_back(&reader->pool, pooled);
	return error;
}

static struct xp_error *stream_next(struct xp_stream *stream, const struct xp_batch **batch)
{
	struct xp_reader *reader = (struct xp_reader *)stream;

	*batch = XP_TAKE(reader->first_batch);
	if (!*batch)
		XP_TRY(read_batch(reader, batch));
	reader->ended = !*batch;
	if (reader->ended)
		check_unchanged(reader);
	return NULL;
}

static void stream_release(struct xp_stream *stream, const struct xp_batch *batch)
{
	struct xp_reader *reader = (struct xp_reader *)stream;

	xp_batch_pool_give_back(&reader->pool, (struct xp_pooled_batch *)batch);
	if (reader->ended)
		check_unchanged(reader);
}

static struct xp_error *add_directory_file(struct xp_reader *reader, const char *directory,
					   const char *name, bool force)
{
	XP_AUTO_FREE char *path = xp_format("%s/%s", directory, name);
	struct stat status;

	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return xp_error_new("%s is not a regular file", path);
	return xp_data_file_init(xp_vec_add(&reader->files), path, force);
}

static struct xp_error *open_directory(struct xp_reader *reader, const char *path, bool force)
{
	XP_AUTO_STRINGS struct xp_strings names = { 0 };
	uint64_t number;

	XP_TRY(xp_list_directory(path, &names));
	if (!xp_strings_contain(&names, "data"))
		return xp_error_remedy(
			xp_error_new("%s is a directory, but not one of `perf record --threads`",
				     path),
			"name a recording in it; report and diff also take all, as '%s%s*'", path,
			xp_has_suffix(path, "/") ? "" : "/");
	reader->recording.file.directory = true;
	XP_TRY(add_directory_file(reader, path, "data", force));
	XP_VEC_FOREACH(name, &names) {
		const char *suffix = xp_skip_prefix(*name, "data.");

		if (!suffix || !xp_parse_u64(suffix, &number))
			continue;
		if (number != reader->files.count - 1)
			xp_recording_mark_incomplete(&reader->recording, "%s/data.%zu is missing",
						     path, reader->files.count - 1);
		XP_TRY(add_directory_file(reader, path, *name, force));
	}
	return NULL;
}

static struct xp_error *open_files(struct xp_reader *reader, const char *path, bool force)
{
	struct stat status;

	if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		return open_directory(reader, path, force);
	return xp_data_file_init(xp_vec_add(&reader->files), path, force);
}

static struct xp_error *start(struct xp_reader *reader, const char *path, bool force)
{
	struct xp_recording *recording = &reader->recording;
	bool unfinished = false;

	recording->file.path = xp_arena_strdup(&recording->arena, path);
	XP_TRY(open_files(reader, path, force));
	XP_TRY(xp_file_header_read(&reader->files.items[0], recording, &unfinished));
	xp_scanner_init(&reader->scanner, recording, &reader->files, unfinished);

	const char *name = reader->files.items[0].name;

	if (xp_bit_is_set(recording->file.features, XP_FEATURE_DIR_FORMAT) &&
	    !recording->file.directory)
		return xp_error_remedy(
			xp_error_new("%s is only the header of a `perf record --threads` recording",
				     name),
			"name its directory instead");
	XP_VEC_FOREACH(file, &reader->files)
		reader->stream.bytes_total += file->map ? file->end : 0;
	/* A pipe and a killed recording describe themselves in their first records. */
	XP_TRY(read_batch(reader, &reader->first_batch));
	if (!recording->events.count)
		return xp_error_new("%s describes no event%s%s", name,
				    recording->incomplete ? ": " : "", recording->incomplete ?: "");
	reader->pool.prefault = xp_prefault_create(&reader->files.items[0]);
	reader->pipeline = xp_pipeline_create(&reader->stream);
	return NULL;
}

struct xp_error *xp_reader_open(const char *path, bool force, struct xp_reader **out)
{
	struct xp_reader *reader = XP_NEW(struct xp_reader);

	reader->stream = (struct xp_stream){ .recording = &reader->recording,
					     .next = stream_next,
					     .release = stream_release };
	xp_batch_pool_init(&reader->pool);
	/* Set early, so that a handler of SIGBUS can find it. */
	*out = reader;

	struct xp_error *error = start(reader, path, force);

	if (error)
		xp_reader_close(XP_TAKE(*out));
	return error;
}

void xp_reader_close(struct xp_reader *reader)
{
	if (!reader)
		return;
	xp_pipeline_destroy(reader->pipeline);
	xp_batch_pool_deinit(&reader->pool);
	XP_VEC_FOREACH(file, &reader->files)
		xp_data_file_deinit(file);
	xp_vec_deinit(&reader->files);
	xp_scanner_deinit(&reader->scanner);
	xp_recording_deinit(&reader->recording);
	free(reader);
}

struct xp_stream *xp_reader_stream(struct xp_reader *reader)
{
	return xp_pipeline_stream(reader->pipeline);
}

struct xp_pipeline *xp_reader_pipeline(struct xp_reader *reader)
{
	return reader->pipeline;
}

bool xp_reader_absorb_fault(struct xp_reader *reader, void *address)
{
	XP_VEC_FOREACH(file, &reader->files) {
		const size_t offset = (uintptr_t)address - (uintptr_t)file->map;
		const size_t page = offset - offset % (size_t)getpagesize();

		if (offset >= file->size)
			continue;
		/* Held batches may be walked after the stream has ended. */
		reader->recording.incomplete = "the file shrank while it was being read";
		return mmap((void *)(file->map + page), file->size - page, PROT_READ,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
	}
	return false;
}
