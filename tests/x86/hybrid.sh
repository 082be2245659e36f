# A CPU with two core types. CPU 0 is a P-core, and CPU 1 an E-core, which cannot count L1D misses.
# shellcheck shell=bash disable=SC2154  # run sets status and output

# on adl
test_each_event_is_scaled_by_the_time_on_its_own_core_type() {
	# So many events that they take turns.
	run -0 xperf stat -ddd taskset 2 spin 200 800
	assert_near "$(sed -n 's/.*cpu_core.*# *\([0-9.]*\)% of all L1-dcache accesses.*/\1/p' <<<"$output")" 5 5
	assert_near "$(awk '$2 == "cpu_atom/cycles/" { print $1 }' <<<"$output" | tr -d ,)" 2400000000 5
	assert_near "$(awk '$2 == "cpu_core/cycles/" { print $1 }' <<<"$output" | tr -d ,)" 600000000 10
}

# on adl
test_metric_events_and_those_of_one_core_type_are_not_extrapolated() {
	taskset 2 "$XPERF" stat -x ';' -o counts -e cpu_core/branches/ -M ipc sh -c 'spin 100 400; true'
	assert_near "$(counted cpu_core/instructions/)" 600000000 3
	assert_near "$(counted cpu_core/branches/)" 100000000 3
	assert_equal "$(counted cpu_core/branches/ 5)" 100.00
}

# on adl/6.12
test_a_core_type_that_was_never_used_is_not_said_to_be_starved() {
	run -0 taskset 2 "$XPERF" stat -M ipc true
	assert_lacks "$output" "never got its turn"
}

# on adl
test_record_goes_on_with_the_core_type_that_has_the_event() {
	cache_kallsyms
	run -0 xperf record -e L1-dcache-load-misses spin 100 100
	assert_contains "$output" "cpu_atom has no event L1-dcache-load-misses"
	assert_lacks "$output" "(0 samples)"
	assert_lacks "$output" "on the PMU"
	run -0 xperf record -e '{L1-dcache-load-misses,cycles}' true
	assert_equal "$(xperf evlist | xargs)" \
		"cpu_core/L1-dcache-load-misses/ cpu_core/cycles/ cpu_atom/cycles/ dummy:u"
	run -125 xperf record -e cpu_atom/L1-dcache-load-misses/ true
	assert_contains "$output" "not supported"
}

# on adl/6.12
test_a_file_of_counts_keeps_the_scaling_of_each_core_type() {
	# So many events that they take turns.
	xperf stat record -ddd -e cycles -M ipc -x ';' --log-fd 4 taskset 2 spin 200 800 4>live
	xperf stat report -x ';' -o counts
	diff live counts
	assert_near "$(counted cpu_atom/cycles/ | head -n 1)" 2400000000 5
	assert_near "$(counted cpu_core/cycles/ | head -n 1)" 600000000 10
	assert_between "$(counted cpu_atom/cycles/ 5 | head -n 1)" 1 99
	xperf stat report -x ';' -o counts --hybrid-merge
	assert_near "$(counted cycles)" 3000000000 5
	# The metric's own events are not summed, so they keep the name of their core type.
	assert_near "$(counted cpu_atom/instructions/)" 4800000000 5
	assert_empty "$(counted instructions)"
}

# on adl/6.12
test_intervals_of_whole_cpus_are_stored_by_core_type() {
	xperf stat record -a -A -I 100 --summary -e cycles,instructions,power/energy-pkg/ -x ';' --log-fd 4 spin 150 150 4>live
	xperf stat report --summary -x ';' -o counts
	diff live counts
	assert_matches "$(<counts)" 'summary;CPU1;[0-9]{9};;cpu_atom/cycles/'
}
