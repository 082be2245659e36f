/* Descriptors, whole files, directories and the clock. */
#pragma once

#include <time.h>

#include <sys/stat.h>

#include "xperf/base/buf.h"
#include "xperf/base/error.h"

/* Closes the descriptor unless it is negative, keeps errno, and leaves -1 behind. */
void xp_close(int *fd);
#define XP_AUTO_CLOSE XP_AUTO(xp_close)
/* Hands a guarded descriptor over. */
int xp_take_fd(int *fd);

/* For reading. Refuses what is not a regular file, without opening it: a FIFO would block. */
XP_MUST_USE struct xp_error *xp_open_regular(const char *path, int *fd);

/* Whether the path still names that file, and it has been written to since. */
bool xp_file_was_overwritten(const char *path, const struct stat *then);

/* These replace the buffer's contents. More than `limit` bytes fail with EFBIG. */
XP_MUST_USE struct xp_error *xp_read_fd(int fd, const char *name, size_t limit, struct xp_buf *out);
XP_MUST_USE struct xp_error *xp_read_file(const char *path, size_t limit, struct xp_buf *out);
/* A file that a person may have saved: see xp_text_decode(). It may be a pipe. */
XP_MUST_USE struct xp_error *xp_read_text_file(const char *path, size_t limit, struct xp_buf *out);

/* A small sysfs or procfs file without white space around it, to be freed; NULL if unreadable. */
XP_MUST_USE XP_PRINTF(1) char *xp_read_attribute(const char *path_format, ...);
XP_MUST_USE XP_PRINTF(2) bool xp_read_attribute_i64(int64_t *out, const char *path_format, ...);

/* Appends the entries' names, without . and .., and sorts them with numbers in numeric order. */
XP_MUST_USE struct xp_error *xp_list_directory(const char *path, struct xp_strings *names);
/* The same without plain files. A symbolic link is listed, whatever it leads to. */
XP_MUST_USE struct xp_error *xp_list_subdirectories(const char *path, struct xp_strings *names);
/* All entries as a new list, which is empty if the directory cannot be read. */
XP_MUST_USE XP_PRINTF(1) struct xp_strings xp_directory_entries(const char *path_format, ...);

XP_MUST_USE struct xp_error *xp_write_all(int fd, const char *name, const void *bytes, size_t size);

static inline uint64_t xp_timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * XP_NS_PER_SEC + (uint64_t)time.tv_nsec;
}

static inline uint64_t xp_timeval_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * XP_NS_PER_SEC + (uint64_t)time.tv_usec * XP_NS_PER_US;
}

/* 0 for a clock that cannot be read. */
uint64_t xp_clock_ns(clockid_t clock);
/* CLOCK_MONOTONIC. */
uint64_t xp_now_ns(void);
