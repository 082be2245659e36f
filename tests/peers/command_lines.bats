#!/usr/bin/env bats
# The command lines that other programs give to perf, and what each then looks for.

load ../cli/common
load ../cli/record
load peers

setup() {
	common_setup
	require_perf_events
	# shellcheck disable=SC2034  # for the teardown of record.bash
	BACKGROUND=()
	stand_in_for_perf
}

# interrupt COMMAND...: once its workload has printed a line, as Ctrl-C does. Prints minus the fatal signal.
interrupt() {
	env --default-signal=INT python3 "$ROOT/tests/cli/interrupt.py" "$@"
}

dated_file_exists() {
	compgen -G 'perf.data.*' >/dev/null
}

@test "stackcollapse-perf.pl, gprof2dot and speedscope: script's lines" {
	perf record -q -F 997 -g -- "$WORKLOADS/split" 200
	run -0 perf script -i perf.data
	assert_matches "${lines[0]}" '^split +[0-9]+ +[0-9]+\.[0-9]{6}: +[0-9]+ [a-z:-]+: *$'
	assert_matches "$output" $'\n\t +[0-9a-f]+ sixty\\+0x[0-9a-f]+ \\([^)]*/split\\)\n'
}

@test "cargo-flamegraph: its flags, and death by the signal" {
	for level in '' -z=3; do
		assert_equal "$(interrupt perf record -F 997 --call-graph dwarf,64000 -g $level -o perf.data \
			sh -c "'$WORKLOADS/split' 100; echo; exec sleep 600" 2>messages)" -2
		assert_contains "$(perf script --force --no-inline)" sixty
	done
	assert_contains "$(<messages)" compressed
}

@test "BOLT: the message about addresses, and --no-itrace" {
	perf record -q -e cycles:u "$WORKLOADS/split" 30
	run -1 perf script -F pid,event,addr,ip -f -i perf.data
	assert_matches "$output" "Samples for '.*' event do not have ADDR attribute set\\. Cannot print 'addr' field\\."
	assert_matches "$(perf script --show-mmap-events --no-itrace -f -i perf.data)" 'PERF_RECORD_MMAP2 [^ ]+ .*r-xp [^ ]*/split'
	assert_contains "$(perf script --show-task-events --no-itrace -f -i perf.data)" 'PERF_RECORD_COMM exec: split:'
}

@test "hotspot: build options, and off-CPU recording without a PMU" {
	run -0 perf version --build-options
	for feature in libtraceevent zstd aio; do assert_contains "$output" "$feature: [ on  ]"; done
	require_event sched:sched_switch
	perf record -q -o perf.data --call-graph dwarf --aio -z --event cycles --switch-events \
		--event sched:sched_switch sh -c "'$WORKLOADS/split' 30; sleep 0.01"
	assert_equal "$(reported '[.events[] | select(.samples > 0)] | length')" 2
}

@test "JMH: perf, perfnorm and perfasm" {
	assert_contains "$(perf stat --log-fd 2 --detailed --detailed --detailed --delay 1 sleep 0.05 2>&1)" 'seconds time elapsed'
	perf stat --log-fd 2 --field-separator , --event task-clock,page-faults --interval-print 100 \
		"$WORKLOADS/split" 200 2>counts
	assert_matches "$(<counts)" '^ *[0-9.]+,[0-9.]+,msec,task-clock'
	assert_empty "$(matching -vE '^ *[0-9]+\.[0-9]+,' counts)"
	perf record -q --freq 1000 --event cycles --output perf.bin "$WORKLOADS/split" 100
	assert_matches "$(perf script --fields time,event,ip,sym,dso --input perf.bin)" \
		'[0-9]+\.[0-9]{6}: +[a-z:-]+: +[0-9a-f]+ sixty \([^)]*/split\)'
}

@test "rustc-perf: counts on standard output, and a profile" {
	perf stat -x';' -e instructions:u,cycles:u,task-clock,cpu-clock,faults,context-switches,branch-misses,cache-misses \
		--log-fd 1 true >counts
	assert_equal "$(cut -d ';' -f 3 counts | sed 's/:u$//' | matching . | xargs)" \
		'instructions cycles task-clock cpu-clock faults context-switches branch-misses cache-misses'
	perf record -q --call-graph=dwarf --output=perf --freq=299 --event=cycles:u "$WORKLOADS/split" 200
	assert_contains "$(perf report -i perf --stdio)" sixty
}

@test "Go's benchmarks: attach, interrupt, report" {
	in_background "$WORKLOADS/split" 600000
	in_background env --default-signal=INT perf record -o perf.data -p "$PID"
	wait_until has_samples 100
	kill -INT "$PID"
	finish "$PID"
	assert_matches "$(perf report --stdio --sort comm -i perf.data)" $'\n +100.00% +split'
}

@test "autofdo: the program's id and mapping, before and after inject" {
	perf record -q -e cycles:u -o perf.data -- "$WORKLOADS/split" 30
	perf inject -b -i perf.data -o injected.data
	for file in perf.data injected.data; do
		assert_contains "$(perf buildid-list -i $file)" "$(perf buildid-list -i "$WORKLOADS/split") $WORKLOADS/split"
	done
}

@test "ocperf and toplev: named raw events, a CPU for tool events, and percore" {
	require_whole_cpus
	perf stat -x';' -a -A -e cs,duration_time sleep 0.01 2>counts
	assert_matches "$(matching duration_time counts)" '^CPU0;[0-9]+;ns;duration_time;'
	perf stat -x';' -a -A -e software/config=0,name=own_name,percore=1/ sleep 0.01 2>counts
	assert_matches "$(<counts)" '^S[0-9]+-D[0-9]+-C[0-9]+;.*;own_name;'
}

@test "PerfSpect: event names, and the script that profiles locks" {
	perf list --json >events
	assert_equal "$(grep -c '^[[:space:]]*"EventName":' events)" "$(jq '[.[] | select(.EventName)] | length' events)"
	assert_contains "$(<events)" '"EventName": "cpu-clock"'
	require_command bzip2
	perf record -q --kcore -F 999 -g --call-graph dwarf,512 -W -d --sample-cpu -o hotspot.data -- "$WORKLOADS/split" 100
	[[ -d hotspot.data ]]
	assert_contains "$(perf report -i hotspot.data --no-children --call-graph none --stdio)" sixty
	perf archive --all hotspot.data
	assert_contains "$(tar -tf perf.all*.tar.bz2)" perf.data/data
	skip_if_refused "memory accesses cannot be sampled here" perf c2c record -q -g -o c2c.data -- "$WORKLOADS/split" 30
	assert_contains "$(perf c2c report -i c2c.data --call-graph none --stdio)" 'Total records'
}

@test "PerfSpect: the table of locks on stderr" {
	require_root
	require_event lock:contention_begin
	perf lock contention -a -bv --max-stack 20 2>table -- "$WORKLOADS/contend" 100
	assert_matches "$(<table)" $' contended +total wait .*\n +[0-9]+ +[0-9.]+ [mun]?s '
}

@test "gProfiler: the first file that matches perf.data.* is whole" {
	in_background "$WORKLOADS/split" 600000
	in_background perf record -F 997 -g -o perf.data --switch-output=180s,signal --switch-max-files=1 -m 129 \
		--pid "$PID" -k 1
	wait_until has_samples 100
	kill -USR2 "$PID"
	until dated_file_exists; do kill -0 "$PID"; done
	mv perf.data.* taken
	assert_equal "$(reported .complete -i taken)" true
	perf inject --jit -o injected -i taken
	assert_matches "$(perf script -F +pid -i injected)" '^split +[0-9]+/[0-9]+ .*sixty'
}

@test "scripts that read annotate --stdio" {
	perf record -q -e cycles:u "$WORKLOADS/split" 100
	assert_matches "$(perf annotate --stdio sixty)" $'\n +[0-9]+\\.[0-9]{2} : +[0-9a-f]+: '
}
