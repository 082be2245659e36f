#!/usr/bin/env bats
# A -G that follows no -e covers every event, in every command that opens events.
# shellcheck disable=SC2016  # the inner shells expand them

load common
load record

# cgroups_of COMMAND...: the distinct cgroups of the events that it would open.
cgroups_of() {
	xperf "$@" --dry-run >plan
	jq -rs 'map(.cgroup // "none") | unique | join(" ")' plan
}

@test "record -G takes the default event, and samples that cgroup alone" {
	require_whole_cpus
	require_scratch_cgroup
	make_cgroups in out
	run -0 xperf record -G "$CGROUP/in" -- true
	assert_matches "$(reported '.events[0].name')" '^(cpu-clock|.*cycles)'
	xperf record -q -c 1 -m 4M -G "$CGROUP/in" -e faults:u bash -c \
		'"${@:3}" "$1/in" "$2" 100; "${@:3}" "$1/out" "$2" 1000' \
		- "$CGROUP_DIR" "$WORKLOADS/fault_family" "${IN_CGROUP[@]}"
	assert_equal "$(samples_of sym touch_pages)" 400
}

@test "it covers the default events, those of -e and those of metrics" {
	require_scratch_cgroup
	local command
	for command in stat record top 'mem record'; do
		# shellcheck disable=SC2086  # a command may be two words
		{
			assert_equal "$(cgroups_of $command -G "$CGROUP")" "$CGROUP"
			assert_equal "$(cgroups_of $command -G "$CGROUP" -e faults,cs)" "$CGROUP"
			assert_equal "$(cgroups_of $command -G "$CGROUP" -e cs -M 'k=faults/cs')" "$CGROUP"
			assert_equal "$(cgroups_of $command -e cs -G "$CGROUP" -M 'k=faults/cs')" "$CGROUP"
			assert_equal "$(cgroups_of $command -G '')" none
		}
	done
	assert_equal "$(cgroups_of c2c record -G web -e faults)" web
	assert_equal "$(cgroups_of mem record -e faults,cs -G web,db)" "db web"
}

@test "it covers the tracepoints that trace and lock add" {
	require_event raw_syscalls:sys_enter
	assert_equal "$(cgroups_of trace -e read,faults -G web)" web
	assert_equal "$(cgroups_of trace record -e faults -G web)" web
	require_event lock:contention_begin
	assert_equal "$(cgroups_of lock record -G web)" web
	assert_equal "$(cgroups_of lock record -G web -e faults)" web
}

@test "only stat takes several such names, and no other -G may follow" {
	run -125 xperf record --dry-run -G web,db
	assert_contains "$output" "no event is left for the cgroup 'db'"
	run -125 xperf record --dry-run -G web -e faults -G db
	assert_contains "$output" "covers all events"
	run -125 xperf stat --dry-run -G web -e faults -G db
	assert_contains "$output" "covers all events"
	require_scratch_cgroup
	make_cgroups a b
	assert_equal "$(cgroups_of stat -G "$CGROUP/a,$CGROUP/b" -e cs)" "$CGROUP/a $CGROUP/b"
}
