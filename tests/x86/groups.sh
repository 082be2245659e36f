# Groups on the counters that the NMI watchdog and other pinned events leave free.
# shellcheck shell=bash disable=SC2154  # run sets status and output

# Skylake has four general counters, and the watchdog holds the fixed one for cycles.
TOO_MANY='{cycles,branches,branch-misses,cache-references,cache-misses}'

# reported METRIC: its value for the whole recording.
reported() {
	xperf report --stdio -s comm | awk -v name="$1:" '$2 == "Metric" && $3 == name { print $4 }'
}

# shares: those that $output names.
shares() {
	sed -n 's/.*was on the PMU for \([0-9.]*\)%.*/\1/p' <<<"$output"
}

# on skl/6.1 zen4/6.12
test_sampled_metrics_are_split_to_run_beside_the_watchdog() {
	local first second
	cache_kallsyms
	# Made-up events go on in an idle CPU, whose samples then pile up in one tick and are throttled.
	spin 5000 &
	first=$!
	spin 0 5000 &
	second=$!
	run xperf record -a -c 3000000 -M Core sleep 0.2
	kill $first $second
	assert_equal "$status" 0
	assert_lacks "$output" throttled
	assert_near "$(reported ipc)" 2 1
	assert_near "$(reported branch_miss_rate)" 2 1
	assert_near "$(reported cache_miss_rate)" 25 1
	assert_equal "$(shares | wc -l)" 2
	assert_near "$(shares | awk '{ sum += $1 } END { print sum }')" 100 3
	run -0 xperf report --stdio -s comm
	assert_equal "$(shares | wc -l)" 2
}

# on skl/6.12
test_a_metric_that_throttling_has_skewed_is_said_to_be() {
	local rate
	cache_kallsyms
	rate=$(</proc/sys/kernel/perf_event_max_sample_rate)
	limit_sample_rate 500
	run xperf record -c 3000000 -M ipc spin 200
	limit_sample_rate "$rate"
	assert_equal "$status" 0
	# The truth is 2, but cycles stood still for about half of the time.
	assert_between "$(reported ipc)" 3 5
	run -0 xperf report --stdio -s comm
	assert_matches "$output" "paused sampling.*are skewed; record with a larger -c"
}

# on skl/6.1 spr/6.12 zen2/6.12
test_a_large_metric_group_is_sampled_metric_by_metric() {
	cache_kallsyms
	run -0 xperf record -M Cache spin 400
	assert_near "$(reported l1d_miss_rate)" 5 5
	assert_near "$(reported cache_miss_rate)" 25 5
	[[ $MODEL != zen2 ]] ||
		assert_contains "$output" "llc_miss_rate is left out: this CPU does not support LLC-load"
}

# on skl/6.12
test_a_sampler_that_never_runs_is_reported_once_and_a_weak_group_is_split() {
	chmod 777 .
	run -0 as_user "$XPERF" record -e "$TOO_MANY" spin 50
	assert_equal "$(grep -c 'on the PMU for 0% of the time.*nmi_watchdog=0' <<<"$output")" 1
	run -0 as_user "$XPERF" record -e "$TOO_MANY:W" spin 200
	assert_matches "$output" "free counters.*sampled separately"
	assert_lacks "$output" "(0 samples)"
	run -0 measure -e "$TOO_MANY:W" spin 200
	assert_matches "$output" "free counters.*counted separately"
	assert_near "$(counted branches)" 200000000 5
}

# on skl/6.12
test_a_sampler_that_has_the_PMU_to_itself_gets_no_notice() {
	cache_kallsyms
	run -0 xperf record -e cycles sh -c 'spin 50 & spin 0 50 & spin 20 20; wait'
	assert_lacks "$output" "on the PMU"
}

# on adl/6.1 adl/6.12
test_switches_and_exits_do_not_pass_for_taking_turns() {
	# shellcheck disable=SC2016  # the dollar is for the measured shell
	local forks='i=0; while [ $((i += 1)) -lt 100 ]; do (:); done'
	cache_kallsyms
	for _ in {1..8}; do
		run -0 xperf record -e cycles sh -c "$forks"
		assert_lacks "$output" "on the PMU"
	done
	# Twelve events share an efficient core's six counters.
	run -0 xperf --all-notices record -e "$(printf 'branches,%.0s' {1..11})branches" sh -c "$forks; spin 0 400"
	output=$(grep cpu_atom <<<"$output")
	assert_near "$(shares | awk '{ sum += $1 } END { print sum / NR }')" 50 5
}

# on skl/6.12
test_counters_that_other_pinned_events_hold_are_not_planned_for() {
	run -0 xperf stat -o outer -a -e branches:D,branches:D \
		"$XPERF" stat -x ';' -o counts -M 'x=branch\-misses/cache\-misses*cache\-references/branches' spin 200
	assert_near "$(metric x)" 0.08 5
}

# on skl/6.1
test_topdown_on_a_shared_core_works_for_root_and_for_a_user() {
	local name
	measure -a --topdown spin 200
	for name in frontend_bound bad_speculation backend_bound retiring; do
		assert_matches "$(metric $name)" '^-?[0-9]'
	done
	measure --topdown spin 400
	assert_near "$(metric retiring)" 40 3
	assert_near "$(metric bad_speculation)" 20 10

	chmod 777 . counts
	run -0 as_user "$XPERF" stat -x ';' -o counts --topdown spin 400
	assert_contains "$output" "only the target's own thread"
	assert_near "$(metric retiring)" 40 3
	assert_near "$(metric frontend_bound)" 20 3
	# The thread's own recovery cycles cost all four slots.
	assert_near "$(metric bad_speculation)" 20 10
	run -125 as_user "$XPERF" stat -e cpu/event=0x3c,any=1/ true
	assert_contains "$output" "counts both threads of a core"
}

# on spr/6.12
test_level_two_of_topdown_runs_all_the_time() {
	use_vendor_tables
	run -0 xperf stat --topdown --td-level 2 spin 100
	assert_matches "$output" '40\.00 % +tma_retiring'
	assert_lacks "$output" '%)'
}
