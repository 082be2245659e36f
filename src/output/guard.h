/*
 * The one check that every output passes before it is written: it is none of this command's inputs,
 * and no recording or binary. Files are compared by device and inode, so no path or link hides one.
 */
#pragma once

#include "xperf/base/error.h"

struct xp_evlist;
struct xp_target;

/* Declares an input. `what` is a constant that completes "it is ...". A NULL path is ignored. */
void xp_guard_input(const char *path, const char *what);
/* Declares the files among the events, for each process and each cgroup that they stand for. */
void xp_guard_watched_files(const struct xp_evlist *events, const struct xp_target *target);

/* By its first bytes. */
bool xp_is_recording(const char *path);

enum xp_overwrite {
	XP_OVERWRITE_PLAIN = 0,
	XP_OVERWRITE_KEEPS_OLD = 1, /* the former file becomes NAME.old, so that is checked too */
	XP_OVERWRITE_RECORDING = 2, /* the output is a recording, and may take another's place */
	XP_OVERWRITE_OPEN = 4,	    /* the shell has opened it, so only what is certain counts */
};

/* `how` is a set of enum xp_overwrite. */
XP_MUST_USE struct xp_error *xp_guard_output(const char *path, unsigned int how);
/* For a file that the shell has opened. `name` is for the message. */
XP_MUST_USE struct xp_error *xp_guard_descriptor(int fd, const char *name);
