/*
 * Linkers order and size PLT stubs as they please, so each stub is decoded: it jumps through a slot
 * of the global offset table, and that slot's relocation has the name.
 */
#include "elf_symbols.h"

#include "xperf/base/map.h"

enum {
	STUB_ALIGNMENT = 16,
	SHORTEST_STUB = 8
};

struct target {
	const char *name;
	bool only_for_stubs; /* other code does not jump through its slot */
};

struct plt {
	const struct xp_image *image;
	const struct xp_symbol_table *functions;
	struct xp_arena *names;
	struct xp_candidates *candidates;
	XP_MAP(uint64_t, struct target) targets; /* by slot */
};

static void add_stub(struct plt *plt, const struct xp_plt_stub *stub)
{
	const struct target *target = xp_map_find(&plt->targets, stub->slot);
	uint64_t offset;

	if (!target || !xp_image_code_offset(plt->image, stub->address, &offset))
		return;
	const size_t length = strcspn(target->name, "@");
	char *name = xp_arena_alloc(plt->names, length + sizeof("@plt"));

	memcpy(mempcpy(name, target->name, length), "@plt", sizeof("@plt"));
	xp_vec_push(plt->candidates, { .start = offset, .size = stub->size, .name = name });
}

static const char *target_of(const struct plt *plt, const struct xp_symtab *symbols,
			     const GElf_Rela *relocation)
{
	const struct xp_arch *arch = plt->image->arch;
	const uint32_t type = GELF_R_TYPE(relocation->r_info);
	GElf_Sym symbol;
	uint64_t offset, address = relocation->r_addend;

	if (type == arch->plt.jump_slot || type == arch->plt.glob_dat)
		return xp_symtab_entry(symbols, GELF_R_SYM(relocation->r_info), &symbol);
	if (type != arch->plt.irelative)
		return NULL;
	/* A relocation without an addend has it in its slot. */
	if (!address)
		xp_image_read(plt->image, relocation->r_offset, &address,
			      arch->registers->word_size);
	if (!xp_image_code_offset(plt->image, address, &offset))
		return NULL;
	const struct xp_symbol *resolver = xp_symbol_table_find(plt->functions, offset);

	return resolver && resolver->start == offset ? resolver->linkage_name : NULL;
}

static bool get_relocation(Elf_Data *data, int index, GElf_Rela *out)
{
	GElf_Rel plain;

	if (data->d_type == ELF_T_RELA)
		return gelf_getrela(data, index, out);
	if (!gelf_getrel(data, index, &plain))
		return false;
	*out = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

static void read_relocations(struct plt *plt, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *data = xp_section_data(section);
	struct xp_symtab symbols;
	GElf_Rela relocation;

	xp_symtab_init(&symbols, plt->image, elf_getscn(plt->image->elf, header->sh_link));
	for (int i = 0; data && get_relocation(data, i, &relocation); i++) {
		const char *target = target_of(plt, &symbols, &relocation);

		if (target && target[0])
			(void)xp_map_get_or_add(&plt->targets, relocation.r_offset,
						{ target, GELF_R_TYPE(relocation.r_info) !=
								  plt->image->arch->plt.glob_dat });
	}
}

/* Without real sections, stubs are told from other jumps by their slots and their neighbours. */
static void search_code(struct plt *plt, Elf_Scn *section, const GElf_Shdr *header, uint64_t got)
{
	const uint64_t skipped = -header->sh_addr % STUB_ALIGNMENT;
	struct xp_plt_section code = { xp_section_bytes(section), header->sh_addr + skipped,
				       STUB_ALIGNMENT, got };
	XP_AUTO_VEC struct xp_plt_stubs stubs = { 0 };
	uint64_t low = UINT64_MAX, high = 0, offset;

	xp_cursor_bytes(&code.code, skipped);
	plt->image->arch->plt.find_stubs(&code, &stubs);
	XP_VEC_FOREACH(stub, &stubs) {
		const struct target *target = xp_map_find(&plt->targets, stub->slot);

		if (!target || !xp_image_code_offset(plt->image, stub->address, &offset) ||
		    xp_symbol_table_find(plt->functions, offset)) {
			stub->size = 0;
		} else if (target->only_for_stubs) {
			low = XP_MIN(low, stub->address);
			high = XP_MAX(high, stub->address + stub->size);
		}
	}
	for (size_t i = stubs.count; i--;)
		if (stubs.items[i].size && stubs.items[i].address + stubs.items[i].size == low)
			low = stubs.items[i].address;
	for (size_t i = 0; i < stubs.count; i++) {
		struct xp_plt_stub stub = stubs.items[i];

		if (!stub.size || stub.address < low || stub.address > high)
			continue;
		high = XP_MAX(high, stub.address + stub.size);
		/* Two short ones share a place. */
		if (i && stubs.items[i - 1].address == stub.address) {
			stub.address += SHORTEST_STUB;
			stub.size = SHORTEST_STUB;
		} else if (i + 1 < stubs.count && stubs.items[i + 1].address == stub.address) {
			stub.size = SHORTEST_STUB;
		}
		add_stub(plt, &stub);
	}
}

/* Returns how many of them jump through a slot that has a name. */
static size_t find_stubs(const struct plt *plt, uint64_t got, struct xp_plt_stubs *stubs)
{
	static const char *const sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };
	GElf_Shdr header;
	size_t known = 0;

	for (size_t i = 0; i < XP_ARRAY_SIZE(sections); i++) {
		Elf_Scn *section = xp_image_section(plt->image, sections[i]);

		if (gelf_getshdr(section, &header))
			plt->image->arch->plt.find_stubs(
				&(struct xp_plt_section){ xp_section_bytes(section), header.sh_addr,
							  header.sh_entsize, got },
				stubs);
	}
	XP_VEC_FOREACH(stub, stubs)
		known += xp_map_find(&plt->targets, stub->slot) != NULL;
	return known;
}

void xp_collect_plt(const struct xp_image *image, const struct xp_symbol_table *functions,
		    struct xp_arena *names, struct xp_candidates *candidates)
{
	struct plt plt = {
		.image = image, .functions = functions, .names = names, .candidates = candidates
	};
	XP_AUTO_VEC struct xp_plt_stubs stubs = { 0 }, others = { 0 };
	GElf_Shdr header;
	uint64_t got = 0;

	if (!image->arch->plt.find_stubs)
		return;
	if (gelf_getshdr(xp_image_section(image, ".got.plt"), &header) ||
	    gelf_getshdr(xp_image_section(image, ".got"), &header))
		got = header.sh_addr;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && (header.sh_flags & SHF_ALLOC) &&
		    (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			read_relocations(&plt, section, &header);
	const size_t known = find_stubs(&plt, got, &stubs);
	/* In 32-bit code, mold's stubs count from .got even though there is a .got.plt. */
	const bool from_got = image->arch->is_32_bit &&
			      gelf_getshdr(xp_image_section(image, ".got"), &header) &&
			      find_stubs(&plt, header.sh_addr, &others) > known;

	for (Elf_Scn *section = NULL;
	     image->has_made_up_sections && (section = elf_nextscn(image->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
			search_code(&plt, section, &header, got);
	XP_VEC_FOREACH(stub, from_got ? &others : &stubs)
		add_stub(&plt, stub);
	xp_map_deinit(&plt.targets);
}
