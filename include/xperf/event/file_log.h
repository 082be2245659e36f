/* What the polls of files have read, live or from a recording. A zeroed log is empty. */
#pragma once

#include "xperf/event/file.h"

/* One reading of all the files. */
struct xp_poll {
	uint64_t began, ended; /* on the samples' clock */
	bool resumes;	       /* nothing was measured since the poll before */
};

/* A level, or a total's change since its last known value; scaled. */
struct xp_polled_value {
	struct xp_decimal number;
	bool known;
};

struct xp_series {
	enum xp_file_kind kind;
	char *name, *formula_name, *unit;
	XP_VEC(struct xp_polled_value) values; /* one for each poll */
};

struct xp_file_log {
	XP_VEC(struct xp_series) series;
	XP_VEC(struct xp_poll) polls; /* rising in time */
};

void xp_file_log_deinit(struct xp_file_log *log);
/* Copies the strings. For before the first poll. */
void xp_file_log_declare(struct xp_file_log *log, enum xp_file_kind kind, const char *name,
			 const char *formula_name, const char *unit);

/* Forgets the polls, and keeps the series. */
void xp_file_log_clear(struct xp_file_log *log);
