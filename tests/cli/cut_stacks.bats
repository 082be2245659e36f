#!/usr/bin/env bats
# Why a stack ends, and that the remedy for each reason works.

load common
load record

# build FLAG...: the workload, as ./ends.
build() {
	require_command gcc
	gcc -O2 "$@" "$ROOT/tests/workloads/stack_ends.c" -o ends
}

# profile MODE ARGUMENT...: records ./ends, and prints its folded stacks.
profile() {
	xperf record -q -F 4999 -e cpu-clock:u --call-graph "$1" ./ends "${@:2}" &&
		xperf report --folded
}

# assert_share FILE REGEX: most samples have a stack that matches.
assert_share() {
	assert_between "$(REGEX=$2 awk '{ all += $NF } $0 ~ ENVIRON["REGEX"] { found += $NF }
		END { print 100 * found / all }' "$1")" 80 100
}

# assert_no_remedy REASON ARGUMENT...: in both modes, and in `script` too.
assert_no_remedy() {
	local mode
	for mode in dwarf unwind; do
		provoke "$1" '[cut]' profile "$mode,65528" "${@:2}"
		assert_lacks "$(<provoked.err)" --call-graph
		provoke "$1" '[cut]' xperf script
	done
}

@test "a copy that ran out is named with its size, by record too" {
	build
	for mode in dwarf unwind; do
		provoke 'bytes that were copied' '--call-graph unwind,65528' profile "$mode,16384" bytes 40000
		assert_contains "$(<provoked.err)" 'the 16384 bytes'
	done
	provoke 'the 32768 bytes that were copied' unwind,65528 xperf record -e cpu-clock:u --call-graph unwind ./ends bytes 40000
	remedied profile unwind,65528 bytes 40000
	assert_share remedied '^ends;_start;.*;main;with_frame.*;work;spin '
}

@test "a stack that no copy can hold is not sent to a larger one" {
	build -fno-omit-frame-pointer
	for mode in unwind,65528 dwarf,65528 unwind,8192; do
		provoke 'bytes that the kernel can copy' 'record with -g' profile "$mode" bytes 100000
		assert_lacks "$(<provoked.err)" 'copy more'
	done
	remedied profile fp bytes 100000
	assert_share remedied ';main;with_frame.*;spin '
}

@test "a page that is not in memory ends the copy" {
	build -fno-omit-frame-pointer
	provoke 'a page that was not in memory' 'record with -g' profile unwind hole 20000
	remedied profile fp hole 20000
	assert_share remedied ';main;with_frame.*;spin '
}

@test "a coroutine's callers are on another stack" {
	[[ $(uname -m) == x86_64 ]] || skip "elsewhere the C library marks the start of a coroutine"
	build
	assert_no_remedy 'on another stack' coroutine
}

@test "so are those of what a handler on its own stack interrupted" {
	build
	assert_no_remedy 'on another stack' sigaltstack
	assert_share <(xperf report --folded 2>/dev/null) '^ends;\[cut\];[^;]*;[^;]*;handle;work;spin '
}

@test "a stack may have more frames than are unwound" {
	build
	assert_no_remedy 'frames that are unwound' frames 2500
}

@test "code without tables is named" {
	[[ $(uname -m) == x86_64 ]] || skip "elsewhere the frame pointer leads on"
	build -fno-asynchronous-unwind-tables -fomit-frame-pointer
	for mode in dwarf unwind; do
		provoke 'has neither call-frame tables nor' -fasynchronous-unwind-tables profile "$mode"
		assert_contains "$(<provoked.err)" 'code in ends '
	done
	build -fasynchronous-unwind-tables -fomit-frame-pointer
	remedied profile unwind
	assert_share remedied '^ends;_start;.*;work;spin '
}

@test "a binary that has gone by the time of the report" {
	build -fomit-frame-pointer
	profile dwarf >/dev/null
	mkdir -p "root$PWD"
	mv ends "root$PWD"
	ln -s /usr /lib root
	provoke 'cut in a binary that is not at hand' --symfs xperf report --folded
	remedied xperf report --folded --symfs root
	assert_share remedied ';main;.*work;spin '
	provoke 'cut in a binary that is not at hand' 'xperf buildid-cache -a' xperf report --folded
	xperf buildid-cache -a "root$PWD/ends"
	remedied xperf report --folded
	assert_share remedied ';main;.*work;spin '
}

@test "a binary that the recorder could not read" {
	build -fomit-frame-pointer
	cp ends copy
	# It runs from a descriptor, and has ended before the recorder looks for it.
	exec {program}<ends
	rm ends
	# shellcheck disable=SC2016  # for the measured shell
	provoke 'could not be read while recording' 'keep it in place' xperf record -e cpu-clock:u -F 999 \
		--call-graph unwind,2048 sh -c 'kill -STOP $PPID; "$0"; kill -CONT $PPID' "/proc/self/fd/$program"
	provoke 'could not be read while recording' 'keep it in place' xperf report --folded
	mv copy ends
	remedied profile unwind
	assert_share remedied ';main;.*work;spin '
}

@test "the kernel's limit on frames, and the report's own" {
	build -fno-omit-frame-pointer
	(($(</proc/sys/kernel/perf_event_max_stack) < 300)) || skip "the limit has been raised"
	provoke 'the kernel follows frame pointers for only' '--call-graph unwind' profile fp frames 300
	assert_lacks "$(<provoked.err)" 'without frame pointers'
	remedied profile unwind frames 300
	assert_share remedied '^ends;_start;'
	provoke 'more frames than were asked for' 'raise --max-stack' xperf report --folded --max-stack 100
	remedied xperf report --folded --max-stack 400
}

@test "code without frame pointers" {
	[[ $(uname -m) == x86_64 ]] || skip "elsewhere the register is left alone"
	build -fomit-frame-pointer
	provoke 'do not reach the start of their thread' '--call-graph unwind' profile fp frames 3
	remedied profile unwind frames 3
	assert_share remedied '^ends;_start;'
}

@test "a frame pointer that leads astray in some of the stacks" {
	[[ $(uname -m) == x86_64 ]] || skip "elsewhere tables count from the frame pointer"
	build -fno-omit-frame-pointer
	mv ends good
	build -fomit-frame-pointer
	local mixed=(-q -e cpu-clock:u sh -c './good; ./good; ./good; ./ends mislead')
	xperf record -g "${mixed[@]}"
	provoke 'keeps no frame pointer; record' 'code in ends ' xperf report --folded
	xperf record --call-graph unwind "${mixed[@]}"
	remedied xperf report --folded
	assert_contains "$(<remedied)" ';main;mislead;work;spin '
}

@test "a leaf without a frame pointer hides its caller, and one that has it does not" {
	build -fno-omit-frame-pointer -momit-leaf-frame-pointer
	provoke 'skip the caller of their innermost' '--call-graph unwind' profile fp
	assert_share provoked ';main;(recurse[^;]*;)?spin '
	assert_between "$(sed -n 's/.*about \([0-9]*\)% of the stacks skip.*/\1/p' provoked.err)" 80 100
	provoke 'skip the caller of their innermost' '--call-graph unwind' xperf script
	remedied profile unwind
	assert_share remedied ';work;spin '

	build -O0 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
	remedied profile fp
	assert_share remedied ';work;spin '
}

@test "reasons are counted apart, for the samples shown, under one [cut]" {
	"$TOOLS/mkrecording" perf.data <<-END
		event name=cycles fields=+callchain stack_size=4096
		comm name=app
		mmap path=/lib/a start=0x1000 size=0x100
		mmap path=/lib/b start=0x2000 size=0x100
		sample ip=0x1010 callchain=user,0x1010,2 repeat=6
		sample ip=0x1010 callchain=user,0x1010,9 repeat=3
		sample ip=0x2010 callchain=user,0x2010,0
	END
	provoke '60.0% of the stacks' 'the 4096 bytes' xperf report --folded
	assert_equal "$(sort provoked)" $'app;[cut];[a] 9\napp;[cut];[b] 1'
	assert_matches "$(<provoked.err)" '10.0% of the stacks[^%]*does not say why.*30.0% of the stacks[^%]*another stack'
	remedied xperf report --folded -d b
	assert_contains "$(<remedied.err)" '100.0% of the stacks lack'
}

@test "a share that is not of one binary alone says so" {
	"$TOOLS/mkrecording" perf.data <<-END
		event name=cycles fields=+callchain stack_size=4096
		mmap path=/lib/a start=0x1000 size=0x100
		mmap path=/lib/b start=0x2000 size=0x100
		sample ip=0x1010 callchain=user,0x1010,6 repeat=6
		sample ip=0x2010 callchain=user,0x2010,6 repeat=4
	END
	provoke '100.0% of the stacks' 'code in a (among others) has' xperf report --folded
	provoke '100.0% of the stacks' 'code in b has' xperf report --folded -d b
}

@test "an older recording, whose chains end without a reason" {
	printf '%s\n' 'event name=cycles fields=+callchain stack_size=4096' 'mmap path=/lib/a start=0x1000 size=0x100' \
		'sample ip=0x1010 callchain=user,0x1010,0' | "$TOOLS/mkrecording" perf.data
	provoke 'the recording does not say why' 'record again' xperf report --folded
	build
	remedied profile unwind,4096 bytes 20000
	assert_contains "$(<remedied.err)" 'the 4096 bytes that were copied'
}

@test "perf reads stacks that end with their reason" {
	require_perf_call_graphs
	build
	profile unwind,8192 bytes 20000 &>/dev/null
	perf script -F ip,sym --no-inline 2>errors | awk 'NF { printf "%s;", $2; n++; next } n { print " 1"; n = 0 }' >stacks
	assert_empty "$(<errors)"
	assert_share stacks '^spin;work;with_frame[^;]*;\[unknown\]; '
}
