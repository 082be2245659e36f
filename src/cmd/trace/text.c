/* The lines of a trace, laid out as perf's. */
#include <fcntl.h>
#include <inttypes.h>

#include "cmd/trace/printer.h"
#include "output/escape.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/digits.h"
#include "xperf/base/text.h"
#include "xperf/event/probes.h"

#define RESULT_COLUMN 102
#define FRAME_INDENT 39

static void put_ms(struct xp_buf *out, uint64_t ns, size_t width)
{
	const uint64_t us = (ns + XP_NS_PER_US / 2) / XP_NS_PER_US;

	xp_put_unsigned(out, us / 1000, width, ' ');
	xp_buf_puts(out, ".");
	xp_put_unsigned(out, us % 1000, 3, '0');
}

/* Null for no duration. */
static void begin_line(struct xp_trace_printer *printer, uint64_t time, const uint64_t *duration)
{
	struct xp_buf *out = &printer->line;
	const uint64_t origin = printer->options->full_times ? 0 : XP_MIN(printer->origin, time);

	xp_buf_resize(out, 0);
	put_ms(out, time - origin, 6);
	if (!duration) {
		xp_buf_puts(out, " (         ): ");
		return;
	}
	xp_buf_puts(out, " (");
	put_ms(out, *duration, 2);
	xp_buf_puts(out, " ms): ");
}

static void end_line(struct xp_trace_printer *printer)
{
	xp_buf_puts(&printer->line, "\n");
	fwrite_unlocked(printer->line.data, 1, printer->line.size, printer->stream);
}

static void put_thread(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	if (printer->options->shows_comm) {
		xp_escape_terminal(&printer->line, entry->comm);
		xp_buf_puts(&printer->line, "/");
	}
	xp_put_signed(&printer->line, (int32_t)entry->tid, 0, ' ');
	xp_buf_puts(&printer->line, " ");
}

/* What would seem to end the text is escaped too. */
static void put_text(struct xp_trace_printer *printer, const struct xp_trace_text *text,
		     const char *open, const char *close)
{
	struct xp_buf *out = &printer->line, *quoted = &printer->scratch;

	xp_buf_resize(quoted, 0);
	for (const char *at = text->text; *at; at++) {
		if (*at == *close || *at == '\\')
			xp_buf_puts(quoted, "\\");
		xp_buf_append(quoted, at, 1);
	}
	xp_buf_puts(out, open);
	xp_escape_terminal(out, xp_buf_text(quoted));
	xp_buf_puts(out, close);
	xp_buf_puts(out, text->cut ? "..." : "");
	xp_buf_puts(out, text->doubtful ? "?" : "");
}

/* An open that creates nothing has junk for its mode. */
static bool is_unused(const struct xp_traced_call *call, size_t index)
{
	const enum xp_call_effect effect = call->signature->effect;

	return (effect == XP_EFFECT_OPEN || effect == XP_EFFECT_OPENAT) &&
	       call->signature->parameters[index].kind == XP_ARGUMENT_MODE && index &&
	       !(call->arguments[index - 1] & (O_CREAT | (O_TMPFILE & ~O_DIRECTORY)));
}

static void put_arguments(struct xp_trace_printer *printer, const struct xp_traced_call *call)
{
	struct xp_buf *out = &printer->line;
	const char *separator = "";

	for (size_t i = 0; i < call->signature->count; i++) {
		const struct xp_parameter *parameter = &call->signature->parameters[i];
		const struct xp_trace_text *text = &call->texts[i];

		if (call->has_start ? is_unused(call, i) : !text->text)
			continue;
		xp_buf_puts(out, separator);
		xp_buf_puts(out, parameter->name);
		xp_buf_puts(out, ": ");
		separator = ", ";
		if (text->text && parameter->kind == XP_ARGUMENT_TEXT) {
			put_text(printer, text, "\"", "\"");
			continue;
		}
		xp_argument_format(parameter, call->arguments[i], out);
		if (text->text)
			put_text(printer, text, "<", ">");
	}
	if (!call->has_start) {
		xp_buf_puts(out, separator);
		xp_buf_puts(out, "...");
	}
}

static void put_result(struct xp_trace_printer *printer, const struct xp_traced_call *call)
{
	struct xp_buf *out = &printer->line;

	if (call->error) {
		xp_buf_puts(out, "-1 ");
		xp_buf_puts(out, xp_trace_errno_name(printer, call->error));
		if (xp_errno_meaning(call->error))
			xp_buf_printf(out, " (%s)", xp_errno_meaning(call->error));
	} else if (call->signature->returns_address) {
		xp_buf_puts(out, "0x");
		xp_put_hex(out, (uint64_t)call->result, 0, ' ');
	} else {
		xp_put_signed(out, call->result, 0, ' ');
	}
	if (call->result_text.text)
		put_text(printer, &call->result_text, "<", ">");
}

static void put_call(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	const struct xp_traced_call *call = &entry->call;
	const uint64_t duration = call->end - call->start;
	struct xp_buf *out = &printer->line;

	begin_line(printer, entry->time,
		   entry->kind == XP_TRACE_RETURNED && call->has_start ? &duration : NULL);
	put_thread(printer, entry);
	xp_buf_puts(out, call->continued ? "... [continued]: " : "");
	xp_buf_puts(out, call->signature->name);
	xp_buf_puts(out, "(");
	put_arguments(printer, call);
	xp_buf_puts(out, ")");
	if (out->size < RESULT_COLUMN)
		xp_buf_repeat(out, ' ', RESULT_COLUMN - out->size);
	xp_buf_puts(out, entry->kind == XP_TRACE_RUNNING ? " ..." : " = ");
	if (entry->kind == XP_TRACE_RETURNED)
		put_result(printer, call);
	else if (entry->kind == XP_TRACE_UNFINISHED)
		xp_buf_puts(out,
			    call->signature->effect == XP_EFFECT_EXIT ? "?" : "? (unfinished)");
}

static void put_event(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	const struct xp_traced_event *event = &entry->event;
	struct xp_buf *out = &printer->line;

	begin_line(printer, entry->time, NULL);
	put_thread(printer, entry);
	xp_buf_resize(&printer->scratch, 0);
	xp_buf_puts(&printer->scratch, event->event->name);
	/* A probe's arguments follow with their values. */
	if (event->format && xp_probe_head(event->event->name))
		xp_buf_resize(&printer->scratch, strcspn(event->event->name, " "));
	xp_escape_terminal(out, printer->scratch.data);
	if (event->format) {
		xp_buf_resize(&printer->scratch, 0);
		if (!xp_payload_print(event->format, event->payload, &printer->scratch))
			xp_buf_puts(&printer->scratch, "[damaged]");
		xp_buf_puts(out, "(");
		xp_escape_terminal(out, xp_buf_text(&printer->scratch));
		xp_buf_puts(out, ")");
		return;
	}
	xp_buf_puts(out, " [");
	xp_escape_terminal(out, xp_trace_frame_name(printer, event->code));
	xp_buf_puts(out, "]");
	if (!event->address)
		return;
	xp_buf_printf(out, " => 0x%" PRIx64 " (", event->address);
	xp_escape_terminal(out, printer->machine->objects.all.items[event->data.object].name);
	xp_buf_puts(out, ")");
}

/* Without the fields that the kernel and xperf add for themselves. */
static void put_fields(struct xp_trace_printer *printer, struct xp_payload_format *format,
		       struct xp_bytes payload, const char *before)
{
	struct xp_buf *text = &printer->scratch;

	if (!format)
		return;
	xp_buf_resize(text, 0);
	XP_VEC_FOREACH(field, xp_payload_fields(format)) {
		const uint64_t number = xp_payload_number(field, payload, 0);
		const struct xp_bytes string = xp_payload_string(field, payload);

		if (xp_skip_prefix(field->name, "__") || (field->is_array && !field->is_text))
			continue;
		xp_buf_printf(text, "%s%s: ", text->size ? ", " : before, field->name);
		if (field->is_text)
			xp_buf_printf(text, "\"%.*s\"", (int)string.size,
				      string.size ? (const char *)string.bytes : "");
		else if (field->is_signed)
			xp_put_signed(text, (int64_t)number, 0, ' ');
		else
			xp_buf_printf(text, number > UINT32_MAX ? "0x%" PRIx64 : "%" PRIu64,
				      number);
	}
	xp_escape_terminal(&printer->line, xp_buf_text(text));
}

static void put_span(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	const struct xp_traced_span *span = &entry->span;

	begin_line(printer, entry->time, &(uint64_t){ entry->time - span->start });
	put_thread(printer, entry);
	xp_escape_terminal(&printer->line, span->name);
	xp_buf_puts(&printer->line, "(");
	put_fields(printer, span->formats[0], span->payloads[0], "");
	xp_buf_puts(&printer->line, ")");
	put_fields(printer, span->formats[1], span->payloads[1], " = ");
}

static void put_stack(struct xp_trace_printer *printer, uint32_t index)
{
	while (index != XP_NO_STACK) {
		const struct xp_stack stack = xp_stacks_get(xp_trace_stacks(printer->trace), index);

		xp_buf_puts(&printer->line, "\n");
		xp_buf_repeat(&printer->line, ' ', FRAME_INDENT);
		xp_escape_terminal(&printer->line, xp_trace_frame_name(printer, stack.frame));
		index = stack.caller;
	}
}

void xp_trace_entry_text(struct xp_trace_printer *printer, const struct xp_trace_entry *entry)
{
	if (entry->kind == XP_TRACE_LOSS) {
		begin_line(printer, entry->time, NULL);
		xp_buf_printf(&printer->line, "LOST %" PRIu64 " events", entry->lost);
	} else if (entry->kind == XP_TRACE_EVENT) {
		put_event(printer, entry);
	} else if (entry->kind == XP_TRACE_SPAN) {
		put_span(printer, entry);
	} else {
		put_call(printer, entry);
	}
	put_stack(printer, entry->stack);
	end_line(printer);
}

void xp_trace_reading_text(struct xp_trace_printer *printer, const struct xp_trace_reading *reading)
{
	const struct xp_series *series = reading->series;
	struct xp_buf *out = &printer->line;

	begin_line(printer, reading->time, NULL);
	xp_buf_puts(out, "file ");
	xp_escape_terminal(out, series->name);
	xp_buf_puts(out, ": ");
	if (series->kind != XP_FILE_LEVEL)
		xp_buf_printf(out, "%s%s, total ", reading->change.digits > 0 ? "+" : "",
			      xp_decimal_format(reading->change).text);
	xp_buf_puts(out, xp_decimal_format(reading->value).text);
	xp_buf_puts(out, *series->unit ? " " : "");
	xp_escape_terminal(out, series->unit);
	end_line(printer);
}
