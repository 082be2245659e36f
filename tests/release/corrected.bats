#!/usr/bin/env bats
# What the release got wrong, with the reason. Each test shows the release's result, then this build's.

load ../cli/common
load ../cli/cgroup
load ../cli/sysfs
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

@test "a cgroup's user_time is its own, where it was the machine's" {
	require_root
	require_scratch_cgroup_v2
	local command=(stat "-x," --log-fd 1 -e user_time --for-each-cgroup "$CGROUP" "$WORKLOADS/split" 100)
	assert_between "$(released "${command[@]}" | cut -d, -f1)" 5e7 1e15
	assert_equal "$(xperf "${command[@]}" | cut -d, -f1,4)" "0,$CGROUP"
}

@test "one match of a glob that cannot be read is left out, where it failed the run" {
	require_perf_events
	echo 1 >a.n
	echo word >b.n
	run -125 released stat -f '*.n' true
	run -0 xperf stat -f '*.n' true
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

@test "the clock stands in for cycles beside other events too, as it does in perf" {
	require_perf_events
	! has_pmu || skip "this machine may sample cycles"
	run -125 released record -e cycles,page-faults true
	run -0 xperf record -e cycles,page-faults true
}

@test "a precise sample loses the callers of another function, and keeps its own row" {
	require_corpus
	local file=$CORPUS/recordings/perfparser/vector_gcc-lbr-callstack.data
	alone() { "$1" script -i "$file" --json 2>/dev/null | jq -s 'map(select(.callchain | length == 1)) | length'; }
	rows_of() { "$1" report -i "$file" --no-children -g none -t , -n -s dso,symoff 2>/dev/null | matching -v '^#'; }
	assert_equal "$(alone released)" 0
	assert_between "$(alone xperf)" 1 8
	assert_equal "$(rows_of xperf)" "$(rows_of released)"
}

@test "an output that would take the place of a recording or an input is refused, since that was lost" {
	require_perf_events
	xperf record -q -e faults:u -c 1 true
	run -1 xperf report --html perf.data
	run -0 released report --html perf.data
	echo 5 >level
	run -125 xperf stat -f level -o level true
	run -0 released stat -f level -o level true
}

@test "--overwrite succeeds with the samples that fit, where it kept none" {
	require_perf_events
	local flight=(record -q -e faults:u -c 1 -m 4M --overwrite "$WORKLOADS/fault_threads" 10000)
	run -125 bash -c 'ulimit -f 100 && exec "$@"' - "$XPERF_RELEASE/build/xperf" "${flight[@]}"
	run -0 bash -c 'ulimit -f 100 && exec "$@"' - "$XPERF" "${flight[@]}"
}

@test "script lists a file of counts, as perf does, where it refused" {
	require_perf_events
	xperf stat record -q -e faults:u true
	run -1 released script -i perf.data
	run -0 xperf script -i perf.data
	assert_contains "$output" faults:u
}

@test "a sleep ends at its wake-up, where it included the time queued for a CPU" {
	require_root
	require_event sched:sched_waking
	local states='[.events[0].rows[].state | select(. == "queued")] | length'
	released record -q --off-cpu -o old.data "$WORKLOADS/waiting" 0 2 5
	assert_equal "$(released report -i old.data --wall --json -s state | jq "$states")" 0
	assert_contains "$(xperf report -i old.data --wall 2>&1)" "sleeping includes the time queued"
	xperf record -q --off-cpu "$WORKLOADS/waiting" 0 2 5
	assert_equal "$(xperf report --wall --json -s state | jq "$states")" 1
}

@test "with --hybrid-merge a metric's events keep their core type, where each passed for the sum" {
	require_perf_events
	use_sysfs alderlake
	local command=(stat "-x," --log-fd 1 --hybrid-merge -e faults:u -M ipc true)
	assert_contains "$(released "${command[@]}")" ',cycles'
	assert_contains "$(xperf "${command[@]}")" ',cpu_atom/cycles'
}

@test "a return is probed on its instructions, or refused, where the kernel's return probe did harm" {
	require_root
	require_command c++
	c++ -O2 "$ROOT/tests/workloads/probed_programs/throwing.cpp" -o throwing
	require_event uprobe:throwing:main
	[[ -w /sys/kernel/tracing/uprobe_events ]] || skip "probes cannot be defined here"
	ulimit -c 0
	run -134 released stat -e uretprobe:throwing:shop_total ./throwing
	run -0 xperf stat -e uretprobe:throwing:shop_total ./throwing
	run -0 released stat -e uretprobe:throwing:_start true
	run -125 xperf stat -e uretprobe:throwing:_start true
}

@test "diff --fail-above fails a total that doubled, which passed if no one row stood out" {
	local samples
	for samples in 10 20; do
		printf 'event name=cpu-clock\nsample ip=0x1000 repeat=%d\n' "$samples" >script
		printf "sample ip=0x1000 pid=%d repeat=$samples\n" {2..40} >>script
		"$TOOLS/mkrecording" "$samples.data" <script
	done
	run -0 released diff -s pid --fail-above 5 10.data 20.data
	run -1 xperf diff -s pid --fail-above 5 10.data 20.data
}

@test "Go's functions in assembly lose the suffix of their symbols, as a stripped program has none" {
	require_command go
	require_perf_events
	GOCACHE=$GO_CACHE go build -o names "$ROOT/tests/workloads/go/names.go"
	xperf record -q --no-symbols -e cpu-clock:u ./names
	local command=(report -i perf.data --json -s sym -S crypto/md5.block.abi0)
	local row='.events[0].rows[] | "\(.sym) \(.samples)"'
	assert_equal "$(xperf "${command[@]}" | jq -r "$row" | sed 's/ /.abi0 /')" \
		"$(released "${command[@]}" | jq -r "$row")"
}
