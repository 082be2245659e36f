#!/usr/bin/env bats
# xperf record: profiles, targets and options.

load common
load record

@test "xperf and perf read the known split from a recording" {
	run -0 xperf record -e cpu-clock:u "$WORKLOADS/split" 600
	assert_split xperf
	assert_contains "$output" "perf.data ($(reported '.events[0].samples') samples)"
	assert_equal "$(reported '[.complete, .lost] | join(" ")')" "true 0"
	assert_equal "$(stat -c %a perf.data)" 600
	require_perf
	assert_split perf 2>complaints
	assert_empty "$(<complaints)"
}

@test "a compressed recording is smaller, and reads the same" {
	run -0 xperf record -z -e cpu-clock:u "$WORKLOADS/split" 500
	assert_between "$(stat -c %s perf.data)" 1 $(($(reported '.events[0].samples') * 30))
	assert_split xperf
	require_perf
	assert_split perf
}

@test "in a pipe the workload's output stays out of the recording" {
	xperf record -e cpu-clock:u -o - sh -c "echo noise; exec '$WORKLOADS/split' 500" 2>errors | cat >piped
	assert_contains "$(<errors)" noise
	assert_split xperf -i - <piped
	require_perf
	assert_split perf -i - <piped
}

@test "the default event is cycles, or the clock that the summary names" {
	run -0 xperf record true
	if has_pmu; then
		assert_matches "$(xperf evlist)" 'cycles|cpu-clock'
	else
		assert_matches "$output" 'samples\), of cpu-clock as there is no PMU \]$'
		assert_lacks "$output" "instead of cycles"
		assert_matches "$(xperf evlist)" '^cpu-clock(:u)?$'
		run -0 xperf record -e cycles:u true
		assert_contains "$output" "no PMU, so cpu-clock is sampled instead of cycles"
		assert_lacks "$output" "as there is no PMU"
		assert_equal "$(xperf evlist)" cpu-clock:u
		run -0 xperf record -e cycles,page-faults true
		assert_matches "$(xperf evlist | xargs)" '^cpu-clock(:u)? page-faults(:u)?$'
		run -125 xperf record -e cycles,instructions true
		assert_lacks "$output" "instead of cycles"
		run -125 xperf record -M ghz true
		run -125 xperf record -e instructions true
	fi
	run -0 xperf record -q true
	assert_empty "$output"
}

@test "the term time=0 is said to be ignored" {
	run -0 xperf record -e faults/time=0/u true
	assert_contains "$output" "time=0 is ignored"
	assert_contains "$(xperf evlist -v)" TIME
	run -0 xperf record -e faults/time=1/u true
	[[ $output != *"is ignored"* ]]
}

@test "-F and -c set the rate, and an event's own term wins" {
	xperf record -q -F 500 -e cpu-clock "$WORKLOADS/split" 200
	assert_equal "$(reported '.events[0] | .period / .samples')" 2000000
	xperf record -q -c 100 -e faults:u,faults/period=1/u "$WORKLOADS/fault_family" 1000
	assert_between "$(reported '.events[0].samples')" 30 45
	assert_equal "$(reported '.events[1].rows[] | select(.sym == "touch_pages") | .samples' -s sym)" 4000
	xperf record -q -F max -e cpu-clock true
	assert_contains "$(xperf evlist -v)" ": $(</proc/sys/kernel/perf_event_max_sample_rate),"
}

@test "--no-inherit leaves out children and threads" {
	xperf record -q -i -c 1 -e faults:u "$WORKLOADS/fault_family" 500
	assert_equal "$(samples_of sym touch_pages)" 500
}

@test "a :S group gives every member its counts, in children and threads too" {
	run -0 xperf record -c 1 -m 4M -e '{faults,minor-faults,cpu-clock}:Su' "$WORKLOADS/fault_family" 1000
	[[ $output != *inherit* && $output != *6.12* ]] || skip "this kernel cannot inherit group readings"
	assert_equal "$(reported '.events[0].rows[] | select(.sym == "touch_pages") | .period' -s sym)" 4000
	assert_between "$(reported '.events[1].period')" 4000 4400
	assert_between "$(reported '.events[2].period')" 1000000 60000000000
	require_perf
	assert_equal "$(perf report --stdio --no-group | awk '/^# Event count/ { print $NF }' | paste -s)" \
		"$(reported '.events[:3] | map(.period) | @tsv')"
}

@test "perf unwinds the stacks of -g and of --call-graph dwarf" {
	require_perf
	for option in -g --call-graph=dwarf,4096; do
		xperf record -q -F 500 -e cpu-clock:u "$option" "$WORKLOADS/split" 100
		assert_matches "$(perf script --no-inline -F ip,sym | awk '{ printf "%s ", $2 }')" 'sixty (main|__libc)'
	done
}

@test "options add their fields to the samples" {
	xperf record -q -e cpu-clock -d -W --sample-cpu --data-page-size -k raw true
	run -0 xperf evlist -v
	for field in ADDR CPU DATA_SRC WEIGHT DATA_PAGE_SIZE 'mmap_data: 1' 'clockid: 4'; do
		assert_contains "$output" "$field"
	done
}

@test "a running process gets the names of the mappings that it had already" {
	in_background "$WORKLOADS/split" 60000
	target=$PID
	wait_until runs "$target" split
	for option in -p -t; do
		in_background "$XPERF" record -q -e cpu-clock:u -o "attached$option" "$option" "$target"
		wait_until larger_than 60000 "attached$option"
		kill -TERM "$PID"
		finish "$PID" || true
		assert_split xperf -i "attached$option"
	done
	assert_equal "$(reported '.events[0].rows[].comm' -s comm -i attached-p)" split
	require_perf
	assert_split perf -i attached-p
}

@test "recording ends when the attached process does" {
	in_background sh -c "until [ -e perf.data ]; do sleep 0.02; done; '$WORKLOADS/split' 100"
	xperf record -q -e cpu-clock:u -p "$PID"
	assert_between "$(samples_of sym sixty)" 100 400
}

@test "threads that start and end while xperf attaches are no error" {
	in_background "$WORKLOADS/short_threads"
	wait_until runs "$PID" short_threads
	for _ in {1..20}; do
		xperf record -q -e '{cpu-clock,faults,minor-faults,major-faults}' -p "$PID" true
	done
}

@test "a thread that starts others while a group is opened on it gets no member refused" {
	require_command strace
	in_background "$WORKLOADS/short_threads"
	wait_until runs "$PID" short_threads
	for _ in {1..10}; do
		for command in record stat; do
			ASAN_OPTIONS=detect_leaks=0 strace -A -o opens -e trace=perf_event_open "$XPERF" \
				"$command" -o "$command.out" -e '{cpu-clock,faults,minor-faults,major-faults}:u' -p "$PID" true
		done
	done
	if grep -Eq "}, $PID, -?[0-9]+, -1, .* EINVAL" opens; then
		skip "this kernel lacks a feature, and refuses it with the same error"
	fi
	run -0 grep -E "}, $PID, -?[0-9]+, [0-9]+, " opens
	assert_lacks "$output" EINVAL
}

@test "-a names what ran before and what starts later, and the kernel" {
	require_whole_cpus
	cp "$WORKLOADS/split" earlier
	in_background ./earlier 60000
	wait_until runs "$PID" earlier
	xperf record -q -a -e cpu-clock sh -c "'$WORKLOADS/split' 150; dd if=/dev/zero of=/dev/null bs=1M count=1000 status=none"
	rows=$(reported '.events[0].rows[] | "\(.comm) \(.dso) \(.sym)"' -s comm,dso,sym)
	assert_contains "$rows" "earlier earlier sixty"
	assert_contains "$rows" "split split sixty"
	assert_matches "$rows" 'dd \[kernel.kallsyms\] [a-z_]{4}'
	require_perf
	rows=$(perf report --stdio -s comm,dso,sym | tr -s ' ')
	assert_contains "$rows" "earlier earlier [.] sixty"
	assert_matches "$rows" 'dd \[kernel.kallsyms\] \[k\] [a-z_]{4}'
}

@test "-C samples only that CPU, but hears of mappings made on others" {
	require_whole_cpus
	require_command taskset
	taskset -c 1 true || skip "needs a second CPU"
	xperf record -q -C 0 -e cpu-clock:u taskset -c 1 sh -c \
		"'$WORKLOADS/split' 300 & until grep -q libc /proc/\$!/maps && grep -q split /proc/\$!/comm; do :; done; taskset -pc 0 \$!; wait"
	assert_equal "$(reported '.events[0].rows[].cpu' -s cpu)" 0
	assert_between "$(samples_of sym sixty)" 1 100000
}

@test "-u samples the processes of a user" {
	require_root
	require_command setpriv
	user=$((2000000 + $$))
	in_background setpriv --reuid="$user" sh -c 'while :; do :; done'
	wait_until runs "$PID" sh
	xperf record -q -u "$user" -e cpu-clock "$WORKLOADS/split" 200
	assert_equal "$(reported '.events[0].rows[].comm' -s comm)" sh
}

@test "--control samples only between enable and disable, and keeps following mappings" {
	mkfifo control ack
	xperf record -q -D -1 --control fifo:control,ack -c 1 -e faults:u sh -c "
		say() { echo \$1 >control; read -r _ <ack; }
		'$WORKLOADS/fault_family' 10; say enable
		'$WORKLOADS/fault_family' 100; say disable
		'$WORKLOADS/fault_family' 1000"
	assert_equal "$(samples_of sym touch_pages)" 400
}

@test "-D leaves out the start, whose mappings still give names" {
	xperf record -q -D 60000 -e cpu-clock "$WORKLOADS/split" 20
	assert_equal "$(reported '.events[0].samples')" 0
	xperf record -q -D 50 -e cpu-clock:u "$WORKLOADS/split" 600
	assert_between "$(samples_of sym sixty)" 1 100000
}

@test "a mapping carries its file's build-id, unless the file has changed since" {
	require_perf
	require_command readelf
	id=$(readelf -n "$WORKLOADS/split" | awk '/Build ID/ { print $3 }')
	xperf record -q "$WORKLOADS/split" 1
	assert_contains "$(perf script --show-mmap-events | grep 'MMAP2.*/split')" "<$id>"
	xperf record -q -B "$WORKLOADS/split" 1
	assert_lacks "$(perf script --show-mmap-events)" "<"

	cp "$WORKLOADS/split" replaced
	xperf record -q sh -c "kill -STOP \$PPID; ./replaced 30; cat '$WORKLOADS/fault_family' >replaced; kill -CONT \$PPID"
	assert_matches "$(perf script --show-mmap-events | grep 'MMAP2.*/replaced')" ' [0-9a-f]+:[0-9a-f]+ [0-9]+ '
}

@test "recording perf does not disturb it" {
	require_perf
	xperf record -q -o outer perf record -q -N --no-bpf-event -e cpu-clock:u "$WORKLOADS/split" 400
	assert_split perf
}

@test "build-ids that another profiler asks for do not spill into the recording" {
	require_perf
	xperf record -q -e cpu-clock:u perf record -q -N --no-bpf-event --buildid-mmap -o inner "$WORKLOADS/split" 100
	assert_between "$(samples_of sym sixty)" 100 400
}

@test "--dry-run opens nothing, runs nothing and writes nothing" {
	run -0 --separate-stderr xperf record --dry-run -e '{cpu-clock,faults}:S' touch ran
	assert_equal "$(jq -r '"\(.config) \(.group)"' <<<"$output" | paste -s -d,)" "0x0 0,0x2 0"
	[[ ! -e ran && ! -e perf.data ]]
}

@test "bad options are refused with their cause, before the workload runs" {
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086  # several words
		run -125 xperf record $options touch ran
		assert_contains "$output" "$message"
		[[ ! -e ran && ! -e perf.data ]]
	done <<-'END'
		-F 0|not a frequency
		-F 99 -c 5|-F and -c
		-F 2000000000 --strict-freq|above the kernel's limit
		-m 0|not a size
		-m 2G|at most 1G
		-m 8,8|not a size
		-m 1 --call-graph dwarf,65528|too small
		-z23|22
		-k sundial|monotonic
		-j sideways|any_call
		--call-graph magic|dwarf
		--call-graph dwarf,70000|65528
		--call-graph lbr -b|same hardware
		--synth most|cgroup
		--all-user --all-kernel|exclude each other
		-e duration_time,cpu-clock|xperf stat
		-o missing/file|missing
		--aux-sample|--aux-sample
	END
}
