#!/usr/bin/env bats
# xperf compare. Its statistics are tested in tests/unit/test_paired.c.

load common

# result MEASURE COMMAND_INDEX KEY: from out.json.
result() {
	jq -r --arg name "$1" ".measures[] | select(.name == \$name).results[$2].$3" out.json
}

# A command that adds so much to the total in the file "total".
adding() {
	[[ -e total ]] || echo 0 >total
	echo "read -r n <total; echo \$((n + $1)) >next; mv next total"
}

@test "each turn runs every command once, in an order that varies, between --pre and --post" {
	xperf compare --json -r 20 -w 2 --pre 'printf "<" >>log' --post 'echo ">" >>log' \
		'printf a >>log' 'printf b >>log' 'printf c >>log' >out.json
	assert_equal "$(sort log | uniq -c | xargs)" '22 <a> 22 <b> 22 <c>'
	tr -d '<>\n' <log | fold -w 3 >turns
	assert_empty "$(matching -E '(.).*\1' turns)"
	assert_between "$(sort -u turns | wc -l)" 3 6
	assert_equal "$(jq -c '[.measures[] | .name, (.results[].values | length)]' out.json)" \
		'["duration_time",20,20,20,"cpu_time",20,20,20,"peak_memory",20,20,20]'
	assert_equal "$(jq -r '.commands[1], .ended_by' out.json)" $'printf b >>log\nruns'
}

@test "files and metrics get their change and verdict, and --fail-above judges them" {
	local options=(-r 10 -F "total,name=bytes" -M 'inverse=1000/bytes')
	xperf compare --json "${options[@]}" "$(adding 100)" "$(adding 125)" "$(adding 100)" >out.json
	assert_equal "$(result bytes 1 median) $(result bytes 1 verdict)" '125 more'
	assert_between "$(result bytes 1 low)" 24.999 25.001
	assert_between "$(result inverse 1 change)" -20.001 -19.999
	assert_equal "$(result inverse 1 verdict) $(result bytes 2 verdict)" 'less noise'
	run -1 xperf compare "${options[@]}" --measure bytes --fail-above 20 "$(adding 100)" "$(adding 125)"
	assert_contains "$output" 'bytes grew by 25.0%'
	run -0 xperf compare "${options[@]}" --measure bytes --fail-above 30 "$(adding 100)" "$(adding 125)"
	assert_matches "$output" '\+25\.0% +\+25\.0% to \+25\.0% +more'
	run -1 xperf compare "${options[@]}" --measure bytes --fail-above 30 "$(adding 0)" "$(adding 1)"
	assert_contains "$output" 'bytes grew from nothing'
	run -125 xperf compare -r 2 --fail-above 5 true true
	assert_contains "$output" 'cannot judge duration_time'
}

@test "measures of one name stay apart, and one without values has no verdict" {
	xperf compare --json -r 8 -e duration_time -F total,name=cpu_time -M 'none=1/0' "$(adding 1)" "$(adding 3)" >out.json
	assert_equal "$(jq -r '[.measures[].name] | join(" ")' out.json)" 'duration_time cpu_time peak_memory cpu_time#2 none'
	assert_equal "$(result 'cpu_time#2' 1 median) $(result none 1 verdict)" '3 null'
}

@test "outliers are stated with their cost, and drift is stated" {
	# shellcheck disable=SC2016 # the commands' own shell expands them
	run -0 xperf compare -r 30 -F total,name=n --measure n \
		"echo >>a; $(adding '($(wc -l <a) % 10 ? 100 : 600)')" "echo >>b; $(adding '($(wc -l <b) > 15 ? 120 : 100)')"
	assert_contains "$output" 'n of A has outliers, in 3 of 30 runs, and its mean is +50% from its median'
	assert_contains "$output" 'n of B drifted by +20%'
}

@test "events are counted for each run, and peak memory is the command's own" {
	require_perf_events
	xperf compare --json -r 10 -e page-faults true 'dd if=/dev/zero of=/dev/null bs=32M count=1' >out.json
	assert_equal "$(result peak_memory 1 verdict) $(jq '.measures | length' out.json)" 'more 4'
	assert_between "$(result peak_memory 1 median)" $((32 << 20)) $((48 << 20))
	assert_between "$(jq '.measures[3].results[0].median' out.json)" 10 1000
	if grep -qa '__[at]san_init' "$XPERF"; then
		skip "a sanitizer's memory cannot be shed"
	fi
	# grep reads its own peak, which leaves out all that came before exec.
	xperf compare --json -r 5 --show-output true 'grep VmHWM /proc/self/status' >out.json 2>log
	assert_between "$(result peak_memory 1 median)" 1 \
		"$(awk '/^VmHWM/ && $2 > most { most = $2 } END { print (most + 256) * 1024 }' log)"
	assert_between "$(result peak_memory 0 median)" 1 "$(($(result peak_memory 1 median) - 1))"
}

@test "it ends when the first measure is precise, or the time is up" {
	xperf compare --json --time 10m -F total,name=n --measure n "$(adding 1)" "$(adding 2)" >out.json
	assert_equal "$(jq -r '"\(.ended_by) \(.runs) \(.measures[0].name)"' out.json)" 'precision 20 n'
	run -0 xperf compare --time 1ms 'sleep 0.01' 'sleep 0.01'
	assert_matches "$output" 'too few runs.*# 1 run of each'
}

@test "a failed run stops it with that run's status" {
	run -7 xperf compare --post 'touch cleaned' 'echo x >>log; exit 7' 'echo x >>log; exit 7'
	assert_contains "$output" "exit 7' ended with status 7"
	assert_equal "$(cat log cleaned)" x
	run -127 xperf compare true no-such-program
	assert_contains "$output" 'no-such-program: command not found'
	run -125 xperf compare --pre false true true
	assert_contains "$output" "--pre: 'false' ended with status 1"
	run -0 xperf compare -i -r 3 true false
	assert_contains "$output" 'B failed in 3 of its runs'
}

@test "only a command that needs a shell gets one; output is dropped and input is read anew" {
	echo hello >in
	run -0 xperf compare -r 2 --show-output --input in "printf '<%s>' 'a  \$b' \"c\"d ''" cat
	assert_contains "$output" "<a  \$b><cd><>"
	assert_equal "$(grep -c hello <<<"$output")" 2
	assert_lacks "$output" 'needs a shell'
	run -0 xperf compare -r 2 'cat in' 'X=1 tee seen' <in
	assert_lacks "$output" hello
	assert_empty "$(cat seen)"
	assert_contains "$output" "'X=1 tee seen' needs a shell"
}

@test "an interrupt gives the whole turns so far" {
	# shellcheck disable=SC2016 # the command's own shell expands it
	local command='echo >>log; [ "$(wc -l <log)" -lt 8 ] || { kill -TERM $PPID; exec sleep 60; }'
	status=0
	xperf compare --json -r 100 "$command" "$command" >out.json || status=$?
	assert_equal "$status $(jq -r '"\(.ended_by) \(.runs)"' out.json)" '143 interrupt 3'
	assert_equal "$(result duration_time 0 'values | length')" 3
}

@test "names stay text" {
	run -0 xperf compare -r 1 --markdown -n '<b>|*x*' true $'true "\e[31m" "[a](b)"'
	assert_contains "$output" '| duration_time | \<b\>\|\*x\* |'
	assert_contains "$output" '- B = true "\\x1b\[31m" "\[a\](b)"'
	run -0 xperf compare -r 1 -n $'\e[31m' true $'true "\e[31m"'
	assert_lacks "$output" $'\e'
}

@test "a terminal gets progress and the distributions" {
	require_command script
	run -0 script -qec "LC_ALL=C.UTF-8 '$XPERF' compare -r 5 true true" /dev/null </dev/null
	assert_matches "$output" 'Measuring, turn 1.*Distribution.*█'
}

@test "bad command lines are refused" {
	run -125 xperf compare true
	assert_contains "$output" 'at least two commands'
	run -125 xperf compare true ' '
	assert_contains "$output" 'command B is empty'
	run -125 xperf compare --measure joules true true
	assert_contains "$output" 'choose from duration_time, cpu_time, peak_memory'
	run -125 xperf compare --input missing true true
	assert_contains "$output" 'cannot read missing'
}

@test "--profile puts first the one function of 40 that is three times as slow, in another build" {
	require_perf_events
	require_command cc
	cc -O2 "$ROOT/tests/workloads/forty_steps.c" -o old
	cc -O2 -DSLOW=27 "$ROOT/tests/workloads/forty_steps.c" -o new
	mkdir tmp
	TMPDIR=$PWD/tmp xperf compare --json -r 12 --time 1h --profile './old 1200' './new 1200' >out.json
	assert_equal "$(jq -r '.profile.functions[0] | "\(.dso) \(.sym) \(.verdict)"' out.json)" 'new step_27 more'
	assert_between "$(jq '.profile.functions[0] | .new_median / .old_median' out.json)" 2 4.5
	assert_equal "$(jq '[.profile.functions[] | select(.sym | startswith("step_"))] | length' out.json)" 40
	assert_empty "$(ls tmp)"
}
