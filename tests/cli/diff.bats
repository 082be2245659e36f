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
