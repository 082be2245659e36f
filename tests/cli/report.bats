#!/usr/bin/env bats
# xperf report: columns, filters and outputs.

load common
load report

two_programs() {
	recording <<-EOF
		event name=cycles
		comm name=make pid=1
		mmap pid=1 path=/missing/make start=0x1000 size=0x1000
		mmap pid=1 path=/missing/libc.so start=0x8000 size=0x1000 offset=0x4000
		fork pid=2 ppid=1
		comm name=cc pid=2
		fork pid=2 tid=3 ppid=2 ptid=2
		$(functions schedule)
		sample pid=1 ip=0x1010 period=10 repeat=5
		sample pid=2 ip=0x8020 period=30 cpu=1
		sample pid=2 tid=3 ip=$(at 0) kernel=1 period=10 repeat=2 cpu=1
	EOF
}

@test "the default table has perf's layout" {
	two_programs
	assert_equal "$(table)" "$(
		cat <<-'EOF'
			# Overhead  Command  Shared Object  Symbol
			# ........  .......  .............  ......................
			    50.00%  make     make           [.] 0x0000000000000010
			    30.00%  cc       libc.so        [.] 0x0000000000004020
			    20.00%  cc       schedule       [k] schedule
		EOF
	)"
	run -0 xperf report
	assert_contains "$output" "# Samples: 8 of event 'cycles'"
	assert_contains "$output" "# Quality: 75.00% unnamed"
	assert_matches "$output" "62.5% of the samples have no name: .*/missing/make"
}

@test "each sort key splits the rows" {
	two_programs
	assert_equal "$(rows comm,period)" "cc:50 make:50"
	assert_equal "$(rows pid,sample)" '"1:make":5 "2:cc":3'
	assert_equal "$(rows tid,sample)" '"1:make":5 "2:cc":1 "3:cc":2'
	assert_equal "$(rows cpu,overhead)" "0:50.00% 1:50.00%"
	assert_equal "$(rows dso,overhead_sys,overhead_us --comms cc)" \
		"libc.so:0.00%:30.00% schedule:20.00%:0.00%"
	assert_equal "$(rows time,sample --time-quantum 10us)" "0.000010:6 0.000000:2"
}

@test "-s and -F combine as in perf, and a measure in -s ranks the rows" {
	two_programs
	assert_matches "$(table -n -s dso)" '^# Overhead +Samples  Shared Object'$'\n'
	assert_matches "$(table -F +period -s +cpu)" '^# Overhead +Period  Command .* Symbol +CPU'$'\n'
	assert_matches "$(table -F per,DSO -s comm)" '^# +Period  Shared Object  Command'$'\n'
	assert_equal "$(rows dso -s sample)" "make:5 schedule:2 libc.so:1"
	assert_equal "$(rows overhead)" "100.00%"
}

@test "filters keep shares of the whole event, unless asked otherwise" {
	two_programs
	assert_equal "$(rows overhead,dso --comms cc)" "30.00%:libc.so 20.00%:schedule"
	assert_equal "$(rows overhead,dso --comms cc --percentage relative)" "60.00%:libc.so 40.00%:schedule"
	assert_equal "$(rows overhead,dso -C 1)" "60.00%:libc.so 40.00%:schedule"
	assert_equal "$(rows overhead,comm --dsos /missing/libc.so,make)" "50.00%:make 30.00%:cc"
	assert_equal "$(rows overhead,comm --symbols schedule)" "20.00%:cc"
	assert_equal "$(rows overhead,comm sched)" "20.00%:cc"
	assert_equal "$(rows overhead,comm --pid 2)" "50.00%:cc"
	assert_equal "$(rows overhead,comm --tid 1,3)" "50.00%:make 20.00%:cc"
	assert_equal "$(rows overhead,comm -U)" "100.00%:cc"
	assert_equal "$(rows dso --percent-limit 30)" "make libc.so"
	printf '\xef\xbb\xbfmake\r\n libc.so \r\n' >names
	assert_equal "$(rows sample --dsos file://names)" 6
}

@test "a column that a filter leaves with one name becomes a comment" {
	two_programs
	run -0 xperf report --comms cc
	assert_contains "$output" "# comm: cc"
	assert_contains "$output" "# Overhead  Shared Object"
	run -0 xperf report --comms nobody
	assert_contains "$output" "no sample passes the filters"
}

@test "JSON has every event, and the keys as they were typed" {
	recording <<-EOF
		event name=idle
		event name=busy
		comm name=a pid=7
		$(functions f)
		sample event=1 pid=7 ip=$(at 0) kernel=1 period=5 repeat=2
		lost count=3
	EOF
	assert_equal "$(xperf report --json -s pid,symbol | jq -c 'del(.quality) | (.. | numbers) += 0')" \
		'{"complete":true,"lost":3,"events":[{"name":"idle","samples":0,"period":0,"rows":[]},{"name":"busy","samples":2,"period":10,"rows":[{"overhead":100,"samples":2,"period":10,"pid":7,"symbol":"f"}]}],"files":[]}'
	assert_lacks "$(xperf report)" idle
	assert_contains "$(xperf report --no-skip-empty)" idle
	assert_equal "$(xperf report --json --event idle | jq -c '[.events[].name]')" '["idle"]'
}

@test "losses that a recorder restates are counted once" {
	recording <<-EOF
		event name=e
		sample ip=1 repeat=90
		lost count=8
		lost count=2 samples=1
		throttle
		lost count=8 samples=1 time=0
	EOF
	run -0 xperf report -s comm
	assert_contains "$output" "# Total Lost Samples: 10"
	assert_contains "$output" "# Quality: 10.00% lost, 1 throttlings"
}

@test "throttling is said to skew a group's metrics on the kernels that let its members count on" {
	while read -r release fields expectation; do
		recording <<-EOF
			event name=cycles fields=+$fields
			event name=instructions fields=+$fields
			group leader=0 size=2
			machine release=$release
			sample ip=1 $([[ $fields != read ]] || echo read=10,20)
			throttle
		EOF
		run -0 xperf report -i perf.data -s comm
		assert_contains "$output" "paused sampling 1 times"
		"$expectation" "$output" "are skewed"
	done <<-EOF
		5.4.0-150-generic read assert_contains
		6.8.0 read assert_contains
		6.16.0-rc2 read assert_lacks
		7.0.1 read assert_lacks
		6.8.0 addr assert_lacks
	EOF
}

@test "names stay text in every output" {
	recording <<-EOF
		event name="\x1b[31m"
		comm name="a,\x22b\x0a\xff"
		$(functions 'map<a, b>::\x1b[2J')
		sample ip=$(at 0) kernel=1
	EOF
	run -0 xperf report
	assert_lacks "$output" $'\e'
	assert_contains "$output" 'a,"b\x0a\xff'
	xperf report -q -t , -F comm,sym | python3 -c '
import csv, sys
assert next(csv.reader(sys.stdin, strict=True)) == ["a,\"b\n\\xff", "[k] map<a, b>::\\x1b[2J"]'
	assert_equal "$(xperf report --json | jq -r '.events[0].rows[0].sym')" $'map<a, b>::\e[2J'
	assert_equal "$(rows sample -S $'other,map<a, b>::\e[2J')" 1
}

@test "columns line up with wide characters, and cut text says so" {
	recording <<-EOF
		event name=e
		comm name="日本語の名前"
		$(functions a_long_function_name)
		sample ip=$(at 0) kernel=1
	EOF
	assert_equal "$(table -s comm,sym -w 0,0,12)" "$(
		cat <<-'EOF'
			# Overhead  Command       Symbol
			# ........  ............  ............
			   100.00%  日本語の名前  [k] a_lon...
		EOF
	)"
}

@test "each level of a hierarchy is the sum of those under it" {
	two_programs
	assert_equal "$(table -H -s comm,dso)" "$(
		cat <<-'EOF'
			# Overhead  Command / Shared Object
			# ........  .......................
			    50.00%  cc
			    30.00%     libc.so
			    20.00%     schedule
			    50.00%  make
			    50.00%     make
		EOF
	)"
	assert_equal "$(rows period,comm,cpu -H)" "50:cc: 50:cc:1 50:make: 50:make:0"
	assert_equal "$(xperf report --json -H -s comm,dso | jq -c '.events[0].rows[0] | [.period, .rows[].period]')" "[50,30,20]"
}

@test "a sampled group counts each member's changes, and --group shows them side by side" {
	recording <<-EOF
		event name=cycles fields=+read
		event name=faults fields=+read
		group leader=0 size=2
		$(functions f g)
		sample ip=$(at 0) kernel=1 read=100,0
		sample ip=$(at 1) kernel=1 read=400,8
		sample ip=$(at 0) kernel=1 read=500,8
	EOF
	assert_equal "$(rows sym,sample,period)" "g:1:300 f:2:200 g:1:8"
	assert_equal "$(table --group -s sym)" "$(
		cat <<-'EOF'
			# --- Overhead ---
			#   cycles  faults  Symbol
			# ................  ......
			    60.00% 100.00%  [k] g
			    40.00%   0.00%  [k] f
		EOF
	)"
}

@test "what was not recorded is said, and cannot be filtered on" {
	recording <<-EOF
		event name=e fields=ip,tid,time
		sample ip=1
	EOF
	run -0 xperf report -s cpu
	assert_matches "$output" 'do not hold their CPU; record with --sample-cpu.*100.00% +-'
	run -1 xperf report -C 0
	assert_contains "$output" "record with --sample-cpu"
}

@test "mistakes name their remedy" {
	two_programs
	run -1 xperf report -s symbl
	assert_contains "$output" "did you mean 'symbol'?"
	run -1 xperf report perf.data
	assert_contains "$output" "name the recording with -i"
	run -1 xperf report --pid make
	assert_contains "$output" "--comms"
	run -1 xperf report --event faults
	assert_contains "$output" "it has cycles"
	run -1 xperf reprot
	assert_contains "$output" "did you mean 'report'?"
}

@test "--stats and --header-only replace the profile wherever --stdio stands, and are text only" {
	two_programs
	for view in --stats --header-only; do
		run -0 xperf report "$view" --stdio
		assert_equal "$output" "$(xperf report --stdio "$view")"
		assert_lacks "$output" Overhead
		run -1 xperf report "$view" --json
		assert_contains "$output" "$view prints text only"
	done
}

@test "a full disk is a failure" {
	two_programs
	status=0
	xperf report >/dev/full 2>errors || status=$?
	assert_equal "$status" 1
	assert_contains "$(<errors)" "cannot write to standard output"
}

@test "on a terminal, text goes through the pager and fits the width" {
	two_programs
	on_terminal() {
		python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' sh -c "stty cols 50; $1" </dev/null
	}
	run -0 on_terminal "PAGER='sed s/^/paged:/' '$XPERF' report --stdio"
	assert_contains "$output" "paged:    50.00%  make     make           [.] 0x00000..."
	assert_contains "$output" "paged:xperf: note:"
	run -0 on_terminal "PAGER='sed s/^/paged:/' '$XPERF' --no-pager report --stdio"
	assert_contains "$output" "50.00%"
	assert_lacks "$output" "paged:"
}

@test "every total of the corpus matches" {
	require_corpus
	cut -f 1 "$CORPUS/expected-totals.tsv" | sed 1d | uniq | while read -r file; do
		xperf report --json -f -i "$CORPUS/$file" 2>/dev/null | jq -r --arg file "$file" '
			.events | to_entries[] | select(.value.samples > 0) |
			if ([.value.rows[].period] | add) != .value.period then error("rows do not add up") else . end |
			[$file, .key, .value.samples, .value.period] | @tsv'
	done >totals
	diff <(sed 1d "$CORPUS/expected-totals.tsv") totals
}

@test "xperf reads perf's recording of real programs as perf does" {
	require_perf
	perf record -q -N --no-bpf-event -e cpu-clock -- \
		sh -c "'$WORKLOADS/split' 500; ls -lR /usr/include >/dev/null"
	for reporter in perf xperf; do
		"$reporter" report --stdio -q -t ';' -F sample,comm,dso | tr -d ' ' | sed '/^$/d' | sort >"$reporter.rows"
	done
	assert_contains "$(<xperf.rows)" ";split;split"
	diff perf.rows xperf.rows
	for expected in sixty:60 thirty:30 ten:10; do
		share=$(rows overhead,sym --dsos split --percentage relative | grep -oE "[0-9.]+%:${expected%:*}")
		assert_between "${share%\%*}" $((${expected#*:} - 3)) $((${expected#*:} + 3))
	done
}
