#include "probed.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "../demangle.h"
#include "../function_offset.h"
#include "../search.h"
#include "xperf/base/text.h"
#include "xperf/symbol/kernel.h"

static struct xp_error *create(struct xp_probed **out)
{
	struct xp_symbolizer *symbolizer;

	XP_TRY(xp_symbolizer_create(&(struct xp_symbolizer_options){ 0 }, &symbolizer));
	*out = XP_NEW(struct xp_probed);
	(*out)->facts.arch = xp_arch_host();
	(*out)->symbolizer = symbolizer;
	return NULL;
}

/* A vmlinux too is taken as a plain file, since only its link addresses count. */
static void adopt(struct xp_probed *probed, struct xp_image *image)
{
	probed->binary = xp_symbolizer_binary(probed->symbolizer,
					      &(struct xp_binary_identity){ .path = image->path });
	probed->facts.arch = image->arch;
	probed->facts.has_file = true;
	xp_binary_adopt(probed->binary, image);
	probed->binary->loaded = true;
	xp_binary_collect(probed->binary, XP_FUNCTIONS, &probed->functions);
}

/* The C library only defines swapcontext(), so its own functions do not count. */
static bool leaves_frames(const struct xp_probed *probed, const struct xp_image *image)
{
	static const char *const imports[] = { "__gxx_personality_v0", "__cxa_throw",
					       "_Unwind_Resume",       "swapcontext",
					       "setcontext",	       "jump_fcontext" };
	Elf_Scn *section = xp_image_section(image, ".dynsym");
	GElf_Shdr header;
	Elf_Data *symbols = gelf_getshdr(section, &header) ? xp_section_data(section) : NULL;
	GElf_Sym symbol;

	for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
		const char *name = elf_strptr(image->elf, header.sh_link, symbol.st_name);

		for (size_t j = 0; name && !symbol.st_shndx && j < XP_ARRAY_SIZE(imports); j++)
			if (!strcmp(name, imports[j]))
				return true;
	}
	XP_VEC_FOREACH(function, &probed->functions)
		if (xp_skip_prefix(function->name, "__gxx_personality_v0"))
			return true;
	return false;
}

struct xp_error *xp_probed_open(const char *path, struct xp_probed **out)
{
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	struct xp_image *image;

	XP_TRY(create(&probed));
	XP_TRY(xp_image_open(path, &image));
	adopt(probed, image);
	probed->facts.path = image->path;
	probed->facts.leaves_frames = leaves_frames(probed, image);
	probed->facts.is_go = probed->binary->go || xp_image_has_go_sections(image);
	*out = XP_TAKE(probed);
	return NULL;
}

static bool add_kernel_function(void *context, const struct xp_kallsyms_line *line)
{
	struct xp_probed *probed = context;

	if (strchr("tTwW", line->type))
		xp_vec_push(&probed->functions,
			    { .start = line->address,
			      .name = xp_arena_strndup(&probed->names.arena, line->name,
						       line->name_length) });
	return true;
}

static struct xp_image *find_vmlinux(struct xp_probed *probed)
{
	struct utsname host = { 0 };

	uname(&host);
	return xp_find_vmlinux(xp_symbolizer_binary(
		probed->symbolizer,
		&(struct xp_binary_identity){ .kind = XP_BINARY_KERNEL,
					      .path = "[kernel.kallsyms]",
					      .build_id = xp_build_id_of_kernel(),
					      .reference_address = probed->reference_address,
					      .release = host.release }));
}

struct xp_error *xp_probed_open_kernel(bool with_dwarf, const char *vmlinux, struct xp_probed **out)
{
	const struct xp_build_id running = xp_build_id_of_kernel();
	XP_AUTO_PROBED struct xp_probed *probed = NULL;
	struct xp_kernel_text text;
	struct xp_image *image = NULL;

	XP_TRY(create(&probed));
	if (!xp_succeeded(xp_kernel_text_read(&text)))
		text = (struct xp_kernel_text){ .reference = "_stext" };
	probed->reference = text.reference;
	probed->reference_address = text.start;
	probed->end = text.end;
	if (vmlinux)
		XP_TRY(xp_image_open(vmlinux, &image));
	else if (with_dwarf)
		image = find_vmlinux(probed);
	if (image) {
		adopt(probed, image);
		probed->facts.is_other_kernel = !xp_build_id_equal(&image->build_id, &running);
		probed->reference_address = 0;
		XP_VEC_FOREACH(function, &probed->functions)
			if (!strcmp(function->name, probed->reference))
				probed->reference_address = function->start;
		if (!probed->reference_address)
			return xp_error_new("%s is no kernel: it lacks the symbol %s", image->path,
					    probed->reference);
	} else {
		XP_TRY(xp_kallsyms_scan(add_kernel_function, probed));
	}
	*out = XP_TAKE(probed);
	return NULL;
}

void xp_probed_release(struct xp_probed **probed)
{
	if (!*probed)
		return;
	xp_btf_destroy((*probed)->btf);
	xp_strpool_deinit(&(*probed)->names);
	xp_vec_deinit(&(*probed)->functions);
	xp_symbolizer_destroy((*probed)->symbolizer);
	free(XP_TAKE(*probed));
}

const struct xp_probed_facts *xp_probed_facts(const struct xp_probed *probed)
{
	return &probed->facts;
}

const char *xp_probed_reference(const struct xp_probed *probed)
{
	return probed->reference;
}

uint64_t xp_probed_reference_address(const struct xp_probed *probed)
{
	return probed->reference_address;
}

void xp_probed_functions(struct xp_probed *probed, bool demangled, struct xp_strings *names)
{
	XP_AUTO(xp_strpool_deinit) struct xp_strpool seen = { 0 };

	XP_VEC_FOREACH(function, &probed->functions) {
		XP_AUTO_FREE char *bare = xp_strndup(function->name, strcspn(function->name, "@"));
		XP_AUTO_FREE char *plain = demangled ? xp_demangle(bare) : NULL;

		if (!strstr(bare, ".cold"))
			xp_strpool_intern(&seen, plain ?: bare);
	}
	XP_VEC_FOREACH(name, &seen.texts)
		xp_vec_push(names, xp_strdup(*name));
	xp_strings_sort(names);
}

struct xp_typing *xp_probed_typing(struct xp_probed *probed)
{
	struct xp_typing *typing = probed->binary ? xp_binary_typing(probed->binary) : NULL;

	return typing && xp_dwarf_unit_by_index(probed->binary, 0) ? typing : NULL;
}

struct xp_error *xp_probed_lacks_dwarf(const struct xp_probed *probed, const char *what)
{
	const char *path = probed->facts.path;

	return xp_error_remedy(
		xp_error_new("%s has no debug information, which %s need", path ?: "the kernel",
			     what),
		"%s",
		path ? "build it with -g, install its debug package, or set DEBUGINFOD_URLS"
		     : "install the kernel's debug package, or give 'xperf probe' its vmlinux with "
		       "-k");
}

static const struct xp_candidate *function_around(const struct xp_probed *probed, uint64_t address)
{
	const struct xp_candidate *found = NULL;

	XP_VEC_FOREACH(function, &probed->functions)
		if (function->start <= address &&
		    (!probed->binary || address - function->start < (function->size ?: function->room ?: 1)) &&
		    (!found || function->start > found->start ||
		     (function->start == found->start && function->rank > found->rank)))
			found = function;
	return found;
}

bool xp_point_at(struct xp_probed *probed, uint64_t address, struct xp_point *out)
{
	*out = (struct xp_point){ .address = address,
				  .offset = address - probed->reference_address };
	if (probed->facts.path &&
	    !xp_image_code_offset(probed->binary->image, address, &out->offset))
		return false;
	const struct xp_candidate *function = function_around(probed, address);

	if (function) {
		out->symbol = function->name;
		out->symbol_offset = address - function->start;
		out->at_entry = !out->symbol_offset;
	}
	return true;
}

void xp_points_add(struct xp_points *points, const struct xp_point *point)
{
	XP_VEC_FOREACH(other, points)
		if (other->address == point->address)
			return;
	xp_vec_push(points, *point);
}

/* A compiler's copy with fewer or other arguments, which takes the place of the original. */
static void add_clones(const struct xp_probed *probed, const char *name, struct xp_candidates *out)
{
	XP_VEC_FOREACH(function, &probed->functions) {
		const char *rest = xp_skip_prefix(function->name, name);

		if (rest && !strstr(rest, ".cold") &&
		    (xp_skip_prefix(rest, ".isra.") || xp_skip_prefix(rest, ".constprop.")))
			xp_vec_push(out, *function);
	}
}

static struct xp_error *find_by_symbol(struct xp_probed *probed, const struct xp_point_query *query,
				       struct xp_points *out)
{
	XP_AUTO_VEC struct xp_candidates found = { 0 };
	XP_AUTO_ERROR struct xp_error *error =
		xp_functions_named(probed->facts.path ? probed->binary : NULL, &probed->functions,
				   query->function, &found);
	struct xp_point point;

	if (error && found.count)
		return XP_TAKE(error);
	add_clones(probed, query->function, &found);
	XP_VEC_FOREACH(function, &found) {
		if (function->size && query->offset >= function->size)
			return xp_error_new("'%s' is only %" PRIu64 " bytes long", query->function,
					    function->size);
		if (!xp_point_at(probed, function->start + query->offset, &point))
			continue;
		point.symbol = function->name;
		point.symbol_offset = query->offset;
		point.at_entry = !query->offset;
		/* Modules lie at no fixed distance from the kernel. */
		point.by_symbol =
			!probed->binary && (found.count == 1 || point.address >= probed->end ||
					    point.address < probed->reference_address);
		xp_points_add(out, &point);
	}
	return found.count || !error ? NULL : xp_error_code(XP_TAKE(error), ENOENT);
}

static struct xp_error *find_by_offset(struct xp_probed *probed, uint64_t offset,
				       struct xp_points *out)
{
	uint64_t address = probed->reference_address + offset;

	if ((probed->facts.path &&
	     !xp_image_code_address(probed->binary->image, offset, &address)) ||
	    !xp_point_at(probed, address, xp_vec_add(out)))
		return xp_error_new("the offset %#" PRIx64 " is not in the code of %s", offset,
				    probed->facts.path);
	return NULL;
}

struct xp_error *xp_probed_find(struct xp_probed *probed, const struct xp_point_query *query,
				struct xp_points *out)
{
	if (!query->function && !query->file)
		return find_by_offset(probed, query->offset, out);
	if (query->file || query->line)
		return xp_find_in_source(probed, query, out);
	XP_AUTO_ERROR struct xp_error *error = find_by_symbol(probed, query, out);

	if (query->with_inlined && !query->offset && (!error || error->code == ENOENT))
		xp_error_destroy(xp_find_in_source(probed, query, out));
	if (out->count)
		return NULL;
	return XP_TAKE(error) ?: xp_error_new("'%s' is not in the code", query->function);
}

uint64_t xp_probed_variable_address(struct xp_probed *probed, const char *name)
{
	XP_AUTO_VEC struct xp_candidates variables = { 0 };

	if (probed->binary)
		xp_binary_collect(probed->binary, XP_VARIABLES, &variables);
	XP_VEC_FOREACH(variable, &variables) {
		const char *rest = xp_skip_prefix(variable->name, name);

		if (rest && (!*rest || *rest == '@'))
			return variable->start;
	}
	return 0;
}
