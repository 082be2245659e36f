/*
 * The loader needs no section headers, so a file that runs may have none, or nonsense. They are
 * made anew from its program headers, and the rest of the module reads it like any other file.
 */
#include "sections.h"

#include <dwarf.h>

enum {
	MOST_SEGMENTS = 64,
	/* Those of the dynamic section's tags that are small numbers, and then two that are not. */
	GNU_HASH = DT_NUM,
	VERSIONS,
	TAG_COUNT,
	/* They come first, so that others can link to them. */
	NAMES_INDEX = 1,
	STRINGS_INDEX,
	SYMBOLS_INDEX,
};

struct builder {
	Elf *elf;
	struct xp_cursor file;
	XP_VEC(GElf_Phdr) loads;
	uint64_t tags[TAG_COUNT];
	XP_VEC(GElf_Shdr) sections;
	struct xp_buf names;
};

void xp_elf_set_sections(void *bytes, uint64_t offset, uint16_t count)
{
	Elf32_Ehdr *narrow = bytes;
	Elf64_Ehdr *wide = bytes;

	if (narrow->e_ident[EI_CLASS] == ELFCLASS32) {
		narrow->e_shoff = offset;
		narrow->e_shnum = count;
		narrow->e_shentsize = sizeof(Elf32_Shdr);
		narrow->e_shstrndx = count ? NAMES_INDEX : 0;
	} else {
		wide->e_shoff = offset;
		wide->e_shnum = count;
		wide->e_shentsize = sizeof(Elf64_Shdr);
		wide->e_shstrndx = count ? NAMES_INDEX : 0;
	}
}

static bool lies_as_loaded(const struct xp_image *image, const GElf_Shdr *header)
{
	XP_VEC_FOREACH(segment, &image->segments)
		if (header->sh_addr - segment->address < segment->size)
			return header->sh_offset - segment->offset ==
			       header->sh_addr - segment->address;
	return false;
}

static bool has_names(const struct xp_image *image, const GElf_Shdr *table)
{
	GElf_Shdr names;

	return gelf_getshdr(elf_getscn(image->elf, table->sh_link), &names) &&
	       names.sh_type == SHT_STRTAB &&
	       (table->sh_type == SHT_SYMTAB || lies_as_loaded(image, &names));
}

bool xp_image_lacks_sections(const struct xp_image *image)
{
	bool runs = false, code = false, symbols = false, dynamic_symbols = false, named = false;
	GElf_Shdr header;
	size_t names = 0;

	XP_VEC_FOREACH(segment, &image->segments)
		runs |= segment->executable;
	if (!runs || (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN))
		return false;
	elf_getshdrstrndx(image->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
		if (!gelf_getshdr(section, &header))
			continue;
		if (header.sh_flags & SHF_EXECINSTR) {
			/* A debug file keeps the headers of the code that it lacks. */
			if (header.sh_type == SHT_NOBITS)
				return false;
			code |= header.sh_type == SHT_PROGBITS && lies_as_loaded(image, &header);
			named |= header.sh_name && elf_strptr(image->elf, names, header.sh_name);
		}
		symbols |= header.sh_type == SHT_SYMTAB && has_names(image, &header);
		dynamic_symbols |= header.sh_type == SHT_DYNSYM && has_names(image, &header) &&
				   lies_as_loaded(image, &header);
	}
	/* A full table of symbols is worth more than all that could be made anew. */
	return !code || (!symbols && (!named || (image->is_dynamic && !dynamic_symbols)));
}

/* As far as its segment and the file go. */
static struct xp_cursor bytes_at(const struct builder *builder, uint64_t address)
{
	XP_VEC_FOREACH(load, &builder->loads) {
		const uint64_t into = address - load->p_vaddr, offset = load->p_offset + into;

		if (into < load->p_filesz && offset < builder->file.left)
			return xp_cursor_over(
				builder->file.at + offset,
				XP_MIN(load->p_filesz - into, builder->file.left - offset));
	}
	return xp_cursor_over(builder->file.at, 0);
}

/* Its size is cut to what is there. One of the first few keeps its place even if it is empty. */
static void add_section(struct builder *builder, const char *name, GElf_Shdr header)
{
	const struct xp_cursor bytes = bytes_at(builder, header.sh_addr);

	header.sh_name = builder->names.size;
	header.sh_flags |= SHF_ALLOC;
	header.sh_offset = bytes.at - builder->file.at;
	if (header.sh_type != SHT_NOBITS)
		header.sh_size = XP_MIN(header.sh_size, bytes.left);
	if (header.sh_entsize)
		header.sh_size -= header.sh_size % header.sh_entsize;
	if (!header.sh_size && builder->sections.count > SYMBOLS_INDEX)
		return;
	xp_buf_append(&builder->names, name, strlen(name) + 1);
	xp_vec_push(&builder->sections, header);
}

/* For a table whose address is a tag of the dynamic section. */
static void add_table(struct builder *builder, const char *name, int tag, uint32_t type,
		      uint64_t size, Elf_Type entry)
{
	add_section(builder, name,
		    (GElf_Shdr){ .sh_type = type,
				 .sh_addr = builder->tags[tag],
				 .sh_size = builder->tags[tag] ? size : 0,
				 .sh_link = type == SHT_DYNSYM ? STRINGS_INDEX : SYMBOLS_INDEX,
				 .sh_entsize = gelf_fsize(builder->elf, entry, 1, EV_CURRENT) });
}

static void read_tags(struct builder *builder, const GElf_Phdr *segment)
{
	struct xp_cursor in = bytes_at(builder, segment->p_vaddr);
	const bool wide = gelf_getclass(builder->elf) == ELFCLASS64;

	for (uint64_t tag; (tag = wide ? xp_cursor_u64(&in) : xp_cursor_u32(&in));) {
		const uint64_t value = wide ? xp_cursor_u64(&in) : xp_cursor_u32(&in);

		if (tag < DT_NUM)
			builder->tags[tag] = value;
		else if (tag == DT_GNU_HASH || tag == DT_VERSYM)
			builder->tags[tag == DT_VERSYM ? VERSIONS : GNU_HASH] = value;
	}
}

/* No tag has it. A GNU hash table leaves out the first symbols, and its last chain ends the rest.
 */
static uint64_t count_symbols(const struct builder *builder)
{
	const uint64_t table = builder->tags[DT_HASH] ?: builder->tags[GNU_HASH];
	struct xp_cursor in = bytes_at(builder, table);
	const uint32_t buckets = xp_cursor_u32(&in), second = xp_cursor_u32(&in);
	uint64_t last = 0;

	if (!table || builder->tags[DT_HASH])
		return table ? second : 0;
	const uint32_t filter_words = xp_cursor_u32(&in);

	xp_cursor_u32(&in);
	xp_cursor_array(&in, filter_words, gelf_fsize(builder->elf, ELF_T_ADDR, 1, EV_CURRENT));
	for (uint32_t i = 0; i < buckets && in.left && !in.overrun; i++) {
		const uint32_t first = xp_cursor_u32(&in);

		last = XP_MAX(last, first);
	}
	if (last < second)
		return second;
	xp_cursor_array(&in, last - second, sizeof(uint32_t));
	while (!(xp_cursor_u32(&in) & 1) && !in.overrun)
		last++;
	return last + 1;
}

/* Where nothing is exported, a GNU hash table does not even count what is imported. */
static uint64_t count_imports(const struct builder *builder, int tag, int size_tag, bool addends)
{
	const bool wide = gelf_getclass(builder->elf) == ELFCLASS64;
	const size_t size =
		gelf_fsize(builder->elf, addends ? ELF_T_RELA : ELF_T_REL, 1, EV_CURRENT);
	struct xp_cursor in = bytes_at(builder, builder->tags[tag]);
	uint64_t count = 0;

	in.left = XP_MIN(in.left, builder->tags[size_tag]);
	for (const uint8_t *entry; (entry = xp_cursor_bytes(&in, size));) {
		const uint64_t symbol = wide ? ELF64_R_SYM(xp_load_u64(entry + sizeof(Elf64_Addr)))
					     : ELF32_R_SYM(xp_load_u32(entry + sizeof(Elf32_Addr)));

		count = XP_MAX(count, symbol + 1);
	}
	return count;
}

static void add_dynamic_tables(struct builder *builder)
{
	const uint64_t *tags = builder->tags;
	const struct {
		const char *name;
		int tag, size_tag;
		bool addends;
	} relocations[] = { { ".rela.dyn", DT_RELA, DT_RELASZ, true },
			    { ".rel.dyn", DT_REL, DT_RELSZ, false },
			    { ".rel.plt", DT_JMPREL, DT_PLTRELSZ, tags[DT_PLTREL] == DT_RELA } };
	uint64_t count = count_symbols(builder);

	for (size_t i = 0; i < XP_ARRAY_SIZE(relocations); i++) {
		const uint64_t imports =
			count_imports(builder, relocations[i].tag, relocations[i].size_tag,
				      relocations[i].addends);

		count = XP_MAX(count, imports);
	}
	add_table(builder, ".dynstr", DT_STRTAB, SHT_STRTAB, tags[DT_STRSZ], ELF_T_BYTE);
	add_table(builder, ".dynsym", DT_SYMTAB, SHT_DYNSYM,
		  gelf_fsize(builder->elf, ELF_T_SYM, count, EV_CURRENT), ELF_T_SYM);
	add_table(builder, ".gnu.version", VERSIONS, SHT_GNU_versym, count * sizeof(GElf_Versym),
		  ELF_T_HALF);
	add_table(builder, ".got.plt", DT_PLTGOT, SHT_PROGBITS, 1, ELF_T_BYTE);
	for (size_t i = 0; i < XP_ARRAY_SIZE(relocations); i++)
		add_table(builder, relocations[i].name, relocations[i].tag,
			  relocations[i].addends ? SHT_RELA : SHT_REL,
			  tags[relocations[i].size_tag],
			  relocations[i].addends ? ELF_T_RELA : ELF_T_REL);
}

/* With another encoding than the one that all linkers use, libdw goes by the segment itself. */
static void add_frame_tables(struct builder *builder, const GElf_Phdr *segment)
{
	struct xp_cursor header = bytes_at(builder, segment->p_vaddr);

	if ((xp_cursor_u32(&header) >> 8 & UINT8_MAX) != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return;
	const uint64_t start =
		segment->p_vaddr + sizeof(uint32_t) + (int32_t)xp_cursor_u32(&header);
	struct xp_cursor entries = bytes_at(builder, start);
	uint64_t size = 0;

	for (uint32_t length;
	     (length = xp_cursor_u32(&entries)) && xp_cursor_bytes(&entries, length);)
		size += sizeof(length) + length;
	add_section(builder, ".eh_frame_hdr",
		    (GElf_Shdr){ .sh_type = SHT_PROGBITS,
				 .sh_addr = segment->p_vaddr,
				 .sh_size = segment->p_filesz });
	add_section(builder, ".eh_frame",
		    (GElf_Shdr){ .sh_type = SHT_PROGBITS, .sh_addr = start, .sh_size = size });
}

static void add_sections(struct builder *builder)
{
	GElf_Phdr segment, dynamic = { 0 }, frames = { 0 };

	for (int i = 0; i < MOST_SEGMENTS && gelf_getphdr(builder->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			xp_vec_push(&builder->loads, segment);
		else if (segment.p_type == PT_DYNAMIC)
			dynamic = segment;
		else if (segment.p_type == PT_GNU_EH_FRAME)
			frames = segment;
	}
	if (dynamic.p_type)
		read_tags(builder, &dynamic);
	add_dynamic_tables(builder);
	if (frames.p_type)
		add_frame_tables(builder, &frames);
	XP_VEC_FOREACH(load, &builder->loads) {
		const bool code = load->p_flags & PF_X;

		add_section(builder, code ? ".text" : ".bss",
			    (GElf_Shdr){ .sh_type = code ? SHT_PROGBITS : SHT_NOBITS,
					 .sh_flags = code ? SHF_EXECINSTR : 0,
					 .sh_addr = load->p_vaddr,
					 .sh_size = load->p_memsz });
	}
}

static void encode(const struct builder *builder, const GElf_Shdr *wide, struct xp_buf *out)
{
	const Elf32_Shdr narrow = { wide->sh_name,
				    wide->sh_type,
				    wide->sh_flags,
				    wide->sh_addr,
				    wide->sh_offset,
				    wide->sh_size,
				    wide->sh_link,
				    0,
				    0,
				    wide->sh_entsize };

	if (gelf_getclass(builder->elf) == ELFCLASS64)
		xp_buf_append(out, wide, sizeof(*wide));
	else
		xp_buf_append(out, &narrow, sizeof(narrow));
}

uint16_t xp_make_sections(Elf *elf, struct xp_cursor file, uint64_t offset, struct xp_buf *out)
{
	struct builder builder = { .elf = elf, .file = file };

	xp_buf_append(&builder.names, "", 1);
	xp_vec_push(&builder.sections, { 0 });
	xp_vec_push(&builder.sections, { .sh_type = SHT_STRTAB });
	add_sections(&builder);

	const uint16_t count = builder.sections.count;

	builder.sections.items[NAMES_INDEX].sh_offset =
		offset + gelf_fsize(elf, ELF_T_SHDR, count, EV_CURRENT);
	builder.sections.items[NAMES_INDEX].sh_size = builder.names.size;
	XP_VEC_FOREACH(section, &builder.sections)
		encode(&builder, section, out);
	xp_buf_append(out, builder.names.data, builder.names.size);
	xp_buf_deinit(&builder.names);
	xp_vec_deinit(&builder.sections);
	xp_vec_deinit(&builder.loads);
	return count;
}
