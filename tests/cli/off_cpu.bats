#!/usr/bin/env bats
# xperf record --off-cpu, on the running kernel. wall.bats has the report's arithmetic.

load common
load record

require_switches() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 1)) ||
		skip "this user may not sample the kernel"
}

# microseconds REGEX [OPTION...]: of the stacks that match.
microseconds() {
	xperf report --wall --folded "${@:2}" 2>/dev/null |
		awk -v stack="$1" '$0 ~ stack { sum += $NF } END { print sum + 0 }'
}

# assert_close NUMBER EXPECTED PERCENT
assert_close() {
	assert_between "$1" $(($2 * (100 - $3) / 100)) $(($2 * (100 + $3) / 100))
}

first_cpu() {
	awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status
}

# all_asleep PID COUNT: it has so many threads, and none runs.
all_asleep() {
	[[ $(cat "/proc/$1"/task/*/stat | grep -c '(waiting) S') == "$2" ]]
}

# waits: the number of samples of offcpu-time in rest().
waits() {
	reported '[.events[0].rows[] | select(.parent == "rest" and .state == "sleeping") | .samples] | add // 0' \
		--event offcpu-time --no-children -s state -p '^rest$'
}

@test "1 s of computing and 2 s of sleep read 33/67, also on a CPU that is shared" {
	require_switches
	require_command taskset
	xperf record -q --off-cpu taskset -c "$(first_cpu)" sh -c \
		"'$WORKLOADS/split' 500 & exec '$WORKLOADS/waiting' 1000 2000" >took
	# Each phase ends late by the time that the workload then waits for the CPU.
	read -r computed rested <took
	share() { reported ".events[0].rows[] | select(.sym == \"$1\") | .overhead_children" --wall -c waiting --percentage relative; }
	assert_between "$(share compute | jq ". - 100 * $computed / ($computed + $rested)")" -3 3
	assert_between "$(share rest | jq ". - 100 * $rested / ($computed + $rested)")" -3 3
	assert_between "$(microseconds ';compute;.*preempted')" 50000 "$computed"
	assert_between "$(microseconds ';rest;.*sleeping')" 1990000 $((rested + 10000))
	assert_between "$(microseconds ';compute;.*sleeping')" 0 30000
}

@test "every call-graph mode finds the function that slept, and perf reads the file" {
	require_switches
	for options in '' '--call-graph unwind' '--call-graph dwarf -F 99' '--call-graph unwind,65528 -z' \
		'--call-graph lbr' '--user-callchains' '--all-user -e cpu-clock:u' '-e {task-clock,faults}:S'; do
		# shellcheck disable=SC2086  # several words
		xperf record -q --off-cpu $options "$WORKLOADS/waiting" 1 40 3 >took
		read -r _ rested <took
		assert_close "$(microseconds ';main;rest;')" "$rested" 10
		assert_equal "$(waits)" 3
		perf --version &>/dev/null || continue
		perf script -F event,period,ip,sym >listing 2>errors
		assert_empty "$(<errors)"
		assert_equal "$(awk '/offcpu-time/ { sum += $1 } END { printf "%.0f", sum }' listing)" \
			"$(reported '.events[0].period' --event offcpu-time)"
		assert_contains "$(<listing)" " rest"
	done
}

@test "running and waiting share their outer frames, and a pipe carries both" {
	require_switches
	xperf record -q --off-cpu -o - "$WORKLOADS/waiting" 100 50 | xperf report --wall --folded >folded
	assert_equal "$(grep -E ';main;(compute|rest)' folded | sed 's/;main;.*//' | sort -u | wc -l)" 1
	assert_matches "$(<folded)" ';main;compute [0-9]+'
	assert_matches "$(<folded)" ';main;rest;[^ ]*;\[sleeping\] [0-9]+'
}

@test "threads that are still asleep at the end count, and those that ended do not" {
	require_switches
	mkfifo control ack
	xperf record -q --off-cpu --control fifo:control,ack bash -c "
		started=\${EPOCHREALTIME/[.,]/}
		'$WORKLOADS/waiting' 0 1 1 1 >/dev/null
		echo \$((\${EPOCHREALTIME/[.,]/} - started)) >lifetime
		'$WORKLOADS/waiting' 0 60000 1 2 & echo \$! >pid
		until [ \$(grep -l 'g) S' /proc/\$!/task/*/stat | wc -l) = 3 ]; do sleep 0.02; done
		sleep 0.3; echo disable >control; read -r _ <ack; kill \$!"
	assert_between "$(microseconds ';rest;.*sleeping' --pid "$(<pid)")" 300000 60000000
	assert_between "$(microseconds ';idle;.*sleeping' --pid "$(<pid)")" 600000 60000000
	assert_between $(($(microseconds ';idle;') - $(microseconds ';idle;' --pid "$(<pid)"))) -1 "$(<lifetime)"
}

@test "threads that sleep throughout get their stacks from /proc, and only the chosen ones count" {
	require_root
	in_background "$WORKLOADS/waiting" 0 60000 1 2
	wait_until all_asleep "$PID" 3
	for mode in fp unwind dwarf; do
		xperf record -q --off-cpu --call-graph $mode -p "$PID" --timeout 200
		rested=$(microseconds ';rest;.*nanosleep.*sleeping')
		assert_between "$rested" 100000 60000000
		assert_close "$(microseconds ';idle;.*sys_pause.*sleeping')" $((2 * rested)) 1
	done
	assert_contains "$(xperf report --wall 2>&1)" "asleep from the start"
	run -0 xperf record --off-cpu --call-graph unwind -p "$PID" --timeout 10
	assert_contains "$output" "asleep from the start"
	for task in "/proc/$PID"/task/*; do [[ ${task##*/} == "$PID" ]] || thread=${task##*/}; done
	xperf record -q --off-cpu -t "$thread" --timeout 50
	assert_equal "$(reported '[.events[0].rows[].tid] | join(" ")' --wall -s tid)" "$thread"
}

@test "-a sees a sleeper in its cgroup, and leaves the idle task out" {
	require_root
	require_scratch_cgroup
	make_cgroups asleep
	in_background "$WORKLOADS/waiting" 0 60000
	echo "$PID" >"$CGROUP_DIR/asleep/cgroup.procs"
	wait_until all_asleep "$PID" 1
	xperf record -q --off-cpu -a --all-cgroups -F 99 --timeout 100
	assert_equal "$(reported '.events[0].rows[] | "\(.cgroup) \(.state)"' --wall --pid "$PID" -s cgroup,state)" \
		"/$CGROUP/asleep sleeping"
	assert_equal "$(reported '[.events[0].rows[] | select(.tid == 0)] | length' --wall -s tid)" 0
}

@test "a pause ends waits, and resuming finds the children that sleep" {
	require_root
	mkfifo control ack
	xperf record -q --off-cpu -D -1 --control fifo:control,ack bash -c "
		say() { echo \$1 >control; read -r _ <ack; }
		now() { echo \${EPOCHREALTIME/[.,]/}; }
		'$WORKLOADS/waiting' 0 60000 &
		until grep -q 'waiting) S' /proc/\$!/stat; do sleep 0.02; done
		sleep 0.3
		for _ in 1 2; do
			now; say enable; sleep 0.1; say disable; sleep 0.05; now; sleep 0.3
		done >moments
		kill \$!"
	assert_equal "$(waits)" 2
	assert_between "$(microseconds ';rest;')" 100000 \
		"$(awk '{ sum += NR % 2 ? -$1 : $1 } END { printf "%.0f", sum + 200000 }' moments)"
}

@test "--off-cpu-thresh drops the short sleeps, and both commands say so" {
	require_switches
	run -0 xperf record --off-cpu-thresh 400 sh -c "'$WORKLOADS/waiting' 0 1 5; '$WORKLOADS/waiting' 0 450"
	assert_matches "$output" '[0-9]+ waits below --off-cpu-thresh, [0-9.]+ s in all'
	assert_equal "$(waits)" 1
	assert_contains "$(xperf report --wall 2>&1)" "waits shorter than 400 ms were not recorded"
}

@test "a thread whose end was lost to a full ring does not sleep on" {
	require_switches
	require_command taskset
	run -0 taskset -c "$(first_cpu)" "$XPERF" record --off-cpu -m 8 -F 99 bash -c "
		'$WORKLOADS/waiting' 0 60000 &
		echo \$! >pid
		until grep -q 'waiting) S' /proc/\$!/stat; do sleep 0.02; done
		sleep 0.5; kill -STOP \$PPID
		'$WORKLOADS/waiting' 0 1 400
		kill \$!; wait; kill -CONT \$PPID; sleep 0.2"
	assert_matches "$output" "context switches were lost: [1-9][0-9]* waits without an end"
	assert_equal "$(microseconds ';rest;.*sleeping' --pid "$(<pid)")" 0
}

@test "in a flight recorder, waits cover no more time than the samples that are kept" {
	require_switches
	xperf record -q --off-cpu --overwrite --max-size 32K "$WORKLOADS/waiting" 4 4 120 1
	assert_close "$(microseconds ';idle;')" "$(microseconds ';main;')" 25
}

@test "other events get a clock beside them, and switches are stored only on request" {
	require_switches
	run -0 xperf record --off-cpu -e faults -c 10 "$WORKLOADS/waiting" 0 1
	assert_contains "$output" "cpu-clock is sampled too"
	assert_equal "$(reported '[.events[].name] | join(" ")')" "faults cpu-clock offcpu-time"
	assert_lacks "$(xperf report --stats)" SWITCH
	xperf record -q --off-cpu --switch-events "$WORKLOADS/waiting" 0 1
	assert_contains "$(xperf report --stats)" SWITCH
	assert_equal "$(waits)" 1
}

@test "what cannot be measured is refused before the command runs" {
	require_switches
	run -125 xperf record --off-cpu-thresh soon touch ran
	assert_contains "$output" "'soon' is not a number of milliseconds"
	run -125 xperf record --off-cpu -b touch ran
	assert_contains "$output" "has no branches"
	run -125 xperf record --off-cpu=all touch ran
	assert_contains "$output" "basic, wakeups or wakers"
	run -125 xperf record --off-cpu -e cpu-clock,faults -G web,db touch ran
	assert_contains "$output" "all events in the same cgroup"
	[[ ! -e ran ]]
}

@test "without the privilege it says which" {
	require_unprivileged
	run -125 unprivileged ./xperf record --off-cpu true
	assert_matches "$output" '--off-cpu.*perf_event_paranoid 2.*CAP_PERFMON.*perf_event_paranoid=1'
}

@test "each file of a series has its own part of a long sleep" {
	require_root
	in_background "$WORKLOADS/waiting" 0 60000
	wait_until all_asleep "$PID" 1
	started=${EPOCHREALTIME/[.,]/}
	# shellcheck disable=SC2016  # for the inner shell
	xperf record -q --off-cpu --switch-output=signal -p "$PID" -- bash -c '
		for files in 1 2; do
			sleep 0.1; kill -USR2 $PPID
			until (($(compgen -G "perf.data.2*" | wc -l) >= files)); do sleep 0.02; done
		done'
	total=0 files=(perf.data.2*)
	assert_equal "${#files[@]}" 3
	for file in "${files[@]}"; do
		part=$(microseconds ';rest;.*sleeping' -i "$file")
		assert_between "$part" 1 60000000
		total=$((total + part))
	done
	assert_between "$total" 100000 $((${EPOCHREALTIME/[.,]/} - started))
}

@test "with -g, a wait that no frame pointer leads on from is not blamed on the size of a copy" {
	require_switches
	require_command gcc
	cat >deep.c <<-'END'
		#include <unistd.h>
		int main(void)
		{
			char bytes[4096];

			__asm__ volatile("" : : "r"(bytes) : "memory");
			for (int i = 0; i < 200; i++)
				usleep(100);
			return 0;
		}
	END
	gcc -O2 -fomit-frame-pointer deep.c -o deep
	xperf record -q -g --off-cpu=basic ./deep
	run -0 xperf report --wall --stdio
	assert_lacks "$output" 'bytes that were copied'
}
