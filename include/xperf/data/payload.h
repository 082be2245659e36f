/* What the samples of tracepoints carry, decoded by the formats in a recording's tracing data. */
#pragma once

#include "xperf/data/recording.h"

struct xp_payload_field {
	const char *name;
	uint32_t offset, size;
	uint32_t item_size; /* equal to the size, unless it is an array */
	bool is_signed, is_pointer, is_array, is_text;
	bool is_dynamic;  /* the field says where the data lies */
	bool is_relative; /* and counts from its own end */
};

XP_VEC_TYPE(xp_payload_fields, struct xp_payload_field);

struct xp_payloads;
struct xp_payload_format;

/* Names a kernel address for %pS: NULL, or a lasting name with the address lowered to its start. */
typedef const char *xp_kernel_namer(void *context, uint64_t *address);

/* The namer may be NULL. */
XP_ALLOCATES struct xp_payloads *xp_payloads_create(const struct xp_recording *recording,
						    xp_kernel_namer *namer, void *context);
void xp_payloads_destroy(struct xp_payloads *payloads);

/* Searches on each call, so keep it. It lasts as long as the payloads. */
XP_MUST_USE struct xp_error *xp_payloads_format(struct xp_payloads *payloads,
						const struct xp_recorded_event *event,
						struct xp_payload_format **out);

/* Without those that all tracepoints have. */
const struct xp_payload_fields *xp_payload_fields(const struct xp_payload_format *format);
/* NULL if there is none. */
const struct xp_payload_field *xp_payload_field(const struct xp_payload_format *format,
						const char *name);

/* Empty where they are not all within the payload. */
struct xp_bytes xp_payload_bytes(const struct xp_payload_field *field, struct xp_bytes payload);
/* The field at index 0, or an item of an array; signed ones are extended. 0 if it is not there. */
uint64_t xp_payload_number(const struct xp_payload_field *field, struct xp_bytes payload,
			   size_t index);
/* Up to the first NUL, which it leaves out. */
struct xp_bytes xp_payload_string(const struct xp_payload_field *field, struct xp_bytes payload);

/*
 * Appends it as the kernel would print it, unescaped. False if it does not fit its format.
 * A print format that is not understood gives the plain fields, but see traceevent.h.
 */
bool xp_payload_print(struct xp_payload_format *format, struct xp_bytes payload,
		      struct xp_buf *out);
/* Whether that needs neither the namer nor libtraceevent. If so, any thread may then print it. */
bool xp_payload_stands_alone(struct xp_payload_format *format);
