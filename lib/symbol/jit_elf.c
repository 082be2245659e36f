#include "xperf/symbol/jit_elf.h"

#include <gelf.h>
#include <unistd.h>

#include "jit_dwarf.h"
#include "xperf/arch/arch.h"
#include "xperf/base/io.h"
#include "xperf/base/new_file.h"

enum {
	/* In the file and as linked: after the headers. */
	TEXT_OFFSET = 0x80,
	TEXT_SECTION = 1,
};

struct build_id_note {
	GElf_Nhdr header;
	char owner[4];
	uint8_t id[XP_BUILD_ID_MAX];
};

/* libelf reads all of these when it writes the file. */
struct object {
	Elf *elf;
	bool failed;
	struct xp_buf text, lines, frames;
	struct xp_jit_dwarf dwarf;
	struct build_id_note note;
	GElf_Sym symbols[2];
	struct xp_buf symbol_names, section_names;
	uint64_t size; /* of the file so far */
};

static void object_deinit(struct object *object)
{
	elf_end(object->elf);
	xp_buf_deinit(&object->text);
	xp_buf_deinit(&object->lines);
	xp_buf_deinit(&object->frames);
	xp_jit_dwarf_deinit(&object->dwarf);
	xp_buf_deinit(&object->symbol_names);
	xp_buf_deinit(&object->section_names);
}

/* Sections follow each other in the file. One that is loaded has its offset as its address. */
static Elf_Data *add_section(struct object *object, const char *name, GElf_Shdr header,
			     const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(object->elf);
	Elf_Data *data = elf_newdata(section);

	header.sh_name = (uint32_t)object->section_names.size;
	header.sh_type = header.sh_type ?: SHT_PROGBITS;
	header.sh_addralign = header.sh_addralign ?: 1;
	header.sh_offset = xp_align_up(object->size, header.sh_addralign);
	header.sh_addr = header.sh_flags & SHF_ALLOC ? header.sh_offset : 0;
	header.sh_size = size;
	object->size = header.sh_offset + size;
	xp_buf_append(&object->section_names, name, strlen(name) + 1);
	object->failed |= !data || !gelf_update_shdr(section, &header);
	if (data) {
		data->d_buf = (void *)bytes;
		data->d_size = size;
	}
	return data;
}

static void add_buffer(struct object *object, const char *name, const struct xp_buf *bytes)
{
	if (bytes->size)
		add_section(object, name, (GElf_Shdr){ 0 }, bytes->data, bytes->size);
}

/*
 * The table finds its code by lying right behind it, aligned to 8, and its index follows. Returns
 * how much of that lies in the process too.
 */
static uint64_t add_frames(struct object *object)
{
	struct xp_cursor record = xp_cursor_over(object->frames.data, object->frames.size);
	const uint64_t size = xp_cursor_u64(&record), index_size = xp_cursor_u64(&record);
	const uint64_t mapped = xp_cursor_u64(&record);
	const uint8_t *bytes = xp_cursor_bytes(&record, size);

	/* An empty table counts too: it makes perf go on by frame pointers. */
	if (record.overrun || !size || index_size > size)
		return 0;
	add_section(object, ".eh_frame", (GElf_Shdr){ .sh_flags = SHF_ALLOC, .sh_addralign = 8 },
		    bytes, size - index_size);
	add_section(object, ".eh_frame_hdr", (GElf_Shdr){ .sh_flags = SHF_ALLOC },
		    bytes + size - index_size, index_size);
	return XP_MIN(mapped, size);
}

/* A hash of all that the file is made from, so that a second run gives the same files. */
static struct xp_build_id add_build_id(struct object *object)
{
	const struct xp_buf *const parts[] = { &object->text, &object->symbol_names,
					       &object->dwarf.lines, &object->frames };
	uint64_t hashes[3] = { 1, 2, 3 };

	for (size_t part = 0; part < XP_ARRAY_SIZE(parts); part++)
		for (size_t at = 0; at < parts[part]->size; at++)
			for (size_t i = 0; i < XP_ARRAY_SIZE(hashes); i++)
				hashes[i] = xp_hash_mix(hashes[i] + i + at,
							(uint8_t)parts[part]->data[at]);
	object->note = (struct build_id_note){
		{ sizeof(object->note.owner), XP_BUILD_ID_MAX, NT_GNU_BUILD_ID }, .owner = "GNU"
	};
	memcpy(object->note.id, hashes, XP_BUILD_ID_MAX);
	add_section(object, ".note.gnu.build-id",
		    (GElf_Shdr){ .sh_type = SHT_NOTE, .sh_addralign = 4 }, &object->note,
		    sizeof(object->note));
	return xp_build_id_from_bytes(hashes, XP_BUILD_ID_MAX);
}

static void add_symbol(struct object *object)
{
	const size_t entry_size = gelf_fsize(object->elf, ELF_T_SYM, 1, EV_CURRENT);
	GElf_Sym symbol = { .st_name = 1,
			    .st_info = GELF_ST_INFO(STB_GLOBAL, STT_FUNC),
			    .st_shndx = TEXT_SECTION,
			    .st_value = TEXT_OFFSET,
			    .st_size = object->text.size };
	size_t names = 0;

	object->failed |= elf_getshdrnum(object->elf, &names);
	add_section(object, ".strtab", (GElf_Shdr){ .sh_type = SHT_STRTAB },
		    object->symbol_names.data, object->symbol_names.size);

	Elf_Data *data = add_section(object, ".symtab",
				     (GElf_Shdr){ .sh_type = SHT_SYMTAB,
						  .sh_link = (uint32_t)names,
						  .sh_info = 1,
						  .sh_addralign = 8,
						  .sh_entsize = entry_size },
				     object->symbols, XP_ARRAY_SIZE(object->symbols) * entry_size);

	if (data)
		data->d_type = ELF_T_SYM;
	object->failed |= !gelf_update_sym(data, 1, &symbol);
}

static bool finish(struct object *object, uint16_t machine, uint64_t loaded)
{
	static const char name[] = ".shstrtab";
	GElf_Phdr segment = { .p_type = PT_LOAD,
			      .p_flags = PF_R | PF_X,
			      .p_filesz = loaded,
			      .p_memsz = loaded,
			      .p_align = 8 };
	GElf_Ehdr header;
	size_t names = 0;

	object->failed |= elf_getshdrnum(object->elf, &names);

	/* The table holds its own name too, and may move when that is added. */
	Elf_Data *data = add_section(object, name, (GElf_Shdr){ .sh_type = SHT_STRTAB }, NULL,
				     object->section_names.size + sizeof(name));

	if (data)
		data->d_buf = object->section_names.data;
	if (object->failed || !gelf_newphdr(object->elf, 1) || !gelf_getehdr(object->elf, &header))
		return false;
	header.e_ident[EI_DATA] = ELFDATA2LSB;
	header.e_version = EV_CURRENT;
	header.e_type = ET_DYN;
	header.e_machine = machine;
	header.e_entry = TEXT_OFFSET;
	header.e_phoff = gelf_fsize(object->elf, ELF_T_EHDR, 1, EV_CURRENT);
	header.e_shoff = xp_align_up(object->size, 8);
	header.e_shstrndx = (uint16_t)names;
	elf_flagelf(object->elf, ELF_C_SET, ELF_F_LAYOUT);
	return gelf_update_ehdr(object->elf, &header) &&
	       gelf_update_phdr(object->elf, 0, &segment) &&
	       elf_update(object->elf, ELF_C_WRITE) >= 0;
}

static void add_lines(struct object *object, const struct xp_jit_function *function,
		      struct xp_jit_elf *out)
{
	const struct xp_cursor record = xp_cursor_over(object->lines.data, object->lines.size);

	out->lost_lines = record.left && !xp_jit_dwarf_make(function, record, &object->dwarf);
	add_buffer(object, ".debug_abbrev", &object->dwarf.abbreviations);
	add_buffer(object, ".debug_info", &object->dwarf.info);
	add_buffer(object, ".debug_line", &object->dwarf.lines);
	add_buffer(object, ".debug_aranges", &object->dwarf.ranges);
}

static bool write_object(struct object *object, const struct xp_jit_file *dump,
			 const struct xp_code_range *range, int fd, struct xp_jit_elf *out)
{
	const uint16_t machine = dump->elf_machine;
	const bool is_32 = xp_arch_of_elf(machine)->is_32_bit;
	const struct xp_jit_function function = { range, TEXT_OFFSET, is_32 ? 4 : 8,
						  dump->from_v8 };

	elf_version(EV_CURRENT);
	object->elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!gelf_newehdr(object->elf, is_32 ? ELFCLASS32 : ELFCLASS64))
		return false;
	xp_buf_repeat(&object->section_names, 0, 1);
	xp_buf_printf(&object->symbol_names, "%c%s%c", 0, range->name, 0);
	add_section(object, ".text",
		    (GElf_Shdr){ .sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addralign = 16 },
		    object->text.data, object->text.size);

	const uint64_t mapped_frames = add_frames(object);
	const uint64_t loaded = object->size;

	out->offset = TEXT_OFFSET;
	out->size = mapped_frames ? xp_align_up(range->size, 8) + mapped_frames : range->size;
	add_lines(object, &function, out);
	out->build_id = add_build_id(object);
	add_symbol(object);
	return finish(object, machine, loaded);
}

struct xp_error *xp_jit_elf_write(const struct xp_jit_file *dump, size_t index, const char *path,
				  struct xp_jit_elf *out)
{
	const struct xp_dumped_code *code = &dump->code.items[index];
	XP_AUTO_NEW_FILE struct xp_new_file file = { 0 };
	XP_AUTO(object_deinit) struct object object = { .size = TEXT_OFFSET };
	struct stat status = { 0 };

	*out = (struct xp_jit_elf){ 0 };
	if (!fstat(dump->fd, &status))
		xp_jitdump_read_extent(dump, code->text, &object.text);
	if (!object.text.size)
		return NULL;
	xp_jitdump_read_extent(dump, code->lines, &object.lines);
	xp_jitdump_read_extent(dump, code->frames, &object.frames);
	/* The code is as private as the dump. */
	XP_TRY(xp_new_file_open(&file, path, status.st_mode & ~(S_IWGRP | S_IWOTH)));
	if (!write_object(&object, dump, &dump->ranges.items[index], file.fd, out))
		return xp_error_new("cannot write %s: %s", path, elf_errmsg(-1));
	return xp_new_file_commit(&file);
}
