/* The tables of fields. Each ends with a row without a name. */
#pragma once

#include "xperf/hist/hist.h"

extern const struct xp_field xp_elapsed_fields[];
extern const struct xp_field xp_measure_fields[];
extern const struct xp_field xp_task_fields[];
extern const struct xp_field xp_code_fields[];
extern const struct xp_field xp_memory_fields[];
extern const struct xp_field xp_type_fields[];
extern const struct xp_field xp_interval_fields[];
extern const struct xp_field xp_breakdown_fields[];
extern const struct xp_field xp_wait_fields[];
extern const struct xp_field xp_origin_fields[];

/* Its path in the texts; XP_NO_KEY for the id 0. */
uint64_t xp_cgroup_key(struct xp_hist *hist, uint64_t id);

/* The part of the breakdown `op` that the bucket lies in. */
const char *xp_op_name(const struct xp_bucket *bucket);

/* Objects of one name share a row. */
uint64_t xp_object_key(const struct xp_hist *hist, uint64_t object);
struct xp_cell xp_object_label(const struct xp_hist *hist, uint64_t key);
