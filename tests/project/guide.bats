#!/usr/bin/env bats
# Runs the commands of Documentation/guide.md as they are written.

load ../cli/common

setup() {
	common_setup
	require_perf_events
	require_command jq
	printf '#!/bin/sh\nsleep 0.05\nexec "%s" 80\n' "$WORKLOADS/split" >app
	mkdir bin
	ln -s "$XPERF" bin
	printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
	chmod +x app bin/sudo
}

teardown() {
	[[ -z ${PID-} ]] || kill "$PID"
}

# follow TITLE
follow() {
	awk -v title="## $1" '/^## / { on = $0 == title } /^```/ { code = !code; next } on && code' \
		"$ROOT/Documentation/guide.md" >commands
	[[ -s commands ]] || fail "the guide has no section '$1'"
	PATH=$PWD/bin:$PATH run -0 bash -eu commands
}

@test "every section of the guide is followed here" {
	assert_equal "$(sed -n "s/^\tfollow '\(.*\)'$/\1/p" "$BATS_TEST_FILENAME" | sort)" \
		"$(sed -n 's/^## //p' "$ROOT/Documentation/guide.md" | sort)"
}

@test "the guide: looking around and counting" {
	follow 'What works here?'
	assert_matches "$output" 'counting +(yes|limited).* ipc '
	follow 'What does a run cost?'
	assert_matches "$output" 'task-clock.*\+-.*MemFree.*[0-9] +tx_per_fault'
}

@test "the guide: profiling" {
	require_command objdump
	follow 'Where does the time go?'
	assert_matches "$output" '\[\.\] sixty.*main.*split\.c'
	grep -q sixty profile.html
}

@test "the guide: comparing and exporting" {
	follow 'Is it really faster?'
	assert_matches "$output" 'duration_time.*peak_memory.*Difference.*Symbol'
	follow 'Did my change make it slower?'
	assert_matches "$output" 'Verdict.*sixty'
	follow 'How do I get the data out?'
	assert_matches "$(jq -r .event counts.json)" '^task-clock'
	assert_contains "$(jq '.events[0].rows[].sym' profile.json)" sixty
	grep -q sixty stacks.txt
	grep -q sixty samples.txt
	zgrep -q sixty profile.pb.gz
}

@test "the guide: a running program" {
	"$WORKLOADS/split" 60000 3>&- &
	export PID=$!
	follow 'What is a running program doing?'
	assert_matches "$output" 'task-clock.*task-clock.*sixty'
	assert_contains "$(xperf report --folded)" sixty
}

@test "the guide: a stall" {
	[[ -e /proc/self/io ]] || skip "the kernel keeps no I/O accounts"
	ln -sf "$WORKLOADS/pausing_server" app
	follow 'What did it do when it stalled?'
	assert_matches "$(grep -m 1 '^ .*%' <<<"$output")" 'rebuild_index$'
	assert_equal "$(xperf report --json -s sym | jq -r '.events[0].rows[0].sym')" serve
}

@test "the guide: memory that grows" {
	printf '#!/bin/sh\nexec "%s" 20000\n' "$WORKLOADS/leaking" >app
	follow 'Why does its memory grow?'
	assert_contains "$output" '# File rss'
	assert_matches "$(grep -E '^ .*%.*\] keep$' <<<"$output")" '^ +(9[5-9]|100)\.'
}

@test "the guide: node" {
	require_command node
	cat >app.js <<-'END'
		function crunch(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; }
		for (const start = process.cpuUsage(); process.cpuUsage(start).user < 400000;) crunch(1e6);
	END
	follow 'How do I profile node?'
	assert_matches "$output" 'crunch.* app\.js:1.*while \(n--\)'
}

@test "the guide: memory" {
	follow 'Which memory does it touch?'
	assert_matches "$output" 'Overhead.*Symbol.*Overhead.*Data'
}

@test "the guide: data that stalls" {
	require_command python3
	# shellcheck disable=SC2030  # for this test only
	PATH=/usr/bin:$PATH
	follow 'Which data stalls it?'
	assert_matches "$output" 'Data Type Offset.*load\.py.*task-clock.*fixed\.py.*task-clock'
}

@test "the guide: Go" {
	require_command go
	GOCACHE=$GO_CACHE go build -ldflags '-s -w' -o shares "$ROOT/tests/workloads/go/shares.go"
	printf '#!/bin/sh\nexec ./shares shares\n' >app
	follow 'How do I profile Go?'
	assert_matches "$output" 'main\.burn +shares\.go:[0-9]+.*main\.sixty'
}

@test "the guide: waiting" {
	require_root
	require_event sched:sched_waking
	follow 'Why is it waiting?'
	assert_matches "$output" 'sixty.*Waker.*Blocker.*Command line.*nanosleep'
}

@test "the guide: Java" {
	require_command javac
	cat >App.java <<-'END'
		class App {
			static long spin(long x) { for (int i = 0; i < 100000; i++) x = x * 31 + (x >>> 7); return x; }
			public static void main(String[] args) {
				long x = 1;
				for (int i = 0; i < 8000; i++) x = spin(x + 1);
				System.out.println("pid " + ProcessHandle.current().pid() + " " + x);
			}
		}
	END
	javac App.java
	follow 'How do I profile Java?'
	rm "/tmp/perf-$(sed -n 's/^pid \([0-9]*\) .*/\1/p' <<<"$output").map"
	assert_matches "$output" 'App\.(spin|main)'
}

@test "the guide: Python" {
	# shellcheck disable=SC2031  # for this test only
	PATH=${XPERF_PROGRAMS-}/python/bin:$PATH
	python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' || skip "Python is older than 3.12"
	printf '%s\n' 'import os' 'def spin():' '    for i in range(5000000): pass' 'spin()' \
		'open("pid", "w").write(str(os.getpid()))' >app.py
	follow 'How do I profile Python?'
	rm -f "/tmp/perf-$(<pid).map" "/tmp/jit-$(<pid).dump"
	assert_contains "$output" py::spin
}
