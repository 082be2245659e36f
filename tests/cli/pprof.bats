#!/usr/bin/env bats
# xperf report --pprof, read by Go's pprof.
# shellcheck disable=SC2016  # the workloads expand their own variables

load common
load report

pprof() {
	go tool pprof "$@"
}

@test "pprof shows the report's shares, inline frames and lines" {
	require_perf_events
	require_command go
	xperf record -q -g -e cpu-clock:u "$WORKLOADS/split" 300
	xperf report --pprof profile.gz
	pprof -top -noinlines profile.gz >top
	for name in sixty thirty ten; do
		share=$(xperf report --json | jq ".events[0].rows[] | select(.sym == \"$name\") | .overhead")
		assert_between "$(awk -v name=$name -v share="$share" '$NF == name { print $2 - share }' top)" -0.011 0.011
	done
	assert_contains "$(<top)" "Type: cpu"
	assert_matches "$(pprof -top -lines profile.gz)" 'spin_until [^ ]*split.c:[0-9]+ \(inline\)'
}

@test "filters apply, stacks keep their order, and names stay text" {
	require_command go
	recording <<-EOF
		event name=faults config=2 fields=+callchain
		comm name=app
		comm name=other pid=2
		$(functions main 'bad\x1b\xff')
		$(stack 3 1 0)
		$(stack 5 0) pid=2
	EOF
	xperf report --comms app --pprof - >profile.gz
	run -0 pprof -traces profile.gz
	assert_matches "$output" 'Type: faults.*comm: +app. +3 +bad\\x1b\\xff. +main'
	assert_lacks "$output" other
}

@test "the profile is named after the program, whatever was sampled first" {
	require_command go
	recording <<-EOF
		event name=e
		comm name=app
		mmap path=/missing/libx.so.1 start=0x1000 size=0x1000
		mmap path=/missing/app start=0x2000 size=0x1000
		$(functions handler)
		sample kernel=1 ip=$(at 0) repeat=5
		sample ip=0x1000 repeat=3
		sample ip=0x2000 repeat=2
	EOF
	xperf report --pprof profile.gz
	assert_matches "$(pprof -top profile.gz)" 'File: app.*50.00%  handler.*30.00%  \[libx.so.1\].*20.00%  \[app\]'
}

@test "a file that cannot be made is a failure, and an old one outlives a failure" {
	recording <<-EOF
		event name=e
		sample ip=1
	EOF
	run -1 xperf report --pprof missing/profile.gz
	assert_contains "$output" "cannot create missing/profile.gz"
	run -1 xperf report --pprof /dev/full
	assert_contains "$output" "No space left"
	echo old >profile.gz
	run -1 xperf report --pprof profile.gz --comms nobody --percentage relative
	assert_equal "$(<profile.gz)" old
	xperf report --pprof profile.gz
	gzip -t profile.gz
}

# label_values PROFILE LABEL
label_values() {
	pprof -raw "$1" | matching -oP "\\b$2:\\[\\K[^]]*" | sort -u
}

@test "samples carry host, command and time, and each file of a series has its own start" {
	require_perf_events
	require_command go
	xperf record -q -e cpu-clock:u --switch-output sh -c \
		'"$0" 50; kill -USR2 $PPID; until ls perf.data.[0-9]*; do sleep 0.02; done; sleep 1.2; "$0" 50' \
		"$WORKLOADS/split" &>/dev/null
	files=(perf.data.[0-9]*)
	xperf report -i "${files[1]}" --comms split --time-quantum 100ms --pprof fine.gz
	read -r first < <(xperf script -i "${files[1]}" --comms split -F tod)
	first=$(date -d "$first" +%s)
	assert_equal "$(label_values fine.gz host)" "$(uname -n)"
	assert_equal "$(label_values fine.gz comm)" split
	assert_empty "$(label_values fine.gz cgroup)"
	assert_between "$(label_values fine.gz time | head -n 1)" $((first - 1)) "$first"
	start=$(pprof -raw fine.gz | awk '$1 == "Time:" { print $2, $3, $4 }')
	assert_between "$(date -d "$start" +%s)" $((first - 1)) "$first"
	assert_contains "$(pprof -top -noinlines -tagfocus "time=$((first - 1)):" fine.gz)" sixty
	assert_lacks "$(pprof -top -noinlines -tagfocus "time=:$((first - 2))" fine.gz 2>&1)" sixty
}

@test "time steps are few, and change no sum" {
	require_perf_events
	require_command go
	xperf record -q -e cpu-clock:u "$WORKLOADS/split" 200
	xperf report --pprof coarse.gz
	xperf report --time-quantum 1ms --pprof fine.gz
	assert_between "$(label_values coarse.gz time | wc -l)" 1 3
	(($(zcat coarse.gz | wc -c) * 2 < $(zcat fine.gz | wc -c)))
	assert_equal "$(pprof -top coarse.gz | grep '%.*%.*%')" "$(pprof -top fine.gz | grep '%.*%.*%')"
}
