#!/usr/bin/env bats
# xperf top, as frames of text.

load common
load record

FPM='fpm=page-faults/cpu-clock*1e6'

# frame N: of the file `frames`; $ for the last.
frame() {
	awk -v wanted="$1" '/^# Frame/ { n++; if (wanted == "$") text = "" }
		wanted == "$" || n == wanted { text = text $0 "\n" } END { printf "%s", text }' frames
}

# share NAME: in the frame on standard input.
share() {
	awk -v name="$1" '/%/ && $NF == name { print $1 + 0; exit }'
}

has_frames() {
	(($(matching -c '^# Frame' frames) >= $1))
}

# waiting SHELL_COMMAND: sets TARGET to a shell that runs it after `go`.
waiting() {
	mkfifo gate
	in_background sh -c "read -r _ <gate; $1"
	TARGET=$PID
}

go() {
	echo >gate
}

# start_top OPTION...: sets TOP, and returns once it samples.
start_top() {
	: >frames
	in_background "$XPERF" top -v "$@" >frames 2>notices
	TOP=$PID
	wait_until is_sampling
}

# shows REGEX OPTION...: in a run of one frame. A busy machine may keep the workload out of some.
shows() {
	xperf top -d 0.1 --iterations 1 "${@:2}" >frames && [[ $(<frames) =~ $1 ]]
}

# Its loop waits in ppoll (271, or 73 on arm64) on several descriptors. Before that it may wait on
# one, for the first readings of its files.
is_sampling() {
	local call count
	[[ -s frames ]] && return
	read -r call _ count _ <"/proc/$TOP/syscall"
	[[ $call == 271 || $call == 73 ]] && ((count > 1))
}

@test "the last frame has the 60/30/10 split of a process that ends, to its last sample" {
	waiting "exec '$WORKLOADS/split' 600"
	start_top -p "$TARGET" -d 1000 -e cpu-clock:u
	go
	finish "$TOP"
	assert_matches "$(<frames)" "# Frame 1 at .* process $TARGET, ended, lost: 0.*Shared Object +Symbol"
	assert_between "$(frame 1 | share sixty)" 56 64
	assert_between "$(frame 1 | share thirty)" 26 34
	assert_between "$(frame 1 | share ten)" 7 13
}

@test "no sample is held back, earlier ones decay by 7/8, and -z drops them" {
	local counts last
	for zero in --no-zero -z; do
		waiting "exec 4<>gate; '$WORKLOADS/two_phases' 2000 0 /dev/null; : >over; read -r _ <&4"
		start_top -p "$TARGET" -d 0.05 -e page-faults:u -c 1 -n -m 512 "$zero"
		go
		wait_until test -e over
		last=$(($(matching -c '^# Frame' frames) + 4))
		wait_until has_frames $((last + 1))
		kill -INT "$TOP"
		finish "$TOP"
		counts=$(awk '/^# Frame/ { if (n++) print c; c = 0 } $NF == "fault" { c = $2 }' frames | sed -n "1,${last}p")
		# What is new in each frame adds up to all the faults.
		assert_between "$(awk -v kept="$([[ $zero == -z ]] && echo 0 || echo 0.875)" \
			'{ all += $1 - kept * last; last = $1 } END { print all }' <<<"$counts")" 3980 4020
		if [[ $zero == -z ]]; then
			assert_equal "$(tail -1 <<<"$counts")" 0
		else
			assert_between "$(tail -1 <<<"$counts")" 1 3000
		fi
		rm gate over
	done
}

@test "--iterations, -E, -f N and --fields shape the frames" {
	in_background "$WORKLOADS/split" 60000
	xperf top -p "$PID" -d 0.2 --iterations 3 -E 1 --fields sym,samples >frames
	assert_equal "$(matching -c '^# Frame' frames)" 3
	assert_matches "$(frame 3)" '# Symbol +Samples'
	assert_equal "$(frame 3 | grep -c '^ ')" 1
	wait_until shows 'Samples: [1-9]' -p "$PID" -f 1000000 -F 999 -M intel
	assert_lacks "$(<frames)" '%'
	assert_lacks "$(<frames)" 'File'
}

@test "call graphs are unwound live" {
	in_background "$WORKLOADS/split" 60000
	start_top -p "$PID" -d 0.1 --call-graph unwind,16384,folded,callee --no-children
	wait_until grep -q 'sixty;main;.*_start' frames
}

@test "a metric is a column, and files are gauges" {
	echo 7 >level
	echo 100 >total
	waiting "echo 42 >level; echo 100100 >total; exec '$WORKLOADS/two_phases' 3000 100 /dev/null"
	LC_ALL=C.UTF-8 start_top -p "$TARGET" -i -d 1000 -M "$FPM" -f level,unit=C -F total,unit=B
	go
	finish "$TOP"
	assert_matches "$(<frames)" '# File level,unit=C: +42 C  ▁.# File total,unit=B: +[1-9][0-9]* B/s  █'
	assert_matches "$(<frames)" '# Metric fpm: [0-9.]+.*# Overhead +fpm +Shared Object'
	# Its first sample brings the faults since the one before: a few hundred of the 3000.
	assert_between "$(awk '$NF == "compute" { print $2; exit }' frames)" 0 5
}

@test "each event of a metric has call graphs" {
	waiting "exec '$WORKLOADS/two_phases' 3000 20 /dev/null"
	start_top -p "$TARGET" -i -d 1000 -M "$FPM" --call-graph unwind,16384,folded,callee --no-children
	go
	finish "$TOP"
	assert_matches "$(<frames)" "of event 'page-faults.*fault;.*main;"
}

@test "lost samples are counted" {
	waiting "exec '$WORKLOADS/two_phases' 10000 0 /dev/null"
	start_top -p "$TARGET" -d 1000 -e page-faults -c 1 -m 1
	kill -STOP "$TOP"
	go
	finish "$TARGET"
	kill -CONT "$TOP"
	finish "$TOP"
	assert_between "$(sed -n 's/^# Frame.*lost: //p' frames)" 19000 21000
	assert_matches "$(<frames)" 'Quality: 9[0-9.]+% lost'
}

@test "cgroups are a key and a target" {
	require_whole_cpus
	require_scratch_cgroup
	in_background "${IN_CGROUP[@]}" "$CGROUP_DIR" "$WORKLOADS/split" 60000
	wait_until runs "$PID" split
	wait_until shows "% +/$CGROUP +split" -s cgroup,comm
	wait_until shows 'Samples: [1-9]' -s comm -G "$CGROUP"
	assert_matches "$(<frames)" '(100|9[0-9])\...% +split'
}

@test "a user who may not measure CPUs sees their own processes, and is told" {
	require_unprivileged "$WORKLOADS/split"
	# shellcheck disable=SC2016  # the inner shell expands it
	run -0 --separate-stderr unprivileged sh -c \
		'./split 60000 & busy=$!; ./xperf top -d 0.1 >frames & top=$!
		for _ in $(seq 3000); do grep -qs sixty frames && break; sleep 0.02; done
		kill $top $busy; wait $top && cat frames'
	assert_matches "$output" 'only your own processes.*sixty'
	# shellcheck disable=SC2154  # run sets it
	assert_contains "$stderr" 'showing only your own processes'
}

resident_kib() {
	awk '/^RssAnon/ { print $2 }' "/proc/$TOP/status"
}

# churn_once: returns when the samples of its processes have been shown and dropped.
churn_once() {
	go
	wait_until test -e over
	rm over
	wait_until has_frames $(($(matching -c '^# Frame' frames) + 3))
}

@test "memory stays flat while processes come and go, and the living keep their names" {
	# A sanitizer would hold on to what is freed.
	export ASAN_OPTIONS=${ASAN_OPTIONS-}:quarantine_size_mb=0
	local before allowed_kib=6000
	# Its allocator still keeps a pool for each size.
	[[ $BUILD != *asan* ]] || allowed_kib=12000
	waiting "for round in 1 2 3; do '$WORKLOADS/churn' 1200 40; : >over; read -r _ <gate; done
		'$WORKLOADS/split' 100; i=0; while [ \$i -lt 100000 ]; do i=\$((i + 1)); done"
	start_top -p "$TARGET" -d 0.02 -z -e cpu-clock:u -s pid,comm,dso,sym -m 1024
	churn_once
	before=$(resident_kib)
	churn_once
	churn_once
	# Keeping them would take 7 KiB for each process, or 16 MiB.
	assert_between "$(($(resident_kib) - before))" -100000 "$allowed_kib"
	go
	finish "$TOP"
	assert_matches "$(<frames)" "([0-9]+):c[0-9]+ +c[0-9]+ +churn +\[\.\] live_briefly"
	assert_matches "$(tail -300 frames)" "$TARGET:sh +sh +[a-z]*(sh|box) "
}

@test "it ends quietly when its reader does" {
	in_background "$WORKLOADS/split" 60000
	xperf top -p "$PID" -d 0.01 -e cpu-clock:u 2>notices | head -1 >frames
	assert_lacks "$(<notices)" error
}

@test "what it cannot do is refused by name" {
	run -1 xperf top --switch-on cycles
	assert_contains "$output" 'switch-on'
	run -1 xperf top -p $$ -s symbol_daddr
	assert_contains "$output" 'top does not sample that'
	run -1 xperf top -p $$ -f missing
	assert_contains "$output" missing
	run -1 xperf top -F 99 -c 5
	assert_contains "$output" '-F and -c'
	run -1 xperf top --call-graph fp,sideways
	assert_contains "$output" sideways
	run -0 --separate-stderr xperf top --dry-run -e cpu-clock -G web --force --overwrite --no-bpf-event
	assert_equal "$(jq -r .cgroup <<<"$output")" web
}
