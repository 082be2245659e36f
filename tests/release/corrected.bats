#!/usr/bin/env bats
# What the release got wrong, with the reason. Each test shows the release's result, then this build's.

load ../cli/common
load release

@test "a watched number with a Unicode minus or a no-break space is refused, since some were misread" {
	require_perf_events
	local number
	for number in '1e\xe2\x88\x925' '1\xc2\xa0000' '\xe2\x88\x925' '5\xc2\xa0kB'; do
		printf '%b\n' "$number" >value
		run -0 released stat -f value,field=1 true
		run -125 xperf stat -f value,field=1 true
		assert_contains "$output" "is not a number: it has a"
	done
}

@test "UTF-16 without a byte order mark is refused, since its encoding could only be guessed" {
	require_perf_events
	printf '4\0002\000\n\000' >value
	run -0 released stat -f value true
	run -125 xperf stat -f value true
}
