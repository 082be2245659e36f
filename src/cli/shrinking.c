#include "cli/shrinking.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Global, because a signal handler has no other way to find them. */
static struct xp_guarded_reader *guarded;
/* Safe in that handler too: a thread that holds it touches no mapped file. */
static pthread_mutex_t guarded_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool binary_shrank;

void xp_guard_reader(struct xp_guarded_reader *entry)
{
	pthread_mutex_lock(&guarded_lock);
	entry->next = guarded;
	guarded = entry;
	pthread_mutex_unlock(&guarded_lock);
}

void xp_unguard_reader(struct xp_guarded_reader *entry)
{
	struct xp_guarded_reader **link = &guarded;

	pthread_mutex_lock(&guarded_lock);
	while (*link && *link != entry)
		link = &(*link)->next;
	if (*link)
		*link = entry->next;
	pthread_mutex_unlock(&guarded_lock);
}

static bool absorbed_by_reader(void *address)
{
	bool absorbed = false;

	pthread_mutex_lock(&guarded_lock);
	for (const struct xp_guarded_reader *entry = guarded; entry && !absorbed;
	     entry = entry->next)
		absorbed = entry->reader && xp_reader_absorb_fault(entry->reader, address);
	pthread_mutex_unlock(&guarded_lock);
	return absorbed;
}

static bool replace_page(char *address)
{
	const size_t size = (size_t)getpagesize();

	binary_shrank = true;
	return mmap(address - (uintptr_t)address % size, size, PROT_READ | PROT_WRITE,
		    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
	(void)context;
	if (info->si_code == BUS_ADRERR &&
	    (absorbed_by_reader(info->si_addr) || replace_page(info->si_addr)))
		return;
	signal(number, SIG_DFL);
	raise(number);
}

void xp_survive_shrinking_files(void)
{
	const struct sigaction action = { .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO };

	sigaction(SIGBUS, &action, NULL);
}

void xp_notice_shrunk_binaries(struct xp_notices *notices)
{
	if (binary_shrank)
		xp_notice(notices,
			  "a binary was truncated while it was being read, so names, lines "
			  "and stacks from it may be missing");
}
