#!/usr/bin/env bats
# Libraries are loaded when they are first called.

load ../cli/common

needed() {
	LC_ALL=C readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'
}

setup() {
	common_setup
	[[ $(<"$BUILD/link-flags") == *on_demand* ]] || skip "this build does not load libraries on demand"
	[[ $(<"$BUILD/link-flags") != *-fsanitize* ]] || skip "a sanitizer has libraries of its own"
	require_perf_events
}

@test "xperf starts with libc alone, and a plain stat loads nothing more" {
	others=$(needed "$XPERF" | matching -vE '^(libc|ld-linux.*|libdl|libpthread)\.so')
	[[ -z $others ]] || fail "src/on_demand/functions.c lacks a function of $others, among:" \
		"$(nm -Du "$XPERF" | xargs)"
	LD_DEBUG=files "$XPERF" stat -e task-clock:u true 2>said
	assert_contains "$(<said)" file=libc.so
	assert_empty "$(matching 'dynamically loaded' said)"
}

@test "a flat profile is recorded and reported without the libraries for DWARF and zstd" {
	LD_DEBUG=files "$XPERF" record -q -e cpu-clock:u "$WORKLOADS/split" 50 2>said
	LD_DEBUG=files "$XPERF" report --stdio 2>>said >shown
	assert_contains "$(<shown)" sixty
	assert_equal "$(matching -oP 'file=\Klib(elf|dw|zstd)(?=.*dynamically loaded)' said | sort -u)" libelf
}

@test "a library that cannot be loaded is named, and stops only the commands that need it" {
	mkdir broken
	echo >broken/libelf.so.1
	LD_LIBRARY_PATH=broken run -0 xperf stat -e task-clock:u true
	LD_LIBRARY_PATH=broken run -125 xperf record -e cpu-clock:u true
	assert_matches "$output" 'cannot load a library: broken/libelf.so.1.*install the package that has that file'
	mv broken/libelf.so.1 broken/libz.so.1
	LD_LIBRARY_PATH=broken run -125 xperf record -e cpu-clock:u -o new.data true
	assert_contains "$output" 'cannot load a library: broken/libz.so.1'
	assert_lacks "$output" libelf
}

@test "a library is loaded even when counters have taken every descriptor" {
	local limit events=task-clock:u ran=0
	events+=$(printf ',page-faults:u%.0s' {1..8})
	for limit in {12..24}; do
		status=0
		output=$(ulimit -n "$limit" && "$XPERF" stat -r 2 -j -e "$events" true 2>&1) || status=$?
		assert_lacks "$output" 'cannot load'
		((status == 0 ? ++ran : status == 125))
	done
	assert_between "$ran" 1 12
}
