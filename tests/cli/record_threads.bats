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

require_thread_counts() {
	xperf record -s -e faults:u true 2>notices
	! grep -q 'this kernel does not tell' notices && return
	# perf must not get any either.
	require_perf
	perf record -N -q -s -e faults:u "$WORKLOADS/fault_threads" 1 4
	assert_lacks "$(xperf report --stats)" 'READ events'
	skip "this kernel does not tell what an ending thread has counted"
}

# counts_of_threads [COLUMN]: "TID COUNT" for each thread that leads no process.
counts_of_threads() {
	xperf report -T | sed '1,/PID *TID/d' | awk -v column="${1:-3}" '/^ / && $1 != $2 { print $2, $column }' | sort
}

# samples_of_threads [ARGUMENT...]: likewise, from the samples.
samples_of_threads() {
	xperf script -F pid,tid "$@" | awk -F / '$1 != $2 + 0 { n[$2 + 0]++ } END { for (tid in n) print tid, n[tid] }' | sort
}

@test "-s keeps what each new thread counted, as its samples confirm and as perf shows" {
	require_thread_counts
	xperf record -q -s -e faults:u -c 1 "$WORKLOADS/fault_threads" 500 4
	counts=$(counts_of_threads)
	assert_equal "$(wc -l <<<"$counts")" 4
	assert_equal "$(xperf report -T | sed '1,/PID *TID/d' | grep -c '^ ')" 4
	assert_equal "$counts" "$(samples_of_threads)"
	require_perf
	assert_equal "$(perf report -T --stdio | sed '1,/PID *TID/d' | awk '{ print $2, $3 }' | sort)" "$counts"
}

# Where counts and samples share a ring, the kernel spoils about every other of these recordings.
@test "-s loses nothing when threads end on one CPU while others are sampled on the next" {
	require_thread_counts
	(($(nproc) > 1)) || skip "needs two CPUs"
	for _ in 1 2 3 4 5 6; do
		# shellcheck disable=SC2016
		xperf record -q -s -e faults:u -c 1 sh -c 'for _ in $(seq 10); do "$0" 20 40; done' "$WORKLOADS/fault_threads"
		counts=$(counts_of_threads)
		assert_equal "$(wc -l <<<"$counts")" 400
		assert_equal "$counts" "$(samples_of_threads)"
	done
}

@test "-s counts each member of a group, and adds no event to the recording" {
	require_thread_counts
	xperf record -q -s -e '{faults,minor-faults}:u' -c 1 -g "$WORKLOADS/fault_threads" 100 3
	assert_equal "$(xperf evlist | xargs)" 'faults minor-faults'
	assert_equal "$(counts_of_threads 3)" "$(samples_of_threads --event faults -G)"
	assert_equal "$(counts_of_threads 4)" "$(samples_of_threads --event minor-faults -G)"
}

@test "-s counts a tracepoint by its filter" {
	require_thread_counts
	require_event syscalls:sys_enter_write
	xperf record -q -s -e syscalls:sys_enter_write --filter 'count == 3' sh -c '(printf abc; printf abcd; printf abc); :'
	assert_equal "$(xperf report -T | awk 'END { print $3 }')" 2
}

@test "-s counts what a running process starts, and says when rings have to be shared" {
	require_thread_counts
	mkfifo start end
	# shellcheck disable=SC2016
	sh -c 'read -r _ <start; "$0" 100 3; echo >end; read -r _ <start' "$WORKLOADS/fault_threads" 3>&- &
	target=$!
	run -0 xperf record -s -e faults:u -c 1 -p $target -- sh -c 'echo >start; cat end'
	assert_lacks "$output" "ring buffers"
	assert_equal "$(counts_of_threads | wc -l)" 3
	assert_equal "$(counts_of_threads)" "$(samples_of_threads)"
	run -0 xperf record -s -e "$(printf 'faults:u,%.0s' {1..16})minor-faults:u" -c 1 "$WORKLOADS/fault_threads" 100
	assert_contains "$output" "those of -s share ring buffers"
	assert_equal "$(counts_of_threads 19)" "$(samples_of_threads --event minor-faults)"
}

# record_late ARGUMENT...: 1,280 threads start and end while xperf is stopped.
record_late() {
	# shellcheck disable=SC2016
	xperf record -s -e faults:u -c 100000 "$@" \
		sh -c 'kill -STOP $PPID; for _ in $(seq 20); do "$0" 1 64; done; kill -CONT $PPID' "$WORKLOADS/fault_threads"
}

@test "-s tells of lost counts apart from lost samples" {
	require_thread_counts
	provoke 'counts of ending threads found their ring' 'a larger -m' record_late -m 1
	run -0 xperf report -T
	assert_contains "$output" "-T lacks or understates"
	# The start and the end of each thread, and a few records for each process.
	assert_between "$(xperf report --json | jq .lost)" 0 2800
	remedied record_late -m 64
	assert_equal "$(counts_of_threads | wc -l)" 1280
}

@test "-s says that it stores nothing only if no event follows new threads" {
	require_thread_counts
	run -0 xperf record -s --no-inherit -e faults:u true
	assert_contains "$output" "-s stores nothing, as new threads are not followed"
	run -0 xperf record -s -e faults/no-inherit/u,minor-faults:u "$WORKLOADS/fault_threads" 10 3
	assert_lacks "$output" "-s stores nothing"
	assert_equal "$(counts_of_threads | wc -l)" 3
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
