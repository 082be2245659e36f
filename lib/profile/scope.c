#include "xperf/profile/scope.h"

#include <sys/stat.h>

#include "xperf/base/io.h"

static bool was_changed_since(const struct xp_binary_identity *identity)
{
	struct stat status;

	return !stat(identity->path, &status) &&
	       xp_timespec_ns(status.st_ctim) > (identity->mapped_ns ?: identity->recorded_ns);
}

uint64_t xp_object_scope(const struct xp_recording *recording, const struct xp_object *object)
{
	const struct xp_binary_identity *identity = &object->identity;

	/* An address of generated code has a name only for a time. */
	if (!recording->file.number || object->is_generated)
		return recording->file.number;
	if (identity->kind == XP_BINARY_ANONYMOUS ||
	    (identity->build_id.size && object->level != 'k'))
		return 0;

	const uint64_t host = xp_hash_mix(xp_hash_text(recording->env.hostname ?: ""),
					  xp_hash_text(identity->release ?: ""));

	if (identity->kind == XP_BINARY_FILE)
		return xp_hash_mix(host,
				   identity->successor.size ? 2 : was_changed_since(identity));
	return xp_hash_mix(host, xp_recorded_since_boot(identity));
}
