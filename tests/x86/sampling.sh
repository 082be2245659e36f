# Precise events, and the reasons that a refusal gives.
# shellcheck shell=bash disable=SC2154  # run sets status and output

# refused REASON ARGUMENT...: record names the reason, and does not turn to the clock.
refused() {
	run -125 xperf record "${@:2}" true
	assert_contains "$output" "$1"
	assert_lacks "$output" "instead of cycles"
}

assert_has_samples() {
	assert_between "$(sed -n 's/.*(\([0-9]*\) samples).*/\1/p' <<<"$output")" 10 1e9
}

# on vm/6.12
test_cycles_that_can_be_sampled_are_never_replaced_by_the_clock() {
	refused "at this precision" -e cycles:pp
	refused "cannot use this clock" -k realtime
	refused "branch stacks" -b
	refused "branch stacks" --call-graph lbr
}

# on zen4
test_a_refusal_of_ibs_names_its_limit() {
	refused "cannot tell user space from the kernel" -a -e cycles:ppu
	[[ $KERNEL != 6.1 ]] || refused "samples whole CPUs only" -e cycles:pp
	chmod 777 .
	run -125 as_user "$XPERF" mem record true
	assert_contains "$output" "cannot tell user space from the kernel"
}

# on zen4/6.12
test_a_group_gives_up_its_precision_on_amd() {
	cache_kallsyms
	run -0 xperf record -e '{cycles,instructions}:SP' spin 50
	assert_contains "$output" "cannot be precise in a group"
	assert_has_samples
	run -0 xperf record -v --call-graph unwind true
	assert_matches "$output" 'cycles:P: [^:]*precise_ip 0'
}

# on spr/6.12 adl/6.1
test_loads_and_stores_are_both_sampled_all_the_time() {
	cache_kallsyms
	run -0 xperf mem record -v spin 50 50
	assert_matches "$output" 'mem-loads-aux/: [^:]*precise_ip 0'
	assert_lacks "$output" ORed
	assert_lacks "$output" "on the PMU"
}

# on spr/6.12
test_loads_get_their_auxiliary_leader() {
	cache_kallsyms
	run -0 xperf record -d -e cpu/mem-loads/P accesses 50
	assert_has_samples
	assert_matches "$(xperf evlist | xargs)" '^cpu/mem-loads-aux/ cpu/mem-loads/P'
}

# on spr/6.12
test_topdown_events_are_read_with_the_samples_of_another_event() {
	local group
	cache_kallsyms
	for group in slots,cycles,topdown-retiring cpu/event=0,umask=4/,cpu/event=0,umask=0x80/,cycles; do
		run -0 xperf record -v -e "{$group}:S" spin 50
		assert_matches "$output" 'cycles: [^:]*frequency'
		assert_has_samples
	done
	refused "derived from the slots counter" -e topdown-retiring
	refused "derived from the slots counter" -e '{slots,topdown-retiring}:S'
}

# on vm
test_s_says_that_the_kernel_does_not_tell_the_counts_of_threads() {
	local arguments=(-s -e faults:u -c 10 "$WORKLOADS/fault_threads" 1000 4)
	perf record -N -B --no-bpf-event "${arguments[@]}"
	[[ $(xperf report --stats) != *'READ events'* ]] || skip "this kernel tells them"
	provoke '-s stores nothing, as this kernel' '-s tid -F period,tid' xperf record "${arguments[@]}"
	remedied xperf report -s tid -F period,tid
	assert_equal "$(awk '/^ / && $1 >= 950 && $1 <= 1050' remedied | wc -l)" 4
	run -0 xperf report -T
	assert_contains "$output" "or the kernel did not tell"
}

# record_in_doubt ARGUMENT...: xperf cannot fork to try the kernel out, and so expects counts.
record_in_doubt() {
	strace -o calls -e trace=clone -e inject=clone:error=EAGAIN:when=2 "$XPERF" record "$@"
}

# on skl/6.1 spr/6.12 zen4/6.12
test_s_takes_a_second_counter() {
	cache_kallsyms
	run -0 record_in_doubt -s -F 500 spin 60 40
	assert_has_samples
	assert_lacks "$output" " -s "
	run -0 record_in_doubt -s -F 500 -e branches,branches,branches,branches,branches spin 100
	assert_contains "$output" "the second counter that -s needs for branches took turns"
}

# on icl/6.12
test_s_warns_of_an_event_that_counts_only_while_it_samples() {
	cache_kallsyms
	provoke 'the kernel may lose samples' 'drop -s' record_in_doubt -s -e cpu/mem-loads/P accesses 20
	remedied record_in_doubt -e cpu/mem-loads/P accesses 20
}
