/* The records other than samples, as text and as JSON. */
#pragma once

#include "output/json.h"
#include "xperf/data/record.h"

/* The kinds of record that can be listed between the samples. */
enum xp_record_kind {
	XP_RECORDS_TASK,
	XP_RECORDS_MMAP,
	XP_RECORDS_SWITCH,
	XP_RECORDS_LOST,
	XP_RECORDS_NAMESPACE,
	XP_RECORDS_CGROUP,
	XP_RECORDS_BPF,
	XP_RECORDS_TEXT_POKE,
	XP_RECORDS_OTHER, /* only with all the rest */
	XP_RECORD_KINDS,
};

/* XP_RECORD_KINDS for a type that cannot be shown. */
enum xp_record_kind xp_record_kind_of(uint32_t type);

struct xp_record_line {
	const struct xp_record *record;
	struct xp_buf *out;
	struct xp_json *json; /* NULL for text */
	/*
	 * Starts the line or the object; may be NULL. `type` is the record's name in JSON. The ids
	 * are those of the task that it describes, or XP_NO_ID.
	 */
	void (*lead)(void *context, const char *type, uint32_t pid, uint32_t tid);
	void *context;
};

/* Leaves the line open. False, and nothing written, if the record is damaged or cannot be shown. */
bool xp_put_record(const struct xp_record_line *line);
