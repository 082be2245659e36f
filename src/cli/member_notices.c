#include "cli/member_notices.h"

void xp_member_notices_add(struct xp_member_notices *all, const struct xp_member *member,
			   const struct xp_notices *own)
{
	all->members++;
	XP_VEC_FOREACH(text, &own->texts) {
		const uint32_t index = xp_strpool_intern(&all->texts, *text);

		if (index == all->of_text.count)
			xp_vec_push(&all->of_text, { member->path, 0 });
		all->of_text.items[index].members++;
	}
}

void xp_member_notices_tell(const struct xp_member_notices *all, struct xp_notices *notices)
{
	for (uint32_t i = 0; i < all->of_text.count; i++) {
		const struct xp_member_notice *notice = &all->of_text.items[i];
		const char *text = xp_strpool_text(&all->texts, i);

		if (notice->members == 1)
			xp_notice(notices, "%s: %s", notice->first_path, text);
		else if (notice->members < all->members)
			xp_notice(notices, "%s and %zu more: %s", notice->first_path,
				  notice->members - 1, text);
		else
			xp_notice(notices, "%s", text);
	}
}

void xp_member_notices_deinit(struct xp_member_notices *all)
{
	xp_strpool_deinit(&all->texts);
	xp_vec_deinit(&all->of_text);
}
