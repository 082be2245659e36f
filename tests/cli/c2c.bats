#!/usr/bin/env bats

load common
load report
load mem
load symbols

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

@test "the remedies for a report that lacks lines" {
	{
		memory_event
		access 0 'load hit L3 hitm' addr=0x5000 repeat=5000
		access 0 'load hit L3 hitm' addr=0x6000
	} | recording
	provoke 'each are left out' --show-all xperf c2c report --stdio
	remedied xperf c2c report --stdio --show-all
	provoke 'no line has this kind of contention' '-d tot' xperf c2c report --stdio -d peer
	remedied xperf c2c report --stdio -d tot
	{ memory_event && access 1 'store hit L1' addr=0x5000; } | recording
	provoke 'no load was sampled' 'xperf c2c record' xperf c2c report --stdio
	require_perf_events
	xperf c2c record -q -- "$WORKLOADS/sharing" same atomic 100
	remedied xperf c2c report --stdio
	[[ $HOSTTYPE == x86_64 ]] && ! has_pmu || return 0
	xperf c2c record -q -F 1 -- true
	provoke 'no sample is at a memory instruction' 'record for longer' xperf c2c report --stdio
	xperf c2c record -q -- "$WORKLOADS/sharing" same atomic 100
	remedied xperf c2c report --stdio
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

mem_time_event() {
	echo 'event name=mem-time config1=0x6d01 period=1000000 fields=ip,tid,time,cpu,addr,data_src'
}

# in_turns ACCESS OPERANDS ACCESS OPERANDS: threads 1 and 2, each twice.
in_turns() {
	for _ in 1 2; do
		access 0 "$1" "$2"
		access 1 "$3" tid=2 "$4"
	done
}

@test "mem-time ranks lines by time, and lists only those written while another thread uses them" {
	{
		mem_time_event
		functions first second
		echo fork pid=1 tid=2 ppid=1
		echo fork pid=1 tid=3 ppid=1
		access 0 store addr=0x5008 tid=3 # fills in what the others then share
		access 0 store addr=0x7000 tid=3
		in_turns store addr=0x5000 'load store' addr=0x5008
		in_turns load 'addr=0x6000 repeat=3' store addr=0x6000
		in_turns load addr=0x7000 load addr=0x7000
		in_turns store addr=0x8000 store addr=0x8040
		in_turns store addr=0 no-op addr=0
	} >script
	recording <script
	run -0 --separate-stderr xperf c2c report --json
	assert_equal "$(jq -c '[.method, (.lines[] | [.address, .sharing, .time_ns, .loads, .stores, .hitm])]' <<<"$output")" \
		'["mem-time",["0x6000","true",8000000,6,2,null],["0x5000","false",5000000,2,5,null]]'
	# shellcheck disable=SC2154  # run sets it
	assert_contains "$stderr" 'one after the other are left out: 1'
	recording --pipe <script
	assert_equal "$(xperf c2c report --json -i - <perf.data)" "$output"
	run -0 xperf c2c report
	assert_matches "$output" 'no HITM counts: only PEBS and IBS.*Time \(ms\)'
	assert_lacks "$output" 'Load Local HITM'
}

@test "decoded widths find overlapping accesses, and members are named, with hardware too" {
	cat >app.c <<-'END'
		struct both { long whole; short part; };
		void wide(struct both *at) { at->whole = 0; }
		short narrow(volatile short *at) { return *at; }
		int main(void) { }
	END
	gcc -O1 -g -fcf-protection=none -Wl,--build-id app.c -o app 2>/dev/null ||
		gcc -O1 -g -Wl,--build-id app.c -o app
	for event in mem_time_event memory_event; do
		for offset in 6 8; do
			{
				$event
				echo "mmap path=$PWD/app start=0x10000000 size=0x100000 build_id=$(build_id app)"
				for _ in 1 2; do
					echo "sample exact=1 ip=$((0x10000000 + $(offset_of app wide))) addr=0x5000 data_src=4"
					echo "sample exact=1 ip=$((0x10000000 + $(offset_of app narrow))) addr=0x500$offset tid=2" \
						"data_src=$((2 | SOURCE_BITS['hitm']))"
				done
			} | recording
			xperf c2c report --json | jq -c '.lines[] | [.sharing, .accesses[].width, .accesses[0].typeoff]'
		done >verdicts
		assert_equal "$(<verdicts)" \
			$'["true",8,2,"struct both +0 (whole)"]\n["false",8,2,"struct both +0 (whole)"]'
	done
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

@test "-g lists the callers of each line's contended accesses" {
	{
		echo event name=accesses type=4 fields=+addr,data_src,weight_struct,callchain
		functions reader often seldom
		access 0 'load hit L3 hitm' addr=0x5008 callchain=kernel,0xffffffff00001010,0xffffffff00001110 repeat=2
		access 0 'load hit L3 hitm' addr=0x5008 callchain=kernel,0xffffffff00001010,0xffffffff00001120
		access 0 'load hit L3 hitm' addr=0x5008 callchain=kernel,0xffffffff00001010,0xffffffff00001210
		access 0 'load hit L1' addr=0x5008 callchain=kernel,0xffffffff00001010,0xffffffff00001210 repeat=9
	} | recording
	assert_equal "$(xperf c2c report --json | jq -c '.lines[0].chains | map([.offset, .records, .chain])')" \
		'[[8,3,"reader <- often"],[8,1,"reader <- seldom"]]'
	run -0 xperf c2c report --stdio --call-graph 30
	assert_matches "$output" '0x08 +75.00% +reader <- often.*1 lighter chains are left out'
	assert_lacks "$(xperf c2c report --call-graph none)" often
	sharing
	run -1 xperf c2c report -g
	assert_contains "$output" 'call chain'
}
