/* Gives a call the names of its arguments, and applies to its process what it does. */
#pragma once

#include "backlog.h"

struct xp_call_context {
	struct xp_traced_process *process;
	struct xp_held_entry *held;
	uint64_t time;
	bool may_look; /* into /proc */
};

/* `kernel_gives_texts` if the strings have been attached to the call, or will be. */
void xp_effects_begin(const struct xp_call_context *context, bool kernel_gives_texts);
/* Reads the string of that argument from the process's memory, unless the kernel gave all of it. */
void xp_effects_complete_text(const struct xp_call_context *context, size_t index);
/* For a call that has returned, or never will. */
void xp_effects_end(const struct xp_call_context *context);
