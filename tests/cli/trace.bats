#!/usr/bin/env bats
# shellcheck disable=SC2016  # the dollars are for jq and for the traced shell
# shellcheck disable=SC2030,SC2031,SC2034,SC2154  # bats shares variables with run and teardown

load common
load cgroup
load trace
load unprivileged

setup() {
	common_setup
	require_root
	skip_if_refused "this kernel has no tracepoints for calls" xperf trace --dry-run -s true
	TRACEFS=$(awk '$3 == "tracefs" { print $2; exit }' /proc/mounts)
	STARTED=()
}

teardown() {
	((${#STARTED[@]} == 0)) || kill -KILL "${STARTED[@]}" 2>/dev/null || true
	remove_unprivileged_directory
	remove_scratch_cgroups
}

require_copied_paths() {
	grep -qs _val "$TRACEFS/events/syscalls/sys_enter_openat/format" ||
		skip "this kernel copies no paths into its tracepoints"
}

# Describes the tracepoints as kernels do that copy no paths.
hide_copied_paths() {
	local file
	for file in header_{page,event} {raw_syscalls/sys_{enter,exit},sched/sched_process_exec}/{id,format} \
		syscalls/sys_enter_{openat,chdir,read,lseek,close}/format; do
		mkdir -p "$(dirname "tracefs/events/$file")"
		grep -v 'field:.*_val;' "$TRACEFS/events/$file" >"tracefs/events/$file"
	done
	export TRACEFS_PATH=$PWD/tracefs
}

summary() {
	jq -c "select(.type == \"summary\") | $2" "$1"
}

is_asleep() {
	[[ $(<"/proc/$1/comm") == "$2" && $(cut -d ' ' -f 3 "/proc/$1/stat") == S ]]
}

@test "the numbers of calls and failures are the workload's, and strace's" {
	require_command strace
	strace -o /dev/null true || skip "strace cannot trace here"
	check_counts_against_strace
}

@test "the summary is by thread and in total, and agrees with the stream" {
	xperf trace -S --json -o out "$CALLS" count 40
	assert_equal "$(summary out '[.threads[].syscalls[] | select(.name == "chdir") | .errnos]')" \
		'[{"ENOENT":20},{"ENOENT":20},{"ENOENT":20}]'
	assert_equal "$(summary out '[.threads[].pid] | unique | length')" 2
	assert_equal "$(summary out '.syscalls[] | select(.name == "getppid") |
		[.calls, .total_ns, .min_ns, .max_ns]')" \
		"$(calls out getppid .duration_ns | jq -sc '[length, add, min, max]')"
	assert_equal "$(jq -s 'map(.time_ns // empty) | . == sort' out)" true

	xperf trace -s --errno-summary --summary-mode total -o out "$CALLS" count 40
	assert_matches "$(<out)" $'fchdir +30 +30 [^\n]*\n +EBADF: 30\n'
	assert_lacks "$(<out)" known_calls
	xperf trace -s --no-inherit -o out "$CALLS" count 40
	assert_equal "$(in_summary out getppid)" "40 0"
}

@test "the trace goes to stdout, which JSON has to itself, and the status is the workload's" {
	run -3 --separate-stderr xperf trace -e write sh -c 'echo hello; exit 3'
	assert_equal "${lines[0]},$stderr" hello,
	assert_matches "${lines[1]}" '^ *0\.000 \( *[0-9]+\.[0-9]{3} ms\): sh/[0-9]+ write\(fd: 1<[^>]+>, buf: 0x[0-9a-f]+, count: 6\) += 6$'
	assert_contains "$(xperf trace -s true 2>&1 >/dev/null)" "standard output, which is /dev/null"
	echo former >log
	xperf trace -e write -o /dev/stderr sh -c 'echo hello; echo own >&2' >/dev/null 2>>log
	assert_matches "$(<log)" $'^former\n.*own\n.*count: 4'
	xperf trace --json -e write sh -c 'echo hello' >json 2>errors
	assert_equal "$(jq -r '"\(.args.count) \(.paths.fd.text)"' json)" "6 $(pwd -P)/errors"
	run -127 xperf trace -s ./absent
	echo former >out
	xperf trace -s -o out true
	assert_equal "$(<out.old)" former
	run -125 xperf trace -s -o /dev/full true
	assert_contains "$output" "cannot write /dev/full: No space left"
}

@test "a descriptor or buffer that is used again never shows the later path" {
	check_no_path_is_stale -e openat,lseek
	hide_copied_paths
	check_no_path_is_stale
}

@test "a call that waits is shown when it begins and when it ends, with its whole path" {
	check_paths_of_a_waiting_call
}

@test "where the kernel copies no paths, literals and those of waiting calls are read" {
	hide_copied_paths
	check_paths_of_a_waiting_call
}

@test "paths follow descriptors through dup, fork and exec, also of processes that are gone" {
	require_copied_paths
	echo x >'a "b'
	xperf trace --json -e read -o out sh -c 'exec 5<"a \"b"; cat <&5; echo y | cat' >/dev/null
	assert_equal "$(calls out read 'select(.comm == "cat" and .args.fd == 0 and .result == 2) |
		.paths.fd.text // "pipe" | sub(".*/"; "") | sub(":.*"; "")')" $'a "b\npipe'
	run -1 xperf trace -e openat cat 'c"d' "/$(printf 'x%.0s' {1..250})"
	assert_contains "$output" 'filename: "c\"d"'
	assert_matches "$output" 'filename: "/(x{250}"|x+"\.\.\.),'
}

@test "unfinished calls and returns from signal handlers" {
	check_unfinished_calls_and_signals
}

@test "an exec by a second thread is one call" {
	xperf trace --json -e execve -o out "$CALLS" exec /bin/true
	assert_equal "$(calls out execve '"\(.paths.filename.text) \(.result) \(.duration_ns > 0)"')" \
		"$CALLS 0 false"$'\n/bin/true 0 true'
}

@test "-e chooses calls by name, glob, group and exclusion, and adds tracepoints" {
	names() {
		xperf trace --json -o out "$@" "$CALLS" count 4
		jq -r .name out | sort -u | xargs
	}
	assert_equal "$(names -e 'getppid,*chdir')" "chdir fchdir getppid"
	assert_matches " $(names -e '!getppid,chdir') " ' execve .* fchdir '
	assert_equal "$(matching -cE '"(getppid|chdir)"' out)" 0
	assert_equal "$(names -e sched:sched_process_fork)" sched:sched_process_fork
	assert_equal "$(jq '.fields.parent_pid == .tid' out | xargs)" "true true"
	assert_equal "$(names -e fchdir,raw_syscalls:sys_exit --filter 'ret == -9')" \
		"fchdir raw_syscalls:sys_exit"
	assert_equal "$(wc -l <out)" 6
	xperf trace -s -e file -o out "$CALLS" count 4
	assert_equal "$(in_summary out chdir),$(in_summary out fchdir)" "6 6,"
}

@test "--failure, --duration and --max-events choose lines" {
	xperf trace --failure -e '*chdir,getppid' -o out "$CALLS" count 4
	assert_equal "$(grep -cE ' = -1 (ENOENT|EBADF) ' out) $(wc -l <out)" "9 9"
	xperf trace --duration 200 --json -e '*sleep,brk' -o out sleep 0.2
	assert_matches "$(jq -r '"\(.type) \(.name)"' out)" '^call (clock_)?nanosleep$'
	assert_between "$(jq .duration_ns out)" 200000000 60000000000
	xperf trace --max-events 5 -e getppid -o out "$CALLS" flood 100000000000
	assert_equal "$(grep -c 'getppid.* = ' out)" 5
}

@test "--switch-on and --switch-off bound the trace" {
	xperf trace -s -o out -e getppid,syscalls:sys_enter_fchdir --switch-on syscalls:sys_enter_fchdir \
		sh -c '"$0" flood 7; "$0" count 4; "$0" flood 1000' "$CALLS"
	assert_between "$(in_summary out getppid | cut -d ' ' -f 1)" 1000 1008
	xperf trace -s -o out -e getppid,sched:sched_process_exit --switch-off sched:sched_process_exit \
		sh -c '"$0" flood 70; "$0" flood 1000' "$CALLS"
	assert_between "$(in_summary out getppid | cut -d ' ' -f 1)" 70 72
}

@test "the summary's percentiles and histogram are those of the calls that it lists" {
	xperf trace -S --histogram --json -o out "$CALLS" count 400
	jq -es '(last.syscalls | max_by(.timed)) as $row |
		([.[] | select(.name == $row.name) | .duration_ns // empty] | sort) as $all |
		def near($share): $all[$all | length * $share | ceil - 1] as $exact |
			. >= $exact and . <= $exact * 1.02;
		$row.timed >= 400 and ($row.p50_ns | near(0.5)) and ($row.p99_ns | near(0.99)) and
		([$row.histogram[].count] | add) == $row.timed and
		all($row.histogram[]; . as $bin |
			.count == ($all | map(select(. >= $bin.from_ns and . < $bin.below_ns)) | length))' out
	xperf trace --histogram -o out "$CALLS" count 40
	assert_matches "$(<out)" '~p50 +~p99.*% +[0-9.]+ .s +[0-9.]+ .s'$'\n'' +[0-9.]+ .s - .*% #'
}

@test "-p shows a call that began before, and one that has not returned at the end" {
	mkfifo fifo
	exec {writer}<>fifo
	"$CALLS" wait fifo 3>&- &
	STARTED+=($!)
	wait_until is_asleep "${STARTED[0]}" known_calls
	xperf trace -S -o out -p "${STARTED[0]}" -- sh -c \
		'echo hello >fifo; until grep -q "read(.* \.\.\.$" out; do sleep 0.02; done'
	assert_matches "$(<out)" '\( +\): known_calls/[0-9]+ \.\.\. \[continued\]: read\(\.\.\.\) += 6'
	assert_matches "$(<out)" 'read\(fd: 3<[^>]*/fifo>, [^)]*\) += \? \(unfinished\)'
	assert_contains "$(<out)" "(1 not timed)  (1 more unfinished)"

	run -0 xperf trace -t "${STARTED[0]}" -o out2 -- sh -c \
		'echo hello >fifo; until grep -q "read(.* \.\.\.$" out2; do sleep 0.02; done'
	assert_contains "$(<out2)" "/fifo>?, buf"
	assert_contains "$output" "marked ? may be stale"
}

@test "-a leaves out xperf and the readers of its output" {
	cp "$(command -v cat)" first-reader
	cp first-reader second-reader
	cp "$XPERF" own-xperf
	./own-xperf trace -a --json -e write,fchdir -- \
		sh -c 'sleep 0.4; "$0" count 4; sleep 0.2' "$CALLS" 2>notices | ./first-reader | ./second-reader >out
	assert_contains "$(calls out fchdir .comm)" known_calls
	assert_equal "$(matching -cE "\"comm\":\"(first-reader|second-reader|own-xperf)\".*\"name\":\"write\"" out)" 0
	assert_contains "$(<notices)" "is left out, as it reads this trace"
}

@test "attaching to a busy process cuts at most its first and last call, and --filter-pids leaves one out" {
	for _ in 1 2; do
		"$CALLS" flood 100000000000 3>&- &
		STARTED+=($!)
		wait_until grep -q known_calls "/proc/$!/comm"
	done
	xperf trace -s --json -m 32M -e getppid -o out -p "${STARTED[0]},${STARTED[1]}" \
		--filter-pids "${STARTED[1]}" -- sh -c '
		ticks() { awk "{ print \$14 + \$15 }" "/proc/$0/stat"; }
		enough=$(($(ticks) + 10))
		until [ "$(ticks)" -ge $enough ]; do sleep 0.02; done' "${STARTED[0]}"
	kill "${STARTED[@]}"
	assert_equal "$(summary out '[.threads[].pid]')" "[${STARTED[0]}]"
	[[ $(summary out .lost) == 0 ]] || skip "the machine is too busy"
	# Each CPU's events start and stop by themselves.
	assert_between "$(summary out '.syscalls[0] | .unfinished + .calls - .timed')" 0 $((2 * $(nproc)))
}

@test "-G traces what runs in a cgroup" {
	require_scratch_cgroup
	xperf trace -s -e getppid -o out -G "$CGROUP" -- \
		sh -c '"$0" flood 1000; exec "$@" "$0" flood 50' "$CALLS" "${IN_CGROUP[@]}" "$CGROUP_DIR"
	assert_equal "$(in_summary out getppid)" "50 0"
}

@test "-C traces what runs on those CPUs" {
	require_command taskset
	taskset -c 0 true && taskset -c 1 true || skip "this takes CPUs 0 and 1"
	cp "$CALLS" "on-$$"
	run -0 xperf trace --json -C 1 -e fchdir -o out -- \
		sh -c 'taskset -c 0 "$0" count 40; taskset -c 1 "$0" count 4' "./on-$$"
	assert_equal "$(calls out fchdir "select(.comm == \"on-$$\").cpu" | xargs)" "1 1 1"
	assert_contains "$output" "another CPU is seen in part"
}

@test "-u traces the processes of a user" {
	require_command setpriv
	user=$((2000000 + $$))
	setpriv --reuid "$user" true || skip "there is no such user id here"
	run -125 xperf trace -u "$user" true
	assert_contains "$output" "has no processes"
	mkfifo fifo
	exec {writer}<>fifo
	setpriv --reuid "$user" cat <fifo >copy 3>&- &
	STARTED+=($!)
	wait_until is_asleep "${STARTED[0]}" cat
	xperf trace --json -u "$user" -e write -o out -- sh -c 'echo hello >fifo; until [ -s copy ]; do sleep 0.02; done'
	assert_equal "$(calls out write '"\(.pid) \(.args.count)"')" "${STARTED[0]} 6"
}

@test "-D leaves out the start" {
	xperf trace --json -D 500 -e chdir -o out sh -c \
		'cd /; until grep -q chdir "$0"; do cd /tmp; sleep 0.05; done' "$PWD/out"
	assert_equal "$(calls out chdir .name | head -n 1)" chdir
	xperf trace -s -D 600000 -o out "$CALLS" count 4
	assert_empty "$(in_summary out getppid)"
}

@test "-T shows the clock's time instead of that since the first line" {
	xperf trace record -q "$CALLS" flood 1
	start=$(xperf trace -i perf.data -e getppid --json | jq .start_ns)
	assert_matches "$(xperf trace -i perf.data -e getppid)" '^ *0\.000 '
	assert_equal "$(xperf trace -i perf.data -e getppid -T | cut -d . -f 1 | xargs)" $((start / 1000000))
}

@test "calls recorded on another architecture get none of this one's names" {
	xperf trace record -q "$CALLS" count 4
	number=$(xperf trace -i perf.data -e fchdir --json | jq .number | head -n 1)
	assert_equal "$(xperf trace -i perf.data -e "syscall_$number" | grep -c 'fchdir(')" 3
	LC_ALL=C sed "s/$(uname -m)\x00/$(uname -m | tr -c '\n' z)\x00/g" perf.data >foreign.data
	provoke 'recorded on another architecture' 'an xperf built for that one' xperf trace -i foreign.data -S -o out
	assert_equal "$(in_summary out "syscall_$number"),$(in_summary out fchdir)" "3 3,"
	assert_equal "$(grep -c "syscall_$number(" out)" 3
	assert_equal "$(xperf trace -i foreign.data -e "syscall_$number" 2>/dev/null | wc -l)" 3
	run -1 xperf trace -i foreign.data -e fchdir
	assert_matches "$output" 'another architecture.*syscall_'
	remedied xperf trace -i perf.data -S -o out
}

@test "a pause forgets which descriptors were open" {
	mkfifo control ack
	echo 1 | tee a >b
	xperf trace --json -e read -o out --control fifo:control,ack bash -c '
		tell() { echo "$1" >control; read -r <ack; }
		exec 7<a; tell disable; exec 7<b; read -r -n 1 -u 7; tell enable; read -r -u 7; sleep 0.1'
	assert_equal "$(calls out read 'select(.args.fd == 7) | .paths.fd.text // "b" | sub(".*/"; "")')" b
}

@test "a reader that has had enough ends the trace" {
	status=0
	xperf trace -e getppid -o - "$CALLS" flood 100000000000 2>/dev/null | head -n 2 >out || status=$?
	assert_equal "$status $(wc -l <out)" "143 2"
}

@test "lost events are counted and said" {
	run -0 xperf trace -S --json -m 1 -e getppid -o out sh -c \
		'kill -STOP $PPID; "$0" flood 5000; kill -CONT $PPID' "$CALLS"
	assert_matches "$output" 'lost [0-9]+ events.*raise -m'
	assert_between "$(summary out '.lost + 2 * ([.syscalls[].calls] | add // 0)')" 9998 10300
	assert_equal "$(jq -s 'map(select(.type == "lost").count) | add' out)" "$(summary out .lost)"
}

@test "files are shown when they change, and in the summary" {
	echo 5 >level
	echo 100 >total
	xperf trace -S -e getppid -f level,unit=V -F total --file-interval 5 -o out sh -c '
		await() { until grep -q "$1" out; do sleep 0.02; done; }
		await "level.*: 5"; echo 7 1<>level; await "level.*: 7"
		"$0" flood 1; echo 130 1<>total; await "total: "' "$CALLS"
	assert_equal "$(sed -n 's/^[^:]*: \(file .*\|known_calls\).*/\1/p' out)" \
		$'file level,unit=V: 5 V\nfile level,unit=V: 7 V\nknown_calls\nfile total: +30, total 30'
	assert_contains "$(<out)" "# File level,unit=V: min 5, mean"
	assert_contains "$(<out)" "# File total: total 30"
}

@test "-F with one of perf's words traces page faults, and with any other a file" {
	echo 1 >maj
	assert_equal "$(xperf trace --dry-run -F maj true | jq -r .event)" major-faults
	assert_equal "$(xperf trace --dry-run -F -- true | jq -r .event)" major-faults
	assert_contains "$(xperf trace --dry-run -s -F ./maj true | jq -r .event | xargs)" "sys_exit ./maj"
	xperf trace -F min -o out "$CALLS" flood 1
	assert_matches "$(<out)" 'minor-faults \[[^]]+\] => 0x[0-9a-f]+ \(known_calls\)'
}

@test "--call-graph shows who made the call" {
	xperf trace --call-graph dwarf -e fchdir --json -o out "$CALLS" count 4
	assert_matches "$(jq -r '.stack | join(" ")' out)" \
		'^syscall\+0x[0-9a-f]+ \(libc[^)]*\) make_calls\+0x[0-9a-f]+ \(known_calls\) '
	xperf trace --max-stack 2 -e fchdir -o out "$CALLS" count 4
	assert_equal "$(wc -l <out)" 9
	xperf trace --min-stack 100 -e fchdir -o out "$CALLS" count 4
	[[ ! -s out ]]
}

@test "-i reads what 'trace record' has written, and what perf has" {
	xperf trace record -q -o ours.data "$CALLS" count 40
	xperf trace -i ours.data -S -e chdir >out
	assert_equal "$(in_summary out chdir),$(grep -c 'chdir(.*ENOENT' out)" "60 60,60"
	require_perf
	perf record -q -N -e 'raw_syscalls:*' -o theirs.data "$CALLS" count 40
	xperf trace -i theirs.data -s >out
	assert_equal "$(in_summary out getppid),$(in_summary out fchdir)" "120 0,30 30"
	xperf record -q -o clock.data true
	run -1 xperf trace -i clock.data
	assert_contains "$output" "xperf trace record"
}

@test "the calls of a 32-bit program do not get the names of other calls" {
	cc -m32 -nostdlib -static -xassembler - -o old 2>/dev/null <<-'END' && ./old || skip "cannot run i386 code"
		.globl _start
		_start: mov $20, %eax; int $0x80; mov $1, %eax; mov $0, %ebx; int $0x80
	END
	run -0 xperf trace --json -o out sh -c 'exec ./old'
	assert_equal "$(tail -n 3 out | jq -r .name | xargs)" "execve compat_syscall_20 compat_syscall_1"
	assert_contains "$output" "32-bit programs"
}

@test "bad requests are refused with their cause" {
	refused() {
		run -125 xperf trace "${@:2}" true
		assert_contains "$output" "$1"
	}
	refused "did you mean 'openat'?" -e opnat
	refused "unknown tracepoint" -e sched:absent
	refused "both chosen and left out" -e read -e '!write'
	refused "cannot leave it out" -e '!sched:sched_switch'
	refused "choose maj, min or all" --pf=some
	refused "not among the events" -s --switch-on sched:sched_switch
	refused "takes no command" -i perf.data
	refused "'me' is not a process id" --filter-pids me
	refused "loads no BPF" --map-dump=x
}

@test "without privileges it says what is needed" {
	require_unprivileged
	run -125 unprivileged ./xperf trace true
	assert_matches "$output" 'root|CAP_PERFMON'
	xperf trace record -q "$CALLS" count 4
	chmod a+r perf.data
	run -0 unprivileged ./xperf trace -i perf.data -e fchdir
	assert_matches "$output" 'fchdir\(arg0: .*shown raw|fchdir\(fd: '
}
