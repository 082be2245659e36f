#!/usr/bin/env bats
# Each test provokes a notice, follows its remedy as printed, and sees the notice go. Notices that
# need more of a setting have such a test beside the others of their feature.
# shellcheck disable=SC2016  # the dollars are for the measured shell

load common
load record
load report
load mem

SPLIT=$WORKLOADS/split
FAULTS=$WORKLOADS/fault_family

# recorded RECORD_ARGUMENT... -- READER_ARGUMENT...: the notices are the reader's.
recorded() {
	local words=()
	while [[ $1 != -- ]]; do words+=("$1") && shift; done
	xperf record -q "${words[@]}" >/dev/null 2>&1 && xperf "${@:2}"
}

require_scheduler() {
	require_root
	require_event sched:sched_waking
}

@test "annotate: source lines and source text" {
	require_command gcc
	mkdir old
	cp "$ROOT/tests/workloads/split.c" old
	gcc -O2 -g0 "$PWD/old/split.c" -o split
	provoke 'no source lines for code in' 'with -g' recorded -e cpu-clock:u ./split 50 -- annotate -d split
	gcc -O2 -g "$PWD/old/split.c" -o split
	remedied recorded -e cpu-clock:u ./split 50 -- annotate -d split
	mv old new
	provoke 'no source text' '--prefix and --prefix-strip' xperf annotate -d split
	remedied xperf annotate -d split --prefix "$PWD/new" --prefix-strip "$(tr -cd / <<<"$PWD/old/" | wc -c)"
}

@test "names: a binary that has gone, has changed or is stripped" {
	require_command objcopy
	cp "$SPLIT" app
	xperf record -q --no-symbols -e cpu-clock:u ./app 50
	mkdir -p "root$PWD"
	mv app "root$PWD"
	provoke 'of the samples have no name' --symfs xperf report -d app
	remedied xperf report -d app --symfs root
	cp "$FAULTS" app
	provoke 'is not what was recorded' 'xperf buildid-cache -a' xperf report
	xperf buildid-cache -a "$SPLIT"
	remedied xperf report
	assert_contains "$(<remedied)" sixty

	rm -r .debug
	objcopy --only-keep-debug "$SPLIT" symbols
	objcopy --strip-all --add-gnu-debuglink=symbols "$SPLIT" app
	mv symbols package
	provoke 'of the samples have no name' 'install its debug package' recorded -e cpu-clock:u ./app 50 -- report -d app
	mv package symbols
	remedied xperf report -d app
}

@test "names: a jitdump that is missing, or on another clock" {
	provoke 'the recording maps no jitdump' 'have the runtime write one' recorded -e cpu-clock:u "$SPLIT" 10 -- inject --jit -i perf.data -o out
	remedied recorded -e cpu-clock:u "$WORKLOADS/jit" dump -- inject --jit -i perf.data -o out
	provoke 'go by different clocks' 'unset JITDUMP_USE_ARCH' recorded --no-symbols -e cpu-clock:u "$WORKLOADS/jit" counter -- report
	remedied recorded --no-symbols -e cpu-clock:u "$WORKLOADS/jit" dump -- report
	require_perf
	perf record -q -N --no-bpf-event -e cpu-clock:u "$WORKLOADS/jit" dump
	provoke 'go by different clocks' '-k monotonic' xperf report
	perf record -q -N --no-bpf-event -e cpu-clock:u -k monotonic "$WORKLOADS/jit" dump
	remedied xperf report
}

@test "readers: what the recording lacks" {
	echo 40 >temp
	provoke 'the recording has no samples' 'record for longer' recorded -e cpu-clock:u -F 1 true -- report
	remedied recorded -e cpu-clock:u -F 999 "$SPLIT" 50 -- report
	provoke 'the recording polled no file' '-f or -F' xperf script --show-files
	remedied recorded -f temp true -- script --show-files
	provoke 'has no counts of threads' 'record with -s' recorded -e faults:u "$FAULTS" 9 -- report -T
	remedied recorded -s -e faults:u "$FAULTS" 9 -- report -T
	provoke 'no clock and no context switches' --latency recorded -e faults:u true -- report --tasks
	remedied recorded --latency -e faults:u true -- report --tasks
	xperf stat record -e faults:u true
	provoke 'it holds counts' 'xperf stat report' xperf evlist
	remedied xperf stat report
}

@test "readers: what they leave out" {
	printf '%s\n' 'event name=a' 'event name=b' 'sample period=1 repeat=50' 'sample ip=9 period=100000' 'sample event=1' | recording
	provoke 'this shows only the event' --event xperf report --folded
	remedied xperf report --folded --event b
	provoke 'their periods differ widely' '-g period' xperf report --folded
	remedied xperf report --folded -g period
	{ memory_event && access 0 'load hit L1' addr=8 && access 0 no-op repeat=3; } | recording
	provoke 'are not memory accesses' '-t load,store' xperf mem report
	remedied xperf mem report -t load,store
	{ memory_event && access 0 no-op; } | recording
	provoke 'are not memory accesses' 'xperf mem record' xperf mem report
	xperf mem record -q "$WORKLOADS/sharing" same atomic 50
	remedied xperf mem report
	! has_pmu || return 0
	provoke 'this lists only the page faults' '--event mem-time' xperf mem report -D
	remedied xperf mem report -D --event mem-time
}

@test "diff: recordings that are not alike" {
	require_root
	xperf record -q -e cpu-clock:u -o old "$SPLIT" 20
	provoke 'differ in whether they cover' 'record both alike' recorded -e cpu-clock "$SPLIT" 20 -- diff old perf.data
	remedied recorded -e cpu-clock:u "$SPLIT" 20 -- diff old perf.data
}

@test "--when: a formula that held between two polls" {
	echo 0 >level
	local pulse=(-f level sh -c 'sleep 0.3; echo 1 1<>level; sleep 0.4; echo 0 1<>level')
	provoke 'never held at two polls in a row' 'shorter --file-interval' \
		recorded --file-interval 60000 -f level sh -c 'echo 1 1<>level' -- report --when 'level > 0'
	echo 0 >level
	remedied recorded --file-interval 10 "${pulse[@]}" -- report --when 'level > 0'
}

@test "record: rings that are too small" {
	local burst=(-e faults:u -c 1 sh -c 'kill -STOP $PPID; "$0" 1000; kill -CONT $PPID' "$FAULTS")
	provoke 'to full ring buffers of' 'raise -m to' xperf record -m 8 "${burst[@]}"
	size=$(sed -n 's/.*raise -m to \([0-9]*[KM]\).*/\1/p' provoked.err)
	cp perf.data small.data
	remedied xperf record -m "$size" "${burst[@]}"
	provoke 'records were lost' 'a larger -m' xperf report -i small.data
	remedied xperf report
}

@test "record: samples that come too fast for the kernel" {
	run -0 xperf record -F max -e cpu-clock "$SPLIT" 50
	[[ $output == *'had room'* ]] || skip "this kernel counted no sample as lost"
	provoke 'although the ring buffers had room' 'sample less often' xperf record -F max -e cpu-clock "$SPLIT" 50
	remedied xperf record -F 99 -e cpu-clock "$SPLIT" 50
}

@test "record: samples that were overwritten" {
	provoke 'samples were overwritten' --max-size xperf record --overwrite --max-size 64K -m 4M -e faults:u -c 1 \
		sh -c '"$0" 1000; sleep 0.2; "$0" 1000' "$FAULTS"
	remedied xperf record --overwrite --max-size 16M -m 4M -e faults:u -c 1 sh -c '"$0" 1000; sleep 0.2; "$0" 1000' "$FAULTS"
}

@test "record: an unknown word on the control channel" {
	mkfifo control ack
	local command=(xperf record -e faults:u --control 'fifo:control,ack' sh -c 'echo "$0" >control; sleep 0.2')
	provoke 'is ignored; the commands are' ping "${command[@]}" pong
	remedied "${command[@]}" ping
}

@test "stat: figures and files" {
	provoke 'give no figure for --metric-only' -M xperf stat --metric-only -e dummy true
	remedied xperf stat --metric-only -M faults_per_cpu_ms true
	local fall=(-I 20 --openmetrics metrics sh -c 'echo 9 1<>level; sleep 0.2; echo 1 1<>level; sleep 0.2')
	echo 5 >level
	provoke 'which Prometheus takes for a restart' 'with -f' xperf stat -F level "${fall[@]}"
	remedied xperf stat -f level "${fall[@]}"
}

@test "stat and record: polls that cannot keep up" {
	local files=() i
	for i in {1..300}; do files+=(-f "/proc/self/status,key=VmRSS,name=f$i"); done
	provoke 'as reading them all took longer' 'raise --file-interval' xperf stat "${files[@]}" --file-interval 1 sleep 0.3
	remedied xperf stat "${files[@]}" --file-interval 1000 sleep 0.3
}

@test "the cost of measuring" {
	require_root
	require_event raw_syscalls:sys_enter
	local calls=(dd if=/dev/zero of=/dev/null bs=1 count=50000 -- report --event cpu-clock)
	provoke 'which is the cost of measuring' 'record fewer events' \
		recorded -m 32M -e cpu-clock -e raw_syscalls:sys_enter,raw_syscalls:sys_exit "${calls[@]}"
	remedied recorded -e cpu-clock "${calls[@]}"
}

@test "compare: too few runs, and runs that are too short" {
	provoke 'too few runs for an interval' 'raise --runs' xperf compare --runs 1 'sleep 0.02' 'sleep 0.02'
	remedied xperf compare --runs 10 'sleep 0.02' 'sleep 0.02'
	provoke 'runs this short' 'more work' xperf compare --json --runs 100 true true || {
		jq -e '.measures[0].results[0].min >= 2e6' provoked
		skip "even the shortest runs are long here"
	}
	remedied xperf compare --runs 3 'sleep 0.05' 'sleep 0.05'
}

@test "compare: a first run that fills a cache" {
	local cached='test -e cache || { sleep 1; : >cache; }; sleep 0.01'
	provoke 'the first run cost most' --warmup xperf compare --runs 12 "$cached" 'sleep 0.01;'
	rm cache
	remedied xperf compare --warmup 1 --runs 12 "$cached" 'sleep 0.01;'
}

@test "a thread's id for -p" {
	in_background "$WORKLOADS/waiting" 1 60000 1 2
	has_thread() { thread=$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 ! -name "$PID" -printf '%f\n' -quit) && [[ $thread ]]; }
	wait_until has_thread
	provoke 'is a thread, so all of its process' -t xperf stat -e faults:u -p "$thread" true
	remedied xperf stat -e faults:u -t "$thread" true
}

@test "an ordinary user: the kernel, all processes, and locked memory" {
	require_root
	require_unprivileged
	with_capabilities() { unprivileged --inh-caps="$1" --ambient-caps="$1" "${@:2}"; }
	provoke 'only user space is measured' CAP_PERFMON unprivileged ./xperf stat -e faults true
	remedied with_capabilities +perfmon ./xperf stat -e faults true
	provoke 'showing only your own processes' CAP_PERFMON unprivileged timeout --preserve-status 1 ./xperf top -d 0.1
	remedied with_capabilities +perfmon timeout --preserve-status 1 ./xperf top -d 0.1
	local locking=(sh -c 'ulimit -S -l "$0" && exec ./xperf record -m 2M -e faults:u true')
	provoke 'no more memory may be locked' 'ulimit -l' unprivileged "${locking[@]}" 64
	[[ $(ulimit -H -l) == unlimited ]] || (($(ulimit -H -l) > 2200 * $(nproc --all))) || return 0
	remedied unprivileged "${locking[@]}" "$(ulimit -H -l)"
}

@test "a program that changes its privileges" {
	require_root
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip "this file system is mounted nosuid"
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip "this process may not gain privileges"
	(($(</proc/sys/fs/suid_dumpable) != 1)) || skip "with fs.suid_dumpable=1 the kernel goes on measuring"
	install -m 4755 -o 65534 "$SPLIT" other
	provoke 'changes its privileges when it starts' 'use -a' xperf stat -e faults ./other 1
	remedied xperf stat -a -e faults ./other 1
}

@test "a PID namespace" {
	require_root
	unshare -pf --mount-proc true || skip "cannot make a PID namespace"
	[[ $(readlink /proc/self/ns/pid) == 'pid:[4026531836]' ]] || skip "the tests run in a PID namespace"
	provoke 'tasks outside this PID namespace' 'record on the host' unshare -pf --mount-proc "$XPERF" record -a -e faults true
	remedied xperf record -a -e faults true
}

@test "a probe that is not handed on" {
	require_root
	require_event "uprobe:$SPLIT:sixty"
	TRACEFS_PATH=$PWD/none provoke 'does not follow new threads and children, nor' '-a or -G' xperf stat -e "uprobe:$SPLIT:sixty" true
	TRACEFS_PATH=$PWD/none remedied xperf stat -a -e "uprobe:$SPLIT:sixty" true
}

@test "sched: wake-ups, migrations and CPUs that were not recorded" {
	require_scheduler
	xperf record -q -a -e sched:sched_switch -o switches sleep 0.01
	xperf sched record -q sleep 0.01
	provoke 'has no wake-ups, so only the delays' 'xperf sched record' xperf sched latency -i switches
	remedied xperf sched latency
	provoke 'the recording has no migrations' 'xperf sched record' xperf sched timehist -M -i switches
	remedied xperf sched timehist -M
	(($(nproc) > 1)) || return 0
	xperf sched record -q -C 0 -o one sleep 0.01
	provoke "a thread's time on the others may count" 'record all, and give -C' xperf sched latency -i one
	remedied xperf sched latency -C 0
}

@test "waits: wake-ups, single lengths, CPUs and the end of the path" {
	require_scheduler
	provoke 'this recording has no wake-ups' 'xperf record --off-cpu' recorded --off-cpu=basic sleep 0.01 -- report --wall
	remedied recorded --off-cpu sleep 0.01 -- report --wall
	mv perf.data whole
	printf '%s\n' 'event name=offcpu-time config=10' 'sample period=75 time=0xffffffff00000000' | recording
	provoke 'perf stored sums of waits' 'xperf record --off-cpu' xperf report -F max,sym
	remedied xperf report -F max,sym --event offcpu-time -i whole
	printf '%s\n' 'event name=cpu-clock' 'event name=offcpu-time config=10' sample \
		'sample event=1 period=75 time=0xffffffff00000000' | recording
	provoke 'so the trace lacks them' 'xperf record --off-cpu' xperf report --trace-json trace.json
	remedied xperf report --trace-json trace.json -i whole
	in_background "$WORKLOADS/waiting" 1 1 60000
	provoke 'does not span a command' --critical-path=TID recorded --off-cpu -p "$PID" sleep 0.2 -- report --critical-path
	remedied xperf report --critical-path="$PID"
	(($(nproc) > 1)) || return 0
	provoke 'a wait that began on another counts' 'without -C' recorded --off-cpu -C 0 sleep 0.05 -- report --tasks
	remedied recorded --off-cpu -a sleep 0.05 -- report --tasks
}

@test "lock: CPUs and cgroups" {
	require_root
	require_event lock:contention_begin
	xperf lock record -q -a --all-cgroups "$WORKLOADS/contend" 20
	provoke 'there was no cgroup' 'its path below the mount' xperf lock contention -G /sys/fs/cgroup
	remedied xperf lock contention -G /
	(($(nproc) > 1)) || return 0
	xperf lock record -q -C 0 -o one taskset -c 0 "$WORKLOADS/contend" 20
	provoke 'two waits of a thread that moved' 'record all, and give -C with -i' xperf lock contention -i one
	remedied xperf lock contention -C 0 -i perf.data
}

@test "trace: where its output goes" {
	require_root
	skip_if_refused "this kernel has no tracepoints for calls" xperf trace --dry-run -s true
	to_null() { xperf trace "$@" >/dev/null; }
	to_reader() { xperf trace -a -e fchdir "$@" sleep 0.2 | cat; }
	provoke 'standard output, which is /dev/null' 'with -o' to_null -s true
	remedied to_null -o out -s true
	provoke 'as it reads this trace' '-o FILE' to_reader
	remedied to_reader -o out
}

@test "a page: a table that is cut, and boxes that are merged" {
	{
		echo 'event name=a fields=+callchain'
		awk 'BEGIN { for (i = 0; i < 60000; i++) {
			printf "ksymbol name=f%d address=0xffffffff%08x size=256\n", i, i * 256
			printf "sample kernel=1 pid=%d ip=0xffffffff%08x callchain=kernel,0xffffffff%08x\n", 1 + (i < 9), i * 256, i * 256 } }'
	} | recording
	provoke 'are drawn as [merged]' 'a filter' xperf report --html page.html
	remedied xperf report --html page.html --pid 2
	provoke 'has the first' --stdio xperf report --html page.html
	remedied xperf report --stdio -g none
	assert_equal "$(grep -c ' f[0-9]*$' remedied)" 60000
}
