#!/usr/bin/env bats
# The command lines that record stores, and the key cmdline.

load common
load record
load report

# lines [OPTION...]: the values of the key, sorted, with | between them.
lines() {
	xperf report --json -s cmdline "$@" 2>/dev/null | jq -r '[.events[0].rows[].cmdline] | sort | join("|")'
}

@test "a reading counts from the fork or exec before it, and never for another program" {
	recording <<-EOF
		event name=cpu-clock
		comm pid=1 name=make time=0
		cmdline pid=1 name=make text="make all" time=0
		fork pid=2 ppid=1 time=100
		sample ip=1 pid=2 time=110
		comm pid=2 name=cc exec=1 time=200
		sample ip=1 pid=2 time=210 period=2
		cmdline pid=2 name=cc text="cc a.c" time=290
		comm pid=2 name=cc exec=1 time=300
		cmdline pid=2 name=cc text="cc overtaken.c" began=299 time=310
		sample ip=1 pid=2 time=320 period=4
		cmdline pid=2 name=lost text="an exec without a record" time=330
		fork pid=2 ppid=1 time=400
		sample ip=1 pid=2 time=410 period=8
		fork pid=3 ppid=1 time=500
		cmdline pid=3 name=make text="make all" time=510
		fork pid=3 tid=4 ppid=3 time=520
		sample ip=1 pid=3 tid=4 time=530 period=16
		cmdline pid=3 name=make text="worker \x1b[2J" time=540
	EOF
	assert_equal "$(xperf report --json -s cmdline | jq -c '[.events[0].rows[] | .period, .cmdline]')" \
		'[16,"worker \u001b[2J",8,"make [not read]",4,"cc [not read]",2,"cc a.c",1,"make all"]'
	xperf report -s cmdline >shown
	assert_name_is_escaped report
}

@test "a narrow column keeps the names of files" {
	recording <<-EOF
		event name=cpu-clock
		comm name=cc1 time=0
		cmdline name=cc1 time=0 text="/usr/lib/gcc/12/cc1 -quiet -I ../include -D V=1.2 -Wa,x.y src/slow.c -O2 -o out"
		sample ip=1
	EOF
	assert_contains "$(xperf report -F cmdline -w 30)" "  cc1 ... slow.c ..."
	assert_contains "$(xperf report -F cmdline)" "/usr/lib/gcc/12/cc1 -quiet -I ../include"
}

@test "a reading that hangs holds up neither the start nor the end" {
	require_root
	unshare -m true || skip "needs a mount namespace"
	in_background "$WORKLOADS/split" 600003
	wait_until grep -qs split "/proc/$PID/comm"
	mkfifo never
	# shellcheck disable=SC2016  # for the inner shell
	run unshare -m sh -c 'mount --bind never "/proc/$1/cmdline" || exit 77
		exec timeout -s KILL 60 "$0" record -e cpu-clock:u -p "$1" sleep 0.3' "$XPERF" "$PID"
	((status != 77)) || skip "nothing can be mounted on /proc here"
	assert_equal "$status" 0
	assert_contains "$output" "reading the command line of process $PID hangs"
	assert_equal "$(lines)" "split [not read]"
	# shellcheck disable=SC2016
	local hung=(unshare -m sh -c 'mount --bind never "/proc/$0/cmdline" && exec "$@" -p "$0" sleep 0.3'
		"$PID" "$XPERF" record -e cpu-clock:u)
	provoke 'hangs, so none has been stored' --no-cmdlines "${hung[@]}"
	remedied "${hung[@]}" --no-cmdlines
}

@test "a recording without them says so" {
	recording <<<$'event name=cpu-clock\ncomm name=app\nsample ip=1'
	assert_equal "$(lines)" "app [not read]"
	provoke 'has no command lines for these' "'xperf record'" xperf report -s cmdline
	xperf record -q -e cpu-clock:u "$WORKLOADS/split" 100
	remedied xperf report -s cmdline
}

@test "children have their own arguments and titles, and perf reads the file" {
	xperf record -q -e cpu-clock:u sh -c "'$WORKLOADS/titles' 300 'db: writer' 'db: backend'; '$WORKLOADS/split' 200"
	assert_equal "$(lines --percent-limit 10)" "$WORKLOADS/split 200|db: backend|db: writer"
	assert_contains "$(xperf report --tasks -s cmdline)" "titles 300 db: writer db: backend"
	assert_contains "$(xperf diff -s cmdline perf.data perf.data)" "db: writer"
	require_perf
	assert_equal "$(perf script -F tid | wc -l)" "$(xperf report --json | jq '.events[0].samples')"
}

@test "processes that end between two passes over the rings are read, or marked" {
	# shellcheck disable=SC2016  # for the inner shell
	xperf record -q -e cpu-clock:u sh -c 'for i in $(seq 10 49); do sleep 0.0$i; done'
	xperf report --tasks --json -s cmdline | jq -r '.tasks[] | select(.comm == "sleep") | .cmdline' >found
	assert_equal "$(wc -l <found)" 40
	assert_empty "$(awk '$0 != "sleep 0.0" NR + 9 && $0 != "sleep [not read]"' found)"
	assert_between "$(grep -c 0.0 found)" 30 40
}

@test "a running process has its own in every file of a series, and in top" {
	in_background "$WORKLOADS/split" 600001
	wait_until grep -qs split "/proc/$PID/comm"
	spinner=$PID
	in_background "$XPERF" record -q -e cpu-clock:u -p "$spinner" --switch-output=1s
	# shellcheck disable=SC2016  # for eval
	wait_until eval '(($(compgen -G "perf.data.2*" | wc -l) >= 2))'
	kill -TERM "$PID"
	finish "$PID" || true
	files=(perf.data.2*)
	assert_equal "$(lines -i "${files[0]}")" "$WORKLOADS/split 600001"
	assert_equal "$(lines -i "${files[1]}")" "$WORKLOADS/split 600001"
	assert_contains "$(xperf top -e cpu-clock:u -p "$spinner" -s cmdline -d 1 --iterations 1)" "split 600001"
}

@test "a target with too many threads to watch still has its children's" {
	require_command python3
	in_background python3 -c '
import os, subprocess, sys, threading, time
for _ in range(70): threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
open("ready", "w")
while not os.path.exists("perf.data"): time.sleep(0.01)
subprocess.run(sys.argv[1:])' "$WORKLOADS/split" 700
	wait_until test -e ready
	xperf record -q -e cpu-clock:u -p "$PID"
	assert_equal "$(lines -c split)" "$WORKLOADS/split 700"
}

@test "another user's is stored only with --cmdlines" {
	require_root
	require_unprivileged "$WORKLOADS/split"
	# -a also sees another run of this test, as root starts its workload.
	ms=$((700000 + $$))
	in_background setpriv --reuid=65534 --regid=65534 --clear-groups ./split "$ms"
	wait_until grep -qs split "/proc/$PID/comm"
	for target in "-p $PID" -a; do
		# shellcheck disable=SC2086  # several words
		xperf record -q -e cpu-clock $target sleep 0.5
		assert_equal "$(lines --pid "$PID")" "split [another user's]"
		provoke "other users' processes were not stored" --cmdlines xperf report -s cmdline
		run -1 grep -qa "split $ms" perf.data
	done
	xperf record -q -e cpu-clock -p "$PID" --cmdlines sleep 0.5
	assert_equal "$(lines)" "./split $ms"
	remedied xperf report -s cmdline
	unprivileged ./xperf record -q -o own.data ./split 100
	assert_equal "$(lines -f -i own.data -c split --percent-limit 50)" "./split 100"
}

@test "no export has one unless the key asks for it, and --no-cmdlines stores none" {
	echo "'$WORKLOADS/titles' 100 s3cret" >job
	xperf record -q -g -e cpu-clock:u sh job
	{
		xperf report --json
		xperf report --folded
		xperf report --html -
		xperf report --pprof - | gzip -d
		xperf report --tasks --json
		xperf report --header
		xperf script --show-all-events
		xperf script --show-all-events --json
		xperf data convert --to-json -
		# The dump's last column, with its lines joined.
		xperf script -D | sed -n 's/^\.  [0-9a-f]\{4\}: .\{50\}//p' | tr -d '\n' >dumped
	} >exported 2>&1
	assert_contains "$(<dumped)" xperfmsg
	run -1 grep -a s3cret exported dumped
	assert_matches "$(xperf report -s cmdline --folded)" $'(^|\n)s3cret;'
	assert_contains "$(xperf report -s cmdline --html -)" s3cret
	assert_contains "$(xperf report -s cmdline --pprof - | gzip -d | tr -d '\0')" s3cret
	xperf record -q --no-cmdlines -e cpu-clock:u sh job
	run -1 grep -a s3cret perf.data
}

@test "with the /proc of another PID namespace, no command line is read" {
	unshare -pf true || skip "cannot make a PID namespace"
	provoke 'no command lines are stored' --mount-proc unshare -pf "$XPERF" record -e cpu-clock:u true
	remedied unshare -pf --mount-proc "$XPERF" record -e cpu-clock:u true
}
