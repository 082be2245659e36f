#include <inttypes.h>

#include "fetch.h"
#include "xperf/base/text.h"

#define ENDS_NAME ".-[@"

/* Part of a variable, or of what a pointer leads to. */
struct value {
	const struct xp_fetch_site *site;
	struct xp_variable variable;
	char *pointer; /* the source of that pointer, or NULL */
	uint64_t offset;
	const struct xp_data_type *type; /* NULL if it is not known */
	unsigned int first_bit, bits;
	bool in_user_memory;
};

static void value_deinit(struct value *value)
{
	free(value->pointer);
}

static struct xp_error *unknown_variable(const struct value *value, const char *name,
					 const struct xp_variables *variables)
{
	XP_AUTO_FREE char *label = xp_point_label(value->site->point);
	XP_AUTO_BUF struct xp_buf known = { 0 };

	XP_VEC_FOREACH(variable, variables)
		if (variable->piece_count && !variable->is_global)
			xp_buf_printf(&known, "%s%s", known.size ? ", " : "", variable->name);
	return xp_error_remedy(xp_error_new("there is no variable '%s' at %s", name, label),
			       known.size ? "there are %s" : "%s", known.data ?: "-V lists them");
}

static struct xp_error *find_variable(struct value *value, const char *name)
{
	const struct xp_fetch_site *site = value->site;
	XP_AUTO_VEC struct xp_variables variables = { 0 }, standard = { 0 };
	XP_AUTO_ERROR struct xp_error *error =
		xp_probe_variables(site->probed, site->point, site->function, &variables);
	struct xp_variable *found = &value->variable;

	xp_standard_variables(site->probed, site->point, site->function, &standard);
	XP_VEC_FOREACH(variable, &standard)
		if (!strcmp(variable->name, name))
			*found = *variable;
	XP_VEC_FOREACH(variable, &variables)
		if (!strcmp(variable->name, name) && !(variable->is_global && found->is_parameter))
			*found = *variable;
	if (found->name && !found->is_global && (site->after_return || site->at_return))
		return xp_error_remedy(xp_error_new("it is gone once the function returns"),
				       "fetch it at the entry; a return has $retval");
	if (found->piece_count)
		return NULL;
	const uint64_t address = !found->name || found->is_global
					 ? xp_probed_variable_address(site->probed, name)
					 : 0;

	if (address) {
		found->piece_count = 1;
		found->pieces->storage =
			(struct xp_storage){ XP_STORED_AT_ADDRESS, 0, (int64_t)address };
		return NULL;
	}
	if (!found->name)
		return XP_TAKE(error) ?: unknown_variable(value, name, &variables);
	return xp_error_remedy(xp_error_new("the compiler has not kept it there"),
			       "-V lists what can be fetched; try another line");
}

static struct xp_error *start_at(struct value *value, const char *name)
{
	const struct xp_fetch_site *site = value->site;

	if (strcmp(name, "$retval") != 0) {
		XP_TRY(find_variable(value, name));
		value->type = value->variable.type;
		return NULL;
	}
	XP_TRY(xp_fetch_check_result(site));
	value->variable.piece_count = 1;
	value->variable.pieces->storage.kind = XP_STORED_AS_RESULT;
	value->type = xp_point_result_type(site->probed, site->point);
	return NULL;
}

/* `skipped` is how many bytes of a register lie before the value. */
static struct xp_error *source_of(const struct value *value, char **out, bool *in_memory,
				  uint64_t *skipped)
{
	const struct xp_variable_piece *piece = value->variable.pieces;

	*skipped = 0;
	*in_memory = true;
	if (value->pointer) {
		const int64_t offset = (int64_t)value->offset;

		*out = xp_format("%c%s%" PRIu64 "(%s)", offset < 0 ? '-' : '+',
				 value->in_user_memory ? "u" : "",
				 offset < 0 ? -value->offset : value->offset, value->pointer);
		return NULL;
	}
	for (size_t i = 1; i < value->variable.piece_count; i++)
		if (value->variable.pieces[i].start <= value->offset)
			piece = &value->variable.pieces[i];
	struct xp_storage storage = piece->storage;
	const uint64_t into = value->offset - piece->start;

	*in_memory = storage.kind == XP_STORED_IN_MEMORY || storage.kind == XP_STORED_AT_ADDRESS;
	if (*in_memory)
		storage.offset = (int64_t)((uint64_t)storage.offset + into);
	else
		*skipped = into;
	*out = *skipped < sizeof(uint64_t) ? xp_fetch_source(value->site, storage) : NULL;
	return *out ? NULL : xp_error_new("it lies where the kernel cannot fetch it");
}

static struct xp_error *follow_pointer(struct value *value)
{
	uint64_t skipped;
	bool in_memory;
	char *source;

	XP_TRY(source_of(value, &source, &in_memory, &skipped));
	xp_replace_string(&value->pointer, source);
	value->offset = 0;
	value->type = xp_probed_pointee(value->site->probed, value->type);
	return NULL;
}

/* Members of base classes and of unnamed members count as the structure's own. */
static const struct xp_member *find_member(const struct xp_data_type *type, const char *name,
					   struct xp_suggestion *nearest, uint64_t *offset)
{
	for (size_t i = 0; i < type->member_count; i++) {
		xp_suggestion_offer(nearest, type->members[i].name);
		if (!strcmp(type->members[i].name, name)) {
			*offset += type->members[i].offset;
			return &type->members[i];
		}
	}
	for (size_t i = 0; i < type->member_count; i++) {
		const struct xp_member *outer = &type->members[i];
		const struct xp_member *found =
			outer->inherited || !*outer->name
				? find_member(outer->type, name, nearest, offset)
				: NULL;

		if (found) {
			*offset += outer->offset;
			return found;
		}
	}
	return NULL;
}

/* "." follows a pointer too, as it does in Go, in Rust and on a reference. */
static struct xp_error *take_member(struct value *value, const char *name)
{
	struct xp_suggestion nearest = xp_suggestion_for(name);

	if (value->type->kind == XP_TYPE_POINTER)
		XP_TRY(follow_pointer(value));
	else if (value->type->kind == XP_TYPE_ARRAY)
		value->type = value->type->element;
	const struct xp_member *member = find_member(value->type, name, &nearest, &value->offset);

	if (!member) {
		struct xp_error *error =
			xp_error_new("%s has no member '%s'", value->type->name, name);

		return nearest.best ? xp_error_remedy(error, "did you mean '%s'?", nearest.best)
				    : error;
	}
	value->type = member->type;
	value->first_bit = member->first_bit;
	value->bits = member->bits;
	return NULL;
}

static struct xp_error *take_element(struct value *value, const char *text)
{
	int64_t index;

	if (!xp_parse_i64(text, &index))
		return xp_error_new("an index must be a number");
	if (value->type->kind == XP_TYPE_POINTER)
		XP_TRY(follow_pointer(value));
	else if (value->type->kind != XP_TYPE_ARRAY)
		return xp_error_new("%s is no array or pointer", value->type->name);
	else if (strstr(value->type->name, "]["))
		return xp_error_new("xperf cannot index an array of several dimensions");
	else
		value->type = value->type->element;
	value->offset += (uint64_t)index * value->type->size;
	return NULL;
}

static struct xp_error *walk(struct value *value, const char *text, char **last_name)
{
	*last_name = xp_strndup(text, strcspn(text, ENDS_NAME));
	XP_TRY(start_at(value, *last_name));
	for (text += strlen(*last_name); *text && *text != '@';) {
		const char *name = xp_skip_prefix(text, "->") ?: xp_skip_prefix(text, ".");
		const char *close = *text == '[' ? strchr(text, ']') : NULL;

		if (!name && !close)
			return xp_error_new("expected '->', '.' or an index at '%s'", text);
		if (!value->type)
			return xp_error_remedy(
				xp_error_new("the type of '%s' is not known", *last_name),
				"that takes debug information; +OFFSET($arg1) needs none");
		XP_AUTO_FREE char *part = name ? xp_strndup(name, strcspn(name, ENDS_NAME))
					       : xp_strndup(text + 1, (size_t)(close - text - 1));

		XP_TRY(name ? take_member(value, part) : take_element(value, part));
		text = name ? name + strlen(part) : close + 1;
		if (name)
			xp_replace_string(last_name, XP_TAKE(part));
	}
	return !*text || !strcmp(text, "@user") ? NULL
						: xp_error_new("expected @user at '%s'", text);
}

static struct xp_error *choose_type(const struct value *value, uint64_t skipped,
				    struct xp_fetch *fetch)
{
	const struct xp_data_type *type = value->type;
	char **out = &fetch->type;

	if (!type) {
		*out = xp_strdup(xp_standard_type(value->variable.name));
		return NULL;
	}
	if (type->kind == XP_TYPE_ARRAY)
		return xp_error_remedy(xp_error_new("it is an array"),
				       "give an index, or add :string or a type such as :u32[4]");
	if ((type->kind != XP_TYPE_NUMBER && type->kind != XP_TYPE_POINTER) || type->size > 8 ||
	    __builtin_popcountll(type->size) != 1)
		return xp_error_remedy(xp_error_new("it is a whole %s", type->name),
				       "name one of its members");
	const uint64_t first = skipped * 8 + value->first_bit, bits = value->bits ?: type->size * 8;
	unsigned int container = 8;

	while (container < first + bits)
		container *= 2;
	if (xp_type_is_float(type))
		fetch->caveat = "is a floating-point number, and is shown as its bits";
	else if (xp_type_is_signed(type) && (value->bits || skipped))
		fetch->caveat = "is part of a word, which the kernel reads without its sign";
	if (value->bits || skipped)
		*out = xp_format("b%" PRIu64 "@%" PRIu64 "/%u", bits, first, container);
	else
		*out = xp_format("%s%" PRIu64,
				 type->kind == XP_TYPE_POINTER || xp_type_is_float(type) ? "x"
				 : xp_type_is_signed(type)				 ? "s"
											 : "u",
				 bits);
	return NULL;
}

struct xp_error *xp_fetch_variable(const struct xp_fetch_site *site,
				   const struct xp_argument *argument, struct xp_fetch *fetch)
{
	XP_AUTO(value_deinit)
	struct value value = { site,
			       .in_user_memory = xp_has_suffix(argument->expression, "@user") };
	XP_AUTO_FREE char *name = NULL, *source = NULL;
	XP_AUTO_ERROR struct xp_error *error = walk(&value, argument->expression, &name);
	uint64_t skipped;
	bool in_memory;

	fetch->name = fetch->name ?: xp_probe_name(name, XP_LONGEST_FIELD);
	XP_TRY(XP_TAKE(error));
	XP_TRY(source_of(&value, &source, &in_memory, &skipped));
	const enum xp_type_kind kind = value.type ? value.type->kind : XP_TYPE_POINTER;
	const bool is_string = xp_is_string_type(fetch->type);

	if (is_string && kind != XP_TYPE_POINTER && !(kind == XP_TYPE_ARRAY && in_memory))
		return xp_error_new("a string is a pointer or an array, and this is %s",
				    value.type->name);
	if (fetch->type && (skipped || value.bits))
		return xp_error_new("a part of a word takes no type");
	if (!fetch->type)
		XP_TRY(choose_type(&value, skipped, fetch));
	/* The kernel reads strings and arrays at the place that it is given. */
	if (kind == XP_TYPE_POINTER && (is_string || strchr(fetch->type, '[')))
		fetch->source = xp_format("+%s0(%s)", value.in_user_memory ? "u" : "", source);
	else
		fetch->source = XP_TAKE(source);
	return NULL;
}
