#!/usr/bin/env bats
# stat -M. Files give the metrics exact values.
# shellcheck disable=SC2016,SC2154  # workloads expand their own variables; run sets more

load common
load cgroup
load stat

FILES=(-F "sent,name=sent" -f "level,name=level")
CHANGE=(sh -c 'echo 400 >new; mv new sent')

setup() {
	common_setup
	require_perf_events
	echo 100 >sent
	echo 8 >level
	cat >own.json <<-'END'
		[{"MetricName": "high", "MetricExpr": "level / 10", "ScaleUnit": "100%",
		  "MetricThreshold": "high > 0.5", "MetricGroup": "Own"},
		 {"MetricName": "low", "MetricExpr": "level / 100", "ScaleUnit": "100%",
		  "MetricThreshold": "low > 0.5", "MetricGroup": "Own"}]
	END
}

teardown() {
	remove_scratch_cgroups
}

# metric NAME [KEY [CONDITION]]: of each of its lines, separated by blanks.
metric() {
	jq -r --arg name "$1" --arg key "${2-metric-value}" \
		"select(.\"metric-name\" == \$name and (${3-true}))[\$key]" counts | paste -sd ' '
}

@test "a one-off metric of files is exact in the table, CSV and JSON" {
	count "${FILES[@]}" -M 'each=sent/level' "${CHANGE[@]}"
	assert_equal "$(metric each)" 37.5
	echo 100 >sent
	run -0 xperf stat "${FILES[@]}" -M 'each=sent/level' "${CHANGE[@]}"
	assert_matches "$output" ' 37\.50 +each'
	assert_lacks "$output" task-clock
	echo 100 >sent
	xperf stat -x, -o out "${FILES[@]}" -M 'each=sent/level' "${CHANGE[@]}"
	assert_equal "$(tail -n1 out)" ",,,,,37.500000,each,,,"
	assert_equal "$(awk -F, '{ print NF }' out | uniq)" 10
}

@test "a metric opens its events, and equals the formula over their counts" {
	count -M 'fpm=page-faults/task-clock*1e6' "$FAULTS" 2000
	assert_between "$(jq -s '(.[] | select(.event // "" | startswith("page-faults"))."counter-value" | tonumber) /
		(.[] | select(.event // "" | startswith("task-clock"))."counter-value" | tonumber) /
		(.[] | select(."metric-name")."metric-value")' counts)" 0.9999 1.0001
}

@test "--dry-run shows a metric's events as one group" {
	mkdir sys
	export SYSFS_PATH=$PWD/sys
	run -0 xperf stat --dry-run -M 'x=instructions/cycles'
	assert_equal "$(jq -r '"\(.event) \(.group)"' <<<"$output" | sort | paste -sd ,)" \
		"cycles 0,instructions 0"
	run -0 xperf stat --dry-run --metric-no-group -M 'x=instructions/cycles'
	assert_equal "$(jq .group <<<"$output" | paste -sd ,)" 0,1
}

@test "a value that cannot be computed is a dash with its reason" {
	count "${FILES[@]}" -M 'x=level/sent' true
	assert_equal "$(metric x)" null
	assert_contains "$(metric x reason)" zero
	run -0 xperf stat "${FILES[@]}" -M 'x=level/sent' true
	assert_matches "$output" ' - +x +# [a-z ]*zero'
	for layout in '-x,' --metric-only; do
		run -0 xperf stat "$layout" -o out "${FILES[@]}" -M 'x=level/sent' true
		assert_matches "$output" 'x has no value: .*zero'
		assert_matches "$(<out)" '[ ,]-'
	done
}

@test "a small value is not rounded to zero" {
	run -0 xperf stat "${FILES[@]}" -M 'small=level/1e5' -M 'tiny=level/1e30' true
	assert_matches "$output" ' 0\.0000800 +small.* 8\.00e-30 +tiny'
}

@test "thresholds are marked in every layout" {
	local own=("${FILES[@]}" --metrics-file own.json -M Own)
	count "${own[@]}" true
	assert_equal "$(metric high) $(metric high metric-unit) $(metric high metric-threshold)" "80 % bad"
	assert_equal "$(metric low metric-threshold)" good
	run -0 xperf stat "${own[@]}" true
	assert_matches "$output" ' 80\.00 % +high +# past its threshold'
	assert_lacks "$output" $'\e'
	run -0 xperf stat --metric-only "${own[@]}" true
	assert_matches "$output" ' 80\.00! +8\.00'
	count --metric-no-threshold "${own[@]}" true
	assert_equal "$(metric high metric-threshold)" null
}

@test "thresholds are coloured on a terminal, unless NO_COLOR is set" {
	local on_terminal=(python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])'
		"$XPERF" stat "${FILES[@]}" --metrics-file own.json -M Own true)
	run -0 env TERM=xterm NO_COLOR= "${on_terminal[@]}" </dev/null
	assert_matches "$output" $'\e\\[31m +80\\.00.*\e\\[32m +8\\.00'
	run -0 env TERM=xterm NO_COLOR=1 "${on_terminal[@]}" </dev/null
	assert_contains "$output" 80.00
	assert_lacks "$output" $'\e'
}

@test "each interval has its own value, and the summary that of the whole" {
	count -I 10 --summary "${FILES[@]}" -M 'each=sent/level' sh -c "${CHANGE[2]}"'
		until [ "$(grep -c metric-name counts)" -ge 2 ]; do sleep 0.01; done'
	assert_equal "$(metric each metric-value '.interval and ."metric-value" > 0')" 37.5
	assert_contains " $(metric each metric-value .interval) " " 0 "
	assert_equal "$(metric each metric-value '.interval | not')" 37.5
}

@test "with -r a metric comes from the means" {
	count -r 2 "${FILES[@]}" -M 'each=sent/level' "${CHANGE[@]}"
	assert_equal "$(metric each)" 18.75
}

@test "--metric-only gives a column for each metric, under one heading in CSV" {
	xperf stat -x, -o out -I 10 --interval-count 3 --summary --metric-only "${FILES[@]}" \
		-M 'a=level*2' -M 'b=level*3' sleep 60
	assert_equal "$(head -n1 out)" time,a,b
	assert_equal "$(sed 1d out | cut -d, -f2- | uniq -c | xargs)" "4 16.000000,24.000000"
	count --metric-only "${FILES[@]}" -M 'a=level*2' true
	assert_equal "$(jq -c . counts)" '{"metric-name":"a","metric-value":16,"metric-unit":""}'
}

@test "--metric-only without -M gives the table's comments" {
	run -0 xperf stat --metric-only -e task-clock:u true
	assert_matches "$output" '[0-9] CPUs utilized +task-clock'
	assert_lacks "$output" msec
	run -0 xperf stat --metric-only -e dummy:u true
	assert_contains "$output" "no figure"
}

@test "each CPU has its own value" {
	require_whole_cpus
	count -a -A -M 'busy=cpu-clock/duration_time' sleep 0.02
	assert_equal "$(metric busy cpu '."metric-value" > 0')" "$(key cpu-clock cpu)"
	xperf stat -a -A -x, -o out --metric-only -M 'one=cpu-clock/cpu-clock' true
	assert_equal "$(head -n2 out | xargs)" "cpu,one CPU0,1.000000"
}

@test "each cgroup has its own value, whichever option names it" {
	require_whole_cpus
	require_scratch_cgroup
	make_cgroups busy idle
	local busy=$CGROUP/busy work=("${IN_CGROUP[@]}" "$CGROUP_DIR/busy" "$FAULTS" 2000)
	for option in --for-each-cgroup -G; do
		count -M 'k=page-faults/1000' "$option" "$busy,$CGROUP/idle" "${work[@]}"
		assert_between "$(metric k metric-value ".cgroup == \"$busy\"")" 2 2.6
		assert_equal "$(metric k cgroup '."metric-value" == null')" "$CGROUP/idle"
	done
	count -e cs -G "$busy" -M 'k=page-faults/1000' "${work[@]}"
	assert_equal "$(metric k cgroup) $(key cs cgroup)" "$busy $busy"
	run -125 count -e cs,cs -G "$busy,$CGROUP/idle" -M 'k=page-faults/1000' true
	assert_contains "$output" --for-each-cgroup
}

@test "-G needs no event to give {cgroup} its meaning" {
	require_whole_cpus
	require_scratch_cgroup_v2
	make_cgroups a b
	count -G "$CGROUP" -f '{cgroup}/cgroup.stat,key=nr_descendants,name=below' true
	assert_equal "$(value below)" 2
}

@test "--topdown draws a tree to the chosen depth" {
	cat >tree.json <<-'END'
		[{"MetricName": "tma_a", "MetricExpr": "0.75", "ScaleUnit": "100%",
		  "MetricGroup": "TopdownL1;tma_L1_group"},
		 {"MetricName": "tma_b", "MetricExpr": "0.25", "ScaleUnit": "100%",
		  "MetricGroup": "TopdownL1;tma_L1_group"},
		 {"MetricName": "tma_child", "MetricExpr": "tma_a * page\\-faults / page\\-faults / 3",
		  "ScaleUnit": "100%", "MetricGroup": "TopdownL2;tma_L2_group;tma_a_group"}]
	END
	export PERF_CPUID=GenuineIntel-6-00-0
	run -0 xperf stat --metrics-file tree.json --td-level 2 true
	assert_matches "$output" $'75\\.00 %    tma_a\n +25\\.00 %      tma_child\n +25\\.00 %    tma_b'
	assert_lacks "$output" page-faults
	count --metrics-file tree.json --topdown true
	assert_equal "$(metric tma_a level),$(metric tma_child)" 1,
	count --metrics-file tree.json --td-level 0 true
	assert_equal "$(metric tma_child level)" 2
}

@test "an unknown metric is refused before the workload starts" {
	run -125 xperf stat -M icp touch ran
	assert_contains "$output" ipc
	[[ ! -e ran ]]
}
