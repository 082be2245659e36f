#!/usr/bin/env bats
# xperf report --tasks.

load common
load report

# tasks JQ_ROW [OPTION...]: one value for each task, in the order of the tree.
tasks() {
	xperf report --tasks --json "${@:2}" | jq -r "[.tasks[] | $1] | join(\" \")"
}

family() {
	recording "$@" <<-EOF
		event name=cpu-clock
		comm pid=9 name=shell time=0
		fork pid=10 ppid=9 time=1000000000
		comm pid=10 name=make exec=1 time=1001000000
		fork pid=11 ppid=10 time=1100000000
		fork pid=12 ppid=10 time=1200000000
		fork pid=11 tid=13 ppid=11 time=1300000000
		comm pid=11 tid=13 name=worker time=1300000001
		fork pid=14 ppid=11 ptid=13 time=1400000000
		sample ip=1 pid=11 period=20000000 time=1410000000
		sample ip=1 pid=11 tid=13 period=30000000 time=1420000000
		exit pid=12 time=1500000000
		exit pid=11 time=1550000000
		exit pid=11 tid=13 time=1600000000
		fork pid=12 ppid=10 time=1700000000
		comm pid=12 name="a\x1b[2Jb" exec=1 time=1700000001
		sample ip=1 pid=12 period=5000000 time=1800000000
		exit pid=10 time=2000000000
	EOF
}

@test "the tree has each generation of a pid, and a process covers its threads" {
	family
	assert_equal "$(tasks '"\(.depth):\(.tid):\(.parent)"')" \
		"0:9:null 1:10:9 2:11:10 3:13:11 3:14:11 2:12:10 2:12:10"
	assert_equal "$(tasks '"\(.start_ns // -1e6 | . / 1e6)+\(.wall_ns / 1e6)"')" \
		"-1+1000 0+1000 100+500 300+300 400+600 200+300 700+300"
	assert_equal "$(tasks '.cpu_ns / 1e6')" "0 0 50 30 0 0 5"
	assert_equal "$(tasks 'select(.uncertain) | .tid')" "9 14 12"
	xperf report --tasks >shown
	assert_matches "$(<shown)" '11 +13 +11 +0.300 +0.300 +0.030 {8}worker'
	assert_name_is_escaped "report --tasks"
}

@test "a pipe gives the same tree, and other formats are refused" {
	family
	mv perf.data file.data
	family --pipe
	assert_equal "$(xperf report --task -i - <perf.data)" "$(xperf report --tasks -i file.data)"
	run -1 xperf report --tasks --folded
	assert_contains "$output" "text or JSON"
}

@test "tasks that are each other's parents are all listed" {
	recording <<-EOF
		event name=faults config=2
		fork pid=2 ppid=3 existing=1 time=0
		fork pid=3 ppid=2 existing=1 time=0
	EOF
	assert_equal "$(tasks '"\(.pid):\(.cpu_ns)"')" "2:null 3:null"
	assert_contains "$(xperf report --tasks 2>&1)" "CPU times are not known"
}

@test "perf's recording has the tasks that perf lists" {
	require_perf
	perf record -q -N --no-bpf-event -e task-clock:u sh -c 'sleep 0.1; sh -c "ls; ls"; true' >/dev/null
	assert_equal "$(tasks '"\(.tid):\(.comm)"' | tr ' ' '\n' | sort)" \
		"$(perf report --tasks | tr -d '|' | awk '$1 + 0 { print $2 ":" $4 }' | sort)"
	assert_between "$(tasks 'select(.comm == "sleep") | .wall_ns')" 1e8 "$(tasks 'select(.depth == 0) | .wall_ns')"
}
