#include "cli/absent.h"

#include "xperf/base/text.h"

#define USE_PERF "use perf for it; perf reads xperf's recordings"

static const char *const own_wrappers[] = { "archive", "as-perf", "cache", "tables" };

static const struct {
	const char *name, *instead;
} of_perf[] = {
	{ "bench", "use perf for it" },
	{ "check", "'xperf version --build-options' shows the optional libraries" },
	{ "config", "xperf reads no ~/.perfconfig; give options on the command line" },
	{ "daemon", "run 'xperf record --switch-output' as a service" },
	{ "ftrace", "use perf or trace-cmd for it" },
	{ "iostat", "'xperf list pmu' shows the uncore PMUs that 'xperf stat -e' can count" },
	{ "kallsyms", "search /proc/kallsyms" },
	{ "kmem", USE_PERF },
	{ "kvm", "use perf for it" },
	{ "kwork", USE_PERF },
	{ "test", "'xperf doctor' shows what works on this machine" },
	{ "timechart", "'xperf report --html' has a timeline" },
	{ "--debug", "give the command -v" },
	{ "--debug-file", "give the command -v, and redirect its standard error" },
	{ "--debugfs-dir", "set TRACEFS_PATH" },
	{ "--exec-path", "wrappers are found beside the binary and in PATH" },
	{ "--html-path", "the manual is in man pages and Markdown; start with 'man xperf'" },
	{ "--list-opts", "'xperf --list-options COMMAND' lists a command's options" },
};

struct xp_error *xp_explain_absent(const char *word)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(own_wrappers); i++)
		if (!strcmp(word, own_wrappers[i]))
			return xp_error_remedy(
				xp_error_new("'%s' is the script xperf-%s, which is not here", word,
					     word),
				"copy it from xperf's scripts to a directory of PATH");
	for (size_t i = 0; i < XP_ARRAY_SIZE(of_perf); i++) {
		const char *rest = xp_skip_prefix(word, of_perf[i].name);

		if (rest && (!*rest || *rest == '='))
			return xp_error_remedy(
				xp_error_new("xperf does not have perf's '%s'", of_perf[i].name),
				"%s", of_perf[i].instead);
	}
	return NULL;
}
