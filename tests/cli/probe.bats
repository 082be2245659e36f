#!/usr/bin/env bats
# xperf probe, and probes that -e defines for one run. tests/guest/probe.sh has more of the kernel's.
# shellcheck disable=SC2016,SC2030,SC2031  # the dollars are the kernel's and jq's; each test has its GROUP

load common
load probe

SOURCES=$ROOT/tests/workloads/probed_programs

setup() {
	common_setup
	require_uprobes
}

teardown() {
	probe_teardown
}

# build_points COMPILER FLAG...
build_points() {
	"$@" -D_GNU_SOURCE -g -pthread -w "$ROOT/tests/workloads/probe_points.c" -o built
}

# `shop N [FIFO]` prints how many of its N orders saw the semaphore raised.
build_shop() {
	cc -E -include sys/sdt.h -xc /dev/null &>/dev/null || skip "sys/sdt.h is not installed"
	mkdir lib
	cc "${1--O2}" -shared -fPIC "$SOURCES/markers.c" -o lib/libshop.so.1 -Wl,-soname,libshop.so.1
	cc -w -xc - -xnone lib/libshop.so.1 -Wl,-rpath,'$ORIGIN/lib' -o shop <<-'END'
		#include <fcntl.h>
		#include <stdio.h>
		#include <stdlib.h>
		int shop_run(int count);
		int main(int argc, char **argv)
		{
			if (argc > 2)
				open(argv[2], O_RDONLY);
			printf("%d\n", shop_run(atoi(argv[1])));
		}
	END
}

build_go() {
	require_command go
	GOCACHE=$GO_CACHE go build -o growing "$SOURCES/growing.go"
}

@test "an event is added, listed, recorded by both tools and removed" {
	run -0 xperf probe -x points --add "$GROUP:sent=ship discount"
	assert_matches "$output" "Added new event:.*$GROUP:sent +\\(on ship in $PWD/points with discount\\)"
	assert_matches "$(xperf probe -l "$GROUP:*")" "^  $GROUP:sent +\\(on ship in $PWD/points with discount\\)$"
	assert_contains "$(xperf list tracepoint)" "$GROUP:sent"
	xperf record -q -e "$GROUP:sent" ./points values
	assert_equal "$(xperf script | grep -o 'discount=.*' | xargs)" 'discount=-1 discount=-2 discount=-3'
	if command -v perf >/dev/null; then
		assert_equal "$(perf script | grep -c 'discount=-')" 3
		assert_contains "$(perf probe -l "$GROUP:*")" "(on ship"
	fi
	run -0 xperf probe -d "$GROUP:sent"
	assert_equal "$output" "Removed event: $GROUP:sent"
	assert_empty "$(defined "$GROUP")"
	run -1 xperf probe -d "$GROUP:sent"
	assert_contains "$output" "no probe event matches"
}

@test "events get perf's names and places" {
	require_perf
	for point in ship ship%return "$(xperf probe -x points -V ship:5 | grep -o 'ship+[0-9]*')" 'ship note:string'; do
		assert_equal "$(xperf probe -x points -D "$point")" "$(perf probe -x ./points -D "$point")"
	done
	assert_matches "$(xperf probe -x points -D ship:5)" '^p:probe_points/ship_L5 '
	assert_equal "$(xperf probe -x points -D 't?ck' -D 'cust*' | cut -d ' ' -f 1 | xargs)" \
		'p:probe_points/tick p:probe_points/customer_of'
}

@test "a taken name needs -f, -n changes nothing, and -d takes globs" {
	run -0 xperf probe -q -x points "$GROUP:one=tick"
	assert_empty "$output"
	run -1 xperf probe -x points "$GROUP:one=ship"
	assert_contains "$output" "exists already"
	xperf probe -f -x points "$GROUP:one=ship"
	xperf probe -x points "$GROUP:other=ship" discount
	run -0 xperf probe -nv -x points "$GROUP:never=tick"
	assert_contains "$output" "p:$GROUP/never $PWD/points:0x"
	xperf probe -n -d "$GROUP:*"
	assert_equal "$(xperf probe -l "$GROUP:*" | awk '{ print $1 }' | xargs)" "$GROUP:one $GROUP:one_1 $GROUP:other"
	xperf probe -d "$GROUP:one*"
	assert_equal "$(xperf probe -l "$GROUP:*" | awk '{ print $1 }')" "$GROUP:other"
}

@test "arguments by name: members, bit fields, elements, strings and globals" {
	check_arguments_by_name ./points
}

@test "arguments by name without optimization, and from clang" {
	build_points cc -O0
	check_arguments_by_name ./built
	require_command clang
	for level in -O0 -O2; do
		build_points clang $level
		check_arguments_by_name ./built
	done
}

@test "arguments by register or number need no debug information" {
	local second
	second=$(xperf probe -x points -D 'ship $arg2' | sed 's/.*=//')
	strip -g points
	xperf probe -q -x points "$GROUP:raw=ship less=$second:s32 \$arg3:string +0(\$arg1):u64 @ledger:s32"
	assert_equal "$(fields "$GROUP:raw" ./points values | head -n 1)" 'less=-1 arg3=fragile arg3_3=42 arg4=70'
	run -1 xperf probe -x points -D 'ship discount'
	assert_matches "$output" 'has no debug information.*build it with -g'
}

@test "returns have \$retval, with its members" {
	check_returns
}

@test "a line is probed by its function or its file, as -L numbers it" {
	local relative absolute
	relative=$(xperf probe -x points -L ship | awk '/priced/ { print $1 }')
	absolute=$(grep -n priced "$ROOT/tests/workloads/probe_points.c" | cut -d : -f 1)
	assert_equal "$relative" 6
	assert_matches "$(xperf probe -x points -L "probe_points.c:$absolute+1" | sed 1d)" "^ +$absolute .*priced \\*/$"
	assert_equal "$(xperf probe -x points -L ship:4-6 | wc -l)" 4
	xperf probe -q -x points -a "$GROUP:a=ship:$relative price" -a "$GROUP:b=probe_points.c:$absolute price"
	for event in a b; do
		assert_equal "$(fields "$GROUP:$event" ./points values | xargs)" 'price=69 price=68 price=67'
	done
	run -1 xperf probe -x points -D ship:3
	assert_contains "$output" "line 3 of ship has no code"
}

@test "-L finds moved source with -s" {
	mkdir -p old new
	cp "$ROOT/tests/workloads/probe_points.c" old
	cc -D_GNU_SOURCE -g -pthread "$PWD/old/probe_points.c" -o built
	mv old/probe_points.c new
	run -1 xperf probe -x built -L ship
	assert_contains "$output" "with -s"
	assert_contains "$(xperf probe -x built -s new -L ship)" priced
}

@test "an inlined function is probed at each copy" {
	build_points cc -O0
	xperf probe -q -x built "$GROUP:tally=tally:2 amount"
	assert_equal "$(fields "$GROUP:tally" ./built values | xargs)" 'amount=42 amount=45'
	xperf probe -q -x points "$GROUP:copies=tally"
	assert_equal "$(hits -e "$GROUP:copies" ./points values)" 2
	run -1 xperf probe -x points --no-inlines -D tally
	run -1 xperf probe -x points --max-probes 1 -D tally
	assert_contains "$output" --max-probes
}

@test "-F lists functions and -V variables" {
	assert_equal "$(xperf probe -x points -F 's*p*' | xargs)" 'ship spin'
	assert_equal "$(xperf probe -x points -F --filter 's* & !sp*')" ship
	assert_lacks "$(xperf probe -x points -F)" _start
	run -0 xperf probe -x points -V ship
	assert_matches "$output" '@<ship\+0>.*struct order \* +order.*int +discount.*char \* +note'
	assert_lacks "$output" ledger
	assert_matches "$(xperf probe -x points -V ship:6 --externs)" 'int\[3\] +ledger.*int +price'
}

@test "a wrong probe is explained, and none of the command's is added" {
	while IFS='|' read -r probe message; do
		run -1 xperf probe -x points -a "$GROUP:fine=tick" -a "$GROUP:wrong=$probe"
		assert_contains "$output" "$message"
		assert_empty "$(defined "$GROUP")"
	done <<-'END'
		shipp|did you mean 'ship'
		ship discont|there are order, discount, note
		ship order->idd|did you mean 'id'
		ship order->box|name one of its members
		ship discount:string|a string is a pointer or an array
		ship $retval|only a return has a result
		ship%return discount|gone once the function returns
		ship+4%return|only one of
		ship+99999|bytes long
		ship:x|expected a line number
		ship %nothing|the kernel refuses
		probe_points.c|needs a line
		%shop:none|has no marker
	END
}

@test "an offset inside an instruction is refused" {
	local refused=0 offset
	for offset in 1 2 3 4 5 6; do
		run xperf stat -o /dev/null -e "uprobe:points:ship+$offset" ./points values
		((status == 0)) || { assert_contains "$output" "lies inside an instruction" && ((++refused)); }
	done
	assert_between "$refused" 1 5
}

@test "a stripped function is timed by its offset" {
	local offset
	offset=$(xperf stat --dry-run -e uprobe:points:descend true | jq -r .config2)
	strip points
	xperf trace -S --json -o out --function "points:$offset depth=\$arg1:s32" ./points nested 3 >own
	check_each_call_is_timed
}

@test "probes are removed when a signal ends the run" {
	local signal
	for signal in INT TERM HUP; do
		run env --default-signal "$XPERF" stat -o /dev/null -e uprobe:points:tick sh -c "kill -$signal \$PPID \$\$"
		assert_equal "$status" $((128 + $(kill -l $signal)))
		assert_empty "$(defined "$PWD/")"
		run env --default-signal "$XPERF" record -q -e uprobe:points:tick sh -c "kill -$signal \$PPID \$\$"
		assert_equal "$status" $((128 + $(kill -l $signal)))
		assert_empty "$(defined "$PWD/")"
		assert_contains "$(xperf evlist)" uprobe:points:tick
	done
}

@test "an event that is open is not removed" {
	xperf probe -q -x points "$GROUP:busy=tick"
	run -1 xperf stat -o /dev/null -e "$GROUP:busy" "$XPERF" probe -d "$GROUP:busy"
	assert_contains "$output" "end the program that is using it"
}

@test "a path may have blanks" {
	mv points 'my #1 points'
	assert_equal "$(hits -e 'uprobe:./my #1 points:ship discount' './my #1 points' values)" 3
}

@test "a marker is defined with its arguments and its semaphore" {
	for level in -O2 -O0; do
		rm -rf lib
		build_shop $level
		assert_equal "$(./shop 3)" 0
		xperf probe -q -x lib/libshop.so.1 -a "$GROUP:start=%sdt_shop:order__start" \
			-a "$GROUP:done=sdt_shop:order__done"
		assert_equal "$(fields "$GROUP:start" ./shop 3 | cut -d ' ' -f 2- | tail -n 1)" 'arg2=-2 arg3=-14 arg4=5'
		assert_equal "$(fields "$GROUP:done" ./shop 4 | xargs)" 'arg1=-1 arg1=1 arg1=-1 arg1=3'
		assert_equal "$(xperf stat -o /dev/null -e "$GROUP:start" ./shop 3)" 3
		xperf probe -q -d "$GROUP:*"
	done
	assert_matches "$(xperf probe -x lib/libshop.so.1 -D %order__start)" '^p:sdt_shop/order__start .*:0x[0-9a-f]+\(0x'
	assert_equal "$(xperf probe -x lib/libshop.so.1 -F 'sdt_*' | xargs)" 'sdt_shop:order__start sdt_shop:order__done'
}

@test "the markers of a file in the build-id cache are listed and found" {
	build_shop
	xperf buildid-cache --add lib/libshop.so.1
	assert_contains "$(xperf list)" sdt_shop:order__start
	assert_contains "$(xperf probe -D sdt_shop:order__done)" "$PWD/lib/libshop.so.1:0x"
}

@test "an arm64 marker's operands are translated" {
	require_command clang
	require_command ld.lld
	build_shop
	local place='(%x[0-9]+|\+[0-9]+\(%(x[0-9]+|sp)\))'
	mkdir -p include/sys
	cc -M -include sys/sdt.h -xc /dev/null | grep -o '[^ ]*/sdt[-a-z]*\.h' | xargs cp -t include/sys
	clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -Iinclude -O0 -shared -fPIC "$SOURCES/markers.c" -o arm.so
	assert_matches "$(xperf probe -x arm.so -D %order__start)" \
		" arg1=$place:u64 arg2=$place:s32 arg3=$place:s32 arg4=.5:s32$"
}

@test "-e finds a marker in the workload's library, and leaves nothing behind" {
	build_shop
	assert_equal "$(fields 'sdt_shop:order__start item=arg1:string arg2' ./shop 2 | xargs)" \
		'item=teapot arg2=0 item=teapot arg2=-1'
	assert_equal "$(hits -e sdt_shop:order__start --filter 'arg2 < -5' -e uprobe:shop:main \
		-e uprobe:libshop:shop_run ./shop 10)" '4 1 1'
	assert_equal "$(hits -e "sdt_shop:order__done@$PWD/lib/libshop.so.1" sh -c './shop 3; ./shop 4')" 7
	assert_empty "$(defined "$PWD/")"
	run -125 xperf stat -e sdt_shop:order__stat ./shop 1
	assert_contains "$output" "did you mean 'sdt_shop:order__start'"
	run -125 xperf stat -e uprobe:libnowhere:f ./shop 1
	assert_contains "$output" "no program or library is called 'libnowhere'"
}

@test "-e finds the library that a running process has, even once it is deleted" {
	build_shop
	mkfifo go
	./shop 6 go >traced 3>&- &
	PID=$!
	wait_until grep -q libshop "/proc/$PID/maps"
	wait_until eval '[[ $(cut -d " " -f 3 /proc/$PID/stat) == S ]]'
	rm lib/libshop.so.1
	assert_equal "$(hits -p $PID -e sdt_shop:order__start,uprobe:libshop:shop_run \
		sh -c ': >go; until [ -s traced ]; do sleep 0.02; done')" '6 1'
	assert_equal "$(<traced)" 6
}

@test "uprobe:libc:malloc has its size, also without debug information" {
	mkdir lib
	cp "$(ldd points | awk '/libc\.so/ { print $3 }')" lib
	assert_contains "$(xperf stat --dry-run -e 'uprobe:libc:malloc size' ./points | jq -r .probe)" /libc.so
	export LD_LIBRARY_PATH=$PWD/lib
	assert_equal "$(xperf stat --dry-run -e uprobe:libc:malloc ./points | jq -r .probe)" "$PWD/lib/libc.so.6"
	assert_equal "$(hits -e 'uprobe:libc:malloc size' --filter 'size == 123457' ./points values)" 1
	echo 'void *malloc(unsigned long n) { return 0; }' | cc -shared -s -xc - -o lib/bare.so
	assert_matches "$(xperf probe -x lib/bare.so -D 'malloc size')" ' size=%[a-z0-9]+:u64$'
}

@test "a probe follows threads and children, also when they end in a child of the workload" {
	assert_equal "$(hits -e uprobe:points:tick ./points family 10)" 600
	run -0 hits -e uprobe:points:tick sh -c './points family 10; true'
	[[ $output != *"before Linux 6.12"* ]] || skip "this kernel can lose the probes of a workload's child"
	xperf probe -q -x points "$GROUP:tick=tick"
	for event in uprobe:points:tick "$GROUP:tick"; do
		assert_equal "$(hits -e "$event" sh -c 'for i in 1 2 3 4 5; do ./points family 10; done')" 3000
	done
	xperf record -q -e uprobe:points:tick sh -c 'for i in 1 2 3 4 5; do ./points family 10; done'
	assert_equal "$(xperf script | wc -l)" 3000
}

@test "a killed xperf's probes go with the next run; a live one's and anyone else's stay" {
	local line
	xperf probe -q -x points "$GROUP:kept=tick"
	mkfifo go
	"$XPERF" stat -o /dev/null -e uprobe:points:spin cat go 3>&- &
	PID=$!
	wait_until eval '[[ $(defined "$PWD/") == *spin* ]]'
	line=$(defined "$PWD/" | grep spin)
	assert_lacks "$(xperf probe -l)" spin
	run -1 xperf probe -n -d 'spin_*'
	xperf stat -o /dev/null -e uprobe:points:ship true
	assert_equal "$(defined "$PWD/" | grep spin)" "$line"
	exec {writer}>go
	kill -9 $PID
	exec {writer}>&-
	wait $PID || true
	PID=
	wait_until eval 'xperf stat -o /dev/null -e uprobe:points:ship true && [[ $(defined "$PWD/") != *spin* ]]'
	assert_matches "$(defined "$PWD/")" "^p:$GROUP/kept [^ ]*$"
}

@test "a run that has defined its probes but not yet opened them keeps them" {
	local token
	token=$(printf '%012x' $((RANDOM << 30 | RANDOM << 15 | RANDOM)))
	GROUP=xperf_run_$token
	python3 - "$token" "$XPERF" "$(xperf probe -x points -D tick | cut -d ' ' -f 2)" <<-'END'
		import fcntl, os, subprocess, sys
		token, xperf, place = sys.argv[1:]
		readme = open('/sys/kernel/tracing/README')
		fcntl.lockf(readme, fcntl.LOCK_SH, 1, int(token, 16))
		events = os.open('/sys/kernel/tracing/uprobe_events', os.O_WRONLY | os.O_APPEND)
		os.write(events, f'p:xperf_run_{token}/waiting {place}'.encode())
		subprocess.run([xperf, 'probe', '-l', 'none'], check=True)
		assert os.path.exists(f'/sys/kernel/tracing/events/xperf_run_{token}/waiting')
	END
	xperf probe -l none
	assert_empty "$(defined "$GROUP")"
}

@test "without tracefs a plain probe still counts, and one with arguments says why not" {
	export TRACEFS_PATH=$PWD/none
	run -0 hits -e uprobe:points:ship ./points values
	assert_matches "$output" 'does not follow new threads.*3$'
	run -125 xperf stat -e 'uprobe:points:ship discount' ./points values
	assert_contains "$output" "cannot read the tracepoints"
}

@test "an ordinary user is told that probes need root" {
	require_command setpriv
	local user=(setpriv --reuid 65534 --regid 65534 --clear-groups /proc/self/fd/7)
	run -1 "${user[@]}" probe -d "$GROUP:*" 7<"$XPERF"
	assert_matches "$output" "root"
	assert_lacks "$output" remount
}

@test "a Go program survives every kind of return probe" {
	build_go
	assert_equal "$(hits -e uprobe:growing:main.descend,uretprobe:growing:main.descend ./growing)" '80 80'
	xperf probe -q -x growing -a "$GROUP:back=main.descend%return sum=\$retval:s64" \
		-a "$GROUP:lift=main.(*crate).lift c.weight height"
	assert_equal "$(hits -e "$GROUP:back" --filter 'sum == 45' ./growing)" 8
	assert_equal "$(fields "$GROUP:lift" ./growing)" 'weight=6 height=7'
	run -0 xperf trace -S --json -o out --function 'growing:main.descend depth' ./growing
	assert_equal "$output" 'survived 42'
	assert_equal "$(span out calls timed unfinished)" '80 80 0'
	assert_between "$(span out min_ns)" 2000000 60000000000
	assert_equal "$(jq 'select(.type == "span") | .begin.depth' out | sort | uniq -c | awk '{ print $1 }' | sort -u)" 8

	TRACEFS_PATH=$PWD/none run -125 xperf stat -e uretprobe:growing:main.descend ./growing
	offset=$(xperf stat --dry-run -e uprobe:growing:main.descend true | jq -r .config2)
	strip growing
	assert_equal "$(hits -e "uretprobe:growing:main.descend,uretprobe:growing:$offset" ./growing)" '80 80'
	# Without Go's table, nothing tells where the function ends.
	printf none | dd of=growing conv=notrunc status=none bs=1 \
		seek=$((0x$(objdump -h growing | awk '$2 == ".gopclntab" { print $6 }')))
	run -125 xperf stat -e "uretprobe:growing:$offset" ./growing
	assert_contains "$output" "would kill a Go program"
}

@test "an exception passes through a C++ function whose returns are probed" {
	require_command c++
	c++ -O2 -g "$SOURCES/throwing.cpp" -o throwing
	run -0 xperf trace -s --json -o out --function throwing:shop::check ./throwing
	assert_equal "$output" 'caught 3, sum 147'
	assert_equal "$(span out calls unfinished)" '7 3'
	run -0 xperf trace -s --json -o out --function throwing:shop_total ./throwing
	assert_equal "$output $(span out calls unfinished)" 'caught 3, sum 147 7 3'
	run -0 xperf trace -s --json -o out --function throwing:shop::forward ./throwing
	assert_matches "$output" 'ends in a tail call.*caught 3, sum 147'
	assert_equal "$(span out calls unfinished)" '10 0'
	run -125 xperf trace --function throwing:shop::jump ./throwing
	assert_contains "$output" "nothing to time"
	run -1 xperf probe -x throwing -D 'shop::forward%return $retval'
	assert_contains "$output" "the result comes from a tail call"
	c++ -O0 -g "$SOURCES/throwing.cpp" -o throwing
	assert_equal "$(fields 'uprobe:throwing:shop::check one.price one.pages' ./throwing | tail -n 1)" 'price=21 pages=9'
}

@test "coroutines, setjmp and dlsym work as before under return probes" {
	mkdir lib
	cp "$(ldd points | awk '/libc\.so/ { print $3 }')" lib
	cc -O2 -g "$SOURCES/awkward.c" -Wl,-rpath,'$ORIGIN/lib' -o awkward
	for function in libc:{_setjmp,__sigsetjmp,getcontext,swapcontext,dlsym} awkward:yield; do
		assert_equal "$(xperf stat -j -o counts -e "uretprobe:$function" ./awkward)" 'survived 1 1'
		assert_between "$(jq '."counter-value" | tonumber' counts)" 1 20
	done
	xperf trace -s --json -o out --function awkward:yield ./awkward
	assert_equal "$(span out calls timed unfinished)" '8 8 2'
	assert_matches "$(xperf probe -x lib/libc.so.6 -D malloc%return)" '^r:'
	run -125 xperf stat -e uretprobe:awkward:_start ./awkward
	assert_contains "$output" "no call leads there"
}

@test "where instructions cannot be decoded, a notice says what is at risk" {
	require_command c++
	c++ -O2 -g "$SOURCES/throwing.cpp" -o throwing
	# This makes it a file for the 68000.
	printf '\4' | dd of=throwing bs=1 seek=18 conv=notrunc status=none
	run -0 xperf probe -x throwing -D shop::check%return -D main+1
	assert_matches "$output" '^r:.*will end the program.*cannot check that an instruction starts'
}

@test "an offset in a stripped file is checked too" {
	[[ $(uname -m) == x86_64 ]] || skip "this is about x86's instructions"
	local call
	call=$((0x$(objdump -dF --disassemble=descend points | awk '/\tcall/ { sub(":", "", $1); print $1; exit }')))
	strip points
	xperf probe -x points -D $call
	run -1 xperf probe -x points -D $((call + 2))
	assert_contains "$output" "that one starts at $(printf %#x $call)"
	run -1 xperf probe -x points -D $call%return
	assert_contains "$output" "no call leads there"
}

@test "at an entry, nothing is read from a frame that is yet to be made" {
	local compiler
	for compiler in 'cc -O2' 'clang -O2' 'clang -O2 -fno-omit-frame-pointer' 'clang -O0'; do
		require_command "${compiler%% *}"
		$compiler -g "$SOURCES/awkward.c" -o awkward
		assert_equal "$(fields 'uprobe:awkward:framed a g h' ./awkward)" 'a=1 g=7 h=-2'
		run fields 'uprobe:awkward:by_value pair.second' ./awkward
		((status == 0 || status == 125))
		assert_matches "$output" '^second=22$|has not kept it there'
	done
}

@test "a value or a count that would mislead gets a notice or an error" {
	cc -O2 -g "$SOURCES/awkward.c" -o awkward
	run -0 fields 'uprobe:awkward:scale dial->turn dial->level' ./awkward
	assert_matches "$output" 'turn of .* without its sign.*level of .* as its bits.*turn=29 '
	assert_matches "$(fields 'uprobe:awkward:scale $params' ./awkward)" '^count=1 dial=[^ ]+$'
	run -1 xperf probe -x awkward -D 'scale%return $retval'
	assert_contains "$output" "floating-point result"
	run -0 hits -e uprobe:awkward:count_down ./awkward
	assert_matches "$output" '^1$|each pass counts as a call.*5$'
	assert_equal "$(hits -e uprobe:awkward:framed ./awkward 2>&1)" 1
}

@test "a glob leaves out what only selects an implementation" {
	cc -shared -fPIC -xc - -o chosen.so <<-'END'
		void copy_plain(void) {}
		static void *choose(void) { return copy_plain; }
		void copy(void) __attribute__((ifunc("choose")));
	END
	run -1 xperf probe -x chosen.so -D copy
	run -0 xperf probe -x chosen.so -D 'copy*'
	assert_matches "$output" "^p:probe_chosen/copy_plain .*left out copy: "
	run -0 xperf probe -x points -D '[_t][si][tc]*%return'
	assert_matches "$output" "tick__return .*left out _start: no call leads there"
}

# Each module numbers its types and strings on from the kernel's, so the two use the same numbers.
@test "a module's BTF builds on the kernel's, and damaged BTF does no harm" {
	grep -qw vfs_read /proc/kallsyms || skip "this kernel does not name its functions"
	mkdir -p sys/kernel/btf
	python3 - <<-'END'
		import struct
		def write(name, types, strings):
		    types = struct.pack(f'<{len(types)}I', *types)
		    head = struct.pack('<HBB5I', 0xeb9f, 1, 0, 24, 0, len(types), len(types), len(strings))
		    open('sys/kernel/btf/' + name, 'wb').write(head + types + strings)
		write('vmlinux', [1, 1 << 24, 4, 1 << 24 | 32], b'\0int\0')
		for module, function, offset in ('first', b'vfs_write', 64), ('second', b'vfs_read', 128):
		    write(module, [5, 4 << 24 | 1, 32, 9, 1, offset,  # struct box { int size; }
		                   0, 2 << 24, 2,                     # a pointer to it
		                   0, 13 << 24 | 1, 1, 5, 3,          # int (struct box *box)
		                   14, 12 << 24, 4], b'box\0size\0' + function + b'\0')
	END
	export SYSFS_PATH=$PWD/sys
	assert_matches "$(xperf probe -D 'vfs_read box->size' -D 'vfs_write box->size')" \
		'size=\+16\(%[a-z0-9]+\):s32.*size=\+8\(%[a-z0-9]+\):s32$'
	cp sys/kernel/btf/second whole
	for ((at = 4; at < 96; at += 4)); do
		{ head -c $at whole && printf '\2\0\0\2' && tail -c +$((at + 5)) whole; } >sys/kernel/btf/second
		run xperf probe -D 'vfs_read box->size'
		assert_between "$status" 0 1
	done
}

@test "the kernel's arguments are described by its BTF" {
	[[ -r /sys/kernel/btf/vmlinux ]] || skip "this kernel has no BTF"
	assert_matches "$(xperf probe -V vfs_read)" 'struct file \* +file.*size_t +count'
	assert_matches "$(xperf probe -D 'vfs_read count file->f_inode->i_ino')" \
		'^p:probe/vfs_read [_a-z]+\+[0-9]+ count=%[a-z0-9]+:u64 i_ino=\+[0-9]+\(\+[0-9]+\(%[a-z0-9]+\)\):u64$'
}

@test "a vmlinux gives the kernel's lines, counted from its start" {
	echo 'void _text(void) {} extern void _stext(void) __attribute__((alias("_text")));' >start.c
	build_points cc -O1 start.c
	local distance=$((0x$(nm built | awk '$3 == "ship" { print $1 }') - 0x$(nm built | awk '$3 == "_text" { print $1 }')))
	assert_matches "$(xperf probe -k built -D 'ship discount ledger[1]')" \
		"^p:probe/ship _s?text\\+$distance discount=%[a-z0-9]+:s32 ledger=@_s?text\\+[0-9]+:s32$"
	assert_contains "$(xperf probe -k built -L ship)" priced
	assert_contains "$(xperf probe -k built -D 'ship:6 price')" 'p:probe/ship_L6 _'
	run -1 xperf probe -k built "$GROUP:ship=ship"
	assert_contains "$output" "is not the running kernel"
}

@test "kernel probes fetch arguments and results" {
	[[ -w /sys/kernel/tracing/kprobe_events && -r /sys/kernel/btf/vmlinux ]] || skip "this kernel lacks kprobes or BTF"
	check_kernel_function "$(xperf probe -D 'vfs_read $arg3' | sed 's/.*=%//')"
}
