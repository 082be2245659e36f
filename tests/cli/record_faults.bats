#!/usr/bin/env bats
# xperf record when things go wrong: statuses, kills, full disks, full rings, low limits.

load common
load record

# with_limit ULIMIT_OPTION VALUE COMMAND...
with_limit() (
	ulimit "$1" "$2" && "${@:3}"
)

@test "the exit status is the workload's" {
	run -7 xperf record sh -c 'exit 7'
	run -139 xperf record sh -c 'ulimit -c 0; kill -SEGV $$'
	assert_equal "$(reported .complete)" true
}

@test "a failed start leaves the earlier recording in place, and a good one keeps it as .old" {
	echo earlier >perf.data
	touch not-executable
	run -127 xperf record ./absent
	run -126 xperf record ./not-executable
	run -125 xperf record -p 2147483646
	assert_equal "$(cat perf.data*)" earlier
	xperf record -q true
	assert_equal "$(<perf.data.old)" earlier
}

@test "a directory of perf record --threads is rotated like a file, and no other is touched" {
	xperf record -q -o header true
	threads_directory() {
		mkdir "$1" && cp header "$1/data" && touch "$1/data.0"
	}
	threads_directory perf.data
	echo older >perf.data.old
	xperf record -q true
	cmp header perf.data.old/data
	xperf record -q true
	[[ -f perf.data && -f perf.data.old ]]

	threads_directory mine.old
	touch mine.old/notes
	cp header mine
	run -125 xperf record -o mine true
	run -125 xperf record -o mine.old true
	assert_equal "$(echo mine.old/*)" "mine.old/data mine.old/data.0 mine.old/notes"
}

@test "a command that changes its user is said to go unmeasured" {
	require_root
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system is mounted nosuid"
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip "this process may not gain privileges"
	install -m 4755 -o 65534 /bin/true as-nobody
	install -m 4755 /bin/true as-root
	for command in record stat; do
		PATH=$PATH:$PWD run -0 xperf "$command" -e faults as-nobody
		assert_contains "$output" "as-nobody changes its privileges"
		run -0 xperf "$command" -e faults ./as-root
		assert_lacks "$output" privileges
		run -0 xperf "$command" -e faults -a ./as-nobody
		assert_lacks "$output" "changes its privileges"
	done
}

@test "a recorder killed after 3 s leaves at least 2 s of samples, with their names" {
	in_background "$XPERF" record -q -e cpu-clock:u sh -c "echo \$\$ >pid; exec '$WORKLOADS/split' 60000"
	wait_until test -s pid
	wait_until has_used "$(<pid)" 3000
	kill -KILL "$PID"
	finish "$PID" || true
	assert_equal "$(reported .complete)" false
	assert_between "$(reported '.events[0].period')" 2000000000 60000000000
	assert_split xperf
	require_perf
	assert_split perf
}

@test "a signal gives a whole file and leaves no workload" {
	for signal in TERM HUP; do
		rm -f pid
		in_background "$XPERF" record -q sh -c 'echo $$ >pid; exec sleep 600'
		wait_until test -s pid
		kill "-$signal" "$PID"
		status=0
		finish "$PID" || status=$?
		assert_equal "$status" $((128 + $(kill -l "$signal")))
		assert_equal "$(reported .complete)" true
		[[ ! -e /proc/$(<pid) ]]
	done
}

@test "when the file cannot grow, xperf fails and what it wrote is readable" {
	run -125 with_limit -f 40 xperf record -e cpu-clock:u "$WORKLOADS/split" 60000
	assert_contains "$output" "too large"
	assert_equal "$(reported .complete)" false
	assert_between "$(samples_of sym sixty)" 100 1000
}

@test "a full device or a closed pipe is a failure, and ends the workload" {
	run -125 sh -c '"$@" >/dev/full' - "$XPERF" record -q -o - touch ran
	assert_contains "$output" "No space left"
	[[ ! -e ran ]]
	status=0
	xperf record -q -e cpu-clock -o - "$WORKLOADS/split" 600000 2>errors | head -c 20000 >start || status=$?
	assert_equal "$status" 125
	assert_contains "$(<errors)" "Broken pipe"
}

@test "a compressed recording survives a kill too" {
	in_background "$XPERF" record -q -z -e cpu-clock:u "$WORKLOADS/split" 60000
	wait_until has_samples 100
	kill -KILL "$PID"
	finish "$PID" || true
	assert_equal "$(reported '"\(.complete) \(.events[0].rows[0].dso)"' -s dso)" "false split"
}

@test "every sample is either stored or counted as lost" {
	run -0 xperf record -q -m 1 -c 1 -e faults:u sh -c \
		"kill -STOP \$PPID; '$WORKLOADS/fault_family' 5000; kill -CONT \$PPID"
	lost=$(reported .lost)
	assert_between "$lost" 15000 21000
	assert_matches "$output" "lost $lost samples .* full ring"
	assert_between $((lost + $(reported '.events[0].samples'))) 20000 21000
}

@test "samples that a timer missed are not blamed on the ring buffers" {
	run -0 xperf record -F max -e cpu-clock "$WORKLOADS/split" 20
	[[ $output == *lost* ]] || skip "this kernel counted no sample as lost"
	assert_contains "$output" "the ring buffers had room"
}

@test "records that wrap around a small ring stay whole" {
	run -0 xperf record -m 4 -g -F 2000 -e cpu-clock:u "$WORKLOADS/split" 400
	assert_equal "$(reported '.events[0].rows[].comm' -s comm)" split
	assert_contains "$output" "($(reported '.events[0].samples') samples)"
}

@test "an unprivileged user gets user space, with call graphs and a notice" {
	require_unprivileged "$WORKLOADS/split"
	run -0 unprivileged ./xperf record -g -e cpu-clock ./split 100
	assert_contains "$output" "user space"
	assert_equal "$(unprivileged ./xperf evlist)" cpu-clock:u
	assert_contains "$(unprivileged ./xperf report --stdio -s sym)" sixty
	run -125 unprivileged ./xperf record -a true
	assert_contains "$output" perf_event_paranoid
	run -125 unprivileged ./xperf record -e context-switches true
	assert_contains "$output" kernel
	run -125 unprivileged ./xperf record --namespaces true
	assert_contains "$output" "namespaces needs CAP_PERFMON"
}

@test "rings shrink to the memory that may be locked" {
	require_unprivileged
	run -0 unprivileged sh -c 'ulimit -l 64 && exec ./xperf record -m 1G true'
	assert_matches "$output" 'ring buffers have [0-9]+ KiB instead of 1048576 KiB'
}

@test "the soft limit on descriptors is raised" {
	run -0 with_limit -Sn 16 xperf record -q -e "$(printf 'faults,%.0s' {1..19})faults" sh -c 'ulimit -S -n'
	assert_equal "$output" 16
}
