#!/usr/bin/env bats
# xperf record --on-switch and --switch-max-size.
# shellcheck disable=SC2016,SC2154  # the commands expand their own variables; run sets stderr

load common
load record

# A command that waits until the file `go` exists, or the test's directory is gone.
HELD='echo "$1" >>got; until [ -e go ] || [ ! -e "$PWD" ]; do sleep 0.02; done; ls "$1" >>seen'

dated() {
	printf '%s\n' "$PWD"/perf.data.[0-9]*
}

# serve OPTION...: records a program that only waits.
serve() {
	in_background "$XPERF" record -e cpu-clock:u "$@" sh -c ': >started; exec sleep 600' 2>errors
	wait_until test -e started
}

finished_files() {
	(($(matching -c 'Captured and wrote' errors) >= $1))
}

@test "the command gets each whole file in order, the last too, and its name is never parsed" {
	local name='-a b;$(touch hacked)"*'
	xperf record -q -e cpu-clock:u -o "./$name" --switch-output=50ms \
		--on-switch "cd / && '$XPERF' report --json -i \"\$1\" >>'$PWD/reports' && echo \"\$1\" >>'$PWD/got'" \
		"$WORKLOADS/split" 300
	assert_equal "$(<got)" "$(printf '%s\n' "$PWD/$name".[0-9]*)"
	has_lines got 2
	assert_equal "$(jq -s length reports)" "$(wc -l <got)"
	[[ ! -e hacked ]]
	mkdir sent
	xperf record -q -e cpu-clock:u --switch-output --on-switch 'mv -t sent' true
	assert_matches "$(ls sent)" '^perf.data.[0-9]{16}$'
}

@test "the command is not the workload: it is not sampled, and shares neither input, output nor status" {
	echo words >input
	run -7 --separate-stderr xperf record -q -e cpu-clock:u --switch-output=100ms --on-switch \
		"ls /proc/self/fd >descriptors; cat >>taken; echo said; '$WORKLOADS/instruction_loop' 100000000; : \$1" \
		sh -c '"$0" 300 >/dev/null; cat; exit 7' "$WORKLOADS/split" <input 9>extra
	assert_equal "$output" words
	assert_contains "$stderr" said
	assert_empty "$(<taken)"
	assert_equal "$(xargs <descriptors)" '0 1 2 3'
	commands=$(for file in $(dated); do reported '.events[0].rows[]?.comm' -s comm -i "$file"; done)
	assert_contains "$commands" split
	assert_lacks "$commands" instruction
}

@test "the command inherits neither real-time priority nor blocked signals" {
	chrt -f 1 true || skip "may not take real-time priority"
	xperf record -q -e cpu-clock:u --realtime 1 --switch-output \
		--on-switch 'chrt -p $$ >policy; exec grep SigBlk /proc/self/status >blocked #$1' true
	assert_contains "$(<policy)" SCHED_OTHER
	assert_equal "$(<blocked)" "$(grep SigBlk /proc/self/status)"
}

@test "failures are said once and counted, even with -q, and leave the status and the files alone" {
	run -0 xperf record -q -e cpu-clock:u --switch-output=50ms --on-switch 'exit 3 #$1' sleep 0.3
	count=$(dated | wc -l)
	((count > 1))
	assert_equal "${#lines[@]}" 2
	assert_contains "${lines[0]}" "ended with status 3 for $(basename "$(dated | head -n 1)")"
	assert_contains "${lines[1]}" "of $count files, the command of --on-switch failed on $count and never got 0"
}

@test "a command that hangs delays no switch, keeps its file, and has a bounded backlog" {
	serve --switch-output=5ms --on-switch "$HELD"
	wait_until grep -q '100 files behind' errors
	kill -TERM "$PID"
	wait_until grep -q 'waiting for the command' errors
	touch go
	finish "$PID" || (($? == 143))
	assert_equal "$(<seen)" "$(dated | head -n 1; dated | tail -n 100)"
	assert_equal "$(grep -c 'files behind' errors)" 1
	assert_contains "$(<errors)" "failed on 0 and never got $(($(dated | wc -l) - 101))"
}

@test "a limit removes files that wait, and says so, but never the one that the command has" {
	serve --switch-output=20ms --switch-max-files 2 --on-switch "$HELD"
	wait_until finished_files 6
	assert_equal "$(dated | head -n 1)" "$(<got)"
	touch go
	kill -TERM "$PID"
	finish "$PID" || (($? == 143))
	assert_equal "$(<seen)" "$(<got)"
	assert_equal "$(dated | wc -l)" 2
	assert_equal "$(tail -n 1 seen)" "$(dated | tail -n 1)"
	assert_equal "$(grep -c 'removed before their turn' errors)" 1
}

@test "a signal to xperf's group spares the command, and a second one kills it and its children" {
	in_background setsid "$XPERF" record -q -e cpu-clock:u --switch-output=20ms \
		--on-switch 'sleep 60 & echo $! >child; wait #$1' sleep 600 2>errors
	wait_until test -s child
	kill -TERM -- "-$PID"
	wait_until grep -q 'waiting for the command' errors
	run -1 has_ended "$(<child)"
	kill -TERM "$PID"
	finish "$PID" || (($? == 143))
	wait_until has_ended "$(<child)"
	assert_contains "$(<errors)" "was killed while it had $(basename "$(dated | head -n 1)")"
}

@test "the budget holds at every file, counts what earlier runs left, and spares other files" {
	local others=(perf.data.1 perf.data.2020010100000000.gz perf.data-closing.txt other.2020010100000000)
	mkdir out
	for name in perf.data.20200101000000{00..02} perf.data-closing perf.data-closing.1; do
		head -c 200K /dev/zero >"out/$name"
	done
	(cd out && touch -d 2000-01-01 "${others[@]}")
	run -0 xperf record -e page-faults:u -c 1 -g -m 8 -o out/perf.data --switch-output --switch-max-size 1M \
		--on-switch 'cat out/perf.data* 2>/dev/null | wc -c >>sizes #$1' \
		sh -c 'until [ "$(cat sizes 2>/dev/null | wc -l)" -ge 25 ]; do sleep 0.01; done'
	assert_contains "$output" "earlier runs have left 5 files"
	assert_lacks "$output" exceeded
	assert_between "$(sort -n sizes | tail -n 1)" $((600 << 10)) $((1 << 20))
	(cd out && rm "${others[@]}")
	assert_empty "$(compgen -G 'out/*closing*' || true)$(compgen -G 'out/*.2020*' || true)"
	assert_between "$(cat out/* | wc -c)" $((500 << 10)) $((768 << 10))
}

@test "a budget that is too small keeps the newest file, and says so" {
	run -0 xperf record -q -e cpu-clock:u --switch-output=20ms --switch-max-size 1K sleep 0.1
	assert_contains "$output" "--switch-max-size is exceeded"
	assert_equal "$(dated | wc -l)" 1
	xperf evlist -i "$(dated)"
}

@test "options that cannot work together are refused before anything runs" {
	run -125 xperf record --on-switch true touch ran
	assert_matches "$output" '--on-switch is for a series.*add --switch-output'
	run -125 xperf record --switch-max-size 1G touch ran
	assert_matches "$output" '--switch-max-size is for a series.*add --switch-output'
	run -125 xperf record --switch-output --on-switch ' ' touch ran
	assert_contains "$output" "is empty"
	run -125 xperf record --switch-output --overwrite --switch-max-size 100M touch ran
	assert_contains "$output" "keep less with --max-size"
	run -125 xperf --buildid-dir cache record --switch-output --switch-max-size 1G touch ran
	assert_contains "$output" "add -N"
	[[ ! -e ran ]]
	xperf --buildid-dir cache record -q -N -e cpu-clock:u --switch-output --overwrite --max-size 1M \
		--switch-max-size 100M touch ran
	[[ -e ran && ! -e cache ]]
}
