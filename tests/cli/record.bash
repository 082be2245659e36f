# For the tests of xperf record. They read perf.data unless a reporter's -i says otherwise.

load ../cli/cgroup
load ../cli/unprivileged

setup() {
	common_setup
	require_perf_events
	BACKGROUND=()
}

teardown() {
	local pid
	for pid in "${BACKGROUND[@]}"; do
		if kill -KILL "$pid" 2>/dev/null; then wait "$pid" 2>/dev/null || true; fi
	done
	remove_scratch_cgroups
	remove_unprivileged_directory
}

# in_background COMMAND...: sets PID. The teardown ends it.
in_background() {
	"$@" 3>&- &
	PID=$!
	BACKGROUND+=("$PID")
}

# finish PID: waits for it, and returns its status.
finish() {
	local pid others=()
	for pid in "${BACKGROUND[@]}"; do
		[[ $pid == "$1" ]] || others+=("$pid")
	done
	BACKGROUND=("${others[@]}")
	wait "$1"
}

# has_lines FILE COUNT: at least so many.
has_lines() {
	[[ -e $1 ]] && (($(wc -l <"$1") >= $2))
}

# has_used PID MILLISECONDS: of CPU time.
has_used() {
	awk -v ms="$2" -v hz="$(getconf CLK_TCK)" '{ exit ($14 + $15) * 1000 / hz < ms }' "/proc/$1/stat"
}

# runs PID NAME
runs() {
	[[ $(<"/proc/$1/comm") == "$2" ]]
}

# reported JQ_FILTER [REPORT_OPTION...]
reported() {
	xperf report --json "${@:2}" | jq -r "$1"
}

# samples_of KEY VALUE: in the first event.
samples_of() {
	reported "[.events[0].rows[] | select(.$1 == \"$2\") | .samples] | add // 0" -s "$1"
}

# assert_split REPORTER [OPTION...]: the profile is that of the workload `split`.
assert_split() {
	local expected
	"$1" report --stdio -s sym "${@:2}" >profile
	for expected in sixty:60 thirty:30 ten:10; do
		assert_between "$(awk -v name="${expected%:*}" '$NF == name { print $1 + 0; exit }' profile)" \
			$((${expected#*:} - 3)) $((${expected#*:} + 3))
	done
}

# larger_than BYTES FILE
larger_than() {
	[[ -e $2 ]] && (($(stat -c %s "$2") > $1))
}

# has_samples COUNT: at least so many, in a recording that may still be growing.
has_samples() {
	local count
	count=$(reported '.events[0].samples' 2>/dev/null)
	((${count:-0} >= $1))
}
