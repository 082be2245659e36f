#!/usr/bin/env bats
# The shell tests of perf 6.12 that perf itself passes without a PMU, unedited, with xperf as `perf`.
# scripts/lib/peers.sh fetches them.

load ../cli/common
load peers

# What the tests skip for want of hardware, under perf too.
NEEDS_HARDWARE='^(Register capture test \[Skipped missing|branch counter feature not supported'
NEEDS_HARDWARE+='|(Topdown|stat repeat weak).* \[Skipped event parsing|cputype test \[Skipped known PMU)'

# program NAME <BODY
program() {
	{ echo '#!/bin/bash' && cat; } >"bin/$1"
	chmod +x "bin/$1"
}

setup() {
	common_setup
	PERF_TESTS=${XPERF_PERF_TESTS-}
	[[ $PERF_TESTS ]] || skip "no tests of perf's: scripts/test --peers takes them from Debian's linux-source-6.12"
	require_whole_cpus
	link_as_perf
	mkdir bin tmp
	program perf <<-END
		case \$1 in test | bench) exec '$PERF_TESTS/perf' "\$@" ;; esac
		exec '$AS_PERF' "\$@"
	END
	# The tests name files in /tmp, and leave some behind.
	program mktemp <<-END
		exec '$(type -P mktemp)' "\${@/#\\/tmp\\//$PWD/tmp/}"
	END
	PATH=$PWD/bin:$PATH
}

# passes SCRIPT [COUNT]: its status alone is not enough, as a trap may hide a failure and a part may
# skip. So many lines at least must report a success.
passes() {
	output=$("$1" 2>&1 3>&-) || fail "status $?: $output" || return
	! grep -iE '\[(fail|skip)|^failed' <<<"$output" | grep -vE "$NEEDS_HARDWARE" || fail "$output" || return
	(($(matching -ciE '\[success\]|^OK for ' <<<"$output") >= ${2:-0})) || fail "it ended early: $output"
}

perf_test() {
	passes "$PERF_TESTS/shell/$1.sh" "${2-}"
}

@test "a script that skips, reports a failure or ends early does not pass" {
	program good <<<'echo "one [Success]"; echo "two [SUCCESS]"'
	passes good 2
	for body in 'exit 2' 'echo "[Success]"; echo "[FAILED]"' 'echo "[Success]"; echo "[Skip] no"' 'exit 0'; do
		program bad <<<"$body"
		run -1 passes bad 1
	done
}

@test "buildid" { perf_test buildid 4; }
@test "diff" { perf_test diff 2; }
@test "list" { perf_test list 1; }
@test "pipe_test" { perf_test pipe_test 5; }
@test "record" { perf_test record 4; }

@test "record+zstd_comp_decomp" {
	perf_test record+zstd_comp_decomp
	assert_contains "$output" 'COMPRESSED events:'
}

@test "record_sideband" {
	taskset -c 0 true && taskset -c 1 true || skip "needs CPUs 0 and 1"
	perf_test record_sideband
}

@test "stat" { perf_test stat 4; }
@test "stat+csv_output" { perf_test stat+csv_output 12; }
@test "stat+csv_summary" { perf_test stat+csv_summary; }
@test "stat+json_output" { perf_test stat+json_output 12; }

@test "stat+shadow_stat" {
	[[ ! -d /sys/bus/event_source/devices/cpu_core ]] || skip "it is not for hybrid CPUs"
	perf_test stat+shadow_stat
}

@test "stat+std_output" { perf_test stat+std_output 11; }
@test "stat_all_pmu" { perf_test stat_all_pmu; }
@test "test_perf_data_converter_json" { perf_test test_perf_data_converter_json 2; }
