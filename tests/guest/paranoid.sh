# What an ordinary user gets at each level of perf_event_paranoid, which only a guest may change.
# shellcheck shell=bash disable=SC2154  # run sets status and output

LOOP=$WORKLOADS/instruction_loop
NOBODY=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# at_level LEVEL ARGS...: runs xperf as an ordinary user.
at_level() {
	echo "$1" >/proc/sys/kernel/perf_event_paranoid
	run "${NOBODY[@]}" "$XPERF" "${@:2}"
	assert_matches "$status" '^(0|125)$'
}

# assert_refused LEVEL: the message names the level, and the capability that lifts it.
assert_refused() {
	assert_equal "$status" 125
	assert_matches "$output" "perf_event_paranoid[ a-z=(]*$1"
	assert_matches "$output" 'CAP_(PERFMON|SYS_ADMIN)|cap_(perfmon|sys_admin)'
}

test_level_3_refuses_everything_before_the_workload_runs() {
	at_level 3 stat -e cycles:u touch ran
	assert_refused 3
	at_level 3 record touch ran
	assert_refused 3
	[[ ! -e ran && ! -e perf.data ]]
}

test_level_2_counts_user_space_and_says_so() {
	at_level 2 stat -j -o counts -e instructions "$LOOP" 50000000
	assert_equal "$status" 0
	assert_contains "$output" perf_event_paranoid
	assert_near "$(reading counts instructions:u)" 100000000 0.5
}

test_level_2_refuses_the_kernel() {
	at_level 2 stat -e instructions:k true
	assert_refused 2
}

test_level_2_records_user_space_with_call_chains() {
	at_level 2 record -g -e cycles "$WORKLOADS/split" 100
	assert_equal "$status" 0
	assert_contains "$output" perf_event_paranoid
	assert_contains "$(xperf report -f --stdio -s sym)" sixty
}

test_level_1_allows_the_kernel_but_not_whole_CPUs() {
	at_level 1 stat -j -o counts -e instructions:k true
	assert_equal "$status" 0
	assert_between "$(reading counts instructions:k)" 1000 1e9
	at_level 1 stat -a -e cycles true
	assert_refused 1
	at_level 1 record -a true
	assert_refused 1
}

test_level_0_allows_whole_CPUs() {
	at_level 0 stat -a -j -o counts -e instructions "$LOOP" 50000000
	assert_equal "$status" 0
	assert_near "$(reading counts instructions)" 100000000 10
}

test_no_level_opens_the_processes_of_another_user() {
	at_level -1 stat -e cycles -p 1 true
	assert_equal "$status" 125
	assert_matches "$output" 'another user|belongs to|owne[dr]'
}

test_CAP_PERFMON_lifts_level_2() {
	NOBODY+=(--inh-caps=+perfmon --ambient-caps=+perfmon)
	at_level 2 stat -a -j -o counts -e instructions:k true
	assert_equal "$status" 0
	assert_between "$(reading counts instructions:k)" 1000 1e9
}
