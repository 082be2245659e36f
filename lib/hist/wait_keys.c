/* The sort keys that say whom a thread waited for. */
#include "fields.h"

static uint64_t waker_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint64_t waker = bucket->extra[XP_FACET_WAKER];

	return waker ? xp_strpool_intern(
			       &hist->texts,
			       xp_strpool_text(&hist->profile->causes.wakers, (uint32_t)waker - 1))
		     : XP_NO_KEY;
}

static uint64_t blocker_key(struct xp_hist *hist, const struct xp_bucket *bucket)
{
	const uint64_t index = bucket->extra[XP_FACET_BLOCKER];

	if (!index)
		return XP_NO_KEY;

	const struct xp_blocker *blocker = &hist->profile->causes.blockers.items[index - 1];
	const uint64_t path = xp_cgroup_key(hist, blocker->cgroup);
	const char *cgroup =
		path == XP_NO_KEY ? "/" : xp_strpool_text(&hist->texts, (uint32_t)path);

	if (blocker->kind != XP_BLOCKER_THREAD)
		return xp_strpool_intern(
			&hist->texts, blocker->kind == XP_BLOCKER_IDLE ? "[idle]" : "[throttled]");

	XP_AUTO_FREE char *name =
		strcmp(cgroup, "/") != 0
			? xp_format("%.*s in %s", XP_COMM_LENGTH, blocker->comm, cgroup)
			: xp_strndup(blocker->comm, XP_COMM_LENGTH);

	return xp_strpool_intern(&hist->texts, name);
}

const struct xp_field xp_wait_fields[] = {
	XP_KEY("waker", "Waker", XP_FACET(WAKER), waker_key, xp_text_label),
	XP_KEY("blocker", "Blocker", XP_FACET(BLOCKER), blocker_key, xp_text_label),
	{ 0 },
};
