#!/usr/bin/env bats
# xperf report --wall, on built recordings.

load common
load report
load tmux

teardown() {
	terminal_teardown
}

# waited FROM_MS TO_MS FUNCTION [WORD...]: a wait in schedule(), under that function and main().
waited() {
	echo "sample event=2 kernel=1 ip=$(at 3) callchain=kernel,$(at 3),$(at "$3"),$(at 0)" \
		"time=$(($2 * 1000000)) period=$((($2 - $1) * 1000000)) ${*:4}"
}

# From 1 s on: runs for 100 ms, is preempted for 200 ms, and sleeps for 700 ms.
one_second() {
	recording <<-EOF
		event name=faults config=2 fields=+callchain
		event name=cpu-clock fields=+callchain
		event name=offcpu-time config=10 fields=+callchain
		comm name=app
		$(functions main work rest schedule)
		$(stack 4 1 0) event=1 period=25000000 time=1000000000
		$(stack 9 2 0) event=0 period=1000000
		$(stack 5 0) event=1 period=25000000 pid=0
		$(waited 1100 1300 1 preempted=1)
		$(waited 1300 2000 2)
	EOF
}

@test "the clock and the waits are one event, without other events or the idle task" {
	one_second
	assert_equal "$(rows overhead,period --wall -s state)" \
		"70.00%:700000000:sleeping 20.00%:200000000:preempted 10.00%:100000000:running"
	assert_contains "$(xperf report --wall)" "Wall time: 1.000 s, 10.0% running, 70.0% sleeping, 20.0% preempted"
	assert_contains "$(xperf report --wall -S work)" "chosen rows themselves: 0.100 s, 100.0% running"
	assert_matches "$(table --wall --no-children -s comm)" 'Run +Sleep +Preempt.*100.00% +10.0% +70.0% +20.0% +app'
	assert_equal "$(xperf report --wall --json | jq -c '[.events[] | .name, .period, .states]')" \
		'["wall-time",1000000000,{"running":100000000,"sleeping":700000000,"preempted":200000000}]'
}

@test "stacks end in their state, and are weighed in time" {
	one_second
	assert_equal "$(xperf report --wall --folded)" "app;main;rest;schedule;[sleeping] 700000
app;main;work 100000
app;main;work;schedule;[preempted] 200000"
	assert_equal "$(xperf report --event offcpu-time --folded)" "app;main;rest;schedule 700000
app;main;work;schedule 200000"
	xperf report --wall --html page.html
	assert_matches "$(grep 'id="about-data"' page.html)" '"period": ?1000000000, ?"unit": ?"ns"'
	assert_matches "$(grep 'id="graph-data"' page.html)" '\[sleeping\].*"waiting"'
	require_command go
	xperf report --wall --pprof profile.gz
	assert_matches "$(go tool pprof -top profile.gz)" 'Type: wall.*700ms +70.00%[^[]*\[sleeping\]'
}

@test "a wait's own row is its innermost user frame, if it has one" {
	recording <<-EOF
		event name=cpu-clock fields=+callchain
		event name=offcpu-time config=10 fields=+callchain
		comm name=app
		mmap path=/missing/libwait.so start=0x1000 size=0x1000
		$(functions schedule)
		sample event=1 kernel=1 ip=$(at 0) callchain=kernel,$(at 0),user,0x1100 period=600
		sample event=1 kernel=1 ip=$(at 0) callchain=kernel,$(at 0) period=300
		sample event=1 kernel=1 ip=0 period=100
	EOF
	assert_equal "$(rows period,dso --wall | sed 's/ 300:[^ ]*/ 300/')" "600:libwait.so 300 100:[sleeping]"
}

@test "chosen times cut waits, and steps of time divide them" {
	one_second
	assert_equal "$(rows period --wall -s state --time '1.2,1.4 1.9,')" "200000001:sleeping 100000000:preempted"
	assert_equal "$(rows period --event offcpu-time -s state --time 50%-100%)" "500000000:sleeping"
	assert_equal "$(rows period --wall -s time,state --time-quantum 500ms)" \
		"500000000:1.500000:sleeping 200000000:1.000000:preempted 200000000:1.000000:sleeping 100000000:1.000000:running"
	run -0 xperf report --wall -s time --time-quantum 1ns --json
	assert_contains "$output" '"period": 1000000000'
	provoke 'steps of time, and are charged' 'raise --time-quantum' xperf report --wall -s time --time-quantum 1ns
	remedied xperf report --wall -s time --time-quantum 1ms
}

@test "perf's sums have no times, and its cycles are weighed by their frequency" {
	recording <<-EOF
		event name=cycles type=0 freq=1000
		event name=offcpu-time config=10
		sample ip=0x1000 period=12345 repeat=250
		sample event=1 ip=0x1000 period=750000000 time=0xffffffff00000000
	EOF
	assert_equal "$(rows overhead --wall -s state)" "75.00%:sleeping 25.00%:running"
	run -0 xperf report --wall --time 0%-50%
	assert_matches "$output" 'estimated from the frequency of cycles.*without times'
}

@test "--wall says what a recording lacks, and what it does not go with" {
	one_second
	run -1 xperf report --wall --event faults
	assert_contains "$output" "does not go with --event"
	recording <<<'event name=cpu-clock'
	run -1 xperf report --wall
	assert_matches "$output" 'time off the CPU.*record --off-cpu'
	recording <<<'event name=offcpu-time config=10'
	run -1 xperf report --wall
	assert_contains "$output" 'time on the CPU'
}

# cause FIRST_WORD NAME KIND: a waker or a blocker, in hexadecimal.
cause() {
	printf '%02x00000000000000' "$1"
	printf '%-15s' "$2" | tr ' ' '\0' | od -An -v -tx1 | tr -d ' \n'
	printf '%02x' "$3"
}

# Sleeps for 600 ms until `db` wakes it, queues for 300 ms, and is throttled for 100 ms.
woken() {
	recording <<-EOF
		event name=faults config=2 fields=+callchain
		event name=cpu-clock fields=+callchain
		event name=offcpu-time config=10 fields=+callchain,aux
		event name=offcpu-waker config=10 fields=+callchain
		comm name=app
		cgroup id=7 path=/batch
		$(functions main work rest schedule answer)
		$(stack 1 4 0) event=3 time=1600000000 period=600000000
		$(waited 1000 1600 2 "aux=$(cause 0 db 1)")
		$(waited 1600 1900 2 queued=1 "aux=$(cause 0 db 1)$(cause 7 fifteen-letters 1)")
		$(waited 1900 2000 1 preempted=1 "aux=$(cause 0 '' 0)$(cause 0 '' 3)")
	EOF
}

@test "queued is a state, and a wait has its waker, the waker's stack and its blocker" {
	woken
	assert_equal "$(rows period --wall -s state,waker,blocker)" \
		"600000000:sleeping:db:- 300000000:queued:db:fifteen-letters in /batch 100000000:preempted:-:[throttled]"
	assert_contains "$(xperf report --wall 2>&1)" "60.0% sleeping, 10.0% preempted, 30.0% queued"
	assert_matches "$(table --wall --no-children -s comm)" 'Sleep +Preempt +Queue.*60.0% +10.0% +30.0%'
	assert_equal "$(xperf report --wall --json | jq '.events[0].states.queued')" 300000000
	assert_equal "$(xperf report --wall --folded)" "app;main;rest;schedule;[queued] 300000
app;main;rest;schedule;[sleeping];[woken by db];main;answer 600000
app;main;work;schedule;[preempted] 100000"
	assert_equal "$(xperf report --wall --folded --time 1.1,1.2)" \
		"app;main;rest;schedule;[sleeping];[woken by db];main;answer 100000"
	require_command go
	xperf report --wall --pprof profile.gz
	assert_matches "$(go tool pprof -top profile.gz)" '300ms[^[]*\[queued\].*\[woken by db\]'
}

@test "a recording without wake-ups says that sleeping includes queueing" {
	one_second
	assert_contains "$(xperf report --wall 2>&1)" "sleeping includes the time queued"
	woken
	assert_lacks "$(xperf report --wall 2>&1)" "sleeping includes"
}

@test "a notice says where a row is likely the profiler's own cost" {
	# switching EVENT_WORD...
	switching() {
		recording <<-EOF
			event name=cpu-clock $*
			$(functions work finish_task_switch.isra.0 perf_output_copy)
			sample kernel=1 ip=$(at 0) repeat=77
			sample kernel=1 ip=$(at 1) repeat=20
			sample kernel=1 ip=$(at 2) repeat=3
		EOF
		xperf report
	}
	provoke 'restarting the sampling timer' '-F 99 or -a' switching period=250000 fields=ip,tid,time
	assert_contains "$(<provoked.err)" 'finish_task_switch has 20.0% of cpu-clock'
	remedied switching period=250000 fields=ip,tid,time,cpu
	remedied switching period=10101010 fields=ip,tid,time
	assert_contains "$(xperf report -S perf_output_copy --percentage relative 2>&1)" "perf_* functions have 100.0%"
}

@test "the browser shows wall time" {
	terminal_setup
	one_second
	on_terminal "'$XPERF' report --wall"
	expect "event 'wall-time'.*Wall time: 1.000 s.*70.00%[^%]*%[^%]*rest"
	press t
	expect "tid: 1.*70.0% sleeping"
}

@test "the browser shows time queued, and its blocker" {
	terminal_setup
	woken
	on_terminal "'$XPERF' report --wall --no-children -s state,blocker"
	expect "30.00%[^%]*queued +fifteen-letters in /batch"
}
