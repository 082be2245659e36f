# shellcheck shell=bash
# Lock contention and off-CPU time, with arm64's tracepoints, registers and stacks.

test_lock_waits_are_paired_and_named() {
	xperf lock record -q -- "$WORKLOADS/contend" 30
	xperf lock contention -Y rwsem --json >callers
	cat callers
	jq -e '.unpaired == {no_begin: 0, no_end: 0, across_loss: 0}' callers
	jq -e '[.rows[].caller] | any(test("mmap|munmap|populate"))' callers
	jq -e '[.rows[].caller] | all(test("^_*(rwsem_)?down_|contention_begin") | not)' callers
	perf lock contention -t -F contended,wait_total 2>&1 | tee theirs
	assert_equal "$(xperf lock contention -t -q -x ' ' -F contended | awk '{ print $2, $1 }' | sort)" \
		"$(awk '$1 ~ /^[0-9]+$/ { print $4, $1 }' theirs | sort)"
}

test_wall_time_is_split_between_computing_and_sleeping() {
	local computed rested
	xperf record -q --off-cpu -F 500 -- "$WORKLOADS/waiting" 1000 2000 >took
	read -r computed rested <took
	xperf report --wall --folded >stacks
	cat stacks
	assert_near "$(awk '/;main;compute[; ]/ { sum += $NF } END { print sum }' stacks)" "$computed" 10
	assert_near "$(awk '/;main;rest;.*\[sleeping\]/ { sum += $NF } END { print sum }' stacks)" "$rested" 10
}

throttled_us() { awk '$1 == "throttled_usec" { print $2 }' "$CGROUP_DIR/cpu.stat"; }
has_been_throttled_for() { (($(throttled_us) >= $1)); }

test_time_at_the_limit_of_cpu_max_is_throttled() {
	local recorder
	load cgroup
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	require_scratch_cgroup_v2
	# A wait also has the emulator's delay in waking the CPU, so each throttling is far longer.
	echo '50000 1000000' >"$CGROUP_DIR/cpu.max"
	"$XPERF" record -q -F 99 --off-cpu -- "${IN_CGROUP[@]}" "$CGROUP_DIR" "$WORKLOADS/waiting" 600000 0 &
	recorder=$!
	wait_until has_been_throttled_for 2500000
	# cpu.stat would also count a throttling that begins as the workload exits.
	echo max >"$CGROUP_DIR/cpu.max"
	kill "$(<"$CGROUP_DIR/cgroup.procs")"
	wait "$recorder" || (($? == 143))
	xperf report --json --wall --no-children -s blocker >blockers
	assert_near "$(jq '.events[0].rows[] | select(.blocker == "[throttled]") | .period / 1000 | floor' blockers)" \
		"$(throttled_us)" 10
}
