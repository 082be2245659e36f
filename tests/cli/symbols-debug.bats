#!/usr/bin/env bats
# Debug information in its many forms and places.
# shellcheck disable=SC2154,SC2030,SC2031  # build_stripped sets id and marker

load common
load symbols

setup() {
	common_setup
	require_command gcc
}

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

# assert_fully_named [NAME=VALUE...] FILE
assert_fully_named() {
	assert_equal "$(names "$@" "$marker")" 'named|hidden'
	assert_equal "$(names show=source "$@" "$marker")" "named|$MARKER_FRAMES"
}

@test "a debug file by build-id" {
	build_stripped
	assert_matches "$(names program "$marker")" '^stripped: .*\|\?$'
	install -D program.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	mv program root
	assert_fully_named symfs=root /program
}

@test "a debug file by link, checked by build-id or else by checksum" {
	for option in --build-id --build-id=none; do
		build_stripped "-Wl,$option"
		objcopy --add-gnu-debuglink=program.debug program
		assert_fully_named program
		install -D program.debug .debug/program.debug
		build_program program.debug -O0 "-Wl,$option"
		assert_fully_named program
		rm -r .debug
		assert_matches "$(names program "$marker")" '^stripped: .*\|\?$'
	done
}

@test "a debug file for a binary that kept its symbols" {
	build_program program
	marker=$(offset_of program marker)
	objcopy --only-keep-debug program program.debug
	objcopy --strip-debug --add-gnu-debuglink=program.debug program
	assert_fully_named program
}

@test "perf's cache stands in for a binary that is gone" {
	build_stripped
	install -D program ".debug/.build-id/${id:0:2}/${id:2}/elf"
	install -D program.debug ".debug/.build-id/${id:0:2}/${id:2}/debug"
	assert_fully_named "id=$id" /gone/program
}

@test "debuginfod supplies the binary and its debug file" {
	[[ $(/sbin/ldconfig -p) == *libdebuginfod.so.1* ]] || skip "libdebuginfod is not installed"
	build_stripped
	install -D program "served/buildid/$id/executable"
	install -D program.debug "served/buildid/$id/debuginfo"
	# The protocol is plain files by path, and debuginfod itself cannot keep to loopback.
	python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >log 2>&1 3>&- &
	server=$!
	wait_until grep -q port log
	assert_matches "$(names "id=$id" /gone/program "$marker")" '^missing: '
	DEBUGINFOD_URLS=http://127.0.0.1:$(sed -n 's/.* port \([0-9]*\).*/\1/p' log)
	export DEBUGINFOD_URLS no_proxy=127.0.0.1
	assert_fully_named "id=$id" /gone/program
}

@test "compressed sections, DWARF 4 and split DWARF" {
	for options in -gz=zlib -Wl,--compress-debug-sections=zlib-gnu -gdwarf-4 -gsplit-dwarf '-gsplit-dwarf -gdwarf-4'; do
		# shellcheck disable=SC2086
		build_program program $options
		marker=$(offset_of program marker)
		assert_fully_named program
	done
}

@test "large compressed sections are inflated alike by any number of threads" {
	seq 30000 | sed 's/.*/struct s& { int m&; } v&;/' >types.c
	build_program program -gz=zlib types.c
	marker=$(offset_of program marker)
	XPERF_THREADS=1 assert_fully_named program
	XPERF_THREADS=4 assert_fully_named program
}

@test "a damaged compressed section takes only its own part away" {
	local section offset
	for section in line:'leaf@?:0 middle@?:7 hidden@?:9' info:'?'; do
		build_program program -gz=zlib
		offset=$(objdump -h program | awk -v name=".debug_${section%%:*}" '$2 == name { print $6 }')
		printf '%020d' 0 | dd of=program bs=1 seek=$((0x$offset + 26)) conv=notrunc status=none
		assert_equal "$(names show=source program "$(offset_of program marker)")" "named|${section#*:}"
	done
}

@test "split DWARF without its .dwo file still gives the line" {
	build_program program -gsplit-dwarf
	rm ./*.dwo
	assert_equal "$(names show=source program "$(offset_of program marker)")" 'named|?@program.c:5'
}

@test "clang's DWARF, which has no address index" {
	require_command clang
	COMPILER=clang build_program program
	marker=$(offset_of program marker)
	assert_fully_named program
}

@test "MiniDebugInfo" {
	require_command xz
	build_stripped
	objcopy --strip-all --keep-symbol=hidden program.debug mini
	xz mini
	objcopy --add-section .gnu_debugdata=mini.xz program
	assert_equal "$(names program "$marker")" 'named|hidden'
}

@test "dwz's shared file is used only if it is the right one" {
	require_command dwz
	build_program program
	marker=$(offset_of program marker)
	cp program twin
	dwz -m shared.debug program twin
	assert_fully_named program
	build_program shared.debug -O0
	assert_matches "$(names show=source program "$marker")" '^named\|\?@[^ ]*:5$'
}
