/* Names for the code of a running process, from a map and a dump that are still being written. */
#include "jit_follow.h"

#include "search.h"
#include "xperf/system/target.h"

struct xp_jit_follower {
	struct xp_jit_file map, dump;
	struct xp_binary_identity mapped; /* of the dump */
};

void xp_jit_follower_destroy(struct xp_jit_follower *follower)
{
	if (!follower)
		return;
	xp_jit_file_close(&follower->map);
	xp_jit_file_close(&follower->dump);
	free(follower);
}

/* A map that is written again repeats most of its entries, and those must not pile up. */
static bool is_in_force(struct xp_binary *binary, const struct xp_code_range *range)
{
	pthread_mutex_lock(&binary->supplied.lock);
	const uint32_t index = xp_address_ranges_find_within(&binary->supplied.ranges, range->start,
							     range->start + range->size - 1);
	const struct xp_symbol *latest =
		index == XP_NOT_FOUND ? NULL : binary->supplied.symbols.items[index];

	pthread_mutex_unlock(&binary->supplied.lock);
	return latest && latest->start == range->start && latest->size == range->size &&
	       !strcmp(latest->linkage_name, range->name);
}

/* The latest entry for an address describes what runs there now. */
static void supply_new_entries(struct xp_binary *binary, struct xp_jit_file *file)
{
	xp_jit_file_read(file, false);
	for (size_t i = 0; i < file->ranges.count; i++) {
		const struct xp_code_range *range = &file->ranges.items[i];

		if (!is_in_force(binary, range))
			xp_binary_supply(binary, range->start, range->size, range->name);
		if (file->is_dump)
			xp_binary_supply_code(binary, range->start, &binary->follower->mapped, file,
					      i);
	}
	file->ranges.count = file->code.count = 0;
	/* A dump refers to the names of earlier records. */
	if (!file->is_dump) {
		xp_arena_deinit(&file->names);
		file->names = (struct xp_arena){ 0 };
	}
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Opens the map each time, as it may have appeared, or another may have been put in its place. */
void xp_follow_generated(struct xp_binary *binary)
{
	const pid_t pid = binary->identity.pid;
	const bool gone = xp_task_is_gone((struct xp_task){ pid, pid });
	struct xp_jit_follower *follower = binary->follower;
	XP_AUTO_JIT_FILE struct xp_jit_file found = { 0 };

	if (gone && !follower && binary->loaded)
		return;
	if (!follower)
		follower = binary->follower = XP_NEW(struct xp_jit_follower);

	struct xp_error *error = xp_open_recorded_perf_map(binary, &found);

	if (found.open && !(follower->map.open && is_same_file(found.fd, follower->map.fd))) {
		xp_jit_file_close(&follower->map);
		follower->map = found;
		found = (struct xp_jit_file){ 0 };
	}
	supply_new_entries(binary, &follower->map);
	supply_new_entries(binary, &follower->dump);
	xp_binary_accept(binary);
	if (binary->supplied.any || follower->dump.open)
		xp_error_destroy(error);
	else
		xp_binary_refuse(binary, XP_BINARY_MISSING,
				 error ?: xp_perf_map_flaw(&follower->map, pid));
	if (gone)
		xp_jit_follower_destroy(XP_TAKE(binary->follower));
}

struct xp_error *xp_binary_follow_dump(struct xp_binary *binary,
				       const struct xp_binary_identity *mapped)
{
	struct xp_jit_file dump = { 0 };

	XP_TRY(xp_jitdump_open(binary->symbolizer, mapped, &dump));
	dump.lists_code = true;
	pthread_mutex_lock(&binary->lock);
	if (!binary->follower)
		binary->follower = XP_NEW(struct xp_jit_follower);
	xp_jit_file_close(&binary->follower->dump);
	binary->follower->dump = dump;
	binary->follower->mapped = *mapped;
	binary->follower->mapped.path = xp_arena_strdup(&binary->arena, mapped->path);
	xp_follow_generated(binary);
	binary->loaded = true;
	pthread_mutex_unlock(&binary->lock);
	return NULL;
}

static bool has_renamed_given(struct xp_binary *binary)
{
	bool renamed = false;

	pthread_mutex_lock(&binary->supplied.lock);
	XP_VEC_FOREACH(name, &binary->supplied.given) {
		const uint32_t index = xp_address_ranges_find(
			&binary->supplied.ranges, xp_map_key(&binary->supplied.given, name));

		renamed |= strcmp(*name, binary->supplied.symbols.items[index]->linkage_name) != 0;
	}
	xp_map_clear(&binary->supplied.given);
	pthread_mutex_unlock(&binary->supplied.lock);
	return renamed;
}

bool xp_binary_catch_up(struct xp_binary *binary)
{
	pthread_mutex_lock(&binary->lock);
	if (binary->loaded)
		xp_follow_generated(binary);
	pthread_mutex_unlock(&binary->lock);
	return has_renamed_given(binary);
}

bool xp_symbolizer_is_live(const struct xp_symbolizer *symbolizer)
{
	return symbolizer->live;
}

void xp_symbolizer_go_live(struct xp_symbolizer *symbolizer)
{
	symbolizer->live = true;
}
