#!/usr/bin/env bats
# The least, greatest and mean lengths of intervals, and their percentiles, on built recordings.

load common
load report

# waited PID END_MS LENGTH_NS FUNCTION [WORD...]
waited() {
	echo "sample event=1 pid=$1 kernel=1 ip=$(at "$4") callchain=kernel,$(at "$4"),$(at 0)" \
		"time=$(($2 * 1000000)) period=$3 ${*:5}"
}

# `steady` waits for 1 to 100 ms, once each, in two functions. `spiky` waits 999 times for 10 us,
# and is once preempted for 300 ms. The arguments are further lines of the script.
two_threads() {
	{
		echo "event name=cpu-clock fields=+callchain"
		echo "event name=offcpu-time config=10 fields=+callchain"
		echo "comm pid=1 name=steady"
		echo "comm pid=2 name=spiky"
		functions main odd even
		printf '%s\n' "$@"
		for ms in {1..100}; do
			waited 1 $((1000 + 100 * ms)) $((ms * 1000000)) $((2 - ms % 2))
		done
		waited 2 20000 10000 1 repeat=999
		waited 2 30300 300000000 1 preempted=1
	} | recording
}

@test "each row has the least, greatest and mean length of its intervals" {
	two_threads
	assert_equal "$(rows samples,period_min,period_max,period_mean -s comm)" \
		"100:1000000:100000000:50500000:steady 1000:10000:300000000:309990:spiky"
	assert_equal "$(rows period_min,period_max -s sym --comms steady)" \
		"2000000:100000000:even 1000000:99000000:odd"
	assert_equal "$(rows period_max --wall -s state)" "100000000:sleeping 300000000:preempted"
}

@test "a percentile is a length that occurred, and its title says that it is an estimate" {
	two_threads
	assert_equal "$(rows period_p50,period_p90,period_p99,period_p999 -s comm)" \
		"50000000:90000000:99000000:100000000:steady 10000:10000:10000:10000:spiky"
	assert_matches "$(xperf report -F period_max,period_p99,comm)" 'Max +~P99 +Command'
}

@test "they rank rows, and the levels of a hierarchy merge them" {
	two_threads
	assert_equal "$(rows comm -s period_max)" "spiky:300000000 steady:100000000"
	assert_equal "$(rows comm -s period_p99)" "steady:99000000 spiky:10000"
	assert_equal "$(xperf report -H -F period_p50,comm,sym --comms steady --json |
		jq -c '[.. | .period_p50? // empty]')" '[50000000,50000000,49000000]'
}

@test "a caller without samples of its own has no value" {
	two_threads
	assert_equal "$(xperf report --children -F +period_max -s sym --json |
		jq -c '[.events[1].rows[] | [.sym, .period_max]]')" \
		'[["main",null],["odd",300000000],["even",100000000]]'
}

@test "an interval that the chosen times cut keeps its whole length" {
	two_threads
	assert_equal "$(rows period,period_max -s comm --time 30.25,)" "50000000:300000000:spiky"
}

@test "--tails shows each row's waits in readable units, by state and without the clock's samples" {
	two_threads "sample pid=1 kernel=1 ip=$(at 1) callchain=kernel,$(at 1) period=1000000 time=9"
	assert_equal "$(table --tails -s comm | sed '/Wall time/d' | tr -s ' .')" "# Overhead Count Mean ~P50 ~P99 Max Command State
# . . . . . . . .
 94.20% 100 50.50 ms 50.00 ms 99.00 ms 100.00 ms steady sleeping
 5.60% 1 300.00 ms 300.00 ms 300.00 ms 300.00 ms spiky preempted
 0.19% 999 10.00 us 10.00 us 10.00 us 10.00 us spiky sleeping"
	assert_equal "$(xperf report --tails -q -t , -s max,comm | sed -n 1p)" \
		5.60%,1,300000000,300000000,300000000,300000000,spiky,preempted
	assert_equal "$(xperf report --tails --event offcpu-time --json |
		jq -c '.events[].rows[0] | [.sym, .count, .period_p99]')" '["even",50,100000000]'
}

@test "--histogram draws each row's lengths by powers of two, and gives the same bins in JSON" {
	two_threads
	assert_equal "$(table --histogram -s comm --comms steady | grep ' - ' | tr -s ' ')" \
		" 524.29 us - 1.05 ms 1 1.0% #
 1.05 ms - 2.10 ms 1 1.0% #
 2.10 ms - 4.19 ms 2 2.0% ##
 4.19 ms - 8.39 ms 4 4.0% ####
 8.39 ms - 16.78 ms 8 8.0% #########
 16.78 ms - 33.55 ms 17 17.0% ####################
 33.55 ms - 67.11 ms 34 34.0% ########################################
 67.11 ms - 134.22 ms 33 33.0% ######################################"
	xperf report --histogram -s comm --json >out
	assert_equal "$(jq -c '[.events[0].rows[0].histogram[].count]' out)" '[1,1,2,4,8,17,34,33]'
	assert_equal "$(jq -c '.events[0].rows[2].histogram' out)" \
		'[{"from_ns":8192,"below_ns":16384,"count":999}]'
}

@test "tails are refused where there are no intervals, and a histogram where it cannot be drawn" {
	two_threads
	run -1 xperf report --tails --event cpu-clock
	assert_contains "$output" "--tails needs intervals, and cpu-clock has none"
	run -1 xperf report --histogram --folded
	assert_contains "$output" "--histogram is for text and JSON"
	run -1 xperf report --histogram -t ,
	assert_contains "$output" "--json gives the bins"
	recording <<<$'event name=cpu-clock\nsample ip=1'
	run -1 xperf report --histogram
	assert_matches "$output" "this recording has none.*record --off-cpu"
}
