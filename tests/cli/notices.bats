#!/usr/bin/env bats
# Like notices are shown as one.

load common

@test "a page of 500 events has one notice on its tables, and --all-notices has each" {
	{
		for ((event = 0; event < 500; event++)); do
			echo "event name=e$event"
		done
		awk 'BEGIN { for (e = 0; e < 500; e++) for (ip = 1; ip <= 60; ip++)
			print "sample event=" e, "ip=" ip * 4096 }'
	} | "$TOOLS/mkrecording" perf.data
	run -0 xperf report --html page.html
	assert_equal "$(grep -c 'the table of' <<<"$output")" 1
	assert_contains "$output" "(and 499 more like this: 'e1', 'e2', "
	assert_contains "$output" ", ...; 'xperf --all-notices COMMAND' shows each)"
	((${#lines[@]} < 5)) || fail "$output"
	assert_equal "$(grep -o 'the table of .e[0-9]' page.html | wc -l)" 1
	run -0 xperf --all-notices report --html page.html
	assert_equal "$(grep -c 'the table of' <<<"$output")" 500
	assert_lacks "$output" "more like this"
}

@test "annotate merges the notices of its functions" {
	require_command cc
	for name in a b c d e f; do
		echo "int $name(int x) { return x + 1; }" >"$name.c"
	done
	cc -g -shared -fPIC -o lib.so ./?.c
	rm ./?.c
	{
		echo "event name=cycles"
		echo "mmap path=$PWD/lib.so start=0x10000000 size=0x10000"
		nm lib.so | awk '$3 ~ /^[a-f]$/ { print "sample ip=0x1" substr($1, 10) }'
	} | "$TOOLS/mkrecording" perf.data
	run -0 --separate-stderr xperf annotate --stdio
	# shellcheck disable=SC2154  # set by run
	assert_equal "$(grep -c 'no source text' <<<"$stderr")" 2
	assert_contains "$stderr" "(and 4 more like this: "
	run -0 --separate-stderr xperf annotate --json
	assert_equal "$(jq '[.functions[].notes[] | select(test("no source text"))] | length' <<<"$output")" 6
}
