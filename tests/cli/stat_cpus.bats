#!/usr/bin/env bats
# stat on whole CPUs: aggregation, PMUs with several instances, and cgroups.
# shellcheck disable=SC2016  # workloads expand their own variables

load common
load cgroup
load stat

setup() {
	common_setup
	require_whole_cpus
}

teardown() {
	remove_scratch_cgroups
}

put() {
	mkdir -p "$(dirname "sys/$1")"
	echo "$2" >"sys/$1"
}

# A sysfs in which CPUs 0 and 1 are two cores of socket 3.
two_cpus() {
	(taskset -c 0 true && taskset -c 1 true) || skip "needs CPUs 0 and 1"
	put devices/system/cpu/online 0-1
	for cpu in 0 1; do
		put "devices/system/cpu/cpu$cpu/topology/physical_package_id" 3
		put "devices/system/cpu/cpu$cpu/topology/die_id" 0
		put "devices/system/cpu/cpu$cpu/topology/core_id" $((10 - cpu * 8))
	done
	export SYSFS_PATH=$PWD/sys
}

# uncore_pmu NAME CPUS: its event `touch` is the kernel's page faults, in pairs.
uncore_pmu() {
	local pmu=bus/event_source/devices/$1
	put "$pmu/type" 1
	put "$pmu/cpumask" "$2"
	put "$pmu/format/event" config:0-7
	put "$pmu/events/touch" event=2
	put "$pmu/events/touch.scale" 0.5
	put "$pmu/events/touch.unit" pairs
}

@test "counters of whole CPUs are opened running, since one opened disabled may never count" {
	require_whole_cpus
	require_command strace
	ASAN_OPTIONS=detect_leaks=0 strace -qq -e trace=perf_event_open -o calls "$XPERF" stat -o /dev/null -a -e faults true
	assert_matches "$(matching PAGE_FAULTS calls)" '}, -1, 0, '
	assert_empty "$(matching 'PAGE_FAULTS.*disabled=1.*}, -1, ' calls)"
}

@test "-A and -C show the work on the CPU where it ran" {
	two_cpus
	count -a -A -e page-faults taskset -c 1 "$FAULTS" 5000
	assert_equal "$(key page-faults cpu)" "0 1"
	assert_between "$(value page-faults '.cpu == "1"')" 5000 1e9
	count -C 1 -A -e page-faults taskset -c 1 "$FAULTS" 5000
	assert_equal "$(key page-faults cpu)" 1
	assert_between "$(value page-faults)" 5000 1e9
}

@test "cores, dies, sockets and nodes have perf's labels and their number of CPUs" {
	two_cpus
	for expected in core:S3-D0-C2,1/S3-D0-C10,1 die:S3-D0,2 socket:S3,2 node:N0,2; do
		xperf stat -a "--per-${expected%:*}" -x, -o csv -e cpu-clock true
		assert_equal "$(cut -d, -f1,2 csv | paste -sd /)" "${expected#*:}"
	done
}

# cache CPU INDEX LEVEL SHARED_CPUS
cache() {
	put "devices/system/cpu/cpu$1/cache/index$2/level" "$3"
	put "devices/system/cpu/cpu$1/cache/index$2/shared_cpu_list" "$4"
}

@test "clusters and caches have perf's labels, and a die stands in where the kernel has none" {
	two_cpus
	run -0 xperf stat -a --per-cluster true
	assert_contains "$output" 'describes no clusters'
	for cpu in 0 1; do
		put "devices/system/cpu/cpu$cpu/topology/cluster_id" 7
		cache "$cpu" 0 1 "$cpu"
		cache "$cpu" 1 3 0-1
	done
	for expected in cluster:S3-D0-CLS7,2 cache:S3-D0-L3-ID0,2 cache=l1:S3-D0-L1-ID0,1/S3-D0-L1-ID1,1; do
		xperf stat record -q -a "--per-${expected%:*}" -x, --log-fd 4 -e cpu-clock true 4>csv
		assert_equal "$(cut -d, -f1,2 csv | paste -sd /)" "${expected#*:}"
		assert_equal "$(SYSFS_PATH=/sys xperf stat report -x, -i perf.data 2>&1)" "$(<csv)"
	done
	run -125 xperf stat -a --per-cache=L2 true
	assert_contains "$output" 'no cache of level 2'
}

@test "percore sums an event over the CPUs of a core, and can show that on each" {
	two_cpus
	put devices/system/cpu/cpu1/topology/core_id 10
	local events=(-e '{faults/percore=1,name=shared/,faults}' taskset -c 1 "$FAULTS" 3000)
	xperf stat record -q -a -A "${events[@]}"
	xperf stat report -j -o counts -i perf.data
	assert_equal "$(key shared core) $(key faults cpu)" 'S3-D0-C10 0 1'
	# Against its own counts by CPU: other programs fault between the readings of two counters.
	assert_equal "$(value shared)" "$(xperf script -i perf.data | awk '$NF == "shared" { sum += $3 } END { print sum }')"
	assert_between "$(value shared)" 3000 1e9
	count -a -A --percore-show-thread "${events[@]}"
	assert_equal "$(key shared cpu)" '0 1'
	assert_equal "$(value shared '.cpu == "0"')" "$(value shared '.cpu == "1"')"
	assert_between "$(value shared '.cpu == "0"')" 3000 1e9
}

@test "uncore PMUs are merged unless --no-merge, and shown in their unit" {
	two_cpus
	uncore_pmu uncore_box_0 0
	uncore_pmu uncore_box_1 1
	count -a -e box/touch/,faults taskset -c 0,1 "$FAULTS" 4000
	assert_equal "$(key box/touch/ unit)" pairs
	assert_between "$(value box/touch/)" 2000 "$(value faults)"
	count -a -A -e box/touch/ true
	assert_equal "$(key box/touch/ cpu)" "0 1"
	count -a --no-merge -e box/touch/ true
	assert_matches "$(jq -r .event counts | paste -sd ' ')" 'uncore_box_0.* .*uncore_box_1'
	run -0 count -e box/touch/ taskset -c 0,1 "$FAULTS" 4000
	assert_contains "$output" "whole machine"
	assert_between "$(value box/touch/)" 2000 1e9
	xperf stat record -q -j --log-fd 4 -e box/touch/,faults true 4>live
	assert_equal "$(xperf stat report -j -i perf.data 2>&1)" "$(<live)"
}

@test "a per-package event is counted on one CPU of each package" {
	two_cpus
	uncore_pmu power 0-1
	put bus/event_source/devices/power/events/touch.per-pkg 1
	count -a --per-socket -e power/touch/ true
	assert_equal "$(key power/touch/ aggregate-number)" 1
	count -C 1 -e power/touch/ taskset -c 1 "$FAULTS" 4000
	assert_between "$(value power/touch/)" 2000 1e9
}

@test "-a --per-thread shows only threads that counted" {
	count -a --per-thread -e context-switches sleep 0.02
	jq -se 'length > 0 and all(.thread and (."counter-value" | tonumber) > 0)' counts
}

@test "-G pairs cgroups with events, and CSV keeps its columns" {
	require_scratch_cgroup
	make_cgroups a b
	xperf stat -x, -o csv -a -e faults,faults,faults -G "$CGROUP/a,$CGROUP/b," \
		"${IN_CGROUP[@]}" "$CGROUP_DIR/a" "$FAULTS" 2000
	assert_equal "$(cut -d, -f4 csv | paste -sd ' ')" "$CGROUP/a $CGROUP/b "
	assert_between "$(sed -n '1s/,.*//p' csv)" 2000 2400
	assert_equal "$(sed -n '2s/,.*//p' csv)" "<not counted>"
	assert_equal "$(awk -F, '{ print NF }' csv | sort -u)" 8
	run -125 xperf stat -a -e faults -G "$CGROUP/absent" true
	assert_contains "$output" absent
}

@test "a cgroup's counters start at zero, and pause" {
	require_scratch_cgroup
	mkfifo ctl ack
	count "${CONTROL[@]}" -e '{faults,minor-faults}' -G "$CGROUP" "${IN_CGROUP[@]}" "$CGROUP_DIR" \
		bash -c "$TELL"'"$0" 2000; tell disable; "$0" 9000; tell enable; "$0" 2000' "$FAULTS"
	assert_between "$(value faults)" 4000 5500
	assert_between "$(value minor-faults)" 4000 5500
}

@test "a workload in one of 1000 cgroups is counted there and in its ancestors only" {
	require_scratch_cgroup_v2
	(($(ulimit -Hn) > 1100 * $(getconf _NPROCESSORS_ONLN))) || skip "the hard limit on descriptors is too low"
	make_cgroups {0..9}/{0..99}
	ulimit -Sn 1024
	run -0 count -a -e page-faults --for-each-cgroup "^$CGROUP" -F '{cgroup}/cpu.stat,key=usage_usec,name=usage' \
		"${IN_CGROUP[@]}" "$CGROUP_DIR/4/42" sh -c 'ulimit -Sn; exec "$0" 2000' "$FAULTS"
	assert_equal "$output" 1024
	assert_equal "$(wc -l <counts)" 2022
	for event in page-faults usage; do
		assert_equal "$(key "$event" cgroup '."counter-value" | test("[1-9]")')" "$CGROUP $CGROUP/4 $CGROUP/4/42"
	done
	assert_between "$(value page-faults ".cgroup == \"$CGROUP/4/42\"")" 2000 2500
	# Each cgroup's file stands beside its counter.
	assert_equal "$(jq -r .cgroup counts | uniq | wc -l)" 1011
}

@test "a cgroup that is removed between runs is not counted any more" {
	require_scratch_cgroup
	make_cgroups a
	run -0 count -r 2 -e faults --for-each-cgroup "$CGROUP/a" sh -c '[ ! -d "$0" ] || rmdir "$0"' "$CGROUP_DIR/a"
	assert_contains "$output" "has been removed"
	assert_equal "$(value faults)" "<not counted>"
}
