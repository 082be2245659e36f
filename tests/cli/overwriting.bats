#!/usr/bin/env bats
# No output takes the place of an input or a recording, and a full disk keeps the newest samples.
# shellcheck disable=SC2016  # the dollars are for inner shells
# shellcheck disable=SC2030,SC2031  # bats shares variables with run

load common
load record

make_recording() {
	xperf record -q -e faults:u -c 1 -o "${1:-perf.data}" "$WORKLOADS/fault_family" 10
}

# assert_kept FILE WHAT COMMAND...: each has @ for its output, which names FILE in every way.
assert_kept() {
	local file=$1 what=$2 command name status
	shift 2
	mkdir -p folder
	cp "$file" copy
	ln -f "$file" hard
	ln -sf "$file" soft
	for command; do
		for name in "$file" "$PWD/folder/../$file" hard soft; do
			status=0
			eval "xperf ${command//@/$name}" >/dev/null 2>said || status=$?
			[[ $status == 1 || $status == 125 ]] || fail "$command, $name: status $status"
			assert_matches "$(<said)" "will not overwrite .*: it is $what"
			cmp copy "$name"
		done
	done
	assert_empty "$(find . -name '.xperf-*' -o -name ran)"
}

# Sets WRITERS: each way to name an output, but record's.
list_writers() {
	WRITERS=('report --html @' 'report --pprof @' 'diff --html @ perf.data perf.data'
		'stat -o @ touch ran' 'stat --append -o @ touch ran' 'stat --openmetrics @ touch ran'
		'lock contention --output @')
	! xperf trace --dry-run -s true &>/dev/null || WRITERS+=('trace -o @ touch ran')
}

@test "no output replaces a recording, be it the input or not" {
	make_recording
	make_recording other
	gzip -k other
	list_writers
	assert_kept perf.data 'a recording' "${WRITERS[@]}"
	assert_kept other.gz 'a recording' 'report --pprof @' 'stat -o @ touch ran'
	assert_kept other 'a recording' 'report --html @' 'report -i - --html @ <other' 'report >>@' 'script 1<>@'
}

@test "nor a part of a directory, nor a recording that this user cannot read" {
	make_recording
	mkdir threads
	cp perf.data threads/data
	echo records >threads/data.0
	run -1 xperf report --html threads/data.0
	assert_contains "$output" "a part of a recording"
	require_root
	require_unprivileged
	chmod -t .
	make_recording roots
	unprivileged ./xperf record -q -e faults:u -c 1 true
	run -1 unprivileged ./xperf report --pprof roots
	assert_contains "$output" "private to another user"
}

@test "no output replaces a binary, a perf map or the command" {
	cp "$WORKLOADS/split" program
	make_recording
	assert_kept program 'a binary' 'report --html @' 'stat -o @ touch ran' 'record -o @ touch ran'
	printf '#!/bin/sh\ntouch ran\n' >job
	chmod +x job
	PATH=$PATH:$PWD assert_kept job 'the command' 'stat -o @ job' 'record -o @ ./job'
	echo '1000 10 f' >perf-7.map
	run -1 xperf report --html perf-7.map
	assert_contains "$output" "a perf map"
}

@test "no output replaces a metric file, a copy of kallsyms or the standard input" {
	make_recording
	echo '[{"MetricName": "m", "MetricExpr": "faults"}]' >metrics
	assert_kept metrics 'a metric file' 'stat --metrics-file metrics -M m -o @ touch ran' \
		'record --metrics-file metrics -M m -o @ touch ran' 'report --metrics-file metrics --html @'
	echo 'ffffffff81000000 T _text' >symbols
	assert_kept symbols 'the copy of kallsyms' 'report --kallsyms symbols --pprof @'
	assert_kept symbols 'the standard input' 'stat -o @ sort <symbols' 'record -o @ sort <symbols'
}

@test "no output replaces a watched file" {
	echo 5 >level
	echo '[{"MetricName": "m", "MetricExpr": "x", "LevelFiles": ["level,name=x"]}]' >metrics
	assert_kept level 'a watched file' 'stat -f level -o @ touch ran' 'stat -F "lev*" --openmetrics @ touch ran' \
		'stat --metrics-file metrics -M m -o @ touch ran' 'record -f level -o @ touch ran' \
		'stat -f level --log-fd 5 touch ran 5>>@'
	echo 5 >"$$.count"
	assert_kept "$$.count" 'a watched file' "stat -p $$ -f {pid}.count -o @ touch ran"
}

@test "names that xperf derives are guarded too" {
	make_recording
	for name in "perf.data.$(xperf evlist).dump" perf.data.tar.bz2 trace.old; do
		cp perf.data "$name"
	done
	run -1 xperf script --per-event-dump
	assert_contains "$output" "it is a recording"
	echo 5 >perf.data.old
	run -125 xperf record -f perf.data.old true
	assert_contains "$output" "to keep the former perf.data: will not overwrite"
	if xperf trace --dry-run -s true &>/dev/null; then
		echo former >trace
		run -125 xperf trace -o trace true
		cmp perf.data trace.old
	fi
	require_command bzip2
	run -1 xperf archive
	assert_contains "$output" "it is a recording"
	cmp perf.data perf.data.tar.bz2
}

@test "what a killed recorder left closing outlives the next one" {
	make_recording perf.data-closing
	cp perf.data-closing copy
	xperf record -q --switch-output=20ms sh -c 'until ls perf.data.2* >/dev/null 2>&1; do sleep 0.02; done'
	cmp copy perf.data-closing
}

@test "record still replaces a recording, and the others their own results" {
	make_recording
	for _ in 1 2 3; do
		cp perf.data former
		xperf record -q -e faults:u -c 1 true <former
		cmp former perf.data.old
		xperf report --html page
		xperf report --pprof profile
		xperf stat -o counts --openmetrics metrics true
	done
}

# A megabyte of samples in fault_threads, and then the last ones in fault_family.
FLIGHT=(-e faults:u -c 1 -m 8M --overwrite --max-size 64M sh -c
	'"$0/fault_threads" 20000; sleep 0.15; "$0/fault_threads" 10000; "$0/fault_family" 100' "$WORKLOADS")

# assert_newest_fill FILE BYTES
assert_newest_fill() {
	assert_contains "$output" "holds only the newest $(reported '.events[0].samples' -i "$1") samples"
	assert_between "$(stat -c %s "$1")" $(($2 * 3 / 4)) "$2"
	assert_equal "$(reported '"\(.complete) \(.quality.unnamed < 100)"' -i "$1")" "true true"
	assert_equal "$(reported '.events[0].rows[] | select(.dso == "fault_family" and .sym == "touch_pages").samples' -i "$1")" 400
	assert_between "$(reported '.events[0].rows[] | select(.dso == "fault_threads").samples' -s dso -i "$1")" 1000 30000
}

@test "-z makes room for the samples that did not fit" {
	local limited=(bash -c 'ulimit -f 600 && exec "$@"' - "$XPERF" record -q)
	provoke 'as there was no room for more' 'use -z' "${limited[@]}" "${FLIGHT[@]}"
	remedied "${limited[@]}" -z "${FLIGHT[@]}"
}

@test "--overwrite keeps the newest samples that fit under a limit on the file's size" {
	run -0 bash -c 'ulimit -f 200 && exec "$@"' - "$XPERF" record -q "${FLIGHT[@]}"
	assert_newest_fill perf.data $((200 << 10))
	run -0 bash -c 'ulimit -f 30 && exec "$@"' - "$XPERF" record -q -z --timestamp-filename -o packed "${FLIGHT[@]}"
	assert_newest_fill packed.2* $((30 << 10))
	run -125 bash -c 'ulimit -f 1 && exec "$@"' - "$XPERF" record -q "${FLIGHT[@]}"
	assert_equal "$(reported .complete)" true
	require_perf
	assert_contains "$(perf report --stdio -s sym)" touch_pages
}

@test "--overwrite keeps the newest samples that fit on a full disk" {
	mkdir disk
	unshare -rm mount -t tmpfs none disk || skip "cannot mount a file system"
	run -0 unshare -rm sh -c 'mount -t tmpfs -o size=256k none disk && "$@" && cp disk/perf.data .' - \
		"$XPERF" record -o disk/perf.data "${FLIGHT[@]}"
	assert_newest_fill perf.data $((256 << 10))
}

@test "--kcore makes a directory, which is replaced and kept as a file is" {
	require_perf_events
	for option in --kcore --kcore --no-kcore --kcore; do
		xperf record -q -e cpu-clock:u "$option" "$WORKLOADS/split" 30
	done
	[[ -f perf.data/data && -f perf.data.old ]]
	assert_contains "$(xperf report --stdio)" sixty
	run -125 xperf record --kcore --switch-output true
	assert_contains "$output" 'no series'
	require_perf
	assert_contains "$(perf report --stdio)" sixty
}
