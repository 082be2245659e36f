/* The notices of a set's members, each said once. A zeroed list is empty. */
#pragma once

#include "cli/input_set.h"

struct xp_member_notice {
	const char *first_path;
	size_t members;
};

struct xp_member_notices {
	struct xp_strpool texts;
	XP_VEC(struct xp_member_notice) of_text;
	size_t members;
};

/* For each member that is read, also if it has none. */
void xp_member_notices_add(struct xp_member_notices *all, const struct xp_member *member,
			   const struct xp_notices *own);
/* A notice that not all have says whose it is. */
void xp_member_notices_tell(const struct xp_member_notices *all, struct xp_notices *notices);
void xp_member_notices_deinit(struct xp_member_notices *all);
