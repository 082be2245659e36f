/*
 * Finds Go's table in an image. It need not have a section, and its header does not say where the
 * code is. The runtime's "module data" does, and begins with the address of the header.
 */
#include "go_table.h"

#include "search.h"
#include "xperf/symbol/go.h"

enum {
	MAGIC_1_18 = 0xfff0, /* the low half; the other is all ones */
	MAGIC_1_20 = 0xfff1,
	LARGEST_TABLE = 1 << 30,
	MOST_HEADERS = 16,
	CHUNK_SIZE = 1 << 16,
	HEADER_WORDS = 8,
	HEADER_SIZE = 8 + HEADER_WORDS * 8,
};

/* The words of the header, and those of the module data. */
enum {
	FUNCTION_COUNT = 0,
	NAMES = 3,
	UNITS,
	FILES,
	VALUES,
	FUNCTIONS
};
enum {
	MODULE_HEADER = 0,
	MODULE_NAMES = 1,
	MODULE_FUNCTIONS_SIZE = 14,
	MODULE_CODE_END = 21,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS = 48,
};

struct search {
	const struct xp_image *image;
	uint8_t word_size;
	unsigned int headers_tried;
	uint64_t address; /* of the header */
	uint64_t header[HEADER_WORDS], module[MODULE_WORDS];
	struct xp_go_table *table;
};

static uint64_t word_at(const struct search *search, const uint8_t *bytes, size_t index)
{
	return search->word_size == 8 ? xp_load_u64(bytes + 8 * index)
				      : xp_load_u32(bytes + 4 * index);
}

/* Until `accept` takes a place whose first 32 bits are the value, apart from the ignored ones. */
static bool scan(struct search *search, uint32_t value, uint32_t ignored, bool backwards,
		 bool (*accept)(struct search *, uint64_t address))
{
	const struct xp_image *image = search->image;
	XP_AUTO_FREE uint8_t *chunk = XP_NEW_ARRAY(uint8_t, CHUNK_SIZE);

	for (size_t i = 0; i < image->segments.count; i++) {
		const struct xp_segment *segment =
			&image->segments.items[backwards ? image->segments.count - 1 - i : i];

		for (uint64_t done = 0; done < segment->size; done += CHUNK_SIZE) {
			const uint64_t start = (segment->address + done + 3) & ~UINT64_C(3);
			const size_t size = xp_image_read(image, start, chunk, CHUNK_SIZE);

			for (size_t at = 0; at + 4 <= size; at += 4)
				if (!((xp_load_u32(chunk + at) ^ value) & ~ignored) &&
				    accept(search, start + at))
					return true;
			if (size < CHUNK_SIZE)
				break;
		}
	}
	return false;
}

static bool is_module(const struct search *search)
{
	return search->module[MODULE_HEADER] == search->address &&
	       search->module[MODULE_NAMES] == search->address + search->header[NAMES];
}

static bool read_module(struct search *search, uint64_t address)
{
	uint8_t bytes[MODULE_WORDS * 8] = { 0 };

	xp_image_read(search->image, address, bytes, sizeof(bytes));
	for (size_t i = 0; i < MODULE_WORDS; i++)
		search->module[i] = word_at(search, bytes, i);
	return is_module(search);
}

/* Some linkers, such as lld, put addresses only in the relocations. */
static bool read_relocated_module(struct search *search)
{
	Elf_Data *relocations = xp_section_data(xp_image_section(search->image, ".rela.dyn"));
	uint64_t start = 0;
	GElf_Rela each;

	for (int i = 0; !start && gelf_getrela(relocations, i, &each); i++)
		if ((uint64_t)each.r_addend == search->address)
			start = each.r_offset;
	if (!start)
		return false;
	read_module(search, start);
	for (int i = 0; gelf_getrela(relocations, i, &each); i++) {
		const uint64_t index = (each.r_offset - start) / search->word_size;

		if (index < MODULE_WORDS)
			search->module[index] = each.r_addend;
	}
	return is_module(search);
}

static struct xp_cursor part_of(const struct search *search, const uint8_t *bytes, size_t part)
{
	return xp_cursor_over(bytes + search->header[part],
			      part == FUNCTIONS ? search->module[MODULE_FUNCTIONS_SIZE]
						: search->header[part + 1] - search->header[part]);
}

/* Fields have been added before it without a new magic number. */
static void find_function_data(const struct search *search, struct xp_go_table *table)
{
	for (size_t i = table->since_1_20 ? MODULE_FUNCTION_DATA_1_20 : MODULE_FUNCTION_DATA_1_18;
	     i < MODULE_WORDS; i++) {
		table->function_data = search->module[i];
		if (xp_go_inlined_calls_fit(table))
			return;
	}
	table->function_data = 0;
}

static struct xp_go_table *copy_table(const struct search *search, const uint8_t *head)
{
	const uint64_t count = search->header[FUNCTION_COUNT];
	const uint64_t functions_size = search->module[MODULE_FUNCTIONS_SIZE];
	const uint64_t size = search->header[FUNCTIONS] + functions_size;
	uint8_t last;

	if (functions_size > LARGEST_TABLE || size > LARGEST_TABLE || count >= functions_size / 8 ||
	    !xp_image_read(search->image, search->address + size - 1, &last, 1))
		return NULL;
	XP_AUTO_FREE uint8_t *bytes = xp_try_alloc(size);

	if (!bytes || xp_image_read(search->image, search->address, bytes, size) != size)
		return NULL;
	/* Otherwise the linker has moved parts of the code apart, and names would be wrong. */
	if (search->module[MODULE_TEXT] +
		    xp_load_u32(bytes + search->header[FUNCTIONS] + 8 * count) !=
	    search->module[MODULE_CODE_END])
		return NULL;
	struct xp_go_table *table = XP_NEW(struct xp_go_table);

	*table = (struct xp_go_table){
		.image = search->image,
		.names = part_of(search, bytes, NAMES),
		.units = part_of(search, bytes, UNITS),
		.files = part_of(search, bytes, FILES),
		.values = part_of(search, bytes, VALUES),
		.functions = part_of(search, bytes, FUNCTIONS),
		.function_count = count,
		.word_size = search->word_size,
		.quantum = head[6],
		.since_1_20 = (uint16_t)xp_load_u32(head) == MAGIC_1_20,
		.text = search->module[MODULE_TEXT],
	};
	table->bytes = XP_TAKE(bytes);
	find_function_data(search, table);
	return table;
}

/* True when the search is over. A program may embed others, whose tables have no module here. */
static bool try_header(struct search *search, uint64_t address)
{
	uint8_t head[HEADER_SIZE] = { 0 };

	xp_image_read(search->image, address, head, sizeof(head));
	if ((xp_load_u32(head) | 1) != (0xffff0000 | MAGIC_1_20) || head[4] || head[5] ||
	    !head[6] || head[6] > 4 || head[7] != search->word_size)
		return false;
	search->address = address;
	for (size_t i = 0; i < HEADER_WORDS; i++) {
		search->header[i] = word_at(search, head + 8, i);
		if (i > NAMES && (search->header[i] < search->header[i - 1] ||
				  search->header[i] > LARGEST_TABLE))
			return false;
	}
	if (scan(search, (uint32_t)address, 0, true, read_module) || read_relocated_module(search))
		search->table = copy_table(search, head);
	return search->table || ++search->headers_tried == MOST_HEADERS;
}

bool xp_image_has_go_sections(const struct xp_image *image)
{
	static const char *const sections[] = { ".gopclntab", ".data.rel.ro.gopclntab",
						".go.buildinfo", ".note.go.buildid" };

	for (size_t i = 0; i < XP_ARRAY_SIZE(sections); i++)
		if (xp_image_section(image, sections[i]))
			return true;
	return false;
}

/* llvm-strip 14 garbles the names of Go's sections. */
static bool has_go_note(const struct xp_image *image)
{
	GElf_Shdr header;
	char owner[3];

	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_NOTE &&
		    xp_image_read(image, header.sh_addr + sizeof(GElf_Nhdr), owner,
				  sizeof(owner)) == sizeof(owner) &&
		    !memcmp(owner, "Go", sizeof(owner)))
			return true;
	return false;
}

static bool may_be_go(const struct xp_image *image)
{
	return image->has_made_up_sections || xp_image_has_go_sections(image) || has_go_note(image);
}

bool xp_file_may_be_go(const char *path)
{
	XP_AUTO_IMAGE struct xp_image *image = NULL;

	return xp_succeeded(xp_image_open_unmapped(path, &image)) && may_be_go(image);
}

bool xp_binary_peek_go(const struct xp_binary *binary, bool *is_go)
{
	XP_AUTO_FREE char *recorded = xp_recorded_path(binary);
	XP_AUTO_FREE char *path =
		xp_format("%s%s", xp_symbolizer_root(binary->symbolizer), recorded);
	XP_AUTO_IMAGE struct xp_image *image = NULL;

	if (!xp_succeeded(xp_image_open_unmapped(path, &image)))
		return false;
	*is_go = may_be_go(image);
	return true;
}

struct xp_go_table *xp_go_table_find(const struct xp_image *image)
{
	struct search search = {
		.image = image,
		.word_size = image->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4,
	};
	GElf_Shdr header;

	if (gelf_getshdr(xp_image_section(image, ".gopclntab"), &header) &&
	    try_header(&search, header.sh_addr))
		return search.table;
	if (may_be_go(image))
		scan(&search, 0xffff0000 | MAGIC_1_18, MAGIC_1_18 ^ MAGIC_1_20, false, try_header);
	return search.table;
}

void xp_go_table_destroy(struct xp_go_table *table)
{
	if (table)
		free(table->bytes);
	free(table);
}
