#!/usr/bin/env bats
# Measuring that stops at an exec is said to, and a thread that changes its id is followed.
# shellcheck disable=SC2016  # the dollars are for the measured shell

load common
load record

SAID='changes its privileges when it starts, or may not be read'

require_gaining_privileges() {
	require_root
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system is mounted nosuid"
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip "this process may not gain privileges"
	require_detaching
}

require_detaching() {
	(($(</proc/sys/fs/suid_dumpable) != 1)) || skip "with fs.suid_dumpable=1 the kernel goes on measuring"
}

# Moves to a directory with ./xperf, ./split and its copy ./secret, which may only be executed.
require_secret() {
	require_detaching
	require_unprivileged "$WORKLOADS/split"
	install -m 111 split secret
}

# assert_said_once NAME
assert_said_once() {
	assert_equal "$(matching "$SAID" <<<"$output" | cut -d ' ' -f 3 | xargs)" "$1"
}

@test "a program that may not be read is named, at any exec of the command or a child" {
	require_secret
	local command script
	for command in 'stat -e faults' 'stat -r 2 -e faults' 'record -q' 'record -D 1'; do
		for script in 'exec ./secret 1' 'exec env nice ./secret 1' './split 1; (./secret 1; ./secret 1); true'; do
			# shellcheck disable=SC2086
			run -0 unprivileged ./xperf $command sh -c "$script"
			assert_said_once secret
		done
	done
	run -0 unprivileged ./xperf stat -e faults ./secret 1
	assert_said_once secret
}

@test "ordinary programs, however short, and a change of user without an exec raise no alarm" {
	local command
	for command in stat record; do
		run -0 xperf "$command" -e faults sh -c 'for i in $(seq 100); do /bin/true & ./absent 2>&-; done; wait'
		assert_lacks "$output" "$SAID"
	done
	require_root
	require_command python3
	run -0 xperf stat -x , -e faults python3 -c 'import os; os.setuid(65534); bytes(1) * (1 << 26)'
	assert_lacks "$output" "$SAID"
	run -0 xperf stat -x , -e faults setpriv --reuid 65534 true
	assert_lacks "$output" "$SAID"
}

@test "set-user-ID, set-group-ID and an effective user of its own detach a program" {
	require_gaining_privileges
	install -m 4755 -o 65534 /bin/true other-user
	install -m 2755 -g 65534 /bin/true other-group
	for command in stat record; do
		run -0 xperf --all-notices "$command" -e faults sh -c './other-user; ./other-group; setpriv --euid 65534 true; true'
		assert_said_once 'other-user other-group true'
	done
}

@test "file capabilities detach a program" {
	require_secret
	require_gaining_privileges
	require_command setcap
	setcap cap_net_raw+ep split || skip "this file system keeps no capabilities"
	run -0 unprivileged ./xperf stat -e faults sh -c './split 1; true'
	assert_said_once split
}

@test "every command tells when the target of -p executes such a program" {
	require_gaining_privileges
	install -m 4755 -o 65534 /bin/true other-user
	mkfifo go
	local command commands=('stat -e faults -I 10' 'record -v' 'top --stdio -d 0.01')
	! xperf trace --dry-run -s true &>/dev/null || commands+=('trace')
	for command in "${commands[@]}"; do
		in_background sh -c 'exec 8<>go; until read -r _ <&8 && [ -e now ]; do :; done; exec ./other-user'
		target=$PID
		rm -f now perf.data
		# shellcheck disable=SC2086
		in_background "$XPERF" $command -p "$target" &>said
		wait_until eval 'echo 1<>go; [[ -e perf.data ]] || grep -qE "faults|Frame|read\(" said'
		touch now
		echo 1<>go
		finish "$PID"
		output=$(<said)
		assert_said_once other-user
	done
}

@test "a report repeats it, in each later file too, and advises no higher rate" {
	require_secret
	unprivileged ./xperf record -q -e faults -c 1000 ./secret 1
	run -0 unprivileged ./xperf report --stdio
	assert_contains "$output" "while recording: secret $SAID"
	assert_contains "$output" "Quality: part of the target not measured"
	assert_lacks "$output" "higher -F"
	unprivileged ./xperf record -q --switch-output=20ms -o part sh -c \
		'./secret 1; n=$(ls | wc -l); until [ $(ls | wc -l) -gt $((n + 3)) ]; do sleep 0.02; done'
	parts=(part.*)
	run -0 unprivileged ./xperf report --stdio -i "${parts[-1]}"
	assert_equal "$(grep -c "secret $SAID" <<<"$output")" 1
}

@test "where a watch on each CPU would cost too much, stat compares CPU times" {
	require_secret
	mkdir -p sys/devices/system/cpu
	echo 0-255 >sys/devices/system/cpu/online
	export SYSFS_PATH=$PWD/sys
	run -0 unprivileged ./xperf stat -e faults ./secret 1
	assert_said_once ./secret
	run -0 unprivileged ./xperf stat -e faults sh -c './secret 300; true'
	assert_contains "$output" "most of the command's CPU time was not measured"
	run -0 unprivileged ./xperf stat -e faults sh -c './split 100; true'
	assert_lacks "$output" "not measured"
	((EUID == 0)) || return 0
	provoke "most of the command's CPU time" 'use -a' unprivileged ./xperf stat -e faults sh -c './secret 300; true'
	unset SYSFS_PATH
	remedied unprivileged --{inh,ambient}-caps=+perfmon ./xperf stat -a -e faults sh -c './secret 300; true'
}

@test "-a still has the waits of a program that changes its user" {
	require_gaining_privileges
	install -m 4755 -o 65534 /bin/sleep other-sleep
	run -0 xperf record -q -a -m 16M --off-cpu ./other-sleep 0.2
	[[ $output != *lost* ]] || skip "the machine is too busy to record all its switches"
	assert_between "$(reported '.events[0].rows[] | select(.comm == "other-sleep").period' --wall -s comm)" 190e6 1e12
}

@test "trace -a sees such an exec return, and a trace of the command shows it unfinished" {
	require_gaining_privileges
	skip_if_refused "this kernel has no tracepoints for calls" xperf trace --dry-run -s true
	install -m 4755 -o 65534 /bin/true other-user
	for target in -a:true --no-all-cpus:false; do
		run -0 xperf trace "${target%:*}" --json -e execve -o out sh -c 'echo $$ >pid; exec ./other-user'
		[[ $output != *lost* ]] || skip "the machine is too busy to trace all its calls"
		assert_equal "$(jq -cs --argjson pid "$(<pid)" 'map(select(.type == "call" and .pid == $pid) | .result == 0)[-2:]' out)" "[true,${target#*:}]"
	done
}

@test "a group's counts stay right when a second thread executes a program" {
	local faults
	for faults in '1000 3000' '3000 1000'; do
		# shellcheck disable=SC2086
		run -0 xperf record -e '{faults,minor-faults}:Su' -c 10 "$WORKLOADS/thread_exec" $faults \
			"$WORKLOADS/fault_family" 500 </dev/null
		[[ $output != *'not followed'* ]] || skip "this kernel's groups do not follow children"
		assert_between "$(reported '.events[1].period')" 6000 6500
		assert_between "$(reported '.events[1].rows[] | select(.comm == "fault_family").period' -s comm)" 1900 2400
	done
}

# start_thread_exec COMMAND...: sets MAIN and SECOND. A line on descriptor 8 lets the exec happen.
start_thread_exec() {
	rm -f go tid perf.data
	mkfifo go
	exec 8<>go
	in_background sh -c 'exec "$@" <go >tid' - "$WORKLOADS/thread_exec" 0 0 "$@"
	wait_until test -s tid
	MAIN=$PID SECOND=$(<tid)
}

@test "-t follows a thread that takes the main thread's id by an exec" {
	start_thread_exec sh -c "sleep 0.1; exec '$WORKLOADS/fault_family' 2000"
	in_background "$XPERF" record -q -e faults:u -c 1 -t "$SECOND"
	wait_until test -e perf.data
	echo >&8
	finish "$PID"
	assert_equal "$(samples_of sym touch_pages)" 2000
}

@test "-t ends with a main thread whose id another thread takes" {
	start_thread_exec sleep 600
	in_background "$XPERF" record -q -t "$MAIN"
	wait_until test -e perf.data
	echo >&8
	wait_until has_ended "$PID"
	wait_until runs "$MAIN" sleep
}
