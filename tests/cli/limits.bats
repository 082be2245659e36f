#!/usr/bin/env bats
# What Documentation/limits.md promises of input that is huge, contrived or names special files.
# shellcheck disable=SC2030,SC2031  # each test is a process

load common
load report
load sysfs

# Without their limits, these inputs take minutes or gigabytes.
bounded() {
	(ulimit -t 20 && exec timeout 150 "$XPERF" "$@")
}

# copies COUNT LINE
copies() {
	head -n "$1" <(yes "$2")
}

# pipe_recording PYTHON_EXPRESSION: perf.data in the pipe format, with one event and then those bytes.
pipe_recording() {
	python3 - "$1" >perf.data <<-'END'
		import struct, subprocess, sys
		def record(kind, body=b''):
		    return struct.pack('=IHH', kind, 0, 8 + len(body)) + body
		def event(id):
		    return record(64, struct.pack('=IIQQQ32xQ', 1, 64, 0, 1, 0x10001, id))
		def compressed(records):
		    return record(81, subprocess.check_output('zstd', input=records))
		sys.stdout.buffer.write(b'PERFILE2' + struct.pack('=Q', 16) + event(1) + eval(sys.argv[1]))
	END
}

@test "too many events are refused in a file, and end a pipe" {
	pipe_recording 'b"".join(event(2 + i) for i in range(16384))'
	run -0 bounded report --stats
	assert_contains "$output" 'it has more than 16384 events'
	copies 16385 'event name=e' | recording
	run -1 bounded evlist
	assert_contains "$output" 'perf.data has more than 16384 events'
}

@test "compressed records that are no samples may not expand without end" {
	require_command zstd
	pipe_recording 'compressed(record(3, bytes(32760)) * 1000) * 1000'
	run -0 bounded report
	assert_contains "$output" 'expands more than 200-fold'
	pipe_recording 'compressed(record(9, struct.pack("=QQ32744x", 1, 1)) * 1000) * 2'
	assert_equal "$(bounded report --json | jq -c '[.complete, .events[0].samples]')" '[true,2000]'
}

@test "nodes cannot each claim every CPU" {
	pipe_recording 'record(64, struct.pack("=IIQQQ32xQ", 1, 64, 0, 1, 0x18009, 2)) + record(80,
		struct.pack("=QI", 14, 2000) + struct.pack("=IQQI8s", 0, 0, 0, 8, b"0-65535") * 2000)'
	run -0 bounded c2c report
	assert_contains "$output" 'nodes have more than 65536 CPUs'
}

@test "mappings that each cover thousands of others, and an address with thousands of names" {
	mkdir tmp
	seq 60000 | awk '{ printf "1000 %x name%d\n", $1, $1 }' >tmp/perf-1.map
	{
		echo 'event name=e'
		seq 20000 | awk '{ print "mmap path=/small build_id=0123456789abcdef size=8 start=" 4096 + 16 * $1 }'
		echo 'sample ip=4112'
		copies 20000 'mmap path=//anon start=4096 size=0x100000'
		echo 'sample ip=4112 repeat=2'
		echo "sample ip=$((4096 + 59999)) repeat=3"
	} | recording
	run -0 bounded report --symfs . -q -t : -F samples,dso,sym
	assert_matches "$output" '3:.JIT. tid 1:... name60000.2:.JIT. tid 1:... .ambiguous. name[^:]* \| \.\.\..1:small:'
}

@test "notices end after five thousand" {
	{
		echo 'event name=e'
		seq 5100 | awk '{ print "mmap start=4096 size=8 path=/jit-" $1 ".dump" }'
		echo 'sample ip=1'
	} | recording
	bounded report --symfs . >/dev/null 2>notices
	assert_matches "$(<notices)" '\(and 4999 more like this: .*note: notices after the first 5000 are left out$'
}

@test "no file that a recording names is opened if it is a FIFO" {
	mkdir tmp
	mkfifo program jit-1.dump tmp/perf-1.map module.ko packed.ko.xz vmlinux
	recording <<-END
		event name=e fields=+callchain
		build_id path=/program id=00112233445566778899
		mmap path=/program start=0x1000 size=0x1000
		mmap path=//anon start=0x2000 size=0x1000
		mmap path=/jit-1.dump start=0x3000 size=0x1000
		mmap path=/module.ko start=0x4000 size=0x1000 kernel=1 build_id=00112233445566778890
		mmap path=/packed.ko.xz start=0x5000 size=0x1000 kernel=1 build_id=00112233445566778891
		mmap path=/vmlinux start=0x6000 size=0x1000 kernel=1 build_id=00112233445566778892
		sample ip=0x1010 callchain=user,0x1010 repeat=3 ip_step=0x1000
		sample ip=0x4010 kernel=1 repeat=3 ip_step=0x1000
	END
	run -0 bounded report --symfs . -s dso,sym,srcline
	for name in program jit-1.dump tmp/perf-1.map; do
		assert_contains "$output" "./$name is not a regular file"
	done
	run bounded annotate --symfs .
	((status <= 1))
	run -0 bounded buildid-list --files --symfs .

	mkdir threads && mv perf.data threads/data && mkfifo threads/data.0
	run -1 bounded report -i threads
	assert_contains "$output" 'threads/data.0 is not a regular file'
}

@test "nor is a FIFO that a binary names as its split DWARF" {
	local offset
	echo 'int main(void) { return 0; }' >split.c
	cc -g -gsplit-dwarf -pie -fPIE split.c -o program
	for name in ./*.dwo; do rm "$name" && mkfifo "$name"; done
	offset=0x$(nm program | awk '$3 == "main" { print $1 }')
	recording <<-END
		event name=e
		mmap path=$PWD/program start=0 size=0x100000
		sample ip=$offset
	END
	assert_contains "$(bounded report --symfs / -s srcline)" split.c:1
}

@test "too many metrics, and tables with costly patterns, deep nesting or one name many times" {
	use_sysfs skylake
	export XPERF_EVENTS_PATH=tables XDG_DATA_DIRS=$PWD
	seq 10001 | jq -s 'map({MetricName: "m\(.)", MetricExpr: "1"})' >many.json
	run -125 bounded stat --dry-run --metrics-file many.json -M all
	assert_contains "$output" 'more than 10000 metrics'

	mkdir -p tables/model
	printf '%s,v1,model,core\n' 'G{999}{999}{999}-6-5E' 'G++++++++++++++++++++++++++++++-6-5E' \
		GenuineIntel-6-5E >tables/mapfile.csv
	{ echo '[' && copies 200000 '{"EventName": "same"},' && echo '{}]'; } >tables/model/same.json
	printf %s '[{"EventName": "a.b", "EventCode": "1"}, {"EventName": "a.b", "Compat": "(a*)\\1"}]' >tables/model/a.json
	printf '[%.0s' {1..65} >tables/model/deep.json && printf ']%.0s' {1..65} >>tables/model/deep.json
	run -0 bounded stat --dry-run -e a.b
	assert_matches "$output" "mapfile.csv: the pattern 'G.999.*has a count.*more than 6 of"
	assert_contains "$output" 'a Compat matches nothing'
	assert_contains "$output" 'deep.json:1: bad JSON: nested more than 64 deep'
}

@test "what was read ahead of a refusal is released, also where chains are deferred" {
	printf '%s\n' 'event name=e fields=+callchain defer=1' 'sample ip=1' | recording --pipe
	run -1 xperf report --time 10%-90% --event other
	assert_equal "$output" $'xperf: the recording has no event \'other\'\n  hint: it has e'
}

@test "a small recording is reported in a small address space" {
	! grep -qa '__[at]san_init' "$XPERF" || skip "a sanitizer reserves terabytes"
	# Enough binaries to start every thread that loads them.
	{
		echo 'event name=cycles'
		for i in {1..8}; do
			cp "$WORKLOADS/split" "copy$i"
			echo "mmap path=$PWD/copy$i start=0x${i}00000 size=0x10000"
			echo "sample ip=0x${i}01100 repeat=60"
		done
	} | recording
	for command in 'report --stdio' 'report --stdio -s dso,srcline' script; do
		# shellcheck disable=SC2086  # a command and its options
		xperf $command >unlimited
		assert_contains "$(<unlimited)" copy8
		# shellcheck disable=SC2086
		(ulimit -v 120000 && exec "$XPERF" $command) >limited
		cmp unlimited limited
	done
}
