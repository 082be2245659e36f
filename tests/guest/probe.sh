# Probes in the kernel, and user probes on arm64.
# shellcheck shell=bash disable=SC2016

load probe

test_kernel_arguments_come_from_btf_and_registers() {
	probe_setup
	check_kernel_function x2
}

test_kernel_probes_need_no_defining() {
	check_kernel_without_defining
	assert_empty "$(defined xperf_run_)"
}

test_the_forms_of_the_cheat_sheet_work_as_typed() {
	xperf probe --add tcp_sendmsg
	xperf probe 'tcp_sendmsg%return $retval'
	xperf probe -f 'tcp_sendmsg size sk->__sk_common.skc_state'
	xperf probe -nv 'vfs_write count'
	xperf probe 'vfs_fsync*'
	assert_equal "$(xperf probe -l | awk '{ print $1 }' | xargs)" \
		'probe:tcp_sendmsg probe:tcp_sendmsg__return probe:tcp_sendmsg_1 probe:vfs_fsync probe:vfs_fsync_range'
	xperf record -e probe:tcp_sendmsg_1 --filter 'size > 0 && skc_state != 1' -aR true
	assert_matches "$(xperf probe -V tcp_sendmsg)" 'struct sock \* +sk'
	assert_equal "$(xperf probe -F 'tcp_sendms?')" tcp_sendmsg
	xperf probe -d tcp_sendmsg
	assert_lacks "$(xperf probe -l)" 'probe:tcp_sendmsg '
	xperf probe -d '*'
	assert_empty "$(defined probe)"
}

test_a_probe_of_perf_is_listed_and_removed() {
	perf probe --add 'vfs_read %x2'
	assert_matches "$(xperf probe -l)" 'probe:vfs_read +\(on vfs_read with arg1\)'
	xperf probe -d vfs_read
	assert_empty "$(defined vfs_read)"
}

test_a_refusal_has_the_kernels_reason_and_adds_nothing() {
	if xperf probe -a vfs_write -a 'vfs_read %nothing' 2>error; then fail "it was added"; fi
	assert_contains "$(<error)" 'Invalid register name'
	assert_empty "$(defined vfs_)"
}

test_the_next_run_removes_what_a_killed_one_left() {
	xperf stat -e 'kprobe:vfs_read count' sh -c 'kill -9 $PPID' || true
	assert_contains "$(defined xperf_run_)" vfs_read
	assert_contains "$(xperf probe -l 2>&1)" 'removed 1 probe that a killed xperf had left'
	assert_empty "$(defined xperf_run_)"
}

test_user_arguments_and_returns() {
	probe_setup
	check_arguments_by_name ./points
	check_returns
	probe_teardown
	assert_contains "$(fields 'uprobe:libc:malloc size' ./points values)" size=123457
}

test_user_functions_are_followed_and_paired() {
	probe_setup
	assert_equal "$(hits -e uprobe:points:tick ./points family 3)" 180
	check_recursion
}
