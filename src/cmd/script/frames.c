/* The text or JSON of a frame. The visitor asks for each once, and it is copied from then on. */
#include "cmd/script/script.h"
#include "xperf/base/text.h"

enum {
	ADDRESS_WIDTH = 16,
	/* The fields that a description depends on. They and the form are part of its style. */
	FRAME_FIELDS = XP_SHOW_SYM | XP_SHOW_SYMOFF | XP_SHOW_DSO | XP_SHOW_DSOFF |
		       XP_SHOW_SRCLINE | XP_SHOW_BRSTACKSYM | XP_SHOW_BRSTACKOFF,
};

_Static_assert(!(FRAME_FIELDS &
		 (XP_FORM_LINK | XP_FORM_BRANCH | XP_FORM_FUNCTION | (XP_STYLE_FIRST_FREE - 1))),
	       "the parts of a style overlap");

uint32_t xp_script_style(uint32_t fields, enum xp_frame_form form)
{
	const bool is_branch = form == XP_FORM_BRANCH;
	const uint32_t naming = XP_SHOW_SYM | (is_branch ? XP_SHOW_BRSTACKSYM : 0);
	const bool with_address =
		form == XP_FORM_LINK || (is_branch && fields & XP_SHOW_BRSTACKOFF);

	return (fields & FRAME_FIELDS) | form | (fields & naming ? XP_STYLE_SYMBOLS : 0) |
	       (fields & XP_SHOW_SRCLINE ? XP_STYLE_LINES : 0) |
	       (with_address ? XP_STYLE_ADDRESS : 0);
}

static void put_offset(uint64_t offset, struct xp_buf *out)
{
	xp_buf_puts(out, "+0x");
	xp_put_hex(out, offset, 0, ' ');
}

static void put_symbol(const struct xp_named_frame *frame, const char *name, bool with_offset,
		       struct xp_buf *out)
{
	xp_escape_terminal(out, name ?: "[unknown]");
	if (with_offset && frame->has_symbol)
		put_offset(frame->symbol_offset, out);
}

static void put_object(const struct xp_named_frame *frame, struct xp_buf *out)
{
	xp_buf_puts(out, "(");
	xp_escape_terminal(out, frame->path);
	if (frame->style & XP_SHOW_DSOFF && frame->object >= XP_OBJECT_FIRST_MAPPED)
		put_offset(frame->offset, out);
	xp_buf_puts(out, ")");
}

static void put_source_line(const struct xp_named_frame *frame,
			    const struct xp_named_function *function, struct xp_buf *out)
{
	if (frame->object < XP_OBJECT_FIRST_MAPPED)
		return;
	xp_buf_puts(out, "\n  ");
	xp_escape_terminal(out, function->file ?: frame->object_name);
	if (function->file) {
		xp_buf_puts(out, ":");
		xp_put_unsigned(out, function->line, 0, ' ');
		return;
	}
	xp_buf_puts(out, "[");
	xp_put_hex(out, frame->offset, 0, ' ');
	xp_buf_puts(out, "]");
}

static void put_branch_end(const struct xp_named_frame *frame, const char *name, struct xp_buf *out)
{
	if (frame->style & XP_SHOW_BRSTACKSYM) {
		put_symbol(frame, name, true, out);
	} else if (frame->style & XP_SHOW_BRSTACKOFF) {
		xp_buf_puts(out, "0x");
		xp_put_hex(out, frame->address, 0, ' ');
	}
	if (frame->style & XP_SHOW_DSO)
		put_object(frame, out);
}

static void put_text(const struct xp_named_frame *frame, const struct xp_named_function *function,
		     struct xp_buf *out)
{
	const uint32_t style = frame->style;

	if (style & XP_FORM_LINK) {
		xp_buf_puts(out, "\t");
		xp_put_hex(out, frame->address, ADDRESS_WIDTH, ' ');
	}
	if (style & XP_SHOW_SYM) {
		xp_buf_puts(out, " ");
		put_symbol(frame, function->name, style & XP_SHOW_SYMOFF, out);
	}
	if (style & (XP_SHOW_DSO | XP_SHOW_DSOFF) && !function->inlined) {
		xp_buf_puts(out, " ");
		put_object(frame, out);
	}
	if (style & XP_SHOW_SRCLINE)
		put_source_line(frame, function, out);
	if (function->inlined)
		xp_buf_puts(out, " (inlined)");
	if (style & XP_FORM_LINK)
		xp_buf_puts(out, "\n");
}

static void put_function(const struct xp_named_frame *frame, const char *name, struct xp_buf *out)
{
	xp_buf_u32(out, 0);
	if (frame->style & XP_SHOW_SYM) {
		xp_buf_puts(out, " ");
		put_symbol(frame, name, false, out);
	}
	if (frame->style & XP_SHOW_SYM && frame->style & XP_SHOW_SYMOFF && frame->has_symbol) {
		xp_buf_puts(out, "+0x");

		const uint32_t gap = (uint32_t)(out->size - sizeof(gap));

		memcpy(out->data, &gap, sizeof(gap));
	}
	if (frame->style & XP_SHOW_DSO) {
		xp_buf_puts(out, " ");
		put_object(frame, out);
	}
}

/* The members of an object; for a link, that whole object. */
static void put_json(const struct xp_named_frame *frame, const struct xp_named_function *function,
		     struct xp_json *json)
{
	const uint32_t style = frame->style;

	if (style & XP_FORM_LINK)
		xp_json_begin_object(json, NULL);
	if (style & (XP_FORM_LINK | XP_SHOW_DSO | XP_SHOW_DSOFF))
		xp_json_hex(json, "offset", frame->offset);
	if (style & XP_SHOW_SYM)
		xp_json_string(json, "sym", function->name);
	if (style & XP_SHOW_SYMOFF && frame->has_symbol)
		xp_json_u64(json, "symoff", frame->symbol_offset);
	if (style & (XP_SHOW_DSO | XP_SHOW_DSOFF))
		xp_json_string(json, "dso", frame->path);
	if (style & XP_SHOW_SRCLINE)
		xp_json_string(json, "file", function->file);
	if (style & XP_SHOW_SRCLINE && function->file)
		xp_json_u64(json, "line", function->line);
	if (function->inlined)
		xp_json_bool(json, "inlined", true);
	if (style & XP_FORM_LINK)
		xp_json_end_object(json);
}

void xp_script_describe(void *context, const struct xp_named_frame *frame, struct xp_buf *out)
{
	const struct xp_script_options *options = ((const struct xp_script *)context)->options;
	struct xp_json json = xp_json_fragment(out);

	/* JSON has a key of its own for this. */
	if (options->json && frame->object == XP_OBJECT_CUT)
		return;
	XP_VEC_FOREACH(named, &frame->functions) {
		struct xp_named_function function = *named;

		if (function.inlined && !function.name)
			function.name = "??";
		if (function.file && !options->full_paths)
			function.file = xp_path_basename(function.file);
		if (options->json)
			put_json(frame, &function, &json);
		else if (frame->style & XP_FORM_BRANCH)
			put_branch_end(frame, function.name, out);
		else if (frame->style & XP_FORM_FUNCTION)
			put_function(frame, function.name, out);
		else
			put_text(frame, &function, out);
	}
}
