#!/usr/bin/env bats
# stat record and stat report, with each other and with perf.
# shellcheck disable=SC2016,SC2154  # workloads expand their own variables; run sets stderr

load common
load cgroup
load stat

setup() {
	common_setup
	require_perf_events
}

teardown() {
	remove_scratch_cgroups
}

# replays OPTION...: the report of a recorded run is what the run printed, in JSON, which has every figure.
replays() {
	xperf stat record -q -j --log-fd 4 --summary "$@" 4>live
	xperf stat report -j -o counts --summary
	assert_equal "$(<counts)" "$(<live)"
}

# figures: of a table or CSV on stdin, what precedes the comments, without the title.
figures() {
	matching -vE 'Performance counter|^#|seconds (user|sys)|^ *$' | sed 's/#.*//' | awk '{ $1 = $1; print }'
}

@test "a report repeats its run: counters, times, files and metrics" {
	echo 10.125 >level
	echo 100 >total
	replays -e '{task-clock:u,faults:u},software/config=999/u,duration_time,user_time' \
		-f level,name=level,unit=K -F total,name=total -M 'each=total/faults:u' \
		sh -c 'echo -2.5 >level; echo 4100 >total; exec "$0" 2000' "$FAULTS"
	assert_between "$(value faults:u)" 2000 2600
	assert_equal "$(value total) $(value level) $(key level max)" '4000 -2.500000 10.125'
	assert_equal "$(value software/config=999/u)" '<not supported>'
	assert_between "$(jq 'select(."metric-name" == "each")."metric-value"' counts)" 1.5 2
}

@test "a report repeats the intervals, the summary and a metric's threshold" {
	echo 0 >total
	echo '[{"MetricName": "many", "MetricExpr": "faults:u / 2", "MetricThreshold": "many > 100"}]' >own.json
	replays -I 20 -F total --metrics-file own.json -M many sh -c '"$0" 2000; echo 7 >total; sleep 0.05' "$FAULTS"
	assert_between "$(key total interval | wc -w)" 3 10000
	assert_equal "$(value total '.interval | not')" 7
	assert_equal "$(jq -r 'select(."metric-name" and (.interval | not))."metric-threshold"' counts)" bad
}

@test "a report repeats a run by CPU, cache or thread, and sums it in other ways" {
	require_whole_cpus
	for target in "--per-thread -p $$" '-a --per-thread' '-a --per-core' '-a -A' '-C 0 --per-socket'; do
		# shellcheck disable=SC2086  # several words
		replays $target -e faults,software/config=999/,duration_time "$FAULTS" 100
	done
	xperf stat record -q -a -e faults "$FAULTS" 3000
	xperf stat report -j -o counts
	whole=$(value faults)
	assert_between "$whole" 3000 1e9
	xperf stat -j report -o counts -A
	assert_equal "$(total faults) $(key faults cpu | wc -w)" "$whole $(getconf _NPROCESSORS_ONLN)"
	run -1 xperf stat report --per-thread
	assert_contains "$output" 'counts of CPUs, so none per thread'
}

@test "a report keeps cgroups apart, also for a metric that is asked for later" {
	require_whole_cpus
	require_scratch_cgroup_v2
	make_cgroups a b
	replays -e faults,user_time -F '{cgroup}/cpu.stat,key=usage_usec' --for-each-cgroup "$CGROUP/a,$CGROUP/b" \
		"${IN_CGROUP[@]}" "$CGROUP_DIR/b" "$FAULTS" 2000
	xperf stat report -j -o counts -M 'twice=2*faults'
	assert_between "$(value faults ".cgroup == \"$CGROUP/b\"")" 2000 2400
	assert_equal "$(jq -r 'select(."metric-name" and ."metric-value") | "\(.cgroup) \(."metric-value" / 2)"' counts)" \
		"$CGROUP/b $(value faults ".cgroup == \"$CGROUP/b\"")"
}

@test "a metric that is asked for later takes files and the elapsed time, and an event only once" {
	echo 0 >total
	xperf stat record -q -e faults:u,faults:u -F total,name=sent sh -c 'echo 600 >total'
	xperf stat report -j -o counts -M 'sum=sent+faults:u,ns=duration_time*1e9'
	once=$(value faults:u | cut -d ' ' -f 1)
	assert_equal "$(jq 'select(."metric-name" == "sum")."metric-value"' counts)" $((600 + once))
	assert_equal "$(jq 'select(."metric-name" == "ns")."metric-value" | round' counts)" "$(value duration_time)"
	run -1 xperf stat report -M ipc
	assert_contains "$output" 'has no event'
}

@test "perf reads the counts, files and intervals, from a file and from a pipe" {
	require_perf
	echo 0 >total
	xperf stat record --log-fd 4 -e task-clock:u,faults:u,duration_time -F total,scale=0.01,name=sent \
		sh -c 'echo 1234 >total; exec "$0" 500' "$FAULTS" 4>live
	assert_contains "$(<live)" 12.34
	assert_equal "$(LC_ALL=C perf stat report 2>&1 | figures)" "$(figures <live)"
	assert_equal "$(perf script -i perf.data)" "$(xperf script -i perf.data)"
	xperf stat record -o - --log-fd 4 -e task-clock:u,faults:u sh -c 'echo stray' 4>live >piped
	assert_equal "$(LC_ALL=C perf stat report -i - <piped 2>&1 | figures)" "$(figures <live)"
	[[ $(perf --version) == *' 6.1.'* ]] || skip "some later versions of perf add up the intervals"
	xperf stat record --log-fd 4 -I 20 -e faults:u sh -c '"$0" 500; sleep 0.05' "$FAULTS" 4>live
	assert_equal "$(LC_ALL=C perf stat report 2>&1 | figures)" "$(figures <live)"
}

@test "perf reads counts of whole CPUs, and sums them in its own ways" {
	require_perf
	require_whole_cpus
	xperf stat record -q -a -e faults,cs "$FAULTS" 500
	for sums in -A --per-core --per-socket; do
		assert_equal "$(LC_ALL=C perf stat report "$sums" 2>&1 | figures)" "$(xperf stat report "$sums" 2>&1 | figures)"
	done
}

@test "both tools read the counts of a tracepoint" {
	require_perf
	require_event sched:sched_process_exec
	replays -e task-clock,sched:sched_process_exec env true
	assert_equal "$(value sched:sched_process_exec)" 2
	assert_matches "$(perf stat report 2>&1)" ' 2 +sched:sched_process_exec '
}

@test "perf's files and pipes give perf's figures" {
	require_perf
	require_whole_cpus
	for options in '' '-a -A' '-a --per-core' '-a --per-socket -I 20' "-p $$ --per-thread"; do
		# shellcheck disable=SC2086  # several words
		LC_ALL=C perf stat record -o perf.data $options -e task-clock,faults sleep 0.05 2>theirs
		assert_equal "$(xperf stat report -i perf.data 2>&1 | figures)" "$(figures <theirs)"
	done
	perf stat record -o - -e task-clock,faults "$FAULTS" 1000 >piped
	assert_equal "$(xperf stat report -i - <piped 2>&1 | figures)" "$(LC_ALL=C perf stat report -i - <piped 2>&1 | figures)"
	run -1 xperf report -i piped
	assert_contains "$output" "'xperf stat report'"
}

@test "the corpus's file of counts gives its author's figures" {
	require_corpus
	local file=$CORPUS/recordings-odd/sharing-stat
	# The author's locale has a decimal comma.
	assert_equal "$(xperf stat report -f -i "$file.data" 2>&1 | xargs)" \
		"$(sed -E 's/([0-9])\.([0-9]{3} )/\1\2/; s/^( +0),/\1./' "$file.txt" | xargs)"
	xperf stat report -f -i "$file.data" -j -o counts --per-cache=L2
	assert_equal "$(total cache-misses) $(key cache-misses aggregate-number)" '131084 2 2 2 2'
	run -0 xperf stat report -f -i "$file.data" --per-cluster
	assert_contains "$output" 'describes no clusters'
}

@test "counts of CPUs 1 and 2 are kept apart where an old perf calls them 0 and 1" {
	for first in 0 1; do
		# The maps of threads and CPUs, the configuration, two counts and the round.
		"$TOOLS/mkrecording" perf.data <<-END
			event name=faults config=2
			record type=73 words=1,1,0,0
			record type=74 words=0x0002000100020000
			record type=75 words=0
			record type=76 words=1,$first,10,1,1
			record type=76 words=1,$((first + 1)),20,1,1
			record type=77 words=1,1000
		END
		assert_equal "$(xperf stat report -i perf.data -A -x, 2>&1 | cut -d, -f1,2 | xargs)" 'CPU1,10 CPU2,20'
	done
}

@test "the intervals before a kill are read, with a notice" {
	run -137 xperf stat record -q -I 10 -e faults:u sh -c \
		'until [ "$("$0" stat report -x, -i perf.data 2>&1 | grep -c faults)" -ge 2 ]; do :; done; kill -KILL $PPID' "$XPERF"
	run -0 xperf stat report -j -o counts --summary
	assert_contains "$output" incomplete
	assert_equal "$(value faults:u '.interval | not')" "$(total faults:u .interval)"
}

@test "a run that is refused leaves the old file, and one that starts keeps it as .old" {
	xperf stat -e faults:u record -q true
	cp perf.data first
	run -127 xperf stat record ./absent
	run -125 xperf stat record -r 2 true
	assert_contains "$output" 'cannot be used with -r'
	run -125 xperf stat record -n true
	run -125 xperf stat -o perf.data true
	run -1 xperf stat report -o perf.data
	cmp perf.data first
	run -3 xperf stat record -e faults:u sh -c 'exit 3'
	cmp perf.data.old first
	echo 1 >level
	run -125 xperf stat record -f level -o level true
}

@test "a recording of samples is refused, and after -- a verb is a program" {
	xperf record -q -e faults:u true
	run -1 xperf stat report
	assert_contains "$output" "not from 'stat record'"
	printf '#!/bin/sh\nexit 9\n' >report
	chmod +x report
	PATH=$PWD:$PATH run -9 xperf stat -e faults:u -- report
}

@test "script lists the raw counts" {
	xperf stat record -q -e task-clock:u,faults:u "$FAULTS" 1000
	xperf stat report -j -o counts
	assert_equal "$(xperf script -i perf.data --json | jq 'select(.event == "faults:u").value')" "$(value faults:u)"
	assert_equal "$(xperf script -i perf.data -D | grep -c ': PERF_RECORD_STAT$')" 2
}
