/* leaking PAGES: keep() leaks so many pages, while reuse() frees what it allocates. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static size_t page_size;
static void *volatile latest;

static __attribute__((noinline)) void keep(void)
{
	latest = memset(malloc(page_size), 1, page_size);
}

static __attribute__((noinline)) void reuse(void)
{
	latest = memset(malloc(512), 1, 512);
	free(latest);
}

int main(int argc, char **argv)
{
	const long pages = argc > 1 ? strtol(argv[1], NULL, 10) : 0;

	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	for (long i = 0; i < pages; i++) {
		keep();
		reuse();
	}
	return 0;
}
