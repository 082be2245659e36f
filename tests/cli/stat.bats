#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2153,SC2154  # workloads expand their own variables; load and run set more

load common
load stat
load unprivileged

setup() {
	common_setup
	require_perf_events
	# An ordinary user's events get a :u, which these tests would have to strip everywhere.
	FAULT=page-faults:u
}

teardown() {
	[[ -z ${held-} ]] || kill "$held" 2>/dev/null || true
	remove_unprivileged_directory
}

# Starts three threads that each take 1000 faults once a line is written to `go`.
hold_threads() {
	mkfifo go
	"$FAULTS" 1000 3 wait <>go >ready 3>&- &
	held=$!
	wait_until test -s ready
}

@test "the default table has perf's events, comments and times" {
	run -0 --separate-stderr xperf stat echo hello
	assert_equal "$output" hello
	assert_contains "$stderr" "Performance counter stats for 'echo hello':"
	assert_matches "$stderr" '[0-9]\.[0-9]{2} msec task-clock(:u)? +# +[0-9.]+ CPUs utilized'
	assert_matches "$stderr" '[0-9] +page-faults(:u)? +# +[0-9.]+ [KM]?/sec'
	assert_matches "$stderr" 'seconds time elapsed.*seconds user.*seconds sys'
}

@test "without a PMU the default run says once what is missing" {
	! has_pmu || skip "this machine has a PMU"
	run -0 xperf stat -d -r 2 true
	assert_equal "$(grep -c 'no PMU' <<<"$output")" 1
	assert_equal "$(grep -cE '<not supported> +(cycles|instructions|branch|L1|LLC)' <<<"$output")" 8
}

@test "threads and children are counted, unless -i" {
	count -e "$FAULT" sh -c '"$0" 1000 2; "$0" 1000; true' "$FAULTS"
	assert_between "$(value "$FAULT")" 3000 3500
	count -i -e "$FAULT" "$FAULTS" 1000 2
	assert_between "$(value "$FAULT")" 1 300
}

@test "counts and CSV columns agree with perf's" {
	require_perf
	options=(-r 2 -x ';' -e "$FAULT,task-clock:u" "$FAULTS" 2000)
	perf stat "${options[@]}" 2>theirs
	xperf stat "${options[@]}" 2>ours
	assert_between "$(($(head -1 ours | cut -d';' -f1) - $(head -1 theirs | cut -d';' -f1)))" -20 20
	shape() { sed -E 's/[0-9]+/9/g; s/9%?(\.9)?/9/g; s/[KMG]\/sec/\/sec/' "$1" | cut -d';' -f1-8; }
	assert_equal "$(shape ours)" "$(shape theirs)"
}

@test "the exit status is the workload's" {
	run -7 xperf stat -e "$FAULT" sh -c 'exit 7'
	assert_contains "$output" "$FAULT"
	run -139 xperf stat -e "$FAULT" sh -c 'ulimit -c 0; kill -SEGV $$'
	assert_contains "$output" "Segmentation fault"
	run -127 xperf stat ./absent
	assert_lacks "$output" "Performance counter stats"
	touch plain
	run -126 xperf stat ./plain
}

@test "a refused run starts no workload and keeps the old output" {
	echo old >counts
	run -125 count -f absent touch ran
	run -125 count -e no-such-event touch ran
	run -125 xperf stat -o absent/counts touch ran
	assert_contains "$output" "cannot write to absent/counts"
	[[ ! -e ran ]]
	assert_equal "$(<counts)" old
}

@test "options that contradict or that xperf lacks are refused by name" {
	while IFS='|' read -r options message; do
		# shellcheck disable=SC2086  # several options
		run -125 xperf stat $options true
		assert_contains "$output" "$message"
	done <<-'END'
		-j -x,|-j and -x
		-x"|separator
		-A|-a or -C
		--per-thread|-p, -t or -a
		--interval-count 2|needs -I
		--table|needs -r
		-n -e cs|-n counts nothing
		--all-user --all-kernel|--all-user and --all-kernel
		-o x --log-fd 1|--log-fd
		--log-fd 99|--log-fd
		-p 1 --for-each-cgroup /|-p, -t
		--iostat|iostat
		--per-cache=L5|not a level of cache
		--per-cluster|-a or -C
	END
}

@test "the members of a group share their times, also when one is missing" {
	count -e "{software/config=999/u,task-clock:u,software/config=998/u,$FAULT}" "$FAULTS" 1000
	assert_equal "$(value software/config=999/u)" "<not supported>"
	assert_between "$(value "$FAULT")" 1000 1300
	assert_equal "$(key "$FAULT" event-runtime)" "$(key task-clock:u event-runtime)"
}

@test "a weak group that cannot be opened is split" {
	run -0 count -e "{task-clock:u,software/config=999/u,$FAULT}:W" "$FAULTS" 1000
	assert_contains "$output" "counted separately"
	assert_between "$(jq -r 'select(.event | startswith("page"))."counter-value"' counts)" 1000 1300
	assert_equal "$(wc -l <counts)" 3
}

@test "-g makes one group, and --all-user marks its events" {
	run -0 xperf stat --dry-run -g -e cs,faults,task-clock true
	assert_equal "$(jq -sc 'map(.group)' <<<"$output")" "[0,0,0]"
	count --all-user -e page-faults "$FAULTS" 1000
	assert_between "$(value page-faults:u)" 1000 1300
}

@test "tool events give wall, user and system time" {
	count -e duration_time,user_time,system_time "$WORKLOADS/split" 100
	assert_between "$(($(value user_time) + $(value system_time)))" 99e6 130e6
	assert_between "$(value duration_time)" 99e6 1e12
}

@test "intervals add up to the summary" {
	count -I 10 --summary -e "$FAULT,duration_time,user_time" \
		sh -c '"$0" 1000; until grep -q interval counts; do sleep 0.01; done; "$0" 1000' "$FAULTS"
	assert_between "$(key "$FAULT" interval .interval | wc -w)" 2 1e6
	for event in "$FAULT" duration_time user_time; do
		assert_equal "$(total "$event" .interval)" "$(value "$event" '.interval == null')"
	done
}

@test "--interval-count and --timeout end the workload, with status 0" {
	count -I 10 --interval-count 3 -e duration_time sleep 600
	jq -se 'length == 3 and all(to_entries[]; .value.interval >= (.key + 1) / 100)' counts
	count --timeout 20 -e duration_time sleep 600
	assert_between "$(value duration_time)" 20e6 300e9
}

@test "an interrupt prints the counts" {
	run -143 xperf stat -e "$FAULT" sh -c 'kill -TERM $PPID; exec sleep 600'
	assert_matches "$output" "[0-9] +$FAULT"
}

@test "-D leaves out the start, and an event that never ran is not counted" {
	count -D 600000 -e "$FAULT,duration_time" "$FAULTS" 10
	assert_equal "$(value "$FAULT") $(value duration_time)" "<not counted> <not counted>"
}

@test "--control counts only between enable and disable" {
	mkfifo ctl ack
	echo 0 >n
	count -D -1 "${CONTROL[@]}" -e "$FAULT" -F n bash -c "$TELL"'
		"$0" 5000; echo 1 >n; tell enable; "$0" 1000; echo 11 >n; tell disable
		"$0" 5000; echo 111 >n; tell enable; "$0" 1000; echo 1111 >n; tell disable
		"$0" 5000; echo 11111 >n' "$FAULTS"
	assert_between "$(value "$FAULT")" 2000 3000
	assert_equal "$(value n)" 1010
}

@test "-p counts every thread of a process, and --per-thread each" {
	hold_threads
	count --per-thread -e "$FAULT" -p "$held" sh -c 'echo >go; tail -s 0.02 --pid "$0" -f /dev/null' "$held"
	assert_equal "$(key "$FAULT" thread | wc -w)" 4
	assert_matches "$(value "$FAULT")" '^(10[0-9]{2} ){3}[0-9]{1,2}$'
	assert_matches "$(key "$FAULT" thread)" " fault_threads-$held\$"
}

@test "-t counts one thread, and ends with it" {
	hold_threads
	mkfifo ctl ack
	for task in "/proc/$held/task"/*; do
		[[ ${task##*/} == "$held" ]] || tid=${task##*/}
	done
	count "${CONTROL[@]}" -e "$FAULT" -t "$tid" 3>&- &
	bash -c "$TELL tell ping; echo >go"
	wait $!
	assert_between "$(value "$FAULT")" 1000 1050
}

@test "threads that come and go while xperf attaches are no error" {
	python3 -c 'import threading
while True:
    threads = [threading.Thread(target=int) for _ in range(8)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]' 3>&- &
	held=$!
	wait_until grep -Eq '^Threads:\s+([2-9]|1[0-9])' "/proc/$held/status"
	for _ in {1..20}; do
		count -e "{task-clock:u,$FAULT},minor-faults:u" -p "$held" --timeout 2
		assert_lacks "$(<counts)" "not supported"
	done
}

@test "-r gives the mean and its standard error, with --pre and --post round each run" {
	echo 0 >n
	count -r 3 --pre 'echo pre >>log' --post 'echo post >>log' -F n \
		sh -c 'echo run >>log; echo $(($(cat n) * 2 + 10)) >n'
	assert_equal "$(paste -sd ' ' log)" "pre run post pre run post pre run post"
	# The changes are 10, 20 and 40.
	assert_equal "$(value n) $(key n variance)" "23.330000 37.8"
	run -0 xperf stat -n -r 3 --table true
	assert_contains "$output" "(3 runs)"
	assert_equal "$(grep -cE '\([-+][0-9.]+\) #' <<<"$output")" 3
}

@test "-r stops at a failed run, with its status" {
	echo 0 >n
	run -3 count -r 5 -F n sh -c 'n=$(cat n); [ $n -lt 4 ] || exit 3; echo $((n + 2)) >n'
	assert_contains "$output" "run 3 of 5 ended with status 3"
	assert_equal "$(value n)" 2
	run -125 xperf stat --pre false touch ran
	assert_contains "$output" --pre
	[[ ! -e ran ]]
}

@test "-o replaces, --append adds, --log-fd redirects and -q silences" {
	xperf stat -n -o log true
	xperf stat -n -o log true
	xperf stat -n -o log --append true
	assert_equal "$(grep -c '^# started on' log) $(grep -c 'time elapsed' log)" "2 2"
	run -0 --separate-stderr xperf stat -n --log-fd 1 true
	assert_contains "$output" "time elapsed"
	assert_empty "$stderr"
	run -0 xperf stat -q true
	assert_empty "$output"
	run -125 xperf stat -n -o /dev/full true
	assert_contains "$output" "No space left"
}

@test "CSV and JSON parse strictly under a decimal comma, whatever the names hold" {
	require_command localedef
	printf '%s\n' LC_NUMERIC 'decimal_point ","' 'thousands_sep "."' 'grouping 3' 'END LC_NUMERIC' >comma.def
	localedef -c -i comma.def ./comma 2>/dev/null || true
	locale=(env -u LC_ALL "LOCPATH=$PWD" LC_NUMERIC=comma)
	assert_equal "$("${locale[@]}" printf %.1f 1)" 1,0
	name=$'a "b",c;d\ne'
	echo 1234.5 >"$name"
	for format in '-x,' '-x;' -j; do
		"${locale[@]}" "$XPERF" stat "$format" -o "out$format" -I 1000 -e task-clock:u -f "$name" true
	done
	python3 - "$name" <<-'END'
		import csv, json, sys
		for separator in ",;":
		    clock, level = list(csv.reader(open("out-x" + separator, newline=""), delimiter=separator, strict=True))[-2:]
		    assert len(clock) == len(level) == 11, (clock, level)
		    assert float(clock[0]) > 0 and float(clock[1]) >= 0 and clock[5] == "100.00"
		    assert level[1:4] + level[8:] == ["1234.5", "", sys.argv[1]] + ["1234.5"] * 3, level
		level = [json.loads(line) for line in open("out-j")][-1]
		assert (level["event"], level["counter-value"]) == (sys.argv[1], "1234.500000"), level
	END
	# glibc's newlocale() leaks its copy of LOCPATH.
	run -0 "${locale[@]}" ASAN_OPTIONS=detect_leaks=0 "$XPERF" stat -f "$name" true
	assert_matches "$output" ' 1234\.5 +a "b",c;d\\x0ae '
}

@test "an unprivileged user gets user-space counts, and no false zero" {
	require_unprivileged "$FAULTS"
	run -0 unprivileged ./xperf stat -r 2 -j -o counts -e page-faults,context-switches ./fault_threads 1000
	assert_between "$(value page-faults:u)" 1000 1300
	assert_equal "$(value context-switches)" "<not supported>"
	assert_contains "$output" paranoid
	run -125 unprivileged ./xperf stat -a true
	assert_contains "$output" CAP_PERFMON
}

@test "a group with a probe lets the workload fork" {
	require_root
	[[ -d /sys/bus/event_source/devices/uprobe ]] || skip "the kernel has no uprobe PMU"
	cp "$WORKLOADS/probed" .
	TRACEFS_PATH=$PWD/none run -0 count -e "{$FAULT,uprobe:probed:probed_function}" ./probed 50 fork
	assert_contains "$output" "does not follow"
	assert_equal "$(value uprobe:probed:probed_function)" 50
}

@test "an ordinary user gets the whole I/O of a workload that has ended" {
	[[ -e /proc/self/io ]] || skip "the kernel keeps no I/O accounts"
	require_unprivileged
	unprivileged ./xperf stat -j -o counts -F '/proc/{pid}/io,key=wchar,name=written' -- \
		dd if=/dev/zero of=zeros bs=1000 count=77 status=none
	assert_equal "$(value written)" 77000
}

@test "-p counts a thread that started after the process was looked up" {
	mkfifo orders answers
	python3 -c 'import mmap, threading
orders, answers = open("orders"), open("answers", "w", buffering=1)
def fault():
    print(file=answers)
    orders.readline()
    pages = mmap.mmap(-1, 5000 * mmap.PAGESIZE)
    pages[::mmap.PAGESIZE] = bytes(5000)
    print(file=answers)
orders.readline()
threading.Thread(target=fault).start()
threading.Event().wait()' 3>&- &
	held=$!
	exec 7>orders 8<answers
	local step='echo >orders; head -n1 answers'
	count -e "$FAULT" -p "$held" --pre "$step" sh -c "$step"
	assert_between "$(value "$FAULT")" 5000 5500
}
