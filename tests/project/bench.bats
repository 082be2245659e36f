#!/usr/bin/env bats
# The benchmark's arithmetic, on made-up times.

load ../cli/common

# table PYTHON: the code sets `runs`. It gets turn(OUR_SECONDS, THEIR_SECONDS).
table() {
	require_perf
	XPERF_BUILD=$BUILD XPERF_BENCH_CACHE=$PWD PYTHONPATH=$ROOT/tests/bench python3 -B - <<-END
		from harness import Comparison, Cost
		from table import Line, print_table, print_targets
		from turns import figures
		def turn(ours, theirs): return figures(Cost(ours, ours, 1024), Cost(theirs, theirs, 2048))
		$1
		lines = [Line("job", Comparison("job", [], [], None, target=25), runs=runs)]
		print_table(lines, False, len(runs))
		print_targets(lines)
	END
}

@test "a row is held against the faster perf, and its ratio has a spread" {
	run -0 table 'runs = [{"old": [turn(1, 90)] * 3, "new": [turn(1, 24), turn(1, 20), turn(1, 40)]}]'
	assert_contains "$output" '| job | new | 1.00 s / 24.00 s | 24.0x (20.0–40.0) |'
	assert_contains "$output" 'Target MISSED: 24.00x of 25x'
}

@test "three whole runs give the median of their medians, not the best" {
	run -0 table 'runs = [{"old": [turn(1, n), turn(1, n + 1), turn(1, 99)]} for n in (29, 9, 25)]'
	assert_contains "$output" '| 26.0x (10.0–30.0) |'
	assert_contains "$output" 'Target met: 26.00x of 25x'
}
