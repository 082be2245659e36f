#include "cli/verbs.h"

#include <stdio.h>

#include "cli/inspect.h"
#include "xperf/base/text.h"

enum {
	SHORTEST_VERB = 3
};

const char *xp_verb_word(const struct xp_command *verb)
{
	return strchr(verb->name, ' ') + 1;
}

static const struct xp_command *find_verb(const struct xp_command *verbs, const char *word)
{
	while (verbs->name &&
	       (strlen(word) < SHORTEST_VERB || !xp_skip_prefix(xp_verb_word(verbs), word)))
		verbs++;
	return verbs->name ? verbs : NULL;
}

static void print_overview(const struct xp_command *command, const struct xp_command *verbs)
{
	printf("Usage: xperf %s %s\n%s\n\n", command->name, command->usage, command->summary);
	for (; verbs->name; verbs++)
		printf("  %-14s%s\n", xp_verb_word(verbs), verbs->summary);
	printf("\n'xperf %s VERB --help' lists a verb's options.\n", command->name);
}

struct xp_error *xp_verbs_run(const struct xp_command *verbs, struct xp_invocation *invocation)
{
	char **argv = invocation->argv;
	bool wants_help = false;

	for (int i = 0; i < invocation->argc && strcmp(argv[i], "--") != 0; i++) {
		const struct xp_command *verb = find_verb(verbs, argv[i]);

		wants_help |= !strcmp(argv[i], "--help") || !strcmp(argv[i], "-h");
		if (!verb)
			continue;
		memmove(argv + i, argv + i + 1, (size_t)(invocation->argc-- - i) * sizeof(*argv));
		invocation->command = verb;
		struct xp_error *error = verb->run(invocation);

		if (error && !invocation->status)
			invocation->status = verb->failure_status;
		return error;
	}
	if (invocation->inspector) {
		invocation->inspector->verbs(invocation, verbs);
		return NULL;
	}
	if (!wants_help)
		return xp_error_remedy(
			xp_error_new("'xperf %s' needs a verb", invocation->command->name),
			"write 'xperf %s %s'", invocation->command->name,
			invocation->command->usage);
	print_overview(invocation->command, verbs);
	return NULL;
}

struct xp_error *xp_verbs_refuse(const struct xp_absent_verb *absent,
				 const struct xp_invocation *invocation)
{
	char *const *argv = invocation->argv;
	int first = 0;

	/* -i FILE and flags may stand before the verb. */
	while (first < invocation->argc && argv[first][0] == '-')
		first += 1 + (!strcmp(argv[first], "-i") || !strcmp(argv[first], "--input"));
	for (; first < invocation->argc && absent->word; absent++)
		if (!strcmp(argv[first], absent->word))
			return xp_error_remedy(xp_error_new("'%s %s' is not supported",
							    invocation->command->name,
							    absent->word),
					       "%s", absent->instead);
	return NULL;
}
