#!/usr/bin/env bats
# Time queued, wakers and blockers, on the running kernel. off_cpu.bats has the rest of --off-cpu.
# shellcheck disable=SC2016  # the inner shells and jq expand them

load common
load record

require_wakeups() {
	require_root
	require_command taskset
	require_event sched:sched_waking
	# The spinner of this file's sanitized run would take the CPU from the threads of this one.
	exec {TURN}<"$BATS_TEST_FILENAME"
	flock "$TURN"
	CPU=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
}

last_cpu() {
	awk '/^Cpus_allowed_list/ { sub(/.*[^0-9]/, "", $2); print $2 }' /proc/self/status
}

# microseconds REGEX [OPTION...]: of the stacks that match.
microseconds() {
	xperf report --wall --folded "${@:2}" 2>/dev/null |
		awk -v stack="$1" '$0 ~ stack { sum += $NF } END { print sum + 0 }'
}

# chief KEY COMMAND STATES: the value of the key that has most of the command's time in those states.
chief() {
	reported "[.events[0].rows[] | select(.state | test(\"$3\"))] | group_by(.$1) |
		max_by(map(.period) | add)[0].$1" --wall --no-children -c "$2" -s "state,$1" 2>/dev/null
}

# start_spinner [PREFIX...]: it has 87 times the weight of what runs beside it, also where
# the scheduler groups threads by session.
start_spinner() {
	cp "$WORKLOADS/waiting" spinner
	in_background "$@" setsid sh -c '[ ! -e /proc/self/autogroup ] || echo -20 >/proc/self/autogroup
		exec nice -n -20 taskset -c "$0" ./spinner 60000 0' "$CPU"
	SPINNER=$PID
	wait_until runs "$SPINNER" spinner
}

# The file `delay` has the kernel's figure for tick().
assert_delay_as_the_kernel_counts() {
	local found
	found=$(microseconds ';tick;.*\\[(queued|preempted)\\]')
	echo "xperf: $found us; schedstat: $(<delay) us"
	assert_between "$(<delay)" 50000 600000000
	assert_between "$found" $(($(<delay) * 9 / 10)) $(($(<delay) * 11 / 10))
}

require_run_delay() {
	[[ -r /proc/self/schedstat ]] || skip "this kernel has no /proc/PID/schedstat"
}

@test "beside a heavy spinner, queued and preempted time is the kernel's run delay" {
	require_wakeups
	require_run_delay
	start_spinner
	xperf record -q --off-cpu taskset -c "$CPU" "$WORKLOADS/waking" tick 100 >delay
	kill "$SPINNER"
	assert_delay_as_the_kernel_counts
	assert_matches "$(chief blocker waking 'queued|preempted')" '^spinner( in /.*)?$'
	assert_equal "$(chief waker waking sleeping)" '[timer]'
	assert_matches "$(xperf report --wall 2>&1)" 'Wall time: .*% queued'
	assert_lacks "$(xperf report --wall 2>&1)" 'sleeping includes'
	# Nothing of the rest of the machine is stored.
	assert_equal "$(reported '[.events[].name] | join(" ")')" "cpu-clock offcpu-time"
	assert_empty "$(matching -a sched_switch perf.data)"
}

@test "likewise under -G, where the blocker has its cgroup and is not recorded itself" {
	require_wakeups
	require_run_delay
	require_scratch_cgroup
	make_cgroups victim/inner noisy
	start_spinner "${IN_CGROUP[@]}" "$CGROUP_DIR/noisy"
	in_background "${IN_CGROUP[@]}" "$CGROUP_DIR/victim" "$WORKLOADS/waiting" 0 60000
	wait_until grep -q 'waiting) S' "/proc/$PID/stat"
	xperf record -q --off-cpu -G "$CGROUP/victim" -- "${IN_CGROUP[@]}" "$CGROUP_DIR/victim/inner" \
		taskset -c "$CPU" "$WORKLOADS/waking" tick 100 >delay
	kill "$SPINNER"
	assert_delay_as_the_kernel_counts
	assert_equal "$(chief blocker waking 'queued|preempted')" "spinner in /$CGROUP/noisy"
	assert_equal "$(chief cgroup waking queued)" "/$CGROUP/victim/inner"
	assert_equal "$(chief cgroup waiting sleeping)" "/$CGROUP/victim"
	assert_equal "$(reported '[.events[0].rows[].cgroup] | sort | join(" ")' --wall -s cgroup)" \
		"/$CGROUP/victim /$CGROUP/victim/inner"
}

@test "other cgroups are named only with --all-cgroups, and a new one in each file that needs it" {
	require_wakeups
	require_scratch_cgroup
	make_cgroups unrelated
	xperf record -q --off-cpu --all-cgroups true
	assert_contains "$(matching -ao "$CGROUP/unrelated" perf.data)" unrelated
	xperf record -q --off-cpu --switch-output=1s -o part -- sh -c 'mkdir "$0" && exec "$@"' "$CGROUP_DIR/new" \
		"${IN_CGROUP[@]}" "$CGROUP_DIR/new" "$WORKLOADS/waiting" 0 1500
	for file in part.*; do
		assert_empty "$(matching -ao "$CGROUP/unrelated" "$file")"
	done
	assert_contains "$(xperf report --wall -s cgroup -i "$file")" "/$CGROUP/new"
}

@test "under -C, a wait ends when its thread runs on another CPU" {
	require_wakeups
	other=$(last_cpu)
	[[ $other != "$CPU" ]] || skip "there is only one CPU"
	for mode in basic wakeups; do
		xperf record -q --off-cpu=$mode -F 99 -C "$CPU" -- taskset -c "$CPU" sh -c \
			'echo $$ >pid; exec taskset -c "$0" "$1" 0 600' "$other" "$WORKLOADS/waiting" >/dev/null
		assert_equal "$(microseconds ';rest;' --pid "$(<pid)")" 0
		assert_between "$(microseconds 'sched_setaffinity.*\\]' --pid "$(<pid)")" 1 500000
		assert_equal "$(reported '[.events[0].rows[].cpu] | join(" ")' --wall -s cpu)" "$CPU"
	done
}

# Sets LIMITED, a cgroup that may run for 10 ms in every 100.
make_limited_cgroup() {
	local v1
	v1=$(awk '$3 == "cgroup" && $4 ~ /(^|,)cpu(,|$)/ { print $2 }' /proc/mounts)
	require_scratch_cgroup
	if [[ $v1 ]]; then
		# shellcheck disable=SC2034  # the teardown removes it
		CGROUP_DIR_V1=$v1/$CGROUP LIMITED=$v1/$CGROUP
		mkdir "$LIMITED" || skip "may not make cgroups in $v1"
		echo 10000 >"$LIMITED/cpu.cfs_quota_us" || skip "this kernel has no CPU limits"
	else
		LIMITED=$CGROUP_DIR
		[[ -e $LIMITED/cpu.max ]] || skip "the cpu controller is not enabled"
		echo 10000 100000 >"$LIMITED/cpu.max"
	fi
}

@test "time at a cgroup's CPU limit is throttled, also while another thread has the CPU" {
	require_wakeups
	make_limited_cgroup
	cp "$WORKLOADS/waiting" neighbour
	in_background taskset -c "$CPU" ./neighbour 600000 0
	run -0 xperf record --off-cpu -- taskset -c "$CPU" "${IN_CGROUP[@]}" "$LIMITED" "$WORKLOADS/waiting" 1500 0
	assert_contains "$output" "[throttled], is an estimate"
	counted=$(awk '$1 == "throttled_time" { print int($2 / 1000) } $1 == "throttled_usec" { print $2 }' "$LIMITED/cpu.stat")
	found=$(reported '.events[0].rows[] | select(.blocker == "[throttled]") | .period / 1000 | floor' --wall --no-children -s blocker)
	runnable=$(microseconds '\\[(queued|preempted)\\]')
	echo "xperf: $found us of $runnable; cpu.stat: $counted us"
	# A throttled wait also has the time from the end of the throttling until the CPU is free.
	assert_between "$found" $((counted * 8 / 10)) "$runnable"
	assert_between "$(microseconds ';compute;.*sleeping')" 0 30000
	# The same neighbour, without the limit.
	xperf record -q --off-cpu -- taskset -c "$CPU" "$WORKLOADS/waiting" 300 0
	assert_lacks "$(xperf report --wall -s blocker)" throttled
}

@test "a waker that got its CPU unseen has its name, even if it ends at once" {
	require_wakeups
	local other
	other=$(last_cpu)
	((other != CPU)) || skip "this needs two CPUs"
	mkfifo control ack
	# The giver has its CPU from before sampling begins, and waits there until the taker sleeps.
	cat >pipeline <<-'EOF'
		{
			taskset -pc "$1" $BASHPID >/dev/null
			: >ready
			until read -r pid <taker && read -r call <"/proc/$pid/syscall" && [[ $call != running ]]; do :; done
			printf giver >/proc/self/comm
			echo
		} 2>/dev/null | {
			until [[ -e ready ]]; do :; done
			printf taker >/proc/self/comm
			echo enable >control
			read -r <ack
			exec 4>taker
			echo $BASHPID >&4
			read -r
		}
	EOF
	taskset -c "$CPU" "$XPERF" record -q -D -1 --control fifo:control,ack --off-cpu bash pipeline "$other"
	run -0 xperf report --wall -q -c taker -s waker
	assert_contains "$output" giver
	assert_lacks "$output" 'unknown thread'
}

@test "in a pipeline, waker leads from the last stage to the slow one, and has its stack" {
	require_wakeups
	xperf record -q --off-cpu "$WORKLOADS/waking" stages 100
	assert_equal "$(chief waker last sleeping)" slow
	assert_equal "$(microseconds 'woken by')" 0
	for mode in fp unwind dwarf; do
		xperf record -q --off-cpu=wakers --call-graph $mode -F 99 "$WORKLOADS/waking" stages 50
		assert_between "$(microseconds '^last;.*;take;.*\\[sleeping\\];\\[woken by slow\\];.*;main;start;give;.*pipe_write')" \
			$(($(microseconds '^last;.*;take;.*\\[sleeping\\]') * 9 / 10 + 1)) 600000000
	done
	assert_matches "$(xperf report --wall -c last)" 'take.*woken by slow.*give'
	xperf report --wall --html page.html
	assert_matches "$(grep 'id="graph-data"' page.html)" '\[queued\]'
	assert_matches "$(grep 'id="graph-data"' page.html)" '\[woken by slow\]'
	perf --version &>/dev/null || return 0
	perf script -F event,period >listing 2>errors
	assert_empty "$(<errors)"
	assert_contains "$(<listing)" offcpu-waker
}

@test "a waker outside the workload has its name, and none of its memory is stored" {
	require_wakeups
	mkfifo pipe never
	cp "$BASH" outsider
	in_background ./outsider -c 'exec 4<>pipe
		until [[ -s pid ]] && grep -q "head) S" "/proc/$(<pid)/stat"; do sleep 0.02; done
		sleep 0.3; echo >&4; read -r -t 60 _ <>never'
	xperf record -q --off-cpu=wakers --call-graph dwarf sh -c 'echo $$ >pid; exec head -c 1 pipe'
	assert_equal "$(chief waker head sleeping)" outsider
	assert_between "$(microseconds '\\[woken by outsider\\];(entry_SYSCALL|el0).*pipe_write')" 300000 600000000
}

@test "over loopback the waker is the sender, not its soft interrupt" {
	require_wakeups
	xperf record -q --off-cpu "$WORKLOADS/waking" tcp 2000
	assert_equal "$(chief waker ping 'sleeping|queued')" pong
	assert_equal "$(chief waker pong 'sleeping|queued')" ping
}

@test "a queued wait begins where its sleep ended, with the same stack" {
	require_wakeups
	xperf record -q --off-cpu --call-graph unwind "$WORKLOADS/waiting" 0 5 20
	count() {
		reported "[.events[0].rows[] | select(.parent == \"rest\" and .state == \"$1\" and .waker == \"[timer]\").samples] | add" \
			--event offcpu-time --no-children -s state,waker -p '^rest$'
	}
	# A wake-up may be missed, or come before the thread has left the CPU.
	slept=$(count sleeping)
	assert_between "$slept" 10 20
	assert_between "$(count queued)" "$slept" 20
	xperf script -G --ns -F time,period,event | tr -d .: >waits
	assert_between "$(awk '/offcpu-time/ { joined += $1 - $2 == end; end = $1 } END { print joined }' waits)" "$slept" 1000
}

@test "in a PID namespace, the kernel's ids are matched with ours" {
	require_wakeups
	require_command unshare
	unshare --pid --fork --mount-proc true || skip "may not make a PID namespace"
	record=(unshare --pid --fork --mount-proc "$XPERF" record -q --off-cpu)
	"${record[@]}" "$WORKLOADS/waking" stages 50
	assert_equal "$(chief waker last sleeping)" slow
	start_spinner
	"${record[@]}" taskset -c "$CPU" "$WORKLOADS/waking" tick 20
	kill "$SPINNER"
	assert_matches "$(chief blocker waking 'queued|preempted')" '^spinner'
}

@test "without tracefs, both commands say that sleeping includes queueing" {
	require_root
	TRACEFS_PATH=$PWD/none run -0 xperf record --off-cpu "$WORKLOADS/waiting" 0 50
	assert_contains "$output" "sleeping includes the time queued"
	assert_between "$(microseconds ';rest;.*sleeping')" 49000 60000000
	run -0 xperf report --wall -s state,waker
	assert_matches "$output" 'sleeping includes the time queued.*do not hold their waker'
	assert_lacks "$output" '% queued'
	TRACEFS_PATH=$PWD/none run -125 xperf record --off-cpu=wakers touch ran
	assert_contains "$output" "--off-cpu=wakers"
	[[ ! -e ran ]]
}

@test "the recorder's raised weight is not the workload's" {
	require_wakeups
	assert_equal "$(xperf record -q --off-cpu nice)" "$(nice)"
}

@test "a loss names a size for -m, and the cost of many switches is said" {
	require_wakeups
	run -0 xperf record --off-cpu -m 8 sh -c 'kill -STOP $PPID; "$0" pipe 20; kill -CONT $PPID' "$WORKLOADS/waking"
	assert_matches "$output" 'ring buffers of [0-9]+ KiB; raise -m to [0-9]+[KM], or'
	xperf record -q --off-cpu taskset -c "$CPU" "$WORKLOADS/waking" pipe 20000
	provoke 'cost of recording each switch' '-F 99 and without --off-cpu' xperf report --event cpu-clock -g none
	xperf record -q -e cpu-clock -F 99 taskset -c "$CPU" "$WORKLOADS/waking" pipe 20000
	remedied xperf report
	assert_lacks "$(<remedied.err)" 'finish_task_switch has'
}
