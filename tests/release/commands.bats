#!/usr/bin/env bats
# The commands that read no recording take and print what the release does.

load ../cli/common
load release

@test "every command and option of the release is taken" {
	run -0 python3 -B "$BATS_TEST_DIRNAME/options.py"
	assert_between "${output% options}" 1000 10000
}

@test "list" {
	same <<-'END'
		xperf list --json sw hw cache
		xperf list --raw-dump sw
		xperf list --json metrics
		! xperf list --json --metrics-file missing.json metrics
	END
}

@test "--dry-run" {
	same <<-'END'
		xperf stat --dry-run true 2>&1
		xperf stat --dry-run -ddd -e '{cycles:u,instructions:k},r1a8:pp,mem:0x1000/8:w,software/config=2,name=x/' true 2>&1
		xperf stat --dry-run -M 'x=faults/cs' --all-user true 2>&1
		xperf record --dry-run true 2>&1
		xperf record --dry-run -e '{cpu-clock,faults}:S' -c 1000 -g -d -W --sample-cpu -k realtime true 2>&1
		xperf record --dry-run -e cycles/period=7/ -j any_call,u --call-graph dwarf,1024 --all-cgroups true 2>&1
		xperf record --dry-run --call-graph unwind --switch-events --overwrite -i -D 5 true 2>&1
		xperf record --dry-run -F 99 -M 'x=faults/cs' true 2>&1
		xperf mem record --dry-run true 2>&1
		! xperf stat --dry-run -e nothing true
		! xperf record --dry-run -m 3X true
	END
}

@test "--dry-run with tracepoints" {
	require_tracepoint lock:contention_begin
	same <<-'END'
		xperf record --dry-run --off-cpu -g true 2>&1
		xperf record --dry-run -a -e sched:sched_switch --filter 'prev_pid > 1' 2>&1
		xperf lock record --dry-run true 2>&1
		xperf trace --dry-run -e openat,sched:sched_switch -F all true 2>&1
		xperf trace record --dry-run true 2>&1
		xperf list --json 'sched:*'
	END
}

@test "stat has the same keys and columns" {
	require_perf_events
	same --measured -- -x, -j <<-'END'
		xperf stat $EACH --log-fd 1 true
		xperf stat $EACH --log-fd 1 -r 3 -e task-clock,faults,duration_time true
		xperf stat $EACH --log-fd 1 -e '{faults,minor-faults}' -M 'x=faults/minor\-faults' true
		xperf stat $EACH --log-fd 1 --metric-only -M 'x=faults/minor\-faults' true
		xperf stat $EACH --log-fd 1 -I 10 --interval-count 2 --summary -e dummy
		xperf stat $EACH --log-fd 1 -e faults -f /proc/meminfo,key=MemFree -F /proc/stat,key=ctxt true
		xperf stat $EACH -o /dev/null -e faults --openmetrics metrics true && cat metrics
		! xperf stat $EACH --log-fd 1 -e faults sh -c 'exit 3'
	END
}

@test "stat has the same keys and columns for CPUs" {
	require_whole_cpus
	same --measured -- -x, -j <<-'END'
		xperf stat $EACH --log-fd 1 -e cpu-clock -a -A true
		xperf stat $EACH --log-fd 1 -e cpu-clock -a --per-core true
		xperf stat $EACH --log-fd 1 -e cpu-clock -a --per-socket true
		xperf stat $EACH --log-fd 1 -e cpu-clock -a --per-node true
		xperf stat $EACH --log-fd 1 -e cpu-clock -G / true
	END
}

@test "stat reads the same values from files" {
	printf 'a 1.5 2e3\nb: -7 kB\n' >values
	same <<-'END'
		xperf stat -x, --log-fd 1 -f values,key=a,field=2,name=a -f values,key=b,name=b -M 'x=a*b' true | cut -d, -f 1-3
		! xperf stat -f values,key=c true
		! xperf stat -f missing true
	END
}

@test "commands that measure end with the same status" {
	require_perf_events
	same 'stat -o out' 'record -o out' 'mem record -o out' <<-'END'
		! xperf $EACH sh -c 'exit 3'
		! xperf $EACH sh -c 'kill -TERM $$'
		! xperf $EACH ./missing
		! xperf $EACH /dev/null
		! xperf $EACH -e nothing true
		! xperf $EACH -p 4194305
		! xperf $EACH --nothing
		xperf $EACH --timeout 20 sleep 60; echo $?
	END
}

@test "commands that trace end with the same status" {
	require_tracepoint lock:contention_begin
	same 'trace -o out' 'trace record -o out' 'lock record -o out' 'lock contention --output out' <<-'END'
		xperf $EACH sh -c 'exit 3'; echo $?
		xperf $EACH --timeout 20 sleep 60; echo $?
		! xperf $EACH ./missing
	END
}

@test "the release reads what this build records" {
	require_perf_events
	same -- '' -z -g '--call-graph unwind' '-M x=faults/cs' '-f /proc/meminfo,key=MemFree' <<-'END'
		xperf record -q $EACH $WORKLOADS/split 30 && $XPERF_RELEASE/build/xperf evlist -v
		xperf record -q $EACH $WORKLOADS/split 30 && $XPERF_RELEASE/build/xperf script -F ip,sym | grep -om 1 sixty
	END
}
