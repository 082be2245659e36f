#include "xperf/profile/at_hand.h"

void xp_objects_retry(struct xp_objects *objects)
{
	XP_VEC_FOREACH(object, &objects->all)
		object->lacks_names = object->lacks_details = false;
}

bool xp_objects_are_loading(const struct xp_objects *objects)
{
	XP_VEC_FOREACH(object, &objects->all)
		if (object->lacks_details && object->binary &&
		    !xp_binary_await(object->binary, true, 0))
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
	if (xp_binary_await(binary, whole, object->was_late ? 0 : objects->deadline_ns))
		return true;
	object->was_late = object->lacks_details = true;
	object->lacks_names |= need == XP_NEED_NAMES;
	return false;
}
