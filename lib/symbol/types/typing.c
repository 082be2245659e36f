#include "typing.h"

enum {
	MOST_INSTRUCTIONS = 1 << 17
};

void xp_typing_close(struct xp_typing *typing)
{
	if (!typing)
		return;
	XP_VEC_FOREACH(operands, &typing->functions)
		free(*operands);
	xp_map_deinit(&typing->functions);
	xp_map_deinit(&typing->got);
	xp_map_deinit(&typing->externals);
	xp_map_deinit(&typing->definitions);
	xp_vec_deinit(&typing->thread_locals.all);
	xp_vec_deinit(&typing->globals.all);
	xp_keyset_deinit(&typing->searched_units);
	XP_VEC_FOREACH(scopes, &typing->name_scopes) {
		xp_address_ranges_deinit(&scopes->extents);
		xp_vec_deinit(&scopes->prefixes);
	}
	xp_map_deinit(&typing->name_scopes);
	xp_map_deinit(&typing->types);
	*typing = (struct xp_typing){ .names = typing->names, .by_digest = typing->by_digest };
}

void xp_typing_destroy(struct xp_typing *typing)
{
	if (!typing)
		return;
	xp_typing_close(typing);
	xp_map_deinit(&typing->by_digest);
	xp_strpool_deinit(&typing->names);
	free(typing);
}

struct xp_typing *xp_binary_typing(struct xp_binary *binary)
{
	if (binary->typing && binary->typing->binary)
		return binary->typing;
	const struct xp_dwarf *dwarf = xp_binary_dwarf(binary);
	const struct xp_image *image = binary->image ?: dwarf->image;

	/* Without the right shared file, libdw would take types from any file at its path. */
	if (!dwarf->dwarf || dwarf->missing_shared || !image->arch->instructions)
		return NULL;
	xp_dwarf_need(binary, XP_DWARF_LOCATIONS);
	if (!binary->typing)
		binary->typing = XP_NEW(struct xp_typing);
	binary->typing->binary = binary;
	binary->typing->image = image;
	binary->typing->unindexed = dwarf->dwarf;
	xp_read_addresses(binary->typing);
	return binary->typing;
}

static struct xp_typing *lock_typing(struct xp_binary *binary)
{
	xp_binary_load(binary);
	xp_binary_lock_open(binary);
	return xp_binary_typing(binary);
}

static void set_type(struct xp_typing *typing, const struct xp_data_type *type, uint64_t offset,
		     struct xp_data_access *access)
{
	access->kind = XP_ACCESS_TYPED;
	access->type = *xp_map_get_or_add(&typing->by_digest, type->digest, type);
	access->offset = offset;
}

static void set_global(struct xp_typing *typing, const struct xp_operand_type *global,
		       struct xp_data_access *access)
{
	struct xp_spot spot =
		xp_global_at(typing, global->offset, global->moved, global->thread_local);

	spot.stride = global->stride;
	if (xp_spot_settle(&spot, XP_MAX(access->width, 1)))
		set_type(typing, spot.type, spot.offset, access);
}

struct xp_data_access xp_binary_data_access(struct xp_binary *binary, struct xp_code_place place,
					    unsigned int operations)
{
	struct xp_instruction instruction;

	if (!place.function)
		return (struct xp_data_access){ .kind = XP_ACCESS_UNKNOWN };
	xp_function_instruction(place.function, place.index, &instruction);
	if (!instruction.access_count)
		return (struct xp_data_access){ .kind = XP_ACCESS_NONE };
	const int which = instruction.access_count > 1 &&
			  !(instruction.accesses[0].operation & operations) &&
			  instruction.accesses[1].operation & operations;
	const struct xp_memory_operand *operand = &instruction.accesses[which];
	struct xp_data_access access = { operand->pushes ? XP_ACCESS_STACK : XP_ACCESS_UNKNOWN,
					 .width = operand->width, .operation = operand->operation };

	if (operand->pushes || place.function->steps.count > MOST_INSTRUCTIONS)
		return access;
	struct xp_typing *typing = lock_typing(binary);

	if (typing) {
		const struct xp_operand_type *all =
			*xp_map_get_or_add(&typing->functions, place.function,
					   xp_type_operands(typing, place.function));
		const struct xp_operand_type *found = &all[2 * place.index + which];

		access.kind = found->kind;
		if (found->type)
			set_type(typing, found->type, found->offset, &access);
		else if (found->global)
			set_global(typing, found, &access);
	}
	pthread_mutex_unlock(&binary->lock);
	return access;
}

struct xp_data_access xp_binary_variable_access(struct xp_binary *binary, uint64_t link_address,
						uint16_t width)
{
	struct xp_data_access access = { XP_ACCESS_UNKNOWN, .width = width };
	struct xp_typing *typing = lock_typing(binary);

	if (typing)
		set_global(typing,
			   &(struct xp_operand_type){ .offset = link_address -
								binary->dwarf->kernel_shift },
			   &access);
	pthread_mutex_unlock(&binary->lock);
	return access;
}

bool xp_binary_has_types(struct xp_binary *binary)
{
	const bool has_types =
		lock_typing(binary) &&
		!dwarf_nextcu(binary->dwarf->dwarf, 0, &(Dwarf_Off){ 0 }, NULL, NULL, NULL, NULL);

	pthread_mutex_unlock(&binary->lock);
	return has_types;
}
