/* Which samples `script` lists. */
#pragma once

#include "cmd/script/script.h"

struct xp_script_choice {
	struct xp_cpus cpus;
	int64_t socket;
	XP_VEC(uint64_t) addresses; /* among the symbols */
	bool by_code;
	bool switched_off;
};

/* Fails on a filter that the recording cannot answer. The choice starts zeroed. */
XP_MUST_USE struct xp_error *xp_script_choice_init(struct xp_script_choice *choice,
						   const struct xp_script_settings *settings,
						   const struct xp_recording *recording);
void xp_script_choice_deinit(struct xp_script_choice *choice);

/* Each of these asks about the script's present moment. */
bool xp_script_chooses_cpu(const struct xp_script_choice *choice, const struct xp_script *script);
bool xp_script_chooses_task(const struct xp_script *script);
bool xp_script_chooses_code(const struct xp_script_choice *choice, struct xp_script *script);
/* Follows --switch-on and --switch-off: ask once for each sample. */
bool xp_script_is_switched_on(struct xp_script_choice *choice,
			      const struct xp_script_settings *settings,
			      const struct xp_recorded_event *event);
