#!/usr/bin/env bats
# What the release got wrong, with the reason. Each test shows the release's result, then this build's.

load ../cli/common
load ../cli/cgroup
load release

teardown() {
	remove_scratch_cgroups
}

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

@test "-G before any event covers them all in record, the default one too, as it does in stat" {
	require_whole_cpus
	require_scratch_cgroup
	run -125 released record -G "$CGROUP" -- true
	run -0 xperf record -G "$CGROUP" -- true
	assert_matches "$(xperf evlist)" 'cycles|cpu-clock'
	run -125 released record -G "$CGROUP" -e faults -- true
	run -0 xperf record -G "$CGROUP" -e faults -- true
}

@test "a payload that only libtraceevent can print is no longer shown as plain fields" {
	compgen -G '/usr/lib*/*/traceevent/plugins/plugin_jbd2.so' >/dev/null || skip "libtraceevent's plugins are not installed"
	printf '%s\n' 'name: e' 'ID: 1' format: \
		$'\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;' '' \
		$'\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;' '' 'print fmt: "%u ms", jiffies_to_msecs(REC->n)' >format
	printf '%s\n' 'event name=test:e type=2 config=1 fields=+raw' 'formats files=format' \
		'sample raw=000000000700000000000000' | "$TOOLS/mkrecording" perf.data
	assert_equal "$(released script -F trace)" '[FAILED TO PARSE] n=7'
	assert_equal "$(xperf script -F trace)" '7 ms'
}
