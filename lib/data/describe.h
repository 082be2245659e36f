/* The bytes around the records of a file or a pipe that xperf writes. Each function appends. */
#pragma once

#include "feature.h"
#include "xperf/data/message.h"

/* No compressed record expands to more. perf sizes its buffers by it. */
#define XP_LARGEST_EXPANSION (64 << 10)

struct xp_description {
	const struct xp_recording *recording;
	uint32_t compression_level, compression_ratio;
	size_t binaries_sent;	     /* down a pipe */
	struct xp_buf more_binaries; /* entries that follow those of the recording */
	bool is_under_way;	     /* a batch has been copied */
	struct xp_file_header header;
};

void xp_describe_mark(enum xp_message_topic topic, struct xp_buf *out);

/* From the first byte of the file to its first records. */
void xp_describe_file_start(struct xp_description *description, struct xp_buf *out);
/* What follows the data, whose size the header must have by now. Sets the header's features. */
void xp_describe_file_end(struct xp_description *description, struct xp_buf *out);

XP_MUST_USE struct xp_error *xp_describe_pipe_start(struct xp_description *description,
						    struct xp_buf *out);
/* The build-ids that have not been sent yet. */
void xp_describe_pipe_binaries(struct xp_description *description, struct xp_buf *out);

/* Whether a record that was read from the recording only repeats what these functions write. */
bool xp_describes(const struct xp_description *description, const struct xp_record *record);
