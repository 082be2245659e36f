# For tests of names through record and report.

load record

# record ARGUMENT...: by CPU time, so that shares are known.
record() {
	xperf record -q -e cpu-clock "$@"
}

# share_where JQ_CONDITION [REPORT_OPTION...]: those functions' percentage of the samples in user
# space. The kernel's are left out, as they grow with each preemption and each interrupt.
# Dividing first keeps the whole at exactly 100.
share_where() {
	xperf report --json -s sym -F +overhead_us "${@:2}" | jq ".events[0].rows |
		(map(select($1).overhead_us) | add // 0) / (map(.overhead_us) | add) * 100"
}

# share_of NAME [REPORT_OPTION...]
share_of() {
	share_where ".sym == \"$1\"" "${@:2}"
}

# build_spinner OUTPUT FUNCTION [COMPILER_OPTION...]: OUTPUT MILLISECONDS spins in FUNCTION.
build_spinner() {
	cat >spinner.c <<-END
		#include <stdlib.h>
		#include "$ROOT/tests/support/spin.h"
		static inline __attribute__((always_inline)) void inlined(long count)
		{ while (count--) __asm__ volatile(""); }
		__attribute__((noinline)) void $2(long count) { inlined(count); }
		int main(int argc, char **argv) { repeat_for(atoi(argv[1]), $2, 500000); }
	END
	gcc -O1 -g -fno-omit-frame-pointer -Wl,--build-id spinner.c -o "$1" "${@:3}"
}

require_namespaces() {
	unshare --mount --pid --fork --mount-proc true 2>/dev/null || skip "cannot make namespaces"
}

# opened_by COMMAND...: the files that it opened, one a line.
opened_by() {
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -z -e trace=open,openat -o opens "$@" >/dev/null
	cut -d'"' -f2 opens
}
