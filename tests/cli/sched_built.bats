#!/usr/bin/env bats
# xperf sched latency and timehist, on built recordings with known answers.
# shellcheck disable=SC2034  # sched.bash reads NAMES

load common
load damage
load report

setup() {
	common_setup
	require_command jq
}

# Reads records.
build() {
	{ sched_events && functions __schedule schedule pipe_read vfs_read && cat; } | recording "$@"
}

delays() {
	xperf sched latency --json "$@" 2>notices |
		jq -r '[.rows[] | "\(.comm):\(.count):\(.total_ns / 1000)"] | join(" ")'
}

# The lines under the header, with single blanks.
lines() {
	xperf sched timehist "$@" 2>notices | sed '1,3d; s/^ *//' | tr -s ' '
}

summary() {
	xperf sched timehist -s --json "${@:2}" 2>notices | jq -c "$1"
}

@test "a delay runs from a wake-up or a preemption to the CPU, in perf's columns" {
	sched_story | build
	assert_equal "$(xperf sched latency | grep -v -e --- | tr -s ' ')" "
 Task | Runtime ms | Count | Avg delay ms | Max delay ms | Max delay start | Max delay end |
 t1:1 | 1.480 ms | 3 | avg: 0.500 ms | max: 1.000 ms | max start: 1.001100 s | max end: 1.002100 s
 t2:2 | 0.980 ms | 1 | avg: 0.300 ms | max: 0.300 ms | max start: 1.000800 s | max end: 1.001100 s
 t3:3 | 0.000 ms | 1 | avg: 0.000 ms | max: 0.000 ms | max start: 0.000000 s | max end: 0.000000 s
 TOTAL: | 2.460 ms | 5 |"
	assert_matches "$(xperf sched latency --histogram)" \
		'p50: +0.400 ms \| p99: +1.000 ms'$'\n'' +65.54 us - 131.07 us +1 +33.3% #'
	assert_equal "$(xperf sched latency --histogram --json |
		jq -c '.rows[0] | [.mean_ns, .p50_ns, .p99_ns, .max_start_ns, [.histogram[].count]]')" \
		'[500000,400000,1000000,1001100000,[1,0,1,1]]'
}

@test "latency merges the threads of a name, sorts, and chooses CPUs and times" {
	NAMES=([1]=same [2]=same)
	sched_story | build --pipe
	assert_equal "$(delays -i - <perf.data)" "same:4:1800 t3:1:0"
	assert_contains "$(xperf sched latency)" "same:(2) "
	assert_equal "$(delays -p -s 'pid, max')" "t3:1:0 same:1:300 same:3:1500"
	assert_equal "$(delays -C 1)" "same:1:400"
	assert_equal "$(delays --time 1.001,1.003)" "same:2:1300"
	assert_empty "$(delays -C 5)"
	assert_contains "$(<notices)" "no delay ends on those CPUs"
}

@test "a second wake-up, or one of a running thread, starts no delay; a tid used again is a new thread" {
	{
		woke 0 0 0 1
		woke 50 0 0 1
		switched 100 0 0 0 1
		woke 150 1 0 1
		switched 200 0 1 1 0
		switched 300 0 0 0 1
		switched 400 0 1 1 0
		echo "fork pid=1 ppid=9 time=1000500000"
		woke 600 0 0 1
		switched 630 0 0 0 1
	} | build
	assert_equal "$(delays -p)" "t1:1:100 t1:1:30"
	assert_equal "$(xperf sched latency --json | jq .untimed.no_wakeup)" 1
}

@test "lost events are said, and a delay that spans them is left out" {
	{
		woke 0 0 0 1
		switched 100 0 0 0 1
		switched 200 0 1 0 2
		echo "lost count=7 time=1005000000"
		switched 6000 0 2 1 1
	} | build
	assert_equal "$(delays)" "t1:1:100 t2:1:0"
	assert_matches "$(<notices)" "7 records were lost.*1 delays are left out"
	assert_equal "$(lines | tail -n 2)" "1.005000 lost 7 events on cpu 0
1.006000 [0000] t2[2] 0.000 0.000 0.000"
	assert_equal "$(xperf sched timehist -S --json 2>/dev/null |
		jq -sc '[.[2].count, .[3].run_ns, .[4].lost, .[4].untimed.across_loss]')" '[7,null,7,1]'
}

@test "a delay that ends on one CPU, while another has yet to tell of its loss, is left out too" {
	{
		switched 0 1 0 0 2
		woke 100 0 0 1
		switched 4000 0 0 0 1
		echo "lost count=7 cpu=1 time=1005000000"
		woke 6000 0 1 3
		switched 6200 0 1 1 3
	} | build
	assert_equal "$(delays)" "t3:1:200 t2:1:0"
	assert_contains "$(<notices)" "1 delays are left out"
}

@test "timehist has each switch's wait, delay and run, with the states that the recorded kernel prints" {
	sched_story | build
	assert_equal "$(lines -wMnP --state --show-prio)" "1.000000 [0000] <idle> awakened: t1[1]
1.000100 [0000] <idle> 100 0.000 0.000 0.000 0.000 I next: t1[1]
1.000150 [0001] t2[2] 102 0.000 0.000 0.000 0.000 D next: t0[0]
1.000800 [0000] t1[1] awakened: t2[2]
1.000900 [0000] t1[1] migrated: t2[2] cpu 1 => 0
1.001100 [0000] t1[1] 101 0.000 0.100 1.000 0.000 R next: t2[2]
1.002100 [0000] t2[2] 102 0.950 0.300 1.000 0.100 K next: t1[1]
1.002600 [0000] t1[1] 101 1.000 1.000 0.500 0.000 S next: t0[0]
1.004600 [0001] <idle> awakened: t1[1]
1.005000 [0001] <idle> 100 0.000 0.000 4.850 0.000 I next: t1[1]
1.007000 [0001] t1[1] 101 2.400 0.400 2.000 0.000 S next: t0[0]
1.008000 [0000] <idle> 100 2.500 0.000 5.400 0.000 I next: t3[3]"
	assert_matches "$(xperf sched timehist -V)" 'cpu  01  task.*\[0000\]  i   <idle>.*\[0001\]   s  t2'
	assert_equal "$(xperf sched timehist -wM -t 2 --json | jq -sc 'map(.type), (.[3] | del(.next))')" \
		'["switch","wakeup","migration","switch"]
{"type":"switch","time_ns":1002100000,"cpu":0,"comm":"t2","pid":2,"tid":2,"state":"K","priority":102,"wait_ns":950000,"delay_ns":300000,"run_ns":1000000}'
}

@test "timehist's summary sums runs, waits by state, and idle time, within the filters" {
	sched_story | build
	assert_matches "$(xperf sched timehist -s | tr -s ' ')" \
		't1\[1\] -1 3 3.500 0.500 1.166 2.000 37.80 0.*CPU 1 idle for 4.850 msec \( 61.39%\).*switches: 8'
	assert_contains "$(xperf sched timehist -s --state | tr -s ' ')" \
		"t1[1] -1 3 3.500 2.400 0.000 1.000 1.500
 t2[2] -1 2 1.000 0.000 0.950 0.000 0.300"
	runs='[.tasks[] | [.tid, .total_ns / 1000, .migrations]], [.cpus[].idle_ns / 1000]'
	assert_equal "$(summary "[$runs]")" '[[[1,3500,0],[2,1000,1]],[5400,4850]]'
	assert_equal "$(summary "[$runs]" -C 1)" '[[[1,2000,0],[2,0,0]],[4850]]'
	assert_equal "$(summary "[$runs]" -p 2)" '[[[2,1000,1]],[]]'
	assert_equal "$(summary "[$runs]" --prio 0-101)" '[[[1,3500,0]],[]]'
	assert_equal "$(summary "[$runs]" --time 1.002,1.003)" '[[[1,500,0],[2,100,0]],[400,1000]]'
	summary . -p 77
	assert_contains "$(<notices)" "no switch passes the filters"
}

@test "call chains leave out the scheduler, and -I charges idle time to the task and chain before it" {
	sched_story "callchain=kernel,$(at 0),$(at 1),$(at 2),$(at 3)" | build
	assert_contains "$(lines)" "0.500 pipe_read <- vfs_read"$'\n'
	assert_contains "$(lines --max-stack 1)" "0.500 pipe_read"$'\n'
	assert_contains "$(lines --no-call-graph)" "0.500"$'\n'
	assert_equal "$(lines -I --no-call-graph | cut -d ' ' -f 3 | paste -sd ' ')" \
		"<idle> t2[2] t1[1] <idle> t1[1] <idle>"
	assert_equal "$(summary '[.tasks[] | [.tid, .total_ns]], .idle_stacks' -I)" '[[1,5400000],[2,4850000]]
[{"cpu":0,"count":1,"idle_ns":5400000,"stack":["pipe_read","vfs_read"]}]'
	assert_matches "$(xperf sched timehist -Is)" 'CPU  0:.* 5.400 +1  pipe_read <- vfs_read'
}

@test "a thread's name stays text" {
	NAMES=([1]=$'a\e[2J"b')
	sched_story | build
	for verb in latency 'timehist -Swn'; do
		# shellcheck disable=SC2086
		assert_contains "$(xperf sched $verb | tee text)" 'a\x1b[2J"b'
		run -1 grep $'\e' text
	done
	assert_equal "$(xperf sched latency --json | jq -r '.rows[0].comm')" "${NAMES[1]}"
}

@test "what cannot be done is refused with a remedy" {
	recording <<<$'event name=cpu-clock\nsample ip=1'
	run -1 xperf sched latency
	assert_matches "$output" "lacks the event sched:sched_switch.*xperf sched record"
	sched_events | sed '/switch type/s/$/ period=10/' | recording
	run -1 xperf sched timehist
	assert_contains "$output" "only some hits of sched:sched_switch"
	run -1 xperf sched latency -s slowest
	assert_matches "$output" "--sort: 'slowest' is not a key.*runtime"
	run -1 xperf sched timehist --prio high
	assert_contains "$output" "'high' is not a list of priorities"
	run -125 xperf sched record -p $$
	assert_contains "$output" "sched timehist -p"
	for verb in map replay script; do
		run -1 xperf sched -i perf.data $verb
		assert_matches "$output" "'sched $verb' is not supported.*hint: "
	done
}
