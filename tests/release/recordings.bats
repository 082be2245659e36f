#!/usr/bin/env bats
# Recordings that the release makes here read as they do with the release.
# shellcheck disable=SC2016  # the commands expand their own variables

load ../cli/common
load release

teardown() {
	[[ -z ${recorder-} ]] || kill -KILL -- "-$recorder" 2>/dev/null || true
}

# record OPTION... COMMAND...
record() {
	require_perf_events
	released record -q -o made.data "$@" >/dev/null
}

# reads_the_same <COMMANDS: these, and those for any recording.
reads_the_same() {
	{ cat && basic_commands && further_commands; } | same made.data
}

@test "plain" {
	record "$WORKLOADS/split" 100
	mv made.data old.data
	record "$WORKLOADS/split" 200
	reads_the_same <<-'END'
		xperf annotate -i $EACH --json sixty
		xperf report -i $EACH --json -s srcfile,srcline -d split
		xperf report -i $EACH --json -S sixty,ten -c split
		xperf diff --json old.data $EACH
		xperf diff -t , -n -p -s sym old.data $EACH
		xperf script -i $EACH -F comm,pid,tid,time,period,event,ip,sym,symoff,dso,srcline --reltime
		! xperf diff --json --fail-above 10 old.data $EACH
		! xperf report -i $EACH --json -s nothing
		! xperf report -i $EACH --json --wall
		! xperf lock contention -i $EACH --json
		! xperf trace -i $EACH --json
		! head -c 50 $EACH >cut.data && xperf report -i cut.data --json
		! xperf report -i missing.data --json
	END
}

@test "-g" {
	record -g "$WORKLOADS/two_phases" 500 20
	reads_the_same <<-'END'
		xperf report -i $EACH --json -p compute -x
		xperf report -i $EACH -q --stdio --no-children -g folded,0,caller,count
		xperf script -i $EACH --json --max-stack 2
	END
}

@test "-z, and a pipe" {
	record -z -g "$WORKLOADS/split" 100
	released record -q -z -o - "$WORKLOADS/split" 50 >pipe.data
	basic_commands | same made.data
	basic_commands | same pipe.data
}

@test "-M" {
	record -e '{cpu-clock,faults}:u' -M 'rate=faults/cpu\-clock' "$WORKLOADS/two_phases" 2000 20
	reads_the_same <<-'END'
		xperf report -i $EACH --json -s tid -M 'twice=2*faults'
	END
}

@test "files" {
	echo 40 >level
	record --file-interval 5 -f level,name=level -F /proc/stat,key=ctxt,name=switches \
		"$WORKLOADS/two_phases" 5000 150 level
	reads_the_same <<-'END'
		xperf report -i $EACH --json --when 'level > 50'
		xperf report -i $EACH -t , -s time --time-quantum 20ms
		xperf script -i $EACH --show-files --when 'level > 50'
	END
}

@test "--call-graph unwind and dwarf" {
	record --call-graph dwarf,4096 -F 500 "$WORKLOADS/split" 60
	basic_commands | same made.data
	record --call-graph unwind "$WORKLOADS/split" 100
	reads_the_same <<<'xperf report -i $EACH --folded --no-inline'
}

@test "--off-cpu" {
	record --off-cpu -g "$WORKLOADS/waiting" 10 10 4 2
	reads_the_same <<-'END'
		xperf report -i $EACH --json --wall
		xperf report -i $EACH --folded --wall
		xperf report -i $EACH -t , -g none --wall -s tid,state
		xperf report -i $EACH --json --wall -g none -s time --time-quantum 5ms --time 20%-70%
	END
}

has_samples() {
	[[ $(released script -i made.data 2>/dev/null) ]]
}

@test "killed" {
	require_perf_events
	setsid "$RELEASED" record -q -g -F 500 -o made.data "$WORKLOADS/waiting" 5 50 2000 >/dev/null 3>&- &
	recorder=$!
	wait_until has_samples
	kill -KILL -- "-$recorder"
	wait "$recorder" || true
	reads_the_same </dev/null
}

@test "data addresses" {
	require_perf_events
	released mem record -q -o made.data "$WORKLOADS/first_touch"
	same made.data <<-'END'
		xperf mem report -i $EACH --json
		xperf mem report -i $EACH -x , -s data,symbol_daddr,dcacheline
		xperf script -i $EACH --json
	END
}

@test "tracepoints" {
	require_tracepoint sched:sched_switch
	record -e 'sched:sched_switch,sched:sched_process_*,kmem:mm_page_alloc,syscalls:sys_enter_openat' \
		-e timer:hrtimer_start,signal:signal_generate sh -c 'sleep 0.01; true'
	reads_the_same </dev/null
}

@test "lock" {
	require_tracepoint lock:contention_begin
	released lock record -q -o made.data "$WORKLOADS/contend" 40
	same made.data <<-'END'
		xperf lock contention -i $EACH --json
		xperf lock contention -i $EACH --json -t -k wait_max
		xperf lock contention -i $EACH --json -l -Y rwsem
		xperf lock contention -i $EACH --json -v --max-stack 6 -E 3
		xperf lock contention -i $EACH --json --time 20%-80% -S mmap
		xperf lock contention -i $EACH -x , -F contended,wait_total,wait_max,wait_min,avg_wait -k avg_wait 2>&1
		xperf report -i $EACH --folded
		xperf script -i $EACH -G
	END
}

@test "trace" {
	require_tracepoint raw_syscalls:sys_enter
	released trace record -q -o made.data -e sched:sched_process_exit "$WORKLOADS/known_calls" count 10
	same made.data <<-'END'
		xperf trace -i $EACH --json -S
		xperf trace -i $EACH --json -s --errno-summary --summary-mode total
		xperf trace -i $EACH --json --failure -e chdir,fchdir --max-events 7
		xperf script -i $EACH --json
	END
}
