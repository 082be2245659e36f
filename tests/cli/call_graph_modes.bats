#!/usr/bin/env bats
# Whole stacks without frame pointers, and the other sources of call chains.

load common
load record

# The distribution's rustc and python3 come first: others may need the user's home.
PATH=/usr/bin:$PATH

# share REGEX: the percentage of the samples in `stacks` whose stack matches.
share() {
	REGEX=$1 awk '{ all += $NF } $0 ~ ENVIRON["REGEX"] { found += $NF }
		END { print 100 * found / all }' stacks
}

# fold [OPTION...]: writes `stacks`, without those of start-up and exit.
fold() {
	xperf report --folded "$@" 2>notes | grep -Ev 'execve|;do_exit|;_dl_(start|init)' >stacks
}

# assert_whole_in_both_modes COMMON_STACK COMMAND...
assert_whole_in_both_modes() {
	local mode
	for mode in dwarf,32768 unwind; do
		xperf record -q -F 997 -e cpu-clock --call-graph "$mode" -o "${mode%,*}.data" "${@:2}"
		fold -i "${mode%,*}.data"
		assert_between "$(share '^[^;]*;_start;')" 99 100
		assert_between "$(share "$1")" 20 100
		assert_lacks "$(<notes)" stacks
	done
	assert_between $(($(stat -c %s dwarf.data) / $(stat -c %s unwind.data))) 20 1000
}

NESTED=';main;descend;descend;descend;.*qsort.*;compare;outer;inner '

@test "C without frame pointers has whole stacks, with inline frames" {
	assert_whole_in_both_modes "$NESTED" "$WORKLOADS/nested" 600
	xperf record -q -e cpu-clock -g "$WORKLOADS/nested" 100
	fold
	assert_equal "$(share "$NESTED")" 0
}

@test "C++ templates have whole stacks, with inline frames" {
	require_command g++
	g++ -std=c++17 -O2 -g -fomit-frame-pointer "$ROOT/tests/workloads/nested.cpp" -o nested
	assert_whole_in_both_modes ';main;Layer<4>::run.*;Layer<0>::run.*;(std::)?sort<.*;inner<int> ' ./nested
}

@test "Rust has whole stacks, with inline frames" {
	rustc --version || skip "rustc is not installed"
	rustc -O -g -Cforce-frame-pointers=no "$ROOT/tests/workloads/nested.rs" -o nested
	assert_whole_in_both_modes ';std::rt::lang_start.*;nested::repeat;.*nested::work;.*fold.*;nested::inner[; ]' ./nested
}

@test "python3 has whole stacks" {
	require_command python3
	cat >script.py <<-'END'
		import argparse, ast, inspect, json, re, time, zlib
		source = inspect.getsource(argparse)
		while time.process_time() < 1:
		    text = ast.unparse(ast.parse(source))
		    zlib.compress(json.dumps(re.findall(r"\w+", text)).encode())
	END
	assert_whole_in_both_modes ';Py_BytesMain;.*;_PyEval_EvalFrameDefault' python3 script.py
}

@test "perf reads the stacks of --call-graph unwind, and xperf those of perf's dwarf" {
	require_perf_call_graphs
	xperf record -q -F 997 -e cpu-clock:u --call-graph unwind "$WORKLOADS/nested" 200
	perf script -F ip,sym --no-inline 2>errors | awk 'NF { printf "%s;", $2; n++; next } n { print " 1"; n = 0 }' >stacks
	assert_empty "$(<errors)"
	assert_between "$(share '^compare;.*descend;descend;descend;main;.*_start; ')" 90 100

	perf record -q -N --no-bpf-event -F 997 -e cpu-clock:u --call-graph dwarf "$WORKLOADS/nested" 200
	fold
	assert_between "$(share "^nested;_start;.*$NESTED")" 90 100
}

@test "a thread's stacks pass the vdso and a signal frame, and both modes name them alike" {
	for mode in dwarf,32768 unwind; do
		xperf record -q -F 997 -e cpu-clock:u --call-graph "$mode" "$WORKLOADS/busy_handler"
		fold
		assert_between "$(share '\[cut\]')" 0 1
		assert_between "$(share ';keep_raising;.*(raise|gsignal).*;handler;.*clock_gettime')" 50 100
		grep -o ';keep_raising;.*;handler;' stacks | sort -u >"${mode%,*}"
	done
	assert_equal "$(<unwind)" "$(<dwarf)"
}

@test "a stack that is larger than its copy is marked as cut" {
	for mode in dwarf unwind; do
		run -0 xperf record -F 997 -e cpu-clock:u --call-graph "$mode,2048" "$WORKLOADS/nested" 100 50
		[[ $mode == dwarf ]] || assert_contains "$output" 'larger than the 2048 bytes'
		fold
		assert_between "$(share '^nested;\[cut\];descend;.*;inner ')" 90 100
		assert_contains "$(<notes)" 'copy more of the stack'
	done
}

@test "a stack as deep as the kernel's limit is whole, unless --max-stack cuts it" {
	for depth in 3 {114..123}; do
		xperf record -q -F 997 -e cpu-clock:u --call-graph unwind,65528 "$WORKLOADS/nested" 20 "$depth"
		fold
		assert_equal "$(share '\[cut\].*;inner ')" 0
	done
	fold --max-stack 4 --no-inline
	assert_between "$(share '^nested;\[cut\](;[^;]+)(;[^;]+)(;[^;]+);compare ')" 50 100
}

@test "stacks are cut where the binary has gone, unless they were unwound while recording" {
	cp "$WORKLOADS/nested" .
	xperf record -q -F 997 -e cpu-clock:u --call-graph dwarf -o dwarf.data ./nested 100
	xperf record -q -F 997 -e cpu-clock:u --call-graph unwind -o unwind.data ./nested 100
	rm nested
	fold -i dwarf.data
	assert_between "$(share '^nested;\[cut\];')" 90 100
	fold -i unwind.data
	assert_between "$(share '\[cut\]')" 0 10
}

@test "unwind works for one event, a group, a pipe and a running process" {
	xperf record -q -F 997 -e cpu-clock/call-graph=unwind/u "$WORKLOADS/nested" 100
	fold
	assert_between "$(share "$NESTED")" 90 100

	xperf record -q -F 997 -e cpu-clock:u --call-graph unwind -z -o - "$WORKLOADS/nested" 100 | fold -i -
	assert_between "$(share "$NESTED")" 90 100

	in_background "$WORKLOADS/nested" 60000
	wait_until has_used "$PID" 20
	xperf record -q -F 997 -e '{cpu-clock,task-clock}:Su' --call-graph unwind -t "$PID" \
		"$WORKLOADS/nested" 200
	fold
	assert_between "$(share "$NESTED")" 90 100
}

@test "the children of a shell are unwound with their own mappings" {
	# shellcheck disable=SC2016
	xperf record -q -F 997 -e cpu-clock:u --call-graph unwind \
		sh -c 'for i in 1 2 3 4 5 6 7 8 9 10; do "$0" 20 & done; wait' "$WORKLOADS/nested"
	fold --comms nested
	assert_between "$(share "^nested;_start;.*$NESTED")" 90 100
}

@test "the last stacks before a pause survive a kill" {
	mkfifo idle
	# shellcheck disable=SC2016
	in_background "$XPERF" record -q -c 1000000 -e task-clock:u --call-graph unwind \
		sh -c '"$0" 30; read -r _ <idle' "$WORKLOADS/nested"
	exec {idle}>idle
	wait_until has_samples 10
	kill -KILL "$PID"
	exec {idle}>&-
	fold
	assert_contains "$(<notes)" 'did not finish'
	assert_between "$(share "$NESTED")" 50 100
}

@test "stacks of another architecture are unwound by its registers" {
	# Frame records, as x29 leads through them. Then come x30, sp and pc.
	for arch in aarch64 riscv64; do
		"$TOOLS/mkrecording" perf.data <<-END
			event name=cycles fields=+callchain,regs,stack regs=0x1e0000000
			machine arch=$arch
			comm name=app
			mmap path=//anon start=0x1000 size=0x1000
			sample ip=0x1100 regs=0x8000,0x1204,0x8000,0x1100 stack=1080000000000000041200000000000000000000000000000413000000000000
		END
		xperf report --folded >"$arch" 2>/dev/null
	done
	assert_matches "$(<aarch64)" '^app;\[cut\](;[^;]+){3} 1$'
	assert_matches "$(<riscv64)" '^app;\[cut\];[^;]+ 1$'
}

# chains EVENT_WORDS < RECORDS: sets the output to the folded stacks.
chains() {
	{
		echo "event name=cycles $1"
		echo 'comm name=app'
		echo 'mmap path=/lib/a start=0x1000 size=0x100'
		echo 'mmap path=/lib/b start=0x2000 size=0x100'
		echo 'mmap path=/lib/c start=0x3000 size=0x100'
		echo 'ksymbol name=in_kernel address=0xffffffff81000000 size=0x100'
		cat
	} | "$TOOLS/mkrecording" perf.data
	output=$(xperf report --folded 2>notes | sort)
}

@test "LBR call stacks follow the kernel's chain, and a full one is cut" {
	chains 'fields=+callchain,branches branch_type=0x801' <<-END
		sample ip=0x3010 callchain=user,0x3010,0x999 branches=0x2010,0x3000,0,0x1010,0x2000,0
		sample ip=0xffffffff81000010 kernel=1 callchain=kernel,0xffffffff81000010,user,0x2010,0x999 branches=0x1010,0x2000,0
		sample ip=0x1010 callchain=user,0x1010 branches=$(printf '0x1010,0x1000,0,%.0s' {1..31})0x1010,0x1000,0
	END
	assert_equal "$output" "$(sort <<-END
		app;[a];[b];[c] 1
		app;[a];[b];in_kernel 1
		app;[cut]$(printf ';[a]%.0s' {1..33}) 1
	END
	)"
	run -1 xperf report -s symbol_from
	assert_contains "$output" 'do not hold their branches'
	provoke 'the hardware keeps few calls' '--call-graph unwind' xperf report --folded
	xperf record -q -e cpu-clock:u --call-graph unwind "$WORKLOADS/stack_ends" frames 40
	remedied xperf report --folded
}

@test "deferred user chains join their samples, before or after them" {
	local sample='sample ip=0xffffffff81000010 kernel=1 callchain=kernel,0xffffffff81000010,0xfffffffffffffd80'
	chains 'fields=+callchain defer=1' <<-END
		$sample,7 repeat=2
		$sample,9
		record type=22 words=7,1,0x3010,0x200000001,5000,0
		round
		round
		round
		round
		record type=22 words=7,2,0x2010,0x1010,0x100000001,20000,0
		record type=22 words=8,1,0x3010,0x100000001,30000,0
		record type=22 words=9,99,0x3010,0x100000001,30000,0
		round
		$sample,8
	END
	assert_equal "$output" $'app;[a];[b];in_kernel 2\napp;[c];in_kernel 1\napp;[cut];in_kernel 1'
}

@test "a precise sample of user code has no kernel frames as callers" {
	chains fields=+callchain <<<'sample ip=0x2010 callchain=kernel,0xffffffff81000010,user,0x2014,0x1010'
	assert_equal "$output" 'app;[a];[b] 1'
}

@test "a real LBR recording has the stacks that perf script shows" {
	require_corpus
	xperf report -f -i "$CORPUS/recordings/perfparser/vector_gcc-lbr-callstack.data" --folded 2>/dev/null |
		sed 's/\[vector[^]]*\]/v/g' >stacks
	assert_equal "$(grep -E '(;v)+ ' stacks | cut -d';' -f2- | sort)" $'v;v;v 1\nv;v;v;v 9\nv;v;v;v;v 7'
}
