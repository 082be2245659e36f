/* The bytes of one file or pipe of a recording. */
#pragma once

#include <sys/stat.h>

#include "xperf/base/cursor.h"
#include "xperf/base/io.h"

/* A page fault may map this much of a file at once, and so bring back what was dropped. */
#define XP_FAULT_AROUND ((size_t)2 << 20)

struct xp_data_file {
	char *name;
	uint64_t at;  /* how far it has been consumed */
	uint64_t end; /* where its records end; UINT64_MAX for a pipe */
	struct timespec modified;
	/* A regular file: */
	const uint8_t *map;
	size_t size;
	struct stat status; /* when it was opened */
	/* A pipe: */
	int fd; /* -1 for a regular file, and once the pipe has ended */
	struct xp_buf buffer;
	size_t buffer_consumed;
};

XP_VEC_TYPE(xp_data_files, struct xp_data_file);

/* "-" is standard input. Deinitialise the file even if this fails. */
XP_MUST_USE struct xp_error *xp_data_file_init(struct xp_data_file *file, const char *path,
					       bool force);
void xp_data_file_deinit(struct xp_data_file *file);
/* Copies a pipe of which nothing is consumed to a temporary file, and maps that. */
XP_MUST_USE struct xp_error *xp_data_file_spool(struct xp_data_file *file);

/* Whether the file was written to in place since it was opened, which its mapping would show. */
bool xp_data_file_was_changed(const struct xp_data_file *file);

/* What is at hand without waiting. It lasts until the next xp_data_file_fill(). */
struct xp_cursor xp_data_file_peek(const struct xp_data_file *file);
/* Waits until so many bytes are at hand, or the file has ended. */
XP_MUST_USE struct xp_error *xp_data_file_fill(struct xp_data_file *file, size_t wanted);
void xp_data_file_consume(struct xp_data_file *file, size_t size);

/* A part of a file; `overrun` is set if it is not all there. */
struct xp_cursor xp_data_file_section(const struct xp_data_file *file, uint64_t offset,
				      uint64_t size);

/*
 * Takes mapped bytes of a file out of this process's resident memory. They stay readable. Their
 * last part may wait for the call with the bytes that follow.
 */
void xp_drop_pages(const uint8_t *map, const uint8_t *bytes, size_t size);
/* A file without a name in $TMPDIR, or -1. */
int xp_open_scratch_file(void);
