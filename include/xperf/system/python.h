/* What can be told of CPython from the name of its program or library. */
#pragma once

#include <stdbool.h>

#define XP_PYTHON_WITH_MAPS 312

/* 312 for ".../python3.12" and ".../libpython3.12.so.1.0"; 0 if the name does not tell. */
unsigned int xp_python_version(const char *path);
/* Whether the function is the interpreter's loop, or a part of it. */
bool xp_is_python_loop(const char *function);
/* Whether it names the generated code that stands for a Python function. */
bool xp_is_python_function(const char *function);
