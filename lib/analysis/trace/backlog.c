#include "backlog.h"

/* A call that takes longer is shown twice, so that it does not hold up the others. */
#define PATIENCE_NS (100 * XP_NS_PER_MS)

void xp_held_entry_destroy(struct xp_held_entry *held)
{
	if (!held)
		return;
	for (size_t i = 0; i < XP_ARRAY_SIZE(held->names); i++)
		xp_name_release(held->names[i]);
	if (held->entry.kind == XP_TRACE_EVENT)
		free((void *)held->entry.event.payload.bytes);
	for (size_t i = 0; held->entry.kind == XP_TRACE_SPAN && i < 2; i++)
		free((void *)held->entry.span.payloads[i].bytes);
	free(held);
}

void xp_held_entry_set_name(struct xp_held_entry *held, size_t index, struct xp_name *name)
{
	xp_name_release(held->names[index]);
	held->names[index] = name;
	if (name)
		held->settled_ns = XP_MAX(held->settled_ns, name->read_ns);
}

void xp_backlog_init(struct xp_backlog *backlog, const struct xp_trace_options *options)
{
	*backlog = (struct xp_backlog){ .options = options };
}

void xp_backlog_deinit(struct xp_backlog *backlog)
{
	for (size_t i = backlog->first; i < backlog->entries.count; i++)
		xp_held_entry_destroy(backlog->entries.items[i]);
	xp_vec_deinit(&backlog->entries);
}

void xp_backlog_push(struct xp_backlog *backlog, struct xp_held_entry *held)
{
	if (backlog->first > backlog->entries.count / 2) {
		xp_vec_drop_front(&backlog->entries, backlog->first);
		backlog->first = 0;
	}
	held->queued = true;
	xp_vec_push(&backlog->entries, held);
}

static void fill_texts(struct xp_backlog *backlog, struct xp_held_entry *held)
{
	struct xp_traced_call *call = &held->entry.call;

	for (size_t i = 0; i < XP_ARRAY_SIZE(held->names); i++) {
		const struct xp_name *name = held->names[i];
		const bool is_result = i == XP_CALL_ARGUMENTS;
		struct xp_trace_text *text = is_result ? &call->result_text : &call->texts[i];
		const bool is_string =
			!is_result && call->signature->parameters[i].kind == XP_ARGUMENT_TEXT;

		*text = xp_name_text(name, backlog->now);
		text->doubtful =
			held->doubtful && text->text && !(is_string && text->text == name->given);
		backlog->showed_doubtful |= text->doubtful;
	}
}

static void show_first(struct xp_backlog *backlog)
{
	struct xp_held_entry *held = backlog->entries.items[backlog->first++];

	if (held->entry.kind <= XP_TRACE_UNFINISHED)
		fill_texts(backlog, held);
	backlog->options->show(backlog->options->context, &held->entry);
	held->queued = false;
	if (held->entry.kind != XP_TRACE_RUNNING)
		xp_held_entry_destroy(held);
}

static bool is_due(const struct xp_held_entry *held, uint64_t now)
{
	return held->settled_ns < now &&
	       (held->entry.kind != XP_TRACE_RUNNING || now - held->entry.time > PATIENCE_NS);
}

void xp_backlog_advance(struct xp_backlog *backlog, uint64_t time)
{
	backlog->now = XP_MAX(backlog->now, time);
	while (backlog->first < backlog->entries.count &&
	       is_due(backlog->entries.items[backlog->first], backlog->now))
		show_first(backlog);
}

void xp_backlog_flush(struct xp_backlog *backlog)
{
	while (backlog->first < backlog->entries.count)
		show_first(backlog);
}

void xp_backlog_doubt(struct xp_backlog *backlog)
{
	for (size_t i = backlog->first; i < backlog->entries.count; i++)
		backlog->entries.items[i]->doubtful = true;
}

uint64_t xp_backlog_shown_until(const struct xp_backlog *backlog)
{
	return backlog->first < backlog->entries.count
		       ? backlog->entries.items[backlog->first]->entry.time
		       : backlog->now;
}
