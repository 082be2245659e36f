#!/usr/bin/env bats
# The remedies that come with a binary's error, each followed as in remedies.bats.

load common
load record
load report
load symbols

# sampled_at PATH: a recording with a sample in main() of ./program, which was at PATH.
sampled_at() {
	printf '%s\n' 'event name=cycles' "build_id path=$1 id=$(build_id program)" \
		"mmap path=$1 start=0x10000 size=0x10000" "sample ip=$((0x10000 + $(offset_of program main)))" | recording
}

# sampled_in_kernel: ./program stands for a vmlinux, and has a sample in main().
sampled_in_kernel() {
	local shift=$((0xffffffff81000000)) text
	build_program program -no-pie -Wl,--defsym=_text=_start
	printf -v text '0x%x' $(($(link_address program _text) + shift))
	printf '%x T %s\n' "$text" _text $(($(link_address program main) + shift)) main \
		$((text + 0x10000)) _etext >kallsyms
	recording <<-END
		event name=cycles
		build_id path=[kernel.kallsyms] id=$(build_id program) kernel=1
		mmap path=[kernel.kallsyms]_text kernel=1 start=$text offset=$text size=0x100000
		sample kernel=1 ip=$(printf '0x%x' $(($(link_address program main) + shift)))
	END
}

@test "a binary that the user may not read" {
	require_root
	require_unprivileged
	build_program program
	sampled_at "$PWD/program"
	chmod 644 perf.data
	chmod 700 program
	provoke 'of the samples have no name' 'run as a user who may read it' unprivileged ./xperf report
	remedied xperf report
	assert_contains "$(<remedied)" main
}

@test "a binary without a build-id that has gone" {
	build_program program -Wl,--build-id=none
	printf '%s\n' 'event name=cycles' 'mmap path=/gone/program start=0x10000 size=0x10000' \
		"sample ip=$((0x10000 + $(offset_of program main)))" | recording
	provoke 'of the samples have no name' 'give a copy of the recorded root' xperf report
	install -D program root/gone/program
	remedied xperf report --symfs root
	assert_contains "$(<remedied)" main
}

@test "a stripped binary whose debug file is on a server" {
	[[ $(/sbin/ldconfig -p) == *libdebuginfod.so.1* ]] || skip "libdebuginfod is not installed"
	build_program program
	sampled_at "$PWD/program"
	install -D program "served/buildid/$(build_id program)/debuginfo"
	strip program
	provoke 'is stripped' 'or set DEBUGINFOD_URLS to a server' xperf report
	DEBUGINFOD_URLS=file://$PWD/served remedied xperf report
	assert_contains "$(<remedied)" main
}

@test "the kernel's addresses, hidden from an ordinary user" {
	require_root
	require_unprivileged
	(($(</proc/sys/kernel/kptr_restrict) < 2)) || skip "the kernel hides its addresses from everyone"
	xperf record -q --no-symbols -e cpu-clock:k dd if=/dev/zero of=/dev/null bs=1M count=5000 status=none
	chmod 644 perf.data
	provoke "hides the kernel's addresses" 'run with CAP_SYSLOG' unprivileged ./xperf report
	remedied unprivileged --inh-caps=+syslog --ambient-caps=+syslog ./xperf report
	assert_lacks "$(<remedied.err)" 'have no name'
}

@test "the kernel's code" {
	sampled_in_kernel
	provoke 'no instructions for' 'or give --vmlinux' xperf annotate --kallsyms kallsyms main
	remedied xperf annotate --vmlinux program main
	assert_matches "$(<remedied)" 'ffffffff81[0-9a-f]+: +[a-z]'
}

@test "a module that is not here" {
	sampled_in_kernel
	printf 'ffffffffc0001000 t nat_in\t[absent]\n' >>kallsyms
	recording <<-END
		event name=cycles
		mmap path=[kernel.kallsyms]_text kernel=1 start=0x$(sed -n 's/ T _text//p' kallsyms) size=0x100000
		mmap path=/lib/modules/6.1/absent.ko kernel=1 start=0xffffffffc0001000 size=0x1000
		sample kernel=1 ip=0xffffffffc0001000
	END
	provoke 'the recorded build of module' "give the recorded machine's /proc/kallsyms" xperf report
	remedied xperf report --kallsyms kallsyms
	assert_contains "$(<remedied)" nat_in
}

@test "a perf map that is missing, not trusted or not text, and has no code" {
	require_perf_events
	xperf record -q --no-symbols -e cpu-clock:u "$WORKLOADS/jit" map >pid
	local map
	map=/tmp/perf-$(<pid).map
	cp "$map" saved
	touch -d '1 hour ago' "$map"
	provoke 'is older than the code' "if it is the recorded process's, give --symfs /" xperf report
	remedied xperf report --symfs /
	assert_contains "$(<remedied)" apart
	iconv -t UTF-16 saved >"$map"
	provoke 'is UTF-16 or binary' 'save it as UTF-8' xperf report
	iconv -f UTF-16 -t UTF-8 "$map" -o text && cp text "$map"
	remedied xperf report
	provoke 'keeps the names of generated code' 'have the runtime write a jitdump' xperf annotate apart
	rm "$map"
	xperf record -q -e cpu-clock:u -o dumped "$WORKLOADS/jit" dump >/dev/null
	remedied xperf annotate -i dumped apart
	provoke 'generated code needs' 'have the runtime write a perf map or a jitdump' xperf report
	remedied xperf report -i dumped
}
