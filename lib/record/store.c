#include "store.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "part.h"
#include "window.h"
#include "xperf/base/io.h"
#include "xperf/base/links.h"
#include "xperf/base/thread.h"
#include "xperf/data/built_batch.h"

/* Files share the binaries that are loaded, but only so long: the kernel may load modules. */
#define SYMBOLIZER_LIFE_NS (60 * XP_NS_PER_SEC)

/* Beyond what the disk refused, a window that does not fit sheds one part in so many. */
#define FIRST_MARGIN 64
#define LAST_MARGIN 16

/* A file on its way to being whole. All of it is the thread's until `done`. */
struct closing {
	struct xp_part *part;
	struct xp_stage_context context;
	bool from_window;
	struct xp_built_batch *opening;
	struct xp_window window;
	struct xp_error *error;
	_Atomic bool done;
};

struct xp_store {
	struct xp_stage stage; /* first, so that its callbacks find the rest */
	const struct xp_recorder_options *options;
	struct xp_stage_context context;
	struct xp_part *current;      /* NULL while records go to the window, unless it is a pipe */
	struct xp_preamble *preamble; /* of what came before the window, or else of all; or NULL */
	struct xp_window window;
	bool switch_due;
	bool in_round; /* the mappings of its samples may be in a ring that is still to come */

	struct closing closing;
	pthread_t closer;
	bool closer_runs;
	struct xp_symbolizer *retired; /* the closing file still uses it */
	uint64_t symbolizer_born_ns;

	uint64_t last_date; /* in hundredths of a second */
	XP_VEC(struct xp_finished_file) finished;
	uint64_t samples, overwritten, earlier_bytes, closing_bytes;
};

static struct xp_built_batch *encode_preamble(struct xp_preamble *preamble)
{
	struct xp_built_batch *opening = XP_NEW(struct xp_built_batch);

	xp_preamble_encode(preamble, &opening->records);
	xp_built_batch_seal(opening);
	return opening;
}

static struct xp_error *begin_in_mid_run(struct xp_part *part,
					 const struct xp_stage_context *context,
					 const struct xp_built_batch *opening)
{
	XP_TRY(xp_part_begin(part, context));
	XP_TRY(xp_part_add(part, &opening->batch));
	return xp_writer_end_startup(part->writer);
}

static struct xp_error *complete(struct closing *closing)
{
	if (closing->from_window)
		XP_TRY(begin_in_mid_run(closing->part, &closing->context, closing->opening));
	if (closing->context.options->off_cpu)
		xp_window_cut_waits(&closing->window, closing->context.stored);
	for (const struct xp_kept_batch *kept = closing->window.first; kept; kept = kept->next) {
		XP_TRY(xp_part_add(closing->part, &kept->batch));
		if (kept->batch.rounds)
			XP_TRY(xp_part_flush(closing->part));
	}
	return xp_part_finish(closing->part);
}

/* False if no sample is left. */
static bool shed_oldest(struct closing *closing, uint64_t bytes)
{
	const struct xp_recording *recording = closing->context.stored;
	struct xp_preamble *preamble = xp_preamble_create(recording);

	xp_preamble_add(preamble, &closing->opening->batch);

	const bool has_samples = xp_window_shed(&closing->window, bytes, recording, preamble);

	xp_built_batch_destroy(closing->opening);
	closing->opening = encode_preamble(preamble);
	xp_preamble_destroy(preamble);
	return has_samples;
}

/*
 * Only writing tells how much room there is, and how much names and sections take of it. So a
 * window that does not fit is written again without its oldest samples, and with a margin.
 */
static struct xp_error *complete_window(struct closing *closing)
{
	for (uint64_t margin = FIRST_MARGIN;; margin = XP_MAX(margin / 2, LAST_MARGIN)) {
		XP_AUTO_ERROR struct xp_error *error = complete(closing);
		const uint64_t room = error ? xp_part_restart(closing->part) : 0;
		const uint64_t size = xp_window_size(&closing->window);
		const uint64_t fits = XP_MIN(room, size);

		if (!room || !shed_oldest(closing, size - fits + fits / margin + 1))
			return XP_TAKE(error);
	}
}

static void *run_closer(void *context)
{
	struct closing *closing = context;

	closing->error = closing->from_window ? complete_window(closing) : complete(closing);
	closing->done = true;
	return NULL;
}

static void closing_deinit(struct closing *closing)
{
	xp_part_destroy(closing->part);
	xp_built_batch_destroy(closing->opening);
	xp_window_deinit(&closing->window);
	xp_error_destroy(closing->error);
	*closing = (struct closing){ 0 };
}

/* perf's form, the local time to a hundredth of a second. A name that is taken is passed over. */
static struct xp_error *give_dated_name(struct xp_store *store, struct xp_writer *writer)
{
	store->last_date =
		XP_MAX(xp_clock_ns(CLOCK_REALTIME) / (10 * XP_NS_PER_MS), store->last_date + 1);
	for (;; store->last_date++) {
		const time_t seconds = (time_t)(store->last_date / 100);
		struct tm local = { 0 };
		char date[32];

		localtime_r(&seconds, &local);
		strftime(date, sizeof(date), "%Y%m%d%H%M%S", &local);

		XP_AUTO_FREE char *suffix =
			xp_format(".%s%02" PRIu64, date, store->last_date % 100);
		struct xp_error *error = xp_writer_move(writer, suffix, false);

		if (!error || error->code != EEXIST)
			return error;
		xp_error_destroy(error);
	}
}

static void take_notices(struct xp_store *store, struct xp_part *part)
{
	xp_notices_add_all(store->context.notices, &part->notices);
}

static void wait_for_closer(struct xp_store *store)
{
	if (store->closer_runs)
		pthread_join(store->closer, NULL);
	store->closer_runs = false;
}

static struct xp_error *publish(struct xp_store *store, bool dated)
{
	struct xp_part *part = store->closing.part;
	const char *path = store->options->output.path;

	store->closing.done = false;
	take_notices(store, part);
	if (store->closing.error)
		return XP_TAKE(store->closing.error);
	if (dated) {
		XP_TRY(give_dated_name(store, part->writer));
		path = xp_writer_path(part->writer);
	}
	xp_vec_push(&store->finished,
		    { xp_strdup(path), part->samples, xp_writer_totals(part->writer), dated });
	/* What this file used is still held, so that the next one finds it loaded. */
	xp_symbolizer_forget(store->context.symbolizer);
	closing_deinit(&store->closing);
	xp_symbolizer_destroy(XP_TAKE(store->retired));
	xp_release_free_memory();
	return NULL;
}

/* A file of that name is what a killed recorder has left, and stays. */
static struct xp_error *mark_closing(struct xp_store *store)
{
	XP_AUTO_FREE char *path = xp_strdup(store->options->output.path);
	struct stat status;

	XP_TRY(xp_resolve_output_links(&path));
	for (int number = 0;; number++) {
		XP_AUTO_FREE char *suffix = number ? xp_format(XP_CLOSING_SUFFIX ".%d", number)
						   : xp_strdup(XP_CLOSING_SUFFIX);
		XP_AUTO_FREE char *name = xp_format("%s%s", path, suffix);

		if (lstat(name, &status) || !S_ISREG(status.st_mode) || !status.st_size)
			return xp_writer_move(store->closing.part->writer, suffix, true);
	}
}

/* Hands the present file, or the window, to `closing`. */
static struct xp_error *set_aside(struct xp_store *store)
{
	struct closing *closing = &store->closing;

	if (!store->current)
		XP_TRY(xp_part_create(&store->options->output, &store->current));
	store->closing_bytes = xp_writer_totals(store->current->writer).file_bytes;
	store->earlier_bytes += store->closing_bytes;
	closing->part = XP_TAKE(store->current);
	closing->context = store->context;
	closing->from_window = store->options->long_run.window_bytes;
	if (!closing->from_window)
		return NULL;
	closing->opening = encode_preamble(store->preamble);
	closing->window = store->window;
	store->window = (struct xp_window){ 0 };
	for (const struct xp_kept_batch *kept = closing->window.first; kept; kept = kept->next)
		xp_preamble_add(store->preamble, &kept->batch);
	return NULL;
}

static struct xp_error *renew_symbolizer(struct xp_store *store)
{
	store->retired = XP_TAKE(store->context.symbolizer);
	store->symbolizer_born_ns = xp_now_ns();
	return xp_symbolizer_create(&(struct xp_symbolizer_options){ .for_recorder = true },
				    &store->context.symbolizer);
}

static struct xp_error *open_next_file(struct xp_store *store)
{
	XP_TRY(xp_part_create(&store->options->output, &store->current));

	struct xp_built_batch *opening = encode_preamble(store->preamble);
	struct xp_error *error = begin_in_mid_run(store->current, &store->context, opening);

	xp_built_batch_destroy(opening);
	return error ?: xp_writer_commit(store->current->writer);
}

/* The rings cannot wait for the symbols of a file, so while one is closing the next one grows. */
static struct xp_error *switch_if_due(struct xp_store *store)
{
	if (store->closing.done) {
		wait_for_closer(store);
		XP_TRY(publish(store, true));
	}
	if (!store->switch_due || store->in_round || store->closing.part)
		return NULL;
	store->switch_due = false;
	XP_TRY(set_aside(store));
	XP_TRY(mark_closing(store));
	store->closer_runs = !xp_start_thread(&store->closer, run_closer, &store->closing);
	if (!store->closer_runs)
		run_closer(&store->closing);
	if (xp_now_ns() - store->symbolizer_born_ns > SYMBOLIZER_LIFE_NS)
		XP_TRY(renew_symbolizer(store));
	return store->options->long_run.window_bytes ? NULL : open_next_file(store);
}

static bool is_cut(const struct xp_batch *batch)
{
	return batch->size == sizeof(struct xp_record) &&
	       ((const struct xp_record *)batch->bytes)->type == XP_RECORD_CUT;
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_store *store = (struct xp_store *)stage;
	const uint64_t window_bytes = store->options->long_run.window_bytes;

	store->samples += batch->sample_count;
	if (is_cut(batch) && store->current && xp_writer_is_pipe(store->current->writer)) {
		xp_notice(store->context.notices,
			  "SIGUSR2 was ignored: a pipe takes one recording, at the end");
		return NULL;
	}
	if (is_cut(batch)) {
		store->switch_due = true;
		return switch_if_due(store);
	}
	store->in_round = !batch->rounds && (store->in_round || batch->sample_count);
	if (window_bytes) {
		xp_window_add(&store->window, batch);
		if (batch->rounds)
			store->overwritten +=
				xp_window_trim(&store->window, window_bytes, store->preamble);
	} else {
		if (store->preamble)
			xp_preamble_add(store->preamble, batch);
		XP_TRY(xp_part_add(store->current, batch));
	}
	return batch->rounds ? switch_if_due(store) : NULL;
}

static struct xp_error *end_pass(struct xp_stage *stage)
{
	struct xp_store *store = (struct xp_store *)stage;
	const struct xp_long_run *long_run = &store->options->long_run;

	if (!long_run->window_bytes) {
		XP_TRY(xp_part_flush(store->current));
		/* The start-up records alone may be larger than that. */
		store->switch_due |=
			long_run->file_bytes && store->current->samples &&
			xp_writer_totals(store->current->writer).file_bytes >= long_run->file_bytes;
	}
	return switch_if_due(store);
}

static struct xp_error *finish(struct xp_stage *stage)
{
	struct xp_store *store = (struct xp_store *)stage;
	const struct xp_long_run *long_run = &store->options->long_run;

	wait_for_closer(store);
	if (store->closing.part)
		XP_TRY(publish(store, true));
	XP_TRY(set_aside(store));
	if (long_run->dated && long_run->window_bytes)
		XP_TRY(mark_closing(store));
	if (store->overwritten)
		xp_notice(store->context.notices,
			  "%" PRIu64 " of %" PRIu64
			  " samples were overwritten; --max-size sets how "
			  "much is kept",
			  store->overwritten, store->samples);
	run_closer(&store->closing);
	return publish(store, long_run->dated);
}

struct xp_error *xp_store_create(const struct xp_recorder_options *options, struct xp_store **out)
{
	struct xp_part *part;

	XP_TRY(xp_part_create(&options->output, &part));
	if (xp_writer_is_pipe(part->writer) && options->long_run.dated) {
		xp_part_destroy(part);
		return xp_error_remedy(
			xp_error_new("a pipe or a device cannot be given dated names"),
			"name a file with -o, or leave out --switch-output and "
			"--timestamp-filename");
	}
	/* It has shown that a file can be made, and a kill would leave it behind. */
	if (!xp_writer_is_pipe(part->writer) && options->long_run.window_bytes)
		xp_part_destroy(XP_TAKE(part));
	*out = XP_NEW(struct xp_store);
	(*out)->stage = (struct xp_stage){ .add = add, .end_pass = end_pass, .finish = finish };
	(*out)->options = options;
	(*out)->current = part;
	return NULL;
}

void xp_store_destroy(struct xp_store *store)
{
	if (!store)
		return;
	wait_for_closer(store);
	if (store->closing.done && !store->closing.error)
		xp_error_destroy(publish(store, true));
	closing_deinit(&store->closing);
	xp_part_destroy(store->current);
	xp_window_deinit(&store->window);
	xp_preamble_destroy(store->preamble);
	xp_symbolizer_destroy(store->retired);
	/* That of a single file is the recorder's. */
	if (xp_is_in_parts(&store->options->long_run))
		xp_symbolizer_destroy(store->context.symbolizer);
	XP_VEC_FOREACH(file, &store->finished)
		free(file->path);
	xp_vec_deinit(&store->finished);
	free(store);
}

struct xp_stage *xp_store_stage(struct xp_store *store)
{
	return &store->stage;
}

struct xp_error *xp_store_begin(struct xp_store *store, const struct xp_stage_context *context)
{
	const struct xp_long_run *long_run = &store->options->long_run;

	store->context = *context;
	if (xp_is_in_parts(long_run)) {
		store->preamble = xp_preamble_create(context->stored);
		XP_TRY(renew_symbolizer(store));
	}
	return long_run->window_bytes ? NULL : xp_part_begin(store->current, &store->context);
}

struct xp_error *xp_store_end_startup(struct xp_store *store)
{
	if (store->options->long_run.window_bytes)
		return NULL;
	take_notices(store, store->current);
	return xp_writer_end_startup(store->current->writer);
}

struct xp_error *xp_store_commit(struct xp_store *store)
{
	return store->current ? xp_writer_commit(store->current->writer) : NULL;
}

struct xp_recorder_totals xp_store_totals(const struct xp_store *store)
{
	const uint64_t open_bytes =
		store->current ? xp_writer_totals(store->current->writer).file_bytes : 0;

	return (struct xp_recorder_totals){
		.samples = store->samples,
		.bytes = store->earlier_bytes + open_bytes,
		.unfinished_bytes = open_bytes + (store->closing.part ? store->closing_bytes : 0),
	};
}

bool xp_store_next_file(struct xp_store *store, struct xp_finished_file *out)
{
	if (!store->finished.count)
		return false;
	*out = store->finished.items[0];
	xp_vec_drop_front(&store->finished, 1);
	return true;
}
