/* A process's command line as it was read from /proc: one message, in one record. */
#pragma once

#include "xperf/data/record.h"

/* These numbers are in files. */
enum xp_cmdline_status {
	XP_CMDLINE_UNREAD, /* never stored */
	XP_CMDLINE_READ,
	XP_CMDLINE_WITHHELD, /* it is another user's */
	XP_CMDLINE_KERNEL,   /* a kernel thread has none */
	XP_CMDLINE_STATUS_COUNT,
};

/* The recorder reads no more of one. */
#define XP_CMDLINE_MAX_SIZE 16384

struct xp_cmdline_record {
	uint64_t began, time; /* it was read between these; 0 if it has held from the start */
	uint32_t pid, parent_pid;
	enum xp_cmdline_status status;
	bool is_recorders_child;
	const char *comm; /* the main thread's name meanwhile */
	const char *text; /* with blanks between the arguments; empty unless it was read */
};

void xp_cmdline_encode(struct xp_buf *out, const struct xp_cmdline_record *cmdline);
/* Takes any record, and points into it. */
bool xp_cmdline_decode(const struct xp_record *record, struct xp_cmdline_record *out);

static inline bool xp_record_is_cmdline(const struct xp_record *record)
{
	return record->type == XP_RECORD_EVENT_UPDATE &&
	       xp_cmdline_decode(record, &(struct xp_cmdline_record){ 0 });
}
