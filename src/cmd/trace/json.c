/* A trace as one JSON object a line. */
#include "cmd/trace/printer.h"
#include "output/payload.h"
#include "xperf/event/probes.h"

static const char *const types[] = {
	[XP_TRACE_RETURNED] = "call", [XP_TRACE_RUNNING] = "begin", [XP_TRACE_UNFINISHED] = "call",
	[XP_TRACE_EVENT] = "event",   [XP_TRACE_LOSS] = "lost",	    [XP_TRACE_SPAN] = "span",
};

static void write_argument(struct xp_trace_printer *printer, const struct xp_parameter *parameter,
			   uint64_t raw)
{
	const uint64_t value = xp_argument_value(parameter, raw);

	switch (parameter->kind) {
	case XP_ARGUMENT_HEX:
	case XP_ARGUMENT_TEXT:
		xp_json_hex(&printer->json, parameter->name, value);
		break;
	case XP_ARGUMENT_MODE:
	case XP_ARGUMENT_FLAGS:
		xp_buf_resize(&printer->scratch, 0);
		xp_argument_format(parameter, raw, &printer->scratch);
		xp_json_string(&printer->json, parameter->name, printer->scratch.data);
		break;
	case XP_ARGUMENT_ULONG:
		xp_json_u64(&printer->json, parameter->name, value);
		break;
	default:
		xp_json_i64(&printer->json, parameter->name, (int64_t)value);
	}
}

static void write_texts(struct xp_json *json, const struct xp_traced_call *call)
{
	xp_json_begin_object(json, "paths");
	for (size_t i = 0; i <= call->signature->count; i++) {
		const bool is_result = i == call->signature->count;
		const struct xp_trace_text *text = is_result ? &call->result_text : &call->texts[i];

		if (!text->text)
			continue;
		xp_json_begin_object(json,
				     is_result ? "result" : call->signature->parameters[i].name);
		xp_json_string(json, "text", text->text);
		if (text->cut)
			xp_json_bool(json, "cut", true);
		if (text->doubtful)
			xp_json_bool(json, "uncertain", true);
		xp_json_end_object(json);
	}
	xp_json_end_object(json);
}

static void write_outcome(struct xp_trace_printer *printer, const struct xp_traced_call *call,
			  bool returned)
{
	struct xp_json *json = &printer->json;

	xp_json_bool(json, "finished", returned);
	if (returned && call->has_start)
		xp_json_u64(json, "duration_ns", call->end - call->start);
	else
		xp_json_raw(json, "duration_ns", "null");
	if (returned)
		xp_json_i64(json, "result", call->result);
	else
		xp_json_raw(json, "result", "null");
	xp_json_string(json, "errno",
		       call->error ? xp_trace_errno_name(printer, call->error) : NULL);
}

static void write_call(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	const struct xp_traced_call *call = &entry->call;
	struct xp_json *json = &printer->json;

	xp_json_string(json, "name", call->signature->name);
	xp_json_i64(json, "number", call->signature->number);
	if (call->has_start) {
		xp_json_u64(json, "start_ns", call->start);
		xp_json_begin_object(json, "args");
		for (size_t i = 0; i < call->signature->count; i++)
			write_argument(printer, &call->signature->parameters[i],
				       call->arguments[i]);
		xp_json_end_object(json);
	} else {
		xp_json_raw(json, "start_ns", "null");
		xp_json_raw(json, "args", "null");
	}
	write_texts(json, call);
	if (entry->kind != XP_TRACE_RUNNING)
		write_outcome(printer, call, entry->kind == XP_TRACE_RETURNED);
}

static void write_event(struct xp_trace_printer *printer, const struct xp_traced_event *event)
{
	struct xp_json *json = &printer->json;

	xp_json_string(json, "name", event->event->name);
	if (!event->format || xp_probe_head(event->event->name))
		xp_json_string(json, "code", xp_trace_frame_name(printer, event->code));
	if (event->format)
		xp_json_payload(json, "fields", event->format, event->payload);
	else if (event->address)
		xp_json_hex(json, "address", event->address);
}

static void write_span(struct xp_json *json, const struct xp_trace_entry *entry)
{
	const struct xp_traced_span *span = &entry->span;

	xp_json_string(json, "name", span->name);
	xp_json_u64(json, "start_ns", span->start);
	xp_json_u64(json, "duration_ns", entry->time - span->start);
	for (size_t i = 0; i < XP_ARRAY_SIZE(span->formats); i++)
		if (span->formats[i])
			xp_json_payload(json, i ? "end" : "begin", span->formats[i],
					span->payloads[i]);
}

static void write_stack(struct xp_trace_printer *printer, uint32_t index)
{
	xp_json_begin_array(&printer->json, "stack");
	while (index != XP_NO_STACK) {
		const struct xp_stack stack = xp_stacks_get(xp_trace_stacks(printer->trace), index);

		xp_json_string(&printer->json, NULL, xp_trace_frame_name(printer, stack.frame));
		index = stack.caller;
	}
	xp_json_end_array(&printer->json);
}

void xp_trace_entry_json(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	struct xp_json *json = &printer->json;

	xp_json_begin_object(json, NULL);
	xp_json_string(json, "type", types[entry->kind]);
	xp_json_u64(json, "time_ns", entry->time);
	if (entry->kind == XP_TRACE_LOSS) {
		xp_json_u64(json, "count", entry->lost);
	} else {
		xp_json_string(json, "comm", entry->comm);
		xp_json_i64(json, "pid", (int32_t)entry->pid);
		xp_json_i64(json, "tid", (int32_t)entry->tid);
		xp_json_i64(json, "cpu", (int32_t)entry->cpu);
		if (entry->kind == XP_TRACE_EVENT)
			write_event(printer, &entry->event);
		else if (entry->kind == XP_TRACE_SPAN)
			write_span(json, entry);
		else
			write_call(printer, entry);
	}
	if (entry->stack != XP_NO_STACK)
		write_stack(printer, entry->stack);
	xp_json_end_object(json);
}

void xp_trace_reading_json(struct xp_trace_printer *printer, const struct xp_trace_reading *reading)
{
	const bool is_level = reading->series->kind == XP_FILE_LEVEL;
	struct xp_json *json = &printer->json;

	xp_json_begin_object(json, NULL);
	xp_json_string(json, "type", "file");
	xp_json_u64(json, "time_ns", reading->time);
	xp_json_string(json, "name", reading->series->name);
	xp_json_string(json, "kind", is_level ? "level" : "delta");
	xp_json_string(json, "unit", reading->series->unit);
	xp_json_raw(json, "value", xp_decimal_format(reading->value).text);
	if (!is_level)
		xp_json_raw(json, "change", xp_decimal_format(reading->change).text);
	xp_json_end_object(json);
}
