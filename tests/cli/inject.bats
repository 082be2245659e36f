#!/usr/bin/env bats
# xperf inject, with perf as the reader of what it writes.

load common
load names

# samples TOOL FILE: all that tells one sample from another.
samples() {
	"$1" script -i "$2" -F comm,pid,tid,time,period,event,ip,sym,dso --ns --no-inline
}

# perf_record OPTION...: without build-ids.
perf_record() {
	perf record -q --no-bpf-event -B -N -e cpu-clock:u "$@"
}

id_of() {
	xperf buildid-list -i "$1"
}

@test "a file goes to a pipe and back, and both tools read the same samples at each step" {
	require_perf
	xperf record -q -z -e '{cpu-clock,faults}:u' -f /proc/meminfo,key=MemFree,name=free \
		-o first.data "$WORKLOADS/split" 100
	xperf inject -i first.data >pipe.data
	xperf inject -o back.data <pipe.data
	assert_between "$(samples xperf first.data | wc -l)" 200 100000
	for copy in pipe.data back.data; do
		assert_equal "$(samples xperf $copy)" "$(samples xperf first.data)"
		assert_equal "$(samples perf $copy)" "$(samples perf first.data)"
		assert_equal "$(xperf script -i $copy --json --show-files 2>&1)" \
			"$(xperf script -i first.data --json --show-files 2>&1)"
	done
	assert_contains "$(xperf report -i first.data --stats)" COMPRESSED
	assert_lacks "$(xperf report -i back.data --stats)" COMPRESSED
	# Nothing piles up in a copy of a copy.
	xperf inject -i back.data -o again.data
	cmp back.data again.data
}

@test "a copy of perf's file keeps its header, and one of a directory its samples" {
	require_perf
	perf record -q --no-bpf-event -N -z -e cpu-clock:u -o first.data "$WORKLOADS/split" 50
	xperf inject -i first.data -o copy.data
	for file in first copy; do
		perf report -i $file.data --header-only -I |
			grep -vE 'data (offset|size)|feat offset|ompressed|missing features|0\.000+( ms)?$' >$file.header
	done
	diff first.header copy.header
	perf_record --threads=cpu -o directory "$WORKLOADS/fault_threads" 2000 4
	xperf inject -B -i directory -o joined.data
	assert_equal "$(samples perf joined.data | sort)" "$(samples perf directory | sort)"
}

@test "every recording of the corpus that can be copied gives the same report" {
	require_corpus
	for file in "$CORPUS"/recordings/*/*; do
		xperf evlist -f -i "$file" &>/dev/null || continue
		if ! xperf inject -f -i "$file" -o copy.data 2>error; then
			assert_matches "$(<error)" 'hardware trace|holds counts'
			continue
		fi
		rows=(report -f --json -s 'comm,dso' -g none)
		assert_equal "$(xperf "${rows[@]}" -i copy.data 2>/dev/null | jq -c '[.events[] | {name, rows}]')" \
			"$(xperf "${rows[@]}" -i "$file" 2>/dev/null | jq -c '[.events[] | {name, rows}]')"
		echo "$file" >>copied
	done
	assert_between "$(wc -l <copied)" 10 1000
}

@test "-b lists what was hit, --buildid-all what was mapped, and perf then finds a moved program" {
	require_perf
	echo 'int unused(void) { return 0; }' | cc -shared -nostdlib -Wl,--build-id -o idle.so -x c -
	build_spinner app spinning -Wl,--no-as-needed "$PWD/idle.so"
	perf_record -o - ./app 100 >pipe.data
	xperf inject -b -i pipe.data -o hit.data
	xperf inject --buildid-all -i pipe.data -o all.data
	assert_contains "$(perf buildid-list -i hit.data)" "$(id_of app) $PWD/app"
	assert_lacks "$(perf buildid-list -i hit.data)" idle.so
	assert_contains "$(perf buildid-list -i all.data)" "$(id_of idle.so) $PWD/idle.so"

	for form in -b -B --mmap2-buildid-all; do
		xperf inject $form -i pipe.data >"piped$form"
	done
	xperf buildid-cache -a app
	rm app
	assert_lacks "$(perf report -i pipe.data --stdio 2>&1)" spinning
	for file in hit.data piped-*; do
		assert_contains "$(perf report -i "$file" --stdio)" spinning
		assert_contains "$(xperf report -i "$file" --stdio)" spinning
	done
}

@test "a program that was rebuilt gets no id, unless the user knows it" {
	require_perf
	build_spinner app spinning
	perf_record ./app 50
	recorded=$(id_of app)
	mv app former
	build_spinner app other
	for form in -b -B; do
		run -0 xperf inject $form -i perf.data -o copy.data
		assert_contains "$output" "no build-id was added: $PWD/app is not what was recorded"
		assert_lacks "$(xperf buildid-list -i copy.data)" /app
	done
	xperf inject -b --known-build-ids "$recorded $PWD/app" -i perf.data -o copy.data
	assert_contains "$(perf buildid-list -i copy.data)" "$recorded $PWD/app"
	run -1 xperf inject --known-build-ids "xyz /app" -i perf.data -o copy.data
	assert_contains "$output" "'xyz /app' is not a build-id and a path"
}

# counts TOOL FILE: the samples of each generated function.
counts() {
	"$1" script -i "$2" -F ip,sym | awk '$2 ~ /^(first|second|apart)$/ { print $2 }' | sort | uniq -c
}

@test "--jit gives perf the names of code that is replaced, moved and protected again" {
	require_perf
	for recorder in xperf perf; do
		pid=$($recorder record -q --no-bpf-event -N -k mono -o perf.data -e cpu-clock:u "$WORKLOADS/jit" dump)
		expected=$(counts xperf perf.data)
		assert_equal "$(wc -l <<<"$expected")" 3
		assert_empty "$(counts perf perf.data)"
		xperf inject --jit -i perf.data -o jit.data
		xperf inject --jit -i - <perf.data >jit-pipe.data
		assert_equal "$(echo jitted-"$pid"-*)" "jitted-$pid-1.so jitted-$pid-2.so jitted-$pid-3.so"
		rm "jit-$pid.dump"
		for file in jit.data jit-pipe.data; do
			assert_equal "$(counts perf $file 2>&1)" "$expected"
			assert_equal "$(counts xperf $file 2>&1)" "$expected"
		done
	done
}

@test "--jit keeps the code and its source lines" {
	require_perf
	require_command addr2line
	pid=$(xperf record -q -e cpu-clock:u "$WORKLOADS/jit" dump)
	xperf inject --jit -i perf.data -o jit.data
	assert_empty "$(readelf -aw "jitted-$pid-2.so" 2>&1 >/dev/null)"
	assert_equal "$(addr2line -f -e "jitted-$pid-2.so" 0x80 0x84 | xargs)" \
		"second /second.js:300 second /second.js:7"
	assert_matches "$(xperf report -i jit.data -s sym,srcline --stdio)" 'second +second.js:(300|7)'
	assert_matches "$(perf script -i jit.data -F ip,sym,srcline)" 'second.js:(300|7)'
	assert_contains "$(xperf annotate -i jit.data --stdio second)" ret
}

@test "--jit lets perf name and unwind what node compiles" {
	require_perf_call_graphs
	require_command node
	cat >hot.js <<-'END'
		function spin(n) { let x = 1; for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003; return x; }
		for (let k = 0; k < 300; k++) spin(200000);
	END
	xperf record -q -e cpu-clock:u -F 999 --call-graph dwarf,1024 node --perf-prof --perf-prof-unwinding-info hot.js
	xperf inject --jit -i perf.data -o jit.data
	expected=$(xperf script -G -F ip,sym | grep -c 'spin ')
	assert_between "$expected" 50 100000
	assert_equal "$(perf script -i jit.data -G -F ip,sym | grep -c 'spin ')" "$expected"
	file=$(perf script -i jit.data -G -F ip,sym,dso | grep -oP '\*spin .*\(\K[^)]+' | tail -n 1)
	assert_matches "$(readelf -wf "$file")" 'FDE .* pc=0+80\.\.'
	assert_contains "$(perf script -i jit.data --no-inline -F ip,sym | grep -A3 '\*spin ')" Trampoline
}

@test "--jit says what it cannot use" {
	require_perf_events
	xperf record -q -e cpu-clock:u "$WORKLOADS/jit" counter
	run -1 xperf inject --jit -i perf.data -o jit.data
	assert_contains "$output" "unset JITDUMP_USE_ARCH_TIMESTAMP"
	[[ ! -e jit.data ]]
	xperf record -q -k boottime -e cpu-clock:u "$WORKLOADS/jit" dump
	run -1 xperf inject --jit -i perf.data -o jit.data
	assert_contains "$output" "-k monotonic"
	rm jit-*.dump
	run -0 xperf inject --jit -i perf.data -o jit.data
	assert_contains "$output" "a jitdump is left out"
}

@test "--jit survives a dump in which any one byte is wrong" {
	require_perf_events
	dump=jit-$(xperf record -q -e cpu-clock:u -F 100 "$WORKLOADS/jit" dump).dump
	cp "$dump" whole
	# The header, and the first function with its lines.
	for offset in $(seq 0 200); do
		cp whole "$dump"
		printf '\377' | dd of="$dump" bs=1 seek="$offset" conv=notrunc status=none
		xperf inject --jit -i perf.data -o /dev/null 2>>notices || (($? == 1))
	done
	assert_contains "$(<notices)" "has damaged source lines for 1 of its functions"
	assert_contains "$(<notices)" "is damaged: the code after that is left out"
}

@test "no input is lost, and the copy of a cut recording says so" {
	printf 'event name=cycles type=0\nsample ip=0x1000 repeat=9\nround\nkill\n' | "$TOOLS/mkrecording" cut.data
	cp cut.data cut.data.old
	run -1 xperf inject -i cut.data.old -o cut.data
	assert_contains "$output" "would overwrite the input"
	cp "$WORKLOADS/split" program
	run -1 xperf inject -i cut.data -o program
	assert_contains "$output" "it is a binary"
	run -0 xperf inject -i cut.data -o cut.data
	assert_contains "$output" incomplete
	run -0 xperf report -i cut.data --stdio
	assert_contains "$output" "a copy of an incomplete recording"
}
