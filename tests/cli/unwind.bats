#!/usr/bin/env bats
# The unwinder, at every instruction of a program.

load common
load symbols

setup() {
	common_setup
	"$TOOLS/step_unwind" 8 1 "$WORKLOADS/every_frame" 2>errors >/dev/null ||
		[[ $(<errors) != ptrace:* ]] || skip "ptrace is not allowed"
}

# step PROGRAM [STACK_BYTES [MOST_FRAMES]]: writes the distinct stacks to `stacks`.
step() {
	"$TOOLS/step_unwind" "${2:-65536}" "${3:-64}" "$1" >steps
	sort -u steps >stacks
	assert_between "$(wc -l <steps)" 100 1000000
}

build_and_step() {
	require_command gcc
	gcc -O2 -fomit-frame-pointer "$ROOT/tests/workloads/every_frame.c" -o program "$@"
	step ./program
}

assert_stack() {
	grep -Eq "$1" stacks || fail "no stack matches '$1' in: $(<stacks)"
}

assert_all_whole() {
	assert_empty "$(matching -Ev '^whole _start;.*;main(;|$)' stacks)"
	assert_stack ';main;work;realigned;innermost$'
	assert_stack ';main;work;.+;compare$'
	assert_stack ';main;work;qsort@plt$'
	assert_stack ';main;work;[^;]*clock_getres[^;]*;[^;]*clock_getres[^;]*$'
	assert_stack ';main;work;[^;]*(raise|gsignal);.+;handler;innermost$'
}

@test "every stack is whole with frame pointers" {
	LD_BIND_NOW=1 step "$WORKLOADS/every_frame"
	assert_all_whole
}

@test "every stack is whole without frame pointers" {
	build_and_step -Wl,-z,now
	assert_all_whole
}

@test "PLT stubs without tables" {
	require_command ld.lld
	build_and_step -fuse-ld=lld -Wl,-z,now
	assert_all_whole
}

@test "every stack of a 32-bit program is whole" {
	require_32_bit
	for options in -Wl,-z,now '-Wl,-z,lazy -fno-pie -no-pie -fno-omit-frame-pointer'; do
		# shellcheck disable=SC2086
		build_and_step -m32 $options
		# glibc's plain memcpy() for i386 pushes a register, and its table does not say so.
		assert_between "$(matching -Ec '^broken (\?|[_a-z0-9]*memcpy[_a-z0-9]*)$' steps)" 0 30
		sed -Ei '/^broken (\?|[_a-z0-9]*memcpy[_a-z0-9]*)$/d' stacks
		assert_all_whole
	done
}

@test "every stack is whole without section headers" {
	build_and_step -Wl,-z,now -rdynamic
	damage_sections program none
	step ./program
	assert_empty "$(matching -Ev '^whole _start;.*;main(;|$)' stacks)"
	assert_stack ';main;.*;qsort@plt$'
}

@test "through lazy binding" {
	[[ $(uname -m) == x86_64 ]] || skip "only x86-64 has a table for the PLT's header"
	build_and_step -Wl,-z,lazy
	assert_all_whole
}

@test ".debug_frame serves where .eh_frame has nothing" {
	build_and_step -Wl,-z,now -g -fno-asynchronous-unwind-tables -fno-unwind-tables
	assert_contains "$(readelf -S program)" .debug_frame
	assert_all_whole
}

@test "code without tables is passed by its frame pointer, or is said to have no rule" {
	build_and_step -Wl,-z,now -fno-asynchronous-unwind-tables -fno-unwind-tables -fno-omit-frame-pointer
	assert_stack '^whole _start;.*;main;work;qsort@plt$'
	build_and_step -Wl,-z,now -fno-asynchronous-unwind-tables -fno-unwind-tables
	assert_stack '^no-rule work;qsort@plt$'
}

@test "a short copy of the stack, or too little room, is said" {
	LD_BIND_NOW=1 step "$WORKLOADS/every_frame" 16
	assert_equal "$(cut -d ' ' -f 1 stacks | sort -u)" cut
	LD_BIND_NOW=1 step "$WORKLOADS/every_frame" 65536 2
	assert_equal "$(cut -d ' ' -f 1 stacks | sort -u)" too-deep
	assert_stack '^too-deep realigned;innermost$'
}
