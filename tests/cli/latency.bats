#!/usr/bin/env bats
# xperf report --latency, the key parallelism, and record --latency.

load common
load report
load unprivileged

teardown() {
	remove_unprivileged_directory
}

# One thread runs serial() for 60 ms, and then three run wide() for 40 ms.
phases() {
	recording "$@" <<-EOF
		event name=cpu-clock fields=+callchain switches=1
		comm name=app time=0
		$(functions main serial wide)
		$(stack 6 1 0) period=10000000 time=1000000000
		fork pid=1 tid=2 ppid=1 time=1050000000
		fork pid=1 tid=3 ppid=1 time=1050000000
		fork pid=1 tid=4 ppid=1 time=1050000000
		switch tid=2 time=1060000000
		switch tid=3 time=1060000000
		round
		$(stack 4 2 0) period=10000000 time=1070000000
		$(stack 4 2 0) period=10000000 time=1070000000 tid=2
		$(stack 4 2 0) period=10000000 time=1070000000 tid=3
		switch tid=2 out=1 time=1100000000
		exit pid=1 tid=3 time=1100000000
		switch tid=4 time=1100000001
	EOF
}

@test "a sample weighs 1 over the number of threads that ran" {
	phases
	assert_equal "$(rows latency,overhead,parallelism,sym --latency)" \
		"60.00%:33.33%:1:serial 40.00%:66.67%:3:wide"
	assert_equal "$(rows overhead,latency,sym)" "66.67%:40.00%:wide 33.33%:60.00%:serial"
	assert_equal "$(rows overhead,sym -s latency)" "33.33%:serial:60.00% 66.67%:wide:40.00%"
	assert_matches "$(table --latency --no-children -g none)" '^# +Latency +Overhead +Command'
	assert_matches "$(table --latency -g none -s sym)" 'Children +Latency +Overhead.*100.00% +0.00% +0.00% +\[k\] main'
	assert_equal "$(xperf report --latency --folded)" "app;main;serial 60000000
app;main;wide 40000000"
	assert_lacks "$(table)" Latency
}

@test "--parallelism chooses levels, also with --time and in a pipe" {
	phases --pipe
	mv perf.data piped
	phases
	assert_equal "$(rows latency,sym --latency --parallelism 2-8)" "40.00%:wide"
	assert_equal "$(rows overhead,sym --parallelism 1,2 --percentage relative)" "100.00%:serial"
	assert_equal "$(rows period,parallelism --latency --time 50%-100% -i - <piped)" "40000000:3"
	run -1 xperf report --parallelism few
	assert_contains "$output" "such as 1 or 1,4-8"
}

@test "what cannot be shown is refused, with a remedy" {
	phases
	run -1 xperf report --latency --wall
	assert_contains "$output" "does not go with --wall"
	run -1 xperf report -F latency_children
	assert_contains "$output" "only with --latency"
	recording <<<$'event name=cpu-clock\nsample ip=1'
	for option in --latency --sort=parallelism --parallelism=1; do
		run -1 xperf report "$option"
		assert_contains "$output" "xperf record --latency"
	done
}

@test "without privilege, the latency of a parallel job adds up to the time in which it ran" {
	require_unprivileged "$WORKLOADS/split"
	(($(nproc) > 1)) || skip "needs two CPUs"
	unprivileged ./xperf record -q --latency -e cpu-clock:u sh -c './split 300; ./split 400 & ./split 400; wait'
	assert_matches "$(table -f)" '^# Overhead +Latency '
	# The reference is the time in which any thread was on a CPU, by the switches that script lists.
	xperf script -f --ns --show-switch-events --show-task-events -F tid,time | awk '
		{ time = $2 + 0; if (count) busy += time - last; last = time }
		/SWITCH OUT|_EXIT/ && on[$1] { count--; on[$1] = 0 }
		/SWITCH IN/ && !on[$1] { count++; on[$1] = 1 }
		END { print busy * 1e9 }' >busy
	assert_between "$(xperf report -f --latency --json | jq ".events[0].period / $(<busy)")" 0.9 1.05
}

@test "perf's switch records serve too" {
	require_perf
	perf record -q -N --no-bpf-event -e cpu-clock:u --switch-events "$WORKLOADS/split" 200
	assert_equal "$(rows latency,parallelism --latency)" "100.00%:1"
}
