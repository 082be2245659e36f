/* A tracepoint's fields as JSON. */
#pragma once

#include "output/json.h"
#include "xperf/data/payload.h"

/* An object with a member for each field of the format. */
void xp_json_payload(struct xp_json *json, const char *key, const struct xp_payload_format *format,
		     struct xp_bytes payload);
