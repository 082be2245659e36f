/* A type is converted with all that it holds. What it points to waits until that is asked for. */
#include "typing.h"

#include "xperf/base/sort.h"

#define LARGEST_TYPE (UINT64_C(1) << 40)

enum {
	HEAVIEST_TYPE = 1 << 18,
};

XP_VEC_TYPE(members, struct xp_member);

static const struct xp_type nothing = { .shown.name = "void" };

static const struct xp_data_type *convert(struct xp_typing *typing, Dwarf_Die *die, int depth);

bool xp_die_follow(Dwarf_Die *die, unsigned int attribute, Dwarf_Die *out)
{
	Dwarf_Attribute found;

	return dwarf_formref_die(dwarf_attr_integrate(die, attribute, &found), out);
}

uint64_t xp_die_number(Dwarf_Die *die, unsigned int name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

static const struct xp_data_type *type_of(struct xp_typing *typing, Dwarf_Die *die, int depth)
{
	Dwarf_Die type;

	return xp_die_follow(die, DW_AT_type, &type) ? convert(typing, &type, depth + 1)
						     : &nothing.shown;
}

static void weigh(struct xp_type *type, const struct xp_data_type *part)
{
	type->height = XP_MAX(type->height, xp_type_of(part)->height + 1);
	type->weight += xp_type_of(part)->weight + 1;
	type->shown.digest = xp_hash_mix(type->shown.digest, part->digest);
}

static const struct xp_data_type *keep(struct xp_typing *typing, const struct xp_type *type)
{
	if (type->height > XP_DEEPEST_TYPE || type->weight > HEAVIEST_TYPE ||
	    type->shown.size > LARGEST_TYPE)
		return &nothing.shown;
	struct xp_type *kept = xp_arena_alloc(&typing->names.arena, sizeof(*kept));

	*kept = *type;
	kept->shown.digest = xp_hash_mix(xp_hash_mix(kept->shown.digest, kept->shown.size),
					 xp_hash_text(kept->shown.name));
	return &kept->shown;
}

/* False where it is computed at run time, as that of a virtual base class is. */
static bool read_offset(Dwarf_Die *die, uint64_t *out)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *ops;
	size_t count;

	*out = 0;
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, out))
		return true;
	if (dwarf_getlocation(&attribute, &ops, &count) || count != 1 ||
	    ops->atom != DW_OP_plus_uconst)
		return false;
	*out = ops->number;
	return true;
}

static void place_bits(Dwarf_Die *die, uint64_t bits, struct xp_member *member)
{
	uint64_t first = xp_die_number(die, DW_AT_data_bit_offset, member->offset * 8);

	/* Before DWARF 5, bits count from the most significant one of a storage unit. */
	if (dwarf_hasattr(die, DW_AT_bit_offset))
		first += xp_die_number(die, DW_AT_byte_size, member->size) * 8 - bits -
			 xp_die_number(die, DW_AT_bit_offset, 0);
	member->offset = first / 8;
	member->first_bit = first % 8;
	member->bits = bits;
	member->size = (member->first_bit + bits + 7) / 8;
}

static void add_member(struct xp_typing *typing, Dwarf_Die *die, int depth, struct members *members)
{
	struct xp_member member = { .inherited = dwarf_tag(die) == DW_TAG_inheritance };
	const uint64_t bits = xp_die_number(die, DW_AT_bit_size, 0);

	if (dwarf_hasattr(die, DW_AT_declaration) || !read_offset(die, &member.offset))
		return;
	member.type = type_of(typing, die, depth);
	member.name = member.inherited ? member.type->name
				       : xp_strpool_copy(&typing->names, dwarf_diename(die) ?: "");
	/* A class without data has a size, but takes no room in another. */
	if (member.type->kind != XP_TYPE_STRUCT || member.type->member_count)
		member.size = member.type->size;
	if (bits && bits <= UINT8_MAX)
		place_bits(die, bits, &member);
	if (member.offset <= LARGEST_TYPE && (member.size || member.type->kind != XP_TYPE_STRUCT))
		xp_vec_push(members, member);
}

static void add_members(struct xp_typing *typing, Dwarf_Die *parent, int depth,
			struct xp_type *type, struct members *members)
{
	Dwarf_Die die;

	for (int end = depth > XP_DEEPEST_TYPE || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_member || tag == DW_TAG_inheritance) {
			add_member(typing, &die, depth, members);
		} else if (tag == DW_TAG_variant_part || tag == DW_TAG_variant) {
			type->shown.kind = XP_TYPE_UNION;
			add_members(typing, &die, depth + 1, type, members);
		}
	}
}

static const struct xp_data_type *convert_class(struct xp_typing *typing, Dwarf_Die *die,
						const char *name, int depth)
{
	struct xp_type type = { .shown = { .name = name,
					   .size = xp_die_number(die, DW_AT_byte_size, 0) } };
	XP_AUTO_VEC struct members members = { 0 };

	type.shown.kind = dwarf_tag(die) == DW_TAG_union_type ? XP_TYPE_UNION : XP_TYPE_STRUCT;
	add_members(typing, die, depth, &type, &members);

	XP_AUTO_FREE struct xp_sort_item *order = XP_NEW_ARRAY(struct xp_sort_item, members.count);
	struct xp_member *sorted =
		xp_arena_alloc(&typing->names.arena, members.count * sizeof(*sorted));

	for (uint32_t i = 0; i < members.count; i++)
		order[i] = (struct xp_sort_item){
			members.items[i].offset * 8 + members.items[i].first_bit, i
		};
	xp_sort_items(order, members.count);
	for (size_t i = 0; i < members.count; i++) {
		struct xp_member *member = &sorted[i];

		*member = members.items[order[i].index];
		const uint64_t end = i + 1 < members.count ? order[i + 1].key / 8 : type.shown.size;

		/* A class that is defined nowhere takes the room up to the next member. */
		if (member->type->kind == XP_TYPE_OPAQUE && end > member->offset)
			member->size = XP_MIN(end - member->offset, LARGEST_TYPE);
		weigh(&type, member->type);
		type.shown.digest =
			xp_hash_mix(type.shown.digest, order[i].key ^ xp_hash_text(member->name));
		type.open = xp_type_of(member->type)->open ||
			    (type.open && type.shown.kind == XP_TYPE_UNION);
	}
	type.shown.members = sorted;
	type.shown.member_count = members.count;
	return keep(typing, &type);
}

/* All dimensions count as one. */
static const struct xp_data_type *convert_array(struct xp_typing *typing, Dwarf_Die *die, int depth)
{
	const struct xp_data_type *element = type_of(typing, die, depth);
	struct xp_type type = { .shown = { xp_type_name(typing, die), element->size,
					   .kind = XP_TYPE_ARRAY, .element = element } };
	Dwarf_Die range;

	for (int end = dwarf_child(die, &range); !end; end = dwarf_siblingof(&range, &range))
		if (__builtin_mul_overflow(type.shown.size, xp_subrange_count(&range),
					   &type.shown.size))
			return &nothing.shown;
	type.open = type.shown.size <= element->size;
	weigh(&type, element);
	return keep(typing, &type);
}

/* A structure with a tag goes by that. Otherwise the name that the program gave says more. */
static const struct xp_data_type *convert_typedef(struct xp_typing *typing, Dwarf_Die *die,
						  int depth)
{
	const struct xp_data_type *inner = type_of(typing, die, depth);
	struct xp_type renamed = *xp_type_of(inner);

	if (inner->kind >= XP_TYPE_STRUCT && !strstr(inner->name, " (anonymous)"))
		return inner;
	renamed.shown.name = xp_type_name(typing, die);
	return keep(typing, &renamed);
}

/* clang gives an enumeration's only through the type that it rests on. */
static void read_encoding(Dwarf_Die *die, struct xp_type *type)
{
	Dwarf_Die base;

	if (!dwarf_hasattr(die, DW_AT_encoding) && xp_die_follow(die, DW_AT_type, &base) &&
	    !dwarf_peel_type(&base, &base))
		die = &base;
	const uint64_t encoding = xp_die_number(die, DW_AT_encoding, 0);

	type->is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
	type->is_float = encoding == DW_ATE_float;
}

static const struct xp_data_type *convert_anew(struct xp_typing *typing, Dwarf_Die *die, int depth)
{
	struct xp_type type = { .shown.size = xp_die_number(die, DW_AT_byte_size, 0) };
	Dwarf_Die other = *die;

	if (xp_die_follow(die, DW_AT_signature, &other))
		return convert(typing, &other, depth + 1);
	switch (dwarf_tag(die)) {
	case DW_TAG_const_type:
	case DW_TAG_volatile_type:
	case DW_TAG_restrict_type:
	case DW_TAG_atomic_type:
		return type_of(typing, die, depth);
	case DW_TAG_typedef:
		return convert_typedef(typing, die, depth);
	case DW_TAG_array_type:
		return convert_array(typing, die, depth);
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		if (!dwarf_hasattr(die, DW_AT_declaration))
			return convert_class(typing, die, xp_type_name(typing, die), depth);
		if (xp_find_definition(typing, &other))
			return convert(typing, &other, depth + 1);
		break;
	case DW_TAG_pointer_type:
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type.shown.kind = XP_TYPE_POINTER;
		type.shown.size = XP_POINTER_SIZE;
		if (xp_die_follow(die, DW_AT_type, &other))
			type.target = other;
		break;
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
		type.shown.kind = XP_TYPE_NUMBER;
		read_encoding(die, &type);
		break;
	default:
		break;
	}
	type.shown.name = xp_type_name(typing, die);
	return keep(typing, &type);
}

static const struct xp_data_type *convert(struct xp_typing *typing, Dwarf_Die *die, int depth)
{
	const size_t known = typing->types.count;

	if (depth > XP_DEEPEST_TYPE)
		return &nothing.shown;
	/* A type that holds itself finds nothing there. */
	const struct xp_data_type *type =
		*xp_map_get_or_add(&typing->types, die->addr, &nothing.shown);

	if (typing->types.count > known) {
		type = convert_anew(typing, die, depth);
		typing->types.items[known] = type;
	}
	return type;
}

const struct xp_data_type *xp_type_of_entry(struct xp_typing *typing, Dwarf_Die *die)
{
	return type_of(typing, die, 0);
}

const struct xp_data_type *xp_pointer_target(struct xp_typing *typing,
					     const struct xp_data_type *pointer)
{
	Dwarf_Die target = xp_type_of(pointer)->target;

	return target.addr ? convert(typing, &target, 0) : &nothing.shown;
}
