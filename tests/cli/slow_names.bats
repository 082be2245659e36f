#!/usr/bin/env bats
# No live command loses a sample for names. Here they come from a server that answers when told to.
# shellcheck disable=SC2030,SC2031  # each test is a process

load common
load record
load symbols

# Starts the stripped `program` as TARGET. For each byte that is written to descriptor 4, it makes
# 100 page faults in `hidden` and 100 calls of munmap() there, with that byte as the length. It then
# adds a line to `bursts`.
# The arguments are those of strip.
start_target() {
	require_command gcc
	[[ $(/sbin/ldconfig -p) == *libdebuginfod.so.1* ]] || skip "libdebuginfod is not installed"
	gcc -O1 -g -fno-omit-frame-pointer -Wl,--build-id -xc - -o program <<-'END'
		#include <sys/mman.h>
		#include <unistd.h>
		static __attribute__((noinline)) void hidden(volatile char *page, size_t length)
		{
			*page = 1;
			munmap((void *)page, length);
		}
		int main(void)
		{
			for (char c; write(1, "\n", 1) > 0 && read(0, &c, 1) > 0;)
				for (int i = 0; i < 100; i++)
					hidden(mmap(0, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), c);
			return 0;
		}
	END
	mkdir -p "served/buildid/$(build_id program)"
	objcopy --only-keep-debug program "served/buildid/$(build_id program)/debuginfo"
	strip "$@" program
	start_server
	mkfifo orders
	: >bursts
	in_background sh -c 'exec ./program <orders >bursts'
	TARGET=$PID
	exec 4>orders
	wait_until has_lines bursts 1
}

# It creates `asked` at a request that it can answer, and answers once `answer` exists.
start_server() {
	in_background python3 -u -c '
import http.server, os, time
class Handler(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        self.path = "/served" + self.path
        while os.path.exists("." + self.path) and not os.path.exists("answer"):
            open("asked", "w").close()
            time.sleep(0.02)
        super().do_GET()
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port)
server.serve_forever()' >port 2>server.log
	wait_until test -s port
	DEBUGINFOD_URLS=http://127.0.0.1:$(<port)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/downloads no_proxy=127.0.0.1
}

# burst [BYTE]
burst() {
	local before
	before=$(wc -l <bursts)
	printf %s "${1-a}" >&4
	wait_until has_lines bursts $((before + 1))
}

burst_is_asked_about() {
	burst
	[[ -e asked ]]
}

start_top() {
	in_background "$XPERF" top -p "$TARGET" -e page-faults:u -c 1 -d 0.05 "$@" >frames 2>notices 4>&-
	TOP=$PID
	wait_until grep -qs '^# Frame' frames
}

shows_more_frames() {
	(($(matching -c '^# Frame' frames) >= $1 + 2))
}

@test "top goes on while names are fetched, says so, and shows them when they come" {
	start_target
	start_top -n -m 8
	burst
	wait_until grep -q '^# Still reading the names of program' frames
	# Three times what the ring holds.
	for _ in {1..24}; do
		burst
		wait_until shows_more_frames "$(matching -c '^# Frame' frames)"
	done
	assert_matches "$(<frames)" 'program +\[\.\] \[loading\]'
	assert_lacks "$(<frames)" hidden
	: >answer
	burst
	exec 4>&-
	finish "$TOP"
	assert_matches "$(tac frames | sed '/^# Frame/q' | tac)" 'ended, lost: 0.*program +\[\.\] hidden'
	assert_lacks "$(tac frames | sed '/^# Frame/q')" 'loading'
}

@test "a signal ends top in the middle of a download" {
	start_target
	start_top
	wait_until burst_is_asked_about
	kill -INT "$TOP"
	finish "$TOP"
	assert_contains "$(tac frames | sed '/^# Frame/q')" '# Still reading the names of program'
	# An empty file there would say that the server does not have it.
	assert_empty "$(find downloads -path "*/$(build_id program)/debuginfo")"
}

@test "top goes on while call-frame tables are fetched" {
	start_target --strip-debug --remove-section .eh_frame --remove-section .eh_frame_hdr
	start_top --call-graph unwind --no-inline
	wait_until burst_is_asked_about
	wait_until grep -q '^# Still reading the debug information of program' frames
	wait_until shows_more_frames "$(matching -c '^# Frame' frames)"
	assert_contains "$(tac frames | sed -n '/^# Frame/,$p' | sed '1d; /^# Frame/q')" '# Still reading'
	assert_contains "$(<frames)" hidden
}

reads_of() {
	awk '$1 == "syscr:" { print $2 }' "/proc/$1/io"
}

has_read() {
	(($(reads_of "$1") >= $2))
}

start_trace() {
	require_root
	skip_if_refused "this kernel has no tracepoints for calls" xperf trace --dry-run -s true
	[[ -e /proc/self/io ]] || skip "this kernel does not count reads"
	start_target
	in_background "$XPERF" trace -p "$TARGET" -e munmap --call-graph dwarf,512 -m 64 -o calls \
		2>notices 4>&-
	wait_until burst_is_asked_about
}

@test "a signal ends trace in the middle of a download" {
	start_trace
	kill -INT "$PID"
	wait_until grep -q munmap calls
	finish "$PID"
	assert_lacks "$(<calls)" hidden
}

@test "trace keeps the calls that come while it waits for names" {
	start_trace
	# Several times what the ring holds. The thread that empties it reads a timer before each look.
	for _ in {1..12}; do
		wait_until has_read "$PID" $(($(reads_of "$PID") + 3))
		burst x
	done
	: >answer
	exec 4>&-
	finish "$PID"
	assert_lacks "$(cat notices calls)" lost
	# These alone are counted, since trace may have attached in the middle of an earlier burst.
	assert_equal "$(grep -A2 'munmap(.*len: 120)' calls | grep -c hidden)" 1200
}
