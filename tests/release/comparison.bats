#!/usr/bin/env bats
# The comparison can fail. A script that alters the release stands in for this build.
# shellcheck disable=SC2016  # the script expands its own variables

load ../cli/common
load release

# stand_in BODY: the body runs the release as $released.
stand_in() {
	printf '#!/bin/sh\nreleased=%q\n%s\n' "$RELEASED" "$1" >stand-in
	chmod +x stand-in
	export XPERF=$PWD/stand-in
}

# altered FILTER REPORT_OPTION...
altered() {
	"$TOOLS/mkrecording" perf.data <<-END
		event name=cycles type=0
		comm name=first exec=1
		sample ip=0x1000 repeat=3
	END
	stand_in '"$released" "$@" | '"$1"
	same <<<"xperf report ${*:2}"
}

@test "JSON may gain a key, and change in no other way" {
	altered "jq '.events[0].new = 1'" --json
	run -1 altered "jq 'del(.events[0].name)'" --json
	assert_contains "$output" "events[0].name is gone"
	run -1 altered "jq '.events[0].samples += 1'" --json
	assert_contains "$output" "events[0].samples was 3 and is 4"
	run -1 altered "jq '.events += .events'" --json
	assert_contains "$output" "had 1 items and has 2"
	run -1 altered "head -c 20" --json
	run -1 altered "sed d" --json
}

@test "CSV, folded stacks and the status may not change" {
	altered cat -t ,
	run -1 altered "tr , ';'" -t ,
	run -1 altered "sed s/first/other/" --folded
	assert_contains "$output" "+other"
	run -1 altered "cat; exit 1" --folded
	assert_contains "$output" "the status was 0 and is 1"
}

@test "measured figures may change, but not their columns" {
	require_perf_events
	stand_in '"$released" "$@" | tr 1-8 2-9'
	same --measured <<<'xperf stat -x, --log-fd 1 -e faults true'
	stand_in '"$released" "$@" | cut -d, -f 2-'
	run -1 same --measured <<<'xperf stat -x, --log-fd 1 -e faults true'
}

@test "a command that shows nothing fails the comparison" {
	run -1 same <<<'xperf report -i missing'
	assert_contains "$output" "this tests nothing"
	run -1 same <<<'! xperf version'
	run -1 same </dev/null
}

@test "a lost command or option is found" {
	stand_in 'case $1.$2 in
		evlist.-g | evlist.--freq) shift 2 && exec "$released" evlist --nothing ;;
		evlist.-i) shift 2 && exec "$released" evlist -v "$@" ;;
		evlist.*) exec "$released" "$@" ;;
	esac; exit 1'
	run -1 python3 -B "$BATS_TEST_DIRNAME/options.py"
	assert_contains "$output" "xperf lock contention is gone"
	assert_contains "$output" "xperf evlist -g: needs no value in the release, is not taken here"
	assert_contains "$output" "xperf evlist --freq: needs no value"
	assert_contains "$output" "xperf evlist -i: takes a value in the release, needs no value here"
	assert_lacks "$output" "evlist -v"
}
