# Holds `xperf sched` against perf's, on the running kernel.
# shellcheck disable=SC2034  # the tests read MESSAGING

MESSAGING=(perf bench sched messaging -g 2 -l 40)

require_scheduler_events() {
	require_root
	require_perf
	require_event sched:sched_switch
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
