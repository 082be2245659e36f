#include "elf_symbols.h"

#include <limits.h>

enum {
	HIDDEN_VERSION = 0x8000
};

XP_VEC_TYPE(section_headers, GElf_Shdr);

bool xp_symtab_init(struct xp_symtab *table, const struct xp_image *image, Elf_Scn *section)
{
	GElf_Shdr header;

	*table = (struct xp_symtab){ 0 };
	if (!section || !gelf_getshdr(section, &header))
		return false;
	const struct xp_cursor names = xp_section_bytes(elf_getscn(image->elf, header.sh_link));
	const uint8_t *last = memrchr(names.at, 0, names.left);

	if (last)
		*table = (struct xp_symtab){ xp_section_data(section), (const char *)names.at,
					     last + 1 - names.at };
	return table->entries != NULL;
}

const char *xp_symtab_entry(const struct xp_symtab *table, size_t index, GElf_Sym *out)
{
	if (!table->entries || index > INT_MAX || !gelf_getsym(table->entries, index, out))
		return NULL;
	return out->st_name < table->names_size ? table->names + out->st_name : "";
}

static bool is_wanted(const GElf_Sym *symbol, const char *name, const GElf_Shdr *section,
		      enum xp_symbol_class wanted)
{
	const int type = GELF_ST_TYPE(symbol->st_info);

	if (!(section->sh_flags & SHF_ALLOC) || !symbol->st_name)
		return false;
	if (wanted == XP_VARIABLES)
		return type == STT_OBJECT && symbol->st_size;
	if (type != STT_NOTYPE)
		return type == STT_FUNC || type == STT_GNU_IFUNC;
	/* Hand-written code. Arm's $x and $d, and the assembler's own labels, name nothing. */
	return (section->sh_flags & SHF_EXECINSTR) && name[0] && name[0] != '$' &&
	       strncmp(name, ".L", 2) != 0;
}

/* Sized before not, then typed, then global before local before weak. */
static uint8_t rank_of(const GElf_Sym *symbol)
{
	const int binding = GELF_ST_BIND(symbol->st_info);

	return (symbol->st_size != 0) << 3 | (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE) << 2 |
	       (binding != STB_WEAK) << 1 | (binding == STB_GLOBAL);
}

/* Of made-up sections, those of whole segments come last. */
static size_t section_around(const struct section_headers *sections, uint64_t address)
{
	size_t index = sections->count - 1;

	while (index && address - sections->items[index].sh_addr >= sections->items[index].sh_size)
		index--;
	return index;
}

static void collect_table(const struct xp_image *image, const struct section_headers *sections,
			  size_t table_index, enum xp_symbol_class wanted,
			  struct xp_candidates *candidates)
{
	/* Only a full table shows that nothing lies between a label and the next symbol. */
	const bool full = sections->items[table_index].sh_type == SHT_SYMTAB;
	Elf_Data *versions = full ? NULL : xp_section_data(xp_image_section(image, ".gnu.version"));
	struct xp_symtab table;
	GElf_Sym symbol;
	const char *name;

	if (!xp_symtab_init(&table, image, elf_getscn(image->elf, table_index)))
		return;
	xp_vec_reserve(candidates, candidates->count + table.entries->d_size / sizeof(symbol));
	for (size_t i = 0; (name = xp_symtab_entry(&table, i, &symbol)); i++) {
		if (image->has_made_up_sections && symbol.st_shndx &&
		    symbol.st_shndx < SHN_LORESERVE)
			symbol.st_shndx = section_around(sections, symbol.st_value);
		if (symbol.st_shndx >= sections->count || symbol.st_shndx >= SHN_LORESERVE)
			continue;
		const GElf_Shdr *section = &sections->items[symbol.st_shndx];
		const uint64_t mode_bits = wanted == XP_FUNCTIONS ? image->arch->mode_bits : 0;
		const uint64_t start = symbol.st_value & ~mode_bits;
		const uint64_t into = start - section->sh_addr;

		if (into >= section->sh_size || !is_wanted(&symbol, name, section, wanted))
			continue;
		const uint32_t room = full ? XP_MIN(section->sh_size - into, UINT32_MAX) : 0;
		GElf_Versym version = 0;

		if (versions)
			gelf_getversym(versions, i, &version);
		xp_vec_push(candidates, { start, symbol.st_size, name, room, rank_of(&symbol),
					  GELF_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC,
					  version & HIDDEN_VERSION });
	}
}

/* The kernel puts a module's first section of code at its start. The rest depends on the loader. */
static void keep_first_code_section(struct section_headers *sections)
{
	bool found = false;

	XP_VEC_FOREACH(section, sections) {
		if (!found && (section->sh_flags & SHF_EXECINSTR))
			found = true;
		else
			section->sh_flags = 0;
	}
}

void xp_collect_symbols(const struct xp_image *image, enum xp_symbol_class wanted,
			struct xp_candidates *candidates)
{
	static const uint32_t types[] = { SHT_SYMTAB, SHT_DYNSYM };
	XP_AUTO_VEC struct section_headers sections = { 0 };
	GElf_Shdr header;

	while (gelf_getshdr(elf_getscn(image->elf, sections.count), &header))
		xp_vec_push(&sections, header);
	if (image->header.e_type == ET_REL)
		keep_first_code_section(&sections);
	for (size_t type = 0; type < XP_ARRAY_SIZE(types); type++)
		for (size_t i = 0; i < sections.count; i++)
			if (sections.items[i].sh_type == types[type])
				collect_table(image, &sections, i, wanted, candidates);
}
