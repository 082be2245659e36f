# Names for generated code.

load common
load names

assert_exact() {
	assert_between "$(share_of first)" 18 32
	assert_between "$(share_of second)" 42 58
	assert_between "$(share_of apart)" 18 32
}

assert_ambiguous() {
	assert_between "$(share_of '[ambiguous] first | second' "$@")" 65 82
	assert_between "$(share_of apart "$@")" 18 32
	assert_equal "$(share_of second "$@")" 0
}

@test "a jitdump names a reused address by its time, and is stored" {
	record "$WORKLOADS/jit" dump >pid
	rm jit-*.dump
	assert_exact
	assert_between "$(samples_of dso "[JIT] tid $(<pid)")" 100 10000
}

@test "without stored symbols the jitdump is read in place, and its absence is said" {
	record --no-symbols "$WORKLOADS/jit" dump >pid
	assert_exact
	truncate -s -30 jit-*.dump
	assert_between "$(share_of second)" 42 58
	rm jit-*.dump
	run -0 xperf report
	assert_contains "$output" "cannot open $PWD/jit-"
}

@test "perf's recordings need no inject step, and a jitdump on another clock is not trusted" {
	require_perf
	perf record -q -N -e cpu-clock -k monotonic "$WORKLOADS/jit" dump >pid
	assert_exact
	perf record -q -N -e cpu-clock "$WORKLOADS/jit" dump >pid
	assert_ambiguous
	assert_contains "$(xperf report 2>&1)" "record with -k monotonic"
}

@test "a jitdump that goes by the processor's counter is ambiguous" {
	record "$WORKLOADS/jit" counter >pid
	assert_ambiguous
	rm jit-*.dump
	assert_ambiguous
}

@test "a perf map is stored, and a reused address is said to be ambiguous" {
	record "$WORKLOADS/jit" map >pid
	rm "/tmp/perf-$(<pid).map"
	assert_ambiguous
}

@test "a perf map must be a recent regular file of a known owner" {
	record --no-symbols "$WORKLOADS/jit" map >pid
	map=/tmp/perf-$(<pid).map
	assert_ambiguous
	# As a person might save it.
	printf '\xef\xbb\xbf%s' "$(tac "$map" | sed 's/^0x//; s/$/\r/; 2a not a line')" >saved
	cat saved >"$map"
	assert_ambiguous
	if ((EUID == 0)); then
		chown 65534 "$map"
		assert_contains "$(xperf report 2>&1)" "belongs to another user"
		assert_equal "$(share_of apart)" 0
		assert_ambiguous --symfs /
		chown 0 "$map"
	fi
	touch -d '1 hour ago' "$map"
	assert_contains "$(xperf report 2>&1)" "is older than the code"
	ln -sf "$PWD/saved" "$map"
	assert_contains "$(xperf report 2>&1)" "is not a regular file"
	rm "$map"
	assert_contains "$(xperf report 2>&1)" "generated code needs $map"
}

@test "a perf map in a container that has gone" {
	require_namespaces
	mkfifo go
	cp "$WORKLOADS/jit" .
	in_background "$XPERF" record -q -e cpu-clock unshare --mount --pid --fork sh -c \
		'mount -t tmpfs none /tmp && exec ./jit map wait <go >/dev/null' >/dev/null
	exec 4>go
	wait_until grep -qa apart perf.data
	exec 4>&-
	finish "$PID"
	assert_ambiguous
}

@test "node's functions, from its perf map and from its jitdump" {
	require_command node
	cat >busy.js <<-'END'
		function crunch(n) { let x = 0; for (let i = 0; i < n; i++) x = (x * 31 + i) | 0; return x; }
		require('fs').writeFileSync('pid', String(process.pid));
		for (const start = process.cpuUsage(); process.cpuUsage(start).user < 300000;) crunch(1e6);
	END
	for flag in --perf-prof --perf-basic-prof; do
		record node "$flag" busy.js
		rm -f jit-*.dump "/tmp/perf-$(<pid).map"
		assert_between "$(share_where '.sym | test("crunch.*busy.js")')" 40 100
	done
}

@test "damaged jitdumps are survived" {
	record --no-symbols -F 200 "$WORKLOADS/jit" dump >pid
	dump=jit-$(<pid).dump
	cp "$dump" whole
	for ((at = 0; at < $(stat -c %s whole); at += 4)); do
		cat whole >"$dump"
		printf '\377\377\377\377' | dd of="$dump" bs=1 seek="$at" conv=notrunc status=none
		xperf report -s sym --kallsyms <(echo '1000 T _text') >/dev/null 2>>notices
	done
	assert_contains "$(<notices)" "$dump is damaged"
}
