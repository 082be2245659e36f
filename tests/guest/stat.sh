# Counting on a real PMU. In the guest every instruction takes two cycles.
# shellcheck shell=bash disable=SC2154  # run sets status and output

LOOP=$WORKLOADS/instruction_loop

test_the_instructions_of_a_loop_are_right_within_a_thousandth() {
	xperf stat -j -o counts -e instructions:u "$LOOP" 200000000
	assert_near "$(reading counts instructions:u)" 400000000 0.1
}

test_ten_multiplexed_events_are_right_within_a_hundredth() {
	local i events=()
	for i in {1..10}; do
		events+=(-e "armv8_pmuv3/inst_retired,name=copy$i/u")
	done
	xperf stat -j -o counts "${events[@]}" "$LOOP" 500000000
	for i in {1..10}; do
		assert_near "$(reading counts "copy$i")" 1000000000 1
		assert_between "$(reading counts "copy$i" pcnt-running)" 40 80
	done
}

test_the_default_events_include_hardware_and_their_ratio() {
	run xperf stat "$LOOP" 50000000
	assert_equal "$status" 0
	assert_matches "$output" '[0-9] +cycles'
	assert_matches "$output" '[0-9] +instructions +# +0\.50 +insn per cycle'
	assert_lacks "$output" 'no PMU'
}

test_the_metric_ipc_is_a_half_within_two_hundredths() {
	xperf stat -j -o counts -M ipc "$LOOP" 50000000
	assert_near "$(jq 'select(."metric-name" == "ipc")."metric-value"' counts)" 0.5 2
}

test_a_metric_of_events_that_took_turns_says_so() {
	local others=r8,r8,r8,r8,r8,r8,r8,r8,r8
	run -0 xperf stat -e "$others" --metric-no-group -M ipc "$LOOP" 100000000
	assert_matches "$output" 'ipc +# from different time slices +\([0-9.]+%\)'
}

test_an_event_that_this_PMU_lacks_is_not_shown_as_zero() {
	xperf stat -j -o counts -e cycles,LLC-prefetches "$LOOP" 1000
	assert_equal "$(reading counts LLC-prefetches)" '<not supported>'
}

test_the_members_of_a_group_run_together() {
	local others=instructions,instructions,instructions,instructions,instructions,instructions
	xperf stat -j -o counts -e "{cycles:u,instructions:u},{$others}" "$LOOP" 100000000
	assert_between "$(reading counts cycles:u pcnt-running)" 20 80
	assert_equal "$(reading counts cycles:u event-runtime)" \
		"$(reading counts instructions:u event-runtime)"
	assert_near "$(reading counts cycles:u)" $((2 * $(reading counts instructions:u | cut -d. -f1))) 0.1
}

test_a_group_too_large_for_the_PMU_never_shows_wrong_counts() {
	local nine
	nine=$(printf 'instructions:u,%.0s' {1..9})
	run xperf stat -j -o counts -e "{${nine%,}}" "$LOOP" 100000000
	assert_contains "$output" group
	((status == 125)) || for count in $(reading counts instructions:u | matching -v '^<not'); do
		assert_near "$count" 200000000 5
	done
}

test_aliases_terms_and_raw_codes_name_the_same_event() {
	local event events=(armv8_pmuv3/inst_retired/u armv8_pmuv3/event=0x8/u r8:u inst_retired:u)
	xperf stat -j -o counts "${events[@]/#/-e}" "$LOOP" 50000000
	for event in "${events[@]}"; do
		assert_near "$(reading counts "$event")" 100000000 0.5
	done
}

test_user_and_kernel_counts_add_up() {
	xperf stat -j -o counts -e '{instructions,instructions:u,instructions:k}' \
		dd if=/dev/zero of=/dev/null count=20000
	assert_between "$(reading counts instructions:k)" 1000000 1e12
	assert_near "$(jq -n "$(reading counts instructions:u) + $(reading counts instructions:k)")" \
		"$(reading counts instructions)" 0.1
}

test_a_kprobe_counts_each_call() {
	xperf stat -j -o counts -e kprobe:read_zero dd if=/dev/zero of=/dev/null count=1234
	assert_near "$(reading counts kprobe:read_zero)" 1234 0
}

test_a_tracepoint_counts_with_tracefs_mounted_on_demand() {
	xperf stat -j -o counts -e syscalls:sys_enter_read --filter 'count == 77' \
		dd if=/dev/zero of=/dev/null bs=77 count=1234
	assert_near "$(reading counts syscalls:sys_enter_read)" 1234 0
}

test_a_cgroup_is_counted_there_and_in_its_ancestors_only() {
	load cgroup
	require_scratch_cgroup_v2
	make_cgroups busy idle
	echo +pids >"$CGROUP_DIR/cgroup.subtree_control"
	xperf stat -j -o counts -a -e instructions:u --for-each-cgroup "$CGROUP,$CGROUP/busy,$CGROUP/idle" \
		-- "${IN_CGROUP[@]}" "$CGROUP_DIR/busy" "$LOOP" 100000000
	count_in() { jq -r --arg name "$1" 'select(.cgroup == $name)."counter-value"' counts; }
	assert_near "$(count_in "$CGROUP/busy")" 200000000 0.5
	assert_near "$(count_in "$CGROUP")" 200000000 0.5
	assert_matches "$(count_in "$CGROUP/idle")" '^(<not counted>|0(\.0*)?)$'
}
