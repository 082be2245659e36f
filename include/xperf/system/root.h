/* Files as another process sees them, which may have a root directory of its own. */
#pragma once

#include <sys/types.h>

/* A descriptor with O_PATH for its /tmp, or -1 with errno. */
int xp_open_tmp_of(pid_t pid);
