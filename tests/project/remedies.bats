#!/usr/bin/env bats
# Every notice that gives a remedy has a test that follows it.

load ../cli/common

verdicts() {
	require_command python3
	python3 "$BATS_TEST_DIRNAME/remedies.py" "$1" >verdicts
}

@test "each remedy is followed by a test, or is listed with the reason why not" {
	verdicts "$ROOT"
	assert_empty "$(matching -E '^(untested|needless)' verdicts)"
	assert_between "$(grep -c ^tested verdicts)" 50 1000
}

@test "the check finds a remedy that no test follows, and an excuse that is not needed" {
	mkdir -p lib tests/project
	printf 'xp_notice(n, "%s; " "raise -m");\n' 'ring is full' 'ring is small' >lib/a.c
	printf '%s\n' "provoke 'ring is full' -m x" 'remedied x' '}' "provoke 'ring is small' -m x" '}' >tests/project/a.bats
	mkdir lib/symbol
	echo 'xp_error_remedy(error, "install " "its package");' >lib/symbol/load_a.c
	echo 'long gone' >tests/project/untested_remedies.txt
	verdicts .
	assert_equal "$(cut -d ' ' -f 1 verdicts | xargs)" 'tested untested untested needless'
}
