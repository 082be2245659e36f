/* The tables of fields. Each ends with a row without a name. */
#pragma once

#include "xperf/hist/hist.h"

extern const struct xp_field xp_measure_fields[];
extern const struct xp_field xp_task_fields[];
extern const struct xp_field xp_code_fields[];
extern const struct xp_field xp_memory_fields[];
extern const struct xp_field xp_interval_fields[];
extern const struct xp_field xp_breakdown_fields[];

void xp_parents_destroy(struct xp_parents *parents);

/* The part of the breakdown `op` that the bucket lies in. */
const char *xp_op_name(const struct xp_bucket *bucket);

/* The key is an object's name_index. */
struct xp_cell xp_object_label(const struct xp_hist *hist, uint64_t key);
