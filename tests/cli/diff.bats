#!/usr/bin/env bats
# xperf diff.

load common
load report

# profile FILE NAME=SAMPLES...
profile() {
	local index=0 entry entries=("${@:2}")
	{
		echo "event name=${EVENT:-cpu-clock} config=${CONFIG:-0}"
		functions "${entries[@]%=*}"
		for entry in "${entries[@]}"; do
			echo "sample kernel=1 ip=$(at "$index") period=1000 repeat=${entry#*=}"
			index=$((index + 1))
		done
	} | "$TOOLS/mkrecording" "$1"
}

verdicts() {
	xperf diff --json "$@" | jq -r '[.events[0].rows[] | "\(.sym):\(.verdict)"] | join(" ")'
}

@test "a function that doubles is flagged, and those that only lose share are not" {
	profile perf.data.old emit=600 parse=300 rare=4
	profile perf.data rare=9 parse=600 emit=610
	assert_equal "$(verdicts)" "parse:more emit:noise rare:noise"
	assert_equal "$(verdicts perf.data perf.data.old)" "parse:less emit:noise rare:noise"
	assert_equal "$(xperf diff -q -t , -s sym | head -n 1)" "33.19%,49.22%,+16.03%,+300000,+100.00%,more,[k] parse"
	assert_equal "$(xperf diff --json | jq -c '.events[0].rows[0] | [.old_samples, .new_period, .significant]')" "[300,600000,true]"
}

@test "a whole run that is twice as slow is flagged, and one that drifted is not" {
	profile old a=30000 b=10000
	profile slow a=60000 b=20000
	profile drifted a=33600 b=11200
	profile skewed a=30000 b=11500
	assert_equal "$(verdicts old slow)" "a:more b:more"
	assert_equal "$(verdicts old drifted)" "a:noise b:noise"
	assert_equal "$(verdicts old drifted --drift 0)" "a:more b:more"
	assert_equal "$(verdicts old skewed)" "b:more a:noise"
}

@test "rows match across a compiler's suffixes, and those of one side alone are kept" {
	profile old parse.isra.0=200 parse.cold=100 gone=200
	profile new parse.constprop.3=300 added=300
	assert_equal "$(verdicts old new)" "added:more gone:less parse:noise"
	assert_equal "$(verdicts old new -b)" "gone:less parse:noise"
	assert_equal "$(xperf diff --json old new | jq '.events[0].rows[0].change')" null
}

@test "--fail-above judges real growth against the old total" {
	profile old emit=700 parse=300
	profile new emit=730 parse=600
	run -1 xperf diff --fail-above 29 old new
	assert_contains "$output" "parse grew by 30.00% of the old total"
	run -1 xperf diff --fail-above 31 old new
	assert_contains "$output" "the whole grew by 33.00% of the old total"
	run -0 xperf diff --fail-above 34 old new
	run -0 xperf diff --fail-above 0 new old
}

@test "each of several recordings is compared with the first" {
	profile old emit=700 parse=300
	profile same emit=705 parse=300
	profile slow emit=700 parse=600
	assert_equal "$(xperf diff old same slow)" "$(xperf diff old same && xperf diff old slow)"
	assert_equal "$(xperf diff --json old same slow | jq -c '.comparisons[]')" \
		"$({ xperf diff --json old same && xperf diff --json old slow; } | jq -c .)"
	run -1 xperf diff --fail-above 29 old same slow same
	assert_contains "$output" "slow: parse [k] parse grew by 30.00%"
	assert_contains "$(xperf diff --html - old same slow)" "cpu-clock in slow"
}

@test "only like events are compared" {
	profile clock f=10
	EVENT=task-clock:u CONFIG=1 profile task f=10
	EVENT=faults CONFIG=2 profile faults f=10
	assert_equal "$(verdicts clock task)" "f:noise"
	run -1 xperf diff clock faults
	assert_contains "$output" "no sampled event in common"
}

# run_of PROGRAM FILE
run_of() {
	xperf record -q -e cpu-clock:u -o "$2" "$1"
}

@test "a rebuilt program's slower function is flagged, and like runs raise at most one alarm in 20" {
	require_perf_events
	cat >work.c <<-'EOF'
		#include <time.h>
		static inline __attribute__((always_inline)) void spin(long microseconds)
		{
			const clock_t end = clock() + microseconds;
			while (clock() < end)
				for (volatile int i = 0; i < 20000; i++);
		}
		__attribute__((noinline)) void steady(void) { spin(60000); }
		__attribute__((noinline)) void changed(void) { spin(40000 * FACTOR); }
		int main(void) { steady(); changed(); }
	EOF
	cc -O1 -DFACTOR=1 work.c -o before
	cc -O2 -DFACTOR=2 work.c -o after
	alarms=0
	run_of ./before perf.data
	for _ in {1..20}; do
		run_of ./before perf.data
		alarms=$((alarms + $(xperf diff --json | jq '[.events[0].rows[] | select(.significant) | 1][0] // 0')))
	done
	assert_between "$alarms" 0 1
	run_of ./after perf.data
	assert_matches "$(verdicts)" '^changed:more.* steady:noise'
}

# waits FILE RUNNING_MS FLUSH_MS PREEMPTIONS [FIELD]: flush() sleeps once, and a second thread idles for 5 s.
waits() {
	local switch
	switch="sample event=1 kernel=1 ip=$(at 0) time=9000000000 callchain=kernel,$(at 0),user"
	printf '1000 100 compute\n1100 100 flush\n1200 100 idle\n' >"root/tmp/perf-1.map"
	"$TOOLS/mkrecording" "$1" <<-END
		event name=cpu-clock period=1000000 fields=+callchain
		event name=offcpu-time config=10 fields=+callchain${5:+,$5}
		mmap path=//anon start=0x1000 size=0x1000
		$(functions schedule)
		sample ip=0x1010 callchain=user,0x1010 period=1000000 repeat=$2
		$switch,0x1110 period=$(($3 * 1000000))
		$switch,0x1010 period=4000000 preempted=1 repeat=$4
		$switch,0x1210 period=5000000000 tid=2
	END
}

wall_verdicts() {
	xperf diff --wall --symfs root --json "$@" |
		jq -r '[.events[].rows[] | "\(.sym):\(.state):\(.verdict)"] | join(" ")'
}

@test "--wall names the code that waits, and tells a longer wait from a few more preemptions" {
	mkdir -p root/tmp
	waits old 300 100 1
	waits new 310 200 5
	waits busy 600 100 1
	assert_equal "$(wall_verdicts old new)" \
		"flush:sleeping:more compute:preempted:noise compute:running:noise idle:sleeping:noise"
	assert_equal "$(wall_verdicts old busy | cut -d ' ' -f 1,2)" "compute:running:more idle:sleeping:noise"
	assert_matches "$(xperf diff --wall --symfs root -p new old)" \
		'Wall time: 5.530 s.*Wall time: 5.404 s.* 200.00 ms +100.00 ms +-100.00 ms +-50.00% +less .*flush +sleeping'
	assert_equal "$(xperf diff --wall --json old new | jq -c '.events | map([.name, .new.states.preempted])')" \
		'[["wall-time",20000000]]'
	run -1 xperf diff --wall --symfs root --fail-above 1 old new
	assert_contains "$output" "flush sleeping grew by 1.85% of the old total of 'wall-time'"
	provoke 'all waits begin in the scheduler' --wall xperf diff old new
	remedied xperf diff --wall old new
	waits woken 300 100 1 aux
	provoke 'only one recording tells queued' '-s dso,sym' xperf diff --wall old woken
	remedied xperf diff --wall -s dso,sym old woken
	assert_lacks "$(xperf diff --wall old new 2>&1)" "only one recording"
	profile plain a=1
	run -1 xperf diff --wall old plain
	assert_matches "$output" "plain: --wall needs the time off the CPU"
}

@test "--wall finds a real sleep that grew, by as much as the program says" {
	require_root
	require_perf_events
	xperf record -q --off-cpu -o old "$WORKLOADS/waiting" 20 100 >before
	xperf record -q --off-cpu -o new "$WORKLOADS/waiting" 20 900 >after
	xperf diff --wall -s sym --json old new | jq '.events[0].rows[0]' >row
	assert_matches "$(jq -r '"\(.sym) \(.verdict)"' row)" 'nanosleep.* more'
	grown=$(($(cut -d ' ' -f 2 after) - $(cut -d ' ' -f 2 before)))
	assert_between "$(jq '.delta_period / 1000 | floor' row)" $((grown * 95 / 100)) $((grown * 105 / 100))
}

# forty FILE SAMPLES [NAME=SAMPLES...]: 40 functions with about so many samples each, and others.
forty() {
	local index entries=()
	for index in {1..40}; do entries+=("f$index=$(($2 + (index * 7 + $2) % 9 - 4))"); done
	profile "$1" "${entries[@]}" "${@:3}"
}

total() {
	xperf diff --json "$@" | jq -r '.events[0].total | "\(.change | round) \(.verdict) \(.scope)"'
}

@test "a cost that is spread over 40 functions is stated, and fails --fail-above" {
	forty old 12
	forty new 24
	assert_equal "$(total old new)" "98 more all"
	assert_equal "$(total new old)" "-50 less all"
	assert_equal "$(xperf diff --json old new | jq -c '[.events[0].rows[] | [.verdict, .scope]] | unique')" '[["noise","all"]]'
	run -1 xperf diff --fail-above 5 old new
	assert_matches "$output" 'Total: \+98.*, more: all of it grew, and no row stands out.*the whole grew by 98'
	assert_contains "$output" "as all"
	assert_lacks "$output" noise
	run -1 xperf diff --fail-above 5 --percent-limit 50 old new
	run -0 xperf diff --fail-above 110 old new
	run -0 xperf diff --fail-above 5 new old
	assert_lacks "$(xperf diff -t , old new)" Total
}

@test "the total tells all of it from one row, and says what it could have seen" {
	forty old 100 hot=1000
	forty one 100 hot=4000
	forty both 200 hot=8000
	forty drifted 108 hot=1080
	assert_contains "$(xperf diff old one)" "more: it grew in 1 row, not all over"
	assert_contains "$(xperf diff old both)" "more: all of it grew, and 1 row more than the rest"
	assert_equal "$(xperf diff --json old both | jq -c '[.events[0].rows[] | select(.scope == "row").sym]')" '["hot"]'
	assert_contains "$(xperf diff old drifted)" "noise: it would take about +16% to tell"
	run -0 xperf diff -q --fail-above 5 old drifted
	assert_matches "$output" 'grew by 7\.91% of its old total, which --fail-above lets pass'
	run -0 xperf diff --fail-above 9 old drifted
	assert_lacks "$output" 'lets pass'
	assert_equal "$(total old drifted --drift 0)" "8 more all"
	assert_matches "$(xperf diff -S hot old one)" 'Total of the chosen rows: \+300.00%'
	profile lone main=1000 rare=3
	profile slower main=2000 rare=3
	assert_equal "$(total lone slower)" "100 more row"
}

@test "seeded like runs with Poisson counts and drift fail the gate at most once in 20" {
	local run alarms=0
	for run in {0..60}; do
		# The machine's speed differs between two runs by the default drift of 5%.
		awk -v seed="$run" '
			function uniform() { return (state = state * 16807 % 2147483647) / 2147483647 }
			BEGIN {
				print "event name=cpu-clock"
				state = 12345 + seed * 7654321
				for (i = 0; i < 12; i++) normal += uniform() - 0.5
				for (i = 1; i <= 40; i++) {
					left = 400 / i * (1 + normal * 0.05 / sqrt(2))
					for (count = 0; (left += log(uniform())) > 0;) count++
					printf "ksymbol name=f%d address=0xffffffff0000%02x00 size=0x100\n", i, i
					if (count) printf "sample kernel=1 ip=0xffffffff0000%02x10 repeat=%d\n", i, count
				}
			}' | "$TOOLS/mkrecording" "$run"
		((run == 0)) || xperf diff --fail-above 5 $((run - 1)) "$run" &>/dev/null || alarms=$((alarms + 1))
	done
	assert_between "$alarms" 0 3
	assert_equal "$(xperf diff --json 0 1 | jq '.events[0].rows | length')" 40
}

@test "--when compares the times at which a formula held with the rest, per second of each" {
	require_perf_events
	echo 40 >temp
	xperf record -q -e cpu-clock:u -f temp,name=heat --file-interval 5 "$WORKLOADS/two_phases" 10000 200 temp
	xperf diff --json --when 'heat > 60' -s sym | jq '.events[0]' >event
	assert_equal "$(jq -r '.rows[0] | "\(.sym) \(.verdict)"' event)" "compute more"
	assert_equal "$(jq .new.period event)" "$(xperf report --json --when 'heat > 60' | jq '.events[0].period')"
	assert_equal "$(jq .old.period event)" "$(xperf report --json --when 'heat < 60' | jq '.events[0].period')"
	jq -e '.total.new_per_second * .new.seconds / .new.period - 1 | fabs < 1e-6' event
	jq -e '([.rows[].new_per_second] | add) / .total.new_per_second - 1 | fabs < 1e-6' event
	# The lengths are those of the polls' own log.
	xperf report --json | jq '[.files[0].series | . as $all | range(1; length) | $all[. - 1:. + 1] |
		select(.[0][1] == 40 and .[1][1] == 40) | .[1][0] - .[0][0]] | add' >cool
	jq -e --slurpfile cool cool '.old.seconds > 0 and .old.seconds <= $cool[0] + 0.001' event
	assert_matches "$(xperf diff --when 'heat > 60' perf.data)" "'heat > 60' held for .* per second, .*Delta/s"

	run -1 xperf diff --when 'heat > 600'
	assert_contains "$output" "never true"
	run -1 xperf diff --when 'heat > 6'
	assert_contains "$output" "never false"
	assert_lacks "$output" "never held"
	run -1 xperf diff --when 'heat > 60' perf.data perf.data
	assert_contains "$output" "one recording"
	run -1 xperf diff --when 'heat > 60' - < <(xperf record -q -o - true || :)
	assert_contains "$output" "a pipe"
}
