/* A subcommand with verbs of its own, as in `xperf mem record`. */
#pragma once

#include "cli/command.h"

/*
 * Runs the verb that the arguments name, without that word. As in perf, options may stand before it
 * and it may be cut to three letters. The verbs end with a zeroed one; each is named like "mem
 * record".
 */
XP_MUST_USE struct xp_error *xp_verbs_run(const struct xp_command *verbs,
					  struct xp_invocation *invocation);

/* A verb of perf's that xperf lacks, and the remedy. */
struct xp_absent_verb {
	const char *word, *instead;
};

/* Fails if the arguments name one of these, which end with a zeroed one. */
XP_MUST_USE struct xp_error *xp_verbs_refuse(const struct xp_absent_verb *absent,
					     const struct xp_invocation *invocation);
/* "record" of "mem record". */
const char *xp_verb_word(const struct xp_command *verb);
