#!/usr/bin/env bats
# Names from a binary's own tables, and the check that it is the recorded one.

load common
load symbols

setup() {
	common_setup
	require_command gcc
}

teardown() {
	[[ -z ${child-} ]] || kill "$child"
}

# The offset that FUNCTION's first call or jump to a stub goes to.
call_target() {
	file_offset "$1" "0x$(objdump -d "$1" --disassemble="$2" |
		awk '/\t(call|bl)[ \t]/ && !/<hidden/ { print $(NF - 1); exit }')"
}

check_linker() {
	require_command "ld.$1"
	for layout in '-fpie -pie' '-fno-pie -no-pie' '-fpie -pie -Wl,-z,now'; do
		# shellcheck disable=SC2086
		build_program program "-fuse-ld=$1" $layout
		assert_equal "$(names program "$(offset_of program main)" "$(offset_of program marker)" \
			"$(call_target program main)" 0)" 'named|main|hidden|puts@plt|?'
		assert_equal "$(names show=source program "$(offset_of program marker)")" "named|$MARKER_FRAMES"
		assert_equal "$(names show=variable program $(($(link_address program table) + 399)))" 'named|table'
	done
}

@test "functions, PLT stubs, lines and variables in bfd's layouts" { check_linker bfd; }
@test "functions, PLT stubs, lines and variables in gold's layouts" { check_linker gold; }
@test "functions, PLT stubs, lines and variables in lld's layouts" { check_linker lld; }
@test "functions, PLT stubs, lines and variables in mold's layouts" { check_linker mold; }

@test "every PLT stub that objdump names has that name, with and without branch protection" {
	local protection=(-fcf-protection '-Wl,-z,ibtplt') address name
	[[ $(uname -m) == x86_64 ]] || protection=(-mbranch-protection=bti '-Wl,-z,force-bti')
	build_program plain
	build_program protected "${protection[@]}"
	for file in plain protected; do
		objdump -d "$file" | sed -n 's/^\([0-9a-f]*\) <\([a-z_]*@plt\)>:$/\1 \2/p' >stubs
		assert_between "$(wc -l <stubs)" 3 20
		while read -r address name; do
			address=$(file_offset "$file" "0x$address")
			assert_equal "$(names "$file" "$address" $((address + 7)))" "named|$name|$name"
		done <stubs
	done
}

@test "32-bit x86 and arm64 libraries" {
	require_command clang
	require_command ld.lld
	echo 'void first(void), second(void); void caller(void) { first(); second(); }' >library.c
	for target in i386:16 aarch64:32; do
		clang "--target=${target%:*}-linux-gnu" -fuse-ld=lld -shared -fpic -nostdlib library.c -o library
		stub=$(($(readelf -SW library | sed -n 's/.* \.plt  *PROGBITS *[0-9a-f]* \([0-9a-f]*\).*/0x\1/p') + ${target#*:}))
		assert_equal "$(names library "$(offset_of library caller)" $((stub - 1)) $stub $((stub + 31)))" \
			'named|caller|?|first@plt|second@plt'
	done
}

@test "aliases are chosen as perf does, and no symbol takes what it does not cover" {
	cat >library.s <<-'END'
		.macro function name, size
		.type \name, %function; .size \name, \size
		\name:
		.endm
		.text
		.weak a_weak_alias; .globl __underscored, brief, longest
		function a_weak_alias, 16; function a_local_alias, 16; function __underscored, 16
		function brief, 16; function longest, 16
		.zero 32
		function outer, 32; .zero 8
		function inner, 8; .zero 12
		label: .zero 12
		.globl unsized
		unsized: .zero 16
		function last, 4; .zero 4
	END
	gcc -shared -nostdlib library.s -o library
	at=$(offset_of library brief)
	assert_equal "$(names library $((at + 15)) $((at + 16)) $((at + 40)) $((at + 48)) $((at + 56)) $((at + 79)))" \
		'named|longest|?|inner|outer|outer|unsized'
	strip library
	assert_matches "$(names library "$at" $((at + 40)) $((at + 79)))" '^stripped: .*debug package.*\|longest\|\?\|\?$'
}

@test "C++ names are demangled without parameters, and overloads are told apart for probes" {
	require_command g++
	cat >library.cc <<-'END'
		namespace space {
		template <class T> struct box { int get(T); };
		template <class T> int box<T>::get(T) { return 1; }
		template struct box<long>;
		void twice(int) {}
		void twice(char) {}
		}
	END
	g++ -shared -fpic library.cc -o library
	at=$(offset_of library _ZN5space3boxIlE3getEl)
	assert_equal "$(names library "$at")" 'named|space::box<long>::get'
	assert_equal "$(names mangled=1 library "$at")" 'named|_ZN5space3boxIlE3getEl'
	assert_equal "$(names show=offset library 'space::box<long>::get')" "named|$(printf %#x "$at")"
	assert_matches "$(names show=offset library space::twice)" 'several functions.*_ZN5space5twiceE'
}

@test "names and inline frames of a Rust program" {
	HOME=$(getent passwd "$EUID" | cut -d: -f6)
	rustc --version || skip "rustc is not installed"
	cat >crate.rs <<-'END'
		#![no_std]
		#[panic_handler] fn panic(_: &core::panic::PanicInfo) -> ! { loop {} }
		#[inline(always)] fn leaf() { unsafe { core::arch::asm!("nop") } }
		#[inline(never)] fn work() { leaf() }
		#[no_mangle] pub extern "C" fn entry() { work() }
	END
	rustc --crate-type=cdylib --crate-name=demo -g -O -Cpanic=abort crate.rs -o library
	at=$(file_offset library "0x$(objdump -d library |
		awk -F: '/4demo4work.*>:/ { inside = 1 } inside && /\tnop/ { print $1; exit }' | tr -d ' ')")
	assert_equal "$(names library "$at")" 'named|demo::work'
	assert_equal "$(names show=source library "$at")" 'named|demo::leaf@crate.rs:3 demo::work@crate.rs:4'
}

@test "a function's offset for a probe, or why there is none" {
	build_program program -no-pie
	assert_equal "$(names show=offset program hidden)" "named|$(printf %#x "$(offset_of program hidden)")"
	assert_contains "$(names show=offset program hiden)" "did you mean 'hidden'?"
	assert_contains "$(names show=offset program puts)" "no function 'puts'"
}

@test "a rebuilt binary gives no names" {
	build_program program
	id=$(build_id program) at=$(offset_of program main)
	assert_equal "$(symbolize "id=$id" program "$at")" 'named|main'
	build_program program -O0
	assert_matches "$(symbolize "id=$id" program "$at")" '^changed: .*build-id differs.*--symfs.*\|\?$'
}

@test "without a build-id the inode and the time decide" {
	build_program program
	inode=$(stat -c %i program) at=$(offset_of program main)
	assert_equal "$(symbolize "inode=$inode" program "$at")" 'named|main'
	assert_matches "$(symbolize inode=$((inode + 1)) program "$at")" '^changed: .*another file.*\|\?$'
	touch -d 2001-01-01 program
	assert_matches "$(symbolize "inode=$inode" "time=$(date -d '1 hour ago' +%s%N)" program "$at")" \
		'^changed: .*modified since.*\|\?$'
	assert_equal "$(symbolize symfs=/ "$PWD/program" "$at")" 'named|main'
}

@test "what is missing, not ELF or not a file is said" {
	echo text >text
	mkfifo fifo
	assert_matches "$(names absent 1)" '^missing: .*No such file.*\|\?$'
	assert_matches "$(names text 1)" '^missing: text is not an ELF file'
	assert_matches "$(names fifo 1)" '^missing: fifo is not a regular file'
	assert_contains "$(names symfs=text text)" '--symfs: text is not a directory'
}

@test "--symfs stands in for the root" {
	mkdir -p root/opt
	build_program root/opt/program
	assert_equal "$(symbolize symfs=root "id=$(build_id root/opt/program)" /opt/program \
		"$(offset_of root/opt/program main)")" 'named|main'
}

@test "a deleted program is read through its process" {
	build_program program
	id=$(build_id program) at=$(offset_of program main) inode=$(stat -c %i program)
	./program wait >started 3>&- &
	child=$!
	wait_until test -s started
	now=$(date +%s%N)
	rm program
	assert_equal "$(symbolize "id=$id" pid=$child "$PWD/program (deleted)" "$at")" 'named|main'
	assert_equal "$(symbolize "inode=$inode" "time=$now" pid=$child "$PWD/program" "$at")" 'named|main'
}

@test "a deleted library is read through its process" {
	require_root
	build_program program
	build_program library -shared -fpic
	id=$(build_id library) at=$(offset_of library hidden)
	LD_PRELOAD=$PWD/library ./program wait >started 3>&- &
	child=$!
	wait_until test -s started
	rm library
	assert_equal "$(symbolize "id=$id" pid=$child "$PWD/library" "$at")" 'named|hidden'
}

@test "a program in another mount namespace" {
	unshare -rm true || skip "cannot make a mount namespace"
	mkdir inside outside
	build_program inside/program
	build_program outside/program -O0
	unshare -rm sh -c 'mount --bind inside outside && exec outside/program wait' >started 3>&- &
	child=$!
	wait_until test -s started
	assert_equal "$(symbolize "id=$(build_id inside/program)" pid=$child "$PWD/outside/program" \
		"$(offset_of inside/program hidden)")" 'named|hidden'
}

@test "damaged binaries are survived" {
	build_program program
	at=$(offset_of program marker)
	python3 - <<-'END'
		import random
		random.seed(1)
		whole = open("program", "rb").read()
		for n in range(40):
		    damaged = bytearray(whole[:random.randrange(len(whole))] if n < 5 else whole)
		    for _ in range(60):
		        damaged[random.randrange(len(damaged))] = random.choice([0, 1, 127, 255])
		    open(f"damaged{n}", "wb").write(damaged)
	END
	for file in damaged*; do
		run -0 "$TOOLS/symbolize" symfs=. show=source "/$file" "$at"
		assert_equal "${#lines[@]}" 2
	done
}
