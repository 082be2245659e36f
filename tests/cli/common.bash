# Loaded by every test file. Each test runs in an empty directory of its own.
# shellcheck disable=SC2034  # the variables are for the test files

bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=${XPERF_BUILD:-$ROOT/build}
XPERF=$BUILD/xperf
WORKLOADS=$BUILD/workloads
TOOLS=$BUILD/tools
GO_CACHE=$ROOT/build/go-cache # one for all suites
CORPUS=${XPERF_CORPUS:-$ROOT/../shared/corpus}

# A test file with a setup() of its own calls this first.
common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	# Neither xperf nor perf may see or change the user's tables and caches.
	export HOME=$BATS_TEST_TMPDIR
	unset XDG_DATA_HOME XDG_CACHE_HOME XPERF_EVENTS_PATH SYSFS_PATH PERF_CPUID DEBUGINFOD_URLS
	watch_subshells
	await_watchdog
	# Bats notes the stack before every command, which in helpers would take a third of a test's time.
	set +o functrace
}

# Bats 1.8 starts a watchdog for each test and signals it at the end. If a short test ends before
# the watchdog listens, the watchdog or its sleep stays, and the whole file waits for the timeout.
await_watchdog() {
	local state
	# It listens by the time that it first sleeps.
	while [[ ${BATS_killer_pid-} ]] && read -r _ _ state _ <"/proc/$BATS_killer_pid/stat" &&
		[[ $state == [RD] ]]; do
		sleep 0.01
	done
}

# The shell overlooks a failure in "$(...)", in <(...) and at the start of a pipeline, so that an
# assertion could pass on the empty output of a command that crashed. Here any such failure fails
# the test in its teardown, unless the status is used, as by `if`, `&&`, `||` or `run`.
watch_subshells() {
	local words
	set -o pipefail
	SUBSHELL_FAILURES=$BATS_TEST_TMPDIR.failures
	: >"$SUBSHELL_FAILURES"
	eval "words=($(trap -p ERR)); own_$(declare -f teardown)"
	# shellcheck disable=SC2064  # the test's own shell keeps the runner's trap
	trap "case \$BASH_SUBSHELL in 0) ${words[2]}; print_calls ;; *) note_failure \"\${PIPESTATUS[@]}\" ;; esac" ERR
	# shellcheck disable=SC2317  # the runner calls it
	teardown() {
		own_teardown && { [[ ! -s $SUBSHELL_FAILURES ]] || fail "$(<"$SUBSHELL_FAILURES")"; }
	}
}

# The helpers between a failure and its test.
print_calls() {
	local i
	for ((i = 1; i < ${#FUNCNAME[@]}; i++)); do
		echo "in ${FUNCNAME[i]}, ${BASH_SOURCE[i]##*/}:${BASH_LINENO[i - 1]}" >&2
		case ${FUNCNAME[i]} in test_* | setup | teardown) break ;; esac
	done
}

# note_failure STATUS...: of a pipeline. SIGPIPE means only that a reader has had enough.
note_failure() {
	[[ $* =~ ^((0|141)( |$))+$ ]] ||
		echo "status $* in a subshell of ${FUNCNAME[1]}, line ${BASH_LINENO[0]}: $BASH_COMMAND" \
			>>"$SUBSHELL_FAILURES"
}

setup() {
	common_setup
}

xperf() {
	"$XPERF" "$@"
}

fail() {
	printf '%s\n' "$*" >&2
	return 1
}

# Two commands that both print nothing do not agree.
assert_equal() {
	[[ $2 ]] || fail "the expected text is empty; if that is meant, use assert_empty" || return
	[[ $1 == "$2" ]] || fail "expected '$2', got '$1'"
}

assert_empty() {
	[[ -z $1 ]] || fail "expected nothing, got '$1'"
}

assert_contains() {
	[[ $2 ]] || fail "the expected text is empty" || return
	[[ $1 == *"$2"* ]] || fail "expected '$2' in: $1"
}

assert_lacks() {
	[[ $1 != *"$2"* ]] || fail "did not expect '$2' in: $1"
}

# assert_matches TEXT EXTENDED_REGEX
assert_matches() {
	[[ $1 =~ $2 ]] || fail "expected a match of '$2' in: $1"
}

# assert_between NUMBER LOW HIGH
assert_between() {
	awk -v n="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(n ~ /^-?[0-9.]+(e[-+]?[0-9]+)?$/ && n + 0 >= low && n + 0 <= high) }' ||
		fail "expected a number from $2 to $3, got '$1'"
}

# assert_name_is_escaped COMMAND: the file `shown` has a name with ESC [2J in it, as mere text.
assert_name_is_escaped() {
	grep -q 2J shown || fail "$1 did not show the name: $(cat -v shown)" || return
	! grep -qaP '[\x00-\x08\x0b-\x1f]' shown || fail "$1: $(cat -v shown)"
}

# matching GREP_ARGUMENT...: grep, where finding nothing is no failure.
matching() {
	grep "$@" || (($? == 1))
}

# wait_until COMMAND...: retries for up to a minute.
wait_until() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*" || return
		sleep 0.02
	done
}

# has_ended PID: a zombie has.
has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

# The time that a hypervisor has taken from all CPUs since boot.
stolen_ms() {
	awk -v hz="$(getconf CLK_TCK)" '$1 == "cpu" { printf "%.0f\n", $9 * 1000 / hz }' /proc/stat
}

require_command() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

require_root() {
	((EUID == 0)) || skip "needs root"
}

require_corpus() {
	[[ -d $CORPUS/recordings ]] || skip "no corpus: set XPERF_CORPUS"
}

require_perf_events() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 2)) ||
		skip "perf_event_paranoid forbids perf events to this user"
}

require_whole_cpus() {
	((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 0)) ||
		skip "this user may not measure whole CPUs"
}

# skip_if_refused REASON COMMAND...: a crash is no reason to skip.
skip_if_refused() {
	local status=0
	"${@:2}" &>/dev/null || status=$?
	((status != 125)) || skip "$1"
	((status == 0)) || fail "status $status from: ${*:2}"
}

# require_event NAME
require_event() {
	skip_if_refused "cannot open $1" xperf stat -o /dev/null -e "$1" true
}

require_perf() {
	require_perf_events
	perf --version &>/dev/null || skip "perf is not installed"
}

# Some versions ask for the kernel's part of a chain even with :u, which an ordinary user is refused.
require_perf_call_graphs() {
	require_perf
	perf record -q --no-bpf-event -N -o - -e cpu-clock:u -g true &>/dev/null ||
		skip "this perf needs root to record call graphs"
}

has_pmu() {
	compgen -G '/sys/bus/event_source/devices/cpu' >/dev/null ||
		compgen -G '/sys/bus/event_source/devices/*/cpus' >/dev/null
}

# provoke CAUSE REMEDY COMMAND...: one of its notices has both texts. CAUSE is as in the source,
# where tests/project/remedies.bats looks for it. The output goes to `provoked`.
provoke() {
	PROVOKED=$1
	"${@:3}" >provoked 2>provoked.err || fail "status $? from ${*:3}: $(<provoked.err)" || return
	assert_contains "$(grep -F -- "$1" provoked.err || echo "no '$1', only: $(<provoked.err)" >&2)" "$2"
}

# remedied COMMAND...: it follows that remedy, and the notice is gone. The output goes to `remedied`.
remedied() {
	"$@" >remedied 2>remedied.err || fail "status $? from $*: $(<remedied.err)" || return
	assert_lacks "$(<remedied.err)" "$PROVOKED"
}
