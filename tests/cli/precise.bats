#!/usr/bin/env bats
# Samples of PEBS and IBS, whose address is older than their call chain.

load common
load report
load mem
load symbols

# sampled_in FUNCTION_INDEX CHAIN_INDEX...: the chain's first address is a later one.
sampled_in() {
	local index chain=kernel
	for index in "${@:2}"; do chain+=,$(printf '0x%x' $(($(at "$index") + 8))); done
	echo "sample kernel=1 ip=$(at "$1") callchain=$chain"
}

folded() {
	xperf report --folded 2>/dev/null | sort | paste -s -d ' '
}

@test "a precise sample keeps its own callers, and never gets another function's" {
	recording <<-EOF
		event name=ibs_op// type=11 fields=+callchain
		comm name=app
		$(functions main parse scan emit copy)
		$(sampled_in 2 2 1 0)
		$(sampled_in 3 4 3 0)
		$(sampled_in 4 1 0)
	EOF
	assert_equal "$(folded)" "app;[cut];copy 1 app;main;emit 1 app;main;parse;scan 1"
	run -0 xperf script
	assert_contains "$output" "precise sample had returned"
}

@test "the code tells a precise sample's callers where the chain lacks its function" {
	cat >app.c <<-'END'
		#define MARK(name) __asm__ volatile(#name ": nop")
		__attribute__((noipa)) void leaf(void) { MARK(in_leaf); }
		__attribute__((noipa)) void scan(void) { MARK(in_scan); leaf(); MARK(scanned); }
		__attribute__((noipa)) void emit(void) { MARK(in_emit); }
		__attribute__((noipa)) void parse(void) {
			scan(); MARK(after_scan); MARK(later);
			emit(); MARK(after_emit);
		}
		int main(void) { parse(); MARK(after_parse); }
	END
	gcc -O1 -Wl,--build-id app.c -o app
	mark() { echo $((0x10000000 + $(offset_of app "$1"))); }
	# stack_of SAMPLED CHAIN_START RETURN_ADDRESS...
	stack_of() {
		local name chain=user
		for name in "${@:2}"; do chain+=,$(mark "$name"); done
		recording <<-EOF
			event name=ibs_op// type=11 fields=+callchain
			comm name=app
			mmap path=$PWD/app start=0x10000000 size=0x100000 build_id=$(build_id app)
			sample ip=$(mark "$1") callchain=$chain
		EOF
		folded
	}
	assert_equal "$(stack_of in_scan later after_parse)" "app;main;parse;scan 1"
	assert_equal "$(xperf report --folded --max-stack 2 2>/dev/null)" "app;[cut];parse;scan 1"
	assert_equal "$(stack_of in_scan in_leaf after_scan after_parse)" "app;main;parse;scan 1"
	# Another function was called last, or stands between.
	assert_equal "$(stack_of in_scan after_emit after_parse)" "app;[cut];scan 1"
	assert_equal "$(stack_of in_scan in_emit after_emit after_parse)" "app;[cut];scan 1"
	assert_equal "$(stack_of in_leaf later after_parse)" "app;[cut];leaf 1"
}

@test "a precise sample of the kernel is not shown under the program that it returned to" {
	recording <<-EOF
		event name=ibs_op// type=11 fields=+callchain
		comm name=app
		mmap path=/missing start=0x10000 size=0x10000
		$(functions copy)
		sample kernel=1 ip=$(at 0) callchain=user,0x10100,0x10200
	EOF
	assert_equal "$(folded)" "app;[cut];copy 1"
}

@test "without symbols, a chain that starts far from the precise address is cut" {
	recording <<-EOF
		event name=ibs_op// type=11 fields=+callchain
		comm name=app
		mmap path=/missing start=0x10000 size=0x10000
		sample ip=0x10100 callchain=user,0x10108,0x1f000
		sample ip=0x10200 callchain=user,0x18000,0x1f000
	EOF
	assert_equal "$(xperf report --folded 2>/dev/null | grep -c '\[cut\]')" 1
	assert_equal "$(xperf report --folded 2>/dev/null | wc -l)" 2
}

@test "a hit in the local L3 of Zen 2 and 3 is not remote" {
	{
		memory_event
		access 0 'load hit old-L3 old-remote-cache any-cache same-node hitm' addr=0x5000
		access 0 'load hit old-L3 old-remote-cache hitm' addr=0x5000
	} | recording
	assert_equal "$(xperf c2c report --json | jq -c '.lines[] | [.local_hitm, .remote_hitm]')" '[2,0]'
}
