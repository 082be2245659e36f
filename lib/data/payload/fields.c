#include <ctype.h>

#include "format.h"
#include "xperf/base/text.h"

enum {
	LARGEST_FORMAT = 256 << 10,
	MOST_FIELDS = 1024,
};

/* Lines of `0xADDRESS : "TEXT"`. */
static void read_strings(struct xp_payloads *payloads)
{
	const struct xp_cursor strings = payloads->data.strings;
	char *rest = xp_arena_strndup(&payloads->arena,
				      strings.left ? (const char *)strings.at : "", strings.left);

	for (char *line; (line = strsep(&rest, "\n"));) {
		const uint64_t address = strtoull(line, &line, 16);
		const size_t length = strlen(line);

		if (!xp_skip_prefix(line, " : \"") || length < 5 ||
		    xp_keyset_intern(&payloads->string_addresses, &address, 1) <
			    payloads->strings.count)
			continue;
		line[length - (xp_has_suffix(line, "\\n\"") ? 3 : 1)] = '\0';
		xp_vec_push(&payloads->strings, line + 4);
	}
}

struct xp_payloads *xp_payloads_create(const struct xp_recording *recording, xp_kernel_namer *namer,
				       void *context)
{
	struct xp_payloads *payloads = XP_NEW(struct xp_payloads);

	*payloads = (struct xp_payloads){ .namer = namer, .namer_context = context };
	xp_tracing_data_init(&payloads->data, recording);
	if (payloads->data.long_size != 4)
		payloads->data.long_size = 8;
	read_strings(payloads);
	return payloads;
}

void xp_payloads_destroy(struct xp_payloads *payloads)
{
	if (!payloads)
		return;
	XP_VEC_FOREACH(format, &payloads->formats) {
		xp_vec_deinit(&(*format)->steps);
		xp_vec_deinit(&(*format)->fields);
		xp_vec_deinit(&(*format)->common_fields);
	}
	xp_traceevent_destroy(payloads->traceevent);
	xp_vec_deinit(&payloads->formats);
	xp_tracing_data_deinit(&payloads->data);
	xp_keyset_deinit(&payloads->string_addresses);
	xp_vec_deinit(&payloads->strings);
	xp_arena_deinit(&payloads->arena);
	free(payloads);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *words, const char *word)
{
	for (const char *at = words; (at = strstr(at, word)); at++)
		if ((at == words || !is_name_character(at[-1])) &&
		    !is_name_character(at[strlen(word)]))
			return true;
	return false;
}

struct xp_c_type xp_c_type_of(const char *words, size_t long_size)
{
	/* The first that it has decides. */
	static const struct {
		const char *word;
		int8_t size; /* negative if it is signed; 0 for that of a long */
	} types[] = {
		{ "char", -1 },	   { "short", -2 },   { "long long", -8 }, { "long", 0 },
		{ "size_t", 0 },   { "int", -4 },     { "unsigned", 4 },   { "bool", 1 },
		{ "pid_t", -4 },   { "loff_t", -8 },  { "u8", 1 },	   { "u16", 2 },
		{ "u32", 4 },	   { "u64", 8 },      { "s8", -1 },	   { "s16", -2 },
		{ "s32", -4 },	   { "s64", -8 },     { "__u8", 1 },	   { "__u16", 2 },
		{ "__u32", 4 },	   { "__u64", 8 },    { "__s8", -1 },	   { "__s16", -2 },
		{ "__s32", -4 },   { "__s64", -8 },   { "uint8_t", 1 },	   { "uint16_t", 2 },
		{ "uint32_t", 4 }, { "uint64_t", 8 }, { "int8_t", -1 },	   { "int16_t", -2 },
		{ "int32_t", -4 }, { "int64_t", -8 },
	};

	if (strchr(words, '*'))
		return (struct xp_c_type){ long_size, false };
	for (size_t i = 0; i < XP_ARRAY_SIZE(types); i++)
		if (has_word(words, types[i].word))
			return (struct xp_c_type){ types[i].size ? abs(types[i].size)
								 : (int)long_size,
						   (types[i].size < 0 || has_word(words, "long")) &&
							   !has_word(words, "unsigned") };
	return (struct xp_c_type){ 0 };
}

static bool read_attribute(const char *attributes, const char *label, uint32_t *out)
{
	const char *found = strstr(attributes, label);
	const char *digits = found ? found + strlen(label) : "";
	const unsigned long value = strtoul(digits, NULL, 10);

	*out = (uint32_t)value;
	return isdigit((unsigned char)*digits) && value <= UINT16_MAX;
}

/* Cuts "TYPE NAME[COUNT]" to the type, and returns the name. *count is NULL without brackets. */
static char *split_declaration(char *declaration, struct xp_arena *arena, char **count)
{
	char *end = declaration + strlen(declaration);

	*count = NULL;
	/* Of an array of arrays, the first. */
	for (char *open; end > declaration && end[-1] == ']' &&
			 (open = memrchr(declaration, '[', (size_t)(end - declaration)));
	     end = open)
		*count = open + 1;

	char *start = end;

	while (start > declaration && is_name_character(start[-1]))
		start--;

	char *name = xp_arena_strndup(arena, start, (size_t)(end - start));

	*start = '\0';
	return name;
}

/* What follows "field:": "char comm[16];\toffset:8;\tsize:16;\tsigned:0;". */
static bool read_field(struct xp_payloads *payloads, char *line, struct xp_payload_field *field)
{
	char *type = xp_trim(strsep(&line, ";")), *count;
	uint32_t is_signed = 0;

	if (!line || !read_attribute(line, "offset:", &field->offset) ||
	    !read_attribute(line, "size:", &field->size))
		return false;
	field->is_signed = read_attribute(line, "signed:", &is_signed) && is_signed;
	field->name = split_declaration(type, &payloads->arena, &count);
	field->is_pointer = strchr(type, '*');
	field->is_relative = strstr(type, "__rel_loc");
	field->is_dynamic = field->is_relative || strstr(type, "__data_loc");

	const bool is_array = count || field->is_dynamic;
	const unsigned long items = count ? strtoul(count, NULL, 10) : 0;
	const uint32_t size = !is_array ? field->size
			      : xp_c_type_of(type, payloads->data.long_size).size ?: items ? field->size / items : 1;
	const bool is_number = size == 1 || size == 2 || size == 4 || size == 8;

	field->item_size = is_number ? size : 1;
	field->is_array = is_array || !is_number;
	field->is_text =
		is_array && strstr(type, "char") && !strstr(type, "unsigned") && !field->is_pointer;
	return *field->name;
}

/* A format whose fields are understood is kept even if its way to print them is not. */
static bool read_format(const char *body, struct xp_payload_format *format)
{
	static const char label[] = "\nprint fmt:";
	const char *end = strstr(body, label) ?: body + strlen(body);
	XP_AUTO_FREE char *lines = xp_strndup(body, (size_t)(end - body));
	char *rest = lines;

	format->print_format = *end ? end + strlen(label) : "";
	if (strcmp(xp_trim(strsep(&rest, "\n")), "format:") != 0)
		return false;
	for (char *line; (line = strsep(&rest, "\n"));) {
		struct xp_payload_field field = { 0 };

		if (!*(line = xp_trim(line)))
			continue;
		if (!xp_skip_prefix(strsep(&line, ":"), "field") || !line ||
		    format->fields.count + format->common_fields.count == MOST_FIELDS ||
		    !read_field(format->payloads, line, &field))
			return false;

		struct xp_payload_fields *fields =
			!format->fields.count && xp_skip_prefix(field.name, "common_")
				? &format->common_fields
				: &format->fields;

		xp_vec_push(fields, field);
	}
	return true;
}

/* Any number of events may share one. */
static struct xp_payload_format *format_of(struct xp_payloads *payloads,
					   const struct xp_format_file *file)
{
	XP_VEC_FOREACH(known, &payloads->formats)
		if ((*known)->file == file)
			return *known;
	struct xp_payload_format *format = xp_arena_alloc(&payloads->arena, sizeof(*format));

	*format = (struct xp_payload_format){ .payloads = payloads, .file = file };
	format->is_whole = strlen(file->body) <= LARGEST_FORMAT && read_format(file->body, format);
	xp_vec_push(&payloads->formats, format);
	return format;
}

struct xp_error *xp_payloads_format(struct xp_payloads *payloads,
				    const struct xp_recorded_event *event,
				    struct xp_payload_format **out)
{
	const struct xp_format_file *file = xp_tracing_data_find(&payloads->data, event);

	if (!file)
		return xp_error_new("the recording lacks the format of '%s'", event->name);
	struct xp_payload_format *format = format_of(payloads, file);

	if (!format->is_whole)
		return xp_error_new("the recording's format of '%s' is damaged", event->name);
	*out = format;
	return NULL;
}

const struct xp_payload_fields *xp_payload_fields(const struct xp_payload_format *format)
{
	return &format->fields;
}

const struct xp_payload_field *xp_payload_field(const struct xp_payload_format *format,
						const char *name)
{
	XP_VEC_FOREACH(field, &format->fields)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}

static struct xp_bytes part_of(struct xp_bytes whole, uint64_t offset, uint64_t size)
{
	if (!whole.bytes || offset + size > whole.size)
		return (struct xp_bytes){ 0 };
	return (struct xp_bytes){ whole.bytes + offset, size };
}

struct xp_bytes xp_payload_bytes(const struct xp_payload_field *field, struct xp_bytes payload)
{
	/* An array without a size takes the rest. */
	const uint64_t rest = payload.size - XP_MIN(field->offset, payload.size);
	const struct xp_bytes own =
		part_of(payload, field->offset, field->size ? field->size : rest);

	if (!field->is_dynamic)
		return own;
	if (own.size != sizeof(uint32_t))
		return (struct xp_bytes){ 0 };
	const uint32_t location = xp_load_u32(own.bytes);

	return part_of(payload,
		       (location & 0xffff) + (field->is_relative ? field->offset + own.size : 0),
		       location >> 16);
}

uint64_t xp_payload_number(const struct xp_payload_field *field, struct xp_bytes payload,
			   size_t index)
{
	const struct xp_bytes item = part_of(xp_payload_bytes(field, payload),
					     index * field->item_size, field->item_size);
	struct xp_cursor in = xp_cursor_over(item.bytes, item.size);
	const uint64_t value = item.size == 8	? xp_cursor_u64(&in)
			       : item.size == 4 ? xp_cursor_u32(&in)
			       : item.size == 2 ? xp_cursor_u16(&in)
						: xp_cursor_u8(&in);

	return field->is_signed ? xp_sign_extend(value, field->item_size) : value;
}

struct xp_bytes xp_payload_string(const struct xp_payload_field *field, struct xp_bytes payload)
{
	struct xp_bytes text = xp_payload_bytes(field, payload);

	if (text.size)
		text.size = strnlen((const char *)text.bytes, text.size);
	return text;
}
