#include "jit_code.h"

#include "jit_dwarf.h"
#include "xperf/arch/arch.h"

/* A dump is opened again for each function that is asked about: there may be very many dumps. */
struct dump {
	struct xp_binary_identity mapped;
	const struct xp_arch *arch;
	bool from_v8;
};

struct function {
	const struct dump *dump;
	struct xp_code_range range; /* as first loaded */
	struct xp_dumped_code parts;
	bool lines_read;
	struct xp_jit_lines lines;
};

struct placement {
	uint64_t offset;
	uint32_t function;
};

struct xp_dumped {
	pthread_mutex_t lock;
	struct xp_arena arena;
	const struct dump *latest;
	XP_VEC(struct function) functions;
	XP_MAP(uint64_t, uint32_t) by_index; /* in the latest dump, for its moves */
	XP_VEC(struct placement) placements;
	struct xp_address_ranges ranges;    /* of the placements */
	XP_MAP(uint64_t, uint32_t) entries; /* the placement loaded at each address, if only one */
	struct xp_strpool files;
	XP_MAP(uint64_t, const struct xp_source_frame *) frames; /* by function and line */
};

void xp_dumped_destroy(struct xp_dumped *dumped)
{
	if (!dumped)
		return;
	XP_VEC_FOREACH(function, &dumped->functions)
		xp_vec_deinit(&function->lines);
	xp_vec_deinit(&dumped->functions);
	xp_map_deinit(&dumped->by_index);
	xp_vec_deinit(&dumped->placements);
	xp_address_ranges_deinit(&dumped->ranges);
	xp_map_deinit(&dumped->entries);
	xp_strpool_deinit(&dumped->files);
	xp_map_deinit(&dumped->frames);
	xp_arena_deinit(&dumped->arena);
	pthread_mutex_destroy(&dumped->lock);
	free(dumped);
}

static void begin_dump(struct xp_dumped *dumped, const struct xp_binary_identity *mapped,
		       const struct xp_jit_file *file)
{
	struct dump *dump = xp_arena_alloc(&dumped->arena, sizeof(*dump));

	*dump = (struct dump){ *mapped, xp_arch_of_elf(file->elf_machine), file->from_v8 };
	dump->mapped.path = xp_arena_strdup(&dumped->arena, mapped->path);
	dumped->latest = dump;
	xp_map_deinit(&dumped->by_index);
	memset(&dumped->by_index, 0, sizeof(dumped->by_index));
}

void xp_binary_supply_code(struct xp_binary *binary, uint64_t offset,
			   const struct xp_binary_identity *mapped, const struct xp_jit_file *dump,
			   size_t index)
{
	const struct xp_dumped_code *parts = &dump->code.items[index];
	struct xp_code_range range = dump->ranges.items[index];
	struct xp_dumped *dumped = binary->dumped;

	if (!dumped) {
		dumped = XP_NEW(struct xp_dumped);
		pthread_mutex_init(&dumped->lock, NULL);
		binary->dumped = dumped;
	}
	pthread_mutex_lock(&dumped->lock);
	if (!dumped->latest || dumped->latest->mapped.inode != mapped->inode ||
	    strcmp(dumped->latest->mapped.path, mapped->path) != 0)
		begin_dump(dumped, mapped, dump);
	if (parts->text.size) {
		range.name = xp_arena_strdup(&dumped->arena, range.name);
		*xp_map_get(&dumped->by_index, parts->index) = (uint32_t)dumped->functions.count;
		xp_vec_push(&dumped->functions,
			    { .dump = dumped->latest, .range = range, .parts = *parts });
	}

	const uint32_t *function = xp_map_find(&dumped->by_index, parts->index);

	if (function && dumped->functions.items[*function].range.size == range.size) {
		xp_address_ranges_add(&dumped->ranges, offset, offset + range.size,
				      (uint32_t)dumped->placements.count);
		uint32_t *entry = xp_map_get_or_add(&dumped->entries, range.start,
						    (uint32_t)dumped->placements.count);

		if (*entry != dumped->placements.count)
			*entry = XP_NOT_FOUND;
		xp_vec_push(&dumped->placements, { offset, *function });
	}
	pthread_mutex_unlock(&dumped->lock);
}

/* NULL unless the symbol is that function's: an ambiguous address has neither lines nor code. */
static struct function *function_of(struct xp_dumped *dumped, const struct xp_symbol *symbol,
				    uint64_t offset, uint64_t *within)
{
	const uint32_t index = xp_address_ranges_find(&dumped->ranges, offset);

	if (!symbol || index == XP_NOT_FOUND)
		return NULL;

	const struct placement *placement = &dumped->placements.items[index];
	struct function *function = &dumped->functions.items[placement->function];

	*within = offset - placement->offset;
	return strcmp(function->range.name, symbol->linkage_name) ? NULL : function;
}

static struct xp_error *read_part(const struct xp_binary *binary, const struct function *function,
				  struct xp_dump_extent extent, struct xp_buf *out)
{
	XP_AUTO_JIT_FILE struct xp_jit_file file = { 0 };

	XP_TRY(xp_jitdump_open(binary->symbolizer, &function->dump->mapped, &file));
	xp_jitdump_read_extent(&file, extent, out);
	return out->size ? NULL : xp_error_new("%s is cut short", function->dump->mapped.path);
}

static void read_lines(const struct xp_binary *binary, struct function *function)
{
	XP_AUTO_BUF struct xp_buf record = { 0 };

	function->lines_read = true;
	if (function->parts.lines.size &&
	    xp_succeeded(read_part(binary, function, function->parts.lines, &record)) &&
	    !xp_jit_lines_read(&function->range, function->dump->from_v8,
			       xp_cursor_over(record.data, record.size), &binary->dumped->files,
			       &function->lines))
		function->lines.count = 0;
}

/* The last line that starts at or before the offset; the prologue counts as the first line. */
static uint32_t line_at(const struct xp_jit_lines *lines, uint64_t offset)
{
	size_t at = 0;

	for (size_t left = lines->count; left > 1; left -= left / 2)
		at += lines->items[at + left / 2].offset <= offset ? left / 2 : 0;
	return (uint32_t)at;
}

static const struct xp_source_frame *frame_of(struct xp_dumped *dumped,
					      const struct function *function, uint32_t index)
{
	const struct xp_jit_line *line = &function->lines.items[index];
	const uint64_t key = xp_pack32((uint32_t)(function - dumped->functions.items), index);
	const struct xp_source_frame **known = xp_map_get(&dumped->frames, key);

	if (!*known) {
		struct xp_source_frame *frame = xp_arena_alloc(&dumped->arena, sizeof(*frame));

		*frame = (struct xp_source_frame){ .function = function->range.name,
						   .file = xp_strpool_text(&dumped->files,
									   line->file),
						   .line = line->number };
		*known = frame;
	}
	return *known;
}

struct xp_source_frames xp_dumped_source(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_symbol *symbol = xp_binary_symbol(binary, offset);
	struct xp_dumped *dumped = binary->dumped;
	struct xp_source_frames source = { 0 };
	uint64_t within;

	pthread_mutex_lock(&dumped->lock);
	struct function *function = function_of(dumped, symbol, offset, &within);

	if (function && !function->lines_read)
		read_lines(binary, function);
	if (function && function->lines.count)
		source = (struct xp_source_frames){
			frame_of(dumped, function, line_at(&function->lines, within)), 1
		};
	pthread_mutex_unlock(&dumped->lock);
	return source;
}

struct xp_error *xp_dumped_code(struct xp_binary *binary, const struct xp_symbol *symbol,
				struct xp_code *out)
{
	struct xp_dumped *dumped = binary->dumped;
	struct xp_error *error;
	uint64_t within;

	pthread_mutex_lock(&dumped->lock);
	const struct function *function = function_of(dumped, symbol, symbol->start, &within);

	if (function && symbol->size <= function->range.size - within) {
		const struct xp_dump_extent text = { function->parts.text.offset + within,
						     symbol->size };

		error = read_part(binary, function, text, &out->bytes);
		out->arch = function->dump->arch;
	} else {
		error = xp_error_new("the jitdump does not tell which code lay there");
	}
	pthread_mutex_unlock(&dumped->lock);
	return error;
}

uint64_t xp_dumped_address(struct xp_binary *binary, uint64_t offset)
{
	const struct xp_symbol *symbol = xp_binary_symbol(binary, offset);
	struct xp_dumped *dumped = binary->dumped;
	uint64_t within;

	pthread_mutex_lock(&dumped->lock);
	const struct function *function = function_of(dumped, symbol, offset, &within);
	const uint64_t address = function ? function->range.start + within : offset;

	pthread_mutex_unlock(&dumped->lock);
	return address;
}

uint64_t xp_binary_dumped_entry(struct xp_binary *binary, uint64_t address)
{
	struct xp_dumped *dumped = binary->dumped;

	if (!dumped)
		return UINT64_MAX;
	pthread_mutex_lock(&dumped->lock);
	const uint32_t *entry = xp_map_find(&dumped->entries, address);
	const uint64_t offset = entry && *entry != XP_NOT_FOUND
					? dumped->placements.items[*entry].offset
					: UINT64_MAX;

	pthread_mutex_unlock(&dumped->lock);
	return offset;
}
