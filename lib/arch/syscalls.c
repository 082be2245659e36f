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

struct internal_error {
	int code;
	const char *name, *meaning;
};

/*
 * Tracepoints see these before the kernel turns them into a restart or EINTR. No header has them.
 */
static const struct internal_error internal_errors[] = {
	{ 512, "ERESTARTSYS", "Interrupted, and restarted under SA_RESTART" },
	{ 513, "ERESTARTNOINTR", "Interrupted, and restarted" },
	{ 514, "ERESTARTNOHAND", "Interrupted, and restarted unless a handler runs" },
	{ 515, "ENOIOCTLCMD", "No such ioctl" },
	{ 516, "ERESTART_RESTARTBLOCK", "Interrupted, and resumed unless a handler runs" },
	{ 524, "ENOTSUPP", "Operation not supported" },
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

static const struct internal_error *find_internal(int code)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(internal_errors); i++)
		if (internal_errors[i].code == code)
			return &internal_errors[i];
	return NULL;
}

const char *xp_errno_name(int code)
{
	if ((size_t)code < XP_ARRAY_SIZE(errno_names))
		return errno_names[code];
	const struct internal_error *internal = find_internal(code);

	return internal ? internal->name : NULL;
}

const char *xp_errno_meaning(int code)
{
	const struct internal_error *internal = find_internal(code);

	if (internal)
		return internal->meaning;
	return xp_errno_name(code) ? strerror(code) : NULL;
}
