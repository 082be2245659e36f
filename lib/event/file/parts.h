/* What the parts of file events share. */
#pragma once

#include "xperf/event/file.h"

struct xp_file_sample {
	const char *absent; /* why the file has no number just now, or NULL */
	struct xp_decimal value;
	char unit[16]; /* as the file spells it after the number */
};

/* terms.c: sets the path and what the terms of PATH[,TERM...] say, and leaves the rest zero. */
XP_MUST_USE struct xp_error *xp_file_terms_parse(const char *spec, struct xp_file_event *event);
/* Where the text holds something like a term, makes that the remedy. NULL passes through. */
XP_MUST_USE struct xp_error *xp_file_terms_hint(struct xp_error *error, const char *text);

/* known.c: fills in what the spec left open. A scale of 0 and a NULL unit were not given. */
void xp_file_apply_defaults(struct xp_file_event *event, const char *example_path);

/* read.c: fills in the placeholders. With a NULL cgroup, {cgroup} stays. */
XP_ALLOCATES char *xp_file_path_expand(const char *path, pid_t pid, const char *cgroup);

XP_MUST_USE struct xp_error *xp_file_read(const struct xp_file_event *event, const char *path,
					  struct xp_file_sample *sample);
/* The same from where an open descriptor stands. */
XP_MUST_USE struct xp_error *xp_file_read_open(const struct xp_file_event *event, const char *path,
					       int fd, struct xp_file_sample *sample);

/* select.c: the same for text with LF line ends, which is cut up in place. */
XP_MUST_USE struct xp_error *xp_file_select(const struct xp_file_event *event, char *text,
					    struct xp_file_sample *sample);
