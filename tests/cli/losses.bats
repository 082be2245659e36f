#!/usr/bin/env bats
# The share of lost records, and the advice that goes with it.
# shellcheck disable=SC2016  # the dollars are for the measured shell

load common
load record

# Runs its $0 twice, and stops the recorder for the second time.
OVERFLOW='"$0" 500; sleep 0.3; kill -STOP $PPID; "$0" 2500; kill -CONT $PPID'

# assert_shares PERCENT: within a point, in record's $output and in the report.
assert_shares() {
	local said share
	said=$(sed -n 's/.*lost [0-9]* samples[a-z ]* (\([0-9.]*\)%).*/\1/p' <<<"$output")
	run -0 xperf report --stdio "${@:2}"
	for share in "$said" "$(sed -n 's/^# Quality: \([0-9.]*\)% lost.*/\1/p' <<<"$output")" \
		"$(sed -n 's/.*records were lost (\([0-9.]*\)%).*/\1/p' <<<"$output")"; do
		assert_between "$share" $(($1 - 1)) $(($1 + 2))
	done
}

@test "the share is of what the kernel sampled, not of the samples that a group makes of it" {
	run -0 xperf record -m 16 -e '{faults/period=1/,minor-faults,faults,cpu-clock}:Su' sh -c "$OVERFLOW" "$WORKLOADS/fault_family"
	lost=$(reported .lost)
	taken=$(reported '.events[0].samples')
	assert_between "$(reported '[.events[].samples] | add')" $((3 * taken)) $((5 * taken))
	assert_shares $((100 * lost / (lost + taken)))
}

@test "the share is of the whole recording, whatever --time chooses" {
	run -0 xperf record -m 16 -e faults:u -c 1 sh -c "$OVERFLOW" "$WORKLOADS/fault_family"
	lost=$(reported .lost)
	assert_shares $((100 * lost / (lost + $(reported '.events[0].samples')))) --time 0%-10%
	assert_contains "$output" "a larger -m"
}

@test "the waits that --off-cpu-thresh leaves out do not count as lost" {
	require_root
	require_command python3
	naps='import sys, time; [time.sleep(1e-5) for _ in range(int(sys.argv[1]))]'
	# Only the basic level leaves out the wake-ups of every other task on the machine.
	run -0 xperf record -m 64 -e cpu-clock:u -F 1 --off-cpu=basic --off-cpu-thresh 10000 sh -c \
		'python3 -c "$0" 1000; kill -STOP $PPID; python3 -c "$0" 1000; kill -CONT $PPID' "$naps"
	lost=$(reported .lost)
	records=$(reported .quality.records)
	# A nap is a sample and two switches.
	assert_between "$records" 5000 30000
	assert_between "$(reported '[.events[].samples] | add // 0')" 0 10
	assert_between "$lost" 1000 $((records - 100))
	assert_shares $((100 * lost / records))
}

@test "each file of a series has its own share" {
	xperf record -q -m 16 -e faults:u -c 1 --switch-output sh -c \
		'"$0" 100; kill -USR2 $PPID; until ls perf.data.2* >/dev/null 2>&1; do sleep 0.02; done; '"$OVERFLOW" "$WORKLOADS/fault_family"
	for file in perf.data.*; do
		assert_between "$(reported '.quality | .records - .lost - .samples' -i "$file")" 1 2000
	done
}

@test "a report does not blame rings that had room" {
	run -0 xperf record -F max -e cpu-clock "$WORKLOADS/split" 20
	[[ $output == *'had room'* ]] || skip "this kernel counted no sample as lost"
	for reader in report script; do
		xperf "$reader" 2>said >/dev/null
		assert_contains "$(<said)" "although the ring buffers had room; record with a lower -F"
		assert_lacks "$(<said)" "larger -m"
	done
}

@test "in a file of perf's, a group's sample counts once" {
	printf '%s\n' 'event name=a fields=+read,id' 'event name=b fields=+read,id' 'group leader=0 size=2' \
		'sample read=1,1' 'sample read=2,2' 'sample read=3,3' 'lost count=1' | "$TOOLS/mkrecording" perf.data
	assert_equal "$(reported '[.events[].samples] | add')" 6
	assert_contains "$(xperf report --stdio 2>&1)" "Quality: 25.00% lost"
}

@test "trace makes one line of losses that nothing stands between" {
	require_root
	skip_if_refused "this kernel has no tracepoints for calls" xperf trace --dry-run -s true
	bursts='for i in 1 2 3; do kill -STOP $PPID; "$0" flood 2000; kill -CONT $PPID; sleep 0.1; done'
	run -0 xperf trace -m 1 -e getppid --duration 100000 -o out sh -c "$bursts" "$WORKLOADS/known_calls"
	assert_equal "$(sed 's/.*LOST //' out)" "$(sed -n 's/.*lost \([0-9]* events\) ([0-9.]*%).*/\1/p' <<<"$output")"
}
