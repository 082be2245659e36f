#include "view/dump.h"

#include "output/header.h"
#include "output/raw_dump.h"
#include "xperf/profile/sequence.h"

static void print(struct xp_buf *text)
{
	fwrite(xp_buf_text(text), 1, text->size, stdout);
	xp_buf_resize(text, 0);
}

static struct xp_error *dump_all(struct xp_raw_dump *dump, struct xp_sequence *sequence)
{
	struct xp_resolved_record record = { 0 };

	for (bool more = true; more && !ferror(stdout);) {
		XP_TRY(xp_sequence_read(sequence, &more));
		print(dump->out);
		while (xp_sequence_take(sequence, &record)) {
			xp_raw_dump_record(dump, sequence->machine, &record);
			print(dump->out);
		}
	}
	return ferror(stdout) ? NULL : xp_print_record_stats(stdout, sequence->stream);
}

struct xp_error *xp_report_dump(struct xp_input *input, struct xp_notices *notices)
{
	struct xp_machine *machine = xp_machine_create(input->recording, input->symbolizer);
	XP_AUTO_BUF struct xp_buf text = { 0 };
	struct xp_raw_dump dump;
	struct xp_sequence sequence;

	machine->skips_jitdumps = true;
	xp_raw_dump_init(&dump, xp_reader_pipeline(input->file.reader), input->path, &text);
	xp_sequence_init(&sequence, machine, input->stream);

	struct xp_error *error = dump_all(&dump, &sequence);

	xp_sequence_notices(&sequence, notices);
	xp_sequence_deinit(&sequence);
	xp_machine_destroy(machine);
	/* The dump is one of its stages. */
	xp_input_close(input);
	xp_raw_dump_deinit(&dump);
	return error;
}
