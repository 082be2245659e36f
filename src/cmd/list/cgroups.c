#include "xperf/system/cgroups.h"

#include "cmd/list/list.h"
#include "xperf/base/text.h"

/* For each cgroup, whether a sibling follows it. To be freed. */
static bool *find_later_siblings(const struct xp_cgroups *cgroups)
{
	XP_AUTO_FREE bool *has_child = XP_NEW_ARRAY(bool, cgroups->tree.count);
	bool *followed = XP_NEW_ARRAY(bool, cgroups->tree.count);

	for (size_t i = cgroups->tree.count; i-- > 1;) {
		const uint32_t parent = cgroups->tree.items[i].parent;

		followed[i] = has_child[parent];
		has_child[parent] = true;
	}
	return followed;
}

static void draw_trunks(const struct xp_cgroups *cgroups, const bool *followed, uint32_t index,
			struct xp_buf *out)
{
	if (!cgroups->tree.items[index].depth)
		return;
	draw_trunks(cgroups, followed, cgroups->tree.items[index].parent, out);
	xp_buf_puts(out, followed[index] ? "|  " : "   ");
}

static char *draw_branch(const struct xp_cgroups *cgroups, const bool *followed, size_t index)
{
	const struct xp_cgroup *cgroup = &cgroups->tree.items[index];
	struct xp_buf branch = { 0 };

	if (!cgroup->depth)
		return xp_strdup(cgroup->path);
	draw_trunks(cgroups, followed, cgroup->parent, &branch);
	xp_buf_printf(&branch, "%s- %s", followed[index] ? "|" : "`",
		      xp_path_basename(cgroup->path));
	return xp_buf_take(&branch);
}

struct xp_error *xp_list_cgroups(struct xp_list_context *listing)
{
	XP_AUTO(xp_cgroups_deinit) struct xp_cgroups cgroups = { 0 };

	XP_TRY(xp_cgroups_init(&cgroups));
	XP_TRY(xp_cgroups_read(&cgroups, listing->notices));

	XP_AUTO_FREE bool *followed = find_later_siblings(&cgroups);
	/* A pattern leaves gaps in the tree, so its matches show their whole paths. */
	const bool whole = !listing->patterns.count;

	for (size_t i = 0; i < cgroups.tree.count; i++) {
		const struct xp_cgroup *cgroup = &cgroups.tree.items[i];
		XP_AUTO_FREE char *branch = whole ? draw_branch(&cgroups, followed, i) : NULL;
		XP_AUTO_FREE char *directory = xp_cgroups_directory(&cgroups, cgroup->path);
		const struct xp_list_detail detail = { "directory", directory, .verbose = i > 0 };

		xp_list_emit(listing, &(struct xp_list_entry){ .name = cgroup->path,
							       .label = branch,
							       .id = cgroup->id,
							       .details = { detail } });
	}
	return NULL;
}
