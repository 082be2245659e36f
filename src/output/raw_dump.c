#include "output/raw_dump.h"

#include <inttypes.h>

#include "output/escape.h"
#include "output/raw_sample.h"
#include "output/records.h"
#include "xperf/data/cmdline.h"
#include "xperf/data/round_queue.h"
#include "xperf/data/thread_counts.h"

enum {
	BYTES_PER_ROW = 16,
	PIPE_HEADER_SIZE = 16,
};

static void put_row(struct xp_buf *out, const uint8_t *bytes, size_t offset, size_t count)
{
	static const char digits[] = "0123456789abcdef";

	xp_buf_printf(out, ".  %04zx: ", offset);
	for (size_t i = 0; i < count; i++)
		xp_buf_append(out, (char[]){ ' ', digits[bytes[i] >> 4], digits[bytes[i] & 15] },
			      3);
	xp_buf_repeat(out, ' ', 3 * (BYTES_PER_ROW - count) + 2);
	for (size_t i = 0; i < count; i++)
		xp_buf_repeat(out, bytes[i] >= ' ' && bytes[i] <= '~' ? (char)bytes[i] : '.', 1);
	xp_buf_repeat(out, ' ', BYTES_PER_ROW - count);
	xp_buf_puts(out, "\n");
}

/* A command line can hold secrets, and a dump is what people paste into a bug report. */
static size_t shown_size(const struct xp_record *record)
{
	struct xp_cmdline_record cmdline;

	return xp_cmdline_decode(record, &cmdline) ? (size_t)(cmdline.text - (const char *)record)
						   : record->size;
}

/* All up to the record's name. */
static void put_bytes(const struct xp_raw_dump *dump, const struct xp_record *record,
		      uint64_t position, const struct xp_sample_head *head)
{
	const struct xp_recording *recording = dump->recording;
	const struct xp_sample_plan *plan = &recording->events.items[0]->plan;
	const uint64_t offset =
		position + (recording->file.pipe ? PIPE_HEADER_SIZE : recording->file.data_offset);
	const size_t size = record->size, shown = shown_size(record);
	struct xp_buf *out = dump->out;

	xp_buf_printf(out, "\n%#" PRIx64 "@", offset);
	xp_escape_terminal(out, dump->path);
	xp_buf_printf(out, " [%#zx]: event: %" PRIu32 "\n.\n. ... raw event: size %zu bytes\n",
		      size, record->type, size);
	for (size_t at = 0; at < shown; at += BYTES_PER_ROW)
		put_row(out, (const uint8_t *)record + at, at, XP_MIN(shown - at, BYTES_PER_ROW));
	if (shown < size)
		xp_buf_puts(out, ". ... the command line is left out\n");
	xp_buf_puts(out, "\n");
	if (plan->cpu)
		xp_buf_printf(out, "%" PRIu32 " ", head->cpu == XP_NO_ID ? 0 : head->cpu);
	if (plan->time)
		xp_buf_printf(out, "%" PRIu64 " ", head->time);
	xp_buf_printf(out, "%#" PRIx64 " [%#zx]: ", offset, size);
}

static void put_other(const struct xp_raw_dump *dump, const struct xp_record *record)
{
	struct xp_buf *out = dump->out;
	struct xp_read_record read;

	if (!xp_put_record(&(struct xp_record_line){ .record = record, .out = out }))
		xp_buf_printf(out, "PERF_RECORD_%s",
			      xp_record_type_name(record->type) ?: "UNKNOWN");
	if (record->type == PERF_RECORD_READ &&
	    xp_read_record_decode(dump->recording, record, &read)) {
		xp_buf_printf(out, ": %d %d ", (int)read.pid, (int)read.tid);
		xp_escape_terminal(out, read.event->name);
		for (size_t i = 0; i < read.values.count; i++)
			xp_buf_printf(out, " %" PRIu64, xp_read_value(&read.values, i));
	}
	if (xp_message_topic_of(record))
		xp_buf_printf(out, " xperf message, topic %u", xp_message_topic_of(record));
	xp_buf_puts(out, "\n");
}

static struct xp_error *add(struct xp_stage *stage, const struct xp_batch *batch)
{
	struct xp_raw_dump *dump = (struct xp_raw_dump *)stage;

	XP_VEC_FOREACH(offset, &batch->others) {
		const struct xp_record *record = xp_batch_record(batch, *offset);

		if (!record || record->type != XP_RECORD_FINISHED_ROUND)
			continue;
		put_bytes(dump, record, dump->position + *offset, &(struct xp_sample_head){ 0 });
		put_other(dump, record);
	}
	xp_vec_push(&dump->batches, { (uintptr_t)batch->bytes, batch->size, dump->position });
	dump->position += batch->size;
	return xp_stage_pass(stage, batch);
}

void xp_raw_dump_init(struct xp_raw_dump *dump, struct xp_pipeline *pipeline, const char *path,
		      struct xp_buf *out)
{
	*dump = (struct xp_raw_dump){ .stage.add = add,
				      .recording = xp_pipeline_stream(pipeline)->recording,
				      .path = strcmp(path, "-") ? path : "pipe",
				      .out = out };
	xp_pipeline_add_stage(pipeline, &dump->stage);
}

void xp_raw_dump_deinit(struct xp_raw_dump *dump)
{
	xp_vec_deinit(&dump->batches);
}

/* The newest batch counts, as memory is used again. 0 for a record that a stage has made. */
static uint64_t position_of(const struct xp_raw_dump *dump,
			    const struct xp_resolved_record *current)
{
	if (xp_recording_is_untimed(dump->recording))
		return current->time;
	for (size_t i = dump->batches.count; i--;) {
		const struct xp_dumped_batch *batch = &dump->batches.items[i];

		if ((uintptr_t)current->record - batch->start < batch->size)
			return batch->position + ((uintptr_t)current->record - batch->start);
	}
	return 0;
}

void xp_raw_dump_record(const struct xp_raw_dump *dump, struct xp_machine *machine,
			const struct xp_resolved_record *current)
{
	const struct xp_sample_head *head = &current->sample.head;
	struct xp_buf *out = dump->out;

	put_bytes(dump, current->record, position_of(dump, current), head);
	if (current->record->type != PERF_RECORD_SAMPLE) {
		put_other(dump, current->record);
		return;
	}

	const struct xp_frame frame =
		xp_machine_frame(machine, current->state, head->cpumode, head->ip, current->time);

	xp_put_raw_sample(out, dump->recording, current->event, current->record, &current->sample);
	xp_buf_puts(out, " ... thread: ");
	xp_escape_terminal(out, xp_strpool_text(&machine->threads.comms, current->state->comm));
	xp_buf_printf(out, ":%d\n ...... dso: ", (int)head->tid);
	xp_escape_terminal(out, frame.object < XP_OBJECT_FIRST_MAPPED
					? "<not found>"
					: machine->objects.all.items[frame.object].identity.path);
	xp_buf_puts(out, "\n");
}
