# The remedies of notices that need a PMU, an older kernel or a setting of the whole machine.
# shellcheck shell=bash

# Skylake has four general counters, and the watchdog holds the fixed one for cycles.
FIVE='cycles,branches,branch-misses,cache-references,cache-misses'

# on skl/6.1
test_events_that_find_no_counter() {
	cache_kallsyms
	provoke 'never got its turn on the PMU' 'smaller groups' xperf stat -e "{$FIVE}" spin 50
	remedied xperf stat -e "$FIVE" spin 50
	echo 0 >/proc/sys/kernel/nmi_watchdog
	remedied xperf stat -e "{$FIVE}" spin 50
	xperf record -e "{$FIVE}" spin 50 2>freed
	echo 1 >/proc/sys/kernel/nmi_watchdog
	provoke 'of the time, and takes no samples' nmi_watchdog=0 xperf record -e "{$FIVE}" spin 50
	assert_lacks "$(<freed)" "$PROVOKED"
	remedied xperf record -e '{cycles,branches}' spin 50
}

# on skl/6.1
test_throttling() {
	local rate
	cache_kallsyms
	rate=$(</proc/sys/kernel/perf_event_max_sample_rate)
	limit_sample_rate 500
	provoke 'the kernel throttled sampling' 'sample less often' xperf record -o often -e cycles -c 1000000 spin 200
	remedied xperf record -e cycles -c 30000000 spin 200
	limit_sample_rate "$rate"
	provoke 'the kernel paused sampling' 'a larger -c' xperf report -s comm -i often
	remedied xperf report -s comm
}

# on skl/6.1
test_what_a_kernel_before_6_12_cannot_hand_on() {
	cache_kallsyms
	provoke 'cannot follow them' -a xperf record -e '{cycles,instructions}:S' spin 20
	remedied xperf record -a -e '{cycles,instructions}:S' spin 20
	provoke "the metrics' events are sampled separately" --no-inherit xperf record -M ipc spin 20
	remedied xperf record --no-inherit -M ipc spin 20
	remedied xperf record -a -M ipc spin 20
}

# on skl/6.1
test_top_down_of_one_thread_of_a_core() {
	provoke "count only the target's own thread" 'whole CPUs' as_user "$XPERF" stat --topdown spin 50
	remedied xperf stat --topdown spin 50
}

# on skl/6.1
test_the_mappings_of_other_users() {
	chmod 777 .
	provoke 'may not be read (that needs' CAP_SYS_PTRACE as_user --{inh,ambient}-caps=+perfmon "$XPERF" record -a -e faults:u true
	remedied as_user --{inh,ambient}-caps=+perfmon,+sys_ptrace "$XPERF" record -a -e faults:u true
}

# on skl/6.1
test_a_cpu_that_came_online() {
	local online=/sys/devices/system/cpu/cpu1/online
	cache_kallsyms
	echo 0 >$online
	provoke 'came online during the run' 'start again' xperf record -e faults:u sh -c "echo 1 >$online; sleep 1"
	remedied xperf record -e faults:u sh -c "echo 1 >$online; sleep 1"
}

# on zen4/6.12
test_unwinding_the_samples_of_ibs() {
	cache_kallsyms
	provoke 'unwinding may find wrong callers' '--call-graph fp' xperf record -e cycles:p --call-graph dwarf true
	remedied xperf record -e cycles:p --call-graph fp true
}
