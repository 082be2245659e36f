# xperf buildid-list and xperf archive.

load common
load names
load symbols

@test "buildid-list lists what was mapped, or only what was hit" {
	build_spinner program busy
	echo 'int idle(void) { return 0; }' | gcc -shared -nostdlib -x c - -Wl,--build-id -o libidle.so
	record env LD_PRELOAD="$PWD/libidle.so" ./program 30
	run -0 xperf buildid-list
	assert_contains "$output" "$(build_id program) $PWD/program"
	assert_contains "$output" "$(build_id libidle.so) $PWD/libidle.so"
	assert_empty "$(sort <<<"$output" | uniq -d)"
	run -0 xperf buildid-list -H
	assert_contains "$output" "$PWD/program"
	assert_lacks "$output" libidle
	assert_equal "$(xperf buildid-list -i program)" "$(build_id program)"
	run -1 xperf buildid-list -i spinner.c
}

@test "buildid-list agrees with perf on its recording, and on the kernel" {
	require_perf
	perf record -q -N -e cpu-clock:u "$WORKLOADS/split" 30
	assert_contains "$(xperf buildid-list -H)" "$(perf buildid-list | grep /split)"
	assert_equal "$(xperf buildid-list -k)" "$(perf buildid-list -k)"
}

@test "an archive brings lines and inline frames back" {
	require_command bzip2
	mkdir 'with space'
	cd 'with space'
	build_spinner program busy
	objcopy --only-keep-debug program program.debug
	objcopy --strip-all --add-gnu-debuglink=program.debug program
	record -g --all-user ./program 50
	xperf archive
	rm program program.debug
	assert_lacks "$(xperf report --folded)" inlined
	mkdir ~/.debug
	tar -xf perf.data.tar.bz2 -C ~/.debug
	assert_contains "$(xperf report --folded)" "busy;inlined"
	assert_contains "$(xperf report -s srcline)" spinner.c:4
}

@test "archive says what it leaves out, and fails without a recording" {
	require_command bzip2
	build_spinner program busy -static
	record --all-user ./program 30
	build_spinner program rebuilt -static
	run -1 xperf archive
	assert_contains "$output" "left out: $PWD/program is not what was recorded"
	run -1 xperf archive absent.data
	assert_contains "$output" absent.data
	assert_equal "$(echo ./*.bz2*)" './*.bz2*'
}

@test "archive --all holds the recording too, under the names that perf gives them" {
	require_command bzip2
	build_spinner program busy
	record -o other.data ./program 30
	xperf archive --all other.data
	mkdir elsewhere
	tar -xf perf.all-*.tar.bz2 -C elsewhere
	cmp other.data elsewhere/perf.data
	id=$(build_id program)
	assert_contains "$(tar -tf elsewhere/perf.symbols.tar.bz2)" ".build-id/${id:0:2}/${id:2}/elf"
}

@test "perf finds the build-ids in the header, but none for a path that had two" {
	require_perf
	build_spinner steady busy
	build_spinner program first
	build_spinner rebuilt second
	record sh -c './steady 30; ./program 30; mv rebuilt program; ./program 30'
	run -0 perf buildid-list
	assert_contains "$output" "$(build_id steady) $PWD/steady"
	assert_lacks "$output" "$PWD/program"
}
