#!/usr/bin/env bats
# Go programs, whose names, lines and frames come from their own table. XPERF_GO names another `go`.

load common
load record
load symbols

SOURCES=$ROOT/tests/workloads/go
GO=${XPERF_GO:-go}

setup() {
	common_setup
	require_command "$GO"
}

# build_go OUTPUT [OPTION...] [FILE]
build_go() {
	local output=$PWD/$1
	(cd "$SOURCES" && GOCACHE=$GO_CACHE CGO_CFLAGS='-O2 -fno-omit-frame-pointer' \
		"$GO" build -buildvcs=false -o "$output" "${@:2}")
}

build_with_c() {
	require_command gcc
	CGO_ENABLED=1 CC=gcc build_go "$@"
}

# profile CALL_GRAPH PROGRAM MODE: leaves perf.data, and its folded stacks in `stacks`.
profile() {
	require_perf_events
	xperf record -q -e cpu-clock:u -F 4000 --call-graph "$1" "./$2" "$3"
	xperf report -i perf.data --folded >stacks 2>notices
}

# share REGEX: the percentage of samples whose stacks match, rounded down.
share() {
	PATTERN=$1 awk '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { n += $NF } END { print int(100 * n / all) }' stacks
}

assert_whole() {
	local firsts='runtime[.](goexit|mstart|rt0_go|mcall|morestack)|_start|start_thread|clone3?'
	[[ $1 != dwarf ]] || firsts+='|runtime[.](systemstack|asmcgocall|nanotime1|walltime|sigtramp|gogo)|time[.]now'
	(($(share "^[^;]*;($firsts)[; ]") >= 99)) || fail "too few stacks are whole: $(<stacks)"
	assert_lacks "$(<notices)" 'start of their thread'
}

# line_of KIND FILE
line_of() {
	grep -n "// the $1 line" "$SOURCES/$2" | cut -d: -f1
}

# Compares the table of a stripped copy with what Go's own tool makes of the whole file.
assert_table_is_read() {
	local start size address addresses=() offsets=() shift
	require_command llvm-strip
	require_command llvm-addr2line
	llvm-strip "${@:2}" "$1" -o bare
	read -r start size < <(nm -S "$1" | awk '$4 == "main.burn" { print "0x" $1, "0x" $2 }')
	shift=$((start - $(file_offset "$1" "$start")))
	for ((address = start; address < start + size; address += 4)); do
		addresses+=("$(printf %x $address)") offsets+=($((address - shift)))
	done
	assert_equal "$(names bare "${offsets[@]}" | tr '|' '\n' | grep -cx main.burn)" ${#offsets[@]}
	names show=source bare "${offsets[@]}" | tr '|' '\n' | grep @ >frames
	assert_contains "$(<frames)" "main.mix@tiny.go:$(line_of inlined tiny.go) main.burn@tiny.go:$(line_of calling tiny.go)"
	assert_equal "$(sed 's/ .*//; s/.*://' frames)" \
		"$(llvm-addr2line -e "$1" "${addresses[@]}" | sed 's/ (.*//; s/.*://')"
}

@test "a Go program has the same shares, lines and stacks stripped as unstripped" {
	local mode
	build_go program shares.go
	build_go stripped -ldflags '-s -w' shares.go
	for mode in fp unwind dwarf; do
		profile $mode stripped shares
		assert_whole $mode
		local callers=';runtime.goexit;runtime.main;main.main;main.shares;'
		assert_between "$(share "${callers}main.sixty;main.burn")" 50 70
		assert_between "$(share "${callers}main.thirty;main.burn")" 20 40
		assert_between "$(share "${callers}main.ten;main.burn")" 4 16
		run -0 xperf report -i perf.data --no-children -g none -s srcline
		assert_contains "$output" "shares.go:$(line_of inlined shares.go)"
		assert_lacks "$output" 'is stripped'

		# The very same samples, read with the whole file and then with a stripped copy.
		profile $mode program runtime
		assert_whole $mode
		[[ $mode == dwarf ]] || grep -q ';main.churn;.*;runtime.systemstack;runtime' stacks
		xperf script -i perf.data --inline -F ip,sym,srcline >whole
		mkdir -p "root$PWD"
		strip program -o "root$PWD/program"
		xperf script -i perf.data --inline -F ip,sym,srcline --symfs root >bare
		assert_contains "$(<bare)" main.mix
		assert_equal "$(grep -A1 -E ' (main|runtime)\.[a-zA-Z]' bare | grep -E '\.(go|s):|main\.|runtime\.')" \
			"$(grep -A1 -E ' (main|runtime)\.[a-zA-Z]' whole | grep -E '\.(go|s):|main\.|runtime\.')"
	done
}

@test "a stripped Go program is annotated and exported, and its names outlast it" {
	require_command objdump
	build_go program -ldflags '-s -w' shares.go
	profile fp program runtime
	assert_contains "$(xperf annotate -i perf.data --stdio main.burn)" '// the inlined line'
	xperf report -i perf.data --pprof profile.pb.gz
	zgrep -q main.mix profile.pb.gz
	rm program
	xperf report -i perf.data --folded >stacks 2>notices
	assert_whole fp
}

@test "Go's stacks lead through calls of C and back" {
	local mode
	build_with_c program .
	for mode in unwind fp; do
		profile $mode program cgo
		assert_whole $mode
		assert_between "$(share ';main.main;.*;main._Cfunc_in_c;.*;main.calledBack;main.ten;main.burn')" 20 99
		assert_between "$(share ';main.main;.*;main._Cfunc_in_c;.*;in_c [0-9]+$')" 1 80
	done
	assert_between "$(share ';main.main;.*;runtime.asmcgocall;(.*;)?in_c[; ]')" 90 100
}

@test "unwind takes frame pointers only for a Go program, and says what their absence costs" {
	require_perf_events
	build_with_c program .
	local record=(xperf record -e cpu-clock:u -F 2000)
	provoke 'begin where Go switched stacks' 'record with -g' "${record[@]}" --call-graph unwind env ./program cgo
	remedied "${record[@]}" -g env ./program cgo
	xperf report -i perf.data --folded >stacks
	assert_between "$(share ';main.main;.*;in_c[; ]')" 90 100

	in_background ./program endless
	wait_until test "/proc/$PID/exe" -ef program
	run -0 "${record[@]}" --call-graph unwind -p "$PID" sleep 1
	assert_lacks "$output" goroutine
	xperf report -i perf.data --folded >stacks
	assert_between "$(share ';main.main;.*;main._Cfunc_in_c;')" 80 100
}

@test "Go's table is found with or without section headers" {
	build_go plain tiny.go
	assert_table_is_read plain
	assert_table_is_read plain --strip-sections
}

@test "Go's table is found in a position-independent program that lld linked" {
	require_command ld.lld
	build_with_c pie -buildmode=pie -ldflags '-linkmode external -extldflags -fuse-ld=lld' tiny.go
	assert_table_is_read pie
}

@test "Go's table is found in a shared library" {
	build_with_c library.so -buildmode=c-shared tiny.go
	assert_table_is_read library.so
}

@test "Go's table is read for the other architecture" {
	GOARCH=$([[ $(uname -m) == x86_64 ]] && echo arm64 || echo amd64) build_go other tiny.go
	assert_table_is_read other
}

@test "every stack of a stripped Go program is whole, at each instruction" {
	build_go program -ldflags '-s -w' stepped.go
	GODEBUG=asyncpreemptoff=1 "$TOOLS/step_unwind" 65536 64 ./program >steps 2>errors ||
		{ [[ $(<errors) != ptrace:* ]] || skip "ptrace is not allowed"; }
	grep -q ';main.main;main.outer;main.large;main.leaf$' steps
	assert_empty "$(matching -v '^whole ' steps | sort -u)"
	assert_empty "$(matching -E 'main\.(outer|large|leaf)$' steps |
		matching -Ev '^whole runtime.goexit;runtime.main;main.main;main.outer(;main.large(;main.leaf)?)?$')"
}

@test "Go's functions are chosen by the names of their symbols too, and generic ones keep those" {
	local name
	build_go program names.go
	profile fp program -
	for name in crypto/md5.block crypto/md5.block.abi0 $(nm program | grep -o 'main.sum\[.*'); do
		assert_equal "$(xperf report -i perf.data --json --no-children -s sym -S "$name" |
			jq -r '.events[0].rows[].sym')" "${name%.abi0}"
		assert_contains "$(xperf script -i perf.data -G -F ip,sym -S "$name")" "${name%.abi0}"
	done
	assert_contains "$(xperf annotate -i perf.data --stdio crypto/md5.block.abi0)" md5block
}

@test "with frame pointers, only a Go function without a frame is said to hide its caller" {
	build_go program -ldflags '-s -w' names.go
	profile fp program -
	assert_contains "$(<notices)" 'skip the caller'
	build_go program -ldflags '-s -w' shares.go
	profile fp program shares
	assert_lacks "$(<notices)" 'skip the caller'
}

@test "a Go function is probed by the name that a report shows, stripped or not" {
	build_go program names.go
	strip program -o stripped
	assert_contains "$(xperf probe -x stripped -F 'main.*')" main.hash
	require_event uprobe:program:main.hash
	assert_equal "$(xperf stat -x, --log-fd 1 -e uprobe:stripped:main.hash ./stripped | cut -d, -f1)" 40
	assert_equal "$(xperf stat -x, --log-fd 1 -e uprobe:program:crypto/md5.block ./program | cut -d, -f1)" \
		"$(xperf stat -x, --log-fd 1 -e uprobe:program:crypto/md5.block.abi0 ./program | cut -d, -f1)"
}

@test "promtool, as Debian strips it, is named" {
	PATH+=${XPERF_PROGRAMS:+:$XPERF_PROGRAMS}
	require_command promtool
	require_perf_events
	seq 15000 | sed 's/.*/# HELP m&_total a\n# TYPE m&_total counter\nm&_total 1/' >input
	xperf record -q -e cpu-clock:u -F 10000 -g promtool check metrics <input
	xperf report -i perf.data --folded >stacks 2>notices
	assert_whole fp
	xperf report -i perf.data --json --no-children -g none -s dso,sym >rows
	assert_between "$(jq '[.events[0].rows[] | select(.dso == "promtool")] |
		(map(select(.sym | startswith("0x") | not).samples) | add) * 100 / (map(.samples) | add) | floor' rows)" 99 100
}
