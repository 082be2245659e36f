#!/usr/bin/env bats
# Real programs that run perf or read its files, with xperf in its place.

load ../cli/common
load ../cli/record
load peers

setup() {
	common_setup
	require_perf_events
	# shellcheck disable=SC2034  # for the teardown of record.bash
	BACKGROUND=()
	PATH+=${XPERF_PROGRAMS:+:$XPERF_PROGRAMS:$XPERF_PROGRAMS/samply/bin}
	for directory in /usr/lib/llvm-*/bin; do PATH+=:$directory; done
	REAL_PERF=$(type -P perf) || true
	stand_in_for_perf
}

require_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "the client is tried on x86-64 only"
}

@test "perf2bolt finds the program by its build-id, and gets each function's samples" {
	require_command perf2bolt
	require_x86
	gcc -O1 -Wl,-q,--build-id -o split "$ROOT/tests/workloads/split.c"
	perf record -q -e cycles:u -o perf.data ./split 300
	run -0 perf2bolt -nl -p perf.data -o split.fdata ./split
	assert_contains "$output" 'matched build-id and file name'
	for name in sixty thirty ten; do
		assert_equal "$(awk -v name="$name/1" '$2 == name { sum += $4 } END { print sum }' split.fdata)" \
			"$(samples_of sym "$name")"
	done
}

@test "llvm-profgen makes the same profile of branch records as through perf" {
	require_command llvm-profgen
	require_x86
	[[ $REAL_PERF ]] || skip "perf is not installed"
	clang -O1 -g -no-pie -o split "$ROOT/tests/workloads/split.c"
	# No PMU here may have branch records, so these are written: the inner loop of sixty(), three times.
	read -r from to < <(objdump -d --no-show-raw-insn --disassemble=sixty split |
		awk '$2 ~ /^j/ && !found++ { print "0x" substr($1, 1, length($1) - 1), "0x" $3 }')
	read -r offset start size < <(readelf -lW split | awk '$1 == "LOAD" && / R E / { print $2, $3, $6 }')
	"$TOOLS/mkrecording" perf.data <<-END
		event name=cycles:u type=0 fields=+branches branch_type=9
		machine host=1
		comm name=split exec=1
		mmap path=$PWD/split start=$start size=$size offset=$offset
		sample ip=$to branches=$from,$to,2,$from,$to,2,$from,$to,2 repeat=50
	END
	llvm-profgen --binary=split --perfdata=perf.data --format=text --output=ours.prof
	PATH=${REAL_PERF%/*}:$PATH llvm-profgen --binary=split --perfdata=perf.data --format=text --output=theirs.prof
	assert_matches "$(<ours.prof)" '^sixty:[1-9]'
	assert_equal "$(<ours.prof)" "$(<theirs.prof)"
}

@test "samply knows the program, the kernel and every sample" {
	require_command samply
	perf record -q -g -o perf.data dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none
	samply import --save-only -o profile.json perf.data
	assert_matches "$(jq -r .meta.product profile.json)" '^dd '
	assert_equal "$(jq -r '[.threads[].name] | join(" ")' profile.json)" 'perf-exec dd'
	assert_equal "$(jq '[.threads[].samples.length] | add' profile.json)" "$(reported '.events[0].samples')"
	(($(samples_of dso '[kernel.kallsyms]'))) || skip "this user may not sample the kernel"
	assert_contains "$(jq -r '.libs[].name' profile.json)" '[kernel.kallsyms]'
}

@test "hotspot's parser unwinds and names what hotspot's command line records" {
	require_command hotspot-perfparser
	perf record -q -o perf.data --call-graph dwarf --sample-cpu --event cycles:u --switch-events \
		-m 8M "$WORKLOADS/split" 200
	run -0 hotspot-perfparser --input perf.data --print-stats
	assert_contains "$output" "samples: $(reported '.events[0].samples')"$'\n'
	hotspot-perfparser --input perf.data --output parsed
	# Its strings come only with the frames that it has found.
	for name in sixty thirty main; do grep -qa "$name" parsed; done
}

# same_shares_in_speedscope [OPTION...]: each function's share with all that it calls, to 0.02 points.
same_shares_in_speedscope() {
	xperf report --trace-json trace.json "$@"
	node "$BATS_TEST_DIRNAME/speedscope.js" "$SPEEDSCOPE" trace.json >imported
	assert_equal "$(jq -c .warnings imported)" '[]'
	xperf report --folded --no-inline -g period "$@" >folded
	jq -e -R -n --slurpfile imported imported '
		[inputs | capture("^[^;]*;(?<stack>.*) (?<weight>[0-9]+)$") | .weight |= tonumber | .stack |= split(";")] as $lines |
		($lines | map(.weight) | add) as $all | $imported[0] as $theirs | ($theirs.own | add) as $their_all |
		[$lines[].stack[]] | unique | length > 3 and all(. as $name |
			([$lines[] | select(.stack | index([$name])).weight] | add) / $all - $theirs.total[$name] / $their_all | fabs < 0.0002)' folded
}

require_speedscope() {
	SPEEDSCOPE=${XPERF_PROGRAMS-}/speedscope/node_modules/speedscope
	[[ -d $SPEEDSCOPE ]] || skip "speedscope is missing; scripts/test fetches it with npm"
	require_command node
	require_perf_events
}

@test "speedscope's importer reads the trace, with the report's shares" {
	require_speedscope
	xperf record -q -g -e cpu-clock "$WORKLOADS/split" 500
	same_shares_in_speedscope
	xperf report --json --no-children -s sym | jq -e --slurpfile imported imported '
		$imported[0].own as $own | [.events[0].rows[] | select(.sym | IN("sixty", "thirty", "ten"))] |
		length == 3 and all(.overhead - 100 * $own[.sym] / ($own | add) | fabs < 0.02)'
	assert_matches "$(jq -r '.threads[]' imported)" '^split .*split'
}

@test "speedscope's importer finds the shares of --wall in a trace with waits" {
	require_speedscope
	require_root
	xperf record -q -g --off-cpu "$WORKLOADS/waiting" 3 2 100 2
	same_shares_in_speedscope --wall
	jq -e '.own["[sleeping]"] > 0 and (.threads | length > 1)' imported
}
