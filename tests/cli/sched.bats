#!/usr/bin/env bats
# xperf sched on the running kernel, against perf. sched_built.bats has recordings with known answers,
# and tests/peers/perf_sched.bats what needs perf 6.12.

load common
load sched_oracle

setup() {
	common_setup
	require_command jq
}

@test "counts and delays equal those of any perf, on the wake-ups and states that all its versions understand" {
	require_scheduler_events
	perf record -q -N --no-bpf-event -m 8192 -a -R -c 1 -e sched:sched_switch --filter 'prev_state < 3' \
		-e sched:sched_wakeup,sched:sched_wakeup_new,sched:sched_stat_runtime -- "${MESSAGING[@]}" >/dev/null
	assert_same_latencies perf
}

@test "'sched record' takes all CPUs, call chains and the command's status" {
	require_scheduler_events
	run -3 xperf sched record -q -g -- sh -c 'echo $$ >pid; sleep 0.05; exit 3'
	assert_contains "$(perf sched latency -i perf.data)" "TOTAL:"
	assert_contains "$(perf sched timehist -i perf.data 2>&1)" "sh[$(<pid)]"
	assert_matches "$(xperf sched timehist -p "$(<pid)" --max-stack 9)" "sh\[$(<pid)\] .* <- "
	xperf sched latency -p --json | jq -e --argjson pid "$(<pid)" 'any(.rows[]; .tid != $pid)'
	(($(nproc) > 1)) || return 0
	xperf sched record -q -C 0 true
	run -0 xperf sched latency
	assert_contains "$output" "if only some CPUs were recorded"
}

@test "in a PID namespace, its ids are not taken for the host's threads of the same numbers" {
	require_scheduler_events
	unshare -pf --mount-proc true || skip "may not make a PID namespace"
	# Its threads get the ids that the kernel's own have on the host.
	unshare -pf --mount-proc "$XPERF" sched record -q -m 32M -- \
		sh -c 'echo $$ >pid; exec "$@"' sh "${MESSAGING[@]}" -t >/dev/null
	xperf sched timehist -s --json -p "$(<pid)" >out 2>notices
	assert_contains "$(<notices)" "recorded in a PID namespace"
	assert_equal "$(jq -c '[.tasks[].comm] | unique' out)" '["sched-messaging"]'
	assert_between "$(jq '.tasks | length' out)" 70 10000
}

@test "recordings of other kernels give the switches that script shows" {
	require_corpus
	for file in recordings/tracepoints/user_events{,.pipe}.data recordings-odd/perf_with_tracepoint_event.data; do
		xperf script -f -i "$CORPUS/$file" 2>/dev/null |
			sed -nE 's/.*sched_switch: .*prev_pid=([1-9][0-9]*) .*prev_state=(.).*next_pid=([0-9]+).*/\1 \2 \3/p' >listed
		assert_equal "$(xperf sched timehist -f -i "$CORPUS/$file" --json 2>/dev/null |
			jq -r 'select(.tid > 0) | "\(.tid) \(.state) \(.next.tid)"')" "$(<listed)"
		run -0 xperf sched latency -f -i "$CORPUS/$file"
		assert_matches "$output" "has no wake-ups.*avg:"
	done
}
