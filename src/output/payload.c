#include "output/payload.h"

static void write_number(struct xp_json *json, const char *key,
			 const struct xp_payload_field *field, struct xp_bytes payload,
			 size_t index)
{
	const uint64_t value = xp_payload_number(field, payload, index);

	if (field->is_pointer)
		xp_json_hex(json, key, value);
	else if (field->is_signed)
		xp_json_i64(json, key, (int64_t)value);
	else
		xp_json_u64(json, key, value);
}

static void write_field(struct xp_json *json, const struct xp_payload_field *field,
			struct xp_bytes payload)
{
	if (field->is_text) {
		const struct xp_bytes text = xp_payload_string(field, payload);

		xp_json_text(json, field->name, (const char *)text.bytes, text.size);
	} else if (field->is_array) {
		const size_t count = xp_payload_bytes(field, payload).size / field->item_size;

		xp_json_begin_array(json, field->name);
		for (size_t i = 0; i < count; i++)
			write_number(json, NULL, field, payload, i);
		xp_json_end_array(json);
	} else {
		write_number(json, field->name, field, payload, 0);
	}
}

void xp_json_payload(struct xp_json *json, const char *key, const struct xp_payload_format *format,
		     struct xp_bytes payload)
{
	xp_json_begin_object(json, key);
	XP_VEC_FOREACH(field, xp_payload_fields(format))
		write_field(json, field, payload);
	xp_json_end_object(json);
}
