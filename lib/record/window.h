/* The newest rounds of a stream, as many as fit in a number of bytes. */
#pragma once

#include "preamble.h"

struct xp_kept_batch {
	struct xp_batch batch;
	struct xp_kept_batch *next;
};

/* A zeroed one is empty. */
struct xp_window {
	struct xp_kept_batch *first, *last;
	uint64_t bytes, rounds;
	bool trimmed;
};

void xp_window_deinit(struct xp_window *window);
/* Copies the batch. A round marker is a batch of its own. */
void xp_window_add(struct xp_window *window, const struct xp_batch *batch);
/* Gives the oldest rounds to the preamble, but never the last. Returns how many samples they had.
 */
uint64_t xp_window_trim(struct xp_window *window, uint64_t bytes, struct xp_preamble *preamble);
/* The bytes of its records. */
uint64_t xp_window_size(const struct xp_window *window);
/*
 * Drops that many bytes of its records, exactly the oldest samples first, and rounds that they
 * leave behind go to the preamble. At least one sample or round goes. False if no sample is left.
 */
bool xp_window_shed(struct xp_window *window, uint64_t bytes, const struct xp_recording *recording,
		    struct xp_preamble *preamble);
/* Cuts off what waits have from before the oldest samples, so that all cover the same time. */
void xp_window_cut_waits(struct xp_window *window, const struct xp_recording *recording);
