#include "xperf/analysis/signatures.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "constants.h"
#include "xperf/arch/syscalls.h"
#include "xperf/base/io.h"
#include "xperf/base/text.h"

#define FORMAT_SIZE_LIMIT 65536

static const char path_calls[] =
	"@(open?(at|at2|_tree)|creat|execve?(at)|?(l)stat|newfstatat|statx|statfs|access|faccessat*"
	"|"
	"readlink?(at)|chdir|chroot|?(un|sym)link?(at)|rename?(at|at2)|mkdir?(at)|rmdir|mknod?(at)|"
	"chmod|fchmodat*|?(l)chown|fchownat|truncate|utime?(s|nsat)|futimesat|"
	"?(l)@(get|set|list|remove)xattr|inotify_add_watch|name_to_handle_at|mount|umount2|"
	"pivot_root|swap@(on|off)|acct)";

static const struct {
	const char *calls;
	enum xp_call_effect effect;
} effects[] = {
	{ "open", XP_EFFECT_OPEN },
	{ "creat", XP_EFFECT_CREAT },
	{ "openat", XP_EFFECT_OPENAT },
	{ "openat2", XP_EFFECT_OPENAT2 },
	{ "@(socket|accept?(4)|epoll_create*|eventfd*|timerfd_create|inotify_init*|fanotify_init|"
	  "memfd_create|pidfd_open|pidfd_getfd|perf_event_open|userfaultfd|open_by_handle_at|"
	  "open_tree|mq_open|fsopen|fsmount|fspick)",
	  XP_EFFECT_NEW_FD },
	{ "dup", XP_EFFECT_DUP },
	{ "dup2", XP_EFFECT_DUP2 },
	{ "dup3", XP_EFFECT_DUP3 },
	{ "fcntl", XP_EFFECT_FCNTL },
	{ "ioctl", XP_EFFECT_IOCTL },
	{ "close", XP_EFFECT_CLOSE },
	{ "close_range", XP_EFFECT_CLOSE_RANGE },
	{ "io_uring_@(setup|enter)", XP_EFFECT_IO_URING },
	{ "unshare", XP_EFFECT_UNSHARE },
	{ "clone", XP_EFFECT_CLONE },
	{ "@(clone3|?(v)fork)", XP_EFFECT_FORK },
	{ "execve?(at)", XP_EFFECT_EXEC },
	{ "exit?(_group)", XP_EFFECT_EXIT },
	{ "rt_sigreturn", XP_EFFECT_SIGRETURN },
	{ "mmap", XP_EFFECT_MMAP },
	{ "@(munmap|mremap|*mprotect)", XP_EFFECT_REMAP },
};

/*
 * The first row that fits decides. The kernel's types alone say too little, and at times mislead.
 */
static const struct {
	const char *calls, *types, *names;
	enum xp_argument_kind kind;
} kinds[] = {
	{ "*", "const char \\*", "@(*name|*path|new_root|put_old|special*)", XP_ARGUMENT_TEXT },
	{ "*", "char \\*", "@(filename|dev_name|dir_name|type)", XP_ARGUMENT_TEXT },
	{ "umount2", "char \\*", "name", XP_ARGUMENT_TEXT },
	{ "*", "@(*\\*|cap_user_*)", "*", XP_ARGUMENT_HEX },
	{ "@(close_range|pidfd_getfd)", "*", "?(max_)fd", XP_ARGUMENT_UINT },
	{ "*", "*", "newfd", XP_ARGUMENT_INT },
	{ "*", "*", "?(old|new|from_|to_)dfd", XP_ARGUMENT_DIRECTORY },
	{ "*", "*", "@(*fd|fd?(_)@(in|out)|fildes|mqdes)", XP_ARGUMENT_FD },
	{ "*", "umode_t", "*", XP_ARGUMENT_MODE },
	{ "*", "unsigned long", "@(*addr|start|brk|arg*([0-9])|newsp|tls)", XP_ARGUMENT_HEX },
	{ "*", "*", "@(*flag?(s)|mask)", XP_ARGUMENT_FLAGS },
	{ "*", "?(const )@(long|off_t|loff_t|?(__)s64)", "*", XP_ARGUMENT_LONG },
	{ "*", "?(const )@(int|pid_t|clockid_t|timer_t|key*_t|rwf_t|?(__)s32)", "*",
	  XP_ARGUMENT_INT },
	{ "*", "?(const )@(unsigned?( int)|?(__)u32|uint|[ugq]id_t)", "*", XP_ARGUMENT_UINT },
	{ "*", "?(const )@(unsigned long|size_t|?(__)u64)", "*", XP_ARGUMENT_ULONG },
};

static bool matches(const char *pattern, const char *text)
{
	return !fnmatch(pattern, text, FNM_EXTMATCH);
}

bool xp_call_takes_path(const char *name)
{
	return matches(path_calls, name);
}

enum xp_call_effect xp_call_effect(const char *name)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(effects); i++)
		if (matches(effects[i].calls, name))
			return effects[i].effect;
	return XP_EFFECT_NONE;
}

/* The N of syscall_N, or else -1. */
static int64_t number_in(const char *pattern)
{
	const char *digits = xp_skip_prefix(pattern, "syscall_");
	uint64_t number;

	return digits && xp_parse_u64(digits, &number) && number < XP_SYSCALL_LIMIT
		       ? (int64_t)number
		       : -1;
}

static bool pattern_matches(const char *pattern, const char *name)
{
	const int64_t number = number_in(pattern);

	if (number >= 0 && xp_syscall_name(number) && !strcmp(xp_syscall_name(number), name))
		return true;
	return strcmp(pattern, "file") ? !fnmatch(pattern, name, 0) : xp_call_takes_path(name);
}

bool xp_call_pattern_matches_any(const char *pattern)
{
	if (number_in(pattern) >= 0)
		return true;
	for (int i = 0; i < XP_SYSCALL_LIMIT; i++)
		if (xp_syscall_name(i) && pattern_matches(pattern, xp_syscall_name(i)))
			return true;
	return false;
}

bool xp_call_is_selected(const struct xp_call_selection *selection, const char *name)
{
	XP_VEC_FOREACH(pattern, &selection->patterns)
		if (pattern_matches(*pattern, name))
			return !selection->inverted;
	return selection->inverted || !selection->patterns.count;
}

char *xp_call_tracepoint(const char *name)
{
	return xp_format("sys_enter_%s", xp_syscall_function(name));
}

/* The declaration is such as "const char * filename". */
static void add_parameter(struct xp_signature *signature, char *declaration)
{
	char *name = strrchr(declaration, ' ');

	if (!name || signature->count == XP_CALL_ARGUMENTS || matches("common_*", name + 1) ||
	    matches("__*", name + 1))
		return;
	struct xp_parameter *parameter = &signature->parameters[signature->count++];

	*name++ = '\0';
	snprintf(parameter->name, sizeof(parameter->name), "%s", name);
	parameter->constants = xp_constants_of(signature->name, name);
	parameter->kind = parameter->constants ? XP_ARGUMENT_FLAGS : XP_ARGUMENT_HEX;
	for (size_t i = 0; i < XP_ARRAY_SIZE(kinds) && !parameter->constants; i++) {
		if (matches(kinds[i].calls, signature->name) &&
		    matches(kinds[i].types, declaration) && matches(kinds[i].names, name)) {
			parameter->kind = kinds[i].kind;
			break;
		}
	}
}

static bool describe(struct xp_signature *signature, const char *tracefs)
{
	XP_AUTO_FREE char *tracepoint = xp_call_tracepoint(signature->name);
	XP_AUTO_FREE char *path = xp_format("%s/events/syscalls/%s/format", tracefs, tracepoint);
	XP_AUTO_BUF struct xp_buf format = { 0 };

	if (!xp_succeeded(xp_read_file(path, FORMAT_SIZE_LIMIT, &format)))
		return false;
	for (char *rest = format.data, *line; (line = strsep(&rest, "\n"));) {
		if (!xp_skip_prefix(line, "\tfield:"))
			continue;
		line[strcspn(line, ";")] = '\0';
		add_parameter(signature, strchr(line, ':') + 1);
	}
	return true;
}

static struct xp_signature *create(const struct xp_signatures *signatures, enum xp_call_abi abi,
				   int64_t number)
{
	struct xp_signature *signature = XP_NEW(struct xp_signature);
	const char *name = abi == XP_ABI_NATIVE ? xp_syscall_name(number) : NULL;

	signature->number = number;
	if (name)
		snprintf(signature->name, sizeof(signature->name), "%s", name);
	else
		snprintf(signature->name, sizeof(signature->name), "%ssyscall_%" PRId64,
			 abi == XP_ABI_COMPAT ? "compat_" : "", number);
	signature->effect = xp_call_effect(signature->name);
	signature->returns_address = matches("@(mmap|mremap|brk|shmat)", signature->name);
	signature->selected = xp_call_is_selected(signatures->selection, signature->name);
	signature->described =
		name && signatures->tracefs && describe(signature, signatures->tracefs);
	for (; !signature->described && signature->count < XP_CALL_ARGUMENTS; signature->count++)
		snprintf(signature->parameters[signature->count].name,
			 sizeof(signature->parameters->name), "arg%d", signature->count);
	return signature;
}

const struct xp_signature *xp_signatures_get(struct xp_signatures *signatures, enum xp_call_abi abi,
					     int64_t number)
{
	const struct xp_signature_key key = { number, abi };

	return *xp_map_get_or_add(&signatures->all, key, create(signatures, abi, number));
}

void xp_signatures_init(struct xp_signatures *signatures, const struct xp_call_selection *selection,
			const char *tracefs)
{
	*signatures = (struct xp_signatures){ .selection = selection, .tracefs = tracefs };
}

void xp_signatures_deinit(struct xp_signatures *signatures)
{
	XP_VEC_FOREACH(signature, &signatures->all)
		free(*signature);
	xp_map_deinit(&signatures->all);
}
