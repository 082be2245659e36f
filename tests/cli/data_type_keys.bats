#!/usr/bin/env bats
# The sort keys `type` and `typeoff`, and which instruction each kind of sample is about.

load common
load symbols

CASES=$ROOT/tests/workloads/types
LOAD=0x2 STORE=0x4 NO_OPERATION=0x1

require_x86() {
	[[ $HOSTTYPE == x86_64 ]] || skip "it is not known where a timer's sample lands on $HOSTTYPE"
}

# build_cases [OPTION...]: sets ACCESS to the load of order->paid, and AFTER to the next instruction.
build_cases() {
	require_x86
	cc -O2 -g -fcf-protection=none -fPIC -shared "$@" "$CASES/cases.c" -o cases
	ACCESS=$((0x100000 + $(offset_of cases member)))
	AFTER=$((ACCESS + 4))
}

# recording EVENT_WORDS SAMPLE_WORDS...
recording() {
	{
		echo "event $1"
		echo "mmap path=$PWD/cases start=0x100000 size=0x10000"
		printf 'sample %s\n' "${@:2}"
	} | "$TOOLS/mkrecording" perf.data
}

# labels [KEY]: "SAMPLES LABEL" of each row. The notices go to the file `notices`.
labels() {
	xperf report --json -s "${1-typeoff}" 2>notices |
		jq -r --arg key "${1-typeoff}" '[.events[0].rows[] | "\(.samples) \(.[$key])"] | join("|")'
}

@test "a clock's or a cycle counter's sample is about the instruction before it" {
	build_cases
	for event in 'name=cpu-clock' 'name=cycles type=0' 'name=cpu_core/cycles/ type=4 config=0x3c'; do
		recording "$event" "ip=$AFTER repeat=2" "ip=$ACCESS"
		assert_equal "$(labels)" '2 struct order +0x8 (paid)|1 (no access)'
	done
	assert_equal "$(labels type)" '2 struct order|1 (no access)'
}

@test "a page fault is about its own instruction, unless it fetched that" {
	build_cases
	recording 'name=page-faults config=2 fields=+addr' "ip=$ACCESS addr=0x5008 repeat=2" "ip=$ACCESS addr=$ACCESS"
	assert_equal "$(labels)" '2 struct order +0x8 (paid)|1 (no access)'
}

@test "an exact sample of PEBS or IBS is about its own instruction" {
	build_cases
	recording 'name=mem-loads type=4 fields=+addr,data_src' "ip=$ACCESS exact=1 data_src=$LOAD repeat=2" \
		"ip=$AFTER exact=1 data_src=$LOAD"
	assert_equal "$(labels)" '2 struct order +0x8 (paid)|1 (stack operation)'
}

@test "a sample of mem-time is an access only if it has an operation" {
	build_cases
	recording 'name=mem-time config1=0x6d01 fields=+addr,data_src' "ip=$ACCESS data_src=$STORE repeat=2" \
		"ip=$ACCESS data_src=$NO_OPERATION"
	assert_equal "$(labels)" '2 struct order +0x8 (paid)|1 (no access)'
}

@test "an event that skids gets no type, and says so" {
	build_cases
	recording 'name=cache-misses type=0 config=3' "ip=$ACCESS" "ip=$AFTER"
	assert_equal "$(labels)" '2 (unknown)'
	provoke 'does not tell which instruction' 'xperf mem record' xperf report -s type
	require_perf_events
	xperf mem record -q "$WORKLOADS/split" 50
	remedied xperf report -s type
}

@test "on arm64 only exact samples get a type" {
	require_command clang
	require_command ld.lld
	clang --target=aarch64-linux-gnu -O2 -g -fuse-ld=lld -nostdlib -fPIC -shared "$CASES/cases.c" -o cases
	access=$((0x100000 + $(offset_of cases member)))
	recording 'name=cycles type=0' "ip=$access exact=1 repeat=2" "ip=$((access + 4))"
	assert_equal "$(labels)" '2 struct order +0x8 (paid)|1 (unknown)'
	assert_contains "$(<notices)" '33.3% of the samples have no data type'
}

@test "a binary without debug information is named, with the remedy" {
	build_cases -g0
	recording name=cpu-clock "ip=$AFTER"
	assert_equal "$(labels)" '1 (unknown)'
	provoke 'no debug information was found for' 'cases; build it with -g' xperf report -s type
	provoke 'no sample is at an access whose type' 'with -g' xperf annotate --data-type
	build_cases -g
	recording name=cpu-clock "ip=$AFTER"
	remedied xperf annotate --data-type
	assert_lacks "$(xperf report -s type 2>&1)" 'no debug information'
}

@test "a separate debug file gives the types of a stripped binary" {
	build_cases
	objcopy --only-keep-debug --compress-debug-sections cases cases.debug
	objcopy --strip-all --add-gnu-debuglink=cases.debug cases
	recording name=cpu-clock "ip=$AFTER"
	assert_equal "$(labels)" '1 struct order +0x8 (paid)'
}

@test "a kernel that was moved at boot gets the types of its vmlinux" {
	require_x86
	cc -O2 -g -fcf-protection=none -fno-pie -no-pie -Wl,--defsym=_text=_start "$CASES/cases.c" "$CASES/use.c" -o vmlinux
	moved() {
		printf '%#x' $(($(link_address vmlinux "$1") + 0xffffffff81000000))
	}
	printf '%s\n' 'event name=mem-loads type=4' "build_id path=[kernel.kallsyms] id=$(build_id vmlinux) kernel=1" \
		"mmap kernel=1 path=[kernel.kallsyms]_text start=$(moved _text) size=0x10000 offset=$(moved _text)" \
		"sample kernel=1 exact=1 ip=$(moved member) repeat=2" "sample kernel=1 exact=1 ip=$(moved global)" |
		"$TOOLS/mkrecording" perf.data
	assert_equal "$(xperf report --json -s typeoff --vmlinux vmlinux | jq -r '.events[0].rows[].typeoff' | xargs)" \
		'struct order +0x8 (paid) struct order +0x40 (customer)'
	assert_equal "$(labels)" '3 (unknown)'
	provoke "the kernel's vmlinux is not here" 'give --vmlinux' xperf report -s type
	remedied xperf report -s type --vmlinux vmlinux
}

@test "the quality line has the share of accesses with a type" {
	build_cases
	recording 'name=mem-loads type=4 fields=+data_src' "ip=$ACCESS exact=1 data_src=$LOAD repeat=6" \
		"ip=$AFTER exact=1 data_src=$LOAD" "ip=0x10 exact=1 data_src=$LOAD"
	run -0 xperf report --stdio -s type
	assert_contains "$output" '75.00% of accesses typed, 12.50% stack operations'
	assert_equal "$(xperf report --json -s type | jq -c '.quality | [.accesses, .typed]')" '[8,6]'
	assert_equal "$(xperf report --json | jq .quality.typed)" null
}

@test "mem-time has its own share with a type, whatever the page faults beside it" {
	build_cases
	printf '%s\n' 'event name=page-faults config=2 fields=+addr' 'event name=mem-time config1=0x6d01 fields=+addr,data_src' \
		"mmap path=$PWD/cases start=0x100000 size=0x10000" "sample event=0 ip=$ACCESS addr=0x5008 repeat=96" \
		"sample event=1 ip=$ACCESS data_src=$LOAD" "sample event=1 ip=0x10 data_src=$LOAD repeat=3" \
		"sample event=1 ip=$ACCESS data_src=$NO_OPERATION" | "$TOOLS/mkrecording" perf.data
	assert_matches "$(xperf mem report -s type)" '97.00% of accesses typed.*, 25.0% with a type'
	assert_equal "$(xperf mem report --json -s type | jq -c '.events[1].mem_time | [.accesses, .typed]')" '[4,1]'
	assert_lacks "$(xperf mem report)" 'with a type'
}

@test "callers count for the type that was accessed below them" {
	build_cases
	caller=$((0x100000 + $(offset_of cases nested) + 4))
	recording 'name=cpu-clock fields=+callchain' "ip=$AFTER callchain=user,$AFTER,$caller"
	assert_equal "$(xperf report --json --children -s sym,typeoff | jq -r '.events[0].rows[] | "\(.sym) \(.typeoff)"' | sort | xargs)" \
		'member struct order +0x8 (paid) nested struct order +0x8 (paid)'
}

@test "two types of one name are two rows, and one type in two units is one" {
	require_x86
	echo 'struct node { long a, b; }; long first(struct node *n) { return n->b; }' >first.c
	sed s/first/second/ first.c >second.c
	echo 'struct node { long b, c; }; long third(struct node *n) { return n->c; }' >third.c
	cc -O2 -g -fcf-protection=none -fPIC -shared first.c second.c third.c -o cases
	for name in first second third; do
		samples+=("ip=$((0x100000 + $(offset_of cases $name))) addr=8")
	done
	recording 'name=page-faults config=2 fields=+addr' "${samples[@]}"
	assert_equal "$(labels type)" '2 struct node|1 struct node'
}

@test "no predecessor is wrong in a program that is run step by step, stripped or not" {
	skip_if_refused "ptrace is not allowed" "$TOOLS/step_predecessors" 1 true
	for build in 'gcc -static-pie' 'gcc -s -static-pie' 'gcc -s -fno-pie -static' 'clang -s -static-pie'; do
		require_command "${build%% *}"
		$build -O2 "$CASES/jumps.c" -o jumps
		"$TOOLS/step_predecessors" 1000000 ./jumps >result
		assert_empty "$(matching wrong result)"
		read -r _ decoded known <result
		assert_between $((100 * known / decoded)) 50 95
	done
}

# walk_share PROGRAM FUNCTION KEY VALUE: the percentage of the function's time that has the value.
walk_share() {
	xperf mem record -e mem-time -o walk.data "$1" "$2" 0.25 2>/dev/null
	xperf mem report -i walk.data --json -s "sym,$3" 2>/dev/null |
		jq --arg name "$2" --arg key "$3" --arg value "$4" '[.events[0].rows[] | select(.sym == $name)] |
			100 * (map(select(.[$key] == $value).samples) | add // 0) / (map(.samples) | add)'
}

check_walks() {
	require_x86
	require_perf_events
	require_command "$1"
	"$1" -O2 -g "$ROOT/tests/workloads/data_walks.c" -o walks
	assert_between "$(walk_share ./walks list typeoff 'struct order +0x80 (next)')" 85 100
	assert_between "$(walk_share ./walks hash typeoff 'struct slot +0x8 (key)')" 85 100
	assert_between "$(walk_share ./walks strided typeoff 'struct particle +0x18 (mass)')" 85 100
	assert_between "$(walk_share ./walks store typeoff 'struct cell +0x40 (stamp)')" 85 100
	assert_between "$(walk_share ./walks arithmetic typeoff '(no access)')" 85 100
}

@test "the member that a loop waits for gets its time, built by gcc" {
	check_walks gcc
}

@test "the member that a loop waits for gets its time, built by clang" {
	check_walks clang
}
