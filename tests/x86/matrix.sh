# The commands that people run, on every machine, as root and as a user. Each gives the known answer,
# or is refused with the true cause; and what xperf refuses, the guest's perf cannot do either.
# shellcheck shell=bash disable=SC2154,SC2016  # run sets status and output; awk has its own $

# On adl, that is 60 ms on the P-core and 40 on the E-core.
WORK=(spin 60 40)
CORE_TYPES=1
[[ $MODEL != adl ]] || CORE_TYPES=2
PARANOID='perf_event_paranoid is 2'

declare -A MEMBERS=(
	[Core]='ipc cpi ghz branch_miss_rate cache_miss_rate'
	[Branch]='branch_miss_rate branch_mpki'
	[Cache]='cache_miss_rate cache_mpki l1d_miss_rate l1i_mpki llc_miss_rate'
	[TLB]='dtlb_miss_rate dtlb_mpki itlb_mpki'
	[TopdownL1]='frontend_bound bad_speculation backend_bound retiring'
	[Pipeline]=pipeline_slots
	[Software]='cpus_used faults_per_second switches_per_second faults_per_cpu_ms'
	[Pressure]='cpu_pressure memory_pressure io_pressure'
	[Resctrl]='resctrl_bandwidth resctrl_local_bandwidth resctrl_occupancy'
	[Power]=package_power
)
# From the rates of cpu/models.c, or else LOW HIGH.
declare -A KNOWN=(
	[ipc]=2 [cpi]=0.5 [ghz]=3 [branch_miss_rate]=2 [branch_mpki]=3.333 [cache_miss_rate]=25
	[cache_mpki]=8.333 [l1d_miss_rate]=5 [l1i_mpki]=83.33 [llc_miss_rate]=100 [dtlb_miss_rate]=25
	[dtlb_mpki]=83.33 [itlb_mpki]=83.33 [package_power]=50
	[frontend_bound]=20 [bad_speculation]=20 [backend_bound]=20 [retiring]=40
	# The workload has about 50 faults, and starting it takes a few milliseconds.
	[cpus_used]='0.9 1' [faults_per_second]='300 700' [faults_per_cpu_ms]='0.3 0.7'
	[switches_per_second]='0 200'
	[resctrl_bandwidth]=1000 [resctrl_local_bandwidth]=750 [resctrl_occupancy]=4
)
case $MODEL in
adl) KNOWN[pipeline_slots]='0.57e9 1.17e9' ;; # 18 and 15 slots a nanosecond
skl) KNOWN[pipeline_slots]='0.57e9 0.65e9' ;;
*) KNOWN[pipeline_slots]='1.71e9 1.95e9' ;;
esac
[[ $MODEL != zen* ]] || KNOWN[dtlb_miss_rate]=100

# is_on MODEL...
is_on() {
	[[ " $* " == *" $MODEL "* ]]
}

is_user() {
	[[ $who == as_user ]]
}

as_root() {
	"$@"
}

# cell FUNCTION ARGUMENT...: runs it as root and as a user. A failure does not stop the other cells:
# it fails the test in its teardown, as that of any subshell does.
cell() {
	local who
	for who in as_root as_user; do
		(
			is_user || cache_kallsyms
			cd "$(mktemp -d -p .)" && chmod 777 .
			"$@"
		) &>log &
		wait $! || { echo "FAILED $who: $*" && cat log; } >>"$SUBSHELL_FAILURES"
	done
}

# succeeds ARGUMENT...
succeeds() {
	run -0 "$who" "$XPERF" "$@"
}

# is_refused CAUSE_REGEX ARGUMENT...: for what perf has no equivalent of.
is_refused() {
	run -125 "$who" "$XPERF" "${@:2}"
	assert_matches "$output" "$1"
	[[ ! -e perf.data ]]
}

# both_refuse CAUSE_REGEX ARGUMENT...
both_refuse() {
	is_refused "$@"
	run "$who" perf "${@:2}"
	((status != 0)) || fail "perf can do that"
}

# core_types_with METRIC: how many have its events.
core_types_with() {
	case $MODEL:$1 in
	zen?:llc_miss_rate) echo 0 ;;
	adl:l1d_miss_rate | *:*_per_* | *:cpus_used | *:*_pressure | *:package_power) echo 1 ;;
	*) echo "$CORE_TYPES" ;;
	esac
}

# assert_metrics PERCENT METRIC...: `metrics` has a line "NAME VALUE" for each core type that has the
# metric's events, with the known value. The output speaks of those that it lacks.
assert_metrics() {
	local name
	for name in "${@:2}"; do
		echo "$name $(core_types_with "$name") ${KNOWN[$name]}"
		[[ $(core_types_with "$name") != 0 ]] || assert_contains "$output" "$name"
	done >expected
	awk -v percent="$1" 'FILENAME == "expected" {
			wanted[$1] = $2; low[$1] = NF > 3 ? $3 : $3 * (1 - percent / 100)
			high[$1] = NF > 3 ? $4 : $3 * (1 + percent / 100); next }
		$1 in wanted && $2 ~ /^[0-9]/ { wanted[$1]--
			if ($2 + 0 < low[$1] + 0 || $2 + 0 > high[$1] + 0) print $0 " is not from " low[$1] " to " high[$1] }
		END { for (name in wanted) if (wanted[name]) print name " lacks " wanted[name] " values" }' \
		expected metrics >wrong
	assert_empty "$(<wrong)"
}

# assert_counted GROUP: stat's output has its metrics.
assert_counted() {
	sed -nE 's/^;;;;;([^;]*);([^;]*  )?([a-z0-9_]+).*/\3 \1/p' <<<"$output" >metrics
	# shellcheck disable=SC2086
	assert_metrics 5 ${MEMBERS[$1]}
}

# counts_metrics GROUP ARGUMENT...
counts_metrics() {
	succeeds stat -x ';' "${@:2}"
	assert_counted "$1"
}

# No stall is known beforehand: even without a disk, a wait for a locked page counts as I/O. So each
# must lie between the kernel's totals as read inside the command, and around xperf.
count_pressure() {
	local totals='grep some /proc/pressure/cpu /proc/pressure/memory /proc/pressure/io' name range
	$totals >before
	succeeds stat -x ';' -M Pressure sh -c "$totals >start; spin 50 & spin 50; wait; $totals >end"
	$totals >after
	awk -F '[/:=]' -v ns="$(awk -F ';' '$3 == "duration_time" { print $1 }' <<<"$output")" '
		function percent(us) { return us * 1e5 / ns }
		{ us[FILENAME, $4] = $NF }
		FILENAME == "after" { printf "%s_pressure %.9f %.9f\n", $4,
			percent(us["end", $4] - us["start", $4] - 0.5), percent($NF - us["before", $4] + 0.5) }' \
		before start end after >ranges
	while read -r name range; do
		KNOWN[$name]=$range
	done <ranges
	# The two workloads shared a CPU.
	assert_between "${KNOWN[cpu_pressure]% *}" 25 100
	assert_counted Pressure
}

# assert_rate EVENT PER_NANOSECOND: over the time that stat's first line gives, and all core types.
# Events that take turns miss up to 2% of it, while this slow CPU switches them.
assert_rate() {
	assert_near "$(awk -F ';' -v event="(^|/)$1(:u|/u?)?$" '$2 == "msec" { ms = $1 }
		$3 ~ event { sum += $1 } END { print sum / ms / 1e6 }' <<<"$output")" "$2" 5
}

count_defaults() {
	if [[ ${1-} == -a ]] && is_user; then
		both_refuse "$PARANOID" stat -a "${WORK[@]}"
		return
	fi
	succeeds stat -x ';' "$@" "${WORK[@]}"
	assert_rate cycles 3
	assert_rate instructions 6
	assert_rate branches 1
	assert_rate branch-misses 0.02
	[[ ${1-} == -d ]] || return 0
	assert_rate L1-dcache-loads 2
	assert_near "$(awk -F ';' '/of all L1-dcache/ { print $6 }' <<<"$output")" 5 2
}

count_topdown() {
	if is_on zen2 vm; then
		both_refuse 'top-down' stat --topdown "${WORK[@]}"
	else
		counts_metrics TopdownL1 --topdown "${WORK[@]}"
	fi
}

# count_group GROUP
count_group() {
	local arguments=(-M "$1" "${WORK[@]}") cause=
	case $1 in
	TopdownL1 | Pipeline) ! is_on zen2 vm || cause='top-down|this CPU' ;;
	Power) ! is_user || cause=$PARANOID; ! is_on vm || cause='power' ;;
	Resctrl)
		arguments=(-M "$1" hardware traffic 500 500)
		taskset -p 2 $BASHPID # AMD's CPUs have a cache each, and it would occupy both
		! is_user || cause='run as root'
		! is_on skl adl vm || cause='no resctrl'
		;;
	esac
	if [[ $cause ]]; then
		is_refused "$cause" stat "${arguments[@]}"
	elif [[ $1 == Pressure ]]; then
		count_pressure
	elif [[ $1 == Software ]] && is_user; then
		# Switches happen only in the kernel.
		MEMBERS[Software]=${MEMBERS[Software]/switches_per_second/}
		counts_metrics "$1" "${arguments[@]}"
		assert_matches "$output" "context-switches .*$PARANOID"
	else
		counts_metrics "$1" "${arguments[@]}"
	fi
}

# sample_group GROUP
sample_group() {
	local arguments=(record -F 1000 -M "$1" spin 300 200) members=${MEMBERS[$1]} cause='' name
	KNOWN[pipeline_slots]=$(awk '{ print $1 * 4.5, $2 * 5 }' <<<"${KNOWN[pipeline_slots]}")
	# The clock goes on while an interrupt has stopped the counters.
	KNOWN[ghz]='2.55 3.3'
	case $1 in
	TopdownL1 | Pipeline)
		! is_on zen2 vm || cause='top-down|this CPU'
		! is_on icl spr || cause='slots'
		CORE_TYPES=1 # P-cores derive these from slots too
		# The other two need more events than Skylake has counters.
		[[ $MODEL:$1 != skl:TopdownL1 ]] || members='frontend_bound retiring'
		;;
	Software)
		# Only a group counts so few faults exactly, and on 6.1 that cannot follow children.
		arguments=(record --no-inherit "${arguments[@]:1}")
		members=faults_per_cpu_ms KNOWN[faults_per_cpu_ms]='0.06 0.14'
		;;
	Pressure) cause='is a file' ;;
	Resctrl) cause='is a file|no resctrl' ;;
	Power) cause='uncore event' && { ! is_on vm || cause=power; } ;;
	esac
	if [[ $cause ]]; then
		is_refused "$cause" "${arguments[@]}"
		return
	fi
	succeeds --all-notices "${arguments[@]}"
	xperf report -f -s comm | sed -nE 's/^# Metric ([a-z0-9_]+)[^:]*: ~?([^ ]*).*/\1 \2/p' >metrics
	# shellcheck disable=SC2086
	assert_metrics 10 $members
	for name in ${MEMBERS[$1]}; do
		[[ " $members " == *" $name "* ]] || assert_contains "$output" "$name is left out"
	done
}

# assert_samples_cycles: 300 million of them. All but the start and the kernel's ticks are in inner().
assert_samples_cycles() {
	xperf report -f -t ';' -s sym --no-children | tee report
	assert_equal "$(grep -cE '^([7-9].|100)\...%;\[.\] inner$' report)" "$CORE_TYPES"
	assert_equal "$(grep -c "^# Samples.* of event '.*cycles" report)" "$CORE_TYPES"
	assert_near "$(awk '/^# Event count/ { sum += $NF } END { print sum }' report)" 300e6 10
}

# sample ARGUMENT...: less often than by default, as each sample stops Intel's counters for a while.
sample() {
	succeeds record -F 2000 "$@" "${WORK[@]}"
	assert_samples_cycles
}

sample_by_default() {
	succeeds record "${WORK[@]}"
	assert_samples_cycles
}

# sample_callers MODE
sample_callers() {
	if [[ $1 == lbr ]] && is_on zen2 zen4 vm; then
		both_refuse 'branch' record --call-graph lbr "${WORK[@]}"
		return
	fi
	if [[ $1 == fp ]]; then sample -g; else sample --call-graph "$1"; fi
	assert_between "$(xperf report -f --folded -g period --no-inline |
		awk '{ all += $NF } /;main;outer;inner[; ]/ { under += $NF } END { print under / all }')" 0.85 1
}

sample_branches() {
	if is_on zen2 zen4 vm; then
		both_refuse 'branch' record -b "${WORK[@]}"
		return
	fi
	succeeds record -b "${WORK[@]}"
	# The made-up branches are the two calls that led to inner(), in turn.
	xperf report -f -b -t ';' -s symbol_from,symbol_to | tee report
	assert_equal "$(grep -cE '^(4.|50)\...%;(... main;... outer|... outer;... inner)$' report)" \
		$((2 * CORE_TYPES))
}

# Why IBS cannot sample this user's command, if so.
ibs_obstacle() {
	if ! is_on zen2 zen4; then
		return 0
	elif is_user; then
		echo 'IBS cannot tell user space'
	elif [[ $KERNEL == 6.1 ]]; then
		echo 'whole CPUs only'
	fi
}

# sample_precisely p|pp|ppp
sample_precisely() {
	local cause
	cause=$(ibs_obstacle)
	case $MODEL:$1 in vm:* | zen?:ppp) cause='precis' ;; esac
	if [[ $cause ]]; then
		is_refused "$cause" record -e "cycles:$1" "${WORK[@]}"
		# perf may go on, but only by sampling a clock instead.
		run "$who" perf record -N -B -e "cycles:$1" true
		((status != 0)) || assert_contains "$(perf evlist -f)" cpu-clock
	else
		sample -e "cycles:$1"
		assert_contains "$(<report)" "$1"
	fi
}

# sample_memory mem|c2c
sample_memory() {
	local cause
	cause=$(ibs_obstacle)
	if [[ $cause ]]; then
		both_refuse "$cause" "$1" record accesses 20
	elif is_on vm; then
		# One sample in ten follows the access. Each function gets 320, so that some do.
		succeeds "$1" record accesses 80
		assert_matches "$output" 'PEBS.*mem-time.* recorded instead'
		xperf mem report -f -q -F sym,symbol_daddr -x ';' -d accesses | tee report
		assert_equal "$(grep -cE ' (load_(...?);in_\2|load_contended;contended|store;stored)$' report)" 6
	else
		succeeds "$1" record accesses 20
		assert_equal "$(served)" "$(served_on_this_model)"
		[[ $1 == mem ]] || assert_equal \
			"$(xperf c2c report -f --json | grep -oE '"shared_lines": [0-9]+|"data": "[^"+]*"' | xargs)" \
			'shared_lines: 1 data: contended'
	fi
}

watch() {
	local pid
	"$who" sh -c 'spin 60000 & echo $! >pid'
	pid=$(<pid)
	run "$who" "$XPERF" top --stdio -d 0.2 --iterations 1 --comms spin --percentage relative -s sym
	kill "$pid"
	assert_equal "$status" 0
	assert_matches "$output" "of event '[^']*cycles.* (9.|100)\\...% +\\[.\\] inner"
}

# on all
test_stat() {
	cell count_defaults
	cell count_defaults -d
	cell count_defaults -a
	cell count_topdown
}

# on all
test_stat_of_every_group() {
	local group
	is_on skl adl vm || mount_resctrl
	for group in "${!MEMBERS[@]}"; do
		cell count_group "$group"
	done
}

# on all
test_record_of_every_group() {
	local group
	is_on skl adl vm || mount_resctrl
	for group in "${!MEMBERS[@]}"; do
		cell sample_group "$group"
	done
}

# on spr/6.12 zen4/6.12
test_no_group_is_left_out() {
	assert_equal "$(xperf list metricgroups | awk '/^ / { print $1 }' | sort | xargs)" \
		"$(printf '%s\n' "${!MEMBERS[@]}" | sort | xargs)"
}

# on all
test_record() {
	cell sample_by_default
	cell sample_callers fp
	cell sample_callers lbr
	cell sample_branches
	cell sample_precisely p
	cell sample_precisely pp
	cell sample_precisely ppp
}

# on all
test_mem_and_c2c_record() {
	cell sample_memory mem
	cell sample_memory c2c
}

# on all
test_top() {
	cell watch
}
