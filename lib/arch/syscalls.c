#include "xperf/arch/syscalls.h"

#include <asm/unistd.h>
#include <errno.h>
#include <string.h>

#include "xperf/arch/arch.h"

static const char *const syscall_names[] = {
#include "syscall_names.inc"
};

static const char *const errno_names[] = {
#include "errno_names.inc"
};

#define FIRST_INTERNAL 512

/*
 * Tracepoints see these before the kernel turns them into a restart or EINTR. No header has them.
 */
static const struct {
	const char *name, *meaning;
} internal_errors[] = {
	{ "ERESTARTSYS", "Interrupted, and restarted under SA_RESTART" },
	{ "ERESTARTNOINTR", "Interrupted, and restarted" },
	{ "ERESTARTNOHAND", "Interrupted, and restarted unless a handler runs" },
	{ "ENOIOCTLCMD", "No such ioctl" },
	{ "ERESTART_RESTARTBLOCK", "Interrupted, and resumed unless a handler runs" },
	[524 - FIRST_INTERNAL] = { "ENOTSUPP", "Operation not supported" },
};

const char *xp_syscall_name(int64_t number)
{
	return (uint64_t)number < XP_ARRAY_SIZE(syscall_names) ? syscall_names[number] : NULL;
}

bool xp_syscall_names_suit(const char *machine)
{
	return xp_arch_host()->elf_machine && xp_arch_of_uname(machine) == xp_arch_host();
}

const char *xp_syscall_function(const char *name)
{
	/* These functions are newer than their calls. */
	static const char *const renamed[][2] = {
		{ "stat", "newstat" },	 { "lstat", "newlstat" }, { "fstat", "newfstat" },
		{ "uname", "newuname" }, { "umount2", "umount" }, { "sendfile", "sendfile64" },
	};
	const char *const *own = xp_arch_host()->renamed_syscall;

	for (size_t i = 0; i < XP_ARRAY_SIZE(renamed); i++)
		if (!strcmp(renamed[i][0], name))
			return renamed[i][1];
	return own[0] && !strcmp(own[0], name) ? own[1] : name;
}

const char *xp_errno_name(int code)
{
	if ((size_t)code - FIRST_INTERNAL < XP_ARRAY_SIZE(internal_errors))
		return internal_errors[code - FIRST_INTERNAL].name;
	return (size_t)code < XP_ARRAY_SIZE(errno_names) ? errno_names[code] : NULL;
}

const char *xp_errno_meaning(int code)
{
	if ((size_t)code - FIRST_INTERNAL < XP_ARRAY_SIZE(internal_errors))
		return internal_errors[code - FIRST_INTERNAL].meaning;
	return xp_errno_name(code) ? strerror(code) : NULL;
}
