/* Recordings and binaries are mapped, so one that another process truncates would raise SIGBUS. */
#pragma once

#include "xperf/data/reader.h"

/* An entry in the list of recordings that the handler of SIGBUS searches. */
struct xp_guarded_reader {
	struct xp_reader *reader; /* may be set after the entry is listed */
	struct xp_guarded_reader *next;
};

void xp_guard_reader(struct xp_guarded_reader *entry);
/* Does nothing if the entry is not listed. */
void xp_unguard_reader(struct xp_guarded_reader *entry);

/* Installs the handler. The missing part of such a file then reads as zeros. */
void xp_survive_shrinking_files(void);
/* Says so if that has happened to a binary. A recording says it by itself. */
void xp_notice_shrunk_binaries(struct xp_notices *notices);
