# Names through record and report: what a recording stores, and code that is hard to find.

load common
load names

@test "names survive a rebuild, in stacks too, and need neither the binary nor kallsyms" {
	require_command strace
	# Optimized, a leaf has no frame, and hides its caller.
	build_spinner program before -O0
	record -g ./program 150
	build_spinner program after
	assert_between "$(share_of before --no-children)" 85 100
	assert_matches "$(xperf report --folded --no-inline)" ";main;repeat_for;before [0-9]"
	# Code that has no name even there, such as a seccomp filter, is rightly sought in kallsyms.
	nameless=$(xperf script -F ip,sym | matching -c '^\s*ffff.* \[unknown\]')
	((nameless)) || assert_lacks "$(opened_by "$XPERF" report --no-children -g none)" /proc/kallsyms
	assert_empty "$(find "$HOME" -mindepth 1 -name '.*')"
}

@test "with --no-symbols or -B a rebuilt binary gives no names, and the report says why" {
	for flag in --no-symbols -B; do
		build_spinner program before
		record "$flag" ./program 50
		assert_between "$(share_of before)" 75 100
		build_spinner program after
		run -0 xperf report
		assert_contains "$output" "is not what was recorded"
		assert_lacks "$output" after
	done
}

@test "stored names pass through compression and pipes, and perf does not mind them" {
	build_spinner program before
	record -z ./program 50
	record -o - ./program 50 >piped
	rm program
	assert_between "$(share_of before)" 75 100
	assert_between "$(share_of before -i - <piped)" 75 100
	require_perf
	run -0 bash -c "perf report --stdio -s comm 2>complaints"
	assert_contains "$output" program
	assert_empty "$(<complaints)"
}

@test "kernel names are stored, unless --kallsyms says otherwise" {
	require_root
	record dd if=/dev/urandom of=/dev/null bs=1M count=60 status=none
	hottest=$(reported '.events[0].rows[0].sym' -s sym)
	assert_contains "$(grep -w "$hottest" /proc/kallsyms)" "$hottest"
	grep -qa "$hottest" perf.data
	sed "s/ $hottest\$/ renamed/" /proc/kallsyms >kallsyms
	assert_equal "$(reported '.events[0].rows[0].sym' -s sym --kallsyms kallsyms)" renamed
}

@test "a killed recorder has stored names, even of a process that then went idle" {
	build_spinner program before
	mkfifo go
	in_background "$XPERF" record -q -e cpu-clock sh -c './program 50; read -r _ <go'
	exec 4>go
	wait_until grep -qa before perf.data
	kill -KILL "$PID"
	finish "$PID" || true
	exec 4>&-
	rm program
	assert_between "$(share_of before)" 50 100
}

@test "a binary without a build-id that is rewritten during the run never lends its names" {
	build_spinner one earlier -Wl,--build-id=none
	build_spinner two later -Wl,--build-id=none
	cp one program
	record sh -c './program 150; sleep 0.05; cat two >program; ./program 50'
	assert_between "$(share_of later)" 15 32
	record --no-symbols sh -c './program 150; sleep 0.05; cat one >program; ./program 50'
	assert_between "$(share_of earlier)" 15 32
}

@test "a program that was deleted before the recording began" {
	build_spinner program deleted
	in_background ./program 60000
	wait_until runs "$PID" program
	rm program
	spinner=$PID
	in_background "$XPERF" record -q -e cpu-clock -p "$spinner"
	wait_until grep -qaP 'deleted\x00' perf.data
	wait_until has_samples 100
	kill "$spinner"
	finish "$PID"
	assert_between "$(share_of deleted)" 85 100
}

@test "a program in a container that has gone" {
	require_namespaces
	build_spinner program contained
	mkdir inside
	in_background "$XPERF" record -q -e cpu-clock unshare --mount --pid --fork --kill-child sh -c \
		'mount -t tmpfs none inside && mv program inside && inside/program 60000'
	wait_until grep -qaP '[^ ]contained\x00' perf.data
	wait_until has_samples 400
	kill -KILL "$(pgrep -P "$PID")"
	finish "$PID" || true
	assert_between "$(share_of contained)" 50 100
}

@test "text that was copied onto anonymous pages, during the recording and before it" {
	record "$WORKLOADS/copied_text" 100
	assert_between "$(share_of copied)" 80 100
	in_background "$WORKLOADS/copied_text" 60000 >said
	wait_until test -s said
	spinner=$PID
	rm perf.data
	in_background "$XPERF" record -q -e cpu-clock -p "$spinner"
	wait_until has_samples 100
	kill "$spinner"
	finish "$PID"
	assert_between "$(share_of copied)" 80 100
}

@test "BPF programs, loaded during the recording and before it" {
	"$WORKLOADS/bpf_loop" 0 >/dev/null || skip "cannot load BPF programs"
	[[ $(</proc/sys/net/core/bpf_jit_enable) != 0 ]] || skip "BPF programs are not compiled"
	record "$WORKLOADS/bpf_loop" 100
	name=$(reported '.events[0].rows[0].sym')
	assert_matches "$name" '^bpf_prog_[0-9a-f]{16}_busy$'
	in_background "$WORKLOADS/bpf_loop" 60000 >said
	wait_until test -s said
	spinner=$PID
	rm perf.data
	in_background "$XPERF" record -q -e cpu-clock --no-symbols -p "$spinner"
	wait_until has_samples 100
	kill "$spinner"
	finish "$PID"
	assert_equal "$(reported '.events[0].rows[0] | .dso + " " + .sym')" "$name $name"
}

@test "a report on 200 compiler runs loads each binary once" {
	require_command strace
	: >empty.c
	record --no-symbols sh -c "seq 200 | xargs -I N gcc -fsyntax-only empty.c"
	opened_by "$XPERF" report -s dso,sym >opened
	compiler=$(realpath "$(gcc -print-prog-name=cc1)")
	assert_equal "$(grep -cx "$compiler" opened)" 1
	# The dynamic loader opens xperf's own libraries by other paths, or once more.
	assert_empty "$(grep -E '^/usr/(bin|lib|libexec)/' opened | sort | uniq -c | awk '$1 > 2')"
}

@test "callers that were unwound while recording are stored" {
	build_spinner program before -fomit-frame-pointer
	record --call-graph unwind ./program 100
	rm program
	assert_matches "$(xperf report --folded)" '_start;.*;main;before [0-9]'
}

@test "C++ names are stored as linked, and the innermost of nested symbols wins" {
	cat >nested.cc <<-END
		#include "$ROOT/tests/support/spin.h"
		namespace space {
		__attribute__((noinline)) void outer(long count)
		{
			for (long i = 0; i < count; i++) __asm__ volatile("");
			__asm__ volatile(".type inner, %function\ninner:");
			for (long i = 0; i < count; i++) __asm__ volatile("");
			__asm__ volatile(".size inner, . - inner");
		}
		}
		int main() { repeat_for(100, space::outer, 500000); }
	END
	require_command g++
	g++ -O1 nested.cc -o program
	record ./program
	rm program
	assert_between "$(share_of space::outer)" 10 90
	assert_between "$(share_of _ZN5space5outerEl --no-demangle)" 10 90
	assert_between "$(share_of inner)" 10 90
}
