#!/usr/bin/env bats
# xperf sched on the running kernel, against perf. sched_built.bats has recordings with known answers.

load common

BACKPORTED=${XDG_CACHE_HOME:-$HOME/.cache}/xperf-dev/bench/perf-backported
MESSAGING=(perf bench sched messaging -g 2 -l 40)

setup() {
	common_setup
	require_command jq
}

require_scheduler_events() {
	require_root
	require_perf
	require_event sched:sched_switch
}

# Sets ORACLE to one that takes sched_waking for a wake-up, and R+ for a preemption.
require_recent_perf() {
	require_scheduler_events
	for ORACLE in perf "$BACKPORTED"; do
		[[ $("$ORACLE" sched timehist -h 2>&1) != *--show-prio* ]] || return 0
	done
	skip "needs perf 6.12, which 'scripts/bench sched_latency' fetches"
}

# perf pairs events across a loss, and xperf does not.
require_whole() {
	[[ $(xperf sched latency --json 2>/dev/null | jq .lost) == 0 ]] || skip "the recorder lost events"
}

# benchmark_threads PROGRAM: each one's row of `sched latency`, with every column.
benchmark_threads() {
	"$1" sched latency -p -i perf.data 2>/dev/null | grep '^ *sched-messaging:' | tr -s ' ' | sort
}

assert_same_latencies() {
	require_whole
	benchmark_threads "$XPERF" >ours
	# There are 80 workers, but one whose only switch is filtered out has no row.
	assert_between "$(wc -l <ours)" 70 10000
	assert_equal "$(<ours)" "$(benchmark_threads "$1")"
}

@test "counts and delays per thread equal perf's, on 'perf sched record' of its messaging benchmark" {
	require_recent_perf
	perf sched record -q -N --no-bpf-event -m 8192 -- "${MESSAGING[@]}" >/dev/null
	assert_same_latencies "$ORACLE"
}

@test "they equal those of any perf, on the wake-ups and states that all its versions understand" {
	require_scheduler_events
	perf record -q -N --no-bpf-event -m 8192 -a -R -c 1 -e sched:sched_switch --filter 'prev_state < 3' \
		-e sched:sched_wakeup,sched:sched_wakeup_new,sched:sched_stat_runtime -- "${MESSAGING[@]}" >/dev/null
	assert_same_latencies perf
}

@test "perf reads 'sched record', and has the same switches in timehist" {
	require_recent_perf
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
