/* A library with SDT markers. shop_run() does each order only while that marker is traced. */
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>

__attribute__((section(".probes"),
	       visibility("hidden"))) volatile unsigned short shop_order__start_semaphore,
	shop_order__done_semaphore;
static int stock[2] = { 11, -12 };
static char item[] = "teapot";

int shop_run(int count);

int shop_run(int count)
{
	int traced = 0;

	/* A probe cannot read a page that was never touched. */
	item[0] = 't';
	for (int i = 0; i < count; i++) {
		if (shop_order__start_semaphore) {
			STAP_PROBE4(shop, order__start, item, -i, stock[1], 5);
			traced++;
		}
		stock[1]--;
		if (i % 2)
			STAP_PROBE1(shop, order__done, (long)i);
		else
			STAP_PROBE1(shop, order__done, -1L);
	}
	return traced;
}
