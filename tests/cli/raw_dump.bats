#!/usr/bin/env bats
# report -D, script -D and data convert, against perf's.

load common

# The entries of samples and of the records about tasks and mappings.
entries() {
	awk -v RS= -v ORS='\n\n' '/^0x.*event: (1|3|4|7|9|10)\n/ || /PERF_RECORD_(SAMPLE|MMAP|COMM|FORK|EXIT)/'
}

@test "report -D and script -D show the bytes, offsets and fields that perf shows" {
	require_perf_call_graphs
	xperf record -q -e faults:u -c 10 --call-graph dwarf,64 -d -W --sample-cpu --code-page-size -I \
		--transaction "$WORKLOADS/fault_threads" 200 2
	assert_between "$(xperf report -D | grep -c RECORD_SAMPLE)" 30 1000
	diff <(perf report -D | entries) <(xperf report -D | entries)
	diff <(perf script -D -G -F tid,time | entries) <(xperf script -D -G -F tid,time | entries)
	assert_contains "$(xperf report -D)" "Aggregated stats"
	assert_contains "$(xperf report -D)" PERF_RECORD_FINISHED_ROUND
}

@test "so they do for branches, and for the readings of a group" {
	require_perf
	"$TOOLS/mkrecording" perf.data <<-END
		event name=cycles type=0 fields=+branches,read branch_type=8
		sample ip=0x11200 read=10 branches=0x11200,0x11240,0x51,0xffff4010,0x1010,2
	END
	assert_contains "$(xperf report -D | entries)" sample_read
	diff -b <(perf report -D | entries) <(xperf report -D | entries)
	run -1 xperf script -D --json
	run -1 xperf report -D --json
}

@test "data convert gives perf's headers, samples and frames" {
	require_perf
	xperf record -q -e cpu-clock:u --sample-cpu -g "$WORKLOADS/split" 100
	xperf data convert --to-json own.json
	perf data convert --to-json perfs.json
	assert_equal "$(jq -S 'del(.samples)' own.json)" "$(jq -S 'del(.samples)' perfs.json)"
	own='[.samples[] | {timestamp, pid, tid, cpu, comm, ip: .callchain[0].ip,
		frames: [.callchain[] | select(.dso == "split" and (.symbol | test("^(_|$)|@plt") | not))]}]'
	assert_between "$(jq "$own | map(select(.frames[1])) | length" own.json)" 200 100000
	assert_equal "$(jq -c "$own" own.json)" "$(jq -c "$own" perfs.json)"
}

@test "data convert has a tracepoint's fields, and replaces a file only when forced" {
	require_event sched:sched_process_exec
	xperf record -q -e sched:sched_process_exec /bin/true
	echo precious >out.json
	run -1 xperf data convert --to-json out.json
	assert_equal "$(<out.json)" precious
	run -1 xperf data convert --force --to-json perf.data
	xperf data convert --force --to-json out.json
	assert_equal "$(jq -r '.samples[] | "\(.event) \(.fields.filename)"' out.json)" \
		"sched:sched_process_exec /bin/true"
}

@test "a name in a recording stays text in the dump and in the JSON" {
	printf 'event name=cycles type=0\ncomm name=a\033[2Jb\nsample ip=0x1000\n' | "$TOOLS/mkrecording" perf.data
	xperf report -D >shown
	assert_name_is_escaped 'report -D'
	assert_equal "$(xperf data convert --to-json - | jq -r '.samples[].comm')" $'a\e[2Jb'
}
