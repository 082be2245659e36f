# Tracepoints, breakpoints and probes, counted by the running kernel.

load common

setup() {
	common_setup
	require_root
	PROBED=$WORKLOADS/probed
}

require_pmu_named() {
	[[ -d /sys/bus/event_source/devices/$1 ]] || skip "this kernel has no $1 PMU"
}

# counts STAT_ARGUMENT...: the counts on one line.
counts() {
	xperf stat -j -o counts.json "$@" || return
	jq -rs 'map(."counter-value" | tonumber + 0 | tostring) | join(" ")' counts.json
}

@test "a tracepoint counts exactly, in children too" {
	require_event syscalls:sys_enter_getppid
	assert_equal "$(counts -e syscalls:sys_enter_getppid -- "$PROBED" 1234 fork)" 2468
}

@test "a glob gives each tracepoint that matches" {
	require_event syscalls:sys_enter_getppid
	assert_equal "$(counts -e 'syscalls:sys_*_getppid' -- "$PROBED" 7)" "7 7"
	assert_equal "$(jq -r .event counts.json | xargs)" \
		"syscalls:sys_enter_getppid syscalls:sys_exit_getppid"
}

@test "--filter narrows the preceding event only" {
	require_event syscalls:sys_exit_getppid
	local event=syscalls:sys_exit_getppid
	assert_equal "$(counts -e $event -e $event --filter 'ret < 0' -e $event --filter 'ret > 0' \
		-e $event --filter 'ret > 0' --filter 'ret < 0' -- "$PROBED" 9)" "9 0 9 0"
	run -125 xperf stat -e faults --filter 'ret > 0' true
	assert_contains "$output" "no tracepoint to filter"
}

@test "a mistyped tracepoint gets a suggestion" {
	require_event sched:sched_switch
	run -125 xperf stat -e sched:sched_swich true
	assert_contains "$output" "did you mean 'sched:sched_switch'"
}

@test "a breakpoint counts the writes to its address" {
	require_pmu_named breakpoint
	assert_equal "$(counts -e mem:0x10000000/8:w:u,mem:0x10000008/8:w:u -- "$PROBED" 321 thread)" "642 0"
}

@test "a uprobe counts calls and returns, and leaves nothing behind" {
	require_pmu_named uprobe
	assert_equal "$(counts -e "uprobe:$PROBED:probed_function,uretprobe:$PROBED:probed_function" \
		-- "$PROBED" 555)" "555 555"
	[[ ! -e /sys/kernel/tracing/uprobe_events ]] ||
		assert_lacks "$(</sys/kernel/tracing/uprobe_events)" "$PROBED"
}

@test "without tracefs a uprobe lets the workload fork, says that it does not follow, and -a counts the child" {
	require_pmu_named uprobe
	cp "$PROBED" probed
	export TRACEFS_PATH=$PWD/none
	run -0 counts -e uprobe:probed:probed_function -- ./probed 50 fork
	assert_contains "$output" "does not follow new threads"
	assert_equal "$(counts -a -e uprobe:probed:probed_function -- ./probed 50 fork)" 100
}

@test "a uprobe inside a group lets the workload fork too" {
	require_pmu_named uprobe
	TRACEFS_PATH=$PWD/none run -0 counts -e "{faults,uprobe:$PROBED:probed_function}" -- "$PROBED" 50 fork
	assert_contains "$output" "does not follow new threads"
}

@test "each source records a sample for every hit" {
	require_perf
	require_pmu_named uprobe
	require_pmu_named breakpoint
	require_event syscalls:sys_enter_getppid
	local event
	for event in "uprobe:$PROBED:probed_function" mem:0x10000000/8:w:u syscalls:sys_enter_getppid; do
		xperf record -e "$event" -- "$PROBED" 100
		assert_equal "$(perf script -F event | grep -cF "$event")" 100
	done
}

@test "a uprobe on a missing file or function is refused" {
	require_pmu_named uprobe
	run -125 xperf stat -e uprobe:./missing:main true
	assert_contains "$output" "No such file"
	run -125 xperf stat -e "uprobe:$PROBED:probed_funtcion" true
	assert_contains "$output" "probed_function"
}

@test "a kprobe counts calls" {
	require_pmu_named kprobe
	local symbol
	symbol=$(grep -Eom1 '\b__(x64|arm64)_sys_getppid$' /proc/kallsyms) || skip "no symbol for getppid"
	assert_equal "$(counts -e "kprobe:$symbol" -- "$PROBED" 77)" 77
}
