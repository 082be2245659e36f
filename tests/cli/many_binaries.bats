#!/usr/bin/env bats
# More binaries than stay open. With few descriptors allowed, few stay: 8 of each sort here.

load common
load record

NUMBERED=$BATS_TEST_DIRNAME/../workloads/numbered
MANY=$WORKLOADS/many_binaries

setup() {
	common_setup
	require_perf_events
	require_command cc
	mkdir binaries
}

limited() {
	prlimit --nofile=64 "$XPERF" "$@"
}

# make_libraries COUNT [FLAG...]
make_libraries() {
	"$NUMBERED/build" template -shared -fPIC "${@:2}"
	"$MANY" make template binaries "$1"
}

# record_libraries COUNT ROUNDS OPTION...: each round loads them all, and faults in each.
record_libraries() {
	limited record -q -e page-faults:u -c 1 "${@:3}" -- \
		sh -c "for _ in \$(seq $2); do '$MANY' load '$PWD/binaries' $1 1; done"
}

# held PID: how many of the binaries it has mapped or open.
held() {
	# A descriptor may be closed meanwhile.
	{ cat "/proc/$1/maps" && { readlink "/proc/$1"/fd/* || true; }; } | matching -o "$PWD/binaries/[0-9]*" | sort -u | wc -l
}

# Prints each number for which the line has both the library and its function.
own_functions() {
	matching -oP 'work_(\d{8})(?=.*\b\1\b)|\b(\d{8})\b.*work_\K\2' | sort -u | wc -l
}

@test "every reader gives the same with few binaries open as with all" {
	local command
	make_libraries 60
	record_libraries 60 2 -d --no-symbols --call-graph dwarf,2048
	for command in 'report -s dso,sym,srcline --no-children -g none' 'report --folded' 'script -F ip,sym,dso,srcline' \
		'annotate --stdio' 'report -s dso,type,symbol_daddr --no-children -g none' 'buildid-list -H'; do
		# shellcheck disable=SC2086
		limited $command -i perf.data >few 2>few.notices
		# shellcheck disable=SC2086
		xperf $command -i perf.data >all 2>all.notices
		cmp few all
		cmp few.notices all.notices
	done
	limited report -s dso,sym --no-children -g none >rows
	assert_equal "$(own_functions <rows)" 60
	limited report -s dso,srcline --no-children -g none >rows
	assert_equal "$(matching -oP '\d{8}(?= +template\.c:\d)' rows | sort -u | wc -l)" 60
}

@test "the recorder unwinds through each library, and stores its names" {
	make_libraries 60
	record_libraries 60 2 --call-graph unwind
	limited archive >/dev/null
	assert_equal "$(tar tf perf.data.tar.* | matching -c '^\.build-id/62/75696c645f.*/elf$')" 60
	rm -r binaries
	xperf report --folded >stacks
	assert_equal "$(matching -oP ';main;.*\benter;\Kwork_\d{8} ' stacks | sort -u | wc -l)" 60
}

@test "a file without a build-id that is rewritten in place is told apart after the recorder has forgotten it" {
	make_libraries 1100
	"$NUMBERED/build" template -DPROGRAM -Wl,--build-id=none
	mkdir programs
	"$MANY" make template programs 1102
	cp programs/00001101 program
	# Its names must be stored before it is overwritten, and that takes some rounds.
	xperf record -q -e page-faults:u -c 1 -- sh -c "./program 1; '$MANY' load '$PWD/binaries' 1100 1
		until grep -qa 'work_0000110[1]' perf.data; do sleep 0.1; done
		cp programs/00001102 program; sleep 0.05; ./program 1"
	xperf script --comms program -F sym,ip >samples
	assert_equal "$(matching -o 'work_.*' samples | xargs)" 'work_00001101 work_00001102'
}

# paused_script OPTION...: sets PID once the output, which fd 5 reads, has reached the last library.
# It has then read them all, and waits for room in the pipe during the second round.
paused_script() {
	local line
	mkfifo text
	prlimit --nofile=64 "$XPERF" script "$@" >text 2>notices 3>&- &
	PID=$!
	exec 5<text
	while read -r line <&5 && [[ $line != *"work_$LAST"* ]]; do :; done
}

@test "a reader holds as many files for 300 binaries as for 30" {
	local count
	make_libraries 300
	for count in 30 300; do
		record_libraries "$count" $((6000 / count)) --no-symbols
		LAST=$(printf %08d "$count") paused_script -F ip,sym,dso,srcline
		assert_between "$(held "$PID")" 8 18
		cat <&5 >/dev/null
		wait "$PID"
		rm text
	done
}

# lines_while COMMAND...: runs it once script has read each library, and prints the rest.
lines_while() {
	LAST=00000060 paused_script -F ip,sym,dso,srcline
	"$@"
	cat <&5
	wait "$PID"
	rm text
	cat notices >&2
}

change_two() {
	mv binaries/0000002[01] .
	cp binaries/00000022 binaries/00000021
}

@test "a closed binary that is deleted or replaced keeps its names, and the loss of its lines is said" {
	make_libraries 60
	local line
	line=template.c:$(grep -n 'pages\[1\]\[1\]' "$NUMBERED/template.c" | cut -d: -f1)
	# Only the last round reaches that line, and the others are more than script formats ahead.
	xperf record -q -e page-faults:u -c 1 --no-symbols -- \
		sh -c "for steps in \$(seq 100 -1 0); do '$MANY' load '$PWD/binaries' 60 \$steps; done"
	provoke 'was deleted or replaced while it was in use' 'keep it in place' lines_while change_two
	assert_contains "$(<provoked.err)" 'binaries/00000020'
	assert_contains "$(<provoked.err)" 'binaries/00000021'
	assert_equal "$(own_functions <provoked)" 60
	assert_equal "$(matching -cw "$line" provoked)" 58
	mv 0000002[01] binaries
	remedied lines_while true
	assert_equal "$(matching -cw "$line" remedied)" 60
}

@test "top lets go of a deleted program once it has ended and its rows have faded" {
	require_whole_cpus
	"$NUMBERED/build" template -DPROGRAM
	"$MANY" make template binaries 2
	in_background binaries/00000002 100000000000
	local living=$PID
	in_background "$XPERF" top -e cpu-clock:u -F 500 -d 0.1 -z --dsos 00000001,00000002 >frames
	local top=$PID
	in_background binaries/00000001 100000000000
	wait_until grep -q work_00000001 frames
	wait_until grep -q work_00000002 frames
	kill -STOP "$living"
	rm binaries/*
	assert_equal "$(held "$top")" 2
	kill "$PID"
	holds_one() { (($(held "$top") == 1)); }
	wait_until holds_one
	: >frames
	kill -CONT "$living"
	wait_until grep -qa work_00000002 frames
}
