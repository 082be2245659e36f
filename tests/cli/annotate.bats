#!/usr/bin/env bats
# xperf annotate, and the browser's key for it.
# shellcheck disable=SC2154  # run sets stderr

load common
load report
load symbols
load tmux

teardown() {
	terminal_teardown
	[[ -z ${BUSY-} ]] || kill -KILL "$BUSY" 2>/dev/null || true
}

# build [COMPILER_OPTION...]: app, whose function `work` has code on lines 3 to 5.
build() {
	[[ -e app.c ]] || cat >app.c <<-'END'
		volatile int cell;
		__attribute__((noinline)) void work(void) {
		cell = 1111;
		cell = 2222;
		cell = 3333;
		}
		int main(void) { work(); }
	END
	gcc -O1 -g -Wl,--build-id app.c -o app "$@"
}

# samples COUNT LINE: script for so many samples at the start of that line of app.c.
samples() {
	local address
	address=$(objdump --dwarf=decodedline app |
		awk -v line="$2" '$1 ~ /app.c$/ && $2 == line { print $3; exit }')
	echo "sample ip=$((0x10000000 + $(file_offset app "$address"))) repeat=$1 ${*:3}"
}

# With 1, 6 and 3 samples on the lines of `work`, 10 in main, and the lines of standard input.
record_app() {
	recording <<-EOF
		event name=cycles
		event name=faults
		comm name=app
		mmap path=$PWD/app start=0x10000000 size=0x100000 build_id=$(build_id app)
		$(samples 1 3)
		$(samples 6 4)
		$(samples 3 5)
		$(samples 10 7)
		${1-}
	EOF
}

# hot_lines [OPTION...]: LINE:SAMPLES of the first function, hottest first.
hot_lines() {
	xperf annotate --json "$@" | jq -r '[.functions[0].lines[] | "\(.line):\(.samples)"] | join(" ")'
}

require_x86() {
	[[ $(uname -m) == x86_64 ]] || skip "the styles are for x86"
}

@test "a known hot line comes first, though it was inlined, and the samples are the report's" {
	require_perf_events
	local hot
	hot=$(grep -n 'HOT' "$ROOT/tests/workloads/hot_line.c" | cut -d: -f1)
	xperf record -q -e cpu-clock:u "$WORKLOADS/hot_line"
	run -0 --separate-stderr xperf annotate --prefix "$ROOT" --prefix-strip "$(tr -cd / <<<"$ROOT" | wc -c)"
	assert_matches "${lines[0]}" '^# outer in hot_line '
	assert_matches "${lines[3]}" "^ +[0-9.]+%  hot_line.c:$hot  for .*HOT.*\[inner, inlined\]"
	assert_contains "${lines[4]}" WARM
	xperf annotate --json outer | jq '.functions[0]' >hot.json
	assert_between "$(jq '.lines[0].overhead' hot.json)" 70 98
	local samples
	samples=$(xperf report --json -s sym | jq '.events[0].rows[] | select(.sym == "outer").samples')
	assert_equal "$(jq -c '[.samples, ([.lines[].samples], [.instructions[].samples] | add)]' hot.json)" \
		"[$samples,$samples,$samples]"

	run -0 --separate-stderr xperf annotate inner
	assert_matches "${lines[0]}" '^# outer in '
	assert_contains "$stderr" 'inner was inlined'
}

@test "each instruction has the samples that perf gives it" {
	require_perf
	perf record -q -N -e cpu-clock:u "$WORKLOADS/hot_line"
	{ perf annotate --stdio -n outer 2>/dev/null || true; } |
		awk '$2 == ":" && $1 > 0 && $3 ~ /^[0-9a-f]+:$/ { print "0x" $3, $1 }' >expected
	[[ -s expected ]] || skip "this perf cannot annotate"
	assert_equal "$(xperf annotate --json outer |
		jq -r '.functions[0].instructions[] | select(.samples > 0) | "\(.address): \(.samples)"')" \
		"$(<expected)"
}

@test "addresses and bytes are objdump's, wherever the program is linked" {
	for flags in -pie -no-pie; do
		build "$flags"
		record_app
		assert_equal "$(hot_lines work)" "4:6 5:3 3:1"
		assert_equal "$(xperf annotate --json work | jq -r '.functions[0].instructions[].address')" \
			"$(objdump --no-show-raw-insn --disassemble=work app | sed -n 's/^ *\([0-9a-f]*\):\t.*/0x\1/p')"
		assert_matches "$(xperf annotate main)" '(call|bl) +0x[0-9a-f]+ <work>'
	done
	require_x86
	assert_matches "$(xperf annotate --asm-raw work)" '60.00% +[0-9a-f]+:  c7 05 .* ae 08 00 00  movl .*<cell>'
}

@test "percentages are of the function or the event, by period or by samples" {
	build
	record_app "$(samples 1 3 period=80)"
	first() {
		xperf annotate --json "$@" work | jq -r '.functions[0].lines[0] | "\(.line) \(.overhead | round)"'
	}
	assert_equal "$(first)" "3 90"
	assert_equal "$(first --percent-type global-period)" "3 81"
	assert_equal "$(first --percent-type local-hits)" "3 18"
	assert_equal "$(first --percent-type global-hits)" "3 10"
	assert_matches "$(xperf annotate -n --show-total-period work)" '90.00% +2 +81  app.c:3  cell = 1111;'
}

@test "events, filters and --percent-limit choose the functions" {
	build
	record_app "$(samples 5 5 event=1 && samples 5 3 cpu=1)"
	functions_of() {
		xperf annotate --json "$@" | jq -r '[.functions[] | "\(.event):\(.sym)"] | join(" ")'
	}
	assert_equal "$(functions_of)" "cycles:work cycles:main faults:work"
	assert_equal "$(functions_of --percent-limit 50)" "cycles:work faults:work"
	assert_equal "$(functions_of -s main)" "cycles:main"
	assert_equal "$(hot_lines --event faults)" "5:5"
	assert_equal "$(hot_lines -C 1)" "3:5"
}

@test "many functions share few runs of objdump, and each gets its own instructions" {
	for i in {1..70}; do
		echo "int f$i(void) { return $((1000 + i)); }"
	done >app.c
	echo 'int main(void) { }' >>app.c
	build
	recording <<-EOF
		event name=cycles
		mmap path=$PWD/app start=0x10000000 size=0x100000 build_id=$(build_id app)
		sample ip=$((0x10000000 + $(file_offset app "0x$(nm app | awk '$3 == "f1" { print $1 }')"))) repeat=2000 ip_step=1 ip_count=2000
	EOF
	printf '#!/bin/sh\necho run >>runs; exec objdump "$@"\n' >counting
	chmod +x counting
	xperf annotate -q --json --objdump ./counting |
		jq -r '.functions[] | "\(.sym) \([.instructions[].text] | join(" "))"' >listing
	for i in {1..70}; do
		assert_matches "$(grep "^f$i " listing)" "0x$(printf %x $((1000 + i)))"
	done
	assert_equal "$(wc -l <runs)" 2
}

@test "instructions need no objdump, and read as that has them" {
	require_x86
	build
	record_app
	mkdir empty
	for style in att intel; do
		assert_equal "$(PATH=$PWD/empty "$XPERF" annotate --json -M $style)" \
			"$(xperf annotate --json -M $style --objdump objdump)"
	done
}

# app, whose `work` has these instructions, with samples as in `record_work LABEL:COUNT...`.
build_work() {
	require_x86
	printf '%s\n' "__asm__(\".type work, @function; work: $1; .size work, . - work\");" \
		'int main(void) { }' >app.c
	build
}

# record_work EVENT LABEL:COUNT...
record_work() {
	local spot
	{
		echo "event $1"
		echo "mmap path=$PWD/app start=0x10000000 size=0x100000 build_id=$(build_id app)"
		for spot in "${@:2}"; do
			echo "sample ip=$((0x10000000 + $(offset_of app "${spot%%:*}"))) repeat=${spot#*:}"
		done
	} | recording
}

@test "jumps have arrows, and the browser follows them" {
	build_work 'js 2f; 1: nop; jo 1b; jp 2f; call work; 2: ret'
	record_work name=cycles work:1
	assert_equal "$(xperf annotate -q --no-source | sed -n 's/^.*:  \(....[a-z]*\).*/\1/p')" \
		$'/-- js\n|/> nop\n|\\- jo\n+-- jp\n|   call\n\\-> ret'
	assert_equal "$(xperf annotate -q --json | jq -c '.functions[0].instructions |
		[.[0].target == .[5].address, .[2].target == .[1].address, .[4].target]')" '[true,true,null]'
	terminal_setup
	build_work "js 1f; $(printf 'nop; %.0s' {1..100}) 1: ud2"
	record_work name=cycles work:1
	on_terminal "'$XPERF' annotate -q"
	expect 'js '
	press Enter
	expect 'ud2'
}

@test "a stall is marked at the instruction before its samples, where only one can be" {
	build_work 'idiv %ecx; after: js 1f; mov (%rdi), %eax; 1: joined: ret'
	stalls() {
		xperf annotate -q --json | jq -c '[.functions[0].instructions[].stall.samples]'
	}
	record_work name=cpu-clock after:6 joined:4
	assert_equal "$(stalls)" '[6,0,0,0]'
	assert_matches "$(xperf annotate -q)" 'idiv +%ecx +<- stall 60.00%'
	record_work 'name=page-faults config=2' after:6
	assert_equal "$(stalls)" '[0,0,0,0]'
}

@test "without instructions, the source lines are shown alone" {
	build
	record_app
	run -0 --separate-stderr xperf annotate --objdump ./missing work
	assert_matches "${lines[3]}" '60.00%  app.c:4  cell = 2222;'
	assert_matches "$output" 'Source.* 2  __attribute.*10.00% +3  cell = 1111;.*30.00% +5  cell = 3333;'
	assert_matches "$stderr" 'cannot run ./missing.*install binutils'

	printf '#!/bin/sh\necho banner; echo "no such architecture" >&2; exit 1\n' >broken
	chmod +x broken
	run -0 --separate-stderr hot_lines --objdump ./broken work
	assert_equal "$output" "4:6 5:3 3:1"
	assert_contains "$stderr" 'no such architecture'
}

@test "without debug information, or without the code, what is left is shown" {
	build
	record_app "$(functions generated && stack 2 0 | sed 's/callchain=[^ ]*//')"
	strip -g app
	run -0 --separate-stderr xperf annotate work
	assert_matches "$output" 'Instructions.*60.00%'
	assert_contains "$stderr" 'build it with -g'
	run -0 --separate-stderr xperf annotate generated
	assert_matches "$output" 'Addresses.*100.00% .* generated\+0x10'
	assert_contains "$stderr" 'no instructions for'
	assert_lacks "$(xperf annotate -q --skip-missing)" generated
}

@test "a relocated kernel is shown from its vmlinux" {
	local shift=$((0xffffffff81000000)) text
	build -no-pie -Wl,--defsym=_text=_start
	text=$(printf '0x%x' $(($(link_address app _text) + shift)))
	recording <<-EOF
		event name=cycles
		build_id path=[kernel.kallsyms] id=$(build_id app) kernel=1
		mmap path=[kernel.kallsyms]_text kernel=1 start=$text offset=$text size=0x100000
		sample kernel=1 ip=$(printf '0x%x' $(($(link_address app work) + shift)))
	EOF
	run -0 --separate-stderr xperf annotate -k app work
	assert_matches "$output" 'app.c:3  cell = 1111;.*Instructions.*100.00%  ffffffff81[0-9a-f]+:  [a-z]'
	assert_contains "$stderr" 'as in vmlinux'
}

@test "a binary that was rebuilt is never used" {
	build
	record_app
	sed -i 's/2222/4444/' app.c
	build
	run -1 --separate-stderr xperf annotate work
	assert_empty "$output"
	assert_matches "$stderr" "$PWD/app.*no function 'work' has samples"
}

@test "nor is it where the recording keeps the function's name" {
	require_perf_events
	cp "$WORKLOADS/hot_line" app
	xperf record -q -e cpu-clock:u ./app
	rm app
	gcc -O0 -g -Wl,--build-id "$ROOT/tests/workloads/hot_line.c" -o app
	run -0 --separate-stderr xperf annotate --json outer
	assert_equal "$(jq -c '.functions[0] | [.samples > 0, .lines, ([.instructions[].text] | unique)]' <<<"$output")" \
		'[true,[],[null]]'
	assert_matches "$stderr" "no instructions for app: .*app"
}

@test "a source file that is newer, missing or elsewhere is said to be" {
	build
	record_app
	touch -d '1 hour' app.c
	run -0 --separate-stderr xperf annotate work
	assert_contains "${lines[3]}" 'app.c:4 (file is newer)'
	assert_contains "$stderr" 'is newer than app'

	mkdir moved
	cp app.c moved
	rm app.c
	mkfifo app.c
	run -0 --separate-stderr xperf annotate work
	assert_matches "${lines[3]}" '60.00%  app.c:4$'
	assert_contains "$stderr" 'no source text'
	assert_contains "$(xperf annotate -qP --prefix moved --prefix-strip 99 work)" 'moved/app.c:4'
}

@test "a relative directory of compilation is followed once" {
	build
	mkdir sub
	cp app.c sub
	for version in 4 5; do
		build "-gdwarf-$version" "-fdebug-prefix-map=$PWD=sub"
		record_app
		assert_contains "$(xperf annotate -P work)" ' sub/app.c:4  cell = 2222;'
	done
}

@test "source text stays text" {
	build
	sed -i '4s|$| /* \x1b[2J \xff " */|' app.c
	build
	record_app
	assert_contains "$(xperf annotate work)" '/* \x1b[2J \xff " */'
	assert_equal "$(xperf annotate --json work | jq -r '.functions[0].lines[0].text')" \
		$'cell = 2222; /* \e[2J \\xff " */'
}

@test "bad arguments are refused with a remedy" {
	build
	record_app
	run -1 xperf annotate wrok
	assert_contains "$output" "did you mean 'work'?"
	run -1 xperf annotate perf.data
	assert_contains "$output" 'with -i'
	run -1 xperf annotate -M ipc
	assert_contains "$output" 'intel or att'
	run -1 xperf annotate --percent-type all
	assert_contains "$output" 'local-period'
}

@test "-M chooses the syntax, in the browser too" {
	require_x86
	terminal_setup
	build
	record_app
	assert_contains "$(xperf annotate -M intel work)" 'DWORD PTR'
	assert_contains "$(xperf annotate -M att work)" 'movl'
	on_terminal "'$XPERF' report -M intel -S work"
	expect '\? keys'
	press a
	expect 'DWORD PTR'
}

@test "a in the browser opens the row's function at its hottest instruction" {
	terminal_setup
	{
		printf 'volatile int cell;\n__attribute__((noinline)) void work(void) {\n'
		seq -f 'cell = %g;' 3 100
		printf '}\nint main(void) { work(); }\n'
	} >app.c
	build
	record_app "$(samples 40 90 && samples 2 102)"
	on_terminal "'$XPERF' report"
	expect 'work.*main'
	press a
	expect "^work in app .*60 samples.*app.c:90  cell = 90;.[^%]*66.67%.*hot spot 1/5"
	press Tab Home
	expect 'Hottest lines. +66.67%  app.c:90.*hot spot 2/5'
	press s
	expect '66.67% +90  cell = 90;'
	press q Down m
	expect 'Annotate main'
	press End Enter
	expect '^main in app .*2 samples'
	press q q
	expect 'ended with 0'
}

@test "on a terminal, annotate offers the functions as a list" {
	terminal_setup
	build
	record_app
	on_terminal "'$XPERF' annotate"
	expect 'Functions.*main in app.*work in app'
	press Down Enter
	expect 'Hottest lines. +60.00%  app.c:4'
	press q q
	expect 'ended with 0'
}

@test "a binary that is overwritten while the browser is open is not used" {
	terminal_setup
	build -O0
	mv app other
	build
	record_app
	on_terminal "'$XPERF' report -S work"
	expect '\? keys'
	cat other >app
	press a
	expect '^work in app.*Addresses.*60.00%.* work\+0x'
	press n
	expect 'overwritten'
	: >app
	press q q a
	expect '^work in app.*Addresses'
}

samples_on_screen() {
	screen | sed -n '1s/.*: \([0-9]*\) samples.*/\1/p'
}

has_other_count() {
	[[ $(samples_on_screen) != "$1" ]]
}

@test "a in top follows the frames, in the syntax of -M" {
	require_perf_events
	require_x86
	terminal_setup
	"$WORKLOADS/split" 20000 3>&- &
	BUSY=$!
	disown
	on_terminal "'$XPERF' top -e cpu-clock:u -p $BUSY -d 0.1 -z -M intel --symbols sixty"
	expect '[0-9]%'
	press a
	expect '^sixty in split.*Hottest lines.* r[a-d]x,'
	wait_until has_other_count "$(samples_on_screen)"
	kill -STOP "$BUSY"
	expect '^sixty in split .*: 0 samples'
	press q q
	expect 'ended with 0'
}

@test "no control character in the name of a function, source or binary reaches the terminal" {
	local name=$'\e[2J\a' options
	build
	sed -i "1i #line 1 \"s$name/app.c\"" app.c
	build
	objcopy --redefine-sym "work=work$name" app
	cp app "app$name"
	record_app "mmap path=\"$PWD/app\\x1b[2J\" start=0x10000000 size=0x100000 build_id=$(build_id app)
		$(samples 5 4)"
	for options in --stdio '--stdio --full-paths --asm-raw' --json; do
		# shellcheck disable=SC2086
		xperf annotate $options >shown 2>&1
		assert_name_is_escaped "$options"
		grep -q 'work.*2J' shown
	done
}
