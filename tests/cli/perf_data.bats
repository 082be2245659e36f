#!/usr/bin/env bats
# Reading and writing perf.data, and `xperf evlist`.

load common

# build [OPTION...] FILE: two grouped events with 3 and 2 samples.
build() {
	"$TOOLS/mkrecording" "$@" <<-EOF
		machine host=1
		event name=cpu-clock freq=99
		event name=page-faults:u config=2 period=5
		group leader=0 size=2
		build_id path=/app id=00112233445566778899aabbccddeeff00112233
		mmap kernel=1 legacy=1 path=[kernel.kallsyms]_text start=0xffffffff81000000 size=0x1000 offset=0xffffffff81000000
		comm name=app
		mmap path=/app start=0x1000 size=0x1000
		sample ip=0x1010 period=10 repeat=3
		round
		sample event=1 ip=0x1020 repeat=2
		${LAST_LINE-}
	EOF
}

TOTALS=$'0\t3\t30\tcpu-clock\n1\t2\t10\tpage-faults:u'

totals() {
	"$TOOLS/recording_totals" "$@"
}

# many COUNT [OPTION...] FILE: samples of 4 KB, without a round marker.
many() {
	local count=$1
	shift
	printf 'event name=e fields=+raw\nsample ip=1 raw=%08192d repeat=%d\n' 0 "$count" |
		"$TOOLS/mkrecording" "$@"
}

@test "evlist shows names, rates, groups and attributes" {
	build perf.data
	assert_equal "$(xperf evlist </dev/null)" $'cpu-clock\npage-faults:u'
	assert_equal "$(xperf evlist -F -i perf.data)" $'cpu-clock: sample_freq=99\npage-faults:u: sample_period=5'
	assert_equal "$(xperf evlist -g -i perf.data)" '{cpu-clock,page-faults:u}'
	assert_contains "$(xperf evlist -v -i perf.data)" 'page-faults:u: type: 1, size: 128, config: 0x2,'
}

@test "evlist takes a recording from a pipe, and perf.data if the pipe is empty" {
	assert_equal "$(build - | xperf evlist -g)" '{cpu-clock,page-faults:u}'
	build perf.data
	assert_equal "$(true | xperf evlist -g)" '{cpu-clock,page-faults:u}'
}

@test "evlist -v agrees with perf on perf's own recording" {
	require_perf_call_graphs
	perf record -q --no-bpf-event -N -e '{cpu-clock,page-faults}:uS' -g -o p.data true
	local ours
	ours=$(xperf evlist -v -i p.data)
	assert_contains "$ours" 'READ|CALLCHAIN'
	assert_equal "$(xperf evlist -i p.data)" "$(perf evlist -i p.data)"
	assert_equal "$(grep -o 'sample_type: [^,]*' <<<"$ours")" \
		"$(perf evlist -v -i p.data | grep -o 'sample_type: [^,]*')"
}

@test "control characters in an event's name are escaped" {
	printf '%s\n' 'event name=a\x1b[2Jb' | "$TOOLS/mkrecording" p.data
	assert_equal "$(xperf evlist -i p.data)" 'a\x1b[2Jb'
}

@test "what is no recording is refused by name" {
	run -1 xperf evlist </dev/null
	assert_contains "$output" 'xperf record'
	local -A expected=([hello]='not a perf.data' [PERFFILE]='first perf.data format'
		[2ELIFREP]='big-endian' [PERFILE2]='cut short' [BZh9]='bzcat')
	for start in hello PERFFILE 2ELIFREP PERFILE2 BZh9; do
		printf %s "$start" >bad
		run -1 xperf evlist -i bad
		assert_contains "$output" "${expected[$start]}"
	done
	run -1 xperf evlist -i /dev/null
	assert_contains "$output" 'is empty'
	run -1 xperf evlist -i .
	assert_contains "$output" 'is a directory'
}

@test "another user's file needs -f" {
	require_root
	build p.data
	chown 12345 p.data
	run -1 xperf evlist -i p.data
	assert_contains "$output" 'with -f'
	run -0 xperf evlist -f -i p.data
}

@test "every form reads the same by name, by redirection and through a pipe" {
	for form in '' -z --pipe '--pipe -z'; do
		# shellcheck disable=SC2086
		build $form p.data
		assert_equal "$(totals p.data 2>&1)" "$TOTALS"
		assert_equal "$(totals - <p.data 2>&1)" "$TOTALS"
		assert_equal "$(dd if=p.data bs=61 status=none | totals - 2>&1)" "$TOTALS"
	done
}

@test "perf reads every form without complaint" {
	require_perf
	for form in '' -z --pipe '--pipe -z'; do
		# shellcheck disable=SC2086
		build $form p.data
		run -0 --separate-stderr perf script -i p.data -F comm,period,event,ip,dso
		assert_empty "${stderr-}"
		assert_equal "$(grep -c 'app  *10  *cpu-clock: .*1010 (/app)' <<<"$output")" 3
		assert_equal "$(grep -c 'app  *5  *page-faults:u: ' <<<"$output")" 2
	done
	build p.data
	run -0 --separate-stderr perf report -i p.data --header-only -I
	assert_empty "${stderr-}"
	assert_contains "$output" "# os release : $(uname -r)"
	assert_contains "$output" '# group: {cpu-clock,page-faults:u}'
	assert_contains "$(perf buildid-list -i p.data)" '00112233445566778899aabbccddeeff00112233 /app'
}

@test "a killed recording keeps its names and samples, and says that it is incomplete" {
	for form in -z --pipe ''; do
		# shellcheck disable=SC2086
		LAST_LINE='kill' build $form p.data
		run -0 --separate-stderr totals p.data
		assert_equal "$output" "$TOTALS"
		assert_contains "${stderr-}" 'did not finish'
	done
	require_perf
	assert_equal "$(perf script -i p.data -F event | grep -c page-faults:u)" 2
}

@test "a recording that perf did not finish is read to its end" {
	build p.data
	python3 - <<-EOF
		import struct
		data = bytearray(open("p.data", "rb").read())
		offset, size = struct.unpack_from("QQ", data, 40)
		struct.pack_into("Q", data, 48, 0)
		open("p.data", "wb").write(data[:offset + size].replace(b"xperfmsg", b"whatever"))
	EOF
	run -0 --separate-stderr totals p.data
	assert_equal "$output" "$TOTALS"
	assert_contains "${stderr-}" 'did not finish'
}

@test "unknown records are skipped and counted" {
	LAST_LINE=$'record type=40 words=1,2\nrecord type=200\nsample event=1 ip=1' build p.data
	run -0 totals p.data
	assert_contains "$output" $'1\t3\t15'
	assert_contains "$output" 'skipped 2 records of unknown type'
}

@test "a --threads directory of perf's reads as perf reads it" {
	require_perf
	for compress in '' -z; do
		rm -rf p.data
		perf record -q --no-bpf-event -N --threads $compress -e page-faults:u -c 1 -o p.data ls >/dev/null ||
			skip "this perf cannot record with --threads $compress"
		run -0 totals p.data
		assert_equal "$(cut -f2 <<<"$output")" "$(perf script -i p.data -F ip | wc -l)"
		assert_between "$(cut -f2 <<<"$output")" 10 100000
	done
	run -1 totals p.data/data
	assert_contains "$output" 'name its directory'
}

@test "holding every batch takes little memory" {
	many 10 small.data
	local base
	base=$(totals --hold small.data | sed -n 's/^peak_kb //p')
	many 25000 plain.data
	run -0 totals --hold plain.data
	assert_contains "$output" $'0\t25000\t25000'
	assert_between "${lines[1]#peak_kb }" 1 $((base + 30000))
	many 50000 -z packed.data
	run -0 totals --hold packed.data
	assert_contains "$output" $'0\t50000\t50000'
	assert_between "${lines[1]#peak_kb }" 1 $((base + 100000))
}

@test "a large file leaves memory as it is read, with or without a thread for its pages" {
	require_command /usr/bin/time
	local threads
	many 10 small.data
	many 25000 large.data
	/usr/bin/time -f %M -o base "$TOOLS/recording_totals" small.data >/dev/null
	for threads in 1 2; do
		run -0 env XPERF_THREADS=$threads /usr/bin/time -f %M -o peak "$TOOLS/recording_totals" large.data
		assert_contains "$output" $'0\t25000\t25000'
		assert_between "$(<peak)" 1 $(($(<base) + 30000))
	done
}

@test "rounds that are larger than what may stay in memory are not mapped ahead" {
	require_command /usr/bin/time
	local threads
	{
		echo 'event name=e fields=+raw'
		printf 'sample ip=1 raw=%08192d repeat=24000\nround\n' 0 0 0 0 0
	} | "$TOOLS/mkrecording" perf.data
	for threads in 1 2; do
		run -0 env XPERF_THREADS=$threads /usr/bin/time -f %M -o peak$threads "$XPERF" report -q -F samples
		assert_contains "$output" 120000
	done
	# 8 MiB behind the reader, as much ahead, and the steps that are under way.
	assert_between "$(<peak2)" 1 $(($(<peak1) + 24000))
}

@test "a file that shrinks while it is read ends as incomplete" {
	many 1000 p.data
	STOP_WHEN_HELD=1 "$TOOLS/recording_totals" --hold p.data >out 2>&1 3>&- &
	local pid=$!
	wait_until grep -q '^State:.*stopped' "/proc/$pid/status"
	truncate -s 2000000 p.data
	kill -CONT "$pid"
	wait "$pid"
	assert_contains "$(<out)" 'shrank'
	assert_between "$(awk '$4 == "e" { print $2 }' out)" 450 500
}

@test "the file is private and the previous one is kept" {
	echo previous >p.data
	umask 0
	build p.data
	assert_equal "$(stat -c %a p.data)" 600
	assert_equal "$(<p.data.old)" previous
	assert_equal "$(find . -type f | wc -l)" 2
}

@test "the user's own link is followed, and a device or FIFO is written in place" {
	mkdir elsewhere
	ln -s elsewhere/real.data link.data
	build link.data
	assert_equal "$(totals elsewhere/real.data)" "$TOTALS"
	assert_equal "$(build /dev/stdout | totals -)" "$TOTALS"
	run -1 build elsewhere
	assert_contains "$output" 'is a directory'
}

@test "another user's link is not followed" {
	require_root
	echo precious >victim
	ln -s victim p.data
	chown -h 12345 p.data
	run -1 build p.data
	assert_contains "$output" 'symbolic link that belongs to another user'
	assert_equal "$(<victim)" precious
}

@test "every total of the corpus matches" {
	require_corpus
	local file
	for file in $(tail -n +2 "$CORPUS/expected-totals.tsv" | cut -f1 | uniq); do
		totals "$CORPUS/$file" 2>>notices |
			awk -v file="$file" -F '\t' -v OFS='\t' '$2 { print file, $1, $2, $3 }'
	done | sort >got
	tail -n +2 "$CORPUS/expected-totals.tsv" | sort | diff - got
	assert_lacks "$(<notices)" 'could not be decoded'
	assert_lacks "$(<notices)" 'damage'
}

@test "dialects are read, or refused by name" {
	require_corpus
	local odd=$CORPUS/recordings-odd
	run -1 xperf evlist -f -i "$odd/piped.powerpc-bigendian.data"
	assert_contains "$output" 'big-endian'
	run -1 xperf evlist -f -i "$odd/v1-magic.data"
	assert_contains "$output" 'PERFFILE'
	run -0 xperf evlist -f -i "$odd/sharing-stat.data"
	assert_contains "$output" 'perf stat record'
	run -0 totals "$odd/perf_with_tracepoint_event.data"
	assert_contains "$output" 'sched:sched_switch'
	assert_lacks "$output" 'incomplete'
}

@test "the header shows the machine as perf does" {
	build -z p.data
	run -0 xperf report -i p.data --header-only
	assert_contains "$output" "# hostname : $(uname -n)"
	assert_contains "$output" '# group: {cpu-clock,page-faults:u}'
	assert_contains "$output" '# compressed : Zstd, level = 1'
	require_perf
	local shared='^# (hostname|os release|arch|nrcpus|cpudesc|cpuid|total memory)'
	perf record -q --no-bpf-event -N -e cpu-clock:u -o theirs.data true
	local theirs
	theirs=$(perf report -i theirs.data --header-only | grep -E "$shared")
	assert_equal "$(xperf report -i theirs.data --header-only | grep -E "$shared")" "$theirs"
	assert_equal "$(grep -E "$shared" <<<"$output")" "$theirs"
}

@test "record statistics are perf's" {
	LAST_LINE='lost samples=1 count=7 event=1' build p.data
	run -0 xperf report -i p.data --stats
	assert_matches "$output" 'page-faults:u stats:.* SAMPLE events: +2.* LOST_SAMPLES events: +7'
	require_perf
	assert_equal "$output" "$(perf report -i p.data --stats)"
}
