/* The stages that rewrite mappings. The injection outlives them. */
#pragma once

#include "xperf/analysis/inject.h"

/* Gives each mapping of a binary its build-id. */
XP_ALLOCATES struct xp_stage *xp_mapping_id_stage_create(const struct xp_injection *injection);

/* Reads the input ahead, writes the ELF files, and makes the stage that maps them. */
XP_MUST_USE struct xp_error *xp_jit_stage_create(const struct xp_injection *injection,
						 struct xp_stage **out);

/* The build-id of a mapped object. Says so if it is a file that is no longer what was recorded. */
struct xp_build_id xp_object_build_id(struct xp_objects *objects, uint32_t object,
				      struct xp_notices *notices);
