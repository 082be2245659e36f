/* A print format is cut into its conversions once, and those are then applied to each payload. */
#include <ctype.h>
#include <inttypes.h>

#include "format.h"
#include "xperf/base/digits.h"

struct planner {
	struct xp_payload_format *format;
	struct xp_c_terms arguments; /* the first is the text */
	size_t used;
	const char *at;
};

static const struct xp_c_term *next_argument(struct planner *planner)
{
	return ++planner->used < planner->arguments.count ? planner->arguments.items[planner->used]
							  : NULL;
}

static void plan_width(struct planner *planner, int *width, const struct xp_c_term **term)
{
	if (*planner->at == '*') {
		*term = next_argument(planner);
		planner->at++;
	}
	for (*width = 0; isdigit((unsigned char)*planner->at); planner->at++)
		*width = XP_MIN(*width * 10 + *planner->at - '0', XP_WIDEST_CONVERSION);
}

/* Casts and parentheses aside. */
static const struct xp_payload_field *field_of(const struct xp_c_term *term)
{
	while (term->kind == XP_C_CAST)
		term = term->inputs[0];
	return term->kind == XP_C_FIELD ? term->field : NULL;
}

static bool plan_pointer(struct planner *planner, struct xp_print_step *step)
{
	const char *start = planner->at;

	while (isalnum((unsigned char)*planner->at))
		planner->at++;
	step->extension = xp_arena_strndup(&planner->format->payloads->arena, start,
					   (size_t)(planner->at - start));
	if (xp_is_address_extension(step->extension))
		return field_of(step->value);
	return !*step->extension || strchr("SsFfBKx", *step->extension);
}

/* What follows a %. */
static bool plan_conversion(struct planner *planner, struct xp_print_step *step)
{
	const size_t flags = strspn(planner->at, "-+ #0"),
		     long_size = planner->format->payloads->data.long_size;

	memcpy(step->flags, planner->at, XP_MIN(flags, sizeof(step->flags) - 1));
	planner->at += flags;
	plan_width(planner, &step->width, &step->width_term);
	step->precision = -1;
	if (*planner->at == '.') {
		planner->at++;
		plan_width(planner, &step->precision, &step->precision_term);
	}
	const char *size = planner->at;
	const size_t letters = strspn(size, "hlLzZt");

	step->value_size = !letters			 ? 4
			   : *size == 'h'		 ? 2 - (letters > 1)
			   : letters > 1 || *size == 'L' ? 8
							 : long_size;
	step->letter = size[letters];
	step->value = next_argument(planner);
	if (!step->letter || !step->value)
		return false;
	planner->at += letters + 1;
	planner->format->has_unknown_values |= step->value->kind == XP_C_UNKNOWN;
	return step->letter == 'p' ? plan_pointer(planner, step)
				   : strchr("diuxXocs", step->letter) != NULL;
}

static bool plan_steps(struct xp_payload_format *format)
{
	XP_AUTO_VEC struct xp_c_terms arguments = { 0 };

	if (!xp_c_terms_parse(format, format->print_format, &arguments) ||
	    arguments.items[0]->kind != XP_C_TEXT)
		return false;
	struct planner planner = { format, arguments, 0, arguments.items[0]->text };

	do {
		struct xp_print_step *step = xp_vec_add(&format->steps);

		step->literal = planner.at;
		step->literal_size = strcspn(planner.at, "%");
		planner.at += step->literal_size;
		if (planner.at[0] == '%' && planner.at[1] == '%') {
			step->literal_size++;
			planner.at += 2;
		} else if (*planner.at == '%') {
			planner.at++;
			if (!plan_conversion(&planner, step))
				return false;
		}
	} while (*planner.at);
	return true;
}

struct printer {
	const struct xp_payloads *payloads;
	struct xp_bytes payload;
	struct xp_buf *out;
};

static uint64_t number_of(const struct printer *printer, const struct xp_c_term *term)
{
	return xp_c_term_number(term, printer->payload);
}

static struct xp_bytes bytes_of(const struct printer *printer, const struct xp_c_term *term)
{
	const struct xp_payload_field *field = field_of(term);

	return field ? xp_payload_bytes(field, printer->payload) : (struct xp_bytes){ 0 };
}

static void put_hex(struct xp_buf *out, uint64_t value)
{
	xp_buf_puts(out, "0x");
	xp_put_hex(out, value, 0, ' ');
}

static void put_text(struct xp_buf *out, struct xp_bytes text)
{
	if (text.size)
		xp_buf_append(out, text.bytes, strnlen((const char *)text.bytes, text.size));
}

static void print_flags(const struct printer *printer, const struct xp_c_term *term)
{
	const char *separator = "", *between = term->inputs[1]->text ?: "";
	uint64_t left = xp_low_bytes(number_of(printer, term->inputs[0]), term->inputs[0]->size);

	for (const struct xp_named_value *flag = term->names; flag && left; flag = flag->next) {
		const uint64_t bits =
			xp_low_bytes(flag->value, XP_MAX(term->inputs[0]->size, sizeof(int)));

		if (!bits || (left & bits) != bits)
			continue;
		xp_buf_puts(printer->out, separator);
		xp_buf_puts(printer->out, flag->name);
		separator = between;
		left &= ~bits;
	}
	if (left) {
		xp_buf_puts(printer->out, separator);
		put_hex(printer->out, left);
	}
}

static void print_symbolic(const struct printer *printer, const struct xp_c_term *term)
{
	const size_t size = XP_MAX(term->inputs[0]->size, sizeof(int));
	const uint64_t value = xp_low_bytes(number_of(printer, term->inputs[0]), size);
	const struct xp_named_value *named = term->names;

	while (named && xp_low_bytes(named->value, size) != value)
		named = named->next;
	if (named)
		xp_buf_puts(printer->out, named->name);
	else
		put_hex(printer->out, value);
}

/* However many the payload asks for, only those that the field has. */
static void print_items(const struct printer *printer, const struct xp_c_term *term)
{
	const struct xp_bytes bytes = bytes_of(printer, term->inputs[0]);
	const uint64_t size = term->kind == XP_C_ARRAY ? number_of(printer, term->inputs[2]) : 1;
	const uint64_t count = number_of(printer, term->inputs[1]);

	for (size_t i = 0; size && size <= sizeof(uint64_t) && i < XP_MIN(count, bytes.size / size);
	     i++) {
		uint64_t item = 0;

		memcpy(&item, bytes.bytes + i * size, size);
		xp_buf_puts(printer->out, i && term->kind != XP_C_HEX_STRING ? " " : "");
		if (term->kind == XP_C_ARRAY)
			xp_put_unsigned(printer->out, item, 0, ' ');
		else
			xp_put_hex(printer->out, item, 2, '0');
	}
}

static void print_bitmask(struct xp_bytes bytes, struct xp_buf *out)
{
	for (size_t left = bytes.size; left--;) {
		xp_put_hex(out, bytes.bytes[left], 2, '0');
		xp_buf_puts(out, left && left % 4 == 0 ? "," : "");
	}
}

static bool has_bit(struct xp_bytes bytes, size_t bit)
{
	return bit / 8 < bytes.size && bytes.bytes[bit / 8] >> bit % 8 & 1;
}

static void print_cpu_list(struct xp_bytes bytes, struct xp_buf *out)
{
	const char *separator = "";

	for (size_t cpu = 0; cpu < 8 * bytes.size; cpu++) {
		const bool follows = cpu && has_bit(bytes, cpu - 1);

		if (!has_bit(bytes, cpu) || (follows && has_bit(bytes, cpu + 1)))
			continue;
		xp_buf_printf(out, "%s%zu", follows ? "-" : separator, cpu);
		separator = ",";
	}
}

static void print_kernel_string(const struct printer *printer, uint64_t address)
{
	const uint32_t index = xp_keyset_find(&printer->payloads->string_addresses, &address, 1);

	if (index != XP_NOT_FOUND)
		xp_buf_puts(printer->out, printer->payloads->strings.items[index]);
	else
		xp_put_hex(printer->out, address, 0, ' ');
}

static void print_string(const struct printer *printer, const struct xp_c_term *term)
{
	const struct xp_payload_field *field = field_of(term);

	if (field && field->is_array)
		put_text(printer->out, xp_payload_bytes(field, printer->payload));
	else if (term->kind == XP_C_TEXT)
		xp_buf_puts(printer->out, term->text);
	else if (term->kind == XP_C_CHOICE)
		print_string(printer, term->inputs[number_of(printer, term->inputs[0]) ? 1 : 2]);
	else if (term->kind == XP_C_FLAGS)
		print_flags(printer, term);
	else if (term->kind == XP_C_SYMBOLIC)
		print_symbolic(printer, term);
	else if (term->kind >= XP_C_HEX)
		print_items(printer, term);
	else if (term->kind == XP_C_BITMASK)
		print_bitmask(xp_payload_bytes(term->field, printer->payload), printer->out);
	else if (term->kind == XP_C_CPUMASK)
		print_cpu_list(xp_payload_bytes(term->field, printer->payload), printer->out);
	else if (term->kind != XP_C_NUMBER || term->number)
		print_kernel_string(printer, number_of(printer, term));
}

static bool names_code(const struct xp_print_step *step)
{
	return step->extension && *step->extension && strchr("SsFfB", *step->extension);
}

static void print_pointer(const struct printer *printer, const struct xp_print_step *step)
{
	const struct xp_payloads *payloads = printer->payloads;
	const uint64_t address =
		xp_low_bytes(number_of(printer, step->value), payloads->data.long_size);
	const bool is_code = names_code(step);
	uint64_t start = address;
	const char *name = is_code && payloads->namer
				   ? payloads->namer(payloads->namer_context, &start)
				   : NULL;

	if (xp_is_address_extension(step->extension)) {
		xp_print_address(step->extension, bytes_of(printer, step->value), printer->out);
	} else if (name) {
		xp_buf_puts(printer->out, name);
		if (isupper((unsigned char)*step->extension))
			xp_buf_printf(printer->out, "+0x%" PRIx64, address - start);
	} else if (address || is_code) {
		put_hex(printer->out, address);
	} else {
		xp_buf_puts(printer->out, "(nil)");
	}
}

static void print_number(const struct printer *printer, const struct xp_print_step *step, int width,
			 int precision)
{
	const bool is_signed = step->letter == 'd' || step->letter == 'i';
	const uint64_t read = number_of(printer, step->value);
	const uint64_t value =
		is_signed ? xp_sign_extend(read, step->value_size)
			  : xp_low_bytes(read, XP_MIN(step->value_size, step->value->size));
	const char fill = *step->flags ? '0' : ' ';

	if (precision >= 0 || (*step->flags && strcmp(step->flags, "0") != 0) ||
	    strchr("Xo", step->letter)) {
		XP_AUTO_FREE char *conversion = xp_format("%%%s*.*ll%c", step->flags, step->letter);

		xp_buf_printf(printer->out, conversion, width, precision,
			      (unsigned long long)value);
	} else if (is_signed) {
		xp_put_signed(printer->out, (int64_t)value, (size_t)width, fill);
	} else {
		(step->letter == 'u' ? xp_put_unsigned : xp_put_hex)(printer->out, value,
								     (size_t)width, fill);
	}
}

/* Of the text from `start` on. */
static void pad(struct xp_buf *out, size_t start, size_t width, bool on_the_right)
{
	const size_t size = out->size - start;

	if (size >= width)
		return;
	xp_buf_repeat(out, ' ', width - size);
	if (on_the_right)
		return;
	memmove(out->data + out->size - size, out->data + start, size);
	memset(out->data + start, ' ', width - size);
}

static void print_conversion(const struct printer *printer, const struct xp_print_step *step)
{
	const uint64_t width =
		step->width_term ? number_of(printer, step->width_term) : (uint64_t)step->width;
	const uint64_t precision = step->precision_term ? number_of(printer, step->precision_term)
							: (uint64_t)step->precision;
	struct xp_buf *out = printer->out;
	const size_t start = out->size;

	if (step->value->kind == XP_C_UNKNOWN) {
		xp_buf_puts(out, "?");
	} else if (step->letter == 's') {
		print_string(printer, step->value);
		xp_buf_resize(out, start + XP_MIN(out->size - start, precision));
	} else if (step->letter == 'c') {
		put_text(out, (struct xp_bytes){
				      &(uint8_t){ (uint8_t)number_of(printer, step->value) }, 1 });
	} else if (step->letter == 'p') {
		print_pointer(printer, step);
	} else {
		print_number(printer, step, width <= XP_WIDEST_CONVERSION ? (int)width : 0,
			     precision <= XP_WIDEST_CONVERSION ? (int)precision : -1);
	}
	if (width && width <= XP_WIDEST_CONVERSION)
		pad(out, start, width, strchr(step->flags, '-'));
}

/* For a format that is not understood. */
static void print_plain_field(const struct xp_payload_field *field, struct xp_bytes payload,
			      struct xp_buf *out)
{
	const struct xp_bytes bytes = xp_payload_bytes(field, payload);
	const uint64_t value = xp_payload_number(field, payload, 0);

	xp_buf_printf(out, " %s=", field->name);
	if (field->is_text) {
		put_text(out, bytes);
	} else if (field->is_array) {
		xp_buf_puts(out, "ARRAY[");
		for (size_t i = 0; i < bytes.size; i++)
			xp_buf_printf(out, "%s%02x", i ? ", " : "", bytes.bytes[i]);
		xp_buf_puts(out, "]");
	} else if (field->is_pointer) {
		put_hex(out, value);
	} else {
		xp_buf_printf(out, field->is_signed ? "%" PRId64 : "%" PRIu64, value);
	}
}

static bool fits(const struct xp_payload_format *format, struct xp_bytes payload)
{
	XP_VEC_FOREACH(field, &format->fields)
		if (!xp_payload_bytes(field, payload).bytes)
			return false;
	return payload.size >= sizeof(uint16_t);
}

static void plan_once(struct xp_payload_format *format)
{
	if (!format->print_format)
		return;
	if (!plan_steps(format))
		format->steps.count = 0;
	format->print_format = NULL;
	XP_VEC_FOREACH(step, &format->steps)
		format->names_code |= names_code(step);
}

bool xp_payload_stands_alone(struct xp_payload_format *format)
{
	plan_once(format);
	return format->steps.count && !format->has_unknown_values && !format->names_code;
}

bool xp_payload_print(struct xp_payload_format *format, struct xp_bytes payload, struct xp_buf *out)
{
	const struct printer printer = { format->payloads, payload, out };
	const size_t start = out->size;

	if (!fits(format, payload))
		return false;
	plan_once(format);
	if ((!format->steps.count || format->has_unknown_values) &&
	    xp_traceevent_take_over(format, payload, out))
		return true;
	xp_buf_puts(out, format->steps.count ? "" : "[FAILED TO PARSE]");
	for (size_t i = 0; i < (format->steps.count ?: format->fields.count); i++) {
		const struct xp_print_step *step =
			format->steps.count ? &format->steps.items[i] : NULL;

		if (step)
			xp_buf_append(out, step->literal, step->literal_size);
		else
			print_plain_field(&format->fields.items[i], payload, out);
		if (step && step->letter)
			print_conversion(&printer, step);
		if (out->size - start > XP_LONGEST_PAYLOAD_TEXT) {
			xp_buf_resize(out, start);
			return false;
		}
	}
	return true;
}
