#include "disassembly.h"

#include <inttypes.h>

#include "xperf/arch/instruction.h"
#include "xperf/base/map.h"
#include "xperf/base/text.h"
#include "xperf/symbol/code.h"

enum {
	LONGEST_INSTRUCTION = 16
};

XP_MAP_TYPE(pieces_by_arch, const struct xp_arch *, struct xp_pieces);

/* The functions of a jitdump do not lie in their binary as they did in the process. */
static uint64_t offset_of_target(const struct xp_annotation *annotation, uint64_t address)
{
	const struct xp_sampled_function *function = annotation->function;

	if (xp_binary_identity(function->binary)->kind == XP_BINARY_ANONYMOUS &&
	    address - annotation->address >= function->symbol->size)
		return xp_binary_dumped_entry(function->binary, address);
	return xp_annotation_offset(annotation, address);
}

void xp_name_address(const struct xp_annotation *annotation, uint64_t address, bool is_data,
		     struct xp_buf *text)
{
	struct xp_binary *binary = annotation->function->binary;
	const struct xp_symbol *variable = is_data ? xp_binary_variable(binary, address) : NULL;
	const uint64_t offset = variable ? address : offset_of_target(annotation, address);
	const struct xp_symbol *symbol = variable ?: xp_binary_symbol(binary, offset);

	if (!symbol)
		return;
	xp_buf_printf(text, " <%s", xp_binary_symbol_name(binary, symbol));
	if (offset != symbol->start)
		xp_buf_printf(text, "+0x%" PRIx64, offset - symbol->start);
	xp_buf_puts(text, ">");
}

static struct xp_cursor code_at(const struct xp_piece *piece, uint64_t address)
{
	const size_t start = address - piece->annotation->address;

	return xp_cursor_over(piece->bytes.data + start, piece->bytes.size - start);
}

/* The address that the instruction reckons from its own, to access it or to keep it; or 0. */
static uint64_t referenced_by(const struct xp_instruction *decoded)
{
	if (decoded->access_count && decoded->accesses->address.in_image)
		return (uint64_t)decoded->accesses->address.displacement;
	return decoded->effect_count && decoded->effects->sum.in_image
		       ? (uint64_t)decoded->effects->sum.displacement
		       : 0;
}

/* As objdump does it. A text that shows the address already gets no remark. */
static void name_reference(const struct xp_annotation *annotation,
			   const struct xp_instruction *decoded, struct xp_buf *text)
{
	const uint64_t address = referenced_by(decoded);
	XP_AUTO_FREE char *number = address ? xp_format("0x%" PRIx64, address) : NULL;

	if (decoded->step.target)
		xp_name_address(annotation, decoded->step.target, false, text);
	if (!number || xp_has_suffix(xp_buf_text(text), number))
		return;
	xp_buf_printf(text, "        # %s", number);
	xp_name_address(annotation, address, true, text);
}

static void decode_piece(const struct xp_piece *piece, struct xp_decoder *decoder,
			 const struct xp_disassembler *disassembler)
{
	const enum xp_syntax syntax = disassembler->style && !strcmp(disassembler->style, "intel")
					      ? XP_SYNTAX_INTEL
					      : XP_SYNTAX_USUAL;
	struct xp_annotation *annotation = piece->annotation;
	XP_AUTO_BUF struct xp_buf text = { 0 };
	struct xp_instruction decoded;

	for (size_t at = 0; at < piece->bytes.size; at += decoded.step.length) {
		const uint64_t address = annotation->address + at;

		xp_buf_resize(&text, 0);
		xp_decode(decoder, code_at(piece, address), address, &decoded);
		xp_decode_text(decoder, code_at(piece, address), address, syntax, &text);
		name_reference(annotation, &decoded, &text);
		xp_vec_push(&annotation->instructions,
			    { .address = address,
			      .text = xp_arena_strdup(&annotation->texts, xp_buf_text(&text)) });
	}
}

static void add_jumps(const struct xp_piece *piece, struct xp_decoder *decoder)
{
	XP_VEC_FOREACH(instruction, &piece->annotation->instructions) {
		const struct xp_step step = xp_decode_step(
			decoder, code_at(piece, instruction->address), instruction->address);

		if (step.flow != XP_FLOW_CALL)
			instruction->target = step.target;
	}
}

static void add_encodings(struct xp_annotation *annotation, const struct xp_buf *code)
{
	XP_AUTO_BUF struct xp_buf text = { 0 };

	XP_VEC_FOREACH(instruction, &annotation->instructions) {
		const size_t start = instruction->address - annotation->address;
		const size_t end = instruction == &xp_vec_last(&annotation->instructions)
					   ? code->size
					   : instruction[1].address - annotation->address;

		xp_buf_resize(&text, 0);
		for (size_t i = start; i < XP_MIN(end, start + LONGEST_INSTRUCTION); i++)
			xp_buf_printf(&text, "%s%02x", i > start ? " " : "",
				      (uint8_t)code->data[i]);
		instruction->encoding = xp_arena_strdup(&annotation->texts, xp_buf_text(&text));
	}
}

static void note_failure(struct xp_annotation *annotation, const struct xp_error *error)
{
	struct xp_error *note = xp_error_new("no instructions for %s: %s",
					     annotation->function->object, error->message);

	xp_notice_error(&annotation->notes,
			error->remedy ? xp_error_remedy(note, "%s", error->remedy) : note);
}

static void disassemble_pieces(const struct xp_pieces *pieces, const struct xp_arch *arch,
			       const struct xp_disassembler *disassembler)
{
	XP_AUTO_DECODER struct xp_decoder *decoder = NULL;
	const bool decodes =
		xp_succeeded(xp_decoder_create(arch, &decoder)) && !disassembler->program;
	XP_AUTO_ERROR struct xp_error *error =
		decodes ? NULL
			: xp_objdump_pieces(pieces, arch, disassembler)
				  ?: xp_error_new("objdump printed no instructions");

	XP_VEC_FOREACH(piece, pieces) {
		struct xp_annotation *annotation = piece->annotation;

		if (decodes)
			decode_piece(piece, decoder, disassembler);
		if (decoder)
			add_jumps(piece, decoder);
		annotation->disassembled = annotation->instructions.count;
		add_encodings(annotation, &piece->bytes);
		if (error && !annotation->disassembled)
			note_failure(annotation, error);
		else if (piece->caveat)
			xp_notice(&annotation->notes, "%s", piece->caveat);
	}
}

static void code_deinit(struct xp_code *code)
{
	xp_buf_deinit(&code->bytes);
}

static struct xp_error *add_piece(struct xp_annotation *annotation, struct pieces_by_arch *by_arch)
{
	const struct xp_sampled_function *function = annotation->function;
	XP_AUTO(code_deinit) struct xp_code code = { 0 };

	XP_TRY(xp_binary_check_unchanged(function->binary));
	annotation->unchanged = true;
	XP_TRY(xp_binary_code(function->binary, function->symbol, &code));
	/* An empty section would get no heading. */
	if (!code.bytes.size)
		return xp_error_new("%s has no size", function->name);
	struct xp_pieces *pieces = xp_map_get(by_arch, code.arch);

	xp_vec_push(pieces, { annotation, code.bytes, code.caveat });
	code.bytes = (struct xp_buf){ 0 };
	return NULL;
}

void xp_disassemble(struct xp_annotation *annotations, size_t count,
		    const struct xp_disassembler *disassembler)
{
	struct pieces_by_arch by_arch = { 0 };

	for (size_t i = 0; i < count; i++) {
		XP_AUTO_ERROR struct xp_error *error = add_piece(&annotations[i], &by_arch);

		if (error)
			note_failure(&annotations[i], error);
	}
	XP_VEC_FOREACH(pieces, &by_arch) {
		disassemble_pieces(pieces, xp_map_key(&by_arch, pieces), disassembler);
		XP_VEC_FOREACH(piece, pieces)
			xp_buf_deinit(&piece->bytes);
		xp_vec_deinit(pieces);
	}
	xp_map_deinit(&by_arch);
}
