#!/usr/bin/env bats
# Files that are slow or never answer, on a FUSE file system. Each holds a total that rises by a
# million a second. The server and xperf have real-time priority, so that other work on the machine
# does not pass for the time of a read.
# shellcheck disable=SC2016  # jq and the workloads expand their own variables

load common
load record

ALL=(-F "slow/20,name=a" -F "slow/200,name=b" -F "slow/1000,name=c" -F "slow/never,name=stuck")
# The rings hold half a second of these: enough for loading unwind tables, not for a slow read.
STACKS=(--call-graph unwind -m 32M)
URGENT=(chrt --fifo 1)
ORDINARY=(chrt --other 0)

setup() {
	common_setup
	require_root
	BACKGROUND=()
	[[ -c /dev/fuse ]] || skip "there is no /dev/fuse"
	/usr/bin/python3 -c 'import fusepy' || skip "python3-fusepy is not installed"
	"${URGENT[@]}" true || skip "may not take real-time priority"
	mkdir slow
	"${URGENT[@]}" /usr/bin/python3 "$BATS_TEST_DIRNAME/slow_files.py" slow 3>&- 2>server.log &
	SERVER=$!
	wait_until is_mounted_or_failed
	[[ -e slow/0 ]] || skip "may not mount FUSE: $(tail -n 1 server.log)"
}

is_mounted_or_failed() {
	[[ -e slow/0 ]] || has_ended "$SERVER"
}

# The reads that hang fail once the server is gone.
teardown() {
	local pid
	for pid in ${SERVER-} "${BACKGROUND[@]}"; do
		if kill -KILL "$pid" 2>/dev/null; then wait "$pid" 2>/dev/null || true; fi
	done
	! grep -qF " $PWD/slow " /proc/mounts || umount -l "$PWD/slow"
}

urgently() {
	"${URGENT[@]}" "$XPERF" --all-notices "$@"
}

# holds JQ_CONDITION: of all the lines of `counts`.
holds() {
	jq -se "$1" counts >/dev/null || fail "not true: $1: $(<counts)"
}

elapsed_ms() {
	urgently stat -j -o counts -e duration_time "$@" sleep 0.3 2>notices
	jq 'select(.event == "duration_time")."counter-value" | tonumber / 1e6 | round' counts
}

now_ms() {
	echo $((${EPOCHREALTIME/[.,]/} / 1000))
}

@test "no file lengthens the elapsed time, and each slow one is named" {
	local alone
	alone=$(elapsed_ms)
	assert_between "$(elapsed_ms "${ALL[@]}")" $((alone - 20)) $((alone + 20))
	assert_matches "$(<notices)" 'a is slow: a read took 2[0-9] ms'
	assert_matches "$(<notices)" 'b is slow: a read took 2[0-9]{2} ms'
	assert_matches "$(<notices)" 'c is slow: a read took 1[0-9]{3} ms'
	assert_matches "$(<notices)" 'stuck is stuck: a read has not returned in 1\.[0-9] s'
	assert_matches "$(<notices)" 'stuck missed [2-9] of its polls'
	holds 'map(select(.event == "stuck").reason) == ["a read of it has not returned"]'
	holds 'map(select(."own-span").event) == ["a", "b", "c"]'
}

@test "a total's rate is right in every interval, in comments, metrics and for Prometheus" {
	local stolen
	# No priority helps when the hypervisor takes the CPU between a file's answer and its time.
	for _ in 1 2 3; do
		stolen=$(stolen_ms)
		urgently stat -j -o counts --openmetrics out.prom -I 500 -e duration_time "${ALL[@]}" -F slow/0,name=quick \
			-M 'of_a=a/duration_time' -M 'of_b=b/duration_time' -M 'of_c=c/duration_time' sleep 3.25
		(($(stolen_ms) - stolen >= 10)) || break
	done
	# One slow file delays neither the intervals nor the other files.
	holds 'map(select(.event == "duration_time").interval * 10 | floor) == [5, 10, 15, 20, 25, 30, 32]'
	holds 'map(select(.event == "quick")) | length == 7 and all(.reason == null and .missed == null)'
	holds 'map(select(.event and ."metric-value" > 0)) | (group_by(.event) | map(length) | length == 4 and min >= 3) and
		all(."metric-value" * (if ."metric-unit"[:1] == "M" then 1 else 0.001 end) - 1 | fabs < 0.02)'
	holds 'map(select(."metric-name" and ."metric-value")) | length >= 17 and all(."metric-value" / 1e6 - 1 | fabs < 0.02)'
	holds 'map(select(."metric-name" == "of_c" and ."metric-value")) | all(.scaled)'
	holds 'map(select(.event == "c").reason | values) | unique == ["its read has not returned yet"]'
	assert_between "$(awk '/^xperf_file_total.*"c"/ { total = $2 } /^xperf_file_seconds_total.*"c"/ { print total / $2 }' out.prom)" 980000 1020000
}

@test "one slow read is named and scaled, and a slow neighbour does not stretch a span" {
	run -0 urgently stat -j -o counts -e duration_time -F slow/sometimes,name=n -M 'rate=n/duration_time' \
		--file-interval 10000 sh -c 'sleep 0.3; : >hang'
	assert_contains "$output" 'n is slow'
	holds '.[-1] | .scaled and (."metric-value" / 1e6 - 1 | fabs < 0.02)'
	urgently stat -j -o counts -F slow/20,name=a -F slow/600 -F slow/never -F slow/0,name=quick sleep 0.3
	holds 'map(select(.event == "a" or .event == "quick")."event-runtime" / 1e6) | length == 2 and all(. > 300 and . < 420)'
}

@test "record's --timeout ends the workload without waiting for a slow file" {
	urgently record -q --timeout 300 -F slow/1000 bash -c \
		'start=${EPOCHREALTIME/[.,]/}; trap "echo \$(((\${EPOCHREALTIME/[.,]/} - start) / 1000)) >lived; kill \$!" TERM
		sleep 600 & wait' || assert_equal $? 143
	assert_between "$(<lived)" 200 500
	assert_between "$(reported '.files[0].value')" 300000 3000000
}

@test "a file that starts to hang keeps what it had counted, and --timeout holds" {
	run -0 urgently stat -j -o counts --timeout 600 -e duration_time -F slow/later,name=n \
		sh -c 'sleep 0.35; : >hang; exec sleep 600'
	assert_contains "$output" 'n is stuck'
	assert_contains "$output" 'n is as of its last good poll'
	holds '(.[0]."counter-value" | tonumber / 1e6 - 600 | fabs < 20) and
		.[1]."own-span" and (.[1] | (."counter-value" | tonumber * 1000) / ."event-runtime" - 1 | fabs < 0.02)'
}

@test "record loses no sample to slow files, and their rates are right in the report and --when" {
	run -0 urgently record "${STACKS[@]}" "${ALL[@]}" "${ORDINARY[@]}" "$WORKLOADS/split" 2500
	assert_lacks "$output" lost
	xperf report --json -s comm >counts
	holds '.[0].files[1:3] | all([.series, .spans] | transpose | length >= 2 and all(.[0][1] / .[1] / 1e6 - 1 | fabs < 0.02))'
	holds '.[0].files | .[2].missed >= 20 and .[3].missed >= 24 and .[3].value == null'
	assert_between "$(reported '.events[0].samples')" 9000 11000
	assert_equal "$(reported '.events[0].samples' --when 'b > 980000 & b < 1020000 & c > 980000 & c < 1020000')" \
		"$(reported '.events[0].samples')"
}

@test "top loses no sample to slow files, and its gauges are right" {
	in_background "$WORKLOADS/split" 600000
	urgently top -p "$PID" -d 1.5 --iterations 2 "${STACKS[@]}" "${ALL[@]}" >frames
	assert_equal "$(grep -c '^# Frame.*lost: 0$' frames)" 2
	assert_equal "$(awk '/^# File [abc]:/ && $4 + 0 > 980000 && $4 + 0 < 1020000' frames | wc -l)" 6
	assert_contains "$(<frames)" 'stuck: - (still being read)'
}

@test "SIGTERM ends xperf within 2 s with a whole recording, at the start too" {
	local sent ready reader
	for ready in 'pgrep -x xperf-files -P' 'pgrep -x sleep -P'; do
		mkfifo errors
		in_background cat errors >notices
		reader=$PID
		in_background "${URGENT[@]}" "$XPERF" record "${ALL[@]}" sleep 600 2>errors
		# shellcheck disable=SC2086  # a command and its options
		wait_until $ready "$PID"
		sent=$(now_ms)
		kill -TERM "$PID"
		finish "$PID" || assert_equal $? 143
		assert_between $(($(now_ms) - sent)) 0 2000
		# The process that hangs does not keep xperf's output open.
		wait_until has_ended "$reader"
		assert_equal "$(reported '[.complete, (.files | length)] | join(" ")')" 'true 4'
		rm errors perf.data
	done
}

@test "list files and --dry-run outlive a sensor that hangs" {
	mkdir -p sys/class/hwmon/hwmon0
	ln -s "$PWD/slow/never" sys/class/hwmon/hwmon0/temp1_input
	SYSFS_PATH=sys run -0 xperf list files
	assert_contains "$output" /proc/meminfo
	run -0 xperf stat --dry-run -f slow/never true
	assert_contains "$output" slow/never
}
