# Several recordings open in one process.

load common
load report

# seconds FIRST COUNT: a sample of the function f<N> in each of so many seconds.
seconds() {
	local i
	echo 'event name=cycles'
	functions f{0..10}
	for ((i = 0; i < $2; i++)); do
		echo "sample kernel=1 ip=$(at "$i") time=$(($1 + i))000000000"
	done
}

@test "recordings that are open at once share their options, and each has its own times" {
	seconds 100 11 | recording
	mv perf.data early.data
	seconds 500 7 | recording
	for format in --stdio --json --folded; do
		xperf report "$format" -s sym --time 50%-100% -i early.data >expected
		xperf report "$format" -s sym --time 50%-100% -i perf.data >>expected
		run -0 --separate-stderr "$TOOLS/reports" "$format" -s sym --time 50%-100% early.data perf.data
		assert_equal "$output" "$(<expected)"
		assert_matches "$output" 'f10.*f4'
	done
}
