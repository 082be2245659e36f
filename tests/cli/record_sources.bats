#!/usr/bin/env bats
# xperf record with tracepoints, breakpoints, probes and cgroups.
# shellcheck disable=SC2016  # the inner shells expand them

load common
load record

@test "a tracepoint is recorded at each hit, with what perf needs to print it" {
	require_event syscalls:sys_enter_getppid
	xperf record -q -e syscalls:sys_enter_getppid,sched:sched_process_exec "$WORKLOADS/probed" 100 fork
	assert_equal "$(reported '.events[:2] | map(.samples) | join(" ")')" "200 1"
	require_perf
	assert_contains "$(perf script)" "sched:sched_process_exec: filename=$WORKLOADS/probed"
	assert_contains "$(xperf record -q -o - -e sched:sched_process_exec true | perf script -i -)" "filename="
}

@test "a filter keeps the matching hits, and a bad one is refused" {
	require_event syscalls:sys_enter_write
	xperf record -q -e syscalls:sys_enter_write --filter 'count == 3' sh -c 'printf abc; printf abcd; printf abc'
	assert_equal "$(reported '.events[0].samples')" 2
	run -125 xperf record -e syscalls:sys_enter_write --filter 'colour == 3' true
	assert_contains "$output" "refuses the filter 'colour == 3'"
}

@test "--exclude-perf leaves out the recorder's own hits" {
	require_whole_cpus
	require_event raw_syscalls:sys_enter
	# Long enough for the thread that reads symbols to make calls too.
	in_background "$XPERF" record -q -a -e raw_syscalls:sys_enter --filter 'id >= 0' --exclude-perf \
		sh -c 'sleep 0.5; exec true'
	finish "$PID"
	assert_between "$(samples_of comm true)" 1 100000
	assert_equal "$(reported '.events[0].rows | length' -s comm --pid "$PID")" 0
}

@test "a killed recording still has its events' names and formats" {
	require_event sched:sched_process_exec
	in_background "$XPERF" record -q -e sched:sched_process_exec sleep 600
	wait_until has_samples 1
	kill -KILL "$PID"
	finish "$PID" || true
	assert_equal "$(reported '"\(.complete) \(.events[0].name)"')" "false sched:sched_process_exec"
	assert_contains "$(strings perf.data)" "name: sched_process_exec"
}

@test "a breakpoint is recorded at each hit" {
	require_event mem:0x10000000/8:w:u
	xperf record -q -e mem:0x10000000/8:w:u "$WORKLOADS/probed" 100 thread
	assert_equal "$(samples_of sym probed_function)" 200
}

@test "a uprobe is recorded at each hit, and with -a in children too" {
	cp "$WORKLOADS/probed" probed
	require_event uprobe:probed:probed_function
	TRACEFS_PATH=$PWD/none run -0 xperf record -e uprobe:probed:probed_function ./probed 100 fork
	assert_contains "$output" "does not follow new threads"
	assert_equal "$(samples_of sym probed_function)" 100
	xperf record -q -a -e uprobe:probed:probed_function ./probed 100 fork
	assert_equal "$(samples_of sym probed_function)" 200
	require_perf
	assert_equal "$(perf script -F ip,sym | grep -c probed_function)" 200
}

@test "-G samples a cgroup with its descendants, and nothing else" {
	require_whole_cpus
	require_scratch_cgroup
	make_cgroups in/below out
	xperf record -q -c 1 -m 4M -e faults:u -G "$CGROUP/in" bash -c \
		'"${@:3}" "$1/in/below" "$2" 100; "${@:3}" "$1/out" "$2" 1000' \
		- "$CGROUP_DIR" "$WORKLOADS/fault_family" "${IN_CGROUP[@]}"
	assert_equal "$(samples_of sym touch_pages)" 400
	run -125 xperf record -e faults -G "$CGROUP" -p $$ true
	assert_contains "$output" "-a or -C"
}

@test "one event in two cgroups gets two names" {
	require_whole_cpus
	require_scratch_cgroup
	make_cgroups a b
	xperf record -q -c 1 -m 4M -e faults:u,faults:u -G "$CGROUP/a,$CGROUP/b" \
		"${IN_CGROUP[@]}" "$CGROUP_DIR/b" "$WORKLOADS/fault_family" 100
	assert_equal "$(reported '.events[:2][] | "\(.name) \(.samples > 0)"')" \
		"faults:u@$CGROUP/a false"$'\n'"faults:u@$CGROUP/b true"
}

@test "-a in a PID namespace says where the tasks outside it go" {
	require_root
	unshare -pf --mount-proc true || skip "cannot make a PID namespace"
	run -0 unshare -pf --mount-proc "$XPERF" record -a true
	assert_contains "$output" "outside this PID namespace"
	run -0 unshare -pf --mount-proc "$XPERF" record true
	assert_lacks "$output" "PID namespace"
}

@test "--all-cgroups names cgroups that existed, and those that another process made and removed" {
	require_whole_cpus
	require_scratch_cgroup
	make_cgroups old
	in_background "$XPERF" record -q --all-cgroups -c 1 -e faults:u bash -c '
		"${@:3}" "$1/old" "$2" 100
		touch started; until [ -e "$1/new" ]; do sleep 0.02; done
		"${@:3}" "$1/new" "$2" 200
		touch used; while [ -e "$1/new" ]; do sleep 0.02; done' \
		- "$CGROUP_DIR" "$WORKLOADS/fault_family" "${IN_CGROUP[@]}"
	wait_until test -e started
	make_cgroups new
	wait_until test -e used
	wait_until rmdir "$CGROUP_DIR/new"
	finish "$PID"
	assert_equal "$(reported '.events[0].rows[] | "\(.cgroup) \(.samples)"' -s cgroup --symbols touch_pages)" \
		"/$CGROUP/new 800"$'\n'"/$CGROUP/old 400"
	require_perf
	assert_contains "$(perf report --stdio -s cgroup)" "/$CGROUP/new"
}

@test "--all-cgroups gives an unprivileged user the names of new cgroups that last" {
	require_root
	require_scratch_cgroup
	require_unprivileged "$WORKLOADS/fault_family"
	in_background unprivileged ./xperf record -q --all-cgroups -c 1 -e faults:u sh -c \
		'echo $$ >pid; until [ -e moved ]; do sleep 0.02; done; exec ./fault_family 100'
	wait_until test -s pid
	make_cgroups new
	cat pid >"$CGROUP_DIR/new/cgroup.procs"
	touch moved
	finish "$PID"
	assert_equal "$(reported '.events[0].rows[].cgroup' -f -s cgroup --symbols touch_pages)" "/$CGROUP/new"
}
