#include "probed.h"

enum {
	DEEPEST_BLOCK = 256
};

struct reader {
	struct xp_probed *probed;
	struct xp_typing *typing;
	uint64_t address;
	bool is_entry;		 /* so the function has no frame yet, whatever DWARF says */
	struct xp_storage frame; /* what DW_OP_fbreg counts from */
	struct xp_variables *out;
};

static struct xp_storage in_register(enum xp_storage_kind kind, uint64_t number, uint64_t offset)
{
	return (struct xp_storage){ number < XP_DWARF_REGISTERS ? kind : XP_STORED_NOWHERE,
				    (uint8_t)number, (int64_t)offset };
}

/* A register, an address or a number. */
static struct xp_storage read_operation(const struct reader *reader, Dwarf_Attribute *location,
					const Dwarf_Op *op)
{
	struct xp_storage storage = { XP_STORED_AS_CONSTANT, 0, (int64_t)op->number };
	Dwarf_Attribute indexed;
	Dwarf_Addr address;

	if (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31)
		return in_register(XP_STORED_IN_REGISTER, op->atom - DW_OP_reg0, 0);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return in_register(XP_STORED_IN_MEMORY, op->atom - DW_OP_breg0, op->number);
	if (op->atom == DW_OP_fbreg)
		return in_register(reader->frame.kind ? XP_STORED_IN_MEMORY : XP_STORED_NOWHERE,
				   reader->frame.number,
				   (uint64_t)reader->frame.offset + op->number);
	if (op->atom == DW_OP_addr)
		storage.kind = XP_STORED_AT_ADDRESS;
	else if ((op->atom == DW_OP_addrx || op->atom == DW_OP_GNU_addr_index) &&
		 !dwarf_getlocation_attr(location, op, &indexed) &&
		 !dwarf_formaddr(&indexed, &address))
		storage = (struct xp_storage){ XP_STORED_AT_ADDRESS, 0, (int64_t)address };
	else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		storage.offset = op->atom - DW_OP_lit0;
	else if (op->atom < DW_OP_const1u || op->atom > DW_OP_consts)
		storage.kind = XP_STORED_NOWHERE;
	return storage;
}

static bool is_in_own_frame(const struct reader *reader, struct xp_storage storage)
{
	const struct xp_storage callers =
		xp_point_frame(reader->probed, &(struct xp_point){ .at_entry = true });

	return callers.kind && storage.kind == XP_STORED_IN_MEMORY &&
	       (storage.number == reader->probed->facts.arch->registers->fp ||
		(storage.number == callers.number && storage.offset < callers.offset));
}

/* A probe can load, but cannot compute. */
static struct xp_storage read_piece(const struct reader *reader, Dwarf_Attribute *location,
				    const Dwarf_Op *ops, size_t count)
{
	const bool is_value = count == 2 && ops[1].atom == DW_OP_stack_value;
	struct xp_storage storage = { 0 };

	if (count == 1 || is_value)
		storage = read_operation(reader, location, ops);
	if (is_value && storage.kind == XP_STORED_IN_MEMORY && !storage.offset)
		storage.kind = XP_STORED_IN_REGISTER;
	else if (is_value != (storage.kind == XP_STORED_AS_CONSTANT) ||
		 (reader->is_entry && is_in_own_frame(reader, storage)))
		storage.kind = XP_STORED_NOWHERE;
	return storage;
}

static void read_location(const struct reader *reader, Dwarf_Die *die, struct xp_variable *variable)
{
	Dwarf_Attribute attribute;
	Dwarf_Sword value;
	Dwarf_Op *ops;
	size_t count;
	uint64_t start = 0;
	bool any = false;

	if (!dwarf_formsdata(dwarf_attr_integrate(die, DW_AT_const_value, &attribute), &value)) {
		/* A form of fixed size has no sign, and compilers use it for no negative number. */
		if (dwarf_whatform(&attribute) != DW_FORM_sdata &&
		    dwarf_whatform(&attribute) != DW_FORM_implicit_const)
			dwarf_formudata(&attribute, (Dwarf_Word *)&value);
		variable->pieces[variable->piece_count++].storage =
			(struct xp_storage){ XP_STORED_AS_CONSTANT, 0, value };
		return;
	}
	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute) ||
	    dwarf_getlocation_addr(&attribute, reader->address, &ops, &count, 1) <= 0)
		return;
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		while (last < count && ops[last].atom != DW_OP_piece)
			last++;
		struct xp_variable_piece *piece = &variable->pieces[variable->piece_count++];

		piece->start = start;
		if (variable->piece_count == XP_ARRAY_SIZE(variable->pieces) && last + 1 < count)
			break;
		piece->storage = read_piece(reader, &attribute, ops + first, last - first);
		any |= piece->storage.kind != XP_STORED_NOWHERE;
		start += last < count ? ops[last].number : 0;
	}
	if (!any)
		variable->piece_count = 0;
}

static void add_variable(const struct reader *reader, Dwarf_Die *die, bool is_global)
{
	struct xp_variable variable = { .name = dwarf_diename(die),
					.is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter,
					.is_global = is_global };

	if (!variable.name)
		return;
	variable.type = xp_type_of_entry(reader->typing, die);
	read_location(reader, die, &variable);
	xp_vec_push(reader->out, variable);
}

static void walk(const struct reader *reader, Dwarf_Die *parent, int depth, bool is_unit)
{
	Dwarf_Die die;

	for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_variable ||
		    dwarf_tag(&die) == DW_TAG_formal_parameter)
			add_variable(reader, &die, is_unit);
	for (int end = depth > DEEPEST_BLOCK || dwarf_child(parent, &die); !end;
	     end = dwarf_siblingof(&die, &die))
		if (dwarf_tag(&die) == DW_TAG_lexical_block &&
		    dwarf_haspc(&die, reader->address) > 0)
			walk(reader, &die, depth + 1, false);
}

struct prologue {
	uint64_t end;	/* UINT64_MAX if it is not known */
	bool has_frame; /* at some statement, the stack is not as it was at the entry */
};

static bool is_bare(struct xp_probed *probed, struct xp_storage frame)
{
	const struct xp_storage bare =
		xp_point_frame(probed, &(struct xp_point){ .at_entry = true });

	return frame.number == bare.number && frame.offset == bare.offset;
}

/* clang marks the end of a prologue. gcc starts the second statement there. */
static struct prologue prologue_of(struct xp_probed *probed, Dwarf_Die *function, uint64_t entry)
{
	uint64_t second = UINT64_MAX, marked = UINT64_MAX;
	bool has_frame = false;
	Dwarf_Lines *lines;
	size_t count;

	if (dwarf_getsrclines(&xp_dwarf_unit(probed->binary, entry)->die, &lines, &count))
		count = 0;
	for (size_t i = 0; i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(lines, i);
		Dwarf_Addr address;
		bool ends;

		if (dwarf_lineaddr(row, &address) || address < entry ||
		    dwarf_haspc(function, address) <= 0)
			continue;
		if (address > entry)
			second = XP_MIN(second, address);
		if (!dwarf_lineprologueend(row, &ends) && ends)
			marked = XP_MIN(marked, address);
		has_frame =
			has_frame ||
			!is_bare(probed,
				 xp_point_frame(probed, &(struct xp_point){ .address = address }));
	}
	return (struct prologue){ marked == UINT64_MAX ? second : marked, has_frame };
}

/* clang counts from a register, as the prologue will leave it. This is that place at the entry. */
static struct xp_storage frame_to_come(struct xp_probed *probed, Dwarf_Die *function,
				       const struct xp_point *entry, uint8_t base)
{
	const struct prologue prologue = prologue_of(probed, function, entry->address);
	const struct xp_storage later =
		xp_point_frame(probed, &(struct xp_point){ .address = prologue.end });
	struct xp_storage frame = xp_point_frame(probed, entry);

	/* A function may put off making its frame until it needs one. */
	if (!later.kind || later.number != base || (prologue.has_frame && is_bare(probed, later)))
		return (struct xp_storage){ 0 };
	frame.offset -= later.offset;
	return frame;
}

static void find_frame(struct reader *reader, const struct xp_point *point)
{
	struct xp_unit *unit = xp_dwarf_unit(reader->probed->binary, point->address);
	Dwarf_Attribute attribute;
	Dwarf_Die function;
	Dwarf_Op *ops;
	size_t count;

	if (!xp_unit_function(unit, point->address, &function) ||
	    !dwarf_attr(&function, DW_AT_frame_base, &attribute) ||
	    dwarf_getlocation_addr(&attribute, point->address, &ops, &count, 1) <= 0 || count != 1)
		return;
	reader->frame = ops->atom == DW_OP_call_frame_cfa ? xp_point_frame(reader->probed, point)
							  : read_operation(reader, &attribute, ops);
	if (reader->is_entry && reader->frame.kind == XP_STORED_IN_REGISTER)
		reader->frame =
			frame_to_come(reader->probed, &function, point, reader->frame.number);
}

static struct xp_error *read_variables(struct xp_probed *probed, const struct xp_point *point,
				       bool is_entry, struct xp_variables *out)
{
	struct reader reader = { probed, xp_probed_typing(probed), point->address, is_entry,
				 .out = out };
	Dwarf_Die scope, unit;

	if (!xp_point_scope(probed, point, &scope)) {
		if (!probed->facts.path && point->at_entry &&
		    xp_btf_function(probed, point->symbol, out, NULL))
			return NULL;
		if (!reader.typing)
			return xp_probed_lacks_dwarf(probed, "variables");
		return xp_error_remedy(xp_error_new("the debug information does not describe %s",
						    point->symbol ?: "that place"),
				       "fetch registers, or $arg1, $arg2 and so on");
	}
	find_frame(&reader, point);
	if (dwarf_diecu(&scope, &unit, NULL, NULL))
		walk(&reader, &unit, 0, true);
	walk(&reader, &scope, 0, false);
	return NULL;
}

struct xp_error *xp_point_variables(struct xp_probed *probed, const struct xp_point *point,
				    struct xp_variables *out)
{
	return read_variables(probed, point, point->at_entry, out);
}

/*
 * Without optimization, DWARF gives only the slots to which the prologue copies the arguments. With
 * it, some are in registers, and the others where the caller put them.
 */
static bool stores_arguments(struct xp_probed *probed, const struct xp_point *point)
{
	XP_AUTO_VEC struct xp_variables variables = { 0 };
	bool any = false;

	xp_error_destroy(read_variables(probed, point, false, &variables));
	XP_VEC_FOREACH(variable, &variables) {
		const enum xp_storage_kind kind = variable->pieces->storage.kind;

		if (variable->is_parameter && kind == XP_STORED_IN_REGISTER)
			return false;
		any |= variable->is_parameter && kind == XP_STORED_IN_MEMORY;
	}
	return any;
}

void xp_point_skip_prologue(struct xp_probed *probed, struct xp_point *point)
{
	Dwarf_Die function;

	if (!point->at_entry || probed->facts.is_go || !xp_point_scope(probed, point, &function) ||
	    !stores_arguments(probed, point))
		return;
	const struct prologue prologue = prologue_of(probed, &function, point->address);

	if (prologue.end != UINT64_MAX)
		point->past_prologue = xp_point_at(probed, prologue.end, point);
}

const struct xp_data_type *xp_point_result_type(struct xp_probed *probed,
						const struct xp_point *point)
{
	const struct xp_data_type *type = NULL;
	Dwarf_Die function;

	if (xp_point_scope(probed, point, &function))
		return xp_type_of_entry(xp_probed_typing(probed), &function);
	if (!probed->facts.path && point->symbol)
		xp_btf_function(probed, point->symbol, NULL, &type);
	return type;
}

const struct xp_data_type *xp_probed_pointee(struct xp_probed *probed,
					     const struct xp_data_type *pointer)
{
	const uint32_t id = xp_type_of(pointer)->btf_target;

	return id ? xp_btf_type(probed->btf, id)
		  : xp_pointer_target(xp_probed_typing(probed), pointer);
}

bool xp_type_is_signed(const struct xp_data_type *type)
{
	return xp_type_of(type)->is_signed;
}

bool xp_type_is_float(const struct xp_data_type *type)
{
	return xp_type_of(type)->is_float;
}
