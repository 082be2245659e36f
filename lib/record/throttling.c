#include "throttling.h"

#include "xperf/base/io.h"
#include "xperf/base/text.h"

/* Shorter waits are not worth a look into /proc. */
#define SHORTEST_NS XP_NS_PER_MS
#define CACHE_NS (100 * XP_NS_PER_MS)

struct counts {
	uint64_t periods, ns; /* throttled ones; the time is summed over CPUs */
};

struct xp_throttle_account {
	uint32_t parent; /* XP_NOT_FOUND at the top */
	uint64_t read_at;
	struct counts counts;
	uint64_t ns_per_period; /* lately */
	uint64_t credit;	/* throttled time that no wait has taken yet */
	uint64_t last_gain;
	XP_MAP(uint32_t, uint64_t) charged_until; /* by CPU */
};

static struct counts read_counts(const struct xp_throttling *throttling, const char *path)
{
	XP_AUTO_FREE char *text =
		xp_read_attribute("%s%s/cpu.stat", throttling->hierarchy.mount, path);

	return (struct counts){ xp_number_after(text, "\nnr_throttled "),
				xp_number_after(text, "\nthrottled_time ") +
					xp_number_after(text, "\nthrottled_usec ") * XP_NS_PER_US };
}

/* The root has no limit, but that of a container's own cgroup namespace may. */
static uint32_t account_of(struct xp_throttling *throttling, const char *path)
{
	const uint32_t known = xp_strpool_find(&throttling->paths, path);
	const char *slash = strrchr(path, '/');

	if (known != XP_NOT_FOUND || !slash)
		return known;

	XP_AUTO_FREE char *above = xp_strndup(path, XP_MAX((size_t)(slash - path), 1));
	const uint32_t parent = path[1] ? account_of(throttling, above) : XP_NOT_FOUND;

	xp_vec_push(&throttling->accounts, { .parent = parent });
	return xp_strpool_intern(&throttling->paths, path);
}

void xp_throttling_init(struct xp_throttling *throttling, clockid_t clock)
{
	struct xp_cgroups *hierarchy = &throttling->hierarchy;

	*throttling = (struct xp_throttling){ .clock = clock };
	if (!xp_succeeded(xp_cgroups_init_cpu(hierarchy) ?: xp_cgroups_read(hierarchy, NULL)))
		return;
	/* What came before the recording does not count. Cgroups that are made later start at 0. */
	XP_VEC_FOREACH(cgroup, &hierarchy->tree) {
		const struct counts counts = read_counts(throttling, cgroup->path);

		if (!counts.periods)
			continue;

		const uint32_t index = account_of(throttling, cgroup->path);

		throttling->accounts.items[index].counts = counts;
	}
}

void xp_throttling_deinit(struct xp_throttling *throttling)
{
	XP_VEC_FOREACH(account, &throttling->accounts)
		xp_map_deinit(&account->charged_until);
	xp_vec_deinit(&throttling->accounts);
	xp_strpool_deinit(&throttling->paths);
	xp_map_deinit(&throttling->by_cgroup);
	xp_cgroups_deinit(&throttling->hierarchy);
}

static uint32_t look_up(struct xp_throttling *throttling, const struct xp_runnable_wait *wait)
{
	/* A zombie is shown in the root of a version 1 hierarchy. */
	XP_AUTO_FREE char *path = xp_cgroup_of_task(&throttling->hierarchy, wait->task);
	uint32_t *latest = xp_map_get_or_add(&throttling->by_cgroup, wait->cgroup, XP_NOT_FOUND);

	if (path && (path[1] || xp_task_is_alive(wait->task)))
		*latest = account_of(throttling, path);
	return *latest;
}

/* A wait ends a little after its throttling, so credit lasts for one more reading. */
static void update(struct xp_throttling *throttling, uint32_t index)
{
	struct xp_throttle_account *account = &throttling->accounts.items[index];
	const struct counts before = account->counts;
	const struct counts now =
		read_counts(throttling, xp_strpool_text(&throttling->paths, index));
	const uint64_t gain = now.ns - XP_MIN(now.ns, before.ns);

	account->read_at = xp_clock_ns(throttling->clock);
	account->counts = now;
	account->credit = XP_MIN(account->credit, account->last_gain) + gain;
	account->last_gain = gain;
	if (now.periods > before.periods)
		account->ns_per_period = gain / (now.periods - before.periods);
}

/* On a busy CPU, a wait must be about as long as a throttling. Those of one CPU share its time. */
static bool charge(struct xp_throttle_account *account, const struct xp_runnable_wait *wait)
{
	if (!account->ns_per_period)
		return false;

	uint64_t *until = xp_map_get(&account->charged_until, wait->cpu);
	const uint64_t usual = account->ns_per_period / account->charged_until.count;
	const uint64_t uncharged = wait->end - XP_MIN(XP_MAX(wait->begin, *until), wait->end);
	const uint64_t length = wait->end - wait->begin;

	if (length < usual / 2 && !wait->cpu_was_idle)
		return false;
	/* It has to explain at least half of the wait. */
	if (account->credit + (length - uncharged) < length / 2)
		return false;
	account->credit -= XP_MIN(account->credit, uncharged);
	*until = wait->end;
	return true;
}

bool xp_throttling_explains(struct xp_throttling *throttling, const struct xp_runnable_wait *wait,
			    struct xp_throttle_cache *cache)
{
	if (wait->end - wait->begin < SHORTEST_NS || !throttling->hierarchy.mount)
		return false;
	if (wait->end > cache->valid_until)
		*cache = (struct xp_throttle_cache){ wait->end + CACHE_NS,
						     look_up(throttling, wait) };
	for (uint32_t index = cache->account; index != XP_NOT_FOUND;
	     index = throttling->accounts.items[index].parent) {
		if (throttling->accounts.items[index].read_at < wait->end)
			update(throttling, index);
		if (charge(&throttling->accounts.items[index], wait)) {
			throttling->waits++;
			throttling->ns += wait->end - wait->begin;
			return true;
		}
	}
	return false;
}
