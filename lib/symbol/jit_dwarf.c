#include "jit_dwarf.h"

#include <dwarf.h>

#include "xperf/base/text.h"

/* In place of a file's name: that of the line before. */
#define SAME_FILE "\xff"

enum {
	/* V8 adds the size of an ELF header to each line's address, as perf once needed. */
	V8_ENTRY_BIAS = 0x40,
	DWARF_VERSION = 4,
	RANGES_VERSION = 2,
	UNIT = 1, /* the codes of the abbreviations */
	FUNCTION,
};

void xp_jit_dwarf_deinit(struct xp_jit_dwarf *dwarf)
{
	xp_buf_deinit(&dwarf->abbreviations);
	xp_buf_deinit(&dwarf->info);
	xp_buf_deinit(&dwarf->lines);
	xp_buf_deinit(&dwarf->ranges);
}

/* Little-endian, as every dump that xperf reads. */
static void put(struct xp_buf *out, uint64_t value, size_t size)
{
	xp_buf_append(out, &value, size);
}

/* Signed LEB128. A number that is not negative reads the same as an unsigned one. */
static void put_leb(struct xp_buf *out, int64_t value)
{
	for (; value < -64 || value > 63; value >>= 7)
		put(out, (value & 0x7f) | 0x80, 1);
	put(out, value & 0x7f, 1);
}

static void put_string(struct xp_buf *out, const char *text)
{
	xp_buf_append(out, text, strlen(text) + 1);
}

/* Fills in the word at the offset with the number of bytes that follow it. */
static void end_length(struct xp_buf *out, size_t offset)
{
	const uint32_t length = (uint32_t)(out->size - offset - sizeof(length));

	memcpy(out->data + offset, &length, sizeof(length));
}

/* With a `script`, that stands for each entry's file, which is as long. */
static bool read_entries(const struct xp_code_range *range, bool from_v8, struct xp_cursor record,
			 const char *script, struct xp_strpool *files, struct xp_jit_lines *out)
{
	const uint64_t origin = range->start + (from_v8 ? V8_ENTRY_BIAS : 0);
	struct xp_jit_line line = { .file = XP_NOT_FOUND };

	if (xp_cursor_u64(&record) != range->start)
		return false;
	for (uint64_t count = xp_cursor_u64(&record); count; count--) {
		const uint64_t offset = xp_cursor_u64(&record) - origin;

		line.number = xp_cursor_u32(&record);
		xp_cursor_u32(&record);

		const char *file = script ?: xp_cursor_string(&record);

		if (script)
			xp_cursor_bytes(&record, strlen(script) + 1);
		if (record.overrun || offset < line.offset || offset > range->size)
			return false;
		if (strcmp(file, SAME_FILE) != 0)
			line.file = xp_strpool_intern(files, *file ? file : "?");
		if (line.file == XP_NOT_FOUND)
			return false;
		line.offset = offset;
		xp_vec_push(out, line);
	}
	return out->count;
}

/* "JS:*f /app.js:1:16" gives "/app.js", to be freed; or NULL. */
static char *script_of(const char *name)
{
	const char *start = strchr(name, ' '), *end = name + strlen(name);

	for (int i = 0; start && end && i < 2; i++)
		end = memrchr(start, ':', (size_t)(end - start));
	return start && end ? xp_format("%.*s", (int)(end - start - 1), start + 1) : NULL;
}

bool xp_jit_lines_read(const struct xp_code_range *range, bool from_v8, struct xp_cursor record,
		       struct xp_strpool *files, struct xp_jit_lines *out)
{
	if (read_entries(range, from_v8, record, NULL, files, out))
		return true;
	/* node 20 often writes stray bytes for the file's name, but as many as the name has. */
	XP_AUTO_FREE char *script = from_v8 ? script_of(range->name) : NULL;

	out->count = 0;
	return script && read_entries(range, from_v8, record, script, files, out);
}

static void make_program(const struct xp_jit_function *function, const struct xp_jit_lines *lines,
			 struct xp_buf *out)
{
	struct xp_jit_line last = { .number = 1 };

	xp_buf_append(out, (uint8_t[]){ 0, 1 + function->address_size, DW_LNE_set_address }, 3);
	put(out, function->link_address, function->address_size);
	XP_VEC_FOREACH(line, lines) {
		put(out, DW_LNS_set_file, 1);
		put_leb(out, 1 + (int64_t)line->file);
		put(out, DW_LNS_advance_pc, 1);
		put_leb(out, (int64_t)(line->offset - last.offset));
		put(out, DW_LNS_advance_line, 1);
		put_leb(out, (int64_t)line->number - last.number);
		put(out, DW_LNS_copy, 1);
		last = *line;
	}
	put(out, DW_LNS_advance_pc, 1);
	put_leb(out, (int64_t)(function->range->size - last.offset));
	xp_buf_append(out, (uint8_t[]){ 0, 1, DW_LNE_end_sequence }, 3);
}

static void put_lines(const struct xp_strpool *files, const struct xp_buf *program,
		      struct xp_buf *out)
{
	/* clang-format off */
	static const uint8_t parameters[] = {
		1, 1, 1,    /* an instruction's least length and operations; all are statements */
		0, 1,	    /* the lines of special opcodes, which are not used */
		10, 0, 1, 1, 1, 1, 0, 0, 0, 1, /* the standard ones, and their operands */
		0,	    /* no directories */
	};
	/* clang-format on */

	xp_buf_u32(out, 0);
	put(out, DWARF_VERSION, 2);

	const size_t header = out->size;

	xp_buf_u32(out, 0);
	xp_buf_append(out, parameters, sizeof(parameters));
	for (uint32_t i = 0; i < files->texts.count; i++) {
		put_string(out, xp_strpool_text(files, i));
		put(out, 0, 3); /* its directory, time and size */
	}
	put(out, 0, 1);
	end_length(out, header);
	xp_buf_append(out, program->data, program->size);
	end_length(out, 0);
}

static void put_entry(const struct xp_jit_function *function, uint8_t code, const char *name,
		      struct xp_buf *out)
{
	put(out, code, 1);
	put_string(out, name);
	put(out, function->link_address, function->address_size);
	xp_buf_u32(out, (uint32_t)function->range->size);
}

static void put_unit(const struct xp_jit_function *function, const char *file,
		     struct xp_jit_dwarf *out)
{
	/* clang-format off */
	static const uint8_t abbreviations[] = {
		UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
		DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
		DW_AT_stmt_list, DW_FORM_sec_offset, 0, 0,
		FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
		DW_AT_name, DW_FORM_string, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4,
		0, 0, 0,
	};
	/* clang-format on */

	xp_buf_append(&out->abbreviations, abbreviations, sizeof(abbreviations));
	xp_buf_u32(&out->info, 0);
	put(&out->info, DWARF_VERSION, 2);
	xp_buf_u32(&out->info, 0);
	put(&out->info, function->address_size, 1);
	put_entry(function, UNIT, file, &out->info);
	xp_buf_u32(&out->info, 0);
	put_entry(function, FUNCTION, function->range->name, &out->info);
	put(&out->info, 0, 1);
	end_length(&out->info, 0);
}

static void put_ranges(const struct xp_jit_function *function, struct xp_buf *out)
{
	xp_buf_u32(out, 0);
	put(out, RANGES_VERSION, 2);
	xp_buf_u32(out, 0);
	put(out, function->address_size, 6); /* then no segments, and padding */
	put(out, function->link_address, function->address_size);
	put(out, function->range->size, function->address_size);
	xp_buf_repeat(out, 0, 2 * (size_t)function->address_size);
	end_length(out, 0);
}

bool xp_jit_dwarf_make(const struct xp_jit_function *function, struct xp_cursor record,
		       struct xp_jit_dwarf *out)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool files = { 0 };
	XP_AUTO_BUF struct xp_buf program = { 0 };
	XP_AUTO_VEC struct xp_jit_lines lines = { 0 };

	if (!xp_jit_lines_read(function->range, function->from_v8, record, &files, &lines))
		return false;
	make_program(function, &lines, &program);
	put_lines(&files, &program, &out->lines);
	put_unit(function, xp_strpool_text(&files, lines.items[0].file), out);
	put_ranges(function, &out->ranges);
	return true;
}
