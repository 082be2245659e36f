/* BTF names the parameters of the kernel's functions; the calling convention says where they are.
 */
#include "probed.h"

#include <linux/btf.h>

#include "xperf/base/io.h"
#include "xperf/system/sysfs.h"

enum {
	LARGEST_FILE = 1 << 28,
	/* Older headers lack these kinds. */
	KIND_FLOAT = 16,
	KIND_DECL_TAG,
	KIND_TYPE_TAG,
	KIND_ENUM64,
};

struct file {
	struct xp_buf bytes;
	struct xp_cursor strings;
};

/* The numbers of a module's types and strings go on from the kernel's. */
struct xp_btf {
	struct file kernel, module;
	XP_VEC(const struct btf_type *) entries;
	size_t kernel_count;
	XP_MAP(uint32_t, const struct xp_data_type *) types;
	struct xp_strpool *names;
};

static const struct xp_type nothing = { .shown.name = "void" };

static size_t tail_size(const struct btf_type *entry)
{
	const size_t count = BTF_INFO_VLEN(entry->info);

	switch (BTF_INFO_KIND(entry->info)) {
	case BTF_KIND_INT:
	case BTF_KIND_VAR:
	case KIND_DECL_TAG:
		return 4;
	case BTF_KIND_ARRAY:
		return sizeof(struct btf_array);
	case BTF_KIND_STRUCT:
	case BTF_KIND_UNION:
	case BTF_KIND_DATASEC:
	case KIND_ENUM64:
		return count * 12;
	case BTF_KIND_ENUM:
	case BTF_KIND_FUNC_PROTO:
		return count * 8;
	default:
		return 0;
	}
}

static void read_file(struct xp_btf *btf, const char *name, struct file *file)
{
	XP_AUTO_FREE char *path = xp_format("%s/kernel/btf/%s", xp_sysfs_root(), name);
	struct btf_header header;

	file->strings = (struct xp_cursor){ 0 };
	if (!xp_succeeded(xp_read_file(path, LARGEST_FILE, &file->bytes)))
		return;
	struct xp_cursor types = xp_cursor_over(file->bytes.data, file->bytes.size),
			 strings = types;

	xp_cursor_read(&(struct xp_cursor){ types.at, types.left, false }, &header, sizeof(header));
	if (header.magic != BTF_MAGIC || (header.hdr_len | header.type_off) % 4)
		return;
	xp_cursor_bytes(&strings, (uint64_t)header.hdr_len + header.str_off);
	file->strings = xp_cursor_part(&strings, header.str_len);
	xp_cursor_bytes(&types, (uint64_t)header.hdr_len + header.type_off);
	types = xp_cursor_part(&types, header.type_len);
	for (const struct btf_type *entry; (entry = xp_cursor_bytes(&types, sizeof(*entry))) &&
					   BTF_INFO_KIND(entry->info) <= KIND_ENUM64 &&
					   xp_cursor_bytes(&types, tail_size(entry));)
		xp_vec_push(&btf->entries, entry);
}

static const char *string_at(const struct xp_btf *btf, uint64_t offset)
{
	const bool is_own = offset < btf->kernel.strings.left;
	struct xp_cursor strings = is_own ? btf->kernel.strings : btf->module.strings;

	xp_cursor_bytes(&strings, is_own ? offset : offset - btf->kernel.strings.left);
	return xp_cursor_string(&strings);
}

static const struct btf_type *entry_of(const struct xp_btf *btf, uint32_t id)
{
	static const struct btf_type none = { 0 };

	return id && id <= btf->entries.count ? btf->entries.items[id - 1] : &none;
}

static char *name_of(const struct xp_btf *btf, uint32_t id, int depth)
{
	const struct btf_type *entry = entry_of(btf, depth < XP_DEEPEST_TYPE ? id : 0);
	const char *name = entry->name_off ? string_at(btf, entry->name_off) : "(anonymous)";
	XP_AUTO_FREE char *inner = NULL;

	switch (BTF_INFO_KIND(entry->info)) {
	case BTF_KIND_UNKN:
		return xp_strdup("void");
	case BTF_KIND_STRUCT:
	case BTF_KIND_FWD:
		return xp_format("struct %s", name);
	case BTF_KIND_UNION:
		return xp_format("union %s", name);
	case BTF_KIND_ENUM:
	case KIND_ENUM64:
		return xp_format("enum %s", name);
	case BTF_KIND_FUNC_PROTO:
		return xp_strdup("(function)");
	case BTF_KIND_PTR:
		inner = name_of(btf, entry->type, depth + 1);
		return xp_format("%s%s*", inner, strchr(inner, '*') ? "" : " ");
	case BTF_KIND_ARRAY:
		inner = name_of(btf, ((const struct btf_array *)(entry + 1))->type, depth + 1);
		return xp_format("%s[%u]", inner, ((const struct btf_array *)(entry + 1))->nelems);
	default:
		return entry->name_off && BTF_INFO_KIND(entry->info) != KIND_TYPE_TAG
			       ? xp_strdup(name)
			       : name_of(btf, entry->type, depth + 1);
	}
}

static const struct xp_data_type *convert(struct xp_btf *btf, uint32_t id, int depth);

static void convert_members(struct xp_btf *btf, const struct btf_type *entry, int depth,
			    struct xp_data_type *type)
{
	const struct btf_member *each = (const struct btf_member *)(entry + 1);
	const bool has_bits = BTF_INFO_KFLAG(entry->info);

	type->member_count = BTF_INFO_VLEN(entry->info);
	struct xp_member *members =
		xp_arena_alloc(&btf->names->arena, type->member_count * sizeof(*members));

	for (size_t i = 0; i < type->member_count; i++, each++) {
		const uint32_t first =
			has_bits ? BTF_MEMBER_BIT_OFFSET(each->offset) : each->offset;
		struct xp_member *member = &members[i];

		member->name = xp_strpool_copy(btf->names, string_at(btf, each->name_off));
		member->type = convert(btf, each->type, depth + 1);
		member->offset = first / 8;
		member->first_bit = first % 8;
		member->bits = has_bits ? BTF_MEMBER_BITFIELD_SIZE(each->offset) : 0;
		member->size = member->bits ? (member->first_bit + member->bits + 7u) / 8
					    : member->type->size;
	}
	type->members = members;
}

static void convert_anew(struct xp_btf *btf, const struct btf_type *entry, int depth,
			 struct xp_type *type)
{
	const struct btf_array *array = (const struct btf_array *)(entry + 1);
	const unsigned int kind = BTF_INFO_KIND(entry->info);
	struct xp_data_type *shown = &type->shown;

	shown->size = entry->size;
	if (kind == BTF_KIND_INT || kind == KIND_FLOAT || kind == BTF_KIND_ENUM ||
	    kind == KIND_ENUM64) {
		shown->kind = XP_TYPE_NUMBER;
		type->is_signed = kind == BTF_KIND_INT ? BTF_INT_ENCODING(xp_load_u32(entry + 1)) &
								 BTF_INT_SIGNED
						       : BTF_INFO_KFLAG(entry->info);
	} else if (kind == BTF_KIND_PTR) {
		shown->kind = XP_TYPE_POINTER;
		shown->size = XP_POINTER_SIZE;
		type->btf_target = entry->type;
	} else if (kind == BTF_KIND_ARRAY) {
		shown->kind = XP_TYPE_ARRAY;
		shown->element = convert(btf, array->type, depth + 1);
		shown->size = shown->element->size * array->nelems;
	} else if (kind == BTF_KIND_STRUCT || kind == BTF_KIND_UNION) {
		shown->kind = kind == BTF_KIND_UNION ? XP_TYPE_UNION : XP_TYPE_STRUCT;
		convert_members(btf, entry, depth, shown);
	} else if (kind == BTF_KIND_FWD || kind == BTF_KIND_FUNC_PROTO) {
		shown->size = 0;
	} else {
		*type = *xp_type_of(convert(btf, entry->type, depth + 1));
	}
}

static const struct xp_data_type *convert(struct xp_btf *btf, uint32_t id, int depth)
{
	const struct xp_data_type *const *known = xp_map_find(&btf->types, id);

	if (known)
		return *known;
	if (!id || id > btf->entries.count || depth > XP_DEEPEST_TYPE)
		return &nothing.shown;
	struct xp_type *type = xp_arena_alloc(&btf->names->arena, sizeof(*type));
	XP_AUTO_FREE char *name = name_of(btf, id, 0);

	/* A type that holds itself finds nothing there. */
	*xp_map_get(&btf->types, id) = &nothing.shown;
	convert_anew(btf, entry_of(btf, id), depth, type);
	type->shown.name = xp_strpool_copy(btf->names, name);
	*xp_map_get(&btf->types, id) = &type->shown;
	return &type->shown;
}

const struct xp_data_type *xp_btf_type(struct xp_btf *btf, uint32_t id)
{
	return convert(btf, id, 0);
}

static const struct btf_type *find_prototype(const struct xp_btf *btf, size_t from,
					     const char *name)
{
	for (size_t i = from; i < btf->entries.count; i++) {
		const struct btf_type *entry = btf->entries.items[i];

		if (BTF_INFO_KIND(entry->info) == BTF_KIND_FUNC &&
		    !strcmp(string_at(btf, entry->name_off), name) &&
		    BTF_INFO_KIND(entry_of(btf, entry->type)->info) == BTF_KIND_FUNC_PROTO)
			return entry_of(btf, entry->type);
	}
	return NULL;
}

static const struct btf_type *find_in_modules(struct xp_btf *btf, const char *name)
{
	XP_AUTO_STRINGS struct xp_strings modules =
		xp_directory_entries("%s/kernel/btf", xp_sysfs_root());
	const struct btf_type *found = NULL;

	for (size_t i = 0; !found && i < modules.count; i++) {
		if (!strcmp(modules.items[i], "vmlinux"))
			continue;
		btf->entries.count = btf->kernel_count;
		xp_map_clear(&btf->types);
		read_file(btf, modules.items[i], &btf->module);
		found = find_prototype(btf, btf->kernel_count, name);
	}
	return found;
}

static void add_parameters(struct xp_probed *probed, const struct btf_type *prototype,
			   struct xp_variables *out)
{
	const struct xp_probing *probing = xp_probing_of(probed->facts.arch);
	const struct btf_param *each = (const struct btf_param *)(prototype + 1);
	unsigned int word = 0;
	bool placed = probing;

	for (size_t i = 0; i < BTF_INFO_VLEN(prototype->info) && each->type; i++, each++) {
		struct xp_variable *variable = xp_vec_add(out);

		variable->name =
			xp_strpool_copy(&probed->names, string_at(probed->btf, each->name_off));
		variable->type = xp_btf_type(probed->btf, each->type);
		variable->is_parameter = true;
		/* A structure of two words takes two registers. The rules for the rest differ. */
		const uint64_t words = (variable->type->size + 7) / 8;

		placed = placed &&
			 (words < 2 || (words == 2 && word + 2 <= probing->argument_count));
		for (uint64_t j = 0; placed && j < words; j++)
			variable->pieces[variable->piece_count++] = (struct xp_variable_piece){
				j * 8, xp_argument_storage(probed->facts.arch, word++)
			};
	}
}

bool xp_btf_function(struct xp_probed *probed, const char *name, struct xp_variables *parameters,
		     const struct xp_data_type **result)
{
	if (!probed->btf) {
		probed->btf = XP_NEW(struct xp_btf);
		probed->btf->names = &probed->names;
		read_file(probed->btf, "vmlinux", &probed->btf->kernel);
		probed->btf->kernel_count = probed->btf->entries.count;
	}
	const struct btf_type *prototype =
		find_prototype(probed->btf, 0, name) ?: find_in_modules(probed->btf, name);

	if (prototype && parameters)
		add_parameters(probed, prototype, parameters);
	if (prototype && result)
		*result = xp_btf_type(probed->btf, prototype->type);
	return prototype;
}

void xp_btf_destroy(struct xp_btf *btf)
{
	if (!btf)
		return;
	xp_map_deinit(&btf->types);
	xp_vec_deinit(&btf->entries);
	xp_buf_deinit(&btf->kernel.bytes);
	xp_buf_deinit(&btf->module.bytes);
	free(btf);
}
