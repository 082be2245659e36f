#!/usr/bin/env bats
# No test can pass on the empty output of a command that failed.
# shellcheck disable=SC2016  # the inner tests expand their own variables

load ../cli/common

# verdicts <BODIES: runs each line as a test, and prints it after "ok" or "not ok".
verdicts() {
	local body
	{
		echo "load '$ROOT/tests/cli/common'"
		echo 'broken_filter() { false | cat; echo text; }'
		echo 'teardown() { echo >>"$BATS_TEST_DIRNAME/torn-down"; }'
		tee bodies | while IFS= read -r body; do
			printf '@%s "case %d" {\n%s\n}\n' test $((++count)) "$body"
		done
	} >inner.bats
	# Away from the variables and the programs of the bats that runs this file.
	{ env -i PATH="${PATH//$BATS_LIBEXEC:/}" bats --tap inner.bats 3>&- || (($? == 1)); } >tap
	sed -nE 's/^((not )?ok) .*/\1/p' tap | paste -d ' ' - bodies
}

# unchecked_runs FILE...: each `run` that neither names a status nor is followed by a look at it.
unchecked_runs() {
	awk 'FNR == 1 || /^}/ { if (pending) print pending; pending = "" }
		/(^[ \t]*|^[ \t]*[A-Z_]+=[^ ]* +|[;{] +)run / && !/^[ \t]*(#|sh -c)/ {
			if (pending) print pending
			pending = /run +(-[0-9]|!|"\$1")/ ? "" : FILENAME ":" FNR
			next
		}
		/\$status|\(\(status/ { pending = "" }
		END { if (pending) print pending }' "$@"
}

@test "a failure fails the test wherever the shell would overlook it, and its teardown still runs" {
	verdicts >found <<-'END'
		assert_lacks "$(false)" text
		assert_empty "$(false | cat)"
		assert_equal "$(broken_filter)" text
		assert_equal "a$(false)" "a$(false)"
		assert_equal "$(true)" "$(true)"
		assert_contains text "$(true)"
		assert_lacks "$(<absent)" text
		assert_empty "$(matching text absent)"
		[[ $(false) != text ]]
		for word in $(false); do false; done
		local text=$(false)
		diff <(false) <(true)
		cat <<<"$(false)"
		false | cat
		skip_if_refused reason sh -c 'exit 139'
	END
	assert_equal "$(<found)" "$(sed 's/^/not ok /' bodies)"
	assert_equal "$(wc -l <torn-down)" "$(wc -l <bodies)"
	assert_matches "$(<tap)" 'status 1 0 in a subshell of broken_filter, line 2'
}

@test "a failure whose status is used does not, nor does a reader that has had enough" {
	verdicts >found <<-'END'
		text=$(false) || true
		assert_empty "$(false || true)"
		assert_equal "$(matching -c text /dev/null)" 0
		assert_equal "$(env --default-signal=PIPE yes | head -n 1)" y
		run -0 broken_filter
		skip_if_refused reason sh -c 'exit 125'; false
	END
	assert_equal "$(<found)" "$(sed 's/^/ok /' bodies)"
}

@test "a failure in a helper names the lines that led to it" {
	verdicts <<<'assert_equal a b' >/dev/null
	assert_matches "$(<tap)" 'inner.bats, line 5.*in assert_equal, common.bash:[0-9]+'
}

# Its cache takes a hard link to each sampled library. That changes the library's ctime, and a
# recording that another test makes meanwhile loses the build-id.
cached_recordings() {
	matching -HnP '(^\s*|\$\(|run -\d+ |[|&] )perf record (?!-h|(.* )?-N)' "$@"
}

@test "stock perf always records with -N" {
	assert_empty "$(cached_recordings "$ROOT"/tests/{browser,cli,project,release}/*.ba*)"
	printf '\t%s record -q %s\n' perf '-N true' xperf true perf true >sample
	assert_matches "$(cached_recordings sample)" '^sample:3:[^:]*$'
}

@test "every run has its status checked" {
	assert_empty "$(unchecked_runs "$ROOT"/tests/*/*.{bats,bash,sh})"
	printf '\t%s\n' 'run -1 a' 'A=1 run b' 'run c' '((status == 1))' 'run --separate-stderr d' >sample
	assert_equal "$(unchecked_runs sample | xargs)" 'sample:2 sample:5'
}

@test "every setup calls the common one" {
	assert_empty "$(awk '/^setup\(\)/ { lacks = 1 } /common_setup/ { lacks = 0 }
		/^}/ && lacks { print FILENAME; lacks = 0 }' "$ROOT"/tests/*/*.{bats,bash})"
}
