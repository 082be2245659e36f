#!/usr/bin/env bats
# xperf record for hours: series of files, a limit of size, the flight recorder, flat memory.

load common
load record

# dated: sets FILES to those with a dated name, oldest first.
dated() {
	mapfile -t FILES < <(compgen -G 'perf.data.[0-9]*' | sort || true)
}

has_files() {
	dated
	((${#FILES[@]} >= $1))
}

# each JQ_FILTER [REPORT_OPTION...]: the answer of each dated file.
each() {
	local file
	dated
	for file in "${FILES[@]}"; do
		reported "$1" -i "$file" "${@:2}"
	done
}

sum() {
	awk '{ total += $1 } END { printf "%.0f\n", total }'
}

# shellcheck disable=SC2016
TOUCHED='[.events[0].rows[] | select(.sym == "touch_pages") | .samples] | add // 0'

# record_steps OPTION...: records a shell that runs what `step` tells it to.
record_steps() {
	mkfifo steps answers
	exec 7<>steps 8<>answers
	# shellcheck disable=SC2016
	in_background "$XPERF" record "$@" sh -c 'while read -r line <&7; do eval "$line"; echo >&8; done' 2>errors
	step true
}

step() {
	echo "$*" >&7
	read -rt 60 -u 8
}

switch_file() {
	dated
	local count=$((${#FILES[@]} + 1))
	kill -USR2 "$PID"
	wait_until has_files "$count"
}

end_steps() {
	echo 'exit 0' >&7
	finish "$PID"
}

@test "SIGUSR2 cuts exactly there, in every mode, and each file has its own names" {
	local options between
	for options in '' -z '--call-graph unwind,1024' --overwrite '--overwrite -z --call-graph unwind,1024'; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")"
		cp "$WORKLOADS/fault_family" program
		# shellcheck disable=SC2086
		record_steps -e faults:u -c 1 --switch-output $options
		step ./program 10
		switch_file
		switch_file
		between=$(date +%T.%N)
		step ./program 20
		end_steps
		rm program
		assert_equal "$(each "$TOUCHED" -s sym --no-children | xargs)" '40 0 80'
		assert_equal "$(reported "$TOUCHED" -s sym --no-children -i 'perf.data.*')" 120
		assert_equal "$(reported "$TOUCHED" -s sym --no-children -i 'perf.data.*' --time ",$between")" 40
		assert_equal "$(each .complete | xargs)" 'true true true'
		assert_equal "$(grep -c 'wrote .* perf\.data\.[0-9]\{16\} ' errors)" 3
		assert_equal "$(find . -name '*perf*' | wc -l)" 3
		assert_equal "$(stat -c %a perf.data.* | sort -u)" 600
	done
}

@test "each file of a running program stands alone, for perf too" {
	cp "$WORKLOADS/split" program
	in_background "$XPERF" record -q -g -e cpu-clock:u --switch-output=100ms sh -c './program 60000; true'
	wait_until has_files 4
	kill "$PID"
	finish "$PID" || true
	dated
	local file checked=0
	for file in "${FILES[@]:2}"; do
		(($(reported '.events[0].samples' -i "$file") > 10)) || continue
		checked=$((checked + 1))
		assert_matches "$(xperf buildid-list -i "$file")" "[0-9a-f]{40} $PWD/program"
		mv program away
		assert_matches "$(reported '.events[0].rows[0] | "\(.comm) \(.dso) \(.sym)"' --no-children -i "$file")" \
			'^program program (sixty|thirty|ten)$'
		mv away program
		perf --version &>/dev/null || continue
		run -0 --separate-stderr perf report --stdio -q --no-children -g none -i "$file"
		assert_matches "${lines[0]}" 'program +program +\[\.\] (sixty|thirty|ten)'
		assert_empty "${stderr-}"
	done
	assert_between "$checked" 1 1000
}

@test "a series reports as one: its samples, stored names, files and times of day" {
	cp "$WORKLOADS/fault_family" program
	echo 5 >total
	record_steps -g -e faults:u -c 1 --switch-output -F total,name=total --file-interval 5
	step ./program 10
	step 'echo 7 >next && mv next total'
	switch_file
	local between
	between=$(date +%T.%N)
	step ./program 20
	switch_file
	step ./program 40
	step 'echo 12 >next && mv next total'
	end_steps
	rm program
	local all=(-i 'perf.data.*' -s sym --no-children) file
	assert_equal "$(reported "$TOUCHED" "${all[@]}")" 280
	assert_equal "$(reported "$TOUCHED" "${all[@]}" --time "$between,")" 240
	assert_equal "$(reported '.files[] | "\(.name) \(.value)"' "${all[@]}")" 'total 7'
	dated
	for file in "${FILES[@]}"; do xperf report --folded -i "$file"; done |
		awk '{ count = $NF; NF--; sums[$0] += count } END { for (stack in sums) print stack, sums[stack] }' |
		sort >expected
	assert_equal "$(xperf report --folded -i 'perf.data.*' | sort)" "$(<expected)"
}

@test "a child keeps the mappings that it inherited from a parent that has ended" {
	mkfifo go
	record_steps -e faults:u -c 1 --switch-output
	step "bash -c '(read -r <go; for ((i = 0; i < 5000; i++)); do a[i]=\$i; done; : >ended) &'"
	switch_file
	echo >go
	wait_until test -e ended
	end_steps
	dated
	local rows
	rows=$(reported '.events[0].rows[] | "\(.comm) \(.dso)"' -s comm,dso -i "${FILES[1]}")
	assert_contains "$rows" 'bash bash'
	assert_lacks "$rows" unknown
}

@test "a later file of the whole machine names the kernel, the cgroups and what ran before" {
	require_root
	require_scratch_cgroup
	make_cgroups old
	record_steps -a --all-cgroups -e cpu-clock -F 500 --switch-output
	switch_file
	step "$(printf '%q ' "${IN_CGROUP[@]}" "$CGROUP_DIR/old") dd if=/dev/zero of=/dev/null bs=1M count=3000 2>/dev/null"
	end_steps
	dated
	# Another dd may be running on the machine.
	local ours="[.events[0].rows[] | select(.cgroup | endswith(\"$CGROUP/old\"))][0]"
	assert_matches "$(reported "$ours"' | "\(.cgroup) \(.dso) \(.sym)"' --comms dd -s cgroup,dso,sym -i "${FILES[1]}")" \
		'/old \[kernel.kallsyms\] [a-z_][a-z0-9_.]*$'
}

@test "a flight recorder stores the names of generated code" {
	xperf record -q -e cpu-clock --overwrite "$WORKLOADS/jit" dump >/dev/null
	rm jit-*.dump
	assert_between "$(samples_of sym second)" 200 1000
}

@test "switching by size loses and repeats no sample, and no count of a group" {
	run -0 xperf record -m 8M -e '{faults/period=1/,minor-faults}:Su' --switch-output=32K sh -c \
		"for i in 1 2 3 4; do '$WORKLOADS/fault_threads' 1000; sleep 0.2; done"
	dated
	assert_between "${#FILES[@]}" 2 9
	assert_between "$(stat -c %s "${FILES[0]}")" 32768 1000000
	assert_equal "$(each '.events[].samples' | sum)" "$(grep -o '[0-9]* samples)' <<<"$output" | sum)"
	[[ $output != *'not followed'* ]] || skip "this kernel's groups do not follow children"
	for event in 0 1; do
		assert_equal "$(each "[.events[$event].rows[] | select(.dso == \"fault_threads\") | .period] | max // 0" -s dso | sum | awk '{ print int($1 / 100) }')" 40
	done
}

@test "each file has the metrics, and its own part of the files' series" {
	echo 100 >sent
	echo 40 >heat
	record_steps -M 'rate=faults / cpu\-clock' -F sent,name=tx -f heat,name=heat --switch-output
	step "echo 107 >a; mv a sent; '$WORKLOADS/split' 10"
	switch_file
	step "echo 137 >a; mv a sent; echo 90 >a; mv a heat; '$WORKLOADS/split' 10"
	switch_file
	end_steps
	assert_equal "$(each '.files[] | select(.name == "tx") | .value' | xargs)" '7 30 0'
	assert_equal "$(each '.files[] | select(.name == "heat") | "\(.min)-\(.max)"' | xargs)" '40-40 40-90 90-90'
	assert_equal "$(reported '.events[0].rows[0].metrics | keys[]' -i "${FILES[1]}")" rate
}

@test "a loss is counted in its own file alone" {
	record_steps -m 16 -e faults:u -c 1 --switch-output
	kill -STOP "$PID"
	step "'$WORKLOADS/fault_family' 3000"
	kill -CONT "$PID"
	# The kernel tells of a loss with the next record on that CPU.
	switch_file
	switch_file
	end_steps
	assert_equal "$(each .lost | sum)" "$(grep -o 'lost [0-9]*' errors | cut -d' ' -f2)"
	assert_between "$(each '.lost + .events[0].samples' | sum)" 12000 13000
}

@test "--switch-max-files keeps the newest files, and touches none of another run" {
	echo earlier >perf.data
	echo other >perf.data.1999010100000000
	record_steps -e faults:u -c 1 --switch-output --switch-max-files 2
	for faults in 1 2 3; do
		step "'$WORKLOADS/fault_family' $faults"
		kill -USR2 "$PID"
		wait_until awk -v n="$faults" 'END { exit NR < n }' errors
	done
	end_steps
	assert_equal "$(cat perf.data.old perf.data.1999010100000000 | xargs)" 'earlier other'
	rm perf.data.1999010100000000
	assert_equal "$(each "$TOUCHED" -s sym | xargs)" '12 0'
}

@test "a kill leaves the dated files whole and the last one readable" {
	record_steps -z -e faults:u -c 1 --switch-output
	switch_file
	step "'$WORKLOADS/fault_family' 100"
	wait_until has_samples 400
	kill -KILL "$PID"
	finish "$PID" || true
	assert_equal "$(each .complete) $(reported .complete)" 'true false'
	assert_between "$(samples_of comm fault_family)" 300 1000
}

@test "--max-size ends the run and the workload, with a whole file" {
	run -0 xperf record -q -e cpu-clock:u --max-size 20K "$WORKLOADS/split" 600000
	assert_contains "$output" 'reached --max-size'
	assert_between "$(stat -c %s perf.data)" 20480 400000
	assert_equal "$(reported .complete)" true
}

@test "--overwrite keeps the end of the run, with the mappings of its start" {
	echo earlier >perf.data
	record_steps -e faults:u -c 1 --overwrite --max-size 16K
	step "'$WORKLOADS/fault_family' 2000"
	assert_equal "$(cat perf.data*) $(find . -name '.xperf*')" 'earlier '
	for _ in 1 2 3 4 5 6; do
		step "'$WORKLOADS/fault_threads' 50; sleep 0.11"
	done
	end_steps
	assert_matches "$(<errors)" '[0-9]{4,} of [0-9]+ samples were overwritten'
	assert_equal "$(<perf.data.old) $(reported .complete)" 'earlier true'
	assert_equal "$(samples_of comm fault_family) $(samples_of dso '[unknown]')" '0 0'
	assert_between "$(reported "$TOUCHED" -s sym)" 0 300
	assert_between "$(samples_of dso libc.so.6)" 1 1000
	require_perf
	assert_lacks "$(perf script -F comm,ip,dso | grep -v ' ffff')" unknown
}

@test "--overwrite writes a dated file on SIGUSR2, and goes down a pipe" {
	record_steps -e faults:u -c 1 --overwrite
	step "'$WORKLOADS/fault_family' 5"
	switch_file
	step "'$WORKLOADS/fault_family' 7"
	end_steps
	assert_equal "$(each "$TOUCHED" -s sym) $(reported "$TOUCHED" -s sym)" '20 28'
	xperf record -o - -e faults:u -c 1 --overwrite sh -c \
		"'$WORKLOADS/fault_family' 5; kill -USR2 \$PPID; sleep 0.1" 2>errors | cat >stream
	assert_equal "$(reported "$TOUCHED" -s sym -i stream)" 20
}

@test "--timestamp-filename dates the one file" {
	run -0 xperf record --timestamp-filename -o out true
	assert_matches "$(ls out*)" "^out\.$(date +%C)[0-9]{14}\$"
	assert_contains "$output" "$(ls out*)"
}

@test "what cannot work is refused before the workload runs" {
	refused() {
		run -125 xperf record "${@:2}" touch ran
		assert_contains "$output" "$1"
	}
	refused 'neither a size nor a time' --switch-output=100
	refused 'neither a size nor a time' --switch-output=0s
	refused 'not a size' --max-size 10s
	refused 'add --switch-output' --switch-max-files 3
	refused "'often' is neither" --switch-output=1s,often
	refused 'no file grows' --overwrite --switch-output=signal,1s,1M
	refused 'no file grows' --overwrite --switch-output=1M
	refused 'a pipe or a device' --switch-output -o /dev/null
	refused 'cannot create' --overwrite -o absent/file
	[[ ! -e ran ]]
}

@test "the recorder's memory does not grow with the processes that come and go" {
	! grep -qa '__[at]san_init' "$XPERF" || skip "a sanitizer keeps freed memory"
	resident_kib() {
		awk '/^RssAnon/ { print $2 }' "/proc/$PID/status"
	}
	churn() {
		for ((i = 0; i < $1; i++)); do
			step "'$WORKLOADS/churn' 10 200; sleep 0.1"
		done
	}
	record_steps -e '{faults/period=50/,minor-faults}:Su' --call-graph unwind,512 --overwrite --max-size 256K
	churn 25
	before=$(resident_kib)
	# These bring 100,000 mappings.
	churn 50
	assert_between $(($(resident_kib) - before)) -100000 8000
	end_steps
}
