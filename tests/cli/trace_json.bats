#!/usr/bin/env bats
# report --trace-json. tests/peers/clients.bats has speedscope read it.

load common
load report

# slices [OPTION...]: "TID NAME START-END" in milliseconds, as they end. Fails unless they nest.
slices() {
	xperf report --trace-json - "$@" 2>/dev/null | jq -r '
		reduce (.traceEvents[] | select(.ph == "B" or .ph == "E")) as $edge ({};
			($edge.tid | tostring) as $tid |
			if $edge.ts < (.now[$tid] // 0) then error("time runs backwards")
			elif $edge.ph == "B" then .open[$tid] += [$edge]
			elif .open[$tid][-1].name != $edge.name then error("not nested")
			else .done += ["\($tid) \($edge.name) \(.open[$tid][-1].ts / 1000 | round)-\($edge.ts / 1000 | round)"] |
				.open[$tid] |= .[:-1] end | .now[$tid] = $edge.ts) |
		if [.open[][]] == [] then .done | join(", ") else error("left open") end'
}

# main() calls compute() for 2 ms, then flush(), which sleeps for 5 and is queued for 2.
day_of_a_thread() {
	local wait
	wait="sample event=1 kernel=1 ip=$(at 0) callchain=kernel,$(at 0),user,0x1110,0x1210"
	mkdir -p root/tmp
	printf '1000 100 compute\n1100 100 flush\n1200 100 main\n' >root/tmp/perf-1.map
	recording <<-END
		event name=cpu-clock period=1000000 fields=+callchain
		event name=offcpu-time config=10 fields=+callchain,aux
		comm name=app
		comm name=worker tid=2
		mmap path=//anon start=0x1000 size=0x1000
		$(functions schedule)
		sample ip=0x1010 callchain=user,0x1010,0x1210 period=1000000 time=11000000
		sample ip=0x1010 callchain=user,0x1010,0x1210 period=1000000 time=12000000
		sample ip=0x1010 callchain=user,0x1010 period=1000000 time=13000000 tid=2
		$wait period=5000000 time=17000000
		$wait period=2000000 time=19000000 queued=1
		sample ip=0x1010 callchain=user,0x1010,0x1210 period=1000000 time=50000000
	END
}

@test "threads have their names, and their stacks and states over time" {
	day_of_a_thread
	assert_equal "$(slices --symfs root)" "1 compute 10-12, 1 [sleeping] 12-17, 1 [queued] 17-19, \
1 schedule 12-19, 1 flush 12-19, 1 main 10-19, 1 compute 49-50, 1 main 49-50, 2 compute 12-13"
	xperf report --trace-json trace.json
	assert_equal "$(jq -r '[.traceEvents[] | select(.ph == "M") | "\(.name) \(.tid) \(.args.name)"] | join(", ")' trace.json)" \
		"thread_name 1 app, process_name 1 app, thread_name 2 worker"
	assert_equal "$(slices --symfs root -i - < <(cat perf.data))" "$(slices --symfs root)"
}

@test "the report's filters apply, and cut a wait at their times" {
	day_of_a_thread
	assert_equal "$(slices --symfs root --tid 2)" "2 compute 12-13"
	assert_equal "$(slices --symfs root --comms worker)" "2 compute 12-13"
	assert_equal "$(slices --symfs root --time 0.014,0.016 --max-stack 1)" "1 [sleeping] 14-16, 1 schedule 14-16"
	assert_equal "$(slices --symfs root -S flush)" \
		"1 [sleeping] 12-17, 1 [queued] 17-19, 1 schedule 12-19, 1 flush 12-19, 1 main 12-19"
	assert_lacks "$(slices --symfs root --event cpu-clock)" flush
	assert_lacks "$(slices --symfs root --event offcpu-time)" compute
	run -1 xperf report --tid 3 --trace-json none.json
	assert_contains "$output" "no samples"
	[[ ! -e none.json ]]
	run -1 xperf report --trace-json perf.data
	run -1 xperf report -x -p main --trace-json none.json
	assert_contains "$output" "does not go with -x"
}

@test "names stay text, samples that overlap keep their lengths, and other events are called estimates" {
	recording <<-END
		event name=cpu-clock
		event name=faults config=2
		$(functions '\x22}]\x5c\x0a\xff' b)
		sample kernel=1 ip=$(at 0) period=30000000 time=40000000
		sample kernel=1 ip=$(at 1) period=30000000 time=41000000
		sample kernel=1 ip=$(at 1) event=1 period=7 time=42000000
	END
	assert_matches "$(slices)" '^1 "}]\\[[:space:]].* 10-40, 1 b 40-70$'
	run -0 xperf report --trace-json trace.json
	assert_matches "$output" "only the event 'cpu-clock'.*up to 29 ms late"
	assert_equal "$(slices --event faults)" "1 b 41-42"
	provoke 'is no clock, so widths' '-e cpu-clock' xperf report --event faults --trace-json trace.json
	remedied xperf report --event cpu-clock --trace-json trace.json
}

@test "each watched file is a counter of its levels or rates, and failed polls are marked" {
	require_perf_events
	echo 40 >level
	echo 0 >total
	# shellcheck disable=SC2016
	xperf record -q -e cpu-clock:u -f level,name=level,unit=C -F total,name=total,unit=B --file-interval 10 bash -c '
		for value in 40 90 none 50; do echo $value >new; mv new level; echo $((sum += 1000)) >new; mv new total; sleep 0.4; done'
	xperf report --trace-json trace.json
	counter() { jq -c --arg name "$1" "[.traceEvents[] | select(.ph == \"C\" and .name == \$name)] | $2" trace.json; }
	assert_equal "$(counter 'level (C)' 'map(.args.value)')" "$(xperf report --json | jq -c '[.files[0].series[][1]]')"
	# shellcheck disable=SC2016
	assert_equal "$(counter 'total (B/s)' '[range(1; length) as $i | .[$i - 1].args.value * (.[$i].ts - .[$i - 1].ts) / 1e6] | add | round')" \
		"$(xperf report --json | jq '.files[1].value')"
	local first_low
	first_low=$(counter 'level (C)' 'map(select(.args.value == 50))[0].ts')
	assert_equal "$(counter 'level: no reading' "map(select(.ts < $first_low))[-1].args.value")" 1
	assert_equal "$(counter 'level: no reading' "map(select(.ts == $first_low))[0].args.value")" 0
}
