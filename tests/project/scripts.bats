#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154  # the inner tests expand their own variables; run sets stderr

load ../cli/common
load checkout

setup() {
	common_setup
	make_checkout
	mock_packages 'build present' 'test present'
}

# cli_test FILE BODY...: a test for each body.
cli_test() {
	local i=0 body
	{
		declare -f await_watchdog
		echo 'setup() { await_watchdog; }'
		for body in "${@:2}"; do
			printf '@%s "case %d" {\n%s\n}\n' test $((i += 1)) "$body"
		done
	} >"checkout/tests/cli/$1.bats"
}

# run_tests -STATUS ARGUMENT...: away from the variables and programs of the bats that runs this file.
run_tests() {
	run "$1" env -i PATH="${PATH//$BATS_LIBEXEC:/}" HOME="$HOME" \
		XPERF_TEST_TIMEOUT="${inner_timeout-}" checkout/scripts/test "${@:2}" 3>&-
}

@test "run keeps the directory, standard output and the exit status for xperf" {
	run -7 --separate-stderr checkout/scripts/run 7
	assert_equal "$output" "hello from $(pwd -P)"
	[[ ! -e apt.log ]]
}

@test "run installs only what is missing, under this distribution's name, updating when it must" {
	mock_packages 'build present removed unknown|offered other|present' 'test unwanted'
	run -0 --separate-stderr checkout/scripts/run
	assert_equal "$output" "hello from $(pwd -P)"
	assert_matches "$(tail -n 2 apt.log)" 'update.*install .*--no-remove removed offered$'
}

@test "run stops when a package cannot be installed or the build fails" {
	echo broken >checkout/src/main.c
	run -125 checkout/scripts/run
	mock_packages 'build absent'
	mock apt-get 'exit 100'
	run -125 checkout/scripts/run
	assert_contains "$output" 'cannot install absent'
}

@test "without apt, the scripts name the packages" {
	mock_packages 'build one two|three'
	mkdir few
	ln -s "$(type -P awk)" "$(type -P cut)" "$(type -P dirname)" "$(type -P uname)" \
		"$(type -P xargs)" "$(type -P echo)" few
	run -0 env PATH="$PWD/few" "$BASH" -ec 'source checkout/scripts/lib/common.sh; require_packages build'
	assert_contains "$output" 'Debian packages one two'
}

@test "test counts passes, failures and skips of both kinds of test, and selects by name" {
	cli_test good true 'skip why'
	cli_test bad false
	cat >checkout/tests/unit/test_good.c <<-'END'
		#include <setjmp.h>
		#include <stdarg.h>
		#include <stddef.h>
		#include <stdint.h>
		#include <cmocka.h>
		static void passes(void **state) { assert_non_null(state); }
		static void skips(void **state) { (void)state; skip(); }
		int main(void)
		{
			const struct CMUnitTest tests[] = { cmocka_unit_test(passes), cmocka_unit_test(skips) };
			return cmocka_run_group_tests(tests, NULL, NULL);
		}
	END
	run_tests -1
	assert_equal "${lines[-1]}" '2 passed, 1 failed, 2 skipped'
	run_tests -0 good
	assert_equal "${lines[-1]}" '2 passed, 0 failed, 2 skipped'
	run_tests -1 good mistyped
	assert_contains "$output" "contains 'mistyped'"
}

@test "test fails a program that hangs, crashes, stops early or runs no test" {
	unit() {
		printf '#include <%s.h>\n' stdio stdlib unistd >"checkout/tests/unit/$1.c"
		printf 'int main(void) { %s; }\n' "$2" >>"checkout/tests/unit/$1.c"
	}
	unit hangs 'pause()'
	unit crashes 'puts("1..1\nok 1"); fflush(stdout); abort()'
	unit stops 'puts("1..2\nok 1")'
	unit empty ''
	inner_timeout=1 run_tests -1
	assert_matches "${lines[-1]}" '^[0-2] passed, 4 failed, 0 skipped$'
	assert_contains "$output" 'unit/hangs: it ran out of time'
}

@test "a sanitizer's report fails a test that ignores the exit status" {
	cli_test clean '"$XPERF_BUILD/xperf" 1 || true'
	cli_test overflow '"$XPERF_BUILD/xperf" 65536 65536 2>/dev/null || true'
	cli_test leak 'LEAK=1 "$XPERF_BUILD/xperf" 2>/dev/null || true'
	sed -i 's/^return status/for (int i = 0; getenv("LEAK") \&\& i < 9; i++) printf("%p", malloc(1));\n&/' \
		checkout/src/main.c
	run_tests -1 --asan
	assert_equal "${lines[-1]}" '3 passed, 2 failed, 0 skipped'
	assert_contains "$output" 'signed integer overflow'
	assert_contains "$output" 'detected memory leaks'
}
