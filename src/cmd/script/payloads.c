#include <ctype.h>

#include "cmd/script/script.h"
#include "output/payload.h"
#include "xperf/data/traceevent.h"

enum {
	BYTES_PER_ROW = 8
};

static const char *name_kernel_address(void *context, uint64_t *address)
{
	const struct xp_script *script = context;

	return xp_machine_kernel_function(script->visitor.machine, address,
					  script->visitor.current.time);
}

static void seek_format(struct xp_script *script, struct xp_script_layout *layout)
{
	if (!script->payloads) {
		script->payloads =
			xp_payloads_create(script->recording, name_kernel_address, script);
		xp_traceevent_enable(script->payloads,
				     (struct xp_traceevent_options){ .notices = script->notices });
	}
	struct xp_error *error =
		xp_payloads_format(script->payloads, layout->event, &layout->format);

	xp_notice_error(script->notices, xp_error_context(error, "payloads are left out"));
	layout->format_sought = true;
}

bool xp_script_trace_stands_alone(struct xp_script *script, struct xp_script_layout *layout)
{
	if (!layout->format_sought)
		seek_format(script, layout);
	return !layout->format || xp_payload_stands_alone(layout->format);
}

void xp_script_put_trace(struct xp_script *script, struct xp_script_layout *layout)
{
	struct xp_buf *out = &script->out, *printed = &script->scratch;

	if (!layout->format_sought)
		seek_format(script, layout);
	if (!layout->format)
		return;
	xp_buf_resize(printed, 0);
	if (!xp_payload_print(layout->format, script->visitor.current.sample.raw, printed)) {
		script->damaged_payloads++;
		if (script->options->json)
			xp_json_string(&script->json, "trace", NULL);
		else
			xp_buf_puts(out, "[damaged payload]");
		return;
	}
	if (printed->size && printed->data[printed->size - 1] == '\n')
		xp_buf_resize(printed, printed->size - 1);
	if (!script->options->json) {
		xp_escape_terminal(out, xp_buf_text(printed));
		return;
	}
	xp_json_string(&script->json, "trace", xp_buf_text(printed));
	xp_json_payload(&script->json, "fields", layout->format,
			script->visitor.current.sample.raw);
}

static void put_dump_row(struct xp_bytes raw, size_t start, struct xp_buf *out)
{
	const size_t count = XP_MIN(raw.size - start, (uint64_t)BYTES_PER_ROW);

	xp_buf_printf(out, "%17s %04zx:", start ? "" : "BPF output:", start);
	for (size_t i = 0; i < count; i++)
		xp_buf_printf(out, " %02x", raw.bytes[start + i]);
	xp_buf_repeat(out, ' ', 3 * (BYTES_PER_ROW - count) + 2);
	for (size_t i = 0; i < count; i++)
		xp_buf_repeat(out, isprint(raw.bytes[start + i]) ? (char)raw.bytes[start + i] : '.',
			      1);
	xp_buf_repeat(out, ' ', BYTES_PER_ROW - count);
	xp_buf_puts(out, "\n");
}

/* Printable characters, then nothing but NULs. */
static bool is_string(struct xp_bytes raw)
{
	size_t at = 0;

	while (at < raw.size && isprint(raw.bytes[at]))
		at++;
	if (!at || at == raw.size)
		return false;
	while (at < raw.size && !raw.bytes[at])
		at++;
	return at == raw.size;
}

void xp_script_put_bpf_output(struct xp_script *script)
{
	const struct xp_bytes raw = script->visitor.current.sample.raw;
	struct xp_buf *out = &script->out;

	if (script->options->json) {
		xp_json_bytes(&script->json, "bpf-output", raw.bytes, raw.size);
		return;
	}
	for (size_t start = 0; start < raw.size; start += BYTES_PER_ROW)
		put_dump_row(raw, start, out);
	if (is_string(raw))
		xp_buf_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)raw.bytes);
}
