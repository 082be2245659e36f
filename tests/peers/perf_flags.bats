#!/usr/bin/env bats
# tests/project/perf_flags.bats holds the option tables against perf 6.1, and this against perf 6.12.

load ../cli/common
load ../project/perf_flags

setup() {
	common_setup
	[[ ${XPERF_PERF_TESTS-} ]] || skip "no perf 6.12: scripts/test --peers builds it from Debian's linux-source-6.12"
	PATH=$XPERF_PERF_TESTS:$PATH
}

@test "every flag of perf 6.12 is implemented, accepted or refused by name" {
	assert_contains "$(perf --list-cmds)" ' check ' # which 6.1 lacks
	assert_every_flag_is_known
}

@test "so is every command and global option" {
	for word in $(perf --list-cmds) $(perf --list-opts); do
		run xperf "$word" --help
		assert_between "$status" 0 1
		assert_lacks "$output" 'is not an xperf command'
	done
}
