/*
 * Bounds the binaries whose files are open: each costs mappings, libelf's and libdw's handles, and
 * perhaps a descriptor.
 *
 * The first ones stay open, and hand out names straight from their files. Later ones are closable:
 * they hand out only copies, and take turns. A closed one keeps its tables and its answers, so
 * looking up a symbol never opens or locks anything.
 */
#pragma once

#include <pthread.h>

#include "xperf/symbol/symbolizer.h"

struct xp_open_files {
	size_t limit; /* on each of the two sorts */
	pthread_mutex_t lock;
	size_t lasting;
	XP_VEC(struct xp_binary *) closable; /* those that are open */
	size_t hand;			     /* the next of them to be considered for closing */
};

void xp_open_files_init(struct xp_open_files *files);
void xp_open_files_deinit(struct xp_open_files *files);

/* For a binary whose file was just found, under its lock: decides whether it is closable. */
void xp_open_files_add(struct xp_open_files *files, struct xp_binary *binary, uint64_t file_size);
/* Before it is destroyed. */
void xp_open_files_remove(struct xp_open_files *files, struct xp_binary *binary);

/*
 * Under the binary's lock, before any use of libelf or libdw: opens it again if it was closed. If
 * its file is gone, it is `lost`, and its image has no sections.
 */
void xp_binary_open(struct xp_binary *binary);
/* Takes the lock, and does that. */
void xp_binary_lock_open(struct xp_binary *binary);
/* Under the lock: text from its files, or NULL, as a string that lasts as long as the binary. */
const char *xp_binary_keep(struct xp_binary *binary, const char *text);
