#!/usr/bin/env bats
# What differs under the name `perf`, each beside xperf's own form; and the wrapper as-perf.
# shellcheck disable=SC2016,SC2154  # workloads expand their own variables; run sets stderr

load common

setup() {
	common_setup
	ln -s "$XPERF" perf
}

@test "the version is one whose script output xperf has, and the features are perf's" {
	assert_matches "$(./perf --version)" '^perf version 6\.1\.0-xperf-[0-9.]+$'
	assert_matches "$(xperf --version)" '^xperf version [0-9.]+$'
	run -0 ./perf version --build-options
	for feature in 'libtraceevent: [ on  ]' 'zstd: [ on  ]' 'aio: [ on  ]' 'libbfd: [ OFF ]' 'libpython: [ OFF ]'; do
		assert_contains "$output" " $feature"
	done
	assert_lacks "$(xperf version --build-options)" aio
}

@test "list --json has perf's keys, one a line, and only what can be counted" {
	./perf list --json -o list.json
	assert_equal "$(grep -c '^	"EventName": "' list.json)" "$(jq 'map(select(.EventName)) | length' list.json)"
	assert_equal "$(jq -r '.[] | select(.EventAlias == "cs") | .EventName + "/" + .EventType' list.json)" \
		'context-switches/Software event'
	assert_equal "$(jq -r '.[].EventName // empty' list.json | matching -cE '//$|NNNN|SYMBOL')" 0
	echo '[{"MetricName": "own", "MetricExpr": "cs / 2", "ScaleUnit": "100%"}]' >own.json
	assert_equal "$(./perf list --json --metrics-file own.json metrics own | jq -c '.[] | select(.MetricName == "own")')" \
		'{"MetricName":"own","MetricExpr":"cs / 2","ScaleUnit":"100%"}'
	assert_equal "$(./perf list --json sw no-such-name 2>/dev/null | jq -c .)" '[]'
	assert_equal "$(xperf list --json sw context-switches | jq -r '.[].alias')" cs
}

@test "tool events stand under the first CPU or core" {
	require_whole_cpus
	assert_matches "$(./perf stat -x';' -C 0 -A -e cs,duration_time true 2>&1)" $'\nCPU0;[0-9]+;ns;duration_time;'
	assert_matches "$(./perf stat -x';' -C 0 --per-core -e duration_time true 2>&1)" '^S[0-9]+-D[0-9]+-C[0-9]+;1;[0-9]+;ns;'
	assert_matches "$(xperf stat -x';' -C 0 -A -e cs,duration_time true 2>&1)" $'\n;[0-9]+;ns;duration_time;'
}

@test "notices keep out of CSV and JSON on stderr, and only there" {
	require_perf_events
	local counting=(-e 'faults:u,software/config=999/u' true)
	assert_contains "$(xperf stat -x, "${counting[@]}" 2>&1)" 'note:'
	for format in -j '-x,' '-x, --log-fd 2'; do
		# shellcheck disable=SC2086  # several words
		run -0 ./perf stat $format "${counting[@]}"
		assert_equal "${#lines[@]}" 2
	done
	for format in '-x, -o file' '-x, -v' -B; do
		# shellcheck disable=SC2086
		assert_contains "$(./perf stat $format "${counting[@]}" 2>&1)" 'note:'
	done
	run -127 ./perf stat -x, -e faults:u ./absent
	assert_contains "$output" absent
}

@test "the padding of CSV's first column is not quoted" {
	require_perf_events
	assert_matches "$(./perf stat -x' ' -I 1000 --summary -e faults:u true 2>&1)" $'^ +[0-9]+\\.[0-9]{9} .*\n {9}summary '
	assert_contains "$(xperf stat -x' ' -I 1000 --summary -e faults:u true 2>&1)" '"         summary"'
}

@test "record's summary and annotate's text are perf's" {
	require_perf_events
	run -0 ./perf record -e faults:u -c 1 "$WORKLOADS/fault_threads" 2000
	assert_matches "$output" '\[ perf record: Captured and wrote .* perf.data \([0-9]+ samples\) \]'
	symbol=$(xperf annotate -q -i perf.data --json --percent-limit 50 | jq -r '.functions[0].sym')
	./perf annotate -i perf.data --stdio "$symbol" >theirs
	assert_matches "$(<theirs)" $'^ Percent \\|\tSource code & Disassembly of fault_threads for faults:u \\([0-9]+ samples, percent: local period\\)\n-+\n'
	assert_contains "$(<theirs)" " <$symbol>:"
	xperf annotate -i perf.data --stdio "$symbol" >own
	assert_equal "$(sed -nE 's/^ +([0-9.]+) :   ([0-9a-f]+):   [a-z].*/\1 \2/p' theirs | grep -v '^0.00')" \
		"$(sed -nE 's/^ +([0-9.]+)% +([0-9a-f]+): .*/\1 \2/p' own)"
	assert_matches "$(./perf annotate -i perf.data --stdio -n "$symbol")" $'^ Samples \\|.*\n +[0-9]{4} :   [0-9a-f]+:'
}

@test "trace writes to stderr, unless it writes JSON" {
	require_event raw_syscalls:sys_enter
	run -0 --separate-stderr ./perf trace -e write echo hello
	assert_equal "$output" hello
	assert_contains "$stderr" 'write('
	run -0 --separate-stderr ./perf trace --json -e write echo hello
	assert_contains "$output" '"write"'
}

@test "lock contention writes to stderr, unless it writes JSON" {
	require_root
	require_event lock:contention_begin
	run -0 --separate-stderr ./perf lock contention -a -bv --max-stack 20 -- echo hello
	assert_equal "$output" hello
	assert_contains "$stderr" 'contended '
	assert_equal "$(./perf lock contention --json true | jq .complete)" true
	assert_contains "$(xperf lock contention true)" ' contended '
}

@test "as-perf makes way for its command, which finds xperf as perf" {
	run -0 xperf as-perf sh -c 'perf version; readlink -f "$(command -v perf)"; echo "$1"' - 'two words'
	assert_matches "${lines[0]}" '^perf version .*xperf'
	assert_equal "${lines[1]}/${lines[2]}" "$(realpath "$XPERF")/two words"
	run -0 sh -c 'echo $$; exec "$0" as-perf -- sh -c "echo \$\$"' "$XPERF"
	assert_equal "${lines[0]}" "${lines[1]}"
	run -7 xperf as-perf sh -c 'exit 7'
	run -127 xperf as-perf no-such-program
}

@test "as-perf says what to do without a command or a place for its link" {
	run -125 xperf as-perf
	assert_contains "$output" 'no command'
	for cache in /dev/null/below relative "$PWD/a:b"; do
		XDG_CACHE_HOME=$cache run -125 xperf as-perf true
		assert_contains "$output" 'set XDG_CACHE_HOME'
	done
}
