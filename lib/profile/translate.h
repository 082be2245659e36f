/* What the integers of a part are in the whole that it is merged into. */
#pragma once

#include "xperf/profile/merge.h"

/* An object of the whole. Its strings are known by their copies there. */
struct xp_object_key {
	const struct xp_binary *binary;
	const char *name, *path;
	uint64_t level;
};

/* A thread of the whole: what has one host, number and name in any of the parts. */
struct xp_thread_key {
	uint32_t host, pid, tid, comm;
};

struct xp_cmdline_key {
	uint64_t status;
	const char *text, *comm;
};

struct xp_variable_key {
	uint64_t object_name;
	const char *name;
};

/* By the part's index: that of the whole plus 1, or 0 until it is asked for. */
XP_VEC_TYPE(xp_translations, uint32_t);

struct xp_merger {
	struct xp_profile *whole;
	XP_MAP(struct xp_object_key, uint32_t) objects;
	XP_MAP(struct xp_thread_key, struct xp_thread *) threads;
	XP_MAP(struct xp_cmdline_key, struct xp_space *) cmdlines;
	XP_MAP(struct xp_variable_key, struct xp_data_location) variables;
	struct xp_strpool variable_names;

	/* Of the part being added. */
	struct xp_profile *part;
	uint32_t file, host;
	struct xp_translations part_objects, part_tasks, part_stacks;
};

/* Before the others are asked about a part. */
void xp_translation_begin(struct xp_merger *merger, struct xp_profile *part);
void xp_translation_deinit(struct xp_merger *merger);

uint32_t xp_translate_task_key(struct xp_merger *merger, uint32_t index);

/* For the rows of facets.c. */
typedef uint64_t xp_translator(struct xp_merger *merger, uint64_t value);

xp_translator xp_translate_object, xp_translate_cpu, xp_translate_cgroup, xp_translate_time,
	xp_translate_stack, xp_translate_frame, xp_translate_data, xp_translate_waker,
	xp_translate_blocker, xp_translate_cmdline, xp_translate_file, xp_translate_host;
