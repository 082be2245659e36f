/* What to advise where the code is Java's or Python's. */
#pragma once

#include "xperf/profile/objects.h"

#define XP_JVM_STACKS_ADVICE \
	"compiled Java code keeps no frame pointer; start java with -XX:+PreserveFramePointer"

bool xp_has_generated_code(const struct xp_objects *objects);
/* Whether it is the generated code of a JVM. */
bool xp_object_is_java(const struct xp_objects *objects, const struct xp_object *object);
/* For such an object, with that percentage of the samples at addresses that its map lacks. */
void xp_explain_unnamed_java(const struct xp_object *object, double share,
			     struct xp_notices *notices);

/* For a profile with that percentage in the object's interpreter loop, and no Python frames. */
void xp_explain_python(const struct xp_object *interpreter, double share,
		       struct xp_notices *notices);
