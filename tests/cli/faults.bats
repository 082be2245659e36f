#!/usr/bin/env bats
# What holds for every command: outputs that fail, planted links, hostile names, damaged recordings.

load common
load report
load unprivileged

teardown() {
	[[ -z ${BUSY-} ]] || kill "$BUSY" 2>/dev/null || true
	remove_unprivileged_directory
}

HOSTILE=$'a\e[2J\a\r'

# Each prints to stdout, given the recording of `everything`.
READERS=(
	report 'report --json' 'report --folded' 'report -t ,' 'report --hierarchy' 'report --stats'
	'report --header-only' 'report --html -' 'report --pprof -' 'report -s cgroup,pid,dso'
	'mem report' 'mem report -D' 'c2c report' 'diff perf.data perf.data' 'evlist -v' buildid-list
	cache script 'script -F +srcline,+addr,+data_src --show-mmap-events --show-task-events --header'
	'annotate --stdio' 'annotate --json'
)

# everything NAME: a recording that all readers have something to say about, with NAME in all names.
everything() {
	recording <<-EOF
		event name="cpu/mem-loads/$1" fields=+addr,callchain,weight,data_src,cgroup
		machine hostname="h$1" release="r$1" cpuid="c$1" cpus=2
		build_id path="/b$1" id=0123456789abcdef0123456789abcdef01234567
		comm name="c$1"
		cgroup id=7 path="/g$1"
		mmap path="/b$1" start=0x1000 size=0x1000
		mmap path="/d$1" start=0x8000 size=0x1000 data=1
		$(functions "f$1" "g$1")
		sample kernel=1 ip=$(at 0) callchain=kernel,$(at 0),$(at 1),user,0x1010 addr=0x8010 weight=9 data_src=0x1000180842 cgroup=7 repeat=9
		sample ip=0x1010 callchain=user,0x1010 cpu=1 addr=0x8018 weight=7 data_src=0x68100142 cgroup=7 repeat=9
	EOF
}

# assert_failed_writes_are_said COMMAND...
assert_failed_writes_are_said() {
	local command way status
	for command; do
		for way in '>/dev/full' '>&-'; do
			status=0
			eval "xperf $command $way 2>errors" || status=$?
			[[ $status == 1 || $status == 125 ]] || fail "$command $way: status $status"
			grep -qiE 'cannot write|--log-fd' errors || fail "$command $way: $(<errors)"
		done
	done
}

# assert_planted_links_are_refused COMMAND...: each has @ for its output.
assert_planted_links_are_refused() {
	mkdir -m 1777 shared
	echo precious >victim
	local command target
	for command; do
		for target in victim absent; do
			ln -sfn "$PWD/$target" shared/out
			chown -h 65534 shared/out
			# shellcheck disable=SC2086
			run ! xperf ${command/@/shared/out}
			assert_contains "$command: $output" 'belongs to another user'
		done
	done
	assert_equal "$(<victim) $(echo victim* absent*)" 'precious victim absent*'
}

@test "a full disk or a closed stdout fails every command, which says so" {
	everything x
	assert_failed_writes_are_said "${READERS[@]}" list doctor --help --version 'stat --help' 'stat --dry-run true'
	(require_perf_events) || return 0
	assert_failed_writes_are_said 'record -q -o - true' 'stat --log-fd 1 true' \
		"top --stdio -p $$ -d 0.01 --iterations 1"
}

@test "trace says when it cannot write, and follows no planted link" {
	require_root
	require_event raw_syscalls:sys_enter
	xperf trace record -q true
	assert_failed_writes_are_said 'trace true' 'trace -s true' 'trace --json -i perf.data' 'trace record -q -o - true'
	assert_planted_links_are_refused 'trace -o @ true' 'trace -i perf.data -o @' 'trace record -o @ true'
}

@test "lock says when it cannot write, and follows no planted link" {
	require_root
	require_event lock:contention_begin
	xperf lock record -q true
	assert_failed_writes_are_said 'lock contention' 'lock contention --json' 'lock contention true' \
		'lock record -q -o - true'
	assert_planted_links_are_refused 'lock contention --output @' 'lock record -o @ true'
}

@test "with its standard descriptors closed, no message ends up in a file" {
	require_perf_events
	xperf record -v -e cpu-clock sh -c 'echo stray || : >was-closed' <&- >&- 2>&-
	[[ -e was-closed ]]
	assert_equal "$(xperf report --json | jq .complete)" true
	run -1 grep -ac 'descriptors' perf.data
	xperf stat -o counts -e faults -p $$ -a true <&- >&- 2>&-
	assert_lacks "$(<counts)" note:
}

@test "an export that does not fit leaves the former file as it was" {
	everything x
	echo former >page
	run -1 sh -c 'ulimit -f 4; exec "$@"' - "$XPERF" report --html page
	assert_contains "$output" 'too large'
	assert_equal "$(<page) $(find . -name '.xperf*')" 'former '
}

@test "no output follows a link that another user has planted" {
	require_root
	require_perf_events
	everything x
	assert_planted_links_are_refused 'record -o @ true' 'record --overwrite -o @ true' 'stat -o @ true' \
		'stat --append -o @ true' 'stat --openmetrics @ true' 'report --html @' 'report --pprof @' \
		'diff --html @ perf.data perf.data'
}

@test "links at the names that xperf derives are replaced, not followed" {
	require_perf_events
	echo precious >victim
	echo earlier >perf.data
	ln -s victim perf.data.old
	ln -s victim perf.data-closing
	xperf record -q --switch-output=50ms sh -c 'until ls perf.data.[0-9]* 2>/dev/null; do sleep 0.02; done'
	assert_equal "$(<victim) $(find . -type l)" 'precious '
}

@test "no reader lets a control character in a name reach the terminal" {
	everything '\x1b[2J\x07\x0d\x08\xc2\x9b\x9b'
	local command
	for command in "${READERS[@]}" 'report --header' 'report -g folded' 'report -v -s srcline,sym'; do
		[[ $command != *--pprof* ]] || continue
		# shellcheck disable=SC2086
		xperf $command >shown 2>&1 || fail "$command: $(<shown)"
		! LC_ALL=C grep -qaP '[\x00-\x08\x0b-\x1f\x7f]|(^|[\x00-\x7f]|\xc2)\x9b' shown ||
			fail "$command: $(cat -v shown | head -40)"
	done
}

@test "nor does a command that measures" {
	require_perf_events
	local command words
	cp /bin/sleep "$HOSTILE"
	echo 1 >"f$HOSTILE"
	for command in stat 'stat -I 10' 'stat --per-thread' 'stat -r 2' 'stat --dry-run' "record -v -o o$HOSTILE"; do
		IFS=' ' read -ra words <<<"$command"
		xperf "${words[@]}" -f "f$HOSTILE" "./$HOSTILE" 0.02 >shown 2>&1 || true
		xperf "${words[@]}" -e "$HOSTILE" "./no$HOSTILE" >>shown 2>&1 || true
		assert_name_is_escaped "$command"
	done
}

@test "nor does top" {
	require_perf_events
	cp /bin/sh "$HOSTILE"
	echo 1 >"f$HOSTILE"
	mkfifo gate
	# The shell is busy until top has drawn a frame, and top ends with it.
	"./$HOSTILE" -c 'exec 4>gate; until [ -s frames ]; do :; done' 3>&- &
	BUSY=$!
	: <gate
	xperf top --stdio -v -p "$BUSY" -d 0.2 -e cpu-clock:u -s comm,dso,sym -f "f$HOSTILE" >frames 2>shown
	cat frames >>shown
	assert_name_is_escaped top
}

@test "nor does trace" {
	require_root
	require_event raw_syscalls:sys_enter
	cp /bin/cat "$HOSTILE"
	echo 1 >"f$HOSTILE"
	local options
	for options in '' -s --json '--call-graph fp -F all' '-e sched:sched_process_exec'; do
		# shellcheck disable=SC2086
		xperf trace $options -f "f$HOSTILE" "./$HOSTILE" "f$HOSTILE" >shown 2>&1
		assert_name_is_escaped "trace $options"
	done
}

@test "a recording that is cut anywhere gives no more than it holds, and is never called whole" {
	require_perf_events
	local options
	for options in '-o perf.data' '-z -o perf.data' '-o - >perf.data'; do
		eval "xperf record -q -g -e faults:u -c 1 $options '$WORKLOADS/fault_family' 20"
		python3 - "$XPERF" <<-'EOF'
			import json, os, random, subprocess, sys

			def report():
			    done = subprocess.run([sys.argv[1], "report", "--json", "-s", "comm"], capture_output=True, text=True,
			                          stdin=subprocess.DEVNULL, timeout=60)
			    assert done.returncode in (0, 1), (size, done)
			    return done, json.loads(done.stdout) if done.returncode == 0 else None

			size = os.path.getsize("perf.data")
			most = report()[1]["events"][0]["samples"]
			assert most >= 80
			seen = set()
			for size in sorted({*random.Random(9).sample(range(size), 12), size - 1, size - 8, 104, 16, 7, 0}, reverse=True):
			    os.truncate("perf.data", size)
			    done, profile = report()
			    assert done.stderr and not (profile and profile["complete"]), (size, done)
			    samples = sum(event["samples"] for event in profile["events"]) if profile else 0
			    assert samples <= most, (size, samples, most)
			    seen.add(most := samples)
			assert len(seen) > 1
		EOF
	done
}

@test "a recording that is cut or rewritten under a report ends it in order" {
	recording <<-EOF
		event name=e fields=+callchain
		$(functions a b)
		$(for _ in {1..40}; do stack 5000 0 1 && echo "comm name=c" && echo round; done)
	EOF
	mv perf.data whole
	python3 - "$XPERF" <<-'EOF'
		import json, os, random, shutil, signal, subprocess, sys

		size = os.path.getsize("whole")
		dice = random.Random(9)
		changes = [lambda file: file.truncate(size // 2), lambda file: file.truncate(0),
		           lambda file: file.write(bytes(size)), lambda file: file.write(b"\xff" * size),
		           lambda file: file.write(dice.randbytes(size)),
		           lambda file: file.write(open("whole", "rb").read()[12:])]
		for change in changes:
		    shutil.copy("whole", "perf.data")
		    report = subprocess.Popen([sys.argv[1], "report", "--json", "-i", "perf.data"], text=True,
		                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace")
		    while report.poll() is None and "perf.data" not in open(f"/proc/{report.pid}/maps").read():
		        pass
		    report.send_signal(signal.SIGSTOP)
		    with open("perf.data", "r+b") as file:
		        change(file)
		    report.send_signal(signal.SIGCONT)
		    out, errors = report.communicate(timeout=60)
		    assert report.returncode in (0, 1), (report.returncode, errors)
		    profile = json.loads(out) if report.returncode == 0 else None
		    if not profile or profile["events"][0]["samples"] != 200000:
		        assert errors and not (profile and profile["complete"]), (changes.index(change), errors, out)
	EOF
}

@test "a recording that is rewritten after its end was seen is not called whole" {
	printf 'event name=e\nsample ip=1 repeat=1000\n' | recording
	touch -d '1 minute ago' perf.data
	STOP_WHEN_HELD=1 "$TOOLS/recording_totals" --hold perf.data >out 2>&1 3>&- &
	local pid=$!
	wait_until grep -q '^State:.*stopped' "/proc/$pid/status"
	dd if=/dev/zero of=perf.data bs=1 seek=20000 count=64 conv=notrunc status=none
	kill -CONT "$pid"
	wait "$pid"
	assert_contains "$(<out)" 'changed while it was being read'
}

@test "a report is the same with one CPU, with all, and with no thread to spare" {
	require_perf_events
	require_unprivileged "$WORKLOADS/fault_family"
	require_command prlimit
	unprivileged ./xperf record -q --no-symbols --call-graph dwarf,2048 -e faults:u -c 3 \
		sh -c './fault_family 30; ls -l; date' >/dev/null
	local command cpu
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	for command in --json --folded '-s srcline,sym --no-children -g none'; do
		# shellcheck disable=SC2086
		{
			unprivileged ./xperf report $command >all
			unprivileged taskset -c "$cpu" ./xperf report $command | cmp - all
			# The leak check needs a thread too.
			ASAN_OPTIONS=${ASAN_OPTIONS-}:detect_leaks=0 unprivileged prlimit --nproc=1 ./xperf report $command | cmp - all
		}
		grep -q touch_pages all
	done
}
