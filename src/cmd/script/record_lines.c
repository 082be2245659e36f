/* The records between the samples. */
#include "cmd/script/script.h"

struct lead {
	struct xp_script *script;
	const struct xp_script_layout *layout;
};

/* A synthesized record has no thread in its trailer, so it takes the one that it describes. */
static void put_lead(void *context, const char *type, uint32_t pid, uint32_t tid)
{
	const struct lead *lead = context;
	struct xp_script *script = lead->script;
	struct xp_resolved_record *current = &script->visitor.current;
	struct xp_sample_head *head = &current->sample.head;

	if (pid != XP_NO_ID || tid != XP_NO_ID) {
		current->state =
			xp_machine_thread(script->visitor.machine, pid, tid, current->time);
		if (head->tid == XP_NO_ID || (script->options->json && !head->time)) {
			head->pid = pid;
			head->tid = tid;
		}
	}
	xp_script_put_lead(script, lead->layout, type);
}

bool xp_script_shows_record(const struct xp_script_options *options, uint32_t type)
{
	const enum xp_record_kind kind = xp_record_kind_of(type);

	return kind != XP_RECORD_KINDS &&
	       (options->show_all_records || options->show_records[kind]);
}

void xp_script_put_record(struct xp_script *script, const struct xp_script_layout *layout)
{
	struct lead lead = { script, layout };
	const struct xp_record_line line = { script->visitor.current.record, &script->out,
					     script->options->json ? &script->json : NULL, put_lead,
					     &lead };

	if (!xp_put_record(&line))
		script->visitor.machine->losses.damaged += !xp_machine_takes(line.record->type);
	else if (line.json)
		xp_json_end_object(line.json);
	else
		xp_buf_puts(line.out, "\n");
}
