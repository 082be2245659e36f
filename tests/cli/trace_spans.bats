#!/usr/bin/env bats
# xperf trace --function and --span.
# shellcheck disable=SC2016  # the dollars are the kernel's and jq's

load common
load probe

setup() {
	common_setup
	require_uprobes
}

teardown() {
	probe_teardown
}

# percentile COLUMN PERCENT: of the file `own`.
percentile() {
	cut -d ' ' -f "$1" own | sort -n | awk -v percent="$2" '{ all[NR] = $1 } END { print all[int((NR * percent + 99) / 100)] }'
}

# The workload times each call from inside and from outside, and the probe's cost lies between the two.
@test "p50 and p99 are the function's own, in threads started after xperf attached" {
	mkfifo go
	./points timed 100 go >own 3>&- &
	PID=$!
	wait_until eval '[[ $(readlink /proc/$PID/exe) == */points ]]'
	xperf trace -s --json -o out -p $PID --function points:spin sh -c ': >go; until [ "$(wc -l <own)" = 400 ]; do sleep 0.05; done'
	assert_equal "$(span out calls timed unfinished)" '400 400 0'
	assert_equal "$(jq '[.threads[] | select(.spans[0].calls == 100)] | length' out)" 4
	for percent in 50 99; do
		echo "p$percent: $(span out p${percent}_ns), inside $(percentile 1 $percent), outside $(percentile 2 $percent)"
		assert_between "$(span out p${percent}_ns)" $(($(percentile 1 $percent) * 99 / 100)) \
			$(($(percentile 2 $percent) * 105 / 100))
	done
	assert_between "$(span out max_ns)" "$(percentile 1 100)" "$(percentile 2 100)"
	read -r inside outside < <(awk '{ a += $1; b += $2 } END { printf "%d %d\n", a / NR, b / NR }' own)
	assert_between "$(span out mean_ns)" "$inside" "$outside"
	assert_between "$(span out p99_ns)" 4000000 60000000000
}

@test "each level of a recursion has its own length, also without optimization" {
	check_recursion
	cc -O0 -g -D_GNU_SOURCE -pthread "$ROOT/tests/workloads/probe_points.c" -o points
	check_recursion
}

@test "calls that are left by longjmp, or lie too deep for the kernel, mislead no other" {
	xperf trace -S --json -o out --function 'points:descend depth' ./points escape >own
	assert_equal "$(span out calls unfinished)" '2 2'
	check_each_call_is_timed
	xperf trace -S --json -o out --function 'points:descend depth' ./points nested 70 >all
	assert_equal "$(span out calls unfinished)" '64 6'
	sed -n '7p; 8p; $p' all >own
	check_each_call_is_timed
}

@test "--duration shows the slow calls with their arguments and stacks, and the summary has all" {
	xperf trace -s --json -o out --duration 3.9 --function 'points:spin ns $retval:s64' ./points timed 25 >own
	assert_equal "$(span out calls)" 100
	assert_equal "$(jq 'select(.type == "span" and .begin.ns == 4000000 and .end.arg1 >= 4000000) | .stack[0]' out |
		grep -c time_calls)" 4
	assert_empty "$(jq 'select(.type == "span" and .duration_ns < 3900000)' out)"
	assert_between "$(grep -c '"type": *"span"' out)" 4 "$(awk '$2 >= 3900000' own | wc -l)"
	xperf trace -s -o out --duration 0.9 --function 'points:spin ns' ./points nested 1
	assert_matches "$(<out)" 'ms\): points/[0-9]+ points:spin\(ns: 1000000\).*descend\+0x.*main\+0x.*~p99.*points:spin +1 '
}

@test "--span times any two events, with the filter of an -e" {
	local events=syscalls:sys_enter_clock_nanosleep,syscalls:sys_exit_clock_nanosleep
	require_event $events
	xperf trace -s --json -o out --span $events sh -c 'sleep 0.02; sleep 0.02; sleep 0.02; true'
	assert_equal "$(span out name calls timed)" "$events 3 3"
	assert_between "$(span out min_ns)" 20000000 60000000000
	xperf trace -s --json -o out -e 'uprobe:points:spin ns' --filter 'ns > 1000000' \
		--span 'uprobe:points:spin ns,uretprobe:points:spin' ./points timed 25 >own
	assert_equal "$(span out calls unfinished)" '4 0'
	assert_between "$(span out min_ns)" 4000000 "$(percentile 2 100)"
	xperf trace -s --json -o out --span uprobe:points:ship,uprobe:points:ship ./points values
	assert_equal "$(span out calls unfinished)" '2 1'
}

@test "functions and spans are timed from a recording too" {
	xperf trace record -q --function 'points:descend depth' ./points escape >own
	xperf trace -i perf.data -S --json -o out --function 'points:descend depth'
	check_each_call_is_timed
	xperf trace -i perf.data -s --json -o out --span raw_syscalls:sys_enter,raw_syscalls:sys_exit
	assert_equal "$(span out calls)" "$(jq '[.syscalls[].timed] | add' out)"
	run -1 xperf trace -i perf.data --function points:spin
	assert_contains "$output" "'uprobe:points:spin' is not among the events"
}

@test "a wrong function or span is refused" {
	run -125 xperf trace --span faults true
	assert_contains "$output" "BEGIN,END"
	run -125 xperf trace --span 'syscalls:sys_enter_*,faults' true
	assert_contains "$output" "not a single event"
	run -125 xperf trace --function points:spinn true
	assert_contains "$output" "did you mean 'spin'"
	run -125 xperf trace --function "points:$(xperf probe -x points -V ship:5 | grep -o 'ship+[0-9]*')" true
	assert_contains "$output" "the start of a function"
	assert_empty "$(defined "$PWD/")"
}
