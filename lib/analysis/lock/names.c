#include "names.h"

#include <fnmatch.h>
#include <strings.h>

#include "xperf/base/text.h"

static const struct lock_type {
	uint64_t flags;
	const char *name, *family;
	const char *alias;
} lock_types[] = {
	{ 0, "semaphore", "semaphore", NULL },
	{ XP_LOCK_SPIN, "spinlock", "spinlock", NULL },
	{ XP_LOCK_SPIN | XP_LOCK_READ, "rwlock:R", "rwlock", NULL },
	{ XP_LOCK_SPIN | XP_LOCK_WRITE, "rwlock:W", "rwlock", NULL },
	{ XP_LOCK_READ, "rwsem:R", "rwsem", NULL },
	{ XP_LOCK_WRITE, "rwsem:W", "rwsem", NULL },
	{ XP_LOCK_RT, "rt-mutex", "rt-mutex", "rtmutex" },
	{ XP_LOCK_RT | XP_LOCK_READ, "rwlock-rt:R", "rwlock-rt", NULL },
	{ XP_LOCK_RT | XP_LOCK_WRITE, "rwlock-rt:W", "rwlock-rt", NULL },
	{ XP_LOCK_PERCPU | XP_LOCK_READ, "pcpu-sem:R", "percpu-rwsem", "pcpu-sem" },
	{ XP_LOCK_PERCPU | XP_LOCK_WRITE, "pcpu-sem:W", "percpu-rwsem", "pcpu-sem" },
	{ XP_LOCK_MUTEX, "mutex", "mutex", NULL },
	{ XP_LOCK_MUTEX | XP_LOCK_SPIN, "mutex", "mutex", "mutex:spin" },
	{ XP_LOCK_MUTEX | XP_LOCK_SPIN, "mutex", "mutex", "mutex-spin" },
};

const char *xp_lock_type_name(uint64_t flags, bool with_mode)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(lock_types); i++)
		if (lock_types[i].flags == flags)
			return with_mode ? lock_types[i].name : lock_types[i].family;
	return "unknown";
}

struct xp_error *xp_lock_types_add(const char *name, uint64_t *types)
{
	uint64_t named = 0;

	for (size_t i = 0; i < XP_ARRAY_SIZE(lock_types); i++) {
		const struct lock_type *type = &lock_types[i];

		if (!strcasecmp(name, type->name) || !strcasecmp(name, type->family) ||
		    (type->alias && !strcasecmp(name, type->alias)))
			named |= UINT64_C(1) << type->flags;
	}
	*types |= named;
	if (named)
		return NULL;
	return xp_error_remedy(xp_error_new("unknown lock type '%s'", name),
			       "choose from spinlock, mutex, mutex:spin, rt-mutex, semaphore, and "
			       "rwlock, rwsem, rwlock-rt or pcpu-sem with or without :R or :W");
}

/*
 * Names rather than the kernel's sections of lock and scheduler code: the symbols that travel in a
 * recording do not have their bounds.
 */
bool xp_is_lock_function(const char *name)
{
	static const char *const patterns[] = {
		"*contention_begin*",
		"*queued_*_lock_slowpath*",
		"raw_spin_*lock*",
		"raw_read_lock*",
		"raw_write_lock*",
		"raw_res_spin_lock*",
		"do_raw_*lock*",
		"mutex_lock*",
		"ww_mutex_lock*",
		"rwsem_down_*",
		"down",
		"down.*",
		"down_read*",
		"down_write*",
		"down_common*",
		"down_interruptible*",
		"down_killable*",
		"down_timeout*",
		"percpu_down_*",
		"percpu_rwsem_wait*",
		"rt_mutex_*lock*",
		"rtlock_*",
		"rt_spin_lock*",
		"rt_read_lock*",
		"rt_write_lock*",
		"rwbase_*lock*",
	};

	name += strspn(name, "_");
	for (size_t i = 0; i < XP_ARRAY_SIZE(patterns); i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}
