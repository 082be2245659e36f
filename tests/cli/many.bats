# Many recordings as one, on built recordings. record_long.bats has a real series.

load common
load report
load mem
load symbols
load damage

export TZ=UTC
NOON=1768392000 # 2026-01-14T12:00Z

# member FILE HOST BOOTED <SCRIPT: the functions 0 to 2 are a, b and c.
member() {
	"$TOOLS/mkrecording" "$1" <<-END
		event name=cpu-clock period=1000 fields=+callchain,cgroup
		machine hostname=$2 cpus=2 booted=$3
		comm name=app
		$(functions a b c)
		$(cat)
	END
}

# at_second SECOND INDEX [COUNT]
at_second() {
	echo "$(stack "${3:-1}" "$2") time=${1}000000000"
}

# The host `west` was booted an hour after `east`.
fleet() {
	{ stack 3 0 && stack 2 1 0; } | member 1.data east "$NOON"
	at_second 7200 1 4 | member 2.data east "$NOON"
	{ at_second 60 1 10 && stack 1 2 0; } | member 3.data west $((NOON + 3600))
}

merged() {
	rows "$@" --no-children -g none -i '[0-9]*.data'
}

# summed <JSON...: the samples and period of each event's rows, over all those reports and precisions.
summed() {
	jq -sS '[.[].events[] | (.name | sub(":(?<modifiers>.*)"; ":" + (.modifiers | gsub("[pP]"; ""))) | rtrimstr(":")) as $event | .rows[] |
		{key: ([$event, with_entries(select(.value | type == "string")), .cpu] | tojson), samples, period}] |
		group_by(.key) | map([.[0].key, (map(.samples) | add), (map(.period) | add)])'
}

@test "several -i, or a glob, are one profile, with the keys file and host" {
	fleet
	assert_equal "$(merged samples,sym)" '16:b 3:a 1:c'
	assert_equal "$(rows samples,sym --no-children -i 3.data -i 2.data)" '14:b 1:c'
	assert_equal "$(merged samples,host,file)" '11:west:3.data 5:east:1.data 4:east:2.data'
	assert_equal "$(merged samples,sym --hosts east)" '6:b 3:a'
	assert_contains "$(xperf report --stdio -i '*.data')" '# Recordings: 3, of 2 hosts'
	assert_equal "$(xperf report --json -i '*.data' | jq -c '[.complete, .recordings[].file]')" \
		'[true,"1.data","2.data","3.data"]'
	assert_equal "$(xperf report --header-only -i '*.data' | grep -c '^# hostname')" 3
}

@test "a glob of one file is that file, and so is a name that only looks like a glob" {
	fleet
	xperf report --json -i 1.data >expected
	assert_equal "$(xperf report --json -i '1.*')" "$(<expected)"
	mv 1.data '[23].data'
	assert_equal "$(xperf report --json -i '[23].data')" "$(<expected)"
}

@test "a file counts once, under however many names" {
	fleet
	ln 1.data same
	run -0 --separate-stderr xperf report --json -i '*.data' -i same
	assert_equal "$(jq '.events[0].samples' <<<"$output")" 20
	assert_contains "${stderr-}" 'same was named twice'
}

@test "names that are mistakes are refused" {
	fleet
	run -1 xperf report -i 'none*'
	assert_contains "$output" "no file matches 'none*'"
	run -1 xperf report -i 1.data -i missing
	assert_contains "$output" 'cannot open missing'
	run -1 xperf report -i 1.data -i - <2.data
	assert_contains "$output" 'standard input is no file'
	run -1 xperf report -i ./*.data
	assert_contains "$output" 'in quotes'
	cp 2.data second
	for command in report annotate; do
		run -1 xperf "$command" -i 1.data second
		assert_contains "$output" 'in quotes'
	done
	mkdir all && cp ./*.data all
	run -1 xperf report -i all/
	assert_contains "$output" "as 'all/*'"
	run -1 xperf report --tasks -i '*.data'
	assert_contains "$output" '--tasks reads one recording'
	run -1 xperf script -i '*.data'
	assert_contains "$output" 'reads one recording'
}

@test "what reads one recording takes the last -i, and says so" {
	fleet
	for command in script 'report --stats' 'report -D' 'data convert --to-json -'; do
		# shellcheck disable=SC2086
		run -0 --separate-stderr xperf $command -i 1.data -i 2.data
		# shellcheck disable=SC2086
		assert_equal "$output" "$(xperf $command -i 2.data)"
		assert_contains "${stderr-}" 'and so not 1.data'
	done
	run -1 xperf trace -i 1.data -i 2.data
	assert_contains "$output" 'and so not 1.data'
}

@test "folded stacks start with the keys host and file" {
	fleet
	assert_equal "$(xperf report --folded -s host -i '*.data' | xargs)" \
		'east;app;a 3 east;app;a;b 2 east;app;b 4 west;app;a;c 1 west;app;b 10'
	assert_equal "$(xperf report --folded -F samples,host -i 2.data)" 'east;app;b 4'
	run -0 --separate-stderr xperf report --folded -s hots -i 2.data
	assert_equal "$output" 'app;b 4'
	assert_contains "${stderr-}" "did you mean 'host'?"
	mv 2.data '2;b.data'
	assert_equal "$(xperf report --folded -s sym,file,host -i '[12]*.data' | xargs)" \
		'east;1.data;app;a 3 east;1.data;app;a;b 2 east;2:b.data;app;b 4'
	{ echo "event name=e fields=+callchain" && functions a && stack 1 0; } | recording
	assert_matches "$(xperf report --folded -s host)" '^\[unknown\];.*;a 1$'
}

@test "a damaged member is skipped, and one that was cut short counts as far as it goes" {
	fleet
	echo junk >4.data
	: >5.data
	head -c 150 1.data >6.data
	mkfifo 7.data
	{ stack 7 2 && echo round && echo kill; } | member 8.data east "$NOON"
	assert_equal "$(merged samples,sym)" '16:b 8:c 3:a'
	run -0 --separate-stderr xperf report --json -i '*.data'
	assert_equal "$(jq -c '[.complete, (.recordings[] | select(.skipped).file)]' <<<"$output")" \
		'[false,"4.data","5.data","6.data","7.data"]'
	assert_equal "$(grep -c 'skipped a recording: .*[4-7].data' <<<"${stderr-}")" 4
	assert_contains "${stderr-}" 8.data
	run -1 xperf report -i '[45].data'
	assert_contains "$output" 'none of the 2 recordings can be used'
	run -1 xperf report -i '*.data' --pprof 4.data
	assert_equal "$(<4.data)" junk
}

@test "events go by name, and losses add up" {
	"$TOOLS/mkrecording" 1.data <<-END
		event name=cycles
		event name=faults config=2
		sample ip=1 repeat=2
		sample ip=1 event=1 repeat=30
		lost count=3
	END
	"$TOOLS/mkrecording" 2.data <<-END
		event name=faults config=2
		sample ip=1 repeat=400
		lost count=4
	END
	run -0 --separate-stderr xperf report --json -i '*.data'
	assert_equal "$(jq -c '[.lost, (.events[] | .name, .samples)]' <<<"$output")" '[7,"cycles",2,"faults",430]'
	assert_contains "${stderr-}" "only 1 of the 2 recordings had the event 'cycles'"
}

# of_event FILE EVENT_WORDS COUNT [SAMPLE_WORDS]
of_event() {
	printf '%s\n' "event $2" "sample ip=1 repeat=$3 ${4-}" | "$TOOLS/mkrecording" "$1"
}

@test "the default events of perf and xperf are one, though their names differ" {
	of_event 1.data 'name=cycles type=0' 1
	of_event 2.data 'name=cycles:ppp type=0' 20
	of_event 3.data 'name=other type=0' 300
	printf '%s\n' 'event name=cycles:P type=0' 'event name=cycles type=0' 'sample ip=1 repeat=4000' \
		'sample ip=1 event=1 repeat=50000' | "$TOOLS/mkrecording" 4.data
	run -0 --separate-stderr xperf report --json -i '*.data'
	assert_equal "$(jq -c '[.events[] | .name, .samples]' <<<"$output")" '["cycles",50021,"other",300,"cycles:P",4000]'
	assert_contains "${stderr-}" "2.data: 'cycles:ppp' is counted as 'cycles'"
	run -0 xperf report --trace-json trace.json -i '[12].data'
	assert_lacks "$output" skipped
}

@test "different rates are weighed by period, and said" {
	of_event 1.data 'name=cpu-clock freq=100' 1 period=10000000
	of_event 2.data 'name=cpu-clock freq=4000' 40 period=250000
	cp 2.data 3.data
	assert_equal "$(rows overhead,file -i '[12].data')" '50.00%:1.data 50.00%:2.data'
	assert_contains "$(xperf report -i '[12].data' 2>&1)" "sampled 'cpu-clock' at different rates"
	assert_lacks "$(xperf report -i '[23].data' 2>&1)" rates
}

@test "perf's counters, which go on through a series, are said to" {
	local file host
	while read -r file host; do
		printf '%s\n' 'event name=cycles type=0 fields=+read' "machine hostname=$host" "sample ip=1 read=${file}0" |
			"$TOOLS/mkrecording" "$file.data"
	done <<<$'1 east\n2 east\n3 west'
	assert_contains "$(xperf report -i '*.data' 2>&1)" "2.data: perf's counters go on from an earlier file"
	assert_lacks "$(xperf report -i '[13].data' 2>&1)" 'go on'
}

@test "a file that has lost its description is no other host" {
	stack 1 0 | member 2.data east 0
	of_event 1.data 'name=cpu-clock period=1000' 20
	assert_contains "$(xperf report --stdio -i '*.data')" $'# Recordings: 2\n'
	assert_equal "$(merged samples,file --time 0%-100%)" '20:1.data 1:2.data'
	xperf report --trace-json trace.json -i '*.data'
}

@test "the numbers that each host gives to processes and cgroups do not mix them" {
	printf '%s\n' 'cgroup id=5 path=/web' "$(stack 1 0) cgroup=5" | member 1.data east "$NOON"
	printf '%s\n' 'cgroup id=5 path=/db' 'cgroup id=6 path=/web' "$(stack 20 0) cgroup=5" \
		"$(stack 300 0) cgroup=6" | member 2.data west "$NOON"
	printf '%s\n' 'cgroup id=5 path=/web' "$(stack 4000 0) cgroup=5" | member 3.data east "$NOON"
	assert_equal "$(merged samples,cgroup)" '4301:/web 20:/db'
	assert_equal "$(xperf report --json -s pid -i '*.data' | jq -c '[.events[0].rows[] | .pid, .samples]')" \
		'[1,4001,1,320]'
}

@test "each build of a binary is named from its own file, and functions are merged by name" {
	local build
	for build in 1 2; do
		mkdir "$build"
		build_program "$build/program" "-falign-functions=$((1 << 5 * build))" -O2
		member "$build.data" "host$build" "$NOON" <<-END
			mmap path=$PWD/$build/program start=0x100000 size=0x100000 build_id=$(build_id "$build/program")
			sample ip=$((0x100000 + $(offset_of "$build/program" hidden))) repeat=$build
			sample ip=$((0x100000 + $(offset_of "$build/program" main))) repeat=${build}0
		END
	done
	[[ $(offset_of 1/program hidden) != "$(offset_of 2/program hidden)" ]]
	assert_equal "$(merged samples,dso,sym --no-inline)" '30:program:main 3:program:hidden'

	# The same path held another build on a third host: this file must not lend it names.
	member 3.data host3 "$NOON" <<-END
		mmap path=$PWD/1/program start=0x100000 size=0x100000 build_id=0123456789012345678901234567890123456789
		sample ip=$((0x100000 + $(offset_of 1/program main))) repeat=500
	END
	assert_matches "$(merged samples,sym --no-inline)" '^500:0x[0-9a-f]+ 30:main 3:hidden$'
	run -0 xperf report --stdio -i '*.data'
	assert_contains "$output" '1/program was sampled in several builds'
}

@test "every kind of recording gives the sum of its own reports, with any number of threads" {
	build_recordings
	local kind options threads
	while read -r kind options; do
		read -ra options <<<"$options"
		cp "$kind.data" 1.member
		cp "$kind-pipe.data" 2.member
		for file in 1.member 2.member; do xperf "${options[@]}" --json -i "$file"; done | summed >expected
		assert_contains "$(<expected)" '\"'
		for threads in 1 3; do
			XPERF_THREADS=$threads xperf "${options[@]}" --json -i '*.member' >"merged$threads"
		done
		cmp merged1 merged3
		assert_equal "$(summed <merged3)" "$(<expected)"
	done <<-END
		plain report -s comm,dso,symoff,cpu,cgroup,cmdline
		calls report -s sym,parent
		group report -s sym
		branches report -b -s dso_from,symbol_from,symbol_to,mispredict
		memory mem report -s sym,mem,dso_daddr,symbol_daddr,dcacheline
		waits report --wall -s sym,state,waker,blocker
		path report --latency -s comm,sym
	END
}

@test "recordings of other machines and other kinds give the sum of their own reports" {
	require_corpus
	local file options=(--json -s 'comm,dso,sym' --no-children) inputs=()
	for file in $(find "$CORPUS/recordings" -type f -size -300k | sort | head -40); do
		xperf report "${options[@]}" -i "$file" >>each 2>/dev/null || continue
		inputs+=(-i "$file")
	done
	((${#inputs[@]} > 20))
	assert_equal "$(xperf report "${options[@]}" "${inputs[@]}" | summed)" "$(summed <each)"
}

@test "no output depends on the number of threads, or on the order of -i" {
	local i format
	for i in {1..9}; do
		for _ in 1 2 3; do stack "$i" $((i % 3)) $((i / 4)); done | member "$i.data" "host$((i % 2))" $((NOON + i))
	done
	for format in --stdio '--json -g -s host,file,sym' --folded '--pprof -' '--html -' '--trace-json -'; do
		# shellcheck disable=SC2086
		XPERF_THREADS=1 xperf report $format -i '*.data' >one 2>&1
		# shellcheck disable=SC2086
		XPERF_THREADS=5 xperf report $format -i '*.data' >five 2>&1
		cmp one five
	done
	of_event 0.data 'name=faults config=2' 1
	for format in --stdio --folded '--html -'; do
		# shellcheck disable=SC2086
		cmp <(xperf report $format -i '[5-9].data' -i '[0-4].data' 2>&1) \
			<(xperf report $format -i 0.data -i '[1-9].data' 2>&1)
	done
}

@test "folded stacks, the page and the trace hold all the recordings" {
	fleet
	assert_equal "$(xperf report --folded -i '*.data' | sort | xargs)" 'app;a 3 app;a;b 2 app;a;c 1 app;b 14'
	xperf report --html page.html -s host,sym -i '*.data'
	assert_matches "$(<page.html)" 'west.*east|east.*west'
	xperf report --trace-json trace.json -i '*.data'
	assert_equal "$(jq -c '[.traceEvents[] | select(.name == "process_name") | .args.name]' trace.json)" \
		'["east: app 1","west: app 1"]'
	assert_equal "$(jq -c '[.traceEvents[] | select(.ph == "B") | .name] | unique' trace.json)" '["a","b","c"]'
}

@test "pprof holds all the recordings" {
	require_command go
	fleet
	xperf report --pprof profile.gz -i '*.data'
	assert_equal "$(go tool pprof -top -sample_index=samples profile.gz | awk '/% +[abc]$/ { print $NF, $1 }' | xargs)" \
		'b 16 a 3 c 1'
	xperf report --pprof files.gz -s file -i '*.data'
	assert_contains "$(go tool pprof -top -sample_index=samples -tagfocus file=2.data files.gz)" ' for 4, '
}

# labelled PROFILE: "HOST SECONDS_AFTER_NOON SAMPLES" for each pair of labels.
labelled() {
	go tool pprof -raw "$1" | awk -v noon=$NOON -F '[][]' '
		/^ +[0-9]+ +[0-9]+:/ { samples = $1 + 0 }
		match($0, /host:\[[^]]*/) { host = substr($0, RSTART + 6, RLENGTH - 6) }
		/time:/ { sums[host " " $2 - noon] += samples }
		END { for (key in sums) print key, sums[key] }' | sort | paste -sd ,
}

@test "pprof labels each sample with its own host and time of day" {
	require_command go
	fleet
	run -0 xperf report --time-quantum 10s --pprof hosts.gz -i '*.data'
	assert_equal "$(labelled hosts.gz)" 'east 0 5,east 7200 4,west 3660 11'
	assert_matches "$(TZ=UTC go tool pprof -raw hosts.gz)" 'Time: 2026-01-14 12:00:00.*Duration: 2h0m'
	xperf report --pprof alone.gz -i 1.data
	assert_lacks "$(go tool pprof -raw alone.gz)" Duration
	xperf report --time-quantum 10s --pprof boot.gz -i '[12].data'
	assert_equal "$(labelled boot.gz)" 'east 0 5,east 7200 4'

	stack 1 0 | member 4.data north 0
	run -0 xperf report --pprof timeless.gz -i '*.data'
	assert_contains "$output" '4.data does not say what time of day it was'
	assert_empty "$(labelled timeless.gz)"
	assert_contains "$(go tool pprof -raw timeless.gz)" 'host:[north]'
}

@test "mem report merges accesses" {
	{ memory_event && functions a b && access 0 'load hit L1' weight=5 && access 1 store weight=1; } |
		"$TOOLS/mkrecording" 1.data
	{ memory_event && functions b a && access 1 'load hit L1' weight=14; } | "$TOOLS/mkrecording" 2.data
	assert_equal "$(mem_rows overhead,samples,sym -i '*.data')" '95.00%:2:a 5.00%:1:b'
}

@test "each side of diff may be many recordings" {
	fleet
	sides() {
		xperf diff --json -s sym "$@" | jq -c '[.events[0].rows[] | [.sym, .old_samples, .new_samples]] | sort'
	}
	local expected='[["a",3,0],["b",6,10],["c",0,1]]'
	assert_equal "$(sides '[12].data' 3.data)" "$expected"
	assert_equal "$(sides -i '[12].data' -i 3.data)" "$expected"
	assert_equal "$(sides --new 3.data --old 1.data --old 2.data)" "$expected"
}

@test "--time takes times of day across hosts and boots" {
	fleet
	assert_equal "$(merged samples,file --time 13:00,13:30)" 11:3.data
	assert_equal "$(merged samples,file --time '13:00, 13:30')" 11:3.data
	assert_equal "$(merged samples,file --time 13:01:01,)" 4:2.data
	assert_equal "$(merged samples,file --time ,12:30)" 5:1.data
	assert_equal "$(merged samples,file --time '11:59,12:01 13:59:59.5,14:01')" '5:1.data 4:2.data'
	assert_equal "$(merged samples,file --time 13:30,12:30)" '5:1.data 4:2.data'
	assert_equal "$(TZ=EST5 merged samples,file --time 08:00,08:30)" 11:3.data
	assert_equal "$(TZ=EST5 merged samples,file --time 2026-01-14T13:00Z,13:30)" 11:3.data
	assert_equal "$(merged samples,file --time 14:00+0100,14:30)" 11:3.data
	assert_equal "$(merged samples,file --time $((NOON + 3600)),$((NOON + 3700)))" 11:3.data
	assert_equal "$(merged samples,file --time 90%-100%)" 4:2.data
	assert_equal "$(rows samples,sym --no-children -i 3.data --time 13:00,13:30)" '10:b 1:c'
	assert_equal "$(merged samples,time --time-quantum 3600s)" \
		"11:$((NOON + 3600)).000000 5:$NOON.000000 4:$((NOON + 7200)).000000"
}

@test "a time of day without a date is that of every day" {
	at_second 60 0 1 | member 1.data east "$NOON"
	{ at_second 86460 0 20 && at_second 90000 0 300; } | member 2.data east "$NOON"
	assert_equal "$(merged samples,sym --time 12:00,12:05)" 21:a
	assert_equal "$(merged samples,sym --time 00:00,24:00)" 321:a
	assert_equal "$(merged samples,sym --time 2026-01-15T12:00,12:05)" 20:a
	run -0 xperf report --stdio -i '*.data' --time 2026-02-15T12:00,12:05
	assert_contains "$output" 'the samples are from 2026-01-14T12:01:00+0000 to 2026-01-15T13:00:00+0000'
}

@test "bad times of day are refused" {
	fleet
	for range in '25:00,' '12:60,' '12:0,' 09:00-10:00 '2026-02-30T10:00,' 12:00,13:00,14:00 \
		2026-01-15T10:00,2026-01-14T10:00; do
		run -1 xperf report -i '*.data' --time "$range"
		assert_contains "$output" 'is not a range of times of day'
	done
}

@test "a recording without a time of day is skipped where one is needed, unless all are such" {
	fleet
	stack 1 0 | member 0.data north 0
	stack 1 0 | member 4.data south 0
	for option in --time=12:00,15:00 --time=0%-100% --sort=time --trace-json=trace.json; do
		run -0 xperf report -i '[0-3].data' "$option"
		assert_contains "$output" 'skipped a recording: 0.data does not say what time of day it was'
		assert_lacks "$output" '3 hosts'
		run -1 xperf report -i '[04].data' "$option"
		assert_contains "$output" '0.data does not say what time of day it was'
	done
	assert_equal "$(merged samples,file --time 13:00,13:30)" 11:3.data
	assert_equal "$(merged samples,sym)" '16:b 5:a 1:c'
}
