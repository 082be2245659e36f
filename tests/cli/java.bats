#!/usr/bin/env bats
# Names and stacks of JVMs, and the care taken in attaching to them.

load common
load cgroup
load unprivileged

setup_file() {
	! command -v javac >/dev/null ||
		javac -J-XX:TieredStopAtLevel=1 -d "$BATS_FILE_TMPDIR" "$BATS_TEST_DIRNAME"/../workloads/{Phases,Churn}.java
}

setup() {
	common_setup
	require_perf_events
	require_command javac
	require_command jq
	cp "$BATS_FILE_TMPDIR"/*.class .
	unset CLASSPATH JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS
	JVM=
}

teardown() {
	if [[ $JVM ]]; then
		kill -KILL "$JVM" 2>/dev/null || true
		rm -f "/tmp/perf-$JVM.map" /tmp/.{java,attach}_pid"$JVM" /tmp/hsperfdata_*/"$JVM"
	fi
	remove_scratch_cgroups
	remove_unprivileged_directory
}

# start_jvm COMMAND...: without the class, which is $CLASS or Phases.
start_jvm() {
	rm -f early late next stop
	"$@" "${CLASS-Phases}" >out 2>&1 3>&- &
	JVM=$!
	wait_until test -e early
}

# It ends well, and has printed what it always prints.
end_jvm() {
	touch next stop
	wait "$JVM"
	assert_equal "$(<out)" $'early\nlate'
	[[ ! -e /tmp/.attach_pid$JVM && ! -e .attach_pid$JVM ]] || fail "a trigger file is left"
	rm -f "/tmp/perf-$JVM.map"
}

record_jvm() {
	xperf record -e cpu-clock -p "$JVM" "$@" -- sleep 0.4
}

record_and_report() {
	record_jvm "$@"
	xperf report -i perf.data --stdio
}

# The percentage of the samples in generated code whose name matches.
share() {
	xperf report -i perf.data --json -s dso,sym | jq --arg name "$1" '[.events[0].rows[] |
		select(.dso | startswith("[JIT]"))] |
		100 * (map(select(.sym | test($name)).samples) | add // 0) / (map(.samples) | add)'
}

assert_left_alone() {
	[[ ! -e /tmp/.java_pid$JVM && ! -e /tmp/perf-$JVM.map ]] || fail "it was attached to"
	end_jvm
}

@test "record -p names a JVM without flags, also what it compiles after its first map" {
	start_jvm java
	xperf record -e cpu-clock -p "$JVM" -- bash -c "
		until grep -qs Phases.early /tmp/perf-$JVM.map; do sleep 0.05; done
		! grep Phases.late /tmp/perf-$JVM.map || exit 1
		sleep 0.2; touch next; until [[ -e late ]]; do sleep 0.05; done"
	end_jvm
	echo "# named: $(share '^(?!0x|\[amb)')%" >&3
	assert_between "$(share '^(?!0x|\[amb)')" 95 100
	assert_between "$(share 'Phases.late')" 3 97
	assert_between "$(share 'Phases.early')" 3 97
}

@test "a JVM that is a command's child, and exits first, is named" {
	xperf record -e cpu-clock -- sh -c 'java -Xbatch -DawaitMap=true Phases 700 & echo $! >pid; wait; rm /tmp/perf-$!.map' >out
	assert_equal "$(<out)" $'early\nlate'
	assert_between "$(share 'Phases.late')" 20 80
}

@test "top names a JVM" {
	start_jvm java
	run -0 xperf top --stdio -e cpu-clock -p "$JVM" -d 0.5 --iterations 3
	assert_contains "$output" Phases.early
	end_jvm
}

@test "--no-jvm-attach leaves it alone, and the report's remedy works" {
	start_jvm java
	provoke 'has no perf map as new as' 'without --no-jvm-attach' record_and_report --no-jvm-attach
	[[ ! -e /tmp/.java_pid$JVM ]] || fail "it was attached to"
	remedied record_and_report
	touch next
	wait_until test -e late
	provoke 'is older than this run' 'run without --no-jvm-attach' record_and_report --no-jvm-attach
	assert_contains "$(<provoked.err)" 'has no perf map as new as'
	remedied record_and_report
	assert_between "$(share Phases.late)" 50 100
	end_jvm
}

@test "a recording of all CPUs says that a JVM's map is older" {
	require_root
	start_jvm java
	record_jvm
	provoke 'has a perf map from before this run' 'record it with -p' \
		xperf --all-notices record -e cpu-clock -F 99 -a -- sleep 0.1
	assert_contains "$(<provoked.err)" "JVM $JVM has a perf map from before"
	remedied record_jvm
	end_jvm
}

@test "a JVM under -Xrs is left alone, and the suggested flags name it" {
	start_jvm java -Xrs
	provoke 'does not handle SIGQUIT' DumpPerfMapAtExit record_jvm
	[[ ! -e /tmp/perf-$JVM.map ]] || fail "it was attached to"
	end_jvm
	rm next stop
	# shellcheck disable=SC2046
	xperf record -e cpu-clock -- sh -c 'echo $$ >pid; exec "$@"' - java -Xrs \
		$(grep -o -- '-XX:+[A-Za-z]*' provoked.err) Phases 300
	rm "/tmp/perf-$(<pid).map"
	assert_between "$(share 'Phases\.(early|late)')" 50 100
}

@test "a JVM that refuses attaching, or does not say, is left alone" {
	start_jvm java -XX:+DisableAttachMechanism
	provoke 'runs with -XX:+DisableAttachMechanism' DumpPerfMapAtExit record_jvm
	assert_left_alone
	start_jvm java -XX:-UsePerfData
	provoke 'has no hsperfdata file' 'without -XX:-UsePerfData' record_jvm
	[[ ! -e /tmp/.java_pid$JVM && ! -e /tmp/perf-$JVM.map ]] || fail "it was attached to"
	# shellcheck disable=SC2046
	jcmd -J-XX:TieredStopAtLevel=1 $(grep -oP "'jcmd \K[^']*" provoked.err)
	remedied record_jvm
	assert_between "$(share Phases.early)" 50 100
	end_jvm
	start_jvm java
	remedied record_jvm
	end_jvm
}

@test "a look-alike gets no signal" {
	echo 'int nothing;' | cc -shared -x c -o libjvm.so -
	cp "$BASH" java
	# shellcheck disable=SC2016
	run -0 xperf record -e cpu-clock -- env LD_PRELOAD="$PWD/libjvm.so" ./java -c \
		'trap "echo signalled" QUIT; mkfifo idle; read -t 0.8 <>idle; echo survived'
	assert_contains "$output" survived
	assert_contains "$output" 'cannot be asked for its perf map'
	assert_lacks "$output" signalled
}

@test "a stopped JVM gets no signal" {
	start_jvm java
	kill -STOP "$JVM"
	wait_until grep -q '^State:.T' "/proc/$JVM/status"
	run -0 record_jvm
	assert_contains "$output" 'it is stopped'
	kill -CONT "$JVM"
	assert_left_alone
}

@test "a JVM that takes its signal only after xperf has ended prints no thread dump" {
	require_scratch_cgroup_v2
	start_jvm "${IN_CGROUP[@]}" "$CGROUP_DIR" java
	echo 1 >"$CGROUP_DIR/cgroup.freeze"
	wait_until grep -q 'frozen 1' "$CGROUP_DIR/cgroup.events"
	run -0 record_jvm
	assert_contains "$output" 'it does not answer'
	echo 0 >"$CGROUP_DIR/cgroup.freeze"
	wait_until test ! -e "/tmp/.attach_pid$JVM"
	[[ -S /tmp/.java_pid$JVM ]] || fail "the trigger went before the JVM saw it"
	end_jvm
}

@test "trace, which has no --no-jvm-attach, leaves a JVM alone" {
	start_jvm java
	xperf trace -s -p "$JVM" -- sleep 0.4 || skip "system calls cannot be traced"
	assert_left_alone
}

@test "an address that two maps give to different methods is ambiguous" {
	start_jvm java
	record_jvm
	# shellcheck disable=SC2094  # it waits until the first name is in the recording
	xperf record -e cpu-clock --no-jvm-attach -p "$JVM" -o - -- sh -c "
		until grep -qa 'Phases[.]early' perf.data; do sleep 0.05; done
		sed -i s/early/other/ /tmp/perf-$JVM.map" >perf.data
	end_jvm
	assert_between "$(share '^.ambiguous.*(early.*other|other.*early)')" 50 100
}

record_churn() {
	CLASS=Churn start_jvm java -Xbatch -XX:+UseSerialGC "$@"
	xperf record -e cpu-clock -p "$JVM" -- sh -c "until [ -s /tmp/perf-$JVM.map ]; do sleep 0.05; done
		sleep 0.2; touch next; until [ -e late ]; do sleep 0.05; done"
	end_jvm
}

@test "methods that are freed before any map has them are counted, and the suggested flags keep them" {
	provoke 'before any map had them' -XX:-ClassUnloading record_churn
	# shellcheck disable=SC2046
	remedied record_churn $(grep -o -- '-XX:-[A-Za-z]*' provoked.err)
}

@test "files in the places of the trigger, the socket and the map are not used" {
	start_jvm java
	touch "/tmp/.attach_pid$JVM"
	provoke 'is in /tmp already' 'remove that file' record_jvm
	rm "/tmp/.attach_pid$JVM"
	touch "/tmp/.java_pid$JVM"
	provoke 'is not its socket' 'remove that file' record_jvm
	rm "/tmp/.java_pid$JVM"
	echo precious >kept
	ln -s "$PWD/kept" "/tmp/perf-$JVM.map"
	provoke 'is not a plain file of its own' 'remove that file' record_jvm
	assert_equal "$(<kept)" precious
	rm "/tmp/perf-$JVM.map"
	remedied record_jvm
	assert_between "$(share Phases.early)" 50 100
	end_jvm
}

@test "another user's JVM is asked as that user" {
	require_root
	require_unprivileged Phases.class
	start_jvm setpriv --reuid=65534 --regid=65534 --clear-groups java
	record_jvm
	assert_equal "$(stat -c %u "/tmp/perf-$JVM.map" perf.data | xargs)" '65534 0'
	end_jvm
	assert_between "$(share Phases.early)" 50 100
}

@test "a JVM with its own /tmp and pids is named" {
	unshare -mpf --mount-proc true || skip "namespaces cannot be made"
	xperf record -e cpu-clock -- unshare -mpf --mount-proc \
		sh -c 'mount -t tmpfs none /tmp && cp Phases.class /tmp && cd /tmp && java -Xbatch -DawaitMap=true Phases 600' >out
	assert_equal "$(<out)" $'early\nlate'
	assert_between "$(share 'Phases\.(early|late)')" 50 100
}

@test "a JVM whose /tmp is a link within its own root gets its trigger there" {
	unshare -m true || skip "namespaces cannot be made"
	require_command pivot_root
	[[ $(realpath "$(command -v java)") == /usr/* ]] || skip "java is not under /usr"
	mkdir root
	# shellcheck disable=SC2016
	xperf record -e cpu-clock -- unshare -m sh -ec '
		mount -t tmpfs none root && cp Phases.class root && cd root
		for each in /usr /etc /dev /proc /bin /lib*; do
			mkdir ".$each" && mount --rbind "$each" ".$each"
		done
		mkdir -p old var/tmp && ln -s /var/tmp tmp
		pivot_root . old && exec java -Xbatch -DawaitMap=true Phases 600' >out
	assert_equal "$(<out)" $'early\nlate'
	assert_between "$(share 'Phases\.(early|late)')" 50 100
}

@test "broken Java stacks are put down to -XX:+PreserveFramePointer, which mends them" {
	start_jvm java
	provoke 'skip compiled callers' -XX:+PreserveFramePointer record_and_report -g
	assert_contains "$(<provoked.err)" 'compiled Java code keeps no frame pointer'
	provoke 'compiled Java code keeps no frame pointer' -XX:+PreserveFramePointer record_and_report --call-graph unwind
	provoke 'skip compiled callers or end early' -XX:+PreserveFramePointer record_jvm -g
	end_jvm
	start_jvm java -XX:+PreserveFramePointer
	remedied record_jvm -g
	# shellcheck disable=SC2034  # for remedied
	PROVOKED='compiled Java code keeps no frame pointer'
	remedied record_and_report -g
	assert_contains "$(xperf report -i perf.data --folded | grep Phases.early)" JavaMain
	remedied record_and_report --call-graph unwind
	end_jvm
}
