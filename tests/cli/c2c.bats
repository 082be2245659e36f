#!/usr/bin/env bats

load common
load report
load mem

# Threads 1 and 2 share 0x5000 falsely and 0x6000 truly. Only thread 1 is seen on 0x7000.
sharing() {
	{
		memory_event
		functions reader writer
		echo fork pid=1 tid=2 ppid=1
		access 0 'load hit L3 hitm' addr=0x5000 weight=100 repeat=5
		access 1 'store hit L1' addr=0x5000
		access 1 'store miss L1' addr=0x5008 tid=2 cpu=3 repeat=2
		access 0 'load hit any-cache remote hitm' addr=0x6010 weight=300 repeat=2
		access 0 'load hit old-remote-cache hitm' addr=0x6010 weight=600 cpu=1
		access 1 'store hit L1' addr=0x6010 tid=2 cpu=3
		access 0 'load hit any-cache remote same-node hitm' addr=0x7000 weight=50
		access 0 'load hit L2 peer' addr=0x8000 weight=40
		access 1 'store hit L1' addr=0x7000 pid=9
	} | recording "$@"
}

# lines_of [OPTION...]
lines_of() {
	xperf c2c report --json "$@" | jq -r '.lines[] | [.address, .local_hitm, .remote_hitm, .sharing] | join(":")' |
		paste -s -d ' '
}

@test "lines rank by HITMs, and true sharing is told from false" {
	sharing
	assert_equal "$(lines_of)" "0x5000:5:0:false 0x6000:0:3:true 0x7000:1:0:unknown"
	assert_equal "$(lines_of -d rmt)" "0x6000:0:3:true"
	assert_equal "$(lines_of -d peer)" "0x8000:0:0:unknown"
	run -0 xperf c2c report --stdio
	assert_matches "$output" 'Line 0 at 0x5000 [^:]*: looks like false sharing.*Line 1 at 0x6000 [^:]*: looks like true'
	assert_matches "$output" 'Load Remote HITM *: *3 '
}

@test "a line's rows have offsets, code, threads, CPUs and latencies" {
	sharing
	assert_equal "$(xperf c2c report --json |
		jq -c '.lines[1].accesses | map([.offset, .sym, .tids, .cpus, .remote_hitm_cycles, .stores])')" \
		'[[16,"reader",[1],[0,1],400,0],[16,"writer",[2],[3],null,1]]'
}

@test "a pipe, which is read once, gives the same as a file" {
	sharing --pipe
	xperf c2c report --json -i - <perf.data >piped
	assert_equal "$(jq '.lines | length' piped)" 3
	assert_equal "$(<piped)" "$(xperf c2c report --json)"
}

@test "a locked load is a write, and a line can be shared in both ways" {
	{
		memory_event
		access 0 'load hit L3 hitm locked' addr=0x5000
		access 0 'load hit L3 hitm locked' addr=0x5000 tid=2
		access 1 'load hit L3 hitm' addr=0x5020 tid=3
	} | recording
	assert_equal "$(lines_of)" "0x5000:3:0:both"
	assert_equal "$(xperf c2c report --json -c tid | jq '.lines[0].accesses | length')" 3
}

@test "a recording without data sources is refused" {
	printf 'event name=cpu-clock\nsample ip=1\n' | recording
	run -1 xperf c2c report
	assert_contains "$output" "xperf c2c record"
}

@test "the corpus has the lines and counts of its authors' reports" {
	require_corpus
	for text in "$CORPUS"/recordings/mem-*/*.txt; do
		xperf c2c report -i "${text%.txt}.data" --json |
			jq -r '.lines[] | [.address, .hitm, .local_hitm, .remote_hitm, .stores, .store_l1_hit] | join(" ")' >ours
		[[ -s ours ]]
		awk '$2 ~ /^0x/ && $5 ~ /%$/ { print $2, $6, $7, $8, $11, $12 }' "$text" | diff - ours
	done
	assert_matches "$(lines_of -i "$CORPUS/recordings/mem-intel-cometlake/sharing-c2c.data")" '^0x[0-9a-f]*:4:0:false 0x[0-9a-f]*:4:0:false '
}

@test "processes meet on a file that they map shared, and not on private memory" {
	for shared in 1 0; do
		{
			memory_event
			echo mmap pid=1 path=/dev/shm/ring start=0x5000 size=0x1000 data=1 inode=7 shared=$shared
			echo mmap pid=2 path=/dev/shm/ring start=0x9000 size=0x1000 data=1 inode=7 shared=$shared
			access 0 'load hit L3 hitm' pid=1 addr=0x5040
			access 1 'store hit L1' pid=2 addr=0x9048
		} | recording
		lines_of
	done >verdicts
	assert_equal "$(<verdicts)" $'0x5040:1:0:false\n0x5040:1:0:unknown'
}
