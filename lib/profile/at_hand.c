#include "xperf/profile/at_hand.h"

#include "xperf/symbol/frame_rule.h"

static bool is_still_read(const struct xp_object *object)
{
	return object->lacks_details && object->binary && !xp_binary_await(object->binary, true, 0);
}

void xp_objects_retry(struct xp_objects *objects)
{
	XP_VEC_FOREACH(object, &objects->all) {
		object->lacks_names = false;
		/* Its samples may have lacked what no row asks for. */
		object->lacks_details = is_still_read(object);
	}
}

bool xp_objects_are_loading(const struct xp_objects *objects)
{
	XP_VEC_FOREACH(object, &objects->all)
		if (is_still_read(object))
			return true;
	return false;
}

bool xp_objects_await(struct xp_objects *objects, struct xp_frame frame, enum xp_need need)
{
	struct xp_binary *binary = xp_objects_binary(objects, frame.object);
	struct xp_object *object = &objects->all.items[frame.object];
	/* The names of code outside the kernel's image are read after the image's. */
	const bool whole = need != XP_NEED_NAMES || frame.object == XP_OBJECT_UNKNOWN_KERNEL;

	/* Generated code is followed as it changes, by the thread that shows it. */
	if (!binary || object->identity.kind == XP_BINARY_JIT)
		return true;
	if (need == XP_NEED_NAMES ? object->lacks_names : object->lacks_details)
		return false;
	if (need == XP_NEED_SOURCE)
		xp_binary_preload_source(binary, frame.offset);
	else
		xp_binary_preload(binary);

	const uint64_t deadline_ns = object->was_late ? 0 : objects->deadline_ns;
	bool is_read = xp_binary_await(binary, whole, deadline_ns);

	if (is_read && need == XP_NEED_CODE && xp_frame_rule_needs_dwarf(binary, frame.offset)) {
		xp_binary_preload_source(binary, frame.offset);
		is_read = xp_binary_await(binary, true, deadline_ns);
	}
	if (is_read)
		return true;
	object->was_late = object->lacks_details = true;
	object->lacks_names |= need == XP_NEED_NAMES;
	return false;
}
