/* Symbols that travel in the recording. Documentation/file-format.md has the layout. */
#pragma once

#include "xperf/base/strpool.h"
#include "xperf/data/recording.h"
#include "xperf/symbol/jit.h"

/* Appends the record that says that symbols are to come. */
void xp_stored_announce(struct xp_buf *records);
/* Appends the records that store these symbols of a binary. */
void xp_stored_encode(struct xp_buf *records, const struct xp_binary_identity *binary,
		      const struct xp_code_ranges *symbols);

struct xp_stored_binary {
	struct xp_code_ranges fresh; /* not yet supplied */
	struct xp_code_ranges loads; /* from a jitdump, so with times */
};

/* The recording's symbols, by binary. */
struct xp_stored {
	const struct xp_recording *recording;
	size_t messages_read;
	struct xp_strpool keys;
	XP_VEC(struct xp_stored_binary) binaries;
};

void xp_stored_init(struct xp_stored *stored, const struct xp_recording *recording);
void xp_stored_deinit(struct xp_stored *stored);
/* Takes in the messages that are new, reading ahead if that is possible. */
void xp_stored_update(struct xp_stored *stored);
/* NULL if there is nothing for it. The answer lasts until the next update. */
struct xp_stored_binary *xp_stored_find(struct xp_stored *stored,
					const struct xp_binary_identity *binary);
/* Gives the binary those of its symbols that it has not been given. */
void xp_stored_supply(struct xp_stored *stored, struct xp_binary *binary);
