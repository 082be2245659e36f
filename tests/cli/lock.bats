#!/usr/bin/env bats
# xperf lock, on the running kernel. lock_pairing.bats has recordings with known answers.

load common
load cgroup
load unprivileged

setup() {
	common_setup
	require_command jq
}

teardown() {
	if [[ ${CONTENDER-} ]]; then
		kill "$CONTENDER"
		wait "$CONTENDER" || true
	fi
	remove_scratch_cgroups
	remove_unprivileged_directory
}

require_lock_events() {
	require_root
	require_event lock:contention_begin
}

require_perf_lock() {
	require_lock_events
	require_perf
	[[ $(perf lock -h 2>&1) == *contention* ]] || skip "perf has no 'lock contention'"
}

# Prints each thread on which the two programs differ by more than perf's rounding.
differences_from_perf() {
	xperf lock contention -t -q -x ' ' -F contended,wait_total >ours
	perf lock contention -t -F contended,wait_total >theirs 2>&1
	awk 'BEGIN { unit["ns"] = 1; unit["us"] = 1e3; unit["ms"] = 1e6; unit["s"] = 1e9 }
		FILENAME == "ours" { count[$3] += $1; total[$3] += $2; next }
		$3 in unit {
			gap = total[$4] / unit[$3] - $2
			if (count[$4] != $1 || gap * gap > 0.006 ^ 2) print $0, "against", count[$4], total[$4]
			delete count[$4]
			rows++
		}
		END { for (tid in count) print "perf lacks", tid; if (!rows) print "no rows" }' ours theirs
}

contended() {
	jq '[.rows[].contended] | add // 0' "$@"
}

@test "counts and total waits per thread equal perf's, on perf's recording of its messaging benchmark" {
	require_perf_lock
	(($(nproc) > 1)) || skip "one CPU hardly contends"
	# Where the kernel has lockdep, 'perf lock record' takes other events.
	perf record -q --no-bpf-event -N -m 1024 --call-graph fp,8 -e lock:contention_begin,lock:contention_end \
		-- sh -c "perf bench sched messaging -g 3 -l 100 && $WORKLOADS/contend 20" >/dev/null
	assert_empty "$(differences_from_perf)"
}

@test "perf reads what lock record wrote, and agrees" {
	require_perf_lock
	xperf lock record -q -- "$WORKLOADS/contend" 100
	assert_empty "$(differences_from_perf)"
	assert_matches "$(perf lock contention 2>&1)" 'rwsem:[RW] +[a-z_]+'
}

@test "--lock-cgroup charges the cgroup that contends, also after it is removed" {
	require_lock_events
	require_scratch_cgroup
	make_cgroups idle
	# The one cgroup is made and removed while recording.
	# shellcheck disable=SC2016  # the inner shell expands them
	xperf lock record -q -a -- bash -c '"${@:3}" "$1/idle" sleep 0.3 &
		mkdir -p "$1/busy/inner" && "${@:3}" "$1/busy/inner" "$2" 200; wait' \
		- "$CGROUP_DIR" "$WORKLOADS/contend" "${IN_CGROUP[@]}"
	remove_scratch_cgroups
	[[ ! -e $CGROUP_DIR ]]

	xperf lock contention --lock-cgroup -G "$CGROUP" -Y rwsem --json >both
	assert_equal "$(jq -r '.rows[0].cgroup' both)" "/$CGROUP/busy/inner"
	jq -e '.rows[0].contended > 5 * (.rows[1].contended // 0)' both
	xperf lock contention -t -G "/$CGROUP/busy" -Y rwsem --json >threads
	assert_equal "$(contended threads)" "$(jq '.rows[0].contended' both)"
	assert_equal "$(jq -r '.rows[0].comm' threads)" contend
}

@test "a command is measured live, with its status, and leaves no file" {
	require_lock_events
	run -3 --separate-stderr xperf lock con -b -Y rwsem --json -- sh -c "$WORKLOADS/contend 100; exit 3"
	jq -e '[.rows[].caller] | any(test("mmap|munmap|populate"))' <<<"$output"
	jq -e '[.rows[].caller] | all(test("^_*(rwsem_)?down_") | not)' <<<"$output"
	[[ ! -e perf.data ]]
	run -127 xperf lock contention -- ./absent
	run -125 xperf lock contention -C 4000 -- true
	assert_contains "$output" 4000
}

@test "lock con -ab sees other processes and their cgroups, and -p just its own" {
	require_lock_events
	require_scratch_cgroup
	"${IN_CGROUP[@]}" "$CGROUP_DIR" "$WORKLOADS/contend" 1000000 3>&- &
	CONTENDER=$!
	has_threads() { (($(find "/proc/$CONTENDER/task" -mindepth 1 -maxdepth 1 | wc -l) == 5)); }
	wait_until has_threads

	sees_cgroup() { xperf lock con -ab --lock-cgroup -x, -- sleep 0.2 | grep -q ", /$CGROUP$"; }
	wait_until sees_cgroup
	sees_threads() {
		xperf lock con -t -p "$CONTENDER" --delay 10 --timeout 200 --json --output threads &&
			(($(contended threads)))
	}
	wait_until sees_threads
	for tid in $(jq '.rows[].tid' threads); do
		[[ -d /proc/$CONTENDER/task/$tid ]]
	done
	assert_equal "$(jq -c '[.rows[].comm] | unique' threads)" '["contend"]'
}

@test "lock record keeps every wait when further events are thinned out" {
	require_lock_events
	xperf lock record -q -e page-faults -c 100 --max-stack 12 -- "$WORKLOADS/contend" 100
	xperf lock contention --json >out
	(($(contended out)))
	assert_equal "$(jq -c .unpaired out)" '{"no_begin":0,"no_end":0,"across_loss":0}'
}

@test "without the privilege, both verbs say what it takes" {
	require_lock_events
	require_unprivileged
	for verb in record contention; do
		run -125 unprivileged ./xperf lock "$verb" -- true
		assert_matches "$output" 'root|CAP_|perf_event_paranoid'
		assert_lacks "$output" 5.19
	done
}
