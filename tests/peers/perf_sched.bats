#!/usr/bin/env bats
# xperf sched against perf 6.12, which takes sched_waking for a wake-up and R+ for a preemption.

load ../cli/common
load ../cli/sched_oracle

setup() {
	common_setup
	require_command jq
	require_scheduler_events
	[[ ${XPERF_PERF_TESTS-} ]] || skip "no perf 6.12: scripts/test --peers builds it from Debian's linux-source-6.12"
	ORACLE=$XPERF_PERF_TESTS/perf
}

@test "counts and delays per thread equal perf's, on 'perf sched record' of its messaging benchmark" {
	perf sched record -q -N --no-bpf-event -m 8192 -- "${MESSAGING[@]}" >/dev/null
	assert_same_latencies "$ORACLE"
}

@test "perf reads 'sched record', and has the same switches in timehist" {
	xperf sched record -q -m 32M -- "${MESSAGING[@]}" >/dev/null
	assert_same_latencies "$ORACLE"
	# perf guesses at a run whose start is missing, and forgets a thread's wait once it has exited.
	xperf sched timehist --json 2>/dev/null | jq -r 'select(.comm == "sched-messaging" and .run_ns and
		.delay_ns and (.state | test("[RS]"))) | "\(.time_ns / 1000 | floor) \(.tid)"' >timed
	for program in "$XPERF" "$ORACLE"; do
		"$program" sched timehist --state -i perf.data 2>/dev/null | awk '
			FILENAME == "timed" { timed[$0]; next }
			{ time = $1; sub(/\./, "", time); split($3, task, /[][]/) }
			(time " " task[2]) in timed && task[1] == "sched-messaging" { print $1, $2, $3, $4, $5, $6, $7 }
		' timed - | sort >"${program##*/}.lines"
	done
	assert_between "$(wc -l <"${ORACLE##*/}.lines")" 100 10000000
	# The last runs of an exiting thread follow its EXIT record.
	assert_empty "$(comm -13 "${XPERF##*/}.lines" "${ORACLE##*/}.lines" | awk '$4 + $5 > 0')"
	assert_between "$(comm -12 "${XPERF##*/}.lines" "${ORACLE##*/}.lines" | wc -l)" 100 10000000
}
