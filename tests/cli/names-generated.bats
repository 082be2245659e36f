# Generated code in any pages, in `top`, with its lines and instructions, and compiled many times.

load common
load names

remove_maps() {
	local process
	while read -r process _; do rm -f "/tmp/perf-$process.map"; done <pid
}

# for_each_backing COMMAND...: it is given each kind of pages that this machine can run.
for_each_backing() {
	local backing
	for backing in memfd private-memfd file deleted shared sysv zero huge heap bss data; do
		echo "$backing"
		# Huge pages must have been reserved.
		if [[ $backing == huge ]]; then
			"$WORKLOADS/jit_pages" huge >pid || continue
			remove_maps
		fi
		"$@" "$backing"
	done
}

assert_stored() {
	xperf record -q -e cpu-clock:u "$WORKLOADS/jit_pages" "$1" >pid
	remove_maps
	rm -f code.bin
	assert_between "$(share_of generated)" 80 100
}

assert_named_for_perf() {
	perf record -q -N --no-bpf-event -e cpu-clock:u "$WORKLOADS/jit_pages" "$1" >pid
	share=$(share_of generated)
	lines=$(xperf script -F ip,sym | grep -c ' generated$')
	remove_maps
	assert_between "$share" 80 100
	assert_between "$lines" 100 10000
}

@test "a map names code whatever backs its pages, and the names are stored" {
	for_each_backing assert_stored
}

@test "in perf's recordings too, a map names code whatever backs its pages" {
	require_perf
	for_each_backing assert_named_for_perf
}

@test "a child's code is named by its own map, and what it inherited by its parent's" {
	for stored in --no-symbols -q; do
		record "$stored" "$WORKLOADS/jit_pages" fork >pid
		[[ $stored == --no-symbols ]] || remove_maps
		inherited=$(share_of generated) own=$(share_of of_child)
		remove_maps
		assert_between "$inherited" 35 65
		assert_between "$own" 35 65
	done
}

@test "a map does not rename the code of an ELF file" {
	build_spinner spinner compiled -no-pie -Wl,--build-id=none
	# shellcheck disable=SC2016
	record sh -c 'echo $$; echo "0 ffffffff claimed" >/tmp/perf-$$.map; exec ./spinner 150' >pid
	share=$(share_of compiled)
	remove_maps
	assert_between "$share" 80 100
}

top_shows() {
	tail -n 12 frames | grep -q "% .* $1\$"
}

has_frames() {
	(($(grep -c '^# Frame' frames) >= $1))
}

@test "top follows a map as it appears, grows, is rewritten and is replaced" {
	mkfifo go
	# shellcheck disable=SC2016
	in_background sh -c 'exec "$0" idle <go >pid' "$WORKLOADS/jit_pages"
	workload=$PID
	exec 4>go
	wait_until test -s pid
	read -r process code <pid
	map=/tmp/perf-$process.map
	in_background "$XPERF" top -e cpu-clock:u -z -d 0.1 -E 1 --stdio -p "$process" >frames 2>notices 4>&-
	wait_until top_shows '0x[0-9a-f]*'
	echo "$code 40 appeared" >"$map"
	wait_until top_shows appeared
	echo "3000 10 unsampled"$'\n'"3000 10 reused" >>"$map"
	shown=$(grep -c '^# Frame' frames)
	wait_until has_frames $((shown + 3))
	assert_lacks "$(cat frames notices)" 'was replaced'
	echo "$code 40 appended" >>"$map"
	wait_until top_shows appended
	# In place and longer, with no moment at which the file is shorter.
	printf '%s\n' "$code 40 rewritten" "1000 10 padding" "2000 10 more_padding" 1<>"$map"
	wait_until top_shows rewritten
	echo "$code 40 same_size" 1<>"$map"
	wait_until top_shows same_size
	echo "$code 40 replaced" >"$map.new"
	mv "$map.new" "$map"
	wait_until top_shows replaced
	exec 4>&-
	finish "$workload"
	finish "$PID"
	remove_maps
	assert_contains "$(cat frames notices)" 'sampled code was replaced'
	[[ $(<notices) != *"generated code needs"* ]]
}

@test "top follows a jitdump that is written after it has begun" {
	require_command node
	cat >late.js <<-'END'
		const fs = require('fs');
		function spin(f) { for (let i = 0; i < 20; i++) f(1e5); }
		let f = function early(n) { let x = 0; while (n--) x = (x * 31 + n) | 0; return x; };
		setInterval(() => spin(f), 10);
		process.stdin.on('end', () => process.exit()).on('data', () => {
			f = function late(n) { let x = 1; while (n--) x = (x * 17 + n) | 0; return x; };
		});
		// node buffers its dump, and these push it out.
		let count = 0;
		setInterval(() => { for (let i = 0; i < 30; i++) eval(`(function f${'_'.repeat(9000)}${count++}() {})`)(); }, 50);
		fs.writeFileSync('pid', String(process.pid));
	END
	mkfifo go
	in_background sh -c 'exec node --perf-prof --interpreted-frames-native-stack late.js <go'
	workload=$PID
	exec 4>go
	wait_until test -s pid
	in_background "$XPERF" top -e cpu-clock:u -z -d 0.2 -E 20 --stdio -p "$(<pid)" >frames 4>&-
	wait_until grep -q 'JS:.early' frames
	echo >&4
	wait_until grep -q 'JS:.late' frames
	exec 4>&-
	finish "$workload"
	finish "$PID"
}

@test "a jitdump gives lines and instructions, and a map says how to get them" {
	record "$WORKLOADS/jit" map >pid
	remove_maps
	run -0 xperf annotate --stdio apart
	assert_contains "$output" "have the runtime write a jitdump"
	for clock in dump counter; do
		record "$WORKLOADS/jit" "$clock" >pid
		assert_between "$(share_where '.srcline | test("^apart.js:(7|300)$")' -s srcline)" 18 32
		run -0 xperf annotate --stdio apart
		assert_contains "$output" ret
		[[ $output != *"write a jitdump"* ]]
	done
	# Nothing tells which of the two functions at one address ran.
	assert_equal "$(share_where '.srcline | test("^(first|second).js")' -s srcline)" 0
}

@test "a jitdump's lines are those that libdw finds in the files of inject" {
	record "$WORKLOADS/jit" dump >pid
	xperf inject --jit -o injected.data
	lines() { xperf report --json -s srcline "$@" | jq -c '[.events[0].rows[] | select(.srcline | test("js:")) | [.srcline, .samples]] | sort'; }
	assert_contains "$(lines)" second.js
	assert_equal "$(lines)" "$(lines -i injected.data)"
}

@test "the compilations of one function are one row" {
	record "$WORKLOADS/jit" map >pid
	remove_maps
	assert_equal "$(xperf report --stdio -s sym | grep -c ' apart$')" 1
}

@test "node's tiers are told apart, and its jitdump gives lines and instructions" {
	require_command node
	cat >tiers.js <<-'END'
		function crunch(n, x) {
			for (let i = 0; i < n; i++) x = (x * 31 + i) % 1000003;
			return x;
		}
		require('fs').writeFileSync('pid', process.pid + '\n');
		for (const seed of [1, 0.5, '1'])
			for (const start = process.cpuUsage(); process.cpuUsage(start).user < 150000;) crunch(2e4, seed);
	END
	for flag in --perf-basic-prof --perf-prof; do
		record node "$flag" --interpreted-frames-native-stack tiers.js
		remove_maps
		xperf report --json -s sym | jq -r '.events[0].rows[].sym | select(test("crunch"))' >rows
		assert_contains "$(<rows)" '*crunch'
		assert_empty "$(sort rows | uniq -d)"
	done
	assert_between "$(share_where '.srcline == "tiers.js:2"' -s srcline)" 20 100
	# Also the compilations for which node has garbled the file's name.
	assert_equal "$(share_where '.srcline | contains("*crunch")' -s srcline)" 0
	run -0 xperf annotate --stdio "$(grep -m1 -F '*crunch' rows)"
	assert_contains "$output" 'x = (x * 31 + i)'
}
