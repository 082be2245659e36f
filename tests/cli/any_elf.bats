#!/usr/bin/env bats
# Whatever the loader runs has names and stacks: in an archive, without sections, or 32-bit.

load common
load record
load symbols

setup() {
	common_setup
	require_command gcc
	require_command python3
	export DEBUGINFOD_URLS=
	cat >burn.c <<-'END'
		static inline __attribute__((always_inline)) void inner(volatile long *sum, long n) { *sum += n * n; }
		__attribute__((noinline)) long burn(long n) { volatile long sum = 0; while (n--) inner(&sum, n); return sum; }
	END
	echo 'long burn(long); int main(void) { volatile long sum = burn(100000000); return 0; }' >main.c
}

record() {
	require_perf_events
	xperf record -q -e cpu-clock:u -F 2000 "$@"
}

# rows KEYS [OPTION...]: those with at least a tenth of the samples, sorted by name.
rows() {
	xperf report -i perf.data --stdio -q --no-children -g none --percent-limit 10 -s "$@" |
		awk 'NF { $1 = ""; sub(/\[\.\] /, ""); print substr($0, 2) }' | sort | paste -sd '|'
}

# assert_stacks EXTENDED_REGEX: most samples have such a stack.
assert_stacks() {
	xperf report -i perf.data --folded >folded
	assert_between "$(awk -v wanted="$1" '{ all += $NF } $1 ~ wanted { n += $NF } END { print int(100 * n / all) }' folded)" 60 100
}

# Leaves app.apk with two libraries, and a program that runs both from there.
build_archive() {
	local name calls=
	for name in one two; do
		gcc -O2 -g -shared -fpic -Wl,--build-id -Dburn="in_$name" burn.c -o "lib$name.so"
	done
	python3 - >starts <<-'END'
		import zipfile
		with zipfile.ZipFile("app.apk", "w") as archive:
		    for name in "one", "two":
		        entry = zipfile.ZipInfo(f"lib/lib{name}.so")
		        entry.extra = bytes(-(archive.fp.tell() + 30 + len(entry.filename)) % 65536)
		        print(name, archive.fp.tell() + 30 + len(entry.filename) + len(entry.extra))
		        archive.writestr(entry, open(f"lib{name}.so", "rb").read())
	END
	while read -r name start; do
		calls+="run($((start + $(offset_of "lib$name.so" "in_$name"))));"
	done <starts
	gcc -O1 -xc - -o loader <<-END
		#include <fcntl.h>
		#include <sys/mman.h>
		#include <unistd.h>
		__attribute__((noinline)) long run(long at)
		{
			long into = at % getpagesize();
			char *code = mmap(0, 4096 + into, PROT_READ | PROT_EXEC, MAP_PRIVATE, open("app.apk", O_RDONLY), at - into);
			return ((long (*)(long))(code + into))(100000000) + 1;
		}
		int main(void) { $calls return 0; }
	END
}

@test "libraries in an archive have names, build-ids, stacks, lines and code" {
	build_archive
	require_perf_events
	xperf --buildid-dir cache record -q -e cpu-clock:u -F 2000 --call-graph unwind ./loader
	id=$(build_id libtwo.so)
	cmp libtwo.so "cache/.build-id/${id:0:2}/${id:2}/elf"
	assert_stacks ';main;run;in_(one|two)'
	assert_equal "$(rows dso)" 'libone.so|libtwo.so'
	assert_contains "$(rows srcline)" burn.c:
	assert_contains "$(xperf buildid-list -i perf.data)" "$(build_id libtwo.so) $PWD/app.apk!0x20000/libtwo.so"
	xperf annotate -i perf.data --stdio in_two >listing
	assert_matches "$(<listing)" 'mul|madd'

	xperf archive perf.data 2>/dev/null
	rm app.apk
	assert_equal "$(rows sym)" 'in_one|in_two'
	assert_lacks "$(rows srcline 2>/dev/null)" burn.c:
	mkdir .debug
	tar -xf perf.data.tar.bz2 -C .debug
	assert_contains "$(rows srcline)" burn.c:
}

@test "libraries in an archive of any format, in perf's recording" {
	require_perf
	build_archive
	perf record -q -N -e cpu-clock:u -F 2000 ./loader
	assert_equal "$(rows dso,sym)" 'libone.so in_one|libtwo.so in_two'
	xperf inject -b -i perf.data -o injected.data
	mv injected.data perf.data
	assert_equal "$(rows dso,sym)" 'libone.so in_one|libtwo.so in_two'
	head -c 65536 /dev/zero | dd of=app.apk conv=notrunc status=none
	record ./loader
	assert_equal "$(rows dso,sym)" 'app.apk!0x10000 in_one|libtwo.so in_two'
}

@test "a large file with many mappings and no library in it is searched once" {
	require_command strace
	strace -o calls true || skip "strace cannot trace here"
	truncate -s 16M code
	{
		echo 'event name=cycles'
		for ((i = 1; i < 64; i++)); do
			echo "mmap path=$PWD/code start=$((i << 20)) size=4096 offset=$((i << 18))"
		done
		echo "sample ip=$((63 << 20))"
	} | "$TOOLS/mkrecording" perf.data
	ASAN_OPTIONS=detect_leaks=0 strace -f -o calls -e trace=pread64 -P "$PWD/code" "$XPERF" report --stdio
	assert_between "$(grep -c 'pread64(' calls)" 4000 5000
}

# Each stub that objdump names in FILE has that name in OTHER, at its start and past its jump.
assert_stubs() {
	local address name offsets=() expected=
	while read -r address name; do
		address=$(file_offset "$1" "0x$address")
		offsets+=("$address" $((address + 7)))
		expected+="|$name|$name"
	done < <(objdump -d "$1" | sed -n 's/^\([0-9a-f]*\) <\([a-z_]*@plt\)>:$/\1 \2/p')
	assert_between "${#offsets[@]}" 6 60
	assert_equal "|$(names "$2" "${offsets[@]}" | cut -d '|' -f 2-)" "$expected"
}

@test "a file without section headers, or with damaged ones, has its exported names, variables and stubs" {
	local style how
	for style in gnu sysv; do
		build_program whole -rdynamic -Wl,--hash-style=$style
		for how in none beyond garbage zeros nameless; do
			strip whole -o program
			damage_sections program $how
			./program >/dev/null
			assert_matches "$(names program "$(offset_of whole main)" "$(offset_of whole marker)")" '\|main\|\?$'
			assert_matches "$(names show=variable program "$(link_address whole table)")" '\|table$'
			assert_stubs whole program
		done
	done
}

@test "a file without section headers is recorded, unwound, annotated, and led to its debug file" {
	gcc -O2 -g -rdynamic -Wl,--build-id burn.c main.c -o whole
	cp whole program
	damage_sections program none
	record --call-graph unwind ./program
	assert_stacks ';_start;.*;main;burn$'
	assert_matches "$(xperf annotate -i perf.data --stdio burn)" 'mul|madd'
	id=$(build_id whole)
	install -D whole ".debug/.build-id/${id:0:2}/${id:2}/debug"
	assert_stacks ';main;burn(;inner|$)'
	assert_contains "$(rows srcline)" burn.c:
}

@test "every kind of 32-bit stub has its name" {
	require_32_bit
	local layout
	for layout in '-fpie -pie' '-fno-pie -no-pie' '-fpie -pie -Wl,-z,now' '-fcf-protection -Wl,-z,ibtplt' \
		'-fno-pie -no-pie -fcf-protection -Wl,-z,ibtplt'; do
		# shellcheck disable=SC2086
		build_program whole -m32 $layout
		assert_stubs whole whole
		cp whole program
		damage_sections program none
		assert_stubs whole program
	done
	cat >chosen.c <<-'END'
		static int plain(void) { return 0; }
		static void *choose(void) { return plain; }
		int chosen(void) __attribute__((ifunc("choose")));
		int puts(const char *);
		int main(void) { return chosen() + puts(""); }
	END
	for layout in -pie '-fno-pie -no-pie' -static -fuse-ld={gold,lld,mold}; do
		[[ $layout != -fuse-ld=* ]] || command -v "ld.${layout#*=}" >/dev/null || continue
		# shellcheck disable=SC2086
		gcc -m32 -O1 chosen.c -o program $layout
		offsets=()
		for address in $(objdump -d program --disassemble=main | awk '/\tcall / && !/thunk/ { print $(NF - 1) }'); do
			offsets+=("$(file_offset program "0x$address")")
		done
		# mold moves the function's own symbol to its stub, which leaves the resolver's.
		assert_matches "$layout $(names program "${offsets[@]}")" 'named\|(chosen|choose)@plt\|(_IO_)?puts(@plt)?$'
	done
}

@test "32-bit programs are unwound while recording and afterwards, and annotated" {
	require_32_bit
	gcc -m32 -O2 burn.c main.c -o program
	for mode in unwind dwarf; do
		record --call-graph $mode ./program
		assert_stacks ';_start;.*;main;burn$'
	done
	assert_matches "$(xperf annotate -i perf.data --stdio burn)" 'imul .*%e'
	require_perf_call_graphs
	perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf ./program
	assert_stacks ';_start;.*;main;burn$'
}

@test "a 32-bit thread that sleeps from the start has its stack" {
	require_32_bit
	require_root
	require_event sched:sched_switch
	echo 'int sleep(int); __attribute__((noinline)) int nap(void) { return sleep(60) + 1; } int main(void) { return nap() + 1; }' |
		gcc -m32 -O1 -xc - -o program
	in_background ./program
	asleep() { [[ $(<"/proc/$PID/stat") == *'(program) S '* ]]; }
	wait_until asleep
	for mode in unwind dwarf; do
		xperf record -q --off-cpu --call-graph $mode -p "$PID" sleep 0.05
		assert_matches "$(xperf report -i perf.data --folded --event offcpu-time)" ';main;nap;.*;__kernel_vsyscall'
	done
}

@test "where the 32-bit vdso cannot be fetched, that is said" {
	require_32_bit
	require_command strace
	strace -o calls true || skip "strace cannot trace here"
	printf '%s\n' 'event name=cycles' 'mmap path=[vdso] start=0xf7000000 size=0x2000' 'sample ip=0xf7000600' |
		"$TOOLS/mkrecording" perf.data
	ASAN_OPTIONS=detect_leaks=0 provoke 'the recorded vdso cannot be read' 'no 32-bit programs' \
		strace -f -o calls -e inject=memfd_create:error=EACCES "$XPERF" report --stdio
	assert_contains "$(<provoked)" '[vdso]'
}

@test "the 32-bit vdso has its own names and tables, beside the 64-bit one" {
	require_32_bit
	cat >clock.c <<-'END'
		#include <time.h>
		int main(void) { struct timespec t; for (int i = 0; i < 3000000; i++) clock_gettime(CLOCK_MONOTONIC, &t); }
	END
	gcc -O2 clock.c -o wide
	gcc -m32 -O2 clock.c -o narrow
	check() {
		assert_stacks ';_start;.*;main;'
		assert_matches "$(rows sym --comms narrow --dsos '[vdso]' --percentage relative)" '__vdso_clock_gettime64|__kernel_vsyscall'
		assert_lacks "$(rows sym --comms wide --dsos '[vdso]' --percentage relative)" gettime64
	}
	record --call-graph unwind sh -c './wide; ./narrow'
	check
	require_perf_call_graphs
	perf record -q -N -e cpu-clock:u -F 2000 --call-graph dwarf sh -c './wide; ./narrow'
	check
}

@test "two builds at one path in perf's recording do not share names" {
	require_perf
	for name in first second; do
		gcc -O2 -no-pie -Wl,--build-id -Dburn=$name burn.c main.c -o $name
	done
	cp first program
	perf record -q -N -e cpu-clock:u -F 2000 sh -c './program; cp second new; mv new program; ./program; sleep 1.1'
	later=$(xperf script -i perf.data -F pid,ip,dso | awk '/program/ { n[$1]++; last = $1 } END { print n[last] }')
	named() { xperf report -i perf.data --stdio -q -F sample,sym "${@:2}" | awk -v name="$1" '$3 == name { print $1 }'; }
	assert_between "$(named second)" $((later / 2)) "$later"
	assert_between "$(xperf script -i perf.data -F ip,sym | grep -c second)" $((later / 2)) "$later"
	assert_between "$(named second --symfs /)" $((later / 2)) "$later"
	provoke 'is not what was recorded' --symfs xperf report -i perf.data --stdio
	install -D first "root/$PWD/program"
	assert_between "$(named first --symfs root)" 50 100000
}

@test "nor do they if the second is copied over the first, or never runs" {
	require_perf
	for name in first second; do
		gcc -O2 -no-pie -Wl,--build-id -Dburn=$name burn.c main.c -o $name
	done
	install -D first "root/$PWD/program"
	for change in 'cp second program' 'cp second new; mv new program'; do
		cp first program
		perf record -q -N -e cpu-clock:u -F 2000 -k monotonic sh -c "./program; sleep 0.1; $change"
		provoke 'is not what was recorded' --symfs xperf report -i perf.data --stdio -d program
		assert_lacks "$(<provoked)" second
		assert_equal "$(rows sym -d program --symfs root)" first
	done
	# Without a clock, times are counted back from that of the recording's file, which is set here.
	cp first program
	perf record -q -N -e cpu-clock:u -F 2000 sh -c './program; sleep 0.3; cp second program; ./program'
	later=$(xperf script -i perf.data -F pid,ip,dso | awk '/program/ { n[$1]++; last = $1 } END { print n[last] }')
	ran=$(xperf script -i perf.data -F time --show-mmap-events | awk '/program/ { at = $1 } END { printf "%.3f", $1 - at }')
	touch -d "@$(stat -c %.3Y program | awk -v ran="$ran" '{ printf "%.3f1", $1 + ran + 0.1 }')" perf.data
	assert_between "$(xperf script -i perf.data -F ip,sym | grep -c second)" $((later / 2)) "$later"
}

@test "a missing dwz file is said, and putting it back brings the inline frames" {
	require_command dwz
	gcc -O2 -g burn.c main.c -o program
	cp program twin
	dwz -m shared.debug program twin
	record --call-graph unwind ./program
	mv shared.debug away
	provoke 'its shared debug file (dwz) is missing' "put it at $PWD/shared.debug" xperf report -i perf.data --folded
	assert_lacks "$(<provoked)" ';inner'
	provoke 'its shared debug file (dwz) is missing' 'put it at' xperf annotate -i perf.data --stdio burn
	mv away shared.debug
	remedied xperf report -i perf.data --folded
	assert_contains "$(<remedied)" ';burn;inner'
}

@test "a missing .dwo file is said, and putting it back brings the inline frames" {
	for version in 4 5; do
		gcc -O2 -g -gdwarf-$version -gsplit-dwarf -c burn.c
		gcc burn.o main.c -o program
		record --call-graph unwind ./program
		mv burn.dwo away
		provoke 'a .dwo file of its split debug' "put it at $PWD/burn.dwo" xperf report -i perf.data --folded
		assert_lacks "$(<provoked)" ';inner'
		mv away burn.dwo
		remedied xperf report -i perf.data --folded
		assert_contains "$(<remedied)" ';burn;inner'
	done
}
