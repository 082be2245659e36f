/* Reads functions, lines, inlined calls and the sizes of frames from Go's table. */
#include "go_table.h"

enum {
	DEEPEST_INLINING = 256,
	LISTS_CHECKED = 8,
	/* Among a function's further tables, and among its data. */
	INLINE_INDEXES = 2,
	INLINED_CALLS = 3,
	/* Its flags. */
	TOP_FRAME = 1,
	WRITES_SP = 2,
};

struct function {
	uint64_t start;
	uint32_t room; /* up to the next one */
	const char *name;
	uint32_t frame_sizes, files, lines, inline_indexes; /* in `values`; 0 for none */
	uint32_t unit;
	uint32_t inlined_calls; /* from `function_data`; UINT32_MAX for none */
	uint8_t flags;
};

/* A value for each address of a function, stored as the changes from one run to the next. */
struct runs {
	struct xp_cursor bytes;
	uint64_t end; /* of the current run, from the function's start */
	uint32_t value;
};

/* All ones past the end, which is also how Go writes "none". */
static uint32_t u32_at(struct xp_cursor part, uint64_t index)
{
	return index < part.left / 4 ? xp_load_u32(part.at + 4 * index) : UINT32_MAX;
}

static const char *string_at(struct xp_cursor part, uint32_t offset)
{
	part = xp_cursor_from(part, offset);
	const char *text = xp_cursor_string(&part);

	return text[0] ? text : NULL;
}

static bool read_function(const struct xp_go_table *table, uint64_t index, struct function *out)
{
	const uint32_t start = u32_at(table->functions, 2 * index);
	const uint32_t end = u32_at(table->functions, 2 * index + 2);
	struct xp_cursor in =
		xp_cursor_from(table->functions, u32_at(table->functions, 2 * index + 1));

	*out = (struct function){ .start = table->text + start, .room = end - start };
	xp_cursor_u32(&in); /* the start again */
	out->name = string_at(table->names, xp_cursor_u32(&in));
	xp_cursor_u64(&in); /* the size of the arguments, and where deferred calls run */
	out->frame_sizes = xp_cursor_u32(&in);
	out->files = xp_cursor_u32(&in);
	out->lines = xp_cursor_u32(&in);
	const uint64_t table_count = xp_cursor_u32(&in);

	out->unit = xp_cursor_u32(&in);
	xp_cursor_bytes(&in, table->since_1_20 ? 5 : 1); /* the first line, and the kind */
	out->flags = xp_cursor_u8(&in);
	xp_cursor_u8(&in);
	const uint64_t data_count = xp_cursor_u8(&in);
	const struct xp_cursor tables = xp_cursor_part(&in, 4 * table_count);

	out->inline_indexes = table_count > INLINE_INDEXES ? u32_at(tables, INLINE_INDEXES) : 0;
	out->inlined_calls = u32_at(xp_cursor_part(&in, 4 * data_count), INLINED_CALLS);
	return !in.overrun && out->name && start < end;
}

static bool find_function(const struct xp_go_table *table, uint64_t address, struct function *out)
{
	uint64_t at = 0;

	for (uint64_t left = table->function_count; left > 1; left -= left / 2)
		if (u32_at(table->functions, 2 * (at + left / 2)) <= address - table->text)
			at += left / 2;
	return table->function_count && read_function(table, at, out) &&
	       address - out->start < out->room;
}

static uint32_t read_varint(struct xp_cursor *in)
{
	uint32_t value = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		const uint8_t byte = xp_cursor_u8(in);

		value |= (uint32_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

static struct runs runs_at(const struct xp_go_table *table, uint32_t offset)
{
	return (struct runs){ xp_cursor_from(table->values, offset ?: UINT64_MAX), 0, UINT32_MAX };
}

static bool next_run(const struct xp_go_table *table, struct runs *runs)
{
	const uint32_t change = read_varint(&runs->bytes);

	if (!change && runs->end)
		return false;
	const uint64_t length = read_varint(&runs->bytes);

	runs->value += change & 1 ? ~(change >> 1) : change >> 1;
	runs->end += length * table->quantum;
	return !runs->bytes.overrun;
}

/* Negative if there is none. */
static int32_t value_at(const struct xp_go_table *table, uint32_t offset, uint64_t into)
{
	for (struct runs runs = runs_at(table, offset); next_run(table, &runs);)
		if (into < runs.end)
			return (int32_t)runs.value;
	return -1;
}

/* Without the padding that follows it. */
static uint64_t size_of(const struct xp_go_table *table, const struct function *function)
{
	struct runs runs = runs_at(table, function->frame_sizes);

	/* The count keeps empty runs from being read again for every function. */
	for (uint32_t count = 0; count < function->room && runs.end < function->room; count++)
		if (!next_run(table, &runs))
			break;
	return runs.end ? XP_MIN(runs.end, (uint64_t)function->room) : function->room;
}

void xp_go_collect_functions(const struct xp_go_table *table, struct xp_candidates *candidates)
{
	struct function function;
	uint64_t end = 0, offset;

	for (uint32_t i = 0; i < table->function_count; i++) {
		if (!read_function(table, i, &function) || function.start < end ||
		    !xp_image_code_offset(table->image, function.start + function.room - 1,
					  &offset))
			continue;
		end = function.start + function.room;
		/* Before Go 1.21, only ELF symbols tell the instances of a generic function apart.
		 */
		xp_vec_push(candidates, { function.start, size_of(table, &function), function.name,
					  .rank = strstr(function.name, "[...]") ? 0 : UINT8_MAX });
	}
}

/* Gives the callee's name, and a place in the function that has the line of the call. */
static bool read_inlined_call(const struct xp_go_table *table, const struct function *function,
			      uint64_t index, uint32_t *name, uint32_t *call)
{
	const size_t size = table->since_1_20 ? 16 : 20, name_at = table->since_1_20 ? 1 : 3;
	uint32_t words[5];

	if (!table->function_data || function->inlined_calls == UINT32_MAX ||
	    xp_image_read(table->image,
			  table->function_data + function->inlined_calls + index * size, words,
			  size) != size)
		return false;
	*name = words[name_at];
	*call = words[name_at + 1];
	return *name < table->names.left && (!*name || !table->names.at[*name - 1]) &&
	       *call < function->room;
}

bool xp_go_inlined_calls_fit(const struct xp_go_table *table)
{
	struct function function;
	uint32_t name, call, checked = 0, names = 0;

	for (uint32_t i = 0; i < table->function_count && checked < LISTS_CHECKED; i++) {
		if (!read_function(table, i, &function) || function.inlined_calls == UINT32_MAX)
			continue;
		if (!read_inlined_call(table, &function, 0, &name, &call))
			return false;
		names |= name;
		checked++;
	}
	return names;
}

struct xp_source_frames xp_go_source(const struct xp_go_table *table, uint64_t address,
				     struct xp_arena *arena)
{
	struct xp_source_frame frames[DEEPEST_INLINING];
	struct function function;
	size_t count = 0;

	if (!find_function(table, address, &function) || !function.lines)
		return (struct xp_source_frames){ 0 };
	uint32_t into = address - function.start, name;

	for (bool inlined = true; inlined; count++) {
		const int32_t file = value_at(table, function.files, into);
		const int32_t line = value_at(table, function.lines, into);
		const int32_t index = value_at(table, function.inline_indexes, into);

		inlined = index >= 0 && count + 1 < DEEPEST_INLINING &&
			  read_inlined_call(table, &function, index, &name, &into);
		frames[count] = (struct xp_source_frame){
			inlined ? string_at(table->names, name) : function.name,
			file < 0 ? NULL
				 : string_at(table->files,
					     u32_at(table->units, (uint64_t)function.unit + file)),
			XP_MAX(line, 0),
		};
	}
	const size_t size = count * sizeof(*frames);

	return (struct xp_source_frames){ memcpy(xp_arena_alloc(arena, size), frames, size),
					  count };
}

bool xp_go_frame_at(const struct xp_go_table *table, uint64_t address, struct xp_go_frame *out)
{
	struct function function;

	if (!find_function(table, address, &function))
		return false;
	*out = (struct xp_go_frame){
		function.name, value_at(table, function.frame_sizes, address - function.start),
		function.flags & TOP_FRAME, function.flags & WRITES_SP
	};
	return out->size >= 0;
}
