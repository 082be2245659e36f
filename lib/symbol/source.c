#include "debug_info.h"
#include "jit_code.h"
#include "xperf/base/links.h"

#include <dwarf.h>
#include <sys/stat.h>

enum {
	DEEPEST_ENTRY = 512
};

/* Whether it has any. The linker leaves discarded code at address 0, or at 1. */
static bool add_ranges(struct xp_address_ranges *set, Dwarf_Die *die, uint32_t value)
{
	Dwarf_Addr base, start, end;
	bool any = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start > 1) {
			xp_address_ranges_add(set, start, end, value);
			any = true;
		}
	}
	return any;
}

/* From the units themselves: clang and rustc may leave .debug_aranges out. */
static void index_units(struct xp_dwarf *dwarf)
{
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	dwarf->units_indexed = true;
	while (!dwarf_get_units(dwarf->dwarf, unit, &unit, NULL, &type, &die, NULL))
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    add_ranges(&dwarf->unit_ranges, &die, dwarf->units.count))
			xp_vec_push(&dwarf->units, { .die = die });
}

static void index_children(struct xp_unit *unit, Dwarf_Die *parent, uint32_t scope, int depth)
{
	Dwarf_Die die;

	if (depth > DEEPEST_ENTRY || dwarf_child(parent, &die))
		return;
	do {
		const int tag = dwarf_tag(&die);
		const uint32_t index = unit->scopes.count;
		const bool inlined = tag == DW_TAG_inlined_subroutine;
		const bool is_scope = (inlined || tag == DW_TAG_subprogram) &&
				      add_ranges(&unit->scope_ranges, &die, index);

		if (is_scope)
			xp_vec_push(&unit->scopes, { die, inlined ? scope : XP_NOT_FOUND, NULL });
		/* Types too: they hold the code of lambdas and of Rust's methods. */
		if (tag != DW_TAG_enumeration_type && tag != DW_TAG_call_site)
			index_children(unit, &die, is_scope ? index : scope, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

static bool is_special_file(const char *image_path, const char *directory, const char *name)
{
	XP_AUTO_FREE char *image = realpath(image_path, NULL);
	XP_AUTO_FREE char *path =
		*name == '/' ? xp_strdup(name) : xp_format("%s/%s", directory, name);
	XP_AUTO_FREE char *full =
		*path == '/' ? xp_strdup(path) : xp_path_beside(image ?: "", path);
	struct stat status;

	return !stat(full, &status) && !S_ISREG(status.st_mode);
}

/* Not through dwarf_attr_integrate(), which would open the file. */
static const char *own_string(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static const char *split_file_name(Dwarf_Die *unit)
{
	return own_string(unit, DW_AT_dwo_name) ?: own_string(unit, DW_AT_GNU_dwo_name);
}

/* libdw opens whatever a skeleton names, and would wait for ever at a FIFO. */
static bool names_special_file(const struct xp_binary *binary, Dwarf_Die *unit)
{
	const struct xp_image *const images[] = { binary->image, binary->debug,
						  binary->dwarf->image };
	const char *name = split_file_name(unit), *directory = own_string(unit, DW_AT_comp_dir);

	for (size_t i = 0; name && i < XP_ARRAY_SIZE(images); i++)
		if (images[i] && (is_special_file(images[i]->path, ".", name) ||
				  is_special_file(images[i]->path, directory ?: ".", name)))
			return true;
	return false;
}

bool xp_unit_entries(const struct xp_binary *binary, Dwarf_Die *unit)
{
	Dwarf_Die split;
	uint8_t type;

	if (!unit->addr || names_special_file(binary, unit) ||
	    dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
		return false;
	if (type == DW_UT_skeleton && split.addr)
		*unit = split;
	return true;
}

/* For a unit whose entries could not be read. */
static struct xp_error *missing_file(const struct xp_binary *binary, Dwarf_Die *unit)
{
	const char *shared = binary->dwarf->missing_shared;

	if (shared)
		return xp_error_remedy(
			xp_error_new("%s has no inline frames: its shared debug file (dwz) is "
				     "missing or of another build",
				     binary->identity.path),
			"put it at %s, or set DEBUGINFOD_URLS to a server that has it", shared);
	const char *name = split_file_name(unit), *directory = own_string(unit, DW_AT_comp_dir);

	if (!name)
		return NULL;
	const bool whole = *name == '/' || !directory || *directory != '/';

	return xp_error_remedy(
		xp_error_new("%s lacks inline frames: a .dwo file of its split debug information "
			     "is missing or of another build",
			     binary->identity.path),
		"put it at %s%s%s%s, or build without -gsplit-dwarf and record again",
		whole ? "" : directory, whole ? "" : "/", name,
		whole && *name != '/' ? " in the binary's directory" : "");
}

static void index_scopes(const struct xp_binary *binary, struct xp_unit *unit)
{
	struct xp_dwarf *dwarf = binary->dwarf;
	Dwarf_Die entries = unit->die;

	if (unit->indexed)
		return;
	unit->indexed = true;
	/* Without the right shared file, libdw would take names from any file at its path. */
	const bool readable = !dwarf->missing_shared && xp_unit_entries(binary, &entries);

	if (readable)
		index_children(unit, &entries, XP_NOT_FOUND, 0);
	if (!binary->source_problem && (!readable || entries.addr == unit->die.addr))
		((struct xp_binary *)binary)->source_problem = missing_file(binary, &unit->die);
}

static const char *string_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

const char *xp_scope_name(struct xp_binary *binary, struct xp_scope *scope)
{
	static const unsigned int sources[] = { DW_AT_linkage_name, DW_AT_MIPS_linkage_name,
						DW_AT_name };

	for (size_t i = 0; !scope->name && i < XP_ARRAY_SIZE(sources); i++) {
		const char *name = string_of(&scope->die, sources[i]);

		if (name)
			scope->name = xp_binary_show(binary, xp_binary_keep(binary, name));
	}
	return scope->name;
}

static void locate_call(struct xp_unit *unit, Dwarf_Die *inlined, struct xp_source_frame *frame)
{
	Dwarf_Attribute attribute;
	Dwarf_Files *files;
	Dwarf_Word value;

	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &value))
		frame->line = value;
	if (!dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &value) &&
	    !dwarf_getsrcfiles(&unit->die, &files, NULL))
		frame->file = dwarf_filesrc(files, value, NULL, NULL);
}

static struct xp_unit *unit_at(struct xp_dwarf *dwarf, uint64_t address)
{
	if (!dwarf->units_indexed)
		index_units(dwarf);
	const uint32_t unit = xp_address_ranges_find(&dwarf->unit_ranges, address);

	return unit < dwarf->units.count ? &dwarf->units.items[unit] : NULL;
}

struct xp_unit *xp_dwarf_unit(const struct xp_binary *binary, uint64_t address)
{
	struct xp_unit *unit = unit_at(binary->dwarf, address);

	if (unit)
		index_scopes(binary, unit);
	return unit;
}

struct xp_unit *xp_dwarf_unit_by_index(const struct xp_binary *binary, size_t index)
{
	struct xp_dwarf *dwarf = binary->dwarf;

	if (!dwarf->units_indexed)
		index_units(dwarf);
	if (index >= dwarf->units.count)
		return NULL;
	index_scopes(binary, &dwarf->units.items[index]);
	return &dwarf->units.items[index];
}

bool xp_unit_function(struct xp_unit *unit, uint64_t address, Dwarf_Die *out)
{
	uint32_t at = xp_address_ranges_find(&unit->scope_ranges, address);

	if (at == XP_NOT_FOUND)
		return false;
	while (unit->scopes.items[at].parent != XP_NOT_FOUND)
		at = unit->scopes.items[at].parent;
	*out = unit->scopes.items[at].die;
	return true;
}

/* NULL if no unit has the code. Also gives its link address. */
static struct xp_unit *find_unit(const struct xp_binary *binary, uint64_t offset, uint64_t *address)
{
	struct xp_dwarf *dwarf = binary->dwarf;

	*address = offset - dwarf->kernel_shift;
	if (binary->identity.kind != XP_BINARY_KERNEL &&
	    !xp_image_code_address(binary->image, offset, address))
		return NULL;
	return unit_at(dwarf, *address);
}

static struct xp_source_frames read_source(struct xp_binary *binary, uint64_t offset,
					   bool with_lines)
{
	uint64_t address;
	struct xp_unit *unit = find_unit(binary, offset, &address);

	if (!unit)
		return (struct xp_source_frames){ 0 };
	if (with_lines)
		xp_dwarf_need(binary, XP_DWARF_LINES);
	index_scopes(binary, unit);
	struct xp_scope *scopes = unit->scopes.items;
	const uint32_t innermost = xp_address_ranges_find(&unit->scope_ranges, address);
	Dwarf_Line *line = with_lines ? dwarf_getsrc_die(&unit->die, address) : NULL;
	size_t count = 0;
	int number;

	for (uint32_t at = innermost; at != XP_NOT_FOUND; at = scopes[at].parent)
		count++;
	if (!count && !line)
		return (struct xp_source_frames){ 0 };
	count = XP_MAX(count, 1);

	struct xp_source_frame *frames = xp_arena_alloc(&binary->arena, count * sizeof(*frames));
	struct xp_source_frame *frame = frames;

	if (line && !dwarf_lineno(line, &number)) {
		frame->file = dwarf_linesrc(line, NULL, NULL);
		frame->line = number;
	}
	for (uint32_t at = innermost; at != XP_NOT_FOUND; at = scopes[at].parent) {
		frame->function = xp_scope_name(binary, &scopes[at]);
		frame++;
		if (with_lines && scopes[at].parent != XP_NOT_FOUND)
			locate_call(unit, &scopes[at].die, frame);
	}
	for (size_t i = 0; i < count; i++)
		frames[i].file = xp_binary_keep(binary, frames[i].file);
	return (struct xp_source_frames){ frames, count };
}

static void lock_loaded(struct xp_binary *binary)
{
	/* kallsyms is slow to read, and has no lines. */
	if (binary->identity.kind != XP_BINARY_KERNEL || binary->symbolizer->options.vmlinux)
		xp_binary_load(binary);
	pthread_mutex_lock(&binary->lock);
}

static struct xp_dwarf *open_dwarf(struct xp_binary *binary)
{
	xp_binary_open(binary);
	struct xp_dwarf *dwarf = xp_binary_dwarf(binary);

	if (binary->had_dwarf && !dwarf->dwarf)
		xp_binary_lose(binary, "the debug file of ");
	return dwarf;
}

static struct xp_dwarf *lock_dwarf(struct xp_binary *binary)
{
	lock_loaded(binary);
	return open_dwarf(binary);
}

const struct xp_error *xp_binary_source_problem(struct xp_binary *binary)
{
	return xp_binary_loss(binary) ?: binary->source_problem;
}

void xp_binary_files(struct xp_binary *binary, struct xp_found_files *files)
{
	const struct xp_dwarf *dwarf = lock_dwarf(binary);
	const struct xp_image *const images[] = { binary->image, dwarf->image ?: binary->debug,
						  dwarf->shared_image };

	for (size_t i = 0; i < XP_ARRAY_SIZE(images); i++) {
		if (images[i] && !images[i]->memory && images[i]->build_id.size)
			xp_vec_push(files,
				    { xp_binary_keep(binary, images[i]->path), images[i]->build_id,
				      i || binary->identity.kind >= XP_BINARY_KERNEL });
	}
	pthread_mutex_unlock(&binary->lock);
}

static struct xp_source_frames find_source(struct xp_binary *binary, uint64_t offset,
					   bool with_lines)
{
	struct xp_source_frames source = { 0 };
	uint64_t address;

	/* Go's own table comes first: it needs no inflating, and is the same in a stripped file. */
	if (binary->go && xp_image_code_address(binary->image, offset, &address)) {
		xp_binary_open(binary);
		source = xp_go_source(binary->go, address, &binary->arena);
	}
	return source.count || !open_dwarf(binary)->dwarf ? source
							  : read_source(binary, offset, with_lines);
}

static struct xp_source_frames kept_source(struct xp_binary *binary, uint64_t offset,
					   bool with_lines)
{
	struct xp_source_frames source = { 0 };

	lock_loaded(binary);
	if (binary->go || !binary->lacks_dwarf) {
		struct xp_answers *answers = xp_binary_answers(binary);

		source = *xp_map_get_or_add(&answers->sources[with_lines], offset,
					    find_source(binary, offset, with_lines));
		binary->lacks_dwarf |= binary->dwarf && !binary->dwarf->dwarf && !binary->had_dwarf;
	}
	pthread_mutex_unlock(&binary->lock);
	return source;
}

struct xp_source_frames xp_binary_source(struct xp_binary *binary, uint64_t offset)
{
	if (binary->dumped)
		return xp_dumped_source(binary, offset);
	return kept_source(binary, offset, true);
}

struct xp_source_frames xp_binary_functions(struct xp_binary *binary, uint64_t offset)
{
	return kept_source(binary, offset, false);
}

const char *xp_binary_source_directory(struct xp_binary *binary, uint64_t offset)
{
	struct xp_dwarf *dwarf = lock_dwarf(binary);
	uint64_t address;
	struct xp_unit *unit = dwarf->dwarf ? find_unit(binary, offset, &address) : NULL;
	const char *directory =
		unit ? xp_binary_keep(binary, string_of(&unit->die, DW_AT_comp_dir)) : NULL;

	pthread_mutex_unlock(&binary->lock);
	return directory;
}
