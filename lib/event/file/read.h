/* From a file event to the one number that it selects. */
#pragma once

#include "xperf/event/file.h"

struct xp_file_sample {
	const char *absent; /* why the file has no number just now, or NULL */
	struct xp_decimal value;
	char unit[16]; /* as the file spells it after the number */
};

/* Fills in the placeholders. With a NULL cgroup, {cgroup} stays. */
XP_ALLOCATES char *xp_file_path_expand(const char *path, pid_t pid, const char *cgroup);

XP_MUST_USE struct xp_error *xp_file_read(const struct xp_file_event *event, const char *path,
					  struct xp_file_sample *sample);
/* The same from where an open descriptor stands. */
XP_MUST_USE struct xp_error *xp_file_read_open(const struct xp_file_event *event, const char *path,
					       int fd, struct xp_file_sample *sample);

/* The same for text with LF line ends, which is cut up in place. */
XP_MUST_USE struct xp_error *xp_file_select(const struct xp_file_event *event, char *text,
					    struct xp_file_sample *sample);
