#!/usr/bin/env bats
# The real xperf as it is shipped, away from any checkout. Nothing is installed on this machine.

load ../cli/common
load ../cli/damage
load ../cli/sysfs
load ../cli/tmux

# With this build's compiler and flags, so that its objects count as current.
in_clone() {
	env -u MAKEFLAGS -u MAKELEVEL -u PREFIX -u DESTDIR -u STATIC make -s -C "$CLONE" BUILD=build \
		COMPILE="$(<"$BUILD/flags")" "$@"
}

# Ships a clone of the working tree in every way, and deletes it. The objects of this build stand in
# for compiling it again.
setup_file() {
	export SHIPPED=$BATS_FILE_TMPDIR CLONE=$BATS_FILE_TMPDIR/clone HOME=$BATS_FILE_TMPDIR
	require_command git
	require_command lowdown
	cd "$SHIPPED" || return
	mkdir origin
	cp -r "$ROOT"/{.gitignore,Documentation,LICENSE,Makefile,README.md,include,lib,scripts,src} origin
	git -C origin init -q
	git -C origin add -A
	git -C origin -c user.name=test -c user.email=test@localhost commit -qm test
	git clone -q "file://$PWD/origin" clone
	mkdir -p clone/build/obj
	cp -r "$BUILD"/{flags,gen} clone/build
	cp -r "$BUILD"/obj/{lib,src} clone/build/obj
	find clone/build -exec touch -d "@$(date +%s.%N)" {} +

	in_clone install PREFIX="$SHIPPED/prefix"
	! command -v dpkg-shlibdeps >/dev/null || { in_clone deb; mv clone/build/*.deb .; }
	[[ $(cc -print-file-name=libdw.a) != /* ]] || { in_clone STATIC=1; mv clone/build/xperf static; }
	rm -rf clone origin
}

teardown() {
	terminal_teardown
}

unpack_deb() {
	require_command dpkg-shlibdeps
	DEB=$(echo "$SHIPPED"/xperf_*.deb)
	dpkg-deb -R "$DEB" deb
}

# does_its_work COMMAND...: those words run xperf, in this directory, where ./split is the workload.
does_its_work() {
	echo 'level: 42' >values
	run -0 "$@" stat -f values,key=level,name=held -F /proc/stat,key=ctxt,name=switches -- ./split 10
	assert_matches "$output" '42 +held.*[0-9] +switches'
	"$@" record -M 'faults_per_ms=page-faults/cpu-clock*1e6' -- ./split 100
	assert_matches "$("$@" report --stdio)" 'faults_per_ms.*sixty'
	"$@" report --html page.html
	grep -q sixty page.html
}

# What each command's output must match, and its arguments. Recordings are built where making them takes root.
command_lines() {
	cat <<-END
		other.data   | record -g -z -o other.data -- ./split 50
		task-clock   | stat -e task-clock:u ./split 1
		sixty        | report --stdio -i other.data
		sixty        | script
		sixty        | annotate --stdio sixty
		sixty        | diff perf.data other.data
		sixty        | data convert --to-json -
		cpu-clock    | evlist
		/split       | buildid-list
		/split       | buildid-cache -v --add ./split
		PERFILE2     | inject -b -i perf.data -o -
		page-faults  | list sw
		counting     | doctor
		sixty        | probe -x ./split -F
		split.2      | compare -r 6 ./split\ 1 ./split\ 2
		Frame        | top --stdio -d 0.01 --iterations 1 -p $$
		HITM         | c2c report --stdio -i memory.data
		L1           | mem report --stdio -i memory.data
		contended    | lock contention -i locks.data
		t1           | sched latency -i scheduler.data
		exit_group   | trace -S ./split 1
		^xperf       | version
	END
}

# runs_every_command COMMAND...: after does_its_work.
runs_every_command() {
	local wanted line words
	build_recordings
	while IFS='|' read -ru 9 wanted line; do
		eval "words=($line)"
		[[ ${words[0]} != trace ]] || xperf stat -e raw_syscalls:sys_enter true &>/dev/null || continue
		"$@" "${words[@]}" &>said || fail "status $? from$line: $(<said)"
		grep -qa "${wanted%% *}" said || fail "no $wanted from$line: $(<said)"
	done 9< <(command_lines)
}

# handles_a_series COMMAND...: each file goes to a shell command, and all are read as one.
handles_a_series() {
	local files samples
	# shellcheck disable=SC2016  # for that shell
	"$@" record -g -z -o series.data --switch-output=50ms --on-switch 'echo "${1##*/}" >>finished' -- ./split 200
	files=(series.data.*)
	((${#files[@]} > 1))
	assert_equal "$(<finished)" "$(printf '%s\n' "${files[@]}")"
	samples=$(printf '%s\n' "${files[@]}" | while read -r file; do "$@" report --json -i "$file"; done |
		jq -s '[.[].events[].samples] | add')
	assert_equal "$("$@" report --json -i 'series.data.*' --time 00:00,24:00 | jq '.events[0].samples')" "$samples"
	assert_matches "$("$@" report --stdio -g none -s host,file -i "${files[0]}" -i perf.data)" "$(uname -n) +perf.data"
	assert_contains "$("$@" diff perf.data 'series.data.*')" sixty
	"$@" report --pprof series.gz -i 'series.data.*'
	command -v go >/dev/null || return 0
	assert_matches "$(GOCACHE=$GO_CACHE go tool pprof -raw series.gz)" "comm:\[split\].*host:\[$(uname -n)\].*time:\[.*sixty"
}

is_whole() {
	require_perf_events
	cp "$WORKLOADS"/{split,first_touch} .
	does_its_work "$1/bin/xperf"
	runs_every_command "$1/bin/xperf"
	handles_a_series "$1/bin/xperf"
	assert_matches "$("$1/bin/xperf" cache -- ./first_touch)" 'Overhead.*Symbol.*\[.\] '
	assert_matches "$("$1/bin/xperf" --version)" '^xperf version [0-9]+\.[0-9]+\.[0-9]+$'
}

# A root with only the workload, xperf, /proc and /sys, in a mount namespace that ends with the command.
make_empty_root() {
	[[ -x $SHIPPED/static ]] || skip "the static libraries are not installed"
	require_root
	unshare -m true || skip "mount namespaces are forbidden"
	mkdir -p root/{proc,sys}
	cd root || return
	cp "$SHIPPED/static" xperf
	cc -static -D_GNU_SOURCE -O1 -g -pthread "$ROOT/tests/workloads/split.c" -o split
	cat >../enter <<-'END'
		#!/bin/sh
		exec unshare -m sh -ec 'for tree in proc sys dev; do [ ! -d $tree ] || mount --rbind /$tree $tree; done
			exec chroot . /xperf "$@"' - "$@"
	END
	chmod +x ../enter
}

@test "every command is tried as it is shipped" {
	assert_equal "$(command_lines | awk '{ print $3 }' | sort -u)" "$(cd "$ROOT/src/cmd" && printf '%s\n' * | tr _ - | sort)"
}

@test "installed from a clone, it works without the clone" {
	is_whole "$SHIPPED/prefix"
}

@test "unpacked from the .deb, it works without the clone" {
	unpack_deb
	is_whole deb/usr
}

@test "the .deb depends on each library that it loads, and is complete" {
	unpack_deb
	depends=" $(dpkg-deb -f "$DEB" Depends)"
	libraries=$(sed -n 's/^#define LIBRARY "\(.*\)"/\1/p' "$ROOT/src/on_demand/functions.c")
	assert_contains "$libraries" libdw
	# shellcheck disable=SC2046,SC2086  # a word for each
	for package in $(dpkg -S $(printf '*/%s ' $libraries) | cut -d : -f 1 | grep -v -e 32 -e i386 -e cross | sort -u); do
		assert_contains "$depends" " $package ("
	done
	assert_equal "xperf version $(dpkg-deb -f "$DEB" Version)" "$(xperf --version)"
	assert_matches "$(<deb/usr/share/doc/xperf/copyright)" 'libiberty.*xperf authors.*Permission is hereby'
	assert_empty "$(dpkg-deb -c "$DEB" | matching -vE '^[-d]rw[-x]r-[-x]r-[-x] root/root')"
	[[ -f deb/usr/share/zsh/vendor-completions/_xperf && -f deb/usr/share/man/man7/xperf-events.7.gz ]]
	(cd deb && md5sum --quiet -c DEBIAN/md5sums)
}

@test "every command and topic has a man page, and their references lead to pages" {
	cd "$SHIPPED/prefix/share/man"
	for command in $(PATH=/usr/bin "$SHIPPED/prefix/bin/xperf" --list-cmds); do
		[[ $command == help || -f man1/xperf-$command.1 ]] || fail "$command has no page"
	done
	references=$(grep -rohE 'xperf[a-z0-9\\-]*\\f[RP]\([17]\)' . | sed -E 's/\\f.//; s/\\//g; s|(.*)\((.)\)|man\2/\1.\2|' | sort -u)
	assert_contains "$references" man7/xperf-coming-from-perf.7
	# shellcheck disable=SC2086  # a word for each
	ls $references
	run -1 grep -rE '<[a-z-]+\.md|\.md#|^\|' .
	require_command man
	run -0 env MANWIDTH=80 man -M "$PWD" xperf-files
	assert_matches "$output" 'xperf-files - Files as events.*/proc/pressure/cpu,key=some,field=total'
	assert_lacks "$output" warning
}

@test "the static binary works in an empty root" {
	make_empty_root
	does_its_work ../enter
	mkdir dev
	runs_every_command ../enter
	# shellcheck disable=SC2046  # a word for each
	cp -L --parents /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') .
	handles_a_series ../enter
	rm -r dev bin lib*
	../enter record --call-graph unwind -z -- ./split 100
	assert_matches "$(../enter report --folded)" 'main;sixty'
	assert_contains "$(../enter report --stdio -s srcline -g none)" split.c:
	printf '\xef\xbb\xbflevel: 17\r\n' >saved
	assert_matches "$(../enter stat -e dummy -f saved,key=level,name=held -- ./split 1 2>&1)" '17 +held'
	[[ $HOSTTYPE == x86_64 ]] || return 0
	use_sysfs skylake
	cp -r "$SYSFS_PATH" skylake
	run -0 env SYSFS_PATH=/skylake LIBPFM_FORCE_PMU=skl ../enter stat --dry-run -e l1d_pend_miss.fb_full
	assert_contains "$output" '"0x248"'
}

@test "the static binary says what it lacks when that is asked for" {
	make_empty_root
	assert_matches "$(../enter -vv)" 'statically.*libpfm4: \[ on.*libdebuginfod: \[ OFF.*libtraceevent: \[ OFF'
	printf '%s\n' 'name: e' 'ID: 1' format: 'field:int n; offset:0; size:4;' 'print fmt: "%d", call(1)' >format
	printf '%s\n' 'event name=test:e type=2 config=1 fields=+raw' 'formats files=format' 'sample raw=07000000' |
		"$TOOLS/mkrecording" payload.data
	run -0 ../enter script -i payload.data -F trace
	assert_matches "$output" 'n=7.*libtraceevent cannot be loaded: this build'
	run -1 ../enter cache
	assert_contains "$output" 'the script xperf-cache, which is not here'
	printf '17\n' | iconv -t UTF-16 >wide
	run -125 ../enter stat -e dummy -f wide -- ./split 1
	assert_matches "$output" 'UTF-16, for which this build has no converter.*save it as UTF-8'
	run -125 ../enter record -u someone
	assert_contains "$output" 'only the names in /etc/passwd'
	mkdir etc
	printf '%s\n' root:x:0:0::/: someone:x:54321:1::/: >etc/passwd
	run -125 ../enter record -u someone --timeout 10
	assert_matches "$output" 'no process|not running|has no'

	strip -o stripped split
	../enter record -o stripped.data -- ./stripped 50
	run -0 env DEBUGINFOD_URLS=file:///absent ../enter report -i stripped.data
	assert_contains "$output" 'a static xperf cannot load it'

	../enter record -- ./split 50
	run -0 ../enter annotate sixty
	assert_matches "$output" 'cannot run objdump'
	mkdir dev
	terminal_setup
	on_terminal "TERM=xterm ../enter report -s sym --percent-limit 20"
	expect "terminfo has no entry.*sixty.*ended with 0"
}

@test "the static binary's browser needs only a terminfo entry" {
	make_empty_root
	mkdir dev terminfo
	infocmp -x xterm | tic -x -o terminfo -
	../enter record -- ./split 50
	terminal_setup
	on_terminal "TERM=xterm TERMINFO=/terminfo ../enter report"
	expect sixty
	screen_lacks 'ended with'
	press q
	expect 'ended with 0'
}
