#include "xperf/system/python.h"

#include <ctype.h>

#include "xperf/base/text.h"

unsigned int xp_python_version(const char *path)
{
	const char *name = xp_path_basename(path);
	const char *version = xp_skip_prefix(xp_skip_prefix(name, "lib") ?: name, "python");

	if (!version || !isdigit((uint8_t)version[0]) || version[1] != '.' ||
	    !isdigit((uint8_t)version[2]))
		return 0;
	return (unsigned int)(version[0] - '0') * 100 +
	       (unsigned int)XP_MIN(strtoul(version + 2, NULL, 10), 99);
}

bool xp_is_python_loop(const char *function)
{
	return xp_skip_prefix(function, "_PyEval_EvalFrameDefault") ||
	       xp_skip_prefix(function, "PyEval_EvalFrameEx") ||
	       xp_skip_prefix(function, "_TAIL_CALL_");
}

bool xp_is_python_function(const char *function)
{
	return xp_skip_prefix(function, "py::");
}
