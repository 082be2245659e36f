#include "state.h"
#include "xperf/probe/frame.h"

/* Begins that never end, as after a longjmp(), must not pile up. */
#define DEEPEST_NESTING 4096

static struct xp_error *find_event(struct xp_trace *trace, const struct xp_recording *recording,
				   const char *name, struct xp_span_event *out)
{
	XP_VEC_FOREACH(event, &recording->events) {
		struct xp_role *role = &trace->roles.items[(*event)->index];

		if (!xp_trace_name_fits((*event)->name, name))
			continue;
		role->in_span = true;
		*out = (struct xp_span_event){ *event, .format = role->format };
		if (role->format) {
			out->frame_base = xp_payload_field(role->format, XP_FRAME_BASE_FIELD);
			out->frame_offset = xp_payload_field(role->format, XP_FRAME_OFFSET_FIELD);
			out->goroutine = xp_payload_field(role->format, XP_GOROUTINE_FIELD);
			out->stack_top = xp_payload_field(role->format, XP_STACK_TOP_FIELD);
		}
		return NULL;
	}
	return xp_error_remedy(
		xp_error_new("'%s' is not among the events", name),
		"a span takes two single events; 'xperf evlist' shows a recording's");
}

struct xp_error *xp_spans_init(struct xp_trace *trace, const struct xp_recording *recording)
{
	XP_VEC_FOREACH(span, &trace->options->spans) {
		struct xp_span_events *events = xp_vec_add(&trace->spans.all);

		events->span = span;
		XP_TRY(find_event(trace, recording, span->begin, &events->begin));
		XP_TRY(find_event(trace, recording, span->end, &events->end));
	}
	return NULL;
}

void xp_spans_deinit(struct xp_spans *spans)
{
	XP_VEC_FOREACH(nest, &spans->open) {
		XP_VEC_FOREACH(open, nest)
			free((void *)open->payload.bytes);
		xp_vec_deinit(nest);
	}
	xp_map_deinit(&spans->open);
	xp_vec_deinit(&spans->all);
}

static uint64_t number(const struct xp_payload_field *field,
		       const struct xp_resolved_record *current)
{
	return field ? xp_payload_number(field, current->sample.raw, 0) : 0;
}

/* 0 for an event that does not tell, so that the latest begin is taken. */
static uint64_t frame_of(const struct xp_span_event *event,
			 const struct xp_resolved_record *current)
{
	return number(event->frame_base, current) + number(event->frame_offset, current) -
	       number(event->stack_top, current);
}

static struct xp_span_owner owner_of(const struct xp_span *span, const struct xp_span_event *event,
				     const struct xp_resolved_record *current)
{
	const struct xp_thread *thread = current->state->thread;

	if (event->goroutine)
		return (struct xp_span_owner){ span, thread->process,
					       number(event->goroutine, current) };
	return (struct xp_span_owner){ span, thread,
				       current->sample.head.tid ? 0 : current->sample.head.cpu };
}

static struct xp_call_sums *sums_of(struct xp_trace *trace, const struct xp_span *span,
				    const struct xp_thread *thread)
{
	struct xp_call_sums *sums = xp_call_summary_row(&trace->summary, thread, span->name);

	sums->is_span = true;
	return sums;
}

static void abandon(struct xp_trace *trace, const struct xp_span *span, struct xp_open_span *open)
{
	sums_of(trace, span, open->thread)->unfinished++;
	free((void *)XP_TAKE(open->payload.bytes));
}

static struct xp_bytes copy_of(struct xp_bytes payload)
{
	return (struct xp_bytes){ payload.size ? xp_memdup(payload.bytes, payload.size) : NULL,
				  payload.size };
}

static void begin(struct xp_trace *trace, const struct xp_span_events *events,
		  const struct xp_resolved_record *current)
{
	struct xp_open_spans *nest =
		xp_map_get(&trace->spans.open, owner_of(events->span, &events->begin, current));

	if (nest->count == DEEPEST_NESTING) {
		/* The kernel follows only the outermost returns, so those stay. */
		for (size_t i = DEEPEST_NESTING / 4; i < DEEPEST_NESTING / 2; i++)
			abandon(trace, events->span, &nest->items[i]);
		memmove(nest->items + DEEPEST_NESTING / 4, nest->items + DEEPEST_NESTING / 2,
			DEEPEST_NESTING / 2 * sizeof(*nest->items));
		nest->count -= DEEPEST_NESTING / 4;
	}
	struct xp_open_span *open = xp_vec_add(nest);

	xp_pairing_begin(&trace->pairing, &open->interval, current->time);
	open->thread = current->state->thread;
	open->frame = frame_of(&events->begin, current);
	if (trace->options->show)
		open->payload = copy_of(current->sample.raw);
}

/* The stack is taken at the end, so only those of slow spans are unwound. */
static void show(struct xp_trace *trace, const struct xp_span_events *events,
		 struct xp_open_span *open, const struct xp_resolved_record *current)
{
	struct xp_held_entry *held = xp_trace_new_entry(current, XP_TRACE_SPAN);

	held->entry.span = (struct xp_traced_span){
		.name = events->span->name,
		.start = open->interval.begin,
		.formats = { events->begin.format, events->end.format },
		.payloads = { open->payload, copy_of(current->sample.raw) },
	};
	open->payload.bytes = NULL;
	if (xp_trace_add_stack(trace, current, &held->entry))
		xp_backlog_push(&trace->backlog, held);
	else
		xp_held_entry_destroy(held);
}

static void end(struct xp_trace *trace, const struct xp_span_events *events,
		const struct xp_resolved_record *current)
{
	const struct xp_span *span = events->span;
	struct xp_open_spans *nest =
		xp_map_find(&trace->spans.open, owner_of(span, &events->end, current));
	const uint64_t frame = frame_of(&events->end, current);
	size_t depth = nest ? nest->count : 0;

	while (depth && nest->items[depth - 1].frame != frame)
		depth--;
	if (!depth) {
		/* A return proves a call. Another event may come for other reasons. */
		if (span->is_function && !trace->switched_off)
			sums_of(trace, span, current->state->thread)->calls++;
		return;
	}
	struct xp_open_span ended = nest->items[depth - 1], *open = &ended;
	struct xp_call_sums *sums = sums_of(trace, span, current->state->thread);

	/* Those that began later may be on other stacks, as coroutines are, and end yet. */
	memmove(nest->items + depth - 1, nest->items + depth,
		(nest->count-- - depth) * sizeof(*nest->items));
	sums->calls++;
	if (xp_pairing_end(&trace->pairing, &open->interval, current->time) == XP_PAIR_WHOLE) {
		const uint64_t duration = current->time - open->interval.begin;

		xp_call_sums_add_time(sums, duration);
		if (trace->options->show && duration >= trace->options->least_span_ns)
			show(trace, events, open, current);
	}
	free((void *)open->payload.bytes);
	if (!nest->count) {
		xp_vec_deinit(nest);
		xp_map_remove(&trace->spans.open, nest);
	}
}

/* An event that is both ends one span before it begins the next. */
void xp_spans_add(struct xp_trace *trace, const struct xp_resolved_record *current)
{
	XP_VEC_FOREACH(events, &trace->spans.all) {
		if (current->event == events->end.event)
			end(trace, events, current);
		if (current->event == events->begin.event && !trace->switched_off)
			begin(trace, events, current);
	}
}

void xp_spans_finish(struct xp_trace *trace)
{
	XP_VEC_FOREACH(nest, &trace->spans.open)
		while (nest->count)
			abandon(trace, xp_map_key(&trace->spans.open, nest).span,
				&nest->items[--nest->count]);
}
