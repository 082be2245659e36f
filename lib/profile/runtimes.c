#include "xperf/profile/runtimes.h"

#include "xperf/system/jvm.h"
#include "xperf/system/python.h"

bool xp_has_generated_code(const struct xp_objects *objects)
{
	XP_VEC_FOREACH(object, &objects->all)
		if (object->identity.kind == XP_BINARY_JIT)
			return true;
	return false;
}

bool xp_object_is_java(const struct xp_objects *objects, const struct xp_object *object)
{
	return object->identity.kind == XP_BINARY_JIT &&
	       xp_map_find(&objects->jvms, object->identity.pid);
}

void xp_explain_unnamed_java(const struct xp_object *object, double share,
			     struct xp_notices *notices)
{
	const struct xp_error *problem = xp_binary_problem(object->binary);
	const bool has_map = !problem || !problem->code;

	if (problem && has_map)
		xp_notice(notices, "%.1f%% of the samples have no name: %s%s%s", share,
			  problem->message, problem->remedy ? "; " : "", problem->remedy ?: "");
	else
		xp_notice(
			notices,
			"%.1f%% of the samples have no name: JVM %d has no perf map as new as the "
			"code that was sampled; record it with -p and without --no-jvm-attach "
			"while it runs on, or start it with " XP_JVM_MAP_FLAGS,
			share, object->identity.pid);
}

static const char *python_remedy(unsigned int version)
{
	if (version >= XP_PYTHON_WITH_MAPS)
		return "record the command with --python, or start Python with -X perf and record "
		       "with --call-graph unwind";
	return version ? "this version cannot name them: run Python 3.12 or later, and record with "
			 "--python"
		       : "with Python 3.12 or later, record the command with --python";
}

void xp_explain_python(const struct xp_object *interpreter, double share,
		       struct xp_notices *notices)
{
	xp_notice(notices,
		  "%.0f%% of the samples are in the interpreter loop of %s, and no Python "
		  "functions are seen; %s",
		  share, interpreter->name,
		  python_remedy(xp_python_version(interpreter->identity.path)));
}
