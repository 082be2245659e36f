/* The two formats in which runtimes describe their code. */
#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

#include "xperf/base/cursor.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"
#include "xperf/symbol/jit.h"

enum {
	READ_STEP = 1 << 18,
	/* Of a line; and of a record, whose machine code is skipped. */
	LONGEST_ENTRY = 1 << 16,
	COMPARED_TAIL = 4096,
	DUMP_MAGIC = 0x4a695444,
	DUMP_USES_PROCESSOR_COUNTER = 1,
	CODE_LOAD = 0,
	CODE_MOVE = 1,
	CODE_LINES = 2,
	CODE_FRAMES = 4,
};

/* What V8 leaves in the header's padding. */
#define V8_MARK 0xdeadbeef

struct dump_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t type, size;
	uint64_t time;
};

void xp_jit_file_close(struct xp_jit_file *file)
{
	if (file->open)
		xp_close(&file->fd);
	xp_buf_deinit(&file->pending);
	xp_vec_deinit(&file->ranges);
	xp_arena_deinit(&file->names);
	xp_map_deinit(&file->code_names);
	xp_vec_deinit(&file->code);
	*file = (struct xp_jit_file){ 0 };
}

static void add_range(struct xp_jit_file *file, struct xp_code_range range)
{
	if (range.start + range.size > range.start)
		xp_vec_push(&file->ranges, range);
}

static bool take_hex(char **text, uint64_t *value)
{
	if (!isxdigit((unsigned char)**text))
		return false;
	*value = strtoull(*text, text, 16);

	const size_t blanks = strspn(*text, " \t");

	*text += blanks;
	return blanks;
}

/* "START SIZE NAME", in hexadecimal with or without 0x. */
static void parse_line(struct xp_jit_file *file, char *line)
{
	struct xp_code_range range = { 0 };

	line = xp_trim(line + (xp_skip_prefix(line, "\xef\xbb\xbf") ? 3 : 0));

	const bool has_text = *line;

	if (take_hex(&line, &range.start) && take_hex(&line, &range.size)) {
		range.name = xp_arena_strdup(&file->names, line);
		add_range(file, range);
	} else {
		file->odd_lines += has_text;
	}
}

static void parse_lines(struct xp_jit_file *file)
{
	struct xp_buf *text = &file->pending;
	size_t start = 0;

	for (size_t at = 0; at < text->size; at++) {
		if (text->data[at] != '\n' && text->data[at] != '\r')
			continue;
		text->data[at] = '\0';
		parse_line(file, text->data + start);
		start = at + 1;
	}
	xp_buf_consume(text, text->size - start > LONGEST_ENTRY ? text->size : start);
}

/* The extent is that of the whole body, of which the cursor may have only the start. */
static void parse_record(struct xp_jit_file *file, const struct dump_record *record,
			 struct xp_cursor body, struct xp_dump_extent extent)
{
	struct xp_code_range range = { .time = file->untimed ? 0 : record->time };

	/* The process, the thread and an address that equals the next; in a move, the old one. */
	xp_cursor_bytes(&body, record->type == CODE_MOVE ? 24 : 16);
	range.start = xp_cursor_u64(&body);
	range.size = xp_cursor_u64(&body);

	const uint64_t code = xp_cursor_u64(&body);
	const char *name = record->type == CODE_LOAD ? xp_cursor_string(&body) : NULL;

	if (body.overrun)
		return;
	const char **known = xp_map_get_or_add(&file->code_names, code, "[moved code]");

	if (name)
		*known = xp_arena_strdup(&file->names, name);
	range.name = *known;
	add_range(file, range);

	struct xp_dumped_code dumped = { .index = code };

	if (name && range.size < extent.size) {
		dumped.text = (struct xp_dump_extent){ extent.offset + extent.size - range.size,
						       range.size };
		dumped.lines = file->coming.lines;
		dumped.frames = file->coming.frames;
	}
	if (name)
		file->coming = (struct xp_dumped_code){ 0 };
	if (file->lists_code && file->code.count < file->ranges.count)
		xp_vec_push(&file->code, dumped);
}

/* These two return the size of what starts the bytes, or 0 if too little of it is there. */
static size_t take_header(struct xp_jit_file *file, struct xp_cursor bytes)
{
	struct dump_header header;

	xp_cursor_read(&bytes, &header, sizeof(header));
	if (bytes.overrun)
		return 0;
	file->damaged = header.magic != DUMP_MAGIC || header.size < sizeof(header);
	file->untimed = header.flags & DUMP_USES_PROCESSOR_COUNTER;
	file->elf_machine = (uint16_t)header.machine;
	file->from_v8 = header.reserved == V8_MARK;
	return header.size;
}

static size_t take_record(struct xp_jit_file *file, struct xp_cursor bytes, uint64_t offset)
{
	struct dump_record record;

	xp_cursor_read(&bytes, &record, sizeof(record));
	/* A runtime that writes through a mapping leaves zeros ahead. */
	if (bytes.overrun || !record.size)
		return 0;
	file->damaged = record.size < sizeof(record);

	const struct xp_cursor body =
		xp_cursor_part(&bytes, XP_MIN(record.size - sizeof(record), LONGEST_ENTRY));

	if (body.overrun)
		return 0;

	const struct xp_dump_extent extent = { offset + sizeof(record),
					       record.size - sizeof(record) };

	if (record.type == CODE_LOAD || record.type == CODE_MOVE)
		parse_record(file, &record, body, extent);
	else if (record.type == CODE_LINES)
		file->coming.lines = extent;
	else if (record.type == CODE_FRAMES)
		file->coming.frames = extent;
	return record.size;
}

/* Leaves nothing pending, and the position at the next record. False if it took none. */
static bool parse_records(struct xp_jit_file *file)
{
	struct xp_buf *bytes = &file->pending;
	const uint64_t origin = file->position - bytes->size;
	size_t at = 0;

	for (size_t size = 1; size && at < bytes->size && !file->damaged; at += size) {
		const struct xp_cursor rest = xp_cursor_over(bytes->data + at, bytes->size - at);

		size = origin + at ? take_record(file, rest, origin + at) : take_header(file, rest);
	}
	file->position = origin + at;
	xp_buf_resize(bytes, 0);
	return at;
}

static uint64_t hash_tail(const struct xp_jit_file *file)
{
	uint8_t tail[COMPARED_TAIL];
	const size_t size = XP_MIN(file->position, sizeof(tail));
	const ssize_t got = pread(file->fd, tail, size, (off_t)(file->position - size));
	uint64_t hash = 0;

	for (ssize_t i = 0; i < got; i++)
		hash = xp_hash_mix(hash + 1, tail[i]);
	return hash;
}

/* Some runtimes write the whole map again, and it may come out shorter, longer or as long. */
static bool was_rewritten(const struct xp_jit_file *map, const struct stat *status)
{
	if ((uint64_t)status->st_size == map->position &&
	    xp_timespec_ns(status->st_mtim) != map->modified_ns)
		return true;
	return (uint64_t)status->st_size < map->position || hash_tail(map) != map->tail_hash;
}

void xp_jit_file_read(struct xp_jit_file *file, bool ended)
{
	struct xp_buf *pending = &file->pending;
	struct stat status;

	if (!file->open || fstat(file->fd, &status))
		return;
	if (!file->is_dump && was_rewritten(file, &status)) {
		file->position = 0;
		xp_buf_resize(pending, 0);
	}
	while (!file->damaged && file->position < (uint64_t)status.st_size) {
		const size_t step = XP_MIN((uint64_t)status.st_size - file->position, READ_STEP);
		const ssize_t got =
			pread(file->fd, xp_buf_reserve(pending, step), step, (off_t)file->position);

		if (got <= 0)
			break;
		xp_buf_resize(pending, pending->size + (size_t)got);
		file->position += (size_t)got;
		if (!file->is_dump)
			parse_lines(file);
		else if (!parse_records(file))
			break;
	}
	if (!file->is_dump) {
		file->modified_ns = xp_timespec_ns(status.st_mtim);
		file->tail_hash = hash_tail(file);
	}
	if (ended && pending->size) {
		xp_buf_puts(pending, "\n");
		parse_lines(file);
	}
}

void xp_jitdump_read_extent(const struct xp_jit_file *dump, struct xp_dump_extent extent,
			    struct xp_buf *out)
{
	struct stat status;

	if (!fstat(dump->fd, &status) && extent.offset + extent.size <= (uint64_t)status.st_size &&
	    pread(dump->fd, xp_buf_reserve(out, extent.size), extent.size, (off_t)extent.offset) ==
		    (ssize_t)extent.size)
		xp_buf_resize(out, extent.size);
}
