# record -M, and metric columns in report.

load common
load record
load report
load sysfs

FPM='fpm=page-faults/cpu-clock*1e6'

# metric NAME KEY VALUE [OPTION...]: in the row with that value of the sort key.
metric() {
	reported ".events[].rows[] | select(.$2 == \"$3\" and .metrics) | .metrics.$1" -s "$2" "${@:4}"
}

# In steady(), 3000 instructions take 2000 cycles, though the mean of its ratios is 5.25.
two_counters() {
	{
		echo 'event name=cycles'
		echo 'event name=instructions'
		echo 'group leader=0 size=2'
		functions steady slow rare only_member
		echo "sample kernel=1 ip=$(at 0) period=10 repeat=20"
		echo "sample kernel=1 ip=$(at 0) period=100 repeat=20 event=1"
		echo "sample kernel=1 ip=$(at 0) period=90 repeat=20"
		echo "sample kernel=1 ip=$(at 0) period=50 repeat=20 event=1"
		echo "sample kernel=1 ip=$(at 1) period=200 repeat=20"
		echo "sample kernel=1 ip=$(at 1) period=50 repeat=20 event=1"
		echo "sample kernel=1 ip=$(at 2) period=100"
		echo "sample kernel=1 ip=$(at 2) period=300 event=1"
		echo "sample kernel=1 ip=$(at 3) period=580 event=1"
	} | recording
}

assert_within_a_percent() {
	assert_between "$1" $(($2 * 99 / 100)) $(($2 * 101 / 100))
}

@test "the function that faults has the higher rate, and the totals are stat's, in perf too" {
	local workload=("$WORKLOADS/two_phases" 5000 30) counted
	counted=$(xperf stat -x , -e page-faults "${workload[@]}" 2>&1 | awk -F , '/^[0-9]/ { print $1 }')
	xperf record -M "$FPM" "${workload[@]}"
	assert_between "$(metric fpm sym fault)" 1 1e9
	assert_between "$(metric fpm sym compute)" 0 "$(metric fpm sym fault | jq '. / 10')"
	assert_within_a_percent "$(reported '.events[] | select(.name | startswith("page-faults")) | .period')" "$counted"
	assert_matches "$(xperf report --stdio)" '# Metric fpm: [0-9.]+.*# Overhead +fpm +Command'
	require_perf
	assert_within_a_percent "$(perf script -F event,period | awk '/page-faults/ { n += $1 } END { print n }')" "$counted"
}

@test "what is counted after the last sample is in the totals, as unsampled" {
	for stacks in '' --call-graph={fp,dwarf,unwind}; do
		run -0 xperf record ${stacks:+"$stacks"} -c 100000000000 -e '{cpu-clock,faults}:uS' \
			"$WORKLOADS/fault_family" 1000
		assert_lacks "$output" note:
		assert_equal "$(reported '.events[1].rows[].comm' -s comm)" '[unsampled]'
		assert_between "$(reported '.events[1].period')" 4000 4400
	done
}

@test "a group without :S was sampled separately, and a row needs samples of each event" {
	for case in :S=true =false; do
		xperf record -q -e "{cpu-clock/period=500000/,faults/period=50/}${case%=*}" --no-inherit \
			"$WORKLOADS/two_phases" 2000 100 /dev/null
		assert_equal "$(reported '.metrics[0].grouped' -M "$FPM")" "${case#*=}"
		xperf report --stdio -q -M "$FPM" -S compute -s sym,fpm | sed -n 1p >row
		assert_equal "$(jq -R -s 'test("[0-9]") and (test("~") | not)' row)" "${case#*=}"
	done
}

@test "a metric does not take the place of a field of its name" {
	xperf record -q -e '{cpu-clock,faults}:S' "$WORKLOADS/fault_family" 1000
	assert_equal "$(reported '.events[0].rows[0] | [has("sym"), (.metrics | has("sym"))] | all' \
		-M sym=faults/cpu-clock)" true
}

@test "a definition travels in a pipe and survives a kill" {
	assert_equal "$(xperf record -o - -M "$FPM" true | reported '.metrics[].name' -i -)" fpm
	in_background "$XPERF" record -M "$FPM" "$WORKLOADS/two_phases" 0 1000 /dev/null
	wait_until has_samples 1
	kill -KILL "$PID"
	finish "$PID" || true
	assert_equal "$(reported '.metrics[].formula')" "${FPM#*=}"
}

@test "what cannot be attributed to code is refused before the workload starts" {
	echo 1 >level
	run -125 xperf record -M 'rate=page-faults/duration_time' touch ran
	assert_contains "$output" 'wall time'
	assert_contains "$output" 'xperf stat -M'
	run -125 xperf record -f level -M 'share=page-faults/level' touch ran
	assert_contains "$output" 'is a file'
	[[ ! -e ran && ! -e perf.data ]]
}

@test "-G applies to a metric's events" {
	run -0 --separate-stderr xperf record --dry-run -M "$FPM" -G one
	assert_equal "$(jq -r .cgroup <<<"$output" | xargs)" 'one one'
	run -125 xperf record --dry-run -M "$FPM" -G one,two
	assert_contains "$output" "no event is left for the cgroup 'two'"
}

@test "tma_fb_full is one group of two, on the core type that has it" {
	require_corpus
	local model
	for model in sapphirerapids:cpu alderlake:cpu_core; do
		use_sysfs "${model%:*}"
		XPERF_EVENTS_PATH=$CORPUS/vendor-json/linux/arch run -0 --separate-stderr \
			xperf record -M tma_fb_full --dry-run
		assert_equal "$(jq -r '"\(.pmu):\(.group)"' <<<"$output" | xargs)" "${model#*:}:0 ${model#*:}:0"
		assert_contains "${output,,}" l1d_pend_miss.fb_full
		assert_contains "${output,,}" cpu_clk_unhalted.thread
	done
}

@test "a row's value comes from its sums, and one of few samples is marked" {
	two_counters
	assert_equal "$(rows sym,ipc -M ipc --event cycles)" 'slow:0.25 steady:1.50 rare:~3.00 only_member:-'
	assert_equal "$(reported '.metrics[0].value' -M ipc)" 0.8
	run -0 xperf report --stdio -M ipc -s sym
	assert_contains "$output" '# Metric ipc: 0.80'
	assert_contains "$output" '~ rests on fewer than 20 samples'
	assert_contains "$output" '- has no value: '
}

@test "a metric sorts rows, works under any key, and stands beside a group" {
	two_counters
	assert_equal "$(rows sym -M ipc -s ipc,sym --event cycles)" 'steady:1.50 slow:0.25 rare:~3.00 only_member:-'
	assert_equal "$(reported '.events[0].rows[].metrics.ipc' -M ipc -s cpu)" 0.8
	assert_matches "$(table -M ipc -s sym --group)" '32.79% +61.48% +1.50 +\[k\] steady'
}

@test "report -M names the event that the file lacks, and leaves perf's styles alone" {
	two_counters
	run -1 xperf report -M 'x=branches/cycles'
	assert_contains "$output" branches
	assert_equal "$(reported '.metrics | length' -M intel)" 0
}

@test "report -M reads perf's own leader sampling" {
	require_corpus
	run -0 --separate-stderr xperf report --json -f -M ipc -s dso \
		-i "$CORPUS/recordings/hotspot/leader-sampling-format-lost.data"
	jq -e '[.events[].rows[] | select(.metrics and (.dso | startswith("libpython"))) | .metrics.ipc] |
		length == 1 and (.[0] - 4347725 / 3780699 | fabs) < 1e-9' <<<"$output"
}

@test "report -M takes literals from the recording, not from this machine" {
	use_sysfs sapphirerapids
	# The machine that is described may have more CPUs than this one.
	echo 0 >"$SYSFS_PATH/devices/system/cpu/online"
	xperf record -e cpu-clock:u true
	use_sysfs skylake
	assert_equal "$(reported '[.metrics[].value] | join(" ")' \
		-M 'a=#num_cpus,b=#num_cores,c=#num_packages,d=#smt_on,e=#core_wide')" '8 1 1 0 1'
	run -1 xperf report -M 'x=#system_tsc_freq'
	assert_contains "$output" 'does not hold #system_tsc_freq'
}
