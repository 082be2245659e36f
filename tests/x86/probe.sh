# This guest boots without tracefs's events, so probes use the kprobe PMU. tests/guest/probe.sh has the rest.
# shellcheck shell=bash disable=SC2154  # run sets output
load probe

# on vm/6.12
test_without_tracefs_a_plain_kprobe_counts_and_one_with_arguments_is_refused() {
	assert_equal "$(hits -e kprobe:read_zero,kretprobe:read_zero dd if=/dev/zero of=/dev/null count=7)" '7 7'
	run -125 xperf stat -e 'kprobe:vfs_read count' true
	assert_contains "$output" "cannot read the tracepoints"
}
