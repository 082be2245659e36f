/*
 * Keeps the rings from filling while the thread that drains them is held up, be it by a large debug
 * file or by a slow terminal. Another thread then copies their records into memory, where the next
 * round finds them. It sleeps for as long as the draining thread comes back soon.
 */
#pragma once

#include "rings.h"

struct xp_rescue;

/* NULL if no thread can be started. The other functions take that too. */
XP_MUST_USE struct xp_rescue *xp_rescue_create(struct xp_rings *rings,
					       struct xp_batch_queue *queue);
void xp_rescue_destroy(struct xp_rescue *rescue);

/* Says whether the draining thread has turned from the rings to other work. */
void xp_rescue_set_watching(struct xp_rescue *rescue, bool watching);
