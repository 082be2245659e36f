/* What the decoders and encoders of records share. */
#pragma once

#include "xperf/data/sample.h"

/* Newer than some <linux/perf_event.h>. */
#define XP_BRANCH_COUNTERS (UINT64_C(1) << 19)

#define XP_WORD_SIZE sizeof(uint64_t)

/* How many words one counter takes in a group's read values. */
static inline uint8_t xp_read_stride(uint64_t read_format)
{
	return 1 + !!(read_format & PERF_FORMAT_ID) + !!(read_format & XP_FORMAT_LOST);
}

static inline void xp_put_word_if(struct xp_buf *out, uint64_t present, uint64_t word)
{
	if (present)
		xp_buf_u64(out, word);
}

static inline void xp_put_pair_if(struct xp_buf *out, uint64_t present, uint32_t first,
				  uint32_t second)
{
	const uint32_t pair[] = { first, second };

	if (present)
		xp_buf_append(out, pair, sizeof(pair));
}
