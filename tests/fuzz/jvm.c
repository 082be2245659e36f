/* What a JVM writes: its hsperfdata file, and its replies on the attach socket. */
#include "xperf/system/jvm.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct xp_cursor in = xp_cursor_over(bytes, size);

	if (xp_cursor_u8(&in) & 1) {
		const bool succeeded = accepted(xp_jvm_reply_parse((const char *)in.at, in.left));

		REQUIRE(succeeded == (in.left >= 2 && !memcmp(in.at, "0\n", 2)));
	} else if (xp_jvm_counters_parse(in.at, in.left).accepts_attaching) {
		REQUIRE(memmem(in.at, in.left, "jvmCapabilities", strlen("jvmCapabilities")));
	}
	return 0;
}
