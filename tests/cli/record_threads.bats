#!/usr/bin/env bats
# record --per-thread, -s, --user-regs and --intr-regs.

load common

setup() {
	common_setup
	require_perf_events
}

teardown() {
	[[ -z ${target-} ]] || kill "$target"
}

has_threads() {
	local threads=("/proc/$1/task/"*)
	((${#threads[@]} == $2))
}

@test "--per-thread samples the command's own thread, through one descriptor" {
	xperf record -q --per-thread -e faults:u -c 1 "$WORKLOADS/fault_threads" 2000 2
	assert_equal "$(xperf script -F tid | sort -u | wc -l)" 1
	assert_matches "$(xperf report --header-only)" 'id = \{ [0-9]+ \}'
	xperf record -q --per-thread -e '{faults,minor-faults}:Su' --sample-cpu -c 1 "$WORKLOADS/first_touch"
	assert_equal "$(xperf script --event faults -F period | sort -u | xargs)" 1
}

@test "--per-thread follows each thread of a running process on any CPU" {
	cat >spin.c <<-'END'
		#include <pthread.h>
		static void *spin(void *unused) { for (;;) __asm__ volatile(""); }
		int main(void) { pthread_t t; for (int i = 0; i < 2; i++) pthread_create(&t, 0, spin, 0); spin(0); }
	END
	cc -pthread spin.c -o spin
	./spin 3>&- &
	target=$!
	wait_until has_threads $target 3
	xperf record -q --per-thread -e cpu-clock:u -p $target sleep 0.5
	assert_equal "$(xperf script -F tid | sort -un | xargs)" "$(find /proc/$target/task -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | xargs)"
	assert_matches "$(xperf report --header-only)" 'id = \{ [0-9]+, [0-9]+, [0-9]+ \}'
	require_perf
	assert_equal "$(perf script -F tid,time,ip)" "$(xperf script -F tid,time,ip)"
}

@test "-s keeps what each new thread counted, as its samples confirm and as perf shows" {
	xperf record -q -s -e faults:u -c 1 "$WORKLOADS/fault_threads" 500 4
	counts=$(xperf report -T | sed '1,/PID *TID/d' | awk '/^ / { print $2, $3 }' | sort)
	assert_equal "$(wc -l <<<"$counts")" 4
	assert_equal "$counts" "$(xperf script -F pid,tid | awk -F / '$1 != $2 + 0 { n[$2 + 0]++ }
		END { for (tid in n) print tid, n[tid] }' | sort)"
	require_perf
	assert_equal "$(perf report -T --stdio | sed '1,/PID *TID/d' | awk '{ print $2, $3 }' | sort)" "$counts"
}

@test "the registers asked for are stored, also beside unwinding" {
	pc=ip name=IP
	[[ $(uname -m) == x86_64 ]] || pc=pc name=pc
	for mode in fp unwind dwarf; do
		xperf record -q -e faults:u -c 5 --user-regs=$pc -I$pc,sp --call-graph $mode "$WORKLOADS/first_touch"
		assert_equal "$(xperf script --json -F ip,uregs,iregs -G |
			jq ".ip == .uregs.$name and .ip == .iregs.$name and (.iregs | length) == 2" | sort -u)" true
	done
	run -125 xperf record --user-regs='?'
	assert_matches "$output" "available registers: .*$name"
	run -125 xperf record --intr-regs=nothing true
	assert_contains "$output" "unknown register 'nothing'"
	require_perf
	xperf record -q -e faults:u -c 5 --user-regs -I "$WORKLOADS/first_touch"
	assert_equal "$(xperf script -F ip,uregs,iregs)" "$(perf script -F ip,uregs,iregs)"
}
