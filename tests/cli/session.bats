#!/usr/bin/env bats
# Workloads, signals, timers and --control, which all measuring commands share.
# shellcheck disable=SC2016  # workloads expand their own variables

load common

session() {
	"$TOOLS/session" "$@"
}

# Starts the command in the background, with its output in ./log and its process in $pid.
start() {
	"$@" >log 2>errors 3>&- &
	pid=$!
	started+=("$pid")
	wait_until grep -qx start log
}

# Leaves the exit status in $status.
finish() {
	status=0
	wait "$pid" || status=$?
}

teardown() {
	for process in "${started[@]}"; do
		has_ended "$process" || kill -KILL "$process"
	done
}

@test "the exit status is the workload's" {
	run -7 session sh -c 'exit 7'
	run -139 session sh -c 'ulimit -c 0; kill -SEGV $$'
	run -143 session sh -c 'kill -TERM $$'
	run -7 env --ignore-signal=CHLD "$TOOLS/session" sh -c 'exit 7'
}

@test "a workload that cannot run gives 127 or 126, and the reason" {
	run -127 session no-such-program
	assert_equal "$output" "xperf: no-such-program: command not found"
	echo '#!/no/such/shell' >my-script
	run -126 session ./my-script
	assert_contains "$output" "cannot run ./my-script: Permission denied"
	chmod +x my-script
	run -127 session ./my-script
	assert_contains "$output" "not the interpreter"
	run -127 session my-script
	assert_contains "$output" "write ./my-script"
}

@test "every run of the workload gets the signals, limits and descriptors that xperf got" {
	ulimit -Sn 100
	strange=(env --block-signal=USR1 "--ignore-signal=CHLD,HUP")
	show=(grep -hE '^(SigBlk|SigIgn|Max open files)' /proc/self/status /proc/self/limits)
	plain=$("${strange[@]}" "${show[@]}")
	run -0 "${strange[@]}" "$TOOLS/session" --runs 2 "${show[@]}"
	assert_equal "$(grep -vxE 'start|end' <<<"$output")" "$plain"$'\n'"$plain"
	mkfifo commands
	assert_equal "$(session --control fifo:commands ls /proc/self/fd | grep -x '[0-9]*')" "$(ls /proc/self/fd)"
}

@test "a signal is passed on to the workload, and ends the repeats" {
	for signal in INT TERM HUP; do
		start env --default-signal "$TOOLS/session" --runs 2 sleep 600
		kill -"$signal" "$pid"
		finish
		assert_equal "$status" $((128 + $(kill -l "$signal")))
		assert_equal "$(xargs <log)" "start end"
		rm log
	done
}

@test "SIGINT ends a background job, whose workload ignores it" {
	start env --ignore-signal=INT "$TOOLS/session" sleep 600
	kill -INT "$pid"
	finish
	assert_equal "$status" 143
}

@test "Ctrl-C reaches the workload once" {
	python3 - "$TOOLS/session" <<-'END'
		import os, pty, signal, sys
		workload = """
		import signal, sys
		signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
		print("waiting", flush=True)
		count = 0
		while signal.sigwait({signal.SIGINT, signal.SIGTERM}) == signal.SIGINT:
		    count += 1
		sys.exit(40 + count)
		"""
		pid, terminal = pty.fork()
		if not pid:
		    signal.signal(signal.SIGINT, signal.SIG_DFL)
		    os.execv(sys.argv[1], [sys.argv[1], sys.executable, "-c", workload])
		seen = b""
		while b"waiting" not in seen:
		    seen += os.read(terminal, 100)
		os.write(terminal, b"\x03")
		status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
		assert status == 41, status
	END
}

@test "after SIGINT xperf finishes and dies by it, unless the workload has outlived it" {
	require_perf_events
	interrupted() {
		env --default-signal=INT python3 "$BATS_TEST_DIRNAME/interrupt.py" "$XPERF" "$@" 2>messages
	}
	assert_equal "$(interrupted record -e cpu-clock:u sh -c 'echo; exec sleep 600')" -2
	assert_equal "$(xperf report --json | jq .complete)" true
	assert_equal "$(interrupted stat -e task-clock:u sh -c 'echo; exec sleep 600')" -2
	assert_contains "$(<messages)" task-clock
	assert_equal "$(interrupted stat -e task-clock:u sh -c 'trap "exit 3" INT TERM; echo; while :; do :; done')" 3
	assert_equal "$(python3 -c 'import subprocess, sys; print(subprocess.call(sys.argv[1:]))' \
		"$XPERF" stat -o counts -e task-clock:u sh -c 'exit 130')" 130
}

@test "a workload that ignores SIGTERM is killed only when the user insists" {
	mkfifo commands
	start "$TOOLS/session" --control fifo:commands sh -c 'trap "" TERM; touch deaf; exec sleep 600'
	wait_until test -e deaf
	echo stop >commands
	wait_until grep -q 'waiting for sh to end' errors
	kill -TERM "$pid"
	finish
	assert_equal "$status" 137
}

@test "the workload does not outlive a killed xperf" {
	start "$TOOLS/session" sh -c 'echo $$ >workload; exec sleep 600'
	wait_until test -s workload
	kill -KILL "$pid"
	wait_until has_ended "$(<workload)"
}

@test "a timeout, or finishing early, ends the workload with status 0" {
	run -0 session --timeout 10 sleep 600
	assert_equal "${lines[*]}" "start end"
	run -0 session --ticks 3 sleep 600
	assert_equal "${lines[*]}" "start tick tick tick"
	run -0 session -D 5 --timeout 5
	assert_equal "${lines[*]}" "start enable end"
}

@test "-p and -t end when the last of their targets has" {
	for option in -p -t; do
		sleep 600 3>&- &
		first=$!
		sleep 600 3>&- &
		second=$!
		started+=("$first" "$second")
		kill -STOP "$second"
		mkfifo "commands$option" "acks$option"
		start "$TOOLS/session" "$option" "$first,$second" --control "fifo:commands$option,acks$option"
		kill "$first"
		wait "$first" || true
		echo ping >"commands$option"
		read -r -t 60 <>"acks$option"
		assert_equal "$(<log)" start
		kill -KILL "$second"
		finish
		assert_equal "$status $(xargs <log)" "0 start end"
		rm log
	done
}

@test "a closed output ends the run" {
	run -143 python3 -c 'import os, subprocess, sys
reader, writer = os.pipe()
os.close(reader)
sys.exit(subprocess.call(sys.argv[1:], stdout=writer))' "$TOOLS/session" sleep 600
}

@test "--control acknowledges each command once it has been carried out" {
	mkfifo commands acks
	exec {acks}<>acks
	start "$TOOLS/session" -D -1 --control fifo:commands,acks sleep 600
	for step in 'enable\n=enable' 'enable\n=enable' 'ping\0=enable' 'disable=disable' 'snapshot\n=disable' 'enable\r\n=enable'; do
		printf '%b' "${step%=*}" >commands
		IFS= read -r -t 60 -d '' -u "$acks" answer
		assert_equal "$answer$(tail -n 1 log)" $'ack\n'"${step#*=}"
	done
	echo stop >commands
	finish
	assert_equal "$status $(xargs <log)" "0 start enable disable enable end"
	assert_contains "$(<errors)" "'snapshot' is ignored"
}

@test "--control reads several commands at once from a descriptor, and survives its end" {
	printf '%s\n' disable enable disable stop >commands
	run -0 session --control fd:7,8 7<commands 8>acks
	assert_equal "${lines[*]}" "start disable enable disable end"
	assert_equal "$(tr -d '\0' <acks | xargs)" "ack ack ack ack"
	run -3 session --control fd:7 sh -c 'sleep 0.05; exit 3' 7</dev/null
}

@test "a bad channel is refused before the workload runs" {
	touch plain
	mkfifo pipe
	while IFS='|' read -r channel message; do
		run -125 session --control "$channel" touch ran 7>/dev/null
		assert_contains "$output" "$message"
	done <<-END
		pipe|write fifo:CTL[,ACK] or fd:CTL[,ACK]
		fifo:plain|'plain' is not a FIFO
		fifo:pipe,missing|'missing' is not a FIFO
		fifo:pipe,pipe|a FIFO each
		fd:7|descriptor 7 is not open for reading
		fd:0,99|descriptor 99 is not open for writing
		fd:x|'x' is not the number
	END
	run -125 session -D -1 touch ran
	assert_contains "$output" "add --control"
	run -125 session --before 'exit 3' touch ran
	assert_contains "$output" "'exit 3' ended with status 3"
	[[ ! -e ran ]]
}
