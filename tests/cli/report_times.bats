# report --time and --when.

load common
load record
load report

# A sample of the function f<N> at each of the seconds 100 to 110.
eleven_seconds() {
	local i
	echo 'event name=cycles'
	functions f{0..10}
	for i in {0..10}; do
		echo "sample kernel=1 ip=$(at "$i") time=$((100 + i))000000000"
	done
}

# kept RANGES [OPTION...]
kept() {
	reported '[.events[0].rows[].sym[1:] | tonumber] | sort | join(" ")' -s sym --time "$@"
}

# hot_phase [RECORD_OPTION...]: the file `temp` is high during compute() alone.
hot_phase() {
	echo 40 >temp
	xperf record -e cpu-clock:u -f temp,name=cpu-temp --file-interval 5 "$@" \
		"$WORKLOADS/two_phases" 10000 200 temp
}

own_functions() {
	reported '[.events[0].rows[].sym | select(. == "fault" or . == "compute")] | sort | join(" ")' -s sym "$@"
}

@test "--time takes seconds, exact to the nanosecond, and several ranges" {
	eleven_seconds | recording
	assert_equal "$(kept 102,104)" '2 3 4'
	assert_equal "$(kept 102.000000001,103.999999999)" 3
	assert_equal "$(kept ,101.5)" '0 1'
	assert_equal "$(kept 109,)" '9 10'
	assert_equal "$(kept '109.5, 101,102 100.5,101.5')" '1 2 10'
	run -0 xperf report --stdio --time 1,2
	assert_contains "$output" 'no sample lies in the times'
}

@test "--time takes shares of the run, of a pipe too" {
	eleven_seconds | recording
	assert_equal "$(kept 20%/2)" '2 3'
	assert_equal "$(kept 20%)" '0 1'
	assert_equal "$(kept 10%/1,10%/10)" '0 9 10'
	assert_equal "$(kept 0%-10%,30%-50%)" '0 3 4'
	assert_equal "$(eleven_seconds | "$TOOLS/mkrecording" --pipe - | kept 50%-100% -i -)" '5 6 7 8 9 10'
}

@test "a bad range is refused" {
	eleven_seconds | recording
	for range in '' 5,4 a,b 1,2,3 1.0000000001 99999999999999 10%/0 10%/11 20%-10% 0%-101% 5%-9; do
		run -1 xperf report --time "$range"
		assert_contains "$output" 'is not a range of time'
	done
}

@test "--when keeps just the function during which a file was high, of a pipe too" {
	hot_phase
	assert_equal "$(own_functions)" 'compute fault'
	assert_equal "$(own_functions --when 'cpu-temp > 80')" compute
	assert_equal "$(own_functions --when 'cpu-temp < 80')" fault
	assert_equal "$(reported '.files[0].min' --when 'cpu-temp > 80')" 90
	assert_equal "$(hot_phase -o - | own_functions -i - --when 'cpu-temp > 80')" compute
}

@test "--when takes a total's rate per second" {
	hot_phase -F '/proc/{pid}/stat,field=8,name=faults'
	assert_equal "$(reported '.events[0].rows[0].sym' -s sym --when 'faults > 1000')" fault
	assert_equal "$(reported '.events[0].rows[0].sym' -s sym --when 'faults < 1000')" compute
}

@test "--time cuts the series as it does the samples" {
	hot_phase -F '/proc/{pid}/stat,field=8,name=faults'
	local first second faults='.files[] | select(.name == "faults").value'
	first=$(reported "$faults" --time 50%/1)
	second=$(reported "$faults" --time 50%/2)
	((first > 0 && second > 0))
	assert_equal $((first + second)) "$(reported "$faults")"
}

@test "--when says what it lacks" {
	echo 40 >temp
	xperf record -f temp true
	run -1 xperf report --when 'heat > 80'
	assert_contains "$output" "no file 'heat'"
	run -1 xperf report --when 'temp >'
	run -0 xperf report --stdio --when 'temp > 80'
	assert_contains "$output" 'never held'
	xperf record true
	run -1 xperf report --when 'temp > 80'
	assert_contains "$output" 'polled no files'
}
