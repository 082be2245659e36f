#!/usr/bin/env bats
# A binary that is truncated or overwritten in place while xperf has it mapped.

load common
load names

# A library, since the file of a running program cannot be written. `app` spins in first() and then
# in second(). In between, it runs its argument as a command.
build_app() {
	cat >library.c <<-END
		#include "$ROOT/tests/support/spin.h"
		__attribute__((noinline)) void first(long count) { while (count--) __asm__ volatile(""); }
		__attribute__((noinline)) void second(long count) { while (count--) __asm__ volatile("nop"); }
		void run(int which) { repeat_for(300, which ? second : first, 500000); __asm__ volatile(""); }
	END
	echo 'void run(int); int system(const char *);
		int main(int count, char **words) { run(0); if (count > 1) system(words[1]); run(1); }' >app.c
	gcc -O1 -g -fPIC -shared -Wl,--build-id library.c -o library.so
	gcc -O1 app.c -o app "$PWD/library.so"
}

has_mapped() {
	grep -q library.so "/proc/$1/maps"
}

# read_across CHANGE ARGUMENT...: the reader gets the rest of the recording after that change.
read_across() {
	mkfifo pipe
	in_background "$XPERF" "${@:2}" -i pipe >shown 2>errors
	local split=$(($(stat -c %s stream) * 2 / 5))
	exec 7>pipe
	head -c "$split" stream >&7
	wait_until has_mapped "$PID"
	eval "$1"
	tail -c "+$((split + 1))" stream >&7
	exec 7>&-
	rm pipe
	finish "$PID"
}

@test "a reader survives the truncation of a binary, and says what may be missing" {
	build_app
	record --no-symbols -m 8 -o - ./app >stream
	read_across ': >library.so' script -F ip,sym,srcline
	assert_contains "$(<errors)" 'a binary was truncated'
	assert_between "$(grep -c ' first' shown)" 100 5000
	assert_between "$(grep -c ' second' shown)" 100 5000
}

@test "stacks and names stay right when the binary is overwritten under a reader" {
	build_app
	record --no-symbols -m 64 --call-graph dwarf,1024 -o - ./app >stream
	# shellcheck disable=SC2016
	read_across 'wait_until grep -q main shown; tr "\0-\377" "\1-\377\0" <library.so >other; cat other >library.so' \
		script -F ip,sym --no-inline
	assert_between "$(grep -A3 ' second$' shown | grep -c ' main$')" 100 5000
}

@test "a recorder that unwinds survives the truncation of a binary" {
	build_app
	export XPERF
	# With no binaries at hand, a report has the name only once the recorder has read the library.
	mkdir empty
	# shellcheck disable=SC2016
	run -0 xperf record -e cpu-clock:u -F 999 --call-graph unwind,1024 sh -c '
		./app "until \"\$XPERF\" report --folded --symfs empty -i perf.data 2>/dev/null | grep -q \"^app;.*;first \"
			do sleep 0.1; done
			kill -STOP $PPID"
		: >library.so
		kill -CONT $PPID'
	assert_equal "$(reported .complete)" true
	assert_contains "$(xperf report --folded)" ';main;run;'
	assert_matches "$(xperf report --folded)" ';main;run;[a-z_;]*second '
}
