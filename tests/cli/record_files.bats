# record -f and -F, and what report makes of the polls.

load common
load record

# file NAME JQ_FILTER [REPORT_OPTION...]
file() {
	reported ".files[] | select(.name == \"$1\") | $2" "${@:3}"
}

# put FILE TEXT: no poll sees it half written.
put() {
	echo "$2" >new && mv new "$1"
}

has_polled() {
	[[ $(file "$1" .value 2>/dev/null) == "$2" ]]
}

@test "a level has its min, mean and max, a total its exact change, and perf reads the file" {
	echo 40000 >temp
	echo 18446744073709551000 >sent
	run -0 xperf record -F 999 -f temp,name=temp,unit=C,scale=0.001 -F sent,name=tx \
		--file-interval 5 sh -c 'echo 90500 >a; mv a temp; echo 18446744073709551615 >a; mv a sent'
	assert_equal "$(file temp '[.kind, .unit, .value, .min, .max] | join(" ")')" 'level C 90.5 40 90.5'
	assert_equal "$(file tx '[.kind, .value, ([.series[][1]] | add)] | join(" ")')" 'delta 615 615'
	assert_contains "$(xperf evlist -v)" 999
	LC_ALL=C run -0 xperf report --stdio
	assert_matches "$output" '# File temp: min 40, mean [0-9.]+, max 90.5 C  _.*#'
	assert_empty "$(tr -d '\0-\177' <<<"$output")"
	LC_ALL=C.UTF-8 run -0 xperf report --stdio
	assert_matches "$output" '# File temp: min 40, mean [0-9.]+, max 90.5 C  ▁.*█'
	assert_contains "$output" '# File tx: total 615  '
	require_perf
	run -0 --separate-stderr perf script
	assert_empty "${stderr-}"
}

@test "polls survive a kill, compression and a pipe" {
	echo 1 >level
	in_background "$XPERF" record -z -f level --file-interval 10 sh -c 'until [ -e end ]; do sleep 0.05; done'
	wait_until has_polled level 1
	put level 7
	wait_until has_polled level 7
	kill -KILL "$PID"
	finish "$PID" || touch end
	assert_equal "$(reported '[.complete, .files[0].max] | join(" ")')" 'false 7'
	assert_equal "$(xperf record -o - -f level true | file level .value -i -)" 7
}

@test "what changes during a pause is not counted" {
	echo 0 >total
	mkfifo control answer
	in_background "$XPERF" record -D -1 --control fifo:control,answer -F total sleep 600
	exec 4<>control 5<>answer
	tell() { echo "$1" >&4 && read -r -t 60 -u 5; }
	tell ping
	put total 100
	tell enable
	put total 103
	tell disable
	put total 200
	tell enable
	put total 204
	tell stop
	finish "$PID"
	assert_equal "$(file total .value)" 7
}

@test "{pid} is the workload, and a glob gives a series for each match" {
	echo 1 >a.n
	echo 2 >b.n
	xperf record -f '*.n' -F '/proc/{pid}/stat,field=8,name=faults' "$WORKLOADS/two_phases" 500 0 /dev/null
	assert_equal "$(reported '[.files[:2][].value] | join(" ")')" '1 2'
	assert_between "$(file faults .value)" 1000 1500
}

@test "a file that cannot be read and a bad frequency stop the start" {
	run -125 xperf record -F missing touch ran
	assert_contains "$output" missing
	for rate in 0 -5 9.5 4k; do
		run -125 xperf record -F "$rate" touch ran
		assert_contains "$output" 'is not a frequency'
	done
	[[ ! -e ran && ! -e perf.data ]]
}

@test "--exclude-perf leaves out the process that reads the files" {
	require_root
	require_event syscalls:sys_enter_read
	xperf record -q -a -e syscalls:sys_enter_read --exclude-perf -f /proc/loadavg,field=1 --file-interval 2 \
		sh -c "pgrep -x xperf-files -P \$PPID >reader; sleep 0.1"
	assert_lacks " $(xperf script -F pid | xargs) " " $(<reader) "
}

@test "a poll without a number is said and left out" {
	echo 5 >level
	run -0 xperf record -f level rm level
	assert_contains "$output" 'level missed a poll'
	assert_equal "$(file level '[.min, .missed > 0] | join(" ")')" '5 true'
}

@test "the last samples of a workload that has gone idle come through a pipe" {
	mkfifo idle
	for options in '' '-z --call-graph unwind'; do
		rm -f out
		# shellcheck disable=SC2016
		in_background sh -c '"$0" record -q $1 -e faults:u -c 1 -o - cat idle |
			"$0" script -i - >out' "$XPERF" "$options"
		wait_until grep -qs faults out
		: >idle
		finish "$PID"
	done
}
