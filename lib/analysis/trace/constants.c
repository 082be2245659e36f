#include "constants.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "xperf/base/digits.h"

/* Applies where the bits of the mask have the value. A list ends with one without a name. */
struct xp_constant {
	uint32_t mask, value;
	const char *name;
};

/* clang-format off */
#define BIT(name) { name, name, #name }
#define IS(name) { UINT32_MAX, name, #name }
#define PART(mask, name) { mask, name, #name }
#define CONSTANTS(list, ...) static const struct xp_constant list[] = { __VA_ARGS__, { 0 } }

#define OPEN_BITS \
	BIT(O_CREAT), BIT(O_EXCL), BIT(O_NOCTTY), BIT(O_TRUNC), BIT(O_APPEND), BIT(O_NONBLOCK), \
	BIT(O_SYNC), BIT(O_DSYNC), BIT(O_ASYNC), BIT(O_DIRECT), BIT(O_TMPFILE), BIT(O_DIRECTORY), \
	BIT(O_NOFOLLOW), BIT(O_NOATIME), BIT(O_CLOEXEC), BIT(O_PATH)

CONSTANTS(open_flags, PART(O_ACCMODE, O_RDONLY), PART(O_ACCMODE, O_WRONLY), PART(O_ACCMODE, O_RDWR),
	  OPEN_BITS);
CONSTANTS(descriptor_flags, OPEN_BITS);
CONSTANTS(at_flags, BIT(AT_SYMLINK_NOFOLLOW), BIT(AT_SYMLINK_FOLLOW), BIT(AT_NO_AUTOMOUNT),
	  BIT(AT_EMPTY_PATH));
CONSTANTS(unlink_flags, BIT(AT_REMOVEDIR));
CONSTANTS(access_flags, BIT(AT_EACCESS), BIT(AT_SYMLINK_NOFOLLOW), BIT(AT_EMPTY_PATH));
CONSTANTS(access_modes, IS(F_OK), BIT(R_OK), BIT(W_OK), BIT(X_OK));
CONSTANTS(whences, IS(SEEK_SET), IS(SEEK_CUR), IS(SEEK_END), IS(SEEK_DATA), IS(SEEK_HOLE));
CONSTANTS(fcntl_commands, IS(F_DUPFD), IS(F_GETFD), IS(F_SETFD), IS(F_GETFL), IS(F_SETFL),
	  IS(F_GETLK), IS(F_SETLK), IS(F_SETLKW), IS(F_SETOWN), IS(F_GETOWN), IS(F_OFD_GETLK),
	  IS(F_OFD_SETLK), IS(F_OFD_SETLKW), IS(F_DUPFD_CLOEXEC), IS(F_SETPIPE_SZ),
	  IS(F_GETPIPE_SZ), IS(F_ADD_SEALS), IS(F_GET_SEALS));
CONSTANTS(ioctl_commands, IS(TCGETS), IS(TCSETS), IS(TCSETSW), IS(TCSETSF), IS(TIOCGPGRP),
	  IS(TIOCSPGRP), IS(TIOCGWINSZ), IS(TIOCSWINSZ), IS(FIONREAD), IS(FIONBIO), IS(FIOCLEX),
	  IS(FIONCLEX));
CONSTANTS(protections, IS(PROT_NONE), BIT(PROT_READ), BIT(PROT_WRITE), BIT(PROT_EXEC));
CONSTANTS(map_flags, PART(MAP_TYPE, MAP_SHARED), PART(MAP_TYPE, MAP_PRIVATE),
	  PART(MAP_TYPE, MAP_SHARED_VALIDATE), BIT(MAP_FIXED), BIT(MAP_ANONYMOUS),
	  BIT(MAP_GROWSDOWN), BIT(MAP_DENYWRITE), BIT(MAP_LOCKED), BIT(MAP_NORESERVE),
	  BIT(MAP_POPULATE), BIT(MAP_STACK), BIT(MAP_HUGETLB), BIT(MAP_FIXED_NOREPLACE));
CONSTANTS(remap_flags, BIT(MREMAP_MAYMOVE), BIT(MREMAP_FIXED));
CONSTANTS(advice, IS(MADV_NORMAL), IS(MADV_RANDOM), IS(MADV_SEQUENTIAL), IS(MADV_WILLNEED),
	  IS(MADV_DONTNEED), IS(MADV_FREE), IS(MADV_REMOVE), IS(MADV_DONTFORK), IS(MADV_DOFORK),
	  IS(MADV_HUGEPAGE), IS(MADV_NOHUGEPAGE), IS(MADV_DONTDUMP), IS(MADV_DODUMP));
CONSTANTS(futex_operations, PART(0x7f, FUTEX_WAIT), PART(0x7f, FUTEX_WAKE),
	  PART(0x7f, FUTEX_REQUEUE), PART(0x7f, FUTEX_CMP_REQUEUE), PART(0x7f, FUTEX_WAKE_OP),
	  PART(0x7f, FUTEX_LOCK_PI), PART(0x7f, FUTEX_UNLOCK_PI), PART(0x7f, FUTEX_TRYLOCK_PI),
	  PART(0x7f, FUTEX_WAIT_BITSET), PART(0x7f, FUTEX_WAKE_BITSET), BIT(FUTEX_PRIVATE_FLAG),
	  BIT(FUTEX_CLOCK_REALTIME));
CONSTANTS(clone_flags, BIT(CLONE_VM), BIT(CLONE_FS), BIT(CLONE_FILES), BIT(CLONE_SIGHAND),
	  BIT(CLONE_VFORK), BIT(CLONE_PARENT), BIT(CLONE_THREAD), BIT(CLONE_NEWNS),
	  BIT(CLONE_SYSVSEM), BIT(CLONE_SETTLS), BIT(CLONE_PARENT_SETTID),
	  BIT(CLONE_CHILD_CLEARTID), BIT(CLONE_CHILD_SETTID), BIT(CLONE_NEWCGROUP),
	  BIT(CLONE_NEWUTS), BIT(CLONE_NEWIPC), BIT(CLONE_NEWUSER), BIT(CLONE_NEWPID),
	  BIT(CLONE_NEWNET), PART(CSIGNAL, SIGCHLD));
CONSTANTS(wait_options, BIT(WNOHANG), BIT(WSTOPPED), BIT(WEXITED), BIT(WCONTINUED), BIT(WNOWAIT),
	  BIT(__WALL));
CONSTANTS(signals, IS(SIGHUP), IS(SIGINT), IS(SIGQUIT), IS(SIGILL), IS(SIGTRAP), IS(SIGABRT),
	  IS(SIGBUS), IS(SIGFPE), IS(SIGKILL), IS(SIGUSR1), IS(SIGSEGV), IS(SIGUSR2), IS(SIGPIPE),
	  IS(SIGALRM), IS(SIGTERM), IS(SIGCHLD), IS(SIGCONT), IS(SIGSTOP), IS(SIGTSTP), IS(SIGTTIN),
	  IS(SIGTTOU), IS(SIGURG), IS(SIGXCPU), IS(SIGXFSZ), IS(SIGVTALRM), IS(SIGPROF),
	  IS(SIGWINCH), IS(SIGIO), IS(SIGPWR), IS(SIGSYS));
CONSTANTS(mask_changes, IS(SIG_BLOCK), IS(SIG_UNBLOCK), IS(SIG_SETMASK));
CONSTANTS(clocks, IS(CLOCK_REALTIME), IS(CLOCK_MONOTONIC), IS(CLOCK_PROCESS_CPUTIME_ID),
	  IS(CLOCK_THREAD_CPUTIME_ID), IS(CLOCK_MONOTONIC_RAW), IS(CLOCK_BOOTTIME));
CONSTANTS(resources, IS(RLIMIT_CPU), IS(RLIMIT_FSIZE), IS(RLIMIT_DATA), IS(RLIMIT_STACK),
	  IS(RLIMIT_CORE), IS(RLIMIT_NPROC), IS(RLIMIT_NOFILE), IS(RLIMIT_MEMLOCK), IS(RLIMIT_AS));
CONSTANTS(families, IS(AF_UNIX), IS(AF_INET), IS(AF_INET6), IS(AF_NETLINK), IS(AF_PACKET),
	  IS(AF_VSOCK));
CONSTANTS(socket_types, PART(0xf, SOCK_STREAM), PART(0xf, SOCK_DGRAM), PART(0xf, SOCK_RAW),
	  PART(0xf, SOCK_SEQPACKET), BIT(SOCK_NONBLOCK), BIT(SOCK_CLOEXEC));
CONSTANTS(message_flags, BIT(MSG_OOB), BIT(MSG_PEEK), BIT(MSG_TRUNC), BIT(MSG_DONTWAIT),
	  BIT(MSG_WAITALL), BIT(MSG_ERRQUEUE), BIT(MSG_NOSIGNAL), BIT(MSG_MORE),
	  BIT(MSG_CMSG_CLOEXEC));
CONSTANTS(epoll_operations, IS(EPOLL_CTL_ADD), IS(EPOLL_CTL_DEL), IS(EPOLL_CTL_MOD));
/* clang-format on */

static const struct {
	const char *calls, *parameters; /* extended globs */
	const struct xp_constant *constants;
} uses[] = {
	{ "open?(at|_by_handle_at)", "flags", open_flags },
	{ "@(pipe2|dup3|epoll_create1)", "flags", descriptor_flags },
	{ "@(newfstatat|statx|linkat|fchownat|utimensat|execveat)", "flag?(s)", at_flags },
	{ "unlinkat", "flag", unlink_flags },
	{ "faccessat2", "flags", access_flags },
	{ "*access*", "mode", access_modes },
	{ "lseek", "whence", whences },
	{ "fcntl", "cmd", fcntl_commands },
	{ "ioctl", "cmd", ioctl_commands },
	{ "@(mmap|*mprotect)", "prot", protections },
	{ "mmap", "flags", map_flags },
	{ "mremap", "flags", remap_flags },
	{ "*madvise", "behavior", advice },
	{ "futex", "op", futex_operations },
	{ "@(clone|unshare)", "*_flags", clone_flags },
	{ "wait@(4|id)", "options", wait_options },
	{ "*", "sig", signals },
	{ "rt_sigprocmask", "how", mask_changes },
	{ "*", "@(which_clock|clockid)", clocks },
	{ "*rlimit*", "resource", resources },
	{ "socket?(pair)", "family", families },
	{ "socket?(pair)", "type", socket_types },
	{ "accept4", "flags", socket_types },
	{ "@(send|recv)@(to|from|msg|mmsg)", "flags", message_flags },
	{ "epoll_ctl", "op", epoll_operations },
};

const struct xp_constant *xp_constants_of(const char *call, const char *parameter)
{
	for (size_t i = 0; i < XP_ARRAY_SIZE(uses); i++)
		if (!fnmatch(uses[i].calls, call, FNM_EXTMATCH) &&
		    !fnmatch(uses[i].parameters, parameter, FNM_EXTMATCH))
			return uses[i].constants;
	return NULL;
}

static void put_hex(struct xp_buf *out, uint64_t value)
{
	if (value > 9)
		xp_buf_puts(out, "0x");
	xp_put_hex(out, value, 0, ' ');
}

static void put_flags(const struct xp_constant *constant, uint64_t value, struct xp_buf *out)
{
	uint64_t named = 0;

	for (; constant && constant->name; constant++) {
		if ((value & constant->mask) != constant->value || named & constant->mask)
			continue;
		xp_buf_puts(out, named ? "|" : "");
		xp_buf_puts(out, constant->name);
		named |= constant->mask;
	}
	if (named && !(value & ~named))
		return;
	xp_buf_puts(out, named ? "|" : "");
	put_hex(out, value & ~named);
}

uint64_t xp_argument_value(const struct xp_parameter *parameter, uint64_t raw)
{
	switch (parameter->kind) {
	case XP_ARGUMENT_INT:
	case XP_ARGUMENT_FD:
	case XP_ARGUMENT_DIRECTORY:
		return (uint64_t)(int64_t)(int32_t)raw;
	case XP_ARGUMENT_UINT:
	case XP_ARGUMENT_FLAGS:
		return (uint32_t)raw;
	case XP_ARGUMENT_MODE:
		return (uint16_t)raw;
	default:
		return raw;
	}
}

void xp_argument_format(const struct xp_parameter *parameter, uint64_t raw, struct xp_buf *out)
{
	const uint64_t value = xp_argument_value(parameter, raw);

	switch (parameter->kind) {
	case XP_ARGUMENT_HEX:
	case XP_ARGUMENT_TEXT:
		put_hex(out, value);
		break;
	case XP_ARGUMENT_UINT:
	case XP_ARGUMENT_ULONG:
		xp_put_unsigned(out, value, 0, ' ');
		break;
	case XP_ARGUMENT_MODE:
		xp_buf_printf(out, "%#o", (unsigned int)value);
		break;
	case XP_ARGUMENT_FLAGS:
		put_flags(parameter->constants, value, out);
		break;
	default:
		if (parameter->kind == XP_ARGUMENT_DIRECTORY && (int64_t)value == AT_FDCWD)
			xp_buf_puts(out, "CWD");
		else
			xp_put_signed(out, (int64_t)value, 0, ' ');
	}
}
