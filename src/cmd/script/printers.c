/*
 * Shares the listing among the CPUs. A worker in turn moves the script on, which hands the worker's
 * printer the samples that it can print alone, and prints all else itself. The printers then put
 * both together side by side, and their texts are written in order.
 */
#include <unistd.h>

#include "cmd/script/script.h"
#include "xperf/base/io.h"
#include "xperf/base/parallel.h"

enum {
	/* More would wait for the one that is putting samples in order. */
	MOST_PRINTERS = 4,
	FULL_TEXT = 64 << 10,
	/* For one printer's turn, so that a few lines of a large file do not wait for long. */
	MOST_READS = 8,
};

/* These ask the machine, or depend on the lines before. */
#define FIELDS_OF_SCRIPT (XP_SHOW_ADDR | XP_SHOW_DATA_SRC | XP_SHOW_CGROUP | XP_SHOW_BRANCHES)

struct xp_printer {
	struct xp_script script; /* with a follower for its visitor, and no input */
	struct xp_buf between;	 /* what the script has printed itself */
	XP_VEC(size_t) places;	 /* in that, of each sample that was handed over */
};

struct listing {
	struct xp_script *script;
	struct xp_printer *printers[MOST_PRINTERS];
	bool ended;
	struct xp_error *read_error;
	struct xp_error *_Atomic write_error;
};

bool xp_script_hand_over(struct xp_script *script, struct xp_script_layout *layout)
{
	const struct xp_script_options *options = script->options;
	struct xp_printer *printer = script->printer;
	const enum xp_wanted_code wanted = xp_script_wanted_code(script, layout);

	if (layout->fields & FIELDS_OF_SCRIPT || options->per_event ||
	    options->time_base != XP_TIME_RECORDED ||
	    (layout->fields & XP_SHOW_TRACE && !xp_script_trace_stands_alone(script, layout)) ||
	    !xp_visitor_hand_over(&script->visitor, &printer->script.visitor, wanted,
				  wanted == XP_WANTS_CHAIN ? layout->link_style
							   : layout->own_style))
		return false;
	xp_vec_push(&printer->places, script->out.size);
	return true;
}

static struct xp_printer *create_printer(const struct xp_script *script)
{
	struct xp_printer *printer = XP_NEW(struct xp_printer);
	struct xp_script *own = &printer->script;

	own->options = script->options;
	own->recording = script->recording;
	own->json = xp_json_to_buffer(&own->out);
	xp_follower_init(&own->visitor, &script->visitor,
			 (struct xp_describer){ xp_script_describe, own });
	return printer;
}

static void retire_printer(struct xp_printer *printer, struct xp_script *script)
{
	xp_follower_hand_back(&printer->script.visitor, &script->visitor);
	script->damaged_payloads += printer->script.damaged_payloads;
	xp_script_deinit(&printer->script);
	xp_buf_deinit(&printer->between);
	xp_vec_deinit(&printer->places);
	free(printer);
}

static struct xp_error *read_on(struct listing *listing)
{
	bool more;

	XP_TRY(xp_visitor_read(&listing->script->visitor, &more));
	listing->ended = !more;
	xp_script_plan_layouts(listing->script);
	return NULL;
}

/*
 * Whoever follows a pipe gets what is listed before more is read. A file fills each printer, as
 * one with less to do would wait for the others: that saves 10% of the benchmark's `script`.
 */
static struct xp_error *fill_printer(struct listing *listing, struct xp_printer *printer)
{
	struct xp_script *script = listing->script;
	size_t reads_left = script->recording->file.pipe ? 0 : MOST_READS;

	while (!xp_follower_is_full(&printer->script.visitor) && script->out.size < FULL_TEXT) {
		if (xp_visitor_next(&script->visitor)) {
			XP_TRY(xp_script_list_current(script));
			continue;
		}
		xp_script_list_pause(script, listing->ended);
		if (listing->ended ||
		    ((printer->places.count || script->out.size) && !reads_left--))
			break;
		XP_TRY(read_on(listing));
	}
	return NULL;
}

static bool take_lines(void *context, size_t worker)
{
	struct listing *listing = context;
	struct xp_script *script = listing->script;

	if (listing->read_error || listing->write_error)
		return false;
	if (!listing->printers[worker])
		listing->printers[worker] = create_printer(script);

	struct xp_printer *printer = script->printer = listing->printers[worker];
	const struct xp_buf spare = printer->between;

	listing->read_error = fill_printer(listing, printer);
	printer->between = script->out;
	script->out = spare;
	xp_script_plan_layouts(&printer->script);
	for (size_t i = 0; i < script->layouts.count; i++) {
		printer->script.layouts.items[i].format = script->layouts.items[i].format;
		printer->script.layouts.items[i].format_sought = true;
	}
	return printer->places.count || printer->between.size;
}

static void print_lines(void *context, size_t worker)
{
	struct xp_printer *printer = ((const struct listing *)context)->printers[worker];
	struct xp_script *own = &printer->script;
	const char *between = xp_buf_text(&printer->between);
	size_t at = 0;

	XP_VEC_FOREACH(place, &printer->places) {
		xp_buf_append(&own->out, between + at, *place - at);
		at = *place;
		xp_follower_next(&own->visitor);
		xp_script_put_sample(own, &own->layouts.items[own->visitor.current.event->index],
				     own->visitor.periods->period);
	}
	xp_buf_append(&own->out, between + at, printer->between.size - at);
	xp_buf_resize(&printer->between, 0);
	printer->places.count = 0;
}

static void write_lines(void *context, size_t worker)
{
	struct listing *listing = context;
	struct xp_buf *out = &listing->printers[worker]->script.out;

	if (!listing->write_error)
		listing->write_error =
			xp_write_all(STDOUT_FILENO, "standard output", xp_buf_text(out), out->size);
	xp_buf_resize(out, 0);
}

struct xp_error *xp_script_list_records(struct xp_script *script)
{
	struct listing listing = { .script = script };
	/* A pipe brings events and names between its samples. */
	const size_t workers =
		script->recording->file.pipe ? 1 : XP_MIN(xp_worker_count(), MOST_PRINTERS);

	XP_TRY(read_on(&listing));
	xp_jobs_run(&(struct xp_jobs){ &listing, workers, take_lines, print_lines, write_lines });
	for (size_t i = 0; i < MOST_PRINTERS; i++)
		if (listing.printers[i])
			retire_printer(listing.printers[i], script);
	if (!listing.read_error)
		return listing.write_error;
	xp_error_destroy(listing.write_error);
	return listing.read_error;
}
