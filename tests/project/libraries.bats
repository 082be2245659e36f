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

@test "a flat profile is reported without the libraries for DWARF and zstd" {
	xperf record -q -e cpu-clock:u "$WORKLOADS/split" 50
	LD_DEBUG=files "$XPERF" report --stdio 2>said >shown
	assert_contains "$(<shown)" sixty
	assert_contains "$(<said)" file=libc.so
	assert_empty "$(matching -E 'file=lib(dw|zstd).*dynamically loaded' said)"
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

@test "doctor names each library that is missing, and record does before it starts anything" {
	local library count=0
	mkdir broken
	run -0 xperf doctor
	assert_matches "$output" 'libraries +yes'
	while read -r library; do
		echo >"broken/$library"
		output=$(LD_LIBRARY_PATH=broken xperf doctor 2>&1) || [[ $library == libcap.* ]]
		assert_contains "$output" "cannot load a library: broken/$library"
		if [[ $library != @(libjansson|libm|libncursesw).* ]]; then
			LD_LIBRARY_PATH=broken run -125 xperf record -z -e cpu-clock:u touch started
			assert_contains "$output" "broken/$library"
		fi
		rm "broken/$library"
		((++count))
	done < <(sed -n 's/^#define LIBRARY "\(.*\)"/\1/p' "$ROOT/src/on_demand/functions.c")
	assert_between "$count" 10 20
	assert_empty "$(find . -name started -o -name 'perf.data*' -o -name '.xperf-*')"
}

@test "record calls none of the libraries that it does not load first" {
	local options
	mkdir broken
	echo | tee broken/{libjansson.so.4,libm.so.6,libncursesw.so.6}
	for options in '-g -z' '--call-graph unwind' '-f /proc/uptime,field=1' '--switch-output=4K' '--overwrite'; do
		# shellcheck disable=SC2086
		LD_LIBRARY_PATH=broken run -0 "$XPERF" record -e cpu-clock:u $options "$WORKLOADS/split" 50
		assert_lacks "$output" 'cannot load'
	done
}

@test "a missing library leaves no temporary file, and spares an input that is named like one" {
	xperf record -q -e cpu-clock:u --no-symbols -o .xperf-input1 "$WORKLOADS/split" 10
	mkdir broken
	echo >broken/libelf.so.1
	LD_LIBRARY_PATH=broken run -1 xperf data convert -i .xperf-input1 --to-json out
	assert_contains "$output" broken/libelf.so.1
	assert_equal "$(echo .xperf-*)" .xperf-input1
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
