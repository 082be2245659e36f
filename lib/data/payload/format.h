/*
 * A tracepoint's format: its fields, and the C expressions by which the kernel prints them.
 * This evaluator is bounded on any input. It learns no more of C: the rest is libtraceevent's.
 */
#pragma once

#include "../traceevent/parent.h"
#include "../tracing_data.h"
#include "xperf/data/payload.h"

struct xp_payloads {
	struct xp_tracing_data data;
	xp_kernel_namer *namer;
	void *namer_context;
	XP_VEC(struct xp_payload_format *) formats;
	/* The kernel's constant strings, which some payloads point to. */
	struct xp_keyset string_addresses;
	XP_VEC(const char *) strings;
	struct xp_arena arena;		  /* for all formats too */
	struct xp_traceevent *traceevent; /* NULL unless it is enabled */
};

enum xp_c_term_kind {
	XP_C_NUMBER,
	XP_C_TEXT,
	XP_C_UNKNOWN, /* a name that the kernel did not replace by its value */
	XP_C_FIELD,   /* also what __get_str() and __get_dynamic_array() give */
	XP_C_LENGTH,
	XP_C_BITMASK,
	XP_C_CPUMASK,
	XP_C_ITEM,   /* field[inputs[0]] */
	XP_C_CAST,   /* to `size` bytes */
	XP_C_BINARY, /* unary operations too, with a constant on the left */
	XP_C_CHOICE,
	/* The kernel's __print_ functions. */
	XP_C_FLAGS,
	XP_C_SYMBOLIC,
	XP_C_HEX,
	XP_C_HEX_STRING,
	XP_C_ARRAY,
};

/* An operator of two characters. */
#define XP_OPERATOR(first, second) ((first) | (second) << 8)

struct xp_named_value {
	uint64_t value;
	const char *name;
	const struct xp_named_value *next;
};

struct xp_c_term {
	enum xp_c_term_kind kind;
	uint16_t operation;
	uint16_t height;
	uint8_t size;	  /* of its type */
	bool is_unsigned; /* otherwise its value is extended by its sign */
	uint64_t number;
	const char *text;
	const struct xp_payload_field *field;
	const struct xp_c_term *inputs[3];
	const struct xp_named_value *names;
};

/* Literal text, and then a conversion unless the letter is 0. */
struct xp_print_step {
	const char *literal;
	size_t literal_size;
	char letter;
	char flags[8];
	const char *extension; /* what follows %p */
	uint8_t value_size;
	int width, precision; /* -1 for no precision */
	const struct xp_c_term *value, *width_term, *precision_term;
};

struct xp_payload_format {
	struct xp_payloads *payloads;
	const struct xp_format_file *file;
	bool is_whole;
	struct xp_payload_fields fields, common_fields;
	const char *print_format;	    /* NULL once it is planned */
	XP_VEC(struct xp_print_step) steps; /* none if it is not understood */
	bool has_unknown_values;	    /* which are printed as "?" */
	bool names_code;
	struct xp_traceevent_format traceevent;
};

#define XP_WIDEST_CONVERSION 1024
/* Each conversion may print the whole payload again. */
#define XP_LONGEST_PAYLOAD_TEXT (1 << 20)

struct xp_c_type {
	uint8_t size; /* 0 if it is not known */
	bool is_signed;
};

/* From words such as "const unsigned long" or "u8 *". */
struct xp_c_type xp_c_type_of(const char *words, size_t long_size);

/* Parses the terms of a list with commas. False if one is not understood, or nested too deeply. */
XP_VEC_TYPE(xp_c_terms, const struct xp_c_term *);
bool xp_c_terms_parse(const struct xp_payload_format *format, const char *text,
		      struct xp_c_terms *out);
/* Division by zero gives 0, as does what is no number. */
uint64_t xp_c_term_number(const struct xp_c_term *term, struct xp_bytes payload);

/* For %pI4 and its kin, which print what their argument points to. */
bool xp_is_address_extension(const char *extension);
void xp_print_address(const char *extension, struct xp_bytes bytes, struct xp_buf *out);

static inline uint64_t xp_sign_extend(uint64_t value, size_t size)
{
	const size_t spare = (64 - 8 * size) % 64;

	return (uint64_t)((int64_t)(value << spare) >> spare);
}

static inline uint64_t xp_low_bytes(uint64_t value, size_t size)
{
	return value & UINT64_MAX >> (64 - 8 * size) % 64;
}
