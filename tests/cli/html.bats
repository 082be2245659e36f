#!/usr/bin/env bats
# Writing a page. What it does in a browser is in tests/browser.

load common
load report

# part NAME FILTER: of the data in page.html.
part() {
	sed -n "s/^<script type=\"application\/json\" id=\"$1-data\">//p" page.html | jq -c "$2"
}

two_stacks() {
	recording "$@" <<-EOF
		event name=cycles fields=+callchain
		comm name=app
		comm name=other pid=2
		$(functions main '</script>\xff' elsewhere)
		$(stack 3 1 0) time=1000000000
		$(stack 5 2) pid=2 time=3000000000
	EOF
}

@test "filters apply, and no name can end its element" {
	two_stacks
	xperf report --comms app --html - >page.html
	assert_equal "$(part graph .names)" '["all","app","main","</script>\\xff"]'
	assert_equal "$(matching -c '</script>.' page.html)" 0
}

@test "the steps of the timeline follow the time shown, from a pipe too" {
	two_stacks --pipe
	xperf report -i - --html page.html <perf.data
	assert_equal "$(part weights '[.start, .width, .slices]')" '[1,0.005,401]'
	xperf report --time 1,1.5 --html page.html
	assert_equal "$(part weights .width)" 0.001
	xperf report --time-quantum 1s --html page.html
	assert_equal "$(part weights .slices)" 3
}

@test "the page says what it lacks" {
	recording <<-EOF
		event name=e fields=ip,tid,branches
		sample ip=1 branches=1,2,0
	EOF
	xperf report -H --html page.html
	assert_matches "$(part about .notes)" '-H is ignored.*no timeline'
	xperf report -b --html page.html
	assert_contains "$(part about .notes)" "only the table"
}

@test "a second format does not silently cancel the page" {
	two_stacks
	for other in --stdio --json --pprof=profile; do
		run -1 xperf report --html page.html "$other"
		assert_contains "$output" page.html
	done
}

@test "a failure leaves the old page, and diff still gives its verdict" {
	two_stacks
	echo old >page.html
	run -1 xperf report --time 7,8 --html page.html
	assert_contains "$output" "no samples"
	assert_equal "$(<page.html)" old
	run -1 xperf report --html missing/page.html
	assert_contains "$output" "cannot create missing/page.html"
	mv perf.data perf.data.old
	printf '%s\n' 'event name=cycles' "$(functions slow)" "sample kernel=1 ip=$(at 0) repeat=500" | recording
	run -1 xperf diff --fail-above 1 --html page.html
	assert_equal "$(part tables '.views[0].rows[0][-1]')" '"[k] slow"'
}

@test "a symbol's filter keeps its callees, unless children are off" {
	two_stacks
	xperf report -S main --html page.html
	assert_equal "$(part graph '.names | length') $(part about .filters)" '4 "--symbols main"'
	xperf report -S main --no-children --html page.html
	assert_equal "$(part graph .names)" '["all"]'
}

@test "the steps of the timeline change no count of waits" {
	recording <<-EOF
		event name=offcpu-time config=10 fields=+callchain
		$(functions schedule)
		$(stack 1 0) time=2000000000 period=900000000
		$(stack 2 0) time=3000000000 period=1000000 tid=2
	EOF
	xperf report -F samples,period,p50,sym --html page.html
	assert_equal "$(part tables '[.views[0].rows[0][:3][][1]]')" \
		"$(xperf report -F samples,period,p50,sym --json | jq -c '.events[0].rows[0] | [.samples, .period, .p50]')"
	assert_equal "$(part about '.layers[0].samples')" 3
}

@test "thousands of waiting threads get longer steps, which bounds memory, and the same total" {
	{
		echo 'event name=offcpu-time config=10 fields=+callchain'
		functions schedule
		seq -f "$(stack 1 0) time=2000000000 period=900000000 tid=%g" 5000
	} | recording
	provoke 'threads wait at a time' '--time or --time-quantum' xperf report --html page.html
	assert_contains "$(<provoked.err)" "about 5000 threads wait at a time"
	assert_equal "$(part weights .slices) $(part about '.layers[0] | [.samples, .period]')" '90 [5000,4500000000000]'
	remedied xperf report --time 1.5,1.51 --time-quantum 500us --html page.html
	assert_equal "$(part weights .width)" 0.0005
	xperf report --time 1.5,1.59 --html page.html
	assert_equal "$(part weights .width)" 0.001
}
