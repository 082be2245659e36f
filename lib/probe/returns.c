/*
 * The kernel's return probe replaces the return address on the stack. Go's runtime dies of that
 * when it next walks the stack. So does a program that throws an exception through the call,
 * returns from it twice, or switches stacks within it.
 */
#include <errno.h>
#include <fnmatch.h>

#include "fetch.h"
#include "xperf/base/text.h"

/* It saves the address to return there again, or looks up its caller. */
static bool uses_return_address(const char *symbol)
{
	static const char *const patterns[] = { "*setjmp",    "*[gs]etcontext", "*swapcontext",
						"*_fcontext", "_Unwind_*",	"*backtrace",
						"*dlopen",    "*dlmopen",	"*dlsym",
						"*dlvsym" };
	XP_AUTO_FREE char *bare = xp_strndup(symbol, strcspn(symbol, "@"));

	for (size_t i = 0; i < XP_ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], bare, 0))
			return true;
	return false;
}

static struct xp_error *find_returns(struct xp_probed *probed, const struct xp_point *entry,
				     const char *name, struct xp_notices *notices,
				     struct xp_points *instructions)
{
	const struct xp_probed_facts *facts = xp_probed_facts(probed);
	const char *symbol = entry->symbol ?: "";
	const bool is_fatal = facts->is_go || uses_return_address(symbol);
	bool jumps_away = false, has_tail_call = false;

	XP_TRY(xp_point_check_called(probed, entry));
	if (!facts->path || !(is_fatal || facts->leaves_frames || xp_skip_prefix(symbol, "_Z") ||
			      xp_skip_prefix(symbol, "_R")))
		return NULL;
	XP_AUTO_ERROR struct xp_error *error =
		xp_point_returns(probed, entry, instructions, &jumps_away);

	/* A static xperf has no other way. */
	if (error && error->code == ENOSYS && !is_fatal) {
		xp_notice(notices,
			  "%s, so %s gets the kernel's return probe: an exception or a switch of "
			  "stacks within it will end the program",
			  error->message, name);
		return NULL;
	}
	XP_TRY(xp_error_context(XP_TAKE(error),
				"the kernel's return probe %s program, and xperf cannot probe the "
				"return instructions of %s instead",
				facts->is_go ? "would kill a Go" : "could kill this", name));
	XP_VEC_FOREACH(instruction, instructions)
		has_tail_call |= instruction->is_tail_call;
	if (has_tail_call)
		xp_notice(notices,
			  "where %s ends in a tail call, it counts as returned before that call",
			  name);
	if (jumps_away)
		xp_notice(notices, "%s may end in a jump to other code, whose return is not seen",
			  name);
	return NULL;
}

struct xp_error *xp_find_returns(struct xp_probed *probed, const struct xp_point *entry,
				 const char *function, struct xp_notices *notices,
				 struct xp_points *instructions)
{
	XP_AUTO_FREE char *label = xp_point_label(entry);
	struct xp_error *error = find_returns(probed, entry, function ?: entry->symbol ?: label, notices, instructions);

	return error ? xp_error_code(error, ENOTSUP) : NULL;
}
