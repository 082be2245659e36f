/* Entries in time order, each held until its call has returned and its names are settled. */
#pragma once

#include "process.h"

struct xp_held_entry {
	struct xp_trace_entry entry;
	/* Of the arguments, and then of the result. */
	struct xp_name *names[XP_CALL_ARGUMENTS + 1];
	uint64_t settled_ns; /* the last reading from /proc for those */
	bool doubtful;
	bool queued; /* else it is its thread's */
};

void xp_held_entry_destroy(struct xp_held_entry *held);
/* Takes over the name. */
void xp_held_entry_set_name(struct xp_held_entry *held, size_t index, struct xp_name *name);

struct xp_backlog {
	const struct xp_trace_options *options;
	XP_VEC(struct xp_held_entry *) entries;
	size_t first;
	uint64_t now;
	bool showed_doubtful;
};

void xp_backlog_init(struct xp_backlog *backlog, const struct xp_trace_options *options);
void xp_backlog_deinit(struct xp_backlog *backlog);
/* A running call goes back to its thread once shown. Any other entry is destroyed. */
void xp_backlog_push(struct xp_backlog *backlog, struct xp_held_entry *held);
void xp_backlog_advance(struct xp_backlog *backlog, uint64_t time);
/* Shows all, without what is not settled. */
void xp_backlog_flush(struct xp_backlog *backlog);
/* Records were lost, perhaps before some of the entries. */
void xp_backlog_doubt(struct xp_backlog *backlog);
uint64_t xp_backlog_shown_until(const struct xp_backlog *backlog);
