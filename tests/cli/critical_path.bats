#!/usr/bin/env bats
# xperf report --critical-path.

load common
load report

# waited PID FROM_MS TO_MS [WORD...], and ran PID FROM_MS TO_MS FUNCTION with a sample each 10 ms.
waited() {
	echo "sample event=1 pid=$1 kernel=1 ip=$(at 0) callchain=kernel,$(at 0)" \
		"time=$(($3 * 1000000)) period=$((($3 - $2) * 1000000)) ${*:4}"
}

ran() {
	seq -f "$(stack 1 "$4") pid=$1 period=10000000 time=%.0f000000" $(($2 + 5)) 10 "$3"
}

# run_of [EVENT_WORD...] <LINES: process 1 is the workload, from 1 s to 2 s.
run_of() {
	recording <<-EOF
		machine cpus=${CPUS:-1}
		event name=cpu-clock fields=+callchain on_exec=1
		event name=offcpu-time config=10 fields=+callchain,aux $*
		$(functions schedule plan slow beside link)
		comm pid=1 name=make exec=1 time=1000000000
		$(cat)
		exit pid=1 time=2000000000
	EOF
}

# `slow` ends last, although `beside` computes for longer.
build() {
	run_of <<-EOF
		$(ran 1 1000 1100 1)
		fork pid=2 ppid=1 time=1100000000
		fork pid=3 ppid=1 time=1100000000
		comm pid=2 name=slow exec=1 time=1150000000
		comm pid=3 name=beside exec=1 time=1100000001
		$(waited 2 1100 1150 queued=1 waker=1)
		$(ran 2 1150 1450 2)
		$(waited 2 1450 1650 waker=timer)
		$(ran 2 1650 1750 2)
		exit pid=2 time=1750000000
		$(ran 3 1100 1700 3)
		exit pid=3 time=1700000000
		$(waited 1 1100 1700 waker=3)
		$(waited 1 1701 1780 waker=2)
		$(waited 1 1780 1800 queued=1 waker=2)
		$(ran 1 1800 2000 4)
	EOF
}

# path KEYS [OPTION...]: the rows in milliseconds.
path() {
	xperf report --critical-path --no-children --json -s "$@" 2>/dev/null |
		jq -r '[.events[0].rows[] | [.period / 1e6, .comm, .state, .sym | scalars | values] | join(":")] | sort | join(" ")'
}

@test "the path follows wake-ups, exits and forks, and its rows are the elapsed time" {
	build
	assert_equal "$(path comm,state,sym)" "100:make:running:plan 200:make:running:link 200:slow:sleeping:schedule\
 20:make:queued:schedule 30:slow:running:[unsampled] 400:slow:running:slow 50:slow:queued:schedule"
	run -0 xperf report --critical-path
	assert_contains "$output" "Wall time: 1.000 s"
	assert_contains "$output" "only until another path takes over"
	assert_lacks "$output" beside
	assert_lacks "$output" "only some CPUs"
}

@test "it goes with times, stacks and the page" {
	build
	assert_equal "$(path comm --time 1.4,1.899999999)" "120:make 380:slow"
	assert_equal "$(xperf report --critical-path --folded 2>said | awk '{ sum += $NF } END { print sum }')" 1000000
	assert_contains "$(<said)" "another path takes over"
	xperf report --critical-path --html page.html
	assert_contains "$(<page.html)" "another path takes over"
	assert_contains "$(grep '^<script type="application/json"' page.html)" slow
	assert_lacks "$(grep '^<script type="application/json"' page.html)" beside
	assert_equal "$(path comm --critical-path=3)" "100:make 600:beside"
	run -1 xperf report --critical-path=77
	assert_contains "$output" "no thread 77"
}

# with_helper LINE...: the child `app` works until 1.8 s. Its second thread is busy all along, and ends last.
with_helper() {
	run_of <<-EOF
		fork pid=2 ppid=1 time=1000000001
		comm pid=2 name=app exec=1 time=1000000002
		fork pid=2 tid=3 ppid=2 time=1000000003
		comm pid=2 tid=3 name=helper time=1000000004
		exit pid=2 time=1800000000
		$(printf '%s\n' "$@")
		exit pid=2 tid=3 time=1900000000
		$(waited 1 1001 1900 waker=0)
	EOF
}

# The kernel gives no id for the waker here.
@test "the path enters a child whose last thread is not its main one, and leaves a thread that was only killed" {
	with_helper "sample pid=2 tid=3 ip=1 time=1790000000" "sample pid=2 tid=3 ip=1 time=1800000001"
	assert_equal "$(path comm | sed 's/\.[0-9]*//g')" "100:make 100:helper 799:app"
	assert_equal "$(path comm --critical-path=3 | sed 's/.* //; s/\.[0-9]*//')" "899:helper"
	# After pthread_exit() in the main thread, the others do go on.
	with_helper "sample pid=2 tid=3 ip=1 time=1810000000" "sample pid=2 tid=3 ip=1 time=1820000000"
	assert_contains "$(path comm | sed 's/\.[0-9]*//g')" "899:helper"
	with_helper "$(waited 2 1700 1850 tid=3 waker=timer)"
	assert_contains "$(path comm | sed 's/\.[0-9]*//g')" "899:helper"
}

@test "a thread outside the workload counts only while the workload waits for it" {
	run_of <<-EOF
		comm pid=9 name=server time=0
		$(ran 1 1000 1500 1)
		$(waited 9 1000 1700 waker=interrupt)
		$(ran 9 1700 1900 2)
		$(waited 1 1500 1900 waker=9)
		$(ran 1 1900 2000 4)
	EOF
	assert_equal "$(path comm,state)" "200:server:running 200:server:sleeping 600:make:running"
}

@test "a job that held a lock of the kernel's counts only while the lock was waited for" {
	run_of <<-EOF
		fork pid=2 ppid=1 time=1000000000
		comm pid=2 name=beside exec=1 time=1000000000
		$(ran 1 1000 1880 2)
		$(ran 2 1000 1900 3)
		$(waited 1 1880 1900 waker=2 uninterruptible=1)
		$(ran 1 1900 2000 2)
	EOF
	assert_equal "$(path comm,state)" "20:beside:running 980:make:running"
}

# Each sleep as D or S, by its misc, and its nanoseconds. The clock's short samples in the kernel are S too.
sleeps() {
	xperf script -D | sed -nE 's/.*SAMPLE\(IP, 0x(100)?1\).* period: ([0-9]+).*/\1 \2/p' | sed 's/^100/D/; s/^ /S /'
}

@test "the recorder tells uninterruptible sleeps from others" {
	require_wakeups
	cc -x c -o sleeper - <<<'#include <unistd.h>
		int main(void) { if (!vfork()) { usleep(200000); _exit(0); } return usleep(200000); }'
	xperf record -q --off-cpu ./sleeper
	# The parent in vfork(), and the two calls of usleep().
	assert_equal "$(sleeps | awk '$2 > 1e8 { print $1 }' | sort | xargs)" "D S S"
}

@test "it says what it had to assume" {
	CPUS=2 run_of config1=1000000 <<-EOF
		$(waited 1 1000 1300 waker=77)
		$(waited 1 1400 1600)
		lost count=5
	EOF
	run -0 xperf report --critical-path
	assert_contains "$output" "0.300 s of the path (30%) are sleeps that a thread outside the recording ended"
	assert_contains "$output" "0.200 s of the path (20%) are sleeps whose wake-up was not recorded"
	assert_contains "$output" "0.500 s of the path (50%) are [unsampled]"
	assert_contains "$output" "cannot follow the wakers of waits below --off-cpu-thresh"
	assert_contains "$output" "where records were lost"
	assert_contains "$output" "if only some CPUs were recorded"
}

@test "threads that wake each other at one instant do not hold the path up" {
	run_of <<-EOF
		fork pid=2 ppid=1 time=1000000001
		$(waited 1 1100 1500 waker=2)
		$(waited 2 1100 1500 waker=1)
	EOF
	assert_equal "$(path state)" "400:sleeping 600:running"
}

@test "a damaged process whose main thread belongs to another is not taken for a child" {
	run_of <<-EOF
		fork pid=5 tid=2 ppid=1 time=1100000000
		fork pid=2 tid=3 ppid=2 time=1200000000
		exit pid=2 tid=3 time=1300000000
		exit pid=5 tid=2 time=1400000000
		$(waited 1 1150 1500 waker=0)
	EOF
	assert_equal "$(path comm)" "1000:make"
}

@test "a recording without wake-ups is refused" {
	recording <<<$'event name=cpu-clock\nsample ip=1'
	run -1 xperf report --critical-path
	assert_contains "$output" "xperf record --off-cpu"
	recording <<<$'event name=cpu-clock\nevent name=offcpu-time config=10\nsample ip=1'
	run -1 xperf report --critical-path
	assert_contains "$output" "follows wake-ups, which this recording lacks"
}

require_wakeups() {
	skip_if_refused "this user may not record waits" xperf record --off-cpu true
	xperf report --critical-path &>/dev/null || skip "wake-ups cannot be recorded here"
}

@test "the slow stage of a pipeline has at least 80% of the path" {
	require_wakeups
	xperf record -q --off-cpu "$WORKLOADS/stages" 12 160000000
	# On a busy machine, the time in which digest() is preempted is its own too.
	xperf report --critical-path --json --no-children -s sym >path.json
	assert_equal "$(jq -r '.events[0].rows[0].sym' path.json)" digest
	assert_between "$(jq '.events[0].rows[0].overhead' path.json)" 80 100
	# Among the time of all four processes it is far less.
	assert_between "$(xperf report --wall --json --no-children -S digest -s sym | jq '.events[0].rows[0].overhead')" 1 45
}

@test "a thread that is busy until its process exits is not on the path" {
	require_wakeups
	require_command cc
	cc -pthread -o app -x c - <<-EOF
		#include <pthread.h>
		#include <unistd.h>
		static void *spin(void *none) { for (;;) continue; }
		int main(void) { pthread_t id; pthread_create(&id, 0, spin, 0); usleep(500000); }
	EOF
	xperf record -q --off-cpu sh -c './app; ./app; true'
	xperf report --critical-path --json --no-children -s comm,state >path.json
	assert_between "$(jq '.events[0].rows[] | select(.comm == "app" and .state == "sleeping") | .period / 1e9' path.json)" 0.9 2
}

@test "make -j2: the slow file is first, the rows are the elapsed time, and a long job beside it is absent" {
	require_wakeups
	require_command make
	require_command cc
	# functions_in COUNT
	functions_in() {
		seq "$1" | sed 's/.*/int f&(int *p, int n) { int s = &; while (n--) s += p[n] * s % (n + &); return s; }/'
	}
	functions_in 300 >slow.c
	functions_in 80 | sed 's/int f/int g/' >beside.c
	echo 'int main(void) { return 0; }' >main.c
	printf '%s\n' 'app: slow.o beside.o main.o' '	cc -o app $^' '%.o: %.c' '	cc -O2 -c $<' >Makefile
	# shellcheck disable=SC2016  # for the inner shell
	env -u MAKEFLAGS -u MAKELEVEL PATH=/usr/bin:/bin "$XPERF" record -q --off-cpu \
		bash -c 'start=$EPOCHREALTIME; make -s -j2; echo "$EPOCHREALTIME - $start" >took'
	xperf report --critical-path --json --no-children -s cmdline >path.json
	assert_matches "$(jq -r '.events[0].rows[0].cmdline' path.json)" ' slow\.c'
	assert_between "$(jq "([.events[0].rows[].period] | add) / 1e9 / ($(tr , . <took))" path.json)" 0.97 1.03
	# The two compilers may meet at a lock of the kernel's, and the one then waits for the other.
	assert_between "$(jq '[.events[0].rows[] | select(.cmdline | test(" beside[.]c")).period] | add // 0' path.json)" 0 \
		"$(sleeps | awk '$1 == "D" { sum += $2 } END { printf "%.0f\n", sum }')"
	assert_contains "$(xperf report --wall -s cmdline -g none --percent-limit 1)" beside.c
}
